/*
 * Reads Java objects. The collector may move one meanwhile, so each is checked by its class's name,
 * and nothing that a line depends on may come from here. 0 stands for no object.
 */
#pragma once

#include "unwind/interpreters/hotspot_vm.h"

/* How the virtual machine's options have objects laid out. Zero-initialise. */
struct hotspot_objects {
	bool known;
	bool narrow_references, narrow_klasses, compact_headers, colored_references;
};

void hotspot_objects_init(struct hotspot_objects *objects, struct hotspot_vm *vm);

/* The object that an OopHandle with this value keeps alive. */
uint64_t hotspot_object_of_handle(const struct hotspot_objects *objects, struct hotspot_vm *vm,
				  uint64_t handle);
bool hotspot_object_is(const struct hotspot_objects *objects, struct hotspot_vm *vm,
		       uint64_t object, const char *class_name);
/* The first object of this class that a field refers to. Fields' offsets are not exported. */
uint64_t hotspot_object_member(const struct hotspot_objects *objects, struct hotspot_vm *vm,
			       uint64_t object, const char *class_name);
/* The bytes of a java.lang.String, which the caller frees; or NULL. */
char *hotspot_object_string(const struct hotspot_objects *objects, struct hotspot_vm *vm,
			    uint64_t string);
