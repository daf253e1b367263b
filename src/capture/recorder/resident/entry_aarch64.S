/*
 * The way from a stub into the recorder and back. A stub arrives with the registers of a
 * system call, with x16 at its STUB_DECLINED, and with the program's x16 and x17 on the stack.
 * Like that instruction, all this changes only x0.
 *
 * Nothing in the recorder may touch x7: the kernel hides it from the tracer at system call stops.
 */
#include <asm/unistd.h>

#include "capture/recorder/resident/layout.h"
#include "capture/recorder/resident/lane_aarch64.S"

	/* Uses x16 and x17. */
	.macro	set_phase phase
	mov	x17, \phase
	add	x16, x19, LANE_PHASE
	stlr	x17, [x16]
	.endm

	/* close(-1) always stops, and does nothing. */
	.macro	stop
	mov	x8, __NR_close
	mov	x0, -1
	svc	0
	.endm

	.section .start, "ax"
start:
	/* The tracer sends a thread here on its way back from a remote call. */
	.org	RECORDER_RETURN
	mov	x1, x0
	stop
	.org	RECORDER_AFTER_RETURN

	/* long own_call(a, b, c, d, e, number) */
	.globl	own_call
own_call:
	mov	x8, x5
	nop
	/* The only instruction that the filter lets through. */
	.org	RECORDER_AFTER_CALL - 4
free_call:
	svc	0
	ret

	/* A thread finds its lane by its id, since the thread pointer is the program's to use. */
	.org	RECORDER_ENTRY
	.globl	recorder_entry
recorder_entry:
	stp	x0, x8, [sp, SPILLED_X0_X8]
	adr	x17, start + RECORDER_SLOTS
	ldr	x17, [x17]
	cbz	x17, no_lane
	mov	x8, __NR_gettid
	svc	0
	.org	RECORDER_AFTER_GETTID
	and	x8, x0, LANE_SLOTS - 1
	add	x8, x17, x8, lsl 3
	ldar	x8, [x8]
	sub	w0, w0, w8
	cbnz	w0, no_lane
	add	x17, x17, x8, lsr 32
	ldr	x8, [x17, LANE_ENABLED]
	cbnz	x8, 1f
no_lane:
	ldp	x0, x8, [sp, SPILLED_X0_X8]
	br	x16

1:	ldp	x0, x8, [sp, SPILLED_X0_X8]
	stp	x8, x0, [x17, LANE_NUMBER]
	str	x1, [x17, LANE_ARGS + 8]
	other_args stp, x17
	other_registers stp, x17
	save_callee_saved x17
	add	x0, x16, STUB_FALLBACK - STUB_DECLINED
	mov	x8, sp
	stp	x0, x8, [x17, LANE_FALLBACK]
	mrs	x0, nzcv
	str	x0, [x17, LANE_FLAGS]
	ldr	x0, [x17, LANE_HEAD]
	str	x0, [x17, LANE_ENTRY_AT]
	mov	x0, PHASE_BEFORE
	str	x0, [x17, LANE_PHASE]
	b	found

	.org	RECORDER_FOUND
found:
	mov	x19, x17
	add	sp, x19, LANE_FLAGS
	mov	x0, x19
	bl	record_entry
	tbz	w0, 0, decline
	set_phase PHASE_CALL
	ldp	x8, x0, [x19, LANE_NUMBER]
	ldr	x1, [x19, LANE_ARGS + 8]
	other_args ldp, x19
	b	1f

	.org	RECORDER_RETURNED - 4
1:	bl	free_call
	str	x0, [x19, LANE_RESULT]
	set_phase PHASE_AFTER
	mov	x0, x19
	bl	record_exit
	tbnz	w0, 0, 1f
	/* The tracer has to complete the call, and takes over at this stop. */
	stop
1:	ldr	x0, [x19, LANE_RESULT]
	ldr	x16, [x19, LANE_FALLBACK]
	sub	x16, x16, STUB_FALLBACK - STUB_RECORDED
	b	leave
decline:
	ldr	x0, [x19, LANE_ARGS]
	ldr	x16, [x19, LANE_FALLBACK]
	sub	x16, x16, STUB_FALLBACK - STUB_DECLINED
leave:
	mov	x17, x19
	ldr	x8, [x17, LANE_FLAGS]
	msr	nzcv, x8
	ldr	x8, [x17, LANE_SP]
	mov	sp, x8
	ldr	x8, [x17, LANE_NUMBER]
	ldr	x1, [x17, LANE_ARGS + 8]
	other_args ldp, x17
	other_registers ldp, x17
	add	x17, x17, LANE_PHASE
	stlr	xzr, [x17]
	br	x16

	.section .note.GNU-stack, "", @progbits
