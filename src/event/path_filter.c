#include "event/path_filter.h"

#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/match.h"

#define GLOB_BYTES "*?["

/* Selects what lies at or under `prefix`; with a glob, only what matches it from there. */
struct path_pattern {
	char *prefix; /* without a final slash, so the root is ""; NULL for any directory */
	size_t prefix_size;
	char *glob;    /* or NULL */
	size_t origin; /* the index of the pattern that it was made from */
};

struct path_filter {
	const char *const *patterns;
	size_t pattern_count;
	bool *matched; /* for each pattern */
	size_t adding; /* the pattern whose rules are being made */
	struct path_pattern *rules;
	size_t count;
	size_t capacity;
};

static bool same_string(const char *a, const char *b)
{
	return a == b || (a && b && strcmp(a, b) == 0);
}

static void add_rule(struct path_filter *filter, const char *prefix, const char *glob)
{
	if (prefix && strcmp(prefix, "/") == 0)
		prefix = "";
	for (size_t i = 0; i < filter->count; i++)
		if (filter->rules[i].origin == filter->adding &&
		    same_string(filter->rules[i].prefix, prefix) &&
		    same_string(filter->rules[i].glob, glob))
			return;
	GROW(filter->rules, filter->capacity, filter->count + 1);
	filter->rules[filter->count++] = (struct path_pattern){
		.prefix = prefix ? xstrdup(prefix) : NULL,
		.prefix_size = prefix ? strlen(prefix) : 0,
		.glob = glob ? xstrdup(glob) : NULL,
		.origin = filter->adding,
	};
}

/* Makes `path` absolute, without ".", ".." and doubled slashes. Links are not looked at. */
static char *tidy_path(const char *directory, const char *path)
{
	AUTO_FREE char *whole = xasprintf("%s/%s", path[0] == '/' ? "" : directory, path);
	struct buffer tidy = {0};
	char *rest;

	for (char *name = strtok_r(whole, "/", &rest); name; name = strtok_r(NULL, "/", &rest)) {
		if (strcmp(name, "..") == 0) {
			while (tidy.size && tidy.data[--tidy.size] != '/')
				continue;
		} else if (strcmp(name, ".") != 0) {
			buffer_printf(&tidy, "/%s", name);
		}
	}
	return buffer_string(&tidy);
}

/* Resolves the longest start of path[0..size) that exists: the program may create the rest. */
static void add_resolved(struct path_filter *filter, const char *path, size_t size,
			 const char *glob)
{
	for (; size; size--) {
		if (path[size] && path[size] != '/')
			continue;

		AUTO_FREE char *start = xstrndup(path, size);
		AUTO_FREE char *real = realpath(start, NULL);

		if (real) {
			AUTO_FREE char *whole = tidy_path(real, path + size + (path[size] == '/'));

			add_rule(filter, whole, glob);
			return;
		}
	}
}

/* A link such as /dev/stdout may lead to a pipe or socket that has no path. */
static void add_nameless(struct path_filter *filter, const char *path)
{
	AUTO_FREE char *real = realpath(path, NULL);
	struct stat status;

	if (real || stat(path, &status) < 0 ||
	    !(S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)))
		return;

	AUTO_FREE char *name = xasprintf("%s:[%ju]", S_ISFIFO(status.st_mode) ? "pipe" : "socket",
					 (uintmax_t)status.st_ino);

	add_rule(filter, name, NULL);
}

static void add_path(struct path_filter *filter, const char *directory, const char *path,
		     const char *glob, bool resolve)
{
	AUTO_FREE char *tidy = tidy_path(directory, path);
	AUTO_FREE char *whole = xasprintf("%s/%s", path[0] == '/' ? "" : directory, path);

	add_rule(filter, tidy, glob);
	/* Resolved here, /proc/self and /dev/fd would be iotrace's own. */
	if (!resolve || has_prefix(tidy, "/proc/") || has_prefix(tidy, "/dev/fd/"))
		return;
	add_resolved(filter, whole, strlen(whole), glob);
	if (!glob)
		add_nameless(filter, whole);
	/* lstat, unlink and rename act on a final link itself. */
	add_resolved(filter, whole, (size_t)(strrchr(whole, '/') - whole), glob);
}

static void add_pattern(struct path_filter *filter, const char *directory, const char *pattern,
			bool resolve)
{
	const char *glob = strpbrk(pattern, GLOB_BYTES);

	/* Also as it stands: a real name may hold a bracket or a star. */
	add_path(filter, directory, pattern, NULL, resolve);
	if (!glob || !strchr(pattern, '/'))
		return;
	while (glob > pattern && glob[-1] != '/')
		glob--;

	AUTO_FREE char *start = xstrndup(pattern, (size_t)(glob - pattern));

	add_path(filter, directory, start, glob, resolve);
}

/* Events carry /proc/self resolved, and each traced process has its own. */
static void add_any_process(struct path_filter *filter, const char *pattern)
{
	static const char self[] = "/proc/self/";

	if (!has_prefix(pattern, self))
		return;

	const char *rest = pattern + strlen(self);
	AUTO_FREE char *glob = xasprintf("[0-9]*%s%s", *rest ? "/" : "", rest);

	add_rule(filter, "/proc", glob);
}

struct path_filter *path_filter_new(const char *const *patterns, size_t count)
{
	AUTO_FREE char *directory = getcwd(NULL, 0);

	for (size_t i = 0; i < count; i++) {
		if (!patterns[i][0]) {
			notice("-P needs a path; give a file, a directory or a glob");
			return NULL;
		}
		if (!directory && patterns[i][0] != '/') {
			notice("cannot find the working directory for -P %s: %m; give an absolute "
			       "path",
			       patterns[i]);
			return NULL;
		}
	}

	struct path_filter *filter = NEW(struct path_filter);

	filter->patterns = patterns;
	filter->pattern_count = count;
	filter->matched = xcalloc(count, sizeof(*filter->matched));
	for (size_t i = 0; i < count; i++) {
		filter->adding = i;
		add_pattern(filter, directory ? directory : "", patterns[i], true);
		add_any_process(filter, patterns[i]);
		if (strchr(patterns[i], '/'))
			continue;
		if (strchr(patterns[i], ':'))
			add_rule(filter, patterns[i], NULL); /* pipe:[7] */
		if (strpbrk(patterns[i], GLOB_BYTES))
			add_rule(filter, NULL, patterns[i]);
	}
	return filter;
}

void path_filter_add_start(struct path_filter *filter, const char *directory)
{
	for (filter->adding = 0; filter->adding < filter->pattern_count; filter->adding++)
		add_pattern(filter, directory, filter->patterns[filter->adding], false);
}

void path_filter_free(struct path_filter *filter)
{
	if (!filter)
		return;
	for (size_t i = 0; i < filter->count; i++) {
		free(filter->rules[i].prefix);
		free(filter->rules[i].glob);
	}
	free(filter->rules);
	free(filter->matched);
	free(filter);
}

static bool rule_matches(const struct path_pattern *rule, const char *path)
{
	if (!rule->prefix) {
		const char *slash = strrchr(path, '/');

		return fnmatch(rule->glob, slash ? slash + 1 : path, 0) == 0;
	}
	if (strncmp(path, rule->prefix, rule->prefix_size) != 0)
		return false;

	const char *rest = path + rule->prefix_size;

	if (!rule->glob)
		return !*rest || *rest == '/';

	int flags = FNM_LEADING_DIR | (strstr(rule->glob, "**") ? 0 : FNM_PATHNAME);

	if (*rest != '/')
		return false;
	/* A leading ** may stand for no directory at all. */
	return fnmatch(rule->glob, rest + 1, flags) == 0 ||
	       (has_prefix(rule->glob, "**/") && fnmatch(rule->glob, rest, flags) == 0);
}

static bool file_matches(const struct path_pattern *rule, const struct file *file)
{
	return file && file->path && rule_matches(rule, file->path->data);
}

static bool call_matches(const struct path_pattern *rule, const struct call_event *call)
{
	if (file_matches(rule, call->source.file) || file_matches(rule, call->target.file) ||
	    file_matches(rule, call->result))
		return true;
	/* A lookup only starts at a directory fd: with AT_FDCWD, "-P ." would select every open. */
	for (size_t i = 0; i < call->row->arg_count; i++)
		if (call->row->args[i].kind != ARG_DIRFD &&
		    call->args[i].file != call->source.file &&
		    file_matches(rule, call->args[i].file))
			return true;
	for (size_t i = 0; i < call->inner_fd_count; i++)
		if (file_matches(rule, call->inner_fds[i].file))
			return true;
	return false;
}

/* Whether the program wrote this very name, whichever directory it was in. */
static bool has_argument(const struct call_event *call, const char *name)
{
	for (size_t i = 0; i < call->row->arg_count; i++) {
		struct bytes path = call->args[i].in;

		if (call->row->args[i].kind == ARG_PATH && path.data && path.size == strlen(name) &&
		    memcmp(path.data, name, path.size) == 0)
			return true;
	}
	return false;
}

bool path_filter_matches(const struct path_filter *filter, const struct call_event *call)
{
	bool *matched = filter->matched;
	bool found = false;

	/* After the first match, only patterns that have never matched are still tried. */
	for (size_t i = 0; i < filter->count; i++) {
		const struct path_pattern *rule = &filter->rules[i];

		if (!(found && matched[rule->origin]) && call_matches(rule, call))
			found = matched[rule->origin] = true;
	}
	for (size_t i = 0; i < filter->pattern_count; i++)
		if (!(found && matched[i]) && has_argument(call, filter->patterns[i]))
			found = matched[i] = true;
	return found;
}

void path_filter_tell_unmatched(struct path_filter *filter)
{
	for (size_t i = 0; i < filter->pattern_count; i++) {
		if (!filter->matched[i])
			notice("-P %s matched none of the selected calls; check the name, or give a "
			       "directory or a glob",
			       filter->patterns[i]);
		filter->matched[i] = true;
	}
}
