#include "analyze/explanations.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyze/wording.h"
#include "base/match.h"

static bool is_about(const struct kept_fact *fact, const struct suspect_name *suspect,
		     const struct text *place)
{
	if (fact->numbers[FACT_ERRNO] != suspect->error)
		return false;
	if (fact->kind == FACT_PORT_HOLDER)
		return fact->numbers[FACT_AMOUNT] == strtol(suspect->list->name->data, NULL, 10);
	if (fact->kind == FACT_LIMIT)
		return true;
	if (place)
		return text_equal(fact->path, place);
	/* Any search path has directories that do not exist. */
	for (size_t i = 0; fact->kind != FACT_NO_DIRECTORY && i < suspect->place_count; i++)
		if (text_equal(fact->path, suspect->places[i]))
			return true;
	return false;
}

const struct kept_fact *fact_about(const struct suspect_name *suspect, const struct text *place)
{
	const struct witness *witness = suspect->witness;

	for (size_t age = 1; age <= MIN(witness->fact_count, (size_t)WITNESS_FACTS); age++) {
		const struct kept_fact *fact =
			&witness->facts[(witness->fact_count - age) % WITNESS_FACTS];

		if (is_about(fact, suspect, place))
			return fact;
	}
	return NULL;
}

static void put_denial(struct buffer *out, const int64_t *numbers, const char *culprit)
{
	bool is_directory = S_ISDIR(numbers[FACT_MODE]);
	int64_t access = numbers[FACT_ACCESS];

	buffer_printf(out,
		      "the %s %s has mode %04o and owner %" PRId64 ":%" PRId64 ", so uid %" PRId64
		      " with gid %" PRId64 " may not %s it",
		      is_directory ? "directory" : "file", culprit,
		      (unsigned)numbers[FACT_MODE] & 07777, numbers[FACT_OWNER],
		      numbers[FACT_GROUP], numbers[FACT_UID], numbers[FACT_GID],
		      access & X_OK   ? (is_directory ? "enter" : "execute")
		      : access & W_OK ? "write to"
				      : "read");
}

static void put_file_system(struct buffer *out, const int64_t *numbers, const char *mount)
{
	buffer_printf(out, "the file system at %s ", mount);
	if (numbers[FACT_ERRNO] == EROFS)
		buffer_puts(out, "is mounted read-only");
	else if (numbers[FACT_FREE_INODES] == 0)
		buffer_puts(out, "has no inode left; remove some files");
	else
		buffer_printf(out, "had %s free", in_bytes(numbers[FACT_AMOUNT]).text);
}

static void put_interpreter(struct buffer *out, const char *interpreter)
{
	if (has_suffix(interpreter, "\r"))
		buffer_printf(out,
			      "its first line ends in a carriage return, which becomes part of the "
			      "interpreter's name, %.*s; give it Unix line ends",
			      (int)strlen(interpreter) - 1, interpreter);
	else
		buffer_printf(out, "the script exists, but its interpreter %s does not",
			      interpreter);
}

static void put_fact(struct buffer *out, const struct kept_fact *fact, const char *cwd)
{
	const char *culprit = path_from(cwd, fact->culprit->data);
	const int64_t *numbers = fact->numbers;

	switch (fact->kind) {
	case FACT_DENIED:
		return put_denial(out, numbers, culprit);
	case FACT_NOEXEC:
		return buffer_printf(out, "the file system at %s is mounted noexec", culprit);
	case FACT_DANGLING:
		return buffer_printf(
			out, "a dangling symbolic link leads to %s, which does not exist", culprit);
	case FACT_NO_DIRECTORY:
		return buffer_printf(out, "the directory %s does not exist", culprit);
	case FACT_NOT_DIRECTORY:
		return buffer_printf(out, "%s is not a directory", culprit);
	case FACT_NO_INTERPRETER:
		return put_interpreter(out, fact->culprit->data);
	case FACT_NO_LOADER:
		return buffer_printf(
			out,
			"the program exists, but its dynamic loader %s does not; it was built for another system",
			culprit);
	case FACT_FILE_SYSTEM:
		return put_file_system(out, numbers, fact->culprit->data);
	case FACT_LIMIT:
		return buffer_printf(out, "the process reached its limit of %" PRId64 " %s",
				     numbers[FACT_AMOUNT],
				     numbers[FACT_ERRNO] == EMFILE ? "open files (ulimit -n)"
								   : "bytes in a file (ulimit -f)");
	default:
		return buffer_printf(out, "%s (pid %" PRId64 ") has port %" PRId64,
				     fact->holder->data, numbers[FACT_HOLDER],
				     numbers[FACT_AMOUNT]);
	}
}

/* What the error means where capture added nothing; or NULL. */
static const char *meaning(const struct suspect_name *suspect)
{
	if (suspect->error == ECONNREFUSED)
		return "nothing listens there";
	if (suspect->error == ENOENT && suspect->action == DOES_CONNECT)
		return "no server has made this socket";
	if (suspect->error == EAGAIN)
		return "another process holds the lock";
	if (suspect->error == ENOENT && has_suffix(suspect->list->name->data, "\r"))
		return "the name ends in a carriage return; give the script Unix line ends";
	return NULL;
}

bool suspect_is_search(const struct suspect_name *suspect, const struct text *place)
{
	return suspect->is_module || (!place && suspect->place_count && suspect->error == ENOENT);
}

char *explain_suspect(const struct suspect_name *suspect, const struct kept_fact *fact,
		      const struct text *place, const char *cwd)
{
	AUTO_BUFFER struct buffer why = {0};
	const char *name = suspect->list->name->data;
	const char *message = errno_message(suspect->error) ?: "it failed";

	if (suspect->is_module && !suspect->place_count)
		buffer_printf(&why, "the Python module %s was not found", name);
	else if (suspect_is_search(suspect, place))
		buffer_printf(&why, "%s%s was looked for in %s%s, and %s",
			      suspect->is_module    ? "the Python module "
			      : suspect->is_library ? "the library "
						    : "",
			      name, suspect->has_more_places ? "over " : "",
			      counted((int64_t)suspect->place_count, "place").text,
			      suspect->place_count == 1 ? "not found" : "found in none");
	else if (!suspect->place_count)
		buffer_printf(&why, "%s: %s", suspect->call, message);
	else
		buffer_printf(
			&why, "%s %s: %s", suspect->call,
			path_from(cwd, (place ?: suspect->places[suspect->place_count - 1])->data),
			message);
	if (fact || meaning(suspect))
		buffer_puts(&why, ": ");
	if (fact)
		put_fact(&why, fact, cwd);
	else if (meaning(suspect))
		buffer_puts(&why, meaning(suspect));
	return xstrdup(buffer_string(&why));
}
