/* --list and --describe: the call table for people. */
#include <stdio.h>

#include "base/error.h"
#include "base/suggest.h"
#include "event/layout.h"
#include "print/print.h"

enum { LINE_WIDTH = 80, INDENT = 6 };

static int parse_arch(const char *name, enum arch *arch)
{
	*arch = ARCH_NATIVE;
	if (!name)
		return 0;
	for (*arch = 0; *arch < ARCH_COUNT; ++*arch)
		if (strcmp(name, arch_name(*arch)) == 0)
			return 0;
	return fail("unknown architecture '%s': use x86_64, i386 or aarch64", name);
}

static void print_classes(unsigned classes)
{
	static const struct {
		enum call_class bit;
		const char *name;
	} names[] = {
		{CLASS_FILE, "%file"},	     {CLASS_DESC, "%desc"},   {CLASS_NETWORK, "%network"},
		{CLASS_STAT, "%stat"},	     {CLASS_LSTAT, "%lstat"}, {CLASS_FSTAT, "%fstat"},
		{CLASS_PROCESS, "%process"}, {CLASS_READ, "%read"},   {CLASS_WRITE, "%write"},
		{CLASS_OPEN, "%open"},	     {CLASS_CLOSE, "%close"}, {CLASS_SYNC, "%sync"},
		{CLASS_META, "%meta"},	     {CLASS_LOCK, "%lock"},   {CLASS_MAP, "%map"},
		{CLASS_ASYNC, "%async"},     {CLASS_WAIT, "%wait"},
	};
	const char *separator = "";

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (classes & names[i].bit) {
			printf("%s%s", separator, names[i].name);
			separator = ",";
		}
	}
	puts(*separator ? "" : "-");
}

static int compare_names(const void *a, const void *b)
{
	return strcmp((*(const struct call *const *)a)->name,
		      (*(const struct call *const *)b)->name);
}

int print_call_list(const char *arch_text)
{
	const struct call *rows[CALL_COUNT];
	size_t count = 0;
	enum arch arch;

	if (parse_arch(arch_text, &arch) < 0)
		return -1;
	for (enum call_id id = 0; id < CALL_COUNT; id++)
		if (call_number(call_by_id(id), arch) >= 0)
			rows[count++] = call_by_id(id);
	qsort(rows, count, sizeof(rows[0]), compare_names);
	printf("%-24s %6s  %-6s %s\n", "NAME", "NUMBER", "OP", "CLASSES");
	for (size_t i = 0; i < count; i++) {
		printf("%-24s %6d  %-6s ", rows[i]->name, call_number(rows[i], arch),
		       op_name(rows[i]->op));
		print_classes(rows[i]->classes);
	}
	return 0;
}

/* Adds a word to an indented paragraph. *column is 0 before the first. */
static void print_wrapped(const char *word, size_t *column)
{
	if (!*column || *column + 1 + strlen(word) > LINE_WIDTH) {
		printf("\n%*s", INDENT - 1, "");
		*column = INDENT - 1;
	}
	putchar(' ');
	fputs(word, stdout);
	*column += 1 + strlen(word);
}

static void print_constants(const struct constant_set *set, enum arch arch)
{
	size_t column = 0;

	for (size_t i = 0; i < set->count; i++) {
		const struct constant *constant = &set->constants[i];
		char word[LINE_WIDTH];

		if (!constant->name || !constant_matches(constant, arch, constant->value))
			continue;
		snprintf(word, sizeof(word), "%s=%#llx", constant->name,
			 (unsigned long long)constant->value);
		print_wrapped(word, &column);
	}
}

static void print_argument(const struct call *row, size_t index, enum arch arch)
{
	const struct call_arg *arg = &row->args[index];
	bool in = arg->traits & TRAIT_IN;
	bool out = arg->traits & TRAIT_OUT;

	printf("  %-15s %s", arg->name, arg_kind_name(arg->kind));
	if (in || out)
		printf(", %s", in && out ? "in and out" : in ? "in" : "out");
	if (arg->link)
		printf(", %s by %s", arg->kind == ARG_VARIANT ? "chosen" : "sized",
		       row->args[index + arg->link].name);
	if (arg->role)
		printf(", the %s", arg->role == ROLE_SOURCE ? "file acted on" : "destination");
	if (arg->kind == ARG_NAMED)
		print_constants(constant_set(arg->detail), arch);
	if (arg->kind == ARG_STRUCT || arg->kind == ARG_ARRAY) {
		const struct layout *layout = layout_by_id(arg->detail);
		size_t column = 0;

		for (size_t i = 0; i < layout->count && layout->fields[i].name[0]; i++)
			print_wrapped(layout->fields[i].name, &column);
	}
	putchar('\n');
}

static int unknown_call(const char *name)
{
	struct suggestion suggestion = {.typed = name};

	for (enum call_id id = 0; id < CALL_COUNT; id++)
		suggestion_offer(&suggestion, call_by_id(id)->name);
	if (suggestion.best)
		return fail("unknown call '%s': did you mean '%s'?", name, suggestion.best);
	return fail("unknown call '%s': iotrace --list shows them all", name);
}

static void print_numbers(const struct call *row, enum arch first, enum arch last)
{
	printf("number:  ");
	for (enum arch arch = first; arch <= last; arch++) {
		if (call_number(row, arch) < 0)
			printf("none");
		else
			printf("%d", call_number(row, arch));
		printf(" on %s%s", arch_name(arch), arch == last ? "\n" : ", ");
	}
}

int print_call_description(const char *name, const char *arch_text)
{
	static const char *const results[] = {
		[RET_INT] = "a number",	      [RET_BYTES] = "the bytes moved",
		[RET_FD] = "a new fd",	      [RET_OFFSET] = "the new offset",
		[RET_ADDRESS] = "an address", [RET_NONE] = "never",
	};
	const struct call *row = call_by_name(name);
	enum arch arch;

	if (parse_arch(arch_text, &arch) < 0)
		return -1;
	if (!row)
		return unknown_call(name);
	if (arch_text && call_number(row, arch) < 0)
		return fail("%s has no number for %s: leave out --arch to see where it has one",
			    arch_text, name);
	printf("%s(", row->name);
	for (size_t i = 0; i < row->arg_count; i++)
		printf("%s%s", i ? ", " : "", row->args[i].name);
	puts(")");
	print_numbers(row, arch_text ? arch : 0, arch_text ? arch : ARCH_COUNT - 1);
	printf("op:      %s\nreturns: %s\nclasses: ", op_name(row->op), results[row->result]);
	print_classes(row->classes);
	printf("traced:  %s\n", row->classes & (CLASS_CONTROL | CLASS_WAIT)
					? "when -e trace= selects it"
					: "by default");
	for (size_t i = 0; i < row->arg_count; i++)
		print_argument(row, i, arch);
	return 0;
}
