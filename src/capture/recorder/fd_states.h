/* Tells the recorders what the model knows of each fd. */
#pragma once

#include "capture/recorder/state.h"

void fd_states_after_call(struct recorder *recorder, struct task *task,
			  const struct call_event *event);
/* The model may have come to need more about any fd: of one share, or of all. */
void fd_states_review(const struct share *share);
void fd_states_review_all(struct recorder *recorder);
/* The model's names or its revision have changed: reviews the fds that this may concern. */
void fd_states_follow_model(struct recorder *recorder);
/* Visits each fd of a recording process whose path may have a component with that name_hash(). */
void fd_states_visit_name(struct recorder *recorder, uint32_t hash, name_visitor visit,
			  void *context);
/* A symbolic link may have taken the place of a directory. */
void fd_states_doubt_ways(const struct recorder *recorder);
/* An open was recorded or stopped, and has shown what kind of files its device has. */
void fd_states_learn_device(struct recorder *recorder, const struct description *description);
/* Records were lost, so any fd may be another file by now, or at another offset. */
void fd_states_forget(const struct lane_reader *reader);
/* The first task to record in its process is spared stops for its directory and standard fds. */
void fd_states_inherit(struct recorder *recorder, struct task *task);
