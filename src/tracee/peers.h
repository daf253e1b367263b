/* The processes at the other end of a pipe, a FIFO or a socket on this machine. */
#pragma once

#include "event/file.h"
#include "tracee/family.h"
#include "tracee/fd_index.h"

/* Adds those that have the pipe open for writing, or else those that have it open for reading. */
void peers_of_pipe(struct fd_index *index, const struct file *pipe, bool writers,
		   struct pid_list *peers);

/* `socket`, with its `endpoint`, is behind `fd` in process `pid`. */
void peers_of_socket(struct fd_index *index, pid_t pid, int fd, const struct file *socket,
		     struct pid_list *peers);
