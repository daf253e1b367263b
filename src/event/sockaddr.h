/* The address argument of a bind or connect. */
#pragma once

#include <netinet/in.h>

#include "event/event.h"

/* 0 unless it is an IPv4 or IPv6 address. Both keep the port in the same place. */
static inline unsigned sockaddr_port(struct bytes address)
{
	if (!address.data || address.size < offsetof(struct sockaddr_in, sin_zero) ||
	    (address.data[0] != AF_INET && address.data[0] != AF_INET6))
		return 0;
	return (unsigned)address.data[2] << 8 | address.data[3];
}
