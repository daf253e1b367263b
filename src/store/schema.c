#include "store/schema.h"

#include "store/coder.h"

enum { MAX_ROW_SIZE = 4096 };

struct stored_row {
	const struct call *row;
	struct call foreign; /* its names point into `bytes` */
	UT_hash_handle hh;
	char bytes[];
};

static void put_name(struct buffer *out, const char *name)
{
	buffer_put(out, name, strlen(name) + 1);
}

void schema_put_row(struct buffer *out, const struct call *row)
{
	AUTO_BUFFER struct buffer bytes = {0};

	put_name(&bytes, row->name);
	number_put(&bytes, row->op);
	number_put(&bytes, row->classes);
	number_put(&bytes, row->result);
	number_put(&bytes, row->arg_count);
	for (size_t i = 0; i < row->arg_count; i++) {
		const struct call_arg *arg = &row->args[i];

		put_name(&bytes, arg->name);
		put_name(&bytes, arg_kind_name(arg->kind));
		number_put(&bytes, arg->role);
		number_put(&bytes, arg->width);
		number_put(&bytes, arg->traits);
		number_put(&bytes, zigzag((uint64_t)(int64_t)arg->link));
	}
	number_put(out, bytes.size);
	buffer_put(out, bytes.data, bytes.size);
}

/* Outputs print these names unescaped, as they do the built-in ones. */
static const char *read_name(struct cursor *in)
{
	const char *name = cursor_string(in);
	size_t size = name ? strspn(name, "abcdefghijklmnopqrstuvwxyz_0123456789"
					  "ABCDEFGHIJKLMNOPQRSTUVWXYZ")
			   : 0;

	if (size && size <= LIMIT_NAME && !name[size])
		return name;
	cursor_fail(in);
	return "";
}

/* A value that a later version added reads as 0, which in each enum says the least. */
static unsigned read_enum(struct cursor *in, unsigned last)
{
	uint64_t value = cursor_varint(in);

	return value <= last ? value : 0;
}

/* ARG_KIND_COUNT for an unknown name. */
static enum arg_kind kind_by_name(const char *name)
{
	enum arg_kind kind = 0;

	while (kind < ARG_KIND_COUNT && strcmp(arg_kind_name(kind), name) != 0)
		kind++;
	return kind;
}

static bool parse_row(struct cursor in, struct call *row)
{
	row->id = CALL_FOREIGN;
	row->name = read_name(&in);
	row->op = read_enum(&in, OP_COUNT - 1);
	row->classes = cursor_varint(&in);
	row->properties = row->classes & CLASS_STAT ? PROPERTY_EXAMINES : 0;
	row->result = read_enum(&in, RET_NONE);
	row->arg_count = cursor_varint(&in);
	if (row->arg_count > CALL_MAX_ARGS)
		return false;
	for (size_t i = 0; i < row->arg_count; i++) {
		struct call_arg *arg = &row->args[i];

		arg->name = read_name(&in);
		arg->kind = kind_by_name(read_name(&in));
		arg->role = read_enum(&in, ROLE_TARGET);
		arg->width = read_enum(&in, WIDTH_PAGES);
		arg->traits = cursor_varint(&in);

		uint64_t link = unzigzag(cursor_varint(&in));

		arg->link = (int8_t)(i + link < row->arg_count ? link : 0);
	}
	return !in.failed;
}

static bool same_arguments(const struct call *a, const struct call *b)
{
	if (a->arg_count != b->arg_count)
		return false;
	for (size_t i = 0; i < a->arg_count; i++) {
		if (a->args[i].kind != b->args[i].kind ||
		    strcmp(a->args[i].name, b->args[i].name) != 0)
			return false;
	}
	return true;
}

/* Sets of constants and struct layouts are not in a trace: show the raw value or bytes. */
static enum arg_kind kind_without_detail(enum arg_kind kind)
{
	switch (kind) {
	case ARG_NAMED:
		return ARG_HEX;
	case ARG_VARIANT:
	case ARG_STRUCT:
	case ARG_ARRAY:
	case ARG_KIND_COUNT:
		return ARG_BUFFER;
	default:
		return kind;
	}
}

const struct call *schema_read_row(struct schema *schema, struct cursor *in)
{
	uint64_t size = cursor_varint(in);
	const uint8_t *bytes = cursor_bytes(in, size);
	struct stored_row *stored;

	if (!bytes || size > MAX_ROW_SIZE)
		return NULL;
	HASH_FIND(hh, schema->rows, bytes, size, stored);
	if (stored)
		return stored->row;
	stored = xcalloc(1, sizeof(*stored) + size);
	memcpy(stored->bytes, bytes, size);
	if (HASH_COUNT(schema->rows) >= LIMIT_ROWS ||
	    !parse_row(cursor_over(stored->bytes, size), &stored->foreign)) {
		free(stored);
		return NULL;
	}

	struct call *foreign = &stored->foreign;
	const struct call *own = call_by_name(foreign->name);

	stored->row = own && same_arguments(own, foreign) ? own : foreign;
	for (size_t i = 0; i < foreign->arg_count; i++)
		foreign->args[i].kind = kind_without_detail(foreign->args[i].kind);
	HASH_ADD_KEYPTR(hh, schema->rows, stored->bytes, size, stored);
	return stored->row;
}

void schema_deinit(struct schema *schema)
{
	HASH_RELEASE(schema->rows, free);
}
