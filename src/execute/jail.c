#include "execute/jail.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A directory that is in use, a parent, and its child. */
enum { MIN_SLOTS = 3 };

void jail_init(struct jail *jail, int root, const struct tree *tree, size_t slot_count)
{
	*jail = (struct jail){
		.root = root,
		.root_node = tree->root->node,
		.has_fifo = tree->has_fifo,
		.slot_count = MIN(MAX(slot_count, (size_t)MIN_SLOTS), (size_t)JAIL_MAX_SLOTS),
	};
}

void jail_deinit(struct jail *jail)
{
	for (size_t i = 0; i < jail->slot_count; i++)
		if (jail->slots[i].dir)
			close(jail->slots[i].fd);
}

int open_confined(int dir, const char *name, int flags, mode_t mode)
{
	struct open_how how = {
		.flags = (unsigned)flags,
		.mode = mode,
		.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV,
	};

	return (int)syscall(SYS_openat2, dir, name, &how, sizeof(how));
}

static void remember(struct jail *jail, const struct node *dir, int fd, int in_use)
{
	struct jail_slot *oldest = NULL;

	for (struct jail_slot *slot = jail->slots; slot < jail->slots + jail->slot_count; slot++)
		if ((!slot->dir || slot->fd != in_use) && (!oldest || slot->used < oldest->used))
			oldest = slot;
	if (!oldest)
		abort();
	if (oldest->dir)
		close(oldest->fd);
	*oldest = (struct jail_slot){.dir = dir, .used = ++jail->clock, .fd = fd};
}

static int directory_fd(struct jail *jail, struct node *dir, int in_use, unsigned depth)
{
	if (dir == jail->root_node)
		return jail->root;
	for (size_t i = 0; i < jail->slot_count; i++) {
		if (jail->slots[i].dir == dir) {
			jail->slots[i].used = ++jail->clock;
			return jail->slots[i].fd;
		}
	}
	if (depth > MAX_TREE_DEPTH) {
		errno = ENAMETOOLONG;
		return -1;
	}

	struct name *name = node_live_name(dir);
	int parent = directory_fd(jail, name_dir(name), in_use, depth + 1);
	int fd = parent < 0 ? -1 : open_confined(parent, name->text, O_PATH | O_DIRECTORY, 0);

	if (fd >= 0)
		remember(jail, dir, fd, in_use);
	return fd;
}

static struct jail_location find(struct jail *jail, struct name *name, int in_use)
{
	return (struct jail_location){directory_fd(jail, name_dir(name), in_use, 0),
				      name_resolve(name)->text};
}

struct jail_location jail_find(struct jail *jail, struct name *name)
{
	return find(jail, name, -1);
}

bool jail_find_both(struct jail *jail, struct name *first, struct name *second,
		    struct jail_location places[2])
{
	places[0] = find(jail, first, -1);
	if (places[0].dir < 0)
		return false;
	places[1] = find(jail, second, places[0].dir);
	return places[1].dir >= 0;
}

int jail_open(struct jail *jail, struct name *name, int flags, mode_t mode)
{
	struct jail_location place = jail_find(jail, name);
	struct stat status;

	if (place.dir < 0)
		return -1;
	/* No step means to open a FIFO, which could block for ever. */
	if (jail->has_fifo && !(flags & (O_PATH | O_DIRECTORY | O_EXCL)) &&
	    fstatat(place.dir, place.name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	    S_ISFIFO(status.st_mode)) {
		errno = ENXIO;
		return -1;
	}
	return open_confined(place.dir, place.name, flags, mode);
}
