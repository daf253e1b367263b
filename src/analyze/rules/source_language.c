#include "analyze/rules/source_language.h"

#include <fnmatch.h>

#include "base/match.h"

/* A list of these ends with a NULL pattern. */
struct language_sign {
	const char *pattern;
	enum source_language language;
};

static const struct language_sign source_files[] = {
	{"*.c", SOURCE_C},	  {"*.cc", SOURCE_CXX}, {"*.[ch]pp", SOURCE_CXX},
	{"*.[ch]xx", SOURCE_CXX}, {"*.hh", SOURCE_CXX}, {"*.C", SOURCE_CXX},
	{"*.rs", SOURCE_RUST},	  {"*.go", SOURCE_GO},	{0},
};

/* Of the standard libraries, for programs without debug information. */
static const struct language_sign symbols[] = {
	{"*std::sys::*", SOURCE_RUST}, {"*std::io::*", SOURCE_RUST},
	{"*std::fs::*", SOURCE_RUST},  {"std::rt::*", SOURCE_RUST},
	{"syscall.*", SOURCE_GO},      {"runtime.goexit*", SOURCE_GO},
	{"std::*stream*", SOURCE_CXX}, {"std::*filebuf*", SOURCE_CXX},
	{"std::__*", SOURCE_CXX},      {0},
};

static const struct language_sign programs[] = {
	{"php*", SOURCE_PHP},
	{"perl*", SOURCE_PERL},
	{"ruby*", SOURCE_RUBY},
	{"libphp*", SOURCE_PHP},
	{"libperl*", SOURCE_PERL},
	{"libruby*", SOURCE_RUBY},
	{0},
};

static enum source_language match_sign(const struct language_sign *sign, const char *name)
{
	while (sign->pattern && fnmatch(sign->pattern, name, 0) != 0)
		sign++;
	return sign->language;
}

static enum source_language interpreted_language(const struct cause *cause)
{
	const struct frame *frame = cause->site->culprit;
	enum language lang = frame ? frame->lang : LANGUAGE_NATIVE;

	if (lang == LANGUAGE_PYTHON || (!lang && cause->software == SOFTWARE_PYTHON))
		return SOURCE_PYTHON;
	if (lang == LANGUAGE_JAVA || (!lang && cause->software == SOFTWARE_JAVA))
		return SOURCE_JAVA;
	if (lang == LANGUAGE_JAVASCRIPT || cause->software == SOFTWARE_NODE)
		return SOURCE_JAVASCRIPT;
	if (cause->software == SOFTWARE_SHELL)
		return SOURCE_SHELL;
	if (cause->software == SOFTWARE_OTHER_INTERPRETER)
		return match_sign(programs, cause->program);
	/* A script that is run by its own name gives that name to the program. */
	if (cause->site->software == SOFTWARE_OTHER_INTERPRETER && frame && frame->module)
		return match_sign(programs, last_component(frame->module->data));
	return SOURCE_UNKNOWN;
}

static enum source_language compiled_language(const struct call_site *site)
{
	enum source_language language = SOURCE_UNKNOWN;

	if (site->culprit && site->culprit->file)
		language = match_sign(source_files, site->culprit->file->data);
	for (uint32_t i = 0; !language && site->stack && i < site->stack->depth; i++)
		if (site->stack->frames[i].func)
			language = match_sign(symbols, site->stack->frames[i].func->data);
	return language;
}

enum source_language cause_language(const struct cause *cause)
{
	enum source_language language = interpreted_language(cause);

	/* The language that an interpreter is written in is not its user's. */
	if (language || cause->site->software == SOFTWARE_OTHER_INTERPRETER)
		return language;
	return compiled_language(cause->site);
}

const char *remedy_for(const struct cause *cause, const remedy_table remedies)
{
	const char *remedy = remedies[cause_language(cause)];

	return remedy ? remedy : remedies[SOURCE_UNKNOWN];
}

bool cause_passes_through(const struct cause *cause, const char *part)
{
	const struct stack *stack = cause->site->stack;

	if (strstr(cause->via, part))
		return true;
	for (int32_t i = 0; stack && i <= stack->site; i++) {
		const struct frame *frame = &stack->frames[i];

		/* The site is in a library only if the stack has no code of the user's. */
		if (i == stack->site && !(frame->flags & (FRAME_RUNTIME | FRAME_LIBRARY)))
			break;
		if ((frame->func && strstr(frame->func->data, part)) ||
		    (frame->file && strstr(frame->file->data, part)))
			return true;
	}
	return false;
}

bool cause_is_redis(const struct cause *cause)
{
	return has_prefix(cause->program, "redis-") || has_prefix(cause->program, "valkey-");
}
