/* Reads a HotSpot virtual machine's C++ objects, by the layouts that it exports for debuggers. */
#pragma once

#include "unwind/interpreters/hotspot_streams.h"
#include "unwind/interpreters/interpreter.h"

enum hotspot_field {
#define FIELD(id, ...) id,
#define SIZE(id, ...) id,
#include "unwind/interpreters/hotspot_fields.def"
#undef FIELD
#undef SIZE
	HOTSPOT_FIELD_COUNT
};

/* The words that some reads covered, in the order of the reads. Zero-initialise. */
struct hotspot_words {
	struct {
		uint64_t address, value;
	} * items;
	size_t count, capacity;
};

/*
 * As with a cursor, a read that fails yields zero and sets `failed`, so a caller may check once.
 * Whoever starts a series of reads clears it.
 */
struct hotspot_vm {
	struct interpreter_walk *walk; /* the current one */
	bool failed;
	struct hotspot_words *log; /* if not NULL, reads are added to it */

	uint32_t version;
	enum hotspot_coding coding;
	bool has_split_nmethods; /* compiled code keeps its tables outside the code cache */
	uint64_t layout[HOTSPOT_FIELD_COUNT];
};

/* Reads the layouts. False for a version that iotrace does not know; `version` may then be 0. */
bool hotspot_vm_init(struct hotspot_vm *vm, const struct loaded_module *libjvm);

void hotspot_read(struct hotspot_vm *vm, uint64_t address, void *buffer, size_t size);
uint64_t hotspot_integer(struct hotspot_vm *vm, uint64_t address, size_t width);
uint64_t hotspot_get(struct hotspot_vm *vm, uint64_t object, enum hotspot_field field);
uint64_t hotspot_static(struct hotspot_vm *vm, enum hotspot_field field);
/* The text of a Symbol, which the caller frees. Empty after a failure. */
char *hotspot_symbol(struct hotspot_vm *vm, uint64_t symbol) NEVER_NULL;
/* Whether a Klass has this name, as "java/lang/String". False, and no failure, for no Klass. */
bool hotspot_klass_is(struct hotspot_vm *vm, uint64_t klass, const char *name);

/* Whether memory still holds these words. */
bool hotspot_words_hold(struct hotspot_vm *vm, const struct hotspot_words *words);
void hotspot_words_prove(struct hotspot_vm *vm, const struct hotspot_words *words);
