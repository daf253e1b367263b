/*
 * The bytes of an ELF program or library, from its file or from a process. Nothing
 * in them is trusted. Addresses are the linker's. An image holds no fd.
 */
#pragma once

#include <gelf.h>

#include "base/cursor.h"
#include "event/arch.h"
#include "unwind/mapped_file.h"

struct image {
	struct mapped_file *mapping;
	struct mapped_file *spare; /* of the same file, for image_twin(); or NULL */
	bool borrows_mapping;
	Elf *elf;
	enum arch arch;
	uint64_t entry;
	GElf_Phdr *segments;
	size_t segment_count;
	uint64_t applied_bias; /* what the loader may have added to the dynamic section */
};

/* These return NULL for anything but an ELF file of a known architecture. */
struct image *image_from_file(int fd, size_t size);
struct image *image_from_debug_file(int fd, size_t size);
/* `header` is the address of its first byte in the process. The result has no sections. */
struct image *image_from_memory(pid_t tid, uint64_t header);
/* Stands in for a file that cannot be read: all code, of which nothing is known. */
struct image *image_blank(void);
/*
 * The same image for another thread, or NULL: libelf has no locks, and writes to the headers of
 * the sections that it inflates. An image has one twin, which must be freed first. If the file
 * has at most `copy_limit` bytes, the twin has a copy, which outlasts changes to the file.
 */
struct image *image_twin(struct image *image, size_t copy_limit);
void image_free(struct image *image);

/* Whether the process has this image's headers, and so its build id, at `header`. */
bool image_is_at(const struct image *image, pid_t tid, uint64_t header);
/* Whether all headers point into the file, and the index of unwind rules is a usual one. */
bool image_is_sound(const struct image *image);

/* These return an empty cursor for what is not there. */
struct cursor image_bytes(const struct image *image, uint64_t offset, uint64_t size);
/* From the address to the end of its segment. */
struct cursor image_at(const struct image *image, uint64_t address);
struct cursor image_build_id(const struct image *image);

const GElf_Phdr *image_segment(const struct image *image, uint32_t type);
bool image_is_go(const struct image *image);
bool image_section(const struct image *image, const char *name, GElf_Shdr *header);
/* What was added to the addresses of code that is mapped from `offset` at `start`. */
bool image_bias(const struct image *image, uint64_t start, uint64_t size, uint64_t offset,
		uint64_t *bias);

/* An entry of the dynamic section, or 0. */
uint64_t image_dynamic(const struct image *image, uint64_t tag);
uint64_t image_dynamic_address(const struct image *image, uint64_t tag);
