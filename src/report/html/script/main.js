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

/** The address holds the selection, so these links only scroll. */
function setUpNavigation() {
  for (const link of document.querySelectorAll("nav a")) {
    link.addEventListener("click", (event) => {
      const section = byId((link.getAttribute("href") ?? "").slice(1));
      event.preventDefault();
      section.tabIndex = -1;
      section.focus({ preventScroll: true });
      section.scrollIntoView();
    });
  }
}

/** @param {ReportData} report */
function showReport(report) {
  const choice = new Choice(report);
  const cells = new Cells(report);
  const timeline = new Timeline(report, choice);
  const breakdown = new Breakdown(report, cells, choice);
  const histograms = new Histograms();
  const offsets = new Offsets(report.offsets, choice);
  const flame = new FlameGraph(report.flame);

  showOverview(report, choice);
  showDiagnosis(report.outcome, cells, choice);
  showFindings(report, choice, (frame) => {
    if (choice.size) choice.change({}, { alone: true });
    flame.reveal(frame);
  });
  choice.watch(() => {
    cells.choose(choice);
    const sum = choice.size ? sumCells("", cells.chosen) : toRow(report.totals);
    timeline.show(cells.anyTime === cells.all ? report.throughput : seriesOf(cells.anyTime, report.throughput));
    showBehind(cells, choice, sum);
    showWaterfall(report, cells, choice);
    breakdown.show();
    histograms.show(sum, choice.describe().map(({ text }) => text).join(", ") || "All calls");
    offsets.show(cells);
    flame.show(choice.size ? cells.chosen : undefined, report.codes);
  });
}

setUpTheme();
setUpNavigation();
showReport(readReport());
