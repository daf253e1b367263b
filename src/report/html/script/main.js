// Joins the parts. page.html includes all the files in one script, with this one last.

function setUpTheme() {
  const preference = matchMedia("(prefers-color-scheme: dark)");
  const root = document.documentElement;
  /** @param {boolean} dark */
  const apply = (dark) => {
    root.dataset.theme = dark ? "dark" : "light";
    byId("theme").textContent = dark ? "Light" : "Dark";
  };
  apply(preference.matches);
  preference.addEventListener("change", () => apply(preference.matches));
  byId("theme").addEventListener("click", () => apply(root.dataset.theme !== "dark"));
}

/** @param {ReportData} report */
function showReport(report) {
  showOverview(report);
  showThroughput(report.throughput);
  showQueue(report.queue);

  const histograms = new Histograms();
  const plotFile = showOffsets(report.offsets);
  const breakdown = new Breakdown(report, (row, by) => {
    histograms.show(row ?? toRow(report.totals), row?.key ?? "All calls");
    byId("latency-reset").hidden = !row;
    if (row && by === "file") plotFile(row.key);
  });
  breakdown.select(undefined);
  byId("latency-reset").addEventListener("click", () => {
    breakdown.select(undefined);
    byId("latency-chart").querySelector("svg")?.focus();
  });

  showFindings(report, (path) => breakdown.showFile(path));
  new FlameGraph(report.flame);
}

setUpTheme();
showReport(readReport());
