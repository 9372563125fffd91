// Sweeps, and runs of many builds.

import assert from "node:assert/strict";
import { testPage } from "./browser.js";
import { box, near, pageTest } from "./harness.js";

const raced = { url: testPage("raced") };

pageTest("a sweep's bars are the times of its final, and never go against its ranking", raced, async (page) => {
  const points = page.locator(".sweep ol li");
  assert.deepEqual(await points.locator("a").allTextContents(), [32, 16, 8, 4, 64, 128].map((tile) => `TILE=${tile}`));
  const times = (await points.locator("i + span").allTextContents()).map(parseFloat);
  assert.deepEqual(times.map(Math.round), [60, 100, 165, 190]);
  const widths = await points.locator("i").evaluateAll((bars) => bars.map((bar) => bar.getBoundingClientRect().width));
  for (const [place, width] of widths.entries()) near(width / (widths[0] ?? NaN), (times[place] ?? NaN) / 60, 0.03);
  assert.match((await points.nth(3).textContent()) ?? "", /not in the final/);
  assert.match((await page.locator(".sweep dd").first().textContent()) ?? "", /TILE=32 wins, at (60\.0|59\.9)/);
  assert.equal(await page.locator(".card .bar").count(), 0);
});

pageTest("a point with another output reads as wrong everywhere, and has no place", raced, async (page) => {
  assert.equal(await page.locator("h1").textContent(), "6 cases: 1 wrong, 5 ok");
  for (const place of [".sweep ol li", ".card", ".case"]) {
    const point = page.locator(place, { hasText: "TILE=128" });
    assert.deepEqual(await point.locator(".badge").allTextContents(), ["wrong"], place);
    assert.equal(await point.locator("i").count(), 0, place);
  }
  assert.match((await page.locator("#results .faulty").textContent()) ?? "", /TILE=128 not ranked.*defaults: `y\[0\]` is 1/);
});

pageTest("a sweep's winner is the first panel and the first case", raced, async (page) => {
  assert.match((await page.locator("section").first().textContent()) ?? "", /TILE=32 wins/);
  assert.deepEqual(await page.locator(".case .id").allTextContents(), [32, 16, 8, 4, 64, 128].map((tile) => `mm/1/TILE=${tile}`));
});

pageTest("of many builds the winner comes first in every list", { url: testPage("many") }, async (page) => {
  assert.match((await page.locator("section dd").first().textContent()) ?? "", /^d wins/);
  assert.ok((await box(page.locator("#order dd").first())).y < 720);
  for (const list of [".card h3", ".case .id"]) {
    assert.deepEqual(await page.locator(list).allTextContents(), ["x/1@d", "x/1@c", "x/1@b", "x/1@a"]);
  }
});
