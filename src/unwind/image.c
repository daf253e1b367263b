#include "unwind/image.h"

#include <elfutils/libdwelf.h>

#include "tracee/memory.h"
#include "unwind/libraries.h"

enum { HEADER_SIZE = 4096, MAX_SEGMENTS = 256, MAX_COPIED_SIZE = 1 << 30 };

static const uint16_t machines[ARCH_COUNT] = {
	[ARCH_X86_64] = EM_X86_64, [ARCH_I386] = EM_386, [ARCH_AARCH64] = EM_AARCH64};

static bool read_arch(const GElf_Ehdr *header, enum arch *arch)
{
	for (*arch = 0; machines[*arch] != header->e_machine; ++*arch)
		if (*arch + 1 == ARCH_COUNT)
			return false;
	return header->e_ident[EI_DATA] == ELFDATA2LSB &&
	       header->e_ident[EI_CLASS] == (*arch == ARCH_I386 ? ELFCLASS32 : ELFCLASS64);
}

static bool read_headers(struct image *image)
{
	GElf_Ehdr header;

	if (library_load(&unwind_libraries) < 0)
		return false;
	elf_version(EV_CURRENT);
	image->elf = elf_memory((char *)image->mapping->bytes, image->mapping->size);
	if (!image->elf || !gelf_getehdr(image->elf, &header) ||
	    !read_arch(&header, &image->arch) || header.e_phnum > MAX_SEGMENTS)
		return false;
	image->entry = header.e_entry;
	image->segments = xcalloc(header.e_phnum + 1U, sizeof(GElf_Phdr));
	for (int i = 0; i < header.e_phnum; i++)
		if (gelf_getphdr(image->elf, i, &image->segments[image->segment_count]))
			image->segment_count++;
	return true;
}

/* A program runs whatever its section headers say, so do without them where they are unusable. */
static void drop_sections(struct mapped_file *mapping)
{
	Elf32_Ehdr *narrow = (Elf32_Ehdr *)mapping->bytes;
	Elf64_Ehdr *wide = (Elf64_Ehdr *)mapping->bytes;

	if (narrow->e_ident[EI_CLASS] == ELFCLASS32)
		narrow->e_shoff = narrow->e_shnum = narrow->e_shstrndx = 0;
	else
		wide->e_shoff = wide->e_shnum = wide->e_shstrndx = 0;
}

/* Takes over the mapping. */
static struct image *image_new(struct mapped_file *mapping)
{
	if (!mapping)
		return NULL;

	struct image *image = NEW(struct image);

	image->mapping = mapping;
	if (read_headers(image))
		return image;
	image_free(image);
	return NULL;
}

static struct image *image_without_sections(struct mapped_file *mapping)
{
	if (mapping)
		drop_sections(mapping);
	return image_new(mapping);
}

struct image *image_from_debug_file(int fd, size_t size)
{
	return image_new(mapped_file_new(fd, size));
}

struct image *image_from_file(int fd, size_t size)
{
	if (size < sizeof(Elf64_Ehdr))
		return NULL;

	struct image *image = image_new(mapped_file_new(fd, size));
	GElf_Shdr text;

	if (image && image_section(image, ".text", &text)) {
		image->spare = mapped_file_new(fd, size);
		return image;
	}
	image_free(image);
	return image_without_sections(mapped_file_new(fd, size));
}

static struct mapped_file *copy_segments(const struct image *headers, pid_t tid, uint64_t bias)
{
	const GElf_Phdr *end = headers->segments + headers->segment_count;
	uint64_t size = HEADER_SIZE;

	for (const GElf_Phdr *segment = headers->segments; segment < end; segment++) {
		if (segment->p_type != PT_LOAD)
			continue;
		if (segment->p_offset > MAX_COPIED_SIZE || segment->p_filesz > MAX_COPIED_SIZE)
			return NULL;
		size = MAX(size, segment->p_offset + segment->p_filesz);
	}

	struct mapped_file *copy = mapped_file_new(-1, size);

	for (const GElf_Phdr *segment = headers->segments; copy && segment < end; segment++)
		if (segment->p_type == PT_LOAD)
			memory_read(tid, bias + segment->p_vaddr, copy->bytes + segment->p_offset,
				    segment->p_filesz);
	return copy;
}

struct image *image_from_memory(pid_t tid, uint64_t header)
{
	struct mapped_file *page = mapped_file_new(-1, HEADER_SIZE);

	if (page)
		memory_read(tid, header, page->bytes, page->size);

	struct image *headers = image_without_sections(page);
	const GElf_Phdr *first = headers ? image_segment(headers, PT_LOAD) : NULL;
	struct image *image = NULL;

	if (first) {
		uint64_t bias = header - (first->p_vaddr - first->p_offset);

		image = image_without_sections(copy_segments(headers, tid, bias));
		if (image)
			image->applied_bias = bias;
	}
	image_free(headers);
	return image;
}

struct image *image_blank(void)
{
	const struct {
		Elf64_Ehdr header;
		Elf64_Phdr code;
	} blank = {
		{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
			     EV_CURRENT},
		 .e_machine = machines[ARCH_NATIVE],
		 .e_phoff = sizeof(Elf64_Ehdr),
		 .e_phentsize = sizeof(Elf64_Phdr),
		 .e_phnum = 1},
		{.p_type = PT_LOAD, .p_flags = PF_X, .p_filesz = INT64_MAX},
	};
	struct mapped_file *mapping = mapped_file_new(-1, sizeof(blank));

	if (mapping)
		memcpy(mapping->bytes, &blank, sizeof(blank));
	return image_new(mapping);
}

/* Takes over the mapping. Even private pages of a file are lost when it is cut short. */
static struct mapped_file *detach_from_file(struct mapped_file *mapping)
{
	struct mapped_file *copy = mapped_file_new(-1, mapping->size);

	if (!copy)
		return mapping;
	memcpy(copy->bytes, mapping->bytes, copy->size);
	mapped_file_free(mapping);
	return copy;
}

struct image *image_twin(struct image *image, size_t copy_limit)
{
	if (image->spare && image->spare->size <= copy_limit)
		image->spare = detach_from_file(image->spare);
	if (elf_nextscn(image->elf, NULL))
		return image_new(TAKE(image->spare));

	struct image *twin = NEW(struct image);

	*twin = (struct image){.mapping = image->mapping,
			       .borrows_mapping = true,
			       .applied_bias = image->applied_bias};
	if (read_headers(twin))
		return twin;
	image_free(twin);
	return NULL;
}

void image_free(struct image *image)
{
	if (!image)
		return;
	elf_end(image->elf);
	if (!image->borrows_mapping)
		mapped_file_free(image->mapping);
	mapped_file_free(image->spare);
	free(image->segments);
	free(image);
}

bool image_is_at(const struct image *image, pid_t tid, uint64_t header)
{
	uint8_t live[HEADER_SIZE];
	size_t size = MIN(sizeof(live), image->mapping->size);
	size_t skip = sizeof(Elf64_Ehdr); /* drop_sections() may have changed it */

	return memory_read(tid, header, live, size) == size &&
	       memcmp(live + skip, image->mapping->bytes + skip, size - skip) == 0;
}

struct cursor image_bytes(const struct image *image, uint64_t offset, uint64_t size)
{
	const struct mapped_file *mapping = image->mapping;

	if (offset > mapping->size || size > mapping->size - offset)
		return cursor_over(NULL, 0);
	return cursor_over(mapping->bytes + offset, size);
}

static bool sections_are_sound(const struct image *image)
{
	GElf_Shdr header;
	size_t names;

	if (!elf_nextscn(image->elf, NULL) || elf_getshdrstrndx(image->elf, &names) < 0)
		return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));)
		if (!gelf_getshdr(section, &header) ||
		    !elf_strptr(image->elf, names, header.sh_name) ||
		    (header.sh_type != SHT_NOBITS &&
		     !image_bytes(image, header.sh_offset, header.sh_size).next))
			return false;
	return true;
}

/* Every linker writes the same version and encodings. libunwind aborts on others. */
static bool search_table_is_sound(const struct image *image)
{
	enum { USUAL_HEADER = 0x3b031b01, ENTRY_SIZE = 8 };
	const GElf_Phdr *segment = image_segment(image, PT_GNU_EH_FRAME);

	if (!segment)
		return true;

	struct cursor table = image_bytes(image, segment->p_offset, segment->p_filesz);

	return cursor_le(&table, 4) == USUAL_HEADER && cursor_bytes(&table, 4) &&
	       cursor_bytes(&table, cursor_le(&table, 4) * ENTRY_SIZE);
}

bool image_is_sound(const struct image *image)
{
	for (size_t i = 0; i < image->segment_count; i++)
		if (!image_bytes(image, image->segments[i].p_offset, image->segments[i].p_filesz)
			     .next)
			return false;
	return sections_are_sound(image) && search_table_is_sound(image);
}

struct cursor image_at(const struct image *image, uint64_t address)
{
	for (size_t i = 0; i < image->segment_count; i++) {
		const GElf_Phdr *segment = &image->segments[i];
		uint64_t into = address - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && into < segment->p_filesz)
			return image_bytes(image, segment->p_offset + into,
					   segment->p_filesz - into);
	}
	return cursor_over(NULL, 0);
}

struct cursor image_build_id(const struct image *image)
{
	const void *id = NULL;
	ssize_t size = dwelf_elf_gnu_build_id(image->elf, &id);

	return cursor_over(size > 0 ? id : NULL, (size_t)size);
}

const GElf_Phdr *image_segment(const struct image *image, uint32_t type)
{
	for (size_t i = 0; i < image->segment_count; i++)
		if (image->segments[i].p_type == type)
			return &image->segments[i];
	return NULL;
}

bool image_section(const struct image *image, const char *name, GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(image->elf, &names) < 0)
		return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
		if (!gelf_getshdr(section, header))
			continue;

		const char *found = elf_strptr(image->elf, names, header->sh_name);

		if (found && strcmp(found, name) == 0)
			return true;
	}
	return false;
}

bool image_is_go(const struct image *image)
{
	GElf_Shdr section;

	return image_section(image, ".go.buildinfo", &section);
}

bool image_bias(const struct image *image, uint64_t start, uint64_t size, uint64_t offset,
		uint64_t *bias)
{
	/* lld lets segments share a page of the file, so the offset alone does not tell which. */
	for (size_t i = 0; i < image->segment_count; i++) {
		const GElf_Phdr *segment = &image->segments[i];

		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) &&
		    offset < segment->p_offset + segment->p_filesz &&
		    segment->p_offset < offset + size) {
			*bias = start - offset - (segment->p_vaddr - segment->p_offset);
			return true;
		}
	}
	return false;
}

uint64_t image_dynamic(const struct image *image, uint64_t tag)
{
	const GElf_Phdr *segment = image_segment(image, PT_DYNAMIC);
	size_t word = arch_word_size(image->arch);

	if (!segment)
		return 0;

	struct cursor entries = image_bytes(image, segment->p_offset, segment->p_filesz);

	for (uint64_t found; (found = cursor_le(&entries, word)) != DT_NULL;) {
		uint64_t value = cursor_le(&entries, word);

		if (found == tag)
			return value;
	}
	return 0;
}

uint64_t image_dynamic_address(const struct image *image, uint64_t tag)
{
	uint64_t address = image_dynamic(image, tag);

	return address >= image->applied_bias ? address - image->applied_bias : address;
}
