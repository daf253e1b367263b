#include "tracee/aarch64.h"

#include <linux/audit.h>

const struct machine aarch64_machine = {
	.arch = ARCH_AARCH64,
	.audit = AUDIT_ARCH_AARCH64,
	.word = 8,
	.count = 32,
	.sp = 31,
	.fp = 29,
	.ra = 30,
	.preserved = 0x3ff80000, /* x19 to x29 */
};

#ifdef __aarch64__
#include <elf.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <ucontext.h>

static bool transfer(int request, pid_t tid, long set, const void *data, size_t size)
{
	struct iovec vector = {(void *)data, size};

	return ptrace(request, tid, set, &vector) == 0;
}

static struct {
	pid_t tid;
	struct user_regs_struct user;
	uint64_t thread_pointer;
} stand_in;

void aarch64_stand_in(pid_t tid, const struct user_regs_struct *user, uint64_t thread_pointer)
{
	stand_in.tid = tid;
	stand_in.thread_pointer = thread_pointer;
	if (tid)
		stand_in.user = *user;
}

uint64_t aarch64_thread_pointer(pid_t tid)
{
	uint64_t pointer = 0;

	if (tid == stand_in.tid)
		return stand_in.thread_pointer;
	return transfer(PTRACE_GETREGSET, tid, NT_ARM_TLS, &pointer, sizeof(pointer)) ? pointer : 0;
}

bool aarch64_has_wide_vectors(pid_t tid)
{
	enum { SVE_SET = 0x405, STREAMING_SVE_SET = 0x40b, HOLDS_SVE_REGISTERS = 1 };
	struct {
		uint32_t size, max_size;
		uint16_t length, max_length, flags, reserved;
	} plain = {0}, streaming = {0};

	/* A processor without one of them fails that request. */
	transfer(PTRACE_GETREGSET, tid, SVE_SET, &plain, sizeof(plain));
	transfer(PTRACE_GETREGSET, tid, STREAMING_SVE_SET, &streaming, sizeof(streaming));
	return (plain.flags | streaming.flags) & HOLDS_SVE_REGISTERS;
}

bool aarch64_has_control_stack(pid_t tid)
{
	enum { CONTROL_STACK_SET = 0x410 /* Linux 6.13 */, IS_ENABLED = 1 };
	uint64_t features = 0;

	return transfer(PTRACE_GETREGSET, tid, CONTROL_STACK_SET, &features, sizeof(features)) &&
	       features & IS_ENABLED;
}

static bool get_registers(struct registers *registers, pid_t tid)
{
	return transfer(PTRACE_GETREGSET, tid, NT_PRSTATUS, &registers->user,
			sizeof(registers->user)) &&
	       transfer(PTRACE_GETREGSET, tid, NT_ARM_SYSTEM_CALL, &registers->number, sizeof(int));
}

/* A copy that was taken at an earlier system call stop has a false x7: see get_call(). */
static bool set_registers(const struct registers *registers, pid_t tid)
{
	struct user_regs_struct user = registers->user;
	struct user_regs_struct now = {0};

	if (!transfer(PTRACE_GETREGSET, tid, NT_PRSTATUS, &now, sizeof(now)))
		return false;
	user.regs[7] = now.regs[7];
	return transfer(PTRACE_SETREGSET, tid, NT_PRSTATUS, &user, sizeof(user)) &&
	       transfer(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL, &registers->number, sizeof(int));
}

static uint64_t get_ip(const struct registers *registers)
{
	return registers->user.pc;
}

static uint64_t get_sp(const struct registers *registers)
{
	return registers->user.sp;
}

static void set_ip(struct registers *registers, uint64_t ip)
{
	registers->user.pc = ip;
}

static void set_sp(struct registers *registers, uint64_t sp)
{
	registers->user.sp = sp;
}

static int64_t get_result(const struct registers *registers)
{
	return (int64_t)registers->user.regs[0];
}

static void set_result(struct registers *registers, int64_t result)
{
	registers->user.regs[0] = (uint64_t)result;
}

static void set_arg(struct registers *registers, size_t index, uint64_t value)
{
	registers->user.regs[index] = value;
}

static void set_number(struct registers *registers, int number)
{
	registers->number = number;
}

static void return_from(struct registers *registers, const struct raw_call *call, int64_t result)
{
	memcpy(registers->user.regs, call->args, sizeof(call->args));
	registers->user.regs[0] = (uint64_t)result;
	registers->user.regs[8] = call->number;
	registers->user.pc = call->ip;
	registers->number = -1;
}

static void rerun(struct registers *registers, const struct raw_call *call)
{
	return_from(registers, call, (int64_t)call->args[0]);
	registers->user.pc -= 4;
}

static uint64_t saved_ip_address(const struct registers *registers, size_t *size)
{
	*size = sizeof(uint64_t);
	return registers->user.sp + sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.pc);
}

static bool get_dwarf(struct dwarf_registers *registers, pid_t tid)
{
	struct user_regs_struct set = stand_in.user;
	struct iovec vector = {&set, sizeof(set)};

	/* A shorter set is a 32-bit Arm task's, whose calls are not decoded either. */
	if ((tid != stand_in.tid &&
	     ptrace(PTRACE_GETREGSET, tid, (long)NT_PRSTATUS, &vector) < 0) ||
	    vector.iov_len != sizeof(set))
		return false;
	registers->machine = &aarch64_machine;
	registers->ip = set.pc;
	memcpy(registers->value, set.regs, sizeof(set.regs));
	registers->value[aarch64_machine.sp] = set.sp;
	return true;
}

/* For the length of the stop, the kernel sets x7 to 0 at an entry and to 1 at an exit. */
static bool get_call(struct call_stop *stop, pid_t tid, bool in_call)
{
	struct registers registers = {0};
	const struct user_regs_struct *user = &registers.user;
	struct dwarf_registers frame;

	if (!get_registers(&registers, tid))
		return false;

	bool is_foreign = !get_dwarf(&frame, tid);

	*stop = (struct call_stop){
		.kind = (is_foreign ? in_call : user->regs[7]) ? CALL_STOP_EXIT : CALL_STOP_ENTRY,
		.is_foreign = is_foreign,
		.call = {ARCH_AARCH64, (uint64_t)registers.number, {0}, user->pc, user->sp},
		.result = get_result(&registers),
	};
	memcpy(stop->call.args, user->regs, sizeof(stop->call.args));
	return true;
}

/* All tasks have the same, so one that is not stopped gets the last answer. */
static uint64_t signature_mask(pid_t tid)
{
	static struct {
		uint64_t data, code;
	} masks;

	transfer(PTRACE_GETREGSET, tid, NT_ARM_PAC_MASK, &masks, sizeof(masks));
	return masks.code;
}

const struct architecture aarch64_architecture = {
	.get = get_registers,
	.set = set_registers,
	.get_dwarf = get_dwarf,
	.get_call = get_call,
	.ip = get_ip,
	.sp = get_sp,
	.result = get_result,
	.set_ip = set_ip,
	.set_sp = set_sp,
	.set_result = set_result,
	.set_arg = set_arg,
	.set_number = set_number,
	.rerun = rerun,
	.return_from = return_from,
	.saved_ip_address = saved_ip_address,
	.signature_mask = signature_mask,
	.tag_mask = UINT64_C(0xff) << 56,
};
#endif
