#include "redact/objects.h"

#include "analyze/runtime_files.h"
#include "analyze/software.h"
#include "base/match.h"

struct run_twin {
	const struct run *original;
	struct run run;
	struct text *cwd, *program;
	const char *command[2];
	bool has_spans;
	struct run_twin *next;
};

static bool hides_names(const struct twins *twins)
{
	return twins->options.level == REDACT_NAMES;
}

static struct text *replace(struct twins *twins, pseudonym_writer *put, struct text *text)
{
	return hides_names(twins) ? pseudonym_of(&twins->names, put, text) : text_ref(text);
}

struct text *twin_of_path(struct twins *twins, struct text *path)
{
	return replace(twins, pseudonym_put_path, path);
}

/* Names such as python3 and libsqlite3.so stay, since a report tells start-up from work by them. */
struct text *twin_of_comm(struct twins *twins, struct text *comm)
{
	if (comm && hides_names(twins) && software_named(comm) != SOFTWARE_UNKNOWN)
		return text_from(last_component(comm->data));
	return twin_of_path(twins, comm);
}

/* A process may have written anything over its arguments, such as a URL: only the first word stays.
 */
struct text *twin_of_program(struct twins *twins, struct text *first_argument)
{
	AUTO_TEXT struct text *word =
		first_argument
			? text_new(first_argument->data, strcspn(first_argument->data, " \t\n:="))
			: NULL;

	return twin_of_comm(twins, word);
}

static struct run_twin *find_run(const struct twins *twins, const struct run *run)
{
	struct run_twin *twin = twins->runs;

	while (twin && twin->original != run)
		twin = twin->next;
	return twin;
}

/* A span's tag is made of a probe's strings. */
struct text *twin_of_tag(struct twins *twins, const struct run *run, struct text *tag)
{
	if (tag && (hides_names(twins) || find_run(twins, run)->has_spans))
		return pseudonym_of(&twins->names, pseudonym_put_word, tag);
	return text_ref(tag);
}

static void redact_run(struct twins *twins, struct run_twin *twin)
{
	static const char *const nothing[] = {NULL};
	struct run *run = &twin->run;
	AUTO_TEXT struct text *cwd = text_from(run->cwd);
	AUTO_TEXT struct text *program = text_from(run->command[0]);

	for (const char *const *option = run->options; *option; option++)
		twin->has_spans |= has_prefix(*option, "--sp");
	twin->cwd = twin_of_path(twins, cwd);
	twin->program = twin_of_program(twins, program);
	twin->command[0] = twin->program ? twin->program->data : NULL;
	run->cwd = twin->cwd ? twin->cwd->data : "";
	run->command = twin->command;
	run->options = nothing;
	run->host = "";
	run->flags |= RUN_REDACTED_DATA | (hides_names(twins) ? RUN_REDACTED_NAMES : 0);
}

const struct run *twin_of_run(struct twins *twins, const struct run *run)
{
	struct run_twin *twin = find_run(twins, run);

	if (twin)
		return &twin->run;
	twin = NEW(struct run_twin);
	*twin = (struct run_twin){.original = run, .run = *run, .next = twins->runs};
	twins->runs = twin;
	twin->run.string_limit = MIN(run->string_limit, twins->options.string_limit);
	if (twins->options.drops_stacks)
		twin->run.flags &= ~(uint32_t)RUN_STACKS;
	if (twins->options.level)
		redact_run(twins, twin);
	return &twin->run;
}

/* Whose file it is shows in its path and in the command's arguments, so it is noted before those
 * go. */
struct file *twin_of_file(struct twins *twins, const struct run *run, struct file *file)
{
	if (!file)
		return NULL;

	__auto_type slot = &twins->files[file->serial % TWIN_CACHE_SIZE];

	if (!slot->twin || slot->serial != file->serial) {
		struct file *twin = file_copy(file);

		twin->flags |= runtime_file_of(run, file) << FILE_RUNTIME_SHIFT;
		text_replace(&twin->path, twin_of_path(twins, file->path));
		text_replace(&twin->endpoint,
			     replace(twins, pseudonym_put_endpoint, file->endpoint));
		/* The name of a FUSE file system is its server's choice. */
		if (hides_names(twins) && file->fstype && has_prefix(file->fstype->data, "fuse."))
			text_replace(&twin->fstype, text_from("fuse"));
		file_replace(&slot->twin, twin);
		slot->serial = file->serial;
	}
	return file_ref(slot->twin);
}

/* A frame's flags and a stack's site still tell the user's own code from the rest. */
void twin_of_frame(struct twins *twins, struct frame *twin, const struct frame *frame)
{
	frame_copy(twin, frame);
	text_replace(&twin->func, replace(twins, pseudonym_put_word, frame->func));
	text_replace(&twin->file, twin_of_path(twins, frame->file));
	text_replace(&twin->module, twin_of_comm(twins, frame->module));
}

struct stack *twin_of_stack(struct twins *twins, struct stack *stack)
{
	if (!stack || !hides_names(twins))
		return stack_ref(stack);

	__auto_type slot = &twins->stacks[stack->serial % TWIN_CACHE_SIZE];

	if (!slot->twin || slot->serial != stack->serial) {
		struct stack *twin = stack_new(stack->depth);

		for (size_t i = 0; i < stack->depth; i++)
			twin_of_frame(twins, &twin->frames[i], &stack->frames[i]);
		twin->via = replace(twins, pseudonym_put_word, stack->via);
		twin->site = stack->site;
		twin->truncated = stack->truncated;
		stack_unref(slot->twin);
		slot->twin = twin;
		slot->serial = stack->serial;
	}
	return stack_ref(slot->twin);
}

void twins_deinit(struct twins *twins)
{
	while (twins->runs) {
		AUTO_FREE struct run_twin *twin = twins->runs;

		twins->runs = twin->next;
		text_unref(twin->cwd);
		text_unref(twin->program);
	}
	for (size_t i = 0; i < TWIN_CACHE_SIZE; i++) {
		file_unref(twins->files[i].twin);
		stack_unref(twins->stacks[i].twin);
	}
	pseudonyms_deinit(&twins->names);
}
