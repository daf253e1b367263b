/* Works out what each thread was doing, for the account of the wall time. */
#pragma once

#include "analyze/channels.h"
#include "analyze/timeline.h"

/* Who took the time of one part. */
struct blame {
	int64_t time;
	struct leaders sites; /* struct call_site */
	struct leaders files; /* struct row */
};

/* Zero-initialise it, and set `tree.programs`. */
struct account {
	struct timeline timeline;
	struct process_tree tree;
	struct channels channels;
	struct thread_account *threads, *latest;
	struct blame files, locks;
	int64_t fault_time; /* of all threads, as are the next two */
	int64_t running, queued;
	int64_t disk_read, major_faults;
	struct {
		int64_t calls, time;
	} instant; /* the stopped calls that cannot block */
	struct {
		int64_t calls, time;
	} stalled; /* all stopped file calls; the waits for a CPU or the tracer in any call */
};

/* Takes pending calls too. */
void account_add_call(struct account *account, const struct access *access);
/* Takes every other event. */
void account_add_event(struct account *account, const struct event *event);
/* The result has its wall time and totals. `complete` says that no call or process is missing. */
void account_conclude(struct account *account, struct analysis_result *result, int64_t start,
		      bool complete);
void account_deinit(struct account *account);
