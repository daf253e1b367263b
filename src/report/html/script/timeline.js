// Charts of equal slices of time: time in calls, throughput and queue depth.
/* exported Timeline */

/** @typedef {{label: string, color: string, values: number[]}} Series */

/**
 * @param {Series[]} series
 * @param {number} step the length of a slice
 * @param {Format} format
 * @param {Choice} choice
 * @returns {Omit<Plot, "title" | "summary" | "y">}
 */
function slicePlot(series, step, format, choice) {
  const count = series[0].values.length;
  return {
    series,
    x: timeAxis(count * step),
    stretch: choice.stretch,
    onSweep(first, last) {
      // Cells are no finer than the slices of the throughput.
      const grain = choice.report.throughput.step;
      const ends = [Math.floor((first * step) / grain), Math.ceil(((last + 1) * step) / grain)];
      choice.change({ time: ends.map((end) => BigInt(end * grain)).join("-") });
    },
    stops: series[0].values.map((_, i) => ({
      x: (i + 0.5) * step,
      text: `At ${showTime(i * step)}: ${series.map(({ label, values }) => `${label} ${format(values[i])}`).join(", ")}`,
    })),
    marks: (x, y) =>
      series.filter(({ values }) => values.some(Boolean)).map(({ color, values }) => {
        const steps = values.map((value, i) => `V${y(value)}H${x((i + 1) * step)}`);
        return svg("path", { class: `area ${color}`, d: `M${x(0)} ${y(0)}${steps.join("")}V${y(0)}` });
      }),
  };
}

/** @param {Series[]} series */
function peakOf(series) {
  return Math.max(0, ...series.flatMap(({ values }) => values));
}

/** @typedef {{label: string, title: string, axis: string, format: Format, series: [string, string, Exclude<keyof Throughput, "step">][]}} View */

/** @type {View[]} */
const VIEWS = [
  {
    label: "Time", title: "Time spent in calls", axis: "Time in calls per second", format: showTime,
    series: [["waiting", "read", "waitTime"], ["start-up", "faint", "startupTime"], ["other", "computing", "otherTime"], ["files", "write", "fileTime"]],
  },
  {
    label: "Files", title: "Bytes to and from files and devices", axis: "Bytes per second", format: showSize,
    series: [["read", "read", "fileRead"], ["written", "write", "fileWritten"]],
  },
  {
    label: "Pipes and sockets", title: "Bytes through pipes, sockets and terminals", axis: "Bytes per second", format: showSize,
    series: [["read", "read", "streamRead"], ["written", "write", "streamWritten"]],
  },
  {
    label: "Calls", title: "Calls of every kind", axis: "Calls per second", format: showBrief,
    series: [["succeeded", "read", "succeeded"], ["failed", "bad", "failed"]],
  },
];

class Timeline {
  /**
   * @param {ReportData} report
   * @param {Choice} choice
   */
  constructor({ throughput, queue }, choice) {
    this.throughput = throughput;
    this.queue = queue;
    this.choice = choice;
    this.view = VIEWS[0];
    this.chart = new Chart("throughput-chart");
    this.queueChart = new Chart("queue-chart");
    addChoice(byId("throughput-choice"), VIEWS, (view) => {
      this.view = view;
      this.drawView();
    })(this.view);
  }

  /** @param {Throughput} throughput of what is chosen, over the whole run */
  show(throughput) {
    this.throughput = throughput;
    this.drawView();
    if (this.queue.requests && this.queue.slices.length) this.drawQueue();
  }

  drawView() {
    const { title, axis, format } = this.view;
    const { step } = this.throughput;
    const series = this.view.series.map(([label, color, name]) =>
      ({ label, color, values: this.throughput[name].map((amount) => (amount * 1e9) / step) }));
    const peak = peakOf(series);

    this.chart.show(!peak ? `${title}: none.` : {
      title,
      summary: `Peak ${format(peak)}/s, in slices of ${showTime(step)}. Drag over a stretch to see what lies behind it.`,
      // Rounding must not push a thread that was always in calls above the line of 1 s.
      y: linearAxis(axis, peak * 0.999, format, { binary: format === showSize }),
      ...slicePlot(series, step, (value) => `${format(value)}/s`, this.choice),
    });
  }

  drawQueue() {
    const { requests, step, slices } = this.queue;
    const series = [
      { label: "highest", color: "write", values: slices.map(([, , max]) => max) },
      { label: "mean", color: "read", values: slices.map(([count, sum]) => (count ? sum / count : 0)) },
    ];
    const mean = slices.reduce((total, [, sum]) => total + sum, 0) / requests;

    byId("queue").hidden = byId("queue-link").hidden = false;
    this.queueChart.show({
      title: "io_uring and AIO requests in flight, in the whole run",
      summary: `${counted(requests, "request")}; mean depth ${showBrief(mean)}, highest ${showCount(peakOf(series))}.`,
      y: linearAxis("Requests", peakOf(series), showBrief),
      ...slicePlot(series, step, showBrief, this.choice),
    });
  }
}
