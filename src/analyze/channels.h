/* Pipes, sockets and terminals, and the peers at their other ends. */
#pragma once

#include "analyze/access.h"
#include "analyze/process_tree.h"

struct channel {
	struct row *row; /* its key is the path; it also counts the polls that the channel ended */
	struct text *address; /* of a Unix socket's server, as connect named it */
	bool listens, accepted;
	int64_t asked_at;	/* the end of a request without a reply so far; or 0 */
	int64_t awaited_since;	/* the same, or a connect; only for what the program asks */
	struct call_site *site; /* of the latest request; or else of the first transfer */
	struct tree_entry *reader, *writer; /* the latest; may be NULL */
	/* The latest to make it their standard input, and their output; may be NULL. */
	struct tree_entry *input_of, *output_of;
	int64_t read_wait, write_wait;
	int64_t unanswered; /* the time of polls that timed out since the latest request */

	/* For one result. */
	int64_t share;	  /* of the wall time */
	struct row *peer; /* NULL if it has none */
};

/* Zero-initialise. */
struct channels {
	struct row_table table;
};

/* Of a call's stream; NULL if that has no path. */
struct channel *channel_of_state(struct channels *channels, struct file_state *state);
struct channel *channel_of_wait(struct channels *channels, const struct account_event *wait)
	NEVER_NULL;
/* `writes` says what the call does to this channel, which may be either end of a copy. */
void channel_add_call(struct channel *channel, const struct access *access,
		      struct tree_entry *process, bool writes);
void channel_add_wait(struct channel *channel, int64_t time);
/* Whether to wait on it is to wait for work: for a new client, a timer, or one's own threads. */
bool channel_is_idle(const struct channels *channels, const struct channel *channel,
		     const struct tree_entry *process);

/* Whether a reply is due on a connection to a server. Datagrams and socket pairs often get none. */
bool channel_awaits_reply(const struct channel *channel);

static inline struct channel *channel_at(const struct channels *channels, size_t index)
{
	return *row_attachment(channels->table.rows[index]);
}

/* The process at each end of a pipe, which may never have used it. NULL if it is unknown. */
static inline struct tree_entry *pipe_reader(const struct channel *pipe)
{
	return pipe->reader ?: pipe->input_of;
}

static inline struct tree_entry *pipe_writer(const struct channel *pipe)
{
	return pipe->writer ?: pipe->output_of;
}

/* Fills `peers` afresh, and sets each channel's `peer`. */
void channels_gather(struct channels *channels, struct row_table *peers);
void channels_deinit(struct channels *channels);
