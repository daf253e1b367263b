/* The messages between the host, the viewer and the snapshots. No function raises SIGPIPE. */
#pragma once

#include "base/buffer.h"
#include "report/live/state.h"

/* Between the host and the viewer, on a SOCK_SEQPACKET socket. */
enum link_word {
	LINK_SILENT = -1, /* nothing has come yet */
	LINK_CLOSED,
	LINK_SNAPSHOT, /* to the host, with the socket on which the snapshot is to answer */
	LINK_LOOK,     /* to the viewer: the tenure has changed */
	LINK_QUIT,     /* to the host: the user has quit. To the viewer: the run is over */
};

/* `fd` may be -1. */
void link_tell(int link, enum link_word word, int fd);
/* Sets `*fd` to the one that came with the word, or to -1. */
enum link_word link_hear(int link, bool wait, int *fd);

/* Between the viewer and a snapshot, on a stream. False if the other end is gone. */
bool link_send_screen(int link, const struct live_state *state, const struct buffer *text);
bool link_receive_screen(int link, struct live_state *state, struct buffer *text);

/* As fork(). The child has every signal blocked, the user's character set, and no fds but `fds`,
 * which it finds under the numbers from 0. */
pid_t link_fork(int *fds, int count);
