#include "capture/session/command.h"

#include <errno.h>
#include <grp.h>
#include <paths.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/program_file.h"
#include "base/search_path.h"
#include "base/units.h"
#include "capture/stops/filter.h"

int command_identity(struct credentials *identity, const char *user)
{
	*identity = (struct credentials){0};
	if (!user)
		return 0;

	const struct passwd *entry = getpwnam(user);
	uint64_t uid;

	if (!entry && parse_uint(user, UINT32_MAX, &uid))
		entry = getpwuid((uid_t)uid);
	if (!entry)
		return fail("-u %s: no such user; see getent passwd for the names", user);
	if (geteuid() != 0 && entry->pw_uid != geteuid())
		return fail("-u %s needs root; run iotrace as root, or as that user without -u",
			    user);

	identity->changes = geteuid() == 0;
	identity->uid = entry->pw_uid;
	identity->gid = entry->pw_gid;
	do
		identity->groups = xreallocarray(identity->groups, (size_t)++identity->group_count,
						 sizeof(gid_t));
	while (getgrouplist(entry->pw_name, identity->gid, identity->groups,
			    &identity->group_count) < 0);
	return 0;
}

static int become(const struct credentials *identity)
{
	if (identity->changes && (setgroups((size_t)identity->group_count, identity->groups) < 0 ||
				  setgid(identity->gid) < 0 || setuid(identity->uid) < 0))
		return fail("cannot become user %u: %m; run without -u", identity->uid);
	return 0;
}

static int set_environment(const struct string_list *settings)
{
	for (size_t i = 0; i < settings->count; i++) {
		const char *setting = settings->items[i];

		if (strchr(setting, '=') ? putenv((char *)setting) : unsetenv(setting))
			return fail("-E %s: %m; write VAR=VALUE to set, or VAR to unset", setting);
	}
	return 0;
}

/* The file that execvp() takes for `name`, or NULL. The caller frees it. */
static char *command_file(const char *name)
{
	if (strchr(name, '/'))
		return xstrdup(name);

	const char *variable = getenv("PATH");
	AUTO_FREE char *path = xstrdup(variable ? variable : _PATH_DEFPATH);

	for (char *rest = path; rest;) {
		const char *directory = strsep(&rest, ":");
		AUTO_FREE char *file = xasprintf("%s/%s", *directory ? directory : ".", name);

		if (access(file, X_OK) == 0)
			return TAKE(file);
	}
	return NULL;
}

/* The file exists, and yet its exec gave ENOENT. */
static void explain_missing_interpreter(const char *name)
{
	AUTO_FREE char *file = command_file(name);
	bool is_script;
	AUTO_FREE char *interpreter = file ? program_interpreter(file, &is_script) : NULL;

	if (!interpreter)
		notice("cannot run %s: its interpreter or loader was not found; install that",
		       name);
	else if (!is_script)
		notice("cannot run %s: its loader %s was not found; install that, or get a build for this system",
		       name, interpreter);
	else if (strchr(interpreter, '\r'))
		notice("cannot run %s: its first line ends in a carriage return; convert its line ends (dos2unix)",
		       name);
	else if (access(interpreter, F_OK) == 0)
		notice("cannot run %s: its interpreter %s lacks its own interpreter or loader; install that",
		       name, interpreter);
	else
		notice("cannot run %s: its interpreter %s was not found; install that", name,
		       interpreter);
}

static int explain_exec_failure(const char *name, int error)
{
	bool has_slash = strchr(name, '/');
	/* execvp also says EACCES when it merely could not search one directory of PATH. */
	bool exists = has_slash ? access(name, F_OK) == 0 || errno == EACCES : is_on_path(name);

	if (!exists && (error == ENOENT || error == ENOTDIR || error == EACCES)) {
		notice("cannot run %s: not found; %s", name,
		       has_slash ? "check the path"
		       : access(name, X_OK) == 0
			       ? "put ./ before it to run the one in this directory"
			       : "check the name and PATH");
		return STATUS_NOT_FOUND;
	}
	if (error == ENOENT) {
		explain_missing_interpreter(name);
		return STATUS_NOT_FOUND;
	}
	notice("cannot run %s: %s; it must be an executable file (chmod +x)", name,
	       strerror(error));
	return STATUS_NOT_EXECUTABLE;
}

_Noreturn void command_exec(const struct tracer *tracer, const struct inheritance *inheritance,
			    const struct credentials *identity, int handshake)
{
	const struct capture_options *options = tracer->options;
	AUTO_FREE struct seccomp_program *filter = NULL;
	char byte = 0;

	if (set_environment(&options->environment) < 0)
		_exit(STATUS_USAGE);
	if (options->stdout_to_stderr && dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		_exit(STATUS_TRACER_FAILED);
	/* Under Yama this admits the front process's descendants, and so the tracer. */
	prctl(PR_SET_PTRACER, getppid(), 0, 0, 0);
	if (write(handshake, &byte, 1) != 1)
		_exit(STATUS_TRACER_FAILED);
	/* Built and installed while the tracer opens its outputs. The exec waits for it. */
	if (tracer->has_filter &&
	    !(filter = filter_build(&tracer->traps, tracer->engine ? tracer->engine->free_ip : 0)))
		_exit(STATUS_TRACER_FAILED);
	if (read(handshake, &byte, 1) != 1 || (filter && filter_install(filter) < 0) ||
	    become(identity) < 0)
		_exit(STATUS_TRACER_FAILED);

	sigaction(SIGCHLD, &inheritance->on_child, NULL);
	sigprocmask(SIG_SETMASK, &inheritance->mask, NULL);

	const char *program = options->command[0];

	if (options->argv0)
		options->command[0] = (char *)options->argv0;
	execvp(program, options->command);
	_exit(explain_exec_failure(program, errno));
}
