/*
 * Prints events that are hard to get from a real run.
 *
 *   made_up_events text|color|json story   one of each type
 *   made_up_events text|color|json named   a call from JIT code that proved to be the runtime's
 *   made_up_events text|color|json noise   every row, with random memory and damaged bytes
 */
#include <errno.h>
#include <signal.h>

#include "base/clock.h"
#include "event/arguments.h"
#include "print/print.h"
#include "tests/print/fake_tracee.h"

enum { ROUNDS = 40, PID = 100 };

static const char *const command[] = {"app", "\377", NULL};
static struct run run = {
	.start = 1700000000 * SECOND,
	.utc_offset = -3600,
	.version = "1",
	.host = "node",
	.kernel = "6",
	.cwd = "/",
	.command = command,
	.pid = PID,
	.rank = 3,
	.string_limit = 32,
	.flags = RUN_FOLLOW | RUN_ATTACHED | RUN_STACKS | RUN_FAST | RUN_FILTERED,
};
static struct sink *sink;

static void emit(enum event_type type, int64_t milliseconds, struct event event)
{
	event.type = type;
	event.run = &run;
	event.ts = milliseconds * MILLISECOND;
	event.pid = PID;
	event.tid = event.tid ? event.tid : PID;
	if (sink->write(sink, &event) < 0)
		exit(1);
}

#define EMIT(type, time, ...) emit(EVENT_##type, time, (struct event){__VA_ARGS__})

static struct stack *make_stack(void)
{
	struct stack *stack = stack_new(3);

	stack->frames[0] =
		(struct frame){text_from("inner"), text_from("a.c"),	  text_from("/app"), 0x11d5,
			       .line = 7,	   .flags = FRAME_INLINED};
	stack->frames[1] =
		(struct frame){text_from("outer\033"), text_from("a.c"), text_from("/app"), 0x11d5,
			       .func_offset = 0x2c,    .line = 41};
	stack->frames[2] = (struct frame){.addr = 0x5000, .late_id = 1, .flags = FRAME_JIT};
	stack->site = 0;
	stack->via = text_from("fread");
	stack->truncated = true;
	return stack;
}

static void tell_calls(struct text *word)
{
	struct file *file = file_new();
	struct stack *stack = make_stack();
	struct call_event read = call_event_blank(call_by_id(CALL_read), ARCH_X86_64);
	struct call_event copy = call_event_blank(call_by_id(CALL_dup2), ARCH_X86_64);

	file->path = text_from("/f\377");
	file->kind = KIND_FILE;
	file->flags = FILE_DELETED;
	file->fstype = text_ref(word);
	file->endpoint = text_ref(word);
	read.args[0] = (struct arg){3, .file = file};
	read.args[1].value = 0x1000;
	read.args[2].value = 9;
	read.source = (struct subject){file, 3, 0};
	EMIT(PENDING, 1, .call = read);

	copy.flags = CALL_RETURNED | CALL_INJECTED;
	copy.ret = -1;
	copy.error = EIO;
	copy.dur = 5 * MICROSECOND;
	copy.target = (struct subject){file, 0, 0};
	EMIT(CALL, 2, .call = copy, .tag = word, .comm = word, .stack = stack);
	EMIT(NAME, 2, .name = {.func = word, .addr = 0x5000, .late_id = 1, .flags = FRAME_JIT});

	read.flags = CALL_RETURNED;
	read.args[1] = (struct arg){1, .out = {(const uint8_t *)"hi", 2}};
	read.ret = read.bytes = 2;
	read.dur = 2 * MILLISECOND;
	EMIT(CALL, 1, .call = read, .stack = stack);
	EMIT(SPAWN, 4, .spawn = {PID, 101, SPAWN_THREAD | SPAWN_SHARES_FDS | SPAWN_SHARES_CWD});

	read.flags |= CALL_DUR_IS_BOUND;
	read.async = ASYNC_IO_URING;
	read.depth = 4;
	EMIT(CALL, 5, .call = read, .tid = 101);

	read.flags = read.async = 0;
	read.args[1] = (struct arg){.value = 0x1000};
	EMIT(CALL, 6, .call = read, .tid = 101);
	stack_unref(stack);
	file_unref(file);
}

static void tell_story(void)
{
	AUTO_TEXT struct text *word = text_from("word");

	tell_calls(word);
	EMIT(EXEC, 7, .exec = {word, 101});
	EMIT(SIGNAL, 8, .signal = {SIGCHLD, CLD_KILLED, 102, 5, .status = SIGTERM});
	EMIT(SIGNAL, 9, .signal = {SIGSEGV, SEGV_MAPERR, .addr = 0x10});
	EMIT(SIGNAL, 10, .signal = {SIGTSTP, .stopped = true});
	EMIT(PROBE, 11,
	     .probe = {word, word, 3, {{.value = -1}, {.string = word}, {.unknown = true}}});
	EMIT(GAP, 12, .gap = {GAP_PAUSED, "tracing was paused", 6, SECOND});
	EMIT(EXIT, 13, .exit = {.status = 2}, .tid = 101);
	run.merged = true;
	EMIT(EXIT, 14, .exit = {.signal = SIGABRT, .core_dumped = true});
}

/* Mostly small numbers and good addresses, so that decoding goes deep. */
static uint64_t random_word(void)
{
	switch (lrand48() % 8) {
	case 0:
		return (uint64_t)mrand48() * (uint64_t)mrand48();
	case 1:
		return 0;
	case 2:
	case 3:
	case 4:
		return FAKE_BASE + (uint64_t)(lrand48() % FAKE_SIZE & ~7);
	default:
		return (uint64_t)(lrand48() % (lrand48() % 2 ? 4 : 64));
	}
}

static void ignore_fd(UNUSED void *context, UNUSED int fd, UNUSED bool is_new)
{
}

static void use(const struct call_event *call)
{
	struct stat_facts status;
	struct lock_facts lock;

	call_visit_inner_fds(call, lrand48() % 2, ignore_fd, NULL);
	call_stat_facts(call, &status);
	call_lock_facts(call, &lock);
	call_open_flags(call);
	if (call_requested(call) < NONE || call_bytes_moved(call) < NONE ||
	    call_given_offset(call, ROLE_SOURCE) < NONE)
		abort();
	EMIT(CALL, 0, .call = *call);
}

/* An exact-size copy, so that a sanitizer sees any read past its end. */
static struct bytes damage(struct bytes bytes)
{
	uint32_t size = (uint32_t)lrand48() % (bytes.size + 20);
	uint8_t *data = xmalloc(size);

	for (size_t i = 0; i < size; i++)
		data[i] = i < bytes.size && lrand48() % 16 ? bytes.data[i] : (uint8_t)random_word();
	return (struct bytes){data, size};
}

static void use_damaged(struct call_event call)
{
	struct call foreign = {"new\"\033", CALL_FOREIGN, call.op, .arg_count = CALL_MAX_ARGS};

	for (size_t i = 0; i < CALL_MAX_ARGS; i++) {
		call.args[i].in = damage(call.args[i].in);
		call.args[i].out = damage(call.args[i].out);
		foreign.args[i] =
			(struct call_arg){.name = "a\"\377", .kind = lrand48() % ARG_KIND_COUNT};
	}
	use(&call);
	call.row = &foreign;
	if (lrand48() % 4 == 0)
		use(&call);
	for (size_t i = 0; i < CALL_MAX_ARGS; i++) {
		free((void *)call.args[i].in.data);
		free((void *)call.args[i].out.data);
	}
}

static void make_noise(enum arch arch)
{
	struct fake_tracee tracee = {.memory = {fake_read}};
	struct fetch fetch = {.string_limit = (uint32_t)lrand48() % 40};
	size_t word = arch_word_size(arch);

	for (size_t at = 0; at < FAKE_SIZE; at += word)
		fake_place(&tracee, at, &(uint64_t){random_word()}, word);
	for (uint64_t number = 0; number < 600; number++) {
		struct call_event call;
		uint64_t registers[6];

		for (size_t i = 0; i < ARRAY_SIZE(registers); i++)
			registers[i] = random_word();
		if (!fetch_identify(&call, arch, number, registers, &tracee.memory))
			continue;
		fetch_entry(&fetch, &call, &tracee.memory);
		call.flags = CALL_RETURNED;
		call.ret = (int64_t)random_word();
		fetch_exit(&fetch, &call, &tracee.memory);
		use(&call);
		use_damaged(call);
	}
	fetch_deinit(&fetch);
}

static void tell_of_named_code(void)
{
	AUTO_TEXT struct text *name = text_from("node:fs.write");
	struct stack *stack = stack_new(2);

	stack->frames[0] = (struct frame){.late_id = 1, .flags = FRAME_JIT};
	stack->frames[1] = (struct frame){.func = text_from("save"), .flags = FRAME_JIT};
	stack->site = 0;
	EMIT(NAME, 1, .name = {.func = name, .late_id = 1, .flags = FRAME_JIT | FRAME_RUNTIME});
	EMIT(CALL, 2, .call = call_event_blank(call_by_id(CALL_sync), ARCH_X86_64), .stack = stack);
	stack_unref(stack);
}

int main(int argc, char **argv)
{
	struct print_options options = {.time_level = 2, .durations = true, .string_limit = 32};
	struct destination to = {.name = "-"};

	if (argc != 3)
		return 2;

	bool noise = strcmp(argv[2], "noise") == 0;

	options.color = strcmp(argv[1], "color") == 0 ? COLOR_ALWAYS : COLOR_NEVER;
	options.column = 40;
	options.dump_reads = options.dump_writes = noise ? UINT64_MAX : 0;
	sink = (strcmp(argv[1], "json") == 0 ? json_sink_open : text_sink_open)(&to, &options);
	if (!sink)
		return 1;
	srand48(1);
	EMIT(HEADER, 0, .cpu = NONE);
	if (strcmp(argv[2], "named") == 0)
		tell_of_named_code();
	else if (!noise)
		tell_story();
	for (unsigned round = 0; noise && round < ROUNDS; round++)
		make_noise(round % ARCH_COUNT);
	EMIT(END, 15, .cpu = NONE);
	return sink->finish(sink) < 0;
}
