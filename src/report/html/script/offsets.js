// Where in a file each transfer was, against time: a slope is sequential, a cloud is random.
/* exported showOffsets */

/**
 * @param {SampledFile} file
 * @returns {Plot}
 */
function offsetPlot({ samples, seen, missed }) {
  const inOrder = [...samples].sort(([a], [b]) => a - b);
  const start = inOrder[0][0];
  const span = Math.max(inOrder[inOrder.length - 1][0] - start, 1000);
  const top = Math.max(...samples.map(([, offset, size]) => offset + size));
  const axis = timeAxis(span);
  const shown = samples.length < seen
    ? `A random sample of ${showCount(samples.length)} of ${counted(seen, "transfer")}.`
    : `${counted(seen, "transfer")}.`;

  return {
    title: "Offset against time",
    summary: missed ? `${shown} Among so many files, ${counted(missed, "earlier one")} could not be kept.` : shown,
    series: [{ label: "read", color: "read" }, { label: "write", color: "write" }],
    x: { ...axis, title: `Time since the first transfer shown, which was at ${showTime(start)}` },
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

/**
 * Returns a function that switches to a file, if it has a plot.
 * @param {ReportData["offsets"]} offsets
 * @returns {(path: string) => void}
 */
function showOffsets({ files, total }) {
  const chart = new Chart("offsets-chart");
  const select = /** @type {HTMLSelectElement} */ (byId("offsets-file"));
  const draw = () =>
    chart.show(files.length ? offsetPlot(files[select.selectedIndex]) : "No read or write had a known offset.");

  select.append(...files.map(({ path }) => html("option", {}, path)));
  select.hidden = !files.length;
  select.addEventListener("change", draw);
  draw();
  if (total > files.length) {
    byId("offsets-note").textContent =
      `This page has plots for ${showCount(files.length)} busy files of ${showCount(total)}. ` +
      "For another, run the report with -P PATH.";
  }
  return (path) => {
    const index = files.findIndex((file) => file.path === path);
    if (index < 0) return;
    select.selectedIndex = index;
    draw();
  };
}
