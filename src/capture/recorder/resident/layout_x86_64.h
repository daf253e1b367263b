/* The part of layout.h that is particular to x86_64. */
#pragma once

#define RECORDER_BASE 0x7e9a00000000
#define SYSCALL_SIZE 2
#define JUMP_REACH 0x40000000 /* well within what one jump can span */

/* Offsets in the recorder. It starts with a disabled struct lane, for threads without one. */
#define RECORDER_STORE 0x10 /* one atomic store; then see tracee/remote.h */
#define RECORDER_RETURN 0x13
#define RECORDER_AFTER_RETURN 0x24
#define RECORDER_ENTRY 0x40
#define RECORDER_AFTER_CALL 0x1c2
#define RECORDER_RUN_LIST 0x2c0

#define LANE_SAVED_COUNT 6 /* rbp, rbx, r12 to r15 */
#define LANE_HEAD 192

/* Offsets in a stub. Instructions that were moved from before the call end at STUB_CALL. */
#define STUB_CALL 28
#define STUB_FALLBACK 41
#define STUB_DONE 43
