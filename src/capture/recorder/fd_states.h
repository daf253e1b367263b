/* Tells the recorders what the model knows of each fd. */
#pragma once

#include "capture/recorder/state.h"

void fd_states_after_call(struct recorder *recorder, struct task *task,
			  const struct call_event *event);
/* The model may have come to need more about any fd: of one share, or of all. */
void fd_states_review(const struct share *share);
void fd_states_review_all(struct recorder *recorder);
/* An open was recorded or stopped, and has shown what kind of files its device has. */
void fd_states_learn_device(struct recorder *recorder, const struct description *description);
/* Records were lost, so any fd may be another file by now, or at another offset. */
void fd_states_forget(const struct lane_reader *reader);
