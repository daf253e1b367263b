#include "unwind/namer.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

enum { MAX_WAITING_FRAMES = 1 << 18 };
/* The drafts may hold one in so many of the fds that the tracer is allowed. */
enum { FD_SHARE = 4 };

struct namer {
	/* The tracer's own. The drafts are one list, of which the thread has done the first part.
	 */
	struct stack_draft *oldest, *newest;
	size_t frame_count, fd_count;
	uint64_t collected;
	pthread_t thread;
	bool has_thread;

	pthread_mutex_t lock; /* for the rest, and for the drafts' `next` */
	pthread_cond_t has_work, has_result;
	struct stack_draft *current; /* the first that is not done */
	uint64_t done;		     /* may be read without the lock */
	bool must_end;
};

struct namer *namer_new(void)
{
	struct namer *namer = NEW(struct namer);

	*namer = (struct namer){.lock = PTHREAD_MUTEX_INITIALIZER,
				.has_work = PTHREAD_COND_INITIALIZER,
				.has_result = PTHREAD_COND_INITIALIZER};
	return namer;
}

static void *find_names(void *argument)
{
	struct namer *namer = argument;

	pthread_mutex_lock(&namer->lock);
	while (!namer->must_end) {
		const struct stack_draft *draft = namer->current;

		if (!draft) {
			pthread_cond_wait(&namer->has_work, &namer->lock);
			continue;
		}
		pthread_mutex_unlock(&namer->lock);
		draft_find_names(draft);
		pthread_mutex_lock(&namer->lock);
		namer->current = draft->next;
		__atomic_store_n(&namer->done, namer->done + 1, __ATOMIC_RELEASE);
		pthread_cond_signal(&namer->has_result);
	}
	pthread_mutex_unlock(&namer->lock);
	return NULL;
}

static bool start_thread(struct namer *namer)
{
	sigset_t blocked;
	sigset_t former;

	/* Signals are for the tracer's thread, but for that of a mapped file that was cut short. */
	sigfillset(&blocked);
	sigdelset(&blocked, SIGBUS);
	pthread_sigmask(SIG_SETMASK, &blocked, &former);
	namer->has_thread = pthread_create(&namer->thread, NULL, find_names, namer) == 0;
	pthread_sigmask(SIG_SETMASK, &former, NULL);
	return namer->has_thread;
}

static struct stack_draft *take_oldest(struct namer *namer)
{
	struct stack_draft *draft = namer->oldest;

	namer->oldest = draft->next;
	namer->frame_count -= draft->count;
	namer->fd_count -= draft->fds;
	namer->collected++;
	return draft;
}

void namer_free(struct namer *namer)
{
	if (namer->has_thread) {
		pthread_mutex_lock(&namer->lock);
		namer->must_end = true;
		pthread_mutex_unlock(&namer->lock);
		pthread_cond_signal(&namer->has_work);
		pthread_join(namer->thread, NULL);
	}
	while (namer->oldest)
		draft_free(take_oldest(namer));
	free(namer);
}

void namer_submit(struct namer *namer, struct stack_draft *draft)
{
	/* At the limit on processes there is no thread to be had, and the tracee must wait. */
	if (draft->needs_names && !namer->has_thread && !start_thread(namer))
		draft_find_names(draft);
	if (!draft->needs_names || !namer->has_thread) {
		draft_complete(draft);
		return;
	}
	pthread_mutex_lock(&namer->lock);
	*(namer->oldest ? &namer->newest->next : &namer->oldest) = draft;
	if (!namer->current)
		namer->current = draft;
	pthread_mutex_unlock(&namer->lock);
	pthread_cond_signal(&namer->has_work);
	namer->newest = draft;
	namer->frame_count += draft->count;
	namer->fd_count += draft->fds;

	size_t max_fds = draft->fds ? (size_t)sysconf(_SC_OPEN_MAX) / FD_SHARE : SIZE_MAX;

	while (namer->frame_count > MAX_WAITING_FRAMES || namer->fd_count > max_fds)
		namer_await(namer);
}

bool namer_collect(struct namer *namer)
{
	while (namer->oldest && namer->collected < __atomic_load_n(&namer->done, __ATOMIC_ACQUIRE))
		draft_complete(take_oldest(namer));
	return namer->oldest;
}

bool namer_await(struct namer *namer)
{
	pthread_mutex_lock(&namer->lock);
	while (namer->oldest && namer->collected == namer->done)
		pthread_cond_wait(&namer->has_result, &namer->lock);
	pthread_mutex_unlock(&namer->lock);
	return namer_collect(namer);
}
