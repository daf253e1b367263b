/* Passes pointers with a tag in the top byte, which aarch64 ignores. */
#include <sys/uio.h>

#include "scenario.h"

static void *tag(const void *pointer)
{
	return (void *)((uintptr_t)pointer | (uintptr_t)0xa5 << 56);
}

int main(void)
{
	char data[8];

	CHECK(prctl(PR_SET_TAGGED_ADDR_CTRL, PR_TAGGED_ADDR_ENABLE, 0, 0, 0) == 0);

	int fd = create(tag("tagged"));
	struct iovec piece = {tag("two"), 3};

	CHECK(write(fd, tag("one"), 3) == 3);
	CHECK(writev(fd, tag(&piece), 1) > 0);
	CHECK(pread(fd, tag(data), sizeof(data), 0) > 0);
	return 0;
}
