/* Each module has a Dwfl of its own, at the linker's addresses, so that processes can share it. */
#include "unwind/step_libdw.h"

#include <elfutils/libdwfl.h>

#include "unwind/libraries.h"

/* An older libdw does not give out a caller's registers, so it takes no steps. */
#if !HAS_DWFL_FRAME_REG
#define dwfl_frame_reg(frame, number, value) (-1)
#endif

enum { ANY_THREAD = 1 };

struct libdw {
	Dwfl *dwfl;
	Elf *elf;
	const struct unwind_step *step;
	unsigned frames;
	bool stepped;
};

static int find_elf(UNUSED Dwfl_Module *module, void **context, UNUSED const char *name,
		    UNUSED Dwarf_Addr base, UNUSED char **path, Elf **elf)
{
	const struct libdw *state = *context;

	*elf = elf_begin(-1, ELF_C_READ_MMAP, state->elf); /* another reference to the same */
	return -1;
}

/* libdw's own search would ask debuginfod. */
static int find_no_debuginfo(UNUSED Dwfl_Module *module, UNUSED void **context,
			     UNUSED const char *name, UNUSED Dwarf_Addr base,
			     UNUSED const char *path, UNUSED const char *link,
			     UNUSED GElf_Word checksum, UNUSED char **found)
{
	return -1;
}

static pid_t next_thread(UNUSED Dwfl *dwfl, void *state, void **thread)
{
	if (*thread)
		return 0;
	*thread = state;
	return ANY_THREAD;
}

static bool read_memory(UNUSED Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *value, void *state)
{
	const struct unwind_step *step = ((struct libdw *)state)->step;

	return memory_cache_word(step->memory, address, step->registers->machine->word, value);
}

static bool set_registers(Dwfl_Thread *thread, void *state)
{
	const struct unwind_step *step = ((struct libdw *)state)->step;

	dwfl_thread_state_register_pc(thread, step->instruction - step->bias);
	return dwfl_thread_state_registers(thread, 0, step->registers->machine->count,
					   step->registers->value);
}

static int take_caller(Dwfl_Frame *frame, void *argument)
{
	struct libdw *state = argument;
	struct dwarf_registers *registers = state->step->registers;
	Dwarf_Word value;

	if (state->frames++ == 0)
		return DWARF_CB_OK;
	state->stepped = dwfl_frame_pc(frame, &registers->ip, NULL);
	for (unsigned number = 0; state->stepped && number < registers->machine->count; number++)
		if (dwfl_frame_reg(frame, number, &value) == 0)
			registers->value[number] = value;
	return DWARF_CB_ABORT;
}

static bool attach(struct libdw *state, const struct image *image)
{
	static const Dwfl_Callbacks files = {.find_elf = find_elf,
					     .find_debuginfo = find_no_debuginfo};
	static const Dwfl_Thread_Callbacks threads = {.next_thread = next_thread,
						      .memory_read = read_memory,
						      .set_initial_registers = set_registers};
	const GElf_Phdr *first = image_segment(image, PT_LOAD);
	void **context;

	state->elf = image->elf;
	state->dwfl = first ? dwfl_begin(&files) : NULL;
	if (!state->dwfl)
		return false;

	Dwfl_Module *module =
		dwfl_report_module(state->dwfl, "", first->p_vaddr & -first->p_align, INT64_MAX);

	if (!module || dwfl_report_end(state->dwfl, NULL, NULL) != 0)
		return false;
	dwfl_module_info(module, &context, NULL, NULL, NULL, NULL, NULL, NULL);
	*context = state;
	return dwfl_attach_state(state->dwfl, image->elf, ANY_THREAD, &threads, state);
}

void libdw_free(struct libdw *state)
{
	if (state)
		dwfl_end(state->dwfl);
	free(state);
}

bool step_libdw(struct libdw **cached, const struct image *image, const struct unwind_step *step)
{
	struct libdw *state = *cached;

	if (!HAS_DWFL_FRAME_REG)
		return false;
	if (!state) {
		state = *cached = NEW(struct libdw);
		if (!attach(state, image))
			dwfl_end(TAKE(state->dwfl));
	}
	if (!state->dwfl)
		return false;
	state->step = step;
	state->frames = 0;
	state->stepped = false;
	dwfl_getthread_frames(state->dwfl, ANY_THREAD, take_caller, state);
	return state->stepped;
}
