/* Programs that run on, for --fast -p. Each reads its commands from stdin, and checks itself. */
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sched.h>
#include <stddef.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <time.h>
#include <ucontext.h>

#include "own_code.h"
#include "served.h"

enum { WRITES = 2000 };

static void write_bytes(const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0644);

	for (int i = 0; i < WRITES; i++)
		CHECK(write(fd, "x", 1) == 1);
	CHECK(close(fd) == 0);
}

static void write_out(void)
{
	write_bytes("out");
}

static void writes(void)
{
	serve(write_out);
}

static void call_getppid(void)
{
	for (int i = 0; i < 100 * WRITES; i++)
		CHECK(syscall(SYS_getppid) == getppid());
}

static void unwanted(void)
{
	serve(call_getppid);
}

static void *write_in_thread(void *path)
{
	write_bytes(path);
	return NULL;
}

static void write_in_child(void)
{
	write_bytes("child");
}

static void write_in_all(void)
{
	pid_t child;

	CHECK(pthread_join(start_thread(write_in_thread, "thread"), NULL) == 0);
	CHECK(status_of(start_child(write_in_child)) == 0);
	child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
	if (!child) {
		execlp("dd", "dd", "if=/dev/zero", "of=program", "bs=1", "count=20000",
		       "status=none", NULL);
		_exit(1);
	}
	CHECK(status_of(child) == 0);
}

static void family(void)
{
	serve(write_in_all);
}

static int write_in_clone(void *unused __attribute__((unused)))
{
	write_bytes("clone");
	return 0;
}

/* From musl 1.2.5 on, clone() refuses to make a thread. A static program can get at its inside. */
int inner_clone(int (*run)(void *), void *stack, int flags, void *argument, ...) __asm__("__clone")
	__attribute__((weak));

/* The thread ends in the C library's clone(), with none of pthread_exit(). */
static void clone_bare_thread(void)
{
	static char stack[1 << 16];
	pid_t tid = (inner_clone ?: clone)(
		write_in_clone, stack + sizeof(stack),
		CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD, NULL);

	await_end(tid);
}

static void clones(void)
{
	serve(clone_bare_thread);
}

static void sleep_on(void)
{
	for (;;)
		pause();
}

static void fork_sleeper(void)
{
	SAY("child %d\n", start_child(sleep_on));
}

static void forks(void)
{
	serve(fork_sleeper);
}

static void call_plugin(void)
{
	void *library = dlopen(arguments[0], RTLD_NOW);
	long (*put)(long, const char *, long) = library ? dlsym(library, "put") : NULL;
	int fd = open("out", O_WRONLY | O_CREAT | O_APPEND, 0644);

	CHECK(put);
	for (int i = 0; i < 10 * WRITES; i++)
		CHECK(put(fd, "x", 1) == 1);
	CHECK(close(fd) == 0 && dlclose(library) == 0);
}

static void plugin(void)
{
	serve(call_plugin);
}

static uint8_t *generated;

/* Each loads the number of write, makes the call and returns. The second has it as an argument. */
#ifdef __x86_64__
static const uint8_t templates[][8] = {"\xb8\x01\0\0\0\x0f\x05\xc3",
				       "\x48\x89\xc8\x66\x90\x0f\x05\xc3"};
#else
static uint32_t templates[][3] = {{0xd2800808, 0xd4000001, 0xd65f03c0},
				  {0xaa0303e8, 0xd4000001, 0xd65f03c0}};
#endif

static void call_generated(void)
{
	int fd = create("out");

	memcpy(generated, templates[arguments[1] != NULL], sizeof(*templates));
	__builtin___clear_cache((char *)generated, (char *)generated + sizeof(*templates));
	if (strcmp(arguments[0], "protects") == 0)
		CHECK(mprotect(generated, 4096, PROT_READ | PROT_EXEC) == 0);
	for (int i = 0; i < WRITES; i++)
		CHECK(((long (*)(long, const char *, long, long))generated)(fd, "x", 1,
									    SYS_write) == 1);
}

static void generates(void)
{
	int protection = strcmp(arguments[0], "protects") == 0 ? 0 : PROT_EXEC;

	generated = mmap(NULL, 4096, PROT_READ | PROT_WRITE | protection,
			 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	serve(call_generated);
}

/* The child lives until the file "end" exists. Its parent then needs its handler. */
static void vfork_and_signal(void)
{
	mark("vfork");

	pid_t child = vfork(); /* NOLINT(clang-analyzer-security.*): it is what is tested */

	if (!child) {
		/* NOLINTBEGIN(clang-analyzer-unix.Vfork) */
		CHECK(write(STDOUT_FILENO, "child\n", 6) == 6);
		while (access("end", F_OK) < 0)
			usleep(1000);
		/* NOLINTEND(clang-analyzer-unix.Vfork) */
		_exit(0);
	}
	CHECK(status_of(child) == 0 && raise(SIGUSR1) == 0);
}

static void discard_code(void)
{
	write_out();
	CHECK(madvise((void *)((uintptr_t)dlsym(RTLD_DEFAULT, "write") / 4096 * 4096), 4096,
		      MADV_DONTNEED) == 0);
	write_out();
}

static void discards(void)
{
	serve(discard_code);
}

static void do_nothing(int signal __attribute__((unused)))
{
}

static void vforks(void)
{
	catch_signal(SIGUSR1, do_nothing, 0);
	serve(vfork_and_signal);
}

static void *wait_briefly(void *is_done)
{
	CHECK(epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, 1000) == 0);
	__atomic_store_n((bool *)is_done, true, __ATOMIC_RELAXED);
	return NULL;
}

static void *wait_for_nothing(void *unused __attribute__((unused)))
{
	CHECK(epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, -1) == 1);
	return NULL;
}

static void beside_wait(void)
{
	start_thread(wait_for_nothing, NULL);
	serve(write_out);
}

static void two_waits(void)
{
	start_thread(wait_for_nothing, NULL);
	SAY("up\n");
	wait_for_nothing(NULL);
}

static void idles(void)
{
	int set = epoll_create1(0);

	SAY("up\n");
	CHECK(epoll_wait(set, &(struct epoll_event){0}, 1, 1000000) == 0);
}

/* Each exec stops all threads. The wait must end all the same. */
static void fail_execs_beside_wait(void)
{
	bool is_done = false;
	pthread_t thread = start_thread(wait_briefly, &is_done);

	while (!__atomic_load_n(&is_done, __ATOMIC_RELAXED))
		CHECK(execl("missing", "missing", NULL) < 0 && usleep(10000) == 0);
	CHECK(pthread_join(thread, NULL) == 0);
}

static void waits(void)
{
	serve(fail_execs_beside_wait);
}

static void first_handler(int signal __attribute__((unused)))
{
	mark("first");
}

static void second_handler(int signal __attribute__((unused)))
{
	mark("second");
}

static void swap_handlers(void)
{
	static void (*expected)(int) = first_handler;
	struct sigaction next = {.sa_handler = expected == first_handler ? second_handler
									 : first_handler};
	struct sigaction old;

	CHECK(raise(SIGUSR1) == 0);
	CHECK(sigaction(SIGUSR1, &next, &old) == 0);
	CHECK(old.sa_handler == expected && !(old.sa_flags & SA_SIGINFO));
	expected = next.sa_handler;
	CHECK(sigaction(SIGSEGV, NULL, &old) == 0 && old.sa_handler == SIG_DFL && !old.sa_flags);
	CHECK(syscall(SYS_rt_sigaction, SIGUSR2, 8L, NULL, 8L) < 0 && errno == EFAULT);
}

static void handlers(void)
{
	catch_signal(SIGUSR1, first_handler, 0);
	serve(swap_handlers);
}

static void check_one_shot(void)
{
	static bool has_run;
	struct sigaction action;

	CHECK(has_run || raise(SIGUSR1) == 0);
	has_run = true;
	CHECK(sigaction(SIGUSR1, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
	CHECK(action.sa_flags & SA_RESETHAND && !(action.sa_flags & SA_SIGINFO));
}

static void one_shot(void)
{
	catch_signal(SIGUSR1, do_nothing, SA_RESETHAND);
	serve(check_one_shot);
}

static void await_go(int signal __attribute__((unused)))
{
	CHECK(write(STDOUT_FILENO, "handling\n", 9) == 9);
	while (access("go", F_OK) < 0)
		usleep(1000);
}

/* Its read of stdin restarts after the handler. The form is that of a libc's inlined call. */
static void lingers(void)
{
	long got;
	char byte;

	catch_signal(SIGUSR1, await_go, SA_RESTART);
	SAY("up\n");
#ifdef __x86_64__
	__asm__ volatile("mov $0, %%eax; syscall"
			 : "=a"(got)
			 : "D"(0L), "S"(&byte), "d"(1L)
			 : "rcx", "r11", "memory");
#else
	got = read(STDIN_FILENO, &byte, 1);
#endif
	CHECK(got == 1);
}

/* After a stop, the kernel goes on with this call through restart_syscall. */
static void sleeps(void)
{
	SAY("up\n");
	CHECK(syscall(SYS_nanosleep, &(struct timespec){.tv_sec = 1000}, NULL) == 0);
}

static void *sleep_long(void *unused __attribute__((unused)))
{
	CHECK(syscall(SYS_nanosleep, &(struct timespec){.tv_sec = 10000}, NULL) == 0);
	return NULL;
}

/* Only a handler may end one of its waits, and each handler has to. The argument names the wait. */
static void dozes(void)
{
	int epoll = epoll_create1(0);

	catch_signal(SIGUSR1, do_nothing, SA_RESTART);
	start_thread(sleep_long, NULL);
	SAY("up\n");
	for (int count = 1;; count++) {
		if (strcmp(arguments[0], "pause") == 0)
			CHECK(pause() < 0);
		else if (strcmp(arguments[0], "sleep") == 0)
			CHECK(usleep(4000000000U) < 0);
		else
			CHECK(epoll_wait(epoll, &(struct epoll_event){0}, 1, -1) < 0);
		CHECK(errno == EINTR);
		SAY("woken %d\n", count);
	}
}

static void forbid_masking(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigprocmask, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
		    &(struct sock_fprog){COUNT_OF(code), code}) == 0);
}

/* Room for the program itself, and 4 MiB more. */
static rlim_t room_to_live;

static void limit_address_space(void)
{
	CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){room_to_live, room_to_live}) == 0);
	CHECK(mmap(NULL, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
}

static void limits(void)
{
	room_to_live = (strtoul(proc_value(getpid(), "status", "VmSize"), NULL, 10) + 4096) * 1024;
	serve(limit_address_space);
}

static pthread_barrier_t all_alive;

static void *write_beside_others(void *unused __attribute__((unused)))
{
	pthread_barrier_wait(&all_alive);
	write_bytes("crowd");
	return NULL;
}

static void write_in_crowd(void)
{
	pthread_t threads[12];

	CHECK(pthread_barrier_init(&all_alive, NULL, COUNT_OF(threads)) == 0);
	for (size_t i = 0; i < COUNT_OF(threads); i++)
		threads[i] = start_thread(write_beside_others, NULL);
	for (size_t i = 0; i < COUNT_OF(threads); i++)
		CHECK(pthread_join(threads[i], NULL) == 0);
}

static void *rest_or_tick(void *ticks)
{
	while (ticks)
		CHECK(access(".", F_OK) == 0 && usleep(1000) == 0);
	sleep_on();
	return NULL;
}

static void pool(void)
{
	for (int i = 0; i < 60; i++)
		start_thread(rest_or_tick, i % 20 ? NULL : "");
	serve(write_out);
}

static void crowd(void)
{
	serve(write_in_crowd);
}

static void tell_handled(int signal __attribute__((unused)))
{
	static char line[] = "handled 0\n";

	line[strlen("handled ")]++;
	CHECK(write(STDOUT_FILENO, line, strlen(line)) > 0);
}

static void interrupted(void)
{
	tells_interruptions = true;
	catch_signal(SIGUSR1, tell_handled, 0);
	catch_signal(SIGUSR2, tell_handled, SA_RESTART);
	serve(write_out);
}

static void write_much(void)
{
	static char data[1 << 20];
	int fd = open("fifo", O_WRONLY);

	CHECK(write(fd, data, sizeof(data)) == sizeof(data) && close(fd) == 0);
}

static void write_much_often(void)
{
	for (;;)
		write_much();
}

static void long_writes(void)
{
	serve(write_much_often);
}

static void long_write(void)
{
	serve(write_much);
}

static void crash(void)
{
	CHECK(setrlimit(RLIMIT_CORE, &(struct rlimit){0}) == 0);
	*(volatile int *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 0;
}

static void crashes(void)
{
	serve(crash);
}

/* Makes write(fd, "x", 1) with a pattern in the registers and flags. Returns 1 if all was kept. */
long write_checked(long fd);
#ifdef __x86_64__
__asm__(".pushsection .text\n write_checked: .cfi_startproc\n"
	".irp name, rbx, rbp, r12, r13, r14, r15\n push %\\name\n .cfi_adjust_cfa_offset 8\n .endr\n"
	"mov %rdi, -8(%rsp)\n movb $0x78, -128(%rsp)\n lea -128(%rsp), %rsi\n mov $1, %edx\n"
	".irp name, rbx, rbp, r8, r9, r10, r12, r13, r14, r15\n mov %rsi, %\\name\n .endr\n"
	"movq %rsi, %xmm7\n mov $0x7f, %al\n add $1, %al\n stc\n" /* OF, SF and CF, without ZF */
	"mov $1, %eax\n syscall\n jno 1f\n jns 1f\n jnc 1f\n jz 1f\n"
	"cmp -8(%rsp), %rdi\n jne 1f\n cmp $1, %rdx\n jne 1f\n cmpb $0x78, -128(%rsp)\n jne 1f\n"
	"movq %xmm7, %rdx\n lea -128(%rsp), %rcx\n"
	".irp name, rsi, rdx, rbx, rbp, r8, r9, r10, r12, r13, r14, r15\n"
	"cmp %rcx, %\\name\n jne 1f\n .endr\n jmp 2f\n"
	"1: xor %eax, %eax\n"
	"2: .irp name, r15, r14, r13, r12, rbp, rbx\n pop %\\name\n .cfi_adjust_cfa_offset -8\n .endr\n"
	"ret\n .cfi_endproc\n .popsection");

#define INTERRUPTED_SP(context) ((context)->uc_mcontext.gregs[REG_RSP])
#define SPOIL_VECTOR() __asm__ volatile("pcmpeqb %%xmm7, %%xmm7" : : : "xmm7")

static void inspect_registers(const ucontext_t *context __attribute__((unused)))
{
}
#else
extern const uint32_t checked_site[];
__asm__(".macro each_patterned action\n"
	".irp n, 3,4,5,6,7,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30\n \\action \\n\n .endr\n .endm\n"
	".macro save n\n str x\\n, [sp, 8 * \\n]\n .endm\n"
	".macro restore n\n ldr x\\n, [sp, 8 * \\n]\n .endm\n"
	".macro fill n\n add x\\n, x1, \\n\n .endm\n"
	".macro verify n\n sub x\\n, x\\n, \\n\n cmp x\\n, x1\n b.ne 1f\n .endm\n"
	".pushsection .text\n .globl write_checked, checked_site\n write_checked: .cfi_startproc\n"
	"sub sp, sp, 256\n each_patterned save\n mov x1, sp\n mov x2, 0x78\n str x2, [x1]\n mov x2, 1\n"
	"each_patterned fill\n fmov d7, x1\n mov x8, 0xb0000000\n msr nzcv, x8\n mov x8, 64\n"
	"checked_site: svc 0\n b.pl 1f\n b.eq 1f\n b.cc 1f\n b.vc 1f\n"
	"cmp sp, x1\n ccmp x2, 1, 0, eq\n fmov x2, d7\n ccmp x2, x1, 0, eq\n b.ne 1f\n cmp x8, 64\n b.ne 1f\n"
	"each_patterned verify\n b 2f\n"
	"1: mov x0, 0\n"
	"2: each_patterned restore\n add sp, sp, 256\n ret\n .cfi_endproc\n .popsection");

#define INTERRUPTED_SP(context) ((context)->uc_mcontext.sp)
#define SPOIL_VECTOR() __asm__ volatile("movi v7.16b, 0xff" : : : "v7")

/* At the site, the frame has the pattern, and so has the copy that frame pointers lead to. */
static inline __attribute__((always_inline)) void inspect_registers(const ucontext_t *context)
{
	const mcontext_t *saved = &context->uc_mcontext;
	const uint64_t *copy = *(const uint64_t **)__builtin_frame_address(0);

	if (saved->pc - (uintptr_t)checked_site > sizeof(*checked_site))
		return;
	for (size_t i = 3; i < COUNT_OF(saved->regs); i++)
		CHECK(saved->regs[i] == (i == 8 ? SYS_write : saved->sp + i));
	CHECK(copy[0] == saved->regs[29] && copy[1] == saved->regs[30]);
}
#endif

static uint8_t code_copy[256];

static void make_code_writable(void)
{
	uintptr_t page = (uintptr_t)write_checked / 4096 * 4096;

	write_out();
	CHECK(memcmp(code_copy, (void *)write_checked, sizeof(code_copy)) != 0);
	CHECK(mprotect((void *)page, 8192, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
	CHECK(memcmp(code_copy, (void *)write_checked, sizeof(code_copy)) == 0);
	write_out();
}

static void rewrites(void)
{
	memcpy(code_copy, (void *)write_checked, sizeof(code_copy));
	serve(make_code_writable);
}

static volatile int handled;
static char signal_stack[1 << 17];
static const char *main_stack;

static bool is_own_stack(const char *address)
{
	return (size_t)(main_stack - address) < 1 << 20 ||
	       (size_t)(address - signal_stack) < sizeof(signal_stack);
}

/* A handler finds the thread in the program's own code, and itself on one of its stacks. */
static void inspect_context(int signal, siginfo_t *info, void *context)
{
	const ucontext_t *interrupted = context;

	CHECK(info->si_signo == signal && is_own_code(interrupted_address(interrupted)));
	CHECK(is_own_stack((char *)INTERRUPTED_SP(interrupted)) &&
	      is_own_stack(__builtin_frame_address(0)));
	CHECK(syscall(SYS_faccessat, AT_FDCWD, ".", F_OK) == 0);
	inspect_registers(interrupted);
	SPOIL_VECTOR();
	__atomic_add_fetch(&handled, 1, __ATOMIC_RELAXED);
}

/* Each of the timers is set anew after its signal, so that the thread gets on between them. */
static void write_under_signals(void)
{
	static const int signals[] = {SIGUSR1, SIGUSR2, SIGALRM};
	static uint64_t seed;
	int fd = create("out");
	timer_t timers[COUNT_OF(signals)];
	long written = 0;

	for (size_t i = 0; i < COUNT_OF(signals); i++) {
		struct sigaction action = {.sa_sigaction = inspect_context,
					   .sa_flags = SA_SIGINFO | (i == 1 ? SA_ONSTACK : 0)};
		struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = signals[i]};

		CHECK(sigaction(signals[i], &action, NULL) == 0);
		CHECK(timer_create(CLOCK_MONOTONIC, &event, &timers[i]) == 0);
	}
	for (long round = number_argument(0); round; round--) {
		int count = 1 + (int)random_below(&seed, COUNT_OF(signals));
		struct itimerspec when = {0};

		handled = 0;
		clock_gettime(CLOCK_MONOTONIC, &when.it_value);
		when.it_value.tv_nsec += 20000 + random_below(&seed, 5000);
		for (int i = 0; i < count; i++) {
			when.it_value.tv_nsec +=
				random_below(&seed, 3) ? 0 : random_below(&seed, 9000);
			when.it_value.tv_nsec = MIN(when.it_value.tv_nsec, 999999999L);
			CHECK(timer_settime(timers[i], TIMER_ABSTIME, &when, NULL) == 0);
		}
		for (; handled < count; written++)
			CHECK(write_checked(fd) == 1);
	}
	SAY("wrote %ld\n", written);
}

static void write_under_signals_and_filter(void)
{
	forbid_masking();
	write_under_signals();
}

static void hailed(void)
{
	main_stack = __builtin_frame_address(0);
	CHECK(sigaltstack(&(stack_t){signal_stack, 0, sizeof(signal_stack)}, NULL) == 0);
	serve(arguments[1] ? write_under_signals_and_filter : write_under_signals);
}

/* The rest is `restless`: threads that check every result, while signals rain on them. */

static bool is_over;
static unsigned long rounds, signals_taken;
static int signal_fd;

static bool goes_on(void)
{
	__atomic_add_fetch(&rounds, 1, __ATOMIC_RELAXED);
	return !__atomic_load_n(&is_over, __ATOMIC_RELAXED);
}

/* It uses its stack and the vector registers, as a handler may. */
static void on_signal(int signal, siginfo_t *info, void *context __attribute__((unused)))
{
	int saved = errno;
	volatile char room[512];

	memset((char *)room, signal, sizeof(room));
	CHECK(info->si_signo == signal && pwrite(signal_fd, (char *)room, 8, 0) == 8);
	for (size_t i = 0; i < sizeof(room); i++)
		CHECK(room[i] == signal);
	__atomic_add_fetch(&signals_taken, 1, __ATOMIC_RELAXED);
	errno = saved;
}

static void use_signal_stack(void)
{
	CHECK(sigaltstack(&(stack_t){.ss_sp = malloc(1 << 16), .ss_size = 1 << 16}, NULL) == 0);
}

static void *check_files(void *name)
{
	use_signal_stack();
	for (uint64_t round = 0; goes_on(); round++) {
		int fd = create(name);
		double sum = 0;
		uint64_t stored;

		for (uint64_t i = 0; i < 50; i++) {
			uint64_t value = round + i;

			CHECK(write(fd, &value, sizeof(value)) == sizeof(value));
			CHECK(pread(fd, &stored, 8, (off_t)(i * 8)) == 8 && stored == value);
			sum += (double)i;
		}
		CHECK(sum == 1225 && lseek(fd, 0, SEEK_CUR) == 400 && close(fd) == 0);
		usleep(300);
	}
	return NULL;
}

static int there[2], back[2], never[2];

static void *echo(void *unused __attribute__((unused)))
{
	for (uint64_t value, expected = 0; read(there[0], &value, 8) == 8; expected++)
		CHECK(value == expected && write(back[1], &value, 8) == 8);
	CHECK(is_over);
	return NULL;
}

static void *ask_echo(void *unused __attribute__((unused)))
{
	for (uint64_t value = 0, answer; goes_on(); value++) {
		struct pollfd ready = {.fd = back[0], .events = POLLIN};

		CHECK(write(there[1], &value, 8) == 8);
		while (poll(&ready, 1, 60000) != 1)
			CHECK(errno == EINTR);
		CHECK(read(back[0], &answer, 8) == 8 && answer == value);
		usleep(200);
	}
	CHECK(close(there[1]) == 0);
	return NULL;
}

static void note_cleanup(bool **has_run)
{
	**has_run = true;
}

static void *block_until_cancelled(void *has_run)
{
	bool *guard __attribute__((cleanup(note_cleanup))) = has_run;

	char byte;

	CHECK(read(never[0], &byte, 1) < 0 && false);
	return guard;
}

static void mask_alarm(int how)
{
	sigset_t alarm;

	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	CHECK(pthread_sigmask(how, &alarm, NULL) == 0);
}

static void check_in_child(void)
{
	struct sigaction action;

	CHECK(sigaction(SIGALRM, NULL, &action) == 0 && action.sa_sigaction == on_signal);
	for (int i = 0; i < 50; i++)
		CHECK(pwrite(signal_fd, "x", 1, 0) == 1);
	mask_alarm(SIG_UNBLOCK);
	CHECK(raise(SIGALRM) == 0);
	if (rounds % 2)
		execlp("true", "true", NULL);
}

static void *make_tasks(void *unused __attribute__((unused)))
{
	/* The handler makes a call at which a thread would be cancelled too early. */
	mask_alarm(SIG_BLOCK);
	while (goes_on()) {
		bool has_run = false;
		pthread_t thread = start_thread(block_until_cancelled, &has_run);
		void *result;

		CHECK(status_of(start_child(check_in_child)) == 0);
		CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
		CHECK(result == PTHREAD_CANCELED);
#ifdef __GLIBC__ /* musl does not unwind */
		CHECK(has_run);
#endif
		usleep(3000);
	}
	return NULL;
}

static volatile unsigned long own_signals;

static void count_own_signal(int signal __attribute__((unused)))
{
	own_signals++;
}

static void *send_signals(void *targets)
{
	unsigned long raised = 0;

	catch_signal(SIGRTMIN, count_own_signal, 0);
	for (uint64_t seed = 1; goes_on(); usleep(random_below(&seed, 600))) {
		pthread_t target = ((pthread_t *)targets)[random_below(&seed, 4)];

		pthread_kill(target, SIGUSR1);
		if (random_below(&seed, 2))
			pthread_kill(target, SIGUSR2);
		CHECK(raise(SIGRTMIN) == 0 && own_signals == ++raised);
	}
	return NULL;
}

static void restless(void)
{
	struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
	const struct itimerval often = {{0, 2000}, {0, 2000}};
	pthread_t threads[5];

	signal_fd = create("signals");
	CHECK(pipe(never) == 0 && pipe(there) == 0 && pipe(back) == 0);
	CHECK(sigaction(SIGALRM, &action, NULL) == 0 && sigaction(SIGUSR1, &action, NULL) == 0);
	action.sa_flags |= SA_ONSTACK;
	CHECK(sigaction(SIGUSR2, &action, NULL) == 0 && setitimer(ITIMER_REAL, &often, NULL) == 0);
	threads[0] = start_thread(check_files, "one");
	threads[1] = start_thread(check_files, "two");
	threads[2] = start_thread(echo, NULL);
	threads[3] = start_thread(ask_echo, NULL);
	threads[4] = start_thread(make_tasks, NULL);

	pthread_t sender = start_thread(send_signals, threads);

	SAY("up\n");
	await_line();
	__atomic_store_n(&is_over, true, __ATOMIC_RELAXED);
	CHECK(pthread_join(sender, NULL) == 0);
	for (size_t i = 0; i < COUNT_OF(threads); i++)
		CHECK(pthread_join(threads[i], NULL) == 0);
	SAY("%lu rounds, %lu signals\n", rounds, signals_taken);
}

int main(int argc __attribute__((unused)), char **argv)
{
	static const struct scenario scenarios[] = {
		{"writes", writes},
		{"unwanted", unwanted},
		{"family", family},
		{"forks", forks},
		{"plugin", plugin},
		{"generates", generates},
		{"handlers", handlers},
		{"crashes", crashes},
		{"long-write", long_write},
		{"restless", restless},
		{"interrupted", interrupted},
		{"clones", clones},
		{"long-writes", long_writes},
		{"hailed", hailed},
		{"rewrites", rewrites},
		{"vforks", vforks},
		{"waits", waits},
		{"discards", discards},
		{"one-shot", one_shot},
		{"lingers", lingers},
		{"limits", limits},
		{"idles", idles},
		{"beside-wait", beside_wait},
		{"two-waits", two_waits},
		{"sleeps", sleeps},
		{"dozes", dozes},
		{"crowd", crowd},
		{"pool", pool},
	};

	return run_scenario(scenarios, COUNT_OF(scenarios), argv);
}
