/*
 * Preloaded into iotrace, it sends it SIGKILL before its KILL_ATth ptrace request or write. With
 * WAKE, it sends SIGUSR1 to that process instead, and makes the file "woke". With
 * KILL_AMID_HANDLERS, it does so when the first of the program's handlers has a thunk. With
 * KILL_AT_SIGNAL, when it first looks at a SIGUSR1 that the program has stopped for. With
 * STOP_AFTER_DETACH, it sends SIGSTOP instead, once it has first detached a thread. With NUDGE, it
 * sends that process a SIGWINCH before it seizes or detaches any thread.
 */
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "capture/detached/resident/layout.h"

enum { DETACH = 17, GET_SIGINFO = 0x4202, SEIZE = 0x4206 };

long ptrace(long request, long tid, long address, long data);

static int is_running(pid_t pid)
{
	char text[128] = "";

	snprintf(text, sizeof(text), "/proc/%d/stat", pid);

	int fd = open(text, O_RDONLY);
	ssize_t size = read(fd, text, sizeof(text) - 1);

	close(fd);
	return size > 0 && strstr(text, ") R ");
}

static void count(void)
{
	static long done;
	const char *limit = getenv("KILL_AT");
	const char *sleeper = getenv("WAKE");
	pid_t pid = sleeper ? (pid_t)strtol(sleeper, NULL, 10) : getpid();

	if (!limit || done++ != strtol(limit, NULL, 10))
		return;
	/* The kernel restarts a call from user mode, where a signal would find no wait to end. */
	while (sleeper && is_running(pid))
		continue;
	syscall(SYS_tgkill, pid, pid, sleeper ? SIGUSR1 : SIGKILL);
	close(creat("woke", 0600));
}

static void await_rest(pid_t pid)
{
	char path[32];
	struct dirent *entry;

	snprintf(path, sizeof(path), "/proc/%d/task", pid);

	DIR *threads = opendir(path);

	while (threads && (entry = readdir(threads)))
		while (is_running((pid_t)strtol(entry->d_name, NULL, 10)))
			continue;
	if (threads)
		closedir(threads);
}

static void nudge(void)
{
	const char *target = getenv("NUDGE");
	pid_t pid = target ? (pid_t)strtol(target, NULL, 10) : 0;

	if (pid <= 0)
		return;
	await_rest(pid);
	kill(pid, SIGWINCH);
	await_rest(pid);
}

long ptrace(long request, long tid, long address, long data)
{
	static int detaches;

	count();
	if (request == SEIZE || request == DETACH)
		nudge();

	long result =
		((__typeof__(ptrace) *)dlsym(RTLD_NEXT, "ptrace"))(request, tid, address, data);

	if (request == DETACH && !detaches++ && getenv("STOP_AFTER_DETACH"))
		raise(SIGSTOP);
	if (request == GET_SIGINFO && !result && ((siginfo_t *)data)->si_signo == SIGUSR1 &&
	    getenv("KILL_AT_SIGNAL"))
		kill(getpid(), SIGKILL);
	return result;
}

ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset)
{
	static unsigned writes;
	static unsigned to_handlers;

	if (offset == HANDLERS_BASE && ++to_handlers == 3 && getenv("KILL_AMID_HANDLERS"))
		kill(getpid(), SIGKILL);
	/* Most are the edits of sites, which are alike. */
	if (writes++ % 16 == 0)
		count();
	return syscall(SYS_pwrite64, fd, buf, n, offset);
}
