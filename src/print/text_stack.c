/* The lines of -k. */
#include "event/site.h"
#include "print/printer.h"

static void put_native_place(struct printer *printer, const struct frame *frame)
{
	if (frame->module)
		put_plain(printer, frame->module);
	else
		put(printer, frame->flags & FRAME_JIT ? "[jit]" : "[unknown]");
	put(printer, "(");
	put_plain(printer, frame->func);
	if (frame->func && !(frame->flags & FRAME_INLINED)) {
		put(printer, "+0x");
		put_padded(printer, frame->func_offset, 16, 0, '0');
	}
	put(printer, ") [0x");
	put_padded(printer, frame->addr, 16, 0, '0');
	put(printer, "]");
}

static void put_frame(struct printer *printer, const struct frame *frame)
{
	put(printer, " > ");
	if (frame->lang) {
		put(printer, "[");
		put(printer, language_name(frame->lang));
		put(printer, "](");
		put_plain(printer, frame->func);
		put(printer, ")");
	} else {
		put_native_place(printer, frame);
	}
	if (frame->file)
		put(printer, " ");
	put_plain(printer, frame->file);
	if (frame->file && frame->line) {
		put(printer, ":");
		buffer_put_uint(printer->out, frame->line);
	}
	if (frame->flags & FRAME_INLINED)
		put(printer, " (inlined)");
}

/* strace knows neither source lines nor inlined functions. */
static void put_stack_as_strace(struct printer *printer, const struct late_names *names)
{
	const struct stack *stack = printer->event->stack;

	for (size_t i = 0; i < stack->depth; i++) {
		const struct frame *frame = late_names_resolve(names, &stack->frames[i]);

		if (frame->flags & FRAME_INLINED || frame->lang)
			continue;
		put(printer, " > ");
		put_native_place(printer, frame);
		put(printer, "\n");
	}
	if (stack->truncated)
		put(printer, " > too many stack frames\n");
}

static void put_whole_stack(struct printer *printer, const struct late_names *names)
{
	const struct stack *stack = printer->event->stack;
	const struct frame *site = late_names_site(names, stack);

	for (size_t i = 0; i < stack->depth; i++) {
		const struct frame *frame = late_names_resolve(names, &stack->frames[i]);

		/* The program's own frame stands out. */
		put_color(printer, site && frame == site ? COLOR_CALL : COLOR_FAINT);
		put_frame(printer, frame);
		put_color(printer, COLOR_OFF);
		put(printer, "\n");
	}
	if (stack->truncated)
		put(printer, " > ... (truncated)\n");
}

void put_text_stack(struct printer *printer, const struct late_names *names)
{
	if (printer->options->as_strace)
		put_stack_as_strace(printer, names);
	else
		put_whole_stack(printer, names);
}
