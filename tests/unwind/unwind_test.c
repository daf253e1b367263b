/* What unwind.h promises to capture, checked on a real child against its real memory. */
#include <alloca.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tracee/registers.h"
#include "unwind/unwind.h"

#include <cmocka.h>

#define NOINLINE __attribute__((noinline))
#define KEEP_FRAME() __asm__ volatile("")

struct fixture {
	pid_t child;
	struct unwinder *unwinder;
	struct unwind_space *space;
};

static NOINLINE void stop_here(void)
{
	/* Its size varies, so its caller is found through the frame pointer. */
	volatile char *room = alloca((size_t)getpid() % 16 + 1);

	room[0] = 0;
	kill(getpid(), SIGSTOP);
	KEEP_FRAME();
}

static void stop_in_handler(UNUSED int number)
{
	stop_here();
	KEEP_FRAME();
}

/* Stops twice from one place, once from another, and then in a signal handler. */
static NOINLINE void run_child(void)
{
	if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) < 0)
		_exit(1);
	for (volatile int i = 0; i < 2; i++)
		stop_here();
	stop_here();
	sigaction(SIGUSR1, &(struct sigaction){.sa_handler = stop_in_handler}, NULL);
	raise(SIGUSR1);
	_exit(0);
}

static void next_stop(const struct fixture *fixture)
{
	int status = 0;

	do {
		uintptr_t pass_on = WSTOPSIG(status);

		assert_return_code(ptrace(PTRACE_CONT, fixture->child, NULL, (void *)pass_on), 0);
		assert_int_equal(waitpid(fixture->child, &status, 0), fixture->child);
	} while (WSTOPSIG(status) == SIGUSR1);
	assert_true(WIFSTOPPED(status));
}

static int start_child(void **state)
{
	struct fixture *fixture = *state = NEW(struct fixture);

	fixture->child = fork();
	if (fixture->child == 0)
		run_child();
	fixture->unwinder = unwinder_new(&(struct unwind_options){0});
	fixture->space = unwind_space_new(fixture->unwinder, fixture->child);
	return fixture->child > 0 && waitpid(fixture->child, NULL, 0) > 0 ? 0 : -1;
}

static int end_child(void **state)
{
	struct fixture *fixture = *state;

	kill(fixture->child, SIGKILL);
	waitpid(fixture->child, NULL, 0);
	unwind_space_free(fixture->space);
	unwinder_free(fixture->unwinder);
	free(fixture);
	return 0;
}

static struct stack *named_stack(const struct fixture *fixture, struct unwind_proof *proof)
{
	struct stack *stack = unwind_stack(fixture->space, fixture->child, proof);

	while (unwinder_await_names(fixture->unwinder))
		continue;
	return stack;
}

/* The serial of the child's stack. */
static uint64_t unwind(const struct fixture *fixture, struct unwind_proof *proof)
{
	struct stack *stack = named_stack(fixture, proof);

	assert_non_null(stack);
	assert_false(stack->truncated);

	uint64_t serial = stack->serial;

	stack_unref(stack);
	return serial;
}

static bool holds(const struct unwind_proof *proof, pid_t child)
{
	struct dwarf_registers now;

	assert_true(registers_get_dwarf(&now, child));
	for (size_t i = 0; i < proof->count; i++)
		if ((uint64_t)ptrace(PTRACE_PEEKDATA, child, (void *)proof->words[i].address,
				     NULL) != proof->words[i].value)
			return false;
	return now.ip == proof->ip && now.value[now.machine->sp] == proof->sp &&
	       (!(proof->used_registers & 1 << PROOF_FP) ||
		now.value[now.machine->fp] == proof->registers[PROOF_FP]);
}

static void a_proof_holds_for_the_same_stack_only(void **state)
{
	struct fixture *fixture = *state;
	struct unwind_proof proof;
	uint64_t first = unwind(fixture, &proof);

	assert_int_equal(proof.valid, ARCH_NATIVE == ARCH_X86_64);
	if (!proof.valid)
		return;
	for (size_t i = 0; i < proof.count; i++)
		assert_true(proof.words[i].address >=
			    (i ? proof.words[i - 1].address + sizeof(long) : proof.sp));
	next_stop(fixture);
	assert_true(holds(&proof, fixture->child));
	assert_int_equal(unwind(fixture, NULL), first);
	next_stop(fixture);
	assert_false(holds(&proof, fixture->child));
	assert_int_not_equal(unwind(fixture, NULL), first);
}

static void no_word_outside_the_proof_matters(void **state)
{
	struct fixture *fixture = *state;
	struct unwind_proof proof;
	uint64_t first = unwind(fixture, &proof);
	uint64_t address = proof.sp;

	for (size_t i = 0; proof.valid && i < proof.count; i++, address += sizeof(long))
		for (; address < proof.words[i].address; address += sizeof(long))
			assert_return_code(
				ptrace(PTRACE_POKEDATA, fixture->child, (void *)address, NULL), 0);
	assert_int_equal(unwind(fixture, NULL), first);
}

static void a_signal_frame_has_no_proof(void **state)
{
	struct unwind_proof proof;

	for (int i = 0; i < 3; i++)
		next_stop(*state);
	unwind(*state, &proof);
	assert_false(proof.valid);
}

static bool always(UNUSED void *context, UNUSED pid_t tid, UNUSED uint64_t device)
{
	return true;
}

static void a_file_that_may_hang_is_named_but_not_read(void **state)
{
	struct fixture *fixture = *state;

	unwinder_set_guard(fixture->unwinder, always, NULL);

	struct stack *stack = named_stack(fixture, NULL);

	assert_non_null(strstr(stack->frames[0].module->data, "libc"));
	assert_null(stack->frames[0].func);
	assert_in_range(stack->frames[0].addr, 1, 16 << 20);
	stack_unref(stack);
}

#ifdef __x86_64__
/* Unwinds from these registers as if no module had unwind information. */
static bool lost_stack_has_proof(struct fixture *fixture, const void *sp, uint64_t fp)
{
	struct registers registers;
	struct unwind_proof proof;

	unwinder_set_guard(fixture->unwinder, always, NULL);
	assert_true(registers_get(&registers, fixture->child, ARCH_NATIVE));
	registers.user.rsp = (uintptr_t)sp;
	registers.user.rbp = fp;
	assert_true(registers_set(&registers, fixture->child));

	struct stack *stack = named_stack(fixture, &proof);

	assert_true(stack->truncated);
	stack_unref(stack);
	assert_true(!proof.valid ||
		    (proof.used_registers & 1 << PROOF_FP && holds(&proof, fixture->child)));
	return proof.valid;
}

static void a_lost_stack_has_a_proof_unless_it_may_become_unreadable(void **state)
{
	/* The child has it at the same address. No word of it is an address of code. */
	static _Alignas(4096) uint64_t pages[2][512] = {{1, 1, 1, 1}, {1, 1}};

	assert_true(lost_stack_has_proof(*state, pages, 1));
	assert_true(lost_stack_has_proof(*state, pages, (uintptr_t)&pages[0][2]));
	assert_false(lost_stack_has_proof(*state, pages, (uintptr_t)pages[1]));
	assert_false(lost_stack_has_proof(*state, pages, UINT64_C(1) << 62));
}

static void a_counter_in_the_frame_pointer_gives_few_proofs(void **state)
{
	static uint64_t word;
	size_t proofs = 0;

	for (uint64_t counter = 1; counter < 1000; counter++)
		proofs += lost_stack_has_proof(*state, &word, counter);
	assert_in_range(proofs, 1, 100);
}
#endif

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, start_child, end_child)
	const struct CMUnitTest tests[] = {
		TEST(a_proof_holds_for_the_same_stack_only),
		TEST(no_word_outside_the_proof_matters),
		TEST(a_signal_frame_has_no_proof),
		TEST(a_file_that_may_hang_is_named_but_not_read),
#ifdef __x86_64__
		TEST(a_lost_stack_has_a_proof_unless_it_may_become_unreadable),
		TEST(a_counter_in_the_frame_pointer_gives_few_proofs),
#endif
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
