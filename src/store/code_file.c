/* Files, defined anew in each block that uses them. */
#include "store/coder.h"

enum path_form {
	PATH_NONE,
	PATH_SAME,	   /* as the last path defined */
	PATH_IN_DIRECTORY, /* the hint's directory, a slash and the hint's name */
	PATH_ENDS_IN_NAME, /* a prefix of the last path, more bytes, and the hint's name */
	PATH_SPELLED,	   /* a prefix of the last path, and more bytes */
	PATH_FORM_COUNT,
};

static struct serial_slot *slot_of(const struct coder *coder, const struct file *file)
{
	return &coder->file_serials[file->serial % SERIAL_SLOTS];
}

uint64_t file_reference(const struct coder *coder, const struct file *file)
{
	if (!file)
		return REFERENCE_NONE;

	const struct serial_slot *slot = slot_of(coder, file);

	if (slot->serial != file->serial || slot->scope != coder->block)
		return REFERENCE_NEW;
	return REFERENCE_OLD + coder->file_count - slot->number;
}

static const struct text *hinted_directory(const struct path_hint *hint)
{
	return hint->directory ? hint->directory->path : NULL;
}

static enum path_form choose_form(const struct coder *coder, const struct text *path,
				  const struct path_hint *hint)
{
	const struct text *directory = hinted_directory(hint);

	if (!path)
		return PATH_NONE;
	if (text_equal(path, coder->last.last_path))
		return PATH_SAME;
	if (!hint->name.data || hint->name.size > path->size)
		return PATH_SPELLED;

	size_t start = path->size - hint->name.size;

	if (memcmp(path->data + start, hint->name.data, hint->name.size) != 0)
		return PATH_SPELLED;
	if (directory && start == directory->size + 1 && path->data[directory->size] == '/' &&
	    memcmp(path->data, directory->data, directory->size) == 0)
		return PATH_IN_DIRECTORY;
	return PATH_ENDS_IN_NAME;
}

static size_t common_prefix(const char *a, const char *b, size_t most)
{
	size_t size = 0;

	while (size + sizeof(uint64_t) <= most && memcmp(a + size, b + size, sizeof(uint64_t)) == 0)
		size += sizeof(uint64_t);
	while (size < most && a[size] == b[size])
		size++;
	return size;
}

/* Codes the first `size` bytes of a path against the last one. When reading they go to `built`. */
static void code_spelling(struct coder *coder, const struct text *path, size_t size,
			  struct buffer *built)
{
	const struct text *last = coder->last.last_path;
	size_t most = last ? last->size : 0;
	uint64_t shared = 0;

	if (path && last)
		shared = common_prefix(path->data, last->data, MIN(size, most));
	CODE_NUMBER(coder, COLUMN_FILES, shared);

	uint64_t more = code_number(coder, COLUMN_FILES, size - shared);
	const void *rest = code_bytes(coder, COLUMN_NAMES, path ? path->data + shared : "", more);

	if (!require(coder, shared <= most) || coder->writing || !rest)
		return;
	if (last)
		buffer_put(built, last->data, shared);
	buffer_put(built, rest, more);
}

/* Returns a new reference when reading. */
static struct text *code_path(struct coder *coder, enum path_form form, struct text *path,
			      const struct path_hint *hint)
{
	const struct text *directory = hinted_directory(hint);
	size_t name_size = form == PATH_SPELLED ? 0 : hint->name.size;
	struct buffer *built = &coder->string;

	if (form == PATH_NONE)
		return NULL;
	if (form == PATH_SAME)
		return coder->writing ? path : text_ref(coder->last.last_path);
	if (!coder->writing)
		built->size = 0;
	if (form != PATH_IN_DIRECTORY)
		code_spelling(coder, path, path ? path->size - name_size : 0, built);
	if (coder->writing)
		return path;
	if (form == PATH_IN_DIRECTORY && require(coder, directory)) {
		buffer_put(built, directory->data, directory->size);
		buffer_putc(built, '/');
	}
	if (hint->name.data)
		buffer_put(built, hint->name.data, name_size);
	return text_new(built->data, built->size);
}

static void code_facts(struct fields *fields, struct file *file, const struct file *last)
{
	const enum block_column column = COLUMN_FILES;

	file->inode = delta_field(fields, column, file->inode, last->inode);
	file->size = plain_field(fields, column, file->size, last->size);
	file->opening =
		delta_field(fields, column, file->opening, last->opening ? last->opening + 1 : 0);
	file->kind = plain_field(fields, column, file->kind, last->kind);
	file->mode = plain_field(fields, column, file->mode, last->mode);
	file->open_flags = plain_field(fields, column, file->open_flags, last->open_flags);
	file->flags = plain_field(fields, column, file->flags, last->flags);
	file->device = plain_field(fields, column, file->device, last->device);
	file->rdev = plain_field(fields, column, file->rdev, last->rdev);
	file->fstype = text_field(fields, column, file->fstype, last->fstype);
	file->endpoint = text_field(fields, column, file->endpoint, NULL);
	if (file->kind >= KIND_COUNT)
		file->kind = KIND_OTHER;
}

/* Returns a new reference when reading. A writer keeps none, so that files are freed early. */
static struct file *define_file(struct coder *coder, struct file *given,
				const struct path_hint *hint)
{
	struct fields fields = fields_begin(coder, COLUMN_FILE_MASKS);
	bool named = hint->name.data;
	struct file *last = &coder->last.last_files[named];
	struct file facts = given ? *given : (struct file){0};
	uint64_t form = plain_field(&fields, COLUMN_FILES, choose_form(coder, facts.path, hint),
				    named ? PATH_IN_DIRECTORY : PATH_SAME);

	facts.path = require(coder, form < PATH_FORM_COUNT)
			     ? code_path(coder, form, facts.path, hint)
			     : NULL;
	weigh(coder, &coder->texts, facts.path ? facts.path->size : 0);
	if (facts.path)
		text_replace(&coder->last.last_path, text_ref(facts.path));
	code_facts(&fields, &facts, last);
	fields_end(&fields);
	*last = facts;
	if (given)
		return NULL;

	struct file *file = file_copy(&facts);

	text_unref(facts.path);
	return file;
}

uint32_t code_file(struct coder *coder, uint64_t reference, struct file **file,
		   const struct path_hint *hint)
{
	if (reference >= REFERENCE_OLD) {
		if (!require(coder, reference - REFERENCE_OLD < coder->file_count))
			return 0;

		uint32_t number = coder->file_count - (reference - REFERENCE_OLD);

		if (!coder->writing)
			*file = coder->files[number - 1].file;
		return number;
	}
	if (reference == REFERENCE_NONE || coder->failed)
		return 0;

	struct file *defined = define_file(coder, *file, hint);

	GROW(coder->files, coder->file_capacity, coder->file_count + 1);
	coder->files[coder->file_count++] = (struct coded_file){.file = defined};
	if (!coder->writing) {
		*file = defined;
	} else if (*file) {
		struct serial_slot *slot = slot_of(coder, *file);

		coder->last.new_files += slot->serial != (*file)->serial;
		*slot = (struct serial_slot){(*file)->serial, coder->file_count, coder->block};
	}
	return coder->file_count;
}
