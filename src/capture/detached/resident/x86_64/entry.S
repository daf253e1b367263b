/*
 * The ways into the code of a detached process: from a stub, and from the kernel for a signal.
 * A stub arrives with the registers of a system call, and with %r11 at its own syscall
 * instruction. Like that instruction, this changes only %rax, %rcx and %r11.
 *
 * frames.c must know at each instruction where the program's registers are. It goes by the
 * lane's phase and by the order of the labels here.
 */
#include <asm/unistd.h>

#include "capture/detached/resident/layout.h"
#include "capture/recorder/resident/lane_x86_64.S"

	.macro	label name
	.globl	\name
	.hidden	\name
\name:
	.endm

	/* The flags are restored without a stack. The sum overflows if that flag was set. */
	.macro	load_program_state
	mov	%gs:MAILBOX_FLAGS, %ax
	add	$0x7f, %al
	sahf
	mov	%rcx, %rax
	load_args
	mov	%gs:LANE_SP, %rsp
	.endm

#define RED_ZONE 128
#define STACK_NEEDED 1536
#define FRAME_CONTEXT 8
#define FRAME_INFO 312
#define SIG_SETMASK 2
#define NOT_BLOCKED -1 /* no mask has SIGKILL in it */

	.section .start, "ax"

	/* The zeros that follow are the lane of the threads that have none. */
image:	.asciz	"iotrace-attach"

	/* The kernel restarts a call by going back two bytes, which must lead into the recorder. */
	.org	IMAGE_RESTART, 0
	jmp	.Lentry
	lea	STUB_DONE - STUB_FALLBACK(%r11), %rcx
	jmp	*%rcx

	/* These tests leave the flags alone. */
	.org	RECORDER_ENTRY, 0xcc
.Lentry:
	label	recorder_entry
	lea	-__NR_rt_sigaction(%rax), %ecx
	jrcxz	2f
	mov	image + GATE_BASE - RECORDER_BASE(%rip), %rcx
	jrcxz	1f
	movabs	$CONTROL_BASE, %rcx
	mov	%ax, %cx
	movzbl	(%rcx), %ecx
	jrcxz	1f
	mov	%gs:MAILBOX_IS_DETACHED, %rcx
	jrcxz	1f
	jmp	.Lsave
1:	jmp	*%r11
2:	jmp	actions_start

.Lsave:
	save_registers
	movq	$PHASE_SAVING, %gs:LANE_PHASE
	/* Only from here on does the phase count: a tracer may have died before it reset that. */
	label	in_lane
	lahf
	seto	%al
	mov	%ax, %gs:MAILBOX_FLAGS
	movq	$PHASE_BEFORE, %gs:LANE_PHASE

	/*
	 * A thread on its signal stack stays there. Seen elsewhere, it would get the next
	 * signal's frame at the top of that stack, over the handler that is running.
	 */
	cmpq	$0, %gs:MAILBOX_KNOWS_ALTERNATE
	jne	1f
	mov	$__NR_sigaltstack, %eax
	xor	%edi, %edi
	mov	%gs:LANE_SELF, %rsi
	add	$MAILBOX_ALTERNATE, %rsi
	syscall
	movq	$1, %gs:MAILBOX_KNOWS_ALTERNATE
1:	mov	%gs:LANE_SELF, %rdi
	lea	MAILBOX_END(%rdi), %rcx
	mov	%rsp, %rax
	sub	%gs:MAILBOX_ALTERNATE, %rax
	cmp	%gs:MAILBOX_ALTERNATE + 16, %rax
	jae	2f
	cmp	$STACK_NEEDED, %rax
	jb	2f
	lea	-RED_ZONE(%rsp), %rcx
	and	$-16, %rcx
2:	mov	%rcx, %gs:MAILBOX_STACK
	mov	%rcx, %rsp

	/* The recorder's compiled code cannot run with either of these set. */
	pushfq
	pop	%rax
	xor	%esi, %esi
	test	$DIRECTION_FLAG | ALIGNMENT_CHECK_FLAG, %eax
	setnz	%sil
	call	before_call
	mov	%gs:LANE_NUMBER, %rcx
	mov	%gs:LANE_FALLBACK, %r11
	test	%al, %al
	jz	leave

	/* At the call, all registers are the program's again, so the tracer can move it to the site. */
	load_program_state
	movq	$PHASE_CALL, %gs:LANE_PHASE
	jmp	1f
	.org	IMAGE_AFTER_CALL - SYSCALL_SIZE, 0xcc
1:	syscall
	mov	%rax, %gs:LANE_RESULT
	movq	$PHASE_AFTER, %gs:LANE_PHASE
	mov	%gs:MAILBOX_STACK, %rsp
	mov	%gs:LANE_SELF, %rdi
	call	after_call
	mov	%gs:LANE_RESULT, %rcx
	mov	%gs:LANE_FALLBACK, %r11
	add	$STUB_DONE - STUB_FALLBACK, %r11
leave:
	load_program_state
	movq	$PHASE_OUTSIDE, %gs:LANE_PHASE
	jmp	*%r11

	/* long own_call(a, b, c, d, e, number) */
	label	own_call
	mov	%r9, %rax
	mov	%rcx, %r10
	syscall
	ret

	/* From here to actions_end, a handler may run on top of the code. It uses no lane. */
	label	actions_start
	lea	-RED_ZONE(%rsp), %rsp
	pushfq
	lock incq image + HANDLERS_BASE + HANDLERS_BUSY - RECORDER_BASE(%rip)
	label	actions_counted
	push	%r11
	push	%rdi
	push	%rsi
	push	%rdx
	push	%r10
	push	%r8
	push	%r9
	push	%rbp
	mov	%rsp, %rbp
	and	$-16, %rsp
	cld
	mov	%r10, %rcx
	call	set_action
	mov	%rbp, %rsp
	pop	%rbp
	pop	%r9
	pop	%r8
	pop	%r10
	pop	%rdx
	pop	%rsi
	pop	%rdi
	pop	%r11
	add	$STUB_DONE - STUB_FALLBACK, %r11
	lock decq image + HANDLERS_BASE + HANDLERS_BUSY - RECORDER_BASE(%rip)
	label	actions_uncounted
	popfq
	lea	RED_ZONE(%rsp), %rsp
	jmp	*%r11

	label	no_handler
	ret

	/* A program that has come to see a thunk may call it like the handler that it stands for. */
called_as_function:
	lea	image + HANDLERS_BASE - RECORDER_BASE(%rip), %rax
	mov	(%rax, %r8, 8), %rax
	shl	$3, %rax
	shr	$3, %rax
	jz	no_handler
	jmp	*%rax

	.org	IMAGE_RESTORER, 0xcc
	mov	$__NR_rt_sigreturn, %rax
	syscall

	.org	IMAGE_THUNKS, 0xcc
	label	thunks
	.set	index, 0
	.rept	THUNK_COUNT
	mov	$index, %r8d
	jmp	wrapper
	.balign	THUNK_SIZE, 0xcc
	.set	index, index + 1
	.endr

	/*
	 * A second signal must find this one's frame and thunk: in %rsp and %r8, and then in two
	 * registers that the compiled code leaves alone. A handler starts with those unused.
	 */
	label	wrapper
	lea	FRAME_CONTEXT(%rsp), %rax
	cmp	%rax, %rdx
	jne	called_as_function
	label	wrapper_checked
	movq	%rsp, %xmm0
	movd	%r8d, %xmm1
	label	wrapper_noted
	mov	%rsp, %rdi
	mov	%r8d, %esi
	and	$-16, %rsp
	push	$NOT_BLOCKED
	push	$NOT_BLOCKED
	mov	%rsp, %rdx
	call	take_signals
	pop	%r13
	mov	%rax, %rbx
	mov	%rdx, %r12
	mov	%rbx, %rsp
	cmp	$NOT_BLOCKED, %r13
	je	wrapper_unblocked
	mov	%r13, -8(%rsp)
	mov	$__NR_rt_sigprocmask, %eax
	mov	$SIG_SETMASK, %edi
	lea	-8(%rsp), %rsi
	xor	%edx, %edx
	mov	$8, %r10d
	syscall
	label	wrapper_unblocked
	mov	FRAME_INFO(%rbx), %edi
	lea	FRAME_INFO(%rbx), %rsi
	lea	FRAME_CONTEXT(%rbx), %rdx
	xor	%eax, %eax
	jmp	*%r12
	label	wrapper_end

	.section .note.GNU-stack, "", @progbits
