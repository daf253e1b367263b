/* Whoever starts a live run, and takes its events. */
#pragma once

#include "event/sink.h"

/* Both functions run in the tracer, which may be another process than the caller. */
struct capture_client {
	/* Runs before the command starts. NULL after printing why. */
	struct sink *(*open)(struct capture_client *client);
	/*
	 * Runs after the sink was finished without error; may be NULL. Returns a
	 * status for iotrace to end with in place of the command's, or 0.
	 */
	int (*verdict)(struct capture_client *client);
};
