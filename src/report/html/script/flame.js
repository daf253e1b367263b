// The flame graph, with callers above their callees.
/* exported FlameGraph */

/**
 * @typedef {object} Frame
 * @property {string} name
 * @property {string} file
 * @property {string} kind a class of page.css
 * @property {number[]} weights calls, bytes and time
 * @property {Frame | undefined} parent
 * @property {Map<string, Frame>} children
 */

/** @typedef {{frame: Frame, depth: number, element: HTMLElement}} Box a frame as it is drawn */

const WEIGHTS = [
  { label: "Calls", index: 0, format: (/** @type {number} */ calls) => counted(calls, "call") },
  { label: "Bytes", index: 1, format: showSize },
  { label: "Time", index: 2, format: showTime },
];

const FRAME_KINDS = [
  { label: "program", color: "own" },
  { label: "Python, Java or JavaScript", color: "script" },
  { label: "JIT code", color: "jit" },
  { label: "libc and runtime", color: "runtime" },
  { label: "system call", color: "call" },
];

const FLAME = { rowHeight: 22, narrowest: 1.5, narrowestLabel: 24 };

/**
 * The frame of each node. Joins siblings of one name, which JIT code that was named late leaves apart.
 * @param {Flame["nodes"]} nodes
 */
function buildFrames(nodes) {
  /** @type {Frame[]} */
  const frames = [];
  for (const [parentIndex, name, file, kind, ...weights] of nodes) {
    const parent = frames.length ? frames[parentIndex] : undefined;
    const key = `${name} ${kind}`;
    const frame = parent?.children.get(key) ?? { name, file, kind, weights: [0, 0, 0], parent, children: new Map() };
    frame.weights = frame.weights.map((weight, i) => weight + weights[i]);
    parent?.children.set(key, frame);
    frames.push(frame);
  }
  return frames;
}

/** @param {Flame} flame */
function describeFlame({ hasStacks, shortened, total, nodes }) {
  return [
    "Click a frame or press Enter to zoom; the arrow keys move, and Escape zooms out.",
    hasStacks ? "" : "This trace has no stacks: record with -k to see functions.",
    total > nodes.length ? `The ${counted(total - nodes.length, "narrowest frame")} did not fit in this page.` : "",
    shortened ? `There were too many stacks to keep: ${counted(shortened, "call")} are under [other stacks].` : "",
    total > nodes.length || shortened ? "The folded format has every stack." : "",
  ].filter(Boolean).join(" ");
}

class FlameGraph {
  /** @param {Flame} flame */
  constructor(flame) {
    this.frames = buildFrames(flame.nodes);
    /** The weights of the whole run. */
    this.whole = new Map(this.frames.map((frame) => [frame, frame.weights]));
    this.root = this.frames[0];
    this.zoom = this.root;
    this.weight = WEIGHTS[0];
    /** @type {Box[]} each level from left to right */
    this.boxes = [];
    this.graph = byId("flame-graph");
    this.search = /** @type {HTMLInputElement} */ (byId("flame-search"));

    const kinds = FRAME_KINDS.filter(({ color }) => flame.nodes.some(([, , , kind]) => kind === color));
    byId("flame-legend").append(html("strong", {}, "Who made the calls"), ...legend(kinds));
    byId("flame-note").textContent = describeFlame(flame);
    byId("flame-reset").addEventListener("click", () => this.zoomTo(this.root));
    this.search.addEventListener("input", () => this.highlight());
    this.graph.addEventListener("pointerleave", () => this.summarize());
    onWidthChange(this.graph, () => this.draw());
    addChoice(byId("flame-choice"), WEIGHTS, (weight) => {
      this.weight = weight;
      this.draw();
    })(WEIGHTS[0]);
  }

  /**
   * @param {Cell[] | undefined} cells those that are chosen, or undefined for the whole run
   * @param {ReportData["codes"]} codes
   */
  show(cells, codes) {
    for (const [frame, weights] of this.whole) frame.weights = cells ? [0, 0, 0] : weights;
    for (const { code, calls, read, written, time } of cells ?? []) {
      for (let /** @type {Frame | undefined} */ frame = this.frames[codes[code][2]]; frame; frame = frame.parent) {
        frame.weights[0] += calls;
        frame.weights[1] += Math.max(read, written);
        frame.weights[2] += time;
      }
    }
    if (!this.zoom.weights[0]) this.zoom = this.root;
    this.draw();
  }

  /** Scrolls to the heaviest match, and zooms to it if it is not drawn. */
  highlight() {
    const matches = [...this.whole.keys()].filter((frame) => this.matches(frame) && this.weigh(frame));
    const isExact = (/** @type {Frame} */ frame) => Number(frame.name === this.search.value);
    matches.sort((a, b) => isExact(b) - isExact(a) || this.weigh(b) - this.weigh(a));
    const find = () => this.boxes.find(({ frame }) => frame === matches[0]);

    this.draw();
    if (matches.length && !find()) this.zoomTo(this.root);
    if (matches.length && !find()) this.zoomTo(matches[0]);
    const box = find()?.element;
    if (box) this.graph.scrollTop = box.offsetTop - this.graph.clientHeight / 2;
    box?.scrollIntoView({ block: "nearest" });
    return box;
  }

  /** @param {string} name of a frame */
  reveal(name) {
    this.search.value = name;
    byId("flame").scrollIntoView();
    this.highlight()?.focus({ preventScroll: true });
  }

  /** @param {Frame} frame */
  weigh(frame) {
    return frame.weights[this.weight.index];
  }

  /** @param {Frame} frame */
  matches(frame) {
    const wanted = this.search.value.toLowerCase();
    return wanted !== "" && frame.name.toLowerCase().includes(wanted);
  }

  /**
   * @param {Frame} frame
   * @returns {number}
   */
  weighMatches(frame) {
    if (this.matches(frame)) return this.weigh(frame);
    return [...frame.children.values()].reduce((sum, child) => sum + this.weighMatches(child), 0);
  }

  /** @param {Frame} frame */
  describe(frame) {
    const weights = WEIGHTS.map(({ index, format }) => format(frame.weights[index])).join(", ");
    const share = `${showShare(this.weigh(frame), this.weigh(this.root))} of all ${this.weight.label.toLowerCase()}`;
    return `${frame.name}${frame.file ? ` (${frame.file})` : ""}: ${weights}; ${share}`;
  }

  summarize() {
    const matched = this.weighMatches(this.root);
    byId("flame-readout").textContent = this.search.value
      ? `Matches: ${this.weight.format(matched)}, ${showShare(matched, this.weigh(this.root))} of all`
      : this.describe(this.zoom);
  }

  /** @param {Frame} frame */
  zoomTo(frame) {
    const hadFocus = this.graph.contains(document.activeElement);
    this.zoom = frame;
    this.draw();
    if (hadFocus) this.boxes.find((box) => box.frame === frame)?.element.focus();
  }

  /**
   * @param {KeyboardEvent} event
   * @param {Box} box
   */
  onKey(event, box) {
    const level = this.boxes.filter(({ depth }) => depth === box.depth);
    const children = this.boxes.filter(({ frame }) => frame.parent === box.frame);
    /** @type {Partial<Record<string, () => void>>} */
    const actions = {
      ArrowLeft: () => level[level.indexOf(box) - 1]?.element.focus(),
      ArrowRight: () => level[level.indexOf(box) + 1]?.element.focus(),
      ArrowUp: () => this.boxes.find(({ frame }) => frame === box.frame.parent)?.element.focus(),
      ArrowDown: () => children[0]?.element.focus(),
      Escape: () => this.zoomTo(this.root),
    };
    const action = actions[event.key];
    if (!action || event.altKey) return;
    event.preventDefault();
    action();
  }

  /**
   * @param {Frame} frame
   * @param {number} depth
   * @param {number} left
   * @param {number} width both in pixels
   */
  addBox(frame, depth, left, width) {
    const text = this.describe(frame);
    const element = button(width < FLAME.narrowestLabel ? "" : frame.name, {
      class: this.matches(frame) ? "match" : frame.kind,
      style: `top: ${depth * FLAME.rowHeight}px; left: ${left}px; width: ${width}px`,
      tabindex: frame === this.zoom ? 0 : -1,
      title: text,
    }, () => this.zoomTo(frame));
    const box = { frame, depth, element };
    const read = () => (byId("flame-readout").textContent = text);

    element.addEventListener("pointerenter", read);
    element.addEventListener("focus", () => {
      // The graph is one stop for the Tab key, wherever the arrows have led.
      for (const other of this.boxes) other.element.tabIndex = other === box ? 0 : -1;
      read();
    });
    element.addEventListener("keydown", (event) => this.onKey(event, box));
    this.boxes.push(box);
    return element;
  }

  /**
   * @param {Frame} frame
   * @param {number} depth
   * @param {number} left
   * @param {number} scale pixels for each unit of weight
   */
  addSubtree(frame, depth, left, scale) {
    if (!(this.weigh(frame) * scale >= FLAME.narrowest)) return;
    this.addBox(frame, depth, left, this.weigh(frame) * scale);
    let next = left;
    for (const child of [...frame.children.values()].sort((a, b) => this.weigh(b) - this.weigh(a))) {
      this.addSubtree(child, depth + 1, next, scale);
      next += this.weigh(child) * scale;
    }
  }

  /** @param {number} width */
  layOut(width) {
    /** @type {Frame[]} */
    const callers = [];
    for (let frame = this.zoom.parent; frame; frame = frame.parent) callers.unshift(frame);
    this.boxes = [];
    callers.forEach((frame, depth) => this.addBox(frame, depth, 0, width).classList.add("above"));
    if (this.weigh(this.zoom)) this.addSubtree(this.zoom, callers.length, 0, width / this.weigh(this.zoom));
    else this.addBox(this.zoom, callers.length, 0, width).classList.add("above");

    const levels = this.boxes.reduce((most, { depth }) => Math.max(most, depth + 1), 0);
    const spacer = html("div", { style: `height: ${levels * FLAME.rowHeight}px` });
    this.graph.replaceChildren(spacer, ...this.boxes.map(({ element }) => element));
  }

  draw() {
    const width = this.graph.clientWidth;
    this.layOut(width);
    // A scroll bar has come or gone.
    if (this.graph.clientWidth !== width) this.layOut(this.graph.clientWidth);
    this.summarize();
  }
}
