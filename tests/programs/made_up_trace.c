/*
 * Writes a trace with events that are hard to get from a real run, for the exports and
 * the HTML report. The tests take their expected values from the numbers below.
 *
 *   made_up_trace FILE HOST features
 *   made_up_trace FILE HOST absurd
 *   made_up_trace FILE HOST many CALLS FILES STACKS
 */
#include <stdio.h>

#include "base/clock.h"
#include "store/store.h"

/* The longest time that a trace can hold. */
#define LONGEST ((INT64_C(1) << 60) - 1)

static struct sink *sink;
static struct run run = {
	.start = 1700000000 * SECOND, /* 2023-11-14T22:13:20Z */
	.version = "1.0.0",
	.kernel = "6.1.0",
	.cwd = "/data",
	.command = (const char *const[]){"app", "--flag", NULL},
	.options = (const char *const[]){NULL},
	.pid = 100,
	.rank = 3,
	.flags = RUN_STACKS,
	.stop_cost = 1000,
};

static void put(struct event event)
{
	AUTO_TEXT struct text *comm = text_from(event.tid == 100 ? "app" : "worker");

	event.run = &run;
	event.cpu = NONE;
	event.pid = event.tid ? 100 : 0;
	event.comm = event.tid == 100 || event.tid == 101 ? comm : NULL;
	if (sink->write(sink, &event) < 0)
		exit(1);
}

static struct file *make_file(const char *path)
{
	struct file *file = file_new();

	file->path = text_from(path);
	file->kind = KIND_FILE;
	return file;
}

/* `inner`, or JIT code without a name if `late_id` is given, called from main(). */
static struct stack *make_stack(const char *inner, uint64_t late_id)
{
	struct stack *stack = stack_new(2);

	stack->frames[0] = (struct frame){.func = text_from(inner),
					  .addr = 0x1000 + late_id,
					  .late_id = late_id,
					  .flags = late_id ? FRAME_JIT : 0};
	stack->frames[1] =
		(struct frame){.func = text_from("main"), .file = text_from("app.c"), .line = 7};
	stack->site = 0;
	return stack;
}

static struct event transfer(const char *name, struct file *file, int64_t ts, int64_t dur,
			     int64_t bytes)
{
	struct event event = {.type = EVENT_CALL, .ts = ts, .tid = 100};

	event.call = call_event_blank(call_by_name(name), ARCH_X86_64);
	event.call.flags = dur == NONE ? 0 : CALL_RETURNED;
	event.call.dur = dur;
	event.call.ret = event.call.bytes = bytes;
	event.call.source = (struct subject){.file = file, .fd = 3, .offset = 0};
	event.call.args[0] = (struct arg){.value = 3, .file = file};
	return event;
}

/*
 * Two writes from JIT code at two addresses, which later get one name: on the host alpha
 * one of the program's, and elsewhere one of the runtime's.
 */
static void put_jit_calls(struct file *file, const char *host)
{
	bool own = strcmp(host, "alpha") == 0;
	uint32_t flags = FRAME_JIT | (own ? 0 : FRAME_RUNTIME);

	for (int id = 1; id <= 2; id++) {
		struct event event = transfer("write", file, id * MILLISECOND, 5000, 10 * id);

		event.stack = make_stack(NULL, id);
		put(event);
		stack_unref(event.stack);
	}
	for (int id = 1; id <= 2; id++) {
		AUTO_TEXT struct text *name =
			text_from(own ? "Lapp/Log;::flush" : "Ljava/io/Writer;::write");

		put((struct event){.type = EVENT_NAME,
				   .ts = 3 * MILLISECOND,
				   .name = {.func = name, .late_id = id, .flags = flags}});
	}
}

static void put_features(const char *host)
{
	struct file *file = make_file("/data/log");
	AUTO_TEXT struct text *provider = text_from("db");
	AUTO_TEXT struct text *name = text_from("commit");
	struct event event;

	put_jit_calls(file, host);
	for (int depth = 1; depth <= 3; depth++) {
		event = transfer("pread64", file, (3 + depth) * MILLISECOND, 5 * MILLISECOND, 4096);
		event.call.async = ASYNC_IO_URING;
		event.call.depth = depth;
		put(event);
	}
	put((struct event){
		.type = EVENT_PROBE,
		.ts = 12 * MILLISECOND,
		.tid = 100,
		.probe = {provider, name, 3, {{.value = -5}, {.string = name}, {.unknown = true}}},
	});
	put((struct event){.type = EVENT_GAP,
			   .ts = 15 * MILLISECOND,
			   .gap = {GAP_PAUSED, "tracing was paused", NONE, 2 * MILLISECOND}});

	event = transfer("read", file, 16 * MILLISECOND, NONE, NONE);
	event.tid = 101;
	put(event);
	put((struct event){.type = EVENT_EXIT, .ts = 20 * MILLISECOND, .tid = 101});
	put((struct event){.type = EVENT_END, .ts = 21 * MILLISECOND});
	file_unref(file);
}

static void put_absurd(void)
{
	static const int64_t values[] = {0, NONE, INT64_MAX / 4, INT64_MAX / 2, INT64_MAX};
	struct file *files[] = {NULL, make_file(NULL), make_file(""), make_file("/big")};
	struct stack *stacks[] = {NULL, stack_new(0), stack_new(STACK_MAX_DEPTH)};

	stacks[1]->truncated = true;
	for (size_t i = 0; i < 60; i++) {
		int64_t value = values[i % 5];
		struct event event =
			transfer(i % 7 ? "write" : "sendfile", files[i % 4],
				 i < 50 ? (int64_t)i : LONGEST, MIN(value, LONGEST), value);

		event.tid = i % 11 ? INT32_MAX : 0;
		event.stack = stacks[i % 3];
		event.call.source.offset = value;
		event.call.error = i % 13 ? 0 : 4000;
		event.call.async = i % 8 ? ASYNC_NONE : ASYNC_AIO;
		event.call.depth = UINT32_MAX;
		put(event);
	}
	put((struct event){.type = EVENT_PROBE});
	put((struct event){.type = EVENT_SIGNAL, .signal.number = 999});
	put((struct event){.type = EVENT_GAP, .gap = {.reason = "", .dur = LONGEST}});
	put((struct event){.type = EVENT_END});
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		file_unref(files[i]);
	for (size_t i = 0; i < ARRAY_SIZE(stacks); i++)
		stack_unref(stacks[i]);
}

/* One call in four goes to /data/hot, but only in the second half. Names are long. */
static void put_many(size_t calls, size_t file_count, size_t stack_count)
{
	if (file_count < 2 || !stack_count)
		exit(2);

	AUTO_FREE struct file **files = xcalloc(file_count, sizeof(*files));
	AUTO_FREE struct stack **stacks = xcalloc(stack_count, sizeof(*stacks));
	char name[256];

	for (size_t i = 0; i < file_count; i++) {
		snprintf(name, sizeof(name), "/data/%080zu/<<<<<<<<%zu", i / 10, i);
		files[i] = make_file(i ? name : "/data/hot");
	}
	for (size_t i = 0; i < stack_count; i++) {
		snprintf(name, sizeof(name), "function<%080zu>", i);
		stacks[i] = make_stack(name, 0);
	}
	for (size_t i = 0; i < calls; i++) {
		size_t file = i >= calls / 2 && i % 4 == 0 ? 0 : 1 + i % (file_count - 1);
		struct event event = transfer(i % 3 ? "read" : "write", files[file],
					      (int64_t)i * 100000, 1000 << i % 7, 1 << i % 17);

		event.stack = stacks[i % stack_count];
		event.call.source.offset = (int64_t)(i * 2654435761U % (1U << 30));
		put(event);
	}
	put((struct event){.type = EVENT_END, .ts = (int64_t)calls * 100000});
	for (size_t i = 0; i < file_count; i++)
		file_unref(files[i]);
	for (size_t i = 0; i < stack_count; i++)
		stack_unref(stacks[i]);
}

int main(int argc, char **argv)
{
	if (argc != 4 && argc != 7)
		return 2;
	run.host = argv[2];
	sink = store_sink_open(&(struct destination){.name = argv[1]}, &(struct store_options){0});
	if (!sink)
		return 1;
	put((struct event){.type = EVENT_HEADER});
	if (argc == 7)
		put_many(strtoul(argv[4], NULL, 10), strtoul(argv[5], NULL, 10),
			 strtoul(argv[6], NULL, 10));
	else if (strcmp(argv[3], "absurd") == 0)
		put_absurd();
	else
		put_features(argv[2]);
	return sink->finish(sink) < 0;
}
