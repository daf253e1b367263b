#include "event/file.h"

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

void file_unref(struct file *file)
{
	if (!file || --file->references)
		return;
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
