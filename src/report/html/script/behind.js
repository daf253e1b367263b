// What lies behind the selection at a glance: its sums, and its leading rows of each kind.
/* exported showBehind */

const BEHIND_ROWS = 4;

/**
 * @param {Cells} cells
 * @param {Choice} choice
 * @param {string} by
 */
function leadersCard(cells, choice, by) {
  /** @type {(row: Row) => number} */
  const weigh = (row) => (by === "error" ? row.calls : row.time);
  const rows = [...cells.rows(by)].sort((a, b) => weigh(b) - weigh(a));
  const all = button(rows.length > BEHIND_ROWS ? `All ${showCount(rows.length)}` : "Table", { class: "link" }, () => {
    choice.change({ by });
    byId("breakdown").scrollIntoView();
  });
  const lines = rows.slice(0, BEHIND_ROWS).map((row) =>
    html("li", {}, keyLink(choice, by, row.key), html("span", {}, `${showCount(row.calls)} × · ${showTime(row.time)}`)));

  return !rows.length ? [] : [html("div", { class: "card", id: `behind-${by}` },
    html("div", { class: "legend" }, html("strong", {}, DIMENSIONS[by]), all), html("ol", {}, ...lines))];
}

/**
 * @param {Cells} cells
 * @param {Choice} choice
 * @param {Row} sum
 */
function showBehind(cells, choice, sum) {
  byId("behind").hidden = !choice.size;
  if (!choice.size) return;
  const caveat = cells.caveat(choice);
  byId("behind-sum").textContent = [
    `${counted(sum.calls, "call")} in ${showTime(sum.time)}, ${showCount(sum.errors)} failed; ` +
      `${showSize(sum.read)} read, ${showSize(sum.written)} written.`,
    choice.stretch ? "A call that was under way in this stretch counts whole." : "",
    choice.params.has("peer") ? "Waits in poll, select and epoll are only in the whole run's table of peers." : "",
  ].join(" ").trim();
  byId("behind-caveat").textContent = caveat;
  byId("behind-caveat").hidden = !caveat;
  byId("behind-leaders").replaceChildren(...["file", "call", "site", "error", "process", "peer"]
    .filter((by) => !choice.params.has(by)).flatMap((by) => leadersCard(cells, choice, by)));
}
