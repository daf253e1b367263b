/* What the readers of traces and of logs ask about a file that the user has named. */
#pragma once

#include <sys/stat.h>

#include "base/util.h"

/* "-" is a copy of standard input. -1 with errno set. */
int input_file_open(const char *name);
/* Refuses a regular file that belongs to neither the user nor root. -1 after printing why. */
int input_file_check_owner(const char *name, const struct stat *status);
/*
 * The file that writing to `path` would change, to compare with the inputs; "-" is standard
 * output. False if there is none, or for a socket, which carries each direction apart.
 */
bool stat_output(const char *path, struct stat *status);
