#include "tracee/locks.h"

#include <stdio.h>
#include <sys/sysmacros.h>

#include "base/match.h"
#include "tracee/proc.h"

/* The words of "1: POSIX  ADVISORY  WRITE 4242 08:01:77 0 EOF". A waiter has "->" for a kind. */
enum { WORD_ID, WORD_KIND, WORD_ADVISORY, WORD_MODE, WORD_PID, WORD_FILE, WORD_FIRST, WORD_LAST };

/* Takes `line` apart. Returns the word that names the file; NULL if it tells of no held lock. */
static const char *parse_lock(char *line, struct file_lock *lock)
{
	static const char *const kinds[] = {[FILE_LOCK_FLOCK] = "FLOCK",
					    [FILE_LOCK_POSIX] = "POSIX",
					    [FILE_LOCK_OFD] = "OFDLCK"};
	char *words[WORD_LAST + 1];
	char *rest = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		words[i] = strtok_r(i ? NULL : line, " \t", &rest);
		if (!words[i])
			return NULL;
	}
	*lock = (struct file_lock){
		.exclusive = strcmp(words[WORD_MODE], "WRITE") == 0,
		.first = strtoll(words[WORD_FIRST], NULL, 10),
		.last = strcmp(words[WORD_LAST], "EOF") == 0 ? INT64_MAX
							     : strtoll(words[WORD_LAST], NULL, 10),
		.pid = (pid_t)strtol(words[WORD_PID], NULL, 10),
	};
	for (; lock->kind < ARRAY_SIZE(kinds); lock->kind++)
		if (strcmp(words[WORD_KIND], kinds[lock->kind]) == 0)
			return words[WORD_FILE];
	return NULL;
}

static bool conflict(const struct file_lock *held, const struct file_lock *wanted)
{
	if ((held->kind == FILE_LOCK_FLOCK) != (wanted->kind == FILE_LOCK_FLOCK))
		return false;
	if (held->kind == FILE_LOCK_POSIX && wanted->kind == FILE_LOCK_POSIX &&
	    held->pid == wanted->pid)
		return false;
	return (held->exclusive || wanted->exclusive) && held->first <= wanted->last &&
	       wanted->first <= held->last;
}

static bool holds_through(const struct indexed_fd *fd, const struct file_lock *wanted)
{
	static const char prefix[] = "lock:";
	AUTO_FREE char *name = xasprintf("fdinfo/%d", fd->fd);
	AUTO_BUFFER struct buffer info = {0};
	struct file_lock held;

	if (!proc_read(&info, fd->pid, name))
		return false;
	for (char *rest = info.data, *line; (line = strsep(&rest, "\n"));)
		if (has_prefix(line, prefix) && parse_lock(line + strlen(prefix), &held) &&
		    conflict(&held, wanted))
			return true;
	return false;
}

/* /proc/locks shows other users' locks too, but names the process that took each. */
static void add_takers(const struct file *file, const struct file_lock *wanted,
		       struct pid_list *holders)
{
	AUTO_FREE char *name = xasprintf("%02x:%02x:%ju", major(file->device), minor(file->device),
					 (uintmax_t)file->inode);
	AUTO_BUFFER struct buffer locks = {0};

	if (!buffer_read_file(&locks, "/proc/locks"))
		return;
	for (char *rest = buffer_string(&locks), *line; (line = strsep(&rest, "\n"));) {
		struct file_lock held;
		struct proc_status status;
		const char *locked = parse_lock(line, &held);

		if (locked && strcmp(locked, name) == 0 && conflict(&held, wanted) &&
		    proc_status(held.pid, &status))
			pid_list_add(holders, held.pid);
	}
}

/* The fds come first: whoever took a lock may have exited, as flock(1) does in a script. */
void locks_add_holders(struct fd_index *index, const struct file *file,
		       const struct file_lock *wanted, struct pid_list *holders)
{
	const struct indexed_fd *fds;
	size_t count = fd_index_find(index, file->device, file->inode, &fds);

	for (size_t i = 0; i < count; i++)
		if (holds_through(&fds[i], wanted))
			pid_list_add(holders, fds[i].pid);
	if (!holders->count)
		add_takers(file, wanted, holders);
}
