/*
 * Stacks, frames and symbols. They are too large to repeat in each block, so they
 * hold for an epoch of blocks. Each block says how many were defined before it:
 * after a loss, numbers still mean what they meant, and lost ones are unknown.
 */
#include "store/coder.h"

void code_frame(struct coder *coder, struct text_table *table, struct frame *frame)
{
	frame->func = code_text(coder, table, COLUMN_STACKS, frame->func);
	frame->file = code_text(coder, table, COLUMN_STACKS, frame->file);
	frame->module = code_text(coder, table, COLUMN_STACKS, frame->module);
	CODE_NUMBER(coder, COLUMN_STACKS, frame->addr);
	CODE_NUMBER(coder, COLUMN_STACKS, frame->func_offset);
	CODE_NUMBER(coder, COLUMN_STACKS, frame->late_id);
	if (frame->late_id)
		frame->late_id ^= coder->late_id_salt;
	CODE_NUMBER(coder, COLUMN_STACKS, frame->line);

	/* The language shares a number with the flags, where a reader that knows none ignores it.
	 */
	uint64_t kind =
		code_number(coder, COLUMN_STACKS, frame->flags | (uint64_t)frame->lang << 16);

	frame->flags = (uint16_t)kind;
	frame->lang = kind >> 16 < LANGUAGE_COUNT ? (uint16_t)(kind >> 16) : LANGUAGE_NATIVE;
}

static struct known_frame *find_frame(const struct coded_stacks *table, struct frame key)
{
	struct known_frame *known;

	if (!text_table_own(&table->symbols, &key.func) ||
	    !text_table_own(&table->symbols, &key.file) ||
	    !text_table_own(&table->symbols, &key.module))
		return NULL;
	HASH_FIND(hh, table->known_frames, &key, sizeof(key), known);
	return known;
}

static void write_frame(struct coder *coder, const struct frame *frame)
{
	struct coded_stacks *table = &coder->stacks;
	struct known_frame *known = find_frame(table, *frame);

	code_number(coder, COLUMN_STACKS, known ? REFERENCE_OLD + known->number : REFERENCE_NEW);
	if (known)
		return;
	weigh(coder, &table->symbols, 0);
	known = NEW(struct known_frame);
	known->frame = *frame;
	known->number = table->frame_count++;
	code_frame(coder, &table->symbols, &known->frame);
	HASH_ADD(hh, table->known_frames, frame, sizeof(known->frame), known);
}

static void read_frame(struct coder *coder, struct frame *frame)
{
	struct coded_stacks *table = &coder->stacks;
	uint64_t reference = code_number(coder, COLUMN_STACKS, 0);
	uint64_t number = reference - REFERENCE_OLD;

	if (reference == REFERENCE_NEW && weigh(coder, &table->symbols, 0)) {
		number = table->frame_count++;
		GROW(table->frames, table->frame_capacity, table->frame_count);
		code_frame(coder, &table->symbols, &table->frames[number]);
	}
	if (require(coder, number < table->frame_count))
		frame_copy(frame, &table->frames[number]);
}

static struct serial_slot *slot_of(const struct coder *coder, const struct stack *stack)
{
	return &coder->stacks.serials[stack->serial % SERIAL_SLOTS];
}

bool stack_is_defined(const struct coder *coder, const struct stack *stack)
{
	const struct serial_slot *slot = slot_of(coder, stack);

	return slot->serial == stack->serial && slot->scope == coder->stacks.epoch;
}

static void define_stack(struct coder *coder, const struct stack *given)
{
	struct coded_stacks *table = &coder->stacks;
	struct stack facts = given ? *given : (struct stack){0};

	CODE_NUMBER(coder, COLUMN_STACKS, facts.depth);
	CODE_SIGNED(coder, COLUMN_STACKS, facts.site);
	CODE_NUMBER(coder, COLUMN_STACKS, facts.truncated);
	facts.via = code_text(coder, &table->symbols, COLUMN_STACKS, facts.via);
	if (!require(coder, facts.depth <= STACK_MAX_DEPTH && facts.site >= -1 &&
				    facts.site < (int32_t)facts.depth) ||
	    !weigh(coder, &table->symbols, (size_t)facts.depth * FRAME_WEIGHT))
		return;
	if (given) {
		for (size_t i = 0; i < given->depth; i++)
			write_frame(coder, &given->frames[i]);
		*slot_of(coder, given) =
			(struct serial_slot){given->serial, table->stack_count++, table->epoch};
		return;
	}

	struct stack *stack = stack_new(facts.depth);

	stack->site = facts.site;
	stack->truncated = facts.truncated;
	stack->via = text_ref(facts.via);
	for (size_t i = 0; i < stack->depth && !coder->failed; i++)
		read_frame(coder, &stack->frames[i]);
	GROW(table->stacks, table->stack_capacity, table->stack_count + 1);
	table->stacks[table->stack_count++] = stack;
}

void code_stack(struct fields *fields, struct stack **stack, uint64_t *last)
{
	struct coder *coder = fields->coder;
	struct coded_stacks *table = &coder->stacks;
	uint64_t reference = REFERENCE_NONE;

	if (*stack)
		reference = stack_is_defined(coder, *stack)
				    ? REFERENCE_OLD + slot_of(coder, *stack)->number
				    : REFERENCE_NEW;
	reference = plain_field(fields, COLUMN_REFERENCES, reference, *last);
	if (reference == REFERENCE_NEW) {
		reference = REFERENCE_OLD + table->stack_count;
		define_stack(coder, *stack);
	}
	*last = reference;
	if (reference && !coder->writing &&
	    require(coder, reference - REFERENCE_OLD < table->stack_count))
		*stack = table->stacks[reference - REFERENCE_OLD];
}
