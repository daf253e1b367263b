/* Any bytes as a whole jitdump, and as the records after a good header, V8's or another. */
#include "jit_fuzz.h"
#include "unwind/jitdump.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	for (int kind = 0; kind < 3; kind++) {
		struct cursor input = cursor_over(data, size);
		struct jitdump dump = {.has_header = kind > 0, .is_v8 = kind > 1};
		struct jit_codes codes = {0};

		jitdump_parse(&dump, &input, &codes);
		jitdump_deinit(&dump);
		name_frames(&codes, data, size);
	}
	return 0;
}
