/*
 * Python frames, from CPython. A thread's state leads to a chain of frames. Each call of the native
 * evaluation function runs one or more of them, and they take its place in the stack.
 *
 * Only the thread itself changes its chain, and its frames keep their code alive. So the chain can
 * be read, and proved, whether or not the thread holds the GIL.
 */
#include "base/match.h"
#include "unwind/interpreters/cpython_code.h"

enum {
	MAX_THREADS = 1 << 16,
	MAX_FRAMES = 2 * STACK_MAX_DEPTH,
	KNOWN_THREADS = 251,
	NAMED_SLOTS = 127,
	FIRST_OWNER_OF_SHIMS = 3,
	REFERENCE_TAGS = 3,
	/* A pthread_t is the thread pointer, or on aarch64 the start of a struct that ends there.
	 */
	MAX_PTHREAD_SIZE = 4096,
	/* glibc keeps the values of the first pthread keys in this range above the thread pointer.
	 */
	KEYS_START = 0x310,
	KEYS_END = 0x510,
	NEAR_THREAD_LOCALS = 2048,
	/* From a thread's outermost frame to its thread pointer, at the top of the same mapping. */
	MAX_THREAD_AREA = 1 << 20,
};

#define EVALUATOR "_PyEval_EvalFrameDefault"

struct chain_link {
	struct cpython_frame frame;
	bool is_shim;	   /* it only marks where the evaluation function was entered */
	bool ends_call;	   /* it is the outermost frame of a call of that function, */
	uint64_t on_stack; /* which has a variable at this address; 0 if none is known */
};

struct frame_chain {
	size_t count;
	struct chain_link links[MAX_FRAMES];
};

/* Nested imports and recursion put one instruction on a stack many times. It is named once. */
struct named_frames {
	struct named_frame {
		struct cpython_frame running;
		enum cpython_naming naming;
		struct frame frame;
	} slots[NAMED_SLOTS];
};

struct cpython_process {
	struct cpython python;
	uint64_t known_threads[KNOWN_THREADS]; /* thread states, by thread pointer; maybe stale */
	/* Of code that is compiled into the interpreter, as importlib's is. It never changes. */
	struct named_frames lasting;
};

static void *open_cpython(struct interpreter_walk *walk, const struct loaded_module *module)
{
	/* A program that has Python linked in may export nothing of it. */
	if (!interpreter_exported(module, "PyEval_EvalCode") &&
	    !interpreter_has_section(module, ".PyRuntime"))
		return NULL;

	struct cpython python = {
		.module = *module,
		.runtime = interpreter_symbol(walk, module, "_PyRuntime", NULL),
	};

	if (!cpython_layout_find(&python.layout, walk, module, python.runtime))
		return NULL;

	struct cpython_process *process = NEW(struct cpython_process);

	process->python = python;
	return process;
}

static uint64_t pointer_at(struct interpreter_walk *walk, uint64_t address)
{
	uint64_t pointer;

	return interpreter_integer(walk, address, sizeof(pointer), &pointer) ? pointer : 0;
}

/* Whether this state is the thread's, and is running Python code. */
static bool is_running(const struct cpython_layout *layout, struct interpreter_walk *walk,
		       uint64_t state, uint64_t thread_pointer)
{
	if (thread_pointer - pointer_at(walk, state + layout->thread_id) >= MAX_PTHREAD_SIZE)
		return false;

	uint64_t holder = layout->cframe ? pointer_at(walk, state + layout->cframe) : state;
	uint64_t frame = pointer_at(walk, holder + layout->current_frame);

	/* From 3.15 an idle state has a shim for a frame. */
	return frame && (layout->minor < 15 || pointer_at(walk, frame + layout->previous));
}

/*
 * By the thread pointer, which unlike a thread id holds after a fork and in a pid namespace.
 * Interpreters are listed newest first, so a subinterpreter comes before the one that called it.
 */
static uint64_t find_thread(struct cpython_process *process, struct interpreter_walk *walk,
			    uint64_t thread_pointer)
{
	const struct cpython_layout *layout = &process->python.layout;
	uint64_t *known = &process->known_threads[thread_pointer % KNOWN_THREADS];
	uint64_t interpreter =
		pointer_at(walk, process->python.runtime + layout->first_interpreter);
	size_t steps = 0;

	if (*known && interpreter && !pointer_at(walk, interpreter + layout->next_interpreter) &&
	    is_running(layout, walk, *known, thread_pointer))
		return *known;
	for (; interpreter && steps++ < MAX_THREADS;
	     interpreter = pointer_at(walk, interpreter + layout->next_interpreter))
		for (uint64_t state = pointer_at(walk, interpreter + layout->first_thread);
		     state && steps++ < MAX_THREADS;
		     state = pointer_at(walk, state + layout->next_thread))
			if (is_running(layout, walk, state, thread_pointer))
				return *known = state;
	return 0;
}

static bool prove_slot(struct interpreter_walk *walk, uint64_t start, uint64_t end, uint64_t state)
{
	for (uint64_t slot = start; slot < end; slot += sizeof(slot))
		if (pointer_at(walk, slot) == state)
			return interpreter_word(walk, slot, NULL);
	return false;
}

/*
 * Proves that the state is still this thread's, by the pthread key or thread-local variable in
 * which Python keeps it. That storage is sure to be there for the main thread, and for a thread
 * whose stack has matched right up to it.
 */
static bool prove_thread(const struct cpython *python, struct interpreter_walk *walk,
			 uint64_t state, uint64_t thread_pointer)
{
	uint64_t outermost = interpreter_native_frame(walk, interpreter_native_count(walk) - 1).sp;
	uint64_t finalizing;

	if (interpreter_in_main_stack(walk, outermost)) {
		/* From 3.11 its state is a part of _PyRuntime. */
		if (interpreter_module_holds(&python->module, state))
			return true;
	} else if (!interpreter_native_is_whole(walk) ||
		   thread_pointer - outermost > MAX_THREAD_AREA ||
		   !interpreter_word(walk, python->runtime + python->layout.finalizing,
				     &finalizing) ||
		   finalizing) {
		/* At exit the states of daemon threads are freed, though these may still make a
		 * call. */
		return false;
	}
	return prove_slot(walk, thread_pointer + KEYS_START, thread_pointer + KEYS_END, state) ||
	       prove_slot(walk, thread_pointer - NEAR_THREAD_LOCALS, thread_pointer, state);
}

/* The instruction comes first in the proof: it is what tells most stacks apart. */
static bool read_link(const struct cpython_layout *layout, struct interpreter_walk *walk,
		      uint64_t address, struct chain_link *link)
{
	uint64_t owner = 0;
	uint64_t is_entry = layout->minor <= 10;

	if ((layout->owner && !interpreter_integer(walk, address + layout->owner, 1, &owner)) ||
	    (layout->is_entry &&
	     !interpreter_integer(walk, address + layout->is_entry, 1, &is_entry)))
		return false;
	*link = (struct chain_link){.frame = {.address = address, .owner = (uint8_t)owner},
				    .ends_call = is_entry};
	if (owner >= FIRST_OWNER_OF_SHIMS) {
		link->is_shim = link->ends_call = true;
		link->on_stack = address;
		return true;
	}
	if (!interpreter_word(walk, address + layout->instruction, &link->frame.instruction) ||
	    !interpreter_word(walk, address + layout->code, &link->frame.code))
		return false;
	link->frame.code &= ~(uint64_t)REFERENCE_TAGS;
	return true;
}

static bool read_chain(const struct cpython_layout *layout, struct interpreter_walk *walk,
		       uint64_t state, struct frame_chain *chain)
{
	uint64_t holder = state;
	uint64_t frame;

	chain->count = 0;
	if ((layout->cframe && !interpreter_word(walk, state + layout->cframe, &holder)) ||
	    !interpreter_word(walk, holder + layout->current_frame, &frame))
		return false;
	while (frame && chain->count < MAX_FRAMES) {
		struct chain_link *link = &chain->links[chain->count++];

		if (!read_link(layout, walk, frame, link) ||
		    !interpreter_word(walk, frame + layout->previous, &frame))
			return false;
		if (link->ends_call && layout->previous_cframe) {
			link->on_stack = holder;
			holder = pointer_at(walk, holder + layout->previous_cframe);
		}
	}
	return true;
}

/* The first frame of the evaluation function from `index` on, or else the count of frames. */
static size_t find_evaluator(const struct cpython *python, struct interpreter_walk *walk,
			     size_t index)
{
	for (; index < interpreter_native_count(walk); index++) {
		if (interpreter_native_frame(walk, index).module != python->module.module)
			continue;

		const char *symbol = interpreter_native_symbol(walk, index);

		if (symbol && has_prefix(symbol, EVALUATOR))
			break;
	}
	return index;
}

/*
 * The native frame that runs the links up to `last`. An address in the stack finds it even in a
 * stripped build, where parts of the evaluation function have no symbol.
 */
static size_t find_call(const struct cpython *python, struct interpreter_walk *walk,
			const struct chain_link *last, size_t from)
{
	for (size_t i = from; last->on_stack && i + 1 < interpreter_native_count(walk); i++)
		if (interpreter_native_frame(walk, i).sp <= last->on_stack &&
		    last->on_stack < interpreter_native_frame(walk, i + 1).sp)
			return i;
	return find_evaluator(python, walk, from);
}

static void named_frames_deinit(struct named_frames *named)
{
	for (size_t i = 0; i < NAMED_SLOTS; i++)
		frame_deinit(&named->slots[i].frame);
}

static const struct named_frame *name_once(struct cpython *python, struct interpreter_walk *walk,
					   struct named_frames *named,
					   const struct cpython_frame *running)
{
	struct named_frame *slot =
		&named->slots[(running->code ^ running->instruction << 20) % NAMED_SLOTS];

	if (!running->code || slot->naming == NAMING_FAILED ||
	    slot->running.code != running->code ||
	    slot->running.instruction != running->instruction ||
	    slot->running.owner != running->owner) {
		frame_deinit(&slot->frame);
		slot->running = *running;
		slot->naming = cpython_name_frame(python, walk, running, &slot->frame);
	}
	return slot;
}

static bool add_frames(struct cpython_process *process, struct interpreter_walk *walk,
		       const struct frame_chain *chain)
{
	struct cpython *python = &process->python;
	CLEANUP(named_frames_deinit) struct named_frames named = {0};
	size_t next = 0; /* the first native frame that has not been dealt with */

	for (size_t first = 0, last = 0; first < chain->count; first = ++last) {
		while (last + 1 < chain->count && !chain->links[last].ends_call)
			last++;
		if (chain->links[first].is_shim)
			continue;

		size_t call = find_call(python, walk, &chain->links[last], next);

		/* The interpreter's own frames between two Python frames say nothing of the
		 * program. */
		if (call < interpreter_native_count(walk) || !interpreter_native_is_whole(walk)) {
			for (size_t i = next; next && i < call; i++)
				if (interpreter_native_is_engine(walk, i))
					interpreter_insert_at(walk, i, true);
			interpreter_insert_at(walk, call, true);
			next = call + 1;
		} else if (!next) {
			return false;
		}
		for (size_t i = first; i <= last && !chain->links[i].is_shim; i++) {
			const struct cpython_frame *running = &chain->links[i].frame;
			bool lasts = interpreter_module_holds(&python->module, running->code);
			const struct named_frame *one = name_once(
				python, walk, lasts ? &process->lasting : &named, running);

			if (one->naming == NAMING_FAILED)
				return false;
			if (one->naming == NAMING_DONE && !interpreter_add_frame(walk, &one->frame))
				return true;
		}
	}
	return true;
}

static bool has_frame_in(const struct interpreter_walk *walk, const struct module *module)
{
	for (size_t i = 0; i < interpreter_native_count(walk); i++)
		if (interpreter_native_frame(walk, i).module == module)
			return true;
	return false;
}

static void merge_cpython(void *opened, struct interpreter_walk *walk)
{
	static struct frame_chain chain;
	struct cpython_process *process = opened;
	struct cpython *python = &process->python;

	if (interpreter_native_is_whole(walk) && !has_frame_in(walk, python->module.module))
		return;

	uint64_t thread_pointer = interpreter_thread_pointer(walk);
	uint64_t state = thread_pointer ? find_thread(process, walk, thread_pointer) : 0;

	if (!state) {
		if (!interpreter_native_is_whole(walk) ||
		    find_evaluator(python, walk, 0) < interpreter_native_count(walk))
			interpreter_unprovable(walk);
		return;
	}
	if (interpreter_is_proving(walk) && !prove_thread(python, walk, state, thread_pointer))
		interpreter_unprovable(walk);
	if (read_chain(&python->layout, walk, state, &chain) && add_frames(process, walk, &chain))
		return;
	interpreter_drop_frames(walk);
	interpreter_unprovable(walk);
	/* A thread that has been killed meanwhile is no reason for a note. */
	if (interpreter_thread_pointer(walk))
		interpreter_note(
			walk,
			"some Python frames could not be read; those stacks have native frames only");
}

static void close_cpython(void *opened)
{
	struct cpython_process *process = opened;

	named_frames_deinit(&process->lasting);
	free(process);
}

const struct interpreter cpython_interpreter = {
	.lang = LANGUAGE_PYTHON,
	.open = open_cpython,
	.close = close_cpython,
	.merge = merge_cpython,
};
