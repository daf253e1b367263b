#include "unwind/interpreters/v8_deopt.h"

enum { MAGLEV_HEADER_SIZE = 16, MAX_OPERANDS = 9, FIRST_NON_JAVASCRIPT_OPCODE = 4 };

struct operation {
	uint64_t opcode;
	uint64_t operands[MAX_OPERANDS];
};

/* A translation may stand for runs of operations by those at the same places in an earlier one. */
struct translation_reader {
	const struct v8_opcodes *opcodes;
	struct cursor own, earlier;
	uint64_t lag;	  /* how many operations `earlier` is behind */
	uint64_t repeats; /* how many more come from `earlier` */
};

/*
 * After the count comes a word that tells whether entries have exits, and how wide their fields
 * are. An entry is the return offset, the exit's number and offset plus one, and some registers.
 */
bool v8_find_safepoint(struct cursor table, size_t count_offset, bool is_maglev, uint64_t offset,
		       struct v8_safepoint *safepoint)
{
	cursor_bytes(&table, count_offset);

	uint64_t count = cursor_le(&table, 4);
	uint64_t format = cursor_le(&table, 4);
	size_t registers_width = (format >> 1 & 7) + is_maglev;
	size_t offset_width = format >> 4 & 7;
	size_t number_width = format >> 7 & 7;

	if (is_maglev)
		cursor_bytes(&table, MAGLEV_HEADER_SIZE - count_offset - 8);
	for (; (format & 1) && offset_width && count && !table.failed; count--) {
		uint64_t return_offset = cursor_le(&table, offset_width);
		uint64_t number = cursor_le(&table, number_width);
		uint64_t exit_offset = cursor_le(&table, offset_width) - 1;

		if (number && !table.failed && (return_offset == offset || exit_offset == offset)) {
			*safepoint = (struct v8_safepoint){return_offset, number - 1};
			return true;
		}
		cursor_bytes(&table, registers_width);
	}
	return false;
}

/* The last opcode starts a run. So does each byte above it, which includes the run's length. */
static bool take_operation(struct cursor *input, const struct v8_opcodes *opcodes,
			   struct operation *operation)
{
	uint64_t count = strlen(opcodes->operands);
	uint64_t byte = cursor_le(input, 1);

	*operation = (struct operation){MIN(byte, count - 1), {byte - count}};
	for (int i = 0; byte < count && i < opcodes->operands[byte] - '0'; i++)
		operation->operands[i] = cursor_varint(input);
	return !input->failed;
}

static bool next_operation(struct translation_reader *reader, struct operation *operation)
{
	if (!reader->repeats) {
		if (!take_operation(&reader->own, reader->opcodes, operation))
			return false;
		if (operation->opcode != strlen(reader->opcodes->operands) - 1) {
			reader->lag++;
			return true;
		}
		reader->repeats = operation->operands[0];
	}
	for (; reader->lag; reader->lag--)
		take_operation(&reader->earlier, reader->opcodes, operation);
	return reader->repeats-- && take_operation(&reader->earlier, reader->opcodes, operation);
}

/* The lowest bit is the sign, and the others are the magnitude. */
static int64_t to_signed(uint64_t operand)
{
	return operand & 1 ? -(int64_t)(operand >> 1) : (int64_t)(operand >> 1);
}

/* It begins with how far back the earlier one is, and how many frames it has: all, and JavaScript.
 */
bool v8_read_translation(struct cursor translations, const struct v8_opcodes *opcodes,
			 uint64_t start, struct v8_translation *translation)
{
	struct translation_reader reader = {.opcodes = opcodes, .own = translations};
	struct operation operation;

	cursor_bytes(&reader.own, start);
	if (!next_operation(&reader, &operation) || operation.opcode - opcodes->first_begin > 1)
		return false;

	int64_t count = to_signed(operation.operands[2]);

	if (count < 1 || count > V8_MAX_INLINED)
		return false;
	if (operation.operands[0]) {
		reader.earlier = translations;
		cursor_bytes(&reader.earlier, start - operation.operands[0]);
	}
	for (translation->count = 0; translation->count < (size_t)count;) {
		if (!next_operation(&reader, &operation) ||
		    operation.opcode - opcodes->first_begin <= 1)
			return false;
		if (operation.opcode >= FIRST_NON_JAVASCRIPT_OPCODE)
			continue;
		translation->frames[translation->count].bytecode_offset =
			to_signed(operation.operands[0]);
		translation->frames[translation->count++].literal =
			to_signed(operation.operands[1]);
	}
	return true;
}
