#include "unwind/step_libunwind.h"

#include <libunwind-ptrace.h>

#include "unwind/libraries.h"

/* libunwind reads its tables through read_memory(), so this also ends a loop in corrupt ones. */
enum { MAX_READS = 100000 };

struct libunwind {
	unw_addr_space_t space;
	uint64_t generation;
	const struct code_region *region;
	const struct unwind_step *step;
	unsigned reads;
	bool no_information;
};

/* libunwind-ptrace calls the accessors with its own argument, which has no room for ours. */
static _Thread_local struct libunwind *current;

static int find_procedure(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info,
			  int need_unwind_info, UNUSED void *argument)
{
	const struct unwind_step *step = current->step;
	const struct module *module = current->region->module;
	pid_t tid = step->memory->tid;
	int result = -UNW_ENOINFO;

	/* It opens the mapping's path, whatever is there by now, and trusts the headers. */
	if (modules_path_is_current(module, tid, current->region->mapping->path) &&
	    image_is_sound(module->image)) {
		void *thread = _UPT_create(tid);

		if (!thread)
			out_of_memory();
		result = _UPT_find_proc_info(space, ip, info, need_unwind_info, thread);
		_UPT_destroy(thread);
	}
	current->no_information |= result < 0;
	return result;
}

static int no_dynamic_info(UNUSED unw_addr_space_t space, UNUSED unw_word_t *list,
			   UNUSED void *argument)
{
	return -UNW_ENOINFO;
}

static int read_memory(UNUSED unw_addr_space_t space, unw_word_t address, unw_word_t *value,
		       int write, UNUSED void *argument)
{
	if (write || ++current->reads > MAX_READS ||
	    !memory_cache_word(current->step->memory, address, sizeof(*value), value))
		return -UNW_EINVAL;
	return 0;
}

/* libunwind numbers the general registers as DWARF does. */
static int read_register(UNUSED unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
			 int write, UNUSED void *argument)
{
	const struct dwarf_registers *registers = current->step->registers;
	bool is_ip = registers->machine->arch == ARCH_AARCH64 ? number == registers->machine->count
							      : number == registers->machine->ra;

	if (write || (!is_ip && (number < 0 || number >= registers->machine->count)))
		return -UNW_EBADREG;
	*value = is_ip ? current->step->instruction : registers->value[number];
	return 0;
}

static int no_float_register(UNUSED unw_addr_space_t space, UNUSED unw_regnum_t number,
			     UNUSED unw_fpreg_t *value, UNUSED int write, UNUSED void *argument)
{
	return -UNW_EBADREG;
}

static struct libunwind *libunwind_new(uint64_t generation)
{
	unw_accessors_t accessors = {
		.find_proc_info = find_procedure,
		.put_unwind_info = _UPT_put_unwind_info,
		.get_dyn_info_list_addr = no_dynamic_info,
		.access_mem = read_memory,
		.access_reg = read_register,
		.access_fpreg = no_float_register,
	};
	struct libunwind *state = NEW(struct libunwind);

	state->generation = generation;
	state->space = unw_create_addr_space(&accessors, 0);
	if (!state->space)
		out_of_memory();
	unw_set_caching_policy(state->space, UNW_CACHE_GLOBAL);
	return state;
}

void libunwind_free(struct libunwind *state)
{
	if (state) {
		unw_flush_cache(state->space, 0, 0);
		unw_destroy_addr_space(state->space);
	}
	free(state);
}

static bool take_step(struct libunwind *state, struct dwarf_registers *registers)
{
	struct dwarf_registers caller = *registers;
	unw_cursor_t cursor;
	unw_word_t value;

	/* Without information it guesses, and reports success. */
	if (unw_init_remote(&cursor, state->space, state) < 0 || unw_step(&cursor) <= 0 ||
	    state->no_information)
		return false;
	for (int number = 0; number < caller.machine->count; number++)
		if (unw_get_reg(&cursor, number, &value) == 0)
			caller.value[number] = value;
	if (unw_get_reg(&cursor, UNW_REG_IP, &caller.ip) < 0)
		return false;
	*registers = caller;
	return true;
}

bool step_libunwind(struct libunwind **state, uint64_t generation, const struct code_region *region,
		    const struct unwind_step *step)
{
	if (step->registers->machine->arch != ARCH_NATIVE || !library_try(&libunwind_libraries))
		return false;
	if (*state && (*state)->generation != generation)
		libunwind_free(TAKE(*state));
	if (!*state)
		*state = libunwind_new(generation);
	current = *state;
	current->region = region;
	current->step = step;
	current->reads = 0;
	current->no_information = false;

	bool stepped = take_step(current, step->registers);

	current = NULL;
	return stepped;
}
