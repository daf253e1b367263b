/*
 * The ways into the code of a detached process: from a stub, and from the kernel for a signal.
 * A stub arrives with the registers of a system call, but for those that layout.h names. Like that
 * instruction, this changes only x0. Nothing here may touch x7, which the kernel hides from the
 * tracer at system call stops, and compiled code leaves x15 alone.
 *
 * frames.c must know at each instruction where the program's registers are. It goes by the
 * lane's phase and by the order of the labels here.
 */
#include <asm/unistd.h>

#include "capture/detached/resident/layout.h"
#include "capture/recorder/resident/lane_aarch64.S"

	.macro	label name
	.globl	\name
	.hidden	\name
\name:
	.endm

	/* Uses x14 and x17. */
	.macro	set_phase phase
	mov	x17, \phase
	add	x14, x15, LANE_PHASE
	stlr	x17, [x14]
	.endm

	/* All but x0, and x16 for the way back before the call. */
	.macro	load_program_state
	ldr	x8, [x15, LANE_FLAGS]
	msr	nzcv, x8
	ldp	x16, x8, [x15, LANE_FALLBACK]
	sub	x16, x16, STUB_FALLBACK - WAY_DECLINED
	sub	sp, x8, SPILL_SIZE
	ldr	x8, [x15, LANE_NUMBER]
	ldr	x1, [x15, LANE_ARGS + 8]
	other_args ldp, x15
	other_registers ldp, x15
	.endm

	.macro	mailbox register
	mov	\register, MAILBOX_DISTANCE
	add	\register, \register, x15
	.endm

	/* action is stp or ldp. */
	.macro	scratch_registers action
	\action	x1, x2, [sp]
	\action	x3, x4, [sp, 16]
	\action	x5, x6, [sp, 32]
	\action	x8, x9, [sp, 48]
	\action	x10, x11, [sp, 64]
	\action	x12, x13, [sp, 80]
	\action	x14, x16, [sp, 96]
	\action	x18, x30, [sp, 112]
	.endm

	.macro	count_busy action
	adr	x17, image + HANDLERS_BASE + HANDLERS_BUSY - RECORDER_BASE
1:	ldaxr	x14, [x17]
	\action	x14, x14, 1
	stlxr	w15, x14, [x17]
	cbnz	w15, 1b
	.endm

#define STACK_NEEDED 2048
#define SIG_SETMASK 2
#define NOT_BLOCKED -1 /* no mask has SIGKILL in it */

	.section .start, "ax"
image:	.asciz	"iotrace-attach"

	/* These tests leave the flags alone. */
	.org	RECORDER_ENTRY, 0
	label	recorder_entry
	sub	w17, w8, __NR_rt_sigaction
	cbz	w17, actions_start
	ldr	x17, image + GATE_BASE - RECORDER_BASE
	cbz	x17, 1f
	adrp	x17, image + CONTROL_BASE - RECORDER_BASE
	and	x14, x8, 0xffff
	ldrb	w17, [x17, x14]
	cbnz	w17, 2f
1:	br	x16
2:	mov	x14, x0
	mov	x17, x8
	nop

	/* A thread finds its lane by its id, since the thread pointer is the program's to use. */
	.org	IMAGE_LOOKUP
	mov	x8, __NR_gettid
	svc	0
	.org	IMAGE_AFTER_GETTID
	ldr	x15, lane_slots
	and	x8, x0, LANE_SLOTS - 1
	add	x8, x15, x8, lsl 3
	ldar	x8, [x8]
	sub	w0, w0, w8
	cbnz	w0, 1f
	add	x15, x15, x8, lsr 32
	mov	x8, MAILBOX_IS_DETACHED
	ldr	x8, [x15, x8]
	cbnz	x8, 2f
1:	mov	x0, x14
	mov	x8, x17
	br	x16

2:	stp	x17, x14, [x15, LANE_NUMBER]
	str	x1, [x15, LANE_ARGS + 8]
	other_args stp, x15
	other_registers stp, x15
	save_callee_saved x15
	add	x0, x16, STUB_FALLBACK - WAY_DECLINED
	add	x8, sp, SPILL_SIZE
	stp	x0, x8, [x15, LANE_FALLBACK]
	mrs	x0, nzcv
	str	x0, [x15, LANE_FLAGS]
	mov	x0, PHASE_BEFORE
	b	1f
	.org	IMAGE_IN_LANE - 4
1:	str	x0, [x15, LANE_PHASE]

	/*
	 * A thread on its signal stack stays there. Seen elsewhere, it would get the next
	 * signal's frame at the top of that stack, over the handler that is running.
	 */
	mailbox	x9
	ldr	x0, [x9, MAILBOX_KNOWS_ALTERNATE - MAILBOX_DISTANCE]
	cbnz	x0, 1f
	add	x1, x9, MAILBOX_ALTERNATE - MAILBOX_DISTANCE
	mov	x8, __NR_sigaltstack
	svc	0
	str	x8, [x9, MAILBOX_KNOWS_ALTERNATE - MAILBOX_DISTANCE]
1:	ldr	x0, [x9, MAILBOX_ALTERNATE - MAILBOX_DISTANCE]
	ldr	x1, [x9, MAILBOX_ALTERNATE + 16 - MAILBOX_DISTANCE]
	mov	x2, sp
	sub	x0, x2, x0
	add	x3, x9, MAILBOX_END - MAILBOX_DISTANCE
	cmp	x0, STACK_NEEDED
	ccmp	x0, x1, 2, hs
	csel	x2, x2, x3, lo

	/* A call that may unmap or wipe what the stub has spilled is made without that. */
	ldp	x8, x0, [x15, LANE_NUMBER]
	ldr	x1, [x15, LANE_ARGS + 8]
	sub	x0, sp, x0
	add	x1, x1, 4096
	sub	w8, w8, __NR_munmap
	cmp	w8, __NR_madvise - __NR_munmap
	ccmp	x0, x1, 2, ls
	cset	w1, lo

	str	x2, [x9, MAILBOX_STACK - MAILBOX_DISTANCE]
	mov	sp, x2
	mov	x0, x15
	bl	before_call
	load_program_state
	mov	x14, x0
	ldr	x0, [x15, LANE_ARGS]
	tbz	w14, 0, leave

	/* At the call, a thread is as in its stub, so the tracer can move it to the site. */
	set_phase PHASE_CALL
	b	1f
	.org	IMAGE_AFTER_CALL - SYSCALL_SIZE
1:	svc	0
	str	x0, [x15, LANE_RESULT]
	set_phase PHASE_AFTER
	mailbox	x9
	ldr	x9, [x9, MAILBOX_STACK - MAILBOX_DISTANCE]
	mov	sp, x9
	mov	x0, x15
	bl	after_call
	load_program_state
	ldr	x0, [x15, LANE_RESULT]
	add	x16, x16, WAY_RECORDED - WAY_DECLINED
	b	leave

	/* long own_call(a, b, c, d, e, number) */
	label	own_call
	mov	x8, x5
	svc	0
	ret

leave:	add	x14, x15, LANE_PHASE
	stlr	xzr, [x14]
	label	lane_left
	br	x16

	/* From here to actions_end, a handler may run on top of the code. It uses no lane. */
	label	actions_start
	count_busy add
	label	actions_counted
	mrs	x14, nzcv
	sub	sp, sp, 128
	scratch_registers stp
	bl	set_action
	scratch_registers ldp
	add	sp, sp, 128
	msr	nzcv, x14
	add	x16, x16, WAY_RECORDED - WAY_DECLINED
	label	actions_uncounted
	count_busy sub
	br	x16

	label	no_handler
	ret

	/* A program that has come to see a thunk may call it like the handler that it stands for. */
called_as_function:
	adr	x16, image + HANDLERS_BASE - RECORDER_BASE
	ldr	x16, [x16, x9, lsl 3]
	and	x16, x16, (1 << 61) - 1
	cbz	x16, no_handler
	br	x16

	.org	IMAGE_THUNKS
	label	thunks
	.set	index, 0
	.rept	THUNK_COUNT
	mov	w9, index
	b	wrapper
	.balign	THUNK_SIZE
	.set	index, index + 1
	.endr

	/* A second signal must find this one's frame: in sp, and then in x15, with its notes. */
	label	wrapper
	add	x10, sp, FRAME_CONTEXT
	cmp	sp, x1
	ccmp	x10, x2, 0, eq
	b.ne	called_as_function
	label	wrapper_checked
	stp	x9, x30, [sp, FRAME_NOTES]
	sub	x10, x29, x1
	str	x10, [sp, FRAME_NOTES + 16]
	mov	x15, sp
	label	wrapper_noted
	mov	x0, sp
	mov	w1, w9
	mov	x2, NOT_BLOCKED
	str	x2, [sp, -16]!
	mov	x2, sp
	bl	take_signals
	ldr	x2, [sp]
	mov	sp, x0
	/* Through this register, a branch may lead to the start of a function. */
	mov	x16, x1
	cmp	x2, NOT_BLOCKED
	b.eq	wrapper_unblocked
	str	x2, [sp, FRAME_NOTES + 24]
	mov	x8, __NR_rt_sigprocmask
	mov	x0, SIG_SETMASK
	add	x1, sp, FRAME_NOTES + 24
	mov	x2, 0
	mov	x3, 8
	svc	0
	label	wrapper_unblocked
	/* A handler inherits these, and Go's finds its goroutine so. */
	.irp	n, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28
	ldr	x\n, [sp, FRAME_REGISTERS + 8 * \n]
	.endr
	ldp	x30, x29, [sp, FRAME_NOTES + 8]
	add	x29, sp, x29
	ldr	w0, [sp]
	mov	x1, sp
	add	x2, sp, FRAME_CONTEXT
	br	x16
	label	wrapper_end

	.section .note.GNU-stack, "", @progbits
