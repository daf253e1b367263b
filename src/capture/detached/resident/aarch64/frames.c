#include "capture/detached/resident/frames.h"

#include "capture/detached/resident/aarch64/way_out.h"

#define AFTER_CALL (RECORDER_BASE + IMAGE_AFTER_CALL)

enum { FIRST_INHERITED = 18, FRAME_POINTER = 29, LINK = 30, EXTRA_RECORD = 0x45585401 };

/* Where the records go on that do not fit into the frame, such as wide SVE registers. */
struct extra_record {
	uint32_t magic, own_size; /* as each record begins */
	uint64_t data;
};

#pragma GCC visibility push(hidden)
extern const char lane_left[];
const uint64_t lane_slots = REGION_BASE + offsetof(struct shared_memory, lane_slots);
#pragma GCC visibility pop

struct lane *own_lane(void)
{
	uint32_t tid = (uint32_t)system_call(SYS_gettid, 0, 0, 0, 0);
	uint64_t slot =
		__atomic_load_n((const uint64_t *)lane_slots + tid % LANE_SLOTS, __ATOMIC_ACQUIRE);

	return (uint32_t)slot == tid ? (struct lane *)(lane_slots + (slot >> 32)) : NULL;
}

/* NULL if all records fit. */
static struct extra_record *find_extra(struct signal_frame *frame)
{
	for (size_t at = 0; at <= sizeof(frame->records) - sizeof(struct extra_record);) {
		struct extra_record *record = (struct extra_record *)(frame->records + at);

		if (record->magic == EXTRA_RECORD)
			return record;
		if (!record->own_size)
			break;
		at += record->own_size;
	}
	return NULL;
}

/* Back to the stub: before its call if that has not run or is to restart, else after it. */
static void leave_lane(struct signal_frame *frame)
{
	struct user_regs_struct *user = &frame->user;
	uint64_t *copy = (uint64_t *)((uint64_t)frame + frame->notes.copy_offset);
	struct lane *lane = (struct lane *)user->regs[LANE_REGISTER];
	bool has_run =
		lane->phase == PHASE_AFTER || (lane->phase == PHASE_CALL && user->pc >= AFTER_CALL);

	/* In that phase all is in place, with the kernel's result or the number to restart with. */
	if (lane->phase != PHASE_CALL) {
		lane_load_registers(user, lane);
		if (has_run)
			user->regs[0] = (uint64_t)lane->result;
	}
	/* A walk by frame pointers leads from the handler through these. */
	copy[0] = user->regs[FRAME_POINTER];
	copy[1] = user->regs[LINK];
	go_to(user, lane->fallback - STUB_FALLBACK + (has_run ? WAY_RECORDED : WAY_DECLINED),
	      lane->sp - SPILL_SIZE);
	lane->phase = PHASE_OUTSIDE;
}

/* True if the stub has met a stack that it cannot write to. */
static bool leave_stub(struct signal_frame *frame, bool has_faulted)
{
	struct user_regs_struct *user = &frame->user;

	for (const struct journal_site *entry = JOURNAL->sites;
	     entry < JOURNAL->sites + JOURNAL->site_count; entry++) {
		const struct patch_site *site = &entry->patch;
		uint64_t at = user->pc - site->stub;

		if (at > WAY_END)
			continue;
		if (has_faulted && at <= STUB_CALL + SYSCALL_SIZE) {
			go_to(user, pinned(site->stub + STUB_FALLBACK),
			      user->sp + (has_lowered_stack(at) ? SPILL_SIZE : 0));
			return true;
		}
		if (has_spilled(at) && *(const uint32_t *)site->stub == SPILLS)
			unspill(user, (const uint64_t *)user->sp);
		go_to_site(user, site);
		break;
	}
	return false;
}

/* From wrapper_noted on, the wrapper has its frame in x15, and the frame has its notes. */
static bool has_notes(uint64_t ip)
{
	return is_between(ip, wrapper_noted, wrapper_unblocked) ||
	       is_between(ip, signals_code, signals_end);
}

void start_handler(struct signal_frame *frame, struct delivery delivery)
{
	struct user_regs_struct *user = &frame->user;

	user->regs[0] = (uint64_t)delivery.frame->info.si_signo;
	user->regs[1] = (uint64_t)&delivery.frame->info;
	user->regs[2] = (uint64_t)&delivery.frame->flags;
	for (size_t i = FIRST_INHERITED; i < FRAME_POINTER; i++)
		user->regs[i] = delivery.frame->user.regs[i];
	user->regs[FRAME_POINTER] = (uint64_t)delivery.frame + delivery.frame->notes.copy_offset;
	user->regs[LINK] = delivery.frame->notes.restorer;
	if (delivery.handler - RECORDER_BASE < IMAGE_SIZE)
		pinned(delivery.handler);
	go_to(user, delivery.handler, (uint64_t)delivery.frame);
}

bool take_out(struct signal_frame *frame)
{
	struct user_regs_struct *user = &frame->user;
	uint64_t ip = user->pc;
	bool is_in_image = ip - RECORDER_BASE < IMAGE_SIZE;
	bool was_in_lane = false;

	if (is_between(ip, wrapper_unblocked, wrapper_end)) {
		start_handler(frame, (struct delivery){(struct signal_frame *)user->sp,
						       user->regs[WAY_BACK]});
		return false;
	}
	if (stays_under_handler(ip))
		return false;
	if (is_before_lane(ip)) {
		leave_lookup(user);
	} else if (ip == (uint64_t)lane_left) {
		go_to(user, user->regs[WAY_BACK], user->sp);
	} else if (is_in_image) {
		was_in_lane = true;
		leave_lane(frame);
	}
	return leave_stub(frame, !is_in_image && is_fault(&frame->info)) || was_in_lane;
}

/* If that one's wrapper had yet to make its notes, this makes them. */
struct signal_frame *earlier_frame(const struct signal_frame *frame)
{
	const struct user_regs_struct *user = &frame->user;
	struct signal_frame *earlier = (struct signal_frame *)user->sp;

	if (has_notes(user->pc))
		return (struct signal_frame *)user->regs[LANE_REGISTER];
	if (!is_between(user->pc, thunks, wrapper_noted) || user->regs[1] != user->sp ||
	    user->regs[2] != user->sp + FRAME_CONTEXT)
		return NULL;
	earlier->notes.restorer = user->regs[LINK];
	earlier->notes.copy_offset = user->regs[FRAME_POINTER] - user->sp;
	return earlier;
}

uint32_t earlier_thunk(const struct signal_frame *frame)
{
	uint64_t ip = frame->user.pc;

	if (has_notes(ip))
		return (uint32_t)earlier_frame(frame)->notes.thunk;
	return ip < (uint64_t)wrapper ? (uint32_t)(ip - (uint64_t)thunks) / THUNK_SIZE
				      : (uint32_t)frame->user.regs[9];
}

/* A call that is only about to be made looks the same, and is taken up again in the same way. */
bool frame_will_restart(const struct signal_frame *frame)
{
	return frame_ip(frame) == AFTER_CALL - SYSCALL_SIZE;
}

void frame_note_move(struct signal_frame *frame, struct frame_move move)
{
	struct extra_record *extra = move.size ? find_extra(frame) : NULL;

	if (extra)
		extra->data = moved(move, extra->data);
}
