/* The live source: runs or attaches to programs, and sends their events to a sink. */
#pragma once

#include "capture/core/options.h"
#include "capture/session/client.h"
#include "capture/session/rank.h"

/*
 * Returns iotrace's exit status. If the command was killed, the process dies of
 * the same signal. SIGUSR1 asks the sink for FLUSH_ROTATE; SIGUSR2 pauses and resumes.
 *
 * The command inherits the caller's signal dispositions, mask, limits and fds,
 * so change none of them before this.
 */
int capture_run(const struct capture_options *options, struct capture_client *client);
