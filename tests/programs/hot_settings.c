/*
 * Limits and modes that a program sets once its calls are hot.
 * Usage: hot_settings alone|threaded SCENARIO [ARGUMENT]
 * With "threaded", a second thread sleeps in a hot read meanwhile.
 */
#include <dirent.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/uio.h>

#include "hot.h"

/* Not every libc's headers have these. */
enum {
	SET_GS = 0x1001,
	GET_GS = 0x1004,
	SET_DISPATCH = 59,
	DISPATCH_ALLOW = 0,
	DISPATCH_BLOCK = 1
};

static int channel[2];
static atomic_int reader_tid;

static void *read_when_hot(void *unused)
{
	char data[8];

	for (int i = 0; i < HOT; i++)
		CHECK(write(channel[1], "x", 1) == 1 && read(channel[0], data, 1) == 1);
	reader_tid = gettid();
	CHECK(read(channel[0], data, sizeof(data)) == 4 && memcmp(data, "wake", 4) == 0);
	put_many(50);
	return unused;
}

static void size(void)
{
	dprintf(create("size"), "%ld\n",
		strtol(proc_value(getpid(), "status", "VmSize"), NULL, 10));
}

/* The argument is in KiB. */
static struct rlimit limit_given(rlim_t more)
{
	rlim_t bytes = (rlim_t)number_argument(0) * 1024 + more;

	return (struct rlimit){bytes, bytes};
}

static void lock_all(void)
{
	struct rlimit limit = limit_given(0);

	CHECK(setrlimit(RLIMIT_MEMLOCK, &limit) == 0);
	CHECK(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
}

enum { ROOM = 4 << 20 };

static void use_room(void)
{
	put_many(50);
	CHECK(mmap(NULL, ROOM, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
	CHECK(mmap(NULL, ROOM, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED);
}

static void by_setrlimit(void)
{
	struct rlimit limit = limit_given(ROOM);

	CHECK(syscall(SYS_setrlimit, RLIMIT_AS, &limit) == 0);
	use_room();
}

static void by_prlimit(void)
{
	struct rlimit limit = limit_given(ROOM);

	CHECK(prlimit(0, RLIMIT_AS, &limit, NULL) == 0);
	use_room();
}

static void limit_parent(void)
{
	struct rlimit limit = limit_given(ROOM);

	CHECK(prlimit(getppid(), RLIMIT_AS, &limit, NULL) == 0);
}

static void by_child(void)
{
	CHECK(status_of(start_child(limit_parent)) == 0);
	use_room();
}

static void segment(void)
{
	int id = shmget(IPC_PRIVATE, 4096, 0600);

	CHECK(id >= 0 && shmctl(id, IPC_RMID, NULL) == 0);
}

static void list_fds(void)
{
	DIR *listing = opendir("/proc/self/fd");
	int list = create("fds");

	CHECK(listing);
	for (const struct dirent *entry; (entry = readdir(listing));)
		dprintf(list, "%s\n", entry->d_name);
	CHECK(closedir(listing) == 0);
}

#ifdef __x86_64__
long own_write(int fd, const char *data, size_t count);
extern const char own_write_end[];
__asm__(".pushsection .text\n own_write: .cfi_startproc\n mov $1, %eax\n syscall\n ret\n"
	".cfi_endproc\n own_write_end: .popsection");

static volatile char selector;
static void *volatile dispatched_from;

static void on_dispatch(int signal, siginfo_t *info, void *context)
{
	(void)signal;
	(void)context;
	selector = DISPATCH_ALLOW;
	dispatched_from = info->si_call_addr;
}

static void put_own(void)
{
	for (int i = 0; i < HOT; i++, written++)
		CHECK(own_write(out, "x", 1) == 1);
}

/* The kernel tells a call that it lets through from one that it turns into SIGSYS by its address.
 */
static void dispatch(void)
{
	struct sigaction action = {.sa_sigaction = on_dispatch, .sa_flags = SA_SIGINFO};
	uintptr_t start = (uintptr_t)own_write;
	uintptr_t end = (uintptr_t)own_write_end;

	put_own();
	CHECK(sigaction(SIGSYS, &action, NULL) == 0);
	CHECK(prctl(SET_DISPATCH, 1L, start, end - start, &selector) == 0);
	selector = DISPATCH_BLOCK;
	put_own();
	CHECK(!dispatched_from);

	selector = DISPATCH_ALLOW;
	CHECK(prctl(SET_DISPATCH, 1L, 0L, 0L, &selector) == 0);
	selector = DISPATCH_BLOCK;
	own_write(out, "x", 1);
	/* Only the ret follows the system call instruction. */
	CHECK((uintptr_t)dispatched_from == end - 1);
}

static void no_tsc(void)
{
	CHECK(prctl(PR_SET_TSC, PR_TSC_SIGSEGV) == 0);
}

static void own_gs(void)
{
	static uint64_t area[1024] = {42};
	uint64_t value = 0;

	CHECK(syscall(SYS_arch_prctl, SET_GS, area) == 0);
	put_many(HOT);
	CHECK(syscall(SYS_arch_prctl, GET_GS, &value) == 0 && value == (uintptr_t)area);
	__asm__ volatile("mov %%gs:0, %0" : "=r"(value));
	CHECK(value == 42);
	for (size_t i = 1; i < COUNT_OF(area); i++)
		CHECK(area[i] == 0);
	CHECK(syscall(SYS_arch_prctl, SET_GS, 0L) == 0);
}

static void unset_gs(void)
{
	uint64_t value = 1;

	CHECK(syscall(SYS_arch_prctl, GET_GS, &value) == 0 && value == 0);
}
#endif

static void pass_pointer(char *pointer, bool valid)
{
	int fd = open(pointer, O_RDONLY);

	CHECK(fd < 0 && errno == (valid ? ENOENT : EFAULT));
	fd = create("scratch");
	CHECK(write(fd, pointer, 1) == (valid ? 1 : -1));
	CHECK(writev(fd, (struct iovec *)(pointer + 64), 1) == (valid ? 0 : -1));
	CHECK(pread(fd, pointer + 32, 1, 0) == (valid ? 1 : -1));
	CHECK(close(fd) == 0);
}

/* A pointer that was good a moment ago, and one that never was. */
static void pass_bad_pointers(void (*handler)(int), bool blocked)
{
	struct sigaction action;
	sigset_t mask;

	sigemptyset(&mask);
	sigaddset(&mask, SIGSEGV);
	catch_signal(SIGSEGV, handler, 0);
	CHECK(sigprocmask(blocked ? SIG_BLOCK : SIG_UNBLOCK, &mask, NULL) == 0);
	for (int round = 0; round < 3; round++) {
		char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
				  -1, 0);

		CHECK(page != MAP_FAILED);
		page[0] = 'm';
		for (int i = 0; i < 100; i++)
			pass_pointer(page, true);
		CHECK(munmap(page, 4096) == 0);
		pass_pointer(page, false);
		pass_pointer((char *)0x10000, false);
		CHECK(sigaction(SIGSEGV, NULL, &action) == 0 && action.sa_handler == handler);
		CHECK(sigprocmask(SIG_BLOCK, NULL, &mask) == 0);
		CHECK(sigismember(&mask, SIGSEGV) == blocked);
	}
}

static void segv_blocked(void)
{
	pass_bad_pointers(_exit, true);
}

static void segv_ignored(void)
{
	pass_bad_pointers(SIG_IGN, false);
}

/* The page has been good all along, and the signal is blocked only at the last moment. */
static void segv_blocked_late(void)
{
	char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int sink = open("/dev/null", O_WRONLY);
	int ends[2];
	struct sigaction action;
	sigset_t mask;

	CHECK(page != MAP_FAILED && pipe(ends) == 0);
	page[0] = 'm';
	catch_signal(SIGSEGV, _exit, 0);
	for (int i = 0; i < 100; i++) {
		pass_pointer(page, true);
		CHECK(write(ends[1], page, 1) == 1 && write(sink, page, 1) == 1);
	}
	sigfillset(&mask);
	CHECK(sigprocmask(SIG_BLOCK, &mask, NULL) == 0 && mprotect(page, 4096, PROT_NONE) == 0);
	CHECK(write(ends[1], page, 1) == -1 && write(sink, page, 1) == 1);
	pass_pointer(page, false);
	CHECK(sigaction(SIGSEGV, NULL, &action) == 0 && action.sa_handler == _exit);
	CHECK(sigprocmask(SIG_BLOCK, NULL, &mask) == 0 && sigismember(&mask, SIGSEGV));
}

/* As malloc does in a thread's heap. */
static void grow_heap(void)
{
	enum { PAGES = 5 * HOT, PAGE = 4096, FAR_FROM_CODE = 16 << 20 };
	char *heap = mmap(NULL, PAGES * PAGE + 2 * FAR_FROM_CODE, PROT_NONE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(heap != MAP_FAILED);
	for (size_t i = 0; i < PAGES; i++)
		CHECK(mprotect(heap + FAR_FROM_CODE + i * PAGE, PAGE, PROT_READ | PROT_WRITE) == 0);
}

static void limit_when_not_dumpable(void)
{
	const struct rlimit limit = {1UL << 40, 1UL << 40};

	CHECK(prctl(PR_SET_DUMPABLE, 0L) == 0 && setrlimit(RLIMIT_AS, &limit) == 0);
}

static void while_hot(void)
{
	static const struct scenario scenarios[] = {
		{"size", size},
		{"mlockall", lock_all},
		{"setrlimit", by_setrlimit},
		{"prlimit", by_prlimit},
		{"prlimit-by-child", by_child},
		{"abort", abort},
		{"segment", segment},
		{"fds", list_fds},
#ifdef __x86_64__
		{"dispatch", dispatch},
		{"no-tsc", no_tsc},
		{"own-gs", own_gs},
		{"unset-gs", unset_gs},
#endif
		{"segv-blocked", segv_blocked},
		{"segv-blocked-late", segv_blocked_late},
		{"grow-heap", grow_heap},
		{"not-dumpable", limit_when_not_dumpable},
		{"segv-ignored", segv_ignored},
	};

	put_many(2 * HOT);
	CHECK(run_scenario(scenarios, COUNT_OF(scenarios), arguments - 1) == 0);
	put_many(50);
}

static void threaded(void)
{
	CHECK(pipe(channel) == 0);

	pthread_t thread = start_thread(read_when_hot, NULL);

	await_call(&reader_tid, SYS_read);
	while_hot();
	CHECK(write(channel[1], "wake", 4) == 4 && pthread_join(thread, NULL) == 0);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {{"alone", while_hot}, {"threaded", threaded}};

	(void)argc;
	return run_hot_scenario(scenarios, COUNT_OF(scenarios), argv);
}
