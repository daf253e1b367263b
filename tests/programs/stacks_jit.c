/*
 * A tiny JIT. Its arguments are steps, done in order:
 *   code SLOT        write new code there, unlike any before
 *   frameless SLOT   the same, but on x86_64 without a frame pointer, as Python does
 *   call SLOT        run it; it calls back, and /jit/N is unlinked, N counting from 1
 *   map SLOT NAME    name it in the perf map
 *   map-text TEXT    append to the perf map; %s is the address and size of slot 0
 *   map-anew         empty the perf map
 *   load SLOT NAME   name it in the jitdump, at line 7 of NAME.src
 *   move FROM TO     copy the code, and say so in the jitdump
 *   dump-text TEXT   append to the jitdump
 *   flush            write out the jitdump, which is buffered
 *   shell COMMAND    run it, with $MAP naming the perf map
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include "trail.h"

enum { SLOT_SIZE = 64, SLOTS = 8 };

static uint8_t *memory;
static FILE *map, *dump;
static char map_path[64];

static uint8_t *slot(const char *number)
{
	return memory + atol(number) * SLOT_SIZE;
}

/* A function with a frame record that calls its argument, followed by a serial number. */
static void write_code(uint8_t *to)
{
#ifdef __x86_64__
	static const uint8_t code[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
#else
	static const uint32_t code[] = {0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0};
#endif
	static uint8_t serial;

	memcpy(to, code, sizeof(code));
	to[sizeof(code)] = ++serial;
}

static void write_frameless_code(uint8_t *to)
{
	write_code(to);
#ifdef __x86_64__
	static const uint8_t code[] = {0x48, 0x83, 0xec, 8, 0xff, 0xd7, 0x48, 0x83, 0xc4, 8, 0xc3};

	memcpy(to, code, sizeof(code));
#endif
}

static void callback(void)
{
	static int count;
	char path[32];

	snprintf(path, sizeof(path), "/jit/%d", ++count);
	unlink(path);
}

static NOINLINE void enter_jit(uint8_t *code)
{
	__builtin___clear_cache((char *)code, (char *)code + SLOT_SIZE);
	((void (*)(void (*)(void)))code)(callback);
	__asm__ volatile(""); /* keeps it a call */
}

static FILE *perf_map(void)
{
	if (!map && (map = fopen(map_path, "w")))
		setbuf(map, NULL);
	return map;
}

static void put(uint64_t value, size_t width)
{
	fwrite(&value, width, 1, dump);
}

static void open_dump(void)
{
	char path[64];

	if (dump)
		return;
	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	dump = fopen(path, "w+");
	if (!dump ||
	    mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
		abort();
}

static void begin_record(uint32_t type, size_t size)
{
	struct timespec now;

	open_dump();
	if (ftell(dump) == 0) {
		const uint32_t header[10] = {0x4a695444, 1, 40, 0, 0, (uint32_t)getpid()};

		fwrite(header, sizeof(header), 1, dump);
	}
	clock_gettime(CLOCK_MONOTONIC, &now);
	put(type, 4);
	put(16 + size, 4);
	put((uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec, 8);
}

static void record_load(const uint8_t *code, const char *name)
{
	const uint64_t start = (uintptr_t)code;
	const uint64_t lines[] = {start, 2, start, 7};
	const uint64_t load[] = {0, start, start, SLOT_SIZE, 0};

	begin_record(2, sizeof(lines) + strlen(name) + sizeof(".src") + 16 + 2);
	fwrite(lines, sizeof(lines), 1, dump);
	fprintf(dump, "%s.src%c", name, 0);
	put(start + SLOT_SIZE / 2, 8);
	put(8, 8);
	put(0xff, 2);
	begin_record(0, sizeof(load) + strlen(name) + 1 + SLOT_SIZE);
	fwrite(load, sizeof(load), 1, dump);
	fwrite(name, strlen(name) + 1, 1, dump);
	fwrite(code, SLOT_SIZE, 1, dump);
}

static void move(const uint8_t *from, uint8_t *to)
{
	const uint64_t record[] = {0, (uintptr_t)to, (uintptr_t)from, (uintptr_t)to, SLOT_SIZE, 0};

	memcpy(to, from, SLOT_SIZE);
	begin_record(1, sizeof(record));
	fwrite(record, sizeof(record), 1, dump);
}

static void append_to_map(const char *text)
{
	const char *place = strstr(text, "%s");

	if (place)
		fprintf(perf_map(), "%.*s0x%lx 0x%x", (int)(place - text), text,
			(unsigned long)memory, SLOT_SIZE);
	fputs(place ? place + 2 : text, perf_map());
}

/* Returns how many words the step took. */
static int do_step(char **word)
{
	if (!strcmp(*word, "code")) {
		write_code(slot(word[1]));
	} else if (!strcmp(*word, "frameless")) {
		write_frameless_code(slot(word[1]));
	} else if (!strcmp(*word, "call")) {
		enter_jit(slot(word[1]));
	} else if (!strcmp(*word, "map")) {
		fprintf(perf_map(), "%lx %x %s\n", (unsigned long)slot(word[1]), SLOT_SIZE,
			word[2]);
		return 3;
	} else if (!strcmp(*word, "map-text")) {
		append_to_map(word[1]);
	} else if (!strcmp(*word, "map-anew")) {
		map = NULL;
		return 1;
	} else if (!strcmp(*word, "load")) {
		record_load(slot(word[1]), word[2]);
		return 3;
	} else if (!strcmp(*word, "move")) {
		move(slot(word[1]), slot(word[2]));
		return 3;
	} else if (!strcmp(*word, "dump-text")) {
		open_dump();
		fputs(word[1], dump);
	} else if (!strcmp(*word, "flush")) {
		fflush(dump);
		return 1;
	} else if (strcmp(*word, "shell") != 0 || system(word[1]) != 0) {
		abort();
	}
	return 2;
}

int main(int argc, char **argv)
{
	memory = mmap(NULL, SLOTS * SLOT_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
		      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	snprintf(map_path, sizeof(map_path), "/tmp/perf-%d.map", getpid());
	setenv("MAP", map_path, 1);
	remove(map_path);
	/* The test removes it: iotrace may read it after this process has gone. */
	puts(map_path);
	for (int i = 1; i < argc;)
		i += do_step(&argv[i]);
	return 0;
}
