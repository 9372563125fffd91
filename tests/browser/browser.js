// Opens pages in the system's Chromium, or with TEST_BROWSER=firefox in its Firefox.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium, firefox } from "playwright-core";

export const REPOSITORY = fileURLToPath(new URL("../..", import.meta.url));

export const IS_FIREFOX = process.env.TEST_BROWSER === "firefox";

/** @param {string} variable @param {string[]} names */
function program(variable, names) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const path = process.env[variable] ?? folders.flatMap((it) => names.map((name) => join(it, name))).find(existsSync);
  if (!path) throw new Error(`no ${names[0]} on PATH: install it, or set ${variable} to a browser`);
  return path;
}

/**
 * Firefox takes the reader's preferences only at its start. Chromium takes them for each page.
 * @param {import("playwright-core").BrowserContextOptions} look
 * @param {string[]} flags For Chromium.
 */
export function launch({ colorScheme, reducedMotion } = {}, flags = ["--disable-gpu"]) {
  if (!IS_FIREFOX) {
    return chromium.launch({ executablePath: program("CHROMIUM", ["chromium"]), args: [...flags, "--disable-quic"] });
  }
  // This channel speaks WebDriver BiDi, so it needs no Firefox that was patched for Playwright.
  // Playwright is pinned, since its later releases send commands that Firefox ESR does not know.
  return firefox.launch({
    channel: "moz-firefox",
    executablePath: program("FIREFOX", ["firefox-esr", "firefox"]),
    firefoxUserPrefs: {
      "network.dns.disabled": true,
      "layout.css.prefers-color-scheme.content-override": colorScheme === "dark" ? 0 : 1,
      "ui.prefersReducedMotion": Number(reducedMotion === "reduce"),
    },
  });
}

/**
 * A page that the report crate's `test_pages` example wrote.
 * @param {string} name
 */
export function testPage(name) {
  return pathToFileURL(join(REPOSITORY, "target/test-pages", `${name}.html`)).href;
}
