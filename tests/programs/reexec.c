/* Execs itself from a thread, over and over, until stdin ends. */
#include <poll.h>

#include "scenario.h"

static void *idle(void *unused)
{
	for (;;)
		pause();
	return unused;
}

static void *exec_self(void *unused)
{
	execl("/proc/self/exe", "reexec", NULL);
	CHECK(false);
	return unused;
}

int main(void)
{
	if (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) != 0)
		return 0;
	for (int i = 0; i < 8; i++)
		start_thread(idle, NULL);
	start_thread(exec_self, NULL);
	idle(NULL);
}
