AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src -I$(srcdir) -I$(builddir) \
	$(SECCOMP_CFLAGS) $(UNWIND_CFLAGS) $(DW_CFLAGS) $(ZSTD_CFLAGS) $(SQLITE_CFLAGS) \
	$(CAPSTONE_CFLAGS)
AM_CFLAGS = -std=gnu11 -Wall -Wextra -Wshadow -Wstrict-prototypes -Wformat=2 -pthread \
	$(TUNING_CFLAGS)

ARFLAGS = cr

bin_PROGRAMS = iotrace
noinst_LIBRARIES = libiotrace.a
LIBRARIES_USED = $(SECCOMP_LIBS) $(UNWIND_LIBS) $(DW_LIBS) $(ZSTD_LIBS) $(SQLITE_LIBS) \
	$(CAPSTONE_LIBS) $(IBERTY_LIBS) -lm
iotrace_LDFLAGS = $(PROGRAM_LDFLAGS)
iotrace_LDADD = libiotrace.a $(LIBRARIES_USED)
# For a unit test's _LDADD. The programs that tests trace link nothing by default.
UNIT_LIBS = libiotrace.a $(LIBRARIES_USED) $(CMOCKA_LIBS)

BUILT_SOURCES =
CLEANFILES =
check_SCRIPTS =

libiotrace_a_SOURCES =

iotrace_SOURCES = \
	src/cli/command_compare.c \
	src/cli/command_execute.c \
	src/cli/command_info.c \
	src/cli/command_list_usdt.c \
	src/cli/command_replay.c \
	src/cli/command_report.c \
	src/cli/command_trace.c \
	src/cli/commands.h \
	src/cli/complete.c \
	src/cli/format.c src/cli/format.h \
	src/cli/help.c src/cli/help.h \
	src/cli/main.c \
	src/cli/option_table.c src/cli/option_table.h \
	src/cli/options.c \
	src/cli/options.def \
	src/cli/options.h \
	src/cli/outputs.c src/cli/outputs.h \
	src/cli/parse.c src/cli/parse.h \
	src/cli/set_qualifier.c \
	src/cli/set_time.c \
	src/cli/setters.c src/cli/setters.h \
	src/cli/usage_hints.c src/cli/usage_hints.h \
	src/cli/split.c src/cli/split.h \
	src/cli/unrecorded.c src/cli/unrecorded.h \
	src/cli/wiring.c src/cli/wiring.h

dist_man_MANS = \
	man/iotrace-async.7 \
	man/iotrace-compare.1 \
	man/iotrace-execute.1 \
	man/iotrace-fast.7 \
	man/iotrace-findings.7 \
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
	tests/analyze/compare.bats \
	tests/analyze/findings.bats \
	tests/report/html.bats \
	tests/analyze/real_programs.bats \
	tests/analyze/remedies.bats \
	tests/report/report.bats \
	tests/arch/leaving_portable.bats \
	tests/base/library.bats \
	tests/capture/async.bats \
	tests/capture/attach.bats \
	tests/capture/descriptors.bats \
	tests/capture/ending.bats \
	tests/capture/engine.bats \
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
	tests/cli/examples.bats \
	tests/cli/filters.bats \
	tests/cli/manual.bats \
	tests/cli/outputs.bats \
	tests/cli/strace.bats \
	tests/cli/usage.bats \
	tests/event/meanings.bats \
	tests/event/tables.bats \
	tests/execute/confinement.bats \
	tests/execute/execute.bats \
	tests/execute/programs.bats \
	tests/export/fio.bats \
	tests/export/formats.bats \
	tests/filetree/events.bats \
	tests/export/queries.bats \
	tests/export/tables.bats \
	tests/layers.bats \
	tests/print/lines.bats \
	tests/print/strace.bats \
	tests/store/owner.root.bats \
	tests/store/reading.bats \
	tests/store/recording.bats \
	tests/supervise.bats \
	tests/unwind/builds.bats \
	tests/unwind/files.bats \
	tests/unwind/jit.bats \
	tests/unwind/languages.bats \
	tests/unwind/owner.root.bats \
	tests/unwind/portable.bats

UNIT_TESTS = \
	tests/analyze/analysis_test \
	tests/capture/probe_test \
	tests/event/arguments_test \
	tests/event/meaning_test \
	tests/execute/forged_test \
	tests/store/format_test \
	tests/unwind/unwind_test

check_PROGRAMS = \
	bench/report_trace \
	tests/event/dump_tables \
	tests/filetree/list_paths \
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
	scripts/check-libcs \
	scripts/coverage \
	scripts/fuzz \
	scripts/install-deps \
	scripts/lint \
	scripts/packages.bash \
	scripts/quickstart \
	src/report/html/.npmrc \
	src/report/html/eslint.config.mjs \
	src/report/html/package-lock.json \
	src/report/html/package.json \
	src/report/html/tsconfig.json \
	syscalls/actions.def \
	syscalls/calls.def \
	syscalls/constants.def \
	syscalls/errors.def \
	syscalls/layouts.def \
	syscalls/not-io.txt \
	syscalls/numbers.def \
	tests/common.bash \
	tests/run-test \
	tests/supervise.py \
	tests/report/html_browser.mjs \
	tests/report/html_page.mjs \
	tests/analyze/report.bash \
	tests/arch/aarch64/arm32.bats \
	tests/arch/aarch64/init \
	tests/arch/aarch64/plan \
	tests/arch/aarch64/run-bats \
	tests/arch/aarch64/yama.bats \
	tests/capture/alike.bash \
	tests/capture/probe.bash \
	tests/capture/recorder.bash \
	tests/capture/same_events.py \
	tests/capture/strace.bash \
	tests/capture/terminal.py \
	tests/event/check_tables.py \
	tests/event/headers.py \
	tests/event/meanings.c \
	tests/event/version-1.txt \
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
	tests/programs/hot.h \
	tests/programs/hot_flags.rs \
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
tests_event_meaning_test_LDADD = $(UNIT_LIBS)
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
	src/report/html/embed.sh \
	src/report/html/page.css \
	src/report/html/page.html \
	src/report/html/script/chart.js \
	src/report/html/script/data.js \
	src/report/html/script/dom.js \
	src/report/html/script/flame.js \
	src/report/html/script/histograms.js \
	src/report/html/script/main.js \
	src/report/html/script/offsets.js \
	src/report/html/script/overview.js \
	src/report/html/script/table.js \
	src/report/html/script/timeline.js \
	src/report/html/script/units.js
nodist_libiotrace_a_SOURCES = src/report/html/page.c
CLEANFILES += src/report/html/page.c
src/report/html/page.c: $(HTML_PAGE_FILES)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(SHELL) $(srcdir)/src/report/html/embed.sh >$@.tmp && mv $@.tmp $@

EXTRA_DIST += $(HTML_PAGE_FILES)

tests_programs_journal_CFLAGS = $(AM_CFLAGS) -g -fno-optimize-sibling-calls
tests_programs_made_up_trace_LDADD = libiotrace.a $(LIBRARIES_USED)

tests_execute_forged_test_LDADD = $(UNIT_LIBS)
tests_filetree_list_paths_LDADD = libiotrace.a $(LIBRARIES_USED)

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
HOT_SCENARIOS = \
	tests/programs/hot_calls \
	tests/programs/hot_hazards \
	tests/programs/hot_names \
	tests/programs/hot_registers \
	tests/programs/hot_settings \
	tests/programs/hot_threads
SCENARIOS += $(HOT_SCENARIOS)
$(HOT_SCENARIOS): tests/programs/hot.h tests/capture/stepper.h

BATS_TESTS += \
	tests/capture/recorder_events.bats \
	tests/capture/recorder_harm.bats \
	tests/capture/recorder_programs.bats \
	tests/capture/recorder_settings.bats \
	tests/capture/recorder_sites.bats

check_PROGRAMS += tests/programs/stepping_iotrace
tests_programs_stepping_iotrace_SOURCES = $(iotrace_SOURCES) \
	tests/capture/stepper.c tests/capture/stepper.h
tests_programs_stepping_iotrace_LDFLAGS = $(iotrace_LDFLAGS) -Wl,--wrap=ptrace
tests_programs_stepping_iotrace_LDADD = $(iotrace_LDADD)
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

include mk/analyze.am
include mk/base.am
include mk/capture.am
include mk/event.am
include mk/execute.am
include mk/export.am
include mk/filetree.am
include mk/model.am
include mk/print.am
include mk/report.am
include mk/store.am
include mk/tracee.am
include mk/unwind.am
include mk/recorder.am
include mk/circles.am
include mk/speed.am
include mk/python.am
include mk/java.am
include mk/node.am
include mk/account.am
include mk/findings.am
include mk/import.am
include mk/strace_format.am
include mk/redact.am
include mk/failure.am
include mk/hangs.am
include mk/files.am
include mk/naming.am
include mk/attach.am
include mk/html.am
include mk/live.am
include mk/portable.am
include mk/events.am
