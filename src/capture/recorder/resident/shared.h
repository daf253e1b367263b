/*
 * The memory that a process's recorder shares with the tracer. The program can
 * overwrite any of it, so the tracer keeps its own state elsewhere and checks what it reads.
 */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "capture/recorder/resident/layout.h"
#include "capture/recorder/resident/plan.h"
#include "capture/recorder/resident/processor.h"

enum {
	PAGE_BYTES = 4096,
	MAX_LANES = 4096,
	RING_SIZE = 256 * 1024,
	MAX_IOVECS = 64,
	/* A record takes at most MAX_DATA for buffers, and BARE_ROOM for all the rest. */
	MAX_DATA = 64 * 1024,
	BARE_ROOM = 24 * 1024,
	CALL_ROOM = MAX_DATA + BARE_ROOM,
	FD_STATES = 65536,
	CHAIN_BUCKETS = 4096,
	CHAIN_WORDS = 512 * 1024,
	PATCHED_RANGES = 16,
	PLAIN_DEVICES = 8,
	RECENT_OPENS = 32,
};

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
	bool has_name : 1;
	/* A write to it reads all the bytes that it counts, unlike one to /dev/null. */
	bool reads_data : 1;
	bool is_error_stream : 1; /* it leads where fd 2 does, or once did */
	uint16_t movers;	  /* recorded calls in flight that move its offset */
	uint32_t name_expires;	  /* as coarse_time() counts */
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

enum record_kind {
	RECORD_ENTRY = 0x10c1,
	RECORD_EXIT,
	RECORD_RETURN, /* an exit record without chunks: a stop will complete the call */
};

/* Chunks follow each record. `size` includes them and is a multiple of 8. */
struct record_head {
	uint32_t size;
	uint32_t kind; /* enum record_kind */
	uint64_t cycles;
};

struct entry_record {
	struct record_head head;
	uint16_t number;
	uint8_t has_late_inputs; /* they are among the chunks of its exit record */
	uint8_t renews_name;	 /* of the fd in its CHUNK_LOOK */
	uint32_t stack;		 /* a chain's `stack`, or 0 */
	uint64_t ip, sp;
	uint64_t args[6];
};

struct exit_record {
	struct record_head head;
	int64_t result;
	int64_t before[2], after[2]; /* the offsets of the plan's `moved` fds, or -1 */
	int64_t disk_read;	     /* as in struct call_event */
};

/* A copy of the program's memory, padded to a multiple of 8. */
struct chunk {
	uint64_t address;
	uint64_t size;
};

/* In place of an address: facts that the tracer could not learn later. */
enum {
	CHUNK_STATX = 1, /* of the fd that a call made or describes, or of a rename's source */
	CHUNK_LINK,
	CHUNK_SECOND_STATX, /* of the second of a pair, or of a rename's target */
	CHUNK_SOCKET,
	CHUNK_LOOK,
	CHUNK_THREAD_NAME,
	LAST_FACT = CHUNK_THREAD_NAME,
};

enum { THREAD_NAME_SIZE = 16 };

/* Goes with the link and the statx of an fd that was open before the call. */
struct fd_look {
	uint64_t cycles; /* just before they were taken */
	int32_t fd;
	uint32_t open_flags;
};

/* An address that is not of IPv4 or IPv6 is all zero. */
struct socket_facts {
	char protocol[32];
	struct sockaddr_in6 own, peer;
};

/* The directory part of an absolute name that turned out to be its file's real path. */
struct direct_way {
	uint64_t name_epoch, cycles; /* when that was seen */
	uint64_t size;
	char name[488];
};

/* An absolute name that turned out to be its file's real path at a recent open. */
struct recent_open {
	uint64_t name_changes, cycles; /* when that was last seen */
	uint64_t inode, device, mount;
	uint64_t changed_at;	  /* the inode's ctime, which a rename sets */
	uint64_t unchanged_since; /* in cycles */
	char name[200];
};

/* One thread's part. host.h says how the thread finds it. */
struct lane {
	uint64_t enabled;
	uint64_t phase;
	uint64_t self; /* its address in the tracee */
	uint64_t number, args[6];
	uint64_t fallback; /* the stub's system call instruction */
	uint64_t sp;
	int64_t result;
	uint64_t entry_at;		  /* `head` when the present call began */
	uint64_t saved[LANE_SAVED_COUNT]; /* the frame pointer first */
	uint64_t plan, requested, address_room;
	int64_t position_before;

	/* Counts of bytes. A record starts at its count modulo RING_SIZE, and is never split. */
	_Alignas(64) uint64_t head;
	uint64_t movers[2];	 /* the fd_entries that count the present call, or 0 */
	uint64_t wants_position; /* after the present call: a bit for each of the plan's `moved` */
	int64_t target_position_before;
	uint64_t late_steps;  /* a bit for each of the plan's */
	uint64_t began;	      /* in cycles; 0 if the call cannot fetch from storage */
	uint64_t blocks_read; /* by the thread, plus one; 0 if it has stopped since that was read */
	_Alignas(64) uint64_t tail;
	_Alignas(64) struct direct_way direct;
	uint8_t stack[LANE_FLAGS - LANE_HEAD - 128 - sizeof(struct direct_way)];
	uint64_t flags;

	/* A thread whose lane is disabled touches nothing from here on, nor the region's tables. */
	_Alignas(PAGE_BYTES) uint8_t ring[RING_SIZE + CALL_ROOM];
	struct recent_open recent_opens[RECENT_OPENS]; /* by inode */
};

/* A sparse file. The tracee maps `chains` only for stacks, and only the lanes that it needs. */
struct shared_memory {
	uint64_t chains[CHAIN_WORDS];
	uint32_t buckets[CHAIN_BUCKETS];

	_Alignas(PAGE_BYTES) uint64_t string_limit;
	uint64_t name_epoch;	/* changes whenever a link may have taken a directory's place */
	uint64_t removals;	/* counts the recorded renames and unlinks */
	uint32_t name_lifetime; /* as coarse_time() counts */
	/* Minor numbers of anonymous devices whose files are ordinary, unlike those of /proc. */
	uint32_t plain_devices[PLAIN_DEVICES];
	bool takes_late_inputs; /* the tracer can read the memory of a running thread */
	/* Pages with patches. The last range grows to take in all that do not fit. */
	struct page_range {
		uint64_t start, end;
	} patched[PATCHED_RANGES];
	struct plan_table plans;
	struct fd_entry cwd;
	struct fd_entry fds[FD_STATES];
#ifdef LANE_SLOTS
	/* By a thread's id: that id, and above it how far from here its lane is. */
	_Alignas(PAGE_BYTES) uint64_t lane_slots[LANE_SLOTS];
#endif
	struct lane lanes[MAX_LANES];
};

/* Whether the range of an mprotect or madvise may hold a patch. */
static inline bool meets_patch(const struct shared_memory *region, const struct lane *lane)
{
	for (const struct page_range *range = region->patched;
	     range < region->patched + PATCHED_RANGES && range->end; range++)
		if (lane->args[0] < range->end &&
		    (range->start <= lane->args[0] || range->start - lane->args[0] < lane->args[1]))
			return true;
	return false;
}

_Static_assert(offsetof(struct lane, phase) == LANE_PHASE &&
		       offsetof(struct lane, self) == LANE_SELF &&
		       offsetof(struct lane, number) == LANE_NUMBER &&
		       offsetof(struct lane, args) == LANE_ARGS &&
		       offsetof(struct lane, fallback) == LANE_FALLBACK &&
		       offsetof(struct lane, sp) == LANE_SP &&
		       offsetof(struct lane, saved) == LANE_SAVED &&
		       offsetof(struct lane, result) == LANE_RESULT &&
		       offsetof(struct lane, entry_at) == LANE_ENTRY_AT &&
		       offsetof(struct lane, head) == LANE_HEAD &&
		       offsetof(struct lane, flags) == LANE_FLAGS,
	       "layout.h must match struct lane");
