#include "base/program_file.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/match.h"

enum { FIRST_LINE_MAX = 256, SEGMENTS_MAX = 32 };

static char *read_name(int fd, uint64_t offset, uint64_t size)
{
	char name[PATH_MAX];
	ssize_t length = pread(fd, name, MIN(size, sizeof(name)), (off_t)offset);

	return length > 0 ? xstrndup(name, (size_t)length) : NULL;
}

/* The commonest program without its loader is a 32-bit one on a 64-bit system. */
static char *elf_loader(int fd, const char *start)
{
	union {
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} header;
	union {
		Elf64_Phdr wide[SEGMENTS_MAX];
		Elf32_Phdr narrow[SEGMENTS_MAX];
	} segments = {0};
	bool is_wide = start[EI_CLASS] == ELFCLASS64;

	memcpy(&header, start, sizeof(header));

	size_t count = is_wide ? header.wide.e_phnum : header.narrow.e_phnum;
	uint64_t offset = is_wide ? header.wide.e_phoff : header.narrow.e_phoff;

	if (!has_prefix(start, ELFMAG) || pread(fd, &segments, sizeof(segments), (off_t)offset) < 0)
		return NULL;
	for (size_t i = 0; i < MIN(count, (size_t)SEGMENTS_MAX); i++) {
		if (is_wide && segments.wide[i].p_type == PT_INTERP)
			return read_name(fd, segments.wide[i].p_offset, segments.wide[i].p_filesz);
		if (!is_wide && segments.narrow[i].p_type == PT_INTERP)
			return read_name(fd, segments.narrow[i].p_offset,
					 segments.narrow[i].p_filesz);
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
