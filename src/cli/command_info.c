/* replay --info: what was traced, where, when, and whether it is whole. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/output.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/outputs.h"

enum count {
	COUNT_EVENTS,
	COUNT_CALLS,
	COUNT_ERRORS,
	COUNT_PROCESSES,
	COUNT_THREADS,
	COUNT_SIGNALS,
	COUNT_PROBES,
	COUNT_GAPS,
	COUNT_KINDS,
};

static const char *const count_names[COUNT_KINDS] = {
	"events", "calls", "errors", "processes", "threads", "signals", "probes", "gaps",
};

struct task_seen {
	uint64_t key; /* the run's index, COUNT_PROCESSES or COUNT_THREADS, and the id */
	UT_hash_handle hh;
};

struct run_info {
	const struct run *run;
	int64_t duration;
	uint64_t counts[COUNT_KINDS];
	pid_t last_tid;
	bool ended;
};

struct info {
	struct sink sink;
	struct run_info *runs;
	size_t run_count, run_capacity;
	struct task_seen *tasks;
};

static void count_task(struct info *info, struct run_info *run, enum count sort, pid_t id)
{
	uint64_t key = ((uint64_t)run->run->index * COUNT_KINDS + sort) << 32 | (uint32_t)id;
	struct task_seen *task;

	HASH_FIND(hh, info->tasks, &key, sizeof(key), task);
	if (task)
		return;
	task = NEW(struct task_seen);
	task->key = key;
	HASH_ADD(hh, info->tasks, key, sizeof(key), task);
	run->counts[sort]++;
}

static int info_write(struct sink *sink, const struct event *event)
{
	struct info *info = container_of(sink, struct info, sink);

	info->run_count = MAX(info->run_count, (size_t)event->run->index + 1);
	GROW(info->runs, info->run_capacity, info->run_count);

	struct run_info *run = &info->runs[event->run->index];

	run->run = event->run;
	run->duration = MAX(run->duration, event_time(event) - event->run->shift);
	run->ended |= event->type == EVENT_END;
	run->counts[COUNT_EVENTS]++;
	run->counts[COUNT_CALLS] += event->type == EVENT_CALL;
	run->counts[COUNT_ERRORS] += event->type == EVENT_CALL && event->call.error;
	run->counts[COUNT_SIGNALS] += event->type == EVENT_SIGNAL;
	run->counts[COUNT_PROBES] += event->type == EVENT_PROBE;
	run->counts[COUNT_GAPS] += event->type == EVENT_GAP;
	if (event->tid && event->tid != run->last_tid) {
		count_task(info, run, COUNT_PROCESSES, event->pid);
		count_task(info, run, COUNT_THREADS, event->tid);
		run->last_tid = event->tid;
	}
	return 0;
}

struct integrity {
	const char *name, *meaning;
};

static struct integrity judge(const struct run_info *run, const struct trace_facts *facts)
{
	if (facts->cut_short)
		return (struct integrity){"cut short", "the end of the run is missing"};
	if (facts->damaged)
		return (struct integrity){"damaged", "some events are missing"};
	if (facts->starts_late || facts->ends_early || !run->ended)
		return (struct integrity){"partial", "intact, but not the whole run"};
	return (struct integrity){"whole", NULL};
}

static void put_start(struct buffer *out, int64_t start)
{
	time_t seconds = start / SECOND;
	struct tm parts = {0};
	char text[32];

	gmtime_r(&seconds, &parts);
	buffer_put(out, text, strftime(text, sizeof(text), "%FT%T", &parts));
	buffer_printf(out, ".%09" PRId64 "Z", start % SECOND);
}

static void put_text(struct buffer *out, const char *label, const char *text)
{
	buffer_printf(out, "%-10s ", label);
	escape_terminal(out, text, strlen(text));
	buffer_putc(out, '\n');
}

/* Quoted as for a shell, so that the words can be told apart. */
static void put_words(struct buffer *out, const char *label, const char *const *words)
{
	AUTO_BUFFER struct buffer line = {0};

	for (const char *const *word = words; *word; word++) {
		bool quoted = !**word || strpbrk(*word, " \t\n'\"\\$`|&;<>()*?[]{}#~!");

		buffer_puts(&line, word == words ? "" : " ");
		buffer_puts(&line, quoted ? "'" : "");
		for (const char *next = *word; *next; next++) {
			if (*next == '\'')
				buffer_puts(&line, "'\\'");
			buffer_putc(&line, *next);
		}
		buffer_puts(&line, quoted ? "'" : "");
	}
	put_text(out, label, *words ? buffer_string(&line) : "unknown");
}

static const char *redaction_of(const struct run *run)
{
	return run->flags & RUN_REDACTED_NAMES	? "names"
	       : run->flags & RUN_REDACTED_DATA ? "data"
						: NULL;
}

/* What someone who is given the trace can learn from it. */
static void put_contents(struct buffer *out, const struct run *run)
{
	buffer_puts(out, "holds      ");
	if (run->flags & RUN_REDACTED_NAMES)
		buffer_puts(out, "no data or arguments, and its names are replaced");
	else if (run->flags & RUN_REDACTED_DATA)
		buffer_puts(out, "paths and addresses, but no data or arguments");
	else if (run->string_limit)
		buffer_printf(out, "paths, addresses, arguments, and up to %u bytes of each buffer",
			      run->string_limit);
	else
		buffer_puts(out, "paths, addresses and arguments, but no buffers");
	buffer_puts(out, run->flags & RUN_STACKS ? "; stacks\n" : "\n");
}

static void put_as_text(struct buffer *out, const struct run_info *info,
			const struct trace_facts *facts)
{
	const struct run *run = info->run;
	struct integrity integrity = judge(info, facts);

	put_text(out, "trace", facts->name);
	put_words(out, "command", run->command);
	put_text(out, "directory", run->cwd);
	buffer_printf(out, "pid        %d%s\n", run->pid,
		      run->flags & RUN_ATTACHED ? " (attached)" : "");
	put_text(out, "host", run->host);
	if (run->rank != NONE)
		buffer_printf(out, "rank       %d\n", run->rank);
	put_text(out, "kernel", run->kernel);
	put_text(out, "arch", arch_name(run->arch));
	buffer_puts(out, "start      ");
	put_start(out, run->start);
	buffer_putc(out, '\n');
	put_text(out, "duration", show_time(info->duration).text);
	for (size_t i = 0; i < COUNT_KINDS; i++) {
		if (info->counts[i] || i <= COUNT_THREADS)
			put_text(out, count_names[i], show_count(info->counts[i]).text);
	}
	put_text(out, "iotrace", run->version);
	put_words(out, "options", run->options);
	put_contents(out, run);
	buffer_printf(out, "size       %s", show_size(facts->size).text);
	if (facts->blocks)
		buffer_printf(out, " in %s block%s", show_count(facts->blocks).text,
			      facts->blocks == 1 ? "" : "s");
	else
		buffer_puts(out, " of text");
	if (facts->parts > 1)
		buffer_printf(out, " and %s parts", show_count(facts->parts).text);
	buffer_printf(out, "\nintegrity  %s", integrity.name);
	if (integrity.meaning)
		buffer_printf(out, ": %s", integrity.meaning);
	buffer_putc(out, '\n');
}

static void put_as_json(struct buffer *out, const struct run_info *info,
			const struct trace_facts *facts)
{
	const struct run *run = info->run;
	struct integrity integrity = judge(info, facts);

	buffer_puts(out, "{\"type\":\"info\"");
	json_string(out, "trace", facts->name);
	json_words(out, "command", run->command);
	json_string(out, "cwd", run->cwd);
	buffer_printf(out, ",\"pid\":%d,\"attached\":%s", run->pid,
		      run->flags & RUN_ATTACHED ? "true" : "false");
	json_string(out, "host", run->host);
	if (run->rank != NONE)
		buffer_printf(out, ",\"rank\":%d", run->rank);
	json_string(out, "kernel", run->kernel);
	json_string(out, "arch", arch_name(run->arch));
	buffer_puts(out, ",\"start\":\"");
	put_start(out, run->start);
	buffer_printf(out, "\",\"duration\":%" PRId64, info->duration);
	for (size_t i = 0; i < COUNT_KINDS; i++)
		buffer_printf(out, ",\"%s\":%" PRIu64, count_names[i], info->counts[i]);
	json_string(out, "version", run->version);
	json_words(out, "options", run->options);
	buffer_printf(out, ",\"string_limit\":%u,\"stacks\":%s", run->string_limit,
		      run->flags & RUN_STACKS ? "true" : "false");
	json_string(out, "redacted", redaction_of(run));
	buffer_printf(out, ",\"size\":%" PRIu64 ",\"blocks\":%" PRIu64 ",\"parts\":%" PRIu64,
		      facts->size, facts->blocks, facts->parts);
	json_string(out, "integrity", integrity.name);
	buffer_printf(out, ",\"whole\":%s}\n", integrity.meaning ? "false" : "true");
}

static int describe(struct inputs *inputs, struct output *output, bool json)
{
	struct info info = {.sink.write = info_write};
	int status = inputs_run(inputs, &info.sink);

	for (size_t i = 0; i < info.run_count && status != STATUS_FAILED; i++) {
		struct trace_facts facts = inputs_facts(inputs, info.runs[i].run);

		buffer_puts(&output->buffer, i && !json ? "\n" : "");
		(json ? put_as_json : put_as_text)(&output->buffer, &info.runs[i], &facts);
		if (output_commit(output) < 0)
			status = STATUS_FAILED;
	}
	HASH_RELEASE(info.tasks, free);
	free(info.runs);
	return status;
}

int command_info(struct options *options)
{
	struct planned_output planned;
	struct output output;

	if (plan_single_output(&planned, options, "--info") < 0)
		return STATUS_USAGE;

	AUTO_FREE char *name = planned.name;
	struct inputs *inputs = inputs_open(options, options->operands, options->operand_count);
	int status = STATUS_FAILED;

	if (inputs && output_open(&output, name, options->append ? OUTPUT_APPEND : 0) == 0) {
		status = describe(inputs, &output, planned.format == FORMAT_JSON);
		if (output_close(&output) < 0)
			status = STATUS_FAILED;
	}
	inputs_close(inputs);
	return status;
}
