/*
 * What the recorder needs of a processor, and how a thread finds its lane there: through %gs on
 * x86_64, and by its id on aarch64. Each processor's folder has these.
 */
#pragma once

#include "capture/recorder/state.h"

/* What the machine lacks, in words that follow "--fast"; or NULL. */
const char *host_obstacle(void);

/* The recorder has just been mapped. False if the process has other uses for what it needs. */
bool host_prepare(struct remote *remote);
/* So has the region. */
bool host_open_lanes(struct share *share, struct remote *remote);
/* The region is about to go. With `is_clean`, no patch is left that leads to the recorder. */
void host_close_lanes(struct remote *remote, bool is_clean);
/* The offset in the region from which on, up to the lanes, other threads may still read. */
uint64_t host_lasting_offset(void);

/* Leads the reader's stopped task to its lane. False if it cannot have one. */
bool host_bind(struct lane_reader *reader);
/* The reader is about to be freed. Its task may be gone. */
void host_unbind(const struct lane_reader *reader);
/* A stopped task is new or has lost its lane, and must not find another's. */
void host_bind_nothing(const struct task *task);

/* A call that would make a program notice the recorder, if the condition holds. */
struct noticing_call {
	enum call_id id;
	struct trap_condition condition;
};

/* Those of this processor alone. */
extern const struct noticing_call host_noticing_calls[];
extern const size_t host_noticing_call_count;
