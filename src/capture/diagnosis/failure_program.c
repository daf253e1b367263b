#include "capture/diagnosis/failure_program.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/match.h"

enum { FIRST_LINE_MAX = 256, SEGMENTS_MAX = 32 };

static char *elf_loader(int fd, const char *start)
{
	Elf64_Ehdr header;
	Elf64_Phdr segments[SEGMENTS_MAX];
	char name[PATH_MAX];

	memcpy(&header, start, sizeof(header));
	if (!has_prefix(start, ELFMAG) || header.e_ident[EI_CLASS] != ELFCLASS64)
		return NULL;

	ssize_t size = pread(fd, segments, sizeof(segments), (off_t)header.e_phoff);

	for (ssize_t i = 0; i < header.e_phnum && i < size / (ssize_t)sizeof(*segments); i++) {
		if (segments[i].p_type != PT_INTERP)
			continue;

		ssize_t length = pread(fd, name, MIN(segments[i].p_filesz, sizeof(name)),
				       (off_t)segments[i].p_offset);

		return length > 0 ? xstrndup(name, (size_t)length) : NULL;
	}
	return NULL;
}

char *program_interpreter(const char *path, bool *is_script)
{
	char start[FIRST_LINE_MAX + 1] = "";
	struct stat status;

	/* Opening a FIFO or a device would have effects. */
	if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
		return NULL;

	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (fd < 0 || read(fd, start, FIRST_LINE_MAX) < 0)
		return NULL;
	*is_script = has_prefix(start, "#!");
	if (!*is_script)
		return elf_loader(fd, start);

	/* To the kernel, a carriage return is part of the name. */
	const char *name = start + 2 + strspn(start + 2, " \t");

	return xstrndup(name, strcspn(name, " \t\n"));
}
