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

BUILT_SOURCES =
CLEANFILES =
check_SCRIPTS =

libiotrace_a_SOURCES = \
	src/base/library.c \
	src/base/library.h \
	src/unwind/libraries.c \
	src/unwind/libraries.h \
	src/capture/attach.c \
	src/capture/attach.h \
	src/capture/calibrate.c \
	src/capture/calibrate.h \
	src/capture/calls.c \
	src/capture/calls.h \
	src/capture/capture.c \
	src/capture/capture.h \
	src/capture/command.c \
	src/capture/command.h \
	src/capture/extension.h \
	src/capture/fetch.c \
	src/capture/fetch.h \
	src/capture/fetch_identify.c \
	src/capture/fetch_kinds.h \
	src/capture/fetch_socket.c \
	src/capture/filter.c \
	src/capture/filter.h \
	src/capture/front.c \
	src/capture/guard.c \
	src/capture/guard.h \
	src/capture/launch.c \
	src/capture/launch.h \
	src/capture/lifecycle.c \
	src/capture/lifecycle.h \
	src/capture/loop.c \
	src/capture/loop.h \
	src/capture/memory.c \
	src/capture/memory.h \
	src/capture/seize.c \
	src/capture/seize.h \
	src/capture/shield.c \
	src/capture/shield.h \
	src/capture/shield_calls.c \
	src/capture/shield_calls.h \
	src/capture/signal_stops.c \
	src/capture/signal_stops.h \
	src/capture/stacks.c \
	src/capture/stacks.h \
	src/capture/stop_view.c \
	src/capture/stop_view.h \
	src/capture/syscall_stops.c \
	src/capture/syscall_stops.h \
	src/capture/targets.c \
	src/capture/targets.h \
	src/capture/task.c \
	src/capture/task.h \
	src/capture/timer.c \
	src/capture/timer.h \
	src/capture/tracer.c \
	src/capture/tracer.h \
	src/capture/traps.c \
	src/capture/traps.h \
	src/capture/waiter.c \
	src/capture/waiter.h \
	src/capture/fast/available.c \
	src/capture/fast/available.h

iotrace_SOURCES =

dist_man_MANS = \
	man/iotrace-async.7 \
	man/iotrace-compare.1 \
	man/iotrace-execute.1 \
	man/iotrace-fast.7 \
	man/iotrace-inject.7 \
	man/iotrace-limits.7 \
	man/iotrace-output.5 \
	man/iotrace-probes.7 \
	man/iotrace-replay.1 \
	man/iotrace-report.1 \
	man/iotrace-stacks.7 \
	man/iotrace.1

dist_doc_DATA = \
	README.md \
	docs/performance.md \
	docs/architecture.md \
	docs/exports.md \
	docs/guide.md \
	docs/report.png \
	docs/strace.md \
	docs/trace-format.md

BATS_TESTS = \
	tests/base/library.bats \
	tests/layers.bats \
	tests/arch/leaving_portable.bats \
	tests/capture/async.bats \
	tests/capture/attach.bats \
	tests/capture/descriptors.bats \
	tests/capture/ending.bats \
	tests/capture/fast.bats \
	tests/capture/inject.bats \
	tests/capture/inject_portable.bats \
	tests/capture/lifecycle.bats \
	tests/capture/load.bats \
	tests/capture/privileged.root.bats \
	tests/capture/probe.bats \
	tests/capture/probe_portable.bats \
	tests/capture/programs.bats \
	tests/capture/sandbox.bats \
	tests/capture/signals.bats \
	tests/capture/terminal.bats \
	tests/capture/wakeups.bats \
	tests/supervise.bats

UNIT_TESTS = \
	tests/analyze/analysis_test \
	tests/capture/probe_test \
	tests/event/arguments_test \
	tests/execute/forged_test \
	tests/store/format_test \
	tests/unwind/unwind_test

check_PROGRAMS = \
	bench/report_trace \
	tests/event/dump_tables \
	tests/print/made_up_events \
	tests/programs/common_calls \
	tests/programs/habits \
	tests/programs/journal \
	tests/programs/made_up_trace \
	tests/programs/newer_calls \
	tests/programs/refused_calls \
	tests/store/trace_tool

EXTRA_DIST = \
	.ci/run \
	.clang-format \
	.clang-tidy \
	CONTRIBUTING.md \
	LICENSE \
	debian \
	bench/execute \
	bench/load \
	bench/report \
	bench/run \
	bench/store \
	bench/harness/__init__.py \
	bench/harness/measure.py \
	bench/harness/tables.py \
	bench/harness/tools.py \
	bench/harness/workloads.py \
	bench/workloads/no_io.c \
	bench/workloads/reader.c \
	bench/workloads/stopwatch.c \
	scripts/build \
	scripts/build-deb \
	scripts/build-static \
	scripts/check \
	scripts/check-aarch64 \
	scripts/coverage \
	scripts/fuzz \
	scripts/install-deps \
	scripts/lint \
	scripts/quickstart \
	src/analyze/html/.npmrc \
	src/analyze/html/eslint.config.mjs \
	src/analyze/html/package-lock.json \
	src/analyze/html/package.json \
	src/analyze/html/tsconfig.json \
	syscalls/calls.def \
	syscalls/constants.def \
	syscalls/errors.def \
	syscalls/layouts.def \
	syscalls/not-io.txt \
	syscalls/numbers.def \
	tests/common.bash \
	tests/run-test \
	tests/supervise.py \
	tests/analyze/html_browser.mjs \
	tests/analyze/html_page.mjs \
	tests/analyze/report.bash \
	tests/arch/aarch64/arm32.bats \
	tests/arch/aarch64/init \
	tests/arch/aarch64/plan \
	tests/arch/aarch64/run-bats \
	tests/arch/aarch64/yama.bats \
	tests/capture/alike.bash \
	tests/capture/probe.bash \
	tests/capture/same_events.py \
	tests/capture/strace.bash \
	tests/capture/terminal.py \
	tests/event/check_tables.py \
	tests/event/headers.py \
	tests/execute/execute.bash \
	tests/fuzz/jit_fuzz.h \
	tests/fuzz/jitdump_fuzz.c \
	tests/fuzz/options_fuzz.c \
	tests/fuzz/perf_map_fuzz.c \
	tests/fuzz/seeds \
	tests/fuzz/trace_fuzz.c \
	tests/fuzz/usdt_fuzz.c \
	tests/long/html.bats \
	tests/long/packages.bats \
	tests/long/stress.bats \
	tests/long/suites.bats \
	tests/programs/Writers.java \
	tests/programs/i386_calls.c \
	tests/programs/large_offsets.c \
	tests/programs/logger.c \
	tests/programs/one_file_fs.c \
	tests/programs/probed.c \
	tests/programs/probed_plugin.c \
	tests/programs/scenario.h \
	tests/programs/stacks.c \
	tests/programs/stacks_jit.c \
	tests/programs/stacks_plugin.c \
	tests/programs/trail.h \
	tests/programs/word_sizes.c \
	tests/programs/writers.go \
	tests/store/read_trace.py \
	tests/store/version-1.bin \
	tests/unwind/corrupt.py \
	tests/unwind/stacks.bash

TESTS = $(BATS_TESTS) $(UNIT_TESTS)
check_PROGRAMS += $(UNIT_TESTS)
EXTRA_DIST += $(BATS_TESTS)
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
LOG_COMPILER = $(srcdir)/tests/run-test
AM_TESTS_ENVIRONMENT = export BUILD_DIR='$(abs_builddir)';

tests_event_arguments_test_SOURCES = tests/event/arguments_test.c tests/print/fake_tracee.h
tests_event_arguments_test_LDADD = $(UNIT_LIBS)
tests_event_dump_tables_LDADD = libiotrace.a
tests_print_made_up_events_LDADD = libiotrace.a

bashcompletiondir = $(datadir)/bash-completion/completions
dist_bashcompletion_DATA = completion/iotrace.bash
zshcompletiondir = $(datadir)/zsh/site-functions
dist_zshcompletion_DATA = completion/_iotrace

STORE_TEST_SOURCES = tests/store/dump.c tests/store/synthetic.c tests/store/synthetic.h
tests_store_format_test_SOURCES = tests/store/format_test.c $(STORE_TEST_SOURCES)
tests_store_format_test_LDADD = $(UNIT_LIBS)
tests_store_trace_tool_SOURCES = tests/store/trace_tool.c $(STORE_TEST_SOURCES)
tests_store_trace_tool_LDADD = libiotrace.a $(LIBRARIES_USED)

tests_unwind_unwind_test_LDADD = $(UNIT_LIBS)

# Their flags are what is under test, so CFLAGS must not reach them.
STACK_SUBJECTS = tests/programs/stacks tests/programs/stacks_jit \
	tests/programs/stacks_protected tests/programs/stacks_static
STACK_INPUTS = $(srcdir)/tests/programs/stacks.c $(srcdir)/tests/programs/trail.h
STACK_BUILD = $(AM_V_CCLD)$(MKDIR_P) $(@D) && $(CC) $(AM_CFLAGS) -D_GNU_SOURCE -O2 -g -o $@ $<
if X86_64
BRANCH_PROTECTION = -fcf-protection -Wl,-z,ibtplt
else
BRANCH_PROTECTION = -mbranch-protection=standard
endif
check_SCRIPTS += $(STACK_SUBJECTS)
CLEANFILES += $(STACK_SUBJECTS)

tests/programs/stacks: $(STACK_INPUTS)
	$(STACK_BUILD) -fomit-frame-pointer -fPIE -pie -rdynamic
tests/programs/stacks_static: $(STACK_INPUTS)
	$(STACK_BUILD) -DSTATIC -static
tests/programs/stacks_protected: $(STACK_INPUTS)
	$(STACK_BUILD) $(BRANCH_PROTECTION) -D_FORTIFY_SOURCE=2 -D_FILE_OFFSET_BITS=64
tests/programs/stacks_jit: $(srcdir)/tests/programs/stacks_jit.c
	$(STACK_BUILD) -fno-optimize-sibling-calls

tests_analyze_analysis_test_LDADD = $(UNIT_LIBS)

bench_report_trace_LDADD = $(iotrace_LDADD)
# Findings are checked against its functions and lines.
tests_programs_habits_CFLAGS = $(AM_CFLAGS) -g

HTML_PAGE_FILES = \
	src/analyze/html/embed.sh \
	src/analyze/html/page.css \
	src/analyze/html/page.html \
	src/analyze/html/script/chart.js \
	src/analyze/html/script/data.js \
	src/analyze/html/script/dom.js \
	src/analyze/html/script/flame.js \
	src/analyze/html/script/histograms.js \
	src/analyze/html/script/main.js \
	src/analyze/html/script/offsets.js \
	src/analyze/html/script/overview.js \
	src/analyze/html/script/table.js \
	src/analyze/html/script/timeline.js \
	src/analyze/html/script/units.js
nodist_libiotrace_a_SOURCES = src/analyze/html/page.c
CLEANFILES += src/analyze/html/page.c
src/analyze/html/page.c: $(HTML_PAGE_FILES)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(SHELL) $(srcdir)/src/analyze/html/embed.sh >$@.tmp && mv $@.tmp $@

EXTRA_DIST += $(HTML_PAGE_FILES)

tests_programs_journal_CFLAGS = $(AM_CFLAGS) -g -fno-optimize-sibling-calls
tests_programs_made_up_trace_LDADD = libiotrace.a $(LIBRARIES_USED)

tests_execute_forged_test_LDADD = $(UNIT_LIBS)

SCENARIOS = \
	tests/programs/after_handler \
	tests/programs/chaos \
	tests/programs/crowd \
	tests/programs/descriptors \
	tests/programs/lifecycle \
	tests/programs/reexec \
	tests/programs/rings \
	tests/programs/sandboxed \
	tests/programs/signalled \
	tests/programs/tampered \
	tests/programs/wakeups
if X86_64
SCENARIOS += tests/programs/hot_calls tests/programs/hot_hazards
endif
check_SCRIPTS += $(SCENARIOS)
EXTRA_DIST += $(SCENARIOS:=.c)
CLEANFILES += $(SCENARIOS)

# A sanitizer's runtime makes calls of its own, and its leak check cannot run in a traced
# program. Automake's rule would put the user's CFLAGS after the flag that turns it off.
$(SCENARIOS): %: %.c tests/programs/scenario.h
	@$(MKDIR_P) tests/programs
	$(AM_V_CCLD)$(CC) $(AM_CPPFLAGS) $(CPPFLAGS) $(AM_CFLAGS) $(CFLAGS) $(LDFLAGS) \
		-g -fexceptions -fno-sanitize=all -o $@ $<

tests_capture_probe_test_LDADD = $(UNIT_LIBS)

# Where a probe's arguments lie depends on the flags, so CFLAGS must not reach these.
PROBED = tests/programs/probed tests/programs/probed_plugin.so
PROBED_BUILD = $(AM_V_CCLD)$(MKDIR_P) $(@D) && $(CC) $(AM_CFLAGS) -D_GNU_SOURCE -O2 -g -o $@ $<
check_SCRIPTS += $(PROBED)
CLEANFILES += $(PROBED)

tests/programs/probed: $(srcdir)/tests/programs/probed.c $(srcdir)/tests/programs/scenario.h
	$(PROBED_BUILD) -fPIE -pie
tests/programs/probed_plugin.so: $(srcdir)/tests/programs/probed_plugin.c
	$(PROBED_BUILD) -fPIC -shared

if X86_64
BATS_TESTS += tests/arch/i386.bats
EXTRA_DIST += tests/arch/aarch64/tags.bats
else
BATS_TESTS += tests/arch/aarch64/tags.bats
check_PROGRAMS += tests/programs/tagged
endif

if X86_64
libiotrace_a_SOURCES += \
	src/capture/fast/chains.c \
	src/capture/fast/drain.c \
	src/capture/fast/extract.c \
	src/capture/fast/fast.c \
	src/capture/fast/fast.h \
	src/capture/fast/fd_states.c \
	src/capture/fast/install.c \
	src/capture/fast/patch.c \
	src/capture/fast/patch.h \
	src/capture/fast/plans.c \
	src/capture/fast/record_view.c \
	src/capture/fast/record_view.h \
	src/capture/fast/remote.c \
	src/capture/fast/remote.h \
	src/capture/fast/share.c
BUILT_SOURCES += recorder_image.inc
src/capture/fast/install.$(OBJEXT): recorder_image.inc
endif

# The recorder runs inside tracees, without libc, so the user's flags must not reach it.
RECORDER = src/capture/fast/recorder
RECORDER_FILES = $(RECORDER)/entry.S $(RECORDER)/layout.h $(RECORDER)/recorder.c \
	$(RECORDER)/recorder.ld $(RECORDER)/shared.h
EXTRA_DIST += $(RECORDER_FILES)
CLEANFILES += recorder.elf recorder.bin recorder_image.inc

recorder_image.inc: $(RECORDER_FILES) src/base/kernel.h src/capture/proc/statx_mask.h
	$(AM_V_GEN)$(CC) -D_GNU_SOURCE -U_FORTIFY_SOURCE -I$(srcdir)/src -std=gnu11 -O2 -Wall -Wextra \
		-ffreestanding -fPIE -fvisibility=hidden -fno-stack-protector -fno-jump-tables \
		-fno-asynchronous-unwind-tables -fcf-protection=none -mgeneral-regs-only -nostdlib \
		-static -Wl,--build-id=none,-T,$(srcdir)/$(RECORDER)/recorder.ld -o recorder.elf \
		$(srcdir)/$(RECORDER)/entry.S $(srcdir)/$(RECORDER)/recorder.c && \
	$(OBJCOPY) -O binary recorder.elf recorder.bin && \
	od -An -v -tu1 recorder.bin | sed 's/[0-9][0-9]*/&,/g' >$@
include parts/outputs.am
include parts/storage.am
include parts/depths.am
