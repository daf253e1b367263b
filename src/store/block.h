/* A block on disk: a marker, a checksummed header, and a checksummed zstd frame. */
#pragma once

#include <zstd.h>

#include "base/buffer.h"
#include "store/format.h"

#define BLOCK_MARKER "\211IOT\r\n\032\377"

enum { BLOCK_MARKER_SIZE = 8, BLOCK_HEADER_SIZE = 44 };

struct block_header {
	uint16_t version;
	uint16_t flags; /* enum block_flag */
	uint32_t size;	/* of the payload */
	uint64_t recording;
	int64_t origin; /* the wall-clock time that stored times count from */
	uint32_t sequence;
	uint32_t checksum; /* of the payload */
};

/* False unless these BLOCK_HEADER_SIZE bytes are an intact header, of whatever version. */
bool block_parse_header(const void *bytes, struct block_header *header);

/* Appends a block whose payload is `frame`, filling in the size and the checksums. */
void block_put(struct buffer *out, const struct block_header *header, const struct buffer *frame);

/* Appends one zstd frame that holds all the pieces. -1 after printing why. */
int block_compress(ZSTD_CCtx *zstd, int level, const struct buffer *pieces, size_t count,
		   struct buffer *frame);

/* Replaces `contents` with a payload's. False if it is malformed or past the limit. */
bool block_decompress(ZSTD_DCtx *zstd, const void *payload, size_t size, struct buffer *contents);
