#include "unwind/interpreters/runtimes.h"

#include "base/match.h"

enum { SIGHTING_SLOTS = 16384, WORDS_PER_SIGHTING = 128 };

static const struct interpreter *const interpreters[RUNTIME_COUNT] = {
	&cpython_interpreter,
	&hotspot_interpreter,
	&v8_interpreter,
};

static void close_runtime(struct runtimes *runtimes, size_t index)
{
	if (runtimes->open[index].state)
		interpreters[index]->close(runtimes->open[index].state);
	runtimes->open[index] = (struct open_runtime){0};
}

void runtimes_deinit(struct runtimes *runtimes)
{
	for (size_t i = 0; i < RUNTIME_COUNT; i++)
		close_runtime(runtimes, i);
	free(runtimes->sightings);
}

static void close_unloaded(struct runtimes *runtimes, struct interpreter_walk *walk)
{
	struct maps *maps = walk->native.maps;

	if (runtimes->generation == maps->generation)
		return;
	runtimes->generation = maps->generation;
	for (size_t i = 0; i < RUNTIME_COUNT; i++) {
		const struct open_runtime *open = &runtimes->open[i];

		if (!open->state)
			continue;

		const struct code_region *region =
			maps_find(maps, interpreter_tid(walk), open->address);

		if (!region || region->module != open->module || region->bias != open->bias)
			close_runtime(runtimes, i);
	}
}

static void offer(struct interpreter_walk *walk, struct code_region *region)
{
	if (region->offered || !region->module)
		return;
	region->offered = true;

	struct loaded_module loaded = {region->module, region->module->path->data, region->bias};

	for (size_t i = 0; i < RUNTIME_COUNT; i++) {
		struct open_runtime *open = &walk->runtimes->open[i];

		if (open->state || !interpreters[i]->open)
			continue;
		walk->lang = interpreters[i]->lang;

		void *state = interpreters[i]->open(walk, &loaded);

		if (state)
			*open = (struct open_runtime){state, region->module, region->mapping->start,
						      region->bias};
	}
}

/* Once for each region of code that was made at run time. */
static void offer_libraries(struct interpreter_walk *walk, struct code_region *made)
{
	struct maps *maps = walk->native.maps;

	if (made->offered)
		return;
	made->offered = true;
	for (size_t i = 0; i < maps->mappings.count; i++) {
		const struct mapping *mapping = maps->regions[i].mapping;

		for (size_t j = 0; mapping && j < RUNTIME_COUNT; j++)
			if (interpreters[j]->library &&
			    has_prefix(last_component(mapping->path), interpreters[j]->library))
				offer(walk, maps_find(maps, interpreter_tid(walk), mapping->start));
	}
}

static enum walk_outcome step_runtime(struct stack_walk *native, struct code_region *region,
				      struct raw_frame *frame)
{
	struct interpreter_walk *walk = container_of(native, struct interpreter_walk, native);
	size_t count = native->count;

	if (native->registers.machine->word != sizeof(uint64_t))
		return WALK_DECLINED;
	if (region->module)
		offer(walk, region);
	else
		offer_libraries(walk, region);
	for (size_t i = 0; i < RUNTIME_COUNT; i++) {
		const struct open_runtime *open = &walk->runtimes->open[i];

		if (!open->state)
			continue;
		frame->in_runtime |= frame->module == open->module;
		/* Merging leaves out many native frames, so more are needed than will be shown. */
		if (interpreters[i]->merge)
			native->reach = STACK_MAX_DEPTH;
		if (!interpreters[i]->step)
			continue;

		struct frame_place place = services_place_of(frame);
		struct frame_caller caller = {0};

		place.exact |= native->exact;
		walk->lang = interpreters[i]->lang;

		enum interpreter_step step =
			interpreters[i]->step(open->state, walk, &place, &caller);

		if (step == STEP_DONE)
			return walk_return(native, caller.ip, caller.sp, caller.fp_slot);
		if (step == STEP_LOST)
			return WALK_LOST;
		native->count = count;
	}
	return WALK_DECLINED;
}

/*
 * The recorder has room for a limited number of words, and importing modules makes thousands of
 * deep stacks that never come again. So the longer a proof is, the more often it must have come up.
 */
static void hold_back_rare_proof(struct runtimes *runtimes, struct unwind_proof *proof)
{
	size_t needed = 1 + proof->count / WORDS_PER_SIGHTING;

	if (!runtimes->sightings)
		runtimes->sightings = xcalloc(SIGHTING_SLOTS, sizeof(*runtimes->sightings));

	uint32_t hash = hash_bytes(proof->words, proof->count * sizeof(proof->words[0]));
	uint8_t *count = &runtimes->sightings[hash % SIGHTING_SLOTS];

	proof->valid = *count >= needed;
	proof->is_withheld = !proof->valid;
	*count = proof->valid ? 0 : *count + 1;
}

void runtimes_walk(struct runtimes *runtimes, struct interpreter_walk *walk)
{
	walk->runtimes = runtimes;
	walk->native.reach = walk->native.limit;
	walk->native.step_runtime = step_runtime;
	services_begin_walk(walk);
	close_unloaded(runtimes, walk);
	walk_stack(&walk->native);
	for (size_t i = 0; i < RUNTIME_COUNT; i++) {
		if (!runtimes->open[i].state || !interpreters[i]->merge)
			continue;
		walk->lang = interpreters[i]->lang;
		services_begin_merge(walk);
		interpreters[i]->merge(runtimes->open[i].state, walk);
		services_end_merge(walk);
	}
	services_end_walk(walk);
	if (walk->word_count && interpreter_is_proving(walk))
		hold_back_rare_proof(runtimes, walk->native.proof);
}
