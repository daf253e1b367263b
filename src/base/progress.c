#include "base/progress.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/units.h"

#define FIRST_DELAY (300 * MILLISECOND)

void progress_init(struct progress *progress)
{
	const char *term = getenv("TERM");

	*progress = (struct progress){
		.due = clock_now() + FIRST_DELAY,
		.enabled = isatty(STDERR_FILENO) && !(term && strcmp(term, "dumb") == 0),
	};
}

/* The cursor is left at the start of the line, so that a message covers the bar. */
void progress_show(struct progress *progress, const char *what, uint64_t done, uint64_t total)
{
	static const char full[] = "########################";
	int width = (int)strlen(full);

	if (!progress->enabled || clock_now() < progress->due)
		return;
	progress->due = clock_now() + PROGRESS_INTERVAL;
	progress->shown = true;
	if (total) {
		double share = (double)MIN(done, total) / (double)total;

		fprintf(stderr, "\r%s: [%-*.*s] %3.0f%%\033[K\r", what, width, (int)(share * width),
			full, 100 * share);
	} else {
		fprintf(stderr, "\r%s: %s\033[K\r", what, show_size(done).text);
	}
}

void progress_clear(struct progress *progress)
{
	if (progress->shown)
		fputs("\r\033[K", stderr);
	progress->shown = false;
}
