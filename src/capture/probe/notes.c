#include "capture/probe/notes.h"

#define OWNER "stapsdt"

enum { NOTE_TYPE = 3, NOTE_ALIGNMENT = 4 };

struct notes notes_of(const struct image *image)
{
	struct notes notes = {.word = arch_word_size(image->arch)};
	GElf_Shdr header;

	if (!image_section(image, ".note.stapsdt", &header) || header.sh_type != SHT_NOTE)
		return notes;
	notes.rest = image_bytes(image, header.sh_offset, header.sh_size);
	notes.damaged = notes.rest.left != header.sh_size;
	notes.has_base = image_section(image, ".stapsdt.base", &header);
	notes.base = notes.has_base ? header.sh_addr : 0;
	return notes;
}

static struct cursor take_padded(struct cursor *rest, uint64_t size)
{
	struct cursor part = cursor_over(cursor_bytes(rest, size), size);

	cursor_bytes(rest, MIN(-size % NOTE_ALIGNMENT, rest->left));
	return part;
}

static bool read_note(const struct notes *notes, struct cursor *body, struct note *note)
{
	uint64_t address = cursor_le(body, notes->word);
	uint64_t base = cursor_le(body, notes->word);
	uint64_t semaphore = cursor_le(body, notes->word);
	/* Prelinking moves the sections and leaves the notes as they were. */
	uint64_t moved = notes->has_base ? notes->base - base : 0;

	note->address = address + moved;
	note->semaphore = semaphore ? semaphore + moved : 0;
	note->provider = cursor_string(body);
	note->name = cursor_string(body);
	note->arguments = cursor_string(body);
	/* A linker leaves 0 in the note of a function that it has dropped. */
	return !body->failed && address;
}

bool notes_next(struct notes *notes, struct note *note)
{
	while (notes->rest.left) {
		uint64_t owner_size = cursor_le(&notes->rest, 4);
		uint64_t body_size = cursor_le(&notes->rest, 4);
		uint64_t type = cursor_le(&notes->rest, 4);
		struct cursor owner = take_padded(&notes->rest, owner_size);
		struct cursor body = take_padded(&notes->rest, body_size);

		if (type == NOTE_TYPE && owner.left == sizeof(OWNER) &&
		    memcmp(owner.next, OWNER, sizeof(OWNER)) == 0 && read_note(notes, &body, note))
			return true;
		notes->damaged |= notes->rest.failed || body.failed;
	}
	return false;
}
