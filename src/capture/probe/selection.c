#include "capture/probe/selection.h"

#include <fnmatch.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/match.h"
#include "base/units.h"

struct probe_spec {
	struct selection *selection;
	const char *option;
	const char *expression;
	struct span_rule *rule;
	struct pattern *start;
};

static int refuse(const struct probe_spec *spec, const char *reason)
{
	return fail("%s '%s': %s", spec->option, spec->expression, reason);
}

static char *trim(char *text)
{
	size_t size = strlen(text);

	while (size && text[size - 1] == ' ')
		text[--size] = '\0';
	return text + strspn(text, " ");
}

/* `types` is what follows the "(". */
static int parse_types(const struct probe_spec *spec, char *types, unsigned *strings)
{
	char *end = strchr(types, ')');

	if (!end || end[1])
		return refuse(spec, "a list of types must end the probe, as in NAME(int,str)");
	*end = '\0';
	for (unsigned i = 0; types; i++) {
		const char *type = trim(strsep(&types, ","));

		if (i == PROBE_MAX_ARGS)
			return refuse(spec, "a probe has at most 12 arguments");
		if (strcmp(type, "str") == 0)
			*strings |= 1U << i;
		else if (*type && strcmp(type, "int") != 0)
			return refuse(spec, "the type of an argument is int or str");
	}
	return 0;
}

/* Manuals write "query-start" for what the note calls "query__start". */
static char *with_underscores(const char *glob)
{
	AUTO_BUFFER struct buffer out = {0};
	bool in_set = false;

	for (; *glob; glob++) {
		in_set = *glob == '[' || (in_set && *glob != ']');
		if (*glob == '-' && !in_set)
			buffer_puts(&out, "__");
		else
			buffer_putc(&out, *glob);
	}
	return xstrdup(buffer_string(&out));
}

static int add_pattern(struct probe_spec *spec, char *text, enum span_role role)
{
	char *types = text;
	char *name = strsep(&types, "(");
	const char *provider = spec->start ? spec->start->provider : "";
	unsigned strings = 0;

	if (strchr(name, ':'))
		provider = strsep(&name, ":");
	if (!*provider || !*name || strchr(name, ':'))
		return refuse(spec, "a probe is PROVIDER:NAME, where * matches anything; "
				    "--list-usdt FILE shows them");
	if (strchr(provider, ',') || strchr(name, ','))
		return refuse(spec, "name one probe, and repeat the option for more");
	if (types && parse_types(spec, types, &strings) < 0)
		return -1;

	struct pattern *pattern = NEW(struct pattern);

	*pattern = (struct pattern){
		.provider = xstrdup(provider),
		.name = xstrdup(name),
		.strings = strings,
		.rule = spec->rule,
		.role = role,
	};
	LL_APPEND(spec->selection->patterns, pattern);
	if (!spec->start)
		spec->start = pattern;
	return 0;
}

int selection_add_probe(struct selection *selection, const char *expression)
{
	struct probe_spec spec = {selection, "--usdt", expression, NULL, NULL};
	AUTO_FREE char *text = xstrdup(expression);

	return add_pattern(&spec, trim(text), SPAN_START);
}

/* "1" and "arg0" are both the first. */
static int parse_argument(const struct probe_spec *spec, const char *text, unsigned *index)
{
	bool from_zero = has_prefix(text, "arg");
	uint64_t number;

	if (!parse_uint(from_zero ? text + strlen("arg") : text, PROBE_MAX_ARGS - from_zero,
			&number) ||
	    (!number && !from_zero))
		return refuse(spec, "an argument is a number from 1 to 12, or arg0 to arg11");
	*index = (unsigned)number - !from_zero;
	return 0;
}

static int parse_key(const struct probe_spec *spec, char *value)
{
	struct span_rule *rule = spec->rule;
	const char *first = strsep(&value, ":");

	if (rule->key_count == SPAN_MAX_KEYS)
		return refuse(spec, "a span has at most 4 keys");

	struct span_key *key = &rule->keys[rule->key_count++];

	if (parse_argument(spec, first, &key->at_start) < 0)
		return -1;
	return parse_argument(spec, value ? value : first, &key->later);
}

static int parse_setting(struct probe_spec *spec, char *value)
{
	struct span_rule *rule = spec->rule;
	const char *name = strsep(&value, "=");
	unsigned index;

	if (!value && strcmp(name, "flat") == 0) {
		rule->flat = true;
		return 0;
	}
	if (value && strcmp(name, "key") == 0)
		return parse_key(spec, value);
	if (value && strcmp(name, "leave") == 0)
		return add_pattern(spec, value, SPAN_LEAVE);
	if (value && strcmp(name, "enter") == 0) {
		rule->has_enter = true;
		return add_pattern(spec, value, SPAN_ENTER);
	}
	if (!value || strcmp(name, "tag") != 0)
		return refuse(spec, "after START,END come key=ARG, tag=ARG, enter=PROBE, "
				    "leave=PROBE or flat");
	if (parse_argument(spec, value, &index) < 0)
		return -1;
	rule->tag = (int)index;
	return 0;
}

/* Cuts off what comes before the first comma outside parentheses. */
static char *next_field(char **rest)
{
	char *field = *rest;
	char *end = field;

	for (bool inside = false; *end && (inside || *end != ','); end++)
		inside = *end == '(' || (inside && *end != ')');
	*rest = *end ? end + 1 : NULL;
	*end = '\0';
	return trim(field);
}

/* A key that is a string at the start is one in the span's other probes too. */
static void share_keys(struct span_rule *rule, struct pattern *start)
{
	start->needed = (unsigned)(rule->tag + 1);
	for (size_t i = 0; i < rule->key_count; i++) {
		unsigned is_string = start->strings >> rule->keys[i].at_start & 1;

		rule->string_keys |= is_string << i;
		start->needed = MAX(start->needed, rule->keys[i].at_start + 1);
		for (struct pattern *later = start->next; later; later = later->next) {
			later->strings |= is_string << rule->keys[i].later;
			later->needed = MAX(later->needed, rule->keys[i].later + 1);
		}
	}
}

int selection_add_span(struct selection *selection, const char *expression)
{
	struct probe_spec spec = {selection, "--span", expression, NEW(struct span_rule), NULL};
	AUTO_FREE char *text = xstrdup(expression);
	char *rest = text;

	spec.rule->tag = NONE;
	LL_PREPEND(selection->rules, spec.rule);
	for (enum span_role role = SPAN_START; role <= SPAN_END; role++) {
		char *field = rest ? next_field(&rest) : NULL;

		if (!field || strchr(field, '='))
			return refuse(&spec, "a span needs two probes: START,END");
		if (add_pattern(&spec, field, role) < 0)
			return -1;
	}
	while (rest)
		if (parse_setting(&spec, next_field(&rest)) < 0)
			return -1;
	if (!spec.rule->key_count && spec.start->next->next)
		return refuse(&spec, "enter= and leave= find their span by key; add key=ARG");
	share_keys(spec.rule, spec.start);
	return 0;
}

void selection_deinit(struct selection *selection)
{
	for (struct pattern *pattern; (pattern = selection->patterns); free(pattern)) {
		selection->patterns = pattern->next;
		free(pattern->provider);
		free(pattern->name);
	}
	for (struct span_rule *rule; (rule = selection->rules); free(rule))
		selection->rules = rule->next;
}

static bool glob_matches(const char *glob, const char *name)
{
	AUTO_FREE char *other = strchr(glob, '-') ? with_underscores(glob) : NULL;

	return fnmatch(glob, name, 0) == 0 || (other && fnmatch(other, name, 0) == 0);
}

bool pattern_matches(const struct pattern *pattern, const char *provider, const char *name)
{
	return glob_matches(pattern->provider, provider) && glob_matches(pattern->name, name);
}
