#include "capture/recorder/name_index.h"

#include <fcntl.h>

#include "base/hash.h"
#include "capture/recorder/resident/shared.h"
#include "model/descriptions.h"

enum { BUCKETS = 1 << 15 };

/* One component of one fd's path. */
struct name_entry {
	uint32_t hash;
	int fd;
	struct share_names *names;
	struct name_entry *prev, *next; /* in its bucket */
};

struct filed_fd {
	struct name_entry *entries;
	uint32_t count;
	bool is_noted;
};

static size_t slot_of(int fd)
{
	return fd == AT_FDCWD ? 0 : (size_t)fd + 1;
}

void name_index_note(struct name_index *index, struct share_names *names, int fd)
{
	if (fd != AT_FDCWD && (fd < 0 || fd >= FD_STATES))
		return;
	GROW(names->fds, names->capacity, slot_of(fd) + 1);
	if (names->fds[slot_of(fd)].is_noted)
		return;
	names->fds[slot_of(fd)].is_noted = true;
	if (!names->noted_count)
		DL_APPEND(index->noted, names);
	GROW(names->noted, names->noted_capacity, names->noted_count + 1);
	names->noted[names->noted_count++] = fd;
}

static void unfile(struct name_index *index, struct filed_fd *filed)
{
	for (uint32_t i = 0; i < filed->count; i++)
		DL_DELETE(index->buckets[filed->entries[i].hash % BUCKETS], &filed->entries[i]);
	free(filed->entries);
	*filed = (struct filed_fd){0};
}

static void file_fd(struct name_index *index, struct share_names *names, int fd,
		    const struct text *path)
{
	struct filed_fd *filed = &names->fds[slot_of(fd)];

	unfile(index, filed);
	if (!path)
		return;
	for (const char *name = path->data; *name++; name = strchrnul(name, '/'))
		filed->count++;

	struct name_entry *entry = filed->entries = xcalloc(filed->count, sizeof(*entry));

	for (const char *name = path->data; *name++; name = strchrnul(name, '/'), entry++) {
		*entry = (struct name_entry){.hash = name_hash(name), .fd = fd, .names = names};
		DL_APPEND(index->buckets[entry->hash % BUCKETS], entry);
	}
}

void name_index_visit(struct name_index *index, uint32_t hash, path_finder find, name_visitor visit,
		      void *context)
{
	if (!index->buckets)
		index->buckets = xcalloc(BUCKETS, sizeof(struct name_entry *));
	for (struct share_names *names = TAKE(index->noted); names; names = names->next) {
		while (names->noted_count) {
			int fd = names->noted[--names->noted_count];

			file_fd(index, names, fd, find(names, fd));
		}
	}
	for (struct name_entry *entry = index->buckets[hash % BUCKETS]; entry;
	     entry = entry->next) {
		if (entry->hash != hash)
			continue;
		if (find(entry->names, entry->fd))
			visit(context, entry->names, entry->fd);
		else /* It was closed, and leaves the index at the next lookup. */
			name_index_note(index, entry->names, entry->fd);
	}
}

void name_index_drop(struct name_index *index, struct share_names *names)
{
	if (names->noted_count)
		DL_DELETE(index->noted, names);
	for (size_t i = 0; i < names->capacity; i++)
		unfile(index, &names->fds[i]);
	free(names->fds);
	free(names->noted);
}

void name_index_deinit(struct name_index *index)
{
	free(index->buckets);
}
