/* A record of the account. It shares no column or guess with the others, so old readers skip it. */
#include "store/coder.h"

static void code_amount(struct coder *coder, int64_t *amount)
{
	CODE_NUMBER(coder, COLUMN_ACCOUNT, *amount);
	require(coder, *amount >= 0 && *amount < LIMIT_DURATION);
}

/* When reading, the bytes stay in the block. The last is a NUL. */
static void code_words(struct coder *coder, struct bytes *words)
{
	uint64_t size = code_number(coder, COLUMN_ACCOUNT, words->size);

	if (!size || !require(coder, size <= LIMIT_STRING) || (coder->writing && !words->data))
		return;
	*words = (struct bytes){code_bytes(coder, COLUMN_ACCOUNT, words->data, size),
				(uint32_t)size};
	require(coder, words->data && !words->data[size - 1]);
}

static void code_string(struct coder *coder, const char **string)
{
	struct bytes bytes = {0};

	if (coder->writing && **string)
		bytes = (struct bytes){(const uint8_t *)*string, (uint32_t)strlen(*string) + 1};
	code_words(coder, &bytes);
	*string = bytes.size && !coder->failed ? (const char *)bytes.data : "";
}

static void code_optional(struct coder *coder, const char **string)
{
	const char *text = *string ? *string : "";

	code_string(coder, &text);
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

/* Spelled out, since the readers that skip the record would miss a definition in the tables. */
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

	if (!own)
		return;
	CODE_SIGNED(coder, COLUMN_ACCOUNT, own->site);
	CODE_NUMBER(coder, COLUMN_ACCOUNT, own->truncated);
	code_name(coder, &own->via);
	require(coder, own->site >= -1 && own->site < (int32_t)depth);
	for (size_t i = 0; i < depth && !coder->failed; i++)
		code_plain_frame(coder, &own->frames[i]);
}

static void code_fact(struct coder *coder, struct event *event)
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

static void code_amounts(struct coder *coder, struct account_event *account)
{
	int64_t *const amounts[] = {
		&account->dur,	&account->running, &account->queued,	   &account->system,
		&account->held, &account->in_call, &account->major_faults, &account->disk_read,
	};

	CODE_NUMBER(coder, COLUMN_ACCOUNT, account->kind);
	for (size_t i = 0; i < ARRAY_SIZE(amounts); i++)
		code_amount(coder, amounts[i]);
	CODE_NUMBER(coder, COLUMN_ACCOUNT, account->file_kind);
	if (account->file_kind >= KIND_COUNT)
		account->file_kind = KIND_OTHER;
	code_string(coder, &account->path);
	code_string(coder, &account->endpoint);
	code_words(coder, &account->words);
}

bool code_account(struct coder *coder, struct event *event)
{
	struct guesses *last = &coder->last;
	uint64_t run = code_number(coder, COLUMN_ACCOUNT, coder->writing ? event->run->index : 0);

	event->ts = last->account_time =
		(int64_t)code_delta(coder, COLUMN_ACCOUNT, event->ts, last->account_time);
	event->pid = last->account_pid =
		(pid_t)code_delta(coder, COLUMN_ACCOUNT, event->pid, last->account_pid);
	event->tid = last->account_tid =
		(pid_t)code_delta(coder, COLUMN_ACCOUNT, event->tid, last->account_tid);
	code_amounts(coder, &event->account);
	if (event->account.kind == ACCOUNT_FACT)
		code_fact(coder, event);
	if (!require(coder, event->ts > -LIMIT_TIME && event->ts < LIMIT_TIME) || coder->writing)
		return false;
	/* The run is unknown if the blocks that declared it were lost. */
	HASH_FIND(hh, coder->runs, &run, sizeof(run), coder->event_run);
	if (!coder->event_run || event->account.kind >= ACCOUNT_KIND_COUNT)
		return false;
	event->run = &coder->event_run->run;
	return true;
}
