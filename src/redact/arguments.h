/* Encodes a call's arguments again, with less of their data or with other names in them. */
#pragma once

#include "event/event.h"
#include "redact/pseudonyms.h"

struct argument_redactor {
	uint32_t string_limit;
	bool drops_data; /* also that which no limit shortens: options and control messages */
	struct pseudonyms *names; /* NULL to keep them */
	struct buffer bytes[CALL_MAX_ARGS][2];
	struct buffer scratch;
};

/* Points the call's arguments at the redactor's own bytes, which last until the next call. */
void redact_arguments(struct argument_redactor *redactor, struct call_event *call);
void argument_redactor_deinit(struct argument_redactor *redactor);
