/*
 * Uses io_uring and AIO through plain system calls. For each request whose result
 * a tracer can know, it prints "CALL FILE OFFSET RESULT", with - for what is absent.
 */
#include <liburing.h>
#include <linux/aio_abi.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "scenario.h"

enum {
	NO_MMAP = 1 << 14,
	FD_ONLY = 1 << 15,
	NO_SQARRAY = 1 << 16,
	SEND_VECTORIZED = 1 << 5,
	SEND_MSG_RING = 31,
	RESIZE = 33,
	PAGE = 1 << 16,
	BLOCK = 512,
};

struct ring {
	int fd;
	unsigned enter_flags;
	struct io_uring_params params;
	char *memory, *sqes;
	size_t memory_size, sqes_size;
	unsigned queued;
};

static struct ring ring;
/* Linux 5.10 registers no buffer that begins in the last page of the file-backed data. */
static char data[64][BLOCK] __attribute__((aligned(4096)));

#define WORD(offset) ((unsigned *)(ring.memory + ring.params.offset))
#define LOAD(offset) __atomic_load_n(WORD(offset), __ATOMIC_ACQUIRE)
#define STORE(offset, value) __atomic_store_n(WORD(offset), value, __ATOMIC_RELEASE)

static size_t sqe_size(void)
{
	return ring.params.flags & IORING_SETUP_SQE128 ? 128 : 64;
}

static size_t cqe_size(void)
{
	return ring.params.flags & IORING_SETUP_CQE32 ? 32 : 16;
}

static char *map(size_t size, int fd, off_t offset)
{
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_SHARED | (fd < 0 ? MAP_ANONYMOUS : 0), fd, offset);

	CHECK(memory != MAP_FAILED);
	return memory;
}

static void map_ring(void)
{
	ring.memory_size = ring.params.cq_off.cqes + ring.params.cq_entries * cqe_size();
	if (ring.params.sq_off.array)
		ring.memory_size =
			ring.params.sq_off.array + ring.params.sq_entries * sizeof(unsigned);
	ring.sqes_size = ring.params.sq_entries * sqe_size();
	ring.memory = map(ring.memory_size, ring.fd, IORING_OFF_SQ_RING);
	ring.sqes = map(ring.sqes_size, ring.fd, IORING_OFF_SQES);
}

/* Exit status 77 says that this kernel cannot. */
static void set_up(unsigned entries, unsigned flags)
{
	ring = (struct ring){.params.flags = flags};
	if (flags & NO_MMAP) {
		ring.sqes = map(PAGE, -1, 0);
		ring.memory = map(PAGE, -1, 0);
		memcpy((char *)&ring.params.sq_off + 32, &ring.sqes, sizeof(ring.sqes));
		memcpy((char *)&ring.params.cq_off + 32, &ring.memory, sizeof(ring.memory));
	}
	ring.fd = (int)syscall(SYS_io_uring_setup, entries, &ring.params);
	if (ring.fd < 0)
		_exit(77);
	ring.enter_flags = flags & FD_ONLY ? IORING_ENTER_REGISTERED_RING : 0;
	if (!(flags & NO_MMAP))
		map_ring();
}

static long enrol(unsigned opcode, void *argument, unsigned count)
{
	return syscall(SYS_io_uring_register, ring.fd, opcode, argument, count);
}

/* With an index array, the entries are used from the last one down. */
static struct io_uring_sqe *add(void)
{
	unsigned mask = ring.params.sq_entries - 1;
	unsigned place = (LOAD(sq_off.tail) + ring.queued++) & mask;
	unsigned index = ring.params.flags & NO_SQARRAY ? place : mask - place;

	if (!(ring.params.flags & NO_SQARRAY))
		WORD(sq_off.array)[place] = index;
	return memset(ring.sqes + index * sqe_size(), 0, sqe_size());
}

/* Prepares a request with liburing's helper, and gives it its user_data and flags. */
#define QUEUE(key, sqe_flags, helper, ...)                                                         \
	({                                                                                         \
		struct io_uring_sqe *sqe_ = add();                                                 \
		io_uring_prep_##helper(sqe_, ##__VA_ARGS__);                                       \
		sqe_->user_data = (key);                                                           \
		sqe_->flags |= (sqe_flags);                                                        \
		sqe_;                                                                              \
	})
#define RUN(...) (QUEUE(1, __VA_ARGS__), submit(1), reap().res)

static long submit(unsigned awaited)
{
	STORE(sq_off.tail, LOAD(sq_off.tail) + ring.queued);
	ring.queued = 0;
	return syscall(SYS_io_uring_enter, ring.fd, LOAD(sq_off.tail) - LOAD(sq_off.head), awaited,
		       ring.enter_flags | (awaited ? IORING_ENTER_GETEVENTS : 0), NULL, 0);
}

struct answer {
	uint64_t key;
	int res;
	unsigned flags;
};

/* Makes no call that a tracer would stop at. */
static struct answer reap(void)
{
	unsigned head = LOAD(cq_off.head);
	struct answer answer;

	while (LOAD(cq_off.tail) == head)
		sched_yield();
	memcpy(&answer,
	       ring.memory + ring.params.cq_off.cqes +
		       (head & (ring.params.cq_entries - 1)) * cqe_size(),
	       sizeof(answer));
	STORE(cq_off.head, head + 1);
	return answer;
}

static int tell(const char *call, const char *file, long offset, int result)
{
	char place[24] = "-";

	if (offset >= 0)
		snprintf(place, sizeof(place), "%ld", offset);
	printf("%s %s %s %d\n", call, file, place, result < 0 ? -1 : result);
	return result;
}

static int filled(const char *path)
{
	int fd = create(path);

	memset(data, 'x', sizeof(data));
	CHECK(pwrite(fd, data, sizeof(data), 0) == sizeof(data));
	return fd;
}

/* Each read has a length of its own, so a wrong pairing shows. */
static void read_batches(int fd, unsigned flags, int rounds)
{
	for (int round = 0; round < rounds; round++) {
		for (unsigned i = 0; i < 5; i++)
			QUEUE(i + 1, flags | (i % 2 ? IOSQE_ASYNC : 0), read, fd, data[i],
			      10 * round + i + 1, i * BLOCK);
		submit(5);
		for (int i = 0; i < 5; i++) {
			struct answer answer = reap();

			tell("pread64", "a", (long)(answer.key - 1) * BLOCK, answer.res);
		}
	}
}

static void layout(void)
{
	set_up(8, (unsigned)number_argument(0));
	read_batches(filled("a"), 0, 7);
}

static void resize(void)
{
	int fd = filled("a");
	struct io_uring_params larger = {.sq_entries = 128};

	set_up(8, IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN | NO_SQARRAY);
	read_batches(fd, 0, 2);
	if (enrol(RESIZE, &larger, 1) < 0)
		_exit(77);
	larger.flags = ring.params.flags;
	ring.params = larger;
	map_ring();
	read_batches(fd, 0, 5);
}

static void files(void)
{
	struct iovec halves[] = {{data[0], 3}, {data[1], 4}};
	struct iovec whole = {data, sizeof(data)};
	struct statx status;
	int ends[2];

	set_up(8, 0);
	CHECK(enrol(IORING_REGISTER_BUFFERS, &whole, 1) == 0 && pipe(ends) == 0);

	int fd = tell("openat", "a", -1, RUN(0, openat, AT_FDCWD, "a", O_RDWR | O_CREAT, 0644));

	tell("write", "a", 0, RUN(0, write, fd, "hello world", 11, -1));
	CHECK(write(fd, "plain", 5) == 5);
	tell("pwritev", "a", 100, RUN(0, writev, fd, halves, 2, 100));
	tell("pwrite64", "a", 200, RUN(0, write_fixed, fd, data[2], 9, 200, 0));
	tell("pread64", "a", 6, RUN(0, read_fixed, fd, data[2], 5, 6, 0));
	tell("preadv", "a", 1, RUN(0, readv, fd, halves, 2, 1));
	tell("fsync", "a", -1, RUN(0, fsync, fd, 0));
	tell("fdatasync", "a", -1, RUN(0, fsync, fd, IORING_FSYNC_DATASYNC));
	tell("splice", "a", 2, RUN(0, splice, fd, 2, ends[1], -1, 8, 0));
	tell("statx", "a", -1, RUN(0, statx, AT_FDCWD, "a", 0, STATX_SIZE, &status));
	tell("renameat", "a", -1, RUN(0, renameat, AT_FDCWD, "a", AT_FDCWD, "b", 0));
	tell("pread64", "b", 0, RUN(0, read, fd, data[0], 1, 0));
	tell("close", "b", -1, RUN(0, close, fd));
	CHECK(read(fd, data, 1) < 0);
	tell("unlinkat", "b", -1, RUN(0, unlinkat, AT_FDCWD, "b", 0));
	tell("openat", "b", -1, RUN(0, openat, AT_FDCWD, "b", O_RDONLY, 0));
	QUEUE(1, 0, nop)->opcode = 200;
	submit(1);
	tell("io_request", "-", -1, reap().res);
}

static void direct(void)
{
	int fds[] = {-1, filled("a"), -1, -1};
	int other = filled("b");
	struct io_uring_files_update update = {.offset = 1, .fds = (uintptr_t)&other};
	struct io_uring_rsrc_update self = {.offset = -1U};

	set_up(8, 0);
	CHECK(enrol(IORING_REGISTER_FILES, fds, 4) == 0 && close(fds[1]) == 0);
	read_batches(1, IOSQE_FIXED_FILE, 1);
	CHECK(enrol(IORING_REGISTER_FILES_UPDATE, &update, 1) == 1);
	self.data = (unsigned)ring.fd;
	CHECK(enrol(IORING_REGISTER_RING_FDS, &self, 1) == 1 && close(ring.fd) == 0);
	ring.fd = (int)self.offset;
	ring.enter_flags = IORING_ENTER_REGISTERED_RING;
	tell("pread64", "b", 3, RUN(IOSQE_FIXED_FILE, read, 1, data[0], 2, 3));

	QUEUE(1, IOSQE_IO_LINK, openat_direct, AT_FDCWD, "c", O_RDWR | O_CREAT, 0644, 2);
	QUEUE(2, IOSQE_IO_LINK | IOSQE_FIXED_FILE, write, 2, "abc", 3, 0);
	QUEUE(3, 0, close_direct, 2);
	submit(3);
	tell("openat", "c", -1, reap().res);
	tell("pwrite64", "c", 0, reap().res);
	tell("close", "c", -1, reap().res);

	QUEUE(1, 0, openat, AT_FDCWD, "c", O_RDONLY, 0)->file_index = IORING_FILE_INDEX_ALLOC;
	submit(1);

	int slot = tell("openat", "c", -1, reap().res);

	tell("pread64", "c", 1, RUN(IOSQE_FIXED_FILE, read, slot, data[0], 9, 1));
}

static void updates(void)
{
	int first = filled("a");
	int fds[] = {filled("b"), 999, create("c")};
	struct io_uring_rsrc_register table = {.nr = 3, .data = (uintptr_t)(int[]){-1, -1, first}};

	set_up(8, 0);
	CHECK(enrol(IORING_REGISTER_FILES2, &table, sizeof(table)) == 0);
	tell("pread64", "a", 1, RUN(IOSQE_FIXED_FILE, read, 2, data[0], 1, 1));
	/* It stops at the bad fd, so the last slot still holds "a". */
	CHECK(tell("io_request", "-", -1, RUN(0, files_update, fds, 3, 0)) == 1);
	tell("pread64", "b", 2, RUN(IOSQE_FIXED_FILE, read, 0, data[0], 2, 2));
	tell("pread64", "-", 3, RUN(IOSQE_FIXED_FILE, read, 2, data[0], 3, 3));
	CHECK(enrol(IORING_UNREGISTER_FILES, NULL, 0) == 0);
	tell("pread64", "-", 4, RUN(IOSQE_FIXED_FILE, read, 0, data[0], 4, 4));
}

/* A read waits while a message with its user_data arrives: from a ring, or from none. */
static void messages(void)
{
	struct io_uring_sqe message = {0};
	int ends[2];

	set_up(8, 0);
	CHECK(pipe(ends) == 0);
	QUEUE(1, 0, read, ends[0], data[0], BLOCK, 0);
	submit(0);
	io_uring_prep_msg_ring(&message, ring.fd, 77, 1, 0);
	if (arguments[0]) {
		struct ring target = ring;

		set_up(8, 0);
		*add() = message;
		submit(1);
		tell("io_request", "anon_inode", -1, reap().res);
		ring = target;
	} else if (syscall(SYS_io_uring_register, -1, SEND_MSG_RING, &message, 1) < 0) {
		_exit(77);
	}
	CHECK(reap().res == 77);
	printf("read pipe - -\n");
}

static void vectored_send(void)
{
	struct iovec halves[] = {{"abc", 3}, {"defg", 4}};
	int ends[2];

	set_up(8, 0);
	CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
	QUEUE(1, 0, send, ends[0], halves, 2, 0)->ioprio = SEND_VECTORIZED;
	submit(1);
	if (tell("writev", "socket", -1, reap().res) == -EINVAL)
		_exit(77);
}

static void sockets(void)
{
	struct sockaddr_un address = {AF_UNIX, "socket"};
	int listener = socket(AF_UNIX, SOCK_STREAM, 0);
	int client = -1;
	int server = -1;

	set_up(8, 0);
	CHECK(bind(listener, (void *)&address, sizeof(address)) == 0 && listen(listener, 4) == 0);
	QUEUE(7, 0, multishot_accept, listener, NULL, NULL, 0);
	for (int i = 0; i < 2; i++) {
		client = socket(AF_UNIX, SOCK_STREAM, 0);
		QUEUE(1, 0, connect, client, (void *)&address, sizeof(address));
		submit(2);
		for (int j = 0; j < 2; j++) {
			struct answer answer = reap();

			tell(answer.key == 7 ? "accept4" : "connect", "socket", -1, answer.res);
			server = answer.key == 7 ? answer.res : server;
		}
	}
	tell("sendto", "socket", -1, RUN(0, send, client, "ping", 4, 0));
	tell("recvfrom", "socket", -1, RUN(0, recv, server, data[0], BLOCK, 0));
	tell("io_request", "-", -1, RUN(0, provide_buffers, data, BLOCK, 4, 0, 0));
	QUEUE(8, IOSQE_BUFFER_SELECT, recv_multishot, server, NULL, 0, 0);
	for (size_t size = 1; size <= 3; size++) {
		CHECK(write(client, "abc", size) == (ssize_t)size);
		submit(1);
		tell("recvfrom", "socket", -1, reap().res);
	}
	printf("accept4 socket - -\nrecvfrom socket - -\n");
}

/* A zero-copy send completes twice, and a multishot recvmsg counts its header in the result. */
static void datagrams(void)
{
	struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
	socklen_t size = sizeof(address);
	struct msghdr message = {.msg_namelen = size};
	int fd = socket(AF_INET, SOCK_DGRAM, 0);

	set_up(8, 0);
	CHECK(bind(fd, (void *)&address, size) == 0 &&
	      getsockname(fd, (void *)&address, &size) == 0 &&
	      connect(fd, (void *)&address, size) == 0);
	tell("sendto", "socket", -1, RUN(0, send_zc, fd, "hello", 5, 0, 0));
	CHECK(reap().flags & IORING_CQE_F_NOTIF);
	tell("io_request", "-", -1, RUN(0, provide_buffers, data, BLOCK, 4, 0, 0));
	tell("recvmsg", "socket", -1, RUN(IOSQE_BUFFER_SELECT, recvmsg_multishot, fd, &message, 0));
	printf("recvmsg socket - -\n");
}

static void namesakes(void)
{
	int fd = filled("a");

	set_up(8, 0);
	for (unsigned differ = 0; differ < 2; differ++) {
		for (unsigned i = 0; i < 3; i++)
			QUEUE(5, 0, read, fd, data[i], 8 + differ * i, 10 * differ + i);
		submit(3);
		for (int i = 0; i < 3; i++)
			CHECK(reap().res >= 8);
	}
	printf("pread64 a 0 8\npread64 a 1 8\npread64 a 2 8\n");
	printf("pread64 a 10 -\npread64 a 11 -\npread64 a 12 -\n");
	tell("pread64", "a", 20, (QUEUE(5, 0, read, fd, data[0], 2, 20), submit(1), reap().res));
}

static void skipped(void)
{
	int fd = filled("a");
	int ends[2];

	set_up(8, 0);
	QUEUE(1, IOSQE_CQE_SKIP_SUCCESS | IOSQE_IO_LINK, write, fd, "abc", 3, 0);
	QUEUE(2, 0, fsync, fd, 0);
	submit(1);
	printf("pwrite64 a 0 -\n");
	tell("fsync", "a", -1, reap().res);
	QUEUE(3, IOSQE_CQE_SKIP_SUCCESS, read, 999, data[0], 3, 0);
	submit(1);
	tell("pread64", "-", 0, reap().res);

	/* After a hard link, the next request runs and completes all the same. */
	CHECK(pipe(ends) == 0);
	QUEUE(4, IOSQE_CQE_SKIP_SUCCESS | IOSQE_IO_HARDLINK, read, 999, data[0], 3, 1);
	QUEUE(5, 0, read, ends[0], data[0], 3, 0);
	submit(1);
	tell("pread64", "-", 1, reap().res);
	CHECK(write(ends[1], "ab", 2) == 2);
	tell("read", "pipe", -1, reap().res);
}

/* The kernel stops at an entry that it cannot prepare. */
static void partial(void)
{
	int fd = filled("a");

	set_up(8, 0);
	QUEUE(1, 0, read, fd, data[0], 1, 0);
	QUEUE(2, 0, nop)->opcode = 200;
	QUEUE(3, 0, read, fd, data[0], 3, 30);
	CHECK(submit(0) == 2 && submit(3) == 1);
	for (int i = 0; i < 3; i++) {
		struct answer answer = reap();

		if (answer.key == 2)
			tell("io_request", "-", -1, answer.res);
		else
			tell("pread64", "a", answer.key == 1 ? 0 : 30, answer.res);
	}
}

static void start_timeout(void)
{
	struct __kernel_timespec soon = {.tv_nsec = 2000000};

	QUEUE(1, 0, timeout, &soon, 0, 0);
	submit(0);
}

/* The argument is what to round the lengths up to. */
static void teardown(void)
{
	size_t unit = (size_t)number_argument(0);

	for (int i = 0; i < 4; i++) {
		set_up(4U << i, 0);
		start_timeout();
		tell("io_request", "-", -1, reap().res);
		munmap(ring.sqes, (ring.sqes_size + unit - 1) / unit * unit);
		munmap(ring.memory, (ring.memory_size + unit - 1) / unit * unit);
		close(ring.fd);
	}
}

static void *reap_one(void *unused)
{
	CHECK(syscall(SYS_io_uring_enter, ring.fd, 0, 1, IORING_ENTER_GETEVENTS, NULL, 0) == 0);
	tell("read", "pipe", -1, reap().res);
	return unused;
}

static void shared(void)
{
	int fd = filled("a");
	int ends[2];

	set_up(8, 0);
	CHECK(pipe(ends) == 0);
	QUEUE(1, 0, read, ends[0], data[0], BLOCK, 0);
	submit(0);

	pthread_t reaper = start_thread(reap_one, NULL);

	CHECK(write(ends[1], "four", 4) == 4 && pthread_join(reaper, NULL) == 0);
	fflush(stdout);
	if (!fork()) {
		read_batches(fd, 0, 1);
		exit(0);
	}
	CHECK(wait(NULL) > 0);
	read_batches(fd, 0, 1);
}

/* It completes, and the program then makes no call until it is killed. */
static void quiet(void)
{
	set_up(4, 0);
	start_timeout();
	reap();
	for (;;)
		pause();
}

static void waiting(void)
{
	int ends[2];

	set_up(4, 0);
	CHECK(pipe(ends) == 0);
	QUEUE(1, 0, read, ends[0], data[0], 1, 0);
	submit(0);
	close(create("ready"));
	for (;;)
		pause();
}

/* Far more completions than the ring holds, with no stop between them. */
static void overwritten(void)
{
	int ends[2];

	set_up(1, 0);
	CHECK(pipe(ends) == 0);
	QUEUE(1, 0, poll_multishot, ends[0], POLLIN);
	submit(0);
	for (int i = 0; i < 200; i++) {
		CHECK(write(ends[1], "x", 1) == 1);
		CHECK(reap().flags & IORING_CQE_F_MORE && read(ends[0], data, 1) == 1);
	}
}

static void polled(void)
{
	set_up(4, IORING_SETUP_SQPOLL);
	ring.enter_flags = IORING_ENTER_SQ_WAKEUP;
	CHECK(RUN(0, nop) == 0);
}

static void scribbled(void)
{
	uint64_t seed = 1;

	set_up(8, 0);
	for (int round = 0; round < 300; round++) {
		QUEUE(random_below(&seed, 4),
		      IOSQE_FIXED_FILE | (random_below(&seed, 128) & ~IOSQE_IO_DRAIN), read,
		      (int)random_below(&seed, 1 << 30), NULL, random_below(&seed, 99), 0)
			->opcode = (uint8_t)(random_below(&seed, 2) ? IORING_OP_READV : 200);
		submit(0);
		((unsigned *)ring.memory)[random_below(&seed, (unsigned)ring.memory_size / 4)] =
			random_below(&seed, 2) ? random_below(&seed, 20) : (unsigned)seed;
		if (round % 20 == 19)
			set_up(8, 0);
	}
}

static void await_go(void)
{
	close(create("ready"));
	while (access("go", F_OK) < 0)
		usleep(2000);
}

/* Uses a ring, waits for the file "go", and uses it again. Only the second part is told. */
static void attached(void)
{
	int fd = filled("a");
	struct io_uring_rsrc_update self = {.offset = -1U};

	set_up((unsigned)number_argument(1), (unsigned)number_argument(0));
	self.data = (unsigned)ring.fd;
	CHECK(enrol(IORING_REGISTER_FILES, &fd, 1) == 0);
	if (arguments[2]) {
		CHECK(enrol(IORING_REGISTER_RING_FDS, &self, 1) == 1);
		ring.fd = (int)self.offset;
		ring.enter_flags = IORING_ENTER_REGISTERED_RING;
	}
	for (int i = 0; i < 3; i++)
		CHECK(RUN(0, read, fd, data[0], 1, 0) == 1);
	await_go();
	read_batches(fd, 0, 4);
	read_batches(0, IOSQE_FIXED_FILE, 1);
}

/* Two registered files have the same name. With an argument, the fd of the first is closed. */
static void same_names(void)
{
	CHECK(mkdir("d", 0700) == 0);

	int fds[] = {filled("d/a"), filled("a"), filled("b")};

	set_up(4, 0);
	CHECK(enrol(IORING_REGISTER_FILES, fds, COUNT_OF(fds)) == 0);
	if (arguments[0])
		close(fds[0]);
	await_go();
	for (int slot = 0; slot < (int)COUNT_OF(fds); slot++)
		CHECK(RUN(IOSQE_FIXED_FILE, read, slot, data[0], 1, 0) == 1);
}

static struct iocb iocb_for(int fd, int command, void *buffer, size_t size, long offset)
{
	return (struct iocb){.aio_fildes = (unsigned)fd,
			     .aio_lio_opcode = (uint16_t)command,
			     .aio_buf = (uintptr_t)buffer,
			     .aio_nbytes = size,
			     .aio_offset = offset};
}

static void aio(void)
{
	static const char *const names[] = {"pread64", "pwrite64", "preadv", "fdatasync"};
	struct iovec halves[] = {{data[0], 3}, {data[1], 4}};
	int fd = filled("a");
	int ends[2];
	aio_context_t context = 0;
	struct io_event events[4];

	CHECK(syscall(SYS_io_setup, 8, &context) == 0 && pipe(ends) == 0);

	struct iocb blocks[] = {
		iocb_for(fd, IOCB_CMD_PREAD, data[2], 5, 10),
		iocb_for(fd, IOCB_CMD_PWRITE, "abc", 3, 20),
		iocb_for(fd, IOCB_CMD_PREADV, halves, 2, 30),
		iocb_for(fd, IOCB_CMD_FDSYNC, NULL, 0, 0),
		iocb_for(999, IOCB_CMD_PREAD, data[2], 5, 0),
		iocb_for(ends[0], IOCB_CMD_POLL, (void *)POLLIN, 0, 0),
	};
	struct iocb *list[] = {blocks, blocks + 1, blocks + 2, blocks + 3, blocks + 4, blocks + 5};

	/* Enough rounds to go round the ring. */
	for (int round = 0; round < 70; round++) {
		long count = round % 30 ? 3 : 4;

		CHECK(syscall(SYS_io_submit, context, count == 4 ? 6 : 3, list) == count);
		CHECK(syscall(round % 2 ? SYS_io_getevents : SYS_io_pgetevents, context, count, 4,
			      events, NULL, NULL) == count);
		for (int i = 0; i < count; i++) {
			long which = (struct iocb *)(uintptr_t)events[i].obj - blocks;

			tell(names[which], "a", which == 3 ? -1 : 10 * (which + 1),
			     (int)events[i].res);
		}
	}
	CHECK(syscall(SYS_io_submit, context, 1, list + 5) == 1);
	CHECK(syscall(SYS_io_cancel, context, list[5], events) < 0 && errno == EINPROGRESS);
	CHECK(syscall(SYS_io_getevents, context, 1, 1, events, NULL) == 1);
	tell("io_request", "pipe", -1, (int)events[0].res);
	CHECK(syscall(SYS_io_submit, context, 1, list + 5) == 1);
	CHECK(syscall(SYS_io_destroy, context) == 0);
	printf("io_request pipe - -\n");
}

/* After "go", it reaps an earlier request straight from the ring, and makes no AIO call. */
static void aio_unasked(void)
{
	enum { HEAD = 2, TAIL = 3 };
	aio_context_t context = 0;
	int ends[2];

	CHECK(syscall(SYS_io_setup, 8, &context) == 0 && pipe(ends) == 0);

	struct iocb block = iocb_for(ends[0], IOCB_CMD_POLL, (void *)POLLIN, 0, 0);
	volatile unsigned *header = (unsigned *)context;

	CHECK(syscall(SYS_io_submit, context, 1, (struct iocb *[]){&block}) == 1);
	await_go();
	CHECK(write(ends[1], "x", 1) == 1);
	while (header[HEAD] == header[TAIL])
		sched_yield();
	header[HEAD] = header[TAIL];
}

int main(int argc __attribute__((unused)), char **argv)
{
	static const struct scenario scenarios[] = {
		{"layout", layout},
		{"resize", resize},
		{"files", files},
		{"direct", direct},
		{"sockets", sockets},
		{"datagrams", datagrams},
		{"namesakes", namesakes},
		{"skipped", skipped},
		{"partial", partial},
		{"teardown", teardown},
		{"shared", shared},
		{"quiet", quiet},
		{"waiting", waiting},
		{"overwritten", overwritten},
		{"polled", polled},
		{"scribbled", scribbled},
		{"attached", attached},
		{"same-names", same_names},
		{"aio", aio},
		{"updates", updates},
		{"messages", messages},
		{"vectored-send", vectored_send},
		{"aio-unasked", aio_unasked},
	};

	return run_scenario(scenarios, COUNT_OF(scenarios), argv);
}
