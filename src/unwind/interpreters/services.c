#include "unwind/interpreters/services.h"

#include <stdarg.h>

#include "base/error.h"
#include "tracee/memory.h"
#include "tracee/thread_pointer.h"

/* When more frames than this are known, all are forgotten. */
enum { MAX_KNOWN_FRAMES = 1 << 16 };

static void free_frame(struct language_frame *known)
{
	frame_deinit(&known->frame);
	free(known);
}

void services_deinit(struct interpreter_walk *walk)
{
	HASH_RELEASE(walk->known_frames, free_frame);
	buffer_deinit(&walk->key);
}

void services_begin_walk(struct interpreter_walk *walk)
{
	walk->number++;
	walk->has_frames = false;
	if (walk->word_count)
		memset(walk->proven, 0, sizeof(walk->proven));
	walk->word_count = 0;
	if (HASH_COUNT(walk->known_frames) > MAX_KNOWN_FRAMES)
		services_deinit(walk);
}

void services_end_walk(struct interpreter_walk *walk)
{
	struct unwind_proof *proof = walk->native.proof;

	if (!interpreter_is_proving(walk))
		return;
	if (proof->count + walk->word_count > UNWIND_PROOF_WORDS) {
		proof->valid = false;
		return;
	}
	memcpy(&proof->words[proof->count], walk->words, walk->word_count * sizeof(walk->words[0]));
	proof->count += walk->word_count;
}

pid_t interpreter_tid(const struct interpreter_walk *walk)
{
	return walk->native.memory->tid;
}

enum arch interpreter_arch(const struct interpreter_walk *walk)
{
	return walk->native.registers.machine->arch;
}

uint64_t interpreter_walk_number(const struct interpreter_walk *walk)
{
	return walk->number;
}

uint64_t interpreter_thread_pointer(const struct interpreter_walk *walk)
{
	return thread_pointer_get(interpreter_tid(walk));
}

bool interpreter_in_main_stack(const struct interpreter_walk *walk, uint64_t address)
{
	const struct mapping *mapping = mappings_find(&walk->native.maps->mappings, address);

	return mapping && strcmp(mapping->path, "[stack]") == 0;
}

bool interpreter_frame_pointer(struct interpreter_walk *walk, uint64_t *fp)
{
	return walk_frame_pointer(&walk->native, fp);
}

uint64_t interpreter_exported(const struct loaded_module *module, const char *name)
{
	uint64_t address = symbols_exported(module->module->image, name);

	return address ? address + module->bias : 0;
}

uint64_t interpreter_symbol(struct interpreter_walk *walk, const struct loaded_module *module,
			    const char *name, uint64_t *size)
{
	uint64_t address = size ? 0 : symbols_exported(module->module->image, name);

	if (!address)
		address = symbols_address_of(module_symbols(module->module, interpreter_tid(walk)),
					     name, size);
	return address ? address + module->bias : 0;
}

bool interpreter_has_section(const struct loaded_module *module, const char *name)
{
	GElf_Shdr section;

	return image_section(module->module->image, name, &section);
}

bool interpreter_module_holds(const struct loaded_module *module, uint64_t address)
{
	return image_at(module->module->image, address - module->bias).left > 0;
}

bool interpreter_read(struct interpreter_walk *walk, uint64_t address, void *buffer, size_t size)
{
	if (size > 2 * (size_t)HEAP_PAGE_SIZE)
		return memory_read(interpreter_tid(walk), address, buffer, size) == size;
	for (size_t done = 0; done < size;) {
		size_t offset = (address + done) % HEAP_PAGE_SIZE;
		size_t part = MIN(size - done, HEAP_PAGE_SIZE - offset);
		const uint8_t *page = heap_pages_get(&walk->heap, interpreter_tid(walk),
						     walk->number, address + done - offset);

		if (!page)
			return false;
		memcpy((char *)buffer + done, page + offset, part);
		done += part;
	}
	return true;
}

bool interpreter_integer(struct interpreter_walk *walk, uint64_t address, size_t width,
			 uint64_t *value)
{
	*value = 0;
	return interpreter_read(walk, address, value, MIN(width, sizeof(*value)));
}

bool interpreter_string(struct interpreter_walk *walk, uint64_t address, char *buffer, size_t size)
{
	for (size_t done = 0; done < size;) {
		size_t part = MIN(size - done, HEAP_PAGE_SIZE - (address + done) % HEAP_PAGE_SIZE);

		if (!interpreter_read(walk, address + done, buffer + done, part))
			return false;
		if (memchr(buffer + done, '\0', part))
			return true;
		done += part;
	}
	return false;
}

bool interpreter_is_proving(const struct interpreter_walk *walk)
{
	return walk->native.proof && walk->native.proof->valid;
}

void interpreter_unprovable(struct interpreter_walk *walk)
{
	if (walk->native.proof)
		walk->native.proof->valid = false;
}

bool interpreter_stack_word(struct interpreter_walk *walk, uint64_t address, uint64_t *value)
{
	return walk_read_word(&walk->native, address, value);
}

static void prove(struct interpreter_walk *walk, uint64_t address, uint64_t value)
{
	size_t slot = hash_bytes(&address, sizeof(address)) % PROVEN_SLOTS;

	for (; walk->proven[slot]; slot = (slot + 1) % PROVEN_SLOTS) {
		size_t index = walk->proven[slot] - 1U;

		if (walk->words[index].address != address)
			continue;
		/* Another thread has changed it during the walk. */
		if (walk->words[index].value != value)
			interpreter_unprovable(walk);
		return;
	}
	if (walk->word_count == UNWIND_PROOF_WORDS) {
		interpreter_unprovable(walk);
		return;
	}
	walk->words[walk->word_count].address = address;
	walk->words[walk->word_count].value = value;
	walk->proven[slot] = (uint16_t)++walk->word_count;
}

bool interpreter_word(struct interpreter_walk *walk, uint64_t address, uint64_t *value)
{
	uint64_t word;
	bool readable = interpreter_integer(walk, address, sizeof(word), &word);

	if (!readable)
		interpreter_unprovable(walk);
	if (interpreter_is_proving(walk))
		prove(walk, address, word);
	if (value)
		*value = word;
	return readable;
}

bool interpreter_prove_bytes(struct interpreter_walk *walk, uint64_t address, size_t size)
{
	for (size_t done = 0; done < size && interpreter_is_proving(walk); done += sizeof(uint64_t))
		if (!interpreter_word(
			    walk, address + MIN(done + sizeof(uint64_t), size) - sizeof(uint64_t),
			    NULL))
			return false;
	return true;
}

static void put_text(struct buffer *key, const struct text *text)
{
	buffer_put_le(key, text ? text->size : UINT32_MAX, sizeof(text->size));
	if (text)
		buffer_put(key, text->data, text->size);
}

static const struct language_frame *intern(struct interpreter_walk *walk, const struct frame *frame)
{
	struct buffer *key = &walk->key;
	struct language_frame *known;

	key->size = 0;
	buffer_put_le(key, walk->lang, 1);
	buffer_put_le(key, frame->flags, sizeof(frame->flags));
	buffer_put_le(key, frame->line, sizeof(frame->line));
	put_text(key, frame->func);
	put_text(key, frame->file);
	HASH_FIND(hh, walk->known_frames, key->data, key->size, known);
	if (known)
		return known;
	known = xcalloc(1, sizeof(*known) + key->size);
	known->id = ++walk->native.maps->modules->last_id;
	known->frame = (struct frame){
		.func = text_ref(frame->func),
		.file = text_ref(frame->file),
		.line = frame->line,
		.flags = frame->flags,
		.lang = walk->lang,
	};
	memcpy(known->key, key->data, key->size);
	HASH_ADD_KEYPTR(hh, walk->known_frames, known->key, key->size, known);
	return known;
}

static bool append(struct stack_walk *native, struct raw_frame frame)
{
	if (native->count == STACK_MAX_DEPTH) {
		native->truncated = true;
		return false;
	}
	native->frames[native->count++] = frame;
	return true;
}

bool interpreter_add_frame(struct interpreter_walk *walk, const struct frame *frame)
{
	struct stack_walk *native = &walk->native;
	uint64_t sp = native->registers.value[native->registers.machine->sp];

	if (walk->merging)
		sp = native->count ? native->frames[native->count - 1].sp : 0;
	walk->has_frames = true;
	/* One frame beyond the limit shows that the stack was cut short. */
	return append(native, (struct raw_frame){.sp = sp, .language = intern(walk, frame)}) &&
	       native->count <= native->limit;
}

struct frame_place services_place_of(const struct raw_frame *frame)
{
	return (struct frame_place){
		.ip = frame->ip,
		.sp = frame->sp,
		.exact = frame->location && frame->location->exact,
		.has_rule = frame->location && frame->location->rule.kind != RULE_NONE,
		.module = frame->module,
	};
}

void services_begin_merge(struct interpreter_walk *walk)
{
	memcpy(walk->unmerged, walk->native.frames, walk->native.count * sizeof(walk->unmerged[0]));
	walk->unmerged_count = walk->native.count;
	walk->was_truncated = walk->native.truncated;
	walk->merging = true;
	interpreter_drop_frames(walk);
}

void services_end_merge(struct interpreter_walk *walk)
{
	interpreter_insert_at(walk, walk->unmerged_count, false);
	walk->merging = false;
}

size_t interpreter_native_count(const struct interpreter_walk *walk)
{
	return walk->unmerged_count;
}

struct frame_place interpreter_native_frame(const struct interpreter_walk *walk, size_t index)
{
	return services_place_of(&walk->unmerged[index]);
}

const char *interpreter_native_symbol(const struct interpreter_walk *walk, size_t index)
{
	const struct raw_frame *frame = &walk->unmerged[index];
	struct symbol symbol = {0};

	if (frame->location)
		symbols_find(module_symbols(frame->module, interpreter_tid(walk)),
			     frame->location->address - !frame->location->exact, &symbol);
	return symbol.name;
}

bool interpreter_native_is_engine(const struct interpreter_walk *walk, size_t index)
{
	return walk->unmerged[index].module && walk->unmerged[index].module->role == ROLE_ENGINE;
}

bool interpreter_native_is_whole(const struct interpreter_walk *walk)
{
	return !walk->was_truncated;
}

void interpreter_insert_at(struct interpreter_walk *walk, size_t index, bool replace)
{
	while (walk->next_unmerged < MIN(index, walk->unmerged_count))
		append(&walk->native, walk->unmerged[walk->next_unmerged++]);
	if (replace && walk->next_unmerged == index)
		walk->next_unmerged++;
}

void interpreter_drop_frames(struct interpreter_walk *walk)
{
	walk->native.count = 0;
	walk->native.truncated = walk->was_truncated;
	walk->next_unmerged = 0;
}

void interpreter_note(struct interpreter_walk *walk, const char *format, ...)
{
	AUTO_BUFFER struct buffer message = {0};
	va_list arguments;

	if (walk->noted[walk->lang])
		return;
	walk->noted[walk->lang] = true;
	va_start(arguments, format);
	buffer_vprintf(&message, format, arguments);
	va_end(arguments);
	notice("%s", buffer_string(&message));
}
