#include "analyze/depth.h"

#include "analyze/rows.h"
#include "base/clock.h"

static void add_to_slice(struct depth_slice *slice, struct depth_slice more)
{
	slice->requests += more.requests;
	add_saturating(&slice->depth_sum, more.depth_sum);
	slice->max = MAX(slice->max, more.max);
}

/* The run's length is not known ahead, so the slices are merged in pairs as it grows. */
void queue_depth_add(struct queue_depth *queue, int64_t time, uint32_t depth)
{
	if (!queue->requests++)
		queue->step = MILLISECOND / 8;
	while (time / queue->step >= DEPTH_SLICES) {
		for (size_t i = 0; i < DEPTH_SLICES; i++) {
			struct depth_slice slice = queue->slices[i];

			queue->slices[i] = (struct depth_slice){0};
			add_to_slice(&queue->slices[i / 2], slice);
		}
		queue->step *= 2;
		queue->count = (queue->count + 1) / 2;
	}

	size_t index = (size_t)(time / queue->step);

	add_to_slice(&queue->slices[index], (struct depth_slice){1, depth, depth});
	queue->count = MAX(queue->count, index + 1);
}
