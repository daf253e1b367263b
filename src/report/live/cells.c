#include "report/live/cells.h"

#include <wchar.h>
#include <wctype.h>

#include "base/escape.h"

#define ELLIPSIS "..."

/* Appends the first character, and sets its width. Returns how many bytes of `text` it took. */
static size_t put_character(struct buffer *out, const char *text, size_t size, size_t *width)
{
	size_t before = out->size;
	wchar_t wide = 0;
	size_t length = mbrtowc(&wide, text, size, &(mbstate_t){0});
	int cells = length && length <= size ? wcwidth(wide) : -1;

	if (cells > 0 || (cells == 0 && iswctype((wint_t)wide, wctype("combining")))) {
		buffer_put(out, text, length);
		*width = (size_t)cells;
		return length;
	}
	escape_terminal(out, text, 1);
	*width = out->size - before;
	return 1;
}

size_t cells_put(struct buffer *out, const char *text, size_t size, size_t room)
{
	size_t used = 0;

	for (size_t at = 0, width; at < size; used += width) {
		size_t before = out->size;

		at += put_character(out, text + at, size - at, &width);
		if (width > room - used) {
			out->size = before;
			break;
		}
	}
	return used;
}

size_t cells_put_name(struct buffer *out, const char *name, size_t room)
{
	AUTO_BUFFER struct buffer doubled = {0};
	AUTO_BUFFER struct buffer scratch = {0};

	for (; *name; name++)
		buffer_put(&doubled, *name == '\\' ? "\\\\" : name, *name == '\\' ? 2 : 1);

	const char *text = buffer_string(&doubled);
	size_t left = cells_put(&scratch, text, doubled.size, SIZE_MAX);

	if (left <= room || room <= strlen(ELLIPSIS))
		return cells_put(out, text, doubled.size, room);

	/* The end of a path says the most. */
	size_t used = cells_put(out, text, doubled.size, (room - strlen(ELLIPSIS)) / 4);
	size_t at = 0;

	buffer_puts(out, ELLIPSIS);
	used += strlen(ELLIPSIS);
	for (size_t width; left > room - used; left -= width)
		at += put_character(&scratch, text + at, doubled.size - at, &width);
	return used + cells_put(out, text + at, doubled.size - at, room - used);
}
