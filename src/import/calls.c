#include "import/calls.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "event/arguments.h"
#include "import/arguments.h"
#include "import/values.h"

/* The model's tables are arrays, and no fd is larger unless root has raised fs.nr_open. */
enum { LARGEST_FD = (1 << 20) - 1 };

/* A log may mix 32-bit and 64-bit programs. */
static enum arch arch_of(const struct log_run *run, const struct call *row)
{
	enum arch usual = run->pipeline.emitter.run.arch;

	if (call_number(row, usual) >= 0)
		return usual;
	return call_number(row, ARCH_X86_64) >= 0 ? ARCH_X86_64 : ARCH_I386;
}

static struct open_call *new_call(struct log_run *run, const struct log_task *task,
				  const struct call *row)
{
	struct call_event event = call_event_blank(row, arch_of(run, row));

	return call_new(&run->pipeline, &event, &task->actor, true);
}

static size_t parse(struct log_run *run, struct open_call *call, const struct argument_text *text)
{
	run->view.note_count = 0;
	return arguments_parse(&call->model.event, text, &call->fetch.store, &run->view);
}

static void doubt_offsets(struct log_task *task, const struct call_event *event)
{
	for (size_t i = 0; i < event->row->arg_count; i++) {
		int fd = event->row->args[i].kind == ARG_FD ? (int)event->args[i].value : NONE;
		struct description *description = fd >= 0 ? files_get(&task->files, fd) : NULL;

		if (description)
			description->unseen_moves = true;
	}
}

/* A relative seek that ends elsewhere than it should shows that the log lacks calls. */
static bool contradicts_offset(const struct model_call *call, int64_t result)
{
	const struct call_event *event = &call->event;
	const struct movement *movement = &call->movements[SOURCE];

	return event->row->id == CALL_lseek && (int)event->args[2].value == SEEK_CUR &&
	       result >= 0 && movement->description && movement->alone &&
	       movement->description->moves == movement->move && movement->before != NONE &&
	       (uint64_t)movement->before + event->args[1].value != (uint64_t)result;
}

/* The arguments come from the text, so this resolves them without call_resolve()'s fetching. */
static void enter(struct log_run *run, struct log_task *task, struct open_call *call, int64_t time)
{
	struct model_context context = log_task_context(run, task);

	log_view_correct(&run->view, &context);
	run->shows_seeks |= call->model.event.op == OP_SEEK;
	if (run->may_hide_moves || !run->shows_seeks)
		doubt_offsets(task, &call->model.event);
	model_resolve(&context, &call->model);
	log_view_name_relative(&context, &call->model.event);
	call_begin(call, &context, time);
}

/* How many arguments the model needs when the call begins. */
static size_t needed_at_entry(const struct call *row)
{
	size_t needed = 0;

	for (size_t i = 0; i < row->arg_count; i++) {
		const struct call_arg *arg = &row->args[i];

		if (arg->role || arg->kind == ARG_FD || arg->kind == ARG_VARIANT ||
		    arg->traits & (TRAIT_SOURCE_OFFSET | TRAIT_TARGET_OFFSET))
			needed = i + 1;
	}
	return needed;
}

static void discard(struct open_call *call)
{
	call->selected = false;
	call_emit(call);
}

void log_call_begin(struct log_run *run, struct log_task *task, const struct log_line *line)
{
	log_call_abandon(run, task);
	task->row = line->row;
	task->entry.size = 0;
	task->entry_time = line->time;
	task->early_child = 0;
	buffer_put(&task->entry, line->body.at, span_size(line->body));

	/* Now if possible, so that the model sees which calls overlap. */
	struct open_call *call = new_call(run, task, line->row);

	if (parse(run, call, &(struct argument_text){.text = line->body}) <
	    needed_at_entry(line->row)) {
		discard(call);
		return;
	}
	enter(run, task, call, line->time);
	task->call = call;
}

void log_call_abandon(struct log_run *run, struct log_task *task)
{
	struct model_context context = log_task_context(run, task);
	const struct call *row = TAKE(task->row);
	struct open_call *call = TAKE(task->call);

	if (!row)
		return;
	if (!call) {
		call = new_call(run, task, row);
		parse(run, call, &(struct argument_text){.text = span_of(&task->entry)});
		enter(run, task, call, task->entry_time);
	}
	run->view.note_count = 0;
	call_give_up(call, &context);
	call_emit(call);
}

void log_task_end(struct log_run *run, struct log_task *task, const struct exit_event *exit,
		  int64_t time)
{
	struct exit_event called = {.status = task->status};

	log_call_abandon(run, task);
	log_task_remove(run, task, exit ? exit : task->leaving ? &called : NULL, time);
}

uint64_t log_fork_flags(struct span arguments)
{
	const char *flags = span_find(arguments, "flags=");

	return flags ? value_parse((struct span){flags + strlen("flags="), arguments.end},
				   SET_clone, ARCH_NATIVE)
		     : 0;
}

static void add_child(struct log_run *run, struct log_task *parent, struct span arguments,
		      const struct open_call *call)
{
	pid_t tid = (pid_t)MIN(call->model.event.ret, INT32_MAX);
	struct log_task *earlier = log_task_find(run, tid);

	if (tid <= 0 || tid == parent->early_child || earlier == parent)
		return;
	if (!run->follows(run->owner, tid)) {
		files_expose(&parent->files);
		run->children_left_out++;
		return;
	}
	/* Either its first lines came long before this one, or its id is used again. */
	if (earlier && !earlier->leaving)
		return;
	if (earlier)
		log_task_end(run, earlier, NULL, call->began);
	log_task_spawn(run, parent, tid, log_fork_flags(arguments), call->began);
}

static void affect_task(struct log_run *run, struct log_task *task, struct span arguments,
			struct open_call *call)
{
	const struct call_event *event = &call->model.event;

	if (event->row->result == RET_NONE) {
		task->leaving = true;
		task->status = (uint8_t)event->args[0].value;
	} else if (call_succeeded(event) && event->row->action == DOES_FORK) {
		add_child(run, task, arguments, call);
	} else if (call_succeeded(event) && event->row->action == DOES_EXEC) {
		log_task_exec(run, task, event->source.file ? event->source.file->path : NULL,
			      call->began);
		call_rename_actor(call, task->actor.tid, task->actor.comm);
	}
}

static void leave(struct log_run *run, struct log_task *task, struct open_call *call,
		  const struct log_result *result)
{
	struct model_context context = log_task_context(run, task);
	struct call_event *event = &call->model.event;
	bool gives_fd = call_result_kind(event) == RET_FD;

	if (!result->returned ||
	    (gives_fd && (result->value > LARGEST_FD || result->value < -4095))) {
		call_give_up(call, &context);
		return;
	}
	/* The arguments' notes are about what the numbers meant before. */
	if (gives_fd) {
		run->view.note_count = 0;
		log_view_note(&run->view,
			      (struct fd_note){(int)result->value, result->note, result->deleted});
	}
	run->has_opened |= gives_fd;
	run->may_hide_moves |= contradicts_offset(&call->model, result->value);
	run->view.maker = event;
	call_end(call, &context, NULL, result->value, call->began);
	run->view.maker = NULL;
	event->dur = result->dur;
	event->flags |= result->injected ? CALL_INJECTED : 0;
	log_view_learn(&context, &call->model);
}

/* An exec closes fds unseen. A read or write also fails so on an fd that is open the other way. */
static void forget_closed(struct log_task *task, const struct call_event *event)
{
	if (event->row->args[0].kind == ARG_FD && (int)event->args[0].value >= 0 &&
	    (event->row->classes & (CLASS_CLOSE | CLASS_STAT) || event->row->action == DOES_FCNTL))
		files_set(&task->files, (int)event->args[0].value, NULL);
}

struct open_call *log_call_end(struct log_run *run, struct log_task *task,
			       const struct log_line *line, bool interrupted)
{
	struct argument_text text = {line->body, &line->result, interrupted};
	int64_t began = line->time;

	if (line->type == LINE_RESUMED && task->row == line->row) {
		buffer_put(&task->entry, line->body.at, span_size(line->body));
		text.text = span_of(&task->entry);
		began = task->entry_time;
		task->row = NULL;
	} else {
		log_call_abandon(run, task);
		task->early_child = 0;
		if (line->type == LINE_RESUMED)
			return NULL;
	}

	bool entered = task->call;
	struct open_call *call = entered ? TAKE(task->call) : new_call(run, task, line->row);

	parse(run, call, &text);
	if (!entered && line->result.value == -EBADF)
		forget_closed(task, &call->model.event);
	if (!entered)
		enter(run, task, call, began);
	leave(run, task, call, &line->result);
	affect_task(run, task, text.text, call);
	run->now = MAX(run->now, began + MAX(line->result.dur, 0));
	return call;
}
