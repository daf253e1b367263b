#pragma once

#include "base/text.h"

/* The contents of a text that may be NULL. */
static inline const char *text_string(const struct text *text)
{
	return text ? text->data : NULL;
}
