/* Reads the command line into struct options. */
#pragma once

#include "cli/options.h"

/* Borrows `argv`. -1 after printing why; call options_deinit() either way. */
int options_parse(struct options *options, int argc, char **argv);
void options_deinit(struct options *options);
