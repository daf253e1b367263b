/*
 * A wasteful program with known figures. In the working directory it looks for missing.conf
 * 30 times, writes 2,000 single bytes to journal.log, and writes 64 blocks of 4,096 bytes
 * to table.dat, with a sync after every eighth.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define STEP __attribute__((noinline)) static void

/* LeakSanitizer cannot work in a traced program. */
int __lsan_is_turned_off(void)
{
	return 1;
}

static void require(int holds)
{
	if (!holds)
		exit(1);
}

STEP find_config(void)
{
	for (int i = 0; i < 30; i++)
		require(access("missing.conf", R_OK) < 0);
}

STEP log_bytes(int fd)
{
	for (int i = 0; i < 2000; i++)
		require(write(fd, "x", 1) == 1);
}

STEP save_table(int fd)
{
	static const char block[4096];

	for (int i = 1; i <= 64; i++) {
		require(write(fd, block, sizeof(block)) == sizeof(block));
		require(i % 8 || fsync(fd) == 0);
	}
}

int main(void)
{
	int log = creat("journal.log", 0666);
	int table = creat("table.dat", 0666);

	find_config();
	log_bytes(log);
	save_table(table);
	return close(log) || close(table);
}
