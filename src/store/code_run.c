/* Runs. Each block repeats their numbers, so that it reads the same when the first is lost. */
#include "store/coder.h"

static char *unknown(void)
{
	return xstrdup("unknown");
}

static char *code_string(struct coder *coder, const char *string)
{
	uint64_t size = code_number(coder, COLUMN_TEXTS, string ? strlen(string) + 1 : 0);

	if (!size || !require(coder, size <= LIMIT_STRING))
		return NULL;
	string = code_bytes(coder, COLUMN_TEXTS, string ? string : "", size - 1);
	return coder->writing || !string ? NULL : xstrndup(string, size - 1);
}

static void free_words(const char *const *words)
{
	for (size_t i = 0; words && words[i]; i++)
		free((char *)words[i]);
	free((void *)words);
}

/* Returns a copy when reading, and NULL when writing. */
static const char *const *code_words(struct coder *coder, const char *const *words)
{
	uint64_t count = 0;

	while (words && words[count])
		count++;
	CODE_NUMBER(coder, COLUMN_TEXTS, count);
	if (!require(coder, count <= LIMIT_WORDS))
		count = 0;

	char **copy = coder->writing ? NULL : xcalloc(count + 1, sizeof(*copy));

	for (size_t i = 0; i < count && !coder->failed; i++) {
		char *word = code_string(coder, words ? words[i] : NULL);

		if (copy && require(coder, word))
			copy[i] = word;
		else
			free(word);
	}
	return (const char *const *)copy;
}

/* When reading, `to` gets strings of its own, and none is NULL. */
static void code_strings(struct coder *coder, const struct run *from, struct run *to)
{
	const char *const given[] = {from->version, from->host, from->kernel, from->cwd};
	const char **places[] = {&to->version, &to->host, &to->kernel, &to->cwd};

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		char *string = code_string(coder, given[i]);

		*places[i] = string || coder->writing ? string : unknown();
	}
	to->command = code_words(coder, from->command);
	to->options = code_words(coder, from->options);
}

static void leave_undescribed(struct run *run)
{
	run->version = unknown();
	run->host = unknown();
	run->kernel = unknown();
	run->cwd = unknown();
	run->command = xcalloc(1, sizeof(char *));
	run->options = xcalloc(1, sizeof(char *));
}

static void free_strings(const struct run *run)
{
	free((char *)run->version);
	free((char *)run->host);
	free((char *)run->kernel);
	free((char *)run->cwd);
	free_words(run->command);
	free_words(run->options);
}

static void code_numbers(struct coder *coder, const struct run *from, struct run *to)
{
	const enum block_column column = COLUMN_CONTEXT;

	to->start = (int64_t)code_number(coder, column, from->start);
	to->utc_offset = (int32_t)code_delta(coder, column, from->utc_offset, 0);
	to->arch = code_number(coder, column, from->arch);
	to->pid = (pid_t)code_delta(coder, column, from->pid, 0);
	to->rank = (int32_t)code_delta(coder, column, from->rank, 0);
	to->flags = code_number(coder, column, from->flags);
	to->string_limit = code_number(coder, column, from->string_limit);
	to->stop_cost = (int64_t)code_number(coder, column, from->stop_cost);
	require(coder, (uint64_t)to->start < LIMIT_TIME && to->arch < ARCH_COUNT &&
			       (uint64_t)to->stop_cost < LIMIT_DURATION);
}

static void code_declaration(struct coder *coder, const struct run *from, struct coded_run *run)
{
	struct run coded = {0};

	code_numbers(coder, from, &coded);
	if (code_number(coder, COLUMN_CONTEXT, !run->described))
		code_strings(coder, from, &coded);
	else if (!coder->writing)
		leave_undescribed(&coded);
	run->described = true;
	run->block = coder->block;

	/* A sink may hold on to a run, so it never changes once announced. */
	if (run->announced || coder->failed) {
		free_strings(&coded);
		return;
	}
	free_strings(&run->run);
	run->run = coded;
}

/* NULL if the declaration is malformed. Later blocks must not find a run that has no contents. */
static struct coded_run *declare_run(struct coder *coder, const struct run *from, uint64_t number)
{
	AUTO_FREE struct coded_run *run = NEW(struct coded_run);

	run->number = number;
	code_declaration(coder, from, run);
	if (coder->failed)
		return NULL;
	HASH_ADD(hh, coder->runs, number, sizeof(run->number), run);
	return TAKE(run);
}

void code_run(struct coder *coder, const struct run *from)
{
	static const struct run blank;
	struct coded_run *run;

	if (!coder->writing)
		from = &blank;

	uint64_t number = code_number(coder, COLUMN_CONTEXT, from->index);

	if (!require(coder, number < LIMIT_RUNS))
		return;
	HASH_FIND(hh, coder->runs, &number, sizeof(number), run);
	if (!run)
		run = declare_run(coder, from, number);
	else if (run->block != coder->block)
		code_declaration(coder, from, run);
	coder->last.run = run;
}

void coder_forget_runs(struct coder *coder)
{
	for (struct coded_run *run = coder->runs; run; run = run->hh.next)
		run->described = false;
}

static void free_run(struct coded_run *run)
{
	free_strings(&run->run);
	free(run);
}

void coder_free_runs(struct coder *coder)
{
	HASH_RELEASE(coder->runs, free_run);
}
