/* Small macros, and allocation that never returns NULL. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/param.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

#define UNUSED __attribute__((unused))
#define PRINTF_LIKE(fmt, first) __attribute__((format(printf, fmt, first)))
#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

/* Runs `function(&variable)` when the variable goes out of scope. */
#define CLEANUP(function) __attribute__((cleanup(function)))
#define AUTO_FREE CLEANUP(free_pointer)
#define AUTO_CLOSE CLEANUP(close_fd)

/* Moves a value out of a variable that has a cleanup attribute. */
#define TAKE(pointer)                                                                              \
	({                                                                                         \
		__typeof__(pointer) taken_ = (pointer);                                            \
		(pointer) = NULL;                                                                  \
		taken_;                                                                            \
	})

static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

static inline void free_pointer(void *pointer)
{
	free(*(void **)pointer);
}

/* Closes *fd unless it is negative, and sets it to -1. Keeps errno. */
void close_fd(int *fd);

/*
 * These end the process with a message when memory runs out. So a size that
 * comes from a tracee or a file must be checked against a limit first.
 */
void *xmalloc(size_t size) NEVER_NULL;
void *xcalloc(size_t count, size_t size) NEVER_NULL;
void *xreallocarray(void *pointer, size_t count, size_t size) NEVER_NULL;
char *xstrdup(const char *string) NEVER_NULL;
char *xstrndup(const char *string, size_t length) NEVER_NULL;
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2) NEVER_NULL;
_Noreturn void out_of_memory(void);

#define NEW(type) ((type *)xcalloc(1, sizeof(type)))

/* Makes `array` hold at least `count` elements. New ones are zero. */
#define GROW(array, capacity, count)                                                               \
	((array) = grow_array((array), &(capacity), (count), sizeof(__typeof__(*(array)))))
void *grow_array(void *array, size_t *capacity, size_t count, size_t size) NEVER_NULL;
