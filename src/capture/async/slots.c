#include "capture/async/slots.h"

enum { MAX_SLOTS = 1 << 20 };

struct description *slots_get(const struct fd_table *slots, int64_t slot)
{
	return slot >= 0 && (uint64_t)slot < slots->capacity ? slots->slots[slot] : NULL;
}

void slots_set(struct fd_table *slots, int64_t slot, struct description *description)
{
	files_set(&(struct files){.table = slots}, slot >= 0 && slot < MAX_SLOTS ? (int)slot : NONE,
		  description);
}

void slots_forget(struct fd_table *slots, int64_t first, int64_t end)
{
	for (int64_t slot = first; slot < MIN(end, (int64_t)slots->capacity); slot++)
		slots_set(slots, slot, NULL);
}

void slots_clear(struct fd_table *slots)
{
	slots_forget(slots, 0, INT64_MAX);
	free(TAKE(slots->slots));
	slots->capacity = 0;
}

struct description *slots_describe(struct model *model, struct file *file)
{
	file->opening = ++model->last_opening;
	return description_new(file);
}
