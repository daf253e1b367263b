/*
 * Makes i386 calls with int $0x80 from a 64-bit program, with rubbish in the upper half of each
 * register. Build it with -no-pie -mno-red-zone: its static data must have 32-bit addresses.
 */
#include <linux/net.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "scenario.h"

enum {
	I386_WRITE = 4,
	I386_OPEN = 5,
	I386_FCNTL = 55,
	I386_MMAP = 90,
	I386_SOCKETCALL = 102,
	I386_LLSEEK = 140,
	I386_PREAD64 = 180,
	I386_MMAP2 = 192,
	I386_STAT64 = 195,
	I386_O_LARGEFILE = 0100000,
	X32_BIT = 0x40000000,
};

#define LOW(pointer) ((uint32_t)(uintptr_t)(pointer))
#define CALL(number, ...) call(number, (const uint32_t[6]){__VA_ARGS__})

static int call(int number, const uint32_t args[6])
{
	uint64_t wide[6];

	for (size_t i = 0; i < COUNT_OF(wide); i++)
		wide[i] = UINT64_C(0xdeadbeef) << 32 | args[i];
	__asm__ volatile("push %%rbp; mov %[last], %%rbp; int $0x80; pop %%rbp"
			 : "+a"(number)
			 : "b"(wide[0]), "c"(wide[1]), "d"(wide[2]), "S"(wide[3]),
			   "D"(wide[4]), [last] "r"(wide[5])
			 : "r8", "r9", "r10", "r11", "memory");
	return number;
}

static int with_block(int number, int first, const uint32_t args[6])
{
	static uint32_t block[6];

	memcpy(block, args, sizeof(block));
	return first ? CALL(number, first, LOW(block)) : CALL(number, LOW(block));
}

#define SOCKETCALL(which, ...) with_block(I386_SOCKETCALL, which, (const uint32_t[6]){__VA_ARGS__})

static int open_file(void)
{
	int fd = CALL(I386_OPEN, LOW("file"), O_RDWR | O_CREAT | I386_O_LARGEFILE, 0600);

	CHECK(fd >= 0);
	return fd;
}

static void files(void)
{
	static char data[96];
	static uint32_t lock[] = {F_WRLCK, 7, 9, 0};
	int fd = open_file();

	CHECK(CALL(I386_LLSEEK, fd, 1, 2, LOW(data), SEEK_SET) == 0);
	CHECK(CALL(I386_WRITE, fd, LOW("abc"), 3) == 3);
	CHECK(write(fd, "de", 2) == 2);
	CHECK(CALL(I386_PREAD64, fd, LOW(data), 8, 3, 1) == 4);
	CHECK(CALL(I386_STAT64, LOW("file"), LOW(data)) == 0);
	CHECK(CALL(I386_FCNTL, fd, F_SETLK, LOW(lock)) == 0);
	CHECK(with_block(I386_MMAP, 0, (uint32_t[]){0, 100, PROT_READ, MAP_SHARED, fd, 8192}) %
		      4096 ==
	      0);
	CHECK(CALL(I386_MMAP2, 0, 200, PROT_READ, MAP_SHARED, fd, 1 << 20) % 4096 == 0);
	CHECK(CALL(I386_WRITE, -1, 0, 0) == -EBADF);
}

static void sockets(void)
{
	static int ends[2];
	static char byte = 'x';
	static uint32_t piece[2], control[4] = {16, SOL_SOCKET, SCM_RIGHTS}, message[7];
	int fd = open_file();

	memcpy(piece, (uint32_t[]){LOW(&byte), 1}, sizeof(piece));
	memcpy(message, (uint32_t[]){0, 0, LOW(piece), 1, LOW(control), 16, 0}, sizeof(message));
	control[3] = fd;
	CHECK(write(fd, "abc", 3) == 3);
	CHECK(SOCKETCALL(SYS_SOCKETPAIR, AF_UNIX, SOCK_STREAM, 0, LOW(ends)) == 0);
	CHECK(SOCKETCALL(SYS_SENDMSG, ends[0], LOW(message), 0) == 1);
	CHECK(SOCKETCALL(SYS_RECVMSG, ends[1], LOW(message), 0) == 1);
	CHECK(control[3] != (uint32_t)fd && write(control[3], "de", 2) == 2);
	CHECK(SOCKETCALL(SYS_SEND, ends[0], LOW("hello"), 5, 0) == 5);
	CHECK(SOCKETCALL(SYS_CONNECT, -1, 0, 0) == -EBADF);
}

/* Prints the results, since the kernel may or may not have x32. */
static void unknown(void)
{
	SAY("%d %d %d\n", CALL(9999, 0), SOCKETCALL(99, 0), CALL(I386_SOCKETCALL, SYS_SEND, 0));
	SAY("%d\n", syscall(X32_BIT | SYS_close, -1) < 0 ? errno : 0);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"files", files}, {"sockets", sockets}, {"unknown", unknown}};

	CHECK(argc == 2);
	return run_scenario(scenarios, COUNT_OF(scenarios), argv);
}
