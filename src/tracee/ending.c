#include "tracee/ending.h"

#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tracee/proc.h"

/* The first version of the kernel's struct pidfd_info. */
struct process_information {
	uint64_t mask, cgroup;
	uint32_t ids[11];
	int32_t exit_code;
};

#define GET_INFORMATION _IOWR(0xff, 11, struct process_information)
enum { HAS_EXIT_CODE = 1 << 3, EXIT_CODE_FIELD = 52 };

int ending_watch(pid_t pid)
{
	return (int)syscall(SYS_pidfd_open, pid, 0);
}

bool ending_has_come(int pidfd)
{
	return poll(&(struct pollfd){.fd = pidfd, .events = POLLIN}, 1, 0) > 0;
}

/* The second field is the name, which may hold anything. */
static bool read_zombie(pid_t pid, int *status)
{
	AUTO_BUFFER struct buffer buffer = {0};
	const char *field = proc_read(&buffer, pid, "stat");

	field = field ? strrchr(field, ')') : NULL;
	for (int i = 2; field && i < EXIT_CODE_FIELD; i++)
		field = strchr(field + 1, ' ');
	if (field)
		*status = (int)strtol(field, NULL, 10);
	return field;
}

bool ending_status(int pidfd, pid_t pid, int *status)
{
	struct process_information information = {.mask = HAS_EXIT_CODE};

	/* If it is still there afterwards, the id was not another's. */
	if (read_zombie(pid, status) && syscall(SYS_pidfd_send_signal, pidfd, 0, NULL, 0) == 0)
		return true;
	if (syscall(SYS_ioctl, pidfd, GET_INFORMATION, &information) < 0 ||
	    !(information.mask & HAS_EXIT_CODE))
		return false;
	*status = information.exit_code;
	return true;
}
