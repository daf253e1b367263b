#include "report/live/snapshot.h"

#include "analyze/channels.h"
#include "base/clock.h"

static const enum dimension dimensions[TAB_FINDINGS] = {BY_FILE, BY_PEER, BY_PROCESS, BY_SITE};

/* NULL unless the file is a pipe, a socket or a terminal. */
static const struct channel *channel_of_file(struct row *file)
{
	const struct file_state *state = *row_attachment(file);

	return state ? state->channel : NULL;
}

static void index_peers(struct live_snapshot *snapshot)
{
	struct row_list files = snapshot->result->rows[BY_FILE];

	for (size_t i = 0; i < files.count; i++) {
		const struct channel *channel = channel_of_file(files.items[i]);

		if (channel && channel->peer)
			*row_attachment(row_table_get(&snapshot->peers, files.items[i]->key)) =
				channel->peer;
	}
}

const struct row *live_snapshot_peer(const struct live_snapshot *snapshot, const struct text *path)
{
	struct row *entry = path ? row_table_find(&snapshot->peers, path->data, path->size) : NULL;

	return entry ? *row_attachment(entry) : NULL;
}

/* Only the whole run can name a peer, since that takes the connect or accept. */
static void merge_peer(struct live_snapshot *snapshot, struct row *file)
{
	const struct channel *channel = channel_of_file(file);
	const struct row *peer = live_snapshot_peer(snapshot, file->key);

	if (!channel || !peer)
		return;

	struct row *row = row_table_get(&snapshot->merged[TAB_PEERS], peer->key);

	row_merge(row, channel->row);
	row_details(row)->clients = peer->details ? peer->details->clients : 0;
}

static void merge_second(struct live_snapshot *snapshot, struct analysis *analysis)
{
	for (size_t i = 0; i < snapshot->history->name_count; i++)
		analysis_add(analysis, &snapshot->history->names[i]);

	const struct analysis_result *second = analysis_snapshot(analysis);

	counters_merge(&snapshot->last.totals, &second->totals.counters);
	for (enum live_tab tab = 0; tab < TAB_FINDINGS; tab++) {
		struct row_list rows = second->rows[dimensions[tab]];

		for (size_t i = 0; tab != TAB_PEERS && i < rows.count; i++) {
			struct row *from = rows.items[i];
			struct row *row = row_table_get(&snapshot->merged[tab], from->key);

			row_merge(row, from);
			text_replace(&row->endpoint, text_ref(from->endpoint));
			if (tab == TAB_FILES)
				merge_peer(snapshot, from);
		}
	}
}

void live_snapshot_conclude(struct live_snapshot *snapshot, struct analysis *analysis)
{
	const struct live_history *history = snapshot->history;
	int64_t start = MAX(snapshot->now / SECOND - LAST_SECONDS, 0) * SECOND;

	if (snapshot->ended)
		analysis_finish(analysis);
	snapshot->result =
		snapshot->ended ? analysis_result(analysis) : analysis_snapshot(analysis);
	snapshot->whole.length = snapshot->result->wall;
	snapshot->whole.totals = snapshot->result->totals.counters;
	snapshot->last.length = snapshot->now - start;
	index_peers(snapshot);
	for (size_t i = 0; i < history->name_count; i++)
		late_names_add(&snapshot->sites.names, &history->names[i].name);
	for (size_t i = 0; i < ARRAY_SIZE(history->seconds); i++)
		if (history->seconds[i].analysis && history->seconds[i].start >= start)
			merge_second(snapshot, history->seconds[i].analysis);
	for (enum live_tab tab = 0; tab < TAB_FINDINGS; tab++) {
		snapshot->whole.rows[tab] = snapshot->result->rows[dimensions[tab]];
		snapshot->last.rows[tab] = row_table_sort(&snapshot->merged[tab]);
	}
}
