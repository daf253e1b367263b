#include "tracee/injection.h"

#include <string.h>
#include <sys/syscall.h>

#include "tracee/code_segment.h"
#include "tracee/memory.h"
#include "tracee/ptrace.h"

/* Zeros, or what an injection has left. */
static bool is_unused(const uint8_t bytes[INJECTION_SIZE])
{
	static const uint8_t zeros[INJECTION_SIZE];

	return memcmp(bytes, zeros, INJECTION_SIZE) == 0 ||
	       memcmp(bytes, injection_code, INJECTION_DATA) == 0;
}

uint64_t injection_find_room(pid_t tid, const struct mappings *mappings, uint64_t ip)
{
	uint8_t bytes[INJECTION_SIZE];

	for (size_t i = 0; i < mappings->count; i++) {
		uint64_t spare = segment_spare_end(tid, &mappings->items[i], INJECTION_SIZE);

		if (spare && memory_read(tid, spare, bytes, sizeof(bytes)) == sizeof(bytes) &&
		    is_unused(bytes) && (!ip || injection_reaches(spare, ip)))
			return spare;
	}
	return 0;
}

bool injection_is_at(pid_t tid, uint64_t address)
{
	uint8_t bytes[INJECTION_DATA];

	return memory_read(tid, address, bytes, sizeof(bytes)) == sizeof(bytes) &&
	       memcmp(bytes, injection_code, sizeof(bytes)) == 0;
}

bool injection_wipe(pid_t tid, uint64_t address)
{
	static const uint8_t zeros[INJECTION_SIZE];

	return memory_write(tid, address, zeros, sizeof(zeros));
}

/* The signals are blocked only once the thread is on its way to unblock them. */
bool injection_begin(struct injection *injection, pid_t pid, pid_t tid, uint64_t code,
		     int64_t restart_code)
{
	struct injection_return *own = &injection->own;
	uint8_t bytes[INJECTION_SIZE] = {0};

	injection->code = code;
	own->restart_code = restart_code;
	if (!registers_get(&own->registers, tid, ARCH_NATIVE) ||
	    !ptrace_get_sigmask(tid, &own->mask))
		return false;
	/* The kernel forgets the sequence once it has seen the thread elsewhere. */
	registers_set_ip(&own->registers,
			 ptrace_after_preemption(tid, registers_ip(&own->registers)));

	struct registers landing = own->registers;

	registers_set_ip(&landing, code + INJECTION_AFTER_CALL);
	registers_set_number(&landing, -1);
	injection_set_fd(&landing, -1);
	memcpy(bytes, injection_code, INJECTION_DATA);
	if (!injection_fill(bytes, code, own) || !memory_write(tid, code, bytes, sizeof(bytes)) ||
	    !registers_set(&landing, tid))
		return false;
	remote_begin(&injection->remote, pid, tid, ARCH_NATIVE, false);
	injection->remote.after_instruction = code + INJECTION_AFTER_CALL;
	return !injection->remote.gone;
}

int64_t injection_open(struct injection *injection, long number, const uint64_t args[6])
{
	struct remote *remote = &injection->remote;

	remote->after_instruction = injection->code + INJECTION_AFTER_OPEN;

	int64_t fd = remote_call(remote, number, args);

	remote->after_instruction = injection->code + INJECTION_AFTER_CALL;
	injection_set_fd(&remote->own, MAX(fd, (int64_t)-1));
	return fd;
}

void injection_close(struct injection *injection, int64_t fd)
{
	injection_set_fd(&injection->remote.own, -1);
	REMOTE_CALL(&injection->remote, SYS_close, (uint64_t)fd);
}

bool injection_end(struct injection *injection)
{
	struct remote *remote = &injection->remote;

	injection_restore_restart(remote, &injection->own);
	remote_end_interrupted(remote);
	return !remote->gone && registers_set(&injection->own.registers, remote->tid) &&
	       injection_wipe(remote->tid, injection->code);
}
