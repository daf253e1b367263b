/* The ./app of the documented examples: it flushes its log after every line. */
#include <stdio.h>

static int log_line(FILE *log, int item)
{
	fprintf(log, "item %d\n", item);
	return fflush(log);
}

int main(void)
{
	FILE *log = fopen("app.log", "w");

	for (int item = 0; log && item < 300; item++)
		if (log_line(log, item) != 0)
			break;
	return 0;
}
