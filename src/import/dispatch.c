#include "import/dispatch.h"

static void emit_held(struct dispatcher *dispatcher)
{
	struct open_call *call = TAKE(dispatcher->held);

	if (!call)
		return;
	if (dispatcher->depth)
		call->stack = stack_cache_get(&dispatcher->stacks, span_of(&dispatcher->frames),
					      dispatcher->depth);
	dispatcher->frames.size = dispatcher->depth = 0;
	call_emit(call);
}

static void add_frame(struct dispatcher *dispatcher, struct span text)
{
	if (!dispatcher->held || dispatcher->depth > STACK_MAX_DEPTH ||
	    dispatcher->frames.size > LOG_LOOK_AHEAD)
		return;
	buffer_put(&dispatcher->frames, text.at, span_size(text));
	buffer_putc(&dispatcher->frames, '\n');
	dispatcher->depth++;
}

static bool is_forking(const struct log_task *task)
{
	return task->row && task->row->action == DOES_FORK && !task->early_child;
}

/* Looks ahead for the fork that returns `tid`. It keeps the file's latest line in place. */
static struct log_task *parent_by_result(const struct log_run *run, struct log_file *file,
					 pid_t tid)
{
	struct log_line line;
	struct span text;

	file->joined.size = file->interrupted ? file->joined.size : 0;
	if (!file->interrupted) {
		int64_t time = file->line.time;

		buffer_put(&file->joined, file->text.at, span_size(file->text));
		file->text = span_of(&file->joined);
		line_parse(&file->line, file->text);
		if (file->line.tid != tid)
			line_parse_within(&file->line, file->text);
		file->line.time = time;
	}
	for (size_t ahead = 0; log_input_peek(&file->input, &ahead, &text);) {
		if (!span_find(text, " resumed>"))
			continue;
		line_parse(&line, text);

		struct log_task *task = log_task_find(run, line.tid);

		if (task && is_forking(task) && line.row == task->row && line.result.value == tid)
			return task;
	}
	return NULL;
}

/* A child's first lines often come before its parent's fork has returned. */
static struct log_task *find_parent(const struct log_run *run, struct log_file *file, pid_t tid)
{
	struct log_task *parent = NULL;

	for (struct log_task *task = run->tasks; task; task = task->hh.next) {
		if (!is_forking(task))
			continue;
		if (parent)
			return parent_by_result(run, file, tid);
		parent = task;
	}
	return parent;
}

/* strace writes no pid while it traces only one task. */
static struct log_task *only_task(struct log_run *run, const struct log_line *line)
{
	for (struct log_task *task = run->tasks; task; task = task->hh.next)
		if (!task->leaving || line->type == LINE_EXIT)
			return task;
	return log_task_add(run, run->tasks ? 0 : run->pipeline.emitter.run.pid);
}

static struct log_task *task_of_line(struct log_run *run, struct log_file *file)
{
	pid_t tid = file->line.tid ? file->line.tid : file->tid;
	struct log_task *task = log_task_find(run, tid);

	if (task)
		return task;
	if (!tid)
		return only_task(run, &file->line);

	struct log_task *parent =
		file->line.type == LINE_RESUMED ? NULL : find_parent(run, file, tid);

	if (parent) {
		parent->early_child = tid;
		return log_task_spawn(run, parent, tid, log_fork_flags(span_of(&parent->entry)),
				      file->line.time);
	}
	task = log_task_find(run, 0);
	if (!task)
		return log_task_add(run, tid);
	log_task_rename(run, task, tid);
	return task;
}

/* A thread that execs takes its leader's id, and its call is resumed under that. */
static bool supersede(struct log_run *run, struct log_task *leader, const struct log_line *line)
{
	struct span text = line->body;
	uint64_t tid;

	if (!span_take(&text, "superseded by execve in pid ") || !span_take_digits(&text, 10, &tid))
		return false;

	struct log_task *thread = log_task_find(run, (pid_t)tid);
	pid_t pid = leader->actor.tid;

	if (thread && thread != leader) {
		leader->leaving = false;
		log_task_end(run, leader, NULL, line->time);
		log_task_rename(run, thread, pid);
	}
	return true;
}

static bool take_exit(struct log_run *run, struct log_task *task, const struct log_line *line)
{
	struct exit_event exit;

	if (!exit_parse(line->body, &exit))
		return supersede(run, task, line);
	log_task_end(run, task, &exit, line->time);
	return true;
}

static bool take_call(struct dispatcher *dispatcher, struct log_task *task,
		      const struct log_file *file)
{
	struct log_run *run = &dispatcher->run;
	const struct log_line *line = &file->line;

	if (!line->row)
		return true;
	if (line->ending == ENDING_UNFINISHED) {
		if (line->type == LINE_CALL)
			log_call_begin(run, task, line);
		return true;
	}
	dispatcher->held = log_call_end(run, task, line, file->interrupted);
	if (!dispatcher->held)
		return false;
	if (task->leaving && !run->has_exit_lines) {
		emit_held(dispatcher);
		log_task_end(run, task, NULL, line->time);
	}
	return true;
}

static void take_comm(struct log_task *task, struct span comm)
{
	const struct text *known = task->actor.comm;
	AUTO_BUFFER struct buffer name = {0};

	if (!comm.at || (known && span_is(comm, known->data)))
		return;
	span_unescape(comm, &name);
	text_replace(&task->actor.comm, text_from(buffer_string(&name)));
}

void dispatch_line(struct dispatcher *dispatcher, struct log_file *file)
{
	struct log_run *run = &dispatcher->run;
	const struct log_line *line = &file->line;

	if (line->type == LINE_FRAME) {
		add_frame(dispatcher, line->body);
		return;
	}
	emit_held(dispatcher);
	run->now = MAX(run->now, line->time);
	run->may_hide_moves |= run->has_opened && dispatcher->lost_calls != file->leftovers->calls;
	dispatcher->lost_calls = file->leftovers->calls;

	struct log_task *task = task_of_line(run, file);

	take_comm(task, line->comm);
	if (!(line->type == LINE_SIGNAL ? log_task_signal(run, task, line->body, line->time)
	      : line->type == LINE_EXIT ? take_exit(run, task, line)
					: take_call(dispatcher, task, file)))
		log_file_reject(file);
}

void dispatch_file_end(struct dispatcher *dispatcher, const struct log_file *file)
{
	struct log_task *task = file->tid ? log_task_find(&dispatcher->run, file->tid) : NULL;

	emit_held(dispatcher);
	/* An exec in another thread is resumed in the leader's file. */
	if (task && !(task->row && task->row->action == DOES_EXEC))
		log_task_end(&dispatcher->run, task, NULL, file->now);
}

void dispatch_end(struct dispatcher *dispatcher)
{
	struct log_run *run = &dispatcher->run;

	emit_held(dispatcher);
	while (run->tasks)
		log_task_end(run, run->tasks, NULL, run->now);
	pipeline_deinit(&run->pipeline);
	log_view_deinit(&run->view);
	buffer_deinit(&dispatcher->frames);
	stack_cache_deinit(&dispatcher->stacks);
}
