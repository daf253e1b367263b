/* Finds separate debug files. Each is checked against a build id or a checksum. */
#pragma once

#include "unwind/image.h"

/* A connection to the servers in DEBUGINFOD_URLS. */
struct debuginfod;

/* NULL, after a warning, if none can be made. */
struct debuginfod *debuginfod_open(void);
void debuginfod_close(struct debuginfod *debuginfod);

struct debug_search {
	int root;	  /* the tracee's, or -1. It is searched first, then iotrace's */
	const char *path; /* of the file that refers to the one sought */
	struct debuginfod *debuginfod; /* or NULL */
};

/* By build id, then by debuglink, then from debuginfod. NULL if there is none. */
struct image *debug_file_find(const struct debug_search *search, const struct image *image);
/* The file that dwz moved shared entries to. */
struct image *debug_file_find_shared(const struct debug_search *search, const char *name,
				     struct cursor build_id);
