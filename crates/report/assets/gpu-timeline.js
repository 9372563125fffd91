// <gpu-timeline>: spans of GPU work, one row for each stream. It depends on nothing else.
// All times are in milliseconds.

/**
 * @typedef {"accent" | "warning" | "success" | "error"} Tone
 * @typedef {{ label: string, start: number, duration: number, tone?: Tone }} Span
 * @typedef {{ label: string, events: Span[] }} Stream
 */

const MAX_UNITS_PER_MS = 100_000;
// Browsers cannot lay out a box much wider than this.
const MAX_WIDTH = 15_000_000;
const MIN_BLOCK_WIDTH = 2;
const TICK_SPACING = 80;
const KEY_STEP = 8;
const MIN_LABEL_WIDTH = 56;
const LETTER_WIDTH = 7;
// How far the pointer may miss a block, or stray during a click.
const SLOP = 5;
const PLAY_MS = 4000;
// The last block starts this late and takes 100 ms.
const ENTRY_SPREAD_MS = 140;

const TEMPLATE = `<style>
  :host { display: block; min-width: 320px; }
  * { box-sizing: border-box; }
  figure { margin: 0; color: var(--text, CanvasText); }
  figcaption { display: flex; align-items: center; gap: 4px; margin-bottom: 4px; }
  h3 { flex: 1; margin: 0; overflow-wrap: anywhere; font-size: 1em; }
  button { min-width: 28px; height: 28px; border: 1px solid var(--line, gray); border-radius: 4px;
    background: none; color: inherit; font: inherit; cursor: pointer; }
  button[aria-disabled="true"] { opacity: 0.4; cursor: default; }
  .play { width: 56px; }
  .chart { display: flex; font-size: 12px; }
  .gutter { flex: none; max-width: 30%; padding: 20px 8px 0 0; }
  .gutter div, .lane { height: 26px; margin-bottom: 2px; line-height: 26px; }
  .gutter div, .block span { display: block; overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
  .view { flex: 1; min-width: 0; overflow-x: auto; user-select: none; }
  .canvas { position: relative; overflow: hidden; }
  .ticks { position: relative; height: 20px; color: var(--muted, GrayText); }
  .ticks span { position: absolute; padding-left: 3px; border-left: 1px solid var(--line, gray); white-space: nowrap; }
  .lane { position: relative; background: color-mix(in srgb, var(--line, gray) 35%, transparent); }
  .block, .swatch { --fill: color-mix(in srgb, var(--tone) 28%, var(--surface, Canvas));
    border: 1px solid var(--tone); background: var(--fill); }
  .block { position: absolute; inset-block: 2px; line-height: 20px; text-indent: 4px; }
  /* A block too narrow for its label has it alongside, as far as the next block. */
  .block.beside span { position: absolute; left: 100%; max-width: calc(var(--gap) * var(--scale) * 1px); }
  .block.crowded span { display: none; }
  .accent { --tone: var(--accent, #3574d9); }
  .success { --tone: var(--success, #23874b); border-radius: 8px; }
  .warning { --tone: var(--warning, #a86f0a); border-style: dashed; }
  .error { --tone: var(--error, #d13b42);
    background: repeating-linear-gradient(45deg, var(--fill) 0 4px, var(--surface, Canvas) 4px 8px); }
  .legend { display: flex; flex-wrap: wrap; gap: 0 14px; margin: 2px 0 0; padding: 0; list-style: none;
    color: var(--muted, GrayText); font-size: 12px; }
  .swatch { display: inline-block; width: 20px; height: 12px; margin-right: 4px; vertical-align: -2px; }
  .cursor { position: absolute; inset-block: 0; border-left: 1px dashed; pointer-events: none; }
  .keys { margin: 0; color: var(--muted, GrayText); font-size: 12px; }
  .summary { min-height: 2.9em; margin: 2px 0 0; color: var(--muted, GrayText); font-size: 12px; }
  @media (prefers-reduced-motion: no-preference) {
    .block { animation: enter 100ms ease-out backwards; }
  }
  @keyframes enter { from { clip-path: inset(0 100% 0 0); } to { clip-path: inset(0); } }
</style>
<figure aria-labelledby="heading">
  <figcaption>
    <h3 id="heading">GPU timeline</h3>
    <button type="button" class="play">Play</button>
    <button type="button" class="out" aria-label="Zoom out">−</button>
    <button type="button" class="in" aria-label="Zoom in">+</button>
  </figcaption>
  <div class="chart">
    <div class="gutter"></div>
    <div class="view" tabindex="0" role="slider" aria-label="Cursor" aria-valuemin="0">
      <div class="canvas"><div class="ticks"></div><div class="lanes"></div><div class="cursor"></div></div>
    </div>
  </div>
  <ul class="legend"></ul>
  <p class="summary" aria-live="polite" aria-atomic="true"></p>
  <p class="keys">The dashed line is the cursor. Click a block and press + to enlarge it. Drag to pan. Keys: ← → move, ↑ ↓ go to the next block, + − zoom.</p>
</figure>`;

/** @param {number} ms */
function format(ms, digits = 4) {
  const [value, unit] = Math.abs(ms) >= 1 ? [ms, "ms"] : [ms * 1000, "µs"];
  return `${Number(value.toPrecision(digits))} ${unit}`;
}

/** @param {string} tag @param {string} className */
function create(tag, className, textContent = "") {
  return Object.assign(document.createElement(tag), { className, textContent });
}

export class GpuTimeline extends HTMLElement {
  #root = this.attachShadow({ mode: "open" });
  #resizes = new ResizeObserver(() => this.#layOut());
  /** @type {Stream[]} */
  #streams = [];
  #duration = 0;
  #currentTime = 0;
  #unitsPerMs = 0;
  /** The scale in force: the one asked for, or more where the trace would not fill the chart. */
  #scale = 1;
  #frame = 0;
  #leastDuration = 0;
  /** Where a click or a key put the cursor. It returns there when the pointer leaves. @type {number | undefined} */
  #pinned;
  /** The block that was clicked, until the next zoom. @type {Span | undefined} */
  #chosen;
  /** @type {Map<HTMLElement, Span>} */
  #blocks = new Map();
  /** @type {Partial<Record<Tone, string>>} */
  #legend = {};
  /** A press of the pointer, which is a click until it has moved. @type {{ x: number, scrollLeft: number, isDrag: boolean } | undefined} */
  #grip;

  constructor() {
    super();
    this.#root.innerHTML = TEMPLATE;
    const view = this.#part("view");
    const follow = (/** @type {PointerEvent} */ { clientX }) => {
      if (!this.#frame) this.#seek((clientX - this.#part("canvas").getBoundingClientRect().left) / this.#scale);
    };
    view.addEventListener("pointermove", (event) => {
      const grip = event.buttons ? this.#grip : undefined;
      if (!grip) return follow(event);
      grip.isDrag ||= Math.abs(event.clientX - grip.x) > SLOP;
      if (grip.isDrag) view.scrollLeft = grip.scrollLeft - (event.clientX - grip.x);
    });
    this.#part("canvas").addEventListener("pointerdown", (event) => {
      this.#grip = { x: event.clientX, scrollLeft: view.scrollLeft, isDrag: false };
      view.setPointerCapture(event.pointerId);
    });
    view.addEventListener("pointerup", (event) => {
      if (this.#grip && !this.#grip.isDrag) {
        follow(event);
        this.#pinned = this.#currentTime;
        this.#chosen = this.#spanAt(event);
      }
      this.#grip = undefined;
    });
    view.addEventListener("pointerleave", () => {
      this.#grip = undefined;
      if (!this.#frame && this.#pinned !== undefined) this.currentTime = this.#pinned;
    });
    view.addEventListener("keydown", (event) => this.#press(event));
    view.addEventListener("scroll", () => this.#drawTicks());
    this.#part("play").addEventListener("click", () => (this.#frame ? this.#pause() : this.#play()));
    this.#part("in").addEventListener("click", () => this.#zoom(2));
    this.#part("out").addEventListener("click", () => this.#zoom(0.5));
  }

  connectedCallback() {
    // A property set before the element was defined hides its accessor.
    for (const name of ["heading", "legend", "leastDuration", "streams", "unitsPerMs", "currentTime"]) {
      const early = Object.getOwnPropertyDescriptor(this, name);
      if (early && Reflect.deleteProperty(this, name)) Reflect.set(this, name, early.value);
    }
    this.#resizes.observe(this);
    this.#layOut();
  }

  disconnectedCallback() {
    this.#resizes.disconnect();
    this.#pause();
  }

  get heading() { return this.#root.querySelector("h3")?.textContent ?? ""; }

  set heading(text) { this.#root.querySelector("h3")?.replaceChildren(text); }

  /** What each tone stands for. Those that the trace uses are shown below it. */
  get legend() { return this.#legend; }

  set legend(meanings) {
    this.#legend = meanings;
    this.#drawLegend();
  }

  get streams() { return this.#streams; }

  set streams(streams) {
    this.#streams = streams;
    this.#duration = this.#spans().reduce((end, span) => Math.max(end, span.start + span.duration), this.#leastDuration);
    this.#blocks.clear();
    this.#chosen = undefined;
    this.#part("gutter").replaceChildren(...streams.map(({ label }) => create("div", "", label)));
    this.#part("lanes").replaceChildren(...streams.map((stream) => this.#lane(stream)));
    this.#drawLegend();
    this.#layOut();
  }

  /** The axis reaches at least this far, so that several timelines can share a scale. */
  get leastDuration() { return this.#leastDuration; }

  set leastDuration(ms) {
    this.#leastDuration = ms;
    this.streams = [...this.#streams];
  }

  get currentTime() { return this.#currentTime; }

  set currentTime(ms) {
    this.#currentTime = ms;
    this.#drawCursor();
  }

  /** CSS pixels for each millisecond. */
  get unitsPerMs() { return this.#unitsPerMs; }

  set unitsPerMs(units) {
    this.#unitsPerMs = units;
    this.#layOut();
  }

  /** Zooms in until a span takes a third of the view, and puts the cursor on it. @param {Span} span */
  enlarge(span) {
    this.#pause();
    this.currentTime = this.#pinned = span.start + span.duration / 2;
    this.#rescale(span.duration > 0 ? this.#part("view").clientWidth / 3 / span.duration : Infinity);
  }

  /** The block under the pointer, or else one that it just misses. @param {PointerEvent} event */
  #spanAt({ clientX, clientY }) {
    const misses = [...this.#blocks].map(([block, span]) => {
      const { left, right, top, bottom } = block.getBoundingClientRect();
      return { span, by: Math.max(left - clientX, clientX - right, top - clientY, clientY - bottom, 0) };
    });
    return misses.filter(({ by }) => by <= SLOP).sort((a, b) => a.by - b.by)[0]?.span;
  }

  /** @param {string} name */
  #part(name) { return /** @type {HTMLElement} */ (this.#root.querySelector(`.${name}`)); }

  #spans() { return this.#streams.flatMap(({ events }) => events); }

  /** @param {Stream} stream */
  #lane({ events }) {
    const lane = create("div", "lane");
    const spans = [...events].sort((a, b) => a.start - b.start);
    for (const [index, { label, start, duration, tone = "accent" }] of spans.entries()) {
      const block = lane.appendChild(create("div", `block ${tone}`));
      this.#blocks.set(block, { label, start, duration });
      block.append(create("span", "", label));
      block.style.setProperty("--gap", String((spans[index + 1]?.start ?? this.#duration) - start - duration));
      const [from, length] = [start / (this.#duration || 1), duration / (this.#duration || 1)];
      block.title = `${label}: ${format(duration)} from ${format(start)}`;
      block.style.left = `min(${100 * from}%, 100% - ${MIN_BLOCK_WIDTH}px)`;
      block.style.width = `max(${100 * length}%, ${MIN_BLOCK_WIDTH}px)`;
      block.style.animationDelay = `${ENTRY_SPREAD_MS * from}ms`;
    }
    return lane;
  }

  #drawLegend() {
    const used = new Set(this.#spans().map(({ tone = "accent" }) => String(tone)));
    const items = Object.entries(this.#legend).filter(([tone]) => used.has(tone)).map(([tone, meaning]) => {
      const item = document.createElement("li");
      item.append(create("i", `swatch ${tone}`), meaning);
      return item;
    });
    this.#part("legend").replaceChildren(...items);
  }

  #layOut() {
    const duration = this.#duration || 1;
    const least = (this.#part("view").clientWidth || 1) / duration;
    const most = Math.min(MAX_UNITS_PER_MS, MAX_WIDTH / duration);
    this.#scale = Math.max(least, Math.min(this.#unitsPerMs || 0, most));
    this.#part("canvas").style.width = this.#scale > least ? `${this.#scale * duration}px` : "100%";
    this.#part("canvas").style.setProperty("--scale", String(this.#scale));
    for (const [block, span] of this.#blocks) {
      const [width, gap] = [span.duration * this.#scale, Number(block.style.getPropertyValue("--gap")) * this.#scale];
      const needed = LETTER_WIDTH * (span.label.length + 1);
      block.classList.toggle("beside", width < needed && gap > width);
      block.classList.toggle("crowded", Math.max(width, gap) < Math.min(needed, MIN_LABEL_WIDTH));
    }
    this.#part("out").ariaDisabled = String(this.#scale <= least);
    this.#part("in").ariaDisabled = String(this.#scale >= most);
    this.#drawTicks();
    this.#drawCursor();
  }

  /** Only those in view: a zoomed trace has room for a hundred thousand. */
  #drawTicks() {
    const { scrollLeft, clientWidth } = this.#part("view");
    const least = TICK_SPACING / this.#scale;
    const decade = 10 ** Math.floor(Math.log10(least));
    const step = decade * ([1, 2, 5].find((multiple) => multiple * decade >= least) ?? 10);
    const first = Math.floor(scrollLeft / this.#scale / step);
    const length = this.#duration > 0 ? Math.ceil(clientWidth / this.#scale / step) + 1 : 0;
    const times = Array.from({ length }, (_, index) => (first + index) * step);
    const ticks = times.filter((ms) => ms + least / 2 <= this.#duration).map((ms) => {
      const tick = create("span", "", format(ms, 9));
      tick.style.left = `${ms * this.#scale}px`;
      return tick;
    });
    this.#part("ticks").replaceChildren(...ticks);
  }

  #drawCursor() {
    const now = this.#currentTime;
    const inside = this.#duration > 0 && now >= 0 && now <= this.#duration;
    const cursor = this.#part("cursor");
    cursor.hidden = !inside;
    cursor.style.left = `min(${(100 * now) / (this.#duration || 1)}%, 100% - 1px)`;

    const spans = this.#spans();
    const under = spans.filter(({ start, duration }) => start <= now && now <= start + duration);
    const names = under.map(({ label, duration }) => `; ${label}, ${format(duration)}`).join("");
    const position = inside ? `Cursor at ${format(now, 6)}${names}.` : "Cursor outside the trace.";
    const view = this.#part("view");
    view.ariaValueMax = String(this.#duration);
    view.ariaValueNow = String(inside ? now : 0);
    view.ariaValueText = position;
    const streams = this.#streams.map(({ label }) => label).join(", ") || "none";
    const events = `${spans.length} ${spans.length === 1 ? "event" : "events"}`;
    const end = spans.reduce((latest, { start, duration }) => Math.max(latest, start + duration), 0);
    const text = `Streams: ${streams}. ${events} over ${format(end)}. ${position}`;
    // A live region is read out again whenever it is written to.
    if (this.#part("summary").textContent !== text) this.#part("summary").textContent = text;
  }

  /** Moves the cursor within the trace, and keeps it in view. @param {number} ms */
  #seek(ms) {
    this.currentTime = Math.max(0, Math.min(ms, this.#duration));
    const view = this.#part("view");
    const x = this.#currentTime * this.#scale;
    if (x < view.scrollLeft - 1 || x > view.scrollLeft + view.clientWidth + 1) view.scrollLeft = x - view.clientWidth / 2;
  }

  /** @param {number} factor */
  #zoom(factor) {
    const least = this.#scale * factor;
    if (this.#chosen && factor > 1) this.enlarge(this.#chosen);
    this.#rescale(factor > 1 ? Math.max(least, this.#scale) : least);
  }

  /** Around the cursor. @param {number} unitsPerMs */
  #rescale(unitsPerMs) {
    const view = this.#part("view");
    this.#chosen = undefined;
    this.unitsPerMs = Math.min(unitsPerMs, MAX_UNITS_PER_MS);
    view.scrollLeft = this.#currentTime * this.#scale - view.clientWidth / 2;
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const now = this.#currentTime;
    const step = (KEY_STEP * (event.shiftKey ? 10 : 1)) / this.#scale;
    const starts = this.#spans().map(({ start }) => start).sort((a, b) => a - b);
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      ArrowLeft: () => this.#seek(now - step),
      ArrowRight: () => this.#seek(now + step),
      ArrowUp: () => this.#seek(starts.findLast((start) => start < now) ?? 0),
      ArrowDown: () => this.#seek(starts.find((start) => start > now) ?? this.#duration),
      Home: () => this.#seek(0),
      End: () => this.#seek(this.#duration),
      "+": () => this.#zoom(2),
      "=": () => this.#zoom(2),
      "-": () => this.#zoom(0.5),
    };
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    this.#pause();
    action();
    this.#pinned = this.#currentTime;
    if (!"+=-".includes(event.key)) this.#chosen = undefined;
  }

  #play() {
    const from = this.#currentTime > 0 && this.#currentTime < this.#duration ? this.#currentTime : 0;
    const began = performance.now();
    const advance = () => {
      this.#seek(from + (this.#duration * (performance.now() - began)) / PLAY_MS);
      if (this.#currentTime >= this.#duration) this.#pause();
      else this.#frame = requestAnimationFrame(advance);
    };
    this.#part("play").textContent = "Pause";
    // A screen reader then waits for the cursor to rest.
    this.#part("summary").ariaBusy = "true";
    advance();
  }

  #pause() {
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    this.#part("play").textContent = "Play";
    this.#part("summary").ariaBusy = "false";
  }
}

if (!customElements.get("gpu-timeline")) customElements.define("gpu-timeline", GpuTimeline);
