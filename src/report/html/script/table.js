// The sortable, searchable table of files, sites and the other groupings.
/* exported Breakdown */

/**
 * @typedef {object} Column
 * @property {string} label
 * @property {(row: Row) => number} value negative where it does not apply
 * @property {Format} format
 * @property {string} [style] a class of page.css
 */

/** @type {Column[]} */
const COLUMNS = [
  { label: "Time", value: (row) => row.time, format: showTime, style: "time" },
  { label: "Calls", value: (row) => row.calls, format: showCount },
  { label: "Errors", value: (row) => row.errors || -1, format: showCount, style: "errors" },
  { label: "Read", value: (row) => row.read || -1, format: showSize },
  { label: "Written", value: (row) => row.written || -1, format: showSize },
  { label: "p50", value: (row) => (row.latency.bins.length ? row.latency.p50 : -1), format: showTime },
  { label: "p99", value: (row) => (row.latency.bins.length ? row.latency.p99 : -1), format: showTime },
  { label: "Max", value: (row) => (row.latency.bins.length ? row.latency.max : -1), format: showTime },
  { label: "Median size", value: (row) => (row.sizes.bins.length ? row.sizes.p50 : -1), format: showSize },
  { label: "Sequential", value: (row) => (row.placed ? row.sequential / row.placed : -1), format: (share) => showShare(share, 1) },
];

/** @type {Partial<Record<string, string>>} */
const GROUPING_LABELS = {
  file: "File", dir: "Directory", process: "Process", thread: "Thread",
  call: "Call", site: "Site", fstype: "File system", tag: "Tag",
};

/** @type {Record<Activity, {order: number, chip: string}>} */
const ACTIVITIES = {
  file: { order: 0, chip: "" },
  wait: { order: 1, chip: "waiting" },
  other: { order: 2, chip: "" },
  startup: { order: 3, chip: "start-up" },
};

const FIRST_ROWS = 12;

/** @typedef {{by: string, label: string, total: number, rows: Row[]}} Grouping */

class Breakdown {
  /**
   * @param {ReportData} report
   * @param {(row: Row | undefined, by: string) => void} onSelect
   */
  constructor({ tables, by: first }, onSelect) {
    /** @type {Grouping[]} */
    this.groupings = tables.filter(({ by, total }) => by !== "tag" || by === first || total > 1)
      .map(({ by, total, rows }) => ({ by, label: GROUPING_LABELS[by] ?? by, total, rows: rows.map(toRow) }));
    this.grouping = this.groupings.find(({ by }) => by === first) ?? this.groupings[0];
    this.onSelect = onSelect;
    /** @type {Row | undefined} */
    this.selected = undefined;
    /** @type {{column: number, rising: boolean} | undefined} column 0 is the key */
    this.sort = undefined;
    this.shown = FIRST_ROWS;
    this.search = /** @type {HTMLInputElement} */ (byId("table-search"));
    this.headers = ["", ...COLUMNS.map(({ label }) => label)].map((label, column) =>
      html("th", { scope: "col" }, button(label, {}, () => this.sortBy(column))));

    byId("table-head").append(...this.headers);
    this.search.addEventListener("input", () => this.draw());
    byId("more-rows").addEventListener("click", () => this.showMore());
    this.choose = addChoice(byId("table-choice"), this.groupings, (grouping) => {
      this.grouping = grouping;
      this.shown = FIRST_ROWS;
      this.headers[0].children[0].textContent = grouping.label;
      this.draw();
    });
    this.choose(this.grouping);
  }

  /** @param {number} column */
  sortBy(column) {
    const rising = this.sort?.column === column ? !this.sort.rising : column === 0;
    this.sort = { column, rising };
    for (const header of this.headers) header.removeAttribute("aria-sort");
    this.headers[column].setAttribute("aria-sort", rising ? "ascending" : "descending");
    this.draw();
  }

  /**
   * Until a column is chosen, the program's own file I/O comes before waiting and start-up.
   * @param {Row} a
   * @param {Row} b
   */
  compare(a, b) {
    if (!this.sort) return ACTIVITIES[a.activity].order - ACTIVITIES[b.activity].order || b.time - a.time;
    const { column, rising } = this.sort;
    const value = column ? COLUMNS[column - 1].value : undefined;
    const order = value ? value(a) - value(b) : a.key.localeCompare(b.key, "en", { numeric: true });
    return rising ? order : -order;
  }

  showMore() {
    const next = this.shown;
    this.shown *= 4;
    this.draw();
    byId("table-body").children[next].querySelector("button")?.focus();
  }

  /** @param {string} path */
  showFile(path) {
    this.search.value = path;
    this.choose(this.groupings[0]);
    this.select(this.grouping.rows.find(({ key }) => key === path));
    this.search.focus({ preventScroll: true });
    byId("breakdown").scrollIntoView();
  }

  /** @param {Row | undefined} row */
  select(row) {
    this.selected = row;
    for (const key of byId("table-body").querySelectorAll("button")) {
      key.setAttribute("aria-pressed", String(key.textContent === row?.key));
    }
    this.onSelect(row, this.grouping.by);
  }

  /**
   * @param {Row} row
   * @param {number} longest the most time of any row shown
   */
  drawRow(row, longest) {
    const key = button(row.key, { class: "link", "aria-pressed": String(row === this.selected) },
      () => this.select(row === this.selected ? undefined : row));
    const chips = [ACTIVITIES[row.activity].chip, row.maps && this.grouping.by === "file" ? "mapped" : ""];
    const cells = COLUMNS.map(({ value, format, style = "" }) =>
      value(row) < 0 ? html("td", { class: "none" }, "–") : html("td", { class: style }, format(value(row))));

    return html("tr", { style: `--share: ${row.time / longest}` },
      html("th", { scope: "row" }, key, ...chips.filter(Boolean).map((chip) => html("span", { class: "chip" }, chip))),
      ...cells);
  }

  draw() {
    const { rows, total } = this.grouping;
    const wanted = this.search.value.toLowerCase();
    const matches = rows.filter(({ key }) => key.toLowerCase().includes(wanted)).sort((a, b) => this.compare(a, b));
    const visible = matches.slice(0, this.shown);
    const longest = visible.reduce((most, { time }) => Math.max(most, time), 1);
    const leftOut = total > rows.length
      ? ` The ${counted(total - rows.length, "smallest row")} of ${showCount(total)} are not in this page; ` +
        "narrow the report with -P, or use --format json."
      : "";

    byId("table-body").replaceChildren(...visible.map((row) => this.drawRow(row, longest)));
    byId("more-rows").hidden = visible.length === matches.length;
    byId("table-note").textContent =
      `${showCount(visible.length)} of ${counted(matches.length, wanted ? "matching row" : "row")}. ` +
      `Choose one for its charts.${leftOut}`;
  }
}
