/* Tells the program's own classes from the JDK's and from those of the jars that it depends on. */
#pragma once

#include "unwind/interpreters/hotspot_objects.h"

/* Zero-initialise. */
struct hotspot_origins {
	struct hotspot_objects objects;
	char *main_location; /* the URL that the main class came from, once it is known */
	unsigned searches;   /* for that class */
};

struct hotspot_origin {
	uint32_t flags;	   /* FRAME_RUNTIME, FRAME_LIBRARY or 0 */
	bool stays_loaded; /* its loader is one of the JDK's own, which are never collected */
};

/* `name` is as "java/lang/String". A class of unknown origin counts as the program's own. */
struct hotspot_origin hotspot_origin_of(struct hotspot_origins *origins, struct hotspot_vm *vm,
					uint64_t klass, const char *name);
void hotspot_origins_deinit(struct hotspot_origins *origins);
