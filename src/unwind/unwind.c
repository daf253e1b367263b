#include "unwind/unwind.h"

#include "unwind/foresight.h"
#include "unwind/interpreters/runtimes.h"
#include "unwind/jit_files.h"
#include "unwind/libraries.h"
#include "unwind/stacks.h"

enum { DEFAULT_DEPTH = 256, PLACE_SLOTS = 1024, MAX_LOST_PROOFS = 32 };

/* The proofs of lost walks from one place: a pair of instruction and stack pointer. */
struct lost_proofs {
	uint32_t last_hash;
	uint32_t count;
};

struct unwinder {
	struct modules modules;
	struct stack_table stacks;
	struct namer *namer;
	struct program_stacks *programs;
	bool has_signature_mask;
	/* How much stack the last walk from each place needed, by a hash of the place. */
	uint16_t stack_used[PLACE_SLOTS];
	struct interpreter_walk interpreters;
	struct memory_cache memory;
};

struct unwind_space {
	struct unwinder *unwinder;
	pid_t pid;
	struct maps maps;
	struct libunwind *libunwind;
	struct jit *jit;
	struct runtimes runtimes;
	struct foresight foresight;
	struct lost_proofs *lost_proofs; /* by a hash of the place; NULL until a walk is lost */
};

struct unwinder *unwinder_new(const struct unwind_options *options)
{
	if (library_load(&unwind_libraries) < 0)
		return NULL;

	struct unwinder *unwinder = NEW(struct unwinder);

	modules_init(&unwinder->modules, options->debuginfod);
	unwinder->namer = namer_new();
	unwinder->interpreters.native.limit =
		options->depth ? MIN(options->depth, STACK_MAX_DEPTH) : DEFAULT_DEPTH;
	unwinder->interpreters.native.memory = &unwinder->memory;
	return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	namer_free(unwinder->namer);
	foresight_free_programs(&unwinder->programs);
	stacks_deinit(&unwinder->stacks);
	services_deinit(&unwinder->interpreters);
	modules_deinit(&unwinder->modules);
	free(unwinder);
}

void unwinder_set_guard(struct unwinder *unwinder,
			bool (*may_hang)(void *context, pid_t tid, uint64_t device), void *context)
{
	unwinder->modules.may_hang = may_hang;
	unwinder->modules.guard_context = context;
}

bool unwinder_collect_names(struct unwinder *unwinder)
{
	return namer_collect(unwinder->namer);
}

bool unwinder_await_names(struct unwinder *unwinder)
{
	return namer_await(unwinder->namer);
}

struct unwind_space *unwind_space_new(struct unwinder *unwinder, pid_t pid)
{
	struct unwind_space *space = NEW(struct unwind_space);

	space->unwinder = unwinder;
	space->pid = pid;
	space->maps.modules = &unwinder->modules;
	return space;
}

void unwind_space_free(struct unwind_space *space)
{
	if (!space)
		return;
	runtimes_deinit(&space->runtimes);
	jit_free(space->jit);
	libunwind_free(space->libunwind);
	maps_deinit(&space->maps);
	free(space->lost_proofs);
	free(space);
}

void unwind_space_executed(struct unwind_space *space, const char *name, uint64_t sp)
{
	foresight_start(&space->foresight, &space->unwinder->programs, name, sp);
}

void unwind_space_foresee(struct unwind_space *space, pid_t tid, uint64_t ip, proof_taker take,
			  void *context)
{
	maps_find(&space->maps, tid, ip);
	foresight_give(&space->foresight, &space->maps, tid, take, context);
}

static struct jit *jit_of(struct unwind_space *space, pid_t tid)
{
	if (space->jit)
		return space->jit;
	space->jit = jit_new(space->pid, tid, &space->unwinder->modules.last_id);
	/* The dump may have been announced before iotrace attached. */
	for (size_t i = 0; i < space->maps.mappings.count; i++) {
		const struct mapping *mapping = space->maps.regions[i].mapping;

		if (mapping && is_jitdump_path(mapping->path))
			jit_open_dump(space->jit, tid, mapping->path);
	}
	return space->jit;
}

void unwind_space_mapped(struct unwind_space *space, pid_t tid, uint64_t start, uint64_t size,
			 const char *path)
{
	maps_changed(&space->maps, tid, start, size, path);
	if (path && is_jitdump_path(path))
		jit_open_dump(jit_of(space, tid), tid, path);
}

static struct stack *name_frames(struct unwind_space *space, pid_t tid,
				 const struct stack_walk *walk)
{
	const struct jit_site *sites[STACK_MAX_DEPTH];
	uint64_t ips[STACK_MAX_DEPTH];
	size_t count = 0;

	for (size_t i = 0; i < walk->count; i++)
		if (walk->frames[i].is_jit)
			ips[count++] = walk->frames[i].ip;
	if (count)
		jit_find_sites(jit_of(space, tid), tid, ips, count, sites);
	return stacks_intern(&space->unwinder->stacks, space->unwinder->namer, walk,
			     count ? sites : NULL);
}

/*
 * Without unwind information, what was taken for a frame pointer may be a loop counter.
 * Each call would then give a new proof, and the recorder's list of them would grow long.
 */
static void limit_lost_proofs(struct unwind_space *space, size_t slot, struct unwind_proof *proof)
{
	if (!space->lost_proofs)
		space->lost_proofs = xcalloc(PLACE_SLOTS, sizeof(*space->lost_proofs));

	struct lost_proofs *lost = &space->lost_proofs[slot];
	uint32_t hash = hash_bytes(proof->words, proof->count * sizeof(proof->words[0])) ^
			hash_bytes(&proof->registers[PROOF_FP],
				   proof->used_registers & 1 << PROOF_FP ? sizeof(uint64_t) : 0);

	if (hash == lost->last_hash)
		return;
	if (lost->count == MAX_LOST_PROOFS)
		proof->valid = false;
	else
		*lost = (struct lost_proofs){hash, lost->count + 1};
}

struct stack *unwind_stack(struct unwind_space *space, pid_t tid, struct unwind_proof *proof)
{
	struct unwinder *unwinder = space->unwinder;
	struct stack_walk *walk = &unwinder->interpreters.native;
	struct dwarf_registers *registers = &walk->registers;

	if (proof)
		proof->valid = false;
	if (!registers_get_dwarf(registers, tid))
		return NULL;
	if (!unwinder->has_signature_mask)
		walk->signature_mask = registers_signature_mask(tid);
	unwinder->has_signature_mask = true;
	namer_collect(unwinder->namer);
	if (modules_need_trim(&unwinder->modules)) {
		while (namer_await(unwinder->namer))
			continue;
		modules_trim(&unwinder->modules);
	}

	uint64_t place[] = {registers->value[registers->machine->sp], registers->ip};
	size_t slot = hash_bytes(place, sizeof(place)) % PLACE_SLOTS;
	uint16_t *stack_used = &unwinder->stack_used[slot];

	memory_cache_reset(&unwinder->memory, tid, place[0], *stack_used);
	walk->maps = &space->maps;
	walk->libunwind = &space->libunwind;
	walk->proof = proof;
	runtimes_walk(&space->runtimes, &unwinder->interpreters);
	*stack_used = (uint16_t)unwinder->memory.stack_used;
	/* Many stacks of an interpreter share a place, and differ for good reason. */
	if (walk->lost && proof && proof->valid && !unwinder->interpreters.has_frames)
		limit_lost_proofs(space, slot, proof);

	struct stack *stack = name_frames(space, tid, walk);

	foresight_learn(&space->foresight, walk, stack);
	return stack;
}

void unwind_space_late_names(struct unwind_space *space,
			     void (*named)(void *context, const struct frame *frame), void *context)
{
	if (space->jit)
		jit_late_names(space->jit, named, context);
}
