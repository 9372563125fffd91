// The recording script by hand: with no `bench` to drive it, it saves a file.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { REPOSITORY } from "./browser.js";

const BENCH = process.env.TEST_BENCH ?? join(REPOSITORY, "target/debug/bench");

/** With these, a browser without a window or a GPU can show a WebGPU canvas. */
const WEBGPU = ["--enable-unsafe-webgpu", "--enable-features=Vulkan", "--use-angle=swiftshader", "--use-vulkan=swiftshader"];

/** @param {import("playwright-core").Download} download */
async function recording(download) {
  const bytes = readFileSync(await download.path());
  const [format, json = ""] = bytes.toString("latin1").split("\n", 2);
  assert.equal(format, "shader-bench recording 1");
  /** @type {{ frame: number, lengths: number[], events: { pass?: { label: string, refusal?: string } }[] }} */
  const { frame, lengths, events } = JSON.parse(json);
  assert.equal(bytes.length, lengths.reduce((sum, it) => sum + it, format.length + json.length + 2));
  return { frame, passes: events.flatMap(({ pass }) => (pass ? [pass.refusal ?? pass.label] : [])) };
}

test("the script saves a frame, and another on request, and sends nothing", { skip: process.env.TEST_BROWSER === "firefox" }, async (t) => {
  const installed = (process.env.PATH ?? "").split(delimiter).map((it) => join(it, "chromium")).find(existsSync);
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? installed, args: WEBGPU });
  t.after(() => browser.close());
  const page = await browser.newPage();
  page.setDefaultTimeout(300_000);
  const url = pathToFileURL(join(REPOSITORY, "crates/cli/tests/pages/scene.html")).href;
  /** @type {string[]} */
  const requests = [];
  page.on("request", (request) => requests.push(request.url()));
  await page.addInitScript({ content: execFileSync(BENCH, ["capture", "--script"], { encoding: "utf8" }) });

  const [first] = await Promise.all([page.waitForEvent("download"), page.goto(url)]);
  assert.deepEqual(await recording(first), { frame: 3, passes: ["move", "shadow", "light", "show"] });
  const asked = 'shaderBench.capture({ frame: 1, passes: ["light"] })';
  const [second] = await Promise.all([page.waitForEvent("download"), page.evaluate(asked)]);
  assert.deepEqual(await recording(second), { frame: 1, passes: ["light"] });
  assert.deepEqual(requests.filter((it) => !it.startsWith("blob:")), [url]);
});
