/*
 * `svc` becomes one `b`. The architecture lets either replace the other while threads
 * run through it, and the kernel writes an aligned word for ptrace in one store.
 */
#include "capture/recorder/patch.h"

#include <string.h>

#include "capture/recorder/resident/layout.h"
#include "tracee/aarch64.h"
#include "tracee/memory.h"

/* The instructions of a stub, but for their offsets. */
#define BRANCH_TO_X17 UINT32_C(0xd61f0220)
#define ADDRESS_TO_X16 UINT32_C(0x10000010)
#define LITERAL_TO_X17 UINT32_C(0x58000011)
#define STORE_X16_X17 UINT32_C(0xa90047f0) /* relative to sp */
#define LOAD_X16_X17 UINT32_C(0xa94047f0)

/* For an instruction that names a later place in its own stub. */
static uint32_t ahead(uint32_t from, uint32_t to)
{
	return (to - from) / 4 << 5;
}

static void write_stub(struct patch_plan *plan)
{
	const uint32_t spill = (uint32_t)(SPILLED_X16_X17 / 8 & 0x7f) << 15;
	const uint64_t recorder = RECORDER_BASE + RECORDER_ENTRY;
	const uint32_t code[] = {
		[STUB_CALL / 4] = STORE_X16_X17 | spill,
		ADDRESS_TO_X16 | ahead(STUB_CALL + 4, STUB_DECLINED),
		LITERAL_TO_X17 | ahead(STUB_CALL + 8, STUB_RECORDER),
		BRANCH_TO_X17,
		[STUB_RECORDED / 4] = LOAD_X16_X17 | spill,
		aarch64_branch(STUB_RECORDED + 4, STUB_DONE),
		[STUB_DECLINED / 4] = LOAD_X16_X17 | spill,
		[STUB_FALLBACK / 4] = AARCH64_SVC_0,
		[STUB_DONE / 4] = aarch64_branch(plan->site.stub + STUB_DONE, plan->site.ip),
	};

	memcpy(plan->stub, code, sizeof(code));
	memcpy(plan->stub + STUB_RECORDER, &recorder, sizeof(recorder));
	memcpy(plan->stub + STUB_RETURN_IP, &plan->site.ip, sizeof(plan->site.ip));
}

bool patch_can_plan(void)
{
	return true;
}

void patch_forget_code(void)
{
}

bool patch_plan(struct patch_plan *plan, const struct patches *patches, pid_t tid, uint64_t ip,
		uint64_t start UNUSED, uint64_t end UNUSED)
{
	const struct stub_arena *arena = patches_arena(patches, ip);
	struct code_edit *edit = &plan->site.edits[1];
	uint64_t stub = arena_next_free(arena, arena->base);
	uint64_t call = ip - SYSCALL_SIZE;
	uint32_t before = (uint32_t)memory_read_word(tid, call, SYSCALL_SIZE);
	uint32_t after = aarch64_branch(call, stub + STUB_CALL);

	if (!stub || before != AARCH64_SVC_0)
		return false;
	*plan = (struct patch_plan){.site = {.ip = ip, .stub = stub}};
	*edit = (struct code_edit){.address = call, .size = SYSCALL_SIZE};
	memcpy(edit->before, &before, SYSCALL_SIZE);
	memcpy(edit->after, &after, SYSCALL_SIZE);
	write_stub(plan);
	return true;
}

/* An mprotect, as on x86, would take branch target identification off the page. */
bool patch_write(struct remote *remote, uint64_t address, const uint8_t *bytes, size_t size)
{
	return memory_write(remote->tid, address, bytes, size);
}
