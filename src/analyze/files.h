/* What is remembered about each path of each run. There may be very many: keep it small. */
#pragma once

#include "analyze/rows.h"
#include "analyze/runtime_files.h"
#include "base/hash.h"

/* A set of processes, by ordinal. It remembers the 64 newest, and the one added last. */
struct visitors {
	uint32_t newest, latest;
	uint64_t recent; /* bit i is process `newest - i` */
};

/* Records a visit, and says whether that process is known to have come before. */
bool visitors_return(struct visitors *visitors, uint32_t ordinal);

enum { FILE_STREAMS = 4 };

struct file_state {
	struct file_key {
		struct row *row; /* shared with the same path in other runs */
		uint64_t run;
	} key;
	struct row *dir_row, *fstype_row; /* looked up on first use */
	struct channel *channel;	  /* of a pipe or socket; likewise */
	enum runtime_file runtime;
	bool created;	/* the run made it */
	bool generated; /* by the kernel, at each read: /proc and the like */
	bool has_indexed_slots;
	uint8_t next_stream;
	int64_t ends[FILE_STREAMS]; /* where the latest sequential streams stand */

	uint64_t version; /* grows whenever it is changed or replaced */
	uint64_t inode;
	struct visitors openers; /* since it was last replaced */
	pid_t reader, writer;	 /* the latest threads, of a pipe */
	struct tally_slot *slots;
	char *rule_states; /* see rule_file_state() */
	UT_hash_handle hh;
};

enum { FILE_CACHE_SIZE = 1024 };

/* Zero-initialise it, and set `rows`. */
struct file_states {
	struct row_table *rows;
	struct file_state *table;
	struct {
		uint64_t serial;
		struct file_state *state;
	} cache[FILE_CACHE_SIZE];
};

/* NULL for a file without a path. */
struct file_state *file_state_of(struct file_states *files, const struct event *event,
				 const struct file *file);
/* What was read or learnt from it before no longer holds. */
void file_state_changed(struct file_state *state);
void file_states_deinit(struct file_states *files);
