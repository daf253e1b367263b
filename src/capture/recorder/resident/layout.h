/* The recorder's addresses and offsets, as macros because its assembly needs them too. */
#pragma once

/*
 * The same in every process, since the filter names the recorder's one system
 * call instruction. It lies in the range that all sanitizers leave to the program.
 */
#define RECORDER_BASE 0x7e9a00000000
#define RECORDER_SIZE 0x4000
#define REGION_BASE (RECORDER_BASE + 0x10000)

/* Offsets in the recorder. It starts with a disabled struct lane, for threads without one. */
#define RECORDER_STORE 0x10 /* one atomic store; then see tracee/remote.h */
#define RECORDER_RETURN 0x13
#define RECORDER_AFTER_RETURN 0x24
#define RECORDER_ENTRY 0x40
#define RECORDER_AFTER_CALL 0x1c2

/* Offsets in struct lane. */
#define LANE_ENABLED 0
#define LANE_PHASE 8
#define LANE_SELF 16
#define LANE_NUMBER 24
#define LANE_ARGS 32
#define LANE_FALLBACK 80
#define LANE_SP 88
#define LANE_CALLEE_SAVED 96
#define LANE_RESULT 144
#define LANE_ENTRY_AT 152
#define LANE_HEAD 192
#define LANE_FLAGS 4080 /* the top of the recorder's stack */

/* In `enabled`. Not simply 1, because the program may have pointed %gs at memory of its own. */
#define LANE_MAGIC 0x10ca7ace

/* Which registers are the program's. See extract.c. */
#define PHASE_OUTSIDE 0 /* all but %rcx and %r11, which says where the thread is going */
#define PHASE_SAVING 1	/* only the flags: the rest are in the lane */
#define PHASE_BEFORE 2	/* none: the flags are in the lane too, as in the phases below */
#define PHASE_CALL 3	/* from RECORDER_AFTER_CALL on, %rax has the result */
#define PHASE_AFTER 4	/* the lane has the result */

/* Offsets in a stub. Instructions that were moved from before the call end at STUB_CALL. */
#define STUB_CALL 28
#define STUB_FALLBACK 41
#define STUB_DONE 43
#define STUB_RECORDER 48
#define STUB_RETURN_IP 56
