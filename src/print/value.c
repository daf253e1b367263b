/* Numbers, named constants and structs. */
#include <signal.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "print/printer.h"

enum { SIGNAL_COUNT = 64 };

static enum arch event_arch(const struct event *event)
{
	return event_is_call(event) ? event->call.arch : event->run->arch;
}

/* Writes the names that apply, joined by |, and takes their bits from *value. False if none does.
 */
static bool put_names(struct printer *printer, const struct constant_set *set, uint64_t *value)
{
	enum arch arch = event_arch(printer->event);
	uint64_t whole = *value;
	uint64_t used = 0;

	for (size_t i = 0; i < set->count && used != UINT64_MAX; i++) {
		const struct constant *constant = &set->constants[i];

		if (!constant_matches(constant, arch, whole) || used & constant->mask ||
		    !constant->name)
			continue;
		if (used)
			buffer_putc(printer->out, '|');
		put(printer, constant->name);
		used |= constant->mask;
	}
	*value &= ~used;
	return used;
}

/* An ioctl request without a name, by the parts of its number. */
static void put_request_parts(struct printer *printer, uint64_t request)
{
	const uint64_t parts[] = {request >> 8 & 0xff, request & 0xff, request >> 16 & 0x3fff};
	uint64_t direction = request >> 30;

	put(printer, "_IOC(");
	put_names(printer, constant_set(SET_ioctl_direction), &direction);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		put(printer, ", ");
		buffer_put_hex(printer->out, parts[i]);
	}
	put(printer, ")");
}

static void put_partly_named(struct printer *printer, const struct constant_set *set,
			     uint64_t known)
{
	put_quote(printer);
	if (known != UNKNOWN_NAME_ALONE) {
		if (put_names(printer, set, &known))
			put(printer, "|");
		if (known) {
			buffer_put_hex(printer->out, known);
			put(printer, "|");
		}
	}
	put(printer, "?");
	put_quote(printer);
}

void put_named(struct printer *printer, enum set_id id, uint64_t value)
{
	const struct constant_set *set = constant_set(id);

	if (has_unknown_name(value)) {
		put_partly_named(printer, set, (uint32_t)value);
		return;
	}
	put_quote(printer);

	bool named = put_names(printer, set, &value);

	if (named && value)
		buffer_putc(printer->out, '|');
	if (!named && id == SET_ioctl)
		put_request_parts(printer, value);
	else if (!named || value)
		buffer_put_hex(printer->out, value);
	if (!named && value && set->unknown && !printer->json) {
		put(printer, " /* ");
		put(printer, set->unknown);
		put(printer, " */");
	}
	put_quote(printer);
}

void put_signal(struct printer *printer, int signal)
{
	const char *name = signal_name(signal);

	if (name)
		put_word(printer, name);
	else
		buffer_put_int(printer->out, signal);
}

void put_inner_fd(struct printer *printer, int fd)
{
	const struct call_event *call = &printer->event->call;

	buffer_put_int(printer->out, fd);
	/* Fds are mostly shown in the order in which they were listed. */
	for (size_t i = 0; i < call->inner_fd_count && !printer->json; i++) {
		size_t at = (printer->fd_hint + i) % call->inner_fd_count;

		if (call->inner_fds[at].fd == fd) {
			put_file(printer, call->inner_fds[at].file);
			printer->fd_hint = at;
			return;
		}
	}
}

static void put_mode(struct printer *printer, uint64_t mode, bool with_type)
{
	put_quote(printer);
	if (with_type && put_names(printer, constant_set(SET_file_mode), &mode))
		put(printer, "|");
	put(printer, "0");
	put_padded(printer, mode, 8, 2, '0');
	put_quote(printer);
}

static void put_device(struct printer *printer, uint64_t device)
{
	void (*put_number)(struct buffer *, uint64_t) =
		printer->json ? buffer_put_uint : buffer_put_hex;

	put(printer, printer->json ? "\"" : "makedev(");
	put_number(printer->out, major(device));
	put(printer, printer->json ? ":" : ", ");
	put_number(printer->out, minor(device));
	put(printer, printer->json ? "\"" : ")");
}

void put_scalar(struct printer *printer, enum arg_kind kind, enum set_id set, uint64_t value)
{
	switch (kind) {
	case ARG_INT:
	case ARG_OFFSET:
		buffer_put_int(printer->out, (int64_t)value);
		break;
	case ARG_UINT:
		buffer_put_uint(printer->out, value);
		break;
	case ARG_ADDRESS:
		put_address(printer, value);
		break;
	case ARG_FD:
		put_inner_fd(printer, (int)value);
		break;
	case ARG_NAMED:
		put_named(printer, set, value);
		break;
	case ARG_MODE:
	case ARG_CREATE_MODE:
	case ARG_FILE_MODE:
		put_mode(printer, value, kind == ARG_FILE_MODE);
		break;
	case ARG_DEVICE:
		put_device(printer, value);
		break;
	case ARG_SIGNAL:
		if ((int64_t)value == (int)value)
			put_signal(printer, (int)value);
		else
			buffer_put_uint(printer->out, value);
		break;
	default:
		put_hex(printer, value);
	}
}

static void put_sigset(struct printer *printer, uint64_t set)
{
	bool inverted = !printer->json && __builtin_popcountll(set) >= SIGNAL_COUNT * 2 / 3;
	const char *separator = "";

	put(printer, inverted ? "~[" : "[");
	for (int signal = 1; signal <= SIGNAL_COUNT; signal++) {
		if ((set >> (signal - 1) & 1) == inverted)
			continue;
		put(printer, separator);
		put_word(printer, signal_name(signal) + (printer->json ? 0 : strlen("SIG")));
		separator = printer->json ? "," : " ";
	}
	put(printer, "]");
}

static void put_wait_status(struct printer *printer, int status)
{
	if (WIFEXITED(status)) {
		put(printer, "{WIFEXITED(s) && WEXITSTATUS(s) == ");
		buffer_put_int(printer->out, WEXITSTATUS(status));
	} else if (WIFCONTINUED(status)) {
		put(printer, "{WIFCONTINUED(s)");
	} else if (WIFSTOPPED(status)) {
		put(printer, "{WIFSTOPPED(s) && WSTOPSIG(s) == ");
		put_signal(printer, WSTOPSIG(status));
	} else {
		put(printer, "{WIFSIGNALED(s) && WTERMSIG(s) == ");
		put_signal(printer, WTERMSIG(status));
		put(printer, WCOREDUMP(status) ? " && WCOREDUMP(s)" : "");
	}
	put(printer, "}");
}

static void put_field(struct printer *printer, const struct field *field, uint64_t value)
{
	if (field->style == STYLE_SIGSET) {
		put_sigset(printer, value);
	} else if (field->style == STYLE_PLAIN || field->style == STYLE_SECONDS || printer->json) {
		put_scalar(printer, field->kind, field->names, value);
	} else if (field->style == STYLE_WAIT_STATUS) {
		put_wait_status(printer, (int)value);
	} else if (field->style == STYLE_FSID) {
		put(printer, "{val=[");
		put_hex(printer, (uint32_t)value);
		put(printer, ", ");
		put_hex(printer, value >> 32);
		put(printer, "]}");
	} else if (printer->options->as_strace) {
		put_hex(printer, value);
	} else {
		put(printer, "{");
		put_uint_member(printer, "u32", (uint32_t)value);
		put_uint_member(printer, "u64", value);
		put(printer, "}");
	}
}

/* The comment after a file's time, in the local time of the recording machine. */
static void put_date_comment(struct printer *printer, int64_t seconds, uint64_t nanoseconds)
{
	int64_t offset = printer->event->run->utc_offset;
	uint64_t minutes = (uint64_t)labs(offset) / 60;
	size_t start = printer->out->size;

	if (printer->json || (!seconds && !nanoseconds) || nanoseconds >= SECOND)
		return;
	put(printer, " /* ");
	if (__builtin_add_overflow(seconds, offset, &seconds) || !put_date(printer, seconds)) {
		printer->out->size = start;
		return;
	}
	if (nanoseconds) {
		put(printer, ".");
		put_padded(printer, nanoseconds, 10, 9, '0');
	}
	put(printer, offset < 0 ? "-" : "+");
	put_padded(printer, minutes / 60 * 100 + minutes % 60, 10, 4, '0');
	put(printer, " */");
}

static void explain_time(struct printer *printer, const struct layout *layout,
			 const struct record *record, size_t index)
{
	if (layout->fields[index].style != STYLE_SECONDS)
		return;

	bool precise = index + 1 < layout->count && layout->fields[index + 1].kind == ARG_UINT;

	put_date_comment(printer, (int64_t)record->values[index],
			 precise ? record->values[index + 1] : 0);
}

static bool is_shown(const struct printer *printer, const struct field *field, uint64_t value,
		     uint64_t mode)
{
	switch (field->shown) {
	case SHOWN_VERBOSE:
		return printer->verbose;
	case SHOWN_UNLESS_ZERO:
		return value || printer->json;
	case SHOWN_IF_DEVICE:
	case SHOWN_UNLESS_DEVICE:
		return (S_ISCHR(mode) || S_ISBLK(mode)) == (field->shown == SHOWN_IF_DEVICE);
	default:
		return true;
	}
}

/* The length of "outer." in a field's name, or 0. */
static size_t group_length(const char *name)
{
	const char *dot = strchr(name, '.');

	return dot ? (size_t)(dot - name) + 1 : 0;
}

static bool same_group(const char *name, const char *other)
{
	return strncmp(name, other, group_length(name)) == 0;
}

static void put_fields(struct printer *printer, const struct layout *layout,
		       const struct record *record, bool at_exit)
{
	bool abridged = false;
	uint64_t mode = 0;
	const char *open_group = NULL; /* a field of it; any of its fields may be left out */

	put(printer, "{");
	for (size_t i = 0; i < layout->count; i++) {
		const struct field *field = &layout->fields[i];

		if (field->kind == ARG_FILE_MODE)
			mode = record->values[i];
		if (!is_shown(printer, field, record->values[i], mode) ||
		    (field->shown == SHOWN_AT_EXIT && !at_exit)) {
			abridged |= field->shown == SHOWN_VERBOSE;
			continue;
		}
		if (record->unknown >> i & 1) {
			abridged = true;
			continue;
		}
		if (field->filled_if && !(record->values[0] & field->filled_if))
			continue;

		size_t group = group_length(field->name);

		if (open_group && !same_group(open_group, field->name)) {
			put(printer, "}");
			open_group = NULL;
		}
		if (group && !open_group) {
			put_sized_key(printer, field->name, group - 1);
			put(printer, "{");
			open_group = field->name;
		}
		put_key(printer, field->name + group);
		put_field(printer, field, record->values[i]);
		if (!group) {
			explain_time(printer, layout, record, i);
		} else if (i + 1 == layout->count || !same_group(field->name, field[1].name)) {
			put(printer, "}");
			open_group = NULL;
			if (!(record->unknown >> (i - 1) & 1))
				explain_time(printer, layout, record, i - 1);
		}
	}
	if (open_group)
		put(printer, "}");
	put(printer, abridged && !printer->json ? ", ...}" : "}");
}

void put_record(struct printer *printer, const struct layout *layout, const struct record *record,
		bool at_exit)
{
	const uint64_t *values = record->values;

	if (layout->shape == SHAPE_STRUCT) {
		put_fields(printer, layout, record, at_exit);
	} else if (layout->shape != SHAPE_DATE) {
		put_field(printer, &layout->fields[0], values[0]);
	} else if (values[1] == UTIME_NOW || values[1] == UTIME_OMIT) {
		put_word(printer, values[1] == UTIME_NOW ? "UTIME_NOW" : "UTIME_OMIT");
	} else {
		put_fields(printer, layout, record, at_exit);
		put_date_comment(printer, (int64_t)values[0], values[1]);
	}
}

void put_probe_args(struct printer *printer)
{
	const struct probe_event *probe = &printer->event->probe;

	printer->key = NULL;
	for (size_t i = 0; i < MIN(probe->arg_count, (uint32_t)PROBE_MAX_ARGS); i++) {
		const struct probe_arg *arg = &probe->args[i];

		if (i)
			put(printer, printer->json ? "," : ", ");
		if (arg->unknown)
			put(printer, printer->json ? "null" : "?");
		else if (arg->string)
			put_string(printer, arg->string->data, arg->string->size, SIZE_MAX, false);
		else
			put_scalar(printer, arg->is_unsigned ? ARG_UINT : ARG_INT, SET_NONE,
				   (uint64_t)arg->value);
	}
}
