/*
 * A trace, through the reader into the outputs. Blind mutation would never pass a
 * checksum, so the mutator changes a block's columns and seals the block again.
 */
#include <fcntl.h>
#include <unistd.h>

#include "event/encoding.h"
#include "store/block.h"

#include "tests/fuzz/read_somehow.h"
#include "tests/store/synthetic.h"

enum { MAX_BLOCKS = 64, GROWTH = 256, HEADER_FIELDS = offsetof(struct block_header, checksum) };

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

static void read_as_stream(const uint8_t *data, size_t size)
{
	int ends[2];

	if (pipe2(ends, O_NONBLOCK) < 0 || write(ends[1], data, size) < 0)
		abort();
	close(ends[1]);

	AUTO_FREE char *name = xasprintf("/dev/fd/%d", ends[0]);

	run_command((char *[MAX_WORDS]){"", "replay", "-o/dev/null", "--json"}, name, 1);
	close(ends[0]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	read_somehow(data, size);
	if (size % 7 == 0)
		read_as_stream(data, size);
	return 0;
}

/* A new trace of a few events, so that the fuzzer needs no seed files. */
static void generate(struct buffer *out, unsigned seed)
{
	struct generator generator;
	struct sink *sink =
		store_sink_open(&(struct destination){.name = "seed"}, &(struct store_options){0});

	generator_init(&generator, seed);
	for (unsigned i = 0; i < 2 + seed % 12; i++)
		sink->write(sink, generator_next(&generator));
	sink->write(sink, generator_end(&generator));
	sink->finish(sink);
	generator_deinit(&generator);

	AUTO_CLOSE int fd = open("seed", O_RDONLY);
	ssize_t size = read(fd, buffer_reserve(out, 1 << 16), 1 << 16);

	out->size += (size_t)MAX(size, 0);
}

static void mutate_columns(struct buffer *out, struct block_header *header,
			   const struct buffer *contents, unsigned *seed)
{
	static ZSTD_CCtx *zstd;
	struct cursor in = cursor_over(contents->data, contents->size);
	struct buffer pieces[1 + COLUMN_COUNT] = {0};
	uint64_t sizes[COLUMN_COUNT];
	AUTO_BUFFER struct buffer frame = {0};
	size_t chosen = (size_t)rand_r(seed) % (COLUMN_COUNT + 1);

	cursor_varint(&in);
	for (size_t i = 0; i < COLUMN_COUNT; i++)
		sizes[i] = cursor_varint(&in);
	number_put(&pieces[0], COLUMN_COUNT);
	for (size_t i = 0; i < COLUMN_COUNT; i++) {
		struct buffer *column = &pieces[1 + i];
		const uint8_t *bytes = cursor_bytes(&in, sizes[i]);

		buffer_put(column, bytes, bytes ? sizes[i] : 0);
		buffer_reserve(column, GROWTH);
		if (i == chosen)
			column->size =
				LLVMFuzzerMutate((uint8_t *)column->data, column->size,
						 column->size + (rand_r(seed) % 2 ? GROWTH : 1));
		number_put(&pieces[0], column->size);
	}
	if (chosen == COLUMN_COUNT)
		LLVMFuzzerMutate((uint8_t *)header, HEADER_FIELDS, HEADER_FIELDS);
	if (!zstd)
		zstd = ZSTD_createCCtx();
	block_compress(zstd, 1, pieces, ARRAY_SIZE(pieces), &frame);
	block_put(out, header, &frame);
	for (size_t i = 0; i < ARRAY_SIZE(pieces); i++)
		buffer_deinit(&pieces[i]);
}

/* Copies the trace with one of its blocks changed. False if it has none. */
static bool mutate_block(struct buffer *out, const uint8_t *data, size_t size, unsigned *seed)
{
	static ZSTD_DCtx *zstd;
	AUTO_BUFFER struct buffer contents = {0};
	struct block_header header;
	size_t starts[MAX_BLOCKS];
	size_t count = 0;

	for (size_t i = 0; i + BLOCK_HEADER_SIZE <= size && count < MAX_BLOCKS; i++) {
		if (data[i] == (uint8_t)BLOCK_MARKER[0] && block_parse_header(data + i, &header) &&
		    header.size <= size - i - BLOCK_HEADER_SIZE)
			starts[count++] = i;
	}
	if (!count)
		return false;

	size_t start = starts[rand_r(seed) % 2 ? count - 1 : (size_t)rand_r(seed) % count];
	const uint8_t *payload = data + start + BLOCK_HEADER_SIZE;

	block_parse_header(data + start, &header);
	if (!zstd)
		zstd = ZSTD_createDCtx();
	if (!block_decompress(zstd, payload, header.size, &contents))
		return false;

	const uint8_t *rest = payload + header.size;

	buffer_put(out, data, start);
	mutate_columns(out, &header, &contents, seed);
	buffer_put(out, rest, (size_t)(data + size - rest));
	return true;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
	AUTO_BUFFER struct buffer out = {0};
	int choice = rand_r(&seed) % 16;

	if (choice == 0)
		return LLVMFuzzerMutate(data, size, max_size);
	if (choice == 1 || !mutate_block(&out, data, size, &seed))
		generate(&out, seed);
	size = MIN(out.size, max_size);
	memcpy(data, buffer_string(&out), size);
	return size;
}
