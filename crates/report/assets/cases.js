// Fills in a case's tables, samples and timelines when it is first opened.

/**
 * @typedef {import("./gpu-timeline.js").Stream} Stream
 * @typedef {import("./gpu-timeline.js").GpuTimeline} GpuTimeline
 * @typedef {{ caption: string, streams: Stream[] }} Call
 * @typedef {{ name: string, samples: number[], order: number[], block: number[], typical: Call | null, first: Call | null }} Side
 * @typedef {{ baseline: Side, candidate: Side }} Sides
 */

const SIDES = /** @type {const} */ (["baseline", "candidate"]);
const TIME_UNITS = /** @type {const} */ ([["s", 1e9], ["ms", 1e6], ["µs", 1e3]]);
/** In interquartile ranges, as for the record's count of outliers. */
const FENCE = 3;
const TONES = {
  accent: "a pass, timed by the GPU",
  error: "a pass of a build whose output is wrong",
  success: "a copy, timed by the GPU",
  warning: "timed by the host",
};
const PLOT = { top: 8, height: 144, gutter: 64 };

/** @param {number} ns */
function time(ns) {
  const [name, size] = TIME_UNITS.find(([, size]) => ns >= size) ?? ["ns", 1];
  return `${(ns / size).toPrecision(4)} ${name}`;
}

/**
 * @param {Element} parent
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
function draw(parent, tag, attributes) {
  const shape = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, String(value));
  return parent.appendChild(shape);
}

/** @param {Sides} sides */
function samplesChart(sides) {
  const points = SIDES.flatMap((side) => {
    const { samples, order, block } = sides[side];
    return samples.map((ns, index) => ({ side, ns, order: order[index] ?? index, block: block[index] }));
  }).sort((a, b) => a.order - b.order);
  if (points.length === 0) return [];

  // One stall would flatten all other samples, so the axis ends a little past each build's bulk.
  const bulks = SIDES.filter((side) => sides[side].samples.length > 0).map((side) => {
    const sorted = sides[side].samples.toSorted((a, b) => a - b);
    const [first = 0, third = 0] = [0.25, 0.75].map((share) => sorted[Math.floor(share * (sorted.length - 1))]);
    const reach = FENCE * Math.max(third - first, third / 1000);
    return sorted.filter((ns) => ns >= first - reach && ns <= third + reach);
  });
  const low = Math.min(...bulks.map((bulk) => bulk[0] ?? Infinity));
  const high = Math.max(...bulks.map((bulk) => bulk.at(-1) ?? -Infinity));
  const isOff = (/** @type {number} */ ns) => ns < low || ns > high;
  const share = (/** @type {number} */ ns) => (high > low ? (high - ns) / (high - low) : 0.5 + Math.sign(high - ns));
  const y = (/** @type {number} */ ns) => PLOT.top + PLOT.height * Math.max(-0.04, Math.min(share(ns), 1.04));
  const x = (/** @type {number} */ place) => `${(100 * place) / points.length}%`;

  const figure = document.createElement("figure");
  figure.className = "samples";
  figure.innerHTML = "<figcaption><h3>Samples in time order</h3></figcaption>";
  const sampled = SIDES.filter((side) => sides[side].samples.length > 0);
  const key = sampled.map((side) => `${side === "baseline" ? "○" : "●"} ${sides[side].name}`).join(", ");
  const legend = Object.assign(document.createElement("p"), { textContent: `${key}. Upright lines part the blocks, and level lines mark the times at the left.` });
  const off = points.filter(({ ns }) => isOff(ns)).length;
  if (off > 0) legend.append(` Red marks at the edge are off the scale: ${off} of ${points.length}.`);
  figure.firstElementChild?.append(legend);
  const frame = figure.appendChild(document.createElement("div"));
  frame.style.paddingLeft = `${PLOT.gutter}px`;
  const label = `${points.length} samples, from ${time(low)} to ${time(high)}`;
  const svg = draw(frame, "svg", { role: "img", "aria-label": label });
  for (const ns of new Set([low, (low + high) / 2, high])) {
    draw(svg, "line", { x1: 0, x2: "100%", y1: y(ns), y2: y(ns) });
    draw(svg, "text", { x: -6, y: y(ns) + 4, "text-anchor": "end" }).textContent = time(ns);
  }
  points.forEach(({ side, ns, block }, place) => {
    if (block !== points[place - 1]?.block) {
      draw(svg, "line", { x1: x(place), x2: x(place), y1: PLOT.top, y2: PLOT.top + PLOT.height });
    }
    const dot = draw(svg, "circle", { class: isOff(ns) ? `${side} off` : side, cx: x(place + 0.5), cy: y(ns), r: 2.5 });
    draw(dot, "title", {}).textContent = `${sides[side].name}, ${time(ns)}`;
  });
  return [figure];
}

/**
 * The first call is cold, so it is folded away wherever there is a typical one.
 * @param {Sides} sides
 */
function timelines(sides) {
  const typical = traces(sides, "typical", "A typical call");
  const first = traces(sides, "first", "The first call");
  if (first.length === 0) return typical;
  const cold = Object.assign(document.createElement("details"), { className: "first", open: typical.length === 0 });
  cold.appendChild(document.createElement("summary")).textContent = "The first call, with its upload and readback";
  const about = Object.assign(document.createElement("p"), {
    className: "quiet",
    textContent:
      "This is not the case's time. The call is cold and seen once. It uploads every input, times each pass by " +
      "itself and reads every output back, so it can take far longer than a timed call.",
  });
  cold.append(about, ...first);
  return [...typical, cold];
}

/**
 * One kind of call for each build that has it, on one scale.
 * @param {Sides} sides
 * @param {"typical" | "first"} kind
 * @param {string} title
 */
function traces(sides, kind, title) {
  const calls = SIDES.flatMap((side) => {
    const { name, [kind]: call } = sides[side];
    return call ? [{ heading: `${title}: ${name}`, ...call }] : [];
  });
  const events = calls.flatMap(({ streams }) => streams.flatMap((stream) => stream.events));
  const leastDuration = events.reduce((end, { start, duration }) => Math.max(end, start + duration), 0);
  return calls.map((call) => trace(call, leastDuration));
}

/**
 * One build's timeline. Its passes can be a few pixels wide, so each has a button below it too.
 * @param {Call & { heading: string }} call
 * @param {number} leastDuration
 */
function trace({ heading, caption, streams }, leastDuration) {
  const chart = /** @type {GpuTimeline} */ (document.createElement("gpu-timeline"));
  Object.assign(chart, { heading, legend: TONES, leastDuration, streams });
  const whole = Object.assign(document.createElement("div"), { className: "trace" });
  whole.append(chart);
  if (caption) whole.appendChild(document.createElement("p")).textContent = caption;
  for (const pass of streams.find(({ label }) => label === "compute")?.events ?? []) {
    const button = whole.appendChild(document.createElement("button"));
    button.textContent = `${pass.label}, ${time(1e6 * pass.duration)}`;
    button.addEventListener("click", () => chart.enlarge(pass));
  }
  return whole;
}

/** @param {EventTarget | null} details */
function fillIn(details) {
  if (!(details instanceof HTMLDetailsElement) || !details.dataset.charts) return;
  /** @type {Sides} */
  const sides = JSON.parse(details.dataset.charts);
  delete details.dataset.charts;
  // The report's own markup, in which users' text is already escaped.
  const dormant = details.querySelector("noscript");
  if (dormant) dormant.outerHTML = dormant.textContent ?? "";
  details.querySelector(".charts")?.append(...samplesChart(sides), ...timelines(sides));
}

/** @param {string} hash */
function openCase(hash) {
  const details = document.getElementById(hash.slice(1));
  if (!(details instanceof HTMLDetailsElement)) return;
  details.open = true;
  details.querySelector("summary")?.focus({ preventScroll: true });
}

// A toggle event does not bubble.
document.addEventListener("toggle", ({ target }) => fillIn(target), { capture: true });
// Following the same link a second time changes no hash.
document.addEventListener("click", ({ target }) => {
  if (target instanceof HTMLAnchorElement) openCase(target.hash);
});
addEventListener("hashchange", () => openCase(location.hash));
openCase(location.hash);
document.querySelectorAll("details[open]").forEach(fillIn);
