#include "filetree/zone.h"

#include <sys/stat.h>

#include "base/match.h"

enum zone file_zone(const struct file *file)
{
	static const enum zone by_kind[KIND_COUNT] = {
		[KIND_PIPE] = ZONE_PIPES,      [KIND_SOCKET] = ZONE_SOCKETS,
		[KIND_TTY] = ZONE_TERMINALS,   [KIND_DEVICE] = ZONE_DEVICES,
		[KIND_OTHER] = ZONE_ANONYMOUS,
	};

	if (!file || file->kind >= KIND_COUNT)
		return ZONE_UNKNOWN;
	if (by_kind[file->kind] && !S_ISLNK(file->mode))
		return by_kind[file->kind];
	if (!file->path || file->path->data[0] != '/')
		return ZONE_UNKNOWN;
	if (path_below(file->path->data, "/proc") || path_below(file->path->data, "/sys"))
		return ZONE_PROC;
	if (file->flags & FILE_DELETED && has_prefix(file->path->data, "/memfd:"))
		return ZONE_ANONYMOUS;
	return ZONE_TREE;
}
