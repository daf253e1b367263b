/* The hex dumps of -e read= and -e write=. */
#include "print/printer.h"

enum { ROW_BYTES = 16, LAST_FD_BIT = 63 };

static void put_row(struct printer *printer, const uint8_t *data, size_t size, size_t offset)
{
	put(printer, " | ");
	put_padded(printer, offset, 16, 5, '0');
	put(printer, " ");
	for (size_t i = 0; i < ROW_BYTES; i++) {
		put(printer, i == ROW_BYTES / 2 ? "  " : " ");
		if (i < size)
			put_padded(printer, data[i], 16, 2, '0');
		else
			put(printer, "  ");
	}
	put(printer, "  ");
	for (size_t i = 0; i < ROW_BYTES; i++) {
		uint8_t byte = i < size ? data[i] : ' ';

		buffer_putc(printer->out, (char)(byte >= ' ' && byte < 0x7f ? byte : '.'));
	}
	put(printer, " |\n");
}

/* `size` of the buffer's `length` bytes were recorded. */
static void put_rows(struct printer *printer, const uint8_t *data, size_t size, uint64_t length)
{
	for (size_t at = 0; at < size; at += ROW_BYTES)
		put_row(printer, data + at, size - at, at);
	if (size < length) {
		put(printer, " * ");
		buffer_put_uint(printer->out, length - size);
		put(printer, " more bytes were not recorded\n");
	}
}

static void dump_vector(struct printer *printer, struct vector vector, uint64_t filled)
{
	for (size_t i = 0; i < vector.count && filled; i++) {
		uint64_t length = cursor_varint(&vector.elements);
		struct blob base = blob_take(&vector.elements);

		length = MIN(length, filled);
		filled -= length;
		if (!length)
			continue;
		put(printer, " * ");
		buffer_put_uint(printer->out, length);
		put(printer, " bytes in buffer ");
		buffer_put_uint(printer->out, i);
		put(printer, "\n");
		put_rows(printer, base.data, base.size, length);
	}
}

static void dump_messages(struct printer *printer, struct cursor cursor, bool several,
			  uint64_t filled)
{
	struct message message;

	while (cursor.left) {
		uint64_t moved = several ? cursor_varint(&cursor) : filled;

		if (message_take(&cursor, &message))
			dump_vector(printer, message.vector, filled == UINT64_MAX ? filled : moved);
	}
}

void put_dump(struct printer *printer)
{
	const struct call_event *call = &printer->event->call;
	const struct print_options *options = printer->options;
	bool reads = call->row->op == OP_READ;
	uint64_t fds = reads ? options->dump_reads : options->dump_writes;

	/* Every call that reads or writes has its fd first and its data second. */
	if (!fds || (!reads && call->row->op != OP_WRITE) || call->row->arg_count < 2 ||
	    !(fds >> MIN(call->args[0].value, (uint64_t)LAST_FD_BIT) & 1))
		return;

	enum arg_kind kind = call->row->args[1].kind;
	struct bytes bytes = reads ? call->args[1].out : call->args[1].in;
	struct cursor cursor = bytes_cursor(bytes);
	uint64_t filled = reads ? (uint64_t)call->ret : UINT64_MAX;

	if (kind == ARG_BUFFER && bytes.data)
		put_rows(printer, bytes.data, bytes.size, MIN(filled, call->args[2].value));
	else if (kind == ARG_IOVEC)
		dump_vector(printer, vector_take(&cursor), filled);
	else if (kind == ARG_MSGHDR || kind == ARG_MMSGHDR)
		dump_messages(printer, cursor, kind == ARG_MMSGHDR, filled);
}
