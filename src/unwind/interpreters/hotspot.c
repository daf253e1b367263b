/*
 * Java frames, from a HotSpot virtual machine on x86_64. They lie on the native stack. An
 * interpreted frame is found by the frame pointer, and a compiled one has a size that its code
 * states. Each ends with the caller's frame pointer and the return address.
 */
#include "tracee/registers.h"
#include "unwind/interpreters/hotspot_code.h"

enum {
	WORD = sizeof(uint64_t),
	FRAME_RECORD = 2 * WORD,
	/* How far below its frame pointer an interpreted frame keeps these. */
	CALLER_SP_SLOT = 1 * WORD,
	METHOD_SLOT = 3 * WORD,
	BYTECODE_SLOT = 8 * WORD,
};

enum hotspot_state { HOTSPOT_UNREAD, HOTSPOT_UNKNOWN, HOTSPOT_STARTING, HOTSPOT_RUNNING };

struct hotspot {
	struct loaded_module libjvm;
	enum hotspot_state state;
	struct hotspot_vm vm;
	struct hotspot_methods methods;
	struct hotspot_code code;
	uint64_t code_start, code_end;
	uint64_t interpreter_start, interpreter_size;
	uint64_t call_stub_return; /* where Java code returns to when C++ has called it */
	/*
	 * The last walk that met a Java frame. Java code runs only while all frames beyond it are
	 * whole, so only the innermost frame needs doubt.
	 */
	uint64_t walk_in_java;
	uint64_t last_walk; /* that met any frame */
};

static void *hotspot_open(struct interpreter_walk *walk, const struct loaded_module *module)
{
	if (!interpreter_exported(module, "gHotSpotVMStructs"))
		return NULL;

	struct hotspot *hotspot = NEW(struct hotspot);

	hotspot->libjvm = *module;
	if (interpreter_arch(walk) != ARCH_X86_64) {
		interpreter_note(walk, "Java frames are read only on x86_64; stacks have native "
				       "frames, and those that a perf map names");
		hotspot->state = HOTSPOT_UNKNOWN;
	}
	return hotspot;
}

static void hotspot_close(void *state)
{
	struct hotspot *hotspot = state;

	hotspot_code_deinit(&hotspot->code);
	hotspot_methods_deinit(&hotspot->methods);
	free(hotspot);
}

static void read_layouts(struct hotspot *hotspot)
{
	struct hotspot_vm *vm = &hotspot->vm;

	if (hotspot_vm_init(vm, &hotspot->libjvm)) {
		hotspot->state = HOTSPOT_STARTING;
		return;
	}
	hotspot->state = HOTSPOT_UNKNOWN;
	interpreter_note(vm->walk,
			 "cannot read the frames of this JVM (version %u), only those of "
			 "HotSpot 17, 21 and 25; see iotrace-java(7)",
			 vm->version);
}

static bool in_code_cache(const struct hotspot *hotspot, uint64_t address)
{
	return address >= hotspot->code_start && address < hotspot->code_end;
}

/* The interpreter shrinks once it is made. That is over when code in the cache first makes a call.
 */
static void read_bounds(struct hotspot *hotspot, uint64_t return_address)
{
	struct hotspot_vm *vm = &hotspot->vm;
	uint64_t queue = hotspot_static(vm, VM_INTERPRETER);

	hotspot->code_start = hotspot_static(vm, VM_CODE_START);
	hotspot->code_end = hotspot_static(vm, VM_CODE_END);
	hotspot->call_stub_return = hotspot_static(vm, VM_CALL_STUB_RETURN);
	hotspot->interpreter_start = hotspot_get(vm, queue, STUB_QUEUE_START);
	hotspot->interpreter_size = hotspot_get(vm, queue, STUB_QUEUE_SIZE);
	if (!vm->failed && in_code_cache(hotspot, return_address))
		hotspot->state = HOTSPOT_RUNNING;
}

static bool is_innermost(const struct hotspot *hotspot)
{
	return hotspot->walk_in_java != interpreter_walk_number(hotspot->vm.walk);
}

static bool leave_frame(struct interpreter_walk *walk, uint64_t record, struct frame_caller *caller)
{
	caller->fp_slot = record;
	caller->sp = record + FRAME_RECORD;
	return interpreter_stack_word(walk, record + WORD, &caller->ip);
}

/* For the stubs by which native code calls Java. */
static bool step_entry(struct interpreter_walk *walk, struct frame_caller *caller)
{
	uint64_t fp;

	return interpreter_frame_pointer(walk, &fp) && leave_frame(walk, fp, caller);
}

/*
 * The interpreter keeps its place in a register, and stores it in the frame for all calls but those
 * of small helpers. It follows the others by clearing the thread's last Java frame:
 * "movq $0, ANCHOR(%r15)".
 */
static bool has_stored_its_place(struct hotspot_vm *vm, uint64_t return_address)
{
	uint8_t clearing[11] = {0x49, 0xc7, 0x87}, code[48];
	uint32_t anchor = (uint32_t)vm->layout[JAVA_THREAD_ANCHOR];

	memcpy(&clearing[3], &anchor, sizeof(anchor));
	hotspot_read(vm, return_address, code, sizeof(code));
	return memmem(code, sizeof(code), clearing, sizeof(clearing));
}

static bool step_interpreted(struct hotspot *hotspot, const struct frame_place *place,
			     struct frame_caller *caller)
{
	struct hotspot_vm *vm = &hotspot->vm;
	struct interpreter_walk *walk = vm->walk;
	uint64_t fp, address, bytecode, bci = UINT64_MAX;

	if (!interpreter_frame_pointer(walk, &fp) || fp < place->sp + BYTECODE_SLOT ||
	    !interpreter_stack_word(walk, fp - METHOD_SLOT, &address))
		return false;

	const struct hotspot_method *method =
		hotspot_method_at(&hotspot->methods, vm, address, true);

	if (!method)
		return false;
	if (method->code_size && (!is_innermost(hotspot) || has_stored_its_place(vm, place->ip))) {
		if (!interpreter_stack_word(walk, fp - BYTECODE_SLOT, &bytecode))
			return false;
		bci = bytecode - method->code;
		if (bci >= method->code_size)
			return false;
	}

	struct frame frame = hotspot_method_frame(method, vm, bci);

	interpreter_add_frame(walk, &frame);
	hotspot->walk_in_java = interpreter_walk_number(walk);
	/* The caller's stack has grown by this method's local variables. */
	return leave_frame(walk, fp, caller) &&
	       interpreter_stack_word(walk, fp - CALLER_SP_SLOT, &caller->sp);
}

static const struct hotspot_return *find_return(struct hotspot *hotspot,
						const struct frame_place *place)
{
	struct hotspot_vm *vm = &hotspot->vm;
	const struct hotspot_return *found =
		hotspot_return_at(&hotspot->code, &hotspot->methods, vm, place->ip);
	uint64_t address;

	if (!found || found->kind != HOTSPOT_REDIRECTED)
		return found;
	if (!interpreter_stack_word(vm->walk, place->sp + found->true_address_slot, &address))
		return NULL;
	found = hotspot_return_at(&hotspot->code, &hotspot->methods, vm, address);
	return found && found->kind == HOTSPOT_COMPILED ? found : NULL;
}

static bool step_compiled(struct hotspot *hotspot, const struct frame_place *place,
			  struct frame_caller *caller)
{
	struct interpreter_walk *walk = hotspot->vm.walk;
	const struct hotspot_return *found = find_return(hotspot, place);

	if (found && found->kind == HOTSPOT_UPCALL)
		return step_entry(walk, caller);
	/* Under the deoptimiser a frame may be half built. A helper never calls Java code. */
	if (!found || found->frame_size < FRAME_RECORD ||
	    found->kind == (is_innermost(hotspot) ? HOTSPOT_DEOPTIMISER : HOTSPOT_HELPER_CALL))
		return false;
	if (found->kind == HOTSPOT_CONTINUATION) {
		*caller = (struct frame_caller){.sp = place->sp + found->frame_size};
		return true;
	}
	for (size_t i = 0; i < found->frame_count; i++)
		interpreter_add_frame(walk, &found->frames[i]);
	if (found->frame_count)
		hotspot->walk_in_java = interpreter_walk_number(walk);
	return leave_frame(walk, place->sp + found->frame_size - FRAME_RECORD, caller);
}

static bool step_over(struct hotspot *hotspot, const struct frame_place *place,
		      struct frame_caller *caller)
{
	if (place->ip == hotspot->call_stub_return)
		return step_entry(hotspot->vm.walk, caller);
	if (place->ip - hotspot->interpreter_start < hotspot->interpreter_size)
		return step_interpreted(hotspot, place, caller);
	return step_compiled(hotspot, place, caller);
}

/*
 * Java code makes no system call itself. If its frame comes first, or is under a signal's, it was
 * interrupted, and may have been building or removing that frame.
 */
static bool is_interrupted(const struct hotspot *hotspot, struct interpreter_walk *walk,
			   const struct frame_place *place)
{
	struct dwarf_registers registers;

	if (place->exact)
		return true;
	if (hotspot->last_walk)
		return hotspot->last_walk != interpreter_walk_number(walk);
	/* The JVM was found during this walk, which may have passed other frames by then. */
	return !registers_get_dwarf(&registers, interpreter_tid(walk)) || registers.ip == place->ip;
}

static enum interpreter_step hotspot_step(void *state, struct interpreter_walk *walk,
					  const struct frame_place *place,
					  struct frame_caller *caller)
{
	struct hotspot *hotspot = state;

	bool is_at_call = !is_interrupted(hotspot, walk, place);

	hotspot->last_walk = interpreter_walk_number(walk);
	if (place->module)
		return STEP_NOT_MINE;
	hotspot->vm.walk = walk;
	hotspot->vm.failed = false;
	if (hotspot->state == HOTSPOT_UNREAD)
		read_layouts(hotspot);
	if (hotspot->state == HOTSPOT_STARTING && is_at_call)
		read_bounds(hotspot, place->ip);
	if (hotspot->state != HOTSPOT_RUNNING || !in_code_cache(hotspot, place->ip))
		return STEP_NOT_MINE;
	if (is_at_call && step_over(hotspot, place, caller))
		return STEP_DONE;
	interpreter_unprovable(walk);
	interpreter_note(walk, "some Java stacks are cut short at a frame that was half built or "
			       "not on the stack; see iotrace-java(7)");
	return STEP_LOST;
}

const struct interpreter hotspot_interpreter = {
	.lang = LANGUAGE_JAVA,
	.library = "libjvm.so",
	.open = hotspot_open,
	.close = hotspot_close,
	.step = hotspot_step,
};
