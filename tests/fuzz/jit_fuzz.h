/* What the targets for the two JIT formats share. */
#pragma once

#include "base/cursor.h"
#include "unwind/jit_code.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Names the frames at a few addresses, and at those that the input holds; then frees the codes. */
static inline void name_frames(struct jit_codes *codes, const uint8_t *data, size_t size)
{
	struct cursor input = cursor_over(data, size);

	for (uint64_t i = 0; i < 64; i++) {
		uint64_t address = i < 16 ? i : cursor_le(&input, 8);
		const struct jit_code *code = jit_codes_find(codes, address);
		struct frame frame = {0};

		if (!code)
			continue;
		if (address - code->start >= code->size)
			abort();
		jit_code_describe(code, address + 1, &frame);
		frame_deinit(&frame);
	}
	jit_codes_deinit(codes);
}
