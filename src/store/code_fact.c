/*
 * The fact in a record of the account. Its stack is spelled out: a definition in the shared
 * tables would be missed by the readers that skip the record.
 */
#include "store/coder.h"

static void code_optional(struct coder *coder, const char **string)
{
	const char *text = *string ? *string : "";

	code_account_string(coder, &text);
	*string = *text ? text : NULL;
}

static void code_name(struct coder *coder, struct text **name)
{
	const char *string = *name ? (*name)->data : NULL;

	code_optional(coder, &string);
	if (!coder->writing && string)
		*name = text_from(string);
}

static void code_plain_frame(struct coder *coder, struct frame *frame)
{
	code_name(coder, &frame->func);
	code_name(coder, &frame->file);
	code_name(coder, &frame->module);
	CODE_NUMBER(coder, COLUMN_ACCOUNT, frame->addr);
	CODE_NUMBER(coder, COLUMN_ACCOUNT, frame->func_offset);
	CODE_NUMBER(coder, COLUMN_ACCOUNT, frame->late_id);
	CODE_NUMBER(coder, COLUMN_ACCOUNT, frame->line);
	CODE_NUMBER(coder, COLUMN_ACCOUNT, frame->flags);
	CODE_NUMBER(coder, COLUMN_ACCOUNT, frame->lang);
	if (frame->late_id)
		frame->late_id ^= coder->late_id_salt;
	if (frame->lang >= LANGUAGE_COUNT)
		frame->lang = LANGUAGE_NATIVE;
}

static void code_plain_stack(struct coder *coder, struct stack **stack)
{
	uint64_t depth = code_number(coder, COLUMN_ACCOUNT, *stack ? (*stack)->depth : 0);

	if (!depth || !require(coder, depth <= STACK_MAX_DEPTH))
		return;
	if (!coder->writing) {
		stack_unref(coder->fact_stack);
		*stack = coder->fact_stack = stack_new(depth);
	}

	struct stack *own = *stack;

	CODE_SIGNED(coder, COLUMN_ACCOUNT, own->site);
	CODE_NUMBER(coder, COLUMN_ACCOUNT, own->truncated);
	code_name(coder, &own->via);
	require(coder, own->site >= -1 && own->site < (int32_t)depth);
	for (size_t i = 0; i < depth && !coder->failed; i++)
		code_plain_frame(coder, &own->frames[i]);
}

void code_fact(struct coder *coder, struct event *event)
{
	struct fact *fact = &coder->fact;
	const char **const texts[] = {
		&fact->label,	 &fact->detail, &fact->path,	   &fact->other_path,
		&fact->endpoint, &fact->comm,	&fact->other_comm, &fact->output,
	};

	*fact = coder->writing ? *event->account.fact : (struct fact){0};
	CODE_NUMBER(coder, COLUMN_ACCOUNT, fact->kind);
	for (size_t i = 0; i < FACT_NUMBERS; i++)
		CODE_SIGNED(coder, COLUMN_ACCOUNT, fact->numbers[i]);
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		code_optional(coder, texts[i]);
	code_plain_stack(coder, &event->stack);
	event->account.fact = fact;
}
