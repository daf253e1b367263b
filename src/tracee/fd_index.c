#include "tracee/fd_index.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "tracee/proc.h"

size_t fd_numbers(pid_t tid, int **fds)
{
	AUTO_FREE char *directory = xasprintf("/proc/%d/fd", tid);

	return proc_list(directory, fds);
}

static void add_process(struct fd_index *index, pid_t pid)
{
	AUTO_FREE int *fds = NULL;
	size_t count = fd_numbers(pid, &fds);

	for (size_t i = 0; i < count; i++) {
		struct statx status;
		char path[48];

		snprintf(path, sizeof(path), "/proc/%d/fd/%d", pid, fds[i]);
		/* Without DONT_SYNC, FUSE and NFS would ask a server, which may be what hangs. */
		if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC | AT_NO_AUTOMOUNT, STATX_INO,
			  &status) < 0)
			continue;
		GROW(index->fds, index->capacity, index->count + 1);
		index->fds[index->count++] =
			(struct indexed_fd){makedev(status.stx_dev_major, status.stx_dev_minor),
					    status.stx_ino, pid, fds[i]};
	}
}

static int compare_fds(const void *left, const void *right)
{
	const struct indexed_fd *a = left, *b = right;

	if (a->inode != b->inode)
		return a->inode < b->inode ? -1 : 1;
	if (a->device != b->device)
		return a->device < b->device ? -1 : 1;
	return a->pid - b->pid;
}

static void read_index(struct fd_index *index)
{
	AUTO_FREE int *pids = NULL;
	size_t count = proc_list("/proc", &pids);

	index->is_read = true;
	GROW(index->fds, index->capacity, 1);
	for (size_t i = 0; i < count; i++)
		if (pids[i] != getpid())
			add_process(index, pids[i]);
	qsort(index->fds, index->count, sizeof(*index->fds), compare_fds);
}

size_t fd_index_find(struct fd_index *index, uint64_t device, uint64_t inode,
		     const struct indexed_fd **first)
{
	const struct indexed_fd wanted = {.device = device, .inode = inode};
	size_t start = 0, end;

	if (!index->is_read)
		read_index(index);
	for (end = index->count; start < end;) {
		size_t middle = start + (end - start) / 2;

		if (compare_fds(&index->fds[middle], &wanted) < 0)
			start = middle + 1;
		else
			end = middle;
	}
	while (end < index->count && index->fds[end].inode == inode &&
	       index->fds[end].device == device)
		end++;
	*first = index->fds + start;
	return end - start;
}

void fd_index_deinit(struct fd_index *index)
{
	free(index->fds);
}
