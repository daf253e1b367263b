// The frame of every chart: axes, a legend, and a cursor for the pointer and the arrow keys.
/* exported Chart, linearAxis, timeAxis */

/**
 * @typedef {object} Axis
 * @property {string} title
 * @property {number} min
 * @property {number} max
 * @property {{at: number, label: string}[]} ticks
 */

/** @typedef {(value: number) => number} Scale from a value to pixels */
/** @typedef {{x: number, y?: number, text: string}} Stop a place for the cursor */

/**
 * @typedef {object} Plot
 * @property {string} title
 * @property {string} summary shown while the cursor is away
 * @property {{label: string, color: string}[]} series
 * @property {Axis} x
 * @property {Axis} y
 * @property {Stop[]} stops from left to right
 * @property {(x: Scale, y: Scale) => SVGElement[]} marks
 * @property {Stretch} [stretch] the part of the x axis that is chosen
 * @property {(first: number, last: number) => void} [onSweep] takes the stops that were dragged over
 */

const CHART = { height: 230, left: 76, right: 22, top: 10, bottom: 42, tickGap: 58, leastDrag: 4 };

/**
 * From 0 to a round number at or above `max`.
 * @param {string} title
 * @param {number} max
 * @param {Format} format
 * @param {{binary?: boolean, steps?: number}} options
 * @returns {Axis}
 */
function linearAxis(title, max, format, { binary = false, steps = 5 } = {}) {
  const least = Math.max(max / steps, 1);
  const decade = 10 ** Math.floor(Math.log10(least));
  const step = binary
    ? 2 ** Math.ceil(Math.log2(least))
    : decade * ([1, 2, 5].find((factor) => factor * decade >= least) ?? 10);
  const count = Math.max(Math.ceil(max / step), 1);
  const ticks = Array.from({ length: count + 1 }, (_, i) => ({ at: i * step, label: i ? format(i * step) : "0" }));
  return { title, min: 0, max: count * step, ticks };
}

/**
 * @param {number} end
 * @returns {Axis}
 */
function timeAxis(end) {
  const axis = linearAxis("Time since the start", end, showTime, { steps: 12 });
  return { ...axis, max: Math.max(end, 1), ticks: axis.ticks.filter(({ at }) => at <= end) };
}

/**
 * @param {Axis} axis
 * @param {number} from
 * @param {number} to
 * @returns {Scale}
 */
function scaleOf(axis, from, to) {
  return (value) => from + ((value - axis.min) / (axis.max - axis.min)) * (to - from);
}

/**
 * @param {Plot} plot
 * @param {Scale} x
 * @param {Scale} y
 */
function drawAxes(plot, x, y) {
  const [left, right, bottom, top] = [x(plot.x.min), x(plot.x.max), y(plot.y.min), y(plot.y.max)];
  const centered = { "text-anchor": "middle" };
  const group = svg("g", { "aria-hidden": "true" });
  let labelled = -Infinity;

  for (const { at, label } of plot.y.ticks) {
    group.append(
      svg("line", { class: at ? "grid" : "axis", x1: left, x2: right, y1: y(at), y2: y(at) }),
      svg("text", { x: left - 8, y: y(at) + 4, "text-anchor": "end" }, label),
    );
  }
  for (const { at, label } of plot.x.ticks) {
    if (x(at) - labelled < CHART.tickGap) continue;
    labelled = x(at);
    group.append(
      svg("line", { class: "axis", x1: x(at), x2: x(at), y1: bottom, y2: bottom + 4 }),
      svg("text", { x: x(at), y: bottom + 18, ...centered }, label),
    );
  }
  group.append(
    svg("text", { x: (right + CHART.right) / 2, y: bottom + 37, ...centered }, plot.x.title),
    svg("text", { transform: `translate(11 ${(top + bottom) / 2}) rotate(-90)`, ...centered }, plot.y.title),
  );
  return group;
}

/**
 * The outline of a stretch of a chart, from top to bottom.
 * @param {number} left
 * @param {number} right
 */
function band(left, right) {
  return `M${left} ${CHART.top}H${right}V${CHART.height - CHART.bottom}H${left}Z`;
}

/**
 * @param {SVGSVGElement} picture
 * @param {HTMLElement} readout
 * @param {Plot} plot
 * @param {Scale} x
 * @param {Scale} y
 */
function addCursor(picture, readout, { stops, summary, onSweep }, x, y) {
  const sweep = picture.appendChild(svg("path", { class: "band" }));
  const cursor = picture.appendChild(svg("path", { class: "cursor" }));
  let current = -1;
  /** @type {{stop: number, x: number} | undefined} where a drag, or the first Enter, was */
  let anchor;

  /** @param {number} index */
  const moveTo = (index) => {
    current = Math.max(0, Math.min(index, stops.length - 1));
    const stop = stops[current];
    const across = stop.y === undefined ? "" : `M${CHART.left} ${y(stop.y)}H${x(stop.x)}`;
    cursor.setAttribute("d", `M${x(stop.x)} ${CHART.top}V${y(0)}${across}`);
    if (anchor) sweep.setAttribute("d", band(x(stops[anchor.stop].x), x(stop.x)));
    readout.textContent = stop.text;
  };
  const leave = () => {
    anchor = undefined;
    sweep.removeAttribute("d");
    cursor.removeAttribute("d");
    readout.textContent = summary;
  };
  /** @param {PointerEvent} event */
  const follow = (event) => {
    const box = picture.getBoundingClientRect();
    const distances = stops.map((stop) =>
      Math.hypot(box.x + x(stop.x) - event.x, stop.y === undefined ? 0 : box.y + y(stop.y) - event.y));
    moveTo(distances.indexOf(Math.min(...distances)));
  };
  const endSweep = () => anchor && onSweep?.(Math.min(anchor.stop, current), Math.max(anchor.stop, current));

  if (!stops.length) return;
  picture.addEventListener("pointermove", follow);
  picture.addEventListener("pointerdown", (event) => {
    follow(event);
    if (!onSweep || event.button) return;
    anchor = { stop: current, x: event.x };
    picture.setPointerCapture(event.pointerId);
  });
  picture.addEventListener("pointerup", (event) => {
    if (anchor && Math.abs(event.x - anchor.x) >= CHART.leastDrag) endSweep();
    anchor = undefined;
    sweep.removeAttribute("d");
  });
  picture.addEventListener("pointercancel", leave);
  picture.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && onSweep && current >= 0) {
      endSweep();
      anchor = { stop: current, x: 0 };
    }
    const stride = event.shiftKey ? 10 : 1;
    /** @type {Partial<Record<string, number>>} */
    const targets = { ArrowLeft: current - stride, ArrowRight: current + stride, Home: 0, End: stops.length };
    const target = targets[event.key];
    if (target === undefined || event.altKey) return;
    event.preventDefault();
    moveTo(target);
  });
  // A finger leaves as soon as it has tapped.
  picture.addEventListener("pointerleave", ({ pointerType }) => pointerType === "mouse" && leave());
  picture.addEventListener("blur", leave);
}

class Chart {
  /** @param {string} id of the card to draw in */
  constructor(id) {
    this.card = byId(id);
    /** @type {Plot | string} */
    this.content = "";
    onWidthChange(this.card, () => this.show(this.content));
  }

  /** @param {Plot | string} plot or why there is none */
  show(plot) {
    this.content = plot;
    if (typeof plot === "string") {
      this.card.replaceChildren(html("p", { class: "empty" }, plot));
      return;
    }
    const hadFocus = this.card.contains(document.activeElement);
    const readout = html("p", { class: "readout", role: "status" }, plot.summary);
    const picture = svg("svg", {
      height: CHART.height,
      tabindex: 0,
      role: "application",
      "aria-label": `${plot.title}. ${plot.summary} The left and right arrow keys read the values.` +
        (plot.onSweep ? " Enter marks each end of a stretch." : ""),
    });
    const heading = html("div", { class: "legend" }, html("strong", {}, plot.title), ...legend(plot.series));
    this.card.replaceChildren(heading, picture, readout);

    const x = scaleOf(plot.x, CHART.left, picture.clientWidth - CHART.right);
    const y = scaleOf(plot.y, CHART.height - CHART.bottom, CHART.top);
    picture.append(drawAxes(plot, x, y), ...plot.marks(x, y));
    if (plot.stretch) {
      const [left, right] = plot.stretch.map((at) => x(Math.min(at, plot.x.max)));
      picture.append(svg("path", { class: "band", d: band(left, right) }));
    }
    addCursor(picture, readout, plot, x, y);
    if (hadFocus) picture.focus({ preventScroll: true });
  }
}
