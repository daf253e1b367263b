#include "unwind/mapped_file.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/hash.h"

/* For the signal handler. It may take the lock, since no thread reads a mapping while it has it. */
static pthread_mutex_t mappings_lock = PTHREAD_MUTEX_INITIALIZER;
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

static void die_of(int number)
{
	sigaction(number, &former_action, NULL);
	raise(number);
}

/* `cp new.so old.so` truncates a file under its readers, who then get SIGBUS. */
static void replace_lost_page(int number, siginfo_t *info, UNUSED void *context)
{
	if (info->si_code != BUS_ADRERR) {
		die_of(number);
		return;
	}

	uintptr_t page = (uintptr_t)info->si_addr & ~(page_size - 1);
	bool is_ours = false;

	pthread_mutex_lock(&mappings_lock);
	for (const struct mapped_file *mapping = mappings; mapping; mapping = mapping->next)
		is_ours |= page - (uintptr_t)mapping->bytes < mapping->size;
	pthread_mutex_unlock(&mappings_lock);
	if (!is_ours || map_pages((void *)page, page_size, MAP_FIXED, -1) == MAP_FAILED)
		die_of(number);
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
	pthread_mutex_lock(&mappings_lock);
	DL_PREPEND(mappings, mapping);
	pthread_mutex_unlock(&mappings_lock);
	return mapping;
}

void mapped_file_free(struct mapped_file *mapping)
{
	if (!mapping)
		return;
	pthread_mutex_lock(&mappings_lock);
	DL_DELETE(mappings, mapping);
	pthread_mutex_unlock(&mappings_lock);
	munmap(mapping->bytes, mapping->size);
	free(mapping);
}
