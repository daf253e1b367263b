// Why the command failed, and which threads were blocked at the end.
/* exported showDiagnosis */

const DIAGNOSIS = { threadsShown: 5, framesShown: 12 };

/** @type {Partial<Record<string, string>>} what leads to the names of a thread's other side */
const OTHER_SIDES = {
  lock: "The lock is held by", mutex: "The mutex is held by", thread: "It waits for the end of",
  child: "It waits for its child", writer: "It waits for a write by", reader: "It waits for a read by",
};

/** @param {Task} task */
function taskName({ pid, tid, comm = "?" }) {
  return `${showRaw(comm)} (${tid && tid !== pid ? `thread ${tid}` : `pid ${pid}`})`;
}

/**
 * As the table of sites names it.
 * @param {SourceLine} frame
 */
function frameLabel({ func, file, line, module, addr }) {
  const place = (file ?? module)?.replace(/.*\//s, "");
  if (!func && !file) return showRaw([place, addr].filter(Boolean).join("+") || "??");
  return showRaw(`${func ?? "??"}${place ? ` (${place}${file && line ? `:${line}` : ""})` : ""}`);
}

/**
 * A line of a card, which leads to the name's calls if the page has any.
 * @param {Cells} cells
 * @param {Choice} choice
 * @param {string} by
 * @param {string | undefined} key
 */
function factLine(cells, choice, by, key) {
  if (!key) return [];
  const isListed = cells.names[by].some((name) => name.key === key);
  return [html("dt", {}, DIMENSIONS[by]),
    html("dd", {}, isListed ? leadTo(choice, key, "Show its calls", { [by]: key }) : html("code", {}, key))];
}

/**
 * @param {string} label
 * @param {string} detail
 * @param {string} headline
 * @param {Node[]} facts
 */
function diagnosisCard(label, detail, headline, facts) {
  return html("div", { class: "card finding" },
    html("div", {}, html("div", { class: "figure failed" }, label), html("span", { class: "note" }, detail)),
    html("div", {}, html("h3", {}, headline), html("dl", {}, ...facts)));
}

/**
 * @param {Cause} cause
 * @param {boolean} isLikeliest
 * @param {Cells} cells
 * @param {Choice} choice
 */
function causeCard(cause, isLikeliest, cells, choice) {
  const { why, errno, path, site, call, places } = cause;
  return diagnosisCard(isLikeliest ? "Cause" : "Or", errno, showRaw(why), [
    ...factLine(cells, choice, "file", path && showRaw(path)),
    ...(places ? [html("dt", {}, "Tried"), html("dd", {}, html("code", {}, places.map(showRaw).join(", ")))] : []),
    ...factLine(cells, choice, "site", site && frameLabel(site)),
    html("dt", {}, "In"), html("dd", {}, `${call ? `${showRaw(call)} by ` : ""}${taskName(cause)}`),
  ]);
}

/**
 * @param {BlockedThread} thread
 * @param {Cells} cells
 * @param {Choice} choice
 */
function blockedCard(thread, cells, choice) {
  const { call = "the kernel", path, endpoint, dur, state, awaits = "", holders = [], site, stack = [] } = thread;
  const wait = state === "T" ? "is stopped by a signal"
    : `in ${showRaw(call)}${endpoint ? ` on ${showRaw(endpoint)}` : ""}${state === "D" ? ", in state D (uninterruptible)" : ""}`;
  const otherSide = holders.length ? `. ${OTHER_SIDES[awaits] ?? "The other end is"} ${holders.map(taskName).join(", ")}` : "";
  const frames = stack.slice(0, DIAGNOSIS.framesShown).map(frameLabel).join(" < ");

  return diagnosisCard(thread.deadlock ? "Deadlock" : "Blocked", thread.untraced ? "not traced" : `for at least ${showTime(dur)}`,
    `${taskName(thread)} ${wait}${otherSide}`, [
      ...factLine(cells, choice, "file", path && showRaw(path)),
      ...factLine(cells, choice, "site", site && frameLabel(site)),
      ...(frames ? [html("dt", {}, "Stack"), html("dd", {}, html("code", {}, frames, stack.length > DIAGNOSIS.framesShown ? " < …" : ""))] : []),
    ]);
}

/**
 * @param {Outcome} outcome
 * @param {Cells} cells
 * @param {Choice} choice
 */
function showDiagnosis({ diagnosis = [], unexplained, blocked = [], blockedCount }, cells, choice) {
  const threads = blocked.map((thread) => blockedCard(thread, cells, choice));
  const rest = threads.splice(DIAGNOSIS.threadsShown);
  const box = byId("diagnosis");

  box.append(...diagnosis.map((cause, i) => causeCard(cause, i === 0, cells, choice)), ...threads);
  if (unexplained !== undefined) {
    box.append(diagnosisCard("Cause", "unknown", "No failed call fits the failure",
      unexplained ? [html("dt", {}, "Said"), html("dd", {}, html("code", {}, showRaw(unexplained)))] : []));
  }
  if (rest.length) box.append(html("details", {}, html("summary", { class: "note" }, counted(rest.length, "more blocked thread")), ...rest));
  if (blockedCount > blocked.length) {
    box.append(html("p", { class: "note" },
      `${counted(blockedCount - blocked.length, "more blocked thread")} did not fit in this page; --json has them all.`));
  }
}
