/* The facts about blocked threads and about the processes that -p found. */
#pragma once

#include "base/clock.h"
#include "event/fact.h"

/* Traces store these values, and those of the enums below: only append. */
enum hang_fact {
	/* A thread: `comm`, the call as `label`, the wait channel as `detail`, and its file. */
	FACT_BLOCKED = 32,
	/* An fd that -p found, with `path` and `endpoint`. */
	FACT_OPEN_FD,
	/* The first number says how many descendants -p did not take. */
	FACT_CHILDREN_LEFT_OUT,
	/* Comes before the blocked threads of one moment. The first number is a signal or 0. */
	FACT_SURVEY,
	/* Follows a FACT_BLOCKED: a process that it waits for, named `other_comm`. */
	FACT_OTHER_SIDE,
	/* A process that -p found, named `comm`. Its FACT_OPEN_FDs follow. */
	FACT_ATTACHED,
};

enum blocked_number {
	BLOCKED_DUR,	  /* at least */
	BLOCKED_STATE,	  /* the letter that ps shows */
	BLOCKED_ON,	  /* enum awaited */
	BLOCKED_THREADS,  /* of its process */
	BLOCKED_UNTRACED, /* it was looked at only because a traced thread waits for it */
	BLOCKED_TIMED,	  /* the wait has a timeout */
	BLOCKED_FDS,	  /* how many a poll waits on */
	BLOCKED_HOLDERS,  /* how many it waits for: there may be more than FACT_OTHER_SIDEs */
};

enum awaited {
	AWAITS_UNKNOWN,
	AWAITS_FILE_LOCK,
	AWAITS_MUTEX,
	AWAITS_THREAD, /* its end */
	AWAITS_CHILD,
	AWAITS_WRITER, /* of a pipe or FIFO */
	AWAITS_READER,
	AWAITS_PEER,
	AWAITED_COUNT,
};

enum other_side_number {
	OTHER_PID,
	OTHER_TID, /* 0 for the whole process */
	OTHER_STATE,
};

enum attached_number {
	ATTACHED_THREADS,
	ATTACHED_FDS,
	ATTACHED_FD_LIMIT, /* the soft one; negative if unknown */
};

enum open_fd_number {
	OPEN_FD,
	OPEN_SIZE,
	OPEN_DELETED,
	OPEN_KIND, /* enum file_kind */
	OPEN_DEVICE,
	OPEN_INODE,
};

/* Threads that a signal woke count as blocked at the end only if the run ends within this time. */
#define SURVEY_LIFETIME (2 * SECOND)
