#include "execute/execute.h"

#include <signal.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/units.h"
#include "execute/build.h"
#include "execute/show.h"

struct execution {
	struct execute_settings settings;
	struct work_dir work_dir;
	struct replay_plan plan;
	struct replay_outcome outcome;
};

struct execution *execution_new(const struct execute_settings *settings)
{
	struct execution *execution = NEW(struct execution);

	execution->settings = *settings;
	plan_init(&execution->plan);
	if (work_dir_open(&execution->work_dir, settings->directory, settings->force) == 0)
		return execution;
	execution_free(execution);
	return NULL;
}

void execution_free(struct execution *execution)
{
	plan_deinit(&execution->plan);
	close_fd(&execution->work_dir.fd);
	free(execution);
}

struct sink *execution_sink(struct execution *execution)
{
	return &execution->plan.sink;
}

static int check_fit(const struct execution_summary *summary, uint64_t free_inodes)
{
	if (summary->needs.peak_bytes > summary->free_bytes)
		return fail(
			"the run needs %s of space, and %s has %s free; make room, or choose fewer files with -P",
			show_size(summary->needs.peak_bytes).text, summary->directory,
			show_size(summary->free_bytes).text);
	if (summary->needs.peak_inodes > free_inodes)
		return fail(
			"the run needs %s inodes, and %s has %s free; make room, or choose fewer files with -P",
			show_count(summary->needs.peak_inodes).text, summary->directory,
			show_count(free_inodes).text);
	return 0;
}

static int build_and_run(struct execution *execution, struct execution_summary *summary)
{
	const struct execute_settings *settings = &execution->settings;
	struct replay_plan *plan = &execution->plan;
	int64_t start = clock_now();

	/* A file size limit then shows as EFBIG. */
	signal(SIGXFSZ, SIG_IGN);
	plan->tree.has_fifo |= execution->work_dir.has_fifo;
	if (work_dir_create(&execution->work_dir) < 0 ||
	    build_tree(&execution->work_dir, plan, settings->cold) < 0)
		return -1;
	summary->build_time = clock_now() - start;
	if (run_plan(plan, execution->work_dir.fd, settings->speed, &execution->outcome) < 0)
		return -1;
	summary->outcome = &execution->outcome;
	if (execution->outcome.lost_depth)
		notice("asynchronous requests ran one at a time: neither io_uring nor AIO is available");
	if (execution->outcome.diverged && plan->incomplete)
		notice("the trace lacks some calls, which may be why others diverge; record with -f and no filter");
	return 0;
}

int execution_run(struct execution *execution, struct buffer *out)
{
	struct execution_summary summary = {
		.directory = execution->settings.directory,
		.plan = &execution->plan,
		.needs = plan_needs(&execution->plan),
	};
	uint64_t free_inodes;

	if (work_dir_free_space(&execution->work_dir, &summary.free_bytes, &free_inodes) < 0)
		return STATUS_FAILED;

	bool fits = check_fit(&summary, free_inodes) == 0;

	if (!execution->settings.dry_run && (!fits || build_and_run(execution, &summary) < 0))
		return STATUS_FAILED;
	(execution->settings.json ? show_json : show_text)(out, &summary);
	return fits && !execution->outcome.diverged ? STATUS_OK : STATUS_FAILED;
}
