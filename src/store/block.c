#include "store/block.h"

#include "base/crc32.h"
#include "base/cursor.h"
#include "base/error.h"

/* A smaller piece gains less from its own entropy tables than they cost. */
enum { OWN_TABLES_SIZE = 200 };

enum { PREFIX_SIZE = BLOCK_MARKER_SIZE - 1 };

bool block_parse_header(const void *bytes, struct block_header *header)
{
	struct cursor in = cursor_over(bytes, BLOCK_HEADER_SIZE);

	if (memcmp(bytes, BLOCK_MARKER, BLOCK_MARKER_SIZE) != 0)
		return false;
	cursor_bytes(&in, BLOCK_MARKER_SIZE);
	header->version = cursor_le(&in, 2);
	header->flags = cursor_le(&in, 2);
	header->size = cursor_le(&in, 4);
	header->recording = cursor_le(&in, 8);
	header->origin = (int64_t)cursor_le(&in, 8);
	header->sequence = cursor_le(&in, 4);
	header->checksum = cursor_le(&in, 4);
	return cursor_le(&in, 4) == crc32_of(bytes, BLOCK_HEADER_SIZE - 4);
}

/*
 * A traced program may read a trace, and zstd may store those bytes as they are.
 * A zero after each near-marker keeps a reader that is searching past damage from
 * taking them for events. This adds the zeros, or takes them out.
 */
static void copy_stuffed(struct buffer *out, const char *data, size_t size, bool add)
{
	for (const char *found; (found = memmem(data, size, BLOCK_MARKER, PREFIX_SIZE));) {
		size_t length = (size_t)(found - data) + PREFIX_SIZE;

		buffer_put(out, data, length);
		if (add)
			buffer_putc(out, 0);
		else if (length < size)
			length++;
		data += length;
		size -= length;
	}
	buffer_put(out, data, size);
}

void block_put(struct buffer *out, const struct block_header *header, const struct buffer *frame)
{
	AUTO_BUFFER struct buffer payload = {0};
	size_t start = out->size;

	copy_stuffed(&payload, frame->data, frame->size, true);
	buffer_put(out, BLOCK_MARKER, BLOCK_MARKER_SIZE);
	buffer_put_le(out, header->version, 2);
	buffer_put_le(out, header->flags, 2);
	buffer_put_le(out, payload.size, 4);
	buffer_put_le(out, header->recording, 8);
	buffer_put_le(out, (uint64_t)header->origin, 8);
	buffer_put_le(out, header->sequence, 4);
	buffer_put_le(out, crc32_of(payload.data, payload.size), 4);
	buffer_put_le(out, crc32_of(out->data + start, out->size - start), 4);
	buffer_put(out, payload.data, payload.size);
}

static size_t compress_piece(ZSTD_CCtx *zstd, const struct buffer *piece, ZSTD_EndDirective then,
			     struct buffer *frame)
{
	ZSTD_inBuffer in = {.src = piece->data, .size = piece->size};
	size_t left;

	do {
		size_t room = ZSTD_CStreamOutSize();
		ZSTD_outBuffer out = {.dst = buffer_reserve(frame, room), .size = room};

		left = ZSTD_compressStream2(zstd, &out, &in, then);
		frame->size += out.pos;
	} while (!ZSTD_isError(left) && (in.pos < in.size || (left && then != ZSTD_e_continue)));
	return left;
}

int block_compress(ZSTD_CCtx *zstd, int level, const struct buffer *pieces, size_t count,
		   struct buffer *frame)
{
	size_t total = 0;

	for (size_t i = 0; i < count; i++)
		total += pieces[i].size;

	size_t result = ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, level);

	if (!ZSTD_isError(result))
		result = ZSTD_CCtx_setPledgedSrcSize(zstd, total);
	for (size_t i = 0; i < count && !ZSTD_isError(result); i++) {
		ZSTD_EndDirective then = ZSTD_e_continue;

		if (i + 1 == count)
			then = ZSTD_e_end;
		else if (pieces[i].size >= OWN_TABLES_SIZE)
			then = ZSTD_e_flush;
		result = compress_piece(zstd, &pieces[i], then, frame);
	}
	if (ZSTD_isError(result))
		return fail("cannot compress the trace: %s", ZSTD_getErrorName(result));
	return 0;
}

bool block_decompress(ZSTD_DCtx *zstd, const void *payload, size_t size, struct buffer *contents)
{
	AUTO_BUFFER struct buffer frame = {0};

	copy_stuffed(&frame, payload, size, false);

	unsigned long long length = ZSTD_getFrameContentSize(frame.data, frame.size);

	/* The values for "unknown" and "error" are past the limit too. */
	if (length > LIMIT_BLOCK)
		return false;
	/* A fresh buffer fits exactly, which counts when thousands of traces are open. */
	buffer_deinit(contents);
	if (ZSTD_decompressDCtx(zstd, buffer_reserve(contents, length), length, frame.data,
				frame.size) != length)
		return false;
	contents->size = length;
	return true;
}
