/* Tells whether a signal has found a thread in the program's own code. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <ucontext.h>

/* From a handler's third argument. */
static inline void *interrupted_address(const ucontext_t *context)
{
#ifdef __x86_64__
	return (void *)context->uc_mcontext.gregs[REG_RIP];
#else
	return (void *)context->uc_mcontext.pc;
#endif
}

enum { MAX_OWN_SEGMENTS = 128 };

static struct own_segment {
	uintptr_t start, size;
} own_segments[MAX_OWN_SEGMENTS];
static size_t own_segment_count;

static int note_segments(struct dl_phdr_info *object, size_t size, void *unused)
{
	(void)size;
	(void)unused;
	for (size_t i = 0; i < object->dlpi_phnum && own_segment_count < MAX_OWN_SEGMENTS; i++) {
		const Elf64_Phdr *segment = &object->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD)
			own_segments[own_segment_count++] = (struct own_segment){
				object->dlpi_addr + segment->p_vaddr, segment->p_memsz};
	}
	return 0;
}

/* The loader's list has a lock, on which a handler that interrupts another would hang. */
__attribute__((constructor)) static void note_own_code(void)
{
	dl_iterate_phdr(note_segments, NULL);
}

/* Libraries that were loaded after the start do not count. */
static inline bool is_own_code(void *address)
{
	for (size_t i = 0; i < own_segment_count; i++)
		if ((uintptr_t)address - own_segments[i].start < own_segments[i].size)
			return true;
	return false;
}
