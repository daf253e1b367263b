#include "import/import.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/heap.h"
#include "base/input_file.h"
#include "base/units.h"
#include "import/dispatch.h"

enum { PROGRESS_LINES = 1 << 14, SURVEYED_FILES = 8, MOST_FLAGS = 8 };

struct import {
	struct import_options options;
	struct log_names names; /* by pid */
	struct log_file *files; /* one for each name */
	struct log_survey survey;
	struct leftovers leftovers;
	struct import_facts facts;
	uint64_t total_size;
	const char *flags[MOST_FLAGS];
	struct dispatcher dispatcher;
	struct sink
		relay; /* the emitter would finish a sink that fails, which is the caller's to do */
	struct sink *sink;
};

static int open_file(struct import *import, struct log_file *file)
{
	struct log_name *name = &import->names.logs[file - import->files];

	if (file->input.fd < 0)
		file->input.fd = name->fd >= 0 ? take_fd(&name->fd) : input_file_open(name->path);
	return file->input.fd < 0 ? fail("cannot read %s: %m; check it, and ulimit -n", name->path)
				  : 0;
}

static int compare_names(const void *left, const void *right)
{
	const struct log_name *a = left, *b = right;

	return (a->tid > b->tid) - (a->tid < b->tid);
}

static int check_names(struct log_names *names)
{
	if (names->other)
		return fail(
			"cannot read the text %s together with %s; give traces, or one strace log",
			names->logs[0].path, names->other);
	qsort(names->logs, names->count, sizeof(*names->logs), compare_names);
	for (size_t i = 1; i < names->count; i++)
		if (!names->logs[i - 1].tid || names->logs[i - 1].tid == names->logs[i].tid)
			return fail(
				"%s and %s are not the files of one strace -ff; give one log at a time",
				names->logs[i - 1].path, names->logs[i].path);
	return 0;
}

static int survey_files(struct import *import)
{
	struct log_survey *survey = &import->survey;
	const char *name = import->facts.name;

	for (size_t i = 0; i < import->names.count && (i < SURVEYED_FILES || !survey->calls); i++) {
		struct log_file *file = &import->files[i];

		if (open_file(import, file) < 0)
			return -1;
		survey_add(survey, &file->input);
		if (file->input.failed)
			return -1;
	}
	if (survey->calls)
		return 0;
	if (survey->has_summary)
		return fail(
			"%s has only the table of strace -c, and no calls; run strace without -c",
			name);
	return fail(
		"%s is text, not a binary trace, and no line in its first MiB is a call as strace "
		"writes it; record with iotrace -o NAME.bin, or strace -f -y -T -o NAME.log",
		name);
}

struct import *import_open(struct log_names *names, const struct import_options *options)
{
	struct import *import = NEW(struct import);
	int result = check_names(names);

	import->options = *options;
	import->names = *names;
	*names = (struct log_names){0};
	import->files = xcalloc(import->names.count, sizeof(*import->files));
	for (size_t i = 0; i < import->names.count; i++) {
		const struct log_name *name = &import->names.logs[i];
		bool standard = strcmp(name->path, "-") == 0;

		import->files[i] = (struct log_file){
			.input = {.name = standard ? "standard input" : name->path, .fd = -1},
			.tid = name->tid,
			.survey = &import->survey,
			.leftovers = &import->leftovers,
		};
		import->total_size += name->size;
	}
	import->facts = (struct import_facts){.name = import->files[0].input.name,
					      .files = import->names.count};
	if (result == 0 && import_reads(import, "-"))
		result = fail("standard output is the log; send it to another file");
	if (result < 0 || survey_files(import) < 0)
		import_close(TAKE(import));
	return import;
}

bool import_reads(const struct import *import, const char *path)
{
	struct stat status;

	if (!stat_output(path, &status))
		return false;
	for (size_t i = 0; i < import->names.count; i++)
		if (import->names.logs[i].device == status.st_dev &&
		    import->names.logs[i].inode == status.st_ino)
			return true;
	return false;
}

static bool follows(void *context, pid_t child)
{
	const struct import *import = context;

	return import->survey.has_pids ||
	       bsearch(&(struct log_name){.tid = child}, import->names.logs, import->names.count,
		       sizeof(struct log_name), compare_names);
}

static int relay_write(struct sink *relay, const struct event *event)
{
	struct sink *sink = container_of(relay, struct import, relay)->sink;

	return sink->write(sink, event);
}

static int relay_finish(UNUSED struct sink *relay)
{
	return 0;
}

/* The run's `options` are the flags of strace that the log shows. */
static void list_flags(struct import *import, bool follow)
{
	static const char *const clocks[] = {
		[TIME_OF_DAY] = "-tt", [TIME_EPOCH] = "-ttt", [TIME_RELATIVE] = "-r"};
	const struct log_survey *survey = &import->survey;
	const char *flags[] = {"strace", follow ? "-f" : NULL, clocks[survey->clock],
			       survey->has_durations ? "-T" : NULL,
			       survey->has_stacks ? "-k" : NULL};

	for (size_t i = 0, count = 0; i < ARRAY_SIZE(flags); i++)
		if (flags[i])
			import->flags[count++] = flags[i];
}

static void start_run(struct import *import, const struct log_file *first)
{
	static const char *const no_words[] = {NULL};
	const struct log_survey *survey = &import->survey;
	struct log_run *run = &import->dispatcher.run;
	struct emitter *emitter = &run->pipeline.emitter;
	bool follow = survey->has_pids || import->names.count > 1;

	list_flags(import, follow);
	log_view_init(&run->view);
	run->has_exit_lines = survey->has_exits;
	run->may_hide_moves = !survey_has_all_calls(survey);
	run->shows_seeks = survey->has_seeks || import->options.trusted;
	run->follows = follows;
	run->owner = import;
	run->now = emitter->start = survey->first_time;
	import->relay = (struct sink){.write = relay_write, .finish = relay_finish};
	emitter->sink = &import->relay;
	emitter->run = (struct run){
		.start = survey->first_time,
		.version = PACKAGE_VERSION,
		.host = "unknown",
		.kernel = "unknown",
		.cwd = survey->cwd ? survey->cwd : "unknown",
		.command = survey->command ? (const char *const *)survey->command : no_words,
		.options = import->flags,
		.arch = survey->arch,
		.pid = first->tid ? first->tid : survey->first_pid,
		.rank = NONE,
		.flags = (follow ? RUN_FOLLOW : 0) | (survey->has_stacks ? RUN_STACKS : 0),
		.string_limit = survey->string_limit,
	};
	emitter_start(emitter);
}

static bool comes_before(const void *left, const void *right)
{
	const struct log_file *a = left, *b = right;

	return a->now != b->now ? a->now < b->now : a < b;
}

/* Finds when one of several files begins. It is opened again when its turn comes. */
static int find_beginning(struct import *import, struct log_file *file)
{
	struct leftovers ignored = {0};
	struct log_file first = {.survey = file->survey, .leftovers = &ignored, .now = file->now};

	if (open_file(import, file) < 0)
		return -1;
	first.input = file->input;
	log_file_next(&first);
	file->now = first.now;
	file->midnight = first.midnight;
	file->input = (struct log_input){.name = file->input.name, .fd = -1};
	log_file_close(&first);
	free(ignored.first);
	return 0;
}

static void count_progress(struct import *import, const struct log_file *file, uint64_t bytes,
			   uint64_t lines)
{
	struct import_facts *facts = &import->facts;
	uint64_t before = facts->lines;

	facts->size += file->input.bytes - bytes;
	facts->lines += file->input.lines - lines;
	if (import->options.progress && before / PROGRESS_LINES != facts->lines / PROGRESS_LINES)
		import->options.progress(import->options.progress_context, facts->size,
					 import->total_size ? MAX(import->total_size, facts->size)
							    : 0);
}

/* Acts on the file's waiting line and those without a time of their own. False at its end. */
static bool step(struct import *import, struct log_file *file)
{
	uint64_t bytes = file->input.bytes, lines = file->input.lines;
	bool more = true;

	if (lines)
		dispatch_line(&import->dispatcher, file);
	while ((more = log_file_next(file)) && file->line.type == LINE_FRAME)
		dispatch_line(&import->dispatcher, file);
	count_progress(import, file, bytes, lines);
	return more;
}

/* Merges the files by time. Without times, each is read whole, in the order of the pids. */
static int merge(struct import *import, void **heap, size_t count)
{
	while (count && !import->dispatcher.run.pipeline.emitter.sink_failed) {
		struct log_file *file = heap[0];

		if (open_file(import, file) < 0)
			return -1;
		if (!step(import, file)) {
			dispatch_file_end(&import->dispatcher, file);
			log_file_close(file);
			heap[0] = heap[--count];
		}
		if (file->input.failed)
			return -1;
		heap_sift_down(heap, count, 0, comes_before);
	}
	return 0;
}

static void end_run(struct import *import, bool whole)
{
	struct log_run *run = &import->dispatcher.run;
	struct emitter *emitter = &run->pipeline.emitter;
	struct event gap = emitter_event(emitter, NULL, EVENT_GAP, run->now);

	dispatch_end(&import->dispatcher);
	import->facts.lost_calls = import->leftovers.calls;
	gap.gap = (struct gap_event){GAP_OTHER, "the strace log has only a part of some calls",
				     (int64_t)import->leftovers.calls, NONE};
	if (gap.gap.count)
		emitter_send(emitter, &gap);
	emitter_finish(emitter,
		       whole ? &(struct end_event){.children_left_out = run->children_left_out}
			     : NULL,
		       run->now);
}

int import_run(struct import *import, struct sink *sink)
{
	size_t count = import->names.count;
	AUTO_FREE void **heap = xcalloc(count, sizeof(*heap));
	struct log_survey *survey = &import->survey;

	/* Each time of -r counts from the line before, which may be in any of the files. */
	if (count > 1 && survey->clock == TIME_RELATIVE)
		survey->clock = TIME_NONE;
	for (size_t i = 0; i < count; i++) {
		struct log_file *file = heap[i] = &import->files[i];

		file->now = survey->first_time;
		if (count > 1 && survey->clock && find_beginning(import, file) < 0)
			return STATUS_FAILED;
	}
	/* The digits in a name such as "strace.1" are no pid if the lines have their own. */
	if (count == 1 && (survey->has_pids || survey->first_pid))
		import->files[0].tid = 0;
	heap_build(heap, count, comes_before);
	import->sink = sink;
	start_run(import, heap[0]);

	int result = merge(import, heap, count);

	end_run(import, result == 0);
	return result < 0 || import->dispatcher.run.pipeline.emitter.sink_failed ? STATUS_FAILED
										 : STATUS_OK;
}

void import_explain(const struct import *import)
{
	const struct log_survey *survey = &import->survey;
	const struct {
		bool has;
		const char *what, *flag;
	} parts[] = {
		{survey->has_durations, "durations", " -T"},
		{survey->clock, "times", " -ttt"},
		{import->dispatcher.run.view.has_notes, "the paths of fds", " -y"},
		{survey->has_stacks, "stacks", " -k"},
	};
	AUTO_BUFFER struct buffer lacking = {0};
	AUTO_BUFFER struct buffer flags = {0};
	uint64_t count = import->leftovers.count;

	if (count)
		notice("%s %s not understood; the first is %s", show_count(count).text,
		       count == 1 ? "line was" : "lines were", import->leftovers.first);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		if (parts[i].has)
			continue;
		buffer_printf(&lacking, "%s%s", lacking.size ? ", " : "", parts[i].what);
		buffer_puts(&flags, parts[i].flag);
	}
	if (lacking.size && !import->options.quiet)
		notice("the log lacks %s; strace%s would tell more", buffer_string(&lacking),
		       buffer_string(&flags));
	if (import->dispatcher.run.may_hide_moves && !import->options.quiet)
		notice("the log may lack seeks or transfers, so offsets are left unknown; a whole "
		       "log, without strace's -e, would tell them");
	else if (!import->dispatcher.run.shows_seeks && !import->options.quiet)
		notice("the log has no seek, which strace's -e may have left out, so offsets are "
		       "left unknown; add --force if it is whole");
	if (survey->has_durations && !import->options.quiet)
		notice("the log's durations hold strace's own overhead, so short calls look slower "
		       "than they are");
}

const struct import_facts *import_facts(const struct import *import)
{
	return &import->facts;
}

void import_close(struct import *import)
{
	if (!import)
		return;
	for (size_t i = 0; i < import->names.count; i++)
		log_file_close(&import->files[i]);
	log_names_deinit(&import->names);
	survey_deinit(&import->survey);
	free(import->leftovers.first);
	free(import->files);
	free(import);
}
