#include "unwind/source.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>

#include "unwind/ranges.h"

enum { MAX_NESTING = 128 };

struct compilation_unit {
	Dwarf_Die die;
	Dwarf_Die tree; /* `die`, or with -gsplit-dwarf its counterpart in the .dwo file */
	bool indexed;
	struct ranges code; /* each value is an index into `functions` */
	Dwarf_Die *functions;
	size_t function_count, function_capacity;
};

struct source {
	Dwarf *dwarf;
	struct image *shared_image;
	Dwarf *shared;
	bool indexed;
	struct ranges code; /* each value is an index into `units` */
	struct compilation_unit *units;
	size_t unit_count, unit_capacity;
};

/* Left to itself, libdw would open whatever the link names, and keep the fd. */
static bool attach_shared(struct source *source, const struct debug_search *search)
{
	const char *name;
	const void *id;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(source->dwarf, &name, &id);

	if (size <= 0)
		return true;
	source->shared_image = debug_file_find_shared(search, name, cursor_over(id, (size_t)size));
	if (source->shared_image)
		source->shared = dwarf_begin_elf(source->shared_image->elf, DWARF_C_READ, NULL);
	if (source->shared)
		dwarf_setalt(source->dwarf, source->shared);
	return source->shared;
}

struct source *source_open(const struct image *image, const struct debug_search *search)
{
	struct source *source = NEW(struct source);

	source->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
	if (source->dwarf && attach_shared(source, search))
		return source;
	source_close(source);
	return NULL;
}

void source_close(struct source *source)
{
	if (!source)
		return;
	for (size_t i = 0; i < source->unit_count; i++) {
		ranges_deinit(&source->units[i].code);
		free(source->units[i].functions);
	}
	free(source->units);
	ranges_deinit(&source->code);
	dwarf_end(source->dwarf);
	dwarf_end(source->shared);
	image_free(source->shared_image);
	free(source);
}

/* Returns whether the entry has any code. */
static bool add_code(struct ranges *code, Dwarf_Die *die, size_t index)
{
	size_t before = code->count;
	Dwarf_Addr base;
	Dwarf_Addr start;
	Dwarf_Addr end;

	/* Linkers leave the code that they discarded at address 0. */
	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
		if (start && start < end)
			ranges_add(code, start, end, index);
	return code->count > before;
}

/* Not by .debug_aranges, which clang leaves out. */
static void index_units(struct source *source)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;
	uint8_t type;

	source->indexed = true;
	while (dwarf_get_units(source->dwarf, unit, &unit, NULL, &type, &die, NULL) == 0) {
		if ((type != DW_UT_compile && type != DW_UT_skeleton) ||
		    !add_code(&source->code, &die, source->unit_count))
			continue;
		GROW(source->units, source->unit_capacity, source->unit_count + 1);
		source->units[source->unit_count++].die = die;
	}
	ranges_sort(&source->code);
}

static const char *string_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name, Dwarf_Word otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) ? otherwise : value;
}

static struct text *full_path(struct compilation_unit *unit, const char *path)
{
	const char *directory = string_of(&unit->die, DW_AT_comp_dir);

	if (!path || path[0] == '/' || !directory || directory[0] != '/')
		return text_from(path);
	while (path[0] == '.' && path[1] == '/')
		path += 2;

	AUTO_FREE char *joined = xasprintf("%s/%s", directory, path);

	return text_from(joined);
}

static void find_tree(struct compilation_unit *unit)
{
	const char *name = string_of(&unit->die, DW_AT_dwo_name);
	AUTO_TEXT struct text *path =
		full_path(unit, name ? name : string_of(&unit->die, DW_AT_GNU_dwo_name));
	struct stat status;
	Dwarf_Die split;

	unit->tree = unit->die;
	if (path && stat(path->data, &status) == 0 && S_ISREG(status.st_mode) &&
	    dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) == 0 &&
	    split.addr)
		unit->tree = split;
}

static void index_functions(struct compilation_unit *unit, Dwarf_Die *parent, unsigned nesting)
{
	Dwarf_Die die;

	if (nesting > MAX_NESTING || dwarf_child(parent, &die) != 0)
		return;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram && add_code(&unit->code, &die, unit->function_count)) {
			GROW(unit->functions, unit->function_capacity, unit->function_count + 1);
			unit->functions[unit->function_count++] = die;
		}
		if (tag != DW_TAG_inlined_subroutine)
			index_functions(unit, &die, nesting + 1);
	} while (dwarf_siblingof(&die, &die) == 0);
}

static Dwarf_Die *function_at(struct compilation_unit *unit, uint64_t address)
{
	if (!unit->indexed) {
		unit->indexed = true;
		find_tree(unit);
		index_functions(unit, &unit->tree, 0);
		ranges_sort(&unit->code);
	}

	const struct range *range = ranges_find(&unit->code, address);

	return range ? &unit->functions[range->value] : NULL;
}

/* Moves `scope` to its child that holds the address. */
static bool enter_scope(Dwarf_Die *scope, uint64_t address)
{
	if (dwarf_child(scope, scope) != 0)
		return false;
	do {
		if (dwarf_haspc(scope, address) > 0)
			return true;
	} while (dwarf_siblingof(scope, scope) == 0);
	return false;
}

/* The function and those inlined into it at the address, outermost first. */
static size_t find_chain(struct compilation_unit *unit, uint64_t address,
			 Dwarf_Die chain[MAX_INLINED])
{
	const Dwarf_Die *function = function_at(unit, address);
	size_t count = 0;

	if (!function)
		return 0;

	Dwarf_Die scope = chain[count++] = *function;

	while (count < MAX_INLINED && enter_scope(&scope, address))
		if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
			chain[count++] = scope;
	return count;
}

static struct source_frame place_of_address(struct compilation_unit *unit, uint64_t address)
{
	Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
	int line;

	if (!row || dwarf_lineno(row, &line) != 0)
		return (struct source_frame){0};
	return (struct source_frame){.file = full_path(unit, dwarf_linesrc(row, NULL, NULL)),
				     .line = (uint32_t)line};
}

static struct source_frame place_of_call(struct compilation_unit *unit, Dwarf_Die *inlined)
{
	Dwarf_Word index = number_of(inlined, DW_AT_call_file, UINT64_MAX);
	Dwarf_Files *files;
	size_t count;

	if (dwarf_getsrcfiles(&unit->die, &files, &count) != 0 || index >= count)
		return (struct source_frame){0};
	return (struct source_frame){
		.file = full_path(unit, dwarf_filesrc(files, index, NULL, NULL)),
		.line = (uint32_t)number_of(inlined, DW_AT_call_line, 0),
	};
}

size_t source_find(struct source *source, uint64_t address, struct source_frame frames[MAX_INLINED])
{
	if (!source->indexed)
		index_units(source);

	const struct range *range = ranges_find(&source->code, address);

	if (!range)
		return 0;

	struct compilation_unit *unit = &source->units[range->value];
	Dwarf_Die chain[MAX_INLINED];
	size_t count = find_chain(unit, address, chain);

	frames[0] = place_of_address(unit, address);
	for (size_t i = 0; i < count; i++) {
		Dwarf_Die *function = &chain[count - 1 - i];

		if (i > 0)
			frames[i] = place_of_call(unit, function + 1);
		frames[i].name = string_of(function, DW_AT_name);
		frames[i].symbol = string_of(function, DW_AT_linkage_name);
		if (!frames[i].symbol)
			frames[i].symbol = string_of(function, DW_AT_MIPS_linkage_name);
	}
	return MAX(count, 1);
}
