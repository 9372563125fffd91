// Fills in a case's tables, samples and timelines when it is first opened.

/**
 * @typedef {import("./gpu-timeline.js").Stream} Stream
 * @typedef {import("./gpu-timeline.js").GpuTimeline} GpuTimeline
 * @typedef {{ name: string, gpu: number | null, samples: number[], order: number[], block: number[], streams: Stream[] }} Side
 * @typedef {{ baseline: Side, candidate: Side }} Sides
 */

const SIDES = /** @type {const} */ (["baseline", "candidate"]);
const TIME_UNITS = /** @type {const} */ ([["s", 1e9], ["ms", 1e6], ["µs", 1e3]]);
/** In interquartile ranges, as for the record's count of outliers. */
const FENCE = 3;
const MOST_PASSES = 16;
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
  const legend = Object.assign(document.createElement("p"), { textContent: `${key}. Upright lines part the blocks.` });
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

/** @param {Sides} sides */
function timelines(sides) {
  const traced = SIDES.filter((side) => sides[side].streams.some(({ events }) => events.length > 0));
  if (traced.length === 0) return [];
  const events = traced.flatMap((side) => sides[side].streams.flatMap((stream) => stream.events));
  const leastDuration = events.reduce((end, { start, duration }) => Math.max(end, start + duration), 0);
  const about = Object.assign(document.createElement("p"), {
    className: "quiet",
    textContent:
      "A traced call is seen once, apart from the samples. It uploads every input, times each pass by itself and " +
      "reads every output back, so it can take far longer than a timed call. " +
      "Square blocks are passes, round ones copies, and dashed ones were timed by the host.",
  });
  return [about, ...traced.map((side) => trace(sides[side], leastDuration))];
}

/**
 * One build's timeline. Its passes can be a few pixels wide, so each has a button below it too.
 * @param {Side} side
 * @param {number} leastDuration
 */
function trace({ name, gpu, streams }, leastDuration) {
  const chart = /** @type {GpuTimeline} */ (document.createElement("gpu-timeline"));
  Object.assign(chart, { heading: `One traced call: ${name}`, leastDuration, streams });
  const whole = Object.assign(document.createElement("div"), { className: "trace" });
  whole.append(chart);
  const passes = streams.find(({ label }) => label === "compute")?.events ?? [];
  if (passes.length === 0) return whole;

  const total = time(1e6 * passes.reduce((sum, { duration }) => sum + duration, 0));
  const table = gpu === null ? "" : ` That is what to hold against the table's GPU time, ${time(gpu)}.`;
  whole.appendChild(document.createElement("p")).textContent = `The passes took ${total} of this call.${table}`;
  for (const pass of passes.slice(0, MOST_PASSES)) {
    const button = whole.appendChild(document.createElement("button"));
    button.textContent = `${pass.label}, ${time(1e6 * pass.duration)}`;
    button.addEventListener("click", () => chart.enlarge(pass));
  }
  if (passes.length > MOST_PASSES) whole.append(`and ${passes.length - MOST_PASSES} more`);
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
