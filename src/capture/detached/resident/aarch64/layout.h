/* The part of layout.h that is particular to aarch64. */
#pragma once

/* Offsets in the image. */
#define IMAGE_LOOKUP 0x50 /* from here on, x14 and x17 have the program's x0 and x8 */
#define IMAGE_AFTER_GETTID 0x58
#define IMAGE_IN_LANE 0x100    /* from here on, x15 points to a lane that has the registers */
#define IMAGE_AFTER_CALL 0x200 /* follows the instruction that makes the program's calls */

/*
 * A stub frees x14 to x17, and leaves its WAY_DECLINED in x16. The stack pointer moves past what it
 * spills, which a signal's frame could otherwise overwrite. The top 16 bytes stay as they are,
 * since Go keeps a word below its stack.
 */
#define SPILL_SIZE 48
#define SPILL_X16_X17 0
#define SPILL_X14_X15 16

/* Offsets in a stub, besides STUB_FALLBACK and STUB_DONE: the two ways back from the image. */
#define WAY_DECLINED 20
#define WAY_RECORDED 36
#define WAY_END 44 /* its last instruction */

/* Offsets in struct signal_frame. */
#define FRAME_CONTEXT 128
#define FRAME_NOTES 176
#define FRAME_REGISTERS 312

/* The first instruction of a stub that spills: stp x16, x17, [sp, -SPILL_SIZE]! */
#define SPILLS 0xa9bd47f0
