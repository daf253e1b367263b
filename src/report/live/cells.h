/* Text as it takes up a terminal's cells, in the locale's character set. */
#pragma once

#include "base/buffer.h"

/* A screen is lines of text with these between. report/page.h writes the same. */
#define STYLE_PLAIN "\033[0m"
#define STYLE_STRONG "\033[1m"
#define STYLE_FAINT "\033[2m"
#define STYLE_REVERSE "\033[7m"
#define STYLE_ALERT "\033[1;33m"

/*
 * Appends as much of `text` as fits into `room` cells, and returns how many it took. What is
 * invisible, invalid or a control becomes \n, \t or \xNN.
 */
size_t cells_put(struct buffer *out, const char *text, size_t size, size_t room);

/* The same for a name, which loses its middle if it is too long, and has its backslashes doubled.
 */
size_t cells_put_name(struct buffer *out, const char *name, size_t room);
