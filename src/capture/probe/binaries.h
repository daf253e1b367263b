/* The file behind a mapping, which is found and opened as the unwinder does it. */
#pragma once

#include "capture/probe/sites.h"
#include "tracee/mappings.h"

/* Files on a device for which `may_hang` says so are never touched. */
struct binaries *binaries_new(bool (*may_hang)(void *context, pid_t tid, uint64_t device),
			      void *context) NEVER_NULL;
void binaries_free(struct binaries *binaries);

/* The selected probes of an executable mapping's file, and its load bias. NULL if it is not ELF. */
struct probe_sites *binaries_search(struct binaries *binaries, pid_t tid,
				    const struct mapping *mapping, struct selection *selection,
				    uint64_t *bias);
/* The first file whose notes could not be read, or NULL. */
const char *binaries_unreadable(const struct binaries *binaries);
