#include "model/files.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>

#include "event/event.h"

/* On these a transfer need not move the offset by the bytes that it reports. */
static bool is_pseudo_file_system(const struct text *fstype)
{
	static const char *const names[] = {"proc",    "sysfs",	  "cgroup",   "cgroup2",
					    "debugfs", "tracefs", "configfs", "securityfs"};

	for (size_t i = 0; fstype && i < ARRAY_SIZE(names); i++)
		if (fstype->data[0] == names[i][0] && strcmp(fstype->data, names[i]) == 0)
			return true;
	return false;
}

struct description *description_new(struct file *file)
{
	struct description *description = xmalloc(sizeof(*description));
	bool seekable =
		(file->kind == KIND_FILE || S_ISBLK(file->mode)) && !(file->open_flags & O_PATH);

	*description = (struct description){
		.references = 1,
		.file = file,
		.offset = NONE,
		.seekable = seekable,
		.appends = file->open_flags & O_APPEND,
		.unseen_moves = file->flags & FILE_INHERITED ||
				(seekable && is_pseudo_file_system(file->fstype)),
	};
	return description;
}

void description_unref(struct description *description)
{
	if (!description || --description->references)
		return;
	file_unref(description->file);
	free(description);
}

/* Takes over the reference. */
static void fill_slot(struct description **slot, struct description *description)
{
	if (description)
		description->fd_count++;
	if (*slot)
		(*slot)->fd_count--;
	description_unref(*slot);
	*slot = description;
}

static struct fd_table *table_copy(const struct fd_table *from)
{
	struct fd_table *table = NEW(struct fd_table);

	table->references = 1;
	if (!from)
		return table;
	GROW(table->slots, table->capacity, from->capacity);
	for (size_t fd = 0; fd < from->capacity; fd++)
		fill_slot(&table->slots[fd], description_ref(from->slots[fd]));
	GROW(table->last_uses, table->last_use_capacity, from->last_use_capacity);
	for (size_t fd = 0; fd < from->last_use_capacity; fd++) {
		table->last_uses[fd] = from->last_uses[fd];
		description_ref(table->last_uses[fd].description);
	}
	return table;
}

static struct directories *directories_copy(const struct directories *from)
{
	struct directories *directories = NEW(struct directories);

	directories->references = 1;
	if (from) {
		directories->cwd = description_ref(from->cwd);
		directories->root = text_ref(from->root);
	}
	return directories;
}

void files_init(struct files *files)
{
	*files = (struct files){table_copy(NULL), directories_copy(NULL)};
}

void files_inherit(struct files *child, const struct files *parent, uint64_t flags)
{
	*child = *parent;
	if (flags & CLONE_FILES)
		child->table->references++;
	else
		child->table = table_copy(parent->table);
	if (flags & CLONE_FS)
		child->directories->references++;
	else
		child->directories = directories_copy(parent->directories);
}

void files_unshare(struct files *files, uint64_t flags)
{
	struct files old = *files;
	uint64_t kept = ~flags;

	if (old.table->references == 1)
		kept |= CLONE_FILES;
	files_inherit(files, &old, kept);
	files_deinit(&old);
}

void files_deinit(struct files *files)
{
	if (--files->table->references == 0) {
		for (size_t fd = 0; fd < files->table->capacity; fd++)
			fill_slot(&files->table->slots[fd], NULL);
		for (size_t fd = 0; fd < files->table->last_use_capacity; fd++)
			description_unref(files->table->last_uses[fd].description);
		free(files->table->last_uses);
		free(files->table->slots);
		free(files->table);
	}
	if (--files->directories->references == 0) {
		description_unref(files->directories->cwd);
		text_unref(files->directories->root);
		free(files->directories);
	}
	*files = (struct files){0};
}

void files_set(struct files *files, int fd, struct description *description)
{
	struct fd_table *table = files->table;

	if (fd == AT_FDCWD) {
		description_unref(files->directories->cwd);
		files->directories->cwd = description;
	} else if (fd < 0) {
		description_unref(description);
	} else if ((size_t)fd < table->capacity) {
		fill_slot(&table->slots[fd], description);
	} else if (description) {
		GROW(table->slots, table->capacity, (size_t)fd + 1);
		fill_slot(&table->slots[fd], description);
	}
}

void files_forget(struct files *files, int fd)
{
	struct description *description = files_get(files, fd);

	if (description)
		description->unseen_moves = true;
	files_set(files, fd, NULL);
}

void files_keep_only(struct files *files, const int *fds, size_t count)
{
	for (size_t fd = 0, next = 0; fd < files->table->capacity; fd++) {
		if (next < count && (size_t)fds[next] == fd)
			next++;
		else
			fill_slot(&files->table->slots[fd], NULL);
	}
}

void files_expose(struct files *files)
{
	for (size_t fd = 0; fd < files->table->capacity; fd++)
		if (files->table->slots[fd])
			files->table->slots[fd]->unseen_moves = true;
}
