#include "unwind/runtime.h"

#include "base/match.h"
#include "base/units.h"

/* What follows the innermost directory of installed packages in a path, or NULL. */
static const char *within_packages(const char *path)
{
	static const char *const directories[] = {"/site-packages/", "/dist-packages/",
						  "/node_modules/"};
	const char *rest = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(directories); i++)
		for (const char *at; (at = strstr(rest ? rest - 1 : path, directories[i]));)
			rest = at + strlen(directories[i]);
	return rest;
}

/* What follows lib/python3.N/ in a path, or NULL. */
static const char *within_python_library(const char *path)
{
	static const char *const directories[] = {"/lib/python3.", "/lib64/python3."};

	for (size_t i = 0; i < ARRAY_SIZE(directories); i++) {
		const char *rest = strstr(path, directories[i]);

		if (!rest)
			continue;
		rest += strlen(directories[i]);
		rest += strspn(rest, "0123456789t");
		if (*rest == '/')
			return rest + 1;
	}
	return NULL;
}

unsigned runtime_python_flags(const char *file)
{
	if (within_packages(file))
		return FRAME_LIBRARY;
	return has_prefix(file, "<frozen ") || within_python_library(file) ? FRAME_RUNTIME : 0;
}

/* "PACKAGE.FUNCTION", with the package by its top-level name, which is the one that users know. */
struct text *runtime_entry_name(const struct frame *frame)
{
	static const char *const os_path[] = {"genericpath", "posixpath", NULL};
	const char *file = frame->file ? frame->file->data : "";
	const char *package = within_packages(file);

	if (!frame->func)
		return NULL;
	if (has_prefix(file, "<frozen importlib."))
		return text_from("import");
	if (has_prefix(file, "<frozen "))
		package = file + strlen("<frozen ");
	else if (has_prefix(file, "node:") && !has_prefix(file, "node:internal/"))
		package = file + strlen("node:");
	else if (!package)
		package = within_python_library(file);
	if (!package || !frame->lang || frame->lang == LANGUAGE_JAVA)
		return text_ref(frame->func);

	/* The name of an npm package may begin with a scope: "@scope/name". */
	size_t scope = *package == '@' && strchr(package, '/') ? strcspn(package, "/") + 1 : 0;
	int length = (int)(scope +
			   strcspn(package + scope, frame->lang == LANGUAGE_PYTHON ? "/.>" : "/"));
	AUTO_FREE char *name = has_any_prefix(package, os_path)
				       ? xasprintf("os.path.%s", frame->func->data)
				       : xasprintf("%.*s.%s", length, package, frame->func->data);

	return text_from(name);
}

enum role runtime_module_role(const char *path)
{
	/* musl's loader is its libc. */
	static const char *const libc[] = {
		"libc.so",  "libc-2.",	"libpthread.so", "libpthread-2.", "libdl.so", "libdl-2.",
		"librt.so", "librt-2.", "libnss_",	 "libresolv.so",  "ld-musl-", "[vdso]",
		NULL};
	static const char *const loader[] = {"ld-linux", "ld-2.", NULL};
	static const char *const standard[] = {
		"libstdc++.so", "libc++.so", "libc++abi.so", "libgcc_s.so", "libgfortran.so",
		"libstd-",	"libgo.so",  "libasan.so",   "libtsan.so",  "libjvm.so",
		"libjava.so",	"libjli.so", "libjimage.so", "libnio.so",   NULL};
	static const char *const engines[] = {"libnode.so", "python3", "libpython3", NULL};
	const char *name = last_component(path);

	if (has_any_prefix(name, libc))
		return ROLE_LIBC;
	if (has_any_prefix(name, loader))
		return ROLE_LOADER;
	/* Unlike the JDK's, other libraries named zip and net carry a version. */
	if (has_any_prefix(name, standard) || !strcmp(name, "libzip.so") ||
	    !strcmp(name, "libnet.so") || !strcmp(name, "java"))
		return ROLE_STANDARD_LIBRARY;
	if (has_any_prefix(name, engines) || !strcmp(name, "node") || !strcmp(name, "nodejs") ||
	    !strcmp(name, "python"))
		return ROLE_ENGINE;
	if (has_prefix(name, "libuv.so") ||
	    (within_packages(path) && (strstr(name, ".so") || has_suffix(name, ".node"))))
		return ROLE_PACKAGE;
	return strstr(path, "/lib-dynload/") ? ROLE_STANDARD_LIBRARY : ROLE_PROGRAM;
}

static bool is_standard_file(const char *path)
{
	static const char *const prefixes[] = {"/rustc/", "/rust/deps/", "/usr/src/rustc-",
					       "/usr/include/stdio.h", NULL};

	return has_any_prefix(path, prefixes) || strstr(path, "/include/c++/") ||
	       strstr(path, "/libstdc++-v3/") || strstr(path, "/rustlib/src/rust/library/") ||
	       (has_prefix(path, "/usr/") && strstr(path, "/include/") && strstr(path, "/bits/"));
}

/* By the mangled name, since a demangled template begins with its return type. */
static bool is_standard_cxx(const char *symbol)
{
	static const char *const spaces[] = {"St", "Sa", "Sb",	       "Ss",	       "Si",
					     "So", "Sd", "9__gnu_cxx", "10__cxxabiv1", NULL};

	return has_prefix(symbol, "_Z") &&
	       has_any_prefix(symbol + 2 + strspn(symbol + 2, "ZNKVRO"), spaces);
}

static bool is_standard_rust(const struct frame *frame)
{
	static const char *const crates[] = {"std::", "core::", "alloc::", NULL};
	const char *name = frame->func->data;

	/* <std::fs::File as Trait>::f may be the program's. Where a file is known, it decides. */
	if (!frame->file) {
		name += strspn(name, "<&");
		if (has_prefix(name, "mut "))
			name += strlen("mut ");
	}
	return has_any_prefix(name, crates);
}

static bool is_standard_go(const char *name)
{
	static const char *const packages[] = {
		"archive",  "bufio",	"bytes",    "compress", "context", "crypto",
		"database", "embed",	"encoding", "fmt",	"hash",	   "html",
		"image",    "internal", "io",	    "log",	"mime",	   "net",
		"os",	    "path",	"reflect",  "runtime",	"sort",	   "strings",
		"sync",	    "syscall",	"testing",  "text",	"time",	   "vendor"};
	size_t length = strcspn(name, "./");

	for (size_t i = 0; name[length] && i < ARRAY_SIZE(packages); i++)
		if (strlen(packages[i]) == length && has_prefix(name, packages[i]))
			return true;
	return has_prefix(name, "golang.org/x/sys/");
}

bool runtime_owns_function(const struct frame *frame, const char *symbol, bool is_go)
{
	if ((frame->file && is_standard_file(frame->file->data)) ||
	    (symbol && is_standard_cxx(symbol)))
		return true;
	return frame->func &&
	       (is_standard_rust(frame) || (is_go && is_standard_go(frame->func->data)));
}

/* Cuts ":NUMBER" off the end. */
static bool cut_number(char *string, uint32_t *number)
{
	char *colon = strrchr(string, ':');
	uint64_t value;

	if (!colon || !parse_uint(colon + 1, UINT32_MAX, &value))
		return false;
	*colon = '\0';
	*number = (uint32_t)value;
	return true;
}

/* "JS:*NAME FILE:LINE:COLUMN". The mark tells the compiler's tier; all tiers are one function. */
static void name_javascript(struct frame *frame, const char *name)
{
	static const char *const starts[] = {" /", " file:", " node:"};
	AUTO_FREE char *copy = xstrdup(name + (*name && strchr("*~^+", *name)));
	char *space = NULL;

	for (size_t i = 0; !space && i < ARRAY_SIZE(starts); i++)
		space = strstr(copy, starts[i]);
	if (!space)
		space = strrchr(copy, ' ');
	if (space && cut_number(space, &frame->line)) {
		cut_number(space, &frame->line);
		*space = '\0';
		frame->file = space[1] ? text_from(space + 1) : NULL;
	}
	frame->func = text_from(*copy ? copy : "(anonymous)");
	if (frame->file && has_prefix(frame->file->data, "node:"))
		frame->flags |= FRAME_RUNTIME;
}

/* "py::NAME:FILE" */
static void name_python(struct frame *frame, const char *name)
{
	size_t length = strcspn(name, ":");
	const char *file = name[length] ? name + length + 1 : NULL;

	frame->func = text_new(name, length);
	frame->file = text_from(file);
	if (file)
		frame->flags |= runtime_python_flags(file);
}

static bool is_engine_code(const char *name)
{
	static const char *const stubs[] = {
		"Builtin:",	"BytecodeHandler:", "Handler:", "Stub:",   "Interpreter",
		"StubRoutines", "I2C/C2I adapters", "vtable ",	"itable ", NULL};
	static const char *const java[] = {"java.",  "javax.", "sun.",	"com.sun.", "jdk.",
					   "Ljava/", "Lsun/",  "Ljdk/", NULL};
	/* A JVM writes "TYPE CLASS.METHOD(TYPES)". */
	size_t word = strcspn(name, " (");

	return has_any_prefix(name, stubs) ||
	       has_any_prefix(name[word] == ' ' ? name + word + 1 : name, java);
}

void runtime_name_jit_frame(struct frame *frame, const char *name)
{
	static const char *const javascript[] = {
		"JS:",	   "LazyCompile:", "Function:", "InterpretedFunction:",
		"Script:", "Eval:",	   NULL};

	frame->flags |= FRAME_JIT;
	if (has_any_prefix(name, javascript)) {
		name_javascript(frame, strchr(name, ':') + 1);
	} else if (has_prefix(name, "py::")) {
		name_python(frame, name + strlen("py::"));
	} else {
		frame->func = text_from(name);
		if (is_engine_code(name))
			frame->flags |= FRAME_RUNTIME;
	}
}

static bool cut_suffix(char *string, const char *suffix)
{
	if (!has_suffix(string, suffix))
		return false;
	string[strlen(string) - strlen(suffix)] = '\0';
	return true;
}

/* Undoes what glibc's headers do to a name: __fprintf_chk, __open_2, __isoc99_fscanf, fopen64. */
struct text *runtime_public_name(const char *symbol)
{
	static const char *const standards[] = {"__isoc99_", "__isoc23_", NULL};
	AUTO_FREE char *copy = xstrndup(symbol, strcspn(symbol, "@"));
	char *name = copy;

	if (has_any_prefix(name, standards))
		name += strlen(standards[0]);
	else if (has_prefix(name, "__") &&
		 (cut_suffix(name, "_chk") || cut_suffix(name, "_2") ||
		  cut_suffix(name, "_time64") || !strcmp(name, "__getdelim")))
		name += strlen("__");
	if (strcmp(name, "getdents64") != 0)
		cut_suffix(name, "64");
	return *name && *name != '_' ? text_from(name) : NULL;
}
