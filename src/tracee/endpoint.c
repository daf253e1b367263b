#include "tracee/endpoint.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/escape.h"
#include "base/match.h"
#include "tracee/proc.h"

#define PROTOCOL_ATTRIBUTE "system.sockprotoname"

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
	struct sockaddr_un local;
	struct sockaddr_storage storage;
};

static bool is_inet(const union address *address)
{
	return address->any.sa_family == AF_INET || address->any.sa_family == AF_INET6;
}

static void put_inet(struct buffer *out, const union address *address)
{
	bool v6 = address->any.sa_family == AF_INET6;
	const void *bytes = v6 ? (const void *)&address->v6.sin6_addr : &address->v4.sin_addr;
	char host[INET6_ADDRSTRLEN] = "?";

	inet_ntop(address->any.sa_family, bytes, host, sizeof(host));
	buffer_printf(out, "%s%s%s:%u", v6 ? "[" : "", host, v6 ? "]" : "",
		      ntohs(address->v4.sin_port));
}

/* What is known of a socket. An unknown address has the family AF_UNSPEC. */
struct socket_ends {
	uint64_t inode;
	char protocol[32];
	union address own, peer;
	socklen_t own_size;
	uint64_t peer_inode; /* of a Unix socket, or 0 */
};

/* Asks sock_diag about a Unix socket. It knows only those in our network namespace. */
static void ask_unix_diag(struct socket_ends *ends)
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
		 .udiag_ino = (uint32_t)ends->inode,
		 .udiag_show = UDIAG_SHOW_PEER | UDIAG_SHOW_NAME,
		 .udiag_cookie = {~0U, ~0U}},
	};
	struct {
		struct nlmsghdr header;
		struct unix_diag_msg body;
		char attributes[256];
	} reply;
	AUTO_CLOSE int diag = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);

	if (diag < 0 || send(diag, &request, sizeof(request), 0) < 0)
		return;

	ssize_t size = recv(diag, &reply, sizeof(reply), MSG_DONTWAIT);

	size -= (ssize_t)offsetof(__typeof__(reply), attributes);
	if (size < 0 || reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY)
		return;
	for (struct cursor cursor = cursor_over(reply.attributes, (size_t)size); cursor.left;) {
		size_t length = cursor_le(&cursor, 2) - sizeof(struct rtattr);
		uint64_t type = cursor_le(&cursor, 2);
		const uint8_t *data = cursor_bytes(&cursor, RTA_ALIGN(length));

		if (!data || length > sizeof(ends->own.local.sun_path))
			return;
		if (type == UNIX_DIAG_PEER) {
			struct cursor value = cursor_over(data, length);

			ends->peer_inode = cursor_le(&value, 4);
		} else if (type == UNIX_DIAG_NAME) {
			memcpy(ends->own.local.sun_path, data, length);
			ends->own_size =
				(socklen_t)(offsetof(struct sockaddr_un, sun_path) + length);
		}
	}
}

static bool ask_socket(struct socket_ends *ends, int socket_fd)
{
	struct stat status;

	if (fstat(socket_fd, &status) < 0 || status.st_ino != ends->inode ||
	    fgetxattr(socket_fd, PROTOCOL_ATTRIBUTE, ends->protocol, sizeof(ends->protocol) - 1) <
		    0)
		return false;
	ends->own_size = sizeof(ends->own);
	if (getsockname(socket_fd, &ends->own.any, &ends->own_size) < 0)
		ends->own.any.sa_family = AF_UNSPEC;

	socklen_t size = ends->own_size;

	/* Unlike getpeername, this answers while a connect is in progress. */
	if (is_inet(&ends->own) &&
	    getsockopt(socket_fd, SOL_SOCKET, SO_PEERNAME, &ends->peer, &size) < 0)
		ends->peer.any.sa_family = AF_UNSPEC;
	return true;
}

/* /proc/net gives "ADDRESS:PORT" in hexadecimal, the address as 32-bit words in the host's order.
 */
static void parse_inet(union address *address, const char *text)
{
	size_t digits = strcspn(text, ":");
	bool v6 = digits == 2 * sizeof(address->v6.sin6_addr);
	char *bytes = v6 ? (char *)&address->v6.sin6_addr : (char *)&address->v4.sin_addr;

	if (!text[digits] || (!v6 && digits != 2 * sizeof(address->v4.sin_addr)))
		return;
	for (size_t at = 0; at < digits; at += 8) {
		char word[9] = "";
		uint32_t value = (uint32_t)strtoul(memcpy(word, text + at, 8), NULL, 16);

		memcpy(bytes + at / 2, &value, sizeof(value));
	}
	address->v4.sin_port = htons((uint16_t)strtoul(text + digits + 1, NULL, 16));
	if (address->v4.sin_port)
		address->any.sa_family = v6 ? AF_INET6 : AF_INET;
}

/* A TCP socket is listed once it listens or connects. */
static void search_table(struct socket_ends *ends, pid_t pid, const char *table)
{
	AUTO_BUFFER struct buffer contents = {0};
	char *rest = proc_read(&contents, pid, table) ? contents.data : NULL;

	for (const char *line; (line = strsep(&rest, "\n"));) {
		char own[48], peer[48], inode[24];

		if (sscanf(line, "%*s %47s %47s %*s %*s %*s %*s %*s %*s %23s", own, peer, inode) ==
			    3 &&
		    strtoull(inode, NULL, 10) == ends->inode) {
			parse_inet(&ends->own, own);
			parse_inet(&ends->peer, peer);
			return;
		}
	}
}

/* Slower, for where pidfd_getfd is missing or refused, as in a default Docker container. */
static bool ask_proc(struct socket_ends *ends, pid_t pid, int fd)
{
	static const char *const tables[][2] = {
		{"TCP", "net/tcp"},	 {"TCPv6", "net/tcp6"},	      {"UDP", "net/udp"},
		{"UDPv6", "net/udp6"},	 {"UDP-Lite", "net/udplite"}, {"UDPLITEv6", "net/udplite6"},
		{"RAW", "net/raw"},	 {"RAWv6", "net/raw6"},	      {"PING", "net/icmp"},
		{"PINGv6", "net/icmp6"},
	};
	AUTO_FREE char *name = xasprintf("fd/%d", fd);
	AUTO_FREE char *path = xasprintf("/proc/%d/%s", pid, name);
	AUTO_FREE char *expected = xasprintf("socket:[%" PRIu64 "]", ends->inode);
	AUTO_TEXT struct text *link = proc_link(pid, name);

	if (!link || strcmp(link->data, expected) != 0 ||
	    getxattr(path, PROTOCOL_ATTRIBUTE, ends->protocol, sizeof(ends->protocol) - 1) < 0)
		return false;
	if (has_prefix(ends->protocol, "UNIX"))
		ends->own.any.sa_family = AF_UNIX;
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		if (strcmp(ends->protocol, tables[i][0]) == 0)
			search_table(ends, pid, tables[i][1]);
	return true;
}

static void put_unix_ends(struct buffer *out, const struct socket_ends *ends)
{
	const char *path = ends->own.local.sun_path;
	size_t size = ends->own_size;

	buffer_put_uint(out, ends->inode);
	if (ends->peer_inode)
		buffer_printf(out, "->%" PRIu64, ends->peer_inode);
	if (size <= offsetof(struct sockaddr_un, sun_path))
		return;
	size = MIN(size - offsetof(struct sockaddr_un, sun_path), sizeof(ends->own.local.sun_path));
	buffer_puts(out, *path ? ",\"" : ",@\"");
	if (*path)
		escape_terminal(out, path, strnlen(path, size));
	else
		escape_terminal(out, path + 1, size - 1);
	buffer_putc(out, '"');
}

static struct text *format_ends(const struct socket_ends *ends)
{
	AUTO_BUFFER struct buffer out = {0};

	buffer_printf(&out, "%s:[", ends->protocol);
	if (ends->own.any.sa_family == AF_UNIX) {
		put_unix_ends(&out, ends);
	} else if (is_inet(&ends->own) && ends->own.v4.sin_port) {
		put_inet(&out, &ends->own);
		if (is_inet(&ends->peer)) {
			buffer_puts(&out, "->");
			put_inet(&out, &ends->peer);
		}
	} else {
		buffer_put_uint(&out, ends->inode);
	}
	buffer_putc(&out, ']');
	return text_new(out.data, out.size);
}

struct text *endpoint_read(pid_t pid, int fd, uint64_t inode)
{
	AUTO_CLOSE int socket_fd = proc_borrow_fd(pid, fd);
	struct socket_ends ends = {.inode = inode};

	if (socket_fd >= 0 ? !ask_socket(&ends, socket_fd) : !ask_proc(&ends, pid, fd))
		return NULL;
	if (ends.own.any.sa_family == AF_UNIX)
		ask_unix_diag(&ends);
	return format_ends(&ends);
}

struct text *endpoint_from(const char *protocol, uint64_t inode, const struct sockaddr_in6 *own,
			   const struct sockaddr_in6 *peer)
{
	struct socket_ends ends = {.inode = inode, .own.v6 = *own, .peer.v6 = *peer};

	snprintf(ends.protocol, sizeof(ends.protocol), "%s", protocol);
	return format_ends(&ends);
}
