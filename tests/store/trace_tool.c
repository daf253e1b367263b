/*
 * Makes and dumps traces without tracing anything.
 *
 *   trace_tool dump TRACE...
 *   trace_tool random SEED EVENTS OUTPUT...   one run for each output, with rising seeds
 *   trace_tool copying CALLS OUTPUT           a program that copies a file in small pieces
 */
#include <stdio.h>

#include "base/error.h"
#include "store/store.h"
#include "synthetic.h"

static struct sink *open_output(const char *name)
{
	return store_sink_open(&(struct destination){.name = name}, &(struct store_options){0});
}

static int print_event(UNUSED struct sink *sink, const struct event *event)
{
	AUTO_BUFFER struct buffer line = {0};

	dump_event(&line, event);
	return fwrite(line.data, line.size, 1, stdout) == 1 ? 0 : -1;
}

static int dump(const char *const *names, size_t count)
{
	struct trace_reader *reader =
		trace_reader_open(names, count, &(struct read_options){.force = true});
	int status = reader ? trace_reader_run(reader, &(struct sink){.write = print_event})
			    : STATUS_FAILED;

	trace_reader_close(reader);
	return status;
}

static int write_random(uint64_t seed, uint64_t count, const char *name)
{
	struct sink *sink = open_output(name);
	struct generator generator;
	int failed = 0;

	if (!sink)
		return 1;
	generator_init(&generator, seed);
	for (uint64_t i = 0; i < count && !failed; i++) {
		failed = sink->write(sink, generator_next(&generator)) ||
			 (i % 8 == 7 && sink_flush(sink, FLUSH_TICK));
	}
	failed = failed || sink->write(sink, generator_end(&generator));
	failed |= sink->finish(sink);
	generator_deinit(&generator);
	return failed != 0;
}

static struct event transfer(const struct run *run, enum call_id id, int fd, const char *path)
{
	static const uint8_t data[32] = "the same few bytes every time";
	struct file *file = file_new();
	struct event event = {.type = EVENT_CALL,
			      .run = run,
			      .pid = run->pid,
			      .tid = run->pid,
			      .cpu = NONE,
			      .call = call_event_blank(call_by_id(id), ARCH_X86_64)};
	struct call_event *call = &event.call;

	file->kind = KIND_FILE;
	file->path = text_from(path);
	file->opening = (uint64_t)fd;
	call->flags = CALL_RETURNED;
	call->ret = call->bytes = 64;
	call->source = (struct subject){.file = file, .fd = fd};
	call->args[0] = (struct arg){.value = (uint64_t)fd, .file = file};
	call->args[1].value = 1;
	*(id == CALL_read ? &call->args[1].out : &call->args[1].in) =
		(struct bytes){data, sizeof(data)};
	call->args[2].value = 64;
	return event;
}

static int write_copying(uint64_t count, const char *name)
{
	struct sink *sink = open_output(name);
	struct generator generator;

	if (!sink)
		return 1;
	generator_init(&generator, 0);
	generator.run.string_limit = 32;

	struct event events[] = {transfer(&generator.run, CALL_read, 3, "/srv/in"),
				 transfer(&generator.run, CALL_write, 4, "/srv/out")};
	int failed = sink->write(sink, generator_next(&generator));

	for (uint64_t i = 0; i < count && !failed; i++) {
		struct event *event = &events[i % 2];
		uint64_t noise = (i ^ i >> 3) * 0x9e3779b97f4a7c15U;

		event->ts = generator.time + 50 + (int64_t)(noise >> 58);
		event->call.dur = 200 + (int64_t)(noise >> 40 & 127);
		generator.time = event_time(event);
		failed = sink->write(sink, event);
		event->call.source.offset += event->call.bytes;
	}
	failed = failed || sink->write(sink, generator_end(&generator));
	failed |= sink->finish(sink);
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		file_unref(events[i].call.source.file);
	generator_deinit(&generator);
	return failed != 0;
}

int main(int argc, char **argv)
{
	if (argc > 2 && strcmp(argv[1], "dump") == 0)
		return dump((const char *const *)argv + 2, (size_t)argc - 2);
	if (argc == 4 && strcmp(argv[1], "copying") == 0)
		return write_copying(strtoull(argv[2], NULL, 10), argv[3]);
	if (argc < 5 || strcmp(argv[1], "random") != 0)
		return STATUS_USAGE;
	for (int i = 4; i < argc; i++) {
		if (write_random(strtoull(argv[2], NULL, 10) + i - 4, strtoull(argv[3], NULL, 10),
				 argv[i]))
			return STATUS_FAILED;
	}
	return STATUS_OK;
}
