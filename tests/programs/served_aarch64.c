/* For --fast -p on aarch64. Each scenario takes a step for each line of input, and checks itself.
 */
#include <sched.h>
#include <sys/mman.h>
#include <sys/time.h>

#include "served.h"

enum { PAGE = 4096, STACK_SIZE = 64 * PAGE, WIDEST_VECTOR = 256 };

#define SVC UINT32_C(0xd4000001)

/*
 * Each of the first four is write(2): entered past the loading of another number by a branch and by
 * a computed jump, without unwind tables, and with constants that look like calls. The last one
 * ends a thread as musl's does.
 */
long write_sideways(long fd, const char *data, long size);
long write_by_jump(long fd, const char *data, long size);
long write_bare(long fd, const char *data, long size);
long write_by_pool(long fd, const char *data, long size);
void unmap_and_exit(void *stack, size_t size);
extern const volatile uint32_t pool[2], table[3];

__asm__(".pushsection .text\n"
	".globl write_sideways, write_bare, write_by_pool, unmap_and_exit, pool, table\n"
	"write_sideways: .cfi_startproc\n mov x8, 64\n cbnz x2, 1f\n mov x8, 173\n"
	"1: svc 0\n ret\n .cfi_endproc\n"
	".globl write_by_jump\n write_by_jump: .cfi_startproc\n mov x8, 64\n adr x9, 1f\n"
	"add x9, x9, x2, lsl 2\n br x9\n 1: mov x8, 173\n svc 0\n ret\n .cfi_endproc\n"
	"write_bare: mov x9, 64\n mov x8, x9\n svc 0\n ret\n"
	"write_by_pool: .cfi_startproc\n ldr x9, pool\n mov x8, 64\n svc 0\n ret\n"
	"pool: svc 0\n svc 0\n .cfi_endproc\n"
	"unmap_and_exit: .cfi_startproc\n mov x8, 215\n svc 0\n mov x8, 93\n svc 0\n .cfi_endproc\n"
	".section .rodata\n .balign 4\n"
	"table: .word 1\n svc 0\n .word 2\n"
	".popsection");

static void write_at_odd_sites(void)
{
	int fd = create("out");

	for (int i = 0; i < 100; i++)
		CHECK(write_sideways(fd, "x", 1) + write_bare(fd, "x", 1) +
			      write_by_pool(fd, "x", 1) + write_by_jump(fd, "x", 1) ==
		      4);
	CHECK(pool[0] == SVC && pool[1] == pool[0] && table[1] == pool[0]);
}

static void sites(void)
{
	serve(write_at_odd_sites);
}

static int end_without_stack(void *stack)
{
	/* Its first calls may be made while it is seized. */
	for (int i = 0; i < 10; i++)
		mark("alive");
	unmap_and_exit(stack, STACK_SIZE);
	return 0;
}

static void run_stackless_thread(void)
{
	char *stack =
		mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	pid_t tid = clone(end_without_stack, stack + STACK_SIZE,
			  CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD, stack);

	await_end(tid);
}

static void stackless(void)
{
	serve(run_stackless_thread);
}

/* Makes write(2) with a pattern in x14 to x17, and returns 0 unless that and x8 were kept. */
long write_patterned(long fd, const char *data, long size);

__asm__(".pushsection .text\n .globl write_patterned\n write_patterned: .cfi_startproc\n"
	".irp n, 14,15,16,17\n mov x\\n, \\n\n .endr\n mov x8, 64\n svc 0\n"
	".irp n, 14,15,16,17\n cmp x\\n, \\n\n csel x0, x0, xzr, eq\n .endr\n"
	"cmp x8, 64\n csel x0, x0, xzr, eq\n ret\n .cfi_endproc\n .popsection");

static void write_much(void)
{
	static char data[1 << 20];
	long fd = open("fifo", O_WRONLY);

	CHECK(write_patterned(fd, data, sizeof(data)) == sizeof(data));
}

static void long_write(void)
{
	serve(write_much);
}

static void use_widest_vectors(void)
{
	CHECK((prctl(PR_SVE_SET_VL, WIDEST_VECTOR) & PR_SVE_VL_LEN_MASK) == WIDEST_VECTOR);
}

/* Fills z0, writes "S" to the next word, waits for this one to be set, and returns how many bytes
 * of z0 have changed. */
long spin_with_vector(uint32_t *word);

__asm__(".pushsection .text\n .arch_extension sve\n .globl spin_with_vector\n"
	"spin_with_vector: ptrue p0.b\n dup z0.b, 7\n mov w1, 0x53\n str w1, [x0, 4]\n"
	"1: ldr w1, [x0]\n cbz w1, 1b\n ptrue p1.b\n cmpne p2.b, p1/z, z0.b, 7\n cntp x0, p1, p2.b\n ret\n"
	".popsection");

/* After a line, it marks the file "go" and makes no call until that starts with something. */
static void computes(void)
{
	int fd = create("go");

	use_widest_vectors();
	CHECK(ftruncate(fd, PAGE) == 0);

	uint32_t *word = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	SAY("up\n");
	await_line();
	CHECK(spin_with_vector(word) == 0);
	SAY("kept\n");
}

static volatile int handled;

static void count_signal(int signal __attribute__((unused)))
{
	handled++;
}

/* Such frames reach up to the stack pointer, and have a pointer into themselves. */
static void write_under_wide_frames(void)
{
	int fd = create("out");
	long written = 0;

	for (int round = 0; round < 500; round++) {
		handled = 0;
		CHECK(setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 100 + round},
				NULL) == 0);
		for (; !handled; written++) {
			__asm__ volatile(".arch_extension sve\n dup z0.b, 7" : : : "v0");
			CHECK(write_patterned(fd, "x", 1) == 1);
		}
	}
	SAY("wrote %ld\n", written);
}

static void wide_frames(void)
{
	use_widest_vectors();
	catch_signal(SIGALRM, count_signal, 0);
	serve(write_under_wide_frames);
}

/*
 * The handler signs its return address, and traps unless it starts with the x28 that its frame has,
 * as Go needs. Both have a page to themselves, to be guarded.
 */
void signing_handler(int signal);
long write_guarded(long fd, const char *data, long size);
volatile uint32_t has_signed;

__asm__(".pushsection .text\n .globl signing_handler, write_guarded\n .balign 4096\n"
	"signing_handler: hint 25\n ldr x1, [sp, 312 + 8 * 28]\n cmp x1, x28\n b.eq 1f\n brk 0\n"
	"1: adrp x1, has_signed\n str w0, [x1, :lo12:has_signed]\n hint 29\n ret\n"
	"write_guarded: .cfi_startproc\n hint 25\n mov x8, 64\n svc 0\n hint 29\n ret\n .cfi_endproc\n"
	".balign 4096\n .popsection");

static void write_on_guarded_page(void)
{
	int fd = create("out");
	long written = 0;

	for (int round = 0; round < 300; round++) {
		has_signed = 0;
		CHECK(setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 100 + round},
				NULL) == 0);
		for (; !has_signed; written++)
			CHECK(write_guarded(fd, "x", 1) == 1);
	}
	SAY("wrote %ld\n", written);
}

static void guarded(void)
{
	CHECK(mprotect((void *)signing_handler, PAGE, PROT_READ | PROT_EXEC | PROT_BTI) == 0);
	catch_signal(SIGALRM, signing_handler, 0);
	serve(write_on_guarded_page);
}

int main(int argc __attribute__((unused)), char **argv)
{
	static const struct scenario scenarios[] = {
		{"sites", sites},	{"stackless", stackless},     {"long-write", long_write},
		{"computes", computes}, {"wide-frames", wide_frames}, {"guarded", guarded},
	};

	return run_scenario(scenarios, COUNT_OF(scenarios), argv);
}
