// Every mark has a legend, and a phone shows every word.

import assert from "node:assert/strict";
import { testPage } from "./browser.js";
import { box, openEverything, pageTest } from "./harness.js";

/** The marks of each kind of chart, and the swatches that must explain them. */
const CHARTS = [
  [".card .bar, .card .range", ".legend .swatch"],
  [".sweep ol i", ".sweep .swatch"],
  [".case .mark i", "#changes > .key .swatch"],
  ["gpu-timeline .block", "gpu-timeline .swatch"],
];

/** How each is filled and outlined, which is all that tells marks apart. @param {Element[]} marks */
function looks(marks) {
  return marks.map((mark) => {
    const { backgroundColor, backgroundImage, borderLeftStyle, borderLeftColor } = getComputedStyle(mark);
    return `${backgroundColor} ${backgroundImage} ${borderLeftStyle === "none" ? "" : borderLeftStyle + borderLeftColor}`;
  });
}

for (const name of ["varied", "raced", "alone", "several"]) {
  pageTest(`every mark of the ${name} page looks like one in its chart's legend`, { url: testPage(name) }, async (page) => {
    await openEverything(page);
    let drawn = 0;
    for (const [marks = "", swatches = ""] of CHARTS) {
      const explained = await page.locator(swatches).evaluateAll(looks);
      const used = new Set(await page.locator(marks).evaluateAll(looks));
      assert.deepEqual([...used].filter((look) => !explained.includes(look)), [], marks);
      drawn += used.size;
    }
    assert.ok(drawn > 2);
  });
}

pageTest("the legends also name the lines and arrows", { url: testPage("varied") }, async (page) => {
  assert.match((await page.locator(".legend").first().textContent()) ?? "", /↑ cut at the top[^]*p10 to p90\s+100/);
  assert.match((await page.locator("#changes > .key").textContent()) ?? "", /no change\s+the gate's limit/);
});

pageTest("on a phone the GPU's name is whole, and nothing is cut off", { url: testPage("corpus"), viewport: { width: 360, height: 640 } }, async (page) => {
  const gpu = "NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition";
  assert.ok((await box(page.getByText(gpu).first())).bottom < 640);
  assert.ok(await page.locator("#totals").getByText(gpu).isVisible());
  await openEverything(page);
  // Source listings scroll, since their lines must stay whole.
  const cut = await page.locator("main :not(.listing, .listing *, .charts *, .track, .track *, .column, .pair, .measure, .measures)").evaluateAll((all) =>
    all.filter((one) => one.getRootNode() === document && one.scrollWidth > one.clientWidth + 1 && one.clientWidth > 0).map((one) => one.outerHTML.slice(0, 80)),
  );
  assert.deepEqual(cut, []);
});
