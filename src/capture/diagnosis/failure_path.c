#include "capture/diagnosis/failure_path.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/program_file.h"
#include "event/arguments.h"
#include "tracee/proc.h"

enum { LINKS_MAX = 8 };

/* As file systems see a process. */
struct identity {
	unsigned uid, gid;
	const char *groups; /* numbers, up to the end of the line */
	bool overrides;	    /* it has CAP_DAC_OVERRIDE */
};

bool shares_our_files(const struct task *task)
{
	return !task->tracer->serves_fuse && proc_shares_our_root(task->tid);
}

struct attempt attempt_of(const struct call_event *call, const struct file *file)
{
	struct attempt attempt = {
		.path = file->path,
		.error = call->error,
		.changes_name = call->row->properties &
				(PROPERTY_CREATES | PROPERTY_REMOVES | PROPERTY_RENAMES),
		.executes = call->row->action == DOES_EXEC,
	};

	if (call->row->action == DOES_OPEN) {
		uint32_t flags = open_flags_to_arch(ARCH_NATIVE, call_open_flags(call));

		attempt.access = ((flags & O_ACCMODE) != O_WRONLY ? R_OK : 0) |
				 ((flags & O_ACCMODE) != O_RDONLY ? W_OK : 0);
		attempt.may_create = flags & O_CREAT;
	} else if (call->row->action == DOES_ACCESS) {
		attempt.access = (int)call->args[call_arg_index(call->row, "mode")].value & 7;
	} else if (attempt.executes || call->row->action == DOES_CHDIR) {
		attempt.access = X_OK;
	} else if (call->row->action == DOES_TRUNCATE) {
		attempt.access = W_OK;
	}
	return attempt;
}

static bool blame(struct explanation *found, enum failure_fact kind, const char *path)
{
	found->fact.kind = kind;
	snprintf(found->culprit, sizeof(found->culprit), "%s", path);
	return true;
}

static bool read_identity(struct identity *identity, const char *status)
{
	const char *uids = proc_field(status, "Uid"), *gids = proc_field(status, "Gid");
	const char *capabilities = proc_field(status, "CapEff");

	identity->groups = proc_field(status, "Groups");
	if (!uids || !gids || !capabilities || !identity->groups)
		return false;
	identity->overrides = strtoull(capabilities, NULL, 16) >> CAP_DAC_OVERRIDE & 1;
	/* The real, effective and saved ids come first. */
	for (int i = 0; i < 4; i++) {
		identity->uid = (unsigned)strtoul(uids, (char **)&uids, 10);
		identity->gid = (unsigned)strtoul(gids, (char **)&gids, 10);
	}
	return true;
}

static bool is_in_group(const struct identity *identity, gid_t gid)
{
	for (const char *next = identity->groups; *next >= '0' && *next <= '9';
	     next += strspn(next, " "))
		if (strtoul(next, (char **)&next, 10) == gid)
			return true;
	return identity->gid == gid;
}

static bool denies(struct explanation *found, const struct identity *identity, const char *path,
		   const struct stat *status, int access)
{
	int shift = identity->uid == status->st_uid	    ? 6
		    : is_in_group(identity, status->st_gid) ? 3
							    : 0;
	int granted = (int)status->st_mode >> shift & 7;
	int64_t *numbers = found->fact.numbers;

	if (identity->overrides)
		granted = R_OK | W_OK |
			  (S_ISDIR(status->st_mode) || status->st_mode & 0111 ? X_OK : 0);
	if (!(access & ~granted))
		return false;
	numbers[FACT_ACCESS] = access & ~granted;
	numbers[FACT_MODE] = status->st_mode;
	numbers[FACT_OWNER] = status->st_uid;
	numbers[FACT_GROUP] = status->st_gid;
	numbers[FACT_UID] = identity->uid;
	numbers[FACT_GID] = identity->gid;
	return blame(found, FACT_DENIED, path);
}

/* Cuts off the last component. False at the root. */
static bool climb(char *path)
{
	char *slash = strrchr(path, '/');

	if (!slash || !path[1])
		return false;
	slash[slash == path] = 0;
	return true;
}

/* Of the nearest thing on the way to `path` that exists. */
static bool blame_mount(struct explanation *found, enum failure_fact kind, const char *path)
{
	AUTO_FREE char *existing = xstrdup(path);
	struct stat status, above;
	struct statvfs usage;

	while (stat(existing, &status) < 0)
		if (!climb(existing))
			return false;

	AUTO_FREE char *real = realpath(existing, NULL);

	if (!real || S_ISCHR(status.st_mode) || statvfs(real, &usage) < 0 ||
	    (kind == FACT_NOEXEC && !(usage.f_flag & ST_NOEXEC)))
		return false;
	found->fact.numbers[FACT_AMOUNT] = (int64_t)(usage.f_bavail * usage.f_frsize);
	found->fact.numbers[FACT_FREE_INODES] = usage.f_files ? (int64_t)usage.f_favail : NONE;
	do
		blame(found, kind, real);
	while (climb(real) && stat(real, &above) == 0 && above.st_dev == status.st_dev);
	return true;
}

static bool explain_program(struct explanation *found, const char *path)
{
	bool is_script;
	AUTO_FREE char *interpreter = program_interpreter(path, &is_script);

	return interpreter && access(interpreter, F_OK) < 0 && errno == ENOENT &&
	       blame(found, is_script ? FACT_NO_INTERPRETER : FACT_NO_LOADER, interpreter);
}

/* The state of a lookup that goes through the path as the kernel did. */
struct walk {
	const struct attempt *attempt;
	struct identity identity;
	struct explanation *found;
	char directory[PATH_MAX]; /* reached so far, without links */
	struct stat status;	  /* of that */
	unsigned links;
	size_t outside_links; /* how much of the path's end comes from no link's target */
};

static bool explain_absence(struct walk *walk, const char *path, const char *rest)
{
	const struct attempt *attempt = walk->attempt;
	bool is_last = !rest[strspn(rest, "/")];

	if (attempt->error == EACCES)
		return is_last && (attempt->changes_name || attempt->may_create) &&
		       denies(walk->found, &walk->identity, walk->directory, &walk->status, W_OK);
	if (attempt->error != ENOENT)
		return false;
	if (walk->links && strlen(rest) >= walk->outside_links)
		return blame(walk->found, FACT_DANGLING, path);
	return !is_last && blame(walk->found, FACT_NO_DIRECTORY, path);
}

static bool explain_end(struct walk *walk)
{
	const struct attempt *attempt = walk->attempt;

	if (attempt->error == ENOENT)
		return attempt->executes && explain_program(walk->found, walk->directory);
	return attempt->error == EACCES &&
	       (denies(walk->found, &walk->identity, walk->directory, &walk->status,
		       attempt->access) ||
		(attempt->executes && blame_mount(walk->found, FACT_NOEXEC, walk->directory)));
}

static bool go_to(struct walk *walk, const char *path)
{
	return snprintf(walk->directory, sizeof(walk->directory), "%s", path) < PATH_MAX &&
	       stat(path, &walk->status) == 0;
}

static bool walk_on(struct walk *walk, const char *path)
{
	const struct attempt *attempt = walk->attempt;

	if (*path == '/' && !go_to(walk, "/"))
		return false;
	while (*(path += strspn(path, "/"))) {
		int size = (int)strcspn(path, "/");
		AUTO_FREE char *next =
			xasprintf("%s/%.*s", walk->directory[1] ? walk->directory : "", size, path);
		char target[PATH_MAX];
		struct stat status;

		path += size;
		if (!S_ISDIR(walk->status.st_mode))
			return attempt->error == ENOTDIR &&
			       blame(walk->found, FACT_NOT_DIRECTORY, walk->directory);
		if (attempt->error == EACCES &&
		    denies(walk->found, &walk->identity, walk->directory, &walk->status,
			   X_OK | (attempt->changes_name && !*path ? W_OK : 0)))
			return true;
		if (lstat(next, &status) < 0)
			return errno == ENOENT && explain_absence(walk, next, path);
		if (!S_ISLNK(status.st_mode)) {
			if (!go_to(walk, next))
				return false;
			continue;
		}

		ssize_t length = readlink(next, target, sizeof(target));

		/* Links in /proc, such as those behind /dev/stdin, depend on who follows them. */
		if (length <= 0 || walk->links++ == LINKS_MAX || has_prefix(next, "/proc/"))
			return false;
		walk->outside_links = MIN(walk->outside_links, strlen(path));

		AUTO_FREE char *spliced = xasprintf("%.*s%s", (int)length, target, path);

		return walk_on(walk, spliced);
	}
	return explain_end(walk);
}

bool explain_attempt(pid_t tid, const struct attempt *attempt, struct explanation *found)
{
	struct walk walk = {.attempt = attempt, .found = found, .outside_links = SIZE_MAX};
	AUTO_BUFFER struct buffer status = {0};
	const char *path = attempt->path->data;

	found->fact = (struct fact){
		.numbers[FACT_ERRNO] = attempt->error, .path = path, .other_path = found->culprit};
	if (attempt->error == ENOSPC || attempt->error == EDQUOT || attempt->error == EROFS)
		return blame_mount(found, FACT_FILE_SYSTEM, path);
	if (attempt->error == EACCES && (!proc_read(&status, tid, "status") ||
					 !read_identity(&walk.identity, buffer_string(&status))))
		return false;
	return walk_on(&walk, path);
}
