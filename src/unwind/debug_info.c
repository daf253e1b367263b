#include "unwind/debug_info.h"

#include "base/match.h"

bool image_has_dwarf(const struct image *image, bool *compressed)
{
	GElf_Shdr section;

	if (image_section(image, ".debug_info", &section)) {
		*compressed = section.sh_flags & SHF_COMPRESSED;
		return section.sh_type != SHT_NOBITS;
	}
	*compressed = true;
	return image_section(image, ".zdebug_info", &section);
}

const struct image *debug_info_image(struct debug_info *info, const struct debug_search *search)
{
	bool compressed;

	if (!info->has_separate && !image_has_dwarf(info->image, &compressed))
		info->separate = debug_file_find(search, info->image);
	info->has_separate = true;
	return info->separate ? info->separate : info->image;
}

const struct symbols *debug_info_symbols(struct debug_info *info, const struct debug_search *search)
{
	if (!info->has_symbols && !symbols_init_full(&info->symbols, info->image) &&
	    !symbols_init_full(&info->symbols, debug_info_image(info, search)))
		symbols_init_exported(&info->symbols, info->image);
	info->has_symbols = true;
	return &info->symbols;
}

/* Changes the type of each DWARF section but .debug_frame that has the type `from`. */
static void retype_other_sections(Elf *elf, GElf_Word from, GElf_Word to)
{
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names) < 0)
		return;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type != from)
			continue;

		const char *name = elf_strptr(elf, names, header.sh_name);

		if (name && strstr(name, "debug_") && !has_suffix(name, "debug_frame")) {
			header.sh_type = to;
			gelf_update_shdr(section, &header);
		}
	}
}

Dwarf_CFI *debug_info_cfi(struct debug_info *info, const struct debug_search *search)
{
	const struct image *image = debug_info_image(info, search);
	GElf_Shdr section;

	if (!info->has_frames && (image_section(image, ".debug_frame", &section) ||
				  image_section(image, ".zdebug_frame", &section))) {
		/* libdw would inflate every section that has contents. */
		retype_other_sections(image->elf, SHT_PROGBITS, SHT_NOBITS);
		info->frames = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
		retype_other_sections(image->elf, SHT_NOBITS, SHT_PROGBITS);
	}
	info->has_frames = true;
	return dwarf_getcfi(info->frames);
}

void debug_info_deinit(struct debug_info *info)
{
	dwarf_end(info->frames);
	symbols_deinit(&info->symbols);
	image_free(info->separate);
}
