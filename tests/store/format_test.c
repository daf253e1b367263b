/* The writer and the reader together, on seeded events. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#undef fail
#include "base/error.h"
#include "base/output.h"
#include "event/arguments.h"
#include "event/call_set.h"
#include "store/block.h"
#include "store/store.h"
#include "synthetic.h"

enum { MAX_BLOCKS = 4096 };

static const struct store_options no_rotation;

struct dump_sink {
	struct sink sink;
	struct buffer *out;
};

static int dump_write(struct sink *sink, const struct event *event)
{
	dump_event(container_of(sink, struct dump_sink, sink)->out, event);
	return 0;
}

static int read_into(const char *name, struct sink *sink)
{
	struct trace_reader *reader = trace_reader_open(&name, 1, &(struct read_options){0});
	int status = reader ? trace_reader_run(reader, sink) : STATUS_FAILED;

	if (sink->finish)
		assert_int_equal(sink->finish(sink), 0);
	trace_reader_close(reader);
	return status;
}

static int read_dump(const char *name, struct buffer *out)
{
	struct dump_sink dump = {.sink.write = dump_write, .out = out};

	out->size = 0;

	int status = read_into(name, &dump.sink);

	buffer_string(out);
	return status;
}

/* Writes `count` events, with a tick after every `tick`, and appends their dump to `expected`. */
static void write_events(struct sink *sink, uint64_t seed, size_t count, size_t tick,
			 struct buffer *expected)
{
	struct generator generator;

	assert_non_null(sink);
	generator_init(&generator, seed);
	for (size_t i = 0; i <= count; i++) {
		const struct event *event =
			i < count ? generator_next(&generator) : generator_end(&generator);

		dump_event(expected, event);
		assert_int_equal(sink->write(sink, event), 0);
		if (tick && i % tick == 0 && i < count)
			assert_int_equal(sink_flush(sink, FLUSH_TICK), 0);
	}
	assert_int_equal(sink->finish(sink), 0);
	generator_deinit(&generator);
	buffer_string(expected);
}

static struct sink *open_file(const char *name, const struct store_options *options)
{
	return store_sink_open(&(struct destination){.name = name}, options);
}

/* A trace in memory that has many small blocks, as one that went through a pipe does. */
struct sample {
	struct buffer bytes, dump;
	size_t starts[MAX_BLOCKS + 1]; /* of the blocks, then the end */
	size_t block_count;
	size_t tick;
};

static void load(const char *name, struct buffer *bytes)
{
	AUTO_CLOSE int fd = open(name, O_RDONLY);
	ssize_t size;

	while ((size = read(fd, buffer_reserve(bytes, 4096), 4096)) > 0)
		bytes->size += (size_t)size;
	assert_int_equal(size, 0);
}

static void save(const char *name, const void *data, size_t size)
{
	/* Truncating would make ext4 write the file out. */
	unlink(name);

	AUTO_CLOSE int fd = open(name, O_WRONLY | O_CREAT, 0600);

	assert_int_equal(write_all(fd, data, size), 0);
}

static void sample_init(struct sample *sample, uint64_t seed, size_t count, size_t tick)
{
	*sample = (struct sample){.tick = tick};
	write_events(open_file("|cat >sample", &no_rotation), seed, count, tick, &sample->dump);
	load("sample", &sample->bytes);
	for (size_t i = 0; i + BLOCK_MARKER_SIZE <= sample->bytes.size; i++) {
		if (memcmp(sample->bytes.data + i, BLOCK_MARKER, BLOCK_MARKER_SIZE) == 0)
			sample->starts[sample->block_count++] = i;
	}
	sample->starts[sample->block_count] = sample->bytes.size;
	assert_int_equal(sample->block_count, 2 + (count - 1) / tick);
}

static void sample_deinit(struct sample *sample)
{
	buffer_deinit(&sample->bytes);
	buffer_deinit(&sample->dump);
}

static const char *next_line(const char *line)
{
	return *line ? strchr(line, '\n') + 1 : line;
}

/* Where a block's events begin in the dump. The first block has only the header. */
static const char *block_lines(const struct sample *sample, size_t block)
{
	const char *line = sample->dump.data;

	for (size_t skip = block ? 1 + (block - 1) * sample->tick : 0; skip; skip--)
		line = next_line(line);
	return line;
}

static bool is_damage_gap(const char *line)
{
	return strncmp(line, "gap ", 4) == 0 &&
	       memmem(line, (size_t)(next_line(line) - line), " 0 0 -1 - - 1 x", 15);
}

static void every_field_survives(UNUSED void **state)
{
	for (uint64_t seed = 0; seed < 20; seed++) {
		AUTO_BUFFER struct buffer expected = {0};
		AUTO_BUFFER struct buffer actual = {0};

		write_events(open_file(seed % 2 ? "t" : "|cat >t", &no_rotation), seed, 2000, seed,
			     &expected);
		assert_int_equal(read_dump("t", &actual), STATUS_OK);
		assert_string_equal(actual.data, expected.data);
	}
}

static void a_cut_at_any_byte_gives_every_whole_block(UNUSED void **state)
{
	CLEANUP(sample_deinit) struct sample sample;
	AUTO_BUFFER struct buffer actual = {0};
	size_t whole = 0;

	sample_init(&sample, 1, 16, 3);
	for (size_t cut = 1; cut < sample.bytes.size; cut++) {
		whole += cut == sample.starts[whole + 1];

		size_t size = (size_t)(block_lines(&sample, whole) - sample.dump.data);

		save("t", sample.bytes.data, cut);
		assert_int_equal(read_dump("t", &actual), STATUS_DAMAGED);
		assert_true(actual.size >= size);
		assert_memory_equal(actual.data, sample.dump.data, size);
		assert_true(!whole || is_damage_gap(actual.data + size));
		assert_string_equal(next_line(actual.data + size), "");
	}
}

/* The part of a line that does not depend on other blocks. */
static size_t own_size(const char *line)
{
	size_t size = (size_t)(next_line(line) - line) - 1;
	const char *stack = memmem(line, size, " stack ", 7);

	return stack ? (size_t)(stack - line) : size;
}

/* A stack may be unknown in whole or in part, and never anything else. */
static void assert_same_or_unknown(const char *actual, const char *expected)
{
	size_t size = own_size(expected);

	assert_int_equal(own_size(actual), size);
	assert_memory_equal(actual, expected, size);
	for (actual += size, expected += size; *actual != '\n';) {
		size_t word = 1 + strcspn(actual + 1, " \n");

		assert_true(*expected == ' ');
		if (word != 2 || !strchr("-0", actual[1]))
			assert_memory_equal(actual, expected, word + 1);
		actual += word;
		expected += 1 + strcspn(expected + 1, " \n");
	}
}

static void assert_only_block_is_lost(const struct sample *sample, size_t block)
{
	AUTO_BUFFER struct buffer dump = {0};
	const char *expected = next_line(sample->dump.data);
	const char *lost = block ? block_lines(sample, block) : expected;

	assert_int_equal(read_dump("t", &dump), STATUS_DAMAGED);
	assert_memory_equal(dump.data, "header ", 7);

	const char *actual = next_line(dump.data);
	size_t size = (size_t)(lost - expected);

	assert_memory_equal(actual, expected, size);
	assert_true(is_damage_gap(actual + size));
	actual = next_line(actual + size);
	for (expected = block_lines(sample, block + 1); *expected; expected = next_line(expected)) {
		assert_same_or_unknown(actual, expected);
		actual = next_line(actual);
	}
	assert_string_equal(actual, "");
}

static void a_flipped_bit_loses_only_its_block(UNUSED void **state)
{
	CLEANUP(sample_deinit) struct sample sample;
	size_t block = 0;

	sample_init(&sample, 2, 16, 3);
	for (size_t i = 0; i < sample.bytes.size; i++) {
		block += i == sample.starts[block + 1];
		sample.bytes.data[i] ^= (char)(1 << i % 8);
		save("t", sample.bytes.data, sample.bytes.size);
		sample.bytes.data[i] ^= (char)(1 << i % 8);
		assert_only_block_is_lost(&sample, block);
	}
}

/* Gives the first block a kernel's name that is longer than the block, and seals it again. */
static void spoil_declaration(const char *name, const char *kernel)
{
	AUTO_BUFFER struct buffer trace = {0};
	AUTO_BUFFER struct buffer contents = {0};
	AUTO_BUFFER struct buffer frame = {0};
	AUTO_BUFFER struct buffer spoilt = {0};
	ZSTD_DCtx *decompressor = ZSTD_createDCtx();
	ZSTD_CCtx *compressor = ZSTD_createCCtx();
	struct block_header header;

	load(name, &trace);
	assert_true(block_parse_header(trace.data, &header));

	size_t end = BLOCK_HEADER_SIZE + header.size;

	assert_true(block_decompress(decompressor, trace.data + BLOCK_HEADER_SIZE, header.size,
				     &contents));

	char *text = memmem(contents.data, contents.size, kernel, strlen(kernel));

	assert_non_null(text);
	text[-1] = INT8_MAX;
	assert_int_equal(block_compress(compressor, 1, &contents, 1, &frame), 0);
	block_put(&spoilt, &header, &frame);
	buffer_put(&spoilt, trace.data + end, trace.size - end);
	save(name, spoilt.data, spoilt.size);
	ZSTD_freeDCtx(decompressor);
	ZSTD_freeCCtx(compressor);
}

static int check_run(UNUSED struct sink *sink, const struct event *event)
{
	assert_non_null(event->run->command);
	assert_int_not_equal(event->run->start, 0);
	return 0;
}

static void a_malformed_declaration_leaves_no_empty_run(UNUSED void **state)
{
	struct sink *sink = open_file("|cat >t", &no_rotation);
	const char *name = "t";
	struct generator generator;

	generator_init(&generator, 1);

	const struct event account = {.type = EVENT_ACCOUNT,
				      .run = &generator.run,
				      .account = {.path = "", .endpoint = ""}};

	assert_int_equal(sink->write(sink, generator_next(&generator)), 0);
	assert_int_equal(sink_flush(sink, FLUSH_TICK), 0);
	assert_int_equal(sink->write(sink, &account), 0);
	assert_int_equal(sink->write(sink, generator_end(&generator)), 0);
	assert_int_equal(sink->finish(sink), 0);
	spoil_declaration(name, generator.run.kernel);
	generator_deinit(&generator);

	struct trace_reader *reader =
		trace_reader_open(&name, 1, &(struct read_options){.account = true});

	assert_int_equal(trace_reader_run(reader, &(struct sink){.write = check_run}),
			 STATUS_DAMAGED);
	trace_reader_close(reader);
}

/* Long enough for a loss to fall on the start of an epoch. */
static void stacks_from_a_lost_block_are_unknown(UNUSED void **state)
{
	CLEANUP(sample_deinit) struct sample sample;

	sample_init(&sample, 3, 280, 4);
	for (size_t block = 0; block < sample.block_count; block++) {
		AUTO_BUFFER struct buffer rest = {0};
		size_t after = sample.starts[block + 1];

		buffer_put(&rest, sample.bytes.data, sample.starts[block]);
		buffer_put(&rest, sample.bytes.data + after, sample.bytes.size - after);
		save("t", rest.data, rest.size);
		assert_only_block_is_lost(&sample, block);
	}
}

static void a_run_appended_after_any_cut_is_whole(UNUSED void **state)
{
	CLEANUP(sample_deinit) struct sample first;
	CLEANUP(sample_deinit) struct sample second;
	AUTO_BUFFER struct buffer actual = {0};

	sample_init(&first, 4, 4, 2);
	sample_init(&second, 5, 4, 2);
	for (size_t cut = 1; cut < first.bytes.size; cut++) {
		AUTO_BUFFER struct buffer both = {0};

		buffer_put(&both, first.bytes.data, cut);
		buffer_put(&both, second.bytes.data, second.bytes.size);
		save("t", both.data, both.size);
		assert_int_equal(read_dump("t", &actual), STATUS_DAMAGED);
		for (const char *line = second.dump.data; *line; line = next_line(line))
			assert_non_null(memmem(actual.data, actual.size, line,
					       (size_t)(next_line(line) - line)));
	}
}

static void a_block_inside_recorded_data_is_never_read(UNUSED void **state)
{
	CLEANUP(sample_deinit) struct sample inner;
	AUTO_BUFFER struct buffer outer = {0};
	AUTO_BUFFER struct buffer actual = {0};

	/* A frame that holds a trace verbatim, as zstd stores what it cannot compress. */
	sample_init(&inner, 6, 4, 2);
	block_put(&outer, &(struct block_header){.version = FORMAT_VERSION}, &inner.bytes);
	outer.data[BLOCK_MARKER_SIZE + 2] ^= 1;
	save("t", outer.data, outer.size);
	assert_int_equal(read_dump("t", &actual), STATUS_DAMAGED);
	assert_string_equal(actual.data, "");
}

static void parts_together_are_the_unrotated_trace(UNUSED void **state)
{
	const struct store_options options[] = {{.rotate_size = 20000}, {.rotate_time = 10000000}};

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		AUTO_BUFFER struct buffer expected = {0};
		AUTO_BUFFER struct buffer actual = {0};
		glob_t parts;

		mkdir("parts", 0700);
		write_events(open_file("parts/t.bin", &options[i]), 7, 1500, 0, &expected);
		assert_int_equal(read_dump("parts", &actual), STATUS_OK);
		assert_string_equal(actual.data, expected.data);
		assert_int_equal(glob("parts/*.bin", 0, NULL, &parts), 0);
		assert_true(parts.gl_pathc > 5);
		for (size_t k = 0; k < parts.gl_pathc; k++) {
			assert_int_equal(read_dump(parts.gl_pathv[k], &actual), STATUS_OK);
			for (const char *line = actual.data; *line; line = next_line(line)) {
				/* A part repeats the late names that it needs. */
				if (strncmp(line, "name ", 5) != 0)
					assert_non_null(memmem(expected.data, expected.size, line,
							       (size_t)(next_line(line) - line)));
			}
		}
		globfree(&parts);
	}
}

static void a_part_has_the_late_names_that_came_before_it(UNUSED void **state)
{
	struct generator generator;
	struct sink *sink = open_file("late.bin", &no_rotation);
	AUTO_BUFFER struct buffer actual = {0};
	AUTO_TEXT struct text *func = text_from("jit");
	struct stack *stack = stack_new(1);

	generator_init(&generator, 8);

	struct event name = {
		.type = EVENT_NAME, .run = &generator.run, .name = {func, .late_id = 7}};
	struct event probe = {.type = EVENT_PROBE, .run = &generator.run, .stack = stack};

	stack->frames[0].late_id = 7;
	assert_int_equal(sink->write(sink, generator_next(&generator)) | sink->write(sink, &name) |
				 sink_flush(sink, FLUSH_ROTATE) | sink->write(sink, &probe) |
				 sink->finish(sink),
			 0);
	assert_int_equal(read_dump("late.bin", &actual), STATUS_OK);
	assert_non_null(strstr(actual.data, " x6a6974 - - 0 0 7 0 0\nprobe "));
	stack_unref(stack);
	generator_deinit(&generator);
}

static size_t count_lines(struct buffer *dump)
{
	size_t count = 0;

	for (const char *line = buffer_string(dump); *line; line = next_line(line))
		count++;
	return count;
}

static void a_merge_written_as_one_trace_reads_the_same(UNUSED void **state)
{
	AUTO_BUFFER struct buffer written = {0};
	AUTO_BUFFER struct buffer merged = {0};
	AUTO_BUFFER struct buffer copied = {0};

	assert_int_equal(mkdir("runs", 0700) | mkdir("copy", 0700), 0);
	for (unsigned seed = 0; seed < 5; seed++) {
		AUTO_FREE char *name = xasprintf("runs/%u.bin", seed);

		write_events(open_file(name, &no_rotation), seed, 500, 0, &written);
	}
	assert_int_equal(read_dump("runs", &merged), STATUS_OK);
	assert_int_equal(count_lines(&merged), count_lines(&written));
	assert_int_equal(
		read_into("runs",
			  open_file("copy/t", &(struct store_options){.rotate_size = 99999})),
		STATUS_OK);
	assert_int_equal(read_dump("copy", &copied), STATUS_OK);
	assert_string_equal(copied.data, merged.data);
}

static bool selects(const char *expression, const struct event *event)
{
	struct call_set set;

	assert_int_equal(call_set_parse(&set, expression), 0);
	return call_set_selects(&set, &event->call);
}

static int check_foreign(UNUSED struct sink *sink, const struct event *event)
{
	if (event->type == EVENT_CALL) {
		assert_int_equal(event->call.row->id, CALL_FOREIGN);
		assert_string_equal(event->call.row->args[0].name, "handle");
		assert_int_equal(event->call.args[0].value, 42);
		assert_true(selects("%lock,close", event) && selects("!%read", event));
		assert_false(selects("%read", event) || selects("!%lock,close", event));
		function_called();
	}
	return 0;
}

static void a_call_that_is_new_or_differs_is_read_by_its_stored_row(UNUSED void **state)
{
	const struct call rows[] = {
		{"teleport", CALL_FOREIGN, .classes = CLASS_LOCK, .arg_count = 1,
		 .args = {{"handle", ARG_FD}}},
		{"close", CALL_FOREIGN, .classes = CLASS_LOCK, .arg_count = 1,
		 .args = {{"handle", ARG_INT}}},
	};
	struct generator generator;
	struct sink *sink = open_file("t", &no_rotation);

	generator_init(&generator, 9);
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct event event = {.type = EVENT_CALL,
				      .run = &generator.run,
				      .call = call_event_blank(&rows[i], ARCH_X86_64)};

		event.call.args[0].value = 42;
		assert_int_equal(sink->write(sink, &event), 0);
	}
	assert_int_equal(sink->finish(sink), 0);
	expect_function_calls(check_foreign, 2);
	assert_int_equal(read_into("t", &(struct sink){.write = check_foreign}), STATUS_OK);
	generator_deinit(&generator);
}

static int check_newer_command(UNUSED struct sink *sink, const struct event *event)
{
	if (event->type == EVENT_CALL) {
		assert_int_equal(call_arg_at(&event->call, 2)->kind, ARG_BUFFER);
		function_called();
	}
	return 0;
}

static void a_struct_of_an_unknown_command_is_bytes_and_no_address(UNUSED void **state)
{
	struct generator generator;
	struct sink *sink = open_file("t", &no_rotation);
	struct event event = {.type = EVENT_CALL,
			      .run = &generator.run,
			      .call = call_event_blank(call_by_id(CALL_ioctl), ARCH_X86_64)};

	generator_init(&generator, 9);
	event.call.args[1].value = 0x8004ffff;
	event.call.args[2] = (struct arg){.value = 0x7000, .out = {(const uint8_t *)"abc", 3}};
	assert_int_equal(sink->write(sink, &event), 0);
	assert_int_equal(sink->finish(sink), 0);
	expect_function_call(check_newer_command);
	assert_int_equal(read_into("t", &(struct sink){.write = check_newer_command}), STATUS_OK);
	generator_deinit(&generator);
}

static void a_string_past_the_limit_is_refused_and_the_rest_is_kept(UNUSED void **state)
{
	struct generator generator;
	struct sink *sink = open_file("t", &no_rotation);
	AUTO_FREE char *zeros = xcalloc(LIMIT_STRING + 1, 1);
	AUTO_TEXT struct text *huge = text_new(zeros, LIMIT_STRING + 1);
	AUTO_BUFFER struct buffer actual = {0};

	generator_init(&generator, 10);

	struct event event = {.type = EVENT_EXEC, .run = &generator.run, .exec.path = huge};

	assert_int_equal(sink->write(sink, generator_next(&generator)), 0);
	assert_int_equal(sink->write(sink, &event), -1);
	assert_int_equal(sink->finish(sink), -1);
	assert_int_equal(read_dump("t", &actual), STATUS_DAMAGED);
	assert_true(is_damage_gap(next_line(actual.data)));
	generator_deinit(&generator);
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int type,
			UNUSED struct FTW *place)
{
	return remove(path);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_field_survives),
		cmocka_unit_test(a_cut_at_any_byte_gives_every_whole_block),
		cmocka_unit_test(a_flipped_bit_loses_only_its_block),
		cmocka_unit_test(a_malformed_declaration_leaves_no_empty_run),
		cmocka_unit_test(stacks_from_a_lost_block_are_unknown),
		cmocka_unit_test(a_run_appended_after_any_cut_is_whole),
		cmocka_unit_test(a_block_inside_recorded_data_is_never_read),
		cmocka_unit_test(parts_together_are_the_unrotated_trace),
		cmocka_unit_test(a_part_has_the_late_names_that_came_before_it),
		cmocka_unit_test(a_merge_written_as_one_trace_reads_the_same),
		cmocka_unit_test(a_call_that_is_new_or_differs_is_read_by_its_stored_row),
		cmocka_unit_test(a_struct_of_an_unknown_command_is_bytes_and_no_address),
		cmocka_unit_test(a_string_past_the_limit_is_refused_and_the_rest_is_kept),
	};
	const char *temporary = getenv("TMPDIR");
	AUTO_FREE char *directory = xasprintf("%s/iotrace-XXXXXX", temporary ? temporary : "/tmp");

	/* The reader's thousands of notices are not wanted; a sanitizer still has fd 2. */
	stderr = fopen("/dev/null", "w");
	if (!stderr || !mkdtemp(directory) || chdir(directory) < 0)
		return 1;

	int failed = cmocka_run_group_tests(tests, NULL, NULL);

	return nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS) < 0 || failed;
}
