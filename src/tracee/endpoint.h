/* A socket's protocol and addresses, as -yy shows them. */
#pragma once

#include <netinet/in.h>
#include <sys/types.h>

#include "base/text.h"

/* "TCP:[127.0.0.1:80->127.0.0.1:9]", "UNIX-STREAM:[7->8,\"/run/x\"]", "UDP:[7]"; or NULL. */
struct text *endpoint_read(pid_t pid, int fd, uint64_t inode);
/* The same from addresses that were taken earlier. Only those of IPv4 and IPv6 are shown. */
struct text *endpoint_from(const char *protocol, uint64_t inode, const struct sockaddr_in6 *own,
			   const struct sockaddr_in6 *peer);
