/*
 * Patching needs only the length of each instruction and a few facts about it. Two tables give
 * those, where loading a disassembler would add a third to the time of a brief program.
 */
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

/*
 * What follows each opcode, of one byte and after 0f:
 *   .  nothing           m  ModRM               x  invalid, or a prefix or an escape
 *   b  8 bits            B  ModRM and 8 bits    w  16 bits             e  24 bits
 *   z  16 or 32 bits     Z  ModRM and z         v  z, or 64 bits       j  32 bits
 *   o  an address        t  ModRM, and an operand if that makes it a `test`
 */
/* clang-format off */
static const char forms[2][256 + 1] = {
	"mmmmbzxxmmmmbzxx" "mmmmbzxxmmmmbzxx" "mmmmbzxxmmmmbzxx" "mmmmbzxxmmmmbzxx"
	"xxxxxxxxxxxxxxxx" "................" "xxxmxxxxzZbB...." "bbbbbbbbbbbbbbbb"
	"BZxBmmmmmmmmmmmm" "..........x....." "oooo....bz......" "bbbbbbbbvvvvvvvv"
	"BBw.xxBZe.w..bx." "mmmmxxx.mmmmmmmm" "bbbbbbbbjjxb...." "x.xx..tt......mm",

	"mmmmx.....x.xm.B" "mmmmmmmmmmmmmmmm" "mmmmxxxxmmmmmmmm" "......x.xxxxxxxx"
	"mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "BBBBmmm.mmmmmmmm"
	"jjjjjjjjjjjjjjjj" "mmmmmmmmmmmmmmmm" "...mBmmm...mBmmm" "mmmmmmmmmmBmmmmm"
	"mmBmBBBm........" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm",
};
/* clang-format on */

enum { ESCAPED = 0x100 /* added to an opcode after 0f */, EXTENDED = 0x200 /* any longer one */ };

/* An instruction, as far as it has been read. */
struct reading {
	uint8_t bytes[4 * MAX_INSTRUCTION]; /* with room to read on past the end */
	size_t size;
	bool short_operand, short_address, wide, repeats; /* the prefixes 66, 67, REX.W and f2 */
	unsigned opcode;
	unsigned group; /* the middle of ModRM, which extends some opcodes */
};

static void read_prefixes(struct reading *reading)
{
	static const uint8_t legacy[] = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65,
					 0x66, 0x67, 0xf0, 0xf2, 0xf3};

	for (; reading->size < MAX_INSTRUCTION; reading->size++) {
		uint8_t byte = reading->bytes[reading->size];

		if (byte >> 4 != 4 && !memchr(legacy, byte, sizeof(legacy)))
			return;
		reading->wide = byte >> 3 == 9; /* a REX counts only if it comes last */
		reading->short_operand |= byte == 0x66;
		reading->short_address |= byte == 0x67;
		reading->repeats |= byte == 0xf2;
	}
}

/* Takes the rest of a VEX, EVEX or XOP prefix and the opcode, and returns its form. */
static char read_extended(struct reading *reading, size_t prefix_left, unsigned map)
{
	/* By the number of the map; '1' stands for the table. */
	static const char maps[] = "x1mBxmmxBmZ";
	char form = forms[1][reading->bytes[reading->size + prefix_left]];

	reading->size += prefix_left + 1;
	reading->opcode = EXTENDED;
	if (map == 1)
		return form == 'j' ? 'x' : form;
	return map < strlen(maps) ? maps[map] : 'x';
}

static char read_opcode(struct reading *reading)
{
	uint8_t first = reading->bytes[reading->size++];
	uint8_t next = reading->bytes[reading->size];

	if (first == 0xc5)
		return read_extended(reading, 1, 1);
	if (first == 0xc4 || (first == 0x8f && (next & 0x1f) >= 8))
		return read_extended(reading, 2, next & 0x1f);
	if (first == 0x62)
		return read_extended(reading, 3, next & 7);
	if (first == 0x0f && (next == 0x38 || next == 0x3a))
		return read_extended(reading, 1, next == 0x38 ? 2 : 3);
	reading->opcode = first == 0x0f ? ESCAPED + reading->bytes[reading->size++] : first;
	return forms[reading->opcode / ESCAPED][reading->opcode % ESCAPED];
}

/* Returns the offset of a displacement from %rip, or 0. */
static size_t read_modrm(struct reading *reading)
{
	uint8_t modrm = reading->bytes[reading->size++];
	unsigned mode = modrm >> 6;
	bool has_index = mode != 3 && (modrm & 7) == 4;
	unsigned base = (has_index ? reading->bytes[reading->size++] : modrm) & 7;
	bool lacks_base = mode == 0 && base == 5;
	size_t displacement = reading->size;

	reading->group = modrm >> 3 & 7;
	reading->size += mode == 2 || lacks_base ? 4 : mode == 1;
	return lacks_base && !has_index ? displacement : 0;
}

static size_t immediate_size(const struct reading *reading, char form)
{
	size_t operand = reading->short_operand && !reading->wide ? 2 : 4;

	switch (form) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
		return 2;
	case 'e':
		return 3;
	case 'j':
		return 4;
	case 'z':
	case 'Z':
		return operand;
	case 'v':
		return reading->wide ? 8 : operand;
	case 'o':
		return reading->short_address ? 4 : 8;
	case 't':
		return reading->group > 1 ? 0 : reading->opcode == 0xf6 ? 1 : operand;
	default: /* AMD's extrq and insertq have two bytes */
		return reading->opcode == ESCAPED + 0x78 &&
				       (reading->short_operand || reading->repeats)
			       ? 2
			       : 0;
	}
}

/* These only compute and copy. A nop is not among them: a probe's breakpoint may replace it. */
static bool is_plain(const struct reading *reading)
{
	static const uint8_t escaped_moves[] = {0x10, 0x11, 0x28, 0x29, 0x6e, 0x6f, 0x7e,
						0x7f, 0xb6, 0xb7, 0xbe, 0xbf, 0xd6};

	switch (reading->opcode) {
	case 0x00 ... 0x3f: /* arithmetic */
	case 0x50 ... 0x5f: /* push, pop */
	case 0x63:	    /* movsxd */
	case 0x68 ... 0x6b: /* push, imul */
	case 0x80 ... 0x85: /* arithmetic, test */
	case 0x88 ... 0x8b: /* mov */
	case 0x8d:	    /* lea */
	case 0x98:	    /* cltq */
	case 0xa0 ... 0xa3: /* mov */
	case 0xa8 ... 0xa9: /* test */
	case 0xb0 ... 0xc1: /* mov, shifts */
	case 0xd0 ... 0xd3: /* shifts */
		return true;
	case 0xc6 ... 0xc7: /* mov, but not xabort and xbegin */
		return reading->group == 0;
	case 0xf6 ... 0xf7: /* test, not and neg, but not a division, which may trap */
		return reading->group < 4;
	case 0xfe ... 0xff: /* inc, dec and push, but not a call or a jump */
		return reading->group < 2 || (reading->opcode == 0xff && reading->group == 6);
	default:
		return reading->opcode / ESCAPED == 1 &&
		       memchr(escaped_moves, (uint8_t)reading->opcode, sizeof(escaped_moves));
	}
}

/* Whether it never goes on to the next instruction. */
static bool ends_flow(const struct reading *reading)
{
	switch (reading->opcode) {
	case 0xc2 ... 0xc3: /* returns */
	case 0xca ... 0xcb:
	case 0xcf:
	case 0xe9: /* jumps */
	case 0xeb:
	case 0xf4:	     /* hlt */
	case ESCAPED + 0x0b: /* ud2 */
		return true;
	default:
		return reading->opcode == 0xff && (reading->group == 4 || reading->group == 5);
	}
}

/* How far beyond its end a conditional jump leads; 0 for any other instruction. */
static int32_t branch_distance(const struct reading *reading)
{
	int32_t distance = 0;

	if (reading->opcode >> 4 == 7 || reading->opcode >> 2 == 0xe0 >> 2)
		return (int32_t)(int8_t)reading->bytes[reading->size - 1];
	if (reading->opcode >> 4 == (ESCAPED + 0x80) >> 4)
		memcpy(&distance, reading->bytes + reading->size - sizeof(distance),
		       sizeof(distance));
	return distance;
}

static struct instruction read_instruction(struct reading *reading, const uint8_t *code,
					   size_t size)
{
	size = MIN(size, (size_t)MAX_INSTRUCTION);
	*reading = (struct reading){0};
	memcpy(reading->bytes, code, size);
	read_prefixes(reading);

	char form = read_opcode(reading);
	size_t rip_at = strchr("mBZt", form) ? read_modrm(reading) : 0;

	reading->size += immediate_size(reading, form);
	if (form == 'x' || reading->size > size)
		return (struct instruction){0};
	return (struct instruction){(uint8_t)reading->size,
				    is_plain(reading) && !(rip_at && reading->short_address),
				    (uint8_t)rip_at};
}

struct instruction decode_instruction(const uint8_t *code, size_t size)
{
	struct reading reading;

	return read_instruction(&reading, code, size);
}

/* Data may follow a return or a jump, unless an earlier branch leads beyond it. */
static void decode_forwards(struct code_window *window, size_t offset)
{
	struct reading reading;
	int64_t reached = 0;

	while (offset < window->size) {
		window->at[offset] =
			read_instruction(&reading, window->bytes + offset, window->size - offset);
		if (!window->at[offset].size)
			return;
		offset += reading.size;
		if (branch_distance(&reading))
			reached = MAX(reached, (int64_t)offset + branch_distance(&reading));
		if (ends_flow(&reading) && reached < (int64_t)offset)
			return;
	}
}

/* Decodes from `first` on, until it is plain whether that leads to the known instruction. */
static void follow(const struct code_window *window, struct instruction *found, uint8_t *states,
		   size_t first, size_t known)
{
	size_t offset = first;

	while (offset < known && states[offset] == UNTRIED) {
		found[offset] = decode_instruction(window->bytes + offset, window->size - offset);
		if (!found[offset].size)
			break;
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
static void decode_backwards(struct code_window *window, size_t known)
{
	struct instruction found[CODE_WINDOW] = {0};
	uint8_t states[CODE_WINDOW] = {0};
	uint8_t passes[CODE_WINDOW] = {0};
	size_t starts = known < MAX_INSTRUCTION ? 0 : MAX_INSTRUCTION;
	uint8_t readings = 0;

	states[known] = LEADS_THERE;
	for (size_t first = 0; first < starts; first++) {
		follow(window, found, states, first, known);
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
	decode_backwards(window, key.known);
	decode_forwards(window, key.known);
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
