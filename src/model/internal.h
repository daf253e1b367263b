/* What the files of the fd model share among themselves. */
#pragma once

#include "model/model.h"

enum side { SOURCE, TARGET };

static inline struct subject *subject_of(struct model_call *call, enum side side)
{
	return side == SOURCE ? &call->event.source : &call->event.target;
}

static inline bool succeeded(const struct call_event *event)
{
	return event->flags & CALL_RETURNED && !event->error;
}

/* Enters an fd that came through a socket, as the sender's description if that is known. */
struct description *model_receive(struct model_context *context, int fd);
void model_send(struct model *model, struct description *description);
void model_update_endpoint(struct model_context *context, int fd);

void offsets_enter(struct model_context *context, struct model_call *call);
void offsets_leave(struct model_context *context, struct model_call *call);

void effects_enter(struct model_context *context, struct model_call *call);
void effects_leave(struct model_context *context, struct model_call *call);
