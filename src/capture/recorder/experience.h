/*
 * What the earlier processes of a run have shown about a program: the sites that it calls from.
 * A script or a build runs the same few programs again and again, each too briefly to get hot.
 */
#pragma once

#include "capture/recorder/sites.h"
#include "tracee/mappings.h"

struct known_program;
struct known_file;

/* A process's code that experience is gathered for. Zero-initialise. */
struct recall {
	struct known_program *program;
	bool expects_calls; /* an earlier process of it made enough to pay for the recorder */
	uint64_t stopped_calls;
	struct recalled_code {
		uint64_t start, end, offset;
		struct known_file *file; /* NULL for code that cannot be patched */
	} * items;
	size_t count, capacity;
};

/* A process has begun to run the program of that name. Any name will do: it is only a hint. */
void recall_start(struct recall *recall, struct known_program **programs, const char *name);
void recall_deinit(struct recall *recall);
void experience_free(struct known_program **programs);

/* Whether the call from just before `ip` is from code that recall_add() has not seen. */
bool recall_lacks(const struct recall *recall, uint64_t ip);
/* `code` holds `ip`, or is NULL if what holds it cannot be patched. */
void recall_add(struct recall *recall, const struct mapping *code, uint64_t ip);

/* A call from just before `ip` has stopped. */
void experience_note(struct recall *recall, const struct patches *patches, pid_t tid, uint64_t ip);

/*
 * The sites that the program has used in the code at `ip`, by the addresses just after them.
 * Returns how many. The caller frees the list.
 */
size_t experience_sites(const struct recall *recall, const struct patches *patches, pid_t tid,
			uint64_t ip, uint64_t **sites);
