#include "unwind/symbols.h"

#include "base/match.h"

static size_t entry_count(const struct symbol_table *table)
{
	return table->entries.left / (table->narrow ? sizeof(Elf32_Sym) : sizeof(Elf64_Sym));
}

static Elf64_Sym entry_at(const struct symbol_table *table, size_t index)
{
	Elf64_Sym wide;
	Elf32_Sym narrow;

	if (!table->narrow) {
		memcpy(&wide, table->entries.next + index * sizeof(wide), sizeof(wide));
		return wide;
	}
	memcpy(&narrow, table->entries.next + index * sizeof(narrow), sizeof(narrow));
	return (Elf64_Sym){.st_name = narrow.st_name,
			   .st_info = narrow.st_info,
			   .st_shndx = narrow.st_shndx,
			   .st_value = narrow.st_value,
			   .st_size = narrow.st_size};
}

static const char *name_at(const struct symbol_table *table, uint64_t index)
{
	struct cursor strings = table->strings;

	if (index >= entry_count(table))
		return NULL;
	cursor_bytes(&strings, entry_at(table, index).st_name);

	const char *name = cursor_string(&strings);

	return name && *name ? name : NULL;
}

static void index_functions(struct symbols *symbols)
{
	for (size_t i = 0, count = entry_count(&symbols->table); i < count; i++) {
		Elf64_Sym entry = entry_at(&symbols->table, i);
		unsigned type = ELF64_ST_TYPE(entry.st_info);

		if ((type == STT_FUNC || type == STT_GNU_IFUNC) && entry.st_shndx != SHN_UNDEF)
			ranges_add(&symbols->functions, entry.st_value,
				   entry.st_value + MAX(entry.st_size, 1), i);
	}
	ranges_sort(&symbols->functions);
}

/* Assembly often gives no size. In a full table, such a function ends where the next begins. */
static void extend_unsized(struct ranges *functions)
{
	for (size_t i = 0; i + 1 < functions->count; i++) {
		struct range *function = &functions->items[i];

		if (function->end == function->start + 1)
			function->end = MAX(function->end, function[1].start);
	}
}

bool symbols_init_full(struct symbols *symbols, const struct image *image)
{
	GElf_Shdr entries;
	GElf_Shdr strings;

	if (!image_section(image, ".symtab", &entries) || entries.sh_type != SHT_SYMTAB ||
	    !gelf_getshdr(elf_getscn(image->elf, entries.sh_link), &strings))
		return false;
	symbols->table = (struct symbol_table){
		.entries = image_bytes(image, entries.sh_offset, entries.sh_size),
		.strings = image_bytes(image, strings.sh_offset, strings.sh_size),
		.narrow = image->arch == ARCH_I386,
	};
	index_functions(symbols);
	extend_unsized(&symbols->functions);
	return symbols->functions.count > 0;
}

static struct cursor dynamic_table(const struct image *image, uint64_t tag, uint64_t size)
{
	uint64_t address = image_dynamic_address(image, tag);
	struct cursor table = address ? image_at(image, address) : cursor_over(NULL, 0);

	table.left = MIN(table.left, size);
	return table;
}

static struct symbol_table dynamic_symbols(const struct image *image)
{
	static const uint64_t neighbours[] = {DT_STRTAB, DT_HASH,    DT_GNU_HASH, DT_VERSYM,
					      DT_VERDEF, DT_VERNEED, DT_RELA,	  DT_REL};
	uint64_t start = image_dynamic_address(image, DT_SYMTAB);
	uint64_t size = UINT64_MAX;

	/* No entry gives the table's size. It ends where the next table begins. */
	for (size_t i = 0; i < ARRAY_SIZE(neighbours); i++) {
		uint64_t next = image_dynamic_address(image, neighbours[i]);

		if (next > start)
			size = MIN(size, next - start);
	}
	return (struct symbol_table){
		.entries = dynamic_table(image, DT_SYMTAB, size),
		.strings = dynamic_table(image, DT_STRTAB, image_dynamic(image, DT_STRSZ)),
		.narrow = image->arch == ARCH_I386,
	};
}

void symbols_init_exported(struct symbols *symbols, const struct image *image)
{
	symbols->table = dynamic_symbols(image);
	index_functions(symbols);
}

void symbols_deinit(struct symbols *symbols)
{
	ranges_deinit(&symbols->functions);
}

/* Prefers "fopen" to "fopen64", and that to "_IO_fopen". */
static bool more_public(const char *name, const char *other)
{
	size_t underscores = strspn(name, "_");
	size_t others = strspn(other, "_");

	return underscores != others ? underscores < others
				     : strcspn(name, "@") < strcspn(other, "@");
}

bool symbols_find(const struct symbols *symbols, uint64_t address, struct symbol *symbol)
{
	static const char *const reserved[] = {"__", "_IO_", "_dl_", "_nl_", NULL};
	const struct range *aliases = symbols->functions.items;
	const struct range *last = ranges_find(&symbols->functions, address);

	*symbol = (struct symbol){0};
	if (!last)
		return false;
	symbol->start = last->start;
	for (ptrdiff_t i = last - aliases; i >= 0 && aliases[i].start == last->start; i--) {
		const char *name = name_at(&symbols->table, aliases[i].value);

		if (!name)
			continue;
		/* gfortran calls a module's procedures __module_MOD_name. */
		symbol->reserved |= has_any_prefix(name, reserved) && !strstr(name, "_MOD_");
		if (!symbol->name || more_public(name, symbol->name))
			symbol->name = name;
	}
	return symbol->name;
}

uint64_t symbols_address_of(const struct symbols *symbols, const char *name, uint64_t *size)
{
	for (size_t i = 0, count = entry_count(&symbols->table); i < count; i++) {
		const char *found = name_at(&symbols->table, i);
		Elf64_Sym entry = entry_at(&symbols->table, i);

		if (found && entry.st_shndx != SHN_UNDEF && strcmp(found, name) == 0) {
			if (size)
				*size = entry.st_size;
			return entry.st_value;
		}
	}
	return 0;
}

uint64_t symbols_exported(const struct image *image, const char *name)
{
	struct symbol_table table = dynamic_symbols(image);
	struct cursor words = dynamic_table(image, DT_GNU_HASH, UINT64_MAX);
	uint64_t bucket_count = cursor_le(&words, 4);
	uint64_t first_index = cursor_le(&words, 4);
	uint64_t filter_size = cursor_le(&words, 4) * arch_word_size(image->arch);
	uint32_t hash = (uint32_t)elf_gnu_hash(name);

	if (!bucket_count)
		return 0;
	cursor_bytes(&words, 4 + filter_size);

	struct cursor buckets = words;

	cursor_bytes(&buckets, hash % bucket_count * 4);

	uint64_t index = cursor_le(&buckets, 4);

	if (index < first_index)
		return 0;
	/* A bucket's chain has a hash for each symbol. The lowest bit marks the last. */
	cursor_bytes(&words, (bucket_count + index - first_index) * 4);
	for (bool last = false; !last && words.left; index++) {
		const char *found = name_at(&table, index);

		if (found && strcmp(found, name) == 0)
			return entry_at(&table, index).st_value;
		last = cursor_le(&words, 4) & 1;
	}
	return 0;
}

/* The index of the symbol in the relocation of `slot`, or 0. */
static uint64_t relocated_symbol(struct cursor relocations, bool narrow, uint64_t slot)
{
	size_t word = narrow ? 4 : 8;

	while (relocations.left) {
		uint64_t place = cursor_le(&relocations, word);
		uint64_t info = cursor_le(&relocations, word);

		if (place == slot)
			return narrow ? ELF32_R_SYM(info) : ELF64_R_SYM(info);
		if (!narrow)
			cursor_bytes(&relocations, word); /* the addend */
	}
	return 0;
}

const char *symbols_imported_at(const struct image *image, uint64_t slot)
{
	static const uint64_t tags[][2] = {
		{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}, {DT_REL, DT_RELSZ}};
	struct symbol_table table = dynamic_symbols(image);

	for (size_t i = 0; i < ARRAY_SIZE(tags); i++) {
		uint64_t size = image_dynamic(image, tags[i][1]);
		struct cursor relocations = dynamic_table(image, tags[i][0], size);

		/* The relative ones come first, and name no symbol. A large library has 100,000. */
		if (tags[i][0] == DT_RELA && !table.narrow)
			cursor_bytes(&relocations,
				     image_dynamic(image, DT_RELACOUNT) * sizeof(Elf64_Rela));

		uint64_t index = relocated_symbol(relocations, table.narrow, slot);

		if (index)
			return name_at(&table, index);
	}
	return NULL;
}
