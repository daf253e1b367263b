#include "execute/progress.h"

#include <stdio.h>
#include <unistd.h>

void progress_init(struct progress *progress)
{
	*progress = (struct progress){
		.due = clock_now() + PROGRESS_INTERVAL,
		.enabled = isatty(STDERR_FILENO),
	};
}

void progress_show(struct progress *progress, const char *what, uint64_t done, uint64_t total)
{
	if (!progress->enabled || !total || clock_now() < progress->due)
		return;
	fprintf(stderr, "\r%s: %d%%\033[K", what, (int)(100.0 * (double)done / (double)total));
	progress->due = clock_now() + PROGRESS_INTERVAL;
	progress->shown = true;
}

void progress_clear(struct progress *progress)
{
	if (progress->shown)
		fputs("\r\033[K", stderr);
	progress->shown = false;
}
