#include "unwind/interpreters/hotspot_objects.h"

enum {
	MAX_FLAGS = 4096,
	MAX_OBJECT_SIZE = 256,
	MAX_STRING = 8192,
	MARK_SIZE = 8,		  /* the word with which every object begins */
	COMPACT_KLASS_SHIFT = 42, /* where a compact header has the class in that word */
	COLOR_SHIFT = 12,
};

void hotspot_objects_init(struct hotspot_objects *objects, struct hotspot_vm *vm)
{
	bool zgc = false, generational = vm->version >= 24;
	const struct {
		const char *name;
		bool *value;
	} options[] = {
		{"UseCompressedOops", &objects->narrow_references},
		{"UseCompressedClassPointers", &objects->narrow_klasses},
		{"UseCompactObjectHeaders", &objects->compact_headers},
		{"UseZGC", &zgc},
		{"ZGenerational", &generational},
	};
	uint64_t flag = hotspot_static(vm, VM_FLAGS);
	uint64_t count = hotspot_static(vm, VM_FLAG_COUNT);
	char name[32];

	for (size_t i = 0; i < count && i < MAX_FLAGS; i++, flag += vm->layout[JVM_FLAG_SIZE]) {
		uint64_t address = hotspot_get(vm, flag, JVM_FLAG_ADDRESS);

		if (!interpreter_string(vm->walk, hotspot_get(vm, flag, JVM_FLAG_NAME), name,
					sizeof(name)))
			continue;
		for (size_t k = 0; k < ARRAY_SIZE(options); k++)
			if (strcmp(name, options[k].name) == 0)
				*options[k].value = hotspot_integer(vm, address, 1);
	}
	objects->colored_references = zgc && generational;
	objects->known = true;
}

/* Generational ZGC keeps an address above the highest of four color bits, of which one is set. */
static uint64_t without_color(const struct hotspot_objects *objects, uint64_t reference)
{
	unsigned color = reference >> COLOR_SHIFT & 0xf;

	if (!objects->colored_references)
		return reference;
	return color ? reference >> (COLOR_SHIFT + 1 + __builtin_ctz(color)) : 0;
}

static uint64_t widen(struct hotspot_vm *vm, uint64_t narrow, enum hotspot_field base,
		      enum hotspot_field shift)
{
	return narrow ? hotspot_static(vm, base) + (narrow << hotspot_static(vm, shift) % 64) : 0;
}

static size_t header_size(const struct hotspot_objects *objects)
{
	return MARK_SIZE + (objects->compact_headers ? 0 : objects->narrow_klasses ? 4 : 8);
}

/* What may be no object at all is no failure. */
static uint64_t klass_of(const struct hotspot_objects *objects, struct hotspot_vm *vm,
			 uint64_t object)
{
	uint64_t header[2];

	if (!object || object % MARK_SIZE ||
	    !interpreter_read(vm->walk, object, header, header_size(objects)))
		return 0;
	if (objects->compact_headers)
		return widen(vm, header[0] >> COMPACT_KLASS_SHIFT, VM_KLASS_BASE, VM_KLASS_SHIFT);
	if (objects->narrow_klasses)
		return widen(vm, (uint32_t)header[1], VM_KLASS_BASE, VM_KLASS_SHIFT);
	return header[1];
}

uint64_t hotspot_object_of_handle(const struct hotspot_objects *objects, struct hotspot_vm *vm,
				  uint64_t handle)
{
	return handle ? without_color(objects, hotspot_integer(vm, handle, sizeof(handle))) : 0;
}

bool hotspot_object_is(const struct hotspot_objects *objects, struct hotspot_vm *vm,
		       uint64_t object, const char *class_name)
{
	uint64_t klass = klass_of(objects, vm, object);

	return klass && hotspot_klass_is(vm, klass, class_name);
}

uint64_t hotspot_object_member(const struct hotspot_objects *objects, struct hotspot_vm *vm,
			       uint64_t object, const char *class_name)
{
	uint64_t klass = klass_of(objects, vm, object);
	/* For a class that is no array, this is the size of an instance, and flags below it. */
	uint64_t size = klass ? hotspot_get(vm, klass, KLASS_LAYOUT) & ~UINT64_C(7) : 0;
	size_t width = objects->narrow_references ? 4 : 8;

	for (size_t at = roundup(header_size(objects), width); at < size && at < MAX_OBJECT_SIZE;
	     at += width) {
		uint64_t value = hotspot_integer(vm, object + at, width);
		uint64_t member = objects->narrow_references
					  ? widen(vm, value, VM_OOP_BASE, VM_OOP_SHIFT)
					  : without_color(objects, value);

		if (hotspot_object_is(objects, vm, member, class_name))
			return member;
	}
	return 0;
}

char *hotspot_object_string(const struct hotspot_objects *objects, struct hotspot_vm *vm,
			    uint64_t string)
{
	uint64_t array = hotspot_object_member(objects, vm, string, "[B");

	if (!array)
		return NULL;

	size_t length = hotspot_integer(vm, array + header_size(objects), sizeof(int32_t));
	/* For an array, the third byte says where the elements begin. */
	uint8_t start =
		(uint8_t)(hotspot_get(vm, klass_of(objects, vm, array), KLASS_LAYOUT) >> 16);

	if (length > MAX_STRING)
		return NULL;

	AUTO_FREE char *text = xcalloc(length + 1, 1);

	hotspot_read(vm, array + start, text, length);
	return vm->failed ? NULL : TAKE(text);
}
