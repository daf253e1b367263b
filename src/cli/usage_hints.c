#include "cli/usage_hints.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/search_path.h"
#include "base/suggest.h"
#include "cli/format.h"
#include "cli/option_table.h"

static bool has_type(const char *name, mode_t type)
{
	struct stat status;

	return stat(name, &status) == 0 && (status.st_mode & S_IFMT) == type;
}

/* By content: on some file systems every file is executable. */
static bool is_program(const char *name)
{
	char start[SELFMAG];
	int fd = has_type(name, S_IFREG) ? open(name, O_RDONLY | O_CLOEXEC) : -1;

	if (fd < 0)
		return false;

	ssize_t size = read(fd, start, sizeof(start));

	close(fd);
	return size == SELFMAG &&
	       (memcmp(start, ELFMAG, SELFMAG) == 0 || memcmp(start, "#!", 2) == 0);
}

bool names_a_trace(const char *name)
{
	return format_of_output(name) == FORMAT_BINARY && has_type(name, S_IFREG) &&
	       access(name, X_OK) < 0 && !is_program(name);
}

static char *nearest_word(const char *name)
{
	struct suggestion nearest = {.typed = name};

	if (strcmp(name, "help") == 0 || strcmp(name, "version") == 0)
		return xasprintf("did you mean iotrace --%s?", name);
	for (enum command command = COMMAND_REPLAY; command < COMMAND_COUNT; command++)
		suggestion_offer(&nearest, command_word(command));
	return nearest.best && nearest.distance
		       ? xasprintf("did you mean iotrace %s?", nearest.best)
		       : NULL;
}

/* For a name that is no program. NULL if nothing suggests itself. */
static char *guess_intent(const char *name)
{
	size_t first_word = strcspn(name, "/= ");

	if (names_a_trace(name))
		return xasprintf("to read a trace, write iotrace replay %s or iotrace report %s",
				 name, name);
	if (access(name, F_OK) == 0)
		return NULL;
	if (*name && !name[strspn(name, "0123456789")])
		return xasprintf("to attach to that process, write -p %s", name);
	if (first_word && name[first_word] == '=')
		return xasprintf("to set a variable, write -E %s", name);
	if (name[first_word] == ' ')
		return xstrdup(
			"leave out the quotes, or for a shell's syntax write -f sh -c '...'");
	return nearest_word(name);
}

int usage_hint_for_command(const struct options *options)
{
	const char *name = options->operands[0];

	/* With -u or -E, the command is looked for with other rights or on another PATH. */
	if (!name || options->capture.user || options->capture.environment.count)
		return STATUS_OK;

	bool has_slash = strchr(name, '/');
	bool exists = has_slash ? access(name, F_OK) == 0 : is_on_path(name);

	if (has_slash && has_type(name, S_IFDIR)) {
		notice("cannot run %s: it is a directory; name a program", name);
		return STATUS_NOT_EXECUTABLE;
	}

	AUTO_FREE char *intent = exists && !has_slash ? NULL : guess_intent(name);

	if (!intent)
		return STATUS_OK;
	notice("cannot run %s: %s; %s", name, exists ? "not a program" : "not found", intent);
	return exists ? STATUS_NOT_EXECUTABLE : STATUS_NOT_FOUND;
}

int usage_hint_for_trace_name(const char *name)
{
	if (is_program(name))
		return fail("%s is a program, not a trace; to run it, write iotrace report -- %s%s",
			    name, strchr(name, '/') ? "" : "./", name);
	if (strchr(name, '/') || access(name, F_OK) == 0 || !is_on_path(name))
		return 0;
	return fail("there is no trace '%s'; to run that command, write iotrace report -- %s", name,
		    name);
}

int usage_hint_for_dashes(enum command command, const char *word)
{
	if (!word || word[0] != '-')
		return 0;

	AUTO_FREE char *name = xstrndup(word + 1, strcspn(word + 1, "="));

	if (!option_find(command, 0, name))
		return 0;
	return fail("-%s needs two dashes: write -%s", name, word);
}
