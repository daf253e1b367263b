#include "capture/account/faults.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/match.h"

enum { MAPPINGS_KEPT = 256, RING_PAGES = 16 };
/* The first perf event takes the kernel milliseconds to set up, which a small file is not worth. */
enum { LARGE_MAPPING = 8 << 20 };

struct mapped_files {
	struct mapped_range {
		uint64_t start, size;
		struct text *path;
		int64_t faults;
	} * ranges; /* the latest last */
	size_t count, capacity;
};

struct fault_ring {
	struct perf_event_mmap_page *page;
	size_t size;
};

bool mapped_files_add(struct mapped_files **place, const struct call_event *mapping)
{
	const struct file *file = mapping->source.file;
	uint64_t size = mapping->args[1].value;

	if (!file || !file->path)
		return false;
	if (!*place)
		*place = NEW(struct mapped_files);

	struct mapped_files *files = *place;

	if (files->count == MAPPINGS_KEPT) {
		text_unref(files->ranges[0].path);
		memmove(files->ranges, files->ranges + 1, --files->count * sizeof(*files->ranges));
	}
	GROW(files->ranges, files->capacity, files->count + 1);
	files->ranges[files->count++] =
		(struct mapped_range){(uint64_t)mapping->ret, size, text_ref(file->path), 0};
	/* The loader maps libraries with MAP_DENYWRITE. */
	return size >= LARGE_MAPPING && file->kind == KIND_FILE &&
	       !(mapping->args[3].value & MAP_DENYWRITE) && !has_prefix(file->path->data, "/usr/");
}

void mapped_files_free(struct mapped_files *files)
{
	if (!files)
		return;
	for (size_t i = 0; i < files->count; i++)
		text_unref(files->ranges[i].path);
	free(files->ranges);
	free(files);
}

struct fault_ring *fault_ring_open(pid_t tid)
{
	struct perf_event_attr wanted = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(wanted),
		.config = PERF_COUNT_SW_PAGE_FAULTS_MAJ,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_ADDR,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	size_t size = (RING_PAGES + 1) * (size_t)getpagesize();
	/* The mapping keeps the event alive. */
	AUTO_CLOSE int fd =
		(int)syscall(SYS_perf_event_open, &wanted, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
	void *page =
		fd < 0 ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (page == MAP_FAILED)
		return NULL;

	struct fault_ring *ring = NEW(struct fault_ring);

	*ring = (struct fault_ring){page, size};
	return ring;
}

static void count_fault(struct mapped_files *files, uint64_t address)
{
	for (size_t i = files ? files->count : 0; i--;) {
		if (address - files->ranges[i].start < files->ranges[i].size) {
			files->ranges[i].faults++;
			return;
		}
	}
}

void fault_ring_drain(struct fault_ring *ring, struct mapped_files *files,
		      void (*tell)(void *context, const char *path, int64_t faults), void *context)
{
	struct perf_event_mmap_page *page = ring->page;
	const char *data = (const char *)page + page->data_offset;
	uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);

	/* Records are made of 8-byte words, so the ring's end splits no word. */
	for (uint64_t at = page->data_tail; at < head;) {
		struct perf_event_header header;
		uint64_t address;

		memcpy(&header, data + at % page->data_size, sizeof(header));
		memcpy(&address, data + (at + sizeof(header)) % page->data_size, sizeof(address));
		if (header.type == PERF_RECORD_SAMPLE)
			count_fault(files, address);
		at += MAX(header.size, sizeof(header));
	}
	__atomic_store_n(&page->data_tail, head, __ATOMIC_RELEASE);
	for (size_t i = 0; files && i < files->count; i++) {
		if (files->ranges[i].faults)
			tell(context, files->ranges[i].path->data, files->ranges[i].faults);
		files->ranges[i].faults = 0;
	}
}

void fault_ring_close(struct fault_ring *ring)
{
	if (ring)
		munmap(ring->page, ring->size);
	free(ring);
}
