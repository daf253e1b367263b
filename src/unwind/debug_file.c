#include "unwind/debug_file.h"

#include <dlfcn.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>

#include "base/crc32.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/match.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"

/* The library is loaded only on request: it brings in libcurl and some thirty more. */
struct debuginfod {
	void *client;
	int (*find)(void *client, const unsigned char *build_id, int size, char **path);
	void (*end)(void *client);
};

/* What a file must have: this build id or, without one, this checksum. */
struct file_identity {
	struct cursor build_id;
	uint32_t checksum;
};

struct debuginfod *debuginfod_open(void)
{
	const char *urls = getenv("DEBUGINFOD_URLS");

	if (!urls || !*urls) {
		notice("--debuginfod has no server to ask: set DEBUGINFOD_URLS");
		return NULL;
	}

	void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
	void *(*begin)(void) = library ? dlsym(library, "debuginfod_begin") : NULL;
	AUTO_FREE struct debuginfod *debuginfod = NEW(struct debuginfod);

	if (begin) {
		debuginfod->find = dlsym(library, "debuginfod_find_debuginfo");
		debuginfod->end = dlsym(library, "debuginfod_end");
	}
	if (begin && debuginfod->find && debuginfod->end)
		debuginfod->client = begin();
	if (debuginfod->client)
		return TAKE(debuginfod);
	notice("--debuginfod cannot load libdebuginfod.so.1: install libdebuginfod1 (Debian) or "
	       "elfutils-debuginfod-client (Fedora)");
	return NULL;
}

void debuginfod_close(struct debuginfod *debuginfod)
{
	if (debuginfod)
		debuginfod->end(debuginfod->client);
	free(debuginfod);
}

static bool is_wanted(const struct image *image, const struct file_identity *wanted)
{
	struct cursor id = image_build_id(image);
	GElf_Shdr section;

	/* A stripped file has the same build id as its debug file, and may have its name. */
	if (!image_section(image, ".symtab", &section) &&
	    !image_section(image, ".debug_str", &section) &&
	    !image_section(image, ".debug_info", &section))
		return false;
	if (!wanted->build_id.left)
		return crc32_of(image->mapping->bytes, image->mapping->size) == wanted->checksum;
	return id.left == wanted->build_id.left &&
	       memcmp(id.next, wanted->build_id.next, id.left) == 0;
}

static struct image *accept_file(int fd, const struct file_identity *wanted)
{
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return NULL;

	struct image *image = image_from_debug_file(fd, (size_t)status.st_size);

	if (image && is_wanted(image, wanted))
		return image;
	image_free(image);
	return NULL;
}

static struct image *try_path(const struct debug_search *search, const char *path,
			      const struct file_identity *wanted)
{
	const char *const paths[] = {path + strspn(path, "/"), path};
	const int directories[] = {search->root, AT_FDCWD};
	struct image *image = NULL;
	struct stat status;

	for (size_t i = 0; !image && i < ARRAY_SIZE(paths); i++) {
		AUTO_CLOSE int fd = open_regular(directories[i], paths[i], 0, &status);

		image = accept_file(fd, wanted);
	}
	return image;
}

static struct image *try_build_id(const struct debug_search *search,
				  const struct file_identity *wanted)
{
	const char *id = (const char *)wanted->build_id.next;
	AUTO_BUFFER struct buffer path = {0};

	if (wanted->build_id.left < 2)
		return NULL;
	buffer_puts(&path, DEBUG_DIRECTORY "/.build-id/");
	escape_hex(&path, id, 1);
	buffer_putc(&path, '/');
	escape_hex(&path, id + 1, wanted->build_id.left - 1);
	buffer_puts(&path, ".debug");
	return try_path(search, buffer_string(&path), wanted);
}

static struct image *try_link(const struct debug_search *search, const char *name,
			      const struct file_identity *wanted)
{
	static const struct {
		const char *before, *after;
	} places[] = {{"", ""}, {"", ".debug/"}, {DEBUG_DIRECTORY, ""}};
	int directory = (int)(last_component(search->path) - search->path);
	struct image *image = NULL;

	if (name[0] == '/')
		return try_path(search, name, wanted);
	for (size_t i = 0; directory && !image && i < ARRAY_SIZE(places); i++) {
		AUTO_FREE char *path = xasprintf("%s%.*s%s%s", places[i].before, directory,
						 search->path, places[i].after, name);

		image = try_path(search, path, wanted);
	}
	return image;
}

static struct image *try_debuginfod(const struct debuginfod *debuginfod,
				    const struct file_identity *wanted)
{
	if (!debuginfod || !wanted->build_id.left)
		return NULL;

	AUTO_CLOSE int fd = debuginfod->find(debuginfod->client, wanted->build_id.next,
					     (int)wanted->build_id.left, NULL);

	return accept_file(fd, wanted);
}

static struct image *find(const struct debug_search *search, const char *name,
			  const struct file_identity *wanted)
{
	struct image *image = try_build_id(search, wanted);

	if (!image && name)
		image = try_link(search, name, wanted);
	return image ? image : try_debuginfod(search->debuginfod, wanted);
}

struct image *debug_file_find(const struct debug_search *search, const struct image *image)
{
	struct file_identity wanted = {.build_id = image_build_id(image)};
	const char *name = dwelf_elf_gnu_debuglink(image->elf, &wanted.checksum);

	return find(search, name, &wanted);
}

struct image *debug_file_find_shared(const struct debug_search *search, const char *name,
				     struct cursor build_id)
{
	return find(search, name, &(struct file_identity){.build_id = build_id});
}
