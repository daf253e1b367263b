#include "unwind/interpreters/hotspot_vm.h"

#include <stdio.h>

enum { MAX_TABLE_ROWS = 8192, MAX_NAME = 128, WORD = sizeof(uint64_t) };

enum versions { UNTIL_21 = 1, FROM_25 = 2, ALL = UNTIL_21 | FROM_25 };

static const struct {
	enum versions versions;
	uint8_t width;
	const char *names[2];
} wanted[] = {
#define FIELD(id, versions, width, ...) [id] = {versions, width, {__VA_ARGS__}},
#define SIZE(id, name) [id] = {ALL, 0, {name}},
#include "unwind/interpreters/hotspot_fields.def"
#undef FIELD
#undef SIZE
};

static void log_words(struct hotspot_vm *vm, uint64_t start, size_t size)
{
	struct hotspot_words *log = vm->log;

	for (uint64_t at = start - start % WORD; at < start + size && !vm->failed; at += WORD) {
		if (log->count && log->items[log->count - 1].address == at)
			continue;
		GROW(log->items, log->capacity, log->count + 1);
		log->items[log->count].address = at;
		vm->failed =
			!interpreter_integer(vm->walk, at, WORD, &log->items[log->count++].value);
	}
}

void hotspot_read(struct hotspot_vm *vm, uint64_t address, void *buffer, size_t size)
{
	if (vm->failed || !interpreter_read(vm->walk, address, buffer, size)) {
		vm->failed = true;
		memset(buffer, 0, size);
	} else if (vm->log) {
		log_words(vm, address, size);
	}
}

uint64_t hotspot_integer(struct hotspot_vm *vm, uint64_t address, size_t width)
{
	uint64_t value = 0;

	hotspot_read(vm, address, &value, width);
	return value;
}

uint64_t hotspot_get(struct hotspot_vm *vm, uint64_t object, enum hotspot_field field)
{
	return hotspot_integer(vm, object + vm->layout[field], wanted[field].width);
}

uint64_t hotspot_static(struct hotspot_vm *vm, enum hotspot_field field)
{
	return hotspot_get(vm, 0, field);
}

char *hotspot_symbol(struct hotspot_vm *vm, uint64_t symbol)
{
	size_t length = hotspot_get(vm, symbol, SYMBOL_LENGTH);
	char *text = xcalloc(length + 1, 1);

	hotspot_read(vm, symbol + vm->layout[SYMBOL_BODY], text, length);
	return text;
}

bool hotspot_klass_is(struct hotspot_vm *vm, uint64_t klass, const char *name)
{
	if (vm->failed)
		return false;

	uint64_t symbol = hotspot_get(vm, klass, KLASS_NAME);
	bool is_as_long = hotspot_get(vm, symbol, SYMBOL_LENGTH) == strlen(name);
	AUTO_FREE char *text = is_as_long ? hotspot_symbol(vm, symbol) : NULL;

	vm->failed = false;
	return text && strcmp(text, name) == 0;
}

bool hotspot_words_hold(struct hotspot_vm *vm, const struct hotspot_words *words)
{
	uint64_t value;

	for (size_t i = 0; i < words->count; i++)
		if (!interpreter_integer(vm->walk, words->items[i].address, WORD, &value) ||
		    value != words->items[i].value)
			return false;
	return true;
}

void hotspot_words_prove(struct hotspot_vm *vm, const struct hotspot_words *words)
{
	for (size_t i = 0; i < words->count && interpreter_is_proving(vm->walk); i++)
		interpreter_word(vm->walk, words->items[i].address, NULL);
}

/* The tables that describe the types are described in turn by exported variables. */
static uint64_t variable(struct hotspot_vm *vm, const struct loaded_module *libjvm,
			 const char *name)
{
	return hotspot_integer(vm, interpreter_exported(libjvm, name), WORD);
}

/* False at the null pointer that ends a table. */
static bool read_name(struct hotspot_vm *vm, uint64_t pointer, char name[MAX_NAME])
{
	uint64_t address = hotspot_integer(vm, pointer, WORD);

	if (address && !interpreter_string(vm->walk, address, name, MAX_NAME))
		name[0] = '\0';
	return address;
}

static void offer(struct hotspot_vm *vm, bool *found, const char *name, uint64_t value)
{
	for (size_t id = 0; id < HOTSPOT_FIELD_COUNT; id++) {
		const char *const *names = wanted[id].names;

		if (strcmp(name, names[0]) == 0 || (names[1] && strcmp(name, names[1]) == 0)) {
			vm->layout[id] = value;
			found[id] = true;
		}
	}
}

static void read_fields(struct hotspot_vm *vm, const struct loaded_module *libjvm, bool *found)
{
	uint64_t row = variable(vm, libjvm, "gHotSpotVMStructs");
	uint64_t stride = variable(vm, libjvm, "gHotSpotVMStructEntryArrayStride");
	uint64_t type_at = variable(vm, libjvm, "gHotSpotVMStructEntryTypeNameOffset");
	uint64_t field_at = variable(vm, libjvm, "gHotSpotVMStructEntryFieldNameOffset");
	uint64_t is_static_at = variable(vm, libjvm, "gHotSpotVMStructEntryIsStaticOffset");
	uint64_t offset_at = variable(vm, libjvm, "gHotSpotVMStructEntryOffsetOffset");
	uint64_t address_at = variable(vm, libjvm, "gHotSpotVMStructEntryAddressOffset");
	char type[MAX_NAME], field[MAX_NAME], name[2 * MAX_NAME + 2];

	for (size_t i = 0; i < MAX_TABLE_ROWS && read_name(vm, row + type_at, type) &&
			   read_name(vm, row + field_at, field);
	     i++, row += stride) {
		bool is_static = hotspot_integer(vm, row + is_static_at, sizeof(int32_t));

		snprintf(name, sizeof(name), "%s::%s", type, field);
		offer(vm, found, name,
		      hotspot_integer(vm, row + (is_static ? address_at : offset_at), WORD));
	}
}

static void read_sizes(struct hotspot_vm *vm, const struct loaded_module *libjvm, bool *found)
{
	uint64_t row = variable(vm, libjvm, "gHotSpotVMTypes");
	uint64_t stride = variable(vm, libjvm, "gHotSpotVMTypeEntryArrayStride");
	uint64_t type_at = variable(vm, libjvm, "gHotSpotVMTypeEntryTypeNameOffset");
	uint64_t size_at = variable(vm, libjvm, "gHotSpotVMTypeEntrySizeOffset");
	char type[MAX_NAME];

	for (size_t i = 0; i < MAX_TABLE_ROWS && read_name(vm, row + type_at, type);
	     i++, row += stride)
		offer(vm, found, type, hotspot_integer(vm, row + size_at, WORD));
}

/*
 * The tables do not tell everything: not the slots of an interpreted frame, nor how numbers are
 * compressed. So only the versions that are tested are taken.
 */
bool hotspot_vm_init(struct hotspot_vm *vm, const struct loaded_module *libjvm)
{
	bool found[HOTSPOT_FIELD_COUNT] = {0};

	read_fields(vm, libjvm, found);
	read_sizes(vm, libjvm, found);
	vm->version = (uint32_t)hotspot_static(vm, VM_MAJOR_VERSION);
	vm->coding = vm->version >= 20 ? HOTSPOT_NO_ZERO_BYTES : HOTSPOT_PLAIN_BYTES;
	vm->has_split_nmethods = vm->version >= 25;
	for (size_t id = 0; id < HOTSPOT_FIELD_COUNT; id++)
		if (!found[id] &&
		    wanted[id].versions & (vm->has_split_nmethods ? FROM_25 : UNTIL_21))
			return false;
	return vm->version == 17 || vm->version == 21 || vm->version == 25;
}
