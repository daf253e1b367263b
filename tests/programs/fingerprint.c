/* Usage: fingerprint PID. Prints all of a process that --fast -p changes, to compare before and
 * after. */
#include <dirent.h>
#include <inttypes.h>
#include <limits.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/user.h>

#include "scenario.h"

#ifdef __x86_64__
enum { RECORDER_AREA = 0x7e9a };
#else
enum { RECORDER_AREA = 0xaaaa };
#endif

static uint64_t hash_code(int memory, uint64_t start, uint64_t end)
{
	uint64_t hash = 0;
	uint64_t page[512];

	for (; start < end; start += sizeof(page)) {
		CHECK(pread(memory, page, sizeof(page), (off_t)start) == sizeof(page));
		for (size_t i = 0; i < COUNT_OF(page); i++)
			hash = (hash ^ page[i]) * 0x100000001b3 + (hash >> 32);
	}
	return hash;
}

static void print_mappings(void)
{
	FILE *maps = fopen("maps", "r");
	int memory = open("mem", O_RDONLY);

	CHECK(maps && memory >= 0);
	for (char line[PATH_MAX + 128]; fgets(line, sizeof(line), maps);) {
		char *rest;
		uint64_t start = strtoull(line, &rest, 16);
		uint64_t end = strtoull(rest + 1, &rest, 16);

		line[strcspn(line, "\n")] = '\0';
		if (rest[3] == 'x' && !strstr(line, "[vsyscall]"))
			printf("%s %" PRIu64 "\n", line, hash_code(memory, start, end));
		else if (strstr(line, "memfd") ||
			 (start + (1 << 20)) >> 31 == (uint64_t)RECORDER_AREA << 1)
			puts(line);
	}
	fclose(maps);
	close(memory);
}

static void print_memfd(DIR *folder, const char *name)
{
	char target[PATH_MAX] = "";

	if (readlinkat(dirfd(folder), name, target, sizeof(target) - 1) > 0 &&
	    strstr(target, "memfd"))
		printf("fd %s\n", name);
}

static void print_gs(DIR *folder __attribute__((unused)), const char *name __attribute__((unused)))
{
#ifdef __x86_64__
	pid_t tid = (pid_t)strtol(name, NULL, 10);

	if (ptrace(PTRACE_SEIZE, tid, NULL, NULL) < 0 ||
	    ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) < 0)
		return;

	int stop = status_of(tid);

	if (!WIFSTOPPED(stop))
		return;

	long base = ptrace(PTRACE_PEEKUSER, tid, offsetof(struct user, regs.gs_base), NULL);

	if (base)
		printf("gs %lx\n", base);
	ptrace(PTRACE_DETACH, tid, NULL, (long)(stop >> 16 ? 0 : WSTOPSIG(stop)));
#endif
}

static void for_each(const char *path, void (*visit)(DIR *folder, const char *name))
{
	DIR *folder = opendir(path);

	CHECK(folder);
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (entry->d_name[0] != '.')
			visit(folder, entry->d_name);
	closedir(folder);
}

int main(int argc, char **argv)
{
	CHECK(argc == 2 && chdir("/proc") == 0 && chdir(argv[1]) == 0);

	pid_t pid = (pid_t)strtol(argv[1], NULL, 10);

	print_mappings();
	printf("SigIgn %.16s\n", proc_value(pid, "status", "SigIgn"));
	printf("SigCgt %.16s\n", proc_value(pid, "status", "SigCgt"));
	for_each("fd", print_memfd);
	for_each("task", print_gs);
}
