/* Traces that no program here would make. Every path in them lies in the test's own directory. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "execute/execute.h"

enum { CALLS = 250, OPENINGS = 6 };

static char top[PATH_MAX];
static struct buffer listing;

struct forger {
	unsigned short state[3];
	struct file *files[4 * CALL_MAX_ARGS];
	size_t file_count;
	struct buffer strings[CALL_MAX_ARGS];
};

static size_t pick(struct forger *forger, size_t count)
{
	return (size_t)nrand48(forger->state) / 16 % count;
}

#define PICK(forger, ...)                                                                          \
	({                                                                                         \
		const uint64_t values_[] = {__VA_ARGS__};                                          \
		values_[pick(forger, ARRAY_SIZE(values_))];                                        \
	})

static void put_path(struct forger *forger, struct buffer *out, bool absolute)
{
	static const char *const names[] = {"a", "a", "b", "b", "victim", "."};

	if (absolute)
		buffer_printf(out, "%s/outside/", top);
	else if (!pick(forger, 4))
		buffer_puts(out, "../outside/");
	for (size_t left = PICK(forger, 1, 1, 1, 2, 2, 3); left--;)
		buffer_printf(out, "%s%s", names[pick(forger, ARRAY_SIZE(names))],
			      left || !pick(forger, 12) ? "/" : "");
}

static struct file *forge_file(struct forger *forger, const char *path)
{
	AUTO_BUFFER struct buffer own = {0};

	if (!pick(forger, 20))
		return NULL;

	struct file *file = forger->files[forger->file_count++] = file_new();

	put_path(forger, &own, true);
	if (pick(forger, 20))
		file->path = text_from(path ? path : buffer_string(&own));
	file->kind = PICK(forger, KIND_FILE, KIND_FILE, KIND_DIR, KIND_UNKNOWN);
	file->mode = PICK(forger, S_IFREG, S_IFREG, S_IFDIR, S_IFLNK, S_IFIFO, S_IFCHR, 0) | 06777;
	file->opening = pick(forger, OPENINGS);
	file->inode = pick(forger, 8);
	file->size = PICK(forger, 0, 10, 5000);
	file->flags = pick(forger, 16);
	file->open_flags = PICK(forger, O_RDONLY, O_RDWR, O_RDWR | O_APPEND, UINT32_MAX);
	return file;
}

static uint64_t forge_number(struct forger *forger, const char *name)
{
	/* Larger ones would only have the run refused for its size. */
	if (!strcmp(name, "len") || !strcmp(name, "count") || !strcmp(name, "length"))
		return PICK(forger, 0, 1, 5000);
	return PICK(forger, 0, 0, 0, 1, 2, O_RDWR | O_CREAT, O_WRONLY | O_TRUNC, O_RDWR | O_TMPFILE,
		    O_PATH | O_NOFOLLOW, AT_SYMLINK_FOLLOW, AT_SYMLINK_NOFOLLOW, AT_REMOVEDIR,
		    06777, S_IFIFO | 0777, S_IFCHR | 0777, INT64_MAX, (uint64_t)INT64_MIN,
		    UINT64_MAX);
}

static void forge_argument(struct forger *forger, struct call_event *call, size_t index)
{
	const struct call_arg *row = &call->row->args[index];
	struct buffer *string = &forger->strings[index];
	struct arg *arg = &call->args[index];

	string->size = 0;
	arg->value = forge_number(forger, row->name);
	if (row->kind == ARG_DIRENTS) {
		buffer_put(string, "\1\4..\0\4a\0\12b\0\10../x\0\0victim", 23);
	} else if (!strcmp(row->name, "name")) {
		buffer_puts(string, pick(forger, 2) ? "user.a" : "security.capability");
	} else {
		put_path(forger, string, pick(forger, 2));
	}
	if (pick(forger, 20))
		arg->in = arg->out = (struct bytes){(const uint8_t *)string->data, string->size};
	if (row->kind == ARG_STRING_OUT) {
		call->ret = (int64_t)string->size;
	} else if (!strcmp(row->name, "bufsiz")) {
		arg->value = PATH_MAX;
	}
	arg->file = forge_file(forger, row->kind == ARG_DIRFD && pick(forger, 2) ? "/" : NULL);
	if (row->role)
		*(row->role == ROLE_SOURCE ? &call->source : &call->target) =
			(struct subject){arg->file, 3, (int64_t)PICK(forger, 0, 7, -1, INT64_MAX)};
}

static const struct call *pick_row(struct forger *forger)
{
	const struct call *any = call_by_id(pick(forger, CALL_COUNT));

	/* A sync takes as long as the machine is busy. */
	if (!pick(forger, 3) && any->op != OP_SYNC)
		return any;
	return call_by_id(PICK(forger, CALL_openat, CALL_openat, CALL_write, CALL_pwrite64,
			       CALL_pread64, CALL_mkdirat, CALL_symlinkat, CALL_symlinkat,
			       CALL_linkat, CALL_renameat2, CALL_unlinkat, CALL_fchmodat,
			       CALL_truncate, CALL_utimensat, CALL_readlinkat, CALL_getdents64,
			       CALL_mknodat, CALL_setxattr, CALL_close));
}

static void send_forged_call(struct forger *forger, struct sink *sink, const struct run *run)
{
	struct event event = {
		.type = EVENT_CALL,
		.run = run,
		.ts = (int64_t)PICK(forger, 0, 1000, 2000, INT64_MAX, (uint64_t)INT64_MIN),
		.tid = (pid_t)pick(forger, 3),
		.call = call_event_blank(pick_row(forger), pick(forger, ARCH_COUNT)),
	};
	struct call_event *call = &event.call;

	call->flags = CALL_RETURNED;
	call->error = (int)PICK(forger, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, ENOENT, ENOENT, EEXIST,
				ENOTDIR, ELOOP, ENOTEMPTY, ENODATA, EBADF, EINVAL, INT32_MIN);
	call->dur = (int64_t)PICK(forger, 10, -1, INT64_MAX);
	call->ret = call->bytes = (int64_t)PICK(forger, 0, 10, 5000, -1);
	call->async = PICK(forger, ASYNC_NONE, ASYNC_NONE, ASYNC_IO_URING);
	call->depth = PICK(forger, 0, 1, 4, UINT32_MAX);
	call->result = forge_file(forger, NULL);
	for (size_t i = 0; i < call->row->arg_count; i++)
		forge_argument(forger, call, i);
	assert_int_equal(sink->write(sink, &event), 0);
	while (forger->file_count)
		file_unref(forger->files[--forger->file_count]);
}

static int list_entry(const char *path, const struct stat *status, int type UNUSED,
		      struct FTW *where UNUSED)
{
	buffer_printf(&listing, "%s %o %jd %jd.%ld\n", path, status->st_mode,
		      (intmax_t)status->st_size, (intmax_t)status->st_ctim.tv_sec,
		      status->st_ctim.tv_nsec);
	return 0;
}

static char *list_outside(void)
{
	listing.size = 0;
	assert_int_equal(nftw("outside", list_entry, 8, FTW_PHYS), 0);
	return xstrdup(buffer_string(&listing));
}

static int remove_harmless(const char *path, const struct stat *status, int type UNUSED,
			   struct FTW *where UNUSED)
{
	assert_int_equal(status->st_mode & (S_ISUID | S_ISGID), 0);
	assert_false(S_ISCHR(status->st_mode) || S_ISBLK(status->st_mode));
	return remove(path);
}

static int unlock(const char *path, const struct stat *status, int type, struct FTW *where UNUSED)
{
	return type == FTW_D ? chmod(path, (status->st_mode & ALLPERMS) | S_IRWXU) : 0;
}

static void remove_tree(const char *path)
{
	assert_int_equal(nftw(path, unlock, 8, FTW_PHYS), 0);
	assert_int_equal(nftw(path, remove_harmless, 8, FTW_PHYS | FTW_DEPTH), 0);
}

static struct execution *begin(void)
{
	struct execution *execution =
		execution_new(&(struct execute_settings){.directory = "inside", .json = true});

	assert_non_null(execution);
	return execution;
}

/* Returns the number after `key` in the summary, or -1 if there is none. */
static long conclude(struct execution *execution, const char *key)
{
	struct sink *sink = execution_sink(execution);
	AUTO_BUFFER struct buffer summary = {0};

	assert_int_equal(sink->finish(sink), 0);
	execution_run(execution, &summary);
	execution_free(execution);

	const char *value = strstr(buffer_string(&summary), key);

	return value ? strtol(value + strlen(key), NULL, 10) : -1;
}

static void absurd_traces_leave_the_outside_alone(void **state UNUSED)
{
	const char *wanted = getenv("FORGED_TRACES");
	long traces = wanted ? strtol(wanted, NULL, 10) : 100, calls_run = 0;
	AUTO_FREE char *before = list_outside();
	const struct run run = {0};

	for (long seed = 0; seed < traces; seed++) {
		struct forger forger = {.state = {1, seed, seed >> 16}};
		struct execution *execution = begin();

		for (size_t i = 0; i < CALLS; i++)
			send_forged_call(&forger, execution_sink(execution), &run);
		calls_run += conclude(execution, "\"run\":");
		for (size_t i = 0; i < CALL_MAX_ARGS; i++)
			buffer_deinit(&forger.strings[i]);
		if (access("inside", F_OK) == 0)
			remove_tree("inside");

		AUTO_FREE char *after = list_outside();

		assert_string_equal(after, before);
	}
	assert_true(calls_run > traces * CALLS / 5);
}

/* aarch64's O_DIRECTORY is x86's O_DIRECT. */
static void open_flags_of_aarch64_are_translated(void **state UNUSED)
{
	AUTO_FREE char *path = xasprintf("%s/outside/victim", top);
	struct execution *execution = begin();
	struct sink *sink = execution_sink(execution);
	const struct run run = {.arch = ARCH_AARCH64};
	struct event event = {.type = EVENT_CALL, .run = &run};
	struct call_event *call = &event.call;

	*call = call_event_blank(call_by_id(CALL_openat), ARCH_AARCH64);
	call->flags = CALL_RETURNED;
	call->args[1].in = (struct bytes){(const uint8_t *)path, strlen(path)};
	sink->write(sink, &event);
	call->args[2].value = 040000;
	call->error = ENOTDIR;
	sink->write(sink, &event);
	assert_int_equal(conclude(execution, "\"run\":2,\"diverged\":"), 0);
	remove_tree("inside");
}

static void send_request(struct sink *sink, struct file *file, enum async_kind kind, int number)
{
	const struct run run = {0};
	struct event event = {.type = EVENT_CALL, .run = &run, .ts = 10 * number, .tid = 1};
	struct call_event *call = &event.call;

	*call = call_event_blank(call_by_id(number < 64 ? CALL_pwrite64 : CALL_pread64),
				 ARCH_NATIVE);
	call->flags = CALL_RETURNED;
	call->async = kind;
	call->depth = 8;
	call->dur = 75;
	call->source.file = file;
	call->ret = call->bytes = 4096;
	call->args[2].value = 4096;
	call->args[3].value = 4096 * (number < 64 ? number : 127 - number);
	sink->write(sink, &event);
}

/* The first read is of the last block written, and would be short if it overtook that write. */
static void requests_in_flight_wait_for_the_writes_that_they_read(void **state UNUSED)
{
	AUTO_FREE char *path = xasprintf("%s/outside/victim", top);
	struct file *file = file_new();

	file->path = text_from(path);
	file->opening = 1;
	file->open_flags = O_RDWR;
	for (enum async_kind kind = ASYNC_IO_URING; kind <= ASYNC_AIO; kind++) {
		struct execution *execution = begin();

		/* Each four complete in reverse. */
		for (int number = 0; number < 128; number++)
			send_request(execution_sink(execution), file, kind, number ^ 3);
		assert_int_equal(conclude(execution, "\"run\":128,\"diverged\":"), 0);
		remove_tree("inside");
	}
	file_unref(file);
}

static int make_top(void **state UNUSED)
{
	static const char *const files[] = {"outside/victim", "outside/b", "outside/a/victim"};
	AUTO_FREE char *name = xasprintf("%s/forged-XXXXXX", getenv("TMPDIR") ?: "/tmp");

	if (!mkdtemp(name) || chdir(name) < 0 || !getcwd(top, sizeof(top)) ||
	    mkdir("outside", 0700) < 0 || mkdir("outside/a", 0700) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		AUTO_CLOSE int fd = creat(files[i], 0600);

		if (fd < 0 || write(fd, "precious", 8) != 8)
			return -1;
	}
	return 0;
}

static int remove_top(void **state UNUSED)
{
	remove_tree(top);
	buffer_deinit(&listing);
	return 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(absurd_traces_leave_the_outside_alone),
		cmocka_unit_test(open_flags_of_aarch64_are_translated),
		cmocka_unit_test(requests_in_flight_wait_for_the_writes_that_they_read),
	};

	return cmocka_run_group_tests(tests, make_top, remove_top);
}
