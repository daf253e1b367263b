#include "unwind/interpreters/cpython_layout.h"

enum { OLDEST = 9, FIRST_SELF_DESCRIBING = 13, NEWEST = 15, MAX_OFFSET = 1 << 20 };

#define OBJECTS .type = 8, .length = 16, .bytes = 32, .string_state = 32
#define BEFORE_3_11                                                                                \
	OBJECTS, .ascii = 48, .other_text = 72, .finalizing = 16, .first_interpreter = 32,         \
		 .first_thread = 8, .next_thread = 8, .thread_id = 176, .current_frame = 24,       \
		 .previous = 24, .code = 32, .filename = 104, .name = 112, .line_table = 120,      \
		 .first_line = 40
#define FROM_3_11                                                                                  \
	OBJECTS, .finalizing = 24, .first_interpreter = 40, .next_thread = 8, .cframe = 56,        \
		 .instruction = 56, .filename = 112, .name = 120, .line_table = 136

/* clang-format off */
static const struct cpython_layout fixed_layouts[FIRST_SELF_DESCRIBING - OLDEST] = {
	{.minor = 9, BEFORE_3_11, .instruction = 104},
	{.minor = 10, BEFORE_3_11, .instruction = 96},
	{.minor = 11, FROM_3_11, .first_thread = 16, .thread_id = 152, .current_frame = 8,
	 .previous_cframe = 16, .previous = 48, .code = 32, .owner = 69, .is_entry = 68,
	 .first_line = 72, .first_traceable = 168, .bytecode = 184, .ascii = 48, .other_text = 72},
	{.minor = 12, FROM_3_11, .first_thread = 72, .thread_id = 136, .current_frame = 0,
	 .previous = 8, .code = 0, .owner = 70,
	 .first_line = 68, .first_traceable = 176, .bytecode = 192, .ascii = 40, .other_text = 56},
};
/* clang-format on */

/* From 3.13, _PyRuntime begins with a table of offsets. This is where each version lists which. */
#define LISTED(member, ...)                                                                        \
	{                                                                                          \
		offsetof(struct cpython_layout, member),                                           \
		{                                                                                  \
			__VA_ARGS__                                                                \
		}                                                                                  \
	}
static const struct {
	size_t member;
	uint16_t place[NEWEST - FIRST_SELF_DESCRIBING + 1]; /* 0 if it is not listed */
} listed[] = {
	LISTED(finalizing, 32, 32, 32),	      LISTED(first_interpreter, 40, 40, 40),
	LISTED(next_interpreter, 64, 64, 64), LISTED(first_thread, 72, 72, 72),
	LISTED(next_thread, 168, 192, 192),   LISTED(current_frame, 184, 208, 208),
	LISTED(thread_id, 192, 216, 240),     LISTED(previous, 232, 256, 320),
	LISTED(code, 240, 264, 328),	      LISTED(instruction, 248, 272, 336),
	LISTED(owner, 264, 288, 352),	      LISTED(copy_index, 0, 304, 368),
	LISTED(filename, 280, 320, 384),      LISTED(name, 288, 328, 392),
	LISTED(line_table, 304, 344, 408),    LISTED(first_line, 312, 352, 416),
	LISTED(bytecode, 344, 384, 448),      LISTED(copies, 0, 392, 456),
	LISTED(type, 360, 408, 472),	      LISTED(bytes, 528, 608, 704),
	LISTED(string_state, 544, 624, 720),  LISTED(length, 552, 632, 728),
	LISTED(ascii, 560, 640, 736),
};

static bool read_listed(struct cpython_layout *layout, struct interpreter_walk *walk,
			uint64_t runtime)
{
	struct {
		char cookie[8];
		uint64_t version, free_threaded;
	} head;

	if (!interpreter_read(walk, runtime, &head, sizeof(head)) ||
	    memcmp(head.cookie, "xdebugpy", sizeof(head.cookie)) != 0)
		return false;
	layout->free_threaded = head.free_threaded;
	for (size_t i = 0; i < ARRAY_SIZE(listed); i++) {
		uint16_t place = listed[i].place[layout->minor - FIRST_SELF_DESCRIBING];
		uint64_t offset = 0;

		if (place &&
		    (!interpreter_integer(walk, runtime + place, sizeof(offset), &offset) ||
		     offset > MAX_OFFSET))
			return false;
		*(uint32_t *)((char *)layout + listed[i].member) = (uint32_t)offset;
	}
	/* These two are not listed, but lie beside members that are. */
	layout->first_traceable = (layout->copies ? layout->copies : layout->bytecode) - 16;
	layout->other_text = layout->ascii + 16;
	return true;
}

/* As in sys.hexversion. Before 3.11 only the functions that a version brought tell which it is. */
static uint64_t find_version(struct interpreter_walk *walk, const struct loaded_module *module)
{
	uint64_t address = interpreter_symbol(walk, module, "Py_Version", NULL);
	uint64_t version = 0;

	if (address)
		return interpreter_integer(walk, address, sizeof(version), &version) ? version : 0;
	if (interpreter_symbol(walk, module, "Py_NewRef", NULL))
		return 0x030a00f0;
	return interpreter_symbol(walk, module, "PyCMethod_New", NULL) ? 0x030900f0 : 0;
}

bool cpython_layout_find(struct cpython_layout *layout, struct interpreter_walk *walk,
			 const struct loaded_module *module, uint64_t runtime)
{
	uint64_t version = find_version(walk, module);
	unsigned minor = version >> 16 & 0xff;
	/* Members still move between alpha and beta releases. */
	bool is_settled = (version & 0xf0) >= 0xc0;

	*layout = (struct cpython_layout){.minor = minor};
	if (runtime && version >> 24 == 3 && minor >= OLDEST && minor <= NEWEST && is_settled) {
		if (minor < FIRST_SELF_DESCRIBING) {
			*layout = fixed_layouts[minor - OLDEST];
			return true;
		}
		if (read_listed(layout, walk, runtime))
			return true;
	}
	interpreter_note(walk,
			 "this Python is no release of CPython 3.%d to 3.%d, so its stacks have "
			 "native frames only",
			 OLDEST, NEWEST);
	return false;
}
