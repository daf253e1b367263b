/* Facts about Linux that its headers do not export. */
#pragma once

enum {
	MAX_ERRNO = 4095,	   /* a call's result from -MAX_ERRNO to -1 is an error */
	MAX_TRANSFER = 0x7ffff000, /* the most bytes that one call moves */
};

/* What /proc appends to the name of a file that was unlinked. */
#define DELETED " (deleted)"
