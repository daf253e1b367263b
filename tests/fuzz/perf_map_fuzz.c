/* Any bytes as a perf map that is read in two parts. */
#include "jit_fuzz.h"
#include "unwind/perf_map.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor input = cursor_over(data, size / 2);
	struct perf_map map = {0};
	struct jit_codes codes = {0};

	if (!perf_map_parse(&map, &input, &codes)) {
		input.left += size - size / 2;
		perf_map_parse(&map, &input, &codes);
	}
	name_frames(&codes, data, size);
	return 0;
}
