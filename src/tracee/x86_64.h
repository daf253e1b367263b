/* The tables for x86_64, and i386 under it. */
#pragma once

#include "tracee/architecture.h"

extern const struct machine x86_64_machine, i386_machine;
/* Defined only in a build for this processor. */
extern const struct architecture x86_64_architecture;

#ifdef __x86_64__
/* Until it is called with no `tid`, reading the registers of that task gives `user`. */
void x86_64_stand_in(pid_t tid, const struct user_regs_struct *user);
#endif
