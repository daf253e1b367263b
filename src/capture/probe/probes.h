/* The state of --usdt and --span, which their parts share. */
#pragma once

#include "capture/core/task.h"
#include "capture/probe/binaries.h"
#include "capture/probe/breakpoints.h"
#include "capture/probe/sigtrap.h"
#include "capture/probe/spans.h"

struct probes {
	struct extension extension;
	struct tracer *tracer;
	struct selection selection;
	struct binaries *binaries;
	uint64_t lost_spans;
	bool finished;
	bool told_of_handler, told_of_denial;
};

struct probe_space {
	struct breakpoints breakpoints;
	struct span_table spans;
	bool searched;	     /* all of its files, not only those mapped lately */
	bool parent_unknown; /* it may have our breakpoints from a parent that is not known */
};

/* Makes it on first use. */
struct probe_space *probe_space_of(const struct task *task);

/* If the signal comes from a probe, serves that and returns true. */
bool probes_take_signal(struct probes *probes, struct task *task, const siginfo_t *info);
/* Before a detach: serves a probe whose signal is still pending. */
void probes_take_pending(struct probes *probes, struct task *task);
