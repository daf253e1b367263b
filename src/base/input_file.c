#include "base/input_file.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"

int input_file_open(const char *name)
{
	return strcmp(name, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)
				      : open(name, O_RDONLY | O_CLOEXEC | O_NOCTTY);
}

int input_file_check_owner(const char *name, const struct stat *status)
{
	if (!S_ISREG(status->st_mode) || !status->st_uid || status->st_uid == geteuid())
		return 0;
	return fail("%s belongs to another user (uid %u); add --force if you trust it", name,
		    status->st_uid);
}

bool stat_output(const char *path, struct stat *status)
{
	return (strcmp(path, "-") == 0 ? fstat(STDOUT_FILENO, status) : stat(path, status)) == 0 &&
	       !S_ISSOCK(status->st_mode);
}
