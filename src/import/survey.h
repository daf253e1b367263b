/* What the first lines of a log say about all of it. The header needs this before any call. */
#pragma once

#include "import/input.h"
#include "import/line.h"

/* Zero-initialise. */
struct log_survey {
	uint64_t calls;
	uint64_t with_bare_pid, with_time;
	bool has_pids, has_durations, has_stacks, has_exits;
	bool has_memory_calls, has_thread_calls; /* see survey_has_all_calls() */
	bool has_seeks;
	bool has_summary; /* the table of -c */
	enum line_clock clock;
	int64_t first_time;
	enum arch arch;
	pid_t first_pid; /* 0 if the log does not tell */
	uint32_t string_limit;
	char *cwd;	/* or NULL */
	char **command; /* NULL if the log does not begin with an execve */
};

/* Consumes nothing. Several files may be added, that of the first process first. */
void survey_add(struct log_survey *survey, struct log_input *input);
/* No log says what -e left out. One that keeps two kinds of calls that do no I/O is taken as whole.
 */
static inline bool survey_has_all_calls(const struct log_survey *survey)
{
	return survey->has_memory_calls && survey->has_thread_calls;
}

void survey_deinit(struct log_survey *survey);
