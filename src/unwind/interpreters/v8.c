/*
 * JavaScript frames, from node's V8. They lie on the native stack, in a chain of frame pointers,
 * and their code has no unwind rules: it is either made at run time, or one of the builtins in
 * V8's library, of which the interpreter is one.
 */
#include "base/match.h"
#include "unwind/interpreters/v8_frames.h"
#include "unwind/interpreters/v8_function.h"
#include "unwind/module.h"

enum {
	MAX_MARKER = 128, /* a frame of V8's own has twice the number of its type, not a context */
	POOL_CODE_SIZE = 4096, /* more than all of libuv's threadpool.c */
};

struct v8 {
	struct v8_layout layout;
	bool is_known;
	uint64_t queue_work; /* the address of uv_queue_work, if libuv is linked into node */
	struct text *pool_name;
	struct v8_frames frames;
};

static void *open_v8(struct interpreter_walk *walk, const struct loaded_module *module)
{
	if (!v8_is_in(module))
		return NULL;

	struct v8 *v8 = NEW(struct v8);

	v8->is_known = v8_layout_init(&v8->layout, walk, module);
	v8->queue_work = interpreter_exported(module, "uv_queue_work");
	v8->pool_name = text_from("(asynchronous call on node's thread pool)");
	v8->frames.module = module->module;
	return v8;
}

static void close_v8(void *state)
{
	struct v8 *v8 = state;

	v8_frames_deinit(&v8->frames);
	text_unref(v8->pool_name);
	free(v8);
}

/* False if the frame is not whole. */
static bool read_activation(const struct v8_heap *heap, uint64_t ip, uint64_t fp,
			    struct v8_activation *activation)
{
	enum v8_tier tier = activation->code.tier;
	uint64_t offset = 0;

	activation->shared = v8_function_shared(heap, v8_value_at(heap, fp + V8_FRAME_FUNCTION));
	activation->offset = (int64_t)(ip - activation->code.start);
	if (!activation->shared || tier == V8_TIER_UNKNOWN)
		return false;
	if (tier == V8_TIER_OPTIMIZED) {
		v8_prove_optimized(heap, &activation->code, ip);
		return true;
	}

	uint64_t proved = v8_prove_function(heap, fp);

	if (!v8_shared_script(heap, activation->shared))
		return true;
	activation->bytecode = v8_value_at(heap, fp + V8_FRAME_BYTECODE);
	if (tier == V8_TIER_BASELINE) {
		v8_prove_baseline(heap, &activation->code, proved);
	} else {
		/* It counts from the pointer to the array. */
		interpreter_stack_word(heap->walk, fp + V8_FRAME_BYTECODE_OFFSET, &offset);
		activation->offset =
			(int64_t)v8_integer(offset) - (heap->layout->at.bytecode_data - 1);
	}
	return v8_is_integer(offset) && v8_is(heap, activation->bytecode, V8_BYTECODE_ARRAY);
}

static enum interpreter_step step(void *state, struct interpreter_walk *walk,
				  const struct frame_place *place, struct frame_caller *caller)
{
	struct v8 *v8 = state;
	const struct v8_heap heap = {walk, &v8->layout};
	struct v8_activation activation = {.code.tier = V8_TIER_BUILTIN};
	uint64_t fp;
	uint64_t marker;

	if (!v8->is_known || place->has_rule || place->exact ||
	    (place->module && place->module != v8->frames.module) ||
	    !interpreter_frame_pointer(walk, &fp) || fp % sizeof(fp) || fp < place->sp ||
	    !interpreter_integer(walk, fp + V8_FRAME_MARKER, sizeof(marker), &marker))
		return STEP_NOT_MINE;
	if (v8_is_object(marker)) {
		if (!place->module)
			activation.code = v8_find_code(&heap, place->ip);
		if (!read_activation(&heap, place->ip, fp, &activation)) {
			interpreter_unprovable(walk);
			if (activation.shared)
				interpreter_note(
					walk,
					"a JavaScript frame was half built, or its code was being moved: it is shown as native code");
			return STEP_NOT_MINE;
		}
		v8_frames_add(&v8->frames, &heap, &activation);
	} else if (!place->module || !marker || marker > MAX_MARKER) {
		return STEP_NOT_MINE;
	}
	*caller = (struct frame_caller){.sp = fp + 2 * sizeof(fp), .fp_slot = fp};
	return interpreter_stack_word(walk, fp + sizeof(fp), &caller->ip) ? STEP_DONE : STEP_LOST;
}

/* The pool's function is static, and so has no name in a stripped file. libuv starts no other. */
static bool starts_pool_thread(const struct v8 *v8, const struct frame_place *place)
{
	return has_prefix(last_component(place->module->path->data), "libuv.so") ||
	       (v8->queue_work && place->ip - v8->queue_work + POOL_CODE_SIZE < 2 * POOL_CODE_SIZE);
}

/* A thread of the pool has no JavaScript frames. It gets one that says so. */
static void name_pool_thread(void *state, struct interpreter_walk *walk)
{
	const struct v8 *v8 = state;

	for (size_t i = interpreter_native_count(walk);
	     interpreter_native_is_whole(walk) && i-- > 0;) {
		struct frame_place place = interpreter_native_frame(walk, i);

		if (place.module && place.module->role == ROLE_LIBC)
			continue;
		if (place.module && starts_pool_thread(v8, &place)) {
			interpreter_insert_at(walk, i, false);
			interpreter_add_frame(walk, &(struct frame){.func = v8->pool_name});
		}
		return;
	}
}

const struct interpreter v8_interpreter = {
	.lang = LANGUAGE_JAVASCRIPT,
	.library = "libnode.so",
	.open = open_v8,
	.close = close_v8,
	.step = step,
	.merge = name_pool_thread,
};
