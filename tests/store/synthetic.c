#include "synthetic.h"

#include "store/block.h"

static uint64_t next(struct generator *generator)
{
	uint64_t value = generator->state += 0x9e3779b97f4a7c15U;

	value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9U;
	value = (value ^ value >> 27) * 0x94d049bb133111ebU;
	return value ^ value >> 31;
}

static unsigned below(struct generator *generator, unsigned limit)
{
	return next(generator) % limit;
}

/* Mostly values that repeat, so that guesses come true; also extremes. */
static uint64_t number(struct generator *generator)
{
	static const uint64_t common[] = {0, 0, 1, 3, 3, 4096, UINT64_MAX, INT64_MAX, 1ULL << 63};

	if (below(generator, 4))
		return common[below(generator, ARRAY_SIZE(common))];

	unsigned shift = below(generator, 64);

	return next(generator) >> shift;
}

static void fill(struct generator *generator, struct buffer *bytes)
{
	static const char *const pieces[] = {"/",    "usr",	 "/a",	      "\377",
					     "\n\"", "\x80\x01", BLOCK_MARKER};

	bytes->size = 0;
	for (unsigned count = below(generator, 6); count; count--) {
		if (below(generator, 4))
			buffer_puts(bytes, pieces[below(generator, ARRAY_SIZE(pieces))]);
		else
			buffer_put_le(bytes, number(generator), 3);
	}
	buffer_string(bytes);
}

static struct text *some_text(struct generator *generator)
{
	struct text **place = &generator->texts[below(generator, POOL_SIZE)];

	return below(generator, 5) ? *place : NULL;
}

static struct file *new_file(struct generator *generator)
{
	struct file *file = file_new();

	file->kind = below(generator, KIND_COUNT);
	file->path = text_ref(some_text(generator));
	file->fstype = text_ref(some_text(generator));
	file->endpoint = text_ref(some_text(generator));
	file->opening = number(generator);
	file->device = number(generator);
	file->inode = number(generator);
	file->rdev = number(generator);
	file->size = number(generator);
	file->mode = number(generator);
	file->open_flags = number(generator);
	file->flags = number(generator);
	return file;
}

static struct frame some_frame(struct generator *generator)
{
	struct frame frame = {0};

	frame.func = some_text(generator);
	if (below(generator, 2))
		return frame;
	frame.file = some_text(generator);
	frame.module = some_text(generator);
	frame.addr = number(generator);
	frame.func_offset = number(generator);
	frame.late_id = below(generator, 4);
	frame.line = number(generator);
	frame.flags = number(generator);
	return frame;
}

static struct stack *new_stack(struct generator *generator)
{
	struct stack *stack = stack_new(below(generator, 5));

	for (size_t i = 0; i < stack->depth; i++) {
		struct frame frame = some_frame(generator);

		frame_copy(&stack->frames[i], &frame);
	}
	stack->via = text_ref(some_text(generator));
	stack->site = (int32_t)below(generator, stack->depth + 1) - 1;
	stack->truncated = below(generator, 2);
	return stack;
}

static void renew(struct generator *generator, size_t i)
{
	AUTO_BUFFER struct buffer bytes = {0};

	fill(generator, &bytes);
	text_replace(&generator->texts[i], text_new(bytes.data, bytes.size));
	file_replace(&generator->files[i], new_file(generator));
	stack_unref(generator->stacks[i]);
	generator->stacks[i] = new_stack(generator);
}

void generator_init(struct generator *generator, uint64_t seed)
{
	static const char *const command[] = {"program", "", "two words", NULL};
	static const char *const options[] = {"-f", NULL};
	static const char *const hosts[] = {"alpha", "beta", "gamma"};
	struct run *run = &generator->run;

	*generator = (struct generator){.state = seed};
	*run = (struct run){.version = "1.0.0",
			    .host = hosts[seed % ARRAY_SIZE(hosts)],
			    .kernel = "6.1.0",
			    .cwd = "/srv",
			    .command = command,
			    .options = options,
			    .rank = (int32_t)seed - 1};
	run->start = INT64_C(1700000000000000000) + below(generator, 1000000);
	run->utc_offset = (int32_t)below(generator, 86400) - 43200;
	run->arch = below(generator, ARCH_COUNT);
	run->pid = (pid_t)below(generator, 1 << 22);
	run->flags = below(generator, 32);
	run->string_limit = number(generator);
	run->stop_cost = below(generator, 50000);
	for (size_t i = 0; i < POOL_SIZE; i++)
		renew(generator, i);
}

void generator_deinit(struct generator *generator)
{
	for (size_t i = 0; i < POOL_SIZE; i++) {
		text_unref(generator->texts[i]);
		file_unref(generator->files[i]);
		stack_unref(generator->stacks[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(generator->blobs); i++)
		buffer_deinit(&generator->blobs[i]);
	for (size_t i = 0; i < CALL_MAX_ARGS; i++)
		file_unref(generator->named[i]);
}

static struct file *some_file(struct generator *generator)
{
	struct file **place = &generator->files[below(generator, POOL_SIZE)];

	return below(generator, 3) ? *place : NULL;
}

static struct bytes some_bytes(struct generator *generator, struct buffer *bytes)
{
	if (below(generator, 2))
		return (struct bytes){0};
	if (!bytes->data || below(generator, 3))
		fill(generator, bytes);
	return (struct bytes){(uint8_t *)bytes->data, bytes->size};
}

/* The file that a path argument names: in the directory before it, or anywhere. */
static struct file *named_file(struct generator *generator, const struct arg *args, size_t i)
{
	const struct file *directory = i ? args[i - 1].file : NULL;
	AUTO_BUFFER struct buffer path = {0};

	if (directory && directory->path)
		buffer_put(&path, directory->path->data, directory->path->size);
	buffer_puts(&path, below(generator, 4) ? "/" : "/sub/");
	buffer_put(&path, args[i].in.data, args[i].in.size);
	file_replace(&generator->named[i], file_new());
	generator->named[i]->path = text_new(path.data, path.size);
	return generator->named[i];
}

static void make_subject(struct generator *generator, const struct call_event *call,
			 struct subject *subject)
{
	const struct arg *arg = &call->args[below(generator, 3)];
	struct file *const files[] = {arg->file, call->result, some_file(generator)};

	subject->file = files[below(generator, ARRAY_SIZE(files))];
	subject->fd = (int)(below(generator, 2) ? arg->value : number(generator));
	subject->offset = (int64_t)number(generator);
}

static void make_call(struct generator *generator, struct event *event)
{
	static const enum call_id usual[] = {CALL_read, CALL_openat, CALL_newfstatat,
					     CALL_getdents64};
	struct call_event *call = &event->call;

	call->row = call_by_id(below(generator, 4) ? usual[below(generator, ARRAY_SIZE(usual))]
						   : below(generator, CALL_COUNT));
	call->arch = below(generator, ARCH_COUNT);
	call->op = below(generator, OP_COUNT);
	call->flags = below(generator, 16);
	call->error = below(generator, 3) ? 0 : (int)number(generator);
	call->ret = (int64_t)number(generator);
	call->dur = (int64_t)below(generator, 100000) / (1 + 50000 * below(generator, 2)) - 1;
	call->bytes = below(generator, 2) ? call->ret : (int64_t)number(generator);
	call->result = some_file(generator);
	for (size_t i = 0; i < call->row->arg_count; i++) {
		struct arg *arg = &call->args[i];

		arg->value = number(generator);
		arg->in = some_bytes(generator, &generator->blobs[2 * i]);
		arg->out = some_bytes(generator, &generator->blobs[2 * i + 1]);
		arg->file = arg->in.data && below(generator, 2)
				    ? named_file(generator, call->args, i)
				    : some_file(generator);
	}
	make_subject(generator, call, &call->source);
	make_subject(generator, call, &call->target);
	call->inner_fds = generator->inner_fds;
	call->inner_fd_count = below(generator, 8) ? 0 : below(generator, 5);
	for (size_t i = 0; i < call->inner_fd_count; i++) {
		generator->inner_fds[i].fd = (int)number(generator);
		generator->inner_fds[i].file = some_file(generator);
	}
	call->async = below(generator, 3);
	call->depth = number(generator);
	event->ts -= MAX(call->dur, 0);
}

static void make_probe(struct generator *generator, struct probe_event *probe)
{
	probe->provider = some_text(generator);
	probe->name = some_text(generator);
	probe->arg_count = below(generator, PROBE_MAX_ARGS + 1);
	for (size_t i = 0; i < probe->arg_count; i++) {
		probe->args[i].value = (int64_t)number(generator);
		probe->args[i].string = some_text(generator);
		probe->args[i].is_unsigned = below(generator, 2);
		probe->args[i].unknown = below(generator, 2);
	}
}

static void make_body(struct generator *generator, struct event *event)
{
	uint64_t n[7];

	for (size_t i = 0; i < ARRAY_SIZE(n); i++)
		n[i] = number(generator);
	if (event->type == EVENT_SPAWN)
		event->spawn = (struct spawn_event){(pid_t)n[0], (pid_t)n[1], n[2]};
	else if (event->type == EVENT_EXEC)
		event->exec = (struct exec_event){some_text(generator), (pid_t)n[0]};
	else if (event->type == EVENT_EXIT)
		event->exit = (struct exit_event){(int)n[0], (int)n[1], n[2]};
	else if (event->type == EVENT_SIGNAL)
		event->signal = (struct signal_event){.number = (int)n[0],
						      .code = (int)n[1],
						      .sender = (pid_t)n[2],
						      .uid = n[3],
						      .status = (int)n[4],
						      .addr = n[5],
						      .stopped = n[6]};
	else if (event->type == EVENT_PROBE)
		make_probe(generator, &event->probe);
	else if (event->type == EVENT_GAP)
		event->gap = (struct gap_event){GAP_PAUSED + n[0] % 3, "recording was paused",
						(int64_t)n[1], (int64_t)(n[2] % 1000) - 1};
	else if (event->type == EVENT_NAME)
		event->name = some_frame(generator);
	else
		make_call(generator, event);
}

static struct event *blank_event(struct generator *generator, enum event_type type)
{
	memset(&generator->event, 0, sizeof(generator->event));
	generator->event.type = type;
	generator->event.run = &generator->run;
	generator->event.ts = generator->time;
	generator->event.cpu = NONE;
	return &generator->event;
}

const struct event *generator_next(struct generator *generator)
{
	if (!generator->began) {
		generator->began = true;
		return blank_event(generator, EVENT_HEADER);
	}
	generator->time += below(generator, 200000);
	if (!below(generator, 4))
		renew(generator, below(generator, POOL_SIZE));

	struct event *event = blank_event(
		generator, below(generator, 3) ? EVENT_CALL : 1 + below(generator, EVENT_NAME));

	event->pid = (pid_t)number(generator);
	event->tid = (pid_t)number(generator);
	event->cpu = (int)number(generator);
	event->comm = some_text(generator);
	event->tag = some_text(generator);
	if (below(generator, 2))
		event->stack = generator->stacks[below(generator, POOL_SIZE)];
	make_body(generator, event);
	return event;
}

const struct event *generator_end(struct generator *generator)
{
	struct event *event = blank_event(generator, EVENT_END);

	event->end.children_left_out = number(generator);
	event->end.stop_reason = below(generator, STOP_REASON_COUNT);
	return event;
}
