// When each process ran, below its parent: the steps of a build.
/* exported showWaterfall */

const DEEPEST_INDENT = 12;

/** @param {string} key of a row by process, as "4242 cc1" or "host:4242 cc1" */
function pidOf(key) {
  return Number(/(\d+) /.exec(key)?.[1]);
}

/**
 * @param {PackedProcess} process
 * @param {number} end of the last process
 * @param {string | undefined} key of its row, if it made calls
 * @param {Choice} choice
 */
function processLine([, pid, depth, command, start, dur, cpu, ending], end, key, choice) {
  const failed = ending !== "" && ending !== "0";
  const facts = [`pid ${pid}`, `from ${showTime(start)} for ${showTime(dur)}`, cpu >= 0 ? `${showTime(cpu)} on a CPU` : "",
    ending ? `status ${ending}` : "still running"].filter(Boolean).join(", ");
  const name = key === undefined ? html("code", { class: "name" }) : button("", { class: "link name" }, () => choice.toggle("process", key));
  name.append(...nameSpans(command.replace(/^\S*\//, "")));

  return html("li", { title: `${command}\n${facts}` },
    html("div", { style: `padding-left: ${Math.min(depth, DEEPEST_INDENT)}ch` }, name),
    html("div", { class: "track" },
      html("i", { class: failed ? "bad" : "read", style: `left: ${(100 * start) / end}%; width: ${(100 * dur) / end}%` })),
    html("span", { class: failed ? "failed" : "" }, showTime(dur), failed ? ` · ${/^\d/.test(ending) ? "exit " : ""}${ending}` : ""));
}

/**
 * @param {ReportData} report
 * @param {Cells} cells
 * @param {Choice} choice
 */
function showWaterfall({ processes, processCount }, cells, choice) {
  byId("processes").hidden = byId("processes-link").hidden = processCount < 2;
  if (processCount < 2) return;

  const end = processes.reduce((last, [, , , , start, dur]) => Math.max(last, start + dur), 1);
  const keys = new Map(cells.names.process.map(({ key }) => [pidOf(key), key]));
  const [from, to] = choice.stretch ?? [0, Infinity];
  const callers = choice.keys.length || choice.finding ? new Set(cells.rows("process").map(({ key }) => pidOf(key))) : undefined;
  const shown = processes.filter(([, pid, , , start, dur]) => start < to && start + dur >= from && (callers?.has(pid) ?? true))
    .sort(([a], [b]) => a - b);

  byId("waterfall").replaceChildren(...shown.map((process) => processLine(process, end, keys.get(process[1]), choice)));
  byId("waterfall-end").textContent = showTime(end);
  byId("processes-note").textContent = `${showCount(shown.length)} of ${counted(processCount, "process", "processes")}.` +
    (processCount > processes.length
      ? ` The ${showCount(processCount - processes.length)} shortest did not fit in this page; --processes lists them all.`
      : "");
}
