#include "capture/probe/operand.h"

#include <ctype.h>
#include <errno.h>

#include "base/match.h"

#define SYMBOL_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.$"

enum { PAGE_BITS = 0xfff, MAX_SHIFT = 4 };

struct parser {
	const char *next;
	const struct image *image;
	struct operand *operand;
};

static bool take(struct parser *parser, const char *token)
{
	parser->next += strspn(parser->next, " ");
	if (!has_prefix(parser->next, token))
		return false;
	parser->next += strlen(token);
	return true;
}

static bool take_number(struct parser *parser, uint64_t *number)
{
	char *end;

	take(parser, "#");
	if (!isdigit((unsigned char)parser->next[*parser->next == '-']))
		return false;
	errno = 0;
	*number = strtoull(parser->next, &end, 0);
	parser->next = end;
	return !errno;
}

static char *take_word(struct parser *parser)
{
	char *word = xstrndup(parser->next, strspn(parser->next, SYMBOL_BYTES));

	parser->next += strlen(word);
	return word;
}

static bool take_register(struct parser *parser, struct operand_register *found)
{
	enum arch arch = parser->image->arch;

	if (!take(parser, arch == ARCH_AARCH64 ? "" : "%"))
		return false;

	AUTO_FREE char *name = take_word(parser);

	return names_find_register(arch, name, found);
}

static bool take_symbol(struct parser *parser, uint64_t *value)
{
	AUTO_FREE char *name = take_word(parser);

	if (parser->operand->relocated || !names_find_symbol(parser->image, name, value))
		return false;
	if (!take(parser, "@GOTOFF")) {
		parser->operand->relocated = true;
		return true;
	}

	uint64_t table = image_dynamic(parser->image, DT_PLTGOT);

	if (!table && !names_find_symbol(parser->image, "_GLOBAL_OFFSET_TABLE_", &table))
		return false;
	*value -= table;
	return true;
}

/* "8", "40+name", "name-4". */
static bool take_sum(struct parser *parser)
{
	do {
		uint64_t term;

		if (!take_number(parser, &term) && !take_symbol(parser, &term))
			return false;
		parser->operand->constant += term;
	} while (take(parser, "+") || *parser->next == '-');
	return true;
}

/* After the "(" of "(BASE,INDEX,SCALE)". */
static bool take_x86_address(struct parser *parser)
{
	struct operand *operand = parser->operand;
	uint64_t scale = 1;

	if (take(parser, "%rip)"))
		return operand->relocated;
	if (*parser->next != ',' && !take_register(parser, &operand->base))
		return false;
	if (take(parser, ",") && (!take_register(parser, &operand->index) ||
				  (take(parser, ",") && !take_number(parser, &scale))))
		return false;
	operand->scale = (uint8_t)scale;
	return scale <= 8 && take(parser, ")");
}

static enum operand_kind take_x86(struct parser *parser)
{
	struct operand *operand = parser->operand;

	if (take(parser, "$"))
		return take_sum(parser) ? OPERAND_VALUE : OPERAND_UNKNOWN;
	if (*parser->next == '%') {
		/* Of a pair of registers, the note names one. */
		bool fits = operand->size <= arch_word_size(parser->image->arch);

		return fits && take_register(parser, &operand->base) ? OPERAND_VALUE
								     : OPERAND_UNKNOWN;
	}
	if (*parser->next != '(' && !take_sum(parser))
		return OPERAND_UNKNOWN;
	return !take(parser, "(") || take_x86_address(parser) ? OPERAND_MEMORY : OPERAND_UNKNOWN;
}

/* After the "[BASE," of an address: "16", "#:lo12:name", "x1", "x1, lsl 3", "w1, sxtw". */
static bool take_aarch64_offset(struct parser *parser)
{
	struct operand *operand = parser->operand;
	uint64_t shift = 0;

	if (take_number(parser, &operand->constant))
		return true;
	if (take(parser, ":lo12:")) {
		bool known = take_sum(parser);

		operand->constant &= PAGE_BITS;
		operand->relocated = false;
		return known;
	}
	if (!take_register(parser, &operand->index))
		return false;
	if (take(parser, ",")) {
		operand->index.is_signed = take(parser, "sxtw") || take(parser, "sxtx");
		if (!operand->index.is_signed && !take(parser, "lsl") && !take(parser, "uxtw"))
			return false;
		if (*parser->next != ']' && (!take_number(parser, &shift) || shift > MAX_SHIFT))
			return false;
	}
	operand->scale = (uint8_t)(1U << shift);
	return true;
}

static enum operand_kind take_aarch64(struct parser *parser)
{
	struct operand *operand = parser->operand;

	if (!take(parser, "["))
		return take_number(parser, &operand->constant) ||
				       take_register(parser, &operand->base)
			       ? OPERAND_VALUE
			       : OPERAND_UNKNOWN;
	if (!take_register(parser, &operand->base) ||
	    (take(parser, ",") && !take_aarch64_offset(parser)))
		return OPERAND_UNKNOWN;
	return take(parser, "]") ? OPERAND_MEMORY : OPERAND_UNKNOWN;
}

/* The oldest notes give no size. A floating-point one, "8f@", is not understood. */
static bool take_size(struct parser *parser)
{
	struct operand *operand = parser->operand;
	const char *digit = parser->next + (*parser->next == '-');

	operand->size = (uint8_t)arch_word_size(parser->image->arch);
	operand->is_signed = true;
	if (!strchr(parser->next, '@'))
		return true;
	if (!strchr("1248", *digit) || digit[1] != '@')
		return false;
	operand->size = (uint8_t)(*digit - '0');
	operand->is_signed = digit != parser->next;
	parser->next = digit + 2;
	return true;
}

static struct operand parse_operand(const char *text, const struct image *image)
{
	struct operand operand = {0};
	struct parser parser = {text, image, &operand};

	if (take_size(&parser))
		operand.kind =
			image->arch == ARCH_AARCH64 ? take_aarch64(&parser) : take_x86(&parser);
	return *parser.next ? (struct operand){0} : operand;
}

/* A blank ends an operand, unless it is inside brackets. */
static size_t operand_length(const char *text)
{
	size_t length = 0;

	for (bool inside = false; text[length] && (inside || text[length] != ' '); length++)
		if (strchr("([])", text[length]))
			inside = strchr("([", text[length]);
	return length;
}

size_t operands_parse(const char *text, const struct image *image,
		      struct operand operands[PROBE_MAX_ARGS])
{
	size_t count = 0;

	for (text += strspn(text, " "); *text && count < PROBE_MAX_ARGS;
	     text += strspn(text, " ")) {
		AUTO_FREE char *word = xstrndup(text, operand_length(text));

		operands[count++] = parse_operand(word, image);
		text += strlen(word);
	}
	return count;
}

static uint64_t register_value(struct operand_register which, struct cursor registers)
{
	cursor_bytes(&registers, which.offset);

	uint64_t value = cursor_le(&registers, which.width);

	return which.is_signed ? (uint64_t)sign_extend(value, which.width) : value;
}

uint64_t operand_sum(const struct operand *operand, struct cursor registers, uint64_t bias)
{
	return operand->constant + (operand->relocated ? bias : 0) +
	       register_value(operand->base, registers) +
	       register_value(operand->index, registers) * operand->scale;
}
