/* Whoever starts a live run, and takes its events. */
#pragma once

#include "event/sink.h"

/* The functions run in the tracer, which may be another process than the caller. */
struct capture_client {
	/* Runs before the command starts. NULL after printing why. */
	struct sink *(*open)(struct capture_client *client);
	/*
	 * Runs after the sink was finished without error; may be NULL. Returns a
	 * status for iotrace to end with in place of the command's, or 0.
	 */
	int (*verdict)(struct capture_client *client);
	/*
	 * NULL unless the client occupies the terminal. Runs with true before the command uses the
	 * terminal, and with false when it has closed it.
	 */
	void (*lend_terminal)(struct capture_client *client, bool lent);
};
