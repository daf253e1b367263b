/* The facts about failed calls, and about files that no call's result reveals. */
#pragma once

#include "event/fact.h"

/*
 * Traces store these values: only append. In a fact about a failed call, `path` is the call's,
 * and `other_path` is what the kind says.
 */
enum failure_fact {
	FACT_LAST_WORDS,     /* `output` is the end of the process's standard error */
	FACT_DENIED,	     /* the mode of this file or directory forbids FACT_ACCESS */
	FACT_NOEXEC,	     /* this mount point has the option noexec */
	FACT_DANGLING,	     /* a symbolic link on the way leads to this, which does not exist */
	FACT_NO_DIRECTORY,   /* this directory on the way does not exist */
	FACT_NOT_DIRECTORY,  /* this, on the way, is no directory */
	FACT_NO_INTERPRETER, /* the script's first line names this */
	FACT_NO_LOADER,	     /* the ELF file names this */
	FACT_FILE_SYSTEM,    /* this mount point is full or read-only */
	FACT_LIMIT,	     /* FACT_AMOUNT is the soft limit that was reached */
	FACT_PORT_HOLDER,    /* FACT_AMOUNT is the port; FACT_HOLDER and `other_comm` hold it */
	FACT_WAS_THERE,	     /* `path` exists, and a rename is about to replace it */
	FACT_LOADER_MAPPED,  /* an exec has mapped the dynamic loader `path` */
};

/* Indices into `numbers`. */
enum failure_number {
	FACT_ERRNO,
	FACT_ACCESS, /* R_OK, W_OK and X_OK */
	FACT_MODE,
	FACT_OWNER,
	FACT_GROUP,
	FACT_UID, /* of the process, as file systems see it */
	FACT_GID,
	FACT_AMOUNT,	  /* of a file system, the bytes that anyone may still use */
	FACT_FREE_INODES, /* or -1 where the file system has no such count */
	FACT_HOLDER,
};

enum { LAST_WORDS_SIZE = 4096 };
