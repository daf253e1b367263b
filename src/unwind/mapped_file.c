#include "unwind/mapped_file.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/hash.h"

/* For the signal handler. */
static struct mapped_file *mappings;
static struct sigaction former_action;
static size_t page_size;

int open_regular(int directory, const char *path, int flags, struct stat *status)
{
	AUTO_CLOSE int handle = openat(directory, path, O_PATH | O_CLOEXEC | flags);

	if (handle < 0 || fstat(handle, status) < 0 || !S_ISREG(status->st_mode))
		return -1;

	AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", handle);

	/* O_NONBLOCK: do not wait for the holder of a lease, which may be the stopped tracee. */
	return open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static void *map_pages(void *address, size_t size, int flags, int fd)
{
	return mmap(address, size, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_NORESERVE | (fd < 0 ? MAP_ANONYMOUS : 0) | flags, fd, 0);
}

/* `cp new.so old.so` truncates a file under its readers, who then get SIGBUS. */
static void replace_lost_page(int number, siginfo_t *info, UNUSED void *context)
{
	uintptr_t page = (uintptr_t)info->si_addr & ~(page_size - 1);

	for (const struct mapped_file *mapping = mappings; mapping; mapping = mapping->next)
		if (info->si_code == BUS_ADRERR &&
		    page - (uintptr_t)mapping->bytes < mapping->size &&
		    map_pages((void *)page, page_size, MAP_FIXED, -1) != MAP_FAILED)
			return;
	sigaction(number, &former_action, NULL);
	raise(number);
}

static void guard_mappings(void)
{
	struct sigaction action = {.sa_sigaction = replace_lost_page, .sa_flags = SA_SIGINFO};
	sigset_t bus;

	page_size = (size_t)getpagesize();
	sigemptyset(&bus);
	sigaddset(&bus, SIGBUS);
	if (sigaction(SIGBUS, &action, &former_action) == 0)
		pthread_sigmask(SIG_UNBLOCK, &bus, NULL);
}

struct mapped_file *mapped_file_new(int fd, size_t size)
{
	void *bytes = map_pages(NULL, size, 0, fd);

	if (bytes == MAP_FAILED)
		return NULL;
	if (!page_size)
		guard_mappings();

	struct mapped_file *mapping = NEW(struct mapped_file);

	mapping->bytes = bytes;
	mapping->size = size;
	DL_PREPEND(mappings, mapping);
	return mapping;
}

void mapped_file_free(struct mapped_file *mapping)
{
	if (!mapping)
		return;
	DL_DELETE(mappings, mapping);
	munmap(mapping->bytes, mapping->size);
	free(mapping);
}
