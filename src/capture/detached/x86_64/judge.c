/*
 * The two bytes also occur inside longer instructions, and in the tables that hand-written code
 * keeps among its functions. Patching either would corrupt the program, so a site needs proof:
 * decoding from its function's start, or else the agreement of all readings that start some
 * way before it, on instructions such as a compiler writes.
 */
#include "capture/detached/x86_64/judge.h"

#include <capstone.h>
#include <string.h>

#include "capture/recorder/sites.h"
#include "event/event.h"

enum {
	WINDOW = 192,
	SHORT_WINDOW = 32,
	LONG_WINDOW = 1024,
	VECTOR_SIZE = 16,
	BRANCH_WINDOW = 64,
	NEIGHBOURS = 32,
	MAX_NUMBER = 1024
};

struct judge {
	csh handle;
	cs_insn *decoded;
	const uint8_t *code;
	size_t size;
};

enum reading_end { ARRIVES, PASSES_OVER, IS_INVALID };

/* The starts of the last instructions of a reading that has arrived, the latest first. */
struct approach {
	size_t starts[NEIGHBOURS];
	size_t count;
};

struct judge *judge_new(void)
{
	struct judge *judge = NEW(struct judge);

	if (cs_open(CS_ARCH_X86, CS_MODE_64, &judge->handle) == CS_ERR_OK &&
	    cs_option(judge->handle, CS_OPT_DETAIL, CS_OPT_ON) == CS_ERR_OK &&
	    (judge->decoded = cs_malloc(judge->handle)))
		return judge;
	judge_free(judge);
	return NULL;
}

void judge_free(struct judge *judge)
{
	if (judge && judge->decoded)
		cs_free(judge->decoded, 1);
	if (judge && judge->handle)
		cs_close(&judge->handle);
	free(judge);
}

/* NULL if no instruction that Capstone knows starts there. */
static const cs_insn *decode(struct judge *judge, size_t at)
{
	const uint8_t *bytes = judge->code + at;
	size_t size = judge->size - at;
	uint64_t address = at;

	return cs_disasm_iter(judge->handle, &bytes, &size, &address, judge->decoded)
		       ? judge->decoded
		       : NULL;
}

static void approach_add(struct approach *approach, size_t start)
{
	memmove(approach->starts + 1, approach->starts, sizeof(size_t) * (NEIGHBOURS - 1));
	approach->starts[0] = start;
	approach->count = MIN(approach->count + 1, (size_t)NEIGHBOURS);
}

static enum reading_end read_from(struct judge *judge, size_t start, size_t at,
				  struct approach *approach)
{
	*approach = (struct approach){0};
	while (start < at) {
		if (!decode(judge, start))
			return IS_INVALID;
		approach_add(approach, start);
		start += judge->decoded->size;
	}
	return start == at ? ARRIVES : PASSES_OVER;
}

/* A true instruction starts within any 15 bytes. Returns a bit for each way that a reading ends. */
static unsigned read_all_ways(struct judge *judge, size_t start, size_t at,
			      struct approach *approach)
{
	bool is_visited[LONG_WINDOW] = {0};
	unsigned ends = 0;

	for (size_t first = start; first < MIN(start + MAX_INSTRUCTION, at); first++) {
		struct approach way = {0};
		size_t next = first;

		while (next < at && !is_visited[next - start]) {
			is_visited[next - start] = true;
			if (!decode(judge, next)) {
				ends |= 1U << IS_INVALID;
				break;
			}
			/* Its first instructions may be out of step. */
			if (next >= start + SHORT_WINDOW || at - next <= SHORT_WINDOW)
				approach_add(&way, next);
			next += judge->decoded->size;
		}
		if (next == at && !(ends & 1U << ARRIVES))
			*approach = way;
		if (next >= at)
			ends |= 1U << (next == at ? ARRIVES : PASSES_OVER);
	}
	return ends;
}

static bool is_number_register(const cs_x86_op *operand)
{
	return operand->type == X86_OP_REG &&
	       (operand->reg == X86_REG_RAX || operand->reg == X86_REG_EAX);
}

/* Whether it changes its first operand at most, and that is no part of %rax. */
static bool keeps_number(const cs_insn *decoded)
{
	static const x86_insn simple[] = {
		X86_INS_MOV,	X86_INS_MOVABS, X86_INS_MOVZX, X86_INS_MOVSX, X86_INS_MOVSXD,
		X86_INS_LEA,	X86_INS_XOR,	X86_INS_OR,    X86_INS_AND,   X86_INS_ADD,
		X86_INS_SUB,	X86_INS_SHL,	X86_INS_NOT,   X86_INS_PUSH,  X86_INS_NOP,
		X86_INS_MOVAPS, X86_INS_MOVUPS,
	};
	const cs_x86 *detail = &decoded->detail->x86;
	const cs_x86_op *first = detail->operands;

	if (detail->op_count && first->type == X86_OP_REG &&
	    (is_number_register(first) || first->reg == X86_REG_AX || first->reg == X86_REG_AL ||
	     first->reg == X86_REG_AH))
		return false;
	if (detail->op_count == 2 && first->type == X86_OP_REG && first->size == VECTOR_SIZE)
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(simple); i++)
		if (decoded->id == simple[i])
			return true;
	return false;
}

static bool is_stack_slot(const cs_x86_op *operand)
{
	return operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RSP &&
	       operand->mem.index == X86_REG_INVALID;
}

/* A whole register, and none of the two that a system call changes. */
static bool is_kept_register(const cs_x86_op *operand)
{
	return operand->type == X86_OP_REG && operand->size >= sizeof(uint32_t) &&
	       operand->reg != X86_REG_RCX && operand->reg != X86_REG_ECX &&
	       operand->reg != X86_REG_R11 && operand->reg != X86_REG_R11D;
}

/* The last form ends the cancellable call of glibc and musl, which never read that slot again. */
static bool is_repeatable(const cs_insn *decoded)
{
	const cs_x86_op *to = decoded->detail->x86.operands;
	const cs_x86_op *from = to + 1;

	if (decoded->id == X86_INS_LEA)
		return from->mem.base == X86_REG_RIP;
	if (decoded->id == X86_INS_XOR)
		return to->type == X86_OP_REG && from->type == X86_OP_REG && to->reg == from->reg;
	if (decoded->id != X86_INS_MOV && decoded->id != X86_INS_MOVABS &&
	    decoded->id != X86_INS_MOVSXD)
		return false;
	if (to->type == X86_OP_REG)
		return from->type == X86_OP_IMM || is_kept_register(from) ||
		       (is_stack_slot(from) && to->reg != X86_REG_RSP);
	return is_stack_slot(to) && to->mem.disp == sizeof(uint64_t) && from->type == X86_OP_REG &&
	       from->reg == X86_REG_R11;
}

static void study_approach(struct judge *judge, const struct approach *approach, size_t at,
			   struct site_facts *facts)
{
	*facts = (struct site_facts){.number = NONE, .starts = 1};
	for (size_t i = 0; i < approach->count && at - approach->starts[i] < 32; i++)
		facts->starts |= 1U << (at - approach->starts[i]);
	for (size_t i = 0; i < approach->count && at - approach->starts[i] <= UINT8_MAX; i++) {
		const cs_insn *decoded = decode(judge, approach->starts[i]);

		if (decoded && !i && is_repeatable(decoded))
			facts->repeatable = (uint8_t)decoded->size;
		if (decoded && keeps_number(decoded))
			continue;

		const cs_x86_op *to = decoded ? decoded->detail->x86.operands : NULL;

		if (!to || decoded->detail->x86.op_count != 2 || !is_number_register(to))
			return;
		facts->number_at = (uint8_t)(at - approach->starts[i]);
		if (decoded->id == X86_INS_XOR && is_number_register(to + 1))
			facts->number = 0;
		if (decoded->id == X86_INS_MOV && to[1].type == X86_OP_IMM &&
		    (uint64_t)to[1].imm < MAX_NUMBER)
			facts->number = (int)to[1].imm;
		return;
	}
}

/* Tables of small numbers read as arithmetic on bytes and on memory, so that does not count. */
static bool is_ordinary(const cs_insn *decoded)
{
	static const x86_insn always[] = {
		X86_INS_MOV,	 X86_INS_MOVABS,  X86_INS_MOVZX, X86_INS_MOVSX, X86_INS_MOVSXD,
		X86_INS_LEA,	 X86_INS_PUSH,	  X86_INS_POP,	 X86_INS_CALL,	X86_INS_RET,
		X86_INS_JMP,	 X86_INS_JE,	  X86_INS_JNE,	 X86_INS_NOP,	X86_INS_INT3,
		X86_INS_SYSCALL, X86_INS_ENDBR64,
	};
	const cs_x86 *detail = &decoded->detail->x86;
	uint8_t opcode = detail->opcode[0];
	bool is_arithmetic = opcode < 0x40 && opcode % 8 < 6;

	for (size_t i = 0; i < ARRAY_SIZE(always); i++)
		if (decoded->id == always[i])
			return true;
	if (is_arithmetic)
		return opcode % 2 && (detail->rex || detail->modrm >= 0xc0 || opcode == 0x3d);
	/* Then the second opcode map, arithmetic with a constant, tests, shifts and branches. */
	return opcode == 0x0f || detail->rex || opcode == 0x80 || opcode == 0x81 ||
	       opcode == 0x83 || opcode == 0x84 || opcode == 0x85 || opcode == 0xc1 ||
	       opcode == 0xf6 || opcode == 0xf7 || opcode == 0xff ||
	       (opcode >= 0x72 && opcode <= 0x7f);
}

/* In random bytes about half of the instructions are odd, and in code hardly any. */
static enum site_verdict judge_looks(struct judge *judge, const struct approach *approach)
{
	size_t odd = 0;

	for (size_t i = 0; i < approach->count; i++)
		odd += !decode(judge, approach->starts[i]) || !is_ordinary(judge->decoded);
	return odd <= approach->count / 6   ? IS_SITE
	       : odd <= approach->count / 3 ? MAY_BE_SITE
					    : NO_SITE;
}

enum site_verdict judge_site(struct judge *judge, const uint8_t *code, size_t size, size_t at,
			     int64_t function, struct site_facts *facts)
{
	bool is_near_start = function != NONE && at - (size_t)function <= WINDOW;
	struct approach approach = {0};

	judge->code = code;
	judge->size = size;
	/* The tables start a signal's return path one byte early, so this reading alone can err. */
	if (is_near_start && read_from(judge, (size_t)function, at, &approach) == ARRIVES) {
		study_approach(judge, &approach, at, facts);
		return IS_SITE;
	}

	unsigned ends = read_all_ways(judge, at - MIN(at, (size_t)WINDOW), at, &approach);
	/* Data, or an instruction that Capstone does not know, may lie shortly before it. */
	bool is_short = ends == 1U << IS_INVALID;

	if (is_short)
		ends = read_all_ways(judge, at - MIN(at, (size_t)SHORT_WINDOW), at, &approach);
	/* Readings that are still out of step may fall into it, given a longer way. */
	if (ends & 1U << ARRIVES && ends & 1U << PASSES_OVER) {
		unsigned longer =
			read_all_ways(judge, at - MIN(at, (size_t)LONG_WINDOW), at, &approach);

		ends = longer == 1U << IS_INVALID ? ends : longer;
	}
	if (!(ends & 1U << ARRIVES))
		return NO_SITE;
	study_approach(judge, &approach, at, facts);

	enum site_verdict looks = judge_looks(judge, &approach);
	bool loads_number = facts->number > 0;

	if (!(ends & 1U << PASSES_OVER) && (loads_number || (looks == IS_SITE && !is_short)))
		return IS_SITE;

	enum reading_end end =
		function == NONE ? IS_INVALID : read_from(judge, (size_t)function, at, &approach);

	if (end == IS_INVALID)
		return loads_number || looks == IS_SITE || (looks == MAY_BE_SITE && !is_short)
			       ? MAY_BE_SITE
			       : NO_SITE;
	study_approach(judge, &approach, at, facts);
	return end == ARRIVES ? IS_SITE : NO_SITE;
}

bool judge_may_branch(struct judge *judge, const uint8_t *code, size_t size, size_t at,
		      size_t target)
{
	size_t start = at - MIN(at, (size_t)BRANCH_WINDOW);
	bool is_visited[BRANCH_WINDOW + 1] = {0};
	bool is_covered = false;

	judge->code = code;
	judge->size = size;
	for (size_t first = start; first < start + MAX_INSTRUCTION; first++) {
		for (size_t next = first; next <= at && !is_visited[next - start];) {
			const cs_insn *decoded = decode(judge, next);

			is_visited[next - start] = true;
			if (!decoded)
				break;
			next += decoded->size;
			is_covered |= next > at;
			if (next > at &&
			    memchr(decoded->detail->groups, CS_GRP_BRANCH_RELATIVE,
				   decoded->detail->groups_count) &&
			    (size_t)decoded->detail->x86.operands[0].imm == target)
				return true;
		}
	}
	return !is_covered;
}
