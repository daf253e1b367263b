#include "tracee/pages.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "tracee/mappings.h"

#define PAGE_PRESENT (UINT64_C(1) << 63)

size_t pages_before_fuse(struct mounts *mounts, pid_t tid, uint64_t address, size_t size)
{
	uint64_t page_size = (uint64_t)getpagesize();
	AUTO_MAPPINGS struct mappings mappings = {0};
	char name[32];

	snprintf(name, sizeof(name), "/proc/%d/pagemap", tid);

	AUTO_CLOSE int pagemap = open(name, O_RDONLY | O_CLOEXEC);

	for (size_t done = 0; done < size; done += page_size - (address + done) % page_size) {
		uint64_t entry;
		off_t place = (off_t)((address + done) / page_size * sizeof(entry));

		if (pagemap >= 0 && pread(pagemap, &entry, sizeof(entry), place) == sizeof(entry) &&
		    entry & PAGE_PRESENT)
			continue;
		if (!mappings.count && !mappings_read(&mappings, tid))
			break;

		const struct mapping *area = mappings_find(&mappings, address + done);
		AUTO_TEXT struct text *fstype =
			area && area->device ? mounts_fstype(mounts, tid, 0, area->device) : NULL;

		if (fstype_is_fuse(fstype))
			return done;
	}
	return size;
}
