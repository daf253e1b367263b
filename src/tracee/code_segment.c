#include "tracee/code_segment.h"

#include <elf.h>
#include <string.h>
#include <unistd.h>

#include "tracee/memory.h"

enum { MAX_SEGMENTS = 64 };

/* Version 1, with the encodings that all linkers use: the table has pairs of 32-bit offsets. */
#define TABLE_FORMAT UINT32_C(0x3b031b01)
enum { TABLE_COUNT_AT = 8, TABLE_ROWS_AT = 12 };

bool segment_find(struct code_segment *segment, pid_t tid, const struct mapping *mapping)
{
	uint64_t base = strcmp(mapping->path, "[vdso]") == 0 ? mapping->start : mapping->header;
	Elf64_Phdr segments[MAX_SEGMENTS];
	Elf64_Ehdr header;
	uint64_t bias = 0;

	*segment = (struct code_segment){.tid = tid};
	if (!mapping->executable || mapping->writable || mapping->shared || !base ||
	    memory_read(tid, base, &header, sizeof(header)) < sizeof(header) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
	    header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_phnum > MAX_SEGMENTS ||
	    memory_read(tid, base + header.e_phoff, segments, header.e_phnum * sizeof(*segments)) <
		    header.e_phnum * sizeof(*segments))
		return false;
	for (size_t i = header.e_phnum; i--;)
		if (segments[i].p_type == PT_LOAD)
			bias = base - (segments[i].p_vaddr & -(uint64_t)getpagesize());
	for (const Elf64_Phdr *next = segments; next < segments + header.e_phnum; next++) {
		uint64_t start = MAX(bias + next->p_vaddr, mapping->start);
		uint64_t end = MIN(bias + next->p_vaddr + next->p_filesz, mapping->end);

		if (next->p_type == PT_GNU_EH_FRAME)
			segment->function_table = bias + next->p_vaddr;
		if (next->p_type == PT_LOAD && next->p_flags & PF_X && start < end) {
			segment->start = segment->end ? MIN(segment->start, start) : start;
			segment->end = MAX(segment->end, end);
		}
	}
	return segment->end;
}

static uint64_t read_offset(const struct code_segment *segment, uint64_t address)
{
	return (uint64_t)(int32_t)memory_read_word(segment->tid, address, sizeof(int32_t));
}

/* 0 without a table that we can read. */
static uint32_t count_rows(const struct code_segment *segment)
{
	uint64_t table = segment->function_table;

	return table && read_offset(segment, table) == TABLE_FORMAT
		       ? (uint32_t)read_offset(segment, table + TABLE_COUNT_AT)
		       : 0;
}

bool segment_outer_functions(const struct code_segment *segment, uint64_t *first, uint64_t *last)
{
	uint64_t table = segment->function_table;
	uint64_t count = count_rows(segment);

	if (!count)
		return false;
	*first = table + read_offset(segment, table + TABLE_ROWS_AT);
	*last = table + read_offset(segment, table + TABLE_ROWS_AT + (count - 1) * 8);
	return true;
}

uint64_t segment_function_at(const struct code_segment *segment, uint64_t address)
{
	uint64_t table = segment->function_table;
	uint64_t row = 0;

	for (uint32_t first = 0, end = count_rows(segment); first < end;) {
		uint32_t middle = first + (end - first) / 2;
		uint64_t candidate = table + TABLE_ROWS_AT + (uint64_t)middle * 8;

		if (table + read_offset(segment, candidate) <= address) {
			row = candidate;
			first = middle + 1;
		} else {
			end = middle;
		}
	}
	if (!row)
		return 0;

	/* An entry has its length and its CIE, and then the function's start and size. */
	uint64_t start = table + read_offset(segment, row);
	uint64_t fields = table + read_offset(segment, row + 4) + 8;

	return start >= segment->start && fields + read_offset(segment, fields) == start &&
			       address - start < (uint32_t)read_offset(segment, fields + 4)
		       ? start
		       : 0;
}

uint64_t segment_spare_end(pid_t tid, const struct mapping *mapping, size_t size)
{
	struct code_segment segment;

	return segment_find(&segment, tid, mapping) && segment.end <= mapping->end - size
		       ? mapping->end - size
		       : 0;
}
