/* Macros that move a thread's registers to and from its lane, for each way into the recorder. */

	/* action is stp or ldp. */
	.macro	other_args action, lane
	\action	x2, x3, [\lane, LANE_ARGS + 16]
	\action	x4, x5, [\lane, LANE_ARGS + 32]
	.endm

	.macro	other_registers action, lane
	\action	x29, x30, [\lane, LANE_SAVED]
	\action	x6, x9, [\lane, LANE_SAVED + 16]
	\action	x10, x11, [\lane, LANE_SAVED + 32]
	\action	x12, x13, [\lane, LANE_SAVED + 48]
	\action	x14, x15, [\lane, LANE_SAVED + 64]
	\action	x18, x19, [\lane, LANE_SAVED + 80]
	.endm

	/* Compiled code puts these back by itself. */
	.macro	save_callee_saved lane
	stp	x20, x21, [\lane, LANE_SAVED + 96]
	stp	x22, x23, [\lane, LANE_SAVED + 112]
	stp	x24, x25, [\lane, LANE_SAVED + 128]
	stp	x26, x27, [\lane, LANE_SAVED + 144]
	str	x28, [\lane, LANE_SAVED + 160]
	.endm
