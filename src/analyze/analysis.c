#include "analyze/analysis.h"

#include "analyze/account.h"
#include "analyze/depth.h"
#include "analyze/diagnosis.h"
#include "analyze/findings.h"
#include "analyze/folding.h"
#include "analyze/hangs.h"
#include "analyze/imported.h"
#include "analyze/verdict.h"
#include "analyze/warnings.h"
#include "base/clock.h"
#include "base/match.h"
#include "filetree/events.h"

/* Calls that do no I/O and still take this long were waiting for a CPU. */
#define NOISE_MIN (25 * MICROSECOND)
enum { NOISE_MIN_CALLS = 20 };

struct run_state {
	int64_t first, last;
	int64_t now; /* as `last`, but by the events of the account too */
	int64_t stopped_calls;
	bool lost_calls;
};

struct analysis {
	struct analysis_options options;
	struct analysis_result result;
	struct row_table tables[DIMENSION_COUNT];
	struct row activities[ACTIVITY_COUNT];
	struct row *call_rows[CALL_COUNT];
	struct file_states files;
	struct call_sites sites;
	struct tasks tasks;
	struct findings findings;
	struct account account;
	struct hangs *hangs;
	struct suspects suspects;
	struct filetree *filetree; /* or NULL */
	struct net_effect touched;
	struct row_table folded_files;
	struct row **folded_list;
	struct warnings warnings;
	struct imported_logs logs;
	struct counters instant; /* the calls that cannot block */
	struct run_state *runs;
	size_t run_capacity;
};

static bool wanted(const struct analysis *analysis, enum dimension dimension)
{
	return analysis->options.dimensions & 1U << dimension;
}

struct analysis *analysis_new(const struct analysis_options *options)
{
	struct analysis *analysis = NEW(struct analysis);

	analysis->options = *options;
	analysis->files.rows = &analysis->tables[BY_FILE];
	if (wanted(analysis, BY_PROCESS))
		analysis->tasks.process_rows = &analysis->tables[BY_PROCESS];
	if (wanted(analysis, BY_THREAD))
		analysis->tasks.thread_rows = &analysis->tables[BY_THREAD];
	analysis->account.tree.programs = &analysis->tables[BY_PROGRAM];
	row_init(&analysis->result.totals, NULL);
	findings_init(&analysis->findings);
	analysis->hangs = hangs_new();
	analysis->filetree = options->files ? filetree_new() : NULL;
	return analysis;
}

static struct row *named_row(struct analysis *analysis, enum dimension dimension, const char *key)
{
	return row_table_get_string(&analysis->tables[dimension], key, strlen(key));
}

/* A directory's own calls count on itself. Pipes and sockets are gathered by kind. */
static struct row *dir_row(struct analysis *analysis, struct file_state *state)
{
	const struct row *file = state->key.row;
	const char *path = file->key->data;
	size_t size = (size_t)(last_component(file->key->data) - path);

	if (file->kind == KIND_DIR)
		return row_table_get(&analysis->tables[BY_DIR], file->key);
	if (state->dir_row)
		return state->dir_row;
	size = path[0] == '/' ? MAX(size - 1, 1) : strcspn(path, ":");
	return state->dir_row = row_table_get_string(&analysis->tables[BY_DIR], path, size);
}

static struct row *fstype_row(struct analysis *analysis, struct file_state *state)
{
	struct text *fstype = state->key.row->fstype;

	if (!fstype)
		return named_row(analysis, BY_FSTYPE, "(unknown)");
	if (!state->fstype_row)
		state->fstype_row = row_table_get(&analysis->tables[BY_FSTYPE], fstype);
	return state->fstype_row;
}

static struct row *file_row(struct analysis *analysis UNUSED, struct file_state *state)
{
	return state->key.row;
}

/* A copy counts on both of its ends: once, where they fall into the same row. */
static inline void count_on_files(struct analysis *analysis, const struct access *access,
				  const struct sample *whole,
				  struct row *(*row_of)(struct analysis *, struct file_state *))
{
	struct row *source = access->state ? row_of(analysis, access->state) : NULL;
	struct row *target = access->target && access->call->op == OP_COPY
				     ? row_of(analysis, access->target)
				     : NULL;

	if (access->call->op != OP_COPY || source == target) {
		if (source)
			row_add(source, whole);
		return;
	}

	struct sample half = access->sample;

	half.writes = false;
	if (source) {
		half.activity = access->stream ? ACTIVITY_WAIT : ACTIVITY_FILE;
		row_add(source, &half);
	}
	if (target) {
		half.activity =
			is_stream(access->call->target.file) ? ACTIVITY_WAIT : ACTIVITY_FILE;
		half.reads = false;
		half.disk_read = 0;
		half.writes = true;
		half.placed = access->target_placed;
		half.sequential = access->target_sequential;
		row_add(target, &half);
	}
}

static struct row *call_row(struct analysis *analysis, const struct call *call)
{
	if (call->id >= CALL_COUNT)
		return named_row(analysis, BY_CALL, call->name);
	if (!analysis->call_rows[call->id])
		analysis->call_rows[call->id] = named_row(analysis, BY_CALL, call->name);
	return analysis->call_rows[call->id];
}

static struct row *tag_row(struct analysis *analysis, struct text *tag)
{
	return tag ? row_table_get(&analysis->tables[BY_TAG], tag)
		   : named_row(analysis, BY_TAG, "(none)");
}

static void count_call(struct analysis *analysis, const struct access *access)
{
	struct analysis_result *result = &analysis->result;
	const struct sample *sample = &access->sample;
	struct sample copy;

	if (access->target_placed) {
		copy = *sample;
		copy.placed++;
		copy.sequential += access->target_sequential;
		sample = &copy;
	}
	row_add(&analysis->activities[sample->activity], sample);
	add_saturating(&result->removed, MAX(access->end - access->start - sample->time, 0));
	count_on_files(analysis, access, sample, file_row);
	if (wanted(analysis, BY_DIR))
		count_on_files(analysis, access, sample, dir_row);
	if (wanted(analysis, BY_FSTYPE))
		count_on_files(analysis, access, sample, fstype_row);
	if (wanted(analysis, BY_PROCESS))
		row_add(access->process->row, sample);
	if (wanted(analysis, BY_THREAD))
		row_add(access->thread->row, sample);
	if (wanted(analysis, BY_CALL))
		row_add(call_row(analysis, access->call->row), sample);
	if (wanted(analysis, BY_SITE))
		row_add(&access->site->row, sample);
	if (wanted(analysis, BY_PROGRAM))
		row_add(tree_program_row(&analysis->account.tree, access->event), sample);
	if (wanted(analysis, BY_TAG))
		row_add(tag_row(analysis, access->event->tag), sample);
}

static void add_call(struct analysis *analysis, const struct event *event)
{
	struct access access = {
		.event = event,
		.process = tasks_process(&analysis->tasks, event),
		.thread = tasks_thread(&analysis->tasks, event),
		.site = sites_get(&analysis->sites, event->stack),
	};

	analysis->result.has_stacks |= event->stack != NULL;
	access_describe(&access, &analysis->files);
	if (!analysis->options.no_findings)
		findings_observe(&analysis->findings, &access);
	if (call_never_returned(&event->call))
		access.sample.time = MAX(analysis->runs[event->run->index].now - access.start, 0);
	account_add_call(&analysis->account, &access);
	if (event->type == EVENT_PENDING)
		return;
	count_call(analysis, &access);
	if (access_is_instant(&access)) {
		analysis->instant.calls++;
		add_saturating(&analysis->instant.time, access.sample.time);
	}
	analysis->runs[event->run->index].stopped_calls += call_stopped(&event->call);
	stops_add_call(&analysis->warnings.stops, event);
	if (event->call.async)
		queue_depth_add(&analysis->result.queue, access.start, event->call.depth);
	if (event->call.flags & CALL_DUR_IS_BOUND)
		analysis->warnings.bounded_calls++;
	if (event->call.flags & CALL_INJECTED)
		analysis->warnings.injected_calls++;
	access_remember(&access);
}

static char *join_words(const char *const *words)
{
	AUTO_BUFFER struct buffer line = {0};

	for (size_t i = 0; words && words[i]; i++) {
		const char *quote = !words[i][0] || strpbrk(words[i], " \t\n*") ? "'" : "";

		if (strchr(words[i], '\''))
			quote = "\"";

		buffer_printf(&line, "%s%s%s%s", i ? " " : "", quote, words[i], quote);
	}
	return xstrdup(buffer_string(&line));
}

static void add_run(struct analysis *analysis, const struct run *run, struct run_state *state)
{
	struct analysis_result *result = &analysis->result;

	state->first = bounded(run->shift);
	state->lost_calls = run->flags & RUN_FILTERED;
	analysis->warnings.filtered |= state->lost_calls;
	imported_add_run(&analysis->logs, run);
	if (result->runs++)
		return;
	result->command = join_words(run->command);
	result->host = xstrdup(run->host ? run->host : "");
	result->cwd = xstrdup(run->cwd ? run->cwd : "");
	result->start = run->start;
	result->stop_cost = bounded(run->stop_cost);
}

static void exit_thread(struct analysis *analysis, struct thread *thread)
{
	findings_thread_leaves(&analysis->findings, thread, analysis->runs[thread->key.run].last);
	tasks_remove_thread(&analysis->tasks, thread);
}

/* A thread that execs takes its leader's id, and neither has an exit. */
static void add_exec(struct analysis *analysis, const struct event *event)
{
	struct tasks *tasks = &analysis->tasks;
	struct thread *leader = tasks_thread(tasks, event);
	struct thread *former = tasks_find_thread(tasks, event->run, event->exec.former_tid);

	findings_thread_leaves(&analysis->findings, leader, bounded(event->ts));
	if (former && former != leader)
		exit_thread(analysis, former);
	tasks_exec(tasks, tasks_process(tasks, event));
}

static void end_process(struct analysis *analysis, struct process_state *process)
{
	/* A close may be among what was lost. */
	if (!analysis->runs[process->key.run].lost_calls)
		findings_process_ends(&analysis->findings, process);
	tasks_remove_process(&analysis->tasks, process);
}

/* A file on which no call was seen gets no row. */
static void add_faults(struct analysis *analysis, const struct account_event *faults)
{
	struct row *row =
		row_table_find(&analysis->tables[BY_FILE], faults->path, strlen(faults->path));

	if (!row)
		return;
	add_saturating(&row->counters.major_faults, bounded(faults->major_faults));
	add_saturating(&row->counters.disk_read, bounded(faults->disk_read));
}

static void note_ending(struct analysis_result *result, const struct event *event)
{
	if (event->tid == event->run->pid && !ending_is_failure(&result->ending))
		result->ending = (struct ending){true, event->exit.signal ? 0 : event->exit.status,
						 event->exit.signal};
}

static void note_time(const struct analysis *analysis, struct run_state *run,
		      const struct event *event)
{
	int64_t start = bounded(event->ts);

	run->now = MAX(run->now, bounded(event_time(event)));
	if (event->type == EVENT_ACCOUNT)
		return;
	if (analysis->options.windowed) {
		if (!event->tid)
			return;
		run->first = run->last ? MIN(run->first, start) : start;
	}
	run->last = MAX(run->last, start + (event_is_call(event) ? bounded(event->call.dur) : 0));
}

void analysis_add(struct analysis *analysis, const struct event *event)
{
	if (event->run->index >= analysis->run_capacity)
		GROW(analysis->runs, analysis->run_capacity, (size_t)event->run->index + 1);

	struct run_state *run = &analysis->runs[event->run->index];

	note_time(analysis, run, event);
	hangs_add(analysis->hangs, event);
	if (!analysis->options.no_findings)
		suspects_add(&analysis->suspects, event);
	if (analysis->filetree)
		filetree_add(analysis->filetree, event);
	if (!event_is_call(event) && !event_fact(event))
		account_add_event(&analysis->account, event);
	switch (event->type) {
	case EVENT_ACCOUNT:
		if (event->account.kind == ACCOUNT_FAULTS)
			add_faults(analysis, &event->account);
		break;
	case EVENT_HEADER:
		add_run(analysis, event->run, run);
		break;
	case EVENT_CALL:
	case EVENT_PENDING:
		add_call(analysis, event);
		break;
	case EVENT_EXEC:
		add_exec(analysis, event);
		break;
	case EVENT_EXIT:
		note_ending(&analysis->result, event);
		exit_thread(analysis, tasks_thread(&analysis->tasks, event));
		if (event->tid == event->pid)
			end_process(analysis, tasks_process(&analysis->tasks, event));
		break;
	case EVENT_GAP:
		run->lost_calls |= event->gap.kind != GAP_UNTRACED;
		warnings_add_gap(&analysis->warnings, &event->gap);
		break;
	case EVENT_NAME:
		late_names_add(&analysis->sites.names, &event->name);
		break;
	case EVENT_END:
		analysis->warnings.whole_runs++;
		stops_end_run(&analysis->warnings.stops, event, run->stopped_calls);
		add_saturating(&analysis->warnings.children_left_out,
			       bounded((int64_t)event->end.children_left_out));
		break;
	default:
		break;
	}
}

static void gather_sites(struct analysis *analysis)
{
	sites_resolve(&analysis->sites);
	row_table_deinit(&analysis->tables[BY_SITE]);
	for (struct call_site *site = analysis->sites.table; site; site = site->hh.next) {
		struct row *row = row_table_get(&analysis->tables[BY_SITE], site->row.key);

		row_merge(row, &site->row);
		row->site = site->frame;
	}
}

/* Returns when it starts. */
static int64_t measure_wall(struct analysis *analysis)
{
	int64_t first = INT64_MAX, last = 0;

	analysis->result.run_time = 0;
	for (size_t i = 0; i < analysis->run_capacity; i++) {
		const struct run_state *run = &analysis->runs[i];

		if (run->last <= run->first)
			continue;
		first = MIN(first, run->first);
		last = MAX(last, run->last);
		add_saturating(&analysis->result.run_time, run->last - run->first);
	}
	analysis->result.wall = MAX(last - first, 0);
	return MIN(first, last);
}

/* Whether a thread that did nothing in the trace really did nothing. */
static bool saw_everything(const struct analysis *analysis)
{
	for (size_t i = 0; i < analysis->run_capacity; i++)
		if (analysis->runs[i].lost_calls)
			return false;
	return !analysis->warnings.children_left_out;
}

static void conclude_findings(struct analysis *analysis)
{
	const struct tasks *tasks = &analysis->tasks;

	for (const struct thread *thread = tasks->threads; thread; thread = thread->hh.next)
		findings_thread_remains(&analysis->findings, thread,
					analysis->runs[thread->key.run].last);
	for (const struct process_state *each = tasks->processes; each; each = each->hh.next)
		if (!analysis->runs[each->key.run].lost_calls)
			findings_process_remains(&analysis->findings, each);
	findings_conclude(&analysis->findings, &analysis->result);
}

static void conclude_files(struct analysis *analysis)
{
	net_effect_deinit(&analysis->touched);
	filetree_net_effect(analysis->filetree, &analysis->touched);
	analysis->result.files = &analysis->touched;
}

/* Works out the result afresh. It changes nothing that later events depend on. */
static void conclude(struct analysis *analysis, bool ended)
{
	struct analysis_result *result = &analysis->result;

	row_clear(&result->totals);
	row_init(&result->totals, NULL);
	result->noise = 0;
	result->processes = analysis->tasks.process_count;
	result->threads = analysis->tasks.thread_count;

	int64_t start = measure_wall(analysis);

	if (analysis->instant.calls >= NOISE_MIN_CALLS &&
	    analysis->instant.time / analysis->instant.calls >= NOISE_MIN)
		result->noise = analysis->instant.time / analysis->instant.calls;
	for (size_t i = 0; i < ACTIVITY_COUNT; i++) {
		result->activities[i] = analysis->activities[i].counters;
		row_merge(&result->totals, &analysis->activities[i]);
	}
	gather_sites(analysis);
	account_conclude(&analysis->account, result, start, saw_everything(analysis));
	channels_gather(&analysis->account.channels, &analysis->tables[BY_PEER]);
	for (size_t i = 0; i < DIMENSION_COUNT; i++)
		result->rows[i] = row_table_sort(&analysis->tables[i]);
	result->folded_files =
		fold_files(&analysis->folded_files, &analysis->folded_list, result->rows[BY_FILE]);
	if (!analysis->options.no_findings)
		conclude_findings(analysis);
	diagnose(&analysis->suspects, &analysis->sites.names, result);
	if (analysis->filetree)
		conclude_files(analysis);
	analysis->warnings.unjudged_calls = analysis->findings.ended.dropped_calls;
	warnings_conclude(&analysis->warnings, result, ended);
	result->lacks_calls =
		!saw_everything(analysis) || result->runs > (size_t)analysis->warnings.whole_runs;
	hangs_conclude(analysis->hangs, &analysis->sites.names, result);
	imported_conclude(&analysis->logs, &analysis->warnings, result);
	verdict_conclude(&analysis->account, result);
}

const struct analysis_result *analysis_snapshot(struct analysis *analysis)
{
	conclude(analysis, false);
	return &analysis->result;
}

void analysis_finish(struct analysis *analysis)
{
	conclude(analysis, true);
}

const struct analysis_result *analysis_result(const struct analysis *analysis)
{
	return &analysis->result;
}

void analysis_shrink(struct analysis *analysis)
{
	struct analysis_result *result = &analysis->result;
	struct row_list *files = &result->rows[BY_FILE];
	struct row_table kept = {0};

	for (size_t i = 0; i < files->count; i++) {
		struct row *row = row_table_get(&kept, files->items[i]->key);

		row->counters = files->items[i]->counters;
		row->activity = files->items[i]->activity;
		row->comm = text_ref(files->items[i]->comm); /* a finding may have borrowed it */
	}
	for (size_t i = 0; i < result->finding_count; i++)
		if (result->findings[i].path)
			result->findings[i].path =
				row_table_get(&kept, result->findings[i].path)->key;
	files->items = kept.rows;
	tallies_deinit(&analysis->findings.ended);
	file_states_deinit(&analysis->files);
	row_table_deinit(&analysis->tables[BY_FILE]);
	analysis->tables[BY_FILE] = kept;
}

void analysis_free(struct analysis *analysis)
{
	if (!analysis)
		return;
	findings_deinit(&analysis->findings);
	warnings_deinit(&analysis->warnings);
	account_deinit(&analysis->account);
	hangs_free(analysis->hangs);
	diagnosis_deinit(&analysis->result.diagnosis);
	suspects_deinit(&analysis->suspects);
	net_effect_deinit(&analysis->touched);
	if (analysis->filetree)
		filetree_free(analysis->filetree);
	row_table_deinit(&analysis->folded_files);
	free(analysis->folded_list);
	free(analysis->result.verdict);
	free(analysis->result.bottleneck);
	tasks_deinit(&analysis->tasks);
	sites_deinit(&analysis->sites);
	file_states_deinit(&analysis->files);
	for (size_t i = 0; i < DIMENSION_COUNT; i++)
		row_table_deinit(&analysis->tables[i]);
	for (size_t i = 0; i < ACTIVITY_COUNT; i++)
		row_clear(&analysis->activities[i]);
	row_clear(&analysis->result.totals);
	free(analysis->result.command);
	free(analysis->result.host);
	free(analysis->result.cwd);
	free(analysis->runs);
	free(analysis);
}

struct analysis_sink {
	struct sink sink;
	struct analysis *analysis;
};

static int analysis_write(struct sink *sink, const struct event *event)
{
	analysis_add(container_of(sink, struct analysis_sink, sink)->analysis, event);
	return 0;
}

static int analysis_end(struct sink *sink)
{
	AUTO_FREE struct analysis_sink *feeder = container_of(sink, struct analysis_sink, sink);

	analysis_finish(feeder->analysis);
	return 0;
}

struct sink *analysis_sink_new(struct analysis *analysis)
{
	struct analysis_sink *feeder = NEW(struct analysis_sink);

	*feeder = (struct analysis_sink){{analysis_write, NULL, analysis_end}, analysis};
	return &feeder->sink;
}
