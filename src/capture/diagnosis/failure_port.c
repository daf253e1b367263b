#include "capture/diagnosis/failure_port.h"

#include <netinet/tcp.h>
#include <stdio.h>

#include "tracee/proc.h"

enum { LOCAL_ADDRESS_FIELD = 1, STATE_FIELD = 3, INODE_FIELD = 9 };

/* The inode of the socket in one table of /proc/net that listens on the port, or NULL. */
static const char *find_socket(char *table, unsigned port)
{
	for (char *line; (line = strsep(&table, "\n"));) {
		char *fields[INODE_FIELD + 1] = {0}, *rest;

		for (size_t i = 0; i <= INODE_FIELD; i++)
			fields[i] = strtok_r(i ? NULL : line, " ", &rest);

		const char *colon =
			fields[INODE_FIELD] ? strchr(fields[LOCAL_ADDRESS_FIELD], ':') : NULL;
		unsigned long state = colon ? strtoul(fields[STATE_FIELD], NULL, 16) : 0;

		/* A bound UDP socket shows as closed. */
		if ((state == TCP_LISTEN || state == TCP_CLOSE) &&
		    strtoul(colon + 1, NULL, 16) == port)
			return fields[INODE_FIELD];
	}
	return NULL;
}

static bool has_open(pid_t pid, const char *link)
{
	AUTO_FREE char *directory = xasprintf("/proc/%d/fd", pid);
	AUTO_FREE int *fds = NULL;

	for (size_t i = proc_list(directory, &fds); i--;) {
		AUTO_FREE char *name = xasprintf("fd/%d", fds[i]);
		AUTO_TEXT struct text *target = proc_link(pid, name);

		if (target && strcmp(target->data, link) == 0)
			return true;
	}
	return false;
}

pid_t port_holder(pid_t tid, unsigned port)
{
	static const char *const tables[] = {"net/tcp", "net/tcp6", "net/udp", "net/udp6"};
	AUTO_BUFFER struct buffer table = {0};
	const char *inode = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(tables) && !inode; i++)
		if (proc_read(&table, tid, tables[i]))
			inode = find_socket(buffer_string(&table), port);
	if (!inode)
		return 0;

	AUTO_FREE char *link = xasprintf("socket:[%s]", inode);
	AUTO_FREE int *pids = NULL;
	size_t count = proc_list("/proc", &pids);

	for (size_t i = 0; i < count; i++)
		if (has_open(pids[i], link))
			return pids[i];
	return 0;
}
