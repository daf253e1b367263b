/*
 * What calls do to the fd model. The seccomp filter stops such calls even when they are not
 * shown. syscalls/actions.def says which calls have which effect.
 */
#pragma once

#include "model/state.h"

enum effect {
	EFFECT_NONE,
	EFFECT_OPEN, /* makes an fd and returns it */
	EFFECT_PAIR, /* makes two */
	EFFECT_DUP,
	EFFECT_FCNTL,
	EFFECT_CLOSE,
	EFFECT_CLOSE_RANGE,
	EFFECT_STEAL, /* copies another process's fd */
	EFFECT_SEND,
	EFFECT_RECEIVE,
	EFFECT_MOVE, /* may move a file offset */
	EFFECT_NAME, /* renames or removes a directory entry */
	EFFECT_CHDIR,
	EFFECT_ROOT, /* changes what every path means */
	EFFECT_MOUNT,
	EFFECT_UNSHARE,
	EFFECT_ENDPOINT, /* gives a socket its own or its peer's address */
};

static inline enum effect effect_of(const struct call *row)
{
	static const uint8_t effects[] = {
#define ACTION(name, properties, effect, reexecution) [DOES_##name] = EFFECT_##effect,
#include "syscalls/actions.def"
#undef ACTION
	};

	if (effects[row->action])
		return effects[row->action];
	if (row->properties & PROPERTY_MOVES_OFFSET)
		return EFFECT_MOVE;
	return row->result == RET_FD ? EFFECT_OPEN : EFFECT_NONE;
}

/* An fcntl, ioctl or bpf is whatever its command makes it. */
enum effect effect_of_use(const struct call_event *event);

void effects_enter(struct model_context *context, struct model_call *call);
void effects_leave(struct model_context *context, struct model_call *call);
