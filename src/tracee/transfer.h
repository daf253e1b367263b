/* Copying from and to a tracee's memory. Addresses carry no tag. */
#pragma once

#include <sys/types.h>

#include "base/util.h"

/* Returns how many bytes from the start of the range were readable. If none, errno says why. */
size_t tracee_read(pid_t tid, uint64_t address, void *into, size_t size);

/* Writes also where the tracee itself may not, such as into its code. The task must be stopped. */
bool tracee_write(pid_t tid, uint64_t address, const void *data, size_t size);
