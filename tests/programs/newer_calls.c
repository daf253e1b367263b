/*
 * Makes the calls that are newer than the headers, by the numbers given as
 * NAME=NUMBER, and checks that each did what its name says. Exits with 77 if
 * the kernel lacks one. Run it in an empty directory.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { STATMOUNT_BASIC = 2, NO_DUMP = 0x80, TOO_OLD = 77 };

static char **numbers;
static int status;

static long number(const char *name)
{
	size_t length = strlen(name);

	for (char **word = numbers; *word; word++)
		if (strncmp(*word, name, length) == 0 && (*word)[length] == '=')
			return strtol(*word + length + 1, NULL, 10);
	abort();
}

static void check(const char *name, int worked)
{
	if (!worked) {
		fprintf(stderr, "%s: %s\n", name, strerror(errno));
		status = errno == ENOSYS && status != 1 ? TOO_OLD : 1;
	}
	errno = 0;
}

#define CALL(name, ...) syscall(number(name), __VA_ARGS__)

static void attributes(int fd)
{
	char value[16] = "value";
	struct {
		uint64_t value;
		uint32_t size, flags;
	} args = {(uintptr_t)value, 5, 0};
	uint64_t attr[3] = {NO_DUMP};
	char list[256] = "";

	check("setxattrat", !CALL("setxattrat", AT_FDCWD, "f", 0, "user.k", &args, sizeof(args)) &&
				    fgetxattr(fd, "user.k", NULL, 0) == 5);
	memset(value, 0, sizeof(value));
	check("getxattrat",
	      CALL("getxattrat", AT_FDCWD, "f", 0, "user.k", &args, sizeof(args)) == 5 &&
		      strcmp(value, "value") == 0);
	check("listxattrat", CALL("listxattrat", AT_FDCWD, "f", 0, list, sizeof(list)) > 0 &&
				     memmem(list, sizeof(list), "user.k", 7));
	check("removexattrat", !CALL("removexattrat", AT_FDCWD, "f", 0, "user.k") &&
				       fgetxattr(fd, "user.k", NULL, 0) < 0);
	check("file_getattr",
	      !CALL("file_getattr", AT_FDCWD, "f", attr, sizeof(attr), 0) && !(attr[0] & NO_DUMP));
	attr[0] |= NO_DUMP;

	struct statx facts;

	check("file_setattr", !CALL("file_setattr", AT_FDCWD, "f", attr, sizeof(attr), 0) &&
				      !statx(AT_FDCWD, "f", 0, 0, &facts) &&
				      facts.stx_attributes & STATX_ATTR_NODUMP);
}

static void mounts(void)
{
	uint64_t request[3] = {sizeof(request), UINT64_MAX, 0};
	uint64_t reply[128] = {0};
	uint64_t first = 0;
	struct stat root;

	check("listmount", CALL("listmount", request, &first, 1, 0) == 1 && first);
	request[1] = first;
	request[2] = STATMOUNT_BASIC;
	check("statmount",
	      !CALL("statmount", request, reply, sizeof(reply), 0) && reply[5] == first);
	check("open_tree_attr",
	      !fstat((int)CALL("open_tree_attr", AT_FDCWD, "/", 0, NULL, 0), &root) &&
		      S_ISDIR(root.st_mode));
}

int main(int argc, char **argv)
{
	int fd = open("f", O_RDWR | O_CREAT, 0600);
	uint64_t range[2] = {0};
	uint64_t pages[5] = {0};
	struct stat file;

	numbers = argv + (argc > 0);
	check("write", write(fd, "x", 1) == 1);
	check("cachestat", !CALL("cachestat", fd, range, pages, 0) && pages[0] == 1);
	check("fchmodat2", !CALL("fchmodat2", AT_FDCWD, "f", 0640, AT_SYMLINK_NOFOLLOW) &&
				   !fstat(fd, &file) && (file.st_mode & 0777) == 0640);
	attributes(fd);
	mounts();
	_exit(status);
}
