#include "capture/recorder/x86_64/decode.h"

#include <capstone.h>
#include <string.h>

#include "base/hash.h"
#include "base/library.h"

#define FUNCTIONS(F) F(cs_open) F(cs_close) F(cs_option) F(cs_malloc) F(cs_free) F(cs_disasm_iter)
#define SONAME(major) SONAME_OF(major)
#define SONAME_OF(major) "libcapstone.so." #major

LATE_LIBRARY(capstone, FUNCTIONS, "libcapstone", SONAME(CS_API_MAJOR));

/* An offset's state while decoding backwards. */
enum { UNTRIED, DEAD_END, LEADS_THERE };

struct decoder {
	csh handle;
	cs_insn *decoded;
	const struct code_window *window;
};

/* A window that has been decoded. The result does not depend on its address. */
struct decoded_window {
	struct window_key {
		uint16_t size, known;
		uint8_t bytes[CODE_WINDOW];
	} key;
	struct instruction at[CODE_WINDOW];
	UT_hash_handle hh;
};

enum { MAX_DECODED_WINDOWS = 1024 };

static struct decoded_window *decoded_windows;

bool decoder_load(void)
{
	return library_try(&capstone);
}

/* These only compute and copy. A nop is not among them: a probe's breakpoint may replace it. */
static bool is_plain(const cs_insn *decoded)
{
	static const x86_insn plain[] = {
		X86_INS_MOV,	X86_INS_MOVABS, X86_INS_MOVZX,	X86_INS_MOVSX,	X86_INS_MOVSXD,
		X86_INS_LEA,	X86_INS_PUSH,	X86_INS_POP,	X86_INS_ADD,	X86_INS_SUB,
		X86_INS_INC,	X86_INS_DEC,	X86_INS_NEG,	X86_INS_NOT,	X86_INS_AND,
		X86_INS_OR,	X86_INS_XOR,	X86_INS_CMP,	X86_INS_TEST,	X86_INS_SHL,
		X86_INS_SHR,	X86_INS_SAR,	X86_INS_CDQE,	X86_INS_MOVQ,	X86_INS_MOVD,
		X86_INS_MOVUPS, X86_INS_MOVAPS, X86_INS_MOVDQU, X86_INS_MOVDQA,
	};

	for (size_t i = 0; i < ARRAY_SIZE(plain); i++)
		if (decoded->id == plain[i])
			return true;
	return false;
}

static struct instruction describe(const cs_insn *decoded)
{
	const cs_x86 *detail = &decoded->detail->x86;
	struct instruction instruction = {(uint8_t)decoded->size, is_plain(decoded), 0};

	for (size_t i = 0; i < detail->op_count; i++) {
		const cs_x86_op *operand = &detail->operands[i];

		if (operand->type != X86_OP_MEM)
			continue;
		/* With this base the displacement has four bytes, and follows the ModRM byte. */
		if (operand->mem.base == X86_REG_RIP)
			instruction.rip_at = detail->encoding.modrm_offset + 1;
		if (operand->mem.base == X86_REG_EIP ||
		    (instruction.rip_at && (instruction.rip_at + sizeof(int32_t) > decoded->size ||
					    memcmp(decoded->bytes + instruction.rip_at,
						   &operand->mem.disp, sizeof(int32_t)) != 0)))
			instruction.movable = false;
	}
	return instruction;
}

static bool decode_at(struct decoder *decoder, size_t offset)
{
	const uint8_t *bytes = decoder->window->bytes + offset;
	size_t size = decoder->window->size - offset;
	uint64_t address = decoder->window->start + offset;

	return cs_disasm_iter(decoder->handle, &bytes, &size, &address, decoder->decoded);
}

static bool in_group(const cs_insn *decoded, uint8_t group)
{
	return memchr(decoded->detail->groups, group, decoded->detail->groups_count);
}

/* Data may follow a return or a jump, unless an earlier branch leads beyond it. */
static void decode_forwards(struct decoder *decoder, struct code_window *window, size_t offset)
{
	const cs_insn *decoded = decoder->decoded;
	uint64_t reached = 0;

	while (offset < window->size && decode_at(decoder, offset)) {
		const cs_x86_op *target = decoded->detail->x86.operands;
		bool ends = in_group(decoded, CS_GRP_RET) || decoded->id == X86_INS_JMP ||
			    decoded->id == X86_INS_HLT || decoded->id == X86_INS_UD2;

		window->at[offset] = describe(decoded);
		offset += decoded->size;
		if (!ends && in_group(decoded, CS_GRP_JUMP) && target->type == X86_OP_IMM)
			reached = MAX(reached, (uint64_t)target->imm);
		if (ends && reached < window->start + offset)
			return;
	}
}

/* Decodes from `first` on, until it is plain whether that leads to the known instruction. */
static void follow(struct decoder *decoder, struct instruction *found, uint8_t *states,
		   size_t first, size_t known)
{
	size_t offset = first;

	while (offset < known && states[offset] == UNTRIED && decode_at(decoder, offset)) {
		found[offset] = describe(decoder->decoded);
		offset += found[offset].size;
	}

	uint8_t outcome = offset <= known && states[offset] == LEADS_THERE ? LEADS_THERE : DEAD_END;

	for (size_t at = first; at < offset; at += found[at].size)
		states[at] = outcome;
}

/*
 * x86 code cannot be read backwards. But a true instruction starts within any 15 bytes,
 * and readings that start wrongly soon fall into step. So an instruction is certain if it
 * is part of every reading that starts in the window's first 15 bytes and arrives at `known`.
 */
static void decode_backwards(struct decoder *decoder, struct code_window *window, size_t known)
{
	struct instruction found[CODE_WINDOW] = {0};
	uint8_t states[CODE_WINDOW] = {0};
	uint8_t passes[CODE_WINDOW] = {0};
	size_t starts = known < MAX_INSTRUCTION ? 0 : MAX_INSTRUCTION;
	uint8_t readings = 0;

	states[known] = LEADS_THERE;
	for (size_t first = 0; first < starts; first++) {
		follow(decoder, found, states, first, known);
		if (states[first] != LEADS_THERE)
			continue;
		readings++;
		for (size_t at = first; at < known; at += found[at].size)
			passes[at]++;
	}
	for (size_t at = 0; readings && at < known; at++)
		if (passes[at] == readings)
			window->at[at] = found[at];
}

static void decode_afresh(struct code_window *window, uint64_t known)
{
	struct decoder decoder = {.window = window};

	if (cs_open(CS_ARCH_X86, CS_MODE_64, &decoder.handle) != CS_ERR_OK)
		return;
	if (cs_option(decoder.handle, CS_OPT_DETAIL, CS_OPT_ON) == CS_ERR_OK &&
	    (decoder.decoded = cs_malloc(decoder.handle))) {
		decode_backwards(&decoder, window, known - window->start);
		decode_forwards(&decoder, window, known - window->start);
		cs_free(decoder.decoded, 1);
	}
	cs_close(&decoder.handle);
}

void decode_around(struct code_window *window, uint64_t known)
{
	struct window_key key = {(uint16_t)window->size, (uint16_t)(known - window->start), {0}};
	struct decoded_window *decoded;

	memcpy(key.bytes, window->bytes, window->size);
	HASH_FIND(hh, decoded_windows, &key, sizeof(key), decoded);
	if (decoded) {
		memcpy(window->at, decoded->at, sizeof(window->at));
		return;
	}
	decode_afresh(window, known);
	if (HASH_COUNT(decoded_windows) == MAX_DECODED_WINDOWS)
		decoder_forget();
	decoded = NEW(struct decoded_window);
	decoded->key = key;
	memcpy(decoded->at, window->at, sizeof(window->at));
	HASH_ADD(hh, decoded_windows, key, sizeof(key), decoded);
}

void decoder_forget(void)
{
	HASH_RELEASE(decoded_windows, free);
}
