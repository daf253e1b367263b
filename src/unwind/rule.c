#include "unwind/rule.h"

#include <dwarf.h>

enum place { PLACE_UNDEFINED, PLACE_UNCHANGED, PLACE_SAVED, PLACE_CFA, PLACE_OTHER };

static bool fits(Dwarf_Word offset)
{
	return (int64_t)offset == (int32_t)offset;
}

/* Where the caller's value of a register is. libdw words each answer as an expression. */
static enum place place_of(Dwarf_Frame *frame, int number, int32_t *offset)
{
	Dwarf_Op room[3];
	Dwarf_Op *ops;
	size_t count;

	*offset = 0;
	if (dwarf_frame_register(frame, number, room, &ops, &count) != 0)
		return PLACE_OTHER;
	if (count == 0)
		return ops ? PLACE_UNDEFINED : PLACE_UNCHANGED;
	if (ops[0].atom != DW_OP_call_frame_cfa || count > 2)
		return PLACE_OTHER;
	if (count == 1)
		return PLACE_SAVED;
	if (ops[1].atom == DW_OP_stack_value)
		return PLACE_CFA;
	if (ops[1].atom != DW_OP_plus_uconst || !fits(ops[1].number))
		return PLACE_OTHER;
	*offset = (int32_t)ops[1].number;
	return PLACE_SAVED;
}

static bool read_cfa(struct unwind_rule *rule, Dwarf_Frame *frame, const struct machine *machine)
{
	Dwarf_Op *ops;
	size_t count;
	int32_t offset;
	enum place sp = place_of(frame, machine->sp, &offset);

	if (sp == PLACE_SAVED || sp == PLACE_OTHER || dwarf_frame_cfa(frame, &ops, &count) != 0 ||
	    count != 1 || ops->atom != DW_OP_bregx || ops->number >= machine->count ||
	    !fits(ops->number2))
		return false;
	rule->cfa_register = (uint8_t)ops->number;
	rule->cfa_offset = (int32_t)ops->number2;
	return true;
}

static bool read_saved(struct unwind_rule *rule, Dwarf_Frame *frame, const struct machine *machine)
{
	for (uint8_t number = 0; number < machine->count; number++) {
		if (number != machine->ra && !(machine->preserved >> number & 1))
			continue;

		int32_t offset;
		enum place place = place_of(frame, number, &offset);

		/* Undefined counts as unchanged: libdw says it of rbx where nothing is said. */
		if (place == PLACE_UNDEFINED || place == PLACE_UNCHANGED)
			continue;
		if (place != PLACE_SAVED)
			return false;
		rule->saved[rule->saved_count].number = number;
		rule->saved[rule->saved_count++].offset = offset;
	}
	return true;
}

static bool has_unknown_register(const Dwarf_Op *ops, size_t count, const struct machine *machine)
{
	for (size_t i = 0; i < count; i++)
		if ((ops[i].atom == DW_OP_regx || ops[i].atom == DW_OP_bregx) &&
		    ops[i].number >= machine->count)
			return true;
	return false;
}

/* libunwind asserts that there is a CFA, and indexes arrays by register numbers unchecked. */
static bool is_sound(Dwarf_Frame *frame, const struct machine *machine)
{
	Dwarf_Op room[3];
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(frame, &ops, &count) != 0 || !count ||
	    has_unknown_register(ops, count, machine))
		return false;
	for (int number = 0; number < machine->count; number++)
		if (dwarf_frame_register(frame, number, room, &ops, &count) != 0 ||
		    has_unknown_register(ops, count, machine))
			return false;
	return true;
}

struct unwind_rule rule_at(Dwarf_CFI *cfi, const struct machine *machine, uint64_t address)
{
	struct unwind_rule rule = {.kind = RULE_NONE};
	AUTO_FREE Dwarf_Frame *frame = NULL;
	int32_t offset;

	if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame) != 0)
		return rule;

	int ra = dwarf_frame_info(frame, NULL, NULL, &rule.signal_frame);

	if (ra < 0 || ra >= machine->count)
		return rule;
	if (place_of(frame, ra, &offset) == PLACE_UNDEFINED)
		rule.kind = RULE_OUTERMOST;
	else if (ra == machine->ra && !rule.signal_frame && read_cfa(&rule, frame, machine) &&
		 read_saved(&rule, frame, machine))
		rule.kind = RULE_OFFSETS;
	else if (is_sound(frame, machine))
		rule.kind = RULE_COMPLEX;
	return rule;
}
