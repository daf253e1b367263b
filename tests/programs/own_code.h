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

static inline int holds_address(struct dl_phdr_info *object, size_t size, void *address)
{
	(void)size;
	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &object->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD &&
		    (uintptr_t)address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz)
			return 1;
	}
	return 0;
}

static inline bool is_own_code(void *address)
{
	return dl_iterate_phdr(holds_address, address);
}
