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

pageTest("a trace says which part of it the table has, and both builds share a scale", traced, async (page) => {
  const sum = await page.locator(".trace > p").first().textContent();
  const gpu = await page.getByRole("row", { name: /^GPU/ }).locator("td").first().textContent();
  assert.match(sum ?? "", /passes took 15\.00 µs/);
  assert.ok(sum?.includes(gpu?.split(" (")[0] ?? "?"), `${sum} lacks ${gpu}`);
  const uploads = page.getByTitle("upload");
  near((await box(uploads.last())).width / (await box(uploads.first())).width, 6 / 11, 0.01);
});

for (const viewport of [{ width: 1280, height: 720 }, { width: 390, height: 800 }]) {
  pageTest(`many changes leave a sweep's winner on the first screen at ${viewport.width} px`, { url: testPage("crowded"), viewport }, async (page) => {
    assert.ok((await box(page.getByText("TILE=16 wins").first())).bottom < viewport.height);
    assert.ok((await box(page.locator(".sweep li i").first())).bottom < viewport.height);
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

pageTest("the legend is linked from the top, and has every word of a badge or a bar", { url: testPage("varied") }, async (page) => {
  await page.locator("nav").getByRole("link", { name: "Legend" }).click();
  const defined = [...(await page.locator("#legend dt, #method b").allTextContents())].flatMap((it) => it.split(", "));
  const used = await page.locator(".case .badge, .measure b").allTextContents();
  assert.deepEqual(used.filter((word) => !defined.includes(word)), []);
});
