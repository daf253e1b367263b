/* One record: what every event has, and the bodies of all but calls. */
#include "store/coder.h"
#include "store/schema.h"

/* The low byte of a time in nanoseconds is random: the rest compresses better without it. */
static inline uint64_t code_split(struct coder *coder, enum block_column high, uint64_t value)
{
	uint8_t byte = (uint8_t)value;

	if (coder->writing) {
		buffer_putc(&coder->out[COLUMN_TIME_LOW], (char)byte);
	} else {
		byte = cursor_le(&coder->in[COLUMN_TIME_LOW], 1);
		coder->failed |= coder->in[COLUMN_TIME_LOW].failed;
	}
	return code_number(coder, high, value >> 8) << 8 | byte;
}

static bool is_duration(int64_t time)
{
	return time >= NONE && time < LIMIT_DURATION;
}

static inline void code_times(struct fields *fields, struct event *event)
{
	struct coder *coder = fields->coder;
	uint64_t last = (uint64_t)coder->last.time;
	bool earlier = field_differs(fields, event->ts < coder->last.time);
	uint64_t step = (uint64_t)event->ts - last;

	step = code_split(coder, COLUMN_TIME_HIGH, earlier ? -step : step);
	event->ts = (int64_t)(earlier ? last - step : last + step);
	if (event_is_call(event)) {
		event->call.dur = (int64_t)(code_split(coder, COLUMN_DUR_HIGH,
						       (uint64_t)event->call.dur + 1) -
					    1);
		require(coder, is_duration(event->call.dur));
	}
	if (require(coder, event->ts > -LIMIT_TIME && event->ts < LIMIT_TIME))
		coder->last.time = event_time(event);
}

static inline void code_context(struct fields *fields, struct event *event)
{
	struct coder *coder = fields->coder;
	struct guesses *last = &coder->last;
	const enum block_column column = COLUMN_CONTEXT;

	if (field_differs(fields,
			  coder->writing && (!last->run || last->run->number != event->run->index)))
		code_run(coder, event->run);
	require(coder, last->run);
	event->tid = (pid_t)(last->tid = delta_field(fields, column, event->tid, last->tid));
	event->pid = (pid_t)(last->pid = delta_field(fields, column, event->pid, last->pid));
	event->cpu = (int)(last->cpu = delta_field(fields, column, event->cpu, last->cpu));
	event->comm = last->comm = text_field(fields, column, event->comm, last->comm);
	event->tag = last->tag = text_field(fields, column, event->tag, last->tag);
}

static void code_value_text(struct coder *coder, struct text **text)
{
	*text = code_text(coder, &coder->texts, COLUMN_VALUES, *text);
}

static void code_signal(struct coder *coder, struct signal_event *signal)
{
	CODE_SIGNED(coder, COLUMN_VALUES, signal->number);
	CODE_SIGNED(coder, COLUMN_VALUES, signal->code);
	CODE_SIGNED(coder, COLUMN_VALUES, signal->sender);
	CODE_SIGNED(coder, COLUMN_VALUES, signal->uid);
	CODE_SIGNED(coder, COLUMN_VALUES, signal->status);
	CODE_SIGNED(coder, COLUMN_VALUES, signal->addr);
	CODE_SIGNED(coder, COLUMN_VALUES, signal->stopped);
	if (!coder->writing && !coder->in[COLUMN_CHILD_TIMES].left) {
		signal->has_times = false;
		return;
	}
	CODE_NUMBER(coder, COLUMN_CHILD_TIMES, signal->has_times);
	CODE_NUMBER(coder, COLUMN_CHILD_TIMES, signal->user_time);
	CODE_NUMBER(coder, COLUMN_CHILD_TIMES, signal->system_time);
}

static void code_probe(struct coder *coder, struct probe_event *probe)
{
	code_value_text(coder, &probe->provider);
	code_value_text(coder, &probe->name);
	CODE_SIGNED(coder, COLUMN_VALUES, probe->arg_count);
	if (!require(coder, probe->arg_count <= PROBE_MAX_ARGS))
		return;
	for (size_t i = 0; i < probe->arg_count; i++) {
		struct probe_arg *arg = &probe->args[i];

		CODE_SIGNED(coder, COLUMN_VALUES, arg->value);
		code_value_text(coder, &arg->string);
		CODE_SIGNED(coder, COLUMN_VALUES, arg->is_unsigned);
		CODE_SIGNED(coder, COLUMN_VALUES, arg->unknown);
	}
}

static void code_gap(struct coder *coder, struct gap_event *gap)
{
	AUTO_TEXT struct text *given = text_from(gap->reason);
	struct text *reason = given;

	CODE_SIGNED(coder, COLUMN_VALUES, gap->kind);
	code_value_text(coder, &reason);
	CODE_SIGNED(coder, COLUMN_VALUES, gap->count);
	CODE_SIGNED(coder, COLUMN_VALUES, gap->dur);
	require(coder, is_duration(gap->dur));
	gap->reason = reason ? reason->data : "";
	if (gap->kind >= GAP_KIND_COUNT)
		gap->kind = GAP_OTHER;
}

static void code_end(struct coder *coder, struct end_event *end)
{
	uint64_t reason = STOP_UNKNOWN;

	CODE_SIGNED(coder, COLUMN_VALUES, end->children_left_out);
	if (coder->writing || coder->in[COLUMN_STOP_REASONS].left)
		reason = code_number(coder, COLUMN_STOP_REASONS, end->stop_reason);
	end->stop_reason = reason < STOP_REASON_COUNT ? (enum stop_reason)reason : STOP_UNKNOWN;
}

static void code_body(struct coder *coder, struct event *event)
{
	switch (event->type) {
	case EVENT_SPAWN:
		CODE_SIGNED(coder, COLUMN_VALUES, event->spawn.pid);
		CODE_SIGNED(coder, COLUMN_VALUES, event->spawn.tid);
		CODE_SIGNED(coder, COLUMN_VALUES, event->spawn.flags);
		break;
	case EVENT_EXEC:
		code_value_text(coder, &event->exec.path);
		CODE_SIGNED(coder, COLUMN_VALUES, event->exec.former_tid);
		break;
	case EVENT_EXIT:
		CODE_SIGNED(coder, COLUMN_VALUES, event->exit.status);
		CODE_SIGNED(coder, COLUMN_VALUES, event->exit.signal);
		CODE_SIGNED(coder, COLUMN_VALUES, event->exit.core_dumped);
		break;
	case EVENT_SIGNAL:
		code_signal(coder, &event->signal);
		break;
	case EVENT_PROBE:
		code_probe(coder, &event->probe);
		break;
	case EVENT_GAP:
		code_gap(coder, &event->gap);
		break;
	case EVENT_NAME:
		code_frame(coder, &coder->texts, &event->name);
		break;
	case EVENT_END:
		code_end(coder, &event->end);
		break;
	default:
		break;
	}
}

/* `row` is NULL unless the event is a call. */
static void code_event(struct coder *coder, struct event *event, struct coded_row *row)
{
	struct fields fields = fields_begin(coder, COLUMN_RECORDS);
	uint64_t no_stack = REFERENCE_NONE;

	code_stack(&fields, &event->stack, row ? &row->stack : &no_stack);
	code_times(&fields, event);
	if (row)
		code_call(&fields, row, &event->call);
	else
		code_body(coder, event);
	/* Last, because it seldom changes, and high bits that are zero cost nothing. */
	code_context(&fields, event);
	fields_end(&fields);
}

static void add_row(struct coder *coder, const struct call *row)
{
	if (!require(coder, row && coder->row_count < LIMIT_ROWS))
		return;
	GROW(coder->rows, coder->row_capacity, coder->row_count + 1);
	coder->rows[coder->row_count++] = (struct coded_row){.row = row, .op = row->op};
}

static size_t row_number(struct coder *coder, const struct call *row)
{
	if (row->id < CALL_COUNT && coder->row_numbers[row->id])
		return coder->row_numbers[row->id] - 1;
	for (size_t i = 0; i < coder->row_count; i++) {
		if (coder->rows[i].row == row)
			return i;
	}

	size_t number = coder->row_count;

	schema_put_row(&coder->out[COLUMN_TEXTS], row);
	add_row(coder, row);
	if (row->id < CALL_COUNT)
		coder->row_numbers[row->id] = coder->row_count;
	return number;
}

void coder_write(struct coder *coder, const struct event *event, bool repeated_name)
{
	struct event copy = *event;
	struct coded_row *row = NULL;
	uint64_t code = repeated_name ? RECORD_REPEATED_NAME : event->type;

	if (event_is_call(event)) {
		size_t number = row_number(coder, event->call.row);

		if (coder->failed)
			return;
		row = &coder->rows[number];
		code = RECORD_CALL + 2 * number + (event->type == EVENT_PENDING);
	}
	code_number(coder, COLUMN_RECORDS, code);
	if (event->type == EVENT_ACCOUNT)
		code_account(coder, &copy);
	else
		code_event(coder, &copy, row);
}

static struct coded_row *read_row(struct coder *coder, uint64_t number)
{
	if (number == coder->row_count)
		add_row(coder, schema_read_row(coder->schema, &coder->in[COLUMN_TEXTS]));
	return require(coder, number < coder->row_count) ? &coder->rows[number] : NULL;
}

enum record_result coder_read(struct coder *coder, struct event *event)
{
	struct coded_row *row = NULL;
	uint64_t code;

	for (;;) {
		if (!coder->in[COLUMN_RECORDS].left)
			return RECORD_IS_ABSENT;
		code = code_number(coder, COLUMN_RECORDS, 0);
		if (code == EVENT_ACCOUNT) {
			*event = (struct event){.type = EVENT_ACCOUNT, .cpu = NONE};
			if (code_account(coder, event))
				return RECORD_IS_EVENT;
			if (coder->failed)
				return RECORD_IS_MALFORMED;
		} else if (code < EVENT_TYPE_COUNT || code >= RECORD_REPEATED_NAME) {
			break;
		} else {
			coder->skipped_records = true;
		}
	}

	*event = (struct event){.type = code == RECORD_REPEATED_NAME ? EVENT_NAME : code};
	if (code >= RECORD_CALL) {
		row = read_row(coder, (code - RECORD_CALL) / 2);
		event->type = code & 1 ? EVENT_PENDING : EVENT_CALL;
	}
	if (!require(coder, event_is_call(event) == (row != NULL)))
		return RECORD_IS_MALFORMED;
	coder->built_count = 0;
	code_event(coder, event, row);
	if (coder->failed)
		return RECORD_IS_MALFORMED;
	coder->event_run = coder->last.run;
	event->run = &coder->event_run->run;
	return code == RECORD_REPEATED_NAME ? RECORD_IS_REPEAT : RECORD_IS_EVENT;
}
