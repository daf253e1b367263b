/* Which files belong in the tree: those with a name on an ordinary file system. */
#pragma once

#include "event/file.h"

enum zone {
	ZONE_TREE,
	ZONE_SOCKETS,
	ZONE_PIPES,
	ZONE_TERMINALS,
	ZONE_DEVICES,
	ZONE_PROC,	/* /proc and /sys */
	ZONE_ANONYMOUS, /* a memfd, an eventfd and the like */
	ZONE_UNKNOWN,
};

/* Takes NULL. A file in ZONE_TREE has an absolute path. */
enum zone file_zone(const struct file *file);
