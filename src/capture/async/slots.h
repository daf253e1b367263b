/* A ring's table of registered files and direct descriptors. It has the form of an fd table. */
#pragma once

#include "model/model.h"

/* These take any number for a slot: one that is out of range is empty, and stays so. */
struct description *slots_get(const struct fd_table *slots, int64_t slot);
/* Takes over the reference. */
void slots_set(struct fd_table *slots, int64_t slot, struct description *description);
/* Empties the slots from `first` to just before `end`. */
void slots_forget(struct fd_table *slots, int64_t first, int64_t end);
/* Empties all, and frees the table's memory. */
void slots_clear(struct fd_table *slots);

/* A description of which only `file` is known. Takes over the reference. */
struct description *slots_describe(struct model *model, struct file *file) NEVER_NULL;
