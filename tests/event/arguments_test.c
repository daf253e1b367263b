/* Fetching arguments, and what arguments.h then says about them. */
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/socket.h>

#include <cmocka.h>

#include "event/arguments.h"
#include "tests/print/fake_tracee.h"

static struct fake_tracee tracee;
static struct fetch fetch;
static struct call_event call;

static int reset(UNUSED void **state)
{
	fetch_deinit(&fetch);
	fetch.string_limit = 32;
	tracee = (struct fake_tracee){.memory = {fake_read}};
	return 0;
}

static void enter(enum arch arch, const char *name, const uint64_t *registers)
{
	int number = call_number(call_by_name(name), arch);

	assert_true(fetch_identify(&call, arch, (uint64_t)number, registers, &tracee.memory));
	fetch_entry(&fetch, &call, &tracee.memory);
}

#define ENTER(arch, name, ...) enter(ARCH_##arch, name, (uint64_t[6]){__VA_ARGS__})
#define PLACE(offset, type, ...)                                                                   \
	fake_place(&tracee, offset, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))

static void leave(int64_t result)
{
	call.flags |= CALL_RETURNED;
	call.ret = result;
	fetch_exit(&fetch, &call, &tracee.memory);
}

static void a_path_takes_one_read_even_at_the_end_of_memory(UNUSED void **state)
{
	ENTER(X86_64, "unlink", fake_place(&tracee, FAKE_SIZE - 4, "a/b", 4));
	leave(0);
	assert_int_equal(tracee.reads, 1);
	assert_int_equal(call.args[0].in.size, 3);
	assert_memory_equal(call.args[0].in.data, "a/b", 3);
}

static void a_long_path_is_whole(UNUSED void **state)
{
	memset(tracee.bytes, 'x', 4000);
	ENTER(X86_64, "unlink", FAKE_BASE);
	assert_int_equal(call.args[0].in.size, 4000);
}

static void a_buffer_is_read_no_further_than_the_result_and_the_limit(UNUSED void **state)
{
	static const size_t cases[][3] = {{32, 5, 5}, {32, 4096, 32}, {32, 0, 0}, {0, 4096, 0}};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		tracee.reads = tracee.bytes_read = 0;
		fetch.string_limit = (uint32_t)cases[i][0];
		ENTER(X86_64, "read", 3, FAKE_BASE, 4096);
		leave((int64_t)cases[i][1]);
		assert_int_equal(tracee.bytes_read, cases[i][2]);
		assert_int_equal(tracee.reads, cases[i][2] > 0);
	}
}

static void iovecs_are_those_of_the_entry(UNUSED void **state)
{
	ENTER(I386, "readv", 3, PLACE(0, uint32_t, FAKE_BASE + 100, 3, FAKE_BASE + 200, 40), 2);
	memset(tracee.bytes, 0, 16);
	leave(5);
	assert_int_equal(call_requested(&call), 43);
	assert_int_equal(tracee.bytes_read, 16 + 5);
}

static void i386_halves_are_joined_and_signs_extended(UNUSED void **state)
{
	ENTER(I386, "pread64", 0xdeadffffffff, 0, 1, 0x23456789, 1);
	assert_int_equal(call.args[0].value, -1);
	assert_int_equal(call_given_offset(&call, ROLE_SOURCE), 0x123456789);
	ENTER(I386, "_llseek", 3, 1, 2, 0, SEEK_END);
	assert_int_equal(call.args[1].value, 0x100000002);
	assert_int_equal(call.args[3].value, SEEK_END);
	ENTER(I386, "lseek", 3, 0xfffffffe, SEEK_CUR);
	assert_int_equal(call.args[1].value, -2);
	ENTER(I386, "mmap2", 0, 1, 0, 0, 3, 0x100001);
	assert_int_equal(call_given_offset(&call, ROLE_SOURCE), 0x100001000);
	ENTER(I386, "chown", 0, 0xffff, 5);
	assert_int_equal(call.args[1].value, -1);
}

static void i386_blocks_of_arguments_are_unpacked(UNUSED void **state)
{
	enum { SYS_SEND = 9 };

	ENTER(I386, "socketcall", SYS_SEND, PLACE(FAKE_SIZE - 16, uint32_t, 4, FAKE_BASE, 7, 0));
	assert_string_equal(call.row->name, "send");
	assert_int_equal(call_requested(&call), 7);
	ENTER(I386, "socketcall", SYS_SEND, 8);
	assert_string_equal(call.row->name, "socketcall");
	ENTER(I386, "mmap", PLACE(0, uint32_t, 0, 10, 1, 2, 5, 8192));
	assert_int_equal(call.args[4].value, 5);
	assert_int_equal(call_given_offset(&call, ROLE_SOURCE), 8192);
}

static void offsets_come_from_pointers_and_minus_one_is_none(UNUSED void **state)
{
	ENTER(X86_64, "copy_file_range", 3, 0, 4, PLACE(0, int64_t, 77), 5);
	assert_int_equal(call_given_offset(&call, ROLE_SOURCE), NONE);
	assert_int_equal(call_given_offset(&call, ROLE_TARGET), 77);
	ENTER(AARCH64, "preadv2", 3, 0, 0, UINT64_MAX, 0, 8);
	assert_int_equal(call_given_offset(&call, ROLE_SOURCE), NONE);
	assert_int_equal(call.args[4].value, 8);
}

static void open_flags_have_the_same_values_on_every_architecture(UNUSED void **state)
{
	ENTER(AARCH64, "openat", 3, 0, 040000 | 0100000 | O_RDWR);
	assert_int_equal(call_open_flags(&call), 0200000 | 0400000 | O_RDWR);
	ENTER(AARCH64, "openat2", 3, 0, PLACE(0, uint64_t, 0200000, 0, 0), 24);
	assert_int_equal(call_open_flags(&call), 040000);
}

static void the_command_decides_what_fcntl_is(UNUSED void **state)
{
	enum { F_SETLKW64_I386 = 14 };
	struct lock_facts lock;

	ENTER(I386, "fcntl64", 3, F_SETLKW64_I386, PLACE(0, uint32_t, F_WRLCK, 2, 1, 9, 0, 0));
	assert_int_equal(call.op, OP_LOCK);
	assert_true(call_lock_facts(&call, &lock));
	assert_int_equal(lock.start, 0x100000002);
	assert_int_equal(lock.length, 9);
	ENTER(X86_64, "fcntl", 3, F_DUPFD_CLOEXEC, 10);
	assert_int_equal(call_result_kind(&call), RET_FD);
	assert_false(call_lock_facts(&call, &lock));
}

static void directory_entries_are_kept_without_any_string_limit(UNUSED void **state)
{
	static const char old[] = "inod"
				  "offs"
				  "\x10\0"
				  "abc\0"
				  "?\4"
				  "inod"
				  "offs"
				  "\x10\0"
				  "z\0"
				  "???\10";
	struct dir_entry entry;
	size_t position = 0;

	fetch.string_limit = 0;
	ENTER(I386, "getdents", 3, fake_place(&tracee, 0, old, 32), 100);
	leave(32);
	assert_true(call_next_dir_entry(&call, &position, &entry));
	assert_string_equal(entry.name, "abc");
	assert_int_equal(entry.type, 4);
	assert_true(call_next_dir_entry(&call, &position, &entry));
	assert_string_equal(entry.name, "z");
	assert_int_equal(entry.type, 8);
	assert_false(call_next_dir_entry(&call, &position, &entry));
}

static void add_new_fd(void *sum, int fd, bool is_new)
{
	*(int *)sum += is_new ? fd : 1000;
}

static void received_fds_are_new_and_truncated_bytes_are_not_moved(UNUSED void **state)
{
	uint32_t iov = (uint32_t)PLACE(100, uint32_t, FAKE_BASE + 500, 4);
	uint32_t control = (uint32_t)PLACE(200, uint32_t, 20, SOL_SOCKET, SCM_RIGHTS, 7, 30);
	int sum = 0;

	fetch.string_limit = 0;
	ENTER(I386, "recvmsg", 3, PLACE(0, uint32_t, 0, 0, iov, 1, control, 20, 0), MSG_TRUNC);
	leave(900);
	call_visit_inner_fds(&call, false, add_new_fd, &sum);
	call_visit_inner_fds(&call, true, add_new_fd, &sum);
	assert_int_equal(sum, 37);
	assert_int_equal(call_bytes_moved(&call), 4);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, reset, reset)
	const struct CMUnitTest tests[] = {
		TEST(a_path_takes_one_read_even_at_the_end_of_memory),
		TEST(a_long_path_is_whole),
		TEST(a_buffer_is_read_no_further_than_the_result_and_the_limit),
		TEST(iovecs_are_those_of_the_entry),
		TEST(i386_halves_are_joined_and_signs_extended),
		TEST(i386_blocks_of_arguments_are_unpacked),
		TEST(offsets_come_from_pointers_and_minus_one_is_none),
		TEST(open_flags_have_the_same_values_on_every_architecture),
		TEST(the_command_decides_what_fcntl_is),
		TEST(directory_entries_are_kept_without_any_string_limit),
		TEST(received_fds_are_new_and_truncated_bytes_are_not_moved),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
