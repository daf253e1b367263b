/*
 * The way from a stub into the recorder and back. A stub arrives with the
 * registers of a system call, and with %r11 at its own syscall instruction.
 * Like that instruction, this changes only %rax, %rcx and %r11: it keeps the
 * flags, and never touches the program's stack.
 */
#include "capture/recorder/resident/layout.h"
#include "capture/recorder/resident/lane_x86_64.S"

	/* close(-1) always stops, and does nothing. */
	.macro	stop
	mov	$3, %eax
	mov	$-1, %rdi
	syscall
	.endm

	.section .start, "ax"

	/* The tracer sends a thread here for one atomic store, and back from a remote call. */
	.org	RECORDER_STORE, 0
	mov	%rsi, (%rdi)
	.org	RECORDER_RETURN
return_path:
	mov	%rax, %rsi
	stop
	.org	RECORDER_AFTER_RETURN

	.org	RECORDER_ENTRY, 0xcc
	.globl	recorder_entry
recorder_entry:
	/* A comparison that leaves the flags alone. */
	mov	%gs:LANE_ENABLED, %rcx
	lea	-LANE_MAGIC(%rcx), %rcx
	jrcxz	1f
	jmp	*%r11
1:	save_registers
	mov	%gs:LANE_HEAD, %rcx
	mov	%rcx, %gs:LANE_ENTRY_AT
	movq	$PHASE_SAVING, %gs:LANE_PHASE
	mov	%gs:LANE_SELF, %rdi
	lea	LANE_FLAGS + 8(%rdi), %rsp
	pushfq
	movq	$PHASE_BEFORE, %gs:LANE_PHASE

	/* Compiled code cannot run with either of these set. */
	testl	$DIRECTION_FLAG | ALIGNMENT_CHECK_FLAG, (%rsp)
	jnz	decline
	call	record_entry
	test	%al, %al
	jz	decline
	mov	%gs:LANE_NUMBER, %rax
	load_args
	movq	$PHASE_CALL, %gs:LANE_PHASE
	jmp	free_call
decline:
	mov	%gs:LANE_NUMBER, %rcx
	mov	%gs:LANE_FALLBACK, %r11
	jmp	leave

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
	/* The tracer has to complete the call, and takes over at this stop. */
	stop
1:	mov	%gs:LANE_RESULT, %rcx
	mov	%gs:LANE_FALLBACK, %r11
	add	$STUB_DONE - STUB_FALLBACK, %r11
leave:
	/* Quicker than popf. The sum overflows if the overflow flag was set; sahf does the rest. */
	movzbl	%gs:LANE_FLAGS + 1, %eax
	and	$8, %al
	add	$0x7c, %al
	mov	%gs:LANE_FLAGS, %ah
	sahf
	mov	%rcx, %rax
	load_args
	mov	%gs:LANE_SP, %rsp
	movq	$PHASE_OUTSIDE, %gs:LANE_PHASE
	jmp	*%r11

	/* long own_call(a, b, c, d, e, number) */
	.globl	own_call
own_call:
	mov	%r9, %rax
	mov	%rcx, %r10
	jmp	free_call
own_call_done:
	ret

	/* Makes the %rsi calls of the struct remote_steps at %rdi: see tracee/remote.h. */
	.org	RECORDER_RUN_LIST, 0xcc
	mov	%rdi, %rbx
	mov	%rsi, %r12
1:	mov	(%rbx), %rax
	mov	8(%rbx), %rdi
	mov	16(%rbx), %rsi
	mov	24(%rbx), %rdx
	mov	32(%rbx), %r10
	mov	40(%rbx), %r8
	mov	48(%rbx), %r9
	/* There is no stack to write to, so the return address is a constant. */
	lea	4f(%rip), %rsp
	jmp	free_call
2:	cmp	56(%rbx), %rax
	jne	3f
	add	$64, %rbx
	dec	%r12
	jnz	1b
3:	mov	%r12, %rdx
	jmp	return_path
	.balign	8, 0xcc
4:	.quad	RECORDER_BASE + RECORDER_ENTRY + (2b - recorder_entry)

	.section .note.GNU-stack, "", @progbits
