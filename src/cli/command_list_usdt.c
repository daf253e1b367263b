/* --list-usdt: the probes of a program or library, by name. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/error.h"
#include "base/escape.h"
#include "capture/probe/notes.h"
#include "cli/commands.h"
#include "unwind/libraries.h"

enum { NAME_COLUMN = 44 };

static int by_name(const void *a, const void *b)
{
	const struct note *left = a;
	const struct note *right = b;
	int order = strcmp(left->provider, right->provider);

	if (!order)
		order = strcmp(left->name, right->name);
	return order ? order : (left->address > right->address) - (left->address < right->address);
}

static void print_note(const struct note *note)
{
	AUTO_FREE char *name = xasprintf("%s:%s", note->provider, note->name);
	AUTO_FREE char *line =
		xasprintf("%-*s 0x%08" PRIx64 "%s%s", NAME_COLUMN, name, note->address,
			  *note->arguments ? "  " : "", note->arguments);
	AUTO_BUFFER struct buffer shown = {0};

	escape_terminal(&shown, line, strlen(line));
	puts(buffer_string(&shown));
}

static int list(const struct image *image, const char *path)
{
	struct notes notes = notes_of(image);
	AUTO_FREE struct note *all = NULL;
	size_t capacity = 0;
	size_t count = 0;

	for (struct note note; notes_next(&notes, &note);) {
		GROW(all, capacity, count + 1);
		all[count++] = note;
	}
	if (count)
		qsort(all, count, sizeof(*all), by_name);
	for (size_t i = 0; i < count; i++)
		print_note(&all[i]);
	if (notes.damaged)
		return fail("%s has damaged notes, so probes may be missing; reinstall it", path);
	if (!count)
		notice("%s has no probes; its libraries may have some (ldd lists them)", path);
	return 0;
}

static struct image *open_image(const char *path)
{
	struct stat status = {0};
	AUTO_CLOSE int fd = open_regular(AT_FDCWD, path, 0, &status);

	if (fd < 0 && (!status.st_mode || S_ISREG(status.st_mode))) {
		notice("cannot open %s: %m; give the path of a program or library", path);
		return NULL;
	}

	struct image *image = fd < 0 ? NULL : image_from_file(fd, (size_t)status.st_size);

	if (!image)
		notice("%s is not an ELF program or library for x86_64, i386 or aarch64", path);
	return image;
}

int command_list_usdt(const char *path)
{
	struct image *image = library_load(&unwind_libraries) < 0 ? NULL : open_image(path);
	int result = image ? list(image, path) : -1;

	image_free(image);
	return result < 0 ? STATUS_FAILED : STATUS_OK;
}
