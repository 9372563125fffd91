// What a report left open, what it lacks, and how its runtimes differ.

import assert from "node:assert/strict";
import { testPage } from "./browser.js";
import { box, pageTest } from "./harness.js";

const corpus = { url: testPage("corpus") };

pageTest("the count of unchecked changes leads to each by name, with its reason", corpus, async (page) => {
  assert.match((await page.locator("h1").textContent()) ?? "", /11 changes not checked/);
  await page.getByRole("note").filter({ hasText: "exit code 5" }).getByRole("link").click();
  const list = page.locator("#unchecked");
  assert.ok((await box(list)).y < 720);
  await list.getByText("3 more").click();
  const items = await list.locator("li:visible").allTextContents();
  assert.equal(items.length, 11);
  for (const [number, item] of items.slice(0, 9).entries()) assert.match(item, new RegExp(`^idle-${number} .*cause ${number} To check it`));
  assert.match(items[10] ?? "", /^fur\.geom no input reached line 3/);
});

pageTest("a faster case that is partly unchecked says so in its row and when it opens", corpus, async (page) => {
  await page.locator("#unchecked").getByText("3 more").click();
  await page.locator("#unchecked").getByRole("link", { name: "blur/1" }).click();
  const opened = page.locator(".case[open]");
  await opened.getByText("no input reached line 3").waitFor();
  assert.deepEqual(await opened.locator(".badge").allTextContents(), ["faster", "unchecked"]);
});

pageTest("an accepted finding shows what was found, and the reason", corpus, async (page) => {
  await page.locator("nav").getByRole("link", { name: "Accepted" }).click();
  assert.match((await page.locator("#accepted li:visible").textContent()) ?? "", /^idle-9 .*cause 9 .*tested on the console/);
  assert.deepEqual(await page.locator("#case-9 .badge").allTextContents(), ["not-runnable", "accepted"]);
});

pageTest("a case without its source says why, and how to get it", { url: testPage("sourceless") }, async (page) => {
  const reasons = [];
  for (const index of [0, 1, 2, 3]) {
    await page.locator(`#case-${index} > summary`).click();
    await page.locator(`#case-${index} .inside`).waitFor();
    reasons.push((await page.locator(`#case-${index} dt:text-is("no source") + dd`).allTextContents()).join());
  }
  assert.match(reasons[0] ?? "", /lacks kernel\.wgsl of after\. A record holds no source[^]*bench report RECORD --format html/);
  assert.match(reasons[1] ?? "", /SPIR-V has no source[^]*glslangValidator -g/);
  assert.equal(reasons[2], "");
  assert.match(reasons[3] ?? "", /No shader of this case was compiled/);
});

pageTest("a shader that equals another is listed under its own name", { url: `${testPage("sourceless")}#case-2` }, async (page) => {
  assert.equal(await page.locator(".listing caption").textContent(), "Source: copy.wgsl");
});

pageTest("runtimes stand side by side, with their disagreement first", { url: testPage("runtimes") }, async (page) => {
  assert.match((await page.locator("h1").textContent()) ?? "", /disagree on 1 case/);
  assert.deepEqual(await page.locator("#runtimes th[scope=col] b").allTextContents(), ["wgpu (version 1)", "dawn (version 1)"]);
  const first = page.locator("#runtimes tr").nth(1);
  assert.match((await first.innerText()).replace(/\s+/g, " "), /^matmul\/1 slower \+50\.0%.* faster -60\.0%/);
  assert.ok((await box(first)).bottom < 720);
  await first.getByRole("link", { name: "faster" }).click();
  assert.match((await page.locator(".case[open] > summary").textContent()) ?? "", /matmul\/1-60\.0%/);
});

pageTest("on a phone the runtimes still stand side by side", { url: testPage("runtimes"), viewport: { width: 360, height: 800 } }, async (page) => {
  const cells = page.locator("#runtimes tr").nth(1).locator("td");
  const [wgpu, dawn] = [await box(cells.first()), await box(cells.last())];
  assert.ok(wgpu.y === dawn.y && wgpu.width > 120 && dawn.width > 120 && dawn.right <= 360);
});

pageTest("a change that one runtime left unchecked is named at the top", { url: testPage("runtimes") }, async (page) => {
  await page.getByRole("note").first().getByRole("link").click();
  assert.match((await page.locator(":target").textContent()) ?? "", /scan\/1 a loop was cut short/);
  assert.equal(await page.locator(":target").getAttribute("id"), "dawn-unchecked");
});
