#include "unwind/names.h"

#include <unistd.h>

#include "base/hash.h"
#include "unwind/code.h"
#include "unwind/debug_info.h"
#include "unwind/demangle.h"
#include "unwind/source.h"

struct name_reader {
	struct image *image;
	enum role role;
	struct debug_search search;
	int mounts;
	struct cursor build_id; /* in the image */
	uint32_t fingerprint;

	bool is_loaded; /* the rest is set */
	struct debug_info debug;
	struct source *source;
	uint64_t libc_start; /* in a static program, where libc's code begins */
	bool is_static, is_go;
};

/* Changes if another file is written over the mapped one. */
static uint32_t fingerprint_of(const struct name_reader *reader)
{
	const struct cursor *id = &reader->build_id;

	return hash_bytes(reader->image->mapping->bytes, sizeof(Elf32_Ehdr)) ^
	       (id->left ? hash_bytes(id->next, id->left) : 0);
}

struct name_reader *name_reader_new(struct image *image, enum role role,
				    const struct debug_search *search, int mounts)
{
	struct name_reader *reader = NEW(struct name_reader);

	*reader = (struct name_reader){image, role, *search, mounts, .debug.image = image};
	if (image) {
		reader->build_id = image_build_id(image);
		reader->fingerprint = fingerprint_of(reader);
	}
	return reader;
}

static void end_search(struct name_reader *reader)
{
	if (reader->search.root >= 0)
		close(reader->search.root);
	if (reader->mounts >= 0)
		close(reader->mounts);
	reader->search.root = reader->mounts = -1;
}

void name_reader_free(struct name_reader *reader)
{
	if (!reader)
		return;
	end_search(reader);
	source_close(reader->source);
	debug_info_deinit(&reader->debug);
	image_free(reader->image);
	free(reader);
}

static bool is_runtime(enum role role)
{
	return role != ROLE_PROGRAM && role != ROLE_ENGINE && role != ROLE_PACKAGE;
}

static struct source *open_source(struct name_reader *reader)
{
	const struct image *image = debug_info_image(&reader->debug, &reader->search);
	bool compressed;

	/* Inflating libc's DWARF takes longer than many programs run, and few want its lines. */
	if (image_has_dwarf(image, &compressed) && compressed && is_runtime(reader->role) &&
	    !reader->search.debuginfod)
		return NULL;
	return source_open(image, &reader->search);
}

static void load(struct name_reader *reader)
{
	const struct image *image = reader->image;

	debug_info_symbols(&reader->debug, &reader->search);
	reader->source = open_source(reader);
	reader->is_go = image_is_go(image);
	reader->is_static = !is_runtime(reader->role) && !reader->is_go && image->entry &&
			    !image_segment(image, PT_INTERP) && !image_dynamic(image, DT_NEEDED);
	if (reader->is_static)
		reader->libc_start = code_start_function(image);
	reader->is_loaded = true;
}

/*
 * Linkers lay code out in the order of their inputs. libc comes last, and its
 * first member is the one that the entry point needs.
 */
static bool in_static_libc(const struct name_reader *reader, uint64_t address,
			   const struct symbol *symbol)
{
	return reader->is_static &&
	       (symbol->reserved || (reader->libc_start && address >= reader->libc_start));
}

/* `symbol` is the symbol table's name, which an inlined function lacks. */
static void name_frame(struct frame *frame, const struct name_reader *reader,
		       const struct source_frame *source, const char *symbol)
{
	/* DWARF has the plain name of NAME.part.0, but no scope for a static C++ function. */
	if (source->symbol && (!symbol || is_mangled(source->symbol)))
		symbol = source->symbol;
	else if (source->name && !(symbol && (is_mangled(symbol) || is_runtime(reader->role))))
		symbol = source->name;
	frame->func = symbol ? demangle(symbol) : NULL;
	frame->file = source->file;
	frame->line = source->line;
	if (is_runtime(reader->role) || runtime_owns_function(frame, symbol, reader->is_go))
		frame->flags |= FRAME_RUNTIME;
	if (reader->role == ROLE_PACKAGE)
		frame->flags |= FRAME_LIBRARY;
	if (reader->role == ROLE_LOADER)
		frame->flags |= FRAME_LOADER;
}

static struct text *find_linked_callee(const struct name_reader *reader, uint64_t address)
{
	uint64_t callee = code_callee(reader->image, address).address;
	struct symbol symbol;

	if (symbols_find(&reader->debug.symbols, callee, &symbol) && symbol.start == callee &&
	    in_static_libc(reader, callee, &symbol))
		return runtime_public_name(symbol.name);
	return NULL;
}

static void find_names(struct name_reader *reader, uint64_t address, bool exact, bool is_entry,
		       struct address_names *names)
{
	if (!reader->is_loaded && reader->image)
		load(reader);
	end_search(reader);

	uint64_t instruction = address - !exact;
	struct source_frame sources[MAX_INLINED];
	size_t count = reader->source ? source_find(reader->source, instruction, sources) : 0;
	struct symbol symbol;

	symbols_find(&reader->debug.symbols, instruction, &symbol);
	names->in_libc =
		reader->role == ROLE_LIBC ||
		((!count || symbol.reserved) && in_static_libc(reader, instruction, &symbol));
	if (reader->is_static && !exact)
		names->linked_callee = find_linked_callee(reader, address);
	if (!count)
		sources[count++] = (struct source_frame){0};
	names->frame_count = (uint32_t)count;
	names->frames = xcalloc(count, sizeof(struct frame));
	for (size_t i = 0; i < count; i++) {
		struct frame *frame = &names->frames[i];
		bool inlined = i + 1 < count;

		frame->addr = address;
		frame->func_offset = symbol.name && !inlined ? address - symbol.start : 0;
		frame->flags = (inlined ? FRAME_INLINED : 0) |
			       (names->in_libc || is_entry ? FRAME_RUNTIME : 0);
		name_frame(frame, reader, &sources[i], inlined ? NULL : symbol.name);
	}
}

void name_reader_find(struct name_reader *reader, uint64_t address, bool exact, bool is_entry,
		      struct address_names *names)
{
	find_names(reader, address, exact, is_entry, names);
	if (!reader->image || fingerprint_of(reader) == reader->fingerprint)
		return;

	/* No name is better than another file's. */
	struct name_reader blank = {.role = reader->role, .search.root = -1, .mounts = -1};

	address_names_deinit(names);
	*names = (struct address_names){0};
	find_names(&blank, address, exact, is_entry, names);
}

void address_names_deinit(struct address_names *names)
{
	for (size_t i = 0; i < names->frame_count; i++)
		frame_deinit(&names->frames[i]);
	free(names->frames);
	text_unref(names->linked_callee);
}
