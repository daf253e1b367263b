#include "capture/session/terminal.h"

#include <fcntl.h>
#include <linux/major.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "capture/core/calls.h"

/* A script opens the terminal anew for each step of one prompt. */
#define LINGER SECOND

struct terminal_watch {
	struct extension extension;
	struct tracer *tracer;
	struct capture_client *client;
	pid_t session;
	unsigned device;
	struct description **used; /* with a reference to each */
	size_t used_count, used_capacity;
	int64_t used_until;
	bool lent;
};

static struct terminal_watch *watch_of(struct extension *extension)
{
	return container_of(extension, struct terminal_watch, extension);
}

static void set_lent(struct terminal_watch *watch, bool lent)
{
	/* Without a sink, the trace has ended and the client's view with it. */
	if (lent != watch->lent && watch->tracer->pipeline.emitter.sink)
		watch->client->lend_terminal(watch->client, lent);
	watch->lent = lent;
}

/* In another session, such as one under expect or script, /dev/tty is another terminal. */
static bool is_our_terminal(const struct terminal_watch *watch, const struct task *task,
			    const struct file *file)
{
	if (file->kind != KIND_TTY)
		return false;
	return file->rdev == makedev(TTYAUX_MAJOR, 0) ? getsid(task->tid) == watch->session
						      : file->rdev == watch->device;
}

/* Whether the call transfers data or waits for it, or deals with the modes. */
static bool may_use_terminal(const struct call *row)
{
	return row->action == DOES_IOCTL || row->id == CALL_epoll_ctl ||
	       (row->classes & CLASS_DESC && (row->op == OP_READ || row->op == OP_WRITE ||
					      row->op == OP_COPY || row->op == OP_WAIT));
}

/* Programs ask these only to lay out their output, or to learn if they are in the background. */
static bool only_asks(const struct call_event *call)
{
	uint32_t request = (uint32_t)call->args[1].value;

	return call->row->action == DOES_IOCTL && (request == TIOCGWINSZ || request == TIOCGPGRP);
}

static void note_fd(struct terminal_watch *watch, struct task *task, int fd, bool uses)
{
	struct description *description = files_get(&task->files, fd);

	if (!description || !is_our_terminal(watch, task, description->file))
		return;
	description->stops_each_use = true;
	if (!uses)
		return;
	set_lent(watch, true);
	for (size_t i = 0; i < watch->used_count; i++)
		if (watch->used[i] == description)
			return;
	GROW(watch->used, watch->used_capacity, watch->used_count + 1);
	watch->used[watch->used_count++] = description_ref(description);
}

static void call_entered(struct extension *extension, struct task *task, struct open_call *call)
{
	const struct call_event *event = &call->model.event;
	bool uses = may_use_terminal(event->row) && !only_asks(event);

	for (size_t i = 0; i < event->row->arg_count; i++)
		if (event->row->args[i].kind == ARG_FD)
			note_fd(watch_of(extension), task, (int)event->args[i].value, uses);
	for (size_t i = 0; i < event->inner_fd_count; i++)
		note_fd(watch_of(extension), task, event->inner_fds[i].fd, uses);
}

static void call_returned(struct extension *extension, struct task *task, struct open_call *call)
{
	if (call->model.event.result)
		note_fd(watch_of(extension), task, (int)call->model.event.ret, false);
}

static bool tick(struct extension *extension)
{
	struct terminal_watch *watch = watch_of(extension);

	if (watch->used_count)
		watch->used_until = watch->tracer->now;
	else if (watch->tracer->now - watch->used_until >= LINGER)
		set_lent(watch, false);
	for (size_t i = watch->used_count; i--;) {
		if (watch->used[i]->references > 1)
			continue;
		description_unref(watch->used[i]);
		watch->used[i] = watch->used[--watch->used_count];
	}
	return false;
}

static void free_watch(struct extension *extension)
{
	struct terminal_watch *watch = watch_of(extension);

	for (size_t i = 0; i < watch->used_count; i++)
		description_unref(watch->used[i]);
	free(watch->used);
	free(watch);
}

int terminal_init(struct tracer *tracer, struct capture_client *client)
{
	if (!client->lend_terminal || !tracer->options->command)
		return 0;

	AUTO_CLOSE int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC);
	unsigned device;

	if (terminal < 0 || ioctl(terminal, TIOCGDEV, &device) < 0)
		return fail("cannot identify the terminal: %m; use --interval 1s");

	struct terminal_watch *watch = NEW(struct terminal_watch);

	watch->tracer = tracer;
	watch->client = client;
	watch->session = getsid(0);
	watch->device = device;
	watch->extension = (struct extension){
		.call_entered = call_entered,
		.call_returned = call_returned,
		.tick = tick,
		.free = free_watch,
	};
	tracer->extensions[EXTENSION_TERMINAL] = &watch->extension;
	for (enum call_id id = 0; id < CALL_COUNT; id++)
		if (may_use_terminal(call_by_id(id)))
			traps_add(&tracer->traps, id);
	return 0;
}
