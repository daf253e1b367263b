#pragma once

#include <sys/types.h>

/* A process that has this TCP or UDP port in `tid`'s network, or 0 if none can be seen. */
pid_t port_holder(pid_t tid, unsigned port);
