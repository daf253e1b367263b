/* Hot sites that lie across the border of two pages. */
#include <sys/mman.h>

#include "hot.h"

enum { PAGE = 4096, MARK = 0x48000000 };

/* Each writes a byte. The first returns MARK, and the second ends its page with the call. */
long split_before(int fd, const char *data, size_t count);
long split_after(int fd, const char *data, size_t count);
extern char second_page[];
__asm__(".pushsection .text\n .p2align 12\n .fill 4096 - 5, 1, 0x90\n"
	"split_before: mov $0x48000000, %r8d\n xor %eax, %eax\n inc %eax\n syscall\n"
	"mov %r8, %rax\n ret\n"
	".p2align 12\n .fill 4096 - 6, 1, 0x90\n"
	"split_after: xor %eax, %eax\n inc %eax\n syscall\n"
	"second_page: cmp $-4096, %rax\n ret\n .p2align 12\n .popsection");

static void *idle(void *unused)
{
	pause();
	return unused;
}

/* With a second thread, a patch is made by a store, which needs all its pages writable. */
static void split(void)
{
	start_thread(idle, NULL);
	put_many(HOT);
	for (int i = 0; i < HOT; i++, written++)
		CHECK(split_before(out, "x", 1) == MARK);
}

/* The page comes back from the file, and the one before it stays as it is. */
static void discarded(void)
{
	put_many(HOT);
	for (int i = 0; i < HOT; i++, written++) {
		CHECK(split_after(out, "x", 1) == 1);
		if (i == HOT / 2)
			CHECK(madvise(second_page, PAGE, MADV_DONTNEED) == 0);
	}
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {{"split", split}, {"discarded", discarded}};

	(void)argc;
	return run_hot_scenario(scenarios, COUNT_OF(scenarios), argv);
}
