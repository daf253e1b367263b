/*
 * Turns events into the columns of a block, and back.
 *
 * Each code_*() function serves both directions, so the two cannot drift apart:
 * when writing it stores the value that it is given, and when reading it ignores
 * that value and yields the stored one. A value that equals its guess costs one
 * bit of a mask. Guesses, files and rows never outlive a block; only stacks do.
 *
 * Malformed input sets `failed` and yields harmless values, so that callers check
 * once per record. When writing, `failed` means that a limit was passed.
 */
#pragma once

#include "base/hash.h"
#include "event/encoding.h"
#include "store/format.h"

enum { FD_SLOTS = 256, STRUCT_HISTORY = 32, STRUCT_NUMBERS = 32, SERIAL_SLOTS = 1 << 13 };

/* Numbered texts, from 1. An entry is NULL where its definition was lost. */
struct text_table {
	struct text **texts;
	size_t count, capacity;
	uint32_t *slots; /* when writing: numbers, by hash */
	size_t slot_count;
	size_t weight;
};

/* When writing: the number under which an object was defined. A miss only defines it again. */
struct serial_slot {
	uint64_t serial;
	uint32_t number;
	uint32_t scope; /* the block or epoch in which the number holds */
};

struct known_frame {
	struct frame frame; /* with the table's own texts, so equal frames have equal bytes */
	uint32_t number;
	UT_hash_handle hh;
};

/* Stacks and what they are made of. It is emptied at the start of each epoch. */
struct coded_stacks {
	uint32_t epoch;
	struct text_table symbols;
	struct frame *frames; /* when reading; their texts are borrowed from `symbols` */
	size_t frame_count, frame_capacity;
	struct known_frame *known_frames; /* when writing */
	struct stack **stacks;		  /* when reading */
	size_t stack_count, stack_capacity;
	struct serial_slot *serials;
};

struct coded_file {
	struct file *file; /* when reading */
	int64_t position;  /* where its last transfer ended */
};

/* A guess that a value will again equal the same argument, or else stay as it was. */
struct echo {
	int64_t last;
	uint8_t arg; /* from 1; 0 for none */
};

/* A row of the block's schema, with what its last call looked like. */
struct coded_row {
	const struct call *row;
	uint64_t stack;
	uint32_t arch, op, flags, error, async, depth, inner_fd_count;
	struct echo ret;
	bool has_bytes;
	uint64_t result;
	struct {
		uint64_t in, out, value, file;
	} args[CALL_MAX_ARGS];
	struct coded_subject {
		uint64_t origin;
		bool has_offset;
		struct echo offset;
	} source, target;
};

struct coded_struct {
	uint64_t numbers[STRUCT_NUMBERS];
	size_t count;
};

struct coded_run {
	uint64_t number;
	uint32_t block; /* the last one that declared it */
	bool described; /* its strings were coded: in this part, when writing */
	bool announced; /* when reading: its header was sent to the sink */
	struct run run; /* when reading; it owns its strings */
	UT_hash_handle hh;
};

/* All that starts at zero in each block. */
struct guesses {
	int64_t time, account_time;
	pid_t account_pid, account_tid;
	struct coded_run *run;
	uint64_t pid, tid, cpu;
	struct text *comm, *tag;
	struct file last_files[2]; /* opened, and only named; the texts are borrowed */
	struct text *last_path;	   /* owned */
	struct bytes last_string;
	uint32_t fd_files[FD_SLOTS];
	size_t struct_count;
	size_t new_files; /* when writing: those that no earlier block had */
};

struct coder {
	bool writing;
	bool failed;
	uint32_t block; /* counts blocks, from 1 */
	struct buffer out[COLUMN_COUNT];
	struct cursor in[COLUMN_COUNT];
	struct guesses last;

	struct text_table texts;
	struct coded_file *files;
	size_t file_count, file_capacity;
	struct serial_slot *file_serials;
	struct coded_row *rows;
	size_t row_count, row_capacity;
	uint16_t row_numbers[CALL_COUNT]; /* when writing: from 1, by call */
	struct coded_struct *structs;	  /* a ring of STRUCT_HISTORY */
	struct coded_struct parsed;	  /* when writing: what blob_shape() last parsed */
	struct bytes parsed_from;
	struct buffer string; /* writing: holds `last_string`; reading: a path being built */

	/* When reading: what the latest event points to. */
	struct coded_run *event_run;
	struct inner_fd *inner_fds;
	size_t inner_fd_capacity;
	struct buffer built[2 * CALL_MAX_ARGS];
	size_t built_count;
	struct fact fact;
	struct stack *fact_stack;

	struct coded_stacks stacks;
	struct coded_run *runs;

	/* When reading. */
	struct schema *schema; /* borrowed */
	uint64_t late_id_salt; /* sets the late ids apart from those of other recordings */
	bool skipped_records;  /* of a kind that a later release added */
};

/* `schema` is NULL for writing. */
void coder_init(struct coder *coder, struct schema *schema);
/* Frees all but the runs, which sinks may still point to. */
void coder_deinit(struct coder *coder);
void coder_free_runs(struct coder *coder);

/* Writing. `new_epoch` makes the block independent of those before it. */
void coder_start_block(struct coder *coder, bool new_epoch);
size_t coder_block_size(const struct coder *coder);
/* The table of column sizes that comes before the columns. */
void coder_put_sizes(const struct coder *coder, struct buffer *out);
void coder_write(struct coder *coder, const struct event *event, bool repeated_name);
/* Makes each run's strings be written again, as a new part needs. */
void coder_forget_runs(struct coder *coder);

/* Reading. `contents` must last until the next block. False if they are malformed. */
bool coder_load_block(struct coder *coder, const struct buffer *contents);

enum record_result { RECORD_IS_EVENT, RECORD_IS_REPEAT, RECORD_IS_MALFORMED, RECORD_IS_ABSENT };

/* The event is valid until the next call. Its run is `coder->event_run`. */
enum record_result coder_read(struct coder *coder, struct event *event);

/* The rest is for the files that make up the coder. */

static inline bool require(struct coder *coder, bool condition)
{
	coder->failed |= !condition;
	return !coder->failed;
}

static inline uint64_t code_number(struct coder *coder, enum block_column column, uint64_t value)
{
	if (coder->writing) {
		number_put(&coder->out[column], value);
		return value;
	}
	value = cursor_varint(&coder->in[column]);
	coder->failed |= coder->in[column].failed;
	return value;
}

static inline uint64_t code_delta(struct coder *coder, enum block_column column, uint64_t value,
				  uint64_t guess)
{
	return guess + unzigzag(code_number(coder, column, zigzag(value - guess)));
}

/* NULL on failure. */
static inline const void *code_bytes(struct coder *coder, enum block_column column,
				     const void *data, size_t size)
{
	if (coder->writing) {
		buffer_put(&coder->out[column], data, size);
		return data;
	}
	data = cursor_bytes(&coder->in[column], size);
	coder->failed |= !data;
	return data;
}

/* A run of up to 64 guessed values, and the mask that says which guesses were wrong. */
struct fields {
	struct coder *coder;
	bool writing; /* the coder's, where the compiler can see that it does not change */
	enum block_column mask_column; /* nothing else may use it until fields_end() */
	uint64_t mask;
	uint64_t bit;
};

static inline struct fields fields_begin(struct coder *coder, enum block_column mask_column)
{
	uint64_t mask = coder->writing ? 0 : code_number(coder, mask_column, 0);

	return (struct fields){.coder = coder,
			       .writing = coder->writing,
			       .mask_column = mask_column,
			       .mask = mask,
			       .bit = 1};
}

static inline void fields_end(const struct fields *fields)
{
	if (fields->writing)
		code_number(fields->coder, fields->mask_column, fields->mask);
}

/* Codes the next bit of the mask. */
static inline bool field_differs(struct fields *fields, bool differs)
{
	uint64_t bit = fields->bit;

	fields->bit <<= 1;
	if (differs && fields->writing)
		fields->mask |= bit;
	return fields->mask & bit;
}

/* A wrong guess is followed by the value itself. */
static inline uint64_t plain_field(struct fields *fields, enum block_column column, uint64_t value,
				   uint64_t guess)
{
	return field_differs(fields, value != guess) ? code_number(fields->coder, column, value)
						     : guess;
}

/* A wrong guess is followed by the distance from it. */
static inline uint64_t delta_field(struct fields *fields, enum block_column column, uint64_t value,
				   uint64_t guess)
{
	return field_differs(fields, value != guess)
		       ? code_delta(fields->coder, column, value, guess)
		       : guess;
}

/* Codes a variable in place. */
#define CODE_NUMBER(coder, column, place) ((place) = code_number(coder, column, place))
#define CODE_SIGNED(coder, column, place) ((place) = code_delta(coder, column, place, 0))

/* Counts a definition of `size` bytes against the table's limit. False if it must not be made. */
bool weigh(struct coder *coder, struct text_table *table, size_t size);

/* The result is borrowed from the table. */
struct text *code_text(struct coder *coder, struct text_table *table, enum block_column column,
		       struct text *text);
/* When writing: swaps the text for the table's equal one. False if it has none. */
bool text_table_own(const struct text_table *table, struct text **text);
void text_table_clear(struct text_table *table);
void text_table_deinit(struct text_table *table);

static inline struct text *text_field(struct fields *fields, enum block_column column,
				      struct text *text, struct text *guess)
{
	struct coder *coder = fields->coder;

	return field_differs(fields, fields->writing && !text_equal(text, guess))
		       ? code_text(coder, &coder->texts, column, text)
		       : guess;
}

/* Sets `last.run`. */
void code_run(struct coder *coder, const struct run *from);

/* Uses COLUMN_ACCOUNT alone. False, when reading, for a record that must be passed over. */
bool code_account(struct coder *coder, struct event *event);

void code_call(struct fields *fields, struct coded_row *row, struct call_event *call);

/* When writing: the best form for these bytes, with their size. It is never 0. */
uint64_t blob_shape(struct coder *coder, const struct bytes *bytes, enum arg_kind kind);
void code_blob(struct coder *coder, uint64_t shape, struct bytes *bytes);

/* What a new file's path may be made of. */
struct path_hint {
	const struct file *directory;
	struct bytes name;
};

/* When writing: how to refer to the file. */
uint64_t file_reference(const struct coder *coder, const struct file *file);
/* Follows a reference, coding a new file's definition. Returns its number, from 1, or 0. */
uint32_t code_file(struct coder *coder, uint64_t reference, struct file **file,
		   const struct path_hint *hint);

void code_frame(struct coder *coder, struct text_table *table, struct frame *frame);
/* `last` is the reference that the same sort of event had before, and is updated. */
void code_stack(struct fields *fields, struct stack **stack, uint64_t *last);
/* When writing: whether the stack is defined in this epoch. */
bool stack_is_defined(const struct coder *coder, const struct stack *stack);
