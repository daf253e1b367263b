/* Errors and endings by name. */
#pragma once

#include <stdio.h>

#include "analyze/result.h"
#include "base/units.h"

/* `name`, or the number where that is NULL. */
static inline struct shown name_or_number(const char *name, int number)
{
	struct shown shown;

	if (name)
		snprintf(shown.text, sizeof(shown.text), "%s", name);
	else
		snprintf(shown.text, sizeof(shown.text), "%d", number);
	return shown;
}

static inline struct shown errno_label(int error)
{
	return name_or_number(errno_name(error), error);
}

/* "2", "SIGKILL" */
static inline struct shown show_ending(const struct ending *ending)
{
	return name_or_number(signal_name(ending->signal), ending->signal ?: ending->status);
}
