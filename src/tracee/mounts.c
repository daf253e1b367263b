#include "tracee/mounts.h"

#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/hash.h"
#include "tracee/proc.h"

struct mount_key {
	uint64_t mount_id, device;
};

struct mount_type {
	struct mount_key key;
	struct text *fstype;
	UT_hash_handle hh;
};

/* A line reads "ID PARENT MAJOR:MINOR ROOT POINT OPTIONS... - TYPE ...". */
static bool line_matches(const char *line, const struct mount_key *key)
{
	char *next;
	uint64_t id = strtoull(line, &next, 10);

	if (key->mount_id)
		return id == key->mount_id;
	strtoull(next, &next, 10);

	unsigned long major = strtoul(next, &next, 10);

	return *next == ':' && makedev(major, strtoul(next + 1, NULL, 10)) == key->device;
}

static struct text *read_fstype(pid_t tid, const struct mount_key *key)
{
	AUTO_BUFFER struct buffer contents = {0};
	const char *line = proc_read(&contents, tid, "mountinfo");

	for (; line && *line; line = strchrnul(line, '\n'), line += *line != '\0') {
		const char *type = line_matches(line, key) ? strstr(line, " - ") : NULL;

		if (type)
			return text_new(type + 3, strcspn(type + 3, " \n"));
	}
	return NULL;
}

struct text *mounts_fstype(struct mounts *mounts, pid_t tid, uint64_t mount_id, uint64_t device)
{
	struct mount_key key = {mount_id, device};
	struct mount_type *type;

	HASH_FIND(hh, mounts->table, &key, sizeof(key), type);
	if (!type) {
		type = NEW(struct mount_type);
		type->key = key;
		type->fstype = read_fstype(tid, &key);
		/* A task does not list the mounts outside its root or namespace. */
		if (!type->fstype)
			type->fstype = read_fstype(getpid(), &key);
		HASH_ADD(hh, mounts->table, key, sizeof(key), type);
	}
	return text_ref(type->fstype);
}

static void free_type(struct mount_type *type)
{
	text_unref(type->fstype);
	free(type);
}

void mounts_clear(struct mounts *mounts)
{
	HASH_RELEASE(mounts->table, free_type);
}
