#include "capture/recorder/experience.h"

#include "base/hash.h"
#include "tracee/memory.h"

/* So many stopped calls cost as much as the recorder does when its sites are known. */
enum { BUSY_CALLS = 14 };
/* A configure script or a test suite may run any number of programs, each of them once. */
enum { MAX_PROGRAMS = 4096, MAX_FILES = 16, MAX_SITES = 64 };
/* A file may be rewritten under its inode number. These bytes prove that a site is still one. */
enum { WITNESS_SIZE = 128 };

struct known_site {
	uint64_t offset;
	uint8_t witness[WITNESS_SIZE];
};

struct known_file {
	uint64_t device, inode;
	struct known_site *sites;
	size_t count, capacity;
	struct known_file *next;
};

struct known_program {
	char name[16];
	bool is_busy;
	struct known_file *files;
	size_t file_count;
	UT_hash_handle hh;
};

void recall_start(struct recall *recall, struct known_program **programs, const char *name)
{
	struct known_program *program;
	size_t size = strnlen(name, sizeof(program->name));

	HASH_FIND(hh, *programs, name, size, program);
	if (!program && HASH_COUNT(*programs) < MAX_PROGRAMS) {
		program = NEW(struct known_program);
		memcpy(program->name, name, size);
		HASH_ADD(hh, *programs, name, size, program);
	}
	recall->program = program;
	recall->expects_calls = program && program->is_busy;
}

void recall_deinit(struct recall *recall)
{
	free(recall->items);
}

static void program_free(struct known_program *program)
{
	for (struct known_file *file; (file = program->files); free(file)) {
		program->files = file->next;
		free(file->sites);
	}
	free(program);
}

void experience_free(struct known_program **programs)
{
	HASH_RELEASE(*programs, program_free);
}

static const struct recalled_code *code_at(const struct recall *recall, uint64_t ip)
{
	for (size_t i = 0; i < recall->count; i++)
		if (ip > recall->items[i].start && ip <= recall->items[i].end)
			return &recall->items[i];
	return NULL;
}

bool recall_lacks(const struct recall *recall, uint64_t ip)
{
	return recall->program && recall->count < MAX_FILES && !code_at(recall, ip);
}

static struct known_file *find_file(struct known_program *program, const struct mapping *code)
{
	struct known_file *file = program->files;

	while (file && (file->device != code->device || file->inode != code->inode))
		file = file->next;
	if (file || program->file_count == MAX_FILES)
		return file;
	file = NEW(struct known_file);
	*file = (struct known_file){code->device, code->inode, .next = program->files};
	program->file_count++;
	return program->files = file;
}

void recall_add(struct recall *recall, const struct mapping *code, uint64_t ip)
{
	GROW(recall->items, recall->capacity, recall->count + 1);
	recall->items[recall->count++] =
		code ? (struct recalled_code){code->start, code->end, code->offset,
					      find_file(recall->program, code)}
		     : (struct recalled_code){ip - 1, ip, 0, NULL};
}

static bool read_witness(const struct recalled_code *code, const struct patches *patches, pid_t tid,
			 uint64_t ip, uint8_t *witness)
{
	uint64_t start = ip - WITNESS_SIZE;

	if (start < code->start || ip > code->end ||
	    memory_read(tid, start, witness, WITNESS_SIZE) < WITNESS_SIZE)
		return false;
	patches_unedit(patches, start, witness, WITNESS_SIZE);
	return true;
}

void experience_note(struct recall *recall, const struct patches *patches, pid_t tid, uint64_t ip)
{
	const struct recalled_code *code = code_at(recall, ip);
	struct known_file *file = code ? code->file : NULL;

	if (++recall->stopped_calls == BUSY_CALLS && recall->program)
		recall->program->is_busy = true;
	if (!file || file->count == MAX_SITES)
		return;

	struct known_site site = {.offset = ip - code->start + code->offset};

	for (size_t i = 0; i < file->count; i++)
		if (file->sites[i].offset == site.offset)
			return;
	if (!read_witness(code, patches, tid, ip, site.witness))
		return;
	GROW(file->sites, file->capacity, file->count + 1);
	file->sites[file->count++] = site;
}

size_t experience_sites(const struct recall *recall, const struct patches *patches, pid_t tid,
			uint64_t ip, uint64_t **sites)
{
	const struct recalled_code *code = code_at(recall, ip);
	struct known_file *file = code ? code->file : NULL;
	uint8_t witness[WITNESS_SIZE];
	size_t count = 0;

	if (!file)
		return 0;
	*sites = xcalloc(file->count + 1, sizeof(**sites));
	for (size_t i = 0; i < file->count; i++) {
		uint64_t address = file->sites[i].offset - code->offset + code->start;

		if (!read_witness(code, patches, tid, address, witness) ||
		    memcmp(witness, file->sites[i].witness, WITNESS_SIZE) != 0)
			continue;
		file->sites[count] = file->sites[i];
		(*sites)[count++] = address;
	}
	return file->count = count;
}
