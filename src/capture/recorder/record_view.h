/* Sees a task through one of its records, since by now it has run on. */
#pragma once

#include "base/cursor.h"
#include "capture/recorder/state.h"

struct record_view {
	struct view view;
	struct task *task;
	struct share *share;
	struct cursor chunks;
	const struct lane_reader *late;	  /* if this is an entry record that lacks inputs */
	int64_t positions[2];		  /* of the source and the target, after the call */
	const struct call_event *ending;  /* the call, if this is its exit record */
	const struct open_call *renaming; /* the unlink or rename whose news is being spread */
	bool shows_look; /* the model may have the record's CHUNK_LOOK, which is older than it */
};

/* Fills in the functions. The caller sets the rest for each record. */
void record_view_init(struct record_view *view);
/* False unless the recorder has looked at one of the call's fds. */
bool record_view_look(const struct record_view *view, struct fd_look *look);
/* Gives the task the name that the record has for it, if any. */
void record_view_name_task(const struct record_view *view);
/* The inode in one of the record's statx chunks, if it has that. */
struct inode_id record_view_inode(const struct record_view *view, uint64_t chunk);
