// The browsers of a test file, and pages that fail their test on any error or request.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { IS_FIREFOX, launch } from "./browser.js";

/**
 * @typedef {import("playwright-core").Page} Page
 * @typedef {import("playwright-core").Locator} Locator
 */

/** @type {Map<string, import("playwright-core").Browser>} */
const browsers = new Map();
after(() => Promise.all([...browsers.values()].map((browser) => browser.close())));

/** @param {import("playwright-core").BrowserContextOptions} options */
async function newPage(options) {
  const key = IS_FIREFOX ? `${options.colorScheme} ${options.reducedMotion}` : "";
  const browser = browsers.get(key) ?? (await launch(options));
  browsers.set(key, browser);
  return browser.newPage(options);
}

/**
 * @param {string} name
 * @param {{ url: string } & import("playwright-core").BrowserContextOptions} options
 * @param {(page: Page) => Promise<void>} body
 */
export function pageTest(name, { url, ...options }, body) {
  test(name, async (t) => {
    const page = await newPage({ colorScheme: "light", reducedMotion: "reduce", ...options });
    t.after(() => page.close());
    /** @type {string[]} */
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => faults.push(message.text()));
    page.on("request", (request) => {
      if (request.url() !== url.split("#")[0]) faults.push(`request for ${request.url()}`);
    });
    await page.goto(url);
    await body(page);
    assert.deepEqual(faults, []);
  });
}

/** A case is filled in when it opens, with further folds. @param {Page} page */
export async function openEverything(page) {
  const open = () => page.locator("details").evaluateAll((all) => all.forEach((one) => one.setAttribute("open", "")));
  await open();
  await page.waitForFunction(() => !document.querySelector("[data-charts]"));
  await open();
}

/** @param {Locator} locator */
export async function box(locator) {
  const found = await locator.boundingBox();
  assert.ok(found, `${locator} is not drawn`);
  return { ...found, right: found.x + found.width, bottom: found.y + found.height };
}

/** @param {number} actual @param {number} expected */
export function near(actual, expected, tolerance = 1) {
  assert.ok(Math.abs(actual - expected) <= tolerance, `${actual} is not within ${tolerance} of ${expected}`);
}

/** @param {Locator} locator @param {string} property */
export function style(locator, property) {
  return locator.evaluate((element, name) => getComputedStyle(element).getPropertyValue(name), property);
}
