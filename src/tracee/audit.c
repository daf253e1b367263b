/* The kernel's names for architectures. */
#include <linux/audit.h>

#include "tracee/registers.h"

uint32_t arch_to_audit(enum arch arch)
{
	static const uint32_t values[ARCH_COUNT] = {
		[ARCH_X86_64] = AUDIT_ARCH_X86_64,
		[ARCH_I386] = AUDIT_ARCH_I386,
		[ARCH_AARCH64] = AUDIT_ARCH_AARCH64,
	};

	return values[arch];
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
