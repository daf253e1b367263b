/* An strace log, through the importer into the outputs. */
#include "tests/fuzz/read_somehow.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	read_somehow(data, size);
	return 0;
}
