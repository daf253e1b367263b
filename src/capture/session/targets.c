#include "capture/session/targets.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/units.h"
#include "tracee/peers.h"
#include "tracee/proc.h"

enum { COMM_SIZE = 15 };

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
static int add_by_name(struct pid_list *targets, const char *name)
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
			pid_list_add(targets, pids[i]);
			found = true;
		} else {
			foreign = pids[i];
		}
	}
	if (!found && foreign)
		pid_list_add(targets, foreign);
	if (found || foreign)
		return STATUS_OK;
	notice("cannot attach to %s: no process has exactly that name; see ps for its name or id",
	       name);
	return STATUS_TRACER_FAILED;
}

static int add_word(struct pid_list *targets, const char *word)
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
	pid_list_add(targets, proc_status((pid_t)id, &status) ? status.pid : (pid_t)id);
	return STATUS_OK;
}

int targets_find(struct pid_list *targets, const struct string_list *specifications)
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

static void add_readers(struct fd_index *index, int fd, struct pid_list *readers)
{
	struct stat status;

	if (fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode))
		peers_of_pipe(index,
			      &(struct file){.device = status.st_dev, .inode = status.st_ino},
			      false, readers);
}

void targets_add_descendants(struct pid_list *targets)
{
	CLEANUP(family_deinit) struct family family = {0};
	CLEANUP(fd_index_deinit) struct fd_index index = {0};
	CLEANUP(pid_list_deinit) struct pid_list readers = {0};
	size_t kept = targets->count;

	family_add_descendants(&family, targets);
	if (kept == targets->count)
		return;
	add_readers(&index, STDOUT_FILENO, &readers);
	add_readers(&index, STDERR_FILENO, &readers);
	for (size_t i = kept; i < targets->count; i++)
		if (!pid_list_has(&readers, targets->items[i]))
			targets->items[kept++] = targets->items[i];
	targets->count = kept;
}
