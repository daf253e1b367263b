/* What the tracer knows of detached tracing: of each thread, each process and the whole run. */
#pragma once

#include "capture/detached/doorbell.h"
#include "capture/detached/plan.h"
#include "capture/detached/resident/mailbox.h"
#include "capture/recorder/state.h"

/* What kind of stop a seized thread was last seen at. */
enum stop_place {
	AT_OTHER_STOP,
	AT_CALL_EXIT,
	AT_INTERRUPT, /* or a group stop: it can be borrowed there */
	IN_OUR_CODE,  /* in the image, which it has to leave by itself */
	BEFORE_CALL,  /* it has to enter the call that it is at, and be stopped in that */
};

struct detached_task {
	bool is_detached;
	bool owes_call;	     /* it was seized for a call, which it has yet to enter */
	bool is_interrupted; /* and has not stopped since */
	enum stop_place place;
	bool is_busy;	  /* as the last freeze found it */
	unsigned entries; /* into calls, under ptrace, since that freeze */
	uint64_t thread_pointer;
	int64_t left_wait_ends; /* at the latest: the last one that we have left to the kernel */

	/* See aarch64/move.c. */
	bool goes_round;
	bool knows_restart;   /* we have seen every call since it was last in its own code */
	int64_t restart_code; /* that the last one has returned, or 0 */

	/* See audit.c. */
	int64_t audited_at; /* 0 without a baseline */
	int64_t unseen_reads, unseen_writes;
	uint64_t signals;
};

enum process_phase {
	PROCESS_WAITING,    /* on stops, until the recorder is worth putting in */
	PROCESS_INSTALLING, /* its threads are being stopped for that */
	PROCESS_RECORDING,  /* its threads are detached at the first chance */
	PROCESS_REMOVING,   /* its threads are being stopped to take the recorder out */
	PROCESS_ON_STOPS,   /* for good, or until it makes an exec */
};

struct detached_space {
	struct detached *engine;
	struct process *process; /* NULL once only a vfork child is left */
	pid_t pid;
	enum process_phase phase;
	const char *obstacle;	  /* that was found before the process was seized, or NULL */
	bool child_shares_memory; /* likewise */

	struct journal_copy journal;
	bool is_planned;  /* the journal has all sites of the code that `digest` stands for */
	bool is_complete; /* ... and all of it is in force */
	uint64_t digest;
	bool lacks_writable_code; /* so the last audit found, and no code has been mapped since */
	int64_t code_audited_at;

	struct timer timer;
	int64_t phase_began;
	int64_t freeze_began; /* 0 between two attempts to stop all threads */
	bool holds_busy;      /* the attempt has got to the busy threads */
	struct timer thaw_timer;
	unsigned attempts;
	uint64_t stops;
	uint64_t signals; /* that its detached threads have taken */

	struct control_block *control; /* NULL without a region */
	struct doorbell *doorbell;
	bool is_region_fixed; /* it has failed to grow, so further threads stay on stops */
	uint32_t requests;    /* the doorbell's count when its mailboxes were last looked at */
	int pidfd;
	int fatal_status;	  /* that a seized thread has died with, or 0 */
	const struct task *ender; /* it is in a call that may end the other threads */
	struct detached_space *prev, *next;
};

enum { SAID_OBSTACLES = 32 };

struct detached {
	struct engine engine;
	struct recorder *recorder;
	struct extension recorders_hooks;
	struct tracer *tracer;
	void (*on_lost)(struct session *session, pid_t pid);
	struct planner planner;
	struct control_block wanted; /* the part that each process gets a copy of */

	struct detached_space *spaces;
	struct detached_space *prepared; /* for processes that are still to be seized */
	struct timer watch;
	bool only_removes; /* for plain -p */
	bool is_leaving;
	int64_t leaving_began;
	const char *said[SAID_OBSTACLES];
};

static inline struct detached *detached_of(const struct tracer *tracer)
{
	return container_of(tracer->engine, struct detached, engine);
}

static inline struct detached_space *detached_space_of(const struct task *task)
{
	return task->process->space->detached;
}

/* A vfork child has its parent's space, and no say in it. */
static inline struct detached_space *own_space(const struct task *task)
{
	struct detached_space *space = detached_space_of(task);

	return space && space->process == task->process ? space : NULL;
}

static inline bool task_is_detached(const struct task *task)
{
	return task->detached && task->detached->is_detached;
}

/* A thread whose /proc files still show the process; NULL if there is none. */
static inline struct task *live_thread(const struct detached_space *space)
{
	struct task *task = space->process ? space->process->threads : NULL;

	while (task && task_is_exiting(task))
		task = task->next;
	return task;
}
