#include "analyze/runtime_files.h"

#include <fnmatch.h>

#include "base/match.h"

static const char *const system_prefixes[] = {
	"/etc/ld.so.",		"/etc/locale.alias", "/etc/localtime",
	"/etc/nsswitch.conf",	"/etc/selinux/",     "/etc/ssl/openssl.cnf",
	"/proc/filesystems",	"/proc/sys/",	     "/proc/meminfo",
	"/proc/cpuinfo",	"/proc/cgroups",     "/proc/version",
	"/run/nscd/",		"/selinux",	     "/sys/devices/system/cpu",
	"/sys/fs/cgroup",	"/sys/fs/selinux",   "/sys/kernel/mm/",
	"/usr/lib/locale/",	"/usr/lib/ssl/",     "/usr/share/locale",
	"/usr/share/zoneinfo/", "/var/run/nscd/",
};

static const char *const process_files[] = {"maps", "mounts", "mountinfo", "cgroup", "exe", "auxv"};

static const char *const language_parts[] = {
	"/lib/python", "/lib64/python", "/pyvenv.cfg", "/pybuilddir.txt", "/perl/",
	"/perl5/",     "/perl-base/",	"/lib/ruby/",  "/lib/jvm/",	  "/usr/share/nodejs/",
};

static bool named_by_command(const struct run *run, const char *path)
{
	for (size_t i = 1; run->command && run->command[0] && run->command[i]; i++) {
		const char *word = run->command[i];

		if (word[0] == '/' && word[1] &&
		    (has_suffix(word, "/") ? has_prefix(path, word)
					   : path_below(path, word) != NULL))
			return true;
	}
	return false;
}

static bool is_system_file(const struct text *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(system_prefixes); i++)
		if (path->data[1] == system_prefixes[i][1] &&
		    has_prefix(path->data, system_prefixes[i]))
			return true;
	for (size_t i = 0; has_prefix(path->data, "/proc/") && i < ARRAY_SIZE(process_files); i++)
		if (strcmp(last_component(path->data), process_files[i]) == 0)
			return true;
	return strstr(path->data, "/gconv/") != NULL;
}

/* It runs for each new path, so it looks only where a component begins. */
static bool is_language_file(const struct text *path)
{
	for (const char *at = path->data; at; at = strchr(at + 1, '/'))
		for (size_t i = 0; i < ARRAY_SIZE(language_parts); i++)
			if (at[1] == language_parts[i][1] && has_prefix(at, language_parts[i]))
				return true;
	return has_suffix(path->data, "._pth");
}

static bool is_jit_file(const char *name)
{
	return strchr(name, '-') && strchr("pji", name[0]) &&
	       (fnmatch("perf-[0-9]*.map", name, 0) == 0 ||
		fnmatch("jit-[0-9]*.dump", name, 0) == 0 ||
		fnmatch("isolate-*-v8.log", name, 0) == 0);
}

static enum runtime_file classify(const struct text *path)
{
	const char *suffix = strstr(last_component(path->data), ".so");

	if (is_jit_file(last_component(path->data)))
		return RUNTIME_JIT;
	if (is_system_file(path))
		return RUNTIME_SYSTEM;

	if (is_language_file(path))
		return RUNTIME_LANGUAGE;
	return suffix && (!suffix[3] || suffix[3] == '.') ? RUNTIME_LIBRARY : RUNTIME_NONE;
}

enum runtime_file runtime_file_of(const struct run *run, const struct file *file)
{
	const struct text *path = file->path;

	if (run->flags & RUN_REDACTED_DATA)
		return file->flags >> FILE_RUNTIME_SHIFT & FILE_RUNTIME_MASK;

	enum runtime_file kind = path && path->data[0] == '/' ? classify(path) : RUNTIME_NONE;

	return kind && named_by_command(run, path->data) ? RUNTIME_NONE : kind;
}
