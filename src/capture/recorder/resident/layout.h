/* The recorder's addresses and offsets, as macros because its assembly needs them too. */
#pragma once

/*
 * RECORDER_BASE is the same in every process, since the filter names the recorder's one
 * system call instruction. It lies in the range that all sanitizers leave to the program.
 */
#ifdef __x86_64__
#include "capture/recorder/resident/layout_x86_64.h"
#else
#include "capture/recorder/resident/layout_aarch64.h"
#endif

#define RECORDER_SIZE 0x8000
#define RECORDER_SCRATCH (RECORDER_SIZE - 0x1000) /* its last page has no code */
#define REGION_BASE (RECORDER_BASE + 0x10000)

/* Offsets in struct lane. */
#define LANE_ENABLED 0
#define LANE_PHASE 8
#define LANE_SELF 16
#define LANE_NUMBER 24
#define LANE_ARGS 32
#define LANE_FALLBACK 80
#define LANE_SP 88
#define LANE_RESULT 96
#define LANE_ENTRY_AT 104
#define LANE_SAVED 112
#define LANE_FLAGS 4080 /* the top of the recorder's stack */

/* In `enabled`. Not simply 1, because the program may have pointed %gs at memory of its own. */
#define LANE_MAGIC 0x10ca7ace

/* Which registers are the program's. See each processor's leave.c. */
#define PHASE_OUTSIDE 0 /* all but two, of which one says where the thread is going */
#define PHASE_SAVING 1	/* x86 only. The flags: the rest are in the lane */
#define PHASE_BEFORE 2	/* none: the flags are in the lane too, as in the phases below */
#define PHASE_CALL 3	/* from RECORDER_AFTER_CALL on, a register has the result */
#define PHASE_AFTER 4	/* the lane has the result */

/* Offsets in a stub. */
#define STUB_RECORDER 48
#define STUB_RETURN_IP 56
