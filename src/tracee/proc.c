#include "tracee/proc.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

struct proc_path {
	char text[64];
};

static struct proc_path path_of(pid_t tid, const char *name)
{
	struct proc_path path;

	snprintf(path.text, sizeof(path.text), "/proc/%d/%s", tid, name);
	return path;
}

const char *proc_read(struct buffer *contents, pid_t tid, const char *name)
{
	contents->size = 0;
	return buffer_read_file(contents, path_of(tid, name).text) ? buffer_string(contents) : NULL;
}

const char *proc_field(const char *contents, const char *key)
{
	size_t size = strlen(key);

	for (const char *line = contents; *line; line += strspn(line, "\n")) {
		if (strncmp(line, key, size) == 0 && line[size] == ':')
			return line + size + 1 + strspn(line + size + 1, " \t");
		line = strchrnul(line, '\n');
	}
	return NULL;
}

static uint64_t number_field(const char *contents, const char *key, int base)
{
	const char *value = proc_field(contents, key);

	return value ? strtoull(value, NULL, base) : 0;
}

struct text *proc_link(pid_t tid, const char *name)
{
	char target[PATH_MAX];
	ssize_t size = readlink(path_of(tid, name).text, target, sizeof(target));

	return size > 0 && (size_t)size < sizeof(target) ? text_new(target, (size_t)size) : NULL;
}

bool proc_shares_our_root(pid_t tid)
{
	AUTO_TEXT struct text *root = proc_link(tid, "root");
	AUTO_TEXT struct text *theirs = proc_link(tid, "ns/mnt");
	AUTO_TEXT struct text *ours = proc_link(getpid(), "ns/mnt");

	return root && strcmp(root->data, "/") == 0 && text_equal(theirs, ours);
}

struct text *proc_comm(pid_t tid)
{
	AUTO_BUFFER struct buffer comm = {0};

	return proc_read(&comm, tid, "comm") && comm.size ? text_new(comm.data, comm.size - 1)
							  : NULL;
}

static pid_t last_number(const char *line, pid_t otherwise)
{
	const char *tab = line ? memrchr(line, '\t', strcspn(line, "\n")) : NULL;

	return tab ? (pid_t)strtol(tab, NULL, 10) : otherwise;
}

bool proc_status(pid_t tid, struct proc_status *status)
{
	AUTO_BUFFER struct buffer buffer = {0};
	const char *contents = proc_read(&buffer, tid, "status");
	const char *state = contents ? proc_field(contents, "State") : NULL;

	if (!state)
		return false;
	*status = (struct proc_status){
		.state = *state,
		.pid = (pid_t)number_field(contents, "Tgid", 10),
		.parent = (pid_t)number_field(contents, "PPid", 10),
		.tracer = (pid_t)number_field(contents, "TracerPid", 10),
		.uid = (uid_t)number_field(contents, "Uid", 10),
		.seccomp_mode = (int)number_field(contents, "Seccomp", 10),
		.pending =
			number_field(contents, "SigPnd", 16) | number_field(contents, "ShdPnd", 16),
		.ignored = number_field(contents, "SigIgn", 16),
		.caught = number_field(contents, "SigCgt", 16),
	};
	status->own_pid = last_number(proc_field(contents, "NStgid"), status->pid);
	status->own_tid = last_number(proc_field(contents, "NSpid"), tid);
	return true;
}

static uint64_t signal_bit(int signal)
{
	return UINT64_C(1) << (signal - 1);
}

/* The first process of a pid namespace gets only the signals that it catches. */
uint64_t proc_ignored_signals(const struct proc_status *status)
{
	uint64_t by_default = status->own_pid == 1
				      ? ~signal_bit(SIGSTOP)
				      : signal_bit(SIGCHLD) | signal_bit(SIGURG) |
						signal_bit(SIGWINCH) | signal_bit(SIGCONT);

	return status->ignored | (by_default & ~status->caught);
}

bool is_stop_signal(int signal)
{
	return signal == SIGSTOP || signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

size_t proc_list(const char *directory, int **numbers)
{
	DIR *listing = opendir(directory);
	size_t count = 0;
	size_t capacity = 0;

	*numbers = NULL;
	if (!listing)
		return 0;
	for (const struct dirent *entry; (entry = readdir(listing));) {
		if (!isdigit((unsigned char)entry->d_name[0]))
			continue;
		GROW(*numbers, capacity, count + 1);
		(*numbers)[count++] = (int)strtol(entry->d_name, NULL, 10);
	}
	closedir(listing);
	return count;
}

bool proc_fd_info(pid_t tid, int fd, int64_t *position, uint32_t *flags)
{
	char name[32];
	char contents[96]; /* the two lines that matter come first */

	snprintf(name, sizeof(name), "fdinfo/%d", fd);

	AUTO_CLOSE int info = open(path_of(tid, name).text, O_RDONLY | O_CLOEXEC);
	ssize_t size = info < 0 ? -1 : read(info, contents, sizeof(contents) - 1);

	if (size <= 0)
		return false;
	contents[size] = '\0';
	/* gVisor gives only the flags. */
	*position = proc_field(contents, "pos") ? (int64_t)number_field(contents, "pos", 10) : -1;
	*flags = (uint32_t)number_field(contents, "flags", 8);
	return true;
}

int proc_borrow_fd(pid_t pid, int fd)
{
	AUTO_CLOSE int process = (int)syscall(SYS_pidfd_open, pid, 0);

	return process < 0 ? -1 : (int)syscall(SYS_pidfd_getfd, process, fd, 0);
}
