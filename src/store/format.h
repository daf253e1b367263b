/* The numbers of docs/trace-format.md. Version 1 is frozen: only append. */
#pragma once

#include "base/util.h"

enum { FORMAT_VERSION = 1 };

enum block_flag {
	BLOCK_FIRST = 1 << 0,  /* of a part */
	BLOCK_LAST = 1 << 1,   /* of a part */
	BLOCK_FINAL = 1 << 2,  /* of the recording */
	BLOCK_RING = 1 << 3,   /* the writer deletes old parts */
	BLOCK_MERGED = 1 << 4, /* the recording holds several runs */
};

/* Similar values are stored together, so that zstd compresses each kind by itself. */
enum block_column {
	COLUMN_RECORDS,
	COLUMN_TIME_LOW,
	COLUMN_TIME_HIGH,
	COLUMN_DUR_HIGH,
	COLUMN_CONTEXT,
	COLUMN_VALUES,
	COLUMN_REFERENCES,
	COLUMN_FILE_MASKS,
	COLUMN_FILES,
	COLUMN_NAMES,
	COLUMN_DATA,
	COLUMN_STRUCT_MASKS,
	COLUMN_STRUCTS,
	COLUMN_STACKS,
	COLUMN_TEXTS,
	/* A block may lack these. */
	COLUMN_STOP_REASONS,
	COLUMN_DISK_READS,
	COLUMN_ACCOUNT,
	COLUMN_IPS,
	COLUMN_CHILD_TIMES,
	COLUMN_COUNT,
};

/* Codes below EVENT_TYPE_COUNT are events of that type. Those between are for later releases. */
enum {
	RECORD_REPEATED_NAME = 31,
	RECORD_CALL = 32, /* plus twice the row's number, plus 1 if pending */
};

/* Among a call's stored flags: it has a number in COLUMN_DISK_READS. */
enum { STORED_DISK_READ = 1 << 5 };
/* The same for COLUMN_IPS. */
enum { STORED_IP = 1 << 12 };

/* How a record refers to a definition. */
enum { REFERENCE_NONE, REFERENCE_NEW, REFERENCE_OLD };

enum {
	LIMIT_BLOCK = 64 << 20,	     /* bytes, both stored and decompressed */
	LIMIT_STRING = 8 << 20,	     /* bytes of a path, symbol or other text */
	LIMIT_MEMORY = 64 << 20,     /* the memory for one block's, or one epoch's, definitions */
	LIMIT_DEFINITIONS = 1 << 18, /* of each sort in an epoch */
	LIMIT_ROWS = 4096,
	LIMIT_NAME = 64, /* bytes of a call's, argument's or kind's name */
	LIMIT_RUNS = 1 << 16,
	LIMIT_PARTS = 1 << 20,
	LIMIT_INNER_FDS = 1 << 20,
	LIMIT_WORDS = 1 << 20, /* of a command line */
	/* What a definition counts towards LIMIT_MEMORY besides its bytes. */
	DEFINITION_WEIGHT = 128,
	FRAME_WEIGHT = 56, /* for each frame of a stack */
};

/* Times are bounded so that no output's sum or difference of two overflows. */
#define LIMIT_TIME (INT64_C(1) << 62)
#define LIMIT_DURATION (INT64_C(1) << 60)
