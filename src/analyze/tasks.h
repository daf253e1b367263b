/* The processes and threads that are alive, and what each last did with its descriptors. */
#pragma once

#include "analyze/files.h"
#include "analyze/sites.h"

/* The outcome of a call on a descriptor. */
enum use {
	USE_OTHER,
	USE_FULL_READ, /* it got all that it asked for */
	USE_SHORT_READ,
	USE_WRITE,
	USE_EMPTY, /* nothing was ready, or the file was at its end */
	USE_STAT,
};

/* Where a call came from, kept for a finding that is made later. */
struct call_origin {
	struct call_site *site;
	struct file_state *state; /* or NULL */
	struct text *program;	  /* interned: equal names are one object */
};

struct descriptor {
	int fd;
	uint64_t opening;
	enum use use; /* the latest transfer, sync or stat */
	int64_t used_at;
	int64_t end; /* of the latest transfer, or NONE */

	/* Who opened it. `site` is NULL if it was inherited, or used again after that site opened
	 * another. */
	struct call_origin opener;
	uint64_t site_opens; /* that site's count just after it */
	int64_t open_time;
	UT_hash_handle hh;
};

struct task_key {
	uint32_t run;
	pid_t id;
};

enum { RECENT_FDS = 16 };

struct process_state {
	struct task_key key;
	uint32_t ordinal; /* from 1; an exec gives a new one */
	struct text *program;
	enum software software;
	struct row *row;
	struct descriptor *descriptors;
	struct descriptor *recent[RECENT_FDS]; /* by the low bits of the fd */
	int64_t system_calls;		       /* on RUNTIME_SYSTEM files, since its exec */
	char *rule_states;		       /* see rule_process_state() */
	UT_hash_handle hh;
};

/* A call on a file that has not returned. */
struct blocked_call {
	char *call; /* its name; NULL if there is no such call */
	struct call_origin origin;
	enum op op;
	int64_t since;
	bool is_pending; /* its own event is still to come */
};

struct thread {
	struct task_key key;
	struct text *comm;
	struct row *row;
	struct file_state *last_stream; /* if its latest transfer was on a pipe or socket */
	bool last_wrote;
	struct file_state *last_file; /* of its latest transfer at a known offset */
	int64_t last_end;
	struct blocked_call blocked;
	char *rule_states; /* see rule_thread_state() */
	UT_hash_handle hh;
};

/* Zero-initialise it, and set the two tables of rows. */
struct tasks {
	struct row_table *process_rows, *thread_rows; /* NULL where none are wanted */
	struct row_table programs;
	struct process_state *processes, *latest_process;
	struct thread *threads, *latest_thread;
	size_t process_count, thread_count;
	uint32_t last_ordinal;
};

struct process_state *tasks_process(struct tasks *tasks, const struct event *event) NEVER_NULL;
struct thread *tasks_thread(struct tasks *tasks, const struct event *event) NEVER_NULL;
/* NULL if it is not known. */
struct thread *tasks_find_thread(const struct tasks *tasks, const struct run *run, pid_t tid);
/* The process runs a new program. Which descriptors it kept is not known, so all are forgotten. */
void tasks_exec(struct tasks *tasks, struct process_state *process);
void tasks_remove_process(struct tasks *tasks, struct process_state *process);
void tasks_remove_thread(struct tasks *tasks, struct thread *thread);
void tasks_deinit(struct tasks *tasks);

/* Blank if `fd` now stands for another opening than before. */
struct descriptor *process_descriptor(struct process_state *process, int fd,
				      const struct file *file) NEVER_NULL;
void descriptor_forget(struct descriptor *descriptor);
void process_close_range(struct process_state *process, uint32_t first, uint32_t last);
