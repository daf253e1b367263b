/* Socket addresses and socket options. */
#include <arpa/inet.h>
#include <linux/netlink.h>
#include <sys/un.h>

#include "print/printer.h"

/* A number that text shows as the C expression which makes it. */
static void put_converted(struct printer *printer, const char *key, const char *function,
			  uint32_t value)
{
	put_key(printer, key);
	put_if_text(printer, function);
	buffer_put_uint(printer->out, value);
	put_if_text(printer, ")");
}

void put_ip(struct printer *printer, int family, const void *address)
{
	char text[INET6_ADDRSTRLEN] = "";

	inet_ntop(family, address, text, sizeof(text));
	put_string(printer, text, strlen(text), SIZE_MAX, false);
}

void put_inet_address(struct printer *printer, const char *key, const void *address)
{
	put_key(printer, key);
	put_if_text(printer, "inet_addr(");
	put_ip(printer, AF_INET, address);
	put_if_text(printer, ")");
}

static void put_inet(struct printer *printer, const struct sockaddr_in *address)
{
	put_converted(printer, "sin_port", "htons(", ntohs(address->sin_port));
	put_inet_address(printer, "sin_addr", &address->sin_addr);
}

static void put_inet6(struct printer *printer, const struct sockaddr_in6 *address, size_t size)
{
	put_converted(printer, "sin6_port", "htons(", ntohs(address->sin6_port));
	put_converted(printer, "sin6_flowinfo", "htonl(", ntohl(address->sin6_flowinfo));
	if (printer->json)
		put_key(printer, "sin6_addr");
	put_if_text(printer, ", inet_pton(AF_INET6, ");
	put_ip(printer, AF_INET6, &address->sin6_addr);
	put_if_text(printer, ", &sin6_addr)");
	if (size >= sizeof(*address))
		put_uint_member(printer, "sin6_scope_id", address->sin6_scope_id);
}

static void put_unix(struct printer *printer, const uint8_t *path, size_t size)
{
	size_t abstract = !path[0];

	put_key(printer, abstract && printer->json ? "sun_abstract" : "sun_path");
	if (abstract)
		put_if_text(printer, "@");
	put_string(printer, path + abstract, size - abstract, SIZE_MAX, false);
}

static void put_netlink(struct printer *printer, const struct sockaddr_nl *address)
{
	put_int_member(printer, "nl_pid", (int32_t)address->nl_pid);
	put_key(printer, "nl_groups");
	put_quote(printer);
	put(printer, address->nl_groups ? "0x" : "00");
	put_padded(printer, address->nl_groups, 16, 6, '0');
	put_quote(printer);
}

void put_sockaddr(struct printer *printer, const uint8_t *data, size_t size)
{
	const size_t header = sizeof(sa_family_t);
	union {
		sa_family_t family;
		struct sockaddr_in inet;
		struct sockaddr_in6 inet6;
		struct sockaddr_nl netlink;
	} address;

	memset(&address, 0, sizeof(address));
	memcpy(&address, data, MIN(size, sizeof(address)));
	put(printer, "{");
	put_key(printer, "sa_family");
	put_named(printer, SET_family, address.family);
	if (address.family == AF_INET && size >= offsetof(struct sockaddr_in, sin_zero)) {
		put_inet(printer, &address.inet);
	} else if (address.family == AF_INET6 &&
		   size >= offsetof(struct sockaddr_in6, sin6_scope_id)) {
		put_inet6(printer, &address.inet6, size);
	} else if (address.family == AF_NETLINK && size >= sizeof(address.netlink)) {
		put_netlink(printer, &address.netlink);
	} else if (address.family == AF_UNIX && size > header) {
		put_unix(printer, data + header, MIN(size, sizeof(struct sockaddr_un)) - header);
	} else if (size > header) {
		put_key(printer, "sa_data");
		put_string(printer, data + header, size - header, SIZE_MAX, false);
	}
	put(printer, "}");
}

bool put_raw_struct(struct printer *printer, enum layout_id id, const uint8_t *data, size_t size)
{
	const struct layout *layout = layout_by_id(id);
	enum arch arch = printer->event->call.arch;
	struct record record;

	if (size < layout->sizes[arch])
		return false;
	record_from_memory(&record, layout, arch, data);
	put_record(printer, layout, &record, true);
	return true;
}

static void put_int_option(struct printer *printer, uint64_t socket_option, int value)
{
	put_if_text(printer, "[");
	if (socket_option == SO_ERROR && errno_name(value))
		put_word(printer, errno_name(value));
	else
		buffer_put_int(printer->out, value);
	put_if_text(printer, "]");
}

void put_sockopt(struct printer *printer, struct bytes value, uint64_t length)
{
	enum { LEVEL = 1, OPTION };
	const struct arg *args = printer->event->call.args;
	uint64_t option = args[LEVEL].value == SOL_SOCKET ? args[OPTION].value : 0;
	struct cursor cursor = bytes_cursor(value);

	if ((option == SO_LINGER &&
	     put_raw_struct(printer, LAYOUT_linger, value.data, value.size)) ||
	    (option == SO_PEERCRED &&
	     put_raw_struct(printer, LAYOUT_ucred, value.data, value.size)))
		return;
	if (value.size == sizeof(int) && option != SO_BINDTODEVICE)
		put_int_option(printer, option, (int)cursor_le(&cursor, sizeof(int)));
	else
		put_string(printer, value.data, value.size, printer->limit, value.size < length);
}
