/* What a system call keeps of a thread's state on aarch64, and of the code around it. */
#include <stddef.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "../capture/stepper.h"
#include "hot.h"
#include "own_code.h"

enum { NUMBER = 8, FLAGS_SHIFT = 28, PAGE = 4096 };

struct state {
	_Alignas(16) uint64_t vectors[32][2];
	uint64_t general[31];
	uint64_t flags;
	uint64_t stack;
	uint64_t below_stack; /* where Go keeps a frame pointer */
};

/* The assembly below uses these. */
struct state before, after;

/* Loads `before`, makes the call, and stores `after`. It has a page to itself. */
void run_site(void);
extern const uint32_t site[];

__asm__(".macro each_vector action\n"
	"  .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,"
	"30,31\n \\action q\\n, [x0, 16 * \\n]\n .endr\n"
	".endm\n"
	".macro each_general action\n"
	"  .irp n, 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,"
	"30\n \\action x\\n, [x0, 512 + 8 * \\n]\n .endr\n"
	".endm\n"
	".macro callee_saved action\n"
	"  .irp n, 19,20,21,22,23,24,25,26,27,28,29,30\n \\action x\\n, [sp, 8 * \\n]\n .endr\n"
	"  .irp n, 8,9,10,11,12,13,14,15\n \\action d\\n, [sp, 8 * \\n]\n .endr\n"
	".endm\n"
	".pushsection .text\n .globl run_site, site\n .balign 4096\n"
	"run_site: hint 34\n" /* bti c */
	"  sub sp, sp, 256\n callee_saved str\n adrp x0, before\n add x0, x0, :lo12:before\n"
	"  each_vector ldr\n mov x1, sp\n str x1, [x0, 768]\n ldr x1, [x0, 760]\n msr nzcv, x1\n"
	"  each_general ldr\n stur x29, [sp, -8]\n ldr x0, [x0, 512]\n"
	"site: svc 0\n"
	"  str x0, [sp]\n adrp x0, after\n add x0, x0, :lo12:after\n each_general str\n"
	"  ldur x1, [sp, -8]\n str x1, [x0, 776]\n ldr x1, [sp]\n str x1, [x0, 512]\n"
	"  mrs x1, nzcv\n str x1, [x0, 760]\n mov x1, sp\n str x1, [x0, 768]\n each_vector str\n"
	"  callee_saved ldr\n add sp, sp, 256\n ret\n"
	".balign 4096\n .popsection");

_Static_assert(offsetof(struct state, flags) == 760, "the assembly has these offsets");

static const uint32_t *volatile interrupted_at;

static void prepare(void)
{
	static uint64_t seed;

	for (size_t i = 0; i < sizeof(before); i++)
		((uint8_t *)&before)[i] = (uint8_t)random_below(&seed, 256);
	before.general[0] = (uint64_t)out;
	before.general[1] = (uintptr_t) "x";
	before.general[2] = 1;
	before.general[NUMBER] = SYS_write;
	before.flags = (uint64_t)random_below(&seed, 16) << FLAGS_SHIFT;
	interrupted_at = NULL;
}

static void check_state(void)
{
	written++;
	before.general[0] = 1;
	/* A signal's frame goes there too. */
	before.below_stack = interrupted_at ? after.below_stack : before.general[29];
	CHECK(memcmp(&before, &after, sizeof(before)) == 0);
}

static void kept(void)
{
	for (int i = 0; i < HOT / 2; i++) {
		prepare();
		run_site();
		check_state();
	}
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
	const mcontext_t *saved = &((ucontext_t *)context)->uc_mcontext;

	(void)signal;
	(void)info;
	interrupted_at = interrupted_address(context);
	CHECK(is_own_code((void *)interrupted_at));
	if (interrupted_at == site || interrupted_at == site + 1) {
		CHECK(saved->sp == before.stack);
		CHECK(memcmp(&saved->regs[1], &before.general[1], 30 * sizeof(uint64_t)) == 0);
	}
}

static void *site_page(void)
{
	return (void *)((uintptr_t)site / PAGE * PAGE);
}

/* False if the processor has no BTI. */
static bool guard_site(void)
{
	return getauxval(AT_HWCAP2) & HWCAP2_BTI &&
	       mprotect(site_page(), PAGE, PROT_READ | PROT_EXEC | PROT_BTI) == 0;
}

/* Needs stepping_iotrace. Takes every step in the stub, and then every so many. */
static void signalled(void)
{
	struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};
	long stride = arguments[0] ? number_argument(0) : 1;
	long at_site = 0;
	int channel[2];
	int waiting;

	/*
	 * Steps take so long that a file's name would be due for another look, and they would
	 * make the atomic count of those who move its offset start over for ever.
	 */
	CHECK(pipe(channel) == 0);
	out = channel[1];
	guard_site();
	kept();
	CHECK(sigaction(STEP_SIGNAL, &action, NULL) == 0);
	for (long steps = site - (const uint32_t *)run_site;
	     interrupted_at <= site + 1 || interrupted_at > site + 64;
	     steps += at_site < 8 ? 1 : stride) {
		CHECK(steps < 3000);
		prepare();
		syscall(SYS_renameat, AT_FDCWD, ".", STEP_REQUEST, 0L, steps);
		run_site();
		check_state();
		CHECK(interrupted_at);
		at_site += interrupted_at == site || interrupted_at == site + 1;
	}
	CHECK(ioctl(channel[0], FIONREAD, &waiting) == 0 && waiting == written);
	/* Untraced, only two steps end there. */
	CHECK(at_site > 10);
}

static void on_illegal(int signal)
{
	(void)signal;
	SAY("%ld\n", (long)written);
	_exit(0);
}

/* The patched page still allows indirect branches only to marked instructions. */
static void guarded(void)
{
	CHECK(guard_site());
	kept();
	catch_signal(SIGILL, on_illegal, 0);
	((void (*volatile)(void))(site + 1))();
	abort();
}

static void rewritten(void)
{
	const volatile uint32_t *code = site;
	uint32_t original = *code;

	kept();
	CHECK(mprotect(site_page(), PAGE, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
	CHECK(*code == original);
	prepare();
	run_site();
	check_state();
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {{"kept", kept},
						    {"signalled", signalled},
						    {"guarded", guarded},
						    {"rewritten", rewritten}};

	(void)argc;
	return run_hot_scenario(scenarios, COUNT_OF(scenarios), argv);
}
