/* What is hard to get from a real program: late names, merged runs, queues and absurd values. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analyze/compare.h"
#include "base/clock.h"
#include "base/escape.h"
#include "report/comparison.h"
#include "report/json.h"
#include "report/text.h"

static uint64_t next_random(uint64_t *state)
{
	*state ^= *state << 13;
	*state ^= *state >> 7;
	return *state ^= *state << 17;
}

static int compare_values(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

static void percentiles_are_within_an_eighth(void **state UNUSED)
{
	uint64_t seed = 1, values[1000];

	for (size_t count = 1; count <= ARRAY_SIZE(values); count += 37) {
		struct histogram halves[2] = {0};

		for (size_t i = 0; i < count; i++) {
			values[i] = next_random(&seed) >> (4 + seed % 60);
			histogram_add(&halves[i % 2], values[i]);
		}
		histogram_merge(&halves[0], &halves[1]);
		qsort(values, count, sizeof(*values), compare_values);
		for (unsigned percent = 1; percent <= 100; percent++) {
			uint64_t exact = values[(count * percent + 99) / 100 - 1];

			assert_in_range(histogram_percentile(&halves[0], percent),
					exact - exact / 8, exact + exact / 8);
		}
		histogram_deinit(&halves[0]);
		histogram_deinit(&halves[1]);
	}
}

static void a_full_bucket_keeps_the_shape(void **state UNUSED)
{
	struct histogram histogram = {0};

	histogram_add(&histogram, 1);
	histogram_add(&histogram, 5);
	histogram_count(&histogram, 5, UINT32_MAX / 2);
	for (int i = 0; i < 2; i++)
		histogram_count(&histogram, 1, UINT32_MAX - 9);
	assert_int_equal(histogram_percentile(&histogram, 70), 1);
	assert_int_equal(histogram_percentile(&histogram, 90), 5);
	histogram_deinit(&histogram);
}

static struct file *regular_file(const char *path)
{
	struct file *file = file_new();

	file->path = text_from(path);
	file->kind = KIND_FILE;
	file->opening = 1;
	return file;
}

static struct event transfer(const struct run *run, const char *call, struct file *file,
			     int64_t offset, int64_t bytes)
{
	struct event event = {.type = EVENT_CALL, .run = run, .pid = 1, .tid = 1};

	event.call = call_event_blank(call_by_name(call), ARCH_X86_64);
	event.call.flags = CALL_RETURNED;
	event.call.source = (struct subject){file, 3, offset};
	event.call.args[2].value = (uint64_t)bytes;
	event.call.ret = event.call.bytes = bytes;
	event.call.dur = 5 * MICROSECOND;
	return event;
}

static struct analysis *start(const struct run *run)
{
	struct analysis *analysis =
		analysis_new(&(struct analysis_options){.dimensions = ALL_DIMENSIONS});

	analysis_add(analysis, &(struct event){.type = EVENT_HEADER, .run = run});
	return analysis;
}

static void code_compiled_twice_is_one_site_once_named(void **state UNUSED)
{
	struct run run = {0};
	struct analysis *analysis = start(&run);
	const struct analysis_result *result = analysis_result(analysis);
	struct file *file = regular_file("/log");
	AUTO_TEXT struct text *func = text_from("logLine");

	for (uint64_t id = 1; id <= 2; id++) {
		struct stack *stack = stack_new(1);

		stack->site = 0;
		stack->frames[0] = (struct frame){.late_id = id, .addr = id, .flags = FRAME_JIT};
		for (int64_t i = 0; i < 200; i++) {
			struct event event = transfer(&run, "write", file, 200 * (id - 1) + i, 1);

			event.stack = stack;
			analysis_add(analysis, &event);
		}
		analysis_add(
			analysis,
			&(struct event){.type = EVENT_NAME,
					.run = &run,
					.name = {.late_id = id, .func = func, .flags = FRAME_JIT}});
		stack_unref(stack);
	}
	analysis_finish(analysis);
	assert_int_equal(result->rows[BY_SITE].count, 1);
	assert_int_equal(result->finding_count, 1);
	assert_string_equal(result->findings[0].where, "logLine");
	assert_int_equal(result->findings[0].calls, 400);
	analysis_free(analysis);
	file_unref(file);
}

static void hosts_that_each_read_a_file_once_do_not_reread_it(void **state UNUSED)
{
	struct run runs[8] = {0};
	struct analysis *analysis = start(&runs[0]);
	const struct analysis_result *result = analysis_result(analysis);

	for (uint32_t i = 0; i < ARRAY_SIZE(runs); i++) {
		struct file *file = regular_file("/input");
		struct event event = transfer(&runs[i], "read", file, 0, 1 << 20);

		runs[i] = (struct run){.index = i, .merged = true, .host = "node"};
		analysis_add(analysis, &event);
		file_unref(file);
	}
	analysis_finish(analysis);
	assert_int_equal(result->finding_count, 0);
	assert_int_equal(result->rows[BY_FILE].count, 1);
	assert_int_equal(result->rows[BY_PROCESS].count, ARRAY_SIZE(runs));
	analysis_free(analysis);
}

/* The percentage of files in a run of seeks and reads of 1 ms, of which `queued` is for a CPU. */
static int64_t file_share(int64_t queued)
{
	struct run run = {0};
	struct analysis *analysis = start(&run);
	const struct analysis_result *result = analysis_result(analysis);
	struct file *file = regular_file("/data");

	for (int64_t i = 0; i < 1000; i++) {
		struct event call = transfer(&run, i % 2 ? "read" : "lseek", file, i, 1);
		struct event usage = {.type = EVENT_ACCOUNT, .run = &run, .pid = 1, .tid = 1};

		call.ts = i * MILLISECOND;
		call.call.dur = MILLISECOND;
		usage.ts = call.ts + MILLISECOND;
		usage.account = (struct account_event){
			.kind = ACCOUNT_USAGE, .dur = MILLISECOND, .queued = queued};
		analysis_add(analysis, &call);
		analysis_add(analysis, &usage);
	}
	analysis_finish(analysis);

	int64_t share = 100 * result->account[PART_FILE] / result->wall;

	analysis_free(analysis);
	file_unref(file);
	return share;
}

static void waits_for_a_cpu_at_stops_are_not_file_time(void **state UNUSED)
{
	assert_in_range(file_share(MILLISECOND), 0, 15);
	assert_in_range(file_share(0), 95, 100);
}

static void requests_keep_their_time_and_show_the_queue(void **state UNUSED)
{
	struct run run = {.stop_cost = 2 * MICROSECOND};
	struct analysis *analysis = start(&run);
	const struct analysis_result *result = analysis_result(analysis);
	struct file *file = regular_file("/data");
	int64_t requests = 0;

	for (int64_t i = 0; i < 1000; i++) {
		/* Neighbours complete in the wrong order. */
		struct event event = transfer(&run, "pread64", file, (i ^ 1) * 65536, 65536);

		event.ts = i * MILLISECOND;
		event.call.async = ASYNC_IO_URING;
		event.call.depth = i < 500 ? 2 : 16;
		analysis_add(analysis, &event);
	}
	analysis_finish(analysis);
	for (size_t i = 0; i < result->queue.count; i++)
		requests += result->queue.slices[i].requests;
	assert_int_equal(requests, 1000);
	assert_int_equal(result->queue.slices[0].max, 2);
	assert_int_equal(result->queue.slices[result->queue.count - 1].max, 16);
	assert_int_equal(result->totals.counters.time, 5000 * MICROSECOND);
	assert_int_equal(result->totals.counters.sequential, 1000);
	analysis_free(analysis);
	file_unref(file);
}

/* A pause can hide a call's return. */
static void a_pending_call_hangs_only_if_its_thread_is_not_seen_again(void **state UNUSED)
{
	static const enum event_type sequels[] = {EVENT_GAP, EVENT_CALL, EVENT_EXIT, EVENT_EXEC};
	struct file *file = regular_file("/data");
	struct run run = {0};

	for (size_t i = 0; i < ARRAY_SIZE(sequels); i++) {
		struct analysis *analysis = start(&run);
		struct event event = transfer(&run, "read", file, 0, 1);

		event.type = EVENT_PENDING;
		analysis_add(analysis, &event);
		if (sequels[i] != EVENT_CALL)
			event = (struct event){.run = &run, .pid = 1, .tid = 1};
		event.type = sequels[i];
		event.ts = SECOND;
		analysis_add(analysis, &event);
		analysis_finish(analysis);
		assert_int_equal(analysis_result(analysis)->finding_count, sequels[i] == EVENT_GAP);
		analysis_free(analysis);
	}
	file_unref(file);
}

static void a_hot_spot_is_found_after_more_pairs_than_are_kept(void **state UNUSED)
{
	enum { FILES = 400, SITES = 200 };
	struct run run = {0};
	struct analysis *analysis = start(&run);
	const struct analysis_result *result = analysis_result(analysis);
	struct stack *stacks[SITES + 1];

	for (size_t i = 0; i <= SITES; i++) {
		stacks[i] = stack_new(1);
		stacks[i]->site = 0;
		stacks[i]->frames[0] = (struct frame){
			.func = text_from("f"), .file = text_from("a.c"), .line = i + 1};
	}
	for (int i = 1; i <= FILES; i++) {
		AUTO_FREE char *path = xasprintf("/%d", i);
		struct file *file = regular_file(path);

		for (int64_t call = 0; call < SITES + (i == FILES ? 1000 : 0); call++) {
			struct event event = transfer(&run, "write", file, call, 1);

			event.ts = (i * SITES + MIN(call, SITES)) * SECOND;
			event.stack = stacks[MIN(call, SITES)];
			analysis_add(analysis, &event);
		}
		file_unref(file);
	}
	analysis_finish(analysis);
	assert_int_equal(result->finding_count, 1);
	assert_int_equal(result->findings[0].calls, 1000);
	assert_non_null(strstr(result->warnings[result->warning_count - 1], "too many pairs"));
	analysis_free(analysis);
	for (size_t i = 0; i <= SITES; i++)
		stack_unref(stacks[i]);
}

static void a_slow_call_neither_hides_nor_reorders_habits(void **state UNUSED)
{
	struct run run = {0};
	struct analysis *analysis = start(&run);
	struct file *busy = regular_file("/busy"), *stalled = regular_file("/stalled");
	AUTO_BUFFER struct buffer out = {0};
	struct page page = {.out = &out, .width = 100};

	for (int64_t i = 0; i < 1300; i++) {
		struct event event = i < 1000 ? transfer(&run, "write", busy, i, 1)
					      : transfer(&run, "read", stalled, i - 1000, 1);

		if (i == 1299)
			event.call.dur = 10 * SECOND;
		analysis_add(analysis, &event);
	}
	analysis_finish(analysis);
	put_report(&page, analysis_result(analysis), &(struct report_style){.overview = true});
	assert_non_null(strstr(buffer_string(&out), "1. slow-call"));
	assert_non_null(strstr(buffer_string(&out), "2. small-writes"));
	assert_non_null(strstr(buffer_string(&out), "3. small-reads"));
	analysis_free(analysis);
	file_unref(busy);
	file_unref(stalled);
}

static void a_snapshot_shows_a_blocked_call_until_it_returns(void **state UNUSED)
{
	struct run run = {0};
	struct analysis *analysis = start(&run);
	struct file *file = regular_file("/data");
	struct event event = transfer(&run, "read", file, 0, 1);

	event.type = EVENT_PENDING;
	analysis_add(analysis, &event);
	event.type = EVENT_CALL;
	event.ts = SECOND;
	event.tid = 2;
	analysis_add(analysis, &event);
	for (int i = 0; i < 2; i++) {
		const struct analysis_result *result = analysis_snapshot(analysis);

		assert_int_equal(result->totals.counters.calls, 1);
		assert_int_equal(result->warning_count, 0);
		assert_int_equal(result->finding_count, 1);
		assert_int_equal(result->findings[0].calls, 1);
	}
	event.tid = 1;
	analysis_add(analysis, &event);
	assert_int_equal(analysis_snapshot(analysis)->finding_count, 0);
	analysis_free(analysis);
	file_unref(file);
}

static int64_t odd_value(uint64_t *seed)
{
	static const int64_t odd[] = {0, 1, 1, 2, 11, NONE, 4096, 1 << 28, INT64_MAX, INT64_MIN};

	return odd[next_random(seed) % ARRAY_SIZE(odd)];
}

static struct event odd_event(uint64_t *seed, const struct run *run, struct file **files,
			      struct stack **stacks)
{
	static const char *const common[] = {"read", "write", "fsync", "openat", "flock", "stat"};
	struct event event =
		transfer(run, common[next_random(seed) % ARRAY_SIZE(common)],
			 files[next_random(seed) % 4], odd_value(seed), odd_value(seed));

	if (next_random(seed) % 2)
		event.call.row = call_by_id((enum call_id)(next_random(seed) % CALL_COUNT));
	event.ts = odd_value(seed);
	event.tid = (pid_t)odd_value(seed);
	event.stack = stacks[next_random(seed) % 3];
	event.call.op = next_random(seed) % 8 ? event.call.row->op : next_random(seed) % OP_COUNT;
	event.call.dur = odd_value(seed);
	event.call.error = next_random(seed) % 2 ? 0 : (int)odd_value(seed);
	event.call.flags = next_random(seed) % 16;
	event.call.target = (struct subject){files[next_random(seed) % 4], 4, odd_value(seed)};
	event.call.result = next_random(seed) % 4 ? NULL : files[next_random(seed) % 4];
	event.call.args[next_random(seed) % 2] =
		(struct arg){.value = 1, .file = files[next_random(seed) % 4]};
	event.call.async = next_random(seed) % 8 == 0;
	event.call.depth = (uint32_t)odd_value(seed);
	if (next_random(seed) % 50 == 0)
		event.type = next_random(seed) % 2 ? EVENT_PENDING : EVENT_EXIT;
	return event;
}

static void absurd_events_still_give_text(void **state UNUSED)
{
	struct file *files[] = {NULL, file_new(), regular_file(""), regular_file("/\033\xff")};
	struct stack *stacks[] = {NULL, stack_new(0), stack_new(2)};
	AUTO_BUFFER struct buffer out = {0};
	struct page page = {.out = &out, .width = 40, .height = 10};
	struct comparison comparison = {0};
	uint64_t seed = 7;

	stacks[2]->site = 1;
	for (enum compared_side side = 0; side < SIDE_COUNT; side++) {
		struct run run = {.stop_cost = side ? INT64_MIN : 3, .shift = odd_value(&seed)};
		struct sink *sink = comparison_sink(&comparison, side);

		sink->write(sink, &(struct event){.type = EVENT_HEADER, .run = &run});
		for (int i = 0; i < 100000; i++) {
			struct event event = odd_event(&seed, &run, files, stacks);

			sink->write(sink, &event);
		}
		sink->finish(sink);
		put_report(&page, comparison.results[side], &(struct report_style){.limit = 99});
		report_put_json(&out, comparison.results[side], BY_FILE, 0);
		assert_int_equal(comparison.results[side]->totals.counters.time, INT64_MAX);
	}
	comparison_finish(&comparison);
	comparison_put_text(&page, &comparison, 0);
	comparison_put_json(&out, &comparison, 0);
	assert_true(utf8_valid(out.data, out.size));
	assert_null(memchr(out.data, '\033', out.size));
	comparison_deinit(&comparison);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		file_unref(files[i]);
	for (size_t i = 0; i < ARRAY_SIZE(stacks); i++)
		stack_unref(stacks[i]);
}

/* The JSON reports by every dimension. An `interval` of 0 takes no snapshots. */
static void report_with_snapshots(struct buffer *out, int interval)
{
	struct file *files[] = {NULL, regular_file("/a"), regular_file("/b"), regular_file("/c/d")};
	struct stack *stacks[] = {NULL, stack_new(1), stack_new(1)};
	AUTO_TEXT struct text *func = text_from("named_late");
	struct run run = {0};
	struct analysis *analysis = start(&run);
	uint64_t seed = 11;

	stacks[1]->site = stacks[2]->site = 0;
	stacks[1]->frames[0] = (struct frame){.func = text_from("f")};
	stacks[2]->frames[0] = (struct frame){.late_id = 1, .flags = FRAME_JIT};
	for (int i = 1; i <= 20000; i++) {
		struct event event = odd_event(&seed, &run, files, stacks);

		if (i == 10000)
			event = (struct event){
				.type = EVENT_NAME,
				.run = &run,
				.name = {.late_id = 1, .func = func, .flags = FRAME_JIT}};
		analysis_add(analysis, &event);
		if (interval && i % interval == 0)
			assert_int_equal(analysis_snapshot(analysis)->runs, 1);
	}
	analysis_finish(analysis);
	assert_true(analysis_result(analysis)->finding_count > 1);
	for (enum dimension by = 0; by < DIMENSION_COUNT; by++)
		report_put_json(out, analysis_result(analysis), by, 0);
	analysis_free(analysis);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		file_unref(files[i]);
	for (size_t i = 0; i < ARRAY_SIZE(stacks); i++)
		stack_unref(stacks[i]);
}

static void snapshots_do_not_change_the_final_report(void **state UNUSED)
{
	AUTO_BUFFER struct buffer without = {0};
	AUTO_BUFFER struct buffer with = {0};

	report_with_snapshots(&without, 0);
	report_with_snapshots(&with, 97);
	assert_string_equal(buffer_string(&with), buffer_string(&without));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(percentiles_are_within_an_eighth),
		cmocka_unit_test(a_full_bucket_keeps_the_shape),
		cmocka_unit_test(code_compiled_twice_is_one_site_once_named),
		cmocka_unit_test(hosts_that_each_read_a_file_once_do_not_reread_it),
		cmocka_unit_test(waits_for_a_cpu_at_stops_are_not_file_time),
		cmocka_unit_test(requests_keep_their_time_and_show_the_queue),
		cmocka_unit_test(a_pending_call_hangs_only_if_its_thread_is_not_seen_again),
		cmocka_unit_test(a_hot_spot_is_found_after_more_pairs_than_are_kept),
		cmocka_unit_test(a_slow_call_neither_hides_nor_reorders_habits),
		cmocka_unit_test(a_snapshot_shows_a_blocked_call_until_it_returns),
		cmocka_unit_test(snapshots_do_not_change_the_final_report),
		cmocka_unit_test(absurd_events_still_give_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
