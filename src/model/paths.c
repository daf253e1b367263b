#include "model/paths.h"

#include <fcntl.h>

#include "base/match.h"
#include "model/descriptions.h"

static bool is_component(const char *name, size_t size, const char *word)
{
	return size == strlen(word) && memcmp(name, word, size) == 0;
}

/* The first `root` bytes stay. */
static void drop_last_component(struct buffer *path, size_t root)
{
	const char *slash =
		path->size > root ? memrchr(path->data + root, '/', path->size - root) : NULL;

	path->size = slash ? (size_t)(slash - path->data) : root;
}

/*
 * `path` starts free of links, so a leading ".." can be taken at its word. After
 * a component that might be a link it cannot, and stays.
 */
static void append_components(struct buffer *path, size_t root, const char *name, size_t size)
{
	bool resolved = true;

	for (const char *end = name + size; name < end;) {
		const char *slash = memchr(name, '/', (size_t)(end - name));
		size_t length = (size_t)((slash ? slash : end) - name);

		if (resolved && is_component(name, length, "..")) {
			drop_last_component(path, root);
		} else if (length && !is_component(name, length, ".")) {
			buffer_putc(path, '/');
			buffer_put(path, name, length);
			resolved = false;
		}
		name = slash ? slash + 1 : end;
	}
}

/* Recognises the names that stand for one of the caller's fds. */
static const char *split_fd_name(const char *path, int *fd)
{
	static const char *const streams[] = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};
	static const char *const directories[] = {"/dev/fd", "/proc/self/fd",
						  "/proc/thread-self/fd"};
	const char *rest = path_below(path, "/proc/self/cwd");

	*fd = AT_FDCWD;
	for (size_t i = 0; !rest && i < ARRAY_SIZE(streams); i++) {
		rest = path_below(path, streams[i]);
		*fd = (int)i;
	}
	for (size_t i = 0; !rest && i < ARRAY_SIZE(directories); i++) {
		const char *number = path_below(path, directories[i]);
		size_t digits = number && *number ? strspn(number + 1, "0123456789") : 0;

		if (digits && digits < 10 && (!number[digits + 1] || number[digits + 1] == '/')) {
			*fd = (int)strtol(number + 1, NULL, 10);
			rest = number + digits + 1;
		}
	}
	return rest;
}

static struct file *file_at(const char *path)
{
	struct file *file = file_new();

	file->path = text_from(*path ? path : "/");
	return file;
}

static struct file *resolve_magic(struct model_context *context, const char *path, bool follows)
{
	int fd;
	const char *rest = split_fd_name(path, &fd);
	struct description *description =
		rest && (follows || *rest) ? model_find(context, fd) : NULL;

	if (description && !*rest)
		return file_ref(description->file);
	if (description && description->file->kind == KIND_DIR)
		return model_named_file(context, fd,
					(struct bytes){(const uint8_t *)rest + 1, strlen(rest + 1)},
					follows);

	rest = path_below(path, "/proc/self");
	if (!rest || (!*rest && !follows))
		return file_at(path);

	AUTO_FREE char *own = xasprintf("/proc/%d%s", context->view->own_pid(context->view), rest);

	return file_at(own);
}

/* Puts the directory's path, without a last slash. False if it has none. */
static bool put_directory(struct buffer *path, struct model_context *context, int dirfd)
{
	const struct description *directory = model_find(context, dirfd);

	if (!directory || !description_has_name(directory))
		return false;

	const struct text *start = directory->file->path;

	buffer_put(path, start->data, start->size - (start->data[start->size - 1] == '/'));
	return true;
}

struct file *model_file_in_root(struct model_context *context, int dirfd, struct bytes name)
{
	AUTO_BUFFER struct buffer path = {0};

	if (!put_directory(&path, context, dirfd))
		return NULL;
	append_components(&path, path.size, (const char *)name.data, name.size);
	return file_at(buffer_string(&path));
}

struct file *model_named_file(struct model_context *context, int dirfd, struct bytes name,
			      bool follows)
{
	AUTO_BUFFER struct buffer path = {0};

	if ((!name.size || name.data[0] != '/') && !put_directory(&path, context, dirfd))
		return NULL;

	size_t root = has_prefix(buffer_string(&path), UNREACHABLE) ? strlen(UNREACHABLE) : 0;

	append_components(&path, root, (const char *)name.data, name.size);

	const char *whole = buffer_string(&path);

	if (path_below(whole, "/proc") || path_below(whole, "/dev"))
		return resolve_magic(context, whole, follows);
	return file_at(whole);
}
