/*
 * fio's iolog, version 3.
 *
 * fio writes to the paths in a log, so they are made up: a number and a name, in
 * the scratch directory. It also stops at the first short read, so the files
 * that the log reads are created there, large enough.
 */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/kernel.h"
#include "base/match.h"
#include "base/noise.h"
#include "base/output.h"
#include "base/units.h"
#include "export/export.h"
#include "export/gaps.h"

enum {
	MAX_PATH = 255,
	MAX_NAME = 40,
	MAX_SCRATCH = MAX_PATH - MAX_NAME - 12,
	/* fio holds an fd for each open file, usually under a limit of 1024. */
	MAX_OPEN = 256,
	CHUNK = 1 << 20,
};

struct fio_file {
	struct text *traced;
	char *path;
	uint64_t written_end;
	uint64_t needed; /* at the start, for no read to be short */
	bool is_synced;
	bool open;
	struct fio_file *prev, *next; /* among the open ones, least recently used first */
	UT_hash_handle hh;
};

struct fio_sink {
	struct sink sink;
	struct output output;
	char *scratch;
	struct fio_file *files, *open;
	size_t open_count;
	int64_t time; /* in microseconds, from 1 */
	uint64_t unplaced;
	uint64_t gaps;
};

static void put_line(struct fio_sink *fio, const struct fio_file *file, const char *action)
{
	buffer_printf(&fio->output.buffer, "%" PRId64 " %s %s", fio->time, file->path, action);
}

static bool is_stored(const struct file *file)
{
	return file && file->kind == KIND_FILE && file->path && file->path->data[0] == '/' &&
	       !has_prefix(file->path->data, "/proc/") && !has_prefix(file->path->data, "/sys/");
}

static struct fio_file *file_of(struct fio_sink *fio, struct text *traced)
{
	struct fio_file *file;

	HASH_FIND(hh, fio->files, traced->data, traced->size, file);
	if (file)
		return file;

	AUTO_FREE char *name = xstrndup(strrchr(traced->data, '/') + 1, MAX_NAME);

	for (char *next = name; *next; next++)
		if (!isascii(*next) || !(isalnum(*next) || strchr("._-", *next)))
			*next = '_';
	file = NEW(struct fio_file);
	file->traced = text_ref(traced);
	file->path = xasprintf("%s/%u-%s", fio->scratch, HASH_COUNT(fio->files) + 1, name);
	HASH_ADD_KEYPTR(hh, fio->files, traced->data, traced->size, file);
	put_line(fio, file, "add\n");
	return file;
}

static void close_file(struct fio_sink *fio, struct fio_file *file)
{
	put_line(fio, file, "close\n");
	DL_DELETE(fio->open, file);
	fio->open_count--;
	file->open = false;
}

static struct fio_file *use_file(struct fio_sink *fio, struct text *traced)
{
	struct fio_file *file = file_of(fio, traced);

	if (file->open) {
		DL_DELETE(fio->open, file);
	} else {
		if (fio->open_count == MAX_OPEN)
			close_file(fio, fio->open);
		put_line(fio, file, "open\n");
		fio->open_count++;
		file->open = true;
	}
	DL_APPEND(fio->open, file);
	return file;
}

static void put_transfer(struct fio_sink *fio, const struct subject *subject, int64_t bytes,
			 bool writes)
{
	if (!is_stored(subject->file) || bytes <= 0)
		return;
	if (subject->offset < 0 || subject->offset > INT64_MAX - MAX_TRANSFER ||
	    bytes > MAX_TRANSFER) {
		fio->unplaced++;
		return;
	}

	struct fio_file *file = use_file(fio, subject->file->path);
	uint64_t end = subject->offset + bytes;

	put_line(fio, file, writes ? "write" : "read");
	buffer_printf(&fio->output.buffer, " %" PRId64 " %" PRId64 "\n", subject->offset, bytes);
	if (writes)
		file->written_end = MAX(file->written_end, end);
	else if (end > file->written_end)
		file->needed = MAX(file->needed, end);
}

static void put_sync(struct fio_sink *fio, struct text *traced, const char *action)
{
	struct fio_file *file = use_file(fio, traced);

	put_line(fio, file, action);
	file->is_synced = true;
}

static void put_call(struct fio_sink *fio, const struct call_event *call)
{
	enum call_id id = call->row->id;

	if (call->op == OP_READ || call->op == OP_WRITE || call->op == OP_COPY)
		put_transfer(fio, &call->source, call->bytes, call->op == OP_WRITE);
	if (call->op == OP_COPY)
		put_transfer(fio, &call->target, call->bytes, true);
	if ((id == CALL_fsync || id == CALL_fdatasync) && is_stored(call->source.file))
		put_sync(fio, call->source.file->path,
			 id == CALL_fsync ? "sync 0 0\n" : "datasync 0 0\n");
}

static int fio_write(struct sink *sink, const struct event *event)
{
	struct fio_sink *fio = container_of(sink, struct fio_sink, sink);

	if (!fio->output.started) {
		if (output_start(&fio->output) < 0)
			return -1;
		buffer_puts(&fio->output.buffer, "fio version 3 iolog\n");
	}
	if (event->type == EVENT_GAP)
		gap_mention(&fio->gaps, fio->output.name, &event->gap);
	if (event->type != EVENT_CALL || !(event->call.flags & CALL_RETURNED) || event->call.error)
		return 0;
	fio->time = MAX(fio->time, event->ts / MICROSECOND + 1);
	put_call(fio, &event->call);
	return output_commit(&fio->output);
}

/* Only ever lengthens a file, and never one that is known under another name. */
static int lay_out_file(const struct fio_file *file, char *noise, uint64_t *state)
{
	int flags = O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
	/* fio creates no file for a log without writes. */
	bool creates = file->needed || (file->is_synced && !file->written_end);
	AUTO_CLOSE int fd = open(file->path, flags | (creates ? O_CREAT : 0), 0600);
	struct statvfs space;
	struct stat status;

	if (fd < 0 && errno == ENOENT && !creates)
		return 0;
	if (fd < 0 || fstat(fd, &status) < 0 || fstatvfs(fd, &space) < 0)
		return fail("cannot create %s for fio: %m; choose an empty --scratch", file->path);
	if (!S_ISREG(status.st_mode) || status.st_nlink > 1)
		return fail(
			"%s is linked or special, and fio would write to it; choose an empty --scratch",
			file->path);

	uint64_t left = file->needed - MIN(file->needed, (uint64_t)status.st_size);

	if (space.f_blocks && left > space.f_bavail * space.f_frsize)
		return fail(
			"cannot create %s for fio: it needs %s; choose a --scratch with more room",
			file->path, show_size(left).text);
	for (size_t size; (size = MIN(left, (uint64_t)CHUNK)); left -= size) {
		fill_noise(noise, roundup(size, sizeof(uint64_t)), state);
		if (write_all(fd, noise, size) < 0)
			return fail("cannot write %s for fio: %m; choose another --scratch",
				    file->path);
	}
	return 0;
}

static int lay_out(const struct fio_sink *fio)
{
	AUTO_FREE char *noise = xmalloc(CHUNK);
	uint64_t state = 0;

	if (mkdir(fio->scratch, 0700) < 0 && errno != EEXIST)
		return fail("cannot create %s: %m; choose another --scratch", fio->scratch);
	for (const struct fio_file *file = fio->files; file; file = file->hh.next)
		if (lay_out_file(file, noise, &state) < 0)
			return -1;
	return 0;
}

static void file_free(struct fio_file *file)
{
	text_unref(file->traced);
	free(file->path);
	free(file);
}

static int fio_finish(struct sink *sink)
{
	AUTO_FREE struct fio_sink *fio = container_of(sink, struct fio_sink, sink);

	while (fio->open)
		close_file(fio, fio->open);
	gap_mention_rest(fio->gaps, fio->output.name);
	if (fio->unplaced)
		notice("%s lacks %s transfers whose offset is unknown", fio->output.name,
		       show_count(fio->unplaced).text);

	int result = fio->files && !fio->output.failed ? lay_out(fio) : 0;

	HASH_RELEASE(fio->files, file_free);
	free(fio->scratch);
	return output_close(&fio->output) < 0 ? -1 : result;
}

/* The absolute path of a directory that exists, or whose parent does. NULL with errno set. */
static char *resolve_directory(const char *name)
{
	AUTO_FREE char *copy = xstrdup(name), *second_copy = xstrdup(name);
	AUTO_FREE char *itself = xasprintf("%s/", name);
	char *path = realpath(itself, NULL);

	if (path || errno != ENOENT)
		return path;

	AUTO_FREE char *parent = realpath(dirname(copy), NULL);

	return parent ? xasprintf("%s/%s", parent[1] ? parent : "", basename(second_copy)) : NULL;
}

static int choose_scratch(struct fio_sink *fio, const char *name)
{
	if (!name || !*name)
		return fail("a fio log needs a directory that fio may write in; add --scratch DIR");

	AUTO_FREE char *path = resolve_directory(name);

	if (!path)
		return fail(
			"cannot use %s as --scratch: %m; name a directory, or a new one in a directory that exists",
			name);
	if (strlen(path) > MAX_SCRATCH || strpbrk(path, " \t\n\v\f\r"))
		return fail(
			"fio cannot read the path %s; choose a --scratch without spaces, of at most %d bytes",
			path, MAX_SCRATCH);
	fio->scratch = TAKE(path);
	return 0;
}

struct sink *fio_sink_open(const struct destination *to, const struct export_options *options)
{
	AUTO_FREE struct fio_sink *fio = NEW(struct fio_sink);

	if (to->append) {
		notice("a fio log cannot be appended to; leave out -A");
		return NULL;
	}
	if (choose_scratch(fio, options->scratch) < 0)
		return NULL;
	if (output_open(&fio->output, to->name, 0) < 0) {
		free(fio->scratch);
		return NULL;
	}
	fio->sink = (struct sink){.write = fio_write, .finish = fio_finish};
	fio->time = 1;
	return &TAKE(fio)->sink;
}
