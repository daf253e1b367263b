#include "model/descriptions.h"

#include <fcntl.h>

#include "base/clock.h"
#include "base/hash.h"
#include "event/arguments.h"

/* File times come from a clock that is up to a tick of 10 ms behind. */
#define BIRTH_SLACK (11 * MILLISECOND)

/* A Unix socket gets its peer only when the other side accepts, some time after the connect. */
enum { MAX_PEER_LOOKS = 8 };

void model_deinit(struct model *model)
{
	for (size_t i = 0; i < RECENT_FILES; i++)
		description_unref(TAKE(model->sent[i]));
}

uint32_t name_hash(const char *name)
{
	return hash_bytes(name, strcspn(name, "/"));
}

static uint64_t *bucket_of(struct model *model, const char *name)
{
	return &model->name_changed_at[name_hash(name) % NAME_BUCKETS];
}

void model_name_changed(struct model *model, const struct text *path)
{
	const char *slash = path ? strrchr(path->data, '/') : NULL;

	if (!slash)
		return model_all_names_changed(model);
	*bucket_of(model, slash + 1) = ++model->name_clock;
	model->changed_names[model->name_clock % RECENT_NAMES] = name_hash(slash + 1);
}

void model_all_names_changed(struct model *model)
{
	model->all_names_changed_at = ++model->name_clock;
}

bool model_name_in_doubt(struct model_context *context, struct description *description)
{
	struct model *model = context->model;
	const struct text *path = description->file->path;

	if (!description_has_name(description))
		return false;
	if (context->view->now - description->seen_at > NAME_LIFETIME ||
	    model->all_names_changed_at > description->named_at)
		return true;
	if (description->named_at == model->name_clock)
		return false;
	for (const char *name = path->data; *name++; name = strchrnul(name, '/'))
		if (*bucket_of(model, name) > description->named_at)
			return true;
	description->named_at = model->name_clock;
	return false;
}

static void mark_name_true(struct model_context *context, struct description *description)
{
	description->named_at = context->model->name_clock;
	description->seen_at = context->view->now;
}

static const struct text *root_of(struct model_context *context)
{
	struct directories *directories = context->files->directories;
	struct fd_facts facts;

	if (!directories->root && context->view->describe(context->view, ROOT_FD, false, &facts)) {
		directories->root = text_ref(facts.file->path);
		file_unref(facts.file);
	}
	return directories->root;
}

/* Asks the view about an fd, and makes the path relative to the tracee's root directory. */
static bool describe(struct model_context *context, int fd, bool with_flags, struct fd_facts *facts)
{
	const struct text *root = root_of(context);

	if (!context->view->describe(context->view, fd, with_flags, facts))
		return false;

	const struct text *path = facts->file->path;

	if (root && root->size > 1 && path && strncmp(path->data, root->data, root->size) == 0) {
		const char *inside = path->data + root->size;

		if (*inside == '/' || !*inside)
			text_replace(&facts->file->path, text_from(*inside ? inside : "/"));
	}
	return true;
}

static bool same_inode(const struct file *a, const struct file *b)
{
	/* Eventfds, timerfds and their like all share one. */
	return a->device == b->device && a->inode == b->inode &&
	       (a->kind != KIND_OTHER || !a->path || a->path->data[0] == '/' ||
		text_equal(a->path, b->path));
}

static struct description *new_opening(struct model_context *context, int fd, struct file *file)
{
	struct description *description = description_new(file);

	if (fd != AT_FDCWD)
		file->opening = ++context->model->last_opening;
	if (file->kind == KIND_SOCKET && context->model->wants_endpoints)
		file->endpoint = context->view->endpoint(context->view, fd, file->inode);
	mark_name_true(context, description);
	return description;
}

static struct description *install(struct model_context *context, int fd, struct file *file)
{
	struct description *description = new_opening(context, fd, file);

	files_set(context->files, fd, description);
	return description;
}

static struct description *discover(struct model_context *context, int fd)
{
	struct fd_facts facts;

	if ((fd < 0 && fd != AT_FDCWD) || !describe(context, fd, fd != AT_FDCWD, &facts))
		return NULL;
	facts.file->flags |= FILE_INHERITED | FILE_EXISTED;
	return install(context, fd, facts.file);
}

/* False if the fd is no longer that file. */
static bool take_name(struct description *description, const struct file *seen)
{
	const struct file *known = description->file;

	if (!same_inode(known, seen))
		return false;
	if (seen->path &&
	    (!text_equal(known->path, seen->path) || (known->flags ^ seen->flags) & FILE_DELETED)) {
		struct file *renamed = file_copy(known);

		text_replace(&renamed->path, text_ref(seen->path));
		renamed->flags = (known->flags & ~FILE_DELETED) | (seen->flags & FILE_DELETED);
		file_replace(&description->file, renamed);
	}
	return true;
}

static bool update_name(struct model_context *context, struct description *description,
			const struct file *seen)
{
	if (!take_name(description, seen))
		return false;
	mark_name_true(context, description);
	return true;
}

static void look_at_endpoint(struct model_context *context, int fd, struct description *description)
{
	AUTO_TEXT struct text *endpoint =
		context->view->endpoint(context->view, fd, description->file->inode);

	description->peer_looks =
		endpoint && !strstr(endpoint->data, "->") ? description->peer_looks - 1 : 0;
	if (!endpoint || text_equal(endpoint, description->file->endpoint))
		return;

	struct file *file = file_copy(description->file);

	text_replace(&file->endpoint, TAKE(endpoint));
	file_replace(&description->file, file);
}

/*
 * For an fd that is not followed. A file that was closed and opened again in the same way
 * cannot be told from one that stayed open, and keeps its `opening`.
 */
static struct description *look_afresh(struct model_context *context, int fd)
{
	struct fd_table *table = context->files->table;
	struct fd_facts facts;

	if (fd < 0 || !describe(context, fd, true, &facts))
		return NULL;

	struct file *seen = facts.file;

	seen->flags |= FILE_INHERITED;
	if (seen->path && strcmp(seen->path->data, RING_NAME) == 0) {
		context->model->follow_fds(context->model);
		return install(context, fd, seen);
	}
	GROW(table->last_uses, table->last_use_capacity, (size_t)fd + 1);

	struct last_use *last = &table->last_uses[fd];

	if (last->description && last->birth == facts.birth && seen->path &&
	    description_has_name(last->description) &&
	    last->description->file->open_flags == seen->open_flags &&
	    update_name(context, last->description, seen)) {
		file_unref(seen);
	} else {
		description_unref(last->description);
		*last = (struct last_use){new_opening(context, fd, seen), facts.birth};
	}
	return last->description;
}

struct description *model_find(struct model_context *context, int fd)
{
	struct description *description = files_get(context->files, fd);
	bool sees_changes = !context->model->follow_fds;
	struct fd_facts facts;

	if (!description)
		return sees_changes || fd == AT_FDCWD ? discover(context, fd)
						      : look_afresh(context, fd);
	if (description->peer_looks)
		look_at_endpoint(context, fd, description);
	if ((sees_changes && !model_name_in_doubt(context, description)) ||
	    !describe(context, fd, false, &facts))
		return description;

	bool same = update_name(context, description, facts.file);

	file_unref(facts.file);
	if (same)
		return description;
	files_forget(context->files, fd);
	return discover(context, fd);
}

void model_refresh_name(struct model_context *context, int fd)
{
	struct description *description = files_get(context->files, fd);
	struct fd_facts facts;

	if (description && model_name_in_doubt(context, description) &&
	    describe(context, fd, false, &facts)) {
		if (take_name(description, facts.file))
			description->inferred_at = context->view->now;
		file_unref(facts.file);
	}
}

/* It leaves `named_at` alone, since traced calls that are already known may have come later. */
bool model_renew_name(struct model_context *context, int fd)
{
	struct description *description = files_get(context->files, fd);
	struct fd_facts facts = {0};

	if (!description || description->inferred_at >= context->view->now)
		return false;
	if (description->seen_at >= context->view->now)
		return true;

	bool renewed = describe(context, fd, false, &facts) && take_name(description, facts.file);

	if (renewed)
		description->seen_at = context->view->now;
	file_unref(facts.file);
	return renewed;
}

void model_verify(struct model_context *context)
{
	for (int fd = 0; (size_t)fd < context->files->table->capacity; fd++) {
		struct description *description = files_get(context->files, fd);
		struct fd_facts facts = {0};

		if (description && (!describe(context, fd, false, &facts) ||
				    !update_name(context, description, facts.file)))
			files_set(context->files, fd, NULL);
		file_unref(facts.file);
	}
}

/* False if this file is among those recently opened with O_CREAT. Otherwise adds it. */
static bool first_sight(struct model *model, const struct fd_facts *facts)
{
	for (size_t i = 0; i < RECENT_FILES; i++)
		if (model->opened[i].inode == facts->file->inode &&
		    model->opened[i].device == facts->file->device &&
		    model->opened[i].birth == facts->birth)
			return false;

	size_t slot = model->opened_count++ % RECENT_FILES;

	model->opened[slot].device = facts->file->device;
	model->opened[slot].inode = facts->file->inode;
	model->opened[slot].birth = facts->birth;
	return true;
}

/*
 * Whether an open made its file. Looking before the open could hang on a file
 * system that the tracee serves, so it is told afterwards, by the birth time.
 */
static uint32_t origin_of(struct model_context *context, const struct fd_facts *facts,
			  uint32_t flags)
{
	bool must_create = (flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL);

	/* O_TMPFILE includes O_DIRECTORY, whose value depends on the architecture. */
	if (flags & O_TMPFILE & ~O_DIRECTORY)
		return FILE_CREATED;
	if (!(flags & O_CREAT) || facts->file->kind != KIND_FILE)
		return FILE_EXISTED;
	if (!must_create && facts->file->size)
		return FILE_EXISTED;

	bool first = first_sight(context->model, facts);

	if (must_create)
		return FILE_CREATED;
	if (facts->birth == NONE)
		return 0;
	return first && facts->birth >= context->view->now - BIRTH_SLACK ? FILE_CREATED
									 : FILE_EXISTED;
}

struct description *model_add(struct model_context *context, int fd, const struct call_event *event)
{
	bool is_open = event->row->action == DOES_OPEN;
	struct fd_facts facts;

	if (context->model->follow_fds)
		return look_afresh(context, fd);
	if (!describe(context, fd, false, &facts)) {
		files_set(context->files, fd, NULL);
		return NULL;
	}
	facts.file->open_flags = is_open ? call_open_flags(event) : O_RDWR;
	if (!is_open && facts.file->kind == KIND_PIPE) /* the reading end comes first */
		facts.file->open_flags = event->inner_fd_count ? O_WRONLY : O_RDONLY;
	if (is_open)
		facts.file->flags |= origin_of(context, &facts, facts.file->open_flags);
	else if (event->op == OP_OPEN) /* a memfd */
		facts.file->flags |= FILE_CREATED;
	if (is_open && !facts.file->path && event->source.file) /* longer than PATH_MAX */
		facts.file->path = text_ref(event->source.file->path);

	struct description *description = install(context, fd, facts.file);

	description->offset = 0;
	return description;
}

void model_send(struct model *model, struct description *description)
{
	struct description **slot = &model->sent[model->sent_count++ % RECENT_FILES];

	description->unseen_moves = true;
	description_unref(*slot);
	*slot = description_ref(description);
}

struct description *model_receive(struct model_context *context, int fd)
{
	struct model *model = context->model;

	files_set(context->files, fd, NULL);

	struct description *received = discover(context, fd);

	for (size_t i = 0; received && i < RECENT_FILES; i++) {
		struct description **sent = &model->sent[(model->sent_count + i) % RECENT_FILES];

		if (*sent && same_inode((*sent)->file, received->file) &&
		    !(((*sent)->file->open_flags ^ received->file->open_flags) & O_ACCMODE)) {
			files_set(context->files, fd, TAKE(*sent));
			return files_get(context->files, fd);
		}
	}
	return received;
}

void model_update_endpoint(struct model_context *context, int fd)
{
	struct description *description = files_get(context->files, fd);

	if (!context->model->wants_endpoints || !description ||
	    description->file->kind != KIND_SOCKET)
		return;
	description->peer_looks = MAX_PEER_LOOKS;
	look_at_endpoint(context, fd, description);
}
