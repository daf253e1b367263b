#include "event/constants.h"

#include "event/row_syntax.h"

enum { X86_64 = 1 << ARCH_X86_64, I386 = 1 << ARCH_I386, AARCH64 = 1 << ARCH_AARCH64 };

/* clang-format off */
#define IS(name_, value_, ...) {.name = #name_, .value = (value_), .mask = UINT64_MAX, __VA_ARGS__}
#define BIT(name_, bits, ...) {.name = #name_, .value = (bits), .mask = (bits), __VA_ARGS__}
#define PART(name_, value_, mask_) {.name = #name_, .value = (value_), .mask = (mask_)}
#define ELSE(...) {WITH(__VA_ARGS__)}
/* clang-format on */
#define ON(arches) .absent = (uint8_t) ~(arches)
#define WITH(...) .variant = (&(const struct variant){__VA_ARGS__})
#define ARG(...) .arg = __VA_ARGS__
#define RETURNS(set) .result_names = SET_##set

#define SET(name, unknown, ...) static const struct constant name##_constants[] = {__VA_ARGS__};
#include "syscalls/constants.def"
#undef SET

static const struct constant_set sets[SET_COUNT] = {
#define SET(name, unknown, ...)                                                                    \
	[SET_##name] = {#name, unknown, name##_constants, ARRAY_SIZE(name##_constants)},
#include "syscalls/constants.def"
#undef SET
};

const struct constant_set *constant_set(enum set_id id)
{
	return &sets[id < SET_COUNT ? id : SET_NONE];
}

const char *constant_name(enum set_id id, enum arch arch, uint64_t value)
{
	const struct constant_set *set = constant_set(id);

	for (size_t i = 0; i < set->count; i++)
		if (constant_matches(&set->constants[i], arch, value))
			return set->constants[i].name;
	return NULL;
}

const struct variant *constant_variant(enum set_id id, enum arch arch, uint64_t value)
{
	static const struct variant address = {.arg = ADDRESS(arg)};
	const struct constant_set *set = constant_set(id);

	for (size_t i = 0; i < set->count; i++)
		if (set->constants[i].variant && constant_matches(&set->constants[i], arch, value))
			return set->constants[i].variant;
	return &address;
}
