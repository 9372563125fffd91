import assert from "node:assert/strict";
import { join } from "node:path";
import { REPOSITORY } from "./browser.js";
import { box, near, pageTest, style } from "./harness.js";

/** @typedef {import("./harness.js").Page} Page */

const STREAMS = [
  { label: "sync", events: [] },
  {
    label: "compute",
    events: [
      { label: "blur", start: 1, duration: 1, tone: "accent" },
      { label: "blip", start: 3, duration: 0.0001, tone: "error" },
    ],
  },
  {
    label: "copy",
    events: [
      { label: "upload", start: 0, duration: 1, tone: "warning" },
      { label: "readback", start: 3.5, duration: 0.5, tone: "success" },
    ],
  },
];

/** @param {Page} page @param {object} properties */
function set(page, properties) {
  return page.locator("gpu-timeline").evaluate((chart, values) => void Object.assign(chart, values), properties);
}

/** @param {Page} page @returns {Promise<number>} */
function currentTime(page) {
  return page.locator("gpu-timeline").evaluate((chart) => Reflect.get(chart, "currentTime"));
}

/**
 * Runs on a blank page, with the streams set before the element is defined.
 * @param {string} name
 * @param {(page: Page) => Promise<void>} body
 * @param {import("playwright-core").BrowserContextOptions} options
 */
function timelineTest(name, body, options = {}) {
  pageTest(name, { url: "about:blank", ...options }, async (page) => {
    await page.setContent("<gpu-timeline></gpu-timeline>");
    await set(page, { streams: STREAMS });
    await page.addScriptTag({ path: join(REPOSITORY, "crates/report/assets/gpu-timeline.js"), type: "module" });
    await page.locator(".lane").first().waitFor();
    await body(page);
  });
}

/** Replaces the blocks, and reads their animations before any can end. @param {Page} page */
function entries(page) {
  return page.locator("gpu-timeline").evaluate((chart, streams) => {
    Object.assign(chart, { streams });
    const blocks = [...(chart.shadowRoot?.querySelectorAll(".block") ?? [])];
    const animated = blocks.flatMap((block) =>
      block.getAnimations().map(({ effect }) => ({
        left: block.getBoundingClientRect().left,
        end: Number(effect?.getComputedTiming().endTime),
      })),
    );
    return animated.sort((a, b) => a.left - b.left).map(({ end }) => end);
  }, STREAMS);
}

timelineTest("each stream has a labelled lane in the order given, even an empty one", async (page) => {
  const labels = page.locator(".gutter div");
  assert.deepEqual(await labels.allTextContents(), ["sync", "compute", "copy"]);
  for (const row of [0, 1, 2]) {
    const [label, lane] = [await box(labels.nth(row)), await box(page.locator(".lane").nth(row))];
    near(label.y, lane.y);
    assert.ok(lane.height > 0 && label.right <= lane.x);
  }
});

timelineTest("blocks stand by start and duration, at least 2 px wide", async (page) => {
  await set(page, { unitsPerMs: 500 });
  const [lane, blur] = [await box(page.locator(".lane").first()), await box(page.getByTitle("blur"))];
  near(blur.x - lane.x, 500);
  near(blur.width, 500);
  assert.equal((await box(page.getByTitle("blip"))).width, 2);
});

timelineTest("a block too narrow for its label has the label beside it", async (page) => {
  const [block, label] = [await box(page.getByTitle("blip")), await box(page.getByText("blip", { exact: true }))];
  near(label.x, block.right);
  assert.ok(label.width > 15);
});

timelineTest("a short trace fills the chart, which is at least 320 px wide", async (page) => {
  await set(page, { unitsPerMs: 1 });
  near((await box(page.getByTitle("readback"))).right, (await box(page.locator(".view"))).right);
  await page.setViewportSize({ width: 200, height: 400 });
  assert.equal((await box(page.locator("figure"))).width, 320);
});

timelineTest("zooming in reaches single microseconds", async (page) => {
  const zoomIn = page.getByRole("button", { name: "Zoom in" });
  while (await zoomIn.isEnabled()) await zoomIn.click();
  assert.deepEqual((await page.locator(".ticks span").allTextContents()).slice(0, 3), ["0 µs", "1 µs", "2 µs"]);
  near((await box(page.getByTitle("blip"))).width, 10);
  assert.ok((await page.locator(".ticks span").count()) < 20);
});

timelineTest("tones take the page's variables, and differ in more than colour", async (page) => {
  await page.addStyleTag({ content: ":root { --warning: rgb(1, 2, 3); }" });
  assert.equal(await style(page.getByTitle("upload"), "border-top-color"), "rgb(1, 2, 3)");
  const shapes = await page.locator(".block").evaluateAll((blocks) =>
    blocks.map((block) => {
      const { borderStyle, borderRadius, backgroundImage } = getComputedStyle(block);
      return `${borderStyle} ${borderRadius} ${backgroundImage === "none"}`;
    }),
  );
  assert.equal(new Set(shapes).size, 4);
});

timelineTest("the dashed cursor follows currentTime, inside the trace only", async (page) => {
  const cursor = page.locator(".cursor");
  await set(page, { currentTime: 1 });
  near((await box(cursor)).x, (await box(page.getByTitle("blur"))).x);
  assert.equal(await style(cursor, "border-left-style"), "dashed");
  for (const [time, drawn] of [[-0.1, false], [0, true], [4, true], [4.1, false]]) {
    await set(page, { currentTime: time });
    assert.equal(await cursor.isVisible(), drawn, `at ${time}`);
  }
});

timelineTest("the cursor follows the pointer", async (page) => {
  await page.getByTitle("blur").hover();
  near(await currentTime(page), 1.5, 0.01);
});

timelineTest("the arrow keys move the cursor by steps and from block to block", async (page) => {
  const press = async (/** @type {string} */ key) => {
    await page.getByRole("slider").press(key);
    return currentTime(page);
  };
  assert.ok((await press("ArrowRight")) > 0);
  assert.equal(await press("ArrowLeft"), 0);
  assert.equal(await press("ArrowLeft"), 0);
  assert.equal(await press("ArrowDown"), 1);
  assert.equal(await press("End"), 4);
  assert.equal(await press("ArrowUp"), 3.5);
});

timelineTest("play runs the cursor to the end, and pause holds it", async (page) => {
  await page.clock.install({ time: 0 });
  await page.clock.pauseAt(60_000);
  await page.getByRole("button", { name: "Play" }).click();
  await page.clock.runFor(1000);
  await page.getByRole("button", { name: "Pause" }).click();
  await page.clock.runFor(1000);
  near(await currentTime(page), 1, 0.05);
  await page.getByRole("button", { name: "Play" }).click();
  await page.clock.runFor(4000);
  assert.equal(await currentTime(page), 4);
  assert.ok(await page.getByRole("button", { name: "Play" }).isVisible());
});

timelineTest("it is a figure with a heading and a polite summary", async (page) => {
  await set(page, { heading: "One frame", currentTime: 1.5 });
  const figure = page.getByRole("figure", { name: "One frame" });
  assert.equal(await figure.getByRole("heading").textContent(), "One frame");
  assert.equal(
    await figure.locator("[aria-live=polite]").textContent(),
    "Streams: sync, compute, copy. 4 events over 4 ms. Cursor at 1.5 ms; blur, 1 ms.",
  );
});

timelineTest("an empty trace has no cursor and no ticks", async (page) => {
  await set(page, { streams: [] });
  assert.equal(await page.locator(".cursor:visible, .ticks span").count(), 0);
});

timelineTest("blocks enter from left to right within a quarter of a second", async (page) => {
  const ends = await entries(page);
  assert.equal(new Set(ends).size, 4);
  assert.deepEqual(ends, ends.toSorted((a, b) => a - b));
  assert.ok(Math.max(...ends) <= 250);
}, { reducedMotion: "no-preference" });

timelineTest("with reduced motion the first paint is final", async (page) => {
  assert.deepEqual(await entries(page), []);
});

timelineTest("a clicked block is enlarged by a button that the pointer has to travel to", async (page) => {
  const [blip, button] = [await box(page.getByTitle("blip")), await box(page.getByRole("button", { name: "Zoom in" }))];
  await page.mouse.click(blip.x + 1, blip.y + 5);
  await page.mouse.move(button.x + 10, button.y + 10, { steps: 25 });
  await page.mouse.click(button.x + 10, button.y + 10);
  const [enlarged, view] = [await box(page.getByTitle("blip")), await box(page.locator(".view"))];
  near(enlarged.width, 10);
  near(enlarged.x + 5, view.x + view.width / 2, 2);
});

timelineTest("dragging pans", async (page) => {
  await set(page, { unitsPerMs: 1000 });
  const before = await box(page.getByTitle("blur"));
  await page.mouse.move(900, before.y + 5);
  await page.mouse.down();
  await page.mouse.move(600, before.y + 5, { steps: 10 });
  await page.mouse.up();
  near((await box(page.getByTitle("blur"))).x, before.x - 300);
});

timelineTest("a drag neither pins the cursor nor chooses the block that it began on", async (page) => {
  await set(page, { unitsPerMs: 1000 });
  const [upload, blur] = [await box(page.getByTitle("upload")), await box(page.getByTitle("blur"))];
  await page.mouse.click(upload.x + 800, upload.y + 5);
  await page.mouse.move(blur.x + 100, blur.y + 5);
  await page.mouse.down();
  await page.mouse.move(blur.x - 200, blur.y + 5, { steps: 10 });
  await page.mouse.up();
  await page.mouse.move(blur.x - 200, blur.y + 300, { steps: 5 });
  near(await currentTime(page), 0.8, 0.01);
  await page.getByRole("button", { name: "Zoom in" }).click();
  near(await currentTime(page), 0.5, 0.01);
});

timelineTest("the legend has the tones that the trace uses", async (page) => {
  await set(page, { legend: { accent: "a pass", error: "wrong" }, streams: [{ label: "a", events: [{ label: "b", start: 0, duration: 1 }] }] });
  assert.deepEqual(await page.locator(".legend li").allTextContents(), ["a pass"]);
});

timelineTest("a least duration sets the scale", async (page) => {
  const before = await box(page.getByTitle("blur"));
  await set(page, { leastDuration: 8 });
  near((await box(page.getByTitle("blur"))).width, before.width / 2);
});
