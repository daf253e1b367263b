/* The part of layout.h that is particular to aarch64. */
#pragma once

#define RECORDER_BASE 0xaaaa00000000
#define SYSCALL_SIZE 4
#define JUMP_REACH 0x7000000 /* well within what one branch can span */

/* Offsets in the recorder. */
#define RECORDER_RETURN 0 /* see tracee/remote.h */
#define RECORDER_AFTER_RETURN 0x10
#define RECORDER_AFTER_CALL 0x1c
#define RECORDER_ENTRY 0x20
#define RECORDER_AFTER_GETTID 0x38
#define RECORDER_FOUND 0x100	/* up to here, a thread is looking for its lane */
#define RECORDER_RETURNED 0x140 /* where the program's call returns to */
/* Holds the address of the region's `lane_slots`, or 0. A forked child finds it wiped. */
#define RECORDER_SLOTS RECORDER_SCRATCH

#define LANE_SLOTS 8192
#define LANE_SAVED_COUNT 21 /* x29, x30, x6, x9 to x15, x18 to x28 */
#define LANE_HEAD 320

/*
 * A system call keeps every register, so the way to the lane begins with putting two pairs
 * below the stack pointer, where the ABI allows no data. Go keeps a word there all the same.
 */
#define SPILLED_X16_X17 (-32)
#define SPILLED_X0_X8 (-48)

/* Offsets in a stub. The two ways back take x16 and x17 from the stack again. */
#define STUB_CALL 0
#define STUB_RECORDED 16
#define STUB_DECLINED 24
#define STUB_FALLBACK 28
#define STUB_DONE 32
