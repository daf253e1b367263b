/* A message's control messages: see cmsg(3). */
#include <netinet/in.h>

#include "print/printer.h"

/* The types at SOL_SOCKET whose data is structs. */
static const struct {
	const char *type;
	enum layout_id layout;
	size_t count;
} struct_types[] = {
	{"SCM_CREDENTIALS", LAYOUT_ucred, 1},	       {"SO_TIMESTAMP_OLD", LAYOUT_timeval, 1},
	{"SO_TIMESTAMP_NEW", LAYOUT_timeval64, 1},     {"SO_TIMESTAMPNS_OLD", LAYOUT_timespec, 1},
	{"SO_TIMESTAMPNS_NEW", LAYOUT_timespec64, 1},  {"SO_TIMESTAMPING_OLD", LAYOUT_timespec, 3},
	{"SO_TIMESTAMPING_NEW", LAYOUT_timespec64, 3},
};

static bool put_structs(struct printer *printer, enum layout_id id, size_t count, struct blob data)
{
	size_t size = layout_by_id(id)->sizes[printer->event->call.arch];

	if (count == 1 || data.size < count * size)
		return count == 1 && put_raw_struct(printer, id, data.data, data.size);
	put(printer, "[");
	for (size_t i = 0; i < count && put_item(printer, i); i++)
		put_raw_struct(printer, id, data.data + i * size, size);
	put(printer, "]");
	return true;
}

static void put_fds(struct printer *printer, struct blob data)
{
	struct cursor fds = cursor_over(data.data, data.size);

	put(printer, "[");
	for (size_t i = 0; fds.left >= sizeof(int) && put_item(printer, i); i++)
		put_inner_fd(printer, (int)cursor_le(&fds, sizeof(int)));
	put(printer, "]");
}

static bool put_socket_data(struct printer *printer, const struct control *control)
{
	const char *type = constant_name(SET_scm, ARCH_NATIVE, control->type);

	for (size_t i = 0; type && i < ARRAY_SIZE(struct_types); i++)
		if (strcmp(type, struct_types[i].type) == 0)
			return put_structs(printer, struct_types[i].layout, struct_types[i].count,
					   control->data);
	return false;
}

static void put_interface(struct printer *printer, const char *key, uint32_t index)
{
	/* The loopback device is the only one whose number is the same on every machine. */
	enum { LOOPBACK_INDEX = 1 };

	put_key(printer, key);
	if (index == LOOPBACK_INDEX && !printer->json)
		put(printer, "if_nametoindex(\"lo\")");
	else
		buffer_put_uint(printer->out, index);
}

static bool put_ip_data(struct printer *printer, const struct control *control)
{
	struct in_pktinfo info;

	if (control->type != IP_PKTINFO || control->data.size < sizeof(info))
		return false;
	memcpy(&info, control->data.data, sizeof(info));
	put(printer, "{");
	put_interface(printer, "ipi_ifindex", (uint32_t)info.ipi_ifindex);
	put_inet_address(printer, "ipi_spec_dst", &info.ipi_spec_dst);
	put_inet_address(printer, "ipi_addr", &info.ipi_addr);
	put(printer, "}");
	return true;
}

static bool put_ipv6_data(struct printer *printer, const struct control *control)
{
	struct in6_pktinfo info;

	if (control->type != IPV6_PKTINFO || control->data.size < sizeof(info))
		return false;
	memcpy(&info, control->data.data, sizeof(info));
	put(printer, "{");
	put_key(printer, "ipi6_addr");
	put_ip(printer, AF_INET6, &info.ipi6_addr);
	put_interface(printer, "ipi6_ifindex", info.ipi6_ifindex);
	put(printer, "}");
	return true;
}

static void put_data(struct printer *printer, const struct control *control)
{
	if (control_has_fds(control))
		put_fds(printer, control->data);
	else if (!(control->level == SOL_SOCKET && put_socket_data(printer, control)) &&
		 !(control->level == IPPROTO_IP && put_ip_data(printer, control)) &&
		 !(control->level == IPPROTO_IPV6 && put_ipv6_data(printer, control)))
		put_string(printer, control->data.data, control->data.size, SIZE_MAX, false);
}

void put_controls(struct printer *printer, const struct message *message)
{
	struct cursor cursor = message->controls;
	struct control control;

	put(printer, "[");
	for (size_t i = 0;
	     i < message->control_count && control_take(&cursor, &control) && put_item(printer, i);
	     i++) {
		const struct call_arg *option =
			&constant_variant(SET_socket_level, ARCH_NATIVE, control.level)->arg;

		put(printer, "{");
		put_uint_member(printer, "cmsg_len", control.length);
		put_key(printer, "cmsg_level");
		put_named(printer, SET_socket_level, control.level);
		put_key(printer, "cmsg_type");
		put_named(printer, control.level == SOL_SOCKET ? SET_scm : option->detail,
			  control.type);
		if (control.data.size) {
			put_key(printer, "cmsg_data");
			put_data(printer, &control);
		}
		put(printer, "}");
	}
	put_unreadable_rest(printer, message->control_count, 1);
	put(printer, "]");
}
