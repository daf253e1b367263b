/* Numbers and paths within sentences. */
#pragma once

#include "base/buffer.h"
#include "base/units.h"
#include "event/event.h"

struct phrase {
	char text[96];
};

/* "1 call", "48,000 calls", "2 processes". */
struct phrase counted(int64_t count, const char *noun);
/* "1 byte", "100 bytes", "4 KiB". */
struct phrase in_bytes(int64_t bytes);
/* "37%", "<1%". */
struct shown show_share(int64_t part, int64_t whole);

/* `path` as it is named from `cwd` if it lies below; else whole. */
const char *path_from(const char *cwd, const char *path);

/* The last line that is not blank; or NULL. The caller frees it. */
char *last_line_of(const struct buffer *words);
/* "127.0.0.1:5432" or a Unix socket's path; NULL for anything else. */
struct text *address_text(struct bytes address);
