/*
 * Shared libraries that are loaded only by the runs that use them. Linked as usual, they
 * would make every start a third longer.
 *
 * LATE_LIBRARY defines each listed function as a jump through a pointer, so callers use the
 * library's own header, and the linker drops the library. A function that is missing from
 * the list brings the library back, and costs only time.
 */
#pragma once

#include "base/util.h"

struct late_function {
	const char *name;
	void **address;
};

struct library {
	const char *const *files; /* up to a NULL; each may need those before it */
	const char *packages;
	const struct late_function *functions; /* up to one without a name */
	bool loaded;
	bool missing; /* it is not looked for again */
};

/* Comes before any call of its functions, and before threads. -1 after printing why. */
int library_load(struct library *library);
/* The same for a library that iotrace can do without. Prints nothing. */
bool library_try(struct library *library);

#ifdef __x86_64__
#define LATE_JUMP(pointer) "endbr64; jmp *" pointer "(%rip)"
#else
#define LATE_JUMP(pointer)                                                                         \
	"hint 34; adrp x16, " pointer "; ldr x16, [x16, :lo12:" pointer "]; br x16"
#endif

/* In two steps, since a name may be a macro. */
#define LATE_STUB(name) LATE_STUB_NAMED(name)
#define LATE_STUB_NAMED(name)                                                                      \
	__attribute__((used, visibility("hidden"))) void *late_##name;                             \
	__asm__(".pushsection .text; .balign 16; .globl " #name "; .hidden " #name                 \
		"; .type " #name ", %function; " #name                                             \
		": " LATE_JUMP("late_" #name) "; .popsection");
#define LATE_ENTRY(name) LATE_ENTRY_NAMED(name)
#define LATE_ENTRY_NAMED(name) {#name, &late_##name},

/* `FUNCTIONS(F)` expands to F(name) for each function. The files come last. */
#ifdef LINKED_STATICALLY
#define LATE_LIBRARY(variable, FUNCTIONS, package_names, ...)                                      \
	struct library variable = {.loaded = true}
#else
#define LATE_LIBRARY(variable, FUNCTIONS, package_names, ...)                                      \
	FUNCTIONS(LATE_STUB)                                                                       \
	struct library variable = {                                                                \
		.files = (const char *const[]){__VA_ARGS__, NULL},                                 \
		.packages = (package_names),                                                       \
		.functions = (const struct late_function[]){FUNCTIONS(LATE_ENTRY){0}},             \
		.loaded = false,                                                                   \
		.missing = false,                                                                  \
	}
#endif
