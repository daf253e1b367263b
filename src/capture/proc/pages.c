#include "capture/proc/pages.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "capture/proc/proc.h"

#define PAGE_PRESENT (UINT64_C(1) << 63)

/* A line of maps reads "START-END PERMISSIONS OFFSET MAJOR:MINOR ...". 0 for no file. */
static uint64_t device_mapped_at(const char *maps, uint64_t address)
{
	for (const char *line = maps; *line; line = strchrnul(line, '\n'), line += *line != '\0') {
		char *next;
		uint64_t start = strtoull(line, &next, 16);

		if (*next != '-' || address < start || address >= strtoull(next + 1, &next, 16))
			continue;
		strtoull(strchrnul(next + 1, ' '), &next, 16);

		unsigned long major = strtoul(next, &next, 16);

		return *next == ':' ? makedev(major, strtoul(next + 1, NULL, 16)) : 0;
	}
	return 0;
}

size_t pages_before_fuse(struct mounts *mounts, pid_t tid, uint64_t address, size_t size)
{
	uint64_t page_size = (uint64_t)getpagesize();
	AUTO_BUFFER struct buffer maps = {0};
	char name[32];

	snprintf(name, sizeof(name), "/proc/%d/pagemap", tid);

	AUTO_CLOSE int pagemap = open(name, O_RDONLY | O_CLOEXEC);

	for (size_t done = 0; done < size; done += page_size - (address + done) % page_size) {
		uint64_t entry;
		off_t place = (off_t)((address + done) / page_size * sizeof(entry));

		if (pagemap >= 0 && pread(pagemap, &entry, sizeof(entry), place) == sizeof(entry) &&
		    entry & PAGE_PRESENT)
			continue;
		if (!maps.size && !proc_read(&maps, tid, "maps"))
			break;

		uint64_t device = device_mapped_at(buffer_string(&maps), address + done);
		AUTO_TEXT struct text *fstype =
			device ? mounts_fstype(mounts, tid, 0, device) : NULL;

		if (fstype_is_fuse(fstype))
			return done;
	}
	return size;
}
