#include "tracee/peers.h"

#include <fcntl.h>
#include <sys/socket.h>

#include "base/match.h"
#include "tracee/proc.h"

void peers_of_pipe(struct fd_index *index, const struct file *pipe, bool writers,
		   struct pid_list *peers)
{
	const struct indexed_fd *fds;
	size_t count = fd_index_find(index, pipe->device, pipe->inode, &fds);

	for (size_t i = 0; i < count; i++) {
		int64_t position;
		uint32_t flags;

		if (proc_fd_info(fds[i].pid, fds[i].fd, &position, &flags) && !(flags & O_PATH) &&
		    (flags & O_ACCMODE) != (writers ? O_RDONLY : O_WRONLY))
			pid_list_add(peers, fds[i].pid);
	}
}

/* A line of /proc/net/tcp and its like. The addresses stay in the kernel's hex. */
struct inet_socket {
	const char *local, *remote;
	uint64_t inode;
};

/* An IPv6 socket shows an IPv4 address with a prefix, which its peer does not show. */
static const char *without_v6_prefix(const char *address)
{
	static const char prefix[] = "0000000000000000FFFF0000";

	return has_prefix(address, prefix) ? address + strlen(prefix) : address;
}

static bool parse_inet_socket(char *line, struct inet_socket *socket)
{
	enum { LOCAL = 1, REMOTE = 2, INODE = 9 };
	char *words[INODE + 1];
	char *rest = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		words[i] = strtok_r(i ? NULL : line, " ", &rest);
		if (!words[i])
			return false;
	}
	*socket = (struct inet_socket){without_v6_prefix(words[LOCAL]),
				       without_v6_prefix(words[REMOTE]),
				       strtoull(words[INODE], NULL, 10)};
	return true;
}

/* The inode of the socket whose two addresses are those of `inode` swapped; or 0. */
static uint64_t inet_peer(pid_t pid, const char *protocol, uint64_t inode)
{
	AUTO_FREE char *v4 = xasprintf("/proc/%d/net/%s", pid, protocol);
	AUTO_FREE char *v6 = xasprintf("%s6", v4);
	AUTO_BUFFER struct buffer table = {0};
	AUTO_FREE struct inet_socket *sockets = NULL;
	struct inet_socket own = {0}, each;
	size_t count = 0, capacity = 0;

	buffer_read_file(&table, v4);
	buffer_read_file(&table, v6);
	for (char *rest = buffer_string(&table), *line; (line = strsep(&rest, "\n"));) {
		if (!parse_inet_socket(line, &each))
			continue;
		GROW(sockets, capacity, count + 1);
		sockets[count++] = each;
		if (each.inode == inode)
			own = each;
	}
	for (size_t i = 0; own.local && i < count; i++)
		if (strcmp(sockets[i].local, own.remote) == 0 &&
		    strcmp(sockets[i].remote, own.local) == 0)
			return sockets[i].inode;
	return 0;
}

/* For a server of another user, or one that has not accepted the connection: who listened. */
static void add_by_credentials(pid_t pid, int fd, struct pid_list *peers)
{
	AUTO_CLOSE int socket_fd = proc_borrow_fd(pid, fd);
	struct ucred peer;
	struct proc_status status;
	socklen_t size = sizeof(peer);

	/* A listening socket, and each end of a socketpair, gives its own maker. */
	if (socket_fd >= 0 && getsockopt(socket_fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
	    peer.pid != pid && proc_status(peer.pid, &status) &&
	    getpeername(socket_fd, &(struct sockaddr){0}, &(socklen_t){0}) == 0)
		pid_list_add(peers, peer.pid);
}

void peers_of_socket(struct fd_index *index, pid_t pid, int fd, const struct file *socket,
		     struct pid_list *peers)
{
	const char *endpoint = socket->endpoint ? socket->endpoint->data : "";
	const char *arrow = strstr(endpoint, "->");
	bool is_unix = has_prefix(endpoint, "UNIX");
	const struct indexed_fd *fds = NULL;
	uint64_t inode = 0;

	if (arrow && is_unix && arrow < strchrnul(endpoint, ','))
		inode = strtoull(arrow + 2, NULL, 10);
	else if (arrow && !is_unix)
		inode = inet_peer(pid, has_prefix(endpoint, "UDP") ? "udp" : "tcp", socket->inode);

	size_t count = inode ? fd_index_find(index, socket->device, inode, &fds) : 0;

	for (size_t i = 0; i < count; i++)
		pid_list_add(peers, fds[i].pid);
	if (!count && is_unix)
		add_by_credentials(pid, fd, peers);
}
