#include "analyze/channels.h"

#include <unistd.h>

#include "analyze/wording.h"
#include "base/match.h"
#include "event/sockaddr.h"

static struct channel *channel_of_row(struct channels *channels, struct row *row)
{
	void **place = row_attachment(row);

	if (!*place) {
		*place = arena_alloc(&channels->table.arena, sizeof(struct channel));
		((struct channel *)*place)->row = row;
	}
	return *place;
}

struct channel *channel_of_state(struct channels *channels, struct file_state *state)
{
	if (!state)
		return NULL;

	const struct row *file = state->key.row;

	if (!state->channel)
		state->channel =
			channel_of_row(channels, row_table_get(&channels->table, file->key));
	state->channel->row->kind = file->kind;
	if (file->endpoint && file->endpoint != state->channel->row->endpoint)
		text_replace(&state->channel->row->endpoint, text_ref(file->endpoint));
	return state->channel;
}

struct channel *channel_of_wait(struct channels *channels, const struct account_event *wait)
{
	struct row *row = row_table_get_string(&channels->table, wait->path, strlen(wait->path));

	row->kind = wait->file_kind;
	if (*wait->endpoint && (!row->endpoint || strcmp(row->endpoint->data, wait->endpoint) != 0))
		text_replace(&row->endpoint, text_from(wait->endpoint));
	return channel_of_row(channels, row);
}

/* A client writes a request and reads the reply. A server does the opposite. */
static void note_transfer(struct channel *channel, const struct access *access, bool writes)
{
	if (writes != channel->accepted) {
		channel->asked_at = access->end;
		channel->site = access->site;
	} else if (channel->asked_at) {
		int64_t replied_at = writes ? access->start : access->end;

		histogram_add(&row_details(channel->row)->replies,
			      (uint64_t)MAX(replied_at - channel->asked_at, 1));
		channel->asked_at = 0;
	}
	channel->awaited_since = channel->accepted ? 0 : channel->asked_at;
	channel->unanswered = 0;
}

static void note_redirection(struct channel *channel, int64_t fd, struct tree_entry *process)
{
	if (fd == STDIN_FILENO)
		channel->input_of = process;
	if (fd == STDOUT_FILENO || fd == STDERR_FILENO)
		channel->output_of = process;
}

void channel_add_call(struct channel *channel, const struct access *access,
		      struct tree_entry *process, bool writes)
{
	const struct call_event *call = access->call;
	struct sample sample = access->sample;

	if (call->row->action == DOES_ACCEPT || call->row->id == CALL_listen)
		channel->listens = true;
	if (call->row->action == DOES_CONNECT) {
		if (!sockaddr_port(call->args[1].in))
			text_replace(&channel->address, address_text(call->args[1].in));
		channel->awaited_since = access->end;
		channel->site = access->site;
	}
	if (call->row->action == DOES_DUP && access->succeeded)
		note_redirection(channel, call->ret, process);
	sample.activity = ACTIVITY_WAIT;
	sample.reads &= !writes;
	sample.writes &= writes;
	row_add(channel->row, &sample);
	if (!sample.reads && !sample.writes)
		return;
	*(writes ? &channel->writer : &channel->reader) = process;
	add_saturating(writes ? &channel->write_wait : &channel->read_wait, sample.time);
	if (!channel->site)
		channel->site = access->site;
	if (sample.bytes > 0 && channel->row->kind == KIND_SOCKET)
		note_transfer(channel, access, writes);
}

void channel_add_wait(struct channel *channel, int64_t time)
{
	row_add(channel->row,
		&(struct sample){.time = time, .bytes = NONE, .activity = ACTIVITY_WAIT});
}

static bool is_unix(const struct row *row)
{
	return row->endpoint && has_prefix(row->endpoint->data, "UNIX");
}

/* The channel that holds the process that writes into this one. NULL if there is none. */
static const struct channel *writing_end(const struct channels *channels,
					 const struct channel *channel)
{
	if (channel->row->kind == KIND_PIPE)
		return channel;

	const char *arrow =
		is_unix(channel->row) ? strstr(channel->row->endpoint->data, "->") : NULL;

	if (!arrow)
		return NULL;

	AUTO_FREE char *path = xasprintf("socket:[%llu]", strtoull(arrow + 2, NULL, 10));
	struct row *other = row_table_find(&channels->table, path, strlen(path));

	return other ? *row_attachment(other) : NULL;
}

/* A stream socket with an address and no peer listens, though the call may not have been seen. */
static bool shows_listener(const char *endpoint)
{
	const char *ends = strchr(endpoint, '[') ?: "";

	return !strstr(ends, "->") && ((has_prefix(endpoint, "TCP") && strchr(ends, ':')) ||
				       (has_prefix(endpoint, "UNIX-STREAM") && strchr(ends, '"')));
}

bool channel_is_idle(const struct channels *channels, const struct channel *channel,
		     const struct tree_entry *process)
{
	const struct row *row = channel->row;

	if (channel->listens || row->kind == KIND_OTHER ||
	    has_prefix(row->key->data, "anon_inode:"))
		return true;
	if (row->endpoint && !channel->awaited_since && shows_listener(row->endpoint->data))
		return true;

	const struct channel *end = writing_end(channels, channel);

	return end && end->writer == process && channel->reader == process;
}

bool channel_awaits_reply(const struct channel *channel)
{
	const char *endpoint = channel->row->endpoint ? channel->row->endpoint->data : "";

	return channel->asked_at && !channel->accepted &&
	       (has_prefix(endpoint, "TCP") ||
		(channel->address && has_prefix(endpoint, "UNIX-STREAM")));
}

static char *name_ends(const char *kind, const struct tree_entry *writer,
		       const struct tree_entry *reader)
{
	return xasprintf("%s%s%s%s%s", kind, writer ? " from " : "",
			 writer ? process_short_name(&writer->node) : "", reader ? " to " : "",
			 reader ? process_short_name(&reader->node) : "");
}

/* The endpoint is as "TCP:[LOCAL->REMOTE]" or "UNIX-STREAM:[1->2,\"PATH\"]". */
static char *name_socket(const struct channels *channels, const struct channel *channel)
{
	const char *ends =
		channel->row->endpoint ? strchr(channel->row->endpoint->data, '[') : NULL;
	const char *arrow = ends ? strstr(ends, "->") : NULL;
	const char *quote = ends ? strchr(ends, '"') : NULL;

	if (channel->address)
		return xstrdup(channel->address->data);
	if (quote)
		return xasprintf("%s%.*s", quote[-1] == '@' ? "@" : "",
				 (int)strcspn(quote + 1, "\""), quote + 1);
	if (is_unix(channel->row)) {
		const struct channel *end = writing_end(channels, channel);

		if ((!end || !end->writer) && channel->reader)
			return xasprintf("the peer of %s",
					 process_short_name(&channel->reader->node));
		return name_ends("socket", end ? end->writer : NULL, channel->reader);
	}
	if (!arrow)
		return xstrdup(ends ? channel->row->endpoint->data : "socket");
	if (channel->accepted)
		return xstrndup(ends + 1, (size_t)(arrow - ends - 1));
	return xstrndup(arrow + 2, MAX(strlen(arrow + 2), 1U) - 1);
}

static char *name_peer(const struct channels *channels, const struct channel *channel)
{
	if (channel->row->kind == KIND_SOCKET)
		return name_socket(channels, channel);
	if (channel->row->kind == KIND_PIPE && channel->row->key->data[0] != '/')
		return name_ends("pipe", pipe_writer(channel), pipe_reader(channel));
	return xstrdup(channel->row->key->data);
}

/* Not a channel that was only made and closed, or that only says when there is work. */
static bool has_peer(const struct channel *channel)
{
	const struct row *row = channel->row;

	return !channel->listens && row->kind != KIND_OTHER &&
	       (channel->share || channel->reader || channel->writer || channel->awaited_since);
}

void channels_gather(struct channels *channels, struct row_table *peers)
{
	row_table_deinit(peers);
	for (size_t i = 0; i < channels->table.count; i++) {
		struct channel *channel = channel_at(channels, i);

		channel->peer = NULL;
		if (!has_peer(channel))
			continue;

		AUTO_FREE char *name = name_peer(channels, channel);

		channel->peer = row_table_get_string(peers, name, strlen(name));
		channel->peer->kind = channel->row->kind;
		row_merge(channel->peer, channel->row);
		if (channel->accepted)
			row_details(channel->peer)->clients++;
	}
}

void channels_deinit(struct channels *channels)
{
	for (size_t i = 0; i < channels->table.count; i++)
		text_unref(channel_at(channels, i)->address);
	row_table_deinit(&channels->table);
}
