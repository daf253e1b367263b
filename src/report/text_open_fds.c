#include "report/text_open_fds.h"

#include "analyze/rows.h"
#include "analyze/wording.h"
#include "base/match.h"

enum { DELETED_SHOWN = 5, NAMES_SHOWN = 8 };
/* The share of its limit from which a process is about to fail with EMFILE. */
#define NEARLY_FULL 0.8

static double fullness(const struct found_process *process)
{
	return process->fd_limit > 0 ? (double)process->fds / (double)process->fd_limit : 0;
}

static void put_kinds(struct buffer *out, const struct hangs *hangs, pid_t pid)
{
	int64_t counts[KIND_COUNT] = {0};
	const char *separator = ": ";

	for (size_t i = 0; i < hangs->fd_count; i++)
		counts[hangs->fds[i].kind ?: KIND_OTHER] += hangs->fds[i].pid == pid;
	for (enum file_kind kind = KIND_FILE; kind < KIND_COUNT; kind++) {
		if (!counts[kind])
			continue;
		buffer_printf(out, "%s%s", separator,
			      counted(counts[kind], file_kind_name(kind)).text);
		separator = ", ";
	}
}

static void put_names(struct page *page, const struct hangs *hangs, pid_t pid)
{
	AUTO_BUFFER struct buffer line = {0};
	size_t count = 0;

	for (size_t i = 0; i < hangs->fd_count; i++) {
		const struct found_fd *fd = &hangs->fds[i];
		const struct text *name = fd->endpoint ?: fd->path;

		if (fd->pid == pid && name && count++ < NAMES_SHOWN)
			buffer_printf(&line, "%s%d %s", line.size ? ", " : "", fd->fd,
				      path_from(page->cwd, name->data));
	}
	if (count)
		page_say(page, FAINT, "          ", "%s%s", buffer_string(&line),
			 count > NAMES_SHOWN ? " ...; --json has all" : "");
}

static void put_fullest(struct page *page, const struct hangs *hangs, bool brief)
{
	const struct found_process *fullest = hangs->processes;
	AUTO_BUFFER struct buffer line = {0};

	for (size_t i = 1; i < hangs->process_count; i++)
		if (fullness(&hangs->processes[i]) > fullness(fullest))
			fullest = &hangs->processes[i];
	if (hangs->process_count > 1)
		buffer_printf(&line, "%s in %s; the fullest, %s (pid %d), has ",
			      show_count(hangs->fd_count).text,
			      counted((int64_t)hangs->process_count, "process").text,
			      text_string(fullest->comm) ?: "?", fullest->pid);
	buffer_puts(&line, show_count((uint64_t)fullest->fds).text);
	if (fullest->fd_limit != NONE)
		buffer_printf(&line, " of a limit of %s",
			      show_count((uint64_t)fullest->fd_limit).text);
	put_kinds(&line, hangs, fullest->pid);
	if (fullness(fullest) >= NEARLY_FULL)
		buffer_puts(&line, "; close some, or raise the limit (ulimit -n)");
	page_say(page, fullness(fullest) >= NEARLY_FULL ? ALERT : PLAIN, "Open fds  ", "%s",
		 buffer_string(&line));
	if (!brief)
		put_names(page, hangs, fullest->pid);
}

static int compare_files(const struct found_fd *a, const struct found_fd *b)
{
	if (a->inode != b->inode)
		return a->inode < b->inode ? -1 : 1;
	return a->device < b->device ? -1 : a->device > b->device;
}

static int by_file(const void *left, const void *right)
{
	const struct found_fd *const *a = left, *const *b = right;

	return compare_files(*a, *b) ?: (*a > *b) - (*a < *b);
}

static int by_size(const void *left, const void *right)
{
	const struct found_fd *const *a = left, *const *b = right;

	return (*a)->size != (*b)->size ? ((*a)->size < (*b)->size ? 1 : -1) : by_file(a, b);
}

/* Fills `files` with one fd of each deleted file, the largest first. A memfd never had a name. */
static size_t list_deleted(const struct hangs *hangs, const struct found_fd **files)
{
	size_t count = 0, distinct = 0;

	for (size_t i = 0; i < hangs->fd_count; i++) {
		const struct found_fd *fd = &hangs->fds[i];

		if (fd->deleted && fd->kind == KIND_FILE && fd->path &&
		    !has_prefix(fd->path->data, "/memfd:"))
			files[count++] = fd;
	}
	qsort(files, count, sizeof(const struct found_fd *), by_file);
	for (size_t i = 0; i < count; i++)
		if (!distinct || compare_files(files[distinct - 1], files[i]))
			files[distinct++] = files[i];
	qsort(files, distinct, sizeof(const struct found_fd *), by_size);
	return distinct;
}

static void put_deleted(struct page *page, const struct hangs *hangs, size_t shown)
{
	AUTO_FREE const struct found_fd **files =
		xcalloc(hangs->fd_count + 1, sizeof(const struct found_fd *));
	size_t count = list_deleted(hangs, files);
	int64_t size = 0;

	if (!count)
		return;
	for (size_t i = 0; i < count; i++)
		add_saturating(&size, files[i]->size);
	page_say(page, ALERT, "Deleted   ", "%s still open, %s that only a close will free%s",
		 counted((int64_t)count, "file").text, show_size((uint64_t)size).text,
		 count > shown ? "; the largest:" : ":");
	for (size_t i = 0; i < MIN(count, shown); i++)
		page_say(page, PLAIN, "          ", "%s  %s (pid %d, fd %d)",
			 show_size((uint64_t)files[i]->size).text,
			 path_from(page->cwd, files[i]->path->data), files[i]->pid, files[i]->fd);
}

void put_open_fds(struct page *page, const struct hangs *hangs, bool brief)
{
	if (!hangs->fd_count || !hangs->process_count)
		return;
	put_fullest(page, hangs, brief);
	put_deleted(page, hangs, brief ? 1 : DELETED_SHOWN);
}
