/* A hot fd's file changes its name without a rename or unlink call of the program's. */
#include <linux/io_uring.h>
#include <sys/mman.h>

#include "hot.h"

static void write_many(int fd, const char *text)
{
	for (int i = 0; i < HOT; i++)
		CHECK(write(fd, text, strlen(text)) > 0);
}

static struct io_uring_params ring;
static int ring_fd;
static char *queues;
static struct io_uring_sqe *entries;

static void *map_ring(off_t offset)
{
	void *memory = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring_fd, offset);

	CHECK(memory != MAP_FAILED);
	return memory;
}

/* The ring has one entry, so its index array stays all zero. */
static void perform(struct io_uring_sqe request)
{
	const struct io_uring_cqe *results = (void *)(queues + ring.cq_off.cqes);
	atomic_uint *head = (void *)(queues + ring.cq_off.head);

	entries[0] = request;
	++*(atomic_uint *)(queues + ring.sq_off.tail);
	CHECK(syscall(SYS_io_uring_enter, ring_fd, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0) == 1);
	CHECK(results[*head % ring.cq_entries].res == 0);
	++*head;
}

static void by_ring(void)
{
	int fd = create("old");

	ring_fd = (int)syscall(SYS_io_uring_setup, 1, &ring);
	CHECK(ring_fd >= 0);
	queues = map_ring(IORING_OFF_SQ_RING);
	entries = map_ring(IORING_OFF_SQES);
	write_many(fd, "first");
	perform((struct io_uring_sqe){.opcode = IORING_OP_RENAMEAT,
				      .fd = AT_FDCWD,
				      .addr = (uintptr_t) "old",
				      .len = (uint32_t)AT_FDCWD,
				      .addr2 = (uintptr_t) "new"});
	write_many(fd, "renamed");
	perform((struct io_uring_sqe){
		.opcode = IORING_OP_UNLINKAT, .fd = AT_FDCWD, .addr = (uintptr_t) "new"});
	write_many(fd, "unlinked");
}

/* Makes "ready", and goes on when another process has taken the name "old" away. */
static void by_outsider(void)
{
	int fd = create("old");

	write_many(fd, "first");
	/* Its own renames are recorded, and the name that follows from them is not read. */
	for (int i = 0; arguments[0] && i < 100; i++) {
		CHECK(rename("old", "own") == 0 && lseek(fd, 0, SEEK_CUR) > 0);
		CHECK(rename("own", "old") == 0 && lseek(fd, 0, SEEK_CUR) > 0);
	}
	create("ready");
	while (access("old", F_OK) == 0)
		usleep(2000);
	/* The tracer trusts a name for 250 ms. */
	usleep(300000);
	write_many(fd, "later");
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {{"ring", by_ring}, {"outsider", by_outsider}};

	(void)argc;
	return run_scenario(scenarios, COUNT_OF(scenarios), argv);
}
