/* The names that an operand may use. Any architecture's are known on any machine. */
#pragma once

#include "unwind/image.h"

/* Some bytes of the kernel's struct user_regs_struct. A width of 0 stands for no register. */
struct operand_register {
	uint16_t offset;
	uint8_t width;
	bool is_signed;
};

/* A general register, without its "%". */
bool names_find_register(enum arch arch, const char *name, struct operand_register *found);

/* False also if several symbols have the name, as static variables may. */
bool names_find_symbol(const struct image *image, const char *name, uint64_t *address);
