#include "unwind/interpreters/hotspot_method.h"

enum {
	HAS_LINE_TABLE = 1,
	MAX_LINE_TABLE = 1 << 19, /* 65,535 entries of 7 bytes */
	MAX_CACHE_BYTES = 32 << 20,
};

static void free_method(struct hotspot_method *method)
{
	text_unref(method->func);
	text_unref(method->file);
	free(method->lines);
	free(method->words.items);
	free(method);
}

static char *pool_symbol(struct hotspot_vm *vm, uint64_t pool, uint64_t index)
{
	uint64_t slot = pool + vm->layout[POOL_SIZE] + index * sizeof(slot);

	return hotspot_symbol(vm, hotspot_integer(vm, slot, sizeof(slot)));
}

/* A ConstMethod is followed by the bytecodes, the line table, and other tables. */
static void read_code(struct hotspot_method *method, struct hotspot_vm *vm, uint64_t constant)
{
	uint64_t end = constant + hotspot_get(vm, constant, CONST_METHOD_WORDS) * sizeof(uint64_t);
	bool has_lines = hotspot_get(vm, constant, CONST_METHOD_FLAGS) & HAS_LINE_TABLE;

	method->code = constant + vm->layout[CONST_METHOD_SIZE];
	method->code_size = (uint32_t)hotspot_get(vm, constant, CONST_METHOD_CODE_SIZE);

	uint64_t start = method->code + method->code_size;

	if (!has_lines || end <= start)
		return;

	size_t room = MIN(end - start, (uint64_t)MAX_LINE_TABLE);
	AUTO_FREE uint8_t *bytes = xmalloc(room);

	if (!interpreter_read(vm->walk, start, bytes, room)) {
		vm->failed = true;
		return;
	}
	/* Read again, so that only the line table is logged. */
	method->lines_size = hotspot_line_table_size(cursor_over(bytes, room), vm->coding);
	method->lines = xmalloc(method->lines_size + 1);
	hotspot_read(vm, start, method->lines, method->lines_size);
}

/* Of "a/b/C", "run" and "C.java", makes "a.b.C.run" and "a/b/C.java". */
static void set_names(struct hotspot_method *method, const char *class_name, const char *name,
		      const char *source)
{
	const char *slash = strrchr(class_name, '/');
	/* A hidden class's name ends with its address, which differs from run to run. */
	const char *suffix = strstr(class_name, "+0x");
	int length = (int)(suffix ? (size_t)(suffix - class_name) : strlen(class_name));
	AUTO_FREE char *func = xasprintf("%.*s.%s", length, class_name, name);

	for (char *next = func; (next = strchr(next, '/'));)
		*next = '.';
	method->func = text_from(func);
	if (source) {
		AUTO_FREE char *file = xasprintf(
			"%.*s%s", slash ? (int)(slash + 1 - class_name) : 0, class_name, source);

		method->file = text_from(file);
	}
}

/* Each pointer is read before what it points to, which is the order that a proof needs. */
static struct hotspot_method *read_method(struct hotspot_methods *methods, struct hotspot_vm *vm,
					  uint64_t address)
{
	struct hotspot_method *method = NEW(struct hotspot_method);

	method->address = address;
	method->is_archived = address >= hotspot_static(vm, VM_ARCHIVE_START) &&
			      address < hotspot_static(vm, VM_ARCHIVE_END);
	vm->log = &method->words;

	uint64_t constant = hotspot_get(vm, address, METHOD_CONST);

	read_code(method, vm, constant);

	uint64_t pool = hotspot_get(vm, constant, CONST_METHOD_POOL);
	AUTO_FREE char *name = pool_symbol(vm, pool, hotspot_get(vm, constant, CONST_METHOD_NAME));
	uint64_t source_index = hotspot_get(vm, pool, POOL_SOURCE_FILE);
	AUTO_FREE char *source = source_index ? pool_symbol(vm, pool, source_index) : NULL;
	uint64_t klass = hotspot_get(vm, pool, POOL_KLASS);
	AUTO_FREE char *class_name = hotspot_symbol(vm, hotspot_get(vm, klass, KLASS_NAME));

	vm->log = NULL;
	if (vm->failed || !*name || !*class_name) {
		free_method(method);
		return NULL;
	}
	set_names(method, class_name, name, source);
	method->origin = hotspot_origin_of(&methods->origins, vm, klass, class_name);
	return method;
}

/*
 * A Method is freed when its class is unloaded, or redefined by an agent. HotSpot notes for good
 * that some agent may redefine classes, so until then one word vouches for most methods.
 */
static bool is_never_freed(const struct hotspot_method *method, struct hotspot_vm *vm, bool prove)
{
	if (method->is_archived)
		return true;
	if (!method->origin.stays_loaded || hotspot_static(vm, VM_CAN_REDEFINE) || vm->failed)
		return false;
	if (prove)
		interpreter_prove_bytes(vm->walk, vm->layout[VM_CAN_REDEFINE], 1);
	return true;
}

static void forget_all(struct hotspot_methods *methods)
{
	HASH_RELEASE(methods->table, free_method);
	methods->bytes = 0;
}

const struct hotspot_method *hotspot_method_at(struct hotspot_methods *methods,
					       struct hotspot_vm *vm, uint64_t address, bool prove)
{
	struct hotspot_method *method;

	if (methods->bytes > MAX_CACHE_BYTES)
		forget_all(methods);
	HASH_FIND(hh, methods->table, &address, sizeof(address), method);
	if (method && !is_never_freed(method, vm, false) &&
	    !hotspot_words_hold(vm, &method->words)) {
		HASH_DEL(methods->table, method);
		free_method(TAKE(method));
	}
	if (!method) {
		method = read_method(methods, vm, address);
		if (!method)
			return NULL;
		HASH_ADD(hh, methods->table, address, sizeof(address), method);
		/* The words cover the names and the lines, which are kept besides. */
		methods->bytes +=
			sizeof(*method) + 2 * method->words.count * sizeof(*method->words.items);
	}
	if (prove && !is_never_freed(method, vm, true))
		hotspot_words_prove(vm, &method->words);
	return method;
}

struct frame hotspot_method_frame(const struct hotspot_method *method, const struct hotspot_vm *vm,
				  uint64_t bci)
{
	struct frame frame = {
		.func = method->func, .file = method->file, .flags = method->origin.flags};

	if (bci < method->code_size)
		frame.line = hotspot_parse_line(cursor_over(method->lines, method->lines_size),
						vm->coding, (uint32_t)bci);
	return frame;
}

void hotspot_methods_deinit(struct hotspot_methods *methods)
{
	forget_all(methods);
	hotspot_origins_deinit(&methods->origins);
}
