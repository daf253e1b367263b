/*
 * Has the client give up the terminal to a command that opens it by name, as a prompt for a
 * password does. That must happen before the first call on it: a prompt saves the modes that it
 * finds, and restores them later. The open alone is no reason, since every bash makes one.
 */
#pragma once

#include "capture/core/tracer.h"
#include "capture/session/client.h"

/* An extension: see core/extension.h. */
int terminal_init(struct tracer *tracer, struct capture_client *client);
