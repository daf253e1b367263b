/* What a system call keeps of a thread's state. Usage: hot_registers SCENARIO SITE */
#include <stddef.h>
#include <ucontext.h>

#include "../capture/stepper.h"
#include "hot.h"

enum { CF = 1, PF = 4, AF = 0x10, ZF = 0x40, SF = 0x80, DF = 0x400, OF = 0x800, AC = 0x40000 };
enum { ARITHMETIC = CF | PF | AF | ZF | SF | OF, KEPT = ARITHMETIC | DF | AC };
enum { RDI, RSI, RDX, RBX, RBP, R8, R9, R10, R12, R13, R14, R15, GENERAL_COUNT };

struct state {
	_Alignas(32) uint64_t vectors[16][4];
	uint64_t red_zone[16];
	uint64_t general[GENERAL_COUNT];
	uint64_t flags;
	uint64_t stack;
};

struct site {
	const char *name;
	const char *entry;
};

/* The assembly below uses these. */
struct state before, after;
const char *entry;
bool has_avx;

/* Loads `before`, calls `entry` with the number of write in rax and r11, and stores `after`. */
void run_site(void);
extern const char site_returned[], sites_start[], sites_end[];
extern const struct site sites[], sites_limit[];
extern const char *const instructions[], *const instructions_limit[];
extern const char program_start[] __asm__("__executable_start"), program_end[] __asm__("etext");

__asm__(".pushsection .data.sites, \"aw\"\n .balign 8\n sites: .popsection\n"
	".pushsection .data.instructions, \"aw\"\n .balign 8\n instructions: .popsection\n"
	/* An instruction, at whose start a handler may find the thread. */
	".macro op text:vararg\n"
	"  .pushsection .data.instructions\n .quad 9f\n .popsection\n 9: \\text\n"
	".endm\n"
	".macro site name\n"
	"  .pushsection .rodata\n 8: .asciz \"\\name\"\n .popsection\n"
	"  .pushsection .data.sites\n .quad 8b, site_\\name\n .popsection\n"
	"  .type site_\\name, @function\n site_\\name: .cfi_startproc\n"
	".endm\n"
	".macro end_site name\n"
	"  op ret\n .cfi_endproc\n .size site_\\name, . - site_\\name\n"
	".endm\n"
	".macro each_general action\n"
	"  .set at, 640\n"
	"  .irp name, rdi, rsi, rdx, rbx, rbp, r8, r9, r10, r12, r13, r14, r15\n"
	"    \\action \\name\n .set at, at + 8\n"
	"  .endr\n"
	".endm\n"
	".macro each_of_16 action\n"
	"  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n \\action \\n\n .endr\n"
	".endm\n"
	".macro load name\n mov before + at(%rip), %\\name\n .endm\n"
	".macro store name\n mov %\\name, after + at(%rip)\n .endm\n"
	".macro load_xmm n\n movdqa before + 32 * \\n(%rip), %xmm\\n\n .endm\n"
	".macro store_xmm n\n movdqa %xmm\\n, after + 32 * \\n(%rip)\n .endm\n"
	".macro load_ymm n\n vmovdqa before + 32 * \\n(%rip), %ymm\\n\n .endm\n"
	".macro store_ymm n\n vmovdqa %ymm\\n, after + 32 * \\n(%rip)\n .endm\n"
	".macro load_zone n\n mov before + 512 + 8 * \\n(%rip), %rax\n"
	"  mov %rax, 8 * \\n - 128(%rsp)\n .endm\n"
	".macro store_zone n\n mov 8 * \\n - 128(%rsp), %rcx\n"
	"  mov %rcx, after + 512 + 8 * \\n(%rip)\n .endm\n"

	".pushsection .text\n"
	"run_site: .irp name, rbx, rbp, r12, r13, r14, r15\n push %\\name\n .endr\n"
	"  cmpb $0, has_avx(%rip)\n je 1f\n each_of_16 load_ymm\n jmp 2f\n"
	"1: each_of_16 load_xmm\n"
	"2: each_general load\n"
	/* A spare word, which one site stores to, and the return address. */
	"  push %rax\n lea site_returned(%rip), %rax\n push %rax\n"
	"  mov %rsp, before + 744(%rip)\n pushq before + 736(%rip)\n popf\n"
	"  each_of_16 load_zone\n mov $1, %eax\n mov %rax, %r11\n jmp *entry(%rip)\n"
	/* Until the stack is back down, a signal may overwrite the red zone's lowest word. */
	"site_returned: lea -8(%rsp), %rsp\n mov %rsp, after + 744(%rip)\n each_of_16 store_zone\n"
	"  pushf\n popq after + 736(%rip)\n pushq $0\n popf\n each_general store\n"
	"  cmpb $0, has_avx(%rip)\n je 1f\n each_of_16 store_ymm\n vzeroupper\n jmp 2f\n"
	"1: each_of_16 store_xmm\n"
	"2: add $16, %rsp\n mov %rax, result(%rip)\n"
	"  .irp name, r15, r14, r13, r12, rbp, rbx\n pop %\\name\n .endr\n ret\n"

	"sites_start: .fill 160, 1, 0xcc\n"
	"site constant\n op mov $1, %eax\n op syscall\n end_site constant\n"
	".fill 160, 1, 0xcc\n"
	"site compared\n op syscall\n op cmp $-4096, %rax\n end_site compared\n"
	".fill 160, 1, 0xcc\n .balign 8\n .byte 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0\n"
	"site padded\n op syscall\n end_site padded\n"
	".fill 160, 1, 0xcc\n"
	/* As in the functions by which glibc and musl make a call that can be cancelled. */
	"site cancellable\n op mov %r11, %rax\n op mov (%rsp), %rcx\n op mov %rcx, 8(%rsp)\n"
	"  op syscall\n end_site cancellable\n"
	".fill 160, 1, 0xcc\n"
	"site relative\n op mov write_number(%rip), %rax\n op syscall\n"
	"  op mov %rax, result(%rip)\n end_site relative\n"
	".fill 160, 1, 0xcc\n"
	"sites_end: .popsection\n"
	".pushsection .data.sites\n sites_limit: .popsection\n"
	".pushsection .data.instructions\n instructions_limit: .popsection\n");

_Static_assert(offsetof(struct state, flags) == 736, "the assembly has these offsets");

const long write_number = SYS_write;
long result;

static const char *site_name;
static const char *volatile interrupted_at;
static const char *trail[200];
static size_t trail_length;

/* Each of the 256 ways to set the flags, by the low bits of `round`. */
static uint64_t flags_of(unsigned round)
{
	static const uint64_t flags[] = {CF, PF, AF, ZF, SF, OF, DF, AC};
	uint64_t value = 0;

	for (size_t i = 0; i < COUNT_OF(flags); i++)
		value |= round >> i & 1 ? flags[i] : 0;
	return value;
}

static void prepare(uint64_t flags)
{
	static uint64_t seed;

	for (size_t i = 0; i < sizeof(before); i++)
		((uint8_t *)&before)[i] = (uint8_t)random_below(&seed, 256);
	after = before;
	memset(after.general, 0, sizeof(after.general));
	before.general[RDI] = (uint64_t)out;
	before.general[RSI] = (uintptr_t) "x";
	before.general[RDX] = 1;
	before.flags = flags;
}

static void check_state(void)
{
	uint64_t expected = before.flags;

	/* Its own instruction compares 1 with -4096. */
	if (strcmp(site_name, "compared") == 0)
		expected = (expected & ~(uint64_t)ARITHMETIC) | CF;
	written++;
	CHECK(result == 1);
	CHECK((after.flags & KEPT) == (expected & KEPT));
	CHECK(after.stack == before.stack);
	CHECK(memcmp(after.general, before.general, sizeof(after.general)) == 0);
	CHECK(memcmp(after.vectors, before.vectors, sizeof(after.vectors)) == 0);
	if (interrupted_at == site_returned)
		after.red_zone[0] = before.red_zone[0];
	CHECK(memcmp(after.red_zone, before.red_zone, sizeof(after.red_zone)) == 0);
}

static void kept(void)
{
	CHECK(arguments[0]);
	site_name = arguments[0];
	has_avx = __builtin_cpu_supports("avx");
	for (const struct site *site = sites; site < sites_limit; site++)
		if (strcmp(site->name, site_name) == 0)
			entry = site->entry;
	CHECK(entry);
	for (unsigned round = 0; round < 2 * HOT; round++) {
		/* A call may stop under DF or AC, so only one stretch of hot rounds sets those. */
		prepare(flags_of(round) & (round / 256 == 2 ? KEPT : ARITHMETIC));
		run_site();
		check_state();
	}
}

static bool starts_instruction(const char *address)
{
	for (const char *const *each = instructions; each < instructions_limit; each++)
		if (*each == address)
			return true;
	return false;
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
	/* The kernel leaves the alignment check on in a handler. */
	__builtin_ia32_writeeflags_u64(0);

	const greg_t *saved = ((ucontext_t *)context)->uc_mcontext.gregs;
	const char *address = (const char *)saved[REG_RIP];

	(void)info;
	CHECK(address >= program_start && address < program_end);
	if (address >= sites_start && address < sites_end) {
		CHECK(starts_instruction(address));
		CHECK((uint64_t)saved[REG_RSP] == before.stack);
		CHECK((uint64_t)saved[REG_RBX] == before.general[RBX]);
	}
	interrupted_at = address;
	if (signal == SIGTRAP && trail_length < COUNT_OF(trail))
		trail[trail_length++] = address;
}

static void handle(int signal)
{
	struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};

	CHECK(sigaction(signal, &action, NULL) == 0);
}

/* Runs the site with a signal after so many instructions. True if that was past the call. */
static bool signal_after(long steps, uint64_t flags)
{
	long number = SYS_rename;

	prepare(flags);
	interrupted_at = NULL;
	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"("."), "S"((long)STEP_REQUEST), "d"(steps)
			 : "rcx", "r11", "memory");
	run_site();
	check_state();
	CHECK(interrupted_at);
	CHECK(lseek(out, 0, SEEK_CUR) == written);
	return interrupted_at > site_returned && interrupted_at < sites_start;
}

/* The arithmetic flags are set after an odd number of steps and clear otherwise, or `swapped`. */
static bool signal_at(long steps, bool swapped)
{
	CHECK(steps < 3000);
	return signal_after(steps, (steps + swapped) % 2 ? ARITHMETIC : 0);
}

/*
 * Needs stepping_iotrace. Steps end at a call that stops, so only a recorded call lets this end.
 * Each signal takes all the steps up to it. So with "sparse" the recorder, which is the same for
 * every form of site, gets one only now and then, and the ways in and out at each instruction.
 */
static void signalled(void)
{
	enum { WAY_STEPS = 48, SPARSE_STRIDE = 13 };
	const char *option = arguments[1] ? arguments[1] : "";
	bool swapped = strcmp(option, "swapped") == 0;
	long stride = strcmp(option, "sparse") == 0 ? SPARSE_STRIDE : 1;
	long steps = 0;
	long in_site = 0;

	kept();
	handle(STEP_SIGNAL);
	while (!signal_at(steps, swapped)) {
		in_site += interrupted_at >= sites_start && interrupted_at < sites_end;
		steps += in_site < WAY_STEPS ? 1 : stride;
	}
	for (long back = 1; stride > 1 && back < stride + WAY_STEPS && back <= steps; back++)
		signal_at(steps - back, swapped);
}

/* Steps through the site by its own trap flag, and lists the addresses in "trail". */
static void stepping(void)
{
	int list = create("trail");

	kept();
	handle(SIGTRAP);
	for (int i = 0; i < 3; i++) {
		prepare(TRAP_FLAG | CF | ZF);
		trail_length = 0;
		run_site();
		interrupted_at = site_returned;
		check_state();
		for (size_t j = 0; j < trail_length; j++)
			dprintf(list, "%td\n", trail[j] - program_start);
	}
	interrupted_at = NULL;
	kept();
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"kept", kept}, {"signalled", signalled}, {"stepping", stepping}};

	(void)argc;
	return run_hot_scenario(scenarios, COUNT_OF(scenarios), argv);
}
