/*
 * An ignored signal arrives just as a handler returns to an interrupted call, where the
 * registers look as if that signal had interrupted it. Prints how the call ended.
 */
#include <sys/epoll.h>

#include "scenario.h"

static int epoll;

/* Leaves a valid first argument in the register, so that a wrong rerun would wait. */
static int on_signal(void)
{
	raise(SIGWINCH);
	return epoll;
}

static void interrupt(void)
{
	await_blocked(getppid());
	CHECK(kill(getppid(), SIGUSR1) == 0);
	pause();
}

int main(void)
{
	struct sigaction action = {.sa_handler = (void (*)(int))(void (*)(void))on_signal};
	struct epoll_event event;

	sigaddset(&action.sa_mask, SIGWINCH);
	CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
	epoll = epoll_create1(0);
	start_child(interrupt);
	SAY("%s\n", epoll_wait(epoll, &event, 1, 20000) < 0 ? strerrorname_np(errno) : "timed out");
	return 0;
}
