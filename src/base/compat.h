/*
 * What glibc before 2.34, musl and the headers of Linux 5.10 lack. Where configure finds any of it
 * missing, this comes before every source file. io_uring has capture/async/uring_abi.h.
 */
#pragma once
#pragma GCC system_header

#ifndef __ASSEMBLER__
#include <features.h>

/* The code that runs inside tracees has no float registers, so gcc 10 refuses an inline atof(). */
#if !__STDC_HOSTED__
#undef __USE_EXTERN_INLINES
#endif

/* The C library's struct statx may be missing or old, so the kernel's takes its name. */
#include <linux/stat.h>
#define statx libc_statx
#define statx_timestamp libc_statx_timestamp
#include <sys/stat.h>
#undef statx
#undef statx_timestamp

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/close_range.h>
#include <linux/falloc.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

/* glibc names only the calls that it knew at its release. */
#ifndef SYS_clone3
#define SYS_clone3 __NR_clone3
#endif
#ifndef SYS_close_range
#define SYS_close_range __NR_close_range
#endif
#ifndef SYS_io_uring_enter
#define SYS_io_uring_enter __NR_io_uring_enter
#endif
#ifndef SYS_io_uring_setup
#define SYS_io_uring_setup __NR_io_uring_setup
#endif
#ifndef SYS_openat2
#define SYS_openat2 __NR_openat2
#endif
#ifndef SYS_pidfd_getfd
#define SYS_pidfd_getfd __NR_pidfd_getfd
#endif
#ifndef SYS_pidfd_open
#define SYS_pidfd_open __NR_pidfd_open
#endif
#ifndef SYS_pidfd_send_signal
#define SYS_pidfd_send_signal __NR_pidfd_send_signal
#endif

static inline void close_from(int first)
{
	if (syscall(SYS_close_range, first, ~0U, 0) == 0)
		return;
	for (int fd = first, end = getdtablesize(); fd < end; fd++)
		close(fd);
}

/* These hide the C library's own, if it has them. */
#define closefrom close_from
#undef getdents64
#define getdents64(...) syscall(SYS_getdents64, __VA_ARGS__)
#define gettid() ((pid_t)syscall(SYS_gettid))
#define renameat2(...) ((int)syscall(SYS_renameat2, __VA_ARGS__))
#define statx(...) ((int)syscall(SYS_statx, __VA_ARGS__))
#define tgkill(...) ((int)syscall(SYS_tgkill, __VA_ARGS__))

#ifndef RWF_APPEND
#define RWF_DSYNC 0x2
#define RWF_SYNC 0x4
#define RWF_APPEND 0x10

static inline ssize_t preadv2(int fd, const struct iovec *iov, int count, off_t offset, int flags)
{
	return syscall(SYS_preadv2, fd, iov, (long)count, offset, 0L, flags);
}

static inline ssize_t pwritev2(int fd, const struct iovec *iov, int count, off_t offset, int flags)
{
	return syscall(SYS_pwritev2, fd, iov, (long)count, offset, 0L, flags);
}
#endif

#ifndef TEMP_FAILURE_RETRY
#define TEMP_FAILURE_RETRY(call)                                                                   \
	({                                                                                         \
		long result_;                                                                      \
		while ((result_ = (long)(call)) == -1 && errno == EINTR)                           \
			continue;                                                                  \
		result_;                                                                           \
	})
#endif

#ifndef ACCESSPERMS
#define ACCESSPERMS 0777
#endif
#ifndef AT_STATX_DONT_SYNC
#define AT_STATX_DONT_SYNC 0x4000
#endif
#ifndef CLOSE_RANGE_CLOEXEC
#define CLOSE_RANGE_CLOEXEC (1U << 2)
#endif
#ifndef RENAME_NOREPLACE
#define RENAME_NOREPLACE (1 << 0)
#define RENAME_EXCHANGE (1 << 1)
#endif
#ifndef W_STOPCODE
#define W_STOPCODE(signal) ((signal) << 8 | 0x7f)
#endif
#ifndef W_EXITCODE
#define W_EXITCODE(status, signal) ((status) << 8 | (signal))
#endif
#ifndef WCOREFLAG
#define WCOREFLAG 0x80
#endif
#endif
