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

void code_account_string(struct coder *coder, const char **string)
{
	struct bytes bytes = {0};

	if (coder->writing && **string)
		bytes = (struct bytes){(const uint8_t *)*string, (uint32_t)strlen(*string) + 1};
	code_words(coder, &bytes);
	*string = bytes.size && !coder->failed ? (const char *)bytes.data : "";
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
	code_account_string(coder, &account->path);
	code_account_string(coder, &account->endpoint);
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
