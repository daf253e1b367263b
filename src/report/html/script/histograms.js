// How long calls took and how much they moved, on a scale of powers of two.
/* exported Histograms */

/**
 * @typedef {object} Measure
 * @property {string} title
 * @property {string} axis
 * @property {string} color
 * @property {Format} format
 * @property {number} base ticks stand at its powers
 * @property {string} none
 */

/** @type {Measure} */
const LATENCY = {
  title: "Latency", axis: "Time per call (log scale)", color: "read", format: showTime, base: 10,
  none: "No call was timed.",
};

/** @type {Measure} */
const SIZES = {
  title: "Transfer size", axis: "Bytes per transfer (log scale)", color: "write", format: showSize, base: 4,
  none: "Nothing was read or written.",
};

const FEWEST_BINS = 12;

/**
 * In units of bins: bin n spans n to n + 1, and holds the values from 2 ** (n - 1).
 * @param {Histogram} histogram
 * @param {Measure} measure
 * @returns {Axis}
 */
function binAxis({ first, bins }, { axis, format, base }) {
  const min = Math.max(0, first - Math.max(1, Math.floor((FEWEST_BINS - bins.length) / 2)));
  const max = Math.max(first + bins.length + 1, min + FEWEST_BINS);
  const powers = Array.from({ length: 32 }, (_, power) => base ** power);
  const ticks = powers.map((value) => ({ at: Math.log2(value) + 1, label: format(value) }));
  if (first === 0) ticks.unshift({ at: 0.5, label: "0" });
  return { title: axis, min, max, ticks: ticks.filter(({ at }) => at >= min && at <= max) };
}

/**
 * @param {Histogram} histogram
 * @param {Measure} measure
 * @returns {Plot | string}
 */
function histogramPlot(histogram, measure) {
  const { p50, p99, max, first, bins } = histogram;
  const { format } = measure;
  const total = bins.reduce((sum, count) => sum + count, 0);
  const bars = bins.map((count, i) => ({ bin: first + i, count })).filter(({ count }) => count);
  /** @type {Format} */
  const range = (bin) => (bin ? `From ${format(2 ** (bin - 1))} to under ${format(2 ** bin)}` : format(0));

  return !total ? measure.none : {
    title: measure.title,
    summary: `Median about ${format(p50)}, p99 about ${format(p99)}, max ${format(max)}.`,
    series: [],
    x: binAxis(histogram, measure),
    y: linearAxis("Calls", Math.max(...bins), showBrief),
    stops: bars.map(({ bin, count }) => ({
      x: bin + 0.5,
      text: `${range(bin)}: ${counted(count, "call")} (${showShare(count, total)})`,
    })),
    marks: (x, y) =>
      bars.map(({ bin, count }) => {
        // One slow call among millions is what people look for, so it stays visible.
        const height = Math.max(y(0) - y(count), 2);
        const width = Math.max(x(1) - x(0) - 2, 1);
        return svg("rect", { class: `mark ${measure.color}`, x: x(bin) + 1, y: y(0) - height, width, height, rx: 1.5 });
      }),
  };
}

class Histograms {
  constructor() {
    this.latency = new Chart("latency-chart");
    this.sizes = new Chart("size-chart");
  }

  /**
   * @param {Row} row
   * @param {string} subject
   */
  show(row, subject) {
    byId("latency-subject").textContent = subject;
    this.latency.show(histogramPlot(row.latency, LATENCY));
    this.sizes.show(histogramPlot(row.sizes, SIZES));
  }
}
