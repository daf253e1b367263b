/* Prints what the compiled tables claim: lines of ARCH, a C expression and its value. */
#include <inttypes.h>
#include <stdio.h>

#include "event/layout.h"

static void dump_constants(enum arch arch)
{
	for (enum set_id id = 0; id < SET_COUNT; id++) {
		const struct constant_set *set = constant_set(id);

		for (size_t i = 0; i < set->count; i++) {
			const struct constant *constant = &set->constants[i];

			if (constant->name && constant_matches(constant, arch, constant->value))
				printf("%s\t%s\t%" PRIu64 "\n", arch_name(arch), constant->name,
				       constant->value);
		}
	}
	for (int error = 0; error < 512; error++)
		if (errno_name(error))
			printf("%s\t%s\t%d\n", arch_name(arch), errno_name(error), error);
	for (int signal = 1; signal <= 32; signal++)
		printf("%s\t%s\t%d\n", arch_name(arch), signal_name(signal), signal);
}

static void dump_layout(const struct layout *layout, enum arch arch)
{
	const char *name = arch_name(arch);

	if (!layout->type || !layout->sizes[arch])
		return;
	printf("%s\tsizeof(%s)\t%d\n", name, layout->type, layout->sizes[arch]);
	for (const struct field *field = layout->fields; field < layout->fields + layout->count;
	     field++) {
		if (!field->name[0]) {
			printf("%s\tsizeof(%s)\t%d\n", name, layout->type,
			       field->places[arch].size);
			continue;
		}
		printf("%s\t__builtin_offsetof(%s, %s)\t%d\n", name, layout->type, field->name,
		       field->places[arch].offset);
		printf("%s\tsizeof(((%s *)0)->%s)\t%d\n", name, layout->type, field->name,
		       field->places[arch].size);
	}
}

int main(void)
{
	for (enum arch arch = 0; arch < ARCH_COUNT; arch++) {
		for (enum call_id id = 0; id < CALL_COUNT; id++)
			printf("%s\t__NR_%s\t%d\n", arch_name(arch), call_by_id(id)->name,
			       call_number(call_by_id(id), arch));
		dump_constants(arch);
		for (enum layout_id id = 0; id < LAYOUT_COUNT; id++)
			dump_layout(layout_by_id(id), arch);
	}
	return 0;
}
