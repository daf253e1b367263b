/* Sizes and times as people type and read them. */
#pragma once

#include "base/util.h"

/* "200ms", "1.5 s", "1m30s". A bare number counts `bare_unit` nanoseconds; 0 refuses one. */
bool parse_time(const char *text, int64_t bare_unit, int64_t *time);

/* "512", "10M", "10mb", "1.5 GiB". Every multiple is a power of 1024. */
bool parse_size(const char *text, uint64_t *size);

/* Decimal digits only. */
bool parse_uint(const char *text, uint64_t max, uint64_t *value);

/* Returned by value, so that `show_size(n).text` can be an argument. */
struct shown {
	char text[32];
};

struct shown show_time(int64_t time);	 /* "61 ms" */
struct shown show_size(uint64_t size);	 /* "1.5 MiB" */
struct shown show_count(uint64_t count); /* "48,000" */
