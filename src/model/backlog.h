/* Copies of events that cannot be sent yet, oldest first. Zero-initialise. */
#pragma once

#include "event/event.h"

struct held_event {
	struct held_event *next;
	size_t cost;
	bool then_rotate; /* the user asked for a new part just after this event */
	struct event event;
	_Alignas(uint64_t) uint8_t data[]; /* what the event points to, unless that is counted */
};

struct backlog {
	struct held_event *first, *last;
	size_t cost; /* roughly the bytes that the events keep in use */
};

void backlog_add(struct backlog *backlog, const struct event *event);
void backlog_drop_first(struct backlog *backlog);
