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

const SUM_COLUMNS = 5;

/** @type {Column[]} in place of the last two, for peers */
const REPLY_COLUMNS = [
  { label: "Reply p50", value: (row) => row.replies?.p50 ?? -1, format: showTime },
  { label: "Reply max", value: (row) => row.replies?.max ?? -1, format: showTime },
];

/** @type {Record<Activity, {order: number, chip: string}>} */
const ACTIVITIES = {
  file: { order: 0, chip: "" },
  wait: { order: 1, chip: "waiting" },
  other: { order: 2, chip: "" },
  startup: { order: 3, chip: "start-up" },
};

/** With all rows open, only those near the view are drawn, so they all have one height. */
const TABLE = { firstRows: 12, rowHeight: 33, drawnRows: 60, rowsAbove: 12 };

class Breakdown {
  /**
   * @param {ReportData} report
   * @param {Cells} cells
   * @param {Choice} choice
   */
  constructor(report, cells, choice) {
    this.report = report;
    this.cells = cells;
    this.choice = choice;
    this.by = "";
    this.columns = COLUMNS;
    /** @type {{column: number, rising: boolean} | undefined} column 0 is the key */
    this.sort = undefined;
    /** @type {{row: Row, lowered: string}[]} in order */
    this.sorted = [];
    /** @type {Row[]} */
    this.matches = [];
    this.longest = 1;
    this.isOpen = false;
    /** @type {Map<number, HTMLElement>} by place in `matches` */
    this.drawn = new Map();
    this.box = byId("table-box");
    this.search = /** @type {HTMLInputElement} */ (byId("table-search"));
    this.headers = Array.from({ length: COLUMNS.length + 1 }, (_, column) =>
      html("th", { scope: "col" }, button("", {}, () => this.sortBy(column))));
    this.tabs = Object.entries(DIMENSIONS)
      .filter(([by]) => by === report.by || !["tag", "peer", "error"].includes(by) || cells.names[by].length > Number(by === "tag"))
      .map(([by, label]) => button(label, { "data-by": by }, () => choice.change({ by })));

    byId("table-head").append(...this.headers);
    byId("table-choice").append(...this.tabs);
    this.search.addEventListener("input", () => this.filter());
    this.box.addEventListener("scroll", () => this.drawRows());
    byId("more-rows").addEventListener("click", () => {
      this.isOpen = true;
      this.filter();
      this.drawn.get(TABLE.firstRows)?.querySelector("button")?.focus();
    });
  }

  /** Follows the selection. A search is for one kind of name, so it ends with its table. */
  show() {
    const { by } = this.choice;
    const focused = this.box.contains(document.activeElement) && document.activeElement?.textContent;
    if (by !== this.by || (this.choice.params.has(by) && !this.choice.params.get(by)?.toLowerCase().includes(this.search.value.toLowerCase()))) {
      this.search.value = "";
    }
    this.isOpen &&= by === this.by;
    this.by = by;
    this.columns = by === "peer" && !this.choice.size ? [...COLUMNS.slice(0, -REPLY_COLUMNS.length), ...REPLY_COLUMNS] : COLUMNS;
    for (const tab of this.tabs) tab.setAttribute("aria-pressed", String(tab.dataset.by === by));
    [DIMENSIONS[by], ...this.columns.map(({ label }) => label)].forEach((label, i) => (this.headers[i].children[0].textContent = label));
    this.order();
    [...this.box.querySelectorAll("button")].find(({ textContent }) => textContent === focused)?.focus({ preventScroll: true });
    if (focused) byId("breakdown").scrollIntoView({ block: "nearest" });
  }

  /** @param {number} column */
  sortBy(column) {
    const rising = this.sort?.column === column ? !this.sort.rising : column === 0;
    this.sort = { column, rising };
    for (const header of this.headers) header.removeAttribute("aria-sort");
    this.headers[column].setAttribute("aria-sort", rising ? "ascending" : "descending");
    this.order();
  }

  /**
   * Until a column is chosen, time decides. In the whole run, the program's own file I/O comes
   * before waiting and start-up.
   * @returns {(a: Row, b: Row) => number}
   */
  comparison() {
    if (!this.sort && this.choice.size) return (a, b) => b.time - a.time;
    if (!this.sort) return (a, b) => ACTIVITIES[a.activity].order - ACTIVITIES[b.activity].order || b.time - a.time;
    const sign = this.sort.rising ? 1 : -1;
    const column = this.columns[this.sort.column - 1];
    const { compare } = new Intl.Collator("en", { numeric: true });
    return column ? (a, b) => sign * (column.value(a) - column.value(b)) : (a, b) => sign * compare(a.key, b.key);
  }

  order() {
    this.sorted = [...this.cells.rows(this.by)].sort(this.comparison()).map((row) => ({ row, lowered: row.key.toLowerCase() }));
    this.filter();
  }

  filter() {
    const wanted = this.search.value.toLowerCase();
    const matches = this.sorted.filter(({ lowered }) => lowered.includes(wanted)).map(({ row }) => row);

    this.matches = this.isOpen ? matches : matches.slice(0, TABLE.firstRows);
    this.longest = this.matches.reduce((most, { time }) => Math.max(most, time), 1);
    this.drawn.clear();
    byId("table-body").replaceChildren();
    this.box.classList.toggle("open", this.isOpen);
    this.box.scrollTop = 0;
    this.drawRows();
    byId("more-rows").hidden = this.matches.length === matches.length;
    byId("table-note").textContent = [
      `${showCount(this.matches.length)} of ${counted(matches.length, wanted ? "matching row" : "row")}` +
        `${this.choice.size ? " in the selection" : ""}. Choose one to see what lies behind it.`,
      ...(this.choice.size ? [] : this.gaps()),
    ].join(" ").trim();
  }

  /** What the whole run's table lacks. */
  gaps() {
    const leftOut = (this.report.tables.find(({ by }) => by === this.by)?.total ?? 0) - this.sorted.length;
    const bare = this.sorted.filter(({ row }) => row.time < 0).length;
    return leftOut <= 0 && !bare ? [] : [
      leftOut > 0 ? `The ${counted(leftOut, "smallest row")} are not in this page.` : "",
      bare ? `Of ${counted(bare, "small row")} it has only the number of calls.` : "",
      "Narrow the report with -P, or use --format json.",
    ];
  }

  /** @param {Row} row */
  drawRow(row) {
    const chips = [ACTIVITIES[row.activity].chip, row.maps && this.by === "file" ? "mapped" : ""];
    const cells = this.columns.map(({ value, format, style = "" }, i) =>
      value(row) < 0 ? html("td", { class: "none" }, row.time < 0 || (row.isBrief && i >= SUM_COLUMNS) ? "?" : "–") : html("td", { class: style }, format(value(row))));

    return html("tr", { style: `--share: ${row.time / this.longest}; height: ${TABLE.rowHeight}px` },
      html("th", { scope: "row" }, html("div", {}, keyLink(this.choice, this.by, row.key),
        ...chips.filter(Boolean).map((chip) => html("span", { class: "chip" }, chip)))),
      ...cells);
  }

  /** Rows that stay near the view are left alone, since one may have the keyboard's focus. */
  drawRows() {
    const body = byId("table-body");
    const first = Math.max(Math.floor(this.box.scrollTop / TABLE.rowHeight) - TABLE.rowsAbove, 0);
    const end = Math.min(first + TABLE.drawnRows, this.matches.length);

    for (const [place, line] of this.drawn) {
      if (place >= first && place < end) continue;
      line.remove();
      this.drawn.delete(place);
    }
    for (let place = end - 1; place >= first; place--) {
      if (this.drawn.has(place)) continue;
      this.drawn.set(place, body.insertBefore(this.drawRow(this.matches[place]), this.drawn.get(place + 1) ?? null));
    }
    byId("table-above").style.height = `${first * TABLE.rowHeight}px`;
    byId("table-below").style.height = `${Math.max(this.matches.length - end, 0) * TABLE.rowHeight}px`;
  }
}
