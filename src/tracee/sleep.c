#include "tracee/sleep.h"

#include <ctype.h>

#include "tracee/proc.h"

bool sleep_read_state(struct thread_sleep *sleep, pid_t tid)
{
	AUTO_BUFFER struct buffer buffer = {0};
	const char *status = proc_read(&buffer, tid, "status");
	const char *state = status ? proc_field(status, "State") : NULL;
	const char *switches = status ? proc_field(status, "voluntary_ctxt_switches") : NULL;

	if (!state || !switches)
		return false;
	*sleep = (struct thread_sleep){.state = *state, .switches = strtoull(switches, NULL, 10)};
	return true;
}

/* The file has "running", or "-1 SP PC", or the number, six arguments, SP and PC. */
void sleep_read_call(struct thread_sleep *sleep, pid_t tid)
{
	AUTO_BUFFER struct buffer buffer = {0};
	struct raw_call *call = &sleep->call;

	sleep->in_call = proc_read(&buffer, tid, "syscall") && isdigit((unsigned char)*buffer.data);
	if (!sleep->in_call)
		return;

	char *rest = buffer.data;

	call->arch = ARCH_NATIVE;
	call->number = strtoull(rest, &rest, 10);
	for (size_t i = 0; i < ARRAY_SIZE(call->args); i++)
		call->args[i] = strtoull(rest, &rest, 16);
	call->sp = strtoull(rest, &rest, 16);
	call->ip = strtoull(rest, &rest, 16);
}

struct text *sleep_channel(pid_t tid)
{
	AUTO_BUFFER struct buffer buffer = {0};
	const char *name = proc_read(&buffer, tid, "wchan");

	return name && *name && strcmp(name, "0") != 0 ? text_from(name) : NULL;
}
