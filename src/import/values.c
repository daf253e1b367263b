#include "import/values.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>

#include "base/hash.h"

enum { CONSTANT_CACHE_SIZE = 1024 };

int value_signal(struct span text)
{
	struct span word = span_take_word(&text);
	char name[16] = {0};

	if (!span_size(word) || span_size(word) >= sizeof(name))
		return 0;
	memcpy(name, word.at, span_size(word));
	return signal_by_name(name);
}

/* Names that belong to no set of the table. */
static uint64_t common_value(struct span word)
{
#define NAMED(name)                                                                                \
	{                                                                                          \
#name, (uint64_t)(name)                                                            \
	}
	static const struct {
		const char *name;
		uint64_t value;
	} names[] = {
		{"NULL", 0},	  NAMED(AT_FDCWD),   NAMED(S_IFREG),	NAMED(S_IFDIR),
		NAMED(S_IFCHR),	  NAMED(S_IFIFO),    NAMED(S_IFSOCK),	NAMED(S_IFLNK),
		NAMED(S_IFBLK),	  NAMED(S_ISUID),    NAMED(S_ISGID),	NAMED(S_ISVTX),
		NAMED(UTIME_NOW), NAMED(UTIME_OMIT), NAMED(O_ASYNC),	NAMED(PF_LOCAL),
		{"PF_FILE", 1},	  {"AF_FILE", 1},    {"AF_LOCAL", 1},	{"PF_UNIX", 1},
		NAMED(PF_INET),	  NAMED(PF_INET6),   NAMED(PF_NETLINK),
	};
#undef NAMED

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (span_is(word, names[i].name))
			return names[i].value;
	if (span_starts(word, "SIG") && value_signal(word))
		return (uint64_t)value_signal(word);
	return span_size(word) ? UNKNOWN_NAME_MARK : 0;
}

static uint64_t named_value(struct span word, enum set_id names, enum arch arch)
{
	static struct {
		const struct constant *constant;
		enum set_id names;
		enum arch arch;
	} cache[CONSTANT_CACHE_SIZE];
	const struct constant_set *set = constant_set(names);
	__auto_type slot =
		&cache[(hash_bytes(word.at, span_size(word)) + names) % ARRAY_SIZE(cache)];

	if (slot->constant && slot->names == names && slot->arch == arch &&
	    span_is(word, slot->constant->name))
		return slot->constant->value;
	for (size_t i = 0; i < set->count; i++) {
		const struct constant *constant = &set->constants[i];

		if (constant->name && !(constant->absent >> arch & 1) &&
		    span_is(word, constant->name)) {
			*slot = (__typeof__(*slot)){constant, names, arch};
			return constant->value;
		}
	}
	return common_value(word);
}

uint64_t value_parse(struct span text, enum set_id names, enum arch arch)
{
	uint64_t sum = 0, term = 0, minor;
	bool has_known = false, has_unknown = false;

	do {
		if (span_take(&text, "makedev(") && span_take_number(&text, &term) &&
		    span_take(&text, ", ") && span_take_number(&text, &minor))
			return makedev((unsigned)term, (unsigned)minor);
		if (span_take(&text, "~") && span_take_number(&text, &term))
			return ~term;
		if (!span_take_number(&text, &term) && text.at < text.end)
			term = named_value(span_take_word(&text), names, arch);
		/* The amount of a shift is a name that the table lacks. */
		if (term == UNKNOWN_NAME_MARK || span_starts(text, "<<")) {
			has_unknown = true;
		} else {
			has_known = true;
			sum |= term;
		}
		/* An ioctl's number may have several names, as in "BTRFS_IOC_CLONE or FICLONE". */
	} while (span_take(&text, "|") || span_take(&text, " or "));
	if (!has_unknown || names == SET_NONE || (has_known && names == SET_ioctl))
		return sum;
	return UNKNOWN_NAME_MARK | (has_known ? (uint32_t)sum : UNKNOWN_NAME_ALONE);
}

uint64_t value_of_kind(struct span text, enum arg_kind kind, enum set_id names, enum arch arch)
{
	if (kind == ARG_SIGNAL)
		return (uint64_t)value_signal(text);
	/* strace has decoded what is only an address to iotrace: see `struct arg`. */
	if (kind == ARG_ADDRESS && span_peek(text) && strchr("[{\"", span_peek(text)))
		return 1;

	uint64_t value = value_parse(text, kind == ARG_NAMED ? names : SET_NONE, arch);

	return kind == ARG_FD || kind == ARG_DIRFD ? (uint64_t)(int)value : value;
}

uint64_t value_signal_set(struct span text)
{
	bool inverted = span_take(&text, "~");
	uint64_t set = 0;

	text = span_inside(text);
	do {
		int signal = value_signal(span_take_word(&text));

		set |= signal ? UINT64_C(1) << (signal - 1) : 0;
	} while (span_take(&text, " "));
	return inverted ? ~set : set;
}

uint64_t value_wait_status(struct span text)
{
	const char *equals = span_find(text, "== ");

	if (!equals)
		return span_find(text, "WIFCONTINUED") ? 0xffff : 0;

	uint64_t number = value_parse((struct span){equals + 3, text.end}, SET_NONE, ARCH_NATIVE);

	if (span_find(text, "WIFSIGNALED"))
		return number | (span_find(text, "WCOREDUMP") ? WCOREFLAG : 0);
	return number << 8 | (span_find(text, "WIFSTOPPED") ? 0x7f : 0);
}
