/*
 * The program has three parts: a prefix for what libseccomp cannot say, its rules,
 * and a tail that every trap jumps to.
 *
 * The prefix has the call numbers that are newer than libseccomp, and the ranges of
 * consecutive ones. A rule for each of those would add 4 ms to every start, half
 * in libseccomp and half in the kernel. The ranges come in groups that can be skipped,
 * since the kernel runs the filter for every number when it loads it.
 *
 * The instruction pointer is tested only in the tail, because the kernel skips the
 * filter for a call whose path through it reads nothing but the number.
 */
#include "capture/stops/filter.h"

#include <errno.h>
#include <linux/filter.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "base/kernel.h"
#include "capture/stops/leaving.h"

#define TRAP (SECCOMP_RET_TRACE | FILTER_TAG)
#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define UNLESS(value, skip) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)(value), 0, skip)
#define TO_END UINT32_MAX /* of an architecture's ranges, until that is known */
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)

enum { NUMBER_LIMIT = 1024, GROUP_SIZE = 15 /* instructions, or a few more */ };

struct seccomp_program {
	struct sock_filter code[BPF_MAXINSNS];
	size_t size;
};

static int append(struct seccomp_program *filter, const struct sock_filter *code, size_t size)
{
	if (size > ARRAY_SIZE(filter->code) - filter->size)
		return -E2BIG;
	memcpy(filter->code + filter->size, code, size * sizeof(*code));
	filter->size += size;
	return 0;
}

/* Expects the call's number in the accumulator. */
static int add_range(struct seccomp_program *filter, uint32_t first, uint32_t last)
{
	const struct sock_filter code[] = {
		BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, first, 0, 2),
		BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, last, 1, 0),
		RETURN(TRAP),
	};

	return append(filter, code, ARRAY_SIZE(code));
}

static bool always_traps(const struct traps *traps, enum arch arch, uint32_t number)
{
	const struct call *row = call_by_number(arch, number);
	const struct trap *trap = row ? &traps->by_call[row->id] : NULL;

	return trap && (trap->always || (trap_is_set(trap) && !trap_sees_arguments(row->id, arch)));
}

static int add_rules(scmp_filter_ctx rules, const struct trap *trap, int name, bool conditional)
{
	int result = conditional ? 0 : seccomp_rule_add(rules, TRAP, name, 0);

	for (size_t i = 0; conditional && !result && i < trap->condition_count; i++) {
		const struct trap_condition *condition = &trap->conditions[i];

		result = seccomp_rule_add(rules, TRAP, name, 1,
					  SCMP_CMP(condition->arg, SCMP_CMP_MASKED_EQ,
						   condition->mask, condition->value));
	}
	return result;
}

static int add_call(struct seccomp_program *filter, scmp_filter_ctx rules,
		    const struct traps *traps, enum arch arch, uint32_t number)
{
	const struct call *row = call_by_number(arch, number);

	if ((int)number == leaving_trapped_number())
		return add_range(filter, number, number);
	if (!row || !trap_is_set(&traps->by_call[row->id]))
		return 0;

	int name = seccomp_syscall_resolve_name(row->name);

	if (name == __NR_SCMP_ERROR)
		return add_range(filter, number, number);
	return add_rules(rules, &traps->by_call[row->id], name, !always_traps(traps, arch, number));
}

/* Adds the calls from `*number` on, until they make a group of ranges. */
static int add_group(struct seccomp_program *filter, scmp_filter_ctx rules,
		     const struct traps *traps, enum arch arch, uint32_t *number)
{
	const struct sock_filter unless_beyond = BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, 0, 0, 0);
	const struct sock_filter leave = BPF_STMT(BPF_JMP | BPF_JA, TO_END);
	size_t head = filter->size;
	int result = append(filter, &unless_beyond, 1);

	for (; !result && *number < NUMBER_LIMIT && filter->size - head <= GROUP_SIZE; ++*number) {
		uint32_t first = *number;

		while (always_traps(traps, arch, *number) && always_traps(traps, arch, *number + 1))
			++*number;
		result = *number > first ? add_range(filter, first, *number)
					 : add_call(filter, rules, traps, arch, first);
	}
	if (!result)
		result = append(filter, &leave, 1);
	if (!result) {
		filter->code[head].k = *number;
		filter->code[head].jt = (uint8_t)(filter->size - head - 1);
	}
	return result;
}

static int add_calls(struct seccomp_program *filter, scmp_filter_ctx rules,
		     const struct traps *traps, enum arch arch)
{
	const struct sock_filter guard[] = {
		LOAD(arch),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, arch_to_audit(arch), 1, 0),
		BPF_STMT(BPF_JMP | BPF_JA, TO_END),
		LOAD(nr),
	};
	size_t start = filter->size;
	int result = append(filter, guard, ARRAY_SIZE(guard));

	/* They are not decoded, and stop only to leave a gap. */
	if (!result && arch == ARCH_X86_64)
		result = add_range(filter, X32_FIRST_CALL, X32_LAST_CALL);
	for (uint32_t number = 0; !result && number < NUMBER_LIMIT;)
		result = add_group(filter, rules, traps, arch, &number);
	for (size_t i = start; i < filter->size; i++)
		if (filter->code[i].code == (BPF_JMP | BPF_JA) && filter->code[i].k == TO_END)
			filter->code[i].k = (uint32_t)(filter->size - i - 1);
	return result;
}

/* They have no rows. libseccomp leaves out those that an architecture lacks. */
static int add_signal_calls(scmp_filter_ctx rules)
{
	static const int always[] = {SCMP_SYS(rt_sigprocmask), SCMP_SYS(sigprocmask),
				     SCMP_SYS(rt_sigreturn), SCMP_SYS(sigreturn)};
	int result = seccomp_rule_add(rules, TRAP, SCMP_SYS(rt_sigaction), 1,
				      SCMP_A0(SCMP_CMP_MASKED_EQ, UINT32_MAX, SIGTRAP));

	for (size_t i = 0; !result && i < ARRAY_SIZE(always); i++)
		result = seccomp_rule_add(rules, TRAP, always[i], 0);
	return result;
}

static void release_rules(scmp_filter_ctx *rules)
{
	if (*rules)
		seccomp_release(*rules);
}

/* Adds one architecture's rules to `all`, which starts as NULL. */
static int add_arch(struct seccomp_program *filter, scmp_filter_ctx *all, const struct traps *traps,
		    enum arch arch)
{
	CLEANUP(release_rules) scmp_filter_ctx rules = seccomp_init(SCMP_ACT_ALLOW);
	int result =
		rules ? seccomp_attr_set(rules, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW) : -ENOMEM;

	if (!result && arch != ARCH_NATIVE) {
		result = seccomp_arch_add(rules, arch_to_audit(arch));
		if (!result)
			result = seccomp_arch_remove(rules, SCMP_ARCH_NATIVE);
	}
	if (!result)
		result = add_calls(filter, rules, traps, arch);
	if (!result && traps->signal_state)
		result = add_signal_calls(rules);
	if (!result && *all)
		result = seccomp_merge(*all, rules);
	if (result)
		return result;
	if (!*all)
		*all = rules;
	rules = NULL;
	return 0;
}

static int append_rules(struct seccomp_program *filter, scmp_filter_ctx rules)
{
	AUTO_CLOSE int fd = memfd_create("filter", MFD_CLOEXEC);
	int result = fd < 0 ? -errno : seccomp_export_bpf(rules, fd);
	size_t room = (ARRAY_SIZE(filter->code) - filter->size) * sizeof(filter->code[0]);

	if (result)
		return result;

	ssize_t size = pread(fd, filter->code + filter->size, room, 0);

	if (size < 0)
		return -errno;
	filter->size += (size_t)size / sizeof(filter->code[0]);
	return (size_t)size < room ? 0 : -E2BIG;
}

static int append_tail(struct seccomp_program *filter, uint64_t free_ip)
{
	const struct sock_filter code[] = {
		LOAD(instruction_pointer),
		UNLESS(free_ip, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
			 offsetof(struct seccomp_data, instruction_pointer) + sizeof(uint32_t)),
		UNLESS(free_ip >> 32, 1),
		RETURN(SECCOMP_RET_ALLOW),
		RETURN(TRAP),
	};

	for (size_t i = 0; i < filter->size; i++)
		if (filter->code[i].code == (BPF_RET | BPF_K) && filter->code[i].k == TRAP)
			filter->code[i] = (struct sock_filter)BPF_STMT(BPF_JMP | BPF_JA,
								       filter->size - i - 1);
	return append(filter, code, ARRAY_SIZE(code));
}

static int build(struct seccomp_program *filter, const struct traps *traps, uint64_t free_ip)
{
	CLEANUP(release_rules) scmp_filter_ctx rules = NULL;
	int result = 0;

	for (enum arch arch = 0; !result && arch < ARCH_COUNT; arch++)
		if (arch_runs_here(arch))
			result = add_arch(filter, &rules, traps, arch);
	if (!result)
		result = append_rules(filter, rules);
	return result || !free_ip ? result : append_tail(filter, free_ip);
}

static long load(const struct sock_fprog *filter)
{
	/* Without SPEC_ALLOW, older kernels slow the program with a speculation barrier. */
	return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW,
		       filter);
}

bool filter_available(void)
{
	return load(NULL) < 0 && errno == EFAULT;
}

struct seccomp_program *filter_build(const struct traps *traps, uint64_t free_ip)
{
	AUTO_FREE struct seccomp_program *filter = NEW(struct seccomp_program);
	int error = -build(filter, traps, free_ip);

	if (!error)
		return TAKE(filter);
	notice("cannot build the seccomp filter: %s; use --no-seccomp", strerror(error));
	return NULL;
}

int filter_install(struct seccomp_program *filter)
{
	struct sock_fprog loadable = {(unsigned short)filter->size, filter->code};

	/* no_new_privs disarms setuid programs, so it is set only if the kernel insists. */
	if (load(&loadable) < 0 &&
	    (errno != EACCES || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 || load(&loadable) < 0))
		return fail("cannot install the seccomp filter: %m; use --no-seccomp");
	return 0;
}
