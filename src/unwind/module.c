#include "unwind/module.h"

#include <ctype.h>
#include <fcntl.h>

#include "base/match.h"
#include "tracee/proc.h"
#include "unwind/code.h"
#include "unwind/step_libdw.h"

/* The code at an entry point, which calls libc or the loader, is no longer than this. */
enum { ENTRY_CODE_SIZE = 80 };

/*
 * A file outside /usr may be overwritten before its names are read, as by `cp new.so old.so`.
 * Up to this size, which takes about a millisecond, it is copied at the stop.
 */
enum { COPIED_FILE_SIZE = 2 << 20 };

static int open_in_proc(pid_t tid, const char *name)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/%s", tid, name);

	return open(path, O_PATH | O_CLOEXEC);
}

/* A thread is waiting, so no server is asked. */
static struct debug_search search_at_stop(const struct module *module, int root)
{
	return (struct debug_search){root, module->path->data, NULL};
}

static struct debug_info *debug_info_of(struct module *module)
{
	module->contents.debug.image = module->image;
	return &module->contents.debug;
}

const struct symbols *module_symbols(struct module *module, pid_t tid)
{
	struct debug_info *info = debug_info_of(module);
	AUTO_CLOSE int root = info->has_symbols ? -1 : open_in_proc(tid, "root");
	struct debug_search search = search_at_stop(module, root);

	return debug_info_symbols(info, &search);
}

static Dwarf_CFI *debug_cfi(struct module *module, pid_t tid)
{
	struct debug_info *info = debug_info_of(module);
	AUTO_CLOSE int root = info->has_frames ? -1 : open_in_proc(tid, "root");
	struct debug_search search = search_at_stop(module, root);

	return debug_info_cfi(info, &search);
}

static uint64_t instruction_of(const struct location *location)
{
	return location->exact ? location->address : location->address - 1;
}

static bool at_entry_point(const struct module *module, const struct location *location)
{
	return module->role != ROLE_LIBC && module->image->entry &&
	       location->address - module->image->entry < ENTRY_CODE_SIZE;
}

/* Go's unwind information does not say where a stack ends. */
static bool ends_go_stack(struct module *module, pid_t tid, uint64_t address)
{
	static const char *const roots[] = {"runtime.goexit", "runtime.mstart", "runtime.rt0_go"};
	struct symbol symbol;

	if (!module->contents.is_go || !symbols_find(module_symbols(module, tid), address, &symbol))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(roots); i++)
		if (has_prefix(symbol.name, roots[i]) && !isalnum(symbol.name[strlen(roots[i])]))
			return true;
	return false;
}

static struct unwind_rule find_rule(struct module *module, pid_t tid,
				    const struct location *location)
{
	struct module_contents *contents = &module->contents;
	const struct machine *machine = machine_of(module->image->arch);

	if (code_is_sigreturn(module->image, location->address))
		return (struct unwind_rule){.kind = RULE_COMPLEX, .signal_frame = true};
	if (!contents->has_cfi) {
		contents->cfi = dwarf_getcfi_elf(module->image->elf);
		contents->is_go = image_is_go(module->image);
		contents->has_cfi = true;
	}
	if (ends_go_stack(module, tid, instruction_of(location)))
		return (struct unwind_rule){.kind = RULE_OUTERMOST};

	struct unwind_rule rule = rule_at(contents->cfi, machine, instruction_of(location));

	if (rule.kind == RULE_NONE)
		rule = rule_at(debug_cfi(module, tid), machine, instruction_of(location));
	/* The loader's entry code has no unwind information. */
	if (rule.kind == RULE_NONE && at_entry_point(module, location))
		rule.kind = RULE_OUTERMOST;
	return rule;
}

struct location *module_locate(struct module *module, pid_t tid, uint64_t address, bool exact)
{
	uint64_t key = address << 1 | exact;
	struct location *location;

	HASH_FIND(hh, module->locations, &key, sizeof(key), location);
	if (location)
		return location;
	location = NEW(struct location);
	location->key = key;
	location->id = ++module->owner->last_id;
	location->address = address;
	/* A signal handler returns to the first instruction of a function that never called it. */
	location->exact = exact || code_is_sigreturn(module->image, address);
	location->rule = find_rule(module, tid, location);
	location->is_entry =
		location->rule.kind == RULE_OUTERMOST && at_entry_point(module, location);
	HASH_ADD(hh, module->locations, key, sizeof(key), location);
	module->owner->location_count++;
	return location;
}

size_t module_prepare_names(struct module *module, pid_t tid)
{
	if (module->contents.names)
		return 0;

	bool is_at_home = proc_shares_our_root(tid);
	struct debug_search search = {is_at_home ? -1 : open_in_proc(tid, "root"),
				      module->path->data, module->owner->debuginfod};
	size_t copy_limit = has_prefix(module->path->data, "/usr/") ? 0 : COPIED_FILE_SIZE;

	module->contents.names =
		name_reader_new(image_twin(module->image, copy_limit), module->role, &search,
				is_at_home ? -1 : open_in_proc(tid, "ns/mnt"));
	return is_at_home ? 0 : NAME_READER_FDS;
}

void module_name(const struct module *module, struct location *location)
{
	if (!location->names.frames)
		name_reader_find(module->contents.names, location->address, location->exact,
				 location->is_entry, &location->names);
}

struct text *module_called(const struct module *module, struct location *location,
			   const struct module *libc)
{
	if (location->via_known || location->exact)
		return location->via;

	const char *imported = code_callee(module->image, location->address).imported;

	/* What was called may also be a function of the program that ended by jumping to libc. */
	if (!imported)
		location->via = text_ref(location->names.linked_callee);
	else if (symbols_exported(libc->image, imported))
		location->via = runtime_public_name(imported);
	location->via_known = true;
	return location->via;
}

static void free_location(struct location *location)
{
	address_names_deinit(&location->names);
	text_unref(location->via);
	free(location);
}

void module_forget_locations(struct module *module)
{
	module->owner->location_count -= HASH_COUNT(module->locations);
	HASH_RELEASE(module->locations, free_location);
}

void module_close(struct module *module)
{
	struct module_contents *contents = &module->contents;

	libdw_free(contents->libdw);
	dwarf_cfi_end(contents->cfi);
	debug_info_deinit(&contents->debug);
	name_reader_free(contents->names);
	*contents = (struct module_contents){0};
	image_free(TAKE(module->image));
}
