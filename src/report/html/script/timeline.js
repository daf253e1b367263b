// Charts of equal slices of time: throughput and queue depth.
/* exported showThroughput, showQueue */

/** @typedef {{label: string, color: string, values: number[]}} Series */

/**
 * @param {Series[]} series
 * @param {number} step the length of a slice
 * @param {Format} format
 * @returns {Pick<Plot, "series" | "x" | "stops" | "marks">}
 */
function slicePlot(series, step, format) {
  const count = series[0].values.length;
  return {
    series,
    x: timeAxis(count * step),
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

/** @param {Throughput} throughput */
function showThroughput(throughput) {
  const chart = new Chart("throughput-chart");
  /** @type {(label: string, color: string, amounts: number[]) => Series} */
  const perSecond = (label, color, amounts) =>
    ({ label, color, values: amounts.map((amount) => (amount * 1e9) / throughput.step) });
  const views = [
    {
      label: "Files", title: "Bytes to and from files and devices", binary: true,
      series: [perSecond("read", "read", throughput.fileRead), perSecond("written", "write", throughput.fileWritten)],
    },
    {
      label: "Pipes and sockets", title: "Bytes through pipes, sockets and terminals", binary: true,
      series: [perSecond("read", "read", throughput.streamRead), perSecond("written", "write", throughput.streamWritten)],
    },
    {
      label: "Calls", title: "Calls of every kind", binary: false,
      series: [perSecond("succeeded", "read", throughput.succeeded), perSecond("failed", "bad", throughput.failed)],
    },
  ];

  const choose = addChoice(byId("throughput-choice"), views, ({ title, binary, series }) => {
    const peak = peakOf(series);
    const format = binary ? showSize : showBrief;
    chart.show(!peak ? `${title}: none.` : {
      title,
      summary: `Peak ${format(peak)}/s, in slices of ${showTime(throughput.step)}.`,
      y: linearAxis(binary ? "Bytes per second" : "Calls per second", peak, format, { binary }),
      ...slicePlot(series, throughput.step, (value) => `${format(value)}/s`),
    });
  });
  choose(views.find(({ series }) => peakOf(series)) ?? views[0]);
}

/** @param {Queue} queue */
function showQueue({ requests, step, slices }) {
  if (!requests || !slices.length) return;
  const series = [
    { label: "highest", color: "write", values: slices.map(([, , max]) => max) },
    { label: "mean", color: "read", values: slices.map(([count, sum]) => (count ? sum / count : 0)) },
  ];
  const mean = slices.reduce((total, [, sum]) => total + sum, 0) / requests;

  byId("queue").hidden = byId("queue-link").hidden = false;
  new Chart("queue-chart").show({
    title: "io_uring and AIO requests in flight, at each submission",
    summary: `${counted(requests, "request")}; mean depth ${showBrief(mean)}, highest ${showCount(peakOf(series))}.`,
    y: linearAxis("Requests", peakOf(series), showBrief),
    ...slicePlot(series, step, showBrief),
  });
}
