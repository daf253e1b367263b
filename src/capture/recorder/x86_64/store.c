/*
 * Stopping the other threads would wake those that are blocked, and cut their calls short.
 * So they run on, and each instruction changes in one atomic store. The kernel's writes for
 * ptrace may go byte by byte, so the borrowed thread makes the store itself.
 */
#include <sys/mman.h>
#include <sys/syscall.h>

#include "capture/recorder/patch.h"
#include "capture/recorder/resident/shared.h"
#include "capture/recorder/x86_64/decode.h"
#include "tracee/memory.h"

/* The bytes lie in one cache line. */
static bool store(struct remote *remote, uint64_t address, const uint8_t *bytes, size_t size)
{
	uint64_t word;
	uint64_t line_end = address - address % CACHE_LINE_SIZE + CACHE_LINE_SIZE;
	uint64_t at = MIN(address, line_end - sizeof(word));

	if (memory_read(remote->tid, at, &word, sizeof(word)) < sizeof(word))
		return false;
	memcpy((uint8_t *)&word + (address - at), bytes, size);
	return remote_run(remote, RECORDER_BASE + RECORDER_STORE, at, word);
}

/* An instruction that lies in two cache lines is a jump to itself while its tail changes. */
static bool store_instruction(struct remote *remote, uint64_t address, const uint8_t *bytes,
			      size_t size)
{
	static const uint8_t spin[] = {0xeb, 0xfe};
	size_t head = CACHE_LINE_SIZE - address % CACHE_LINE_SIZE;

	if (size <= head)
		return store(remote, address, bytes, size);
	return store(remote, address, spin, sizeof(spin)) &&
	       store(remote, address + head, bytes + head, size - head) &&
	       store(remote, address, bytes, head);
}

bool patch_write(struct remote *remote, uint64_t address, const uint8_t *bytes, size_t size)
{
	uint64_t start = address - address % PAGE_BYTES;
	uint64_t length = roundup(address + size, PAGE_BYTES) - start;

	if (remote->is_alone)
		return remote_write(remote, address, bytes, size);
	if (REMOTE_CALL(remote, SYS_mprotect, start, length, PROT_READ | PROT_WRITE | PROT_EXEC) <
	    0)
		return false;

	bool done = store_instruction(remote, address, bytes, size);

	REMOTE_CALL(remote, SYS_mprotect, start, length, PROT_READ | PROT_EXEC);
	return done;
}
