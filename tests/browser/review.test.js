// The steps that a reviewer takes through a report, with a pointer that travels.

import assert from "node:assert/strict";
import { testPage } from "./browser.js";
import { box, near, pageTest, style } from "./harness.js";

/** @typedef {import("./harness.js").Page} Page */

const traced = { url: `${testPage("traced")}#case-0` };

/** @param {Page} page */
async function firstTimeline(page) {
  const chart = page.locator("gpu-timeline").first();
  await chart.evaluate((element) => element.scrollIntoView({ block: "center" }));
  return chart;
}

/** @param {Page} page @param {number} x @param {number} y */
async function travelAndClick(page, x, y) {
  await page.mouse.move(x, y, { steps: 20 });
  await page.mouse.down();
  await page.mouse.up();
}

/** @param {import("./harness.js").Locator} chart @param {string} pass */
async function assertEnlarged(chart, pass) {
  const [block, view] = [await box(chart.getByTitle(pass)), await box(chart.locator(".view"))];
  near(block.width, view.width / 3, 2);
  near(block.x + block.width / 2, view.x + view.width / 2, 2);
  assert.ok(await chart.getByTitle(pass).locator("span").evaluate((it) => it.clientWidth >= it.scrollWidth && it.clientWidth > 0));
}

pageTest("a pass that a click just misses is enlarged by +, however the pointer gets there", traced, async (page) => {
  const chart = await firstTimeline(page);
  const [pass, view] = [await box(chart.getByTitle("clear.wgsl")), await box(chart.locator(".view"))];
  const button = await box(chart.getByRole("button", { name: "Zoom in" }));
  await travelAndClick(page, pass.x - 3, pass.y + 10);
  await page.mouse.move(view.x + 40, view.y + 60, { steps: 20 });
  await travelAndClick(page, button.x + 10, button.y + 10);
  await assertEnlarged(chart, "clear.wgsl");
});

pageTest("passes too narrow to read are named below the timeline, and each name leads to its pass", traced, async (page) => {
  const chart = await firstTimeline(page);
  assert.equal(await chart.locator(".accent span:visible").count(), 0);
  const names = page.locator(".trace").first().locator(":scope > button");
  assert.deepEqual(await names.allTextContents(), ["clear", "insert", "lookup"].map((it) => `${it}.wgsl, 5.000 µs`));
  const button = await box(names.nth(1));
  await travelAndClick(page, button.x + 10, button.y + 10);
  await assertEnlarged(chart, "insert.wgsl");
});

pageTest("a drag goes on when the pointer strays from the timeline", traced, async (page) => {
  const chart = await firstTimeline(page);
  await chart.evaluate((element) => void Object.assign(element, { unitsPerMs: 1000 }));
  const before = await box(chart.getByTitle("upload"));
  await page.mouse.move(900, before.y + 5);
  await page.mouse.down();
  await page.mouse.move(600, before.y + 150, { steps: 15 });
  await page.mouse.up();
  near((await box(chart.getByTitle("upload"))).x, before.x - 300);
});

pageTest("a first call says that it is not the case's time, and both builds share a scale", traced, async (page) => {
  assert.ok(await page.locator("#case-0").getByText("This is not the case's time").isVisible());
  assert.equal(await page.locator("#case-0").getByText("A typical call").count(), 0);
  const uploads = page.getByTitle("upload");
  near((await box(uploads.last())).width / (await box(uploads.first())).width, 6 / 11, 0.01);
});

for (const [index, clock] of /** @type {const} */ ([[1, "GPU"], [2, "host"]])) {
  pageTest(`a timeline is a typical call that adds up to the median ${clock} time`, { url: `${testPage("traced")}#case-${index}` }, async (page) => {
    const traces = page.locator(".charts > .trace");
    await traces.first().waitFor();
    assert.equal(await page.locator("gpu-timeline:visible").count(), 2);
    const above = (await page.locator(".inside dt:text-is('median call') + dd").textContent())?.split(" → ") ?? [];
    const table = await page.getByRole("row", { name: new RegExp(`^${clock}`) }).locator("td").allTextContents();
    assert.deepEqual(table.map((text) => text.split(" (")[0]), above);
    for (const [side, median] of above.entries()) {
      const trace = traces.nth(side);
      assert.ok(await trace.getByText(`In all ${median}, the median ${clock} time.`).isVisible());
      const drawn = (await trace.locator(".summary").textContent())?.match(/over ([\d.]+) µs/)?.[1];
      near(Number(drawn), parseFloat(median), 0.1);
    }
  });
}

pageTest("passes of one name are numbered, and each has its share of the call", { url: `${testPage("traced")}#case-1` }, async (page) => {
  const trace = page.locator(".charts > .trace").first();
  await trace.waitFor();
  assert.deepEqual(await trace.locator(".block").allTextContents(), ["1. blur.wgsl", "2. blur.wgsl", "3. tone.wgsl"]);
  const buttons = await trace.locator(":scope > button").allTextContents();
  assert.deepEqual(buttons.map((text) => Math.round(parseFloat(text.split(", ")[1] ?? ""))), [25, 50, 25]);
});

for (const viewport of [{ width: 1280, height: 720 }, { width: 390, height: 800 }]) {
  pageTest(`many changes leave a sweep's winner on the first screen at ${viewport.width} px`, { url: testPage("crowded"), viewport }, async (page) => {
    assert.ok((await box(page.getByText("TILE=16 wins").first())).bottom < viewport.height);
    assert.ok((await box(page.locator(".sweep ol i").first())).bottom < viewport.height);
  });
}

pageTest("a wrong output comes first, with its whole message and its difference image", { url: testPage("pictured") }, async (page) => {
  const fault = page.locator("#results .faulty li");
  assert.match((await fault.locator("span").textContent()) ?? "", /^candidate: (a long message, ){12}the end$/);
  assert.equal(await style(fault, "border-left-color"), await style(page.locator("h1"), "color"));
  const picture = fault.locator("figure", { hasText: "difference" }).locator("img");
  assert.equal(await picture.evaluate((image) => Reflect.get(image, "naturalWidth")), 1);
  assert.ok((await box(picture)).bottom < 720);
  assert.ok((await box(fault)).bottom <= (await box(page.locator("#results dt", { hasText: "more work" }).first())).y);
});

pageTest("the percent axis does not hide a row that the keyboard reaches", { url: testPage("crowded"), viewport: { width: 1280, height: 300 } }, async (page) => {
  await page.locator(".case > summary").last().focus();
  for (let step = 0; step < 20; step++) {
    await page.keyboard.press("Shift+Tab");
    const isInView = await page.evaluate(() => {
      const { x = 0, y = 0, width = 0 } = document.activeElement?.getBoundingClientRect() ?? {};
      return document.activeElement?.contains(document.elementFromPoint(x + width / 2, y + 4));
    });
    assert.ok(isInView, `after ${step + 1} steps`);
  }
});

for (const name of ["varied", "raced", "corpus"]) pageTest(`the legend is linked from the top, and has every word of the ${name} page's badges and bars`, { url: testPage(name) }, async (page) => {
  await page.locator("nav").getByRole("link", { name: "Legend" }).click();
  const defined = [...(await page.locator("#legend dt, #method b").allTextContents())].flatMap((it) => it.split(", "));
  const used = await page.locator(".case .badge, .measure b").allTextContents();
  assert.deepEqual(used.filter((word) => !defined.includes(word)), []);
});
