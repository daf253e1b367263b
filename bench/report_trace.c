/*
 * report_trace FILE CALLS FILES: writes the trace of an imagined program, for bench/report. It
 * visits its files in a scattered order, and stats, opens, reads, writes and closes each.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/units.h"
#include "store/store.h"

enum { SITES = 64, DEPTH = 8, READS = 5, WRITES = 2, BLOCK = 4096, FD = 3, PID = 1000 };

struct program {
	struct sink *sink;
	struct run run;
	struct text *comm, *fstype;
	struct stack *stacks[SITES];
	uint64_t calls, visits, random;
	int64_t now;
	bool failed;
};

static struct stack *make_stack(unsigned site)
{
	struct stack *stack = stack_new(DEPTH);

	stack->site = 1;
	for (unsigned i = 0; i < DEPTH; i++) {
		AUTO_FREE char *func = xasprintf("function_%u_%u", site, i);

		stack->frames[i] = (struct frame){
			.func = text_from(func),
			.file = text_from("/src/app/main.c"),
			.module = text_from("/usr/bin/app"),
			.addr = site * 256 + i,
			.line = site + 1,
		};
	}
	return stack;
}

static void emit(struct program *program, struct event *event)
{
	event->run = &program->run;
	event->ts = program->now;
	event->cpu = NONE;
	program->failed = program->failed || program->sink->write(program->sink, event) < 0;
}

static void emit_call(struct program *program, enum call_id id, struct file *file, int64_t offset)
{
	struct event event = {.type = EVENT_CALL, .pid = PID, .tid = PID, .comm = program->comm};
	struct call_event *call = &event.call;
	bool by_path = id == CALL_stat || id == CALL_open;

	program->random = program->random * 6364136223846793005U + 1442695040888963407U;
	event.stack = program->stacks[(program->visits * 8 + id) % SITES];
	*call = call_event_blank(call_by_id(id), ARCH_X86_64);
	call->flags = CALL_RETURNED;
	/* From a microsecond to a millisecond, so that the histograms are wide. */
	call->dur = 1000 + (int64_t)(program->random >> 44 >> (program->random >> 32) % 12);
	call->source = (struct subject){file, by_path ? NONE : FD, offset};
	call->args[0] = (struct arg){.value = by_path ? 1 : FD, .file = file};
	if (by_path)
		call->args[0].in = (struct bytes){(uint8_t *)file->path->data, file->path->size};
	if (id == CALL_open) {
		call->ret = call->source.fd = FD;
		call->result = file;
	}
	if (offset != NONE)
		call->args[2].value =
			(uint64_t)(call->ret = call->bytes = id == CALL_read ? BLOCK : 80);
	emit(program, &event);
	program->now += call->dur + 20000;
	program->calls++;
}

static void visit(struct program *program, uint64_t number)
{
	AUTO_FREE char *path = xasprintf("/srv/data/shard-%03u/object-%08u.dat",
					 (unsigned)(number % 256), (unsigned)number);
	struct file *named = file_new(), *opened;

	named->path = text_from(path);
	opened = file_copy(named);
	opened->kind = KIND_FILE;
	opened->fstype = text_ref(program->fstype);
	opened->opening = ++program->visits;
	opened->inode = number + 1;
	opened->mode = S_IFREG | 0644;
	opened->open_flags = O_RDWR;
	emit_call(program, CALL_stat, named, NONE);
	emit_call(program, CALL_open, opened, NONE);
	for (int64_t i = 0; i < READS; i++)
		emit_call(program, CALL_read, opened, i * BLOCK);
	for (int64_t i = 0; i < WRITES; i++)
		emit_call(program, CALL_write, opened, READS * BLOCK + i * 80);
	emit_call(program, CALL_close, opened, NONE);
	file_unref(named);
	file_unref(opened);
}

int main(int argc, char **argv)
{
	static const char *const command[] = {"app", NULL};
	static struct program program = {
		.run = {.version = "",
			.host = "bench",
			.kernel = "",
			.cwd = "/srv",
			.command = command,
			.options = command + 1,
			.pid = PID,
			.rank = NONE,
			.flags = RUN_STACKS},
	};
	uint64_t calls, files;

	if (argc != 4 || !parse_uint(argv[2], INT32_MAX, &calls) ||
	    !parse_uint(argv[3], INT32_MAX, &files) || !files) {
		notice("usage: report_trace FILE CALLS FILES");
		return STATUS_USAGE;
	}
	program.sink =
		store_sink_open(&(struct destination){.name = argv[1]}, &(struct store_options){0});
	if (!program.sink)
		return STATUS_FAILED;
	program.comm = text_from("app");
	program.fstype = text_from("ext4");
	for (unsigned i = 0; i < SITES; i++)
		program.stacks[i] = make_stack(i);
	emit(&program, &(struct event){.type = EVENT_HEADER});
	/* A step that is prime comes to every file. */
	while (program.calls < calls && !program.failed)
		visit(&program, program.visits * 2147483659U % files);
	emit(&program, &(struct event){.type = EVENT_END});
	return program.sink->finish(program.sink) < 0 || program.failed;
}
