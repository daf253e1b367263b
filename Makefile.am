AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src -I$(srcdir) -I$(builddir) \
	$(SECCOMP_CFLAGS) $(UNWIND_CFLAGS) $(DW_CFLAGS) $(ZSTD_CFLAGS) $(SQLITE_CFLAGS) \
	$(CAPSTONE_CFLAGS) $(UTF8PROC_CFLAGS) $(COMPAT_CPPFLAGS)
AM_CFLAGS = -std=gnu11 -Wall -Wextra -Wshadow -Wstrict-prototypes -Wformat=2 -pthread \
	$(TUNING_CFLAGS)

ARFLAGS = cr

bin_PROGRAMS = iotrace
noinst_LIBRARIES = libiotrace.a
LIBRARIES_USED = $(SECCOMP_LIBS) $(UNWIND_LIBS) $(DW_LIBS) $(ZSTD_LIBS) $(SQLITE_LIBS) \
	$(CAPSTONE_LIBS) $(NCURSES_LIBS) $(UTF8PROC_LIBS) $(IBERTY_LIBS) -lm
iotrace_LDFLAGS = $(PROGRAM_LDFLAGS)
iotrace_LDADD = libiotrace.a $(LIBRARIES_USED)
# For a unit test's _LDADD. The programs that tests trace link nothing by default.
UNIT_LIBS = libiotrace.a $(LIBRARIES_USED) $(CMOCKA_LIBS)

BUILT_SOURCES =
CLEANFILES =
check_SCRIPTS =

libiotrace_a_SOURCES = \
	src/analyze/access.c src/analyze/access.h \
	src/analyze/account.c src/analyze/account.h \
	src/analyze/analysis.c src/analyze/analysis.h \
	src/analyze/arena.c src/analyze/arena.h \
	src/analyze/blocked.c src/analyze/blocked.h \
	src/analyze/causes.c src/analyze/causes.h \
	src/analyze/channels.c src/analyze/channels.h \
	src/analyze/compare.c src/analyze/compare.h \
	src/analyze/depth.c src/analyze/depth.h \
	src/analyze/diagnosis.c src/analyze/diagnosis.h \
	src/analyze/explanations.c src/analyze/explanations.h \
	src/analyze/files.c src/analyze/files.h \
	src/analyze/findings.c src/analyze/findings.h \
	src/analyze/folding.c src/analyze/folding.h \
	src/analyze/gates.c src/analyze/gates.h \
	src/analyze/hangs.c src/analyze/hangs.h \
	src/analyze/histogram.c src/analyze/histogram.h \
	src/analyze/imported.c src/analyze/imported.h \
	src/analyze/last_words.c src/analyze/last_words.h \
	src/analyze/leaders.h \
	src/analyze/module_search.c src/analyze/module_search.h \
	src/analyze/names.c src/analyze/names.h \
	src/analyze/parting.c src/analyze/parting.h \
	src/analyze/process_tree.c src/analyze/process_tree.h \
	src/analyze/result.c src/analyze/result.h \
	src/analyze/rows.c src/analyze/rows.h \
	src/analyze/rule.c src/analyze/rule.h \
	src/analyze/rule_list.c src/analyze/rule_list.h \
	src/analyze/rules/buffering.c src/analyze/rules/buffering.h \
	src/analyze/rules/busy_poll.c \
	src/analyze/rules/failed_lookups.c \
	src/analyze/rules/fd_leak.c \
	src/analyze/rules/list.def \
	src/analyze/rules/lock_wait.c \
	src/analyze/rules/random_access.c \
	src/analyze/rules/reopen.c \
	src/analyze/rules/repeated_stat.c \
	src/analyze/rules/reread.c \
	src/analyze/rules/slow_call.c \
	src/analyze/rules/small_transfers.c \
	src/analyze/rules/source_language.c src/analyze/rules/source_language.h \
	src/analyze/rules/sync_storm.c \
	src/analyze/runtime_files.c src/analyze/runtime_files.h \
	src/analyze/sites.c src/analyze/sites.h \
	src/analyze/software.c src/analyze/software.h \
	src/analyze/startup.c src/analyze/startup.h \
	src/analyze/stops.c src/analyze/stops.h \
	src/analyze/suspects.c src/analyze/suspects.h \
	src/analyze/tallies.c src/analyze/tallies.h \
	src/analyze/tasks.c src/analyze/tasks.h \
	src/analyze/timeline.c src/analyze/timeline.h \
	src/analyze/verdict.c src/analyze/verdict.h \
	src/analyze/warnings.c src/analyze/warnings.h \
	src/analyze/wording.c src/analyze/wording.h \
	src/base/buffer.c src/base/buffer.h \
	src/base/clock.h \
	src/base/color.h \
	src/base/compat.h \
	src/base/crc32.c src/base/crc32.h \
	src/base/cursor.h \
	src/base/error.c src/base/error.h \
	src/base/escape.c src/base/escape.h \
	src/base/hash.h \
	src/base/heap.h \
	src/base/input_file.c src/base/input_file.h \
	src/base/json.c src/base/json.h \
	src/base/kernel.h \
	src/base/library.c src/base/library.h \
	src/base/match.h \
	src/base/noise.h \
	src/base/output.c src/base/output.h \
	src/base/program_file.c src/base/program_file.h \
	src/base/progress.c src/base/progress.h \
	src/base/references.c src/base/references.h \
	src/base/search_path.c src/base/search_path.h \
	src/base/status.h \
	src/base/suggest.c src/base/suggest.h \
	src/base/text.c src/base/text.h \
	src/base/units.c src/base/units.h \
	src/base/util.c src/base/util.h \
	src/base/varint.h \
	src/capture/account/facts.h \
	src/capture/account/faults.c src/capture/account/faults.h \
	src/capture/account/sampler.c \
	src/capture/account/usage.c src/capture/account/usage.h \
	src/capture/account/waits.c src/capture/account/waits.h \
	src/capture/async/aio.c src/capture/async/aio.h \
	src/capture/async/async.c src/capture/async/async.h \
	src/capture/async/discover.c src/capture/async/discover.h \
	src/capture/async/earlier_slots.c src/capture/async/earlier_slots.h \
	src/capture/async/hooks.c \
	src/capture/async/opcodes.c src/capture/async/opcodes.h \
	src/capture/async/queue.c src/capture/async/queue.h \
	src/capture/async/register.c src/capture/async/register.h \
	src/capture/async/request.c src/capture/async/request.h \
	src/capture/async/ring.c src/capture/async/ring.h \
	src/capture/async/slots.c src/capture/async/slots.h \
	src/capture/async/uring.c src/capture/async/uring.h \
	src/capture/async/uring_abi.h \
	src/capture/core/calls.c src/capture/core/calls.h \
	src/capture/core/engine.h \
	src/capture/core/extension.h \
	src/capture/core/options.h \
	src/capture/core/side_effects.c src/capture/core/side_effects.h \
	src/capture/core/stop_view.c src/capture/core/stop_view.h \
	src/capture/core/task.c src/capture/core/task.h \
	src/capture/core/timer.c src/capture/core/timer.h \
	src/capture/core/tracer.c src/capture/core/tracer.h \
	src/capture/core/traps.c src/capture/core/traps.h \
	src/capture/diagnosis/blocked.c src/capture/diagnosis/blocked.h \
	src/capture/diagnosis/facts.h \
	src/capture/diagnosis/failure.c \
	src/capture/diagnosis/failure_path.c src/capture/diagnosis/failure_path.h \
	src/capture/diagnosis/failure_port.c src/capture/diagnosis/failure_port.h \
	src/capture/diagnosis/failure_words.c src/capture/diagnosis/failure_words.h \
	src/capture/diagnosis/hangs.c \
	src/capture/diagnosis/open_fds.c src/capture/diagnosis/open_fds.h \
	src/capture/diagnosis/other_side.c src/capture/diagnosis/other_side.h \
	src/capture/inject/inject.c \
	src/capture/inject/rule.c src/capture/inject/rule.h \
	src/capture/inject/shorten.c src/capture/inject/shorten.h \
	src/capture/probe/arguments.c src/capture/probe/arguments.h \
	src/capture/probe/binaries.c src/capture/probe/binaries.h \
	src/capture/probe/borrow.c src/capture/probe/borrow.h \
	src/capture/probe/breakpoints.c src/capture/probe/breakpoints.h \
	src/capture/probe/hit.c \
	src/capture/probe/hooks.c \
	src/capture/probe/names.c src/capture/probe/names.h \
	src/capture/probe/notes.c src/capture/probe/notes.h \
	src/capture/probe/operand.c src/capture/probe/operand.h \
	src/capture/probe/probes.c src/capture/probe/probes.h \
	src/capture/probe/search.c src/capture/probe/search.h \
	src/capture/probe/selection.c src/capture/probe/selection.h \
	src/capture/probe/sigtrap.c src/capture/probe/sigtrap.h \
	src/capture/probe/sites.c src/capture/probe/sites.h \
	src/capture/probe/spans.c src/capture/probe/spans.h \
	src/capture/probe/task_state.c src/capture/probe/task_state.h \
	src/capture/recorder/available.c \
	src/capture/recorder/chains.c src/capture/recorder/chains.h \
	src/capture/recorder/drain.c src/capture/recorder/drain.h \
	src/capture/recorder/experience.c src/capture/recorder/experience.h \
	src/capture/recorder/extract.c src/capture/recorder/extract.h \
	src/capture/recorder/fd_states.c src/capture/recorder/fd_states.h \
	src/capture/recorder/host.h \
	src/capture/recorder/install.c src/capture/recorder/install.h \
	src/capture/recorder/lanes.c src/capture/recorder/lanes.h \
	src/capture/recorder/leave.h \
	src/capture/recorder/name_index.c src/capture/recorder/name_index.h \
	src/capture/recorder/patch.h \
	src/capture/recorder/plans.c src/capture/recorder/plans.h \
	src/capture/recorder/record_view.c src/capture/recorder/record_view.h \
	src/capture/recorder/recorder.c src/capture/recorder/recorder.h \
	src/capture/recorder/rewrite.c src/capture/recorder/rewrite.h \
	src/capture/recorder/share.c src/capture/recorder/share.h \
	src/capture/recorder/sites.c src/capture/recorder/sites.h \
	src/capture/recorder/state.h \
	src/capture/recorder/withdraw.c src/capture/recorder/withdraw.h \
	src/capture/session/attach.c src/capture/session/attach.h \
	src/capture/session/calibrate.c src/capture/session/calibrate.h \
	src/capture/session/capture.c src/capture/session/capture.h \
	src/capture/session/client.h \
	src/capture/session/closing.c src/capture/session/closing.h \
	src/capture/session/command.c src/capture/session/command.h \
	src/capture/session/deadline.c src/capture/session/deadline.h \
	src/capture/session/front.c src/capture/session/front.h \
	src/capture/session/launch.c src/capture/session/launch.h \
	src/capture/session/rank.c src/capture/session/rank.h \
	src/capture/session/run.c src/capture/session/run.h \
	src/capture/session/seize.c src/capture/session/seize.h \
	src/capture/session/targets.c src/capture/session/targets.h \
	src/capture/session/terminal.c src/capture/session/terminal.h \
	src/capture/stacks/stacks.c src/capture/stacks/stacks.h \
	src/capture/stops/clone_flags.c src/capture/stops/clone_flags.h \
	src/capture/stops/filter.c src/capture/stops/filter.h \
	src/capture/stops/guard.c src/capture/stops/guard.h \
	src/capture/stops/leaving.c src/capture/stops/leaving.h \
	src/capture/stops/lifecycle.c src/capture/stops/lifecycle.h \
	src/capture/stops/loop.c src/capture/stops/loop.h \
	src/capture/stops/lost_rights.c src/capture/stops/lost_rights.h \
	src/capture/stops/own_filter.c src/capture/stops/own_filter.h \
	src/capture/stops/shield.c src/capture/stops/shield.h \
	src/capture/stops/shield_calls.c src/capture/stops/shield_calls.h \
	src/capture/stops/signal_stops.c src/capture/stops/signal_stops.h \
	src/capture/stops/syscall_stops.c src/capture/stops/syscall_stops.h \
	src/capture/stops/unread.c src/capture/stops/unread.h \
	src/event/arch.h \
	src/event/arguments.c src/event/arguments.h \
	src/event/call.c src/event/call.h \
	src/event/call_set.c src/event/call_set.h \
	src/event/call_tree.c src/event/call_tree.h \
	src/event/constants.c src/event/constants.h \
	src/event/encoding.c src/event/encoding.h \
	src/event/event.h \
	src/event/fact.h \
	src/event/failure_facts.h \
	src/event/file.c src/event/file.h \
	src/event/filter.c src/event/filter.h \
	src/event/hang_facts.h \
	src/event/id_set.c src/event/id_set.h \
	src/event/layout.c src/event/layout.h \
	src/event/names.c \
	src/event/path_filter.c src/event/path_filter.h \
	src/event/row_syntax.h \
	src/event/sink.h \
	src/event/site.h \
	src/event/sockaddr.h \
	src/event/stack.c src/event/stack.h \
	src/event/table_ids.h \
	src/event/target.h \
	src/event/tee.c src/event/tee.h \
	src/execute/build.c src/execute/build.h \
	src/execute/draft.c src/execute/draft.h \
	src/execute/effects.h \
	src/execute/effects_failure.c \
	src/execute/effects_file.c \
	src/execute/effects_names.c \
	src/execute/execute.c src/execute/execute.h \
	src/execute/jail.c src/execute/jail.h \
	src/execute/meter.c src/execute/meter.h \
	src/execute/operands.c src/execute/operands.h \
	src/execute/outcome.h \
	src/execute/perform.c src/execute/perform.h \
	src/execute/plan.c src/execute/plan.h \
	src/execute/queue.h \
	src/execute/queue_aio.c \
	src/execute/queue_uring.c \
	src/execute/run.c src/execute/run.h \
	src/execute/schedule.c src/execute/schedule.h \
	src/execute/show.c src/execute/show.h \
	src/execute/step.h \
	src/execute/translate.c src/execute/translate.h \
	src/execute/tree_state.h \
	src/execute/work_dir.c src/execute/work_dir.h \
	src/execute/worker.c src/execute/worker.h \
	src/export/columns.def \
	src/export/csv.c \
	src/export/database.c src/export/database.h \
	src/export/export.h \
	src/export/fio.c \
	src/export/folded.c \
	src/export/gaps.c src/export/gaps.h \
	src/export/perfetto.c \
	src/export/row.c src/export/row.h \
	src/export/sqlite.c \
	src/filetree/changes.c src/filetree/changes.h \
	src/filetree/events.c src/filetree/events.h \
	src/filetree/links.c src/filetree/links.h \
	src/filetree/lookup.c src/filetree/lookup.h \
	src/filetree/net_effect.c src/filetree/net_effect.h \
	src/filetree/tree.c src/filetree/tree.h \
	src/filetree/zone.c src/filetree/zone.h \
	src/import/arguments.c src/import/arguments.h \
	src/import/calls.c src/import/calls.h \
	src/import/compound.c src/import/compound.h \
	src/import/dispatch.c src/import/dispatch.h \
	src/import/frames.c src/import/frames.h \
	src/import/import.c src/import/import.h \
	src/import/input.c src/import/input.h \
	src/import/line.c src/import/line.h \
	src/import/log_file.c src/import/log_file.h \
	src/import/log_names.c src/import/log_names.h \
	src/import/log_view.c src/import/log_view.h \
	src/import/span.c src/import/span.h \
	src/import/survey.c src/import/survey.h \
	src/import/tasks.c src/import/tasks.h \
	src/import/values.c src/import/values.h \
	src/model/backlog.c src/model/backlog.h \
	src/model/clones.c src/model/clones.h \
	src/model/descriptions.c src/model/descriptions.h \
	src/model/effects.c src/model/effects.h \
	src/model/emitter.c src/model/emitter.h \
	src/model/fetch.c src/model/fetch.h \
	src/model/fetch_identify.c \
	src/model/fetch_socket.c src/model/fetch_socket.h \
	src/model/fetch_struct.c src/model/fetch_struct.h \
	src/model/fetcher.c src/model/fetcher.h \
	src/model/files.c src/model/files.h \
	src/model/model.c src/model/model.h \
	src/model/offsets.c src/model/offsets.h \
	src/model/paths.c src/model/paths.h \
	src/model/pipeline.c src/model/pipeline.h \
	src/model/raw_call.h \
	src/model/state.h \
	src/model/view.h \
	src/print/args.c \
	src/print/clone.c \
	src/print/control.c \
	src/print/describe.c \
	src/print/dump.c \
	src/print/json.c \
	src/print/lines.c src/print/lines.h \
	src/print/message.c \
	src/print/prefix.c src/print/prefix.h \
	src/print/print.h \
	src/print/printer.c src/print/printer.h \
	src/print/siginfo.c \
	src/print/socket.c \
	src/print/target.c \
	src/print/tasks.c src/print/tasks.h \
	src/print/text.c \
	src/print/text_call.c \
	src/print/text_stack.c \
	src/print/value.c \
	src/redact/arguments.c src/redact/arguments.h \
	src/redact/objects.c src/redact/objects.h \
	src/redact/options.h \
	src/redact/pseudonyms.c src/redact/pseudonyms.h \
	src/redact/redact.c src/redact/redact.h \
	src/report/comparison.c src/report/comparison.h \
	src/report/diagnosis.c src/report/diagnosis.h \
	src/report/errnos.h \
	src/report/files.c src/report/files.h \
	src/report/hangs.c src/report/hangs.h \
	src/report/html/attribution.c src/report/html/attribution.h \
	src/report/html/cells.c src/report/html/cells.h \
	src/report/html/cells_put.c \
	src/report/html/data.c src/report/html/data.h \
	src/report/html/file_links.c src/report/html/file_links.h \
	src/report/html/finding_cards.c \
	src/report/html/flame.c src/report/html/flame.h \
	src/report/html/html.c src/report/html/html.h \
	src/report/html/key_lists.c src/report/html/key_lists.h \
	src/report/html/offsets.c src/report/html/offsets.h \
	src/report/html/overview.c \
	src/report/html/page.h \
	src/report/html/processes.c \
	src/report/html/ranking.c src/report/html/ranking.h \
	src/report/html/sections.h \
	src/report/html/tables.c \
	src/report/html/throughput.c src/report/html/throughput.h \
	src/report/json.c src/report/json.h \
	src/report/json_account.c src/report/json_account.h \
	src/report/json_hangs.c \
	src/report/json_site.c src/report/json_site.h \
	src/report/live/cells.c src/report/live/cells.h \
	src/report/live/detail.c src/report/live/detail.h \
	src/report/live/grid.c src/report/live/grid.h \
	src/report/live/history.c src/report/live/history.h \
	src/report/live/layout.c src/report/live/layout.h \
	src/report/live/link.c src/report/live/link.h \
	src/report/live/listing.c src/report/live/listing.h \
	src/report/live/live.c src/report/live/live.h \
	src/report/live/recent.c src/report/live/recent.h \
	src/report/live/screen.c src/report/live/screen.h \
	src/report/live/snapshot.c src/report/live/snapshot.h \
	src/report/live/state.c src/report/live/state.h \
	src/report/live/tenure.h \
	src/report/live/viewer.c src/report/live/viewer.h \
	src/report/page.c src/report/page.h \
	src/report/parting.c src/report/parting.h \
	src/report/report.c src/report/report.h \
	src/report/style.h \
	src/report/summary.c src/report/summary.h \
	src/report/table.c src/report/table.h \
	src/report/text.c src/report/text.h \
	src/report/text_account.c src/report/text_account.h \
	src/report/text_findings.c src/report/text_findings.h \
	src/report/text_open_fds.c src/report/text_open_fds.h \
	src/report/untimed.c src/report/untimed.h \
	src/store/block.c src/store/block.h \
	src/store/block_queue.c src/store/block_queue.h \
	src/store/catalog.c src/store/catalog.h \
	src/store/code_account.c \
	src/store/code_blob.c \
	src/store/code_call.c \
	src/store/code_event.c \
	src/store/code_file.c \
	src/store/code_run.c \
	src/store/code_stack.c \
	src/store/coder.c src/store/coder.h \
	src/store/format.h \
	src/store/parts.c src/store/parts.h \
	src/store/reader.c src/store/reader.h \
	src/store/reader_state.h \
	src/store/recording.c src/store/recording.h \
	src/store/scanner.c src/store/scanner.h \
	src/store/schema.c src/store/schema.h \
	src/store/source.c src/store/source.h \
	src/store/store.h \
	src/store/trace_end.c src/store/trace_end.h \
	src/store/writer.c \
	src/tracee/aarch64.c src/tracee/aarch64.h \
	src/tracee/architecture.h \
	src/tracee/await.c src/tracee/await.h \
	src/tracee/ending.c src/tracee/ending.h \
	src/tracee/endpoint.c src/tracee/endpoint.h \
	src/tracee/family.c src/tracee/family.h \
	src/tracee/fd_facts.c src/tracee/fd_facts.h \
	src/tracee/fd_index.c src/tracee/fd_index.h \
	src/tracee/locks.c src/tracee/locks.h \
	src/tracee/long_path.c src/tracee/long_path.h \
	src/tracee/mappings.c src/tracee/mappings.h \
	src/tracee/memory.c src/tracee/memory.h \
	src/tracee/memory_batch.c src/tracee/memory_batch.h \
	src/tracee/memory_cache.c src/tracee/memory_cache.h \
	src/tracee/mounts.c src/tracee/mounts.h \
	src/tracee/pages.c src/tracee/pages.h \
	src/tracee/peers.c src/tracee/peers.h \
	src/tracee/proc.c src/tracee/proc.h \
	src/tracee/pstate.h \
	src/tracee/ptrace.c src/tracee/ptrace.h \
	src/tracee/registers.c src/tracee/registers.h \
	src/tracee/remote.c src/tracee/remote.h \
	src/tracee/sleep.c src/tracee/sleep.h \
	src/tracee/statx_mask.h \
	src/tracee/thread_pointer.c src/tracee/thread_pointer.h \
	src/tracee/waiter.c src/tracee/waiter.h \
	src/tracee/x86_64.c src/tracee/x86_64.h \
	src/unwind/code.c src/unwind/code.h \
	src/unwind/debug_file.c src/unwind/debug_file.h \
	src/unwind/debug_info.c src/unwind/debug_info.h \
	src/unwind/demangle.c src/unwind/demangle.h \
	src/unwind/draft.c src/unwind/draft.h \
	src/unwind/foresight.c src/unwind/foresight.h \
	src/unwind/image.c src/unwind/image.h \
	src/unwind/interpreters/cpython.c \
	src/unwind/interpreters/cpython_code.c src/unwind/interpreters/cpython_code.h \
	src/unwind/interpreters/cpython_layout.c src/unwind/interpreters/cpython_layout.h \
	src/unwind/interpreters/cpython_lines.c src/unwind/interpreters/cpython_lines.h \
	src/unwind/interpreters/heap_pages.c src/unwind/interpreters/heap_pages.h \
	src/unwind/interpreters/hotspot.c \
	src/unwind/interpreters/hotspot_code.c src/unwind/interpreters/hotspot_code.h \
	src/unwind/interpreters/hotspot_fields.def \
	src/unwind/interpreters/hotspot_method.c src/unwind/interpreters/hotspot_method.h \
	src/unwind/interpreters/hotspot_objects.c src/unwind/interpreters/hotspot_objects.h \
	src/unwind/interpreters/hotspot_origin.c src/unwind/interpreters/hotspot_origin.h \
	src/unwind/interpreters/hotspot_streams.c src/unwind/interpreters/hotspot_streams.h \
	src/unwind/interpreters/hotspot_vm.c src/unwind/interpreters/hotspot_vm.h \
	src/unwind/interpreters/interpreter.h \
	src/unwind/interpreters/runtimes.c src/unwind/interpreters/runtimes.h \
	src/unwind/interpreters/services.c src/unwind/interpreters/services.h \
	src/unwind/interpreters/v8.c \
	src/unwind/interpreters/v8_code.c src/unwind/interpreters/v8_code.h \
	src/unwind/interpreters/v8_deopt.c src/unwind/interpreters/v8_deopt.h \
	src/unwind/interpreters/v8_frames.c src/unwind/interpreters/v8_frames.h \
	src/unwind/interpreters/v8_function.c src/unwind/interpreters/v8_function.h \
	src/unwind/interpreters/v8_heap.c src/unwind/interpreters/v8_heap.h \
	src/unwind/interpreters/v8_layout.c src/unwind/interpreters/v8_layout.h \
	src/unwind/interpreters/v8_optimized.c src/unwind/interpreters/v8_optimized.h \
	src/unwind/interpreters/v8_script.c src/unwind/interpreters/v8_script.h \
	src/unwind/interpreters/v8_string.c src/unwind/interpreters/v8_string.h \
	src/unwind/interpreters/v8_tables.c src/unwind/interpreters/v8_tables.h \
	src/unwind/jit.c src/unwind/jit.h \
	src/unwind/jit_code.c src/unwind/jit_code.h \
	src/unwind/jit_files.c src/unwind/jit_files.h \
	src/unwind/jitdump.c src/unwind/jitdump.h \
	src/unwind/libraries.c src/unwind/libraries.h \
	src/unwind/mapped_file.c src/unwind/mapped_file.h \
	src/unwind/maps.c src/unwind/maps.h \
	src/unwind/module.c src/unwind/module.h \
	src/unwind/modules.c src/unwind/modules.h \
	src/unwind/namer.c src/unwind/namer.h \
	src/unwind/names.c src/unwind/names.h \
	src/unwind/perf_map.c src/unwind/perf_map.h \
	src/unwind/proof.h \
	src/unwind/ranges.c src/unwind/ranges.h \
	src/unwind/rule.c src/unwind/rule.h \
	src/unwind/runtime.c src/unwind/runtime.h \
	src/unwind/site_choice.c src/unwind/site_choice.h \
	src/unwind/source.c src/unwind/source.h \
	src/unwind/stacks.c src/unwind/stacks.h \
	src/unwind/step.h \
	src/unwind/step_libdw.c src/unwind/step_libdw.h \
	src/unwind/step_libunwind.c src/unwind/step_libunwind.h \
	src/unwind/symbols.c src/unwind/symbols.h \
	src/unwind/unwind.c src/unwind/unwind.h \
	src/unwind/walk.c src/unwind/walk.h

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
	src/cli/endings.c src/cli/endings.h \
	src/cli/format.c src/cli/format.h \
	src/cli/help.c src/cli/help.h \
	src/cli/inputs.c src/cli/inputs.h \
	src/cli/main.c \
	src/cli/option_table.c src/cli/option_table.h \
	src/cli/options.c \
	src/cli/options.def \
	src/cli/options.h \
	src/cli/output_sinks.c \
	src/cli/outputs.c src/cli/outputs.h \
	src/cli/parse.c src/cli/parse.h \
	src/cli/report_live.c src/cli/report_live.h \
	src/cli/set_files.c \
	src/cli/set_ids.c \
	src/cli/set_qualifier.c \
	src/cli/set_time.c \
	src/cli/setters.c src/cli/setters.h \
	src/cli/split.c src/cli/split.h \
	src/cli/unrecorded.c src/cli/unrecorded.h \
	src/cli/usage_hints.c src/cli/usage_hints.h \
	src/cli/wiring.c src/cli/wiring.h

dist_man_MANS = \
	man/iotrace-async.7 \
	man/iotrace-attach.7 \
	man/iotrace-compare.1 \
	man/iotrace-diagnosis.7 \
	man/iotrace-execute.1 \
	man/iotrace-fast.7 \
	man/iotrace-findings.7 \
	man/iotrace-hangs.7 \
	man/iotrace-html.7 \
	man/iotrace-import.7 \
	man/iotrace-inject.7 \
	man/iotrace-java.7 \
	man/iotrace-limits.7 \
	man/iotrace-live.7 \
	man/iotrace-node.7 \
	man/iotrace-output.5 \
	man/iotrace-probes.7 \
	man/iotrace-replay.1 \
	man/iotrace-report.1 \
	man/iotrace-stacks.7 \
	man/iotrace.1

dist_doc_DATA = \
	README.md \
	docs/architecture.md \
	docs/exports.md \
	docs/guide.md \
	docs/live.png \
	docs/performance.md \
	docs/report.png \
	docs/strace.md \
	docs/trace-format.md

BATS_TESTS = \
	tests/analyze/compare.bats \
	tests/analyze/findings.bats \
	tests/analyze/real_programs.bats \
	tests/analyze/remedies.bats \
	tests/arch/leaving_portable.bats \
	tests/base/library.bats \
	tests/capture/async.bats \
	tests/capture/attach.bats \
	tests/capture/delays.bats \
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
	tests/capture/subjects.bats \
	tests/capture/systems.bats \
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
	tests/export/queries.bats \
	tests/export/tables.bats \
	tests/export/trace_processor.bats \
	tests/filetree/events.bats \
	tests/import/strace.bats \
	tests/import/variants.bats \
	tests/layers.bats \
	tests/print/arguments.bats \
	tests/print/exact.bats \
	tests/print/lines.bats \
	tests/print/strace.bats \
	tests/redact/redact.bats \
	tests/report/account.bats \
	tests/report/diagnosis.bats \
	tests/report/files.bats \
	tests/report/hangs.bats \
	tests/report/html.bats \
	tests/report/live.bats \
	tests/report/report.bats \
	tests/store/owner.root.bats \
	tests/store/reading.bats \
	tests/store/recording.bats \
	tests/supervise.bats \
	tests/unwind/builds.bats \
	tests/unwind/chains.bats \
	tests/unwind/files.bats \
	tests/unwind/java.bats \
	tests/unwind/jit.bats \
	tests/unwind/languages.bats \
	tests/unwind/naming.bats \
	tests/unwind/node.bats \
	tests/unwind/owner.root.bats \
	tests/unwind/portable.bats \
	tests/unwind/python.bats

UNIT_TESTS = \
	tests/analyze/analysis_test \
	tests/base/library_test \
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
	tests/store/trace_tool

EXTRA_DIST = \
	.ci/run \
	.clang-format \
	.clang-tidy \
	CONTRIBUTING.md \
	LICENSE \
	bench/attach \
	bench/execute \
	bench/faults/Faults.java \
	bench/faults/faults.c \
	bench/faults/faults.go \
	bench/faults/faults.py \
	bench/faults/faults.rs \
	bench/harness/__init__.py \
	bench/harness/measure.py \
	bench/harness/redis.py \
	bench/harness/tables.py \
	bench/harness/tools.py \
	bench/harness/workloads.py \
	bench/import \
	bench/live \
	bench/load \
	bench/report \
	bench/run \
	bench/savings \
	bench/store \
	bench/workloads/no_io.c \
	bench/workloads/reader.c \
	bench/workloads/reopen.py \
	bench/workloads/stopwatch.c \
	debian \
	scripts/build \
	scripts/build-deb \
	scripts/build-static \
	scripts/check \
	scripts/check-aarch64 \
	scripts/check-libcs \
	scripts/coverage \
	scripts/emulator.bash \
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
	tests/analyze/report.bash \
	tests/arch/aarch64/arm32.bats \
	tests/arch/aarch64/init \
	tests/arch/aarch64/plan \
	tests/arch/aarch64/yama.bats \
	tests/arch/guest.bash \
	tests/arch/run-bats \
	tests/capture/alike.bash \
	tests/capture/attach_often.py \
	tests/capture/detached.bash \
	tests/capture/probe.bash \
	tests/capture/recorder.bash \
	tests/capture/same_events.py \
	tests/capture/strace.bash \
	tests/capture/terminal.py \
	tests/common.bash \
	tests/event/check_tables.py \
	tests/event/headers.py \
	tests/event/meanings.c \
	tests/event/unnamed_constants.py \
	tests/event/version-1.txt \
	tests/execute/execute.bash \
	tests/export/trace_processor.js \
	tests/fuzz/cpython_lines_fuzz.c \
	tests/fuzz/hotspot_fuzz.c \
	tests/fuzz/jit_fuzz.h \
	tests/fuzz/jitdump_fuzz.c \
	tests/fuzz/options_fuzz.c \
	tests/fuzz/perf_map_fuzz.c \
	tests/fuzz/read_somehow.h \
	tests/fuzz/seeds \
	tests/fuzz/strace_fuzz.c \
	tests/fuzz/trace_fuzz.c \
	tests/fuzz/usdt_fuzz.c \
	tests/fuzz/v8_fuzz.c \
	tests/long/compatibility.bats \
	tests/long/constants.bats \
	tests/long/detached.bats \
	tests/long/examples.bats \
	tests/long/fuzz.bats \
	tests/long/glibc_names.c \
	tests/long/html.bats \
	tests/long/java.bats \
	tests/long/job.bash \
	tests/long/kernels.bats \
	tests/long/kernels/init \
	tests/long/kernels/plan \
	tests/long/node.bats \
	tests/long/packages.bats \
	tests/long/python.bats \
	tests/long/strace.bats \
	tests/long/stress.bats \
	tests/long/suites.bats \
	tests/long/systems.bats \
	tests/print/exact.bash \
	tests/programs/Writers.java \
	tests/programs/hot.h \
	tests/programs/own_code.h \
	tests/programs/hot_flags.rs \
	tests/programs/i386_calls.c \
	tests/programs/java \
	tests/programs/large_offsets.c \
	tests/programs/logger.c \
	tests/programs/node_stacks.js \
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
	tests/report/html_browser.mjs \
	tests/report/html_driver.mjs \
	tests/report/html_firefox.mjs \
	tests/report/html_main_path.mjs \
	tests/report/html_page.mjs \
	tests/report/html_selection.mjs \
	tests/report/html_stall.py \
	tests/run-test \
	tests/store/read_trace.py \
	tests/store/version-1.bin \
	tests/supervise.py \
	tests/unwind/corrupt.py \
	tests/unwind/java.bash \
	tests/unwind/many_lines.py \
	tests/unwind/node.bash \
	tests/unwind/python.bash \
	tests/unwind/python_frames.py \
	tests/unwind/slow_debuginfod.py \
	tests/unwind/stacks.bash

TESTS = $(BATS_TESTS) $(UNIT_TESTS)
check_PROGRAMS += $(UNIT_TESTS)
EXTRA_DIST += $(BATS_TESTS)
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
LOG_COMPILER = $(srcdir)/tests/run-test
AM_TESTS_ENVIRONMENT = export BUILD_DIR='$(abs_builddir)';

tests_event_arguments_test_SOURCES = tests/event/arguments_test.c tests/print/fake_tracee.h
tests_event_arguments_test_LDADD = $(UNIT_LIBS)
tests_event_dump_tables_LDADD = libiotrace.a $(UTF8PROC_LIBS)
tests_event_meaning_test_LDADD = $(UNIT_LIBS)
tests_print_made_up_events_LDADD = libiotrace.a $(UTF8PROC_LIBS)

bashcompletiondir = $(datadir)/bash-completion/completions
dist_bashcompletion_DATA = completion/iotrace.bash
zshcompletiondir = $(datadir)/zsh/site-functions
dist_zshcompletion_DATA = completion/_iotrace

STORE_TEST_SOURCES = tests/store/dump.c tests/store/synthetic.c tests/store/synthetic.h
tests_store_format_test_SOURCES = tests/store/format_test.c $(STORE_TEST_SOURCES)
tests_store_format_test_LDADD = $(UNIT_LIBS)
tests_store_trace_tool_SOURCES = tests/store/trace_tool.c $(STORE_TEST_SOURCES)
tests_store_trace_tool_LDADD = libiotrace.a $(LIBRARIES_USED)

tests_base_library_test_LDADD = $(UNIT_LIBS)
tests_base_library_test_LDFLAGS = -Wl,--as-needed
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
	src/report/html/script/behind.js \
	src/report/html/script/cells.js \
	src/report/html/script/chart.js \
	src/report/html/script/data.js \
	src/report/html/script/diagnosis.js \
	src/report/html/script/dom.js \
	src/report/html/script/findings.js \
	src/report/html/script/flame.js \
	src/report/html/script/histograms.js \
	src/report/html/script/main.js \
	src/report/html/script/offsets.js \
	src/report/html/script/overview.js \
	src/report/html/script/selection.js \
	src/report/html/script/table.js \
	src/report/html/script/timeline.js \
	src/report/html/script/units.js \
	src/report/html/script/waterfall.js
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
	tests/programs/fingerprint \
	tests/programs/growth \
	tests/programs/lifecycle \
	tests/programs/newer_calls \
	tests/programs/odd_arguments \
	tests/programs/phases \
	tests/programs/reexec \
	tests/programs/refused_calls \
	tests/programs/rings \
	tests/programs/sandboxed \
	tests/programs/served \
	tests/programs/signalled \
	tests/programs/stuck \
	tests/programs/tampered \
	tests/programs/timeouts \
	tests/programs/wakeups \
	tests/programs/watched \
	tests/programs/without
HOT_SCENARIOS = \
	tests/programs/hot_calls \
	tests/programs/hot_hazards \
	tests/programs/hot_kinds \
	tests/programs/hot_names \
	tests/programs/hot_paths \
	tests/programs/hot_settings \
	tests/programs/hot_threads \
	tests/programs/hot_waits
if X86_64
HOT_SCENARIOS += tests/programs/hot_pages tests/programs/hot_registers
BATS_TESTS += tests/capture/recorder_settings.bats tests/capture/recorder_sites.bats
EXTRA_DIST += tests/arch/aarch64/detached.bats tests/arch/aarch64/detached_features.bats \
	tests/arch/aarch64/recorder.bats
else
HOT_SCENARIOS += tests/programs/hot_aarch64
SCENARIOS += tests/programs/served_aarch64 tests/programs/served_table_aarch64
BATS_TESTS += tests/arch/aarch64/detached.bats tests/arch/aarch64/detached_features.bats \
	tests/arch/aarch64/recorder.bats
endif
SCENARIOS += $(HOT_SCENARIOS)
tests/programs/served tests/programs/served_aarch64 tests/programs/served_table_aarch64: \
	tests/programs/served.h tests/programs/own_code.h
EXTRA_DIST += tests/programs/served.h
$(HOT_SCENARIOS): tests/programs/hot.h tests/programs/own_code.h tests/capture/stepper.h

BATS_TESTS += \
	tests/capture/recorder_events.bats \
	tests/capture/recorder_harm.bats \
	tests/capture/recorder_kinds.bats \
	tests/capture/recorder_programs.bats

check_PROGRAMS += tests/programs/stepping_iotrace
tests_programs_stepping_iotrace_SOURCES = $(iotrace_SOURCES) \
	tests/capture/stepper.c tests/capture/stepper.h
tests_programs_stepping_iotrace_LDFLAGS = $(iotrace_LDFLAGS) -Wl,--wrap=ptrace
tests_programs_stepping_iotrace_LDADD = $(iotrace_LDADD)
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

ATTACH_PLUGINS = tests/programs/killer_library.so tests/programs/served_plugin.so
check_SCRIPTS += $(ATTACH_PLUGINS)
CLEANFILES += $(ATTACH_PLUGINS)
EXTRA_DIST += $(ATTACH_PLUGINS:.so=.c)

$(ATTACH_PLUGINS): %.so: %.c
	$(PROBED_BUILD) -I$(srcdir)/src -fPIC -shared

if X86_64
BATS_TESTS += tests/arch/i386.bats
EXTRA_DIST += tests/arch/aarch64/tags.bats
else
BATS_TESTS += tests/arch/aarch64/tags.bats
check_PROGRAMS += tests/programs/tagged
endif

if X86_64
libiotrace_a_SOURCES += \
	src/capture/recorder/x86_64/decode.c src/capture/recorder/x86_64/decode.h \
	src/capture/recorder/x86_64/host.c src/capture/recorder/x86_64/leave.c \
	src/capture/recorder/x86_64/patch.c src/capture/recorder/x86_64/store.c
RECORDER_CFLAGS = -fcf-protection=none
else
libiotrace_a_SOURCES += \
	src/capture/recorder/aarch64/host.c src/capture/recorder/aarch64/leave.c \
	src/capture/recorder/aarch64/patch.c
RECORDER_CFLAGS = -ffixed-x7 -mbranch-protection=none -mno-outline-atomics
endif
BUILT_SOURCES += recorder_image.inc
src/capture/recorder/install.$(OBJEXT): recorder_image.inc

# The recorder runs inside tracees, without libc, so the user's flags must not reach it.
RECORDER = src/capture/recorder/resident
RECORDER_FILES = $(RECORDER)/entry_aarch64.S $(RECORDER)/entry_x86_64.S \
	$(RECORDER)/layout.h $(RECORDER)/layout_aarch64.h $(RECORDER)/layout_x86_64.h \
	$(RECORDER)/lane_aarch64.S $(RECORDER)/registers_aarch64.h \
	$(RECORDER)/lane_x86_64.S $(RECORDER)/processor.h $(RECORDER)/record.c \
	$(RECORDER)/arguments.c $(RECORDER)/arguments.h $(RECORDER)/new_fds.c $(RECORDER)/new_fds.h \
	$(RECORDER)/image.ld $(RECORDER)/plan.h $(RECORDER)/shared.h $(RECORDER)/writer.h \
	$(RECORDER)/find_stack.h $(RECORDER)/names.c $(RECORDER)/names.h
EXTRA_DIST += $(RECORDER_FILES)
CLEANFILES += recorder.elf recorder.bin recorder_image.inc

# The two steps to NAME_image.inc, a list of bytes.
IMAGE_BUILD = $(AM_V_GEN)$(CC) $(COMPAT_CPPFLAGS) -D_GNU_SOURCE -U_FORTIFY_SOURCE -I$(srcdir)/src \
	-std=gnu11 -O2 -Wall -Wextra -ffreestanding -fPIE -fvisibility=hidden -fno-stack-protector \
	-fno-jump-tables -fno-asynchronous-unwind-tables $(RECORDER_CFLAGS) -mgeneral-regs-only \
	-nostdlib -static -Wl,--build-id=none -o $(@:_image.inc=.elf)
IMAGE_BYTES = $(OBJCOPY) -O binary $(@:_image.inc=.elf) $(@:_image.inc=.bin) && \
	od -An -v -tu1 $(@:_image.inc=.bin) | sed 's/[0-9][0-9]*/&,/g' >$@
RECORDING = $(srcdir)/$(RECORDER)/record.c $(srcdir)/$(RECORDER)/arguments.c \
	$(srcdir)/$(RECORDER)/new_fds.c $(srcdir)/$(RECORDER)/names.c

recorder_image.inc: $(RECORDER_FILES) src/base/kernel.h src/tracee/statx_mask.h src/tracee/pstate.h
	$(IMAGE_BUILD) -T $(srcdir)/$(RECORDER)/image.ld $(srcdir)/$(RECORDER)/entry_$(host_cpu).S \
		$(RECORDING) && $(IMAGE_BYTES)

libiotrace_a_SOURCES += \
	src/capture/detached/audit.c src/capture/detached/audit.h \
	src/capture/detached/calls.c src/capture/detached/calls.h \
	src/capture/detached/detached.c src/capture/detached/detached.h \
	src/capture/detached/doorbell.c src/capture/detached/doorbell.h \
	src/capture/detached/finder.h \
	src/capture/detached/freeze.c src/capture/detached/freeze.h \
	src/capture/detached/install.c src/capture/detached/install.h \
	src/capture/detached/journal.c src/capture/detached/journal.h \
	src/capture/detached/loss.c src/capture/detached/loss.h \
	src/capture/detached/move.h \
	src/capture/detached/phases.c src/capture/detached/phases.h \
	src/capture/detached/plan.c src/capture/detached/plan.h \
	src/capture/detached/region.c src/capture/detached/region.h \
	src/capture/detached/scan.c src/capture/detached/scan.h \
	src/capture/detached/serve.c src/capture/detached/serve.h \
	src/capture/detached/spaces.c src/capture/detached/spaces.h \
	src/capture/detached/state.h \
	src/capture/detached/threads.c src/capture/detached/threads.h \
	src/tracee/code_segment.c src/tracee/code_segment.h \
	src/tracee/injection.c src/tracee/injection.h src/tracee/injection_code.h \
	src/tracee/sequel.c src/tracee/sequel.h
if X86_64
libiotrace_a_SOURCES += \
	src/capture/detached/x86_64/finder.c src/capture/detached/x86_64/move.c \
	src/capture/detached/x86_64/judge.c src/capture/detached/x86_64/judge.h \
	src/tracee/injection_x86_64.c
else
libiotrace_a_SOURCES += \
	src/capture/detached/aarch64/finder.c src/capture/detached/aarch64/move.c \
	src/tracee/injection_aarch64.c
DETACHED_CFLAGS = -ffixed-x15
endif
BATS_TESTS += tests/capture/detached.bats tests/capture/detached_events.bats \
	tests/capture/detached_syncs.bats
BUILT_SOURCES += detached_image.inc
src/capture/detached/journal.$(OBJEXT): detached_image.inc

# The recorder again, with the ways in and out that a process without a tracer needs.
DETACHED = src/capture/detached/resident
DETACHED_FILES = $(DETACHED)/actions.c $(DETACHED)/frames.h $(DETACHED)/image.ld \
	$(DETACHED)/layout.h $(DETACHED)/mailbox.h $(DETACHED)/private.h $(DETACHED)/requests.c \
	$(DETACHED)/requests.h $(DETACHED)/signal_frame.h $(DETACHED)/signals.c \
	$(DETACHED)/aarch64/entry.S $(DETACHED)/aarch64/frames.c $(DETACHED)/aarch64/kernel.h \
	$(DETACHED)/aarch64/layout.h $(DETACHED)/aarch64/way_out.h \
	$(DETACHED)/x86_64/entry.S $(DETACHED)/x86_64/frames.c $(DETACHED)/x86_64/kernel.h
EXTRA_DIST += $(DETACHED_FILES)
CLEANFILES += detached.elf detached.bin detached_image.inc

detached_image.inc: $(DETACHED_FILES) recorder_image.inc src/capture/recorder/sites.h
	$(IMAGE_BUILD) $(DETACHED_CFLAGS) -T $(srcdir)/$(DETACHED)/image.ld \
		$(srcdir)/$(DETACHED)/$(host_cpu)/entry.S $(srcdir)/$(DETACHED)/$(host_cpu)/frames.c \
		$(srcdir)/$(DETACHED)/actions.c $(srcdir)/$(DETACHED)/requests.c \
		$(srcdir)/$(DETACHED)/signals.c $(RECORDING) && $(IMAGE_BYTES)
