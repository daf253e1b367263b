#include "event/call_set.h"

#include <regex.h>
#include <seccomp.h>

#include "base/error.h"
#include "base/suggest.h"
#include "base/units.h"

/* regcomp() needs memory exponential in the nesting of repeats. */
enum { LONGEST_REGEX = 256, MOST_REPEATS = 8 };

/* strace keeps %stat for stat and stat64, which the C library no longer calls. */
static const struct {
	const char *name;
	enum call_class class;
} classes[] = {
	{"%file", CLASS_FILE},	 {"%desc", CLASS_DESC},	      {"%network", CLASS_NETWORK},
	{"%net", CLASS_NETWORK}, {"%stat", CLASS_STAT},	      {"%%stat", CLASS_STAT},
	{"%read", CLASS_READ},	 {"%process", CLASS_PROCESS}, {"%write", CLASS_WRITE},
	{"%open", CLASS_OPEN},	 {"%close", CLASS_CLOSE},     {"%sync", CLASS_SYNC},
	{"%meta", CLASS_META},	 {"%lock", CLASS_LOCK},	      {"%map", CLASS_MAP},
	{"%async", CLASS_ASYNC}, {"%wait", CLASS_WAIT},	      {"%lstat", CLASS_LSTAT},
	{"%fstat", CLASS_FSTAT},
};

static const struct {
	const char *name;
	const char *remedy;
	bool is_io;
} strace_classes[] = {
	{"memory", "use %map for file mappings", true},
	{"statfs", "use /statfs", true},
	{"fstatfs", "use /fstatfs", true},
	{"signal", "use -e signal= for deliveries", false},
	{"ipc", "it is not I/O", false},
	{"clock", "it is not I/O", false},
	{"creds", "it is not I/O", false},
	{"pure", "it is not I/O", false},
};

const char *call_set_class_name(size_t index)
{
	return index < ARRAY_SIZE(classes) ? classes[index].name : NULL;
}

void call_set_default(struct call_set *set)
{
	*set = (struct call_set){0};
	for (int id = 0; id < CALL_COUNT; id++)
		set->has[id] = !(call_by_id(id)->classes & (CLASS_WAIT | CLASS_CONTROL));
	set->has[CALL_FOREIGN] = true;
}

bool call_set_selects_unusual(const struct call_set *set, const struct call_event *call)
{
	const struct call *row = call->row;
	unsigned own = call->async != ASYNC_NONE ? CLASS_ASYNC : 0;

	if (row->id == CALL_FOREIGN)
		row = call_by_name(row->name) ?: row;
	if (row->id == CALL_FOREIGN)
		own |= row->classes;
	return (set->has[row->id] || own & set->classes) && !(own & set->excluded_classes);
}

static bool add_class(struct call_set *set, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(classes); i++) {
		if (strcmp(classes[i].name + (name[0] != '%'), name) != 0)
			continue;
		for (int id = 0; id < CALL_COUNT; id++)
			set->has[id] |= (call_by_id(id)->classes & classes[i].class) != 0;
		set->classes |= classes[i].class;
		return true;
	}
	return false;
}

static bool is_tame_regex(const char *pattern)
{
	size_t repeats = 0;

	for (const char *next = pattern; *next; next++) {
		bool follows_repeat = next > pattern && strchr("*+?", next[-1]);

		if (*next == '{' || *next == '\\' || (strchr("*+?", *next) && follows_repeat))
			return false;
		repeats += *next == '+' || *next == '*';
	}
	return repeats <= MOST_REPEATS && strlen(pattern) <= LONGEST_REGEX;
}

static int add_matches(struct call_set *set, const char *pattern, bool optional)
{
	regex_t regex;
	bool found = false;

	if (!is_tame_regex(pattern))
		return fail("the pattern /%s is too complex; write it without {}, \\ and "
			    "stacked repeats, or list the calls",
			    pattern);

	int error = regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB);

	if (error) {
		char reason[128];

		regerror(error, &regex, reason, sizeof(reason));
		return fail("bad pattern /%s: %s; see regex(7)", pattern, reason);
	}
	for (int id = 0; id < CALL_COUNT; id++)
		if (regexec(&regex, call_by_id(id)->name, 0, NULL, 0) == 0)
			found = set->has[id] = true;
	regfree(&regex);
	if (!found && !optional)
		return fail("no call matches /%s; iotrace --list shows them all", pattern);
	return 0;
}

static int refuse_unknown(const char *word)
{
	struct suggestion nearest = {.typed = word};
	const char *what = word[0] == '%' ? "class" : "call";

	for (int id = 0; id < CALL_COUNT && word[0] != '%'; id++)
		suggestion_offer(&nearest, call_by_id(id)->name);
	for (size_t i = 0; i < ARRAY_SIZE(classes); i++)
		suggestion_offer(&nearest, classes[i].name);
	if (nearest.best)
		return fail("unknown %s '%s'; did you mean '%s'?", what, word, nearest.best);
	return fail("unknown %s '%s'; iotrace --list shows the calls and their classes", what,
		    word);
}

/* What iotrace never traces can be left out, as in the well-worn !futex, but not asked for. */
static int check_untraced(const char *word, bool negated)
{
	for (size_t i = 0; i < ARRAY_SIZE(strace_classes); i++) {
		if (strcmp(strace_classes[i].name, word + strspn(word, "%")) != 0)
			continue;
		if (negated && !strace_classes[i].is_io)
			return 0;
		return fail("strace's class '%s' is not supported: %s", word,
			    strace_classes[i].remedy);
	}
	if (seccomp_syscall_resolve_name(word) == __NR_SCMP_ERROR)
		return refuse_unknown(word);
	if (negated)
		return 0;
	return fail("'%s' is not an I/O call, so iotrace does not trace it; leave it out, or use "
		    "strace",
		    word);
}

static int add_word(struct call_set *set, const char *word, bool negated)
{
	bool optional = word[0] == '?';
	uint64_t number;

	word += strspn(word, "?");
	if (word[0] == '/')
		return add_matches(set, word + 1, optional || negated);
	if (word[0] == '!')
		return fail("misplaced '%s': a ! goes first and covers the whole list, as in "
			    "'!read,write'",
			    word);
	if (strcmp(word, "all") == 0) {
		memset(set->has, true, sizeof(set->has));
		return 0;
	}

	const struct call *row = parse_uint(word, INT32_MAX, &number)
					 ? call_by_number(ARCH_NATIVE, number)
					 : call_by_name(word);

	if (row)
		set->has[row->id] = true;
	if (row || add_class(set, word) || optional || strcmp(word, "none") == 0)
		return 0;
	return check_untraced(word, negated);
}

int call_set_parse(struct call_set *set, const char *expression)
{
	size_t marks = strspn(expression, "!");
	bool negated = marks % 2;
	AUTO_FREE char *list = xstrdup(expression + marks);
	struct call_set named = {0};
	char *rest;
	char *word = strtok_r(list, ", ", &rest);

	if (!word)
		return fail("the set of calls is empty; name some, as in -e trace=openat,%%read");
	for (; word; word = strtok_r(NULL, ", ", &rest))
		if (add_word(&named, word, negated) < 0)
			return -1;
	if (!negated) {
		*set = named;
		return 0;
	}
	call_set_default(set);
	set->excluded_classes = named.classes;
	for (size_t id = 0; id < ARRAY_SIZE(set->has); id++)
		set->has[id] &= !named.has[id];
	return 0;
}
