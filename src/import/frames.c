#include "import/frames.h"

#include "base/hash.h"
#include "base/match.h"

static struct text *text_of(struct span span)
{
	return span_size(span) ? text_new(span.at, span_size(span)) : NULL;
}

static uint32_t flags_of_module(const char *path)
{
	static const char *const loaders[] = {"ld-", "ld.so", NULL};
	static const char *const runtimes[] = {"libc.so", "libc-", "libpthread", "libstdc++",
					       "libc++",  "libdl", "[vdso]",	 NULL};
	const char *name = last_component(path);

	if (has_any_prefix(name, loaders))
		return FRAME_LOADER;
	return has_any_prefix(name, runtimes) ? FRAME_RUNTIME : 0;
}

/* "/usr/bin/tar(flush_archive+0x1b) [0x1234]". Any other text is strace's word on a failure. */
static bool parse_frame(struct frame *frame, struct span text)
{
	const char *address = span_find(text, ") [0x"), *open = span_find(text, "(");

	if (!address || !open || open > address)
		return false;

	struct span function = {open + 1, address};
	const char *plus = memrchr(function.at, '+', span_size(function));

	if (plus && span_take_number(&(struct span){plus + 1, address}, &frame->func_offset))
		function.end = plus;
	span_take_number(&(struct span){address + strlen(") ["), text.end}, &frame->addr);
	frame->func = text_of(function);
	frame->module = text_of((struct span){text.at, open});
	frame->flags = frame->module ? flags_of_module(frame->module->data) : 0;
	return true;
}

static struct stack *parse_stack(struct span lines, size_t depth)
{
	struct stack *stack = stack_new(depth);

	stack->depth = 0;
	for (const char *end; (end = span_find(lines, "\n")); lines.at = end + 1) {
		struct frame *frame = &stack->frames[stack->depth];

		if (stack->depth == depth || !parse_frame(frame, (struct span){lines.at, end})) {
			stack->truncated = true;
			break;
		}
		if (stack->site < 0 && !frame->flags)
			stack->site = (int32_t)stack->depth;
		stack->depth++;
	}
	return stack;
}

struct stack *stack_cache_get(struct stack_cache *cache, struct span lines, size_t depth)
{
	size_t size = span_size(lines);
	__auto_type slot = &cache->slots[hash_bytes(lines.at, size) % STACK_CACHE_SIZE];

	if (!slot->lines || slot->lines->size != size ||
	    memcmp(slot->lines->data, lines.at, size) != 0) {
		text_replace(&slot->lines, text_new(lines.at, size));
		stack_unref(slot->stack);
		slot->stack = parse_stack(lines, MIN(depth, (size_t)STACK_MAX_DEPTH));
	}
	return stack_ref(slot->stack);
}

void stack_cache_deinit(struct stack_cache *cache)
{
	for (size_t i = 0; i < STACK_CACHE_SIZE; i++) {
		text_unref(cache->slots[i].lines);
		stack_unref(cache->slots[i].stack);
	}
}
