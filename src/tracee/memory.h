/* A tracee's memory, by the pointers that it passes to calls, which may carry a tag. */
#pragma once

#include <sys/types.h>

#include "base/util.h"

/* Returns how many bytes from the start of the range were readable. If none, errno says why. */
size_t memory_read(pid_t tid, uint64_t address, void *into, size_t size);

/* A number of `width` bytes, up to 8. 0 if it is unreadable. */
uint64_t memory_read_word(pid_t tid, uint64_t address, size_t width);

/* Writes also where the tracee itself may not, such as into its code. The task must be stopped. */
bool memory_write(pid_t tid, uint64_t address, const void *data, size_t size);

/* /proc/TID/mem, which reaches code whatever its protection, and makes each small write whole. */
int memory_open(pid_t tid);
