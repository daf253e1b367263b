/*
 * A jump takes five bytes and `syscall` has two. Each form below finds the room in
 * such a way that every address that began an instruction still begins one with the
 * same effect. So it does not matter where branches lead, where threads have
 * stopped, or where signal handlers will return.
 */
#include "capture/fast/patch.h"

#include <string.h>

#include "capture/fast/recorder/layout.h"
#include "capture/memory.h"

enum {
	JUMP = 0xe9,
	SHORT_JUMP = 0xeb,
	MOV_EAX = 0xb8,
	JUMP_SIZE = 5,
	SYSCALL_SIZE = 2,
	SHORT_REACH = 120,
	ARENA_REACH = 1 << 30,
};

static const uint8_t nop[] = {0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0};

/* A site being patched, with the code around it. */
struct draft {
	struct site site;
	struct arena *arena;
	uint32_t number;
	uint8_t code[2 * SHORT_REACH + 16];
	uint64_t start, end; /* of `code` */
};

void patches_copy(struct patches *to, const struct patches *from)
{
	*to = (struct patches){.arena_count = from->arena_count, .site_count = from->site_count};
	if (from->arena_count)
		memcpy(GROW(to->arenas, to->arena_capacity, from->arena_count), from->arenas,
		       from->arena_count * sizeof(*from->arenas));
	if (from->site_count)
		memcpy(GROW(to->sites, to->site_capacity, from->site_count), from->sites,
		       from->site_count * sizeof(*from->sites));
}

void patches_deinit(struct patches *patches)
{
	free(patches->arenas);
	free(patches->sites);
}

void patches_add_arena(struct patches *patches, uint64_t base)
{
	GROW(patches->arenas, patches->arena_capacity, patches->arena_count + 1);
	patches->arenas[patches->arena_count++].base = base;
}

static struct arena *arena_for(const struct patches *patches, uint64_t ip)
{
	for (size_t i = 0; i < patches->arena_count; i++)
		if (llabs((int64_t)(ip - patches->arenas[i].base)) < ARENA_REACH + ARENA_SIZE)
			return &patches->arenas[i];
	return NULL;
}

bool patches_reach(const struct patches *patches, uint64_t ip)
{
	return arena_for(patches, ip);
}

static bool is_free(const struct arena *arena, uint64_t address)
{
	uint64_t cell = (address - arena->base) / STUB_SIZE;

	return cell < ARENA_SIZE / STUB_SIZE && !(arena->used[cell / 8] >> cell % 8 & 1);
}

static void occupy(struct arena *arena, uint64_t address)
{
	uint64_t cell = (address - arena->base) / STUB_SIZE;

	arena->used[cell / 8] |= 1U << cell % 8;
}

/* The first free stub at or after `address`, or 0. */
static uint64_t next_free(const struct arena *arena, uint64_t address)
{
	for (; address < arena->base + ARENA_SIZE; address += STUB_SIZE)
		if (is_free(arena, address))
			return address;
	return 0;
}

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

static bool code_is(const struct draft *draft, uint64_t address, const void *bytes, size_t size)
{
	return address >= draft->start && address + size <= draft->end &&
	       memcmp(draft->code + (address - draft->start), bytes, size) == 0;
}

/* Returns the new bytes, for the caller to fill in. */
static uint8_t *add_edit(struct draft *draft, size_t index, uint64_t address, size_t size)
{
	struct edit *edit = &draft->site.edits[index];

	edit->address = address;
	edit->size = (uint8_t)size;
	memcpy(edit->before, draft->code + (address - draft->start), size);
	memcpy(edit->after, edit->before, size);
	return edit->after;
}

/* "mov $NUMBER,%eax; syscall": the mov becomes the jump. */
static bool replace_mov(struct draft *draft)
{
	uint64_t mov = draft->site.ip - SYSCALL_SIZE - JUMP_SIZE;
	uint8_t expected[JUMP_SIZE] = {MOV_EAX};

	memcpy(expected + 1, &draft->number, sizeof(draft->number));
	/*
	 * After a REX prefix, the same bytes would load another register. They also end
	 * "movl $NUMBER,-0x48(...)", whose ModRM byte looks like that prefix or is 0x44.
	 */
	if (!code_is(draft, mov, expected, sizeof(expected)) || mov == draft->start ||
	    (draft->code[mov - 1 - draft->start] & 0xf0) == 0x40 ||
	    code_is(draft, mov - 3, "\xc7\x44", 2))
		return false;
	draft->site.number = (int32_t)draft->number;
	put_jump(add_edit(draft, 0, mov, JUMP_SIZE), mov, draft->site.stub);
	return true;
}

/*
 * "syscall; cmp $-4096,%rax": each becomes a jump, and the two overlap. The second
 * starts inside the first's offset, which limits where their targets can be.
 */
static bool overlap_jumps(struct draft *draft)
{
	struct site *site = &draft->site;
	uint64_t call = site->ip - SYSCALL_SIZE;
	size_t size = code_is(draft, site->ip, "\x48\x3d", 2) ? 6
		      : code_is(draft, site->ip, "\x3d", 1)   ? 5
							      : 0;

	if (!size || !code_is(draft, site->ip + size - 3, "\xf0\xff\xff", 3))
		return false;
	for (uint64_t stub = site->stub; stub; stub = next_free(draft->arena, stub + STUB_SIZE)) {
		uint32_t first = distance(call, stub);
		uint16_t shared = (uint16_t)(first >> 16);
		uint64_t moved = draft->arena->base +
				 (uint16_t)(shared - distance(site->ip, draft->arena->base));
		uint64_t last = moved + size + JUMP_SIZE - 1;

		if ((first >> 8 & 0xff) != JUMP || !is_free(draft->arena, moved) ||
		    !is_free(draft->arena, last) || (last >= stub && moved < stub + STUB_SIZE))
			continue;

		uint8_t *code = add_edit(draft, 0, call, SYSCALL_SIZE + size);

		put_jump(code + SYSCALL_SIZE, site->ip, moved);
		put_jump(code, call, stub);
		site->stub = stub;
		site->moved = moved;
		site->moved_size = (uint8_t)size;
		return true;
	}
	return false;
}

/*
 * Any other site jumps short to a jump hidden in alignment padding nearby. The
 * padding may be in use, so it remains a no-op: the jump is its unused operand.
 */
static bool hop_through_padding(struct draft *draft)
{
	struct site *site = &draft->site;

	for (uint64_t at = roundup(draft->start, 8); at < draft->end; at += 8) {
		uint64_t hop = at + sizeof(nop) - JUMP_SIZE;

		if (!code_is(draft, at, nop, sizeof(nop)) ||
		    llabs((int64_t)(hop - site->ip)) > SHORT_REACH)
			continue;
		put_jump(add_edit(draft, 0, hop, JUMP_SIZE), hop, site->stub);

		uint8_t *code = add_edit(draft, 1, site->ip - SYSCALL_SIZE, SYSCALL_SIZE);

		code[0] = SHORT_JUMP;
		code[1] = (uint8_t)(hop - site->ip);
		site->hop = hop;
		return true;
	}
	return false;
}

static bool write_stub(const struct site *site, pid_t tid)
{
	/* clang-format off */
	uint8_t code[STUB_RETURN_IP + sizeof(uint64_t)] = {
		0x0f, 0x1f, 0x44, 0x00, 0x00,                      /* nop, or mov $NUMBER,%eax */
		0x48, 0x8d, 0x0d, STUB_FALLBACK - 12, 0, 0, 0,     /* lea fallback(%rip),%rcx */
		0xff, 0x25, STUB_RECORDER - STUB_FALLBACK, 0, 0, 0, /* jmp *recorder(%rip) */
		0x0f, 0x05,                                        /* fallback: syscall */
	};
	/* clang-format on */
	uint64_t recorder = RECORDER_BASE + RECORDER_ENTRY;

	if (site->number >= 0) {
		code[0] = MOV_EAX;
		memcpy(code + 1, &site->number, sizeof(site->number));
	}
	put_jump(code + STUB_DONE, site->stub + STUB_DONE, site->ip);
	memcpy(code + STUB_RECORDER, &recorder, sizeof(recorder));
	memcpy(code + STUB_RETURN_IP, &site->ip, sizeof(site->ip));
	return memory_write(tid, site->stub, code, sizeof(code));
}

static bool write_moved(const struct site *site, pid_t tid)
{
	uint8_t code[16];

	memcpy(code, site->edits[0].before + SYSCALL_SIZE, site->moved_size);
	put_jump(code + site->moved_size, site->moved + site->moved_size,
		 site->ip + site->moved_size);
	return memory_write(tid, site->moved, code, site->moved_size + JUMP_SIZE);
}

static bool apply(struct patches *patches, struct draft *draft, pid_t tid)
{
	const struct site *site = &draft->site;

	occupy(draft->arena, site->stub);
	if (site->moved) {
		occupy(draft->arena, site->moved);
		occupy(draft->arena, site->moved + site->moved_size + JUMP_SIZE - 1);
	}
	if (!write_stub(site, tid) || (site->moved && !write_moved(site, tid)))
		return false;
	GROW(patches->sites, patches->site_capacity, patches->site_count + 1);
	patches->sites[patches->site_count++] = *site;
	for (size_t i = 0; i < ARRAY_SIZE(site->edits); i++)
		if (!memory_write(tid, site->edits[i].address, site->edits[i].after,
				  site->edits[i].size))
			return false;
	return true;
}

bool patch_site(struct patches *patches, pid_t tid, uint64_t ip, uint32_t number, uint64_t start,
		uint64_t end)
{
	struct draft draft = {.site = {.ip = ip, .number = -1}, .number = number};

	draft.arena = arena_for(patches, ip);
	draft.site.stub = draft.arena ? next_free(draft.arena, draft.arena->base) : 0;
	draft.start = MAX(start, ip - SHORT_REACH - 8);
	draft.end = draft.start + memory_read(tid, draft.start, draft.code,
					      MIN(end - draft.start, sizeof(draft.code)));
	return draft.site.stub && code_is(&draft, ip - SYSCALL_SIZE, "\x0f\x05", SYSCALL_SIZE) &&
	       (replace_mov(&draft) || overlap_jumps(&draft) || hop_through_padding(&draft)) &&
	       apply(patches, &draft, tid);
}

static bool site_within(const struct site *site, uint64_t start, uint64_t size)
{
	for (size_t i = 0; i < ARRAY_SIZE(site->edits); i++) {
		const struct edit *edit = &site->edits[i];

		if (edit->size &&
		    (edit->address - start < size || edit->address + edit->size - 1 - start < size))
			return true;
	}
	return false;
}

bool patches_within(const struct patches *patches, uint64_t start, uint64_t size)
{
	for (size_t i = 0; i < patches->site_count; i++)
		if (site_within(&patches->sites[i], start, size))
			return true;
	return false;
}

/* Other code may have been mapped there since. */
static void undo_edit(struct edit *edit, pid_t tid)
{
	uint8_t now[sizeof(edit->after)];

	if (edit->size && memory_read(tid, edit->address, now, edit->size) == edit->size &&
	    memcmp(now, edit->after, edit->size) == 0)
		memory_write(tid, edit->address, edit->before, edit->size);
	edit->size = 0;
}

void patches_undo(struct patches *patches, pid_t tid, uint64_t start, uint64_t size)
{
	for (size_t i = 0; i < patches->site_count; i++) {
		if (site_within(&patches->sites[i], start, size)) {
			undo_edit(&patches->sites[i].edits[1], tid);
			undo_edit(&patches->sites[i].edits[0], tid);
		}
	}
}

/* Other code may have been mapped there since, with an instruction of its own at the hop. */
static bool is_at_hop(const struct site *site, pid_t tid, uint64_t ip)
{
	uint8_t opcode[sizeof(nop) - JUMP_SIZE];

	return site->hop && ip == site->hop &&
	       memory_read(tid, ip - sizeof(opcode), opcode, sizeof(opcode)) == sizeof(opcode) &&
	       memcmp(opcode, nop, sizeof(opcode)) == 0;
}

bool patches_locate(const struct patches *patches, pid_t tid, uint64_t ip, struct place *place)
{
	for (size_t i = 0; i < patches->site_count; i++) {
		const struct site *site = &patches->sites[i];

		*place = (struct place){site->ip, -1};
		if (ip == site->stub + STUB_DONE || (site->moved && ip == site->moved))
			return true;
		place->ip = site->ip + site->moved_size;
		if (site->moved && ip == site->moved + site->moved_size)
			return true;
		*place = (struct place){site->ip - SYSCALL_SIZE,
					ip == site->stub ? site->number : -1};
		if (ip - site->stub <= STUB_FALLBACK || is_at_hop(site, tid, ip))
			return true;
	}
	return false;
}
