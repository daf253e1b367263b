/* clone and clone3 as strace shows them: with only the arguments that their flags use. */
#include <sched.h>

#include "event/target.h"
#include "print/printer.h"

/* Older C libraries lack CLONE_PIDFD. */
enum { RETURNS_PIDFD = 0x1000, USES_CHILD_TID = CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID };

/* The fields of LAYOUT_clone_args, and of LAYOUT_clone_pointers. */
enum { FLAGS, EXIT_SIGNAL, STACK, STACK_SIZE, TLS };
enum { PIDFD, CHILD_TID, PARENT_TID };

struct clone_request {
	struct record args, pointers;
};

/* False if the trace lacks a part of it. */
static bool take_request(const struct call_event *call, struct clone_request *request)
{
	bool is_clone3 = call->row->id == CALL_clone3;
	struct cursor cursor = bytes_cursor(call->args[is_clone3 ? 0 : CLONE_ARG_PARENT_TID].in);

	*request = (struct clone_request){0};
	if (is_clone3)
		return record_take(&cursor, layout_by_id(LAYOUT_clone_args), &request->args) &&
		       record_take(&cursor, layout_by_id(LAYOUT_clone_pointers),
				   &request->pointers);
	request->args.values[FLAGS] = call->args[CLONE_ARG_FLAGS].value;
	request->args.values[STACK] = call->args[CLONE_ARG_STACK].value;
	request->pointers.values[PARENT_TID] = cursor_varint(&cursor);
	request->pointers.values[CHILD_TID] = cursor_varint(&cursor);
	request->args.values[TLS] = cursor_varint(&cursor);
	return !cursor.failed;
}

bool is_shown_as_clone(const struct printer *printer)
{
	const struct call_event *call = &printer->event->call;
	struct clone_request request;

	return printer->options->as_strace &&
	       (call->row->id == CALL_clone || call->row->id == CALL_clone3) &&
	       take_request(call, &request);
}

static void put_address_if(struct printer *printer, bool is_used, const char *key, uint64_t address)
{
	if (is_used) {
		put_key(printer, key);
		put_address(printer, address);
	}
}

static void put_size(struct printer *printer)
{
	put(printer, ", ");
	put_arg(printer, 1);
}

void put_clone_start(struct printer *printer)
{
	struct clone_request request;
	const uint64_t *args = request.args.values, *pointers = request.pointers.values;

	take_request(&printer->event->call, &request);
	if (printer->event->call.row->id == CALL_clone) {
		put(printer, "child_stack=");
		put_address(printer, args[STACK]);
		put_key(printer, "flags");
		put_named(printer, SET_clone, args[FLAGS]);
		return;
	}
	put(printer, "{flags=");
	put_named(printer, SET_clone3, args[FLAGS]);
	put_address_if(printer, args[FLAGS] & RETURNS_PIDFD, "pidfd", pointers[PIDFD]);
	put_address_if(printer, args[FLAGS] & USES_CHILD_TID, "child_tid", pointers[CHILD_TID]);
	put_address_if(printer, args[FLAGS] & CLONE_PARENT_SETTID, "parent_tid",
		       pointers[PARENT_TID]);
	put_key(printer, "exit_signal");
	put_scalar(printer, ARG_SIGNAL, SET_NONE, args[EXIT_SIGNAL]);
	put_address_if(printer, true, "stack", args[STACK]);
	put_key(printer, "stack_size");
	put_hex(printer, args[STACK_SIZE]);
	put_address_if(printer, args[FLAGS] & CLONE_SETTLS, "tls", args[TLS]);
	put(printer, "}");
	if (!(args[FLAGS] & CLONE_PARENT_SETTID))
		put_size(printer);
}

/* What the kernel stores at parent_tid is the call's result. */
static void put_parent_tid(struct printer *printer)
{
	put(printer, "parent_tid=[");
	put_pid(printer, printer->event->call.ret);
	put(printer, "]");
}

void put_clone_end(struct printer *printer)
{
	const struct call_event *call = &printer->event->call;
	struct clone_request request;

	take_request(call, &request);

	uint64_t flags = request.args.values[FLAGS];
	bool has_tid = flags & CLONE_PARENT_SETTID && !call->error;

	if (call->row->id == CALL_clone3) {
		if (has_tid) {
			put(printer, " => {");
			put_parent_tid(printer);
			put(printer, "}");
		}
		if (flags & CLONE_PARENT_SETTID)
			put_size(printer);
		return;
	}
	if (has_tid) {
		put(printer, ", ");
		put_parent_tid(printer);
	} else if (flags & (CLONE_PARENT_SETTID | RETURNS_PIDFD)) {
		put(printer, ", parent_tid=");
		put_address(printer, request.pointers.values[PARENT_TID]);
	}
	if (flags & CLONE_SETTLS) {
		put(printer, ", tls=");
		put_address(printer, request.args.values[TLS]);
	}
	if (flags & USES_CHILD_TID) {
		put(printer, ", child_tidptr=");
		put_address(printer, request.pointers.values[CHILD_TID]);
	}
}
