/*
 * Reading a page that is not in memory makes the kernel fetch it. If it lies in a
 * FUSE file whose server is a tracee, tracer and server wait for each other for ever.
 */
#pragma once

#include "tracee/mounts.h"

/* How many bytes from the start of the range can be read without asking a FUSE server. */
size_t pages_before_fuse(struct mounts *mounts, pid_t tid, uint64_t address, size_t size);
