#include "unwind/interpreters/hotspot_code.h"

#include "base/match.h"

enum {
	MAX_HEAPS = 8,
	MAX_HOPS = 4096,
	FREE_SEGMENT = 0xff,
	MAX_FRAME_WORDS = 1 << 20,
	MAX_CACHED_FRAMES = 1 << 18,
	WORD = sizeof(uint64_t),
};

/* Where the parts of a compiled method (an nmethod) are. */
struct nmethod_parts {
	uint64_t code;
	uint64_t pcs, pcs_end;		 /* a PcDesc for each call, by rising address */
	uint64_t scopes, scopes_end;	 /* to which those refer */
	uint64_t metadata, metadata_end; /* the Methods to which the scopes refer */
	uint64_t deopt_handlers[2];
};

/* A code heap has a byte for each segment, which says how far back to look for its block's start.
 */
static uint64_t find_block_in(struct hotspot_vm *vm, uint64_t heap, uint64_t address)
{
	uint64_t memory = heap + vm->layout[HEAP_MEMORY];
	uint64_t low = hotspot_get(vm, memory, SPACE_LOW);

	if (address < low || address >= hotspot_get(vm, memory, SPACE_HIGH))
		return 0;

	uint64_t map = hotspot_get(vm, heap + vm->layout[HEAP_SEGMENT_MAP], SPACE_LOW);
	unsigned shift = hotspot_get(vm, heap, HEAP_SEGMENT_SHIFT) % 64;
	uint64_t segment = (address - low) >> shift;

	for (size_t i = 0; i < MAX_HOPS; i++) {
		uint64_t hop = hotspot_integer(vm, map + segment, 1);

		if (hop == FREE_SEGMENT || hop > segment)
			return 0;
		if (!hop)
			return low + (segment << shift);
		segment -= hop;
	}
	return 0;
}

static uint64_t find_block(struct hotspot_vm *vm, uint64_t address)
{
	uint64_t list = hotspot_static(vm, VM_CODE_HEAPS);
	uint64_t count = hotspot_get(vm, list, GROWABLE_LENGTH);
	uint64_t heaps = hotspot_get(vm, list, GROWABLE_DATA);
	uint64_t block = 0;

	for (size_t i = 0; i < count && i < MAX_HEAPS && !block; i++)
		block = find_block_in(vm, hotspot_integer(vm, heaps + i * WORD, WORD), address);
	return block;
}

static struct nmethod_parts find_parts(struct hotspot_vm *vm, uint64_t blob)
{
	uint64_t pcs_offset = hotspot_get(vm, blob, NMETHOD_PCS_OFFSET);

	if (!vm->has_split_nmethods) {
		uint64_t scopes = hotspot_get(vm, blob, NMETHOD_SCOPES);

		return (struct nmethod_parts){
			.code = hotspot_get(vm, blob, BLOB_CODE),
			.pcs = blob + pcs_offset,
			.pcs_end = blob + hotspot_get(vm, blob, NMETHOD_PCS_END_OFFSET),
			.scopes = scopes,
			.scopes_end = blob + pcs_offset,
			.metadata = blob + hotspot_get(vm, blob, NMETHOD_METADATA_OFFSET),
			.metadata_end = scopes,
			.deopt_handlers = {hotspot_get(vm, blob, NMETHOD_DEOPT),
					   hotspot_get(vm, blob, NMETHOD_DEOPT_MH)},
		};
	}

	uint64_t immutable = hotspot_get(vm, blob, NMETHOD_IMMUTABLE);
	uint64_t mutable = hotspot_get(vm, blob, BLOB_MUTABLE);
	uint64_t scopes = immutable + hotspot_get(vm, blob, NMETHOD_SCOPES_OFFSET);

	return (struct nmethod_parts){
		.code = blob + hotspot_get(vm, blob, BLOB_CODE_OFFSET),
		.pcs = immutable + pcs_offset,
		.pcs_end = scopes,
		.scopes = scopes,
		.scopes_end = immutable + hotspot_get(vm, blob, NMETHOD_IMMUTABLE_SIZE),
		.metadata = mutable + hotspot_get(vm, blob, BLOB_RELOCATION_SIZE),
		.metadata_end = mutable + hotspot_get(vm, blob, BLOB_MUTABLE_SIZE),
		.deopt_handlers = {blob + hotspot_get(vm, blob, NMETHOD_DEOPT_OFFSET),
				   blob + hotspot_get(vm, blob, NMETHOD_DEOPT_MH_OFFSET)},
	};
}

/* The offset of the innermost scope at exactly this address, or 0. A near one may be another line.
 */
static uint32_t find_scope(struct hotspot_vm *vm, const struct nmethod_parts *parts,
			   uint64_t address)
{
	uint64_t size = vm->layout[PC_DESC_SIZE];
	uint64_t low = 0;
	uint64_t high =
		size && parts->pcs < parts->pcs_end ? (parts->pcs_end - parts->pcs) / size : 0;
	int64_t wanted = (int64_t)(address - parts->code);

	while (low < high) {
		uint64_t middle = low + (high - low) / 2;
		uint64_t entry = parts->pcs + middle * size;
		int64_t offset = (int32_t)hotspot_get(vm, entry, PC_DESC_OFFSET);

		if (offset == wanted)
			return (uint32_t)hotspot_get(vm, entry, PC_DESC_SCOPE);
		if (offset < wanted)
			low = middle + 1;
		else
			high = middle;
	}
	return 0;
}

/* Live compiled code keeps its methods from being freed, so they need no proof of their own. */
static bool add_frame(struct hotspot_return *place, struct hotspot_methods *methods,
		      struct hotspot_vm *vm, uint64_t address, uint64_t bci, uint32_t flags)
{
	const struct hotspot_method *method = hotspot_method_at(methods, vm, address, false);

	if (!method || place->frame_count == STACK_MAX_DEPTH)
		return false;

	struct frame frame = hotspot_method_frame(method, vm, bci);

	frame.flags |= flags | FRAME_JIT;
	GROW(place->frames, place->frame_capacity, place->frame_count + 1);
	frame_copy(&place->frames[place->frame_count++], &frame);
	return true;
}

static bool add_scopes(struct hotspot_return *place, struct hotspot_methods *methods,
		       struct hotspot_vm *vm, const struct nmethod_parts *parts, uint32_t offset)
{
	for (struct hotspot_scope scope; offset; offset = scope.caller) {
		uint8_t bytes[HOTSPOT_SCOPE_BYTES];
		uint64_t start = parts->scopes + offset;

		if (start >= parts->scopes_end)
			return false;

		size_t size = MIN(parts->scopes_end - start, sizeof(bytes));

		hotspot_read(vm, start, bytes, size);
		if (!hotspot_parse_scope(cursor_over(bytes, size), vm->coding, offset, &scope))
			return false;

		uint64_t slot = parts->metadata + (uint64_t)scope.method * WORD;

		if (slot >= parts->metadata_end ||
		    !add_frame(place, methods, vm, hotspot_integer(vm, slot, WORD), scope.bci,
			       scope.caller ? FRAME_INLINED : 0))
			return false;
	}
	return true;
}

static bool read_compiled(struct hotspot_return *place, struct hotspot_methods *methods,
			  struct hotspot_vm *vm, uint64_t blob)
{
	struct nmethod_parts parts = find_parts(vm, blob);

	if (place->address == parts.deopt_handlers[0] ||
	    place->address == parts.deopt_handlers[1]) {
		place->kind = HOTSPOT_REDIRECTED;
		place->true_address_slot = (uint32_t)hotspot_get(vm, blob, NMETHOD_ORIGINAL_PC);
		return place->true_address_slot < place->frame_size;
	}

	uint32_t scope = find_scope(vm, &parts, place->address);

	if (scope)
		return add_scopes(place, methods, vm, &parts, scope);
	place->kind = HOTSPOT_HELPER_CALL;
	return add_frame(place, methods, vm, hotspot_get(vm, blob, NMETHOD_METHOD), UINT64_MAX, 0);
}

static bool read_wrapper(struct hotspot_return *place, struct hotspot_methods *methods,
			 struct hotspot_vm *vm, uint64_t blob)
{
	if (!add_frame(place, methods, vm, hotspot_get(vm, blob, NMETHOD_METHOD), UINT64_MAX, 0))
		return false;
	if (strcmp(place->frames[0].func->data, "jdk.internal.vm.Continuation.enterSpecial") == 0)
		place->kind = HOTSPOT_CONTINUATION;
	return true;
}

/*
 * Freeing a block clears its `used` flag, and no two compilations have one number. So the two tell
 * that this code is still there, even if other code now covers only a part of its block. The code
 * cache never shrinks, so they stay readable.
 */
static bool read_return(struct hotspot_return *place, struct hotspot_methods *methods,
			struct hotspot_vm *vm)
{
	uint64_t block = find_block(vm, place->address);
	uint64_t blob = block + vm->layout[HEAP_BLOCK_SIZE];
	uint64_t frame_words = hotspot_get(vm, blob, BLOB_FRAME_WORDS);
	char name[128];

	if (!block || place->address - blob >= hotspot_get(vm, blob, BLOB_SIZE) ||
	    !interpreter_string(vm->walk, hotspot_get(vm, blob, BLOB_NAME), name, sizeof(name)))
		return false;

	bool is_compiled = strcmp(name, "nmethod") == 0;
	bool is_wrapper = strcmp(name, "native nmethod") == 0;

	vm->log = &place->words;

	bool is_used = hotspot_get(vm, block, HEAP_BLOCK_USED);

	if (is_compiled || is_wrapper) {
		hotspot_get(vm, blob, NMETHOD_COMPILE_ID);
	} else {
		hotspot_get(vm, blob, BLOB_NAME);
		hotspot_get(vm, blob, BLOB_SIZE);
		hotspot_get(vm, blob, BLOB_FRAME_WORDS);
	}
	vm->log = NULL;
	if (!is_used)
		return false;
	place->frame_size = frame_words < MAX_FRAME_WORDS ? (uint32_t)frame_words * WORD : 0;
	if (is_compiled)
		return read_compiled(place, methods, vm, blob);
	if (is_wrapper)
		return read_wrapper(place, methods, vm, blob);
	if (strcmp(name, "DeoptimizationBlob") == 0 || strcmp(name, "UncommonTrapBlob") == 0)
		place->kind = HOTSPOT_DEOPTIMISER;
	else
		place->kind = has_prefix(name, "upcall_stub") ? HOTSPOT_UPCALL : HOTSPOT_STUB;
	return true;
}

static void free_return(struct hotspot_return *place)
{
	for (size_t i = 0; i < place->frame_count; i++)
		frame_deinit(&place->frames[i]);
	free(place->frames);
	free(place->words.items);
	free(place);
}

const struct hotspot_return *hotspot_return_at(struct hotspot_code *code,
					       struct hotspot_methods *methods,
					       struct hotspot_vm *vm, uint64_t address)
{
	struct hotspot_return *place;

	if (code->frame_count > MAX_CACHED_FRAMES)
		hotspot_code_deinit(code);
	HASH_FIND(hh, code->table, &address, sizeof(address), place);
	if (place && !hotspot_words_hold(vm, &place->words)) {
		HASH_DEL(code->table, place);
		code->frame_count -= place->frame_count + 1;
		free_return(TAKE(place));
	}
	if (!place) {
		place = NEW(struct hotspot_return);
		place->address = address;
		if (!read_return(place, methods, vm) || vm->failed) {
			free_return(place);
			return NULL;
		}
		HASH_ADD(hh, code->table, address, sizeof(address), place);
		code->frame_count += place->frame_count + 1;
	}
	hotspot_words_prove(vm, &place->words);
	return place;
}

void hotspot_code_deinit(struct hotspot_code *code)
{
	HASH_RELEASE(code->table, free_return);
	code->frame_count = 0;
}
