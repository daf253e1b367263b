#include "capture/account/usage.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "tracee/proc.h"

/* Fields of proc_pid_stat(5). */
enum { STAT_COMM = 2, STAT_MAJFLT = 12, STAT_STIME = 15 };

/* Outside task/, stat and io give the sums of the whole process. */
static const char *read_of_thread(struct buffer *scratch, pid_t tid, const char *name)
{
	char path[40];

	snprintf(path, sizeof(path), "task/%d/%s", tid, name);
	return proc_read(scratch, tid, path);
}

bool usage_read_times(struct thread_usage *usage, struct buffer *scratch, pid_t tid)
{
	const char *line = proc_read(scratch, tid, "schedstat");
	char *rest;

	if (!line)
		return false;
	usage->running = strtoll(line, &rest, 10);
	usage->queued = strtoll(rest, NULL, 10);
	return true;
}

bool usage_read_faults(struct thread_usage *usage, struct buffer *scratch, pid_t tid)
{
	const char *line = read_of_thread(scratch, tid, "stat");
	const char *field = line ? strrchr(line, ')') : NULL;

	for (int number = STAT_COMM + 1; field && number <= STAT_STIME; number++) {
		field = strchr(field + 1, ' ');
		if (field && number == STAT_MAJFLT)
			usage->major_faults = strtoll(field, NULL, 10);
	}
	if (field)
		usage->system = strtoll(field, NULL, 10) * (SECOND / sysconf(_SC_CLK_TCK));
	return field;
}

bool usage_read_disk(struct thread_usage *usage, struct buffer *scratch, pid_t tid)
{
	const char *lines = read_of_thread(scratch, tid, "io");
	const char *value = lines ? proc_field(lines, "read_bytes") : NULL;

	if (value)
		usage->disk_read = strtoll(value, NULL, 10);
	return value;
}
