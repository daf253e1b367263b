// Numbers as people read them.
/* exported showTime, showSize, showCount, showBrief, showShare, counted */

/** @typedef {(value: number) => string} Format */

/**
 * @param {number} value
 * @param {[scale: number, name: string][]} units rising
 */
function showScaled(value, units) {
  const [scale, name] = units.findLast(([least]) => value * 1.0005 >= least) ?? units[0];
  const scaled = value / scale;
  return `${scaled >= 1000 ? Math.round(scaled) : Number(scaled.toPrecision(3))}${name}`;
}

/** @type {Format} */
function showTime(time) {
  return showScaled(time, [[1, " ns"], [1e3, " µs"], [1e6, " ms"], [1e9, " s"]]);
}

/** @type {Format} */
function showSize(size) {
  const names = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  return showScaled(size, names.map((name, power) => [1024 ** power, ` ${name}`]));
}

/** @type {Format} */
function showBrief(count) {
  return showScaled(count, [[1, ""], [1e3, "k"], [1e6, "M"], [1e9, "G"]]);
}

/** @type {Format} */
function showCount(count) {
  return Math.round(count).toLocaleString("en-US");
}

/**
 * @param {number} part
 * @param {number} whole
 */
function showShare(part, whole) {
  const percent = whole > 0 ? (100 * part) / whole : 0;
  if (percent > 0 && percent < 0.1) return "<0.1%";
  return `${Number(percent.toFixed(percent < 10 ? 1 : 0))}%`;
}

/**
 * @param {number} count
 * @param {string} one
 * @param {string} [many]
 */
function counted(count, one, many = `${one}s`) {
  return `${showCount(count)} ${count === 1 ? one : many}`;
}
