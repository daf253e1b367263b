#include "base/crc32.h"

#include <string.h>

/* Four bytes at a step. */
uint32_t crc32_of(const void *data, size_t size)
{
	static uint32_t table[4][256];
	const uint8_t *next = data;
	uint32_t crc = UINT32_MAX;

	if (!table[3][255]) {
		for (uint32_t byte = 0; byte < 256; byte++) {
			uint32_t value = byte;

			for (unsigned bit = 0; bit < 32; bit++) {
				value = value >> 1 ^ (value & 1 ? 0xedb88320 : 0);
				table[bit / 8][byte] = value;
			}
		}
	}
	for (uint32_t word; size >= sizeof(word); size -= sizeof(word), next += sizeof(word)) {
		memcpy(&word, next, sizeof(word));
		crc ^= word;
		crc = table[3][crc & 255] ^ table[2][crc >> 8 & 255] ^ table[1][crc >> 16 & 255] ^
		      table[0][crc >> 24];
	}
	for (; size; size--)
		crc = table[0][(crc ^ *next++) & 255] ^ crc >> 8;
	return ~crc;
}
