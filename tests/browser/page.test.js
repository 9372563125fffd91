import assert from "node:assert/strict";
import axe from "axe-core";
import { testPage } from "./browser.js";
import { box, near, openEverything, pageTest, style } from "./harness.js";

const varied = { url: testPage("varied") };

for (const name of ["varied", "hostile", "empty", "several", "raced", "counted", "pictured", "corpus", "runtimes"]) {
  for (const [colorScheme, width] of /** @type {const} */ ([["light", 1280], ["dark", 360]])) {
    const options = { url: testPage(name), colorScheme, viewport: { width, height: 800 } };
    pageTest(`the ${name} page fits ${width} px and passes axe-core in ${colorScheme}`, options, async (page) => {
      await openEverything(page);
      assert.equal(await page.locator("html").evaluate((root) => root.scrollWidth - root.clientWidth), 0);
      await page.evaluate(axe.source);
      /** @type {axe.AxeResults} */
      const { violations, passes } = await page.evaluate("axe.run()");
      assert.deepEqual(violations.map(({ id, nodes }) => `${id}: ${nodes[0]?.html}`), []);
      assert.ok(passes.some(({ id }) => id === "color-contrast"));
    });
  }
}

for (const colorScheme of /** @type {const} */ (["light", "dark"])) {
  pageTest(`the page follows a reader who prefers ${colorScheme}`, { ...varied, colorScheme }, async (page) => {
    const red = Number((await style(page.locator("body"), "background-color")).match(/\d+/));
    assert.equal(red < 128, colorScheme === "dark");
  });
}

pageTest("results come worst first, then the sections, the plot and the method", varied, async (page) => {
  const badges = await page.locator("#results .badge").allTextContents();
  assert.deepEqual(badges, ["1 wrong-output", "1 not checked", "1 slower", "1 faster", "1 unclear", "1 unsupported"]);
  const ids = await page.locator("section").evaluateAll((all) => all.map(({ id }) => id).join(" "));
  assert.equal(ids, "results setup application memory computation execution custom changes rankings method legend");
  assert.equal(await page.locator("#setup .device").count(), 1);
});

pageTest("markup in names and messages stays text", { url: testPage("hostile") }, async (page) => {
  await openEverything(page);
  assert.equal(await page.locator("img").count(), 0);
  assert.equal(await page.locator("script").count(), 2);
  for (const place of [".notice", "#results", ".card h3", ".case .id", ".first .block.accent >> nth=1"]) {
    const text = await page.locator(place).first().textContent();
    assert.match(text ?? "", /<\/script><img src=x onerror=alert\(1\)>/, place);
  }
});

pageTest("intervals stand on the side of zero that their verdicts say", varied, async (page) => {
  const places = async (/** @type {string} */ id) => {
    const row = page.locator(".case > summary", { hasText: id });
    const track = await box(row.locator(".track"));
    const interval = await box(row.locator(".interval"));
    const zero = track.x + track.width / 2;
    return [Math.sign(interval.x - zero), Math.sign(interval.right - zero)];
  };
  assert.deepEqual(await places("image/blur"), [-1, -1]);
  assert.deepEqual(await places("stride-17"), [1, 1]);
  assert.deepEqual(await places("atomics/bins"), [-1, 1]);
  assert.equal(await page.locator(".case", { hasText: "saxpy" }).locator(".interval").count(), 0);
});

pageTest("the axis's zero stands over the rows' zero", varied, async (page) => {
  const label = await box(page.locator(".axis").getByText("0%", { exact: true }));
  const track = await box(page.locator(".case .track").first());
  near(label.x + label.width / 2, track.x + track.width / 2);
});

pageTest("a case opens by keyboard to its samples, tables and timelines", varied, async (page) => {
  const blur = page.locator("#case-0");
  await blur.locator("summary").first().focus();
  await page.keyboard.press("Enter");
  await blur.locator("svg").waitFor();
  const dots = await blur.locator("circle").evaluateAll((all) => all.map((dot) => dot.getAttribute("class")));
  assert.equal(dots.length, 128);
  assert.deepEqual(dots.slice(0, 4), ["baseline", "candidate", "candidate", "baseline"]);
  const captions = await blur.locator("caption").allTextContents();
  assert.deepEqual(captions.map((text) => text.split(/[:,]/)[0]), ["Source", "Times", "Probes", "Counts", "Checks", "Code"]);
  assert.deepEqual(await blur.getByRole("row", { name: "loads" }).locator("td").allTextContents(), ["4", "2"]);
  assert.equal(await blur.locator("gpu-timeline:visible").count(), 2);
  assert.equal(await blur.locator(".block.warning").first().textContent(), "upload (host-timed)");
});

pageTest("a link from the results opens its case", varied, async (page) => {
  await page.locator("#results").getByRole("link", { name: "stride-17" }).click();
  await page.locator("#case-2 svg").waitFor();
  assert.equal(await page.locator(".case[open]").count(), 1);
});

pageTest("an address that names a case opens it", { url: `${varied.url}#case-1` }, async (page) => {
  await page.locator("#case-1 svg").waitFor();
  assert.equal(await page.locator("#case-1 svg").count(), 1);
});

pageTest("without scripts the results and the tables are still there", { ...varied, javaScriptEnabled: false }, async (page) => {
  await page.locator("#case-0 > summary").click();
  assert.ok(await page.locator("#case-0 table").first().isVisible());
});

pageTest("a sweep's winner and its chart are on the first screen", { url: testPage("sweep") }, async (page) => {
  assert.ok((await box(page.getByText("TILE=16 wins").first())).bottom < 720);
  const bars = page.locator(".sweep ol i");
  const [best, worst] = [await box(bars.first()), await box(bars.last())];
  assert.ok(best.bottom < 720);
  near(worst.width / best.width, 1.9, 0.02);
});

pageTest("the largest of many changes show without a click", { url: testPage("stalled") }, async (page) => {
  const shown = await page.locator("#results a:visible").allTextContents();
  assert.deepEqual([shown.length, shown[0]], [8, "k-11/1"]);
});

pageTest("one stall leaves the other samples their spread", { url: `${testPage("stalled")}#case-0` }, async (page) => {
  await page.locator("#case-0 svg").waitFor();
  const dots = page.locator("#case-0 circle.baseline:not(.off)");
  const heights = await dots.evaluateAll((all) => all.map((dot) => Number(dot.getAttribute("cy"))));
  assert.ok(Math.max(...heights) - Math.min(...heights) > 10);
  assert.equal(await page.locator("#case-0 circle.off").count(), 1);
});

pageTest("the percent axis does not float over an open case", { url: `${varied.url}#case-0` }, async (page) => {
  await page.locator("#case-0 svg").evaluate((chart) => chart.scrollIntoView());
  const axis = await box(page.locator(".axis"));
  const isCovered = (/** @type {number[]} */ [x = 0, y = 0]) => Boolean(document.elementFromPoint(x, y)?.closest(".inside"));
  assert.ok(await page.evaluate(isCovered, [axis.x + axis.width / 2, axis.y + axis.height / 2]));
});

pageTest("a wrong output is red, has its whole message, and no bars", varied, async (page) => {
  const card = page.locator(".card.faulty");
  assert.match((await card.textContent()) ?? "", /expected 2\.5/);
  assert.equal(await card.locator(".bar").count(), 0);
  assert.equal(await style(page.locator("h1"), "color"), await style(card, "border-top-color"));
});

pageTest("a case shows its source as a diff, with counts", { url: `${testPage("counted")}#case-0` }, async (page) => {
  assert.match((await page.locator(".listing .added").textContent()) ?? "", /x\[8 \* i\].*32768 memory sectors/);
  assert.equal(await page.locator("img").count(), 0);
});
