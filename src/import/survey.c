#include "import/survey.h"

enum { USUAL_STRING_LIMIT = 32 };

/* One file's pass. */
struct survey_pass {
	struct log_survey *survey;
	bool is_first_file;
	bool left_cwd;
	bool forked;
	bool in_call; /* other output broke into a line without a prefix */
	pid_t first_child;
	struct buffer scratch;
};

static char *copy_string(struct span text)
{
	AUTO_BUFFER struct buffer string = {0};
	bool cut;

	if (!span_put_string(text, &string, &cut))
		return xstrdup("...");
	buffer_puts(&string, cut ? "..." : "");
	return xstrdup(buffer_string(&string));
}

static void find_command(struct log_survey *survey, struct span arguments)
{
	struct span item;
	size_t count = 0, capacity = 0;

	span_take_item(&arguments, &item);
	span_take_item(&arguments, &item);
	for (struct span list = span_inside(item); span_take_item(&list, &item); count++) {
		GROW(survey->command, capacity, count + 2);
		survey->command[count] = copy_string(item);
	}
}

static void find_cwd(struct survey_pass *pass, const struct log_line *line)
{
	struct span text = line->body;

	pass->left_cwd |= line->row->action == DOES_CHDIR;
	if (pass->left_cwd || pass->survey->cwd)
		return;
	pass->scratch.size = 0;
	if (line->row->id == CALL_getcwd)
		span_put_string(text, &pass->scratch, NULL);
	else if (span_take(&text, "AT_FDCWD"))
		span_unescape(span_take_note(&text), &pass->scratch);
	if (span_peek(span_of(&pass->scratch)) == '/')
		pass->survey->cwd = xstrdup(buffer_string(&pass->scratch));
}

/* On stderr, lines have no pid for as long as there is only one process. */
static void find_first_pid(struct survey_pass *pass, const struct log_line *line)
{
	struct log_survey *survey = pass->survey;
	bool tells_own = span_is(line->name, "set_tid_address") || span_is(line->name, "getpid");

	if (survey->first_pid)
		return;
	if (line->tid &&
	    (!pass->forked || (pass->first_child && line->tid < pass->first_child) ||
	     (line->type == LINE_RESUMED && line->row && line->row->action == DOES_FORK)))
		survey->first_pid = line->tid;
	else if (!line->tid && tells_own && line->result.value > 0)
		survey->first_pid = (pid_t)MIN(line->result.value, INT32_MAX);
	if (line->row && line->row->action == DOES_FORK) {
		pass->forked = true;
		if (!pass->first_child && line->result.value > 0)
			pass->first_child = (pid_t)MIN(line->result.value, INT32_MAX);
	}
}

static void find_arch(struct log_survey *survey, const struct log_line *line)
{
	const struct call *row = line->row;

	if (line->number != NONE) {
		for (enum arch arch = 0; arch < ARCH_COUNT; arch++)
			if (call_number(row, survey->arch) != line->number &&
			    call_number(row, arch) == line->number)
				survey->arch = arch;
	} else if (line->narrow_ip || call_number(row, ARCH_X86_64) < 0) {
		survey->arch = ARCH_I386;
	} else if (row->action == DOES_OPEN && span_find(line->body, "/aarch64-linux-") &&
		   survey->calls < 16) {
		survey->arch = ARCH_AARCH64;
	}
}

/* strace's -s is the length of any buffer that it has cut. */
static void find_string_limit(struct survey_pass *pass, const struct log_line *line)
{
	const char *quote = line->row->result == RET_BYTES ? span_find(line->body, "\"") : NULL;

	pass->scratch.size = 0;
	if (quote && span_put_string((struct span){quote, line->body.end}, &pass->scratch, NULL))
		pass->survey->string_limit =
			MAX(pass->survey->string_limit, (uint32_t)pass->scratch.size);
}

static void find_other_calls(struct log_survey *survey, struct span name)
{
	survey->has_memory_calls |= span_is(name, "brk") || span_is(name, "mprotect") ||
				    span_is(name, "munmap") || span_is(name, "madvise");
	survey->has_thread_calls |=
		span_is(name, "set_tid_address") || span_is(name, "set_thread_area") ||
		span_is(name, "arch_prctl") || span_is(name, "futex") ||
		span_is(name, "rt_sigaction") || span_is(name, "rt_sigprocmask");
}

static void add_call(struct survey_pass *pass, const struct log_line *line)
{
	struct log_survey *survey = pass->survey;

	if (line->clock && !survey->with_time++) {
		survey->clock = line->clock;
		survey->first_time = line->clock == TIME_RELATIVE ? 0 : line->time;
	}
	survey->with_bare_pid += line->tid && !line->bracketed;
	survey->has_pids |= line->tid != 0;
	survey->has_durations |= line->result.dur != NONE;
	find_other_calls(survey, line->name);
	if (pass->is_first_file)
		find_first_pid(pass, line);
	if (line->row) {
		if (!survey->calls && line->row->id == CALL_execve && line->type == LINE_CALL)
			find_command(survey, line->body);
		if (pass->is_first_file)
			find_cwd(pass, line);
		survey->has_seeks |= line->row->op == OP_SEEK;
		find_arch(survey, line);
		find_string_limit(pass, line);
	}
	survey->calls++;
}

static void add_part(struct survey_pass *pass, struct log_line *line, struct span text)
{
	pass->in_call |= line->type == LINE_CALL && line->row;
	if (!pass->in_call || line->type != LINE_UNKNOWN)
		return;
	line_parse_ending(line, text);
	pass->in_call = !line->ending;
	pass->survey->calls += !pass->in_call;
}

void survey_add(struct log_survey *survey, struct log_input *input)
{
	struct survey_pass pass = {.survey = survey, .is_first_file = !survey->calls};
	struct log_line line;
	struct span text;

	survey->string_limit = MAX(survey->string_limit, (uint32_t)USUAL_STRING_LIMIT);
	for (size_t ahead = 0; log_input_peek(input, &ahead, &text);) {
		line_parse(&line, text);
		if (line.type == LINE_UNKNOWN)
			line_parse_within(&line, text);
		survey->has_stacks |= line.type == LINE_FRAME && span_take_last(&text, "]");
		survey->has_exits |= line.type == LINE_EXIT;
		survey->has_summary |= span_starts(text, "% time ");
		if (line_is_whole_call(&line) ||
		    (line.type == LINE_CALL && line.row &&
		     (line.tid || line.clock || line.row->action == DOES_FORK)))
			add_call(&pass, &line);
		else
			add_part(&pass, &line, text);
	}
	buffer_deinit(&pass.scratch);
}

void survey_deinit(struct log_survey *survey)
{
	for (char **word = survey->command; word && *word; word++)
		free(*word);
	free(survey->command);
	free(survey->cwd);
}
