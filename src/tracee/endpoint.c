#include "tracee/endpoint.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/escape.h"
#include "tracee/proc.h"

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
	struct sockaddr_un local;
	struct sockaddr_storage storage;
};

static void put_inet(struct buffer *out, const union address *address)
{
	bool v6 = address->any.sa_family == AF_INET6;
	const void *bytes = v6 ? (const void *)&address->v6.sin6_addr : &address->v4.sin_addr;
	char host[INET6_ADDRSTRLEN] = "?";

	inet_ntop(address->any.sa_family, bytes, host, sizeof(host));
	buffer_printf(out, "%s%s%s:%u", v6 ? "[" : "", host, v6 ? "]" : "",
		      ntohs(address->v4.sin_port));
}

static void put_inet_ends(struct buffer *out, int socket_fd, const union address *own,
			  socklen_t size)
{
	union address peer = {0};

	put_inet(out, own);
	/* Unlike getpeername, this answers while a connect is in progress. */
	if (getsockopt(socket_fd, SOL_SOCKET, SO_PEERNAME, &peer, &size) == 0) {
		buffer_puts(out, "->");
		put_inet(out, &peer);
	}
}

/* The inode at the other end of a Unix socket in our network namespace, or 0. */
static uint64_t unix_peer(uint64_t inode)
{
	struct {
		struct nlmsghdr header;
		struct unix_diag_req body;
	} request = {
		{.nlmsg_len = sizeof(request),
		 .nlmsg_type = SOCK_DIAG_BY_FAMILY,
		 .nlmsg_flags = NLM_F_REQUEST},
		{.sdiag_family = AF_UNIX,
		 .udiag_states = ~0U,
		 .udiag_ino = (uint32_t)inode,
		 .udiag_show = UDIAG_SHOW_PEER,
		 .udiag_cookie = {~0U, ~0U}},
	};
	struct {
		struct nlmsghdr header;
		struct unix_diag_msg body;
		char attributes[256];
	} reply;
	AUTO_CLOSE int diag = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);

	if (diag < 0 || send(diag, &request, sizeof(request), 0) < 0)
		return 0;

	ssize_t size = recv(diag, &reply, sizeof(reply), MSG_DONTWAIT);

	size -= (ssize_t)offsetof(__typeof__(reply), attributes);
	if (size < 0 || reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY)
		return 0;
	for (struct cursor cursor = cursor_over(reply.attributes, (size_t)size); cursor.left;) {
		uint64_t length = cursor_le(&cursor, 2);

		if (cursor_le(&cursor, 2) == UNIX_DIAG_PEER)
			return cursor_le(&cursor, 4);
		cursor_bytes(&cursor, RTA_ALIGN(length) - sizeof(struct rtattr));
	}
	return 0;
}

static void put_unix_ends(struct buffer *out, uint64_t inode, const union address *own, size_t size)
{
	const char *path = own->local.sun_path;
	uint64_t peer = unix_peer(inode);

	buffer_put_uint(out, inode);
	if (peer)
		buffer_printf(out, "->%" PRIu64, peer);
	if (size <= offsetof(struct sockaddr_un, sun_path))
		return;
	size = MIN(size - offsetof(struct sockaddr_un, sun_path), sizeof(own->local.sun_path));
	buffer_puts(out, *path ? ",\"" : ",@\"");
	if (*path)
		escape_terminal(out, path, strnlen(path, size));
	else
		escape_terminal(out, path + 1, size - 1);
	buffer_putc(out, '"');
}

struct text *endpoint_read(pid_t pid, int fd, uint64_t inode)
{
	AUTO_CLOSE int socket_fd = proc_borrow_fd(pid, fd);
	AUTO_BUFFER struct buffer out = {0};
	union address own = {0};
	socklen_t size = sizeof(own);
	char protocol[32] = "";
	struct stat status;

	if (socket_fd < 0 || fstat(socket_fd, &status) < 0 || status.st_ino != inode ||
	    fgetxattr(socket_fd, "system.sockprotoname", protocol, sizeof(protocol) - 1) < 0)
		return NULL;
	if (getsockname(socket_fd, &own.any, &size) < 0)
		own.any.sa_family = AF_UNSPEC;

	buffer_printf(&out, "%s:[", protocol);
	if (own.any.sa_family == AF_UNIX)
		put_unix_ends(&out, inode, &own, size);
	else if ((own.any.sa_family == AF_INET || own.any.sa_family == AF_INET6) && own.v4.sin_port)
		put_inet_ends(&out, socket_fd, &own, size);
	else
		buffer_put_uint(&out, inode);
	buffer_putc(&out, ']');
	return text_new(out.data, out.size);
}
