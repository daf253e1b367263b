/* A stopped task's general registers, and what the kernel's calling convention keeps in them. */
#pragma once

#include "model/fetch.h"
#include "tracee/architecture.h"

/* What an interrupted call returns until the kernel has decided between EINTR and a restart. */
enum restart_code {
	RESTART_SYS = 512, /* restarts unless a handler without SA_RESTART runs */
	RESTART_ALWAYS = 513,
	RESTART_NO_HANDLER = 514,    /* restarts unless a handler runs */
	RESTART_THROUGH_BLOCK = 516, /* likewise, as restart_syscall */
};

static inline bool is_restart(int64_t result)
{
	return result == -RESTART_SYS || result == -RESTART_ALWAYS ||
	       result == -RESTART_NO_HANDLER || result == -RESTART_THROUGH_BLOCK;
}

/* False if the task is gone. */
bool registers_get(struct registers *registers, pid_t tid, enum arch arch);
bool registers_set(const struct registers *registers, pid_t tid);

/* In the instruction set that the task is running at present. False if it is gone. */
bool registers_get_dwarf(struct dwarf_registers *registers, pid_t tid);
/* What the registers say of a call, taking the stop for an entry or exit: see ptrace_call_stop().
 */
bool registers_get_call(struct call_stop *stop, pid_t tid, bool in_call);
/* The bits of a code address that pointer authentication fills with a signature. */
uint64_t registers_signature_mask(pid_t tid);

uint64_t registers_ip(const struct registers *registers);
uint64_t registers_sp(const struct registers *registers);
void registers_set_ip(struct registers *registers, uint64_t ip);
void registers_set_sp(struct registers *registers, uint64_t sp);

/* On aarch64 the result and the first argument are one register. */
int64_t registers_result(const struct registers *registers);
void registers_set_result(struct registers *registers, int64_t result);
void registers_set_arg(struct registers *registers, size_t index, uint64_t value);
/* At an entry stop, -1 skips the call. At a later stop, it rules out a restart. */
void registers_set_number(struct registers *registers, int number);

/* Outside an entry stop: makes the task, once resumed, run `call` from its instruction. */
void registers_rerun(struct registers *registers, const struct raw_call *call);
/* Outside an entry stop: makes the task go on after `call`, as if that had returned `result`. */
void registers_return(struct registers *registers, const struct raw_call *call, int64_t result);

/* Only on x86, for leaving.c: the call whose result registers_result() gives, if there is one. */
bool registers_leaving_call(const struct registers *registers, struct raw_call *call);

/* At a handler's first instruction: where the task goes when the handler returns, or 0. */
uint64_t registers_signal_return_ip(const struct registers *registers, struct memory *memory);
/* Likewise, where that is stored. */
uint64_t registers_signal_return_slot(const struct registers *registers);

/* Drops what the processor ignores in a pointer. */
uint64_t untagged_address(uint64_t address);

const struct machine *machine_of(enum arch arch);

/* The architecture behind an AUDIT_ARCH_* value. False for one that iotrace does not decode. */
bool arch_from_audit(uint32_t audit, enum arch *arch);
uint32_t arch_to_audit(enum arch arch);
/* Whether programs of this architecture are traced on this machine. */
bool arch_runs_here(enum arch arch);
