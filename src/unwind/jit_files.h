/* Follows the perf map and the jitdump of one process as they grow. */
#pragma once

#include <sys/stat.h>

#include "base/buffer.h"
#include "unwind/jitdump.h"
#include "unwind/perf_map.h"

struct jit_file {
	char *path; /* in the tracee's view */
	bool warned;
	bool ignored;
	off_t offset;	      /* how much has been read */
	struct buffer unread; /* the start of a line or record */
	struct jit_codes codes;
};

struct jit_files {
	uid_t real_uid, file_uid;
	pid_t pid;	 /* in its own namespace */
	int64_t started; /* wall clock */
	int tmp;	 /* its /tmp, which stays reachable when it has gone */
	int dump_fd;
	struct jit_file map_file, dump_file;
	struct stat map_status; /* when it was last read */
	uint32_t map_tail;
	struct perf_map map;
	struct jitdump dump;
};

void jit_files_init(struct jit_files *files, pid_t pid, pid_t tid);
void jit_files_deinit(struct jit_files *files);

/* Whether an executable mapping of this file announces a jitdump. */
bool is_jitdump_path(const char *path);
void jit_files_open_dump(struct jit_files *files, pid_t tid, const char *path);

/* Reads what was added. Returns whether there was anything. */
bool jit_files_read(struct jit_files *files);
