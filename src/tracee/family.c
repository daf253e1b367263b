#include "tracee/family.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "tracee/proc.h"

struct family_member {
	pid_t pid, parent;
};

bool pid_list_has(const struct pid_list *list, pid_t pid)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i] == pid)
			return true;
	return false;
}

void pid_list_add(struct pid_list *list, pid_t pid)
{
	if (pid_list_has(list, pid))
		return;
	GROW(list->items, list->capacity, list->count + 1);
	list->items[list->count++] = pid;
}

void pid_list_deinit(struct pid_list *list)
{
	free(list->items);
	*list = (struct pid_list){0};
}

/* /proc/PID/task/TID/children would be shorter, but not every kernel is built with it. */
static void read_members(struct family *family)
{
	AUTO_FREE int *pids = NULL;
	size_t count = proc_list("/proc", &pids);

	family->members = xcalloc(count + 1, sizeof(*family->members));
	for (size_t i = 0; i < count; i++) {
		struct proc_status status;

		if (pids[i] != getpid() && proc_status(pids[i], &status) &&
		    (status.state != 'Z' || family_thread_count(pids[i]) > 1))
			family->members[family->count++] =
				(struct family_member){pids[i], status.parent};
	}
}

void family_add_children(struct family *family, pid_t parent, struct pid_list *children)
{
	if (!family->members)
		read_members(family);
	for (size_t i = 0; i < family->count; i++)
		if (family->members[i].parent == parent)
			pid_list_add(children, family->members[i].pid);
}

void family_add_descendants(struct family *family, struct pid_list *tree)
{
	for (size_t i = 0; i < tree->count; i++)
		family_add_children(family, tree->items[i], tree);
}

void family_deinit(struct family *family)
{
	free(family->members);
}

size_t family_threads(pid_t pid, int **tids)
{
	AUTO_FREE char *directory = xasprintf("/proc/%d/task", pid);

	return proc_list(directory, tids);
}

size_t family_thread_count(pid_t pid)
{
	AUTO_FREE int *tids = NULL;

	return family_threads(pid, &tids);
}

bool family_shares(pid_t one, pid_t other, int kind)
{
	return syscall(SYS_kcmp, one, other, kind, 0, 0) == 0;
}
