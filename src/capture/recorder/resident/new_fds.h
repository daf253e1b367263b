/* Files may be closed or gone before the tracer looks, so their facts go into the record. */
#pragma once

#include "capture/recorder/resident/writer.h"

/* After a call that has succeeded: the fds that it made, or its new directory. False on failure. */
bool put_new_fds(struct record_writer *writer, const struct call_plan *plan);
/* False for a socket that only the tracer can describe, or that lacks a peer that it should have.
 */
bool put_addresses(struct record_writer *writer, long fd, bool has_peer);
/* Before a call: the present path of one of its fds. False if only the tracer can tell that. */
bool put_open_file(struct record_writer *writer, int fd);
/*
 * In place of put_inputs(), for a call that takes no more than an fd: what the tracer would know
 * if it saw opens and closes. That includes the thread's name, which can be set through /proc.
 */
bool put_description(struct record_writer *writer, const struct call_plan *plan);
