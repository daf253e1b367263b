/* The model's view of a task that is long gone: it answers from the line being read. */
#pragma once

#include "import/span.h"
#include "model/model.h"

/* What -y says of an fd. */
struct fd_note {
	int fd;
	struct span text;
	bool deleted;
};

struct log_view {
	struct view view;
	struct fd_note *notes;
	size_t note_count, note_capacity;
	const struct call_event *maker; /* the call whose new fds are being described, or NULL */
	pid_t pid;
	bool has_notes; /* any line had one */
	struct buffer path;
};

void log_view_init(struct log_view *view);
void log_view_deinit(struct log_view *view);

/* The text must last until the notes are cleared. */
void log_view_note(struct log_view *view, struct fd_note note);
/* Takes the note, if any, from an argument such as `3</etc/passwd>`. */
void log_view_note_argument(struct log_view *view, struct span text);

/* Before a call is resolved: makes the model agree with the notes. */
void log_view_correct(struct log_view *view, struct model_context *context);
/* After that: gives a name whose directory the log does not tell its path as written. */
void log_view_name_relative(struct model_context *context, struct call_event *call);
/* After it has ended: tells the model what a live run would have read from /proc. */
void log_view_learn(struct model_context *context, struct model_call *call);
/* Takes over the reference to `path`. */
void log_view_set_cwd(struct files *files, struct text *path);
