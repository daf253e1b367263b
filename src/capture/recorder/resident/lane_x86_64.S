/* Macros that move a thread's registers to and from its lane, for each way into the recorder. */

#define DIRECTION_FLAG 0x400
#define ALIGNMENT_CHECK_FLAG 0x40000

	.macro	save_registers
	mov	%rax, %gs:LANE_NUMBER
	mov	%rdi, %gs:LANE_ARGS
	mov	%rsi, %gs:LANE_ARGS + 8
	mov	%rdx, %gs:LANE_ARGS + 16
	mov	%r10, %gs:LANE_ARGS + 24
	mov	%r8, %gs:LANE_ARGS + 32
	mov	%r9, %gs:LANE_ARGS + 40
	mov	%r11, %gs:LANE_FALLBACK
	mov	%rsp, %gs:LANE_SP
	mov	%rbp, %gs:LANE_SAVED
	mov	%rbx, %gs:LANE_SAVED + 8
	mov	%r12, %gs:LANE_SAVED + 16
	mov	%r13, %gs:LANE_SAVED + 24
	mov	%r14, %gs:LANE_SAVED + 32
	mov	%r15, %gs:LANE_SAVED + 40
	.endm

	.macro	load_args
	mov	%gs:LANE_ARGS, %rdi
	mov	%gs:LANE_ARGS + 8, %rsi
	mov	%gs:LANE_ARGS + 16, %rdx
	mov	%gs:LANE_ARGS + 24, %r10
	mov	%gs:LANE_ARGS + 32, %r8
	mov	%gs:LANE_ARGS + 40, %r9
	.endm
