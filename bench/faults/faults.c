/* faults NAME bad|fixed: a planted fault, named as its finding, or its fix. */
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static void small_writes(bool fixed)
{
	FILE *log = fopen("out.log", "w");

	if (!log)
		err(1, "out.log");
	for (int i = 0; i < 50000; i++)
		if (fprintf(log, "item %d\n", i) < 0 || (!fixed && fflush(log)))
			err(1, "out.log");
	if (fclose(log))
		err(1, "out.log");
}

static void repeated_stat(bool fixed)
{
	struct stat status;

	for (int i = 0; i < (fixed ? 1 : 50000); i++)
		if (stat("settings.txt", &status) < 0)
			err(1, "settings.txt");
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: faults NAME bad|fixed");

	bool fixed = strcmp(argv[2], "fixed") == 0;

	if (strcmp(argv[1], "small-writes") == 0)
		small_writes(fixed);
	else
		repeated_stat(fixed);
	return 0;
}
