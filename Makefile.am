AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src -I$(srcdir) -I$(builddir) \
	$(SECCOMP_CFLAGS) $(UNWIND_CFLAGS) $(DW_CFLAGS) $(ZSTD_CFLAGS) $(SQLITE_CFLAGS)
AM_CFLAGS = -std=gnu11 -Wall -Wextra -Wshadow -Wstrict-prototypes -Wformat=2 -pthread \
	$(TUNING_CFLAGS)

ARFLAGS = cr

bin_PROGRAMS = iotrace
noinst_LIBRARIES = libiotrace.a
LIBRARIES_USED = $(SECCOMP_LIBS) $(UNWIND_LIBS) $(DW_LIBS) $(ZSTD_LIBS) $(SQLITE_LIBS) \
	$(IBERTY_LIBS) -lm
iotrace_LDFLAGS = $(PROGRAM_LDFLAGS)
iotrace_LDADD = libiotrace.a $(LIBRARIES_USED)
# For a unit test's _LDADD. The programs that tests trace link nothing by default.
UNIT_LIBS = libiotrace.a $(LIBRARIES_USED) $(CMOCKA_LIBS)

iotrace_SOURCES =
libiotrace_a_SOURCES =
check_PROGRAMS =
dist_man_MANS =
dist_doc_DATA = README.md docs/architecture.md
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = CONTRIBUTING.md LICENSE debian scripts/build-deb scripts/build-static \
	tests/long/packages.bats tests/common.bash tests/run-test
UNIT_TESTS =
BATS_TESTS =

TESTS = $(BATS_TESTS) $(UNIT_TESTS)
check_PROGRAMS += $(UNIT_TESTS)
EXTRA_DIST += $(BATS_TESTS)
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
LOG_COMPILER = $(srcdir)/tests/run-test
AM_TESTS_ENVIRONMENT = export BUILD_DIR='$(abs_builddir)';

include parts/core.am
include parts/review.am
include parts/decode.am
include parts/cli.am
include parts/store.am
include parts/unwind.am
include parts/analyze.am
include parts/export.am
include parts/execute.am
include parts/capture.am
include parts/care.am
include parts/async.am
include parts/probe.am
include parts/inject.am
include parts/arch.am
include parts/fast.am
include parts/user.am
