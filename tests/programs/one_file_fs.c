/*
 * one_file_fs FILE MOUNTPOINT: a FUSE server that caches nothing. It shows FILE
 * as "file", and as "faulty", whose close fails.
 */
#define FUSE_USE_VERSION 31
#include <fuse.h>

#include "scenario.h"

static int backing;

static int get_attributes(const char *path, struct stat *status, struct fuse_file_info *file)
{
	(void)file;
	if (strcmp(path, "/file") == 0 || strcmp(path, "/faulty") == 0)
		return fstat(backing, status) < 0 ? -errno : 0;
	*status = (struct stat){.st_mode = S_IFDIR | 0755, .st_nlink = 2};
	return strcmp(path, "/") == 0 ? 0 : -ENOENT;
}

static int read_file(const char *path, char *into, size_t size, off_t offset,
		     struct fuse_file_info *file)
{
	(void)path, (void)file;
	return (int)pread(backing, into, size, offset);
}

static int flush(const char *path, struct fuse_file_info *file)
{
	(void)file;
	return strcmp(path, "/faulty") == 0 ? -EIO : 0;
}

static void *cache_nothing(struct fuse_conn_info *connection, struct fuse_config *config)
{
	(void)connection;
	config->attr_timeout = config->entry_timeout = 0;
	return NULL;
}

int main(int argc, char **argv)
{
	static const struct fuse_operations operations = {.init = cache_nothing,
							  .getattr = get_attributes,
							  .read = read_file,
							  .flush = flush};

	CHECK(argc == 3 && (backing = open(argv[1], O_RDONLY)) >= 0);

	char *words[] = {argv[0], "-s", argv[2], NULL};

	return fuse_main(3, words, &operations, NULL);
}
