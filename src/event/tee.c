#include "event/tee.h"

struct branch {
	struct sink *sink;
	bool failed;
};

struct tee {
	struct sink sink;
	size_t count;
	size_t failures;
	struct branch branches[];
};

static void note_result(struct tee *tee, struct branch *branch, int result)
{
	branch->failed = result < 0;
	tee->failures += branch->failed;
}

static int tee_write(struct sink *sink, const struct event *event)
{
	struct tee *tee = container_of(sink, struct tee, sink);

	for (struct branch *branch = tee->branches; branch < tee->branches + tee->count; branch++)
		if (!branch->failed)
			note_result(tee, branch, branch->sink->write(branch->sink, event));
	return tee->failures == tee->count ? -1 : 0;
}

static int tee_flush(struct sink *sink, enum flush_reason reason)
{
	struct tee *tee = container_of(sink, struct tee, sink);

	for (struct branch *branch = tee->branches; branch < tee->branches + tee->count; branch++)
		if (!branch->failed)
			note_result(tee, branch, sink_flush(branch->sink, reason));
	return tee->failures == tee->count ? -1 : 0;
}

static int tee_finish(struct sink *sink)
{
	struct tee *tee = container_of(sink, struct tee, sink);
	int result = tee->failures ? -1 : 0;

	for (struct branch *branch = tee->branches; branch < tee->branches + tee->count; branch++)
		if (branch->sink->finish(branch->sink) < 0)
			result = -1;
	free(tee);
	return result;
}

struct sink *tee_sink_new(struct sink *const *sinks, size_t count)
{
	if (count == 1)
		return sinks[0];

	struct tee *tee = xcalloc(1, sizeof(*tee) + count * sizeof(tee->branches[0]));

	tee->sink = (struct sink){tee_write, tee_flush, tee_finish};
	tee->count = count;
	for (size_t i = 0; i < count; i++)
		tee->branches[i].sink = sinks[i];
	return &tee->sink;
}
