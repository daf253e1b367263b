#include "capture/recorder/host.h"

#include <asm/prctl.h>
#include <stdio.h>
#include <sys/prctl.h>

enum { ENABLE_SHADOW_STACK = 0x5001 /* Linux 6.6 */ };

const struct noticing_call host_noticing_calls[] = {
	{CALL_prctl, {0, UINT32_MAX, PR_SET_TSC}},
	{CALL_arch_prctl, {0, UINT32_MAX, ARCH_SET_GS}},
	{CALL_arch_prctl, {0, UINT32_MAX, ARCH_GET_GS}},
	/* Being taken out of the recorder would upset one. */
	{CALL_arch_prctl, {0, UINT32_MAX, ENABLE_SHADOW_STACK}},
};
const size_t host_noticing_call_count = ARRAY_SIZE(host_noticing_calls);

/* The kernel uses the counter only if it is steady and the same on every CPU. */
static bool cycles_are_a_clock(void)
{
	FILE *file =
		fopen("/sys/devices/system/clocksource/clocksource0/available_clocksource", "re");
	char names[256] = "";
	bool steady = !file || !fgets(names, sizeof(names), file) || strstr(names, "tsc ");

	if (file)
		fclose(file);
	return steady;
}

const char *host_obstacle(void)
{
	return cycles_are_a_clock() ? NULL : "needs a stable TSC, which this machine lacks";
}

static bool gs_is_ours(uint64_t base)
{
	return base >= RECORDER_BASE && base < REGION_BASE + sizeof(struct shared_memory);
}

/* Every later thread inherits a valid %gs from this one. */
bool host_prepare(struct remote *remote)
{
	if (remote->own.user.gs_base)
		return false;
	remote->own.user.gs_base = RECORDER_BASE;
	return true;
}

bool host_open_lanes(struct share *share UNUSED, struct remote *remote UNUSED)
{
	return true;
}

void host_close_lanes(struct remote *remote, bool is_clean)
{
	if (gs_is_ours(remote->own.user.gs_base))
		remote->own.user.gs_base = is_clean ? 0 : RECORDER_BASE;
}

uint64_t host_lasting_offset(void)
{
	return offsetof(struct shared_memory, lanes);
}

/* A thread whose %gs has any other base has it from the program. */
static bool point_at(const struct task *task, uint64_t address)
{
	uint64_t base;

	if (!ptrace_get_gs_base(task->tid, &base) || (base && !gs_is_ours(base)))
		return false;
	return base == address || ptrace_set_gs_base(task->tid, address);
}

bool host_bind(struct lane_reader *reader)
{
	return point_at(reader->task, lane_address(reader));
}

void host_unbind(const struct lane_reader *reader UNUSED)
{
}

void host_bind_nothing(const struct task *task)
{
	point_at(task, RECORDER_BASE);
}
