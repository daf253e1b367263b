// What the C code in the folder above writes into the page. Times are nanoseconds.
/* exported readReport, toRow, toNames, showRaw */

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
 * @property {number} stopCost
 * @property {number} removed
 * @property {number} noise on a busy machine, the mean time of calls that do no I/O; else 0
 * @property {number} diskRead bytes fetched from storage, or -1 if that is not known
 * @property {number} fileCalls
 * @property {number} startupCalls
 * @property {Record<Activity, number>} timeIn
 */

/** @typedef {{pid: number, tid?: number, comm?: string}} Task */
/** @typedef {{func?: string, file?: string, line?: number, module?: string, addr?: string}} SourceLine */
/** @typedef {Task & {why: string, errno: string, path?: string, call?: string, site?: SourceLine, places?: string[]}} Cause */

/**
 * @typedef {Task & {dur: number, call?: string, path?: string, endpoint?: string, state?: string,
 *   awaits?: string, deadlock?: boolean, untraced?: boolean, holders?: Task[], site?: SourceLine,
 *   stack?: SourceLine[]}} BlockedThread
 */

/**
 * @typedef {object} Outcome Mostly keys of the JSON report. Its strings need showRaw().
 * @property {{exit?: number, signal?: string}} [status]
 * @property {Record<string, number>} account
 * @property {string} [verdict]
 * @property {string} [bottleneck]
 * @property {Cause[]} [diagnosis]
 * @property {string} [unexplained] after a failure that no call explains: the last words, if any
 * @property {BlockedThread[]} [blocked]
 * @property {number} blockedCount with those that did not fit
 * @property {number} childrenLeftOut those that ran before an attach
 */

/**
 * @typedef {object} Finding An unknown text is empty.
 * @property {string} id
 * @property {string} path
 * @property {number} files
 * @property {number[]} fileList places in `names.file`; empty for one file, or if they are not known
 * @property {string} site the key of its row
 * @property {string} frame its name in the flame graph
 * @property {string} where
 * @property {string} via
 * @property {number} calls
 * @property {number} time
 * @property {number} saving
 * @property {number} isWait 1 if it is not known how much of its time can be saved
 * @property {string} evidence
 * @property {string} advice
 */

/** @typedef {[p50: number, p99: number, max: number, first: number, ...bins: number[]]} PackedHistogram */

/**
 * @typedef {[key: string, activity: Activity, calls: number, errors: number, time: number,
 *   read: number, written: number, maps: number, placed: number, sequential: number,
 *   latency: PackedHistogram, sizes: PackedHistogram, replies?: PackedHistogram]} PackedRow
 */

/** @typedef {ReturnType<typeof toHistogram>} Histogram `bins[i]` counts values of `first + i` bits */
/** @typedef {ReturnType<typeof toRow>} Row */
/** @typedef {{by: string, total: number, rows: PackedRow[]}} Table */

/**
 * @typedef {{step: number} & Record<"fileRead" | "fileWritten" | "streamRead" | "streamWritten" |
 *   "succeeded" | "failed" | `${Activity}Time`, number[]>} Throughput
 */

/**
 * @typedef {[shared: number, rest: string, sums: number | Sums, ...links: number[]]} PackedName
 * It begins with `shared` characters of the name before. `sums` is only the number of calls if
 * room is short. A file's links are the places of its directory, file system and peer, and of
 * itself as a directory; without them it has those of the name before.
 */
/** @typedef {[calls: number, errors: number, time: number, read: number, written: number, activity: number]} Sums */
/** @typedef {{key: string, calls: number, sums?: Sums, links: number[]}} Name */
/** @typedef {number[]} Buckets the least and the greatest value, then pairs of bucket and count; or empty */

/**
 * @typedef {[file?: number, code?: number, actor?: number, slice?: number, time?: number,
 *   traits?: number, errno?: number, read?: number, written?: number, placed?: number,
 *   sequential?: number, calls?: number, latency?: Buckets, sizes?: Buckets, target?: number,
 *   start?: number, end?: number]} PackedCell
 * A sum of like calls. It ends early if the rest follows from its being one call within one slice.
 */

/**
 * @typedef {[place: number, pid: number, depth: number, command: string, start: number,
 *   dur: number, cpu: number, ending: string]} PackedProcess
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
 * @property {Outcome} outcome
 * @property {number} limit of the rows of a table, or 0
 * @property {PackedProcess[]} processes
 * @property {number} processCount
 * @property {[errno: number, name: string][]} errnos
 * @property {Record<string, PackedName[]>} names the keys of all rows, by dimension
 * @property {PackedCell[]} cells
 * @property {[site: number, call: number, flameNode: number][]} codes
 * @property {[process: number, thread: number, program: number, tag: number][]} actors
 */

/**
 * Makes strings that differ look different. Characters that cannot be seen, that turn the text
 * round or that merge with the one before become escapes, and spaces that would be overlooked ␣.
 * @param {string} text
 */
function visible(text) {
  if (!/[^!-~]/.test(text)) return text;
  const escape = (/** @type {string} */ found) => `\\u{${found.codePointAt(0)?.toString(16)}}`;
  const plain = text.replace(/(?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}␣]/gu, escape);
  return (plain === plain.normalize() ? plain : plain.replace(/[^ -~]/gu, escape))
    .replace(/^ +| +$| {2,}/g, (spaces) => "␣".repeat(spaces.length));
}

/**
 * As the C side shows the page's other strings.
 * @param {string} text
 */
function showRaw(text) {
  return visible(text.replaceAll("\\", "\\\\").replaceAll("\n", "\\n").replaceAll("\t", "\\t"));
}

/** @param {Record<string, any>} data */
function makeVisible(data) {
  for (const [name, value] of Object.entries(data)) {
    if (typeof value === "string") data[name] = visible(value);
    else if (typeof value === "object") makeVisible(value);
  }
}

/** @returns {ReportData} */
function readReport() {
  const { cells, codes, actors, names, outcome, ...rest } = JSON.parse(byId("data").textContent ?? "");
  makeVisible(rest);
  return { cells, codes, actors, names, outcome, ...rest };
}

/**
 * @param {PackedName[]} packed
 * @returns {Name[]}
 */
function toNames(packed) {
  let key = "";
  let links = [0, 0, 0, 0];
  return packed.map(([shared, rest, sums, ...own]) => {
    key = key.slice(0, shared) + rest;
    links = own.length ? own : links;
    return { key: visible(key), links, ...(Array.isArray(sums) ? { calls: sums[0], sums } : { calls: sums }) };
  });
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
  const replies = packed[12] && toHistogram(packed[12]);
  return { key, activity, calls, errors, time, read, written, maps, placed, sequential, latency, sizes, replies, isBrief: false };
}
