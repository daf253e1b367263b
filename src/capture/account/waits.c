#include "capture/account/waits.h"

#include <sys/epoll.h>

#include "base/clock.h"
#include "capture/account/facts.h"
#include "event/encoding.h"
#include "event/layout.h"

/* A shorter wait found something ready, and spent its time on a CPU. */
#define SHORTEST_WAIT (10 * MICROSECOND)
/* A close takes an fd out of its epoll sets unseen, so the oldest watches are dropped. */
enum { MAX_WATCHES = 1 << 16 };

/* epoll_wait returns the program's own `data`, which only epoll_ctl links to an fd. */
struct epoll_watch {
	struct watch_key {
		uint64_t epoll; /* its `opening` */
		uint64_t data;
	} key;
	int fd;
	UT_hash_handle hh;
};

static bool is_poll(const struct call *row)
{
	return row->op == OP_WAIT && row->classes & CLASS_WAIT;
}

void waits_add_traps(struct traps *traps)
{
	for (enum call_id id = 0; id < CALL_COUNT; id++)
		if (is_poll(call_by_id(id)))
			traps_add(traps, id);
	traps_add(traps, CALL_epoll_ctl);
}

static struct epoll_watch *find_watch(const struct waits *waits, const struct watch_key *key)
{
	struct epoll_watch *watch;

	HASH_FIND(hh, waits->watches, key, sizeof(*key), watch);
	return watch;
}

/* Of the first epoll_event in `bytes`. */
static bool take_key(struct watch_key *key, const struct call_event *call, struct bytes bytes)
{
	const struct layout *layout = layout_by_id(LAYOUT_epoll_event);
	struct cursor cursor = bytes_cursor(bytes);
	struct record record;

	if (!call->args[0].file || !cursor.left || !record_take(&cursor, layout, &record))
		return false;
	*key = (struct watch_key){call->args[0].file->opening, record_get(&record, layout, "data")};
	return true;
}

static void remember_watch(struct waits *waits, const struct call_event *call)
{
	struct watch_key key = {0};

	if (call->args[1].value == EPOLL_CTL_DEL || !take_key(&key, call, call->args[3].in))
		return;

	struct epoll_watch *watch = find_watch(waits, &key);

	if (!watch && HASH_COUNT(waits->watches) >= MAX_WATCHES)
		watch = waits->watches;
	if (watch)
		HASH_DEL(waits->watches, watch);
	else
		watch = NEW(struct epoll_watch);
	watch->key = key;
	watch->fd = (int)call->args[2].value;
	HASH_ADD(hh, waits->watches, key, sizeof(key), watch);
}

static int ready_in_epoll(const struct waits *waits, const struct call_event *call)
{
	struct watch_key key = {0};
	const struct epoll_watch *watch =
		take_key(&key, call, call->args[1].out) ? find_watch(waits, &key) : NULL;

	return watch ? watch->fd : NONE;
}

static int ready_in_poll(const struct call_event *call)
{
	const struct layout *layout = layout_by_id(LAYOUT_pollfd);
	struct cursor cursor = bytes_cursor(call->args[0].out);
	struct record record;

	while (cursor.left && record_take(&cursor, layout, &record))
		if (record_get(&record, layout, "revents"))
			return (int)record_get(&record, layout, "fd");
	return NONE;
}

static int ready_in_select(const struct call_event *call)
{
	for (size_t i = 0; i < call->row->arg_count; i++) {
		struct cursor cursor = bytes_cursor(call->args[i].out);

		if (call->row->args[i].kind == ARG_FD_SET && cursor.left)
			return (int)cursor_varint(&cursor);
	}
	return NONE;
}

static int ready_fd(const struct waits *waits, const struct call_event *call)
{
	if (call->row->args[0].kind == ARG_FD)
		return ready_in_epoll(waits, call);
	return call->row->args[0].kind == ARG_ARRAY ? ready_in_poll(call) : ready_in_select(call);
}

static void name_file(struct account_event *wait, struct task *task, int fd)
{
	const struct description *description = fd < 0 ? NULL : files_get(&task->files, fd);
	const struct file *file = description ? description->file : NULL;

	wait->path = file && file->path ? file->path->data : "(unknown)";
	wait->endpoint = file && file->endpoint ? file->endpoint->data : "";
	wait->file_kind = file ? file->kind : KIND_UNKNOWN;
}

bool waits_observe(struct waits *waits, struct task *task, const struct open_call *call,
		   bool after_timeout)
{
	const struct call_event *made = &call->model.event;
	struct tracer *tracer = task->tracer;

	if (made->row->id == CALL_epoll_ctl && made->flags & CALL_RETURNED && !made->error)
		remember_watch(waits, made);
	if (!is_poll(made->row))
		return after_timeout;

	bool returned = made->flags & CALL_RETURNED;
	bool is_ready = returned && made->ret > 0;
	int64_t dur = returned ? made->dur : tracer->now - call->began;
	int64_t cost = call_stopped(made) ? tracer->pipeline.emitter.run.stop_cost : 0;

	/* A reply may come between two polls. The second then tells what the first waited for. */
	if (dur < SHORTEST_WAIT + cost && !(after_timeout && is_ready))
		return after_timeout;

	struct event event = account_fact(tracer, task, ACCOUNT_WAIT);

	event.ts = call->began + dur - tracer->pipeline.emitter.start;
	event.account.dur = MAX(dur - cost, (int64_t)0);
	if (is_ready)
		name_file(&event.account, task, ready_fd(waits, made));
	else if (!returned && made->inner_fd_count == 1)
		name_file(&event.account, task, made->inner_fds[0].fd);
	account_send(tracer, &event);
	return !is_ready;
}

void waits_deinit(struct waits *waits)
{
	HASH_RELEASE(waits->watches, free);
}
