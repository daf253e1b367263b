/*
 * The calls, summed by all that a reader can select at once: file, stack, thread, error and
 * slice of time. The page adds up the cells that match a selection. Their number is bounded:
 * the lightest are folded, which takes away their file and then their code and thread, but
 * leaves each call in exactly one cell. Zero-initialise.
 */
#pragma once

#include "report/html/attribution.h"

/* The code that made calls. Once folded, it has only `call`. */
struct cell_code {
	struct cell_code_key {
		const struct call_site *site;
		const struct row *comm, *call;
		uint64_t stack_serial;
	} key;
	struct stack *stack; /* NULL without one, and where there were too many to keep */
	int64_t place;	     /* in the page's list, or NONE; for whoever writes the page */
	UT_hash_handle hh;
};

/* Who made calls. Once folded, it has nothing. */
struct cell_actor {
	struct cell_actor_key {
		const struct row *process, *thread, *program, *tag;
	} key;
	int64_t place;
	UT_hash_handle hh;
};

/* What was known of the file at the time of the call, which decides its other rows. */
enum cell_trait { TRAIT_DIRECTORY = 4, TRAIT_NO_FSTYPE = 8 };

struct cell {
	/* It is hashed as bytes, and so has no padding. */
	struct cell_key {
		const struct row *file, *target; /* NULL for none; only a copy has a target */
		struct cell_code *code;
		struct cell_actor *actor;
		int32_t error;
		uint8_t first, last; /* the slices in which its calls began and ended */
		uint8_t traits;	     /* enum activity, and enum cell_trait */
		bool files_folded;
	} key;
	int64_t start, end; /* of the earliest call, and of the latest */
	int64_t calls, time, read, written, placed, sequential;
	struct histogram latency, sizes;
	UT_hash_handle hh;
};

struct cells {
	struct cell *table;
	struct cell_code *codes;
	struct cell_actor *actors;
	struct row_table words; /* the names of calls, threads and tags */
	unsigned shift;		/* a slice lasts 1 << shift nanoseconds */
	size_t left_by_folding;
};

/* Makes the slices last 1 << shift nanoseconds. Every call must end within 256 of them. */
void cells_widen(struct cells *cells, unsigned shift);
void cells_add(struct cells *cells, struct attribution *attribution, const struct access *access);
/* Folds until about `wanted` are left, or as few as folding can leave. */
void cells_fold(struct cells *cells, size_t wanted);
void cells_deinit(struct cells *cells);
