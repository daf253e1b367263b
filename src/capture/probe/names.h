/* The names that an operand may use. Any architecture's are known on any machine. */
#pragma once

#include "capture/probe/operand.h"

/* A general register, without its "%". */
bool names_find_register(enum arch arch, const char *name, struct operand_register *found);

/* False also if several symbols have the name, as static variables may. */
bool names_find_symbol(const struct image *image, const char *name, uint64_t *address);
