#include "redact/redact.h"

#include "redact/arguments.h"
#include "redact/objects.h"

struct redactor {
	struct sink sink;
	struct sink *next;
	struct twins twins;
	struct argument_redactor arguments;

	/* What the present event points to, until it is sent. */
	const struct run *original_run;
	struct text **texts;
	struct file **files;
	struct inner_fd *inner_fds;
	struct fact fact;
	size_t text_count, text_capacity, file_count, file_capacity, inner_fd_capacity;
};

static struct redactor *redactor_of(struct sink *sink)
{
	return container_of(sink, struct redactor, sink);
}

/* Takes over the reference, for as long as the event lasts. */
static struct text *hold(struct redactor *redactor, struct text *text)
{
	GROW(redactor->texts, redactor->text_capacity, redactor->text_count + 1);
	return redactor->texts[redactor->text_count++] = text;
}

static void release_held(struct redactor *redactor)
{
	while (redactor->text_count)
		text_unref(redactor->texts[--redactor->text_count]);
	while (redactor->file_count)
		file_unref(redactor->files[--redactor->file_count]);
}

static void replace_file(struct redactor *redactor, struct file **file)
{
	GROW(redactor->files, redactor->file_capacity, redactor->file_count + 1);
	*file = redactor->files[redactor->file_count++] =
		twin_of_file(&redactor->twins, redactor->original_run, *file);
}

static void replace_word(struct redactor *redactor, struct text **word)
{
	if (redactor->arguments.names)
		*word = hold(redactor,
			     pseudonym_of(redactor->arguments.names, pseudonym_put_word, *word));
}

static const char *replace_string(struct redactor *redactor, pseudonym_writer *put,
				  const char *string)
{
	if (!redactor->arguments.names)
		return string;
	return hold(redactor,
		    pseudonym_of(redactor->arguments.names, put, hold(redactor, text_from(string))))
		->data;
}

static void redact_call(struct redactor *redactor, struct call_event *call)
{
	redact_arguments(&redactor->arguments, call);
	if (!redactor->twins.options.level)
		return;
	for (size_t i = 0; i < call->row->arg_count; i++)
		replace_file(redactor, &call->args[i].file);
	replace_file(redactor, &call->source.file);
	replace_file(redactor, &call->target.file);
	replace_file(redactor, &call->result);
	for (size_t i = 0; i < call->inner_fd_count; i++) {
		GROW(redactor->inner_fds, redactor->inner_fd_capacity, i + 1);
		redactor->inner_fds[i] = call->inner_fds[i];
		replace_file(redactor, &redactor->inner_fds[i].file);
	}
	call->inner_fds = redactor->inner_fds;
}

/* -s does not shorten a probe's strings, unless it is 0. */
static void redact_probe(struct redactor *redactor, struct probe_event *probe)
{
	replace_word(redactor, &probe->provider);
	replace_word(redactor, &probe->name);
	for (size_t i = 0; i < probe->arg_count && !redactor->twins.options.string_limit; i++)
		probe->args[i].string = NULL;
}

static void replace_comm(struct redactor *redactor, const char **comm)
{
	if (*comm)
		*comm = hold(redactor,
			     twin_of_comm(&redactor->twins, hold(redactor, text_from(*comm))))
				->data;
}

static bool redact_fact(struct redactor *redactor, struct account_event *account)
{
	struct fact *fact = &redactor->fact;

	*fact = *account->fact;
	account->fact = fact;
	if (fact->path)
		fact->path = replace_string(redactor, pseudonym_put_path, fact->path);
	if (fact->other_path)
		fact->other_path = replace_string(redactor, pseudonym_put_path, fact->other_path);
	if (fact->endpoint)
		fact->endpoint = replace_string(redactor, pseudonym_put_endpoint, fact->endpoint);
	replace_comm(redactor, &fact->comm);
	replace_comm(redactor, &fact->other_comm);
	return !fact->output || redactor->twins.options.string_limit;
}

/* False if nothing of it may stay. */
static bool redact_account(struct redactor *redactor, struct account_event *account)
{
	if (account->fact)
		return redact_fact(redactor, account);
	if (!redactor->twins.options.level)
		return true;
	account->path = replace_string(redactor, pseudonym_put_path, account->path);
	account->endpoint = replace_string(redactor, pseudonym_put_endpoint, account->endpoint);
	if (account->kind == ACCOUNT_ARGV && account->words.size) {
		const char *words = (const char *)account->words.data;
		struct text *first =
			hold(redactor, text_new(words, strnlen(words, account->words.size)));
		struct text *program = hold(redactor, twin_of_program(&redactor->twins, first));

		account->words = (struct bytes){(const uint8_t *)program->data, program->size + 1};
	}
	return account->kind != ACCOUNT_TITLE;
}

/* No `default`, so that the compiler asks what a new type of event may give away. */
static bool redact_contents(struct redactor *redactor, struct event *event, struct frame *name)
{
	switch (event->type) {
	case EVENT_CALL:
	case EVENT_PENDING:
		redact_call(redactor, &event->call);
		break;
	case EVENT_EXEC:
		event->exec.path = hold(redactor, twin_of_path(&redactor->twins, event->exec.path));
		break;
	case EVENT_PROBE:
		redact_probe(redactor, &event->probe);
		break;
	case EVENT_GAP:
		/* The reason may name the trace's own files. */
		if (redactor->arguments.names && event->gap.kind == GAP_DAMAGED)
			event->gap.reason = "part of the trace was damaged or missing";
		break;
	case EVENT_NAME:
		twin_of_frame(&redactor->twins, name, &event->name);
		event->name = *name;
		return !redactor->twins.options.drops_stacks;
	case EVENT_ACCOUNT:
		return redact_account(redactor, &event->account);
	case EVENT_HEADER:
	case EVENT_SPAWN:
	case EVENT_EXIT:
	case EVENT_SIGNAL:
	case EVENT_END:
	case EVENT_TYPE_COUNT:
		break;
	}
	return true;
}

static int redact_write(struct sink *sink, const struct event *original)
{
	struct redactor *redactor = redactor_of(sink);
	struct twins *twins = &redactor->twins;
	struct event event = *original;
	struct frame name = {0};
	int result = 0;

	redactor->original_run = original->run;
	event.run = twin_of_run(twins, original->run);
	event.comm = hold(redactor, twin_of_comm(twins, event.comm));
	event.tag = hold(redactor, twin_of_tag(twins, original->run, event.tag));
	event.stack = twins->options.drops_stacks ? NULL : twin_of_stack(twins, event.stack);
	if (redact_contents(redactor, &event, &name))
		result = redactor->next->write(redactor->next, &event);
	frame_deinit(&name);
	stack_unref(event.stack);
	release_held(redactor);
	return result;
}

static int redact_flush(struct sink *sink, enum flush_reason reason)
{
	return sink_flush(redactor_of(sink)->next, reason);
}

static int redact_finish(struct sink *sink)
{
	AUTO_FREE struct redactor *redactor = redactor_of(sink);
	int result = redactor->next->finish(redactor->next);

	twins_deinit(&redactor->twins);
	argument_redactor_deinit(&redactor->arguments);
	free(redactor->texts);
	free(redactor->files);
	free(redactor->inner_fds);
	return result;
}

struct sink *redact_sink_new(const struct redact_options *options, struct sink *next)
{
	struct redactor *redactor = NEW(struct redactor);

	redactor->sink = (struct sink){redact_write, redact_flush, redact_finish};
	redactor->next = next;
	redactor->twins.options = *options;
	if (options->level)
		redactor->twins.options.string_limit = 0;
	redactor->arguments.string_limit = redactor->twins.options.string_limit;
	redactor->arguments.drops_data = options->level;
	redactor->arguments.names = options->level == REDACT_NAMES ? &redactor->twins.names : NULL;
	return &redactor->sink;
}
