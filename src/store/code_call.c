/* A call, guessed from the last call of its row and from its own arguments. */
#include "store/coder.h"

/* Where a subject's file comes from. */
enum { ORIGIN_NONE, ORIGIN_OTHER, ORIGIN_RESULT, ORIGIN_ARG };

/* The numbers of the call's files in the block. */
struct file_numbers {
	uint32_t result;
	uint32_t args[CALL_MAX_ARGS];
};

static const struct path_hint no_hint;

static inline uint32_t *fd_slot(struct coder *coder, uint64_t fd)
{
	return &coder->last.fd_files[fd % FD_SLOTS];
}

/* Codes a file with no bit in the mask. */
static uint32_t code_other_file(struct coder *coder, struct file **file)
{
	uint64_t reference = code_number(coder, COLUMN_REFERENCES, file_reference(coder, *file));

	return code_file(coder, reference, file, &no_hint);
}

/* `likely` is the number of the file to expect, or 0 to expect the same reference as `last`. */
static inline uint32_t file_field(struct fields *fields, struct file **file, uint64_t *last,
				  uint32_t likely, const struct path_hint *hint)
{
	struct coder *coder = fields->coder;
	uint64_t guess = likely ? REFERENCE_OLD + coder->file_count - likely : *last;

	*last = plain_field(fields, COLUMN_REFERENCES,
			    fields->writing && *file ? file_reference(coder, *file) : 0, guess);
	/* A writer's own reference needs no checks. */
	if (fields->writing && *last >= REFERENCE_OLD)
		return (uint32_t)(coder->file_count - (*last - REFERENCE_OLD));
	return *last ? code_file(coder, *last, file, hint) : 0;
}

static inline void blob_field(struct fields *fields, struct bytes *bytes, enum arg_kind kind,
			      uint64_t *last)
{
	struct coder *coder = fields->coder;

	*last = plain_field(fields, COLUMN_REFERENCES,
			    fields->writing && bytes->data ? blob_shape(coder, bytes, kind) : 0,
			    *last);
	if (*last)
		code_blob(coder, *last, bytes);
}

static inline void code_args(struct fields *fields, struct coded_row *row, struct call_event *call,
			     struct file_numbers *numbers)
{
	struct coder *coder = fields->coder;
	const struct file *directory = NULL;

	for (size_t i = 0; i < row->row->arg_count; i++) {
		struct arg *arg = &call->args[i];
		enum arg_kind kind = row->row->args[i].kind;
		__typeof__(&row->args[i]) last = &row->args[i];

		/* Most arguments are only a value. This writes what the rest of the loop would. */
		if (fields->writing && !(last->in | last->out | last->file) && !arg->in.data &&
		    !arg->out.data && !arg->file) {
			fields->bit <<= 2;
			last->value = delta_field(fields, COLUMN_VALUES, arg->value, last->value);
			fields->bit <<= 1;
			numbers->args[i] = 0;
			directory = NULL;
			continue;
		}
		blob_field(fields, &arg->in, kind, &last->in);
		blob_field(fields, &arg->out, kind, &last->out);

		bool copied = last->in || last->out;
		/* A release that does not know an address's target still shows the address. */
		uint64_t value = copied && kind != ARG_ADDRESS ? arg->value != 0 : arg->value;

		arg->value = last->value = delta_field(fields, COLUMN_VALUES, value, last->value);

		struct path_hint hint = {.directory = directory, .name = arg->in};
		uint32_t *slot = fd_slot(coder, arg->value);
		uint32_t likely = last->file && !copied ? *slot : 0;

		numbers->args[i] = file_field(fields, &arg->file, &last->file, likely, &hint);
		if (numbers->args[i] && !copied)
			*slot = numbers->args[i];
		directory = arg->file;
	}
}

/* Codes a value that tends to repeat an argument; or else to be `otherwise`. */
static inline int64_t echo_field(struct fields *fields, struct echo *echo,
				 const struct call_event *call, int64_t value, int64_t otherwise)
{
	int64_t guess = echo->arg ? (int64_t)call->args[echo->arg - 1].value : otherwise;

	value = (int64_t)delta_field(fields, COLUMN_VALUES, value, guess);
	if (value != guess) {
		echo->arg = call->row->arg_count;
		/* Small values match by chance. */
		while (echo->arg &&
		       (value < 2 || (int64_t)call->args[echo->arg - 1].value != value))
			echo->arg--;
	}
	return echo->last = value;
}

static inline uint64_t find_origin(const struct call_event *call, const struct file *file,
				   uint64_t last)
{
	if (!file)
		return ORIGIN_NONE;
	if (last >= ORIGIN_ARG && file == call->args[last - ORIGIN_ARG].file)
		return last;
	if (file == call->result)
		return ORIGIN_RESULT;
	for (size_t i = 0; i < call->row->arg_count; i++) {
		if (file == call->args[i].file)
			return ORIGIN_ARG + i;
	}
	return ORIGIN_OTHER;
}

/* Sets the subject's file, and returns its number and the fd that is likely to go with it. */
static inline uint32_t follow_origin(struct coder *coder, uint64_t origin,
				     const struct call_event *call,
				     const struct file_numbers *numbers, struct subject *subject,
				     int *fd)
{
	if (origin >= ORIGIN_ARG) {
		const struct arg *arg = &call->args[origin - ORIGIN_ARG];

		subject->file = arg->file;
		*fd = arg->in.data ? NONE : (int)arg->value;
		return numbers->args[origin - ORIGIN_ARG];
	}
	if (origin == ORIGIN_RESULT) {
		subject->file = call->result;
		*fd = (int)call->ret;
		return numbers->result;
	}
	return origin == ORIGIN_OTHER ? code_other_file(coder, &subject->file) : 0;
}

static inline void code_subject(struct fields *fields, struct coded_subject *last,
				const struct call_event *call, const struct file_numbers *numbers,
				struct subject *subject)
{
	struct coder *coder = fields->coder;
	uint64_t origin = plain_field(
		fields, COLUMN_REFERENCES,
		fields->writing ? find_origin(call, subject->file, last->origin) : 0, last->origin);
	int fd = NONE;

	if (!require(coder, origin < ORIGIN_ARG + call->row->arg_count))
		return;
	last->origin = origin;

	uint32_t number = follow_origin(coder, origin, call, numbers, subject, &fd);

	subject->fd = (int)delta_field(fields, COLUMN_VALUES, subject->fd, fd);
	last->has_offset ^= field_differs(fields, last->has_offset != (subject->offset != NONE));
	if (!last->has_offset) {
		subject->offset = NONE;
		return;
	}

	int64_t none = 0;
	int64_t *position = number ? &coder->files[number - 1].position : &none;
	/* A seek ends where its result says. */
	int64_t guess = call->op == OP_SEEK ? call->ret : *position;

	subject->offset = echo_field(fields, &last->offset, call, subject->offset, guess);
	*position = (int64_t)((uint64_t)subject->offset + (uint64_t)MAX(call->bytes, 0));
}

static void code_inner_fds(struct coder *coder, struct call_event *call)
{
	int fd = 0;

	if (!require(coder, call->inner_fd_count <= LIMIT_INNER_FDS))
		return;
	for (size_t i = 0; i < call->inner_fd_count && !coder->failed; i++) {
		struct inner_fd inner = coder->writing ? call->inner_fds[i] : (struct inner_fd){0};

		fd = inner.fd = (int)code_delta(coder, COLUMN_VALUES, inner.fd, fd);

		uint32_t number = code_other_file(coder, &inner.file);

		*fd_slot(coder, fd) = number;
		if (!coder->writing) {
			GROW(coder->inner_fds, coder->inner_fd_capacity, i + 1);
			coder->inner_fds[i] = inner;
		}
	}
	if (!coder->writing)
		call->inner_fds = coder->inner_fds;
}

/* These change together and seldom, so they share one bit. */
static inline void code_traits(struct fields *fields, struct coded_row *last,
			       struct call_event *call)
{
	struct coder *coder = fields->coder;
	uint32_t flags = call->flags | (call->disk_read >= 0 ? STORED_DISK_READ : 0) |
			 (call->ip ? STORED_IP : 0);

	if (field_differs(fields, call->arch != last->arch || call->op != last->op ||
					  flags != last->flags || call->async != last->async)) {
		last->arch = code_number(coder, COLUMN_VALUES, call->arch);
		last->op = code_number(coder, COLUMN_VALUES, call->op);
		last->flags = code_number(coder, COLUMN_VALUES, flags);
		last->async = code_number(coder, COLUMN_VALUES, call->async);
		require(coder, last->arch < ARCH_COUNT && last->async <= ASYNC_AIO);
	}
	call->arch = last->arch;
	call->op = last->op < OP_COUNT ? last->op : OP_OTHER;
	call->flags = last->flags & ~(STORED_DISK_READ | STORED_IP);
	call->async = last->async;
	/* A release that lacks the column keeps the flag when it copies a trace. */
	if (last->flags & STORED_DISK_READ &&
	    (fields->writing || coder->in[COLUMN_DISK_READS].left))
		CODE_NUMBER(coder, COLUMN_DISK_READS, call->disk_read);
	else
		call->disk_read = NONE;
	if (last->flags & STORED_IP && (fields->writing || coder->in[COLUMN_IPS].left))
		CODE_NUMBER(coder, COLUMN_IPS, call->ip);
	else
		call->ip = 0;
}

static inline void code_outcome(struct fields *fields, struct coded_row *last,
				struct call_event *call)
{
	last->error = plain_field(fields, COLUMN_VALUES, (uint32_t)call->error, last->error);
	call->error = (int)last->error;
	if (call->error)
		call->ret = (int64_t)delta_field(fields, COLUMN_VALUES, call->ret, -1);
	else
		call->ret = echo_field(fields, &last->ret, call, call->ret, last->ret.last);
	call->bytes = (int64_t)delta_field(fields, COLUMN_VALUES, call->bytes,
					   last->has_bytes ? call->ret : NONE);
	if (!call->error)
		last->has_bytes = call->bytes != NONE;
}

static inline void code_fields(struct fields *fields, struct coded_row *row,
			       struct call_event *call)
{
	struct coder *coder = fields->coder;
	struct file_numbers numbers;

	call->row = row->row;
	code_args(fields, row, call, &numbers);
	code_traits(fields, row, call);
	code_outcome(fields, row, call);
	numbers.result = file_field(fields, &call->result, &row->result, 0, &no_hint);
	if (numbers.result)
		*fd_slot(coder, call->ret) = numbers.result;
	code_subject(fields, &row->source, call, &numbers, &call->source);
	code_subject(fields, &row->target, call, &numbers, &call->target);
	call->depth = row->depth = delta_field(fields, COLUMN_VALUES, call->depth, row->depth);
	call->inner_fd_count = row->inner_fd_count =
		plain_field(fields, COLUMN_VALUES, call->inner_fd_count, row->inner_fd_count);
	if (call->inner_fd_count)
		code_inner_fds(coder, call);
}

/* Most of the time goes here: each direction gets its own copy, with the mask in registers. */
__attribute__((flatten)) void code_call(struct fields *fields, struct coded_row *row,
					struct call_event *call)
{
	struct fields local = *fields;

	if (fields->writing) {
		local.writing = true;
		code_fields(&local, row, call);
	} else {
		local.writing = false;
		code_fields(&local, row, call);
	}
	*fields = local;
}
