/* What an address points to: see event/target.h. */
#include "event/target.h"

#include "print/printer.h"

static void put_sigset_pointer(struct printer *printer, const struct record *pointer,
			       struct cursor rest)
{
	const struct layout *layout = layout_by_id(LAYOUT_sigset);
	struct record mask;

	put(printer, "{");
	put_key(printer, "sigmask");
	if (record_take(&rest, layout, &mask))
		put_record(printer, layout, &mask, false);
	else
		put_pointer(printer, pointer->values[SIGSET_ADDRESS]);
	put_uint_member(printer, "sigsetsize", pointer->values[SIGSET_SIZE]);
	put(printer, "}");
}

static void put_listed_structs(struct printer *printer, const struct layout *layout,
			       struct cursor cursor, uint64_t count)
{
	struct record record = {0};
	size_t i = 0;

	put(printer, "[");
	while (cursor.left && put_item(printer, i++)) {
		if (cursor_varint(&cursor) && record_take(&cursor, layout, &record))
			put_record(printer, layout, &record, false);
		else
			put_pointer(printer, cursor_varint(&cursor));
	}
	/* The rest was unreadable, or more than is copied. */
	if (!cursor.left && i < count && put_item(printer, i))
		put(printer, printer->json ? "null" : "...");
	put(printer, "]");
}

void put_target(struct printer *printer, const struct call_arg *spec, const struct arg *arg)
{
	const struct layout *layout = layout_by_id(spec->detail);
	struct cursor cursor = bytes_cursor(arg->out.data ? arg->out : arg->in);
	uint64_t address = cursor_varint(&cursor);
	struct record record = {0};

	if (arg_has_target(spec) && spec->link)
		put_listed_structs(printer, layout, cursor, arg[spec->link].value);
	else if (!arg_has_target(spec) || !record_take(&cursor, layout, &record))
		put_address(printer, address);
	else if (spec->detail == LAYOUT_siginfo)
		put_siginfo_record(printer, &record);
	else if (spec->detail == LAYOUT_sigset_pointer)
		put_sigset_pointer(printer, &record, cursor);
	else
		put_record(printer, layout, &record, true);
}
