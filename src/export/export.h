/* Foreign formats, one file each. Every function returns NULL after printing why. */
#pragma once

#include "base/buffer.h"
#include "event/call_tree.h"
#include "event/sink.h"

struct export_options {
	enum weight weight;  /* folded */
	const char *scratch; /* fio: the directory that its paths point into */
	/* Appends a call's arguments as a JSON object, for the `args` column. */
	void (*put_args)(const void *context, struct buffer *out, const struct event *event);
	const void *args_context;
};

struct sink *csv_sink_open(const struct destination *to, const struct export_options *options);
struct sink *sqlite_sink_open(const struct destination *to, const struct export_options *options);
struct sink *folded_sink_open(const struct destination *to, const struct export_options *options);
struct sink *perfetto_sink_open(const struct destination *to, const struct export_options *options);
struct sink *fio_sink_open(const struct destination *to, const struct export_options *options);
