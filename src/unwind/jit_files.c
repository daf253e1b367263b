#include "unwind/jit_files.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/match.h"
#include "unwind/mapped_file.h"

enum { READ_SIZE = 1 << 16, STAT_STARTTIME = 22 };

/* Empty if the task is gone. */
static char *read_proc(struct buffer *contents, pid_t tid, const char *name)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/%s", tid, name);

	if (!buffer_read_file(contents, path))
		contents->size = 0;
	return buffer_string(contents);
}

/* Of each line, the last number is wanted: the innermost namespace's, the file system's. */
static void read_ids(struct jit_files *files, pid_t tid)
{
	AUTO_BUFFER struct buffer status = {0};

	for (char *rest = read_proc(&status, tid, "status"); rest;) {
		const char *line = strsep(&rest, "\n");
		const char *tab = strrchr(line, '\t');
		unsigned long last = tab ? strtoul(tab, NULL, 10) : 0;

		if (has_prefix(line, "Tgid:") || has_prefix(line, "NStgid:")) {
			files->pid = (pid_t)last;
		} else if (has_prefix(line, "Uid:")) {
			files->real_uid = (uid_t)strtoul(line + strlen("Uid:"), NULL, 10);
			files->file_uid = (uid_t)last;
		}
	}
}

static int64_t read_start(pid_t pid)
{
	AUTO_BUFFER struct buffer stat = {0};
	/* The second field ends here. */
	const char *field = strrchr(read_proc(&stat, pid, "stat"), ')');

	for (int i = 2; field && i < STAT_STARTTIME; i++)
		field = strchr(field + 1, ' ');
	if (!field)
		return 0;
	return clock_read(CLOCK_REALTIME) - clock_read(CLOCK_BOOTTIME) +
	       strtoll(field, NULL, 10) * (SECOND / sysconf(_SC_CLK_TCK));
}

void jit_files_init(struct jit_files *files, pid_t pid, pid_t tid)
{
	AUTO_FREE char *tmp = xasprintf("/proc/%d/root/tmp", tid);

	*files = (struct jit_files){
		.started = read_start(pid),
		.tmp = open(tmp, O_PATH | O_DIRECTORY | O_CLOEXEC),
		.dump_fd = -1,
	};
	read_ids(files, tid);
	files->map_file.path = xasprintf("/tmp/perf-%d.map", files->pid);
}

static void deinit_file(struct jit_file *file)
{
	free(file->path);
	buffer_deinit(&file->unread);
	jit_codes_deinit(&file->codes);
}

void jit_files_deinit(struct jit_files *files)
{
	close_fd(&files->tmp);
	close_fd(&files->dump_fd);
	deinit_file(&files->map_file);
	deinit_file(&files->dump_file);
	jitdump_deinit(&files->dump);
}

/* Also forgets the names read from the file: that code may since have been replaced. */
static void ignore(struct jit_file *file, const char *why)
{
	if (!file->warned)
		notice("ignoring %s: %s; JIT frames will show addresses", file->path, why);
	file->warned = file->ignored = true;
	jit_codes_deinit(&file->codes);
}

/* What the good records told still holds, until a site's instructions are seen to change. */
static void ignore_rest(struct jit_file *file, const char *why)
{
	notice("ignoring the rest of %s: %s; newer JIT code will show addresses", file->path, why);
	file->warned = file->ignored = true;
}

static bool check_file(const struct jit_files *files, struct jit_file *file,
		       const struct stat *status)
{
	if (!S_ISREG(status->st_mode))
		ignore(file, "it is not a regular file");
	else if (status->st_uid != 0 && status->st_uid != files->real_uid &&
		 status->st_uid != files->file_uid)
		ignore(file, "it belongs to another user");
	return !file->ignored;
}

bool is_jitdump_path(const char *path)
{
	return fnmatch("jit-[0-9]*.dump", last_component(path), 0) == 0;
}

void jit_files_open_dump(struct jit_files *files, pid_t tid, const char *path)
{
	struct jit_file *file = &files->dump_file;
	struct stat status;

	/* A child of fork has its parent's dump mapped, which does not tell of the child. */
	if (file->path || strtol(last_component(path) + strlen("jit-"), NULL, 10) != files->pid)
		return;

	AUTO_FREE char *inside = xasprintf("/proc/%d/root%s", tid, path);

	file->path = xstrdup(path);
	files->dump_fd = open_regular(AT_FDCWD, inside, 0, &status);
	if (files->dump_fd < 0)
		ignore(file, "it cannot be opened");
	else
		check_file(files, file, &status);
}

static const char *parse(struct jit_files *files, struct jit_file *file)
{
	struct cursor input = cursor_over(file->unread.data, file->unread.size);
	const char *problem = file == &files->map_file
				      ? perf_map_parse(&files->map, &input, &file->codes)
				      : jitdump_parse(&files->dump, &input, &file->codes);

	if (input.left < file->unread.size)
		memmove(file->unread.data, input.next, input.left);
	file->unread.size = input.left;
	return problem;
}

static void read_up_to(struct jit_files *files, struct jit_file *file, int fd, off_t end)
{
	while (!file->ignored && file->offset < end) {
		ssize_t size = pread(fd, buffer_reserve(&file->unread, READ_SIZE), READ_SIZE,
				     file->offset);

		if (size <= 0)
			return;
		file->offset += size;
		file->unread.size += (size_t)size;

		const char *problem = parse(files, file);

		if (problem && file == &files->dump_file && file->codes.tree)
			ignore_rest(file, problem);
		else if (problem)
			ignore(file, problem);
	}
}

static bool read_dump(struct jit_files *files)
{
	struct jit_file *file = &files->dump_file;
	struct stat status;

	if (files->dump_fd < 0 || file->ignored || fstat(files->dump_fd, &status) < 0 ||
	    status.st_size <= file->offset)
		return false;
	read_up_to(files, file, files->dump_fd, status.st_size);
	return true;
}

static bool same_version(const struct stat *a, const struct stat *b)
{
	return a->st_ino == b->st_ino && a->st_size == b->st_size &&
	       a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

/* A hash of the bytes before `offset`, which tells a file that grew from one written anew. */
static uint32_t hash_tail(int fd, off_t offset)
{
	char tail[1024];
	size_t wanted = MIN(sizeof(tail), (size_t)offset);
	ssize_t size = pread(fd, tail, wanted, offset - (off_t)wanted);

	return hash_bytes(tail, size < 0 ? 0 : (size_t)size);
}

static void read_map_from(struct jit_files *files, int fd, const struct stat *status)
{
	struct jit_file *file = &files->map_file;

	/* A JVM writes the whole map each time it is asked. */
	if (status->st_ino != files->map_status.st_ino || status->st_size <= file->offset ||
	    hash_tail(fd, file->offset) != files->map_tail) {
		file->offset = 0;
		file->unread.size = 0;
		files->map = (struct perf_map){0};
		jit_codes_deinit(&file->codes);
	}
	read_up_to(files, file, fd, status->st_size);
	files->map_status = *status;
	files->map_tail = hash_tail(fd, file->offset);
	if (files->map.bad_lines && !file->warned) {
		notice("ignoring the lines of %s that are not START SIZE NAME", file->path);
		file->warned = true;
	}
}

static bool read_map(struct jit_files *files)
{
	struct jit_file *file = &files->map_file;
	const char *name = last_component(file->path);
	struct stat status;

	if (files->tmp < 0 || file->ignored ||
	    fstatat(files->tmp, name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
	    same_version(&status, &files->map_status))
		return false;
	/* Nobody removes these files: an older one is from an earlier process with this id. */
	if (status.st_mtim.tv_sec < files->started / SECOND - 1 ||
	    !check_file(files, file, &status))
		return false;

	AUTO_CLOSE int fd = open_regular(files->tmp, name, O_NOFOLLOW, &status);

	if (fd < 0)
		ignore(file, "it cannot be opened");
	else if (check_file(files, file, &status))
		read_map_from(files, fd, &status);
	return true;
}

bool jit_files_read(struct jit_files *files)
{
	bool dump_grew = read_dump(files);

	return read_map(files) || dump_grew;
}
