#include "capture/probe/search.h"

#include <errno.h>

static void report_loss(struct task *task, const char *reason, size_t count)
{
	if (count && task_is_reported(task))
		tracer_emit_gap(task->tracer, task,
				(struct gap_event){GAP_OTHER, reason, (int64_t)count, NONE});
}

static void search_file(struct probes *probes, struct task *task, const struct mapping *mapping)
{
	struct probe_space *space = probe_space_of(task);
	uint64_t bias;
	struct probe_sites *sites =
		binaries_search(probes->binaries, task->tid, mapping, &probes->selection, &bias);

	if (!sites)
		return;

	AUTO_FREE char *reason = xasprintf("probes of %s have damaged notes", mapping->path);

	if (sites->count && arch_runs_here(sites->arch))
		breakpoints_add(&space->breakpoints, sites, mapping, bias, space->parent_unknown);
	report_loss(task, reason, sites->unusable);
	sites_unref(sites);
}

void probes_turn_on(struct probes *probes, struct task *task, uint64_t start, uint64_t end,
		    bool search)
{
	struct breakpoints *breakpoints = &probe_space_of(task)->breakpoints;
	AUTO_MAPPINGS struct mappings mappings = {0};

	if (!search && !breakpoints->files)
		return;
	errno = 0;
	if (!mappings_read(&mappings, task->tid)) {
		if (errno == EACCES && search && !probes->told_of_denial) {
			report_loss(task, "a process is not dumpable: its probes need root", 1);
			probes->told_of_denial = true;
		}
		return;
	}
	breakpoints_prune(breakpoints, &mappings);
	for (size_t i = 0; search && i < mappings.count; i++) {
		const struct mapping *mapping = &mappings.items[i];

		if (mapping->executable && mapping->inode && mapping->start < end &&
		    mapping->end > start && !breakpoints_cover(breakpoints, mapping))
			search_file(probes, task, mapping);
	}
	report_loss(task,
		    "probes could not be turned on: their code is in a shared mapping, cannot be "
		    "written, or was changed by another tool",
		    breakpoints_arm(breakpoints, task->tid, &mappings, start, end));
}
