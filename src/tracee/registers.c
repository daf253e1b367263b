#include "tracee/registers.h"

#include "tracee/aarch64.h"
#include "tracee/x86_64.h"

#ifdef __x86_64__
static const struct architecture *const native = &x86_64_architecture;
#else
static const struct architecture *const native = &aarch64_architecture;
#endif

bool registers_get(struct registers *registers, pid_t tid, enum arch arch)
{
	registers->arch = arch;
	return native->get(registers, tid);
}

bool registers_set(const struct registers *registers, pid_t tid)
{
	return native->set(registers, tid);
}

bool registers_get_dwarf(struct dwarf_registers *registers, pid_t tid)
{
	return native->get_dwarf(registers, tid);
}

bool registers_get_call(struct call_stop *stop, pid_t tid, bool in_call)
{
	return native->get_call(stop, tid, in_call);
}

uint64_t registers_signature_mask(pid_t tid)
{
	return native->signature_mask ? native->signature_mask(tid) : 0;
}

uint64_t registers_ip(const struct registers *registers)
{
	return native->ip(registers);
}

uint64_t registers_sp(const struct registers *registers)
{
	return native->sp(registers);
}

void registers_set_ip(struct registers *registers, uint64_t ip)
{
	native->set_ip(registers, ip);
}

void registers_set_sp(struct registers *registers, uint64_t sp)
{
	native->set_sp(registers, sp);
}

int64_t registers_result(const struct registers *registers)
{
	return native->result(registers);
}

void registers_set_result(struct registers *registers, int64_t result)
{
	native->set_result(registers, result);
}

void registers_set_arg(struct registers *registers, size_t index, uint64_t value)
{
	native->set_arg(registers, index, value);
}

void registers_set_number(struct registers *registers, int number)
{
	native->set_number(registers, number);
}

void registers_rerun(struct registers *registers, const struct raw_call *call)
{
	native->rerun(registers, call);
}

void registers_return(struct registers *registers, const struct raw_call *call, int64_t result)
{
	native->return_from(registers, call, result);
}

bool registers_leaving_call(const struct registers *registers, struct raw_call *call)
{
	return native->leaving_call && native->leaving_call(registers, call);
}

uint64_t registers_signal_return_ip(const struct registers *registers, struct memory *memory)
{
	size_t size;
	uint64_t address = native->saved_ip_address(registers, &size);
	uint64_t ip = 0;

	return memory->read(memory, address, &ip, size) == size ? ip : 0;
}

uint64_t registers_signal_return_slot(const struct registers *registers)
{
	size_t size;

	return native->saved_ip_address(registers, &size);
}

uint64_t untagged_address(uint64_t address)
{
	return address & ~native->tag_mask;
}

const struct machine *machine_of(enum arch arch)
{
	static const struct machine *const machines[ARCH_COUNT] = {
		[ARCH_X86_64] = &x86_64_machine,
		[ARCH_I386] = &i386_machine,
		[ARCH_AARCH64] = &aarch64_machine,
	};

	return machines[arch];
}

uint32_t arch_to_audit(enum arch arch)
{
	return machine_of(arch)->audit;
}

bool arch_from_audit(uint32_t audit, enum arch *arch)
{
	for (*arch = 0; *arch < ARCH_COUNT; (*arch)++)
		if (arch_to_audit(*arch) == audit)
			return true;
	return false;
}

bool arch_runs_here(enum arch arch)
{
	return (arch == ARCH_AARCH64) == (ARCH_NATIVE == ARCH_AARCH64);
}
