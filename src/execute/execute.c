#include "execute/execute.h"

#include <signal.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/units.h"
#include "execute/build.h"
#include "execute/show.h"

struct execution {
	struct execute_settings settings;
	struct site site;
	struct plan plan;
	struct outcome outcome;
};

struct execution *execution_new(const struct execute_settings *settings)
{
	struct execution *execution = NEW(struct execution);

	execution->settings = *settings;
	plan_init(&execution->plan);
	if (site_open(&execution->site, settings->directory, settings->force) == 0)
		return execution;
	execution_free(execution);
	return NULL;
}

void execution_free(struct execution *execution)
{
	plan_deinit(&execution->plan);
	close_fd(&execution->site.fd);
	free(execution);
}

struct sink *execution_sink(struct execution *execution)
{
	return &execution->plan.sink;
}

static int check_fit(const struct account *account, uint64_t free_inodes)
{
	if (account->needs.peak_bytes > account->free_bytes)
		return fail(
			"the run needs %s of space, and %s has %s free; make room, or choose fewer files with -P",
			show_size(account->needs.peak_bytes).text, account->directory,
			show_size(account->free_bytes).text);
	if (account->needs.peak_inodes > free_inodes)
		return fail(
			"the run needs %s inodes, and %s has %s free; make room, or choose fewer files with -P",
			show_count(account->needs.peak_inodes).text, account->directory,
			show_count(free_inodes).text);
	return 0;
}

static int build_and_run(struct execution *execution, struct account *account)
{
	const struct execute_settings *settings = &execution->settings;
	struct plan *plan = &execution->plan;
	int64_t start = clock_now();

	/* A file size limit then shows as EFBIG. */
	signal(SIGXFSZ, SIG_IGN);
	plan->tree.has_fifo |= execution->site.has_fifo;
	if (site_create(&execution->site) < 0 ||
	    build_tree(&execution->site, plan, settings->cold) < 0)
		return -1;
	account->build_time = clock_now() - start;
	if (run_plan(plan, execution->site.fd, settings->speed, &execution->outcome) < 0)
		return -1;
	account->outcome = &execution->outcome;
	if (execution->outcome.lost_depth)
		notice("asynchronous requests ran one at a time: neither io_uring nor AIO is available");
	if (execution->outcome.diverged && plan->incomplete)
		notice("the trace lacks some calls, which may be why others diverge; record with -f and no filter");
	return 0;
}

int execution_run(struct execution *execution, struct buffer *out)
{
	struct account account = {
		.directory = execution->settings.directory,
		.plan = &execution->plan,
		.needs = plan_needs(&execution->plan),
	};
	uint64_t free_inodes;

	if (site_free_space(&execution->site, &account.free_bytes, &free_inodes) < 0)
		return STATUS_FAILED;

	bool fits = check_fit(&account, free_inodes) == 0;

	if (!execution->settings.dry_run && (!fits || build_and_run(execution, &account) < 0))
		return STATUS_FAILED;
	(execution->settings.json ? show_json : show_text)(out, &account);
	return fits && !execution->outcome.diverged ? STATUS_OK : STATUS_FAILED;
}
