/*
 * The memory that a process's recorder shares with the tracer. The program can
 * overwrite any of it, so the tracer keeps its own state elsewhere and checks what it reads.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "capture/recorder/resident/layout.h"

enum {
	PAGE_BYTES = 4096,
	MAX_LANES = 4096,
	RING_SIZE = 256 * 1024,
	/* A record with its chunks never takes more than CALL_ROOM. */
	MAX_DATA = 64 * 1024,
	MAX_IOVECS = 64,
	CALL_ROOM = MAX_DATA + 24 * 1024,
	PLANNED_NUMBERS = 512,
	PLANNED_COMMANDS = 64,
	PLAN_STEPS = 8,
	FD_STATES = 65536,
	CHAIN_BUCKETS = 4096,
	CHAIN_WORDS = 512 * 1024,
	READABLE_PAGES = 64,
	PLAIN_DEVICES = 8,
};

/* What the recorder does about one argument. */
enum step_kind {
	STEP_END,
	STEP_FD,	  /* the fd model must know it */
	STEP_STRING,	  /* up to its NUL */
	STEP_FIXED,	  /* `size` bytes */
	STEP_DATA,	  /* as many as argument `length`, the result and -s allow */
	STEP_WHOLE,	  /* the same without regard to -s */
	STEP_ADDRESS_OUT, /* a sockaddr, whose room argument `length` points to */
	STEP_VECTOR,	  /* `length` iovecs and their data */
	STEP_MESSAGE,
};

struct copy_step {
	uint8_t kind; /* enum step_kind */
	uint8_t arg, length;
	bool at_entry, at_exit;
	uint16_t size;
};

enum plan_flag {
	PLAN_RECORDS = 1 << 0,	  /* without it, the call is made in the ordinary way */
	PLAN_BY_COMMAND = 1 << 1, /* fcntl: the plan is among the region's `commands` */
	PLAN_STACK = 1 << 2,
	PLAN_OPENS = 1 << 3,  /* the path is argument `path`, and the flags follow it */
	PLAN_CREATS = 1 << 4, /* ... or are creat's */
	PLAN_CLOSES = 1 << 5,
	PLAN_DUPS = 1 << 6,
	PLAN_MOVES = 1 << 7, /* its first fd's offset */
	PLAN_SENDS = 1 << 8, /* a short result may be a needless wake-up's doing */
};

struct call_plan {
	uint16_t flags; /* enum plan_flag */
	uint8_t path;
	struct copy_step steps[PLAN_STEPS];
};

/* Folds fcntl's two ranges of commands into one. PLANNED_COMMANDS or more if it is in neither. */
static inline uint32_t command_slot(uint32_t command)
{
	enum { LINUX_COMMANDS = 1024, LOW_COMMANDS = 48 };

	if (command >= LINUX_COMMANDS)
		return command - LINUX_COMMANDS + LOW_COMMANDS;
	return command < LOW_COMMANDS ? command : PLANNED_COMMANDS;
}

/* NULL if the call is not to be recorded. */
static inline const struct call_plan *plan_for(const struct call_plan *plans,
					       const struct call_plan *commands, uint64_t number,
					       uint64_t second_arg)
{
	const struct call_plan *plan = number < PLANNED_NUMBERS ? &plans[number] : NULL;

	if (plan && plan->flags & PLAN_BY_COMMAND) {
		uint32_t slot = command_slot((uint32_t)second_arg);

		plan = slot < PLANNED_COMMANDS ? &commands[slot] : NULL;
	}
	return plan && plan->flags & PLAN_RECORDS ? plan : NULL;
}

/* From FD_PLAIN on, each asks more of the recorder than the one before. */
enum fd_state {
	FD_UNKNOWN,  /* a call on it stops, so that the model can look at it */
	FD_PLAIN,    /* it has no offset */
	FD_FOLLOWED, /* the model can follow its offset, unless two calls move it at once */
	FD_APPENDS,  /* the model needs its offset after each write */
	FD_POSITION, /* ... before and after each transfer */
};

struct fd_entry {
	uint8_t state; /* enum fd_state */
	/* Anyone may rename or unlink a file, so the model has to look again now and then. */
	bool has_name;
	uint16_t movers;       /* recorded calls in flight that move its offset */
	uint32_t name_expires; /* as coarse_time() counts */
};

static inline uint32_t coarse_time(uint64_t cycles)
{
	return (uint32_t)(cycles >> 20);
}

/* Another thread may close the fd meanwhile, and then it must stay unknown. */
static inline void fd_entry_raise(struct fd_entry *entry, enum fd_state state)
{
	uint8_t now = __atomic_load_n(&entry->state, __ATOMIC_RELAXED);

	if (now != FD_UNKNOWN && now < state)
		__atomic_compare_exchange_n(&entry->state, &now, state, false, __ATOMIC_RELAXED,
					    __ATOMIC_RELAXED);
}

enum record_kind { RECORD_ENTRY = 0x10c1, RECORD_EXIT = 0x10c2 };

/* Chunks follow each record. `size` includes them and is a multiple of 8. */
struct record_head {
	uint32_t size;
	uint32_t kind; /* enum record_kind */
	uint64_t cycles;
};

struct entry_record {
	struct record_head head;
	uint32_t number;
	uint32_t stack; /* a chain's `stack`, or 0 */
	uint64_t ip, sp;
	uint64_t args[6];
};

struct exit_record {
	struct record_head head;
	int64_t result;
	int64_t position_before, position_after; /* of the call's first fd, or -1 */
};

/* A copy of the program's memory, padded to a multiple of 8. */
struct chunk {
	uint64_t address;
	uint64_t size;
};

/* In place of an address: facts about the fd that an open returned. */
enum { CHUNK_STATX = 1, CHUNK_LINK = 2 };

/* A stack that the tracer has unwound, and the words that prove a thread to be in it again. */
struct chain {
	uint64_t ip, sp, fp;
	uint32_t next; /* an index in `chains`, or 0 */
	uint32_t stack;
	uint32_t uses_fp;
	uint32_t count;
	struct {
		uint64_t address, value;
	} words[];
};

static inline uint32_t chain_bucket(uint64_t ip, uint64_t sp)
{
	return (uint32_t)(((ip ^ sp << 16) * 0x9e3779b97f4a7c15U) >> 40) % CHAIN_BUCKETS;
}

/* The directory part of an absolute name that turned out to be its file's real path. */
struct direct_way {
	uint64_t name_epoch, cycles; /* when that was seen */
	uint64_t size;
	char name[488];
};

/* One thread's part, which its %gs points to. */
struct lane {
	uint64_t enabled;
	uint64_t phase;
	uint64_t self; /* its address in the tracee */
	uint64_t number, args[6];
	uint64_t fallback; /* the stub's system call instruction */
	uint64_t sp;
	uint64_t callee_saved[6]; /* rbp, rbx, r12 to r15 */
	int64_t result;
	uint64_t entry_at; /* `head` when the present call began */
	uint64_t plan, requested, address_room;
	int64_t position_before;

	/* Counts of bytes. A record starts at its count modulo RING_SIZE, and is never split. */
	_Alignas(64) uint64_t head;
	uint64_t mover;		 /* the fd_entry that counts the present call, or 0 */
	uint64_t wants_position; /* after the present call */
	uint64_t stops;		 /* of the thread, as counted by the tracer */
	_Alignas(64) uint64_t tail;
	_Alignas(64) struct direct_way direct;
	uint64_t readable[READABLE_PAGES]; /* see readable.h */
	uint8_t stack[LANE_FLAGS - LANE_HEAD - 128 - sizeof(struct direct_way) -
		      READABLE_PAGES * sizeof(uint64_t)];
	uint64_t flags;

	/* A thread whose lane is disabled touches nothing from here on, nor the region's tables. */
	_Alignas(PAGE_BYTES) uint8_t ring[RING_SIZE + CALL_ROOM];
};

/* A sparse file. The tracee maps `chains` only for stacks, and only the lanes that it needs. */
struct shared_memory {
	uint64_t chains[CHAIN_WORDS];
	uint32_t buckets[CHAIN_BUCKETS];

	_Alignas(PAGE_BYTES) uint64_t string_limit;
	uint64_t name_epoch;	/* changes whenever a link may have taken a directory's place */
	uint32_t name_lifetime; /* as coarse_time() counts */
	/* Minor numbers of anonymous devices whose files are ordinary, unlike those of /proc. */
	uint32_t plain_devices[PLAIN_DEVICES];
	struct call_plan plans[PLANNED_NUMBERS];
	struct call_plan commands[PLANNED_COMMANDS];
	struct fd_entry cwd;
	struct fd_entry fds[FD_STATES];
	struct lane lanes[MAX_LANES];
};

_Static_assert(offsetof(struct lane, phase) == LANE_PHASE &&
		       offsetof(struct lane, self) == LANE_SELF &&
		       offsetof(struct lane, number) == LANE_NUMBER &&
		       offsetof(struct lane, args) == LANE_ARGS &&
		       offsetof(struct lane, fallback) == LANE_FALLBACK &&
		       offsetof(struct lane, sp) == LANE_SP &&
		       offsetof(struct lane, callee_saved) == LANE_CALLEE_SAVED &&
		       offsetof(struct lane, result) == LANE_RESULT &&
		       offsetof(struct lane, entry_at) == LANE_ENTRY_AT &&
		       offsetof(struct lane, head) == LANE_HEAD &&
		       offsetof(struct lane, flags) == LANE_FLAGS,
	       "layout.h must match struct lane");

/* Only for just after a system call, whose return no instruction runs ahead of. */
static inline uint64_t read_cycles_unfenced(void)
{
	uint32_t low;
	uint32_t high;

	__asm__ volatile("rdtsc" : "=a"(low), "=d"(high) : : "memory");
	return (uint64_t)high << 32 | low;
}

/* The fence keeps the reading from running ahead of the loads before it. */
static inline uint64_t read_cycles(void)
{
	__asm__ volatile("lfence" : : : "memory");
	return read_cycles_unfenced();
}
