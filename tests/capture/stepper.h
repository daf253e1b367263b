/*
 * rename(".", STEP_REQUEST, N) asks stepping_iotrace for STEP_SIGNAL, N instructions later.
 * On aarch64 it is renameat(AT_FDCWD, ".", STEP_REQUEST, 0, N).
 */
#pragma once

#include <signal.h>

enum { STEP_REQUEST = 0x57e99e12, STEP_SIGNAL = SIGUSR1, TRAP_FLAG = 0x100 };
