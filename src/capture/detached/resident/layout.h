/*
 * Where things lie in a process that records while detached, beside those of the recorder's own
 * layout.h. They are macros because the assembly needs them too.
 */
#pragma once

#include "capture/recorder/resident/layout.h"

/* One private mapping. A forked child inherits it, but finds the gate's page empty. */
#define JOURNAL_BASE (RECORDER_BASE - 0x100000)
#define IMAGE_SIZE 0xe000
#define HANDLERS_BASE (RECORDER_BASE + IMAGE_SIZE)
#define GATE_BASE (RECORDER_BASE + 0xf000)
#define PRIVATE_END REGION_BASE

/* Offsets in the image. */
#define IMAGE_NAME_SIZE 16 /* it starts with a name, by which a later attach knows it */
#ifdef __x86_64__
#define IMAGE_RESTART 0x30     /* two bytes that stand in for a site's system call instruction */
#define IMAGE_AFTER_CALL 0x282 /* follows the instruction that makes the program's calls */
#define NEEDS_RESTORER 1
#else
#include "capture/detached/resident/aarch64/layout.h"
#define NEEDS_RESTORER 0 /* the vdso has one */
#endif
#define IMAGE_RESTORER 0x3f0
#define IMAGE_THUNKS 0x400
#define THUNK_SIZE 16
#define THUNK_COUNT 256

/* In struct handlers. */
#define HANDLERS_BUSY (THUNK_COUNT * 8)

/* Each lane has a mailbox so far above it. The control block is as far above the region's start. */
#define MAILBOX_DISTANCE 0x18000000
#define CONTROL_BASE (REGION_BASE + MAILBOX_DISTANCE)

/* Offsets from a lane. */
#define MAILBOX_IS_DETACHED MAILBOX_DISTANCE
#define MAILBOX_KNOWS_ALTERNATE (MAILBOX_DISTANCE + 8)
#define MAILBOX_ALTERNATE (MAILBOX_DISTANCE + 16)
#define MAILBOX_STACK (MAILBOX_DISTANCE + 40)
#define MAILBOX_FLAGS (MAILBOX_DISTANCE + 48)
#define MAILBOX_END (MAILBOX_DISTANCE + 0x40000) /* the top of its stack */
