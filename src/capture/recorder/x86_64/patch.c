/*
 * A jump takes five bytes and `syscall` has two. Each form below finds the room in
 * such a way that every address that began an instruction still begins one with the
 * same effect, also between one edit and the next. So it does not matter where branches
 * lead, where other threads are, or where signal handlers will return.
 */
#include "capture/recorder/patch.h"

#include <string.h>

#include "capture/recorder/resident/shared.h"
#include "capture/recorder/x86_64/decode.h"
#include "tracee/memory.h"

enum {
	JUMP = 0xe9,
	SHORT_JUMP = 0xeb,
	SHORT_REACH = 120,
	/* Decoding needs some way to fall into step, before the code that it is wanted for. */
	LOOK_BACK = SHORT_REACH + 64,
	/* Of two jumps that overlap, the second starts so far into the first. */
	OVERLAP_AT = 2,
};

struct patch_draft {
	struct patch_plan *plan;
	const struct patches *patches;
	const struct stub_arena *arena;
	uint64_t call; /* the system call instruction */
	struct code_window code;
};

static uint32_t distance(uint64_t jump, uint64_t target)
{
	return (uint32_t)(target - (jump + JUMP_SIZE));
}

static void put_jump(uint8_t *code, uint64_t address, uint64_t target)
{
	uint32_t offset = distance(address, target);

	code[0] = JUMP;
	memcpy(code + 1, &offset, sizeof(offset));
}

static const uint8_t *code_at(const struct patch_draft *draft, uint64_t address)
{
	return draft->code.bytes + (address - draft->code.start);
}

static bool code_is(const struct patch_draft *draft, uint64_t address, const void *bytes,
		    size_t size)
{
	return address >= draft->code.start &&
	       address + size <= draft->code.start + draft->code.size &&
	       memcmp(code_at(draft, address), bytes, size) == 0;
}

static struct instruction instruction_at(const struct patch_draft *draft, uint64_t address)
{
	uint64_t offset = address - draft->code.start;

	return offset < draft->code.size ? draft->code.at[offset] : (struct instruction){0};
}

/*
 * While other threads run, an instruction's first two bytes must change in one store. And
 * madvise can bring back one page of the file, which must not undo half a patch.
 */
static bool can_edit(const struct patch_draft *draft, uint64_t address, size_t size)
{
	return (draft->patches->is_frozen || (address + 1) % CACHE_LINE_SIZE) &&
	       address / PAGE_BYTES == draft->call / PAGE_BYTES &&
	       (address + size - 1) / PAGE_BYTES == draft->call / PAGE_BYTES &&
	       !patches_within(draft->patches, address, size);
}

/* A lead's jump is the whole patch, so any one page will do where every site must have one. */
static bool can_lead(const struct patch_draft *draft, uint64_t from, size_t size)
{
	return can_edit(draft, from, size) ||
	       (draft->patches->is_frozen && from % PAGE_BYTES <= PAGE_BYTES - JUMP_SIZE &&
		!patches_within(draft->patches, from, size));
}

/* Returns the new bytes, for the caller to fill in. */
static uint8_t *add_edit(struct patch_draft *draft, size_t index, uint64_t address, size_t size)
{
	struct code_edit *edit = &draft->plan->site.edits[index];

	edit->address = address;
	edit->size = (uint8_t)size;
	memcpy(edit->before, code_at(draft, address), size);
	return edit->after;
}

/* False if an instruction is not movable, or its operand would be out of reach. */
static bool copy_code(const struct patch_draft *draft, uint8_t *into, struct moved_code moved)
{
	memcpy(into, code_at(draft, moved.from), moved.size);
	for (size_t at = 0; at < moved.size;) {
		struct instruction instruction = instruction_at(draft, moved.from + at);
		int32_t displacement;

		if (!instruction.movable)
			return false;
		if (instruction.rip_at) {
			memcpy(&displacement, into + at + instruction.rip_at, sizeof(displacement));
			if (__builtin_add_overflow(displacement, (int64_t)(moved.from - moved.to),
						   &displacement))
				return false;
			memcpy(into + at + instruction.rip_at, &displacement, sizeof(displacement));
		}
		at += instruction.size;
	}
	return true;
}

/* A long instruction becomes the jump, and the stub runs all from there up to the call. */
static bool move_lead(struct patch_draft *draft, uint64_t from)
{
	struct patch_site *site = &draft->plan->site;
	uint8_t size = (uint8_t)(draft->call - from);
	struct moved_code lead = {from, site->stub + STUB_CALL - size, size};

	if (instruction_at(draft, from).size < JUMP_SIZE || !can_lead(draft, from, size) ||
	    !copy_code(draft, draft->plan->stub + STUB_CALL - size, lead))
		return false;
	site->lead = lead;
	put_jump(add_edit(draft, 1, from, JUMP_SIZE), from, lead.to);
	return true;
}

/* "mov $NUMBER,%eax; syscall", and the one site for all cancellable calls in glibc and musl. */
static bool move_previous(struct patch_draft *draft)
{
	for (size_t size = JUMP_SIZE; size <= MAX_INSTRUCTION; size++)
		if (instruction_at(draft, draft->call - size).size == size)
			return move_lead(draft, draft->call - size);
	return false;
}

/*
 * An instruction of three bytes becomes a jump whose last two are the call itself. That fixes the
 * upper half of its offset, so the arena has to be OVERLAP_CALL_DISTANCE away.
 */
static bool overlap_call(struct patch_draft *draft)
{
	const uint8_t size = JUMP_SIZE - SYSCALL_SIZE;
	struct patch_site *site = &draft->plan->site;
	uint64_t first = site->ip + OVERLAP_CALL_DISTANCE;
	uint64_t stub =
		arena_next_free(draft->arena, MAX(roundup(first, STUB_SIZE), draft->arena->base));
	struct moved_code lead = {draft->call - size, stub + STUB_CALL - size, size};
	uint8_t jump[JUMP_SIZE];

	if (lead.to - first > UINT16_MAX || instruction_at(draft, lead.from).size != size ||
	    !can_edit(draft, lead.from, size) ||
	    !copy_code(draft, draft->plan->stub + STUB_CALL - size, lead))
		return false;
	site->stub = stub;
	site->lead = lead;
	put_jump(jump, lead.from, lead.to);
	memcpy(add_edit(draft, 1, lead.from, size), jump, size);
	return true;
}

/* This misses the branches that enter between the jump and the call, so it comes last. */
static bool move_earlier(struct patch_draft *draft)
{
	for (size_t back = JUMP_SIZE; back <= STUB_CALL; back++)
		if (move_lead(draft, draft->call - back))
			return true;
	return false;
}

/*
 * Finds two places in the arena for jumps at `first` and OVERLAP_AT bytes after it. The
 * second starts inside the first's offset, which limits where their targets can be. One
 * leads to the stub, and the other to the copy of the neighbour.
 */
static bool place_overlapping(struct patch_draft *draft, uint64_t first, bool stub_first,
			      struct moved_code neighbour)
{
	const struct stub_arena *arena = draft->arena;
	uint64_t second = first + OVERLAP_AT;

	for (uint64_t target = arena->base; target < arena->base + ARENA_SIZE; target++) {
		uint32_t offset = distance(first, target);
		uint64_t other =
			arena->base + (uint16_t)((offset >> 16) - distance(second, arena->base));

		if ((offset >> 8 & 0xff) != JUMP) {
			target += 0xff - (offset & 0xff);
			continue;
		}

		uint64_t stub = (stub_first ? target : other) - STUB_CALL;

		neighbour.to = stub_first ? other : target;

		uint64_t last = neighbour.to + neighbour.size + JUMP_SIZE - 1;

		/* The second target is dictated, so that stub may straddle two cells. */
		if ((stub_first && stub % STUB_SIZE) || !arena_is_free(arena, stub) ||
		    !arena_is_free(arena, stub + STUB_SIZE - 1) ||
		    !arena_is_free(arena, neighbour.to) || !arena_is_free(arena, last) ||
		    (last >= stub && neighbour.to < stub + STUB_SIZE))
			continue;
		if (!copy_code(draft, draft->plan->neighbour, neighbour))
			return false;
		put_jump(draft->plan->neighbour + neighbour.size, neighbour.to + neighbour.size,
			 neighbour.from + neighbour.size);
		draft->plan->site.stub = stub;
		draft->plan->site.neighbour = neighbour;
		return true;
	}
	return false;
}

/* "syscall; cmp $-4096,%rax": each becomes a jump, and the two overlap. */
static bool overlap_next(struct patch_draft *draft)
{
	const struct patch_site *site = &draft->plan->site;
	struct instruction next = instruction_at(draft, site->ip);
	uint8_t jump[JUMP_SIZE];

	if (!next.movable || next.size < JUMP_SIZE || !can_edit(draft, site->ip, next.size) ||
	    !can_edit(draft, draft->call, SYSCALL_SIZE) ||
	    !place_overlapping(draft, draft->call, true,
			       (struct moved_code){site->ip, 0, next.size}))
		return false;
	put_jump(add_edit(draft, 0, site->ip, JUMP_SIZE), site->ip, site->neighbour.to);
	put_jump(jump, draft->call, site->stub + STUB_CALL);
	memcpy(add_edit(draft, 1, draft->call, SYSCALL_SIZE), jump, SYSCALL_SIZE);
	return true;
}

static bool can_hop(const struct patch_draft *draft, uint64_t hop)
{
	return llabs((int64_t)(hop - draft->plan->site.ip)) <= SHORT_REACH &&
	       can_edit(draft, draft->call, SYSCALL_SIZE);
}

static void jump_short(struct patch_draft *draft, uint64_t hop)
{
	uint8_t *code = add_edit(draft, 1, draft->call, SYSCALL_SIZE);

	code[0] = SHORT_JUMP;
	code[1] = (uint8_t)(hop - draft->plan->site.ip);
	draft->plan->site.hop = hop;
}

/* A no-op that ends on a multiple of PADDING_ALIGNMENT, and its form with a jump in it. */
struct padding {
	uint8_t size;
	uint8_t nop[MAX_EDIT];
	uint8_t cover[MAX_EDIT - JUMP_SIZE]; /* the bytes before the jump */
};

enum { PADDING_ALIGNMENT = 8 };

/* The jump is the unused operand of the first, and the second skips it. */
static const struct padding long_padding = {8, {0x0f, 0x1f, 0x84}, {0x0f, 0x1f, 0x84}};
static const struct padding short_padding = {7, {0x0f, 0x1f, 0x80}, {SHORT_JUMP, JUMP_SIZE}};

/*
 * The site jumps short to a jump hidden in alignment padding nearby. The padding may
 * be in use, so it remains a no-op.
 */
static bool hop_through_padding(struct patch_draft *draft, const struct padding *padding)
{
	const size_t size = padding->size;

	for (uint64_t at = roundup(draft->code.start, PADDING_ALIGNMENT) + PADDING_ALIGNMENT - size;
	     at < draft->code.start + draft->code.size; at += PADDING_ALIGNMENT) {
		uint64_t hop = at + size - JUMP_SIZE;

		if (!code_is(draft, at, padding->nop, size) || !can_hop(draft, hop) ||
		    !can_edit(draft, at, size))
			continue;

		uint8_t *code = add_edit(draft, 0, at, size);

		memcpy(code, padding->cover, hop - at);
		put_jump(code + (hop - at), hop, draft->plan->site.stub + STUB_CALL);
		jump_short(draft, hop);
		return true;
	}
	return false;
}

/* Go and lld pad with int3. No instruction ends in so many of those bytes that it could own these.
 */
static bool hop_through_traps(struct patch_draft *draft)
{
	static const char traps[] = "\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc";

	for (uint64_t at = draft->code.start;
	     draft->patches->is_frozen && at < draft->code.start + draft->code.size; at++) {
		uint64_t hop = at + strlen(traps) - JUMP_SIZE;

		if (!code_is(draft, at, traps, strlen(traps)) || !can_hop(draft, hop) ||
		    !can_edit(draft, hop, JUMP_SIZE))
			continue;
		put_jump(add_edit(draft, 0, hop, JUMP_SIZE), hop,
			 draft->plan->site.stub + STUB_CALL);
		jump_short(draft, hop);
		return true;
	}
	return false;
}

/* Without padding, a long neighbour moves away and leaves two jumps: its own, and the hop. */
static bool hop_through_neighbour(struct patch_draft *draft)
{
	const struct patch_site *site = &draft->plan->site;

	for (uint64_t at = draft->code.start; at < draft->code.start + draft->code.size; at++) {
		struct instruction neighbour = instruction_at(draft, at);
		uint64_t hop = at + OVERLAP_AT;

		if (!neighbour.movable || neighbour.size < OVERLAP_AT + JUMP_SIZE ||
		    !can_hop(draft, hop) || !can_edit(draft, at, neighbour.size) ||
		    !place_overlapping(draft, at, false,
				       (struct moved_code){at, 0, neighbour.size}))
			continue;

		uint8_t *code = add_edit(draft, 0, at, OVERLAP_AT + JUMP_SIZE);

		put_jump(code, at, site->neighbour.to);
		put_jump(code + OVERLAP_AT, hop, site->stub + STUB_CALL);
		jump_short(draft, hop);
		return true;
	}
	return false;
}

static void finish_stub(struct patch_plan *plan)
{
	/* clang-format off */
	static const uint8_t code[STUB_DONE - STUB_CALL] = {
		0x4c, 0x8d, 0x1d, 6, 0, 0, 0,                       /* lea fallback(%rip),%r11 */
		0xff, 0x25, STUB_RECORDER - STUB_FALLBACK, 0, 0, 0, /* jmp *recorder(%rip) */
		0x0f, 0x05,                                         /* fallback: syscall */
	};
	/* clang-format on */
	const uint64_t recorder = RECORDER_BASE + RECORDER_ENTRY;

	memcpy(plan->stub + STUB_CALL, code, sizeof(code));
	put_jump(plan->stub + STUB_DONE, plan->site.stub + STUB_DONE, plan->site.ip);
	memcpy(plan->stub + STUB_RECORDER, &recorder, sizeof(recorder));
	memcpy(plan->stub + STUB_RETURN_IP, &plan->site.ip, sizeof(plan->site.ip));
}

bool patch_can_plan(void)
{
	return decoder_load();
}

void patch_forget_code(void)
{
	decoder_forget();
}

bool patch_plan(struct patch_plan *plan, const struct patches *patches, pid_t tid, uint64_t ip,
		uint64_t start, uint64_t end)
{
	struct patch_draft draft = {
		plan, patches, patches_arena(patches, ip), ip - SYSCALL_SIZE, {0}};
	struct code_window *code = &draft.code;

	*plan = (struct patch_plan){
		.site = {.ip = ip, .stub = arena_next_free(draft.arena, draft.arena->base)}};
	code->start = MAX(start, ip - LOOK_BACK);
	code->size =
		memory_read(tid, code->start, code->bytes,
			    MIN(end - code->start, (uint64_t)LOOK_BACK + SHORT_REACH + MAX_EDIT));
	/* Our own jumps overlap, and would put the decoder out of step. */
	patches_unedit(patches, code->start, code->bytes, code->size);
	if (!plan->site.stub || !code_is(&draft, draft.call, "\x0f\x05", SYSCALL_SIZE))
		return false;
	decode_around(code, draft.call);
	if (!move_previous(&draft) && !overlap_call(&draft) && !overlap_next(&draft) &&
	    !hop_through_padding(&draft, &long_padding) &&
	    !hop_through_padding(&draft, &short_padding) && !hop_through_traps(&draft) &&
	    !hop_through_neighbour(&draft) && !move_earlier(&draft))
		return false;
	finish_stub(plan);
	return true;
}
