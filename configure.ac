AC_PREREQ([2.69])
AC_INIT([iotrace], [1.0.0])
AC_CONFIG_SRCDIR([src/event/event.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_AWK
AC_PROG_RANLIB
AC_CHECK_TOOL([OBJCOPY], [objcopy], [objcopy])
AM_PROG_AR
AC_CANONICAL_HOST

AS_CASE([$host],
	[x86_64-*linux*|aarch64-*linux*], [],
	[AC_MSG_ERROR([iotrace runs on Linux, on x86_64 and aarch64])])
AM_CONDITIONAL([X86_64], [test "$host_cpu" = x86_64])

# gcc clears and copies structs of an event's size with "rep" instructions, whose start-up
# takes a fifth of the time that an event costs. libc's functions are faster.
AC_MSG_CHECKING([whether $CC takes -mstringop-strategy=libcall])
user_cflags=$CFLAGS
CFLAGS="$CFLAGS -Werror -mstringop-strategy=libcall"
AC_COMPILE_IFELSE([AC_LANG_PROGRAM()],
	[AC_MSG_RESULT([yes]); AC_SUBST([TUNING_CFLAGS], [-mstringop-strategy=libcall])],
	[AC_MSG_RESULT([no])])
CFLAGS=$user_cflags

m4_ifndef([PKG_PROG_PKG_CONFIG],
	[m4_fatal([pkg-config is missing: install pkg-config, then run autoreconf -i again])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([pkg-config is missing: install pkg-config])])

AC_ARG_ENABLE([static],
	[AS_HELP_STRING([--enable-static], [link iotrace statically, to run it where its libraries are missing])])
AS_IF([test "$enable_static" = yes],
	[PKG_CONFIG="$PKG_CONFIG --static"
	 AC_DEFINE([LINKED_STATICALLY])
	 PROGRAM_LDFLAGS=-static],
	[PROGRAM_LDFLAGS=-Wl,--as-needed])
AC_SUBST([PROGRAM_LDFLAGS])

# NEED(variable, pkg-config module, Debian package, Fedora package)
AC_DEFUN([NEED], [PKG_CHECK_MODULES([$1], [$2], [],
	[AC_MSG_ERROR([$2 is missing: install $3 (Debian) or $4 (Fedora)])])])

NEED([SECCOMP], [libseccomp], [libseccomp-dev], [libseccomp-devel])
NEED([UNWIND], [libunwind-ptrace libunwind-generic], [libunwind-dev], [libunwind-devel])
NEED([DW], [libdw libelf], [libdw-dev], [elfutils-devel])
NEED([ZSTD], [libzstd], [libzstd-dev], [libzstd-devel])
NEED([UTF8PROC], [libutf8proc], [libutf8proc-dev], [utf8proc-devel])
NEED([SQLITE], [sqlite3], [libsqlite3-dev], [sqlite-devel])
NEED([NCURSES], [ncursesw], [libncurses-dev], [ncurses-devel])
AS_IF([test "$host_cpu" = x86_64], [NEED([CAPSTONE], [capstone], [libcapstone-dev], [capstone-devel])])

AC_SEARCH_LIBS([dlopen], [dl])
AC_MSG_CHECKING([whether the C library and the kernel's headers need src/base/compat.h])
AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[
#include <features.h>
#include <linux/close_range.h>
#if !__GLIBC_PREREQ(2, 34) || !defined(CLOSE_RANGE_CLOEXEC)
#error
#endif
]])], [AC_MSG_RESULT([no])],
	[AC_MSG_RESULT([yes]); AC_SUBST([COMPAT_CPPFLAGS], ['-include $(srcdir)/src/base/compat.h'])])

AC_CHECK_HEADER([uthash.h], [],
	[AC_MSG_ERROR([uthash is missing: install uthash-dev (Debian) or uthash-devel (Fedora)])])
AC_CHECK_LIB([iberty], [cplus_demangle], [AC_SUBST([IBERTY_LIBS], [-liberty])],
	[AC_MSG_ERROR([libiberty is missing: install libiberty-dev (Debian) or binutils-devel (Fedora)])])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [],
	[AC_MSG_WARN([make check needs cmocka: install libcmocka-dev (Debian) or libcmocka-devel (Fedora)])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
