#include "tracee/long_path.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tracee/proc.h"

/* Directories beyond PATH_MAX. It bounds what each chdir down a deep tree costs. */
enum { MAX_LEVELS = 256 };

/* The name of `child` in `parent`, or NULL. The caller frees it. */
static char *name_in(int parent, int child)
{
	struct stat wanted, status;
	int fd = fstat(child, &wanted) < 0 ? -1 : openat(parent, ".", O_RDONLY | O_CLOEXEC);
	DIR *listing = fd < 0 ? NULL : fdopendir(fd);
	char *name = NULL;

	if (!listing) {
		close_fd(&fd);
		return NULL;
	}
	for (const struct dirent *entry; !name && (entry = readdir(listing));)
		if (entry->d_ino == wanted.st_ino &&
		    fstatat(parent, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
		    status.st_dev == wanted.st_dev)
			name = xstrdup(entry->d_name);
	closedir(listing);
	return name;
}

struct text *long_path_of(const char *link)
{
	AUTO_CLOSE int directory = open(link, O_PATH | O_DIRECTORY | O_CLOEXEC);
	AUTO_FREE char *below = xstrdup("");

	for (int level = 0; directory >= 0 && level < MAX_LEVELS; level++) {
		AUTO_CLOSE int child = take_fd(&directory);

		directory = openat(child, "..", O_PATH | O_CLOEXEC);

		AUTO_FREE char *name = name_in(directory, child);

		if (!name)
			return NULL;

		AUTO_FREE char *shorter = below;
		AUTO_FREE char *own = xasprintf("fd/%d", directory);
		AUTO_TEXT struct text *above = proc_link(getpid(), own);

		below = xasprintf("/%s%s", name, shorter);
		if (above) {
			AUTO_FREE char *whole = xasprintf("%s%s", above->data, below);

			return text_from(whole);
		}
	}
	return NULL;
}
