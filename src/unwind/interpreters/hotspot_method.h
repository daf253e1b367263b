/* Java methods' names, files and lines, cached by the address of HotSpot's Method. */
#pragma once

#include "base/hash.h"
#include "unwind/interpreters/hotspot_origin.h"

struct hotspot_method {
	uint64_t address;
	struct text *func, *file;
	struct hotspot_origin origin;
	uint64_t code;	    /* where its bytecodes are */
	uint32_t code_size; /* 0 for a native method */
	uint8_t *lines;
	size_t lines_size;
	bool is_archived;	    /* in the class data sharing archive, where nothing is freed */
	struct hotspot_words words; /* all that the names and lines were made from */
	UT_hash_handle hh;
};

/* Zero-initialise. */
struct hotspot_methods {
	struct hotspot_method *table;
	size_t bytes; /* that the table holds, roughly */
	struct hotspot_origins origins;
};

/*
 * The method that is at this address now, or NULL. It is borrowed until the next call. With
 * `prove`, the proof gets what shows that no other method has taken its place.
 */
const struct hotspot_method *hotspot_method_at(struct hotspot_methods *methods,
					       struct hotspot_vm *vm, uint64_t address, bool prove);
/* Its frame at a bytecode, with borrowed texts. Beyond the bytecodes, there is no line. */
struct frame hotspot_method_frame(const struct hotspot_method *method, const struct hotspot_vm *vm,
				  uint64_t bci);
void hotspot_methods_deinit(struct hotspot_methods *methods);
