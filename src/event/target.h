/*
 * The targets of ARG_ADDRESS arguments whose `detail` names a layout. Their bytes are the
 * address, and then
 *
 *   - a struct;
 *   - after a sigset_pointer, the mask if it was readable;
 *   - with a `link`, for each pointer of the list either 1 and a struct, or 0 and the pointer.
 *
 * clone's row lacks its last two arguments. The bytes of its parent_tid are that address,
 * child_tid and tls.
 */
#pragma once

#include "event/call.h"

enum { CLONE_ARG_FLAGS, CLONE_ARG_STACK, CLONE_ARG_PARENT_TID, CLONE_ARG_CHILD_TID, CLONE_ARG_TLS };

/* The fields of LAYOUT_sigset_pointer. */
enum { SIGSET_ADDRESS, SIGSET_SIZE };

static inline bool arg_has_target(const struct call_arg *arg)
{
	return arg->kind == ARG_ADDRESS && arg->detail;
}
