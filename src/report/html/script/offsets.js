// Where in a file each transfer was, against time: a slope is sequential, a cloud is random.
/* exported Offsets */

/**
 * @param {SampledFile} file
 * @param {SampledFile["samples"]} part of its samples, not empty
 * @returns {Plot}
 */
function offsetPlot({ samples, seen, missed }, part) {
  const inOrder = [...part].sort(([a], [b]) => a - b);
  const start = inOrder[0][0];
  const span = Math.max(inOrder[inOrder.length - 1][0] - start, 1000);
  const top = Math.max(...samples.map(([, offset, size]) => offset + size));
  const axis = timeAxis(span);
  const all = samples.length < seen
    ? `A random sample of ${showCount(samples.length)} of ${counted(seen, "transfer")}.`
    : `${counted(seen, "transfer")}.`;
  const shown = part.length < samples.length ? `${all} Of these, ${showCount(part.length)} began in this stretch.` : all;

  return {
    title: "Offset against time",
    summary: missed ? `${shown} Among so many files, ${counted(missed, "earlier one")} could not be kept.` : shown,
    series: [{ label: "read", color: "read" }, { label: "write", color: "write" }],
    x: { ...axis, title: `Time after ${showTime(start)}` },
    y: linearAxis("Offset in the file", top, showSize, { binary: true }),
    stops: inOrder.map(([ts, offset, size, isWrite]) => ({
      x: ts - start,
      y: offset,
      text: `At ${showTime(ts)}: ${isWrite ? "wrote" : "read"} ${showSize(size)} at offset ${showCount(offset)}`,
    })),
    marks: (x, y) =>
      inOrder.map(([ts, offset, size, isWrite]) => {
        const height = Math.max(y(0) - y(size), 3);
        const color = isWrite ? "write" : "read";
        return svg("rect", { class: `mark ${color}`, x: x(ts - start) - 1.5, y: y(offset) - height, width: 3, height, rx: 1 });
      }),
  };
}

class Offsets {
  /**
   * @param {ReportData["offsets"]} offsets
   * @param {Choice} choice
   */
  constructor({ files, total }, choice) {
    this.files = files;
    this.total = total;
    this.choice = choice;
    /** The files with plots among what is chosen. */
    this.offered = files;
    this.none = "";
    this.chart = new Chart("offsets-chart");
    this.select = /** @type {HTMLSelectElement} */ (byId("offsets-file"));
    this.select.addEventListener("change", () => this.draw());
  }

  /** @param {Cells} cells */
  show(cells) {
    const { size, keys } = this.choice;
    const paths = new Set(size ? cells.rows("file").map(({ key }) => key) : []);
    const hasOffsets = size ? cells.chosen.some(({ placed }) => placed) : this.total;

    this.offered = this.files.filter(({ path }) => !size || (paths.has(path) && (hasOffsets || keys.length === 1 && keys[0][0] === "file")));
    this.none = hasOffsets || cells.caveat(this.choice)
      ? "This page has no plot for this selection. For one, run the report with -P PATH."
      : `There is no plot: no read or write${size ? " of this selection" : ""} had a known offset.`;
    this.select.replaceChildren(...this.offered.map(({ path }) => html("option", {}, path)));
    this.select.hidden = !this.offered.length;
    byId("offsets-note").textContent = [
      this.offered.length && keys.some(([by]) => !OF_FILE.includes(by)) ? "A plot has all of a file's transfers, whoever made them." : "",
      this.total > this.files.length ? `This page has plots for ${showCount(this.files.length)} busy files of ${showCount(this.total)}.` : "",
    ].join(" ").trim();
    this.draw();
  }

  draw() {
    const file = this.offered[this.select.selectedIndex];
    const [from, to] = this.choice.stretch ?? [0, Infinity];
    const part = file?.samples.filter(([ts]) => ts >= from && ts < to);
    if (!file) this.chart.show(this.none);
    else this.chart.show(part.length ? offsetPlot(file, part) : "There is no plot: none of this file's sampled transfers began in this stretch.");
  }
}
