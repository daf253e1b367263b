/*
 * What was known about a file when a call touched it. Counted, and immutable
 * once an event has carried it: a rename makes a new one with the same `opening`.
 */
#pragma once

#include "base/text.h"

/* Traces store these values: only append. */
enum file_kind {
	KIND_UNKNOWN,
	KIND_FILE,
	KIND_DIR,
	KIND_PIPE,
	KIND_SOCKET,
	KIND_TTY,
	KIND_DEVICE,
	KIND_OTHER,
	KIND_COUNT,
};

enum file_flag {
	FILE_DELETED = 1 << 0,	 /* `path` is the name that it last had */
	FILE_CREATED = 1 << 1,	 /* the open made it */
	FILE_EXISTED = 1 << 2,	 /* it was there before the open; with neither flag, unknown */
	FILE_INHERITED = 1 << 3, /* its open was not seen */
};

/* In a redacted run, three bits of a file's flags hold what runtime_file_of() said before. */
enum { FILE_RUNTIME_SHIFT = 8, FILE_RUNTIME_MASK = 7 };

struct file {
	uint32_t references;
	enum file_kind kind;
	uint64_t serial;       /* unique to this object in this process: a key for caches */
	struct text *path;     /* absolute in the tracee's view, or "pipe:[7]"; NULL if unknown */
	struct text *fstype;   /* NULL if unknown */
	struct text *endpoint; /* a socket's, as -yy shows it: "TCP:[127.0.0.1:80->127.0.0.1:9]" */

	/* The rest is zero for a file that was only named by a path. */
	uint64_t opening; /* numbers the open file description in its run, from 1 */
	uint64_t device;  /* st_dev; for a device, see `rdev` */
	uint64_t inode;
	uint64_t rdev;
	uint64_t size;	     /* just after the open, or when first seen */
	uint32_t mode;	     /* st_mode */
	uint32_t open_flags; /* O_* with x86_64's values, whatever the tracee's architecture */
	uint32_t flags;	     /* enum file_flag */
};

/* A blank file with one reference. It owns the texts stored in it. */
struct file *file_new(void) NEVER_NULL;
/* A new object with the same facts, for the caller to change before sharing it. */
struct file *file_copy(const struct file *file) NEVER_NULL;
/* For file_unref(), which is inline because most calls of it do nothing. */
void file_free_unused(struct file *file);

static inline void file_unref(struct file *file)
{
	if (file && reference_drop(&file->references))
		file_free_unused(file);
}

static inline struct file *file_ref(struct file *file)
{
	if (file)
		reference_take(&file->references);
	return file;
}

/* Stores `file`, whose reference it takes over, and releases what was there. */
static inline void file_replace(struct file **place, struct file *file)
{
	file_unref(*place);
	*place = file;
}

/* "file", "dir" ...; NULL for KIND_UNKNOWN. */
const char *file_kind_name(enum file_kind kind);
/* The kind that a stat's st_mode and st_rdev give. */
enum file_kind file_kind_of(uint32_t mode, uint64_t rdev);
