#include "report/json_site.h"

#include "base/json.h"

void json_put_site(struct buffer *out, const struct frame *frame)
{
	if (!frame)
		return;
	json_open(out, "site");
	json_key(out, "addr");
	buffer_putc(out, '"');
	buffer_put_hex(out, frame->addr);
	buffer_putc(out, '"');
	json_string(out, "func", frame->func ? frame->func->data : NULL);
	json_string(out, "file", frame->file ? frame->file->data : NULL);
	if (frame->line)
		json_int(out, "line", frame->line);
	json_string(out, "module", frame->module ? frame->module->data : NULL);
	buffer_putc(out, '}');
}
