#include "event/file.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/kernel.h"

static struct file *numbered(struct file *file)
{
	static uint64_t last_serial;

	file->references = 1;
	file->serial = ++last_serial;
	return file;
}

struct file *file_new(void)
{
	struct file *file = xmalloc(sizeof(*file));

	*file = (struct file){0};
	return numbered(file);
}

struct file *file_copy(const struct file *file)
{
	struct file *copy = xmalloc(sizeof(*copy));

	*copy = *file;
	text_ref(copy->path);
	text_ref(copy->fstype);
	text_ref(copy->endpoint);
	return numbered(copy);
}

void file_free_unused(struct file *file)
{
	text_unref(file->path);
	text_unref(file->fstype);
	text_unref(file->endpoint);
	free(file);
}

const char *file_kind_name(enum file_kind kind)
{
	static const char *const names[KIND_COUNT] = {
		[KIND_FILE] = "file",	[KIND_DIR] = "dir",	  [KIND_PIPE] = "pipe",
		[KIND_TTY] = "tty",	[KIND_SOCKET] = "socket", [KIND_DEVICE] = "device",
		[KIND_OTHER] = "other",
	};

	return kind < KIND_COUNT ? names[kind] : NULL;
}

enum file_kind file_kind_of(uint32_t mode, uint64_t rdev)
{
	switch (mode & S_IFMT) {
	case S_IFREG:
		return KIND_FILE;
	case S_IFDIR:
		return KIND_DIR;
	case S_IFIFO:
		return KIND_PIPE;
	case S_IFSOCK:
		return KIND_SOCKET;
	case S_IFCHR:
		return is_terminal_major(major(rdev)) ? KIND_TTY : KIND_DEVICE;
	case S_IFBLK:
		return KIND_DEVICE;
	default:
		return KIND_OTHER;
	}
}
