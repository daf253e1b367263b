/* Where a probe keeps its arguments: "-4@%eax 8@-16(%rbp)", or "8@[sp, 16] -4@x1". */
#pragma once

#include "capture/probe/names.h"
#include "event/event.h"
#include "unwind/image.h"

enum operand_kind {
	OPERAND_UNKNOWN,
	OPERAND_VALUE,	/* the sum of its parts is the argument */
	OPERAND_MEMORY, /* the sum is its address */
};

struct operand {
	enum operand_kind kind;
	uint8_t size;
	bool is_signed;
	bool relocated; /* the module's load bias is part of the sum */
	uint8_t scale;	/* of the index */
	struct operand_register base, index;
	uint64_t constant;
};

/* Returns how many there are. What it cannot understand, or find in the image, is unknown. */
size_t operands_parse(const char *text, const struct image *image,
		      struct operand operands[PROBE_MAX_ARGS]);

/* `registers` are those of a task of the image's architecture. */
uint64_t operand_sum(const struct operand *operand, struct cursor registers, uint64_t bias);
