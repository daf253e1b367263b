/*
 * The way from a stub into the recorder and back. A stub arrives with the
 * registers of a system call, and with %rcx at its own syscall instruction.
 * Like that instruction, this changes %rax, %rcx and %r11. Unlike it, it changes
 * the arithmetic flags, which no compiler keeps across an asm. It never touches
 * the program's stack.
 */
#include "capture/fast/recorder/layout.h"

	.macro	load_args
	mov	%gs:LANE_ARGS, %rdi
	mov	%gs:LANE_ARGS + 8, %rsi
	mov	%gs:LANE_ARGS + 16, %rdx
	mov	%gs:LANE_ARGS + 24, %r10
	mov	%gs:LANE_ARGS + 32, %r8
	mov	%gs:LANE_ARGS + 40, %r9
	.endm

	.section .start, "ax"
	.org	RECORDER_ENTRY, 0
	.globl	recorder_entry
recorder_entry:
	cmpq	$LANE_MAGIC, %gs:LANE_ENABLED
	jne	go_on
	mov	%rax, %gs:LANE_NUMBER
	mov	%rdi, %gs:LANE_ARGS
	mov	%rsi, %gs:LANE_ARGS + 8
	mov	%rdx, %gs:LANE_ARGS + 16
	mov	%r10, %gs:LANE_ARGS + 24
	mov	%r8, %gs:LANE_ARGS + 32
	mov	%r9, %gs:LANE_ARGS + 40
	mov	%rcx, %gs:LANE_FALLBACK
	mov	%rsp, %gs:LANE_SP
	mov	%rbp, %gs:LANE_CALLEE_SAVED
	mov	%rbx, %gs:LANE_CALLEE_SAVED + 8
	mov	%r12, %gs:LANE_CALLEE_SAVED + 16
	mov	%r13, %gs:LANE_CALLEE_SAVED + 24
	mov	%r14, %gs:LANE_CALLEE_SAVED + 32
	mov	%r15, %gs:LANE_CALLEE_SAVED + 40
	mov	%gs:LANE_HEAD, %r11
	mov	%r11, %gs:LANE_ENTRY_AT
	movq	$PHASE_BEFORE, %gs:LANE_PHASE

	mov	%gs:LANE_SELF, %rdi
	lea	LANE_STACK_TOP(%rdi), %rsp
	call	record_entry
	test	%al, %al
	mov	%gs:LANE_NUMBER, %rax
	mov	%gs:LANE_FALLBACK, %rcx
	jz	leave
	load_args
	movq	$PHASE_CALL, %gs:LANE_PHASE
	jmp	free_call

	/* The only instruction that the filter lets through. The recorder's own calls use it too. */
	.org	RECORDER_AFTER_CALL - 2, 0xcc
free_call:
	syscall
	cmpq	$PHASE_CALL, %gs:LANE_PHASE
	jne	own_call_done
	mov	%rax, %gs:LANE_RESULT
	movq	$PHASE_AFTER, %gs:LANE_PHASE

	mov	%gs:LANE_SELF, %rdi
	call	record_exit
	test	%al, %al
	jnz	1f
	/* The tracer has to complete the call. close(-1) always stops, and it takes over there. */
	mov	$3, %eax
	mov	$-1, %rdi
	syscall
1:	mov	%gs:LANE_RESULT, %rax
	mov	%gs:LANE_FALLBACK, %rcx
	add	$STUB_DONE - STUB_FALLBACK, %rcx
leave:
	load_args
	mov	%gs:LANE_SP, %rsp
	movq	$PHASE_OUTSIDE, %gs:LANE_PHASE
go_on:
	jmp	*%rcx

	/* long own_call(a, b, c, d, e, number) */
	.globl	own_call
own_call:
	mov	%r9, %rax
	mov	%rcx, %r10
	jmp	free_call
own_call_done:
	ret

	.section .note.GNU-stack, "", @progbits
