// The first screen: the run, how it ended, where its time went, and its totals.
/* exported showOverview */

/** The parts of the account, with the table that tells more of each. */
const ACCOUNT_PARTS = [
  { part: "cpu", label: "computing", color: "computing", by: "program" },
  { part: "file", label: "files", color: "write", by: "file" },
  { part: "peer", label: "peers", color: "read", by: "peer" },
  { part: "lock", label: "locks", color: "bad", by: "call" },
  { part: "idle", label: "idle", color: "faint" },
  { part: "tracing", label: "tracing", color: "match" },
  { part: "unknown", label: "unknown", color: "runtime" },
];

/** @param {Run} run */
function describeRun(run) {
  const start = new Date(run.start * 1000).toISOString().slice(0, 19).replace("T", " ");
  return [
    run.runs > 1 ? `${counted(run.runs, "trace")}, the first from ${run.host || "an unknown host"}` : run.host,
    `${start} UTC`,
    counted(run.processes, "process", "processes"),
    counted(run.threads, "thread"),
  ].filter(Boolean).join(" · ");
}

/**
 * @param {string} label
 * @param {string} figure
 * @param {string | Node} detail
 */
function tile(label, figure, detail) {
  return html("div", { class: "card" },
    html("dt", {}, label),
    html("dd", { class: "figure" }, figure),
    html("dd", { class: "note" }, detail));
}

/**
 * @param {Choice} choice
 * @param {string} label
 * @param {string} by
 */
function tableLink(choice, label, by) {
  return button(label, { class: "plain" }, () => {
    choice.change({ by }, { alone: true });
    byId("breakdown").scrollIntoView();
  });
}

/**
 * @param {Outcome} outcome
 * @param {Choice} choice
 */
function showOutcome({ status, account, verdict, bottleneck }, choice) {
  const wall = Object.values(account).reduce((sum, time) => sum + time, 0);
  const parts = ACCOUNT_PARTS.map((each) => ({ ...each, time: account[each.part] }))
    .filter(({ time }) => time > wall / 1000).sort((a, b) => b.time - a.time);

  if (status) {
    const text = status.signal ? `killed by ${status.signal}` : `exit status ${status.exit}`;
    byId("run").append(" · ", html("strong", { id: "status", class: status.exit === 0 ? "" : "failed" }, text));
  }
  byId("account").hidden = !parts.length;
  byId("verdict").textContent = showRaw(verdict ?? "");
  byId("bottleneck").textContent = showRaw(bottleneck ?? "");
  byId("account-bar").append(...parts.map(({ color, time }) => html("i", { class: color, style: `width: ${(100 * time) / wall}%` })));
  byId("account-parts").append(...parts.map(({ label, color, time, by }) => {
    const text = `${showShare(time, wall)} ${label} (${showTime(time)})`;
    return html("span", {}, html("i", { class: color }), by ? tableLink(choice, text, by) : text);
  }));
}

/**
 * @param {ReportData} report
 * @param {Choice} choice
 */
function showOverview({ run, outcome, totals, warnings, warningCount }, choice) {
  const { calls, errors, read, written } = toRow(totals);
  /** @type {Format} */
  const rate = (bytes) => `${showSize((bytes * 1e9) / Math.max(run.wall, 1))}/s`;

  document.title = `${run.command} · iotrace report`;
  byId("command").textContent = run.command || "iotrace report";
  byId("run").textContent = describeRun(run);
  showOutcome(outcome, choice);
  byId("totals").append(
    tile("Wall time", showTime(run.wall), "while traced"),
    tile("File I/O", showTime(run.timeIn.file), counted(run.fileCalls, "call")),
    tile("Waiting", showTime(run.timeIn.wait), "pipes, sockets, ttys"),
    tile("Start-up", showTime(run.timeIn.startup), counted(run.startupCalls, "call")),
    tile("Calls", showCount(calls), errors ? tableLink(choice, `${showCount(errors)} failed`, "error") : "0 failed"),
    tile("Read", showSize(read), run.diskRead > 0 ? `${showSize(run.diskRead)} from disk` : rate(read)),
    tile("Written", showSize(written), rate(written)),
  );

  const more = warningCount - warnings.length;
  const lines = [
    ...warnings,
    outcome.childrenLeftOut
      ? `Left out: ${counted(outcome.childrenLeftOut, "child process", "child processes")} that ran before the attach; use --tree.`
      : "",
    more ? `${counted(more, "more warning")} did not fit in this page.` : "",
    run.noise ? `The machine was busy, so times are high: calls without I/O took ${showTime(run.noise)}.` : "",
  ].filter(Boolean);
  byId("warnings").append(...lines.map((line) => html("p", { class: "warning" }, html("strong", {}, "Note: "), line)));

  byId("method").textContent =
    "Times are summed over threads, so they can exceed the wall time. " +
    "Start-up is the calls of the loader and the runtime. " +
    "The share of files is of the wall time: it takes in start-up and major faults, and counts calls that overlap once. " +
    `Calls on no known file took ${showTime(run.timeIn.other)}. ` +
    `Tracing adds about ${showTime(run.stopCost)} to a call that it stops; ` +
    `${showTime(run.removed)} in all was taken out of the calls' times, but not out of the wall time. ` +
    "Percentiles are within an eighth of the true value, and a median size is rounded down by at most a fifth. " +
    "I/O through a memory mapping is not seen.";
}
