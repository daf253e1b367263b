#include "unwind/module.h"

#include <ctype.h>

#include "base/match.h"
#include "unwind/code.h"
#include "unwind/demangle.h"
#include "unwind/step_libdw.h"

/* The code at an entry point, which calls libc or the loader, is no longer than this. */
enum { ENTRY_CODE_SIZE = 80 };

static struct debug_search search_for(const struct module *module, pid_t tid)
{
	return (struct debug_search){tid, module->path->data, module->owner->debuginfod};
}

static bool has_dwarf(const struct image *image, bool *compressed)
{
	GElf_Shdr section;

	if (image_section(image, ".debug_info", &section)) {
		*compressed = section.sh_flags & SHF_COMPRESSED;
		return section.sh_type != SHT_NOBITS;
	}
	*compressed = true;
	return image_section(image, ".zdebug_info", &section);
}

/* The image with the debug information: a separate file, or else the module's own. */
static const struct image *debug_image(struct module *module, pid_t tid)
{
	struct module_contents *contents = &module->contents;
	struct debug_search search = search_for(module, tid);
	bool compressed;

	if (!contents->has_debug_image && !has_dwarf(module->image, &compressed))
		contents->debug_image = debug_file_find(&search, module->image);
	contents->has_debug_image = true;
	return contents->debug_image ? contents->debug_image : module->image;
}

static bool is_runtime(enum role role)
{
	return role != ROLE_PROGRAM && role != ROLE_ENGINE && role != ROLE_PACKAGE;
}

static struct source *source_of(struct module *module, pid_t tid)
{
	struct module_contents *contents = &module->contents;

	if (contents->has_source)
		return contents->source;

	const struct image *image = debug_image(module, tid);
	struct debug_search search = search_for(module, tid);
	bool compressed;

	contents->has_source = true;
	/* Inflating libc's DWARF takes longer than many programs run, and few users want its line
	 * numbers. */
	if (has_dwarf(image, &compressed) && compressed && is_runtime(module->role) &&
	    !search.debuginfod)
		return NULL;
	contents->source = source_open(image, &search);
	return contents->source;
}

static void read_symbols(struct module *module, pid_t tid)
{
	struct module_contents *contents = &module->contents;
	const struct image *image = module->image;
	GElf_Shdr section;

	if (contents->has_symbols)
		return;
	contents->has_symbols = true;
	if (!symbols_init_full(&contents->symbols, image) &&
	    !symbols_init_full(&contents->symbols, debug_image(module, tid)))
		symbols_init_exported(&contents->symbols, image);
	contents->is_go = image_section(image, ".go.buildinfo", &section);
	contents->is_static = !is_runtime(module->role) && !contents->is_go && image->entry &&
			      !image_segment(image, PT_INTERP) && !image_dynamic(image, DT_NEEDED);
	if (contents->is_static)
		contents->libc_start = code_start_function(image);
}

const struct symbols *module_symbols(struct module *module, pid_t tid)
{
	read_symbols(module, tid);
	return &module->contents.symbols;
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
static bool ends_go_stack(const struct module_contents *contents, uint64_t address)
{
	static const char *const roots[] = {"runtime.goexit", "runtime.mstart", "runtime.rt0_go"};
	struct symbol symbol;

	if (!contents->is_go || !symbols_find(&contents->symbols, address, &symbol))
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
	if (ends_go_stack(contents, instruction_of(location)))
		return (struct unwind_rule){.kind = RULE_OUTERMOST};
	if (!contents->has_cfi)
		contents->cfi = dwarf_getcfi_elf(module->image->elf);
	contents->has_cfi = true;

	struct unwind_rule rule = rule_at(contents->cfi, machine, instruction_of(location));

	if (rule.kind == RULE_NONE && source_of(module, tid))
		rule = rule_at(source_cfi(contents->source), machine, instruction_of(location));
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
	read_symbols(module, tid);
	location->rule = find_rule(module, tid, location);
	HASH_ADD(hh, module->locations, key, sizeof(key), location);
	module->owner->location_count++;
	return location;
}

/*
 * Linkers lay code out in the order of their inputs. libc comes last, and its
 * first member is the one that the entry point needs.
 */
static bool in_static_libc(const struct module_contents *contents, uint64_t address,
			   const struct symbol *symbol)
{
	return contents->is_static &&
	       (symbol->reserved || (contents->libc_start && address >= contents->libc_start));
}

/* `symbol` is the symbol table's name, which an inlined function lacks. */
static void name_frame(struct frame *frame, const struct module *module,
		       const struct source_frame *source, const char *symbol)
{
	/* DWARF has the plain name of NAME.part.0, but no scope for a static C++ function. */
	if (source->symbol && (!symbol || is_mangled(source->symbol)))
		symbol = source->symbol;
	else if (source->name && !(symbol && (is_mangled(symbol) || is_runtime(module->role))))
		symbol = source->name;
	frame->func = symbol ? demangle(symbol) : NULL;
	frame->file = source->file;
	frame->line = source->line;
	frame->module = text_ref(module->path);
	if (is_runtime(module->role) ||
	    runtime_owns_function(frame, symbol, module->contents.is_go))
		frame->flags |= FRAME_RUNTIME;
	if (module->role == ROLE_PACKAGE)
		frame->flags |= FRAME_LIBRARY;
	if (module->role == ROLE_LOADER)
		frame->flags |= FRAME_LOADER;
}

void module_name(struct module *module, pid_t tid, struct location *location)
{
	if (location->frames)
		return;
	read_symbols(module, tid);

	uint64_t address = instruction_of(location);
	struct source *source = source_of(module, tid);
	struct source_frame sources[MAX_INLINED];
	size_t count = source ? source_find(source, address, sources) : 0;
	bool is_entry = location->rule.kind == RULE_OUTERMOST && at_entry_point(module, location);
	struct symbol symbol;

	symbols_find(&module->contents.symbols, address, &symbol);
	location->in_libc =
		module->role == ROLE_LIBC || ((!count || symbol.reserved) &&
					      in_static_libc(&module->contents, address, &symbol));
	if (!count)
		sources[count++] = (struct source_frame){0};
	location->frame_count = (uint32_t)count;
	location->frames = xcalloc(count, sizeof(struct frame));
	for (size_t i = 0; i < count; i++) {
		struct frame *frame = &location->frames[i];
		bool inlined = i + 1 < count;

		frame->addr = location->address;
		frame->func_offset = symbol.name && !inlined ? location->address - symbol.start : 0;
		frame->flags = (inlined ? FRAME_INLINED : 0) |
			       (location->in_libc || is_entry ? FRAME_RUNTIME : 0);
		name_frame(frame, module, &sources[i], inlined ? NULL : symbol.name);
	}
}

static const char *find_called(const struct module *module, const struct location *location,
			       const struct module *libc)
{
	const struct module_contents *contents = &module->contents;
	struct callee callee = code_callee(module->image, location->address);
	struct symbol symbol;

	/* What was called may also be a function of the program that ended by jumping to libc. */
	if (callee.imported)
		return symbols_exported(libc->image, callee.imported) ? callee.imported : NULL;
	if (symbols_find(&contents->symbols, callee.address, &symbol) &&
	    symbol.start == callee.address && in_static_libc(contents, callee.address, &symbol))
		return symbol.name;
	return NULL;
}

struct text *module_called(struct module *module, pid_t tid, struct location *location,
			   const struct module *libc)
{
	if (location->via_known || location->exact)
		return location->via;
	read_symbols(module, tid);

	const char *symbol = find_called(module, location, libc);

	location->via = symbol ? runtime_public_name(symbol) : NULL;
	location->via_known = true;
	return location->via;
}

static void free_location(struct location *location)
{
	for (size_t i = 0; i < location->frame_count; i++)
		frame_deinit(&location->frames[i]);
	free(location->frames);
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
	source_close(contents->source);
	symbols_deinit(&contents->symbols);
	image_free(contents->debug_image);
	*contents = (struct module_contents){0};
	image_free(TAKE(module->image));
}
