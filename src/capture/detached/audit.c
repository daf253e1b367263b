#include "capture/detached/audit.h"

#include "tracee/proc.h"

static bool follows_all(const struct tracer *tracer, enum op op)
{
	for (enum call_id id = 0; id < CALL_COUNT; id++)
		if ((call_by_id(id)->op == op || call_by_id(id)->op == OP_COPY) &&
		    call_number(call_by_id(id), ARCH_NATIVE) >= 0 &&
		    !tracer->traps.by_call[id].always)
			return false;
	return true;
}

/* How many calls the kernel has counted beyond ours. It may be built without these counts. */
static bool count_unseen(const struct task *task, int64_t *reads, int64_t *writes)
{
	AUTO_BUFFER struct buffer buffer = {0};
	AUTO_FREE char *name = xasprintf("task/%d/io", task->tid);
	const char *text = proc_read(&buffer, task->process->pid, name);
	const char *read_calls = text ? proc_field(text, "syscr") : NULL;
	const char *write_calls = text ? proc_field(text, "syscw") : NULL;

	if (!read_calls || !write_calls)
		return false;
	*reads = (int64_t)(strtoull(read_calls, NULL, 10) - task->reads);
	*writes = (int64_t)(strtoull(write_calls, NULL, 10) - task->writes);
	return true;
}

void audit_begin(struct task *task)
{
	struct detached_task *own = task->detached;

	own->signals = detached_space_of(task)->signals;
	own->audited_at =
		count_unseen(task, &own->unseen_reads, &own->unseen_writes) ? task->tracer->now : 0;
}

void audit_check(struct task *task)
{
	const struct detached_task before = *task->detached;
	const struct detached_task *now = task->detached;
	struct tracer *tracer = task->tracer;

	if (!before.audited_at)
		return;
	audit_begin(task);

	/* The kernel counts each attempt at a call. Any signal may have caused one more, or we. */
	int64_t restarts = (int64_t)(now->signals - before.signals) + (task->call != NULL);
	int64_t reads = now->unseen_reads - before.unseen_reads - restarts;
	int64_t writes = now->unseen_writes - before.unseen_writes - restarts;
	int64_t missed = (reads > 0 && follows_all(tracer, OP_READ) ? reads : 0) +
			 (writes > 0 && follows_all(tracer, OP_WRITE) ? writes : 0);

	if (missed)
		tracer_emit_gap(tracer, task,
				(struct gap_event){GAP_OTHER,
						   "the kernel counted reads or writes that --fast "
						   "did not see",
						   missed, tracer->now - before.audited_at});
}

bool audit_code(struct detached_space *space)
{
	AUTO_MAPPINGS struct mappings mappings = {0};
	const struct task *task = live_thread(space);
	int64_t since = MAX(space->code_audited_at, space->phase_began);

	if (space->phase != PROCESS_RECORDING || space->lacks_writable_code || !task ||
	    !mappings_read(&mappings, task->tid))
		return true;
	space->code_audited_at = task->tracer->now;
	space->lacks_writable_code = true;
	for (const struct mapping *next = mappings.items; next < mappings.items + mappings.count;
	     next++) {
		/* A shared mapping may be written through another one. */
		if (!next->executable || !(next->writable || next->shared))
			continue;
		space->lacks_writable_code = false;
		if (!scan_generated_code(
			    task->tid, next->start, next->end, &space->journal.patches,
			    (struct call_search){space->engine->wanted.is_wanted, true}))
			continue;
		tracer_emit_gap(task->tracer, task,
				(struct gap_event){GAP_OTHER,
						   "a system call has appeared in generated code, "
						   "where --fast does not see it",
						   NONE,
						   MAX(task->tracer->now - since, (int64_t)0)});
		return false;
	}
	return true;
}
