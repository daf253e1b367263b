/* The thread that runs one lane. */
#pragma once

#include <pthread.h>

#include "execute/outcome.h"
#include "execute/perform.h"
#include "execute/plan.h"

struct worker_pool {
	const struct replay_plan *plan;
	struct worker *workers; /* by lane */
	double speed;
	int64_t start;
	pthread_rwlock_t gate; /* held until every thread exists */
	bool cancelled;
};

struct worker {
	struct worker_pool *pool;
	const struct replay_lane *lane;
	pthread_t thread;
	struct performer performer;
	struct replay_outcome outcome;
	int64_t finished;

	uint32_t next; /* the step to start */
	struct async_queue *queue;
	uint8_t queue_trait;
	struct queued_step *idle, *in_flight;
	uint32_t in_flight_count;

	/* What other threads use. */
	atomic_uint done;    /* every step of the lane before this index has ended */
	atomic_uint awaited; /* the earliest step that a thread sleeps on, or NO_STEP */
	atomic_uint ended;   /* counts steps */
	pthread_mutex_t mutex;
	pthread_cond_t progressed;
};

void *worker_main(void *argument);

/* Keeps it if it is among the first. */
void outcome_keep(struct replay_outcome *outcome, struct divergence divergence);
