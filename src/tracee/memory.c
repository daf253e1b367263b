#include "tracee/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <unistd.h>

#include "tracee/registers.h"

/* Up to this size, writing word by word is quicker than opening /proc/PID/mem. */
enum { FEW_BYTES = 128 };

/* Whole aligned words, so that none straddles the end of a page. */
static size_t transfer_words(pid_t tid, uint64_t address, char *into, const char *from, size_t size)
{
	size_t done = 0;

	while (done < size) {
		size_t skipped = (address + done) % sizeof(long);
		size_t part = MIN(sizeof(long) - skipped, size - done);
		uint64_t at = address + done - skipped;

		errno = 0;

		long word =
			!into && part == sizeof(long) ? 0 : ptrace(PTRACE_PEEKDATA, tid, at, NULL);

		if (errno)
			break;
		if (into) {
			memcpy(into + done, (char *)&word + skipped, part);
		} else {
			memcpy((char *)&word + skipped, from + done, part);
			if (ptrace(PTRACE_POKEDATA, tid, at, word) < 0)
				break;
		}
		done += part;
	}
	return done;
}

size_t memory_read(pid_t tid, uint64_t address, void *into, size_t size)
{
	address = untagged_address(address);

	struct iovec local = {into, size};
	struct iovec remote = {(void *)address, size};
	ssize_t done = process_vm_readv(tid, &local, 1, &remote, 1, 0);

	if (done >= 0)
		return (size_t)done;
	if (errno == EFAULT || errno == ESRCH)
		return 0;

	/* Some sandboxes and old kernels deny process_vm_readv but allow PTRACE_PEEKDATA. */
	int denial = errno;
	size_t peeked = transfer_words(tid, address, into, NULL, size);

	errno = denial;
	return peeked;
}

uint64_t memory_read_word(pid_t tid, uint64_t address, size_t width)
{
	uint64_t word = 0;

	return memory_read(tid, address, &word, width) == width ? word : 0;
}

int memory_open(pid_t tid)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/mem", tid);
	return open(path, O_RDWR | O_CLOEXEC);
}

/* The kernel may be set to refuse this for pages that the tracee cannot write. */
static bool write_through_proc(pid_t tid, uint64_t address, const void *data, size_t size)
{
	AUTO_CLOSE int fd = memory_open(tid);

	return fd >= 0 && pwrite(fd, data, size, (off_t)address) == (ssize_t)size;
}

bool memory_write(pid_t tid, uint64_t address, const void *data, size_t size)
{
	address = untagged_address(address);
	return (size > FEW_BYTES && write_through_proc(tid, address, data, size)) ||
	       transfer_words(tid, address, NULL, data, size) == size;
}
