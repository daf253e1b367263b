#include "base/text.h"

#include "base/hash.h"

struct text *text_new(const void *data, size_t size)
{
	if (size >= UINT32_MAX)
		out_of_memory();

	struct text *text = xmalloc(sizeof(*text) + size + 1);

	text->references = 1;
	text->hash = hash_bytes(data, size);
	text->size = (uint32_t)size;
	if (size)
		memcpy(text->data, data, size);
	text->data[size] = '\0';
	return text;
}

void text_free_unused(struct text *text)
{
	free(text);
}
