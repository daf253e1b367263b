/* Finds the files with selected probes among a process's mappings. */
#pragma once

#include "capture/probe/probes.h"

/* Turns on the probes of what is mapped between the addresses, after a look for new files. */
void probes_turn_on(struct probes *probes, struct task *task, uint64_t start, uint64_t end,
		    bool search);
