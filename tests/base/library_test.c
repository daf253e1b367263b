/* Late libraries in a sanitized build, whose leak checker gives its verdict at the exit. */
#include <libelf.h>
#include <setjmp.h>
#include <stdarg.h>

#include "unwind/libraries.h"

#include <cmocka.h>

enum { PAGE = 4096, HEADER_SIZE = 16, BLOCKS = 512 };

static void test_thread_data_near_the_start_of_a_page(void **state UNUSED)
{
	void *blocks[BLOCKS] = {0};

	assert_int_equal(library_load(&unwind_libraries), 0);
	/* The sanitizer hands out small blocks in order, so the next one is on a new page. */
	for (size_t i = 0; i < BLOCKS; i++)
		if ((uintptr_t)(blocks[i] = malloc(1)) % PAGE == PAGE - HEADER_SIZE)
			break;
	/* This sets libelf's error code, which is thread-local and allocated at its first use. */
	assert_int_equal(elf_version(EV_CURRENT + 1), EV_NONE);
	for (size_t i = 0; i < BLOCKS; i++)
		free(blocks[i]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_thread_data_near_the_start_of_a_page),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
