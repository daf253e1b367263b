#include "capture/session/targets.h"

#include <unistd.h>

#include "base/error.h"
#include "base/units.h"
#include "tracee/proc.h"

enum { COMM_SIZE = 15 };

static void add(struct targets *targets, pid_t pid)
{
	for (size_t i = 0; i < targets->count; i++)
		if (targets->pids[i] == pid)
			return;
	GROW(targets->pids, targets->capacity, targets->count + 1);
	targets->pids[targets->count++] = pid;
}

/* The kernel cuts a name at 15 bytes, so a longer one must be in the first two arguments. */
static bool has_name(pid_t pid, const char *name)
{
	AUTO_TEXT struct text *comm = proc_comm(pid);
	AUTO_TEXT struct text *exe = proc_link(pid, "exe");
	AUTO_BUFFER struct buffer arguments = {0};

	if (exe && strcmp(strchr(name, '/') ? exe->data : basename(exe->data), name) == 0)
		return true;
	if (!comm || strncmp(comm->data, name, COMM_SIZE) != 0)
		return false;
	if (comm->size < COMM_SIZE)
		return true;

	const char *first = proc_read(&arguments, pid, "cmdline");

	return first && (strcmp(basename(first), name) == 0 ||
			 (strlen(first) < arguments.size &&
			  strcmp(basename(first + strlen(first) + 1), name) == 0));
}

/* Takes the user's own processes, or where there are none, others': the attach then says why not.
 */
static int add_by_name(struct targets *targets, const char *name)
{
	AUTO_FREE int *pids = NULL;
	size_t count = proc_list("/proc", &pids);
	pid_t foreign = 0;
	bool found = false;

	for (size_t i = 0; i < count; i++) {
		struct proc_status status;

		if (pids[i] == getpid() || !has_name(pids[i], name) ||
		    !proc_status(pids[i], &status) || status.state == 'Z')
			continue;
		if (geteuid() == 0 || status.uid == geteuid()) {
			add(targets, pids[i]);
			found = true;
		} else {
			foreign = pids[i];
		}
	}
	if (!found && foreign)
		add(targets, foreign);
	if (found || foreign)
		return STATUS_OK;
	notice("cannot attach to %s: no process has exactly that name; see ps for its name or id",
	       name);
	return STATUS_TRACER_FAILED;
}

static int add_word(struct targets *targets, const char *word)
{
	struct proc_status status;
	uint64_t id;

	if (word[strspn(word, "-0123456789")])
		return add_by_name(targets, word);
	if (!parse_uint(word, INT32_MAX, &id) || !id) {
		notice("-p %s is no process id; give a positive number or a program's name", word);
		return STATUS_USAGE;
	}
	/* A thread's id stands for its process. */
	add(targets, proc_status((pid_t)id, &status) ? status.pid : (pid_t)id);
	return STATUS_OK;
}

int targets_find(struct targets *targets, const struct string_list *specifications)
{
	int status = STATUS_OK;

	for (size_t i = 0; !status && i < specifications->count; i++) {
		AUTO_FREE char *list = xstrdup(specifications->items[i]);
		/* Blanks separate ids, as pgrep and pidof print them; a name may hold one. */
		const char *separators = list[strspn(list, "0123456789, \t\n")] ? "," : ", \t\n";
		char *rest = list;

		for (char *word; !status && (word = strsep(&rest, separators));)
			if (*word)
				status = add_word(targets, word);
	}
	if (status || targets->count)
		return status;
	notice("-p names no process; give a process id or a program's name");
	return STATUS_USAGE;
}
