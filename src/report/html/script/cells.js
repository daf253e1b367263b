// Adds up the cells, which are sums of calls, for whatever has been chosen.
/* exported Cells, sumCells, seriesOf, OTHERS */

/** @typedef {ReturnType<typeof toCell>} Cell */

const NONE = -1;
const NOT_LISTED = -2;
/** As in cells.h. */
const TRAITS = { directory: 4, noFstype: 8 };
const OTHERS = "(others)";
/** These follow from a call's file, so a copy counts in two of their rows. */
const OF_FILE = ["file", "dir", "fstype", "peer"];
/** @type {Activity[]} */
const ACTIVITY_NAMES = ["file", "wait", "other", "startup"];

/**
 * @param {PackedCell} packed
 * @param {number} step the length of a slice
 */
function toCell(packed, step) {
  const [file = 0, code = 0, actor = 0, slice = 0, time = 0, traits = 0, error = 0, read = 0, written = 0,
    placed = 0, sequential = 0, calls = 1, latency, sizes, target = NONE, start = slice * step, end = start] = packed;
  const activity = traits % TRAITS.directory;
  return { file, code, actor, time, traits, activity, error, read, written, placed, sequential, calls, latency, sizes, target, start, end };
}

/**
 * One end of a copy.
 * @param {Cell} cell
 * @param {boolean} isTarget
 * @returns {Cell}
 */
function endOf(cell, isTarget) {
  const end = { ...cell, target: NONE, placed: 0, sequential: 0 };
  return isTarget ? { ...end, file: cell.target, traits: 0, read: 0 } : { ...end, written: 0 };
}

/**
 * As in analyze/histogram.h: four buckets for each power of two.
 * @param {number} value
 */
function bucketOf(value) {
  const shift = Math.max(Math.floor(Math.log2(value)) - 2, 0);
  return 4 * shift + Math.floor(value / 2 ** shift);
}

/** @param {number} bucket */
function bucketFloor(bucket) {
  return bucket < 8 ? bucket : (4 + (bucket % 4)) * 2 ** (Math.floor(bucket / 4) - 1);
}

/**
 * @param {Buckets[]} parts
 * @param {boolean} ofSizes their median is rounded down, so that a power of two comes out exact
 * @returns {Histogram}
 */
function sumBuckets(parts, ofSizes) {
  /** @type {Map<number, number>} */
  const counts = new Map();
  let [min, max, total] = [Infinity, 0, 0];
  for (const part of parts.filter(({ length }) => length)) {
    [min, max] = [Math.min(min, part[0]), Math.max(max, part[1])];
    for (let i = 2; i < part.length; i += 2) {
      counts.set(part[i], (counts.get(part[i]) ?? 0) + part[i + 1]);
      total += part[i + 1];
    }
  }
  if (!total) return toHistogram([0, 0, 0, 0]);

  const buckets = [...counts].sort(([a], [b]) => a - b);
  const binOf = (/** @type {number} */ bucket) => (bucket ? Math.floor(Math.log2(bucketFloor(bucket))) + 1 : 0);
  const first = binOf(buckets[0][0]);
  const bins = Array(binOf(buckets[buckets.length - 1][0]) - first + 1).fill(0);
  for (const [bucket, count] of buckets) bins[binOf(bucket) - first] += count;

  /** @type {(percent: number, roundsDown: boolean) => number} */
  const percentile = (percent, roundsDown) => {
    let rank = Math.ceil((total * percent) / 100);
    const [bucket, count] = buckets.find(([, each]) => (rank -= each) <= 0) ?? buckets[0];
    if (roundsDown) return Math.max(bucketFloor(bucket), min);
    if (count === 1 && bucket === bucketOf(max)) return max;
    return Math.min(Math.max(Math.floor((bucketFloor(bucket) + bucketFloor(bucket + 1)) / 2), min), max);
  };
  return { p50: percentile(50, ofSizes), p99: percentile(99, false), max, first, bins };
}

/**
 * The histograms are added up only if they are looked at.
 * @param {string} key
 * @param {Cell[]} cells
 * @returns {Row}
 */
function sumCells(key, cells) {
  const sums = { calls: 0, errors: 0, time: 0, read: 0, written: 0, placed: 0, sequential: 0, maps: 0 };
  let activity = ACTIVITY_NAMES.length - 1;
  for (const cell of cells) {
    sums.calls += cell.calls;
    sums.errors += cell.error ? cell.calls : 0;
    sums.time += cell.time;
    sums.read += cell.read;
    sums.written += cell.written;
    sums.placed += cell.placed;
    sums.sequential += cell.sequential;
    activity = Math.min(activity, cell.activity);
  }
  const one = (/** @type {number} */ value) => [value, value, bucketOf(value), 1];
  const sizesOf = (/** @type {Cell} */ { sizes, read, written }) => sizes ?? (read || written ? one(read || written) : []);
  /** @type {Histogram | undefined} */
  let latency;
  /** @type {Histogram | undefined} */
  let sizes;
  return {
    key, activity: ACTIVITY_NAMES[activity], replies: undefined, isBrief: false, ...sums,
    get latency() { return (latency ??= sumBuckets(cells.map((cell) => cell.latency ?? one(cell.time)), false)); },
    get sizes() { return (sizes ??= sumBuckets(cells.map(sizesOf), true)); },
  };
}

/**
 * A row without histograms, for one whose cells were folded.
 * @param {Name} name
 * @returns {Row}
 */
function briefRow({ key, calls, sums = [calls, 0, NONE, 0, 0, ACTIVITY_NAMES.indexOf("other")] }) {
  const [, errors, time, read, written, activity] = sums;
  return Object.assign(sumCells(key, []), { calls, errors, time, read, written, activity: ACTIVITY_NAMES[activity], isBrief: true });
}

/**
 * The same series as the whole run has, of these cells alone.
 * @param {Cell[]} cells
 * @param {Throughput} whole
 * @returns {Throughput}
 */
function seriesOf(cells, whole) {
  const { step } = whole;
  const series = structuredClone(whole);
  for (const values of Object.values(series)) if (Array.isArray(values)) values.fill(0);
  for (const { start, end, activity, error, calls, time, read, written } of cells) {
    const [first, last] = [Math.floor(start / step), Math.min(Math.floor(end / step), whole.failed.length - 1)];
    const isStream = ACTIVITY_NAMES[activity] === "wait";
    series[error ? "failed" : "succeeded"][first] += calls;
    for (let i = first; i <= last; i++) {
      const part = first === last ? 1 : (Math.min(end, (i + 1) * step) - Math.max(start, i * step)) / (end - start);
      series[/** @type {const} */ (`${ACTIVITY_NAMES[activity]}Time`)][i] += time * part;
      series[isStream ? "streamRead" : "fileRead"][i] += read * part;
      series[isStream ? "streamWritten" : "fileWritten"][i] += written * part;
    }
  }
  return series;
}

/** All cells of a report, and those that are chosen. */
class Cells {
  /** @param {ReportData} report */
  constructor(report) {
    this.report = report;
    this.all = report.cells.map((packed) => toCell(packed, report.throughput.step));
    /** @type {Record<string, Name[]>} */
    this.names = Object.fromEntries(Object.entries(report.names).map(([by, packed]) => [by, toNames(packed)]));
    this.names.error = report.errnos.map(([, key]) => ({ key, calls: NONE, links: [] }));
    this.errnoPlaces = new Map(report.errnos.map(([number], place) => [number, place]));
    /** Those that are chosen, at whatever time. */
    this.anyTime = this.all;
    this.chosen = this.all;
    /** @type {Map<string, Row[]>} of the chosen cells, by dimension */
    this.groups = new Map();
    /** @type {Map<string, Row[]>} */
    this.wholeGroups = new Map();
  }

  /**
   * @param {string} by
   * @returns {(cell: Cell) => number} the place of its row in `names[by]`
   */
  placeBy(by) {
    const { codes, actors } = this.report;
    const ofCode = ["site", "call"].indexOf(by);
    const ofActor = ["process", "thread", "program", "tag"].indexOf(by);
    if (ofCode >= 0) return (cell) => codes[cell.code][ofCode];
    if (ofActor >= 0) return (cell) => actors[cell.actor][ofActor];
    if (by === "error") return ({ error }) => (error ? this.errnoPlaces.get(error) ?? NOT_LISTED : NONE);
    if (by === "file") return ({ file }) => file;
    // A file that was folded away may have had no peer.
    if (by === "peer") return ({ file }) => this.names.file[file]?.links[2] ?? NONE;
    if (by === "dir") return ({ file, traits }) => this.names.file[file]?.links[traits & TRAITS.directory ? 3 : 0] ?? file;
    const unknown = this.names.fstype.findIndex(({ key }) => key === "(unknown)");
    return ({ file, traits }) => {
      const place = this.names.file[file]?.links[1];
      return traits & TRAITS.noFstype || place === NONE ? unknown : place ?? file;
    };
  }

  /**
   * @param {Cell[]} cells
   * @param {string} by
   * @returns {Map<number, Cell[]>} by the place of their row
   */
  split(cells, by) {
    const placeOf = this.placeBy(by);
    const hasEnds = OF_FILE.includes(by);
    /** @type {Map<number, Cell[]>} */
    const groups = new Map();
    for (const cell of cells) {
      const isSplit = hasEnds && cell.target !== NONE && placeOf(cell) !== placeOf(endOf(cell, true));
      for (const part of isSplit ? [endOf(cell, false), endOf(cell, true)] : [cell]) {
        const place = placeOf(part);
        if (place !== NONE && !groups.get(place)?.push(part)) groups.set(place, [part]);
      }
    }
    return groups;
  }

  /** @param {Choice} choice */
  choose(choice) {
    const { finding, stretch } = choice;
    /** @type {(by: string, isWanted: (place: number) => boolean) => void} */
    const keep = (by, isWanted) => {
      this.anyTime = [...this.split(this.anyTime, by)].flatMap(([place, cells]) => (isWanted(place) ? cells : []));
    };
    this.anyTime = this.all;
    for (const [by, key] of choice.keys) keep(by, (place) => this.names[by][place]?.key === key);
    if (finding) {
      const files = new Set(finding.fileList);
      keep("file", (place) => files.has(place));
    }
    this.chosen = stretch ? this.anyTime.filter(({ start, end }) => start < stretch[1] && end >= stretch[0]) : this.anyTime;
    this.groups = choice.size ? new Map() : this.wholeGroups;
  }

  /**
   * The analysis's own rows, and for those that did not fit in the page, the sums of their cells.
   * @param {string} by
   * @param {Table} table
   */
  wholeRows(by, table) {
    const rows = table.rows.map(toRow);
    if (this.report.limit || rows.length === table.total) return rows;
    const known = new Set(rows.map(({ key }) => key));
    const groups = this.split(this.all, by);
    this.names[by].forEach((name, place) => {
      const { key, calls } = name;
      if (known.has(key)) return;
      const row = sumCells(key, groups.get(place) ?? []);
      rows.push(row.calls === calls ? row : briefRow(name));
    });
    return rows;
  }

  /**
   * The rows of what is chosen.
   * @param {string} by
   */
  rows(by) {
    const table = this.groups === this.wholeGroups && this.report.tables.find((each) => each.by === by);
    const rows = this.groups.get(by) ?? (table ? this.wholeRows(by, table) :
      [...this.split(this.chosen, by)].map(([place, cells]) => sumCells(this.names[by][place]?.key ?? OTHERS, cells)));
    this.groups.set(by, rows);
    return rows;
  }

  /**
   * Why the chosen cells may lack calls; or nothing.
   * @param {Choice} choice
   */
  caveat(choice) {
    const { keys, finding } = choice;
    const why = "This page had no room for the details of the lightest calls; narrow the report with -P or --since.";
    if (choice.size && !this.all.length && this.report.totals[2]) return why;
    if (keys.length === 1 && !finding && !["peer", "error"].includes(keys[0][0])) {
      const [[by, key]] = keys;
      const whole = this.names[by].reduce((sum, name) => sum + (name.key === key ? name.calls : 0), 0);
      const kept = sumCells(key, this.anyTime).calls;
      return kept < whole ? `Only ${showCount(kept)} of its ${counted(whole, "call")} are counted here. ${why}` : "";
    }
    const dimensions = [...keys.map(([by]) => (OF_FILE.includes(by) ? "file" : by)), ...(finding ? ["file"] : [])];
    const isFolded = dimensions.map((by) => this.placeBy(by)).some((placeOf) => this.all.some((cell) => placeOf(cell) === NOT_LISTED));
    return isFolded ? `Some calls may be missing here. ${why}` : "";
  }
}
