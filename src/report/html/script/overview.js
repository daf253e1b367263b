// The first screen: the run, its totals and the findings.
/* exported showOverview, showFindings */

const FIRST_FINDINGS = 5;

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
 * @param {string} detail
 */
function tile(label, figure, detail) {
  return html("div", { class: "card" },
    html("dt", {}, label),
    html("dd", { class: "figure" }, figure),
    html("dd", { class: "note" }, detail));
}

/** @param {ReportData} report */
function showOverview({ run, totals, warnings, warningCount }) {
  const { calls, errors, read, written } = toRow(totals);
  /** @type {Format} */
  const rate = (bytes) => `${showSize((bytes * 1e9) / Math.max(run.wall, 1))}/s`;

  document.title = `${run.command} · iotrace report`;
  byId("command").textContent = run.command || "iotrace report";
  byId("run").textContent = describeRun(run);
  byId("totals").append(
    tile("Wall time", showTime(run.wall), "while traced"),
    tile("File I/O", showTime(run.timeIn.file), `${showShare(run.timeIn.file, run.runTime)} of ${run.runs > 1 ? "all runs" : "wall time"}`),
    tile("Waiting", showTime(run.timeIn.wait), "pipes, sockets, ttys"),
    tile("Calls", showCount(calls), `${showCount(errors)} failed`),
    tile("Read", showSize(read), rate(read)),
    tile("Written", showSize(written), rate(written)),
  );

  const more = warningCount - warnings.length;
  const lines = [
    ...warnings,
    more ? `${counted(more, "more warning")} did not fit in this page.` : "",
    run.noise ? `The machine was busy, so times are high: calls without I/O took ${showTime(run.noise)}.` : "",
  ].filter(Boolean);
  byId("warnings").append(...lines.map((line) => html("p", { class: "warning" }, html("strong", {}, "Note: "), line)));

  byId("method").textContent =
    "Times are summed over threads, so they can exceed the wall time. " +
    `The loader's and the runtime's start-up took ${showTime(run.timeIn.startup)} more, ` +
    `and calls on no known file ${showTime(run.timeIn.other)}. ` +
    `Tracing adds about ${showTime(run.stopCost)} to a call that it stops; ` +
    `${showTime(run.removed)} in all was taken out of the calls' times, but not out of the wall time. ` +
    "Percentiles are within an eighth of the true value, and a median size is rounded down by at most a fifth. " +
    "I/O through a memory mapping is not seen.";
}

/**
 * @param {Finding} finding
 * @param {number} total the time in all calls
 * @param {(path: string) => void} showFile
 */
function findingCard(finding, total, showFile) {
  const share = Math.min(finding.time / Math.max(total, 1), 1);
  const facts = html("dl");

  if (finding.path) {
    const link = button(finding.path, { class: "link", title: "Show this file below" }, () => showFile(finding.path));
    const others = finding.files > 1 ? ` and ${counted(finding.files - 1, "other")}` : "";
    facts.append(html("dt", {}, "File"), html("dd", {}, link, others));
  }
  if (finding.where) {
    const via = finding.via ? [" through ", html("code", {}, finding.via)] : [];
    facts.append(html("dt", {}, "From"), html("dd", {}, html("code", {}, finding.where), ...via));
  }
  facts.append(html("dt", { class: "fix" }, "Fix"), html("dd", {}, finding.advice));

  return html("li", { class: "card finding", tabindex: -1 },
    html("div", {},
      html("div", { class: "figure" }, showTime(finding.time)),
      html("div", { class: "meter", title: `${showShare(finding.time, total)} of the time in calls` },
        html("div", { style: `width: ${100 * share}%` })),
      html("span", { class: "chip" }, finding.id)),
    html("div", {}, html("h3", {}, finding.evidence), facts));
}

/**
 * @param {ReportData} report
 * @param {(path: string) => void} showFile
 */
function showFindings({ findings, findingCount, totals }, showFile) {
  const cards = findings.map((finding) => findingCard(finding, toRow(totals).time, showFile));
  const list = byId("finding-list");
  const more = byId("more-findings");

  list.append(...cards.slice(0, FIRST_FINDINGS));
  if (!findingCount) list.append(html("li", { class: "card" }, "No wasteful pattern was found."));
  if (findingCount > findings.length) {
    byId("findings-note").textContent =
      `The ${counted(findingCount - findings.length, "cheapest finding")} did not fit in this page; ` +
      "--format json has them all.";
  }
  more.hidden = cards.length <= FIRST_FINDINGS;
  more.textContent = `Show ${showCount(cards.length - FIRST_FINDINGS)} more`;
  more.addEventListener("click", () => {
    list.append(...cards.slice(FIRST_FINDINGS));
    more.hidden = true;
    cards[FIRST_FINDINGS].focus();
  });
}
