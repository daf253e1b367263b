#include "capture/detached/doorbell.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/util.h"

enum { STACK_SIZE = 256 * 1024 };

struct doorbell {
	pthread_t thread, listener;
	uint32_t *count;
	uint32_t *life;
	struct robust_list_head robust_head;
	struct robust_list robust_entry;
	sem_t holds_life;
	bool is_closed;
};

void futex_wake(uint32_t *word)
{
	syscall(SYS_futex, word, FUTEX_WAKE, INT32_MAX, NULL, NULL, 0);
}

/*
 * The kernel marks the word when this thread ends, however that comes. The list stays in our own
 * memory. If this fails, the tracee merely waits for a dead tracer as for a slow one.
 */
static void hold_life(struct doorbell *doorbell)
{
	struct robust_list_head *head = &doorbell->robust_head;

	doorbell->robust_entry.next = &head->list;
	head->list.next = &doorbell->robust_entry;
	head->futex_offset = (long)((uintptr_t)doorbell->life - (uintptr_t)&doorbell->robust_entry);
	syscall(SYS_set_robust_list, head, sizeof(*head));
	__atomic_store_n(doorbell->life, (uint32_t)gettid(), __ATOMIC_SEQ_CST);
}

/* The tracee can write to the count, and so spoil the last wake-up. Hence the timeout. */
static void *relay(void *pointer)
{
	struct doorbell *doorbell = pointer;
	const struct timespec patience = to_timespec(SECOND);

	hold_life(doorbell);
	sem_post(&doorbell->holds_life);
	for (uint32_t seen = 0; !__atomic_load_n(&doorbell->is_closed, __ATOMIC_SEQ_CST);) {
		uint32_t now = __atomic_load_n(doorbell->count, __ATOMIC_SEQ_CST);

		if (now == seen)
			syscall(SYS_futex, doorbell->count, FUTEX_WAIT, seen, &patience, NULL, 0);
		else
			pthread_kill(doorbell->listener, SIGCHLD);
		seen = now;
	}
	return NULL;
}

struct doorbell *doorbell_new(uint32_t *count, uint32_t *life)
{
	AUTO_FREE struct doorbell *doorbell = NEW(struct doorbell);
	pthread_attr_t attributes;
	sigset_t all;
	sigset_t own;

	doorbell->count = count;
	doorbell->life = life;
	doorbell->listener = pthread_self();
	if (sem_init(&doorbell->holds_life, 0, 0) < 0 || pthread_attr_init(&attributes))
		return NULL;
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &own);

	int error = pthread_create(&doorbell->thread, &attributes, relay, doorbell);

	pthread_sigmask(SIG_SETMASK, &own, NULL);
	pthread_attr_destroy(&attributes);
	if (error)
		return NULL;
	/* Our death would go unnoticed until then. */
	TEMP_FAILURE_RETRY(sem_wait(&doorbell->holds_life));
	return TAKE(doorbell);
}

void doorbell_free(struct doorbell *doorbell)
{
	if (!doorbell)
		return;
	__atomic_store_n(&doorbell->is_closed, true, __ATOMIC_SEQ_CST);
	__atomic_add_fetch(doorbell->count, 1, __ATOMIC_SEQ_CST);
	futex_wake(doorbell->count);
	pthread_join(doorbell->thread, NULL);
	free(doorbell);
}
