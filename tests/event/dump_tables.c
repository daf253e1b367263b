/*
 * Prints what the compiled tables claim: lines of ARCH, a C expression and its value.
 * With an argument, prints instead what a trace's bytes depend on.
 */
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

static void dump_stored_arg(const struct call_arg *arg)
{
	printf(" %s:%s", arg->name, arg_kind_name(arg->kind));
	if (arg->kind == ARG_STRUCT || arg->kind == ARG_ARRAY)
		printf(":%s", layout_by_id(arg->detail)->name);
}

static void dump_stored(void)
{
	for (enum call_id id = 0; id < CALL_COUNT; id++) {
		const struct call *row = call_by_id(id);

		printf("call %s", row->name);
		for (size_t i = 0; i < row->arg_count; i++)
			dump_stored_arg(&row->args[i]);
		putchar('\n');
	}
	for (enum layout_id id = 0; id < LAYOUT_COUNT; id++) {
		const struct layout *layout = layout_by_id(id);

		printf("struct %s", layout->name);
		for (size_t i = 0; i < layout->count; i++)
			printf(" %s:%s", layout->fields[i].name,
			       arg_kind_name(layout->fields[i].kind));
		putchar('\n');
	}
}

int main(int argc, UNUSED char **argv)
{
	if (argc > 1) {
		dump_stored();
		return 0;
	}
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
