/*
 * Writes nested values as strace's text or as JSON, so that each kind of
 * argument is decoded once for both. Start a member with put_key() and a list's
 * element with put_item(); they supply the commas.
 */
#pragma once

#include "event/encoding.h"
#include "event/layout.h"
#include "print/print.h"
#include "print/tasks.h"

/* For functions that take a key: when it is a constant, copying it is a store or two. */
#define ALWAYS_INLINE inline __attribute__((always_inline))

enum color { COLOR_OFF, COLOR_CALL, COLOR_PATH, COLOR_ERROR, COLOR_NOTE, COLOR_FAINT };

struct printer {
	struct buffer *out;
	const struct print_options *options;
	const struct event *event;
	const struct seen_tasks *tasks; /* NULL unless pids are shown with names */
	bool json;
	bool colored;
	bool verbose;	 /* every field and element */
	uint32_t limit;	 /* on the bytes of a buffer */
	const char *key; /* of the value that comes next, or NULL in a list */
	size_t hidden;	 /* bytes written that take no room on a terminal */
	size_t fd_hint;	 /* where in inner_fds to search first */
};

struct printer printer_for(struct buffer *out, const struct event *event,
			   const struct print_options *options, bool json);

static inline void put(struct printer *printer, const char *text)
{
	buffer_puts(printer->out, text);
}

/* Punctuation that JSON leaves out. */
static inline void put_if_text(struct printer *printer, const char *text)
{
	if (!printer->json)
		put(printer, text);
}

/* Goes before and after a word that JSON needs as a string. */
static inline void put_quote(struct printer *printer)
{
	if (printer->json)
		buffer_putc(printer->out, '"');
}

static ALWAYS_INLINE void put_sized_key(struct printer *printer, const char *key, size_t size)
{
	struct buffer *out = printer->out;
	char *next = buffer_reserve(out, size + sizeof(", \"\":"));
	bool json = printer->json;

	if (next[-1] != '{' && next[-1] != '[') {
		*next++ = ',';
		if (!json)
			*next++ = ' ';
	}
	if (json)
		*next++ = '"';
	memcpy(next, key, size);
	next += size;
	if (json)
		*next++ = '"';
	*next++ = json ? ':' : '=';
	out->size = (size_t)(next - out->data);
	printer->key = key;
}

static ALWAYS_INLINE void put_key(struct printer *printer, const char *key)
{
	put_sized_key(printer, key, strlen(key));
}

static ALWAYS_INLINE void put_int_member(struct printer *printer, const char *key, int64_t value)
{
	put_key(printer, key);
	buffer_put_int(printer->out, value);
}

static ALWAYS_INLINE void put_uint_member(struct printer *printer, const char *key, uint64_t value)
{
	put_key(printer, key);
	buffer_put_uint(printer->out, value);
}

/* Starts element `index`. False, after "...", if the list is to be cut short here. */
bool put_item(struct printer *printer, size_t index);
void put_color(struct printer *printer, enum color color);
void put_word(struct printer *printer, const char *word);
/* In `base`, filled on the left to `width`. */
void put_padded(struct printer *printer, uint64_t value, unsigned base, size_t width, char fill);
void put_hex(struct printer *printer, uint64_t value);
void put_address(struct printer *printer, uint64_t address);
/* A pointer whose target was not read. */
void put_pointer(struct printer *printer, uint64_t address);
/* At most `limit` of the bytes. `cut` says that the real thing is longer than `size`. */
void put_string(struct printer *printer, const void *data, size_t size, size_t limit, bool cut);
/* A JSON string, without a KEY_hex. Returns true if it is known to be ASCII. */
bool put_json_text(struct printer *printer, const char *data, size_t size);
/* Text only: the "<path>" after an fd, if it is known. */
void put_file(struct printer *printer, const struct file *file);
/* Text only: the "<comm>" after a pid, under -Y. */
void put_comm(struct printer *printer, const struct text *comm);
void put_pid(struct printer *printer, int64_t pid);
/* Text only: untrusted words outside quotes. Takes NULL. */
void put_plain(struct printer *printer, const struct text *text);
/* "2024-05-06T07:08:09"; false, with nothing written, if the year is out of range. */
bool put_date(struct printer *printer, int64_t seconds);

/* Ends a list with a mark if it is shorter than `wanted` because the rest was unreadable. */
void put_unreadable_rest(struct printer *printer, size_t count, uint64_t wanted);

/* value.c */
void put_named(struct printer *printer, enum set_id id, uint64_t value);
void put_signal(struct printer *printer, int signal);
void put_inner_fd(struct printer *printer, int fd);
void put_scalar(struct printer *printer, enum arg_kind kind, enum set_id set, uint64_t value);
/* A struct, or a scalar without its brackets. `at_exit` adds the fields that the kernel fills. */
void put_record(struct printer *printer, const struct layout *layout, const struct record *record,
		bool at_exit);

/* target.c: an ARG_ADDRESS that has bytes. */
void put_target(struct printer *printer, const struct call_arg *spec, const struct arg *arg);

/* control.c */
void put_controls(struct printer *printer, const struct message *message);

/* message.c. Of the bytes that the `count` iovecs describe, `filled` are meaningful. */
void put_vector(struct printer *printer, struct vector vector, uint64_t count, uint64_t filled,
		bool has_data);
void put_messages(struct printer *printer, const struct call_arg *spec, const struct arg *arg);

/* socket.c */
void put_inet_address(struct printer *printer, const char *key, const void *address);
void put_ip(struct printer *printer, int family, const void *address);
/* From the bytes that the tracee had. False, with nothing written, if they are too few. */
bool put_raw_struct(struct printer *printer, enum layout_id id, const uint8_t *data, size_t size);
void put_sockaddr(struct printer *printer, const uint8_t *data, size_t size);
void put_sockopt(struct printer *printer, struct bytes value, uint64_t length);

/* args.c */
bool arg_is_shown(const struct call_event *call, size_t index);
void put_arg(struct printer *printer, size_t index);
void put_json_args(struct printer *printer);

/* Where the start of a call has been written. */
enum call_start { START_NOT_WRITTEN, START_ON_EARLIER_LINE, START_ON_THIS_LINE };

/* text_call.c. In strace's format, a pending call's line is left open. */
void put_call_line(struct printer *printer, size_t line_start, enum call_start start);
void put_fraction(struct printer *printer, uint64_t time, enum precision precision);
void put_seconds(struct printer *printer, int64_t time, size_t width, enum precision precision);

/* clone.c: the arguments of clone and clone3 in strace's format, around the call's return. */
bool is_shown_as_clone(const struct printer *printer);
void put_clone_start(struct printer *printer);
void put_clone_end(struct printer *printer);

/* text_stack.c */
void put_text_stack(struct printer *printer, const struct late_names *names);

/* dump.c: the lines of -e read= and -e write=. */
void put_dump(struct printer *printer);

/* value.c */
void put_probe_args(struct printer *printer);

/* siginfo.c */
void put_signal_code(struct printer *printer);
/* `whole` is the LAYOUT_siginfo that the signal came from, or NULL. */
void put_siginfo(struct printer *printer, const struct signal_event *signal,
		 const struct record *whole);
void put_siginfo_record(struct printer *printer, const struct record *whole);
/* Which members of a siginfo its signal and code give a meaning. */
bool signal_has_sender(const struct signal_event *signal);
bool signal_has_status(const struct signal_event *signal);
bool signal_has_address(const struct signal_event *signal);
