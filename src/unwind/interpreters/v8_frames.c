#include "unwind/interpreters/v8_frames.h"

#include "base/hash.h"
#include "unwind/interpreters/v8_function.h"
#include "unwind/interpreters/v8_optimized.h"
#include "unwind/module.h"

enum { MAX_FRAMES = 1 << 16 };

/* Stays true when objects move or are freed: nothing else is ever given the same key. */
struct frames_key {
	struct v8_script_key script;
	uint64_t function, tier, compilation;
	int64_t offset;
};

struct v8_known_frames {
	struct frames_key key;
	struct frame *items; /* innermost first */
	size_t count, capacity;
	UT_hash_handle hh;
};

static void add_frame(struct v8_frames *frames, const struct v8_heap *heap, uint64_t shared,
		      int64_t offset, struct v8_known_frames *known)
{
	uint64_t script = v8_shared_script(heap, shared);
	struct frame frame = {.func = v8_shared_name(heap, shared)};

	if (script)
		v8_script_describe(&frames->scripts, heap, script, offset, &frame);
	else
		frame.flags = FRAME_RUNTIME;
	if (known->count)
		known->items[known->count - 1].flags |= FRAME_INLINED;
	GROW(known->items, known->capacity, known->count + 1);
	known->items[known->count++] = frame;
}

static void free_known(struct v8_known_frames *known)
{
	for (size_t i = 0; i < known->count; i++)
		frame_deinit(&known->items[i]);
	free(known->items);
	free(known);
}

static const struct v8_bytecode_sizes *bytecode_sizes(struct v8_frames *frames)
{
	const struct image *image = frames->module->image;

	/* From the end, since constants follow the code. */
	for (size_t i = image->segment_count; !frames->has_sizes && i-- > 0;) {
		const GElf_Phdr *segment = &image->segments[i];

		if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W))
			frames->has_sizes = v8_find_bytecode_sizes(
				image_at(image, segment->p_vaddr), &frames->sizes);
	}
	frames->has_sizes = true;
	return &frames->sizes;
}

static bool find_baseline_bytecode(struct v8_frames *frames, const struct v8_heap *heap,
				   const struct v8_activation *activation, int64_t *offset)
{
	uint64_t array = v8_field(heap, activation->code.object, heap->layout->at.code_positions);
	AUTO_BUFFER struct buffer table = {0};
	AUTO_BUFFER struct buffer bytecodes = {0};

	return v8_read_bytes(heap, array, &table) &&
	       v8_read_bytes(heap, activation->bytecode, &bytecodes) &&
	       v8_find_bytecode(cursor_over(table.data, table.size),
				cursor_over(bytecodes.data, bytecodes.size), bytecode_sizes(frames),
				(uint64_t)activation->offset, offset);
}

static void find_calls(struct v8_frames *frames, const struct v8_heap *heap,
		       const struct v8_activation *activation, struct v8_calls *calls)
{
	const struct v8_code *code = &activation->code;
	int64_t offset = activation->offset;

	if (code->tier == V8_TIER_OPTIMIZED) {
		v8_optimized_calls(heap, code, activation->shared, (uint64_t)offset, calls);
		return;
	}

	bool found = code->tier != V8_TIER_BASELINE ||
		     find_baseline_bytecode(frames, heap, activation, &offset);

	calls->count = 1;
	calls->items[0].shared = activation->shared;
	calls->items[0].position =
		found ? v8_bytecode_position(heap, activation->bytecode, offset) : -1;
}

static void forget_frames(struct v8_frames *frames)
{
	HASH_RELEASE(frames->known, free_known);
	frames->frame_count = 0;
}

static void add_to_walk(const struct v8_heap *heap, const struct v8_known_frames *known)
{
	for (size_t i = 0; i < known->count; i++)
		interpreter_add_frame(heap->walk, &known->items[i]);
}

void v8_frames_add(struct v8_frames *frames, const struct v8_heap *heap,
		   const struct v8_activation *activation)
{
	const struct v8_code *code = &activation->code;
	bool optimized = code->tier == V8_TIER_OPTIMIZED;
	struct frames_key key = {
		v8_script_key(heap, v8_shared_script(heap, activation->shared)),
		v8_shared_number(heap, activation->shared), code->tier,
		optimized ? v8_code_datum(heap, code, heap->layout->at.optimization_id) : 0,
		activation->offset};
	struct v8_known_frames *known;
	struct v8_calls calls;

	HASH_FIND(hh, frames->known, &key, sizeof(key), known);
	if (known) {
		add_to_walk(heap, known);
		return;
	}
	known = NEW(struct v8_known_frames);
	known->key = key;
	find_calls(frames, heap, activation, &calls);
	for (size_t i = 0; i < calls.count; i++)
		add_frame(frames, heap, calls.items[i].shared, calls.items[i].position, known);
	add_to_walk(heap, known);
	/* A line that is unknown now may be known later. */
	if (calls.items[calls.count - 1].position < 0) {
		free_known(known);
		return;
	}
	if (frames->frame_count > MAX_FRAMES)
		forget_frames(frames);
	frames->frame_count += known->count;
	HASH_ADD(hh, frames->known, key, sizeof(key), known);
}

void v8_frames_deinit(struct v8_frames *frames)
{
	forget_frames(frames);
	v8_scripts_deinit(&frames->scripts);
}
