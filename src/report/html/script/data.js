// What the C code in the folder above writes into the page. Times are nanoseconds.
/* exported readReport, toRow */

/** @typedef {"file" | "wait" | "other" | "startup"} Activity */

/**
 * @typedef {object} Run
 * @property {string} command
 * @property {string} host
 * @property {number} start seconds since the epoch
 * @property {number} runs
 * @property {number} processes
 * @property {number} threads
 * @property {number} wall
 * @property {number} runTime the sum of each trace's own wall time
 * @property {number} stopCost
 * @property {number} removed
 * @property {number} noise on a busy machine, the mean time of calls that do no I/O; else 0
 * @property {Record<Activity, number>} timeIn
 */

/**
 * @typedef {object} Finding An unknown text is empty.
 * @property {string} id
 * @property {string} path
 * @property {number} files
 * @property {string} where
 * @property {string} via
 * @property {number} calls
 * @property {number} time
 * @property {string} evidence
 * @property {string} advice
 */

/** @typedef {[p50: number, p99: number, max: number, first: number, ...bins: number[]]} PackedHistogram */

/**
 * @typedef {[key: string, activity: Activity, calls: number, errors: number, time: number,
 *   read: number, written: number, maps: number, placed: number, sequential: number,
 *   latency: PackedHistogram, sizes: PackedHistogram]} PackedRow
 */

/** @typedef {ReturnType<typeof toHistogram>} Histogram `bins[i]` counts values of `first + i` bits */
/** @typedef {ReturnType<typeof toRow>} Row */
/** @typedef {{by: string, total: number, rows: PackedRow[]}} Table */

/**
 * @typedef {{step: number} & Record<"fileRead" | "fileWritten" | "streamRead" | "streamWritten" |
 *   "succeeded" | "failed", number[]>} Throughput
 */

/**
 * @typedef {object} Queue
 * @property {number} requests
 * @property {number} step
 * @property {[requests: number, depthSum: number, max: number][]} slices
 */

/**
 * @typedef {object} SampledFile
 * @property {string} path
 * @property {number} seen the transfers that the samples were drawn from
 * @property {number} missed earlier ones
 * @property {[ts: number, offset: number, size: number, isWrite: number][]} samples
 */

/**
 * @typedef {object} Flame
 * @property {number} hasStacks
 * @property {number} shortened calls whose stacks were not kept whole
 * @property {number} total nodes, with those that were left out
 * @property {[parent: number, name: string, file: string, kind: string, calls: number,
 *   bytes: number, time: number][]} nodes the root first, and each parent before its children
 */

/**
 * @typedef {object} ReportData
 * @property {Run} run
 * @property {string[]} warnings
 * @property {number} warningCount
 * @property {Finding[]} findings
 * @property {number} findingCount
 * @property {PackedRow} totals
 * @property {Table[]} tables
 * @property {string} by the table to show first
 * @property {Throughput} throughput
 * @property {Queue} queue
 * @property {{total: number, files: SampledFile[]}} offsets
 * @property {Flame} flame
 */

/** @returns {ReportData} */
function readReport() {
  return JSON.parse(byId("data").textContent ?? "");
}

/** @param {PackedHistogram} packed */
function toHistogram([p50, p99, max, first, ...bins]) {
  return { p50, p99, max, first, bins };
}

/** @param {PackedRow} packed */
function toRow(packed) {
  const [key, activity, calls, errors, time, read, written, maps, placed, sequential] = packed;
  const latency = toHistogram(packed[10]);
  const sizes = toHistogram(packed[11]);
  return { key, activity, calls, errors, time, read, written, maps, placed, sequential, latency, sizes };
}
