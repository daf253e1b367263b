/* Where descriptions come from, and how their paths are kept true. */
#pragma once

#include "model/state.h"

void model_deinit(struct model *model);

/* The description behind an fd or AT_FDCWD, with its present name; NULL if none is seen. */
struct description *model_find(struct model_context *context, int fd);
/* Enters an fd that a call has just made. `event` is that call; NULL if it cannot be seen. */
struct description *model_add(struct model_context *context, int fd,
			      const struct call_event *event);
/* Drops each fd that is closed or is another file by now: after exec, or a racing fork. */
void model_verify(struct model_context *context);

/* Whether the path has to be read again before it is used. */
bool model_name_in_doubt(struct model_context *context, struct description *description);
/* Asks now for a name that is in doubt. It stays so, for a view that knows only of one change. */
void model_refresh_name(struct model_context *context, int fd);
/*
 * For a view that saw the fd's name a moment ago, at its `now`. False if that cannot be taken,
 * since a recorded call may have changed the name after it.
 */
bool model_renew_name(struct model_context *context, int fd);
/* Of a path's component: up to the next slash or the end. */
uint32_t name_hash(const char *name);

/* A directory entry with this path's last component was renamed or removed. */
void model_name_changed(struct model *model, const struct text *path);
void model_all_names_changed(struct model *model);

/* Enters an fd that came through a socket, as the sender's description if that is known. */
struct description *model_receive(struct model_context *context, int fd);
void model_send(struct model *model, struct description *description);
void model_update_endpoint(struct model_context *context, int fd);
