/* One call in its context: what rows count and rules look at. */
#pragma once

#include "analyze/startup.h"

/* Times, offsets and sizes from a trace are held below this, so that a few may be added. */
#define VALUE_MAX (INT64_C(1) << 60)

static inline int64_t bounded(int64_t value)
{
	return MIN(MAX(value, 0), VALUE_MAX);
}

struct access {
	const struct event *event;
	const struct call_event *call;
	struct process_state *process;
	struct thread *thread;
	struct call_site *site;
	const struct file *file;  /* acted on or opened; may be NULL */
	struct file_state *state; /* of `file`; may be NULL */
	struct file_state *target;
	/* As the previous call left it, until access_remember(). NULL if the call has no fd. */
	struct descriptor *descriptor;
	int64_t start, end; /* as measured */
	struct sample sample;
	enum use use;
	bool succeeded;
	bool stream;	   /* the file makes its user wait for a peer */
	int64_t requested; /* by a read, or NONE */
	int64_t jump;	   /* bytes from the previous transfer, where it did not follow on */
	bool target_placed, target_sequential;
};

/* Fills in the rest from `event`, `process`, `thread` and `site`. */
void access_describe(struct access *access, struct file_states *files);
/* Records what the call did, for the calls that follow. */
void access_remember(const struct access *access);

static inline struct call_origin access_origin(const struct access *access)
{
	return (struct call_origin){access->site, access->state, access->process->program};
}

static inline bool is_startup(const struct access *access)
{
	return call_is_startup(access->event, access->process, access->site, access->state);
}

/* Whether it only asks about a file: stat, access, readlink. */
bool access_examines(const struct access *access);

/* Whether the kernel answers it from memory, so that its time shows only the wait for a CPU. */
bool access_is_instant(const struct access *access);

/* The time since the previous call on its descriptor, which it must have. */
static inline int64_t access_pause(const struct access *access)
{
	return access->start - access->descriptor->used_at;
}

/* Whether calls on it wait for a peer: a pipe, a socket, a terminal. Takes NULL. */
bool is_stream(const struct file *file);
