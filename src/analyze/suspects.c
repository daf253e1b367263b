#include "analyze/suspects.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "analyze/runtime_files.h"
#include "analyze/wording.h"
#include "base/match.h"
#include "event/arguments.h"
#include "event/sockaddr.h"
#include "filetree/lookup.h"

enum { SUSPECTS_PER_PROCESS = 256, FAILED_PROCESSES = 64, SAME_NAME_CHECKS = 128 };

bool error_is_common(int error)
{
	return error == ENOENT || error == ENOTDIR || error == EEXIST || error == ENOTEMPTY ||
	       error == EXDEV || error == ENOEXEC || error == EISDIR || error == EPERM;
}

/* The others, such as EINTR and ENOTTY, are answers to questions. */
static bool error_matters(const struct call_event *call, int error)
{
	static const int errors[] = {
		EACCES,	     ENOSPC,	    EDQUOT,	  EROFS,	EMFILE,	   ENFILE,
		EFBIG,	     EIO,	    ELOOP,	  ENAMETOOLONG, ETXTBSY,   ESTALE,
		EADDRINUSE,  EADDRNOTAVAIL, ECONNREFUSED, ECONNRESET,	ETIMEDOUT, EHOSTUNREACH,
		ENETUNREACH, EPIPE,	    E2BIG,	  EBUSY,
	};

	for (size_t i = 0; i < ARRAY_SIZE(errors); i++)
		if (error == errors[i])
			return call->op != OP_WAIT;
	return error_is_common(error) || (error == EAGAIN && call->op == OP_LOCK);
}

static void clear_suspect(struct suspects *suspects, struct suspect_name *suspect)
{
	struct name_list *list = suspect->list;

	DL_DELETE(suspect->witness->suspects, suspect);
	suspect->witness->suspect_count--;
	DL_DELETE2(list->suspects, suspect, name_prev, name_next);
	if (!list->suspects) {
		HASH_DEL(suspects->names, list);
		text_unref(list->name);
		free(list);
	}
	while (suspect->place_count)
		text_unref(suspect->places[--suspect->place_count]);
	stack_unref(suspect->stack);
	text_unref(suspect->comm);
	free(suspect);
}

static void kept_fact_deinit(struct kept_fact *fact)
{
	text_unref(fact->path);
	text_unref(fact->culprit);
	text_unref(fact->holder);
}

static void witness_free(struct suspects *suspects, struct witness *witness)
{
	struct suspect_name *suspect, *next;

	DL_FOREACH_SAFE (witness->suspects, suspect, next)
		clear_suspect(suspects, suspect);
	for (size_t i = 0; witness->facts && i < WITNESS_FACTS; i++)
		kept_fact_deinit(&witness->facts[i]);
	for (size_t i = 0; i < WITNESS_CONNECTS; i++) {
		text_unref(witness->connects[i].address);
		text_unref(witness->connects[i].port);
	}
	module_search_deinit(&witness->modules);
	free(witness->facts);
	buffer_deinit(&witness->words);
	free(witness);
}

static struct witness *find_running(struct suspects *suspects, const struct run *run, pid_t pid)
{
	struct witness_key key = {run->index, pid};
	struct witness *witness = suspects->latest;

	if (!witness || witness->key.pid != pid || witness->key.run != key.run)
		HASH_FIND(hh, suspects->running, &key, sizeof(key), witness);
	return witness;
}

static struct witness *witness_of(struct suspects *suspects, const struct run *run, pid_t pid)
{
	struct witness *witness = find_running(suspects, run, pid);

	if (!witness) {
		witness = NEW(struct witness);
		witness->key = (struct witness_key){run->index, pid};
		witness->child_failed_step = NONE;
		HASH_ADD(hh, suspects->running, key, sizeof(witness->key), witness);
	}
	return suspects->latest = witness;
}

static struct name_list *find_name(const struct suspects *suspects, const char *name)
{
	struct name_list *list;

	HASH_FIND_STR(suspects->names, name, list);
	return list;
}

/* It becomes the newest of its process, and of its name. */
static struct suspect_name *suspect_for(struct suspects *suspects, struct witness *witness,
					const char *name, int error)
{
	if (witness->suspect_count == SUSPECTS_PER_PROCESS)
		clear_suspect(suspects, witness->suspects);

	struct name_list *list = find_name(suspects, name);
	size_t checks = SAME_NAME_CHECKS;

	if (!list) {
		list = NEW(struct name_list);
		list->name = text_from(name);
		HASH_ADD_KEYPTR(hh, suspects->names, list->name->data, list->name->size, list);
	}

	struct suspect_name *suspect = list->suspects;

	while (suspect && (suspect->witness != witness || suspect->error != error))
		suspect = checks-- ? suspect->name_next : NULL;
	if (suspect) {
		DL_DELETE(witness->suspects, suspect);
		DL_DELETE2(list->suspects, suspect, name_prev, name_next);
	} else {
		suspect = NEW(struct suspect_name);
		*suspect = (struct suspect_name){
			.witness = witness, .list = list, .error = error, .is_routine = true};
		witness->suspect_count++;
	}
	DL_APPEND(witness->suspects, suspect);
	DL_PREPEND2(list->suspects, suspect, name_prev, name_next);
	return suspect;
}

static bool has_place(const struct suspect_name *suspect, const struct text *place)
{
	for (size_t i = 0; i < suspect->place_count; i++)
		if (text_equal(suspect->places[i], place))
			return true;
	return false;
}

static bool opens_for_writing(const struct call_event *call)
{
	return call->op == OP_OPEN && (call_open_flags(call) & O_ACCMODE) != O_RDONLY;
}

/* What a call acted on. `place` and `file` may be NULL. */
struct object {
	const char *name;
	struct text *place;
	const struct file *file;
	bool is_lookup;
};

static void accuse(struct suspects *suspects, struct witness *witness, const struct event *event,
		   const struct object *object, int error)
{
	const struct call_event *call = &event->call;
	struct suspect_name *suspect = suspect_for(suspects, witness, object->name, error);
	enum runtime_file runtime =
		object->file ? runtime_file_of(event->run, object->file) : RUNTIME_NONE;

	if (object->place && !has_place(suspect, object->place)) {
		if (suspect->place_count < SUSPECT_PLACES)
			suspect->places[suspect->place_count++] = text_ref(object->place);
		else
			suspect->has_more_places = true;
	}
	if (!suspect->call[0] || suspect->action != DOES_EXEC) {
		suspect->action = call->row->action;
		strncpy(suspect->call, call->row->name, sizeof(suspect->call) - 1);
	}
	suspect->is_lookup = object->is_lookup;
	suspect->writes = opens_for_writing(call);
	suspect->is_library |= runtime == RUNTIME_LIBRARY;
	suspect->is_routine &= runtime != RUNTIME_NONE;
	stack_unref(suspect->stack);
	suspect->stack = stack_ref(event->stack);
	text_replace(&suspect->comm, text_ref(event->comm));
	suspect->time = event->ts;
	suspect->step = witness->steps += !runtime;
	suspect->steps_to_words = NONE;
}

/* Programs examine a file that they could not use, which does not undo the failure. */
static bool makes_up_for(const struct call_event *call, const struct suspect_name *suspect,
			 bool same_place)
{
	if (!suspect->is_lookup || suspect->error == EEXIST)
		return false;
	if (call->row->action == suspect->action)
		return !suspect->writes || opens_for_writing(call);
	if (suspect->error != ENOENT || suspect->action == DOES_EXEC)
		return !same_place && call->row->action == DOES_EXEC;
	return !same_place || !(call->row->properties & PROPERTY_EXAMINES) ||
	       call_follows_link(call, ROLE_SOURCE);
}

static void acquit(struct suspects *suspects, const struct witness *witness,
		   const struct call_event *call, const char *name, const struct text *place)
{
	const struct name_list *list = find_name(suspects, name);
	struct suspect_name *next = list ? list->suspects : NULL;

	for (size_t checks = 0; next && checks < SAME_NAME_CHECKS; checks++) {
		struct suspect_name *suspect = next;
		bool same_place = has_place(suspect, place);

		next = suspect->name_next;
		if ((suspect->witness == witness || (same_place && suspect->error == ENOENT)) &&
		    makes_up_for(call, suspect, same_place))
			clear_suspect(suspects, suspect);
	}
}

static void add_address_call(struct suspects *suspects, struct witness *witness,
			     const struct event *event)
{
	const struct call_event *call = &event->call;
	AUTO_TEXT struct text *address = address_text(call->args[1].in);

	if (!address)
		return;

	bool has_port = sockaddr_port(call->args[1].in);
	const char *name =
		has_port ? strrchr(address->data, ':') + 1 : last_component(address->data);
	const struct file socket = {.path = address};

	if (call->error == EINPROGRESS) {
		struct connecting *slot =
			&witness->connects[witness->connect_count++ % WITNESS_CONNECTS];

		slot->fd = call->source.fd;
		text_replace(&slot->address, text_ref(address));
		text_replace(&slot->port, text_from(name));
	} else if (!call->error) {
		acquit(suspects, witness, call, name, address);
	} else if (error_matters(call, call->error)) {
		accuse(suspects, witness, event, &(struct object){name, address, &socket, true},
		       call->error);
	}
}

/* getsockopt(SO_ERROR) tells how a connection in progress has ended. */
static void add_socket_error(struct suspects *suspects, struct witness *witness,
			     const struct event *event)
{
	const struct call_event *call = &event->call;
	struct bytes value = call->args[3].out;
	struct event as_connect = *event;
	int error;

	if (call->args[1].value != SOL_SOCKET || call->args[2].value != SO_ERROR || !value.data ||
	    value.size != sizeof(error))
		return;
	memcpy(&error, value.data, sizeof(error));
	as_connect.call.row = call_by_id(CALL_connect);
	for (size_t age = 1; age <= MIN(witness->connect_count, (size_t)WITNESS_CONNECTS); age++) {
		const struct connecting *slot =
			&witness->connects[(witness->connect_count - age) % WITNESS_CONNECTS];

		if (slot->fd != call->source.fd)
			continue;
		if (!error)
			acquit(suspects, witness, &as_connect.call, slot->port->data,
			       slot->address);
		else if (error_matters(call, error))
			accuse(suspects, witness, &as_connect,
			       &(struct object){slot->port->data, slot->address, NULL, true},
			       error);
		return;
	}
}

/* The bytes that -s kept serve until the last words come, and in traces that have none. */
static void add_words(struct witness *witness, const struct call_event *write)
{
	struct buffer *words = &witness->words;
	struct bytes data = write->args[1].in;

	for (struct suspect_name *suspect = witness->suspects ? witness->suspects->prev : NULL;
	     suspect && suspect->steps_to_words == NONE; suspect = suspect->prev)
		suspect->steps_to_words = witness->steps - suspect->step;
	witness->is_silenced = write->source.file && write->source.file->kind == KIND_DEVICE;
	if (write->row->args[1].kind != ARG_BUFFER || !data.data || !data.size)
		return;
	buffer_put(words, data.data,
		   strnlen((const char *)data.data, MIN(data.size, (uint32_t)LAST_WORDS_SIZE)));
	if (data.size < write->bytes)
		buffer_puts(words, "...\n");
	if (words->size > (size_t)2 * LAST_WORDS_SIZE) {
		memmove(words->data, words->data + words->size - LAST_WORDS_SIZE, LAST_WORDS_SIZE);
		words->size = LAST_WORDS_SIZE;
	}
}

/* After missing a library, the loader asks whether the directory exists at all. */
static bool probes_directory(const struct witness *witness, const struct call_event *call)
{
	const struct suspect_name *last = witness->suspects ? witness->suspects->prev : NULL;
	const struct text *directory = call->source.file->path;

	return last && last->is_library && last->place_count && call->row->action == DOES_STAT &&
	       has_prefix(last->places[last->place_count - 1]->data, directory->data);
}

static void add_failure(struct suspects *suspects, struct witness *witness,
			const struct event *event, bool by_path)
{
	const struct call_event *call = &event->call;
	const struct file *file = call->source.file;

	if (!file || !file->path) {
		if (!error_is_common(call->error))
			accuse(suspects, witness, event, &(struct object){.name = ""}, call->error);
		return;
	}
	if (probes_directory(witness, call))
		return;
	accuse(suspects, witness, event,
	       &(struct object){last_component(file->path->data), file->endpoint ?: file->path,
				file, by_path},
	       call->error);
	file = call->target.file;
	if (file && file->path)
		accuse(suspects, witness, event,
		       &(struct object){last_component(file->path->data), file->path, file,
					by_path},
		       call->error);
}

/* A wrapper that goes on to its exec has coped with what it did not find. */
static void acquit_on_exec(struct suspects *suspects, struct witness *witness)
{
	struct suspect_name *suspect, *next;

	DL_FOREACH_SAFE (witness->suspects, suspect, next)
		if (suspect->error == ENOENT)
			clear_suspect(suspects, suspect);
}

static void add_call(struct suspects *suspects, const struct event *event)
{
	const struct call_event *call = &event->call;
	struct witness *witness = witness_of(suspects, event->run, event->pid);

	if (call->row->action == DOES_EXEC && !call->error)
		acquit_on_exec(suspects, witness);
	if (call->row->action == DOES_CONNECT || call->row->action == DOES_BIND) {
		add_address_call(suspects, witness, event);
	} else if (call->error) {
		if (error_matters(call, call->error))
			add_failure(suspects, witness, event, file_named(call, ROLE_SOURCE));
	} else if (call->row->action == DOES_WRITE && call->source.fd == STDERR_FILENO) {
		module_search_end(&witness->modules);
		add_words(witness, call);
	} else if (call->row->id == CALL_getsockopt) {
		add_socket_error(suspects, witness, event);
	} else if (file_named(call, ROLE_SOURCE)) {
		const struct file *source = file_named(call, ROLE_SOURCE);
		const struct file *file = file_named(call, ROLE_TARGET) ?: source;

		witness->steps++;
		module_search_add(&witness->modules, event, source->path);
		if (file->path)
			acquit(suspects, witness, call, last_component(file->path->data),
			       file->path);
	} else {
		witness->steps += call->op == OP_WRITE;
	}
}

static void add_fact(struct witness *witness, const struct fact *fact)
{
	if (fact->kind == FACT_LAST_WORDS) {
		witness->words.size = 0;
		buffer_put(&witness->words, fact->output,
			   fact->output ? strnlen(fact->output, LAST_WORDS_SIZE) : 0);
		return;
	}
	if (!witness->facts)
		witness->facts = xcalloc(WITNESS_FACTS, sizeof(*witness->facts));

	struct kept_fact *kept = &witness->facts[witness->fact_count++ % WITNESS_FACTS];

	kept_fact_deinit(kept);
	*kept = (struct kept_fact){
		.kind = fact->kind,
		.path = text_from(fact->path),
		.culprit = text_from(fact->other_path ?: ""),
		.holder = text_from(fact->other_comm ?: ""),
	};
	memcpy(kept->numbers, fact->numbers, sizeof(kept->numbers));
}

static void accuse_module(struct suspects *suspects, struct witness *witness,
			  const struct event *exit)
{
	AUTO_FREE char *module = missing_module(&witness->words);
	const struct sweep *sweep = &witness->modules.fruitless;

	if (!module)
		return;

	struct suspect_name *suspect = suspect_for(suspects, witness, module, ENOENT);
	const char *name = strrchr(module, '.') ? strrchr(module, '.') + 1 : module;

	/* Failed calls on that name say as much, and have their own places. */
	if (suspect->call[0])
		return;
	strcpy(suspect->call, "import");
	suspect->is_module = suspect->is_lookup = true;
	suspect->comm = text_ref(exit->comm);
	suspect->time = exit->ts;
	suspect->step = witness->steps;
	if (!sweep_fits(sweep, module))
		return;
	suspect->stack = stack_ref(sweep->stack);
	suspect->has_more_places = sweep->count == SEARCH_DIRECTORIES;
	for (size_t i = 0; i < MIN(sweep->count, (size_t)SUSPECT_PLACES); i++) {
		AUTO_FREE char *place = xasprintf("%s/%s", sweep->directories[i]->data, name);

		suspect->places[suspect->place_count++] = text_from(place);
	}
}

static void add_exit(struct suspects *suspects, const struct event *event)
{
	struct witness *witness = witness_of(suspects, event->run, event->pid);

	HASH_DEL(suspects->running, witness);
	suspects->latest = NULL;
	witness->ending = (struct ending){true, event->exit.status, event->exit.signal};
	if (!ending_is_failure(&witness->ending))
		return witness_free(suspects, witness);
	accuse_module(suspects, witness, event);

	struct witness *parent = find_running(suspects, event->run, witness->parent);

	if (parent)
		parent->child_failed_step = parent->steps;
	witness->spawns_at_end = suspects->spawns;
	DL_APPEND(suspects->failed, witness);
	if (++suspects->failed_count > FAILED_PROCESSES) {
		struct witness *oldest = suspects->failed;

		DL_DELETE(suspects->failed, oldest);
		suspects->failed_count--;
		witness_free(suspects, oldest);
	}
}

void suspects_add(struct suspects *suspects, const struct event *event)
{
	const struct fact *fact = event_fact(event);

	if (event->type == EVENT_CALL && event->call.flags & CALL_RETURNED) {
		add_call(suspects, event);
	} else if (fact && fact->kind <= FACT_PORT_HOLDER) {
		add_fact(witness_of(suspects, event->run, event->pid), fact);
	} else if (event->type == EVENT_SPAWN && !(event->spawn.flags & SPAWN_THREAD)) {
		suspects->spawns++;
		witness_of(suspects, event->run, event->spawn.pid)->parent = event->pid;
	} else if (event->type == EVENT_EXIT && event->tid == event->pid) {
		add_exit(suspects, event);
	}
}

void suspects_deinit(struct suspects *suspects)
{
	struct witness *witness, *next;

	DL_FOREACH_SAFE (suspects->failed, witness, next)
		witness_free(suspects, witness);
	witness = suspects->running;
	HASH_CLEAR(hh, suspects->running);
	for (; witness; witness = next) {
		next = witness->hh.next;
		witness_free(suspects, witness);
	}
}
