#include "import/log_view.h"

#include <fcntl.h>
#include <limits.h>

#include "base/match.h"
#include "event/arguments.h"

/* The model's tables are arrays, so a larger fd is not followed. It is Linux's default nr_open. */
enum { FD_LIMIT = 1 << 20, MOST_NOTES = 1024 };

void log_view_note(struct log_view *view, struct fd_note note)
{
	if (!note.text.at || !span_size(note.text) || view->note_count == MOST_NOTES)
		return;
	GROW(view->notes, view->note_capacity, view->note_count + 1);
	view->notes[view->note_count++] = note;
	view->has_notes = true;
}

void log_view_note_argument(struct log_view *view, struct span text)
{
	uint64_t fd = (uint64_t)AT_FDCWD;

	if (!span_take(&text, "AT_FDCWD") && !span_take_number(&text, &fd))
		return;

	struct span note = span_take_note(&text);

	log_view_note(view, (struct fd_note){(int)fd, note, span_starts(text, "(deleted)")});
}

/* Leaves the note's path in view->path, and says whether the file is deleted. */
static bool read_note(struct log_view *view, const struct fd_note *note)
{
	struct span text = note->text;
	const char *device = span_take_last(&text, ">") ? span_find(text, "<") : NULL;

	view->path.size = 0;
	span_unescape((struct span){text.at, device ? device : note->text.end}, &view->path);
	text = span_of(&view->path);

	bool deleted = span_take_last(&text, " (deleted)");

	view->path.size = strnlen(text.at, span_size(text));
	return deleted || note->deleted;
}

/* A path outside /dev may be of any kind, until a call tells. */
static enum file_kind kind_by_name(const char *path)
{
	if (has_prefix(path, "/dev/pts/") || has_prefix(path, "/dev/tty"))
		return KIND_TTY;
	if (has_prefix(path, "/dev/"))
		return strchr(path + strlen("/dev/"), '/') || !strcmp(path, "/dev/shm")
			       ? KIND_UNKNOWN
			       : KIND_DEVICE;
	return KIND_UNKNOWN;
}

/* -yy writes a socket's protocol in capitals, and then its inode or its addresses. */
static bool is_endpoint(const char *path)
{
	return *path >= 'A' && *path <= 'Z';
}

static void name_by_note(struct file *file, const char *path)
{
	const char *bracket = *path == '/' ? NULL : strstr(path, ":[");
	char *end = NULL;

	if (bracket)
		file->inode = strtoull(bracket + 2, &end, 10);
	if (end && *end != ']' && *end != '-' && *end != ',')
		file->inode = 0;
	file->kind = *path == '/'					? kind_by_name(path)
		     : has_prefix(path, "pipe:")			? KIND_PIPE
		     : has_prefix(path, "socket:") || is_endpoint(path) ? KIND_SOCKET
									: KIND_OTHER;
	file->endpoint = is_endpoint(path) ? text_from(path) : NULL;

	AUTO_FREE char *plain = file->endpoint && file->inode
					? xasprintf("socket:[%ju]", (uintmax_t)file->inode)
					: NULL;

	file->path = *path ? text_from(plain ? plain : path) : NULL;
}

static enum file_kind kind_made_by(const struct call_event *call, const struct text *path)
{
	uint32_t flags = open_flags_to_arch(ARCH_NATIVE, call_open_flags(call));

	if (call->row->classes & CLASS_NETWORK)
		return call->op == OP_NET ? KIND_SOCKET : KIND_UNKNOWN;
	if (call->row->action == DOES_MAKE_PAIR)
		return KIND_PIPE;
	if (call->row->action != DOES_OPEN)
		return call->op == OP_OPEN ? KIND_FILE : KIND_OTHER;
	if (path && kind_by_name(path->data))
		return kind_by_name(path->data);
	/* What is opened by name counts as a regular file, until a stat or getdents says otherwise.
	 */
	return (flags & O_TMPFILE) == O_DIRECTORY ? KIND_DIR : KIND_FILE;
}

static bool describe(struct view *base, int fd, UNUSED bool with_flags, struct fd_facts *facts)
{
	struct log_view *view = container_of(base, struct log_view, view);
	const struct call_event *maker = view->maker;
	const struct fd_note *note = NULL;

	for (size_t i = 0; i < view->note_count; i++)
		if (view->notes[i].fd == fd)
			note = &view->notes[i];
	if (fd == ROOT_FD || fd >= FD_LIMIT || (!note && !maker))
		return false;

	struct file *file = file_new();

	*facts = (struct fd_facts){file, NONE};
	if (note) {
		file->flags = read_note(view, note) ? FILE_DELETED : 0;
		name_by_note(file, buffer_string(&view->path));
	}
	if (fd == AT_FDCWD)
		file->kind = KIND_DIR;
	else if (maker && !file->kind)
		file->kind =
			kind_made_by(maker, maker->source.file ? maker->source.file->path : NULL);
	return true;
}

static int64_t no_position(UNUSED struct view *view, UNUSED int fd)
{
	return NONE;
}

static struct text *no_fstype(UNUSED struct view *view, UNUSED uint64_t device)
{
	return NULL;
}

static pid_t own_pid(struct view *view)
{
	return container_of(view, struct log_view, view)->pid;
}

void log_view_init(struct log_view *view)
{
	*view = (struct log_view){.view = {.describe = describe,
					   .position = no_position,
					   .fstype = no_fstype,
					   .own_pid = own_pid}};
}

void log_view_deinit(struct log_view *view)
{
	free(view->notes);
	buffer_deinit(&view->path);
}

/* A file that an event has carried is immutable. */
static struct file *changeable(struct description *description)
{
	file_replace(&description->file, file_copy(description->file));
	return description->file;
}

static bool text_is(const struct text *text, const char *string)
{
	return text && strcmp(text->data, string) == 0;
}

static void correct(struct log_view *view, struct model_context *context,
		    const struct fd_note *note)
{
	struct description *description = files_get(context->files, note->fd);

	if (!description)
		return;

	const struct file *known = description->file;
	uint32_t deleted = read_note(view, note) ? FILE_DELETED : 0;
	const char *path = buffer_string(&view->path);

	if (known->kind == KIND_SOCKET && known->path && is_endpoint(path)) {
		if (!text_is(known->endpoint, path))
			text_replace(&changeable(description)->endpoint, text_from(path));
	} else if (text_is(known->path, path) && (known->flags & FILE_DELETED) == deleted) {
		return;
	} else if (*path == '/' && !(known->flags & FILE_INHERITED) && known->kind <= KIND_DIR) {
		struct file *renamed = changeable(description);

		text_replace(&renamed->path, text_from(path));
		renamed->flags = (renamed->flags & ~FILE_DELETED) | deleted;
	} else {
		/* The log lacks the call that gave the fd its new meaning. */
		files_set(context->files, note->fd, NULL);
	}
}

void log_view_correct(struct log_view *view, struct model_context *context)
{
	for (size_t i = 0; i < view->note_count; i++)
		correct(view, context, &view->notes[i]);
}

static struct text *join(const struct file *directory, struct span name)
{
	AUTO_BUFFER struct buffer path = {0};

	while (span_take(&name, "./"))
		continue;
	if (directory && directory->path && !text_is(directory->path, ".")) {
		if (!span_size(name) || span_is(name, "."))
			return text_ref(directory->path);
		/* Past this, a loop of chdirs would make each path longer than the last. */
		if (directory->path->size < PATH_MAX)
			buffer_printf(&path, "%s/", directory->path->data);
	}
	buffer_put(&path, name.at, span_size(name));
	return text_from(path.size ? buffer_string(&path) : ".");
}

void log_view_name_relative(struct model_context *context, struct call_event *call)
{
	for (size_t i = 0; i < call->row->arg_count; i++) {
		const struct call_arg *kind = &call->row->args[i];
		struct arg *arg = &call->args[i];

		if (kind->kind != ARG_PATH || arg->file || !arg->in.size)
			continue;

		int dirfd = i && kind[-1].kind == ARG_DIRFD ? (int)arg[-1].value : AT_FDCWD;
		const struct description *directory = files_get(context->files, dirfd);
		const char *name = (const char *)arg->in.data;

		arg->file = file_new();
		arg->file->path = join(directory ? directory->file : NULL,
				       (struct span){name, name + arg->in.size});
		file_replace(kind->role == ROLE_TARGET ? &call->target.file : &call->source.file,
			     file_ref(arg->file));
	}
}

void log_view_set_cwd(struct files *files, struct text *path)
{
	struct file *file = file_new();

	file->path = path;
	file->kind = KIND_DIR;
	files_set(files, AT_FDCWD, description_new(file));
}

static void learn_kind(struct description *description, const struct call_event *call)
{
	struct stat_facts facts;

	if (!description || description->file->mode || !call_stat_facts(call, &facts))
		return;

	struct file *file = changeable(description);

	file->kind = file_kind_of(facts.mode, facts.rdev);
	file->mode = facts.mode;
	file->size = facts.size;
	description->seekable &= file->kind == KIND_FILE;
}

/* Without -y, nothing else tells that an open file has another name, or none. */
static void follow_name(struct files *files, const struct call_event *call)
{
	const struct file *from = call->source.file, *to = call->target.file;

	for (size_t fd = 0;
	     from && from->path && fd < MIN(files->table->capacity, (size_t)MOST_NOTES); fd++) {
		struct description *description = files->table->slots[fd];

		if (!description || description->file->flags & FILE_DELETED ||
		    !text_equal(description->file->path, from->path))
			continue;
		if (to)
			text_replace(&changeable(description)->path, text_ref(to->path));
		else
			changeable(description)->flags |= FILE_DELETED;
	}
}

void log_view_learn(struct model_context *context, struct model_call *call)
{
	const struct call_event *event = &call->event;
	const struct file *source = event->source.file;
	struct description *description =
		event->source.fd >= 0 ? files_get(context->files, event->source.fd) : NULL;

	if (!call_succeeded(event))
		return;
	if (event->row->action == DOES_CHDIR && source && source->path)
		log_view_set_cwd(context->files, text_ref(source->path));
	else if (event->row->id == CALL_getcwd && event->args[0].out.size)
		log_view_set_cwd(context->files,
				 text_new(event->args[0].out.data, event->args[0].out.size));
	else if (event->row->action == DOES_LIST && description &&
		 description->file->kind != KIND_DIR)
		changeable(description)->kind = KIND_DIR;
	else if (event->row->properties & (PROPERTY_RENAMES | PROPERTY_REMOVES))
		follow_name(context->files, event);
	else if (event->row->classes & CLASS_STAT)
		learn_kind(description, event);
}
