#include "report/html/throughput.h"

#include "report/html/data.h"

static void widen(struct throughput *throughput)
{
	for (size_t i = 1; i < throughput->count; i++) {
		for (size_t series = 0; series < SERIES_COUNT; series++) {
			throughput->slices[i / 2][series] += throughput->slices[i][series];
			throughput->slices[i][series] = 0;
		}
	}
	throughput->count = (throughput->count + 1) / 2;
	throughput->shift++;
}

/* A long transfer counts in every slice that it lasted, or it would show as an impossible rate. */
static void spread(struct throughput *throughput, enum series series, uint64_t start, uint64_t end,
		   double amount)
{
	unsigned shift = throughput->shift;

	if (start >> shift == end >> shift) {
		throughput->slices[start >> shift][series] += amount;
		return;
	}
	for (uint64_t i = start >> shift; i <= end >> shift; i++) {
		uint64_t inside = MIN(end, (i + 1) << shift) - MAX(start, i << shift);

		throughput->slices[i][series] += amount * (double)inside / (double)(end - start);
	}
}

void throughput_reach(struct throughput *throughput, int64_t time)
{
	while (time >> throughput->shift >= THROUGHPUT_SLICES)
		widen(throughput);
	throughput->count = MAX(throughput->count, (size_t)(time >> throughput->shift) + 1);
}

void throughput_add(struct throughput *throughput, const struct access *access)
{
	const struct call_event *call = access->call;
	uint64_t start = (uint64_t)access->start, end = (uint64_t)access->end;

	throughput_reach(throughput, access->end);
	spread(throughput, SERIES_TIME + access->sample.activity, start, end,
	       (double)access->sample.time);
	spread(throughput, call->error ? SERIES_FAILED : SERIES_SUCCEEDED, start, start, 1);
	if (call->bytes <= 0)
		return;

	const struct file *written = call->op == OP_COPY ? call->target.file : call->source.file;

	if (call->op == OP_READ || call->op == OP_COPY)
		spread(throughput,
		       is_stream(call->source.file) ? SERIES_STREAM_READ : SERIES_FILE_READ, start,
		       end, (double)call->bytes);
	if (call->op == OP_WRITE || call->op == OP_COPY)
		spread(throughput, is_stream(written) ? SERIES_STREAM_WRITTEN : SERIES_FILE_WRITTEN,
		       start, end, (double)call->bytes);
}

void throughput_put(const struct throughput *throughput, struct buffer *out)
{
	static const char *const names[SERIES_COUNT] = {
		"fileRead", "fileWritten", "streamRead", "streamWritten", "succeeded",
		"failed",   "fileTime",	   "waitTime",	 "otherTime",	  "startupTime",
	};

	data_open(out, '{');
	json_int(out, "step", INT64_C(1) << throughput->shift);
	for (size_t series = 0; series < SERIES_COUNT; series++) {
		data_open(data_key(out, names[series]), '[');
		for (size_t i = 0; i < throughput->count; i++)
			buffer_printf(out, "%s%.12g", i ? "," : "", throughput->slices[i][series]);
		buffer_putc(out, ']');
	}
	buffer_putc(out, '}');
}
