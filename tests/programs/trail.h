/*
 * Lets a program give its own account of its stack. HERE(call) notes the function and
 * line while the call runs, and TRAIL is those notes as a path that does not exist:
 * "/trail/inner:12/outer:30". So the expected frames are in the traced call itself.
 */
#pragma once

#include <stdio.h>
#include <unistd.h>

struct trail {
	const char *function;
	int line;
	const struct trail *outer;
};

extern __thread const struct trail *volatile trail;

#define NOINLINE __attribute__((noinline))

#define HERE(...)                                                                                  \
	do {                                                                                       \
		struct trail note = {__func__, __LINE__, trail};                                   \
		trail = &note;                                                                     \
		__VA_ARGS__;                                                                       \
		trail = note.outer;                                                                \
	} while (0)

static inline const char *trail_path(char *path, size_t size)
{
	size_t used = (size_t)snprintf(path, size, "/trail");

	for (const struct trail *note = trail; note && used < size; note = note->outer)
		used += (size_t)snprintf(path + used, size - used, "/%s:%d", note->function,
					 note->line);
	return path;
}

#define TRAIL trail_path((char[1024]){0}, 1024)
#define MARK() HERE(unlink(TRAIL))
