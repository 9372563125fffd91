// `--on browser` from its printed address, and `--on dawn`. Both run on Chromium's software renderer.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { IS_FIREFOX, REPOSITORY, launch } from "./browser.js";

const BENCH = process.env.TEST_BENCH ?? join(REPOSITORY, "target/debug/bench");
const SAXPY = join(REPOSITORY, "crates/cli/tests/cases/saxpy");
const PROFILE = join(REPOSITORY, "crates/cli/tests/support/brief.toml");
const SWIFTSHADER = process.env.SWIFTSHADER_ICD ?? "/usr/lib/chromium/vk_swiftshader_icd.json";
const WEBGPU = ["--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader"];
const PATIENCE_MS = 300_000;

/**
 * Starts a comparison.
 * @param {import("node:test").TestContext} t
 * @param {string[]} options
 */
function bench(t, options, variables = {}) {
  const folder = mkdtempSync(join(tmpdir(), "runtimes-"));
  const env = { ...process.env, ...variables };
  const child = spawn(BENCH, ["--profile", PROFILE, "--accept", "interface", "--out", "out.json", ...options], { cwd: folder, env });
  t.after(() => {
    child.kill("SIGKILL");
    rmSync(folder, { recursive: true, force: true });
  });
  let said = "";
  /** @type {Promise<string>} */
  const address = new Promise((resolve) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (text) => {
        said += text;
        /http:\/\/127\.0\.0\.1:\d+\/\w+\s/.exec(said)?.forEach((found) => resolve(found.trim()));
      });
    }
  });
  const ended = once(child, "close").then(([code]) => {
    const file = join(folder, "out.json");
    return { code, said, record: existsSync(file) && JSON.parse(readFileSync(file, "utf8")) };
  });
  return { address, ended };
}

/** @param {string[]} candidates */
const saxpy = (...candidates) => ["base", ...candidates].map((name) => join(SAXPY, `${name}.wgsl`));

/** @param {{ cases: { status: string }[] }} record */
const statuses = ({ cases }) => cases.map(({ status }) => status);

/**
 * A tab of a phone's size.
 * @param {import("node:test").TestContext} t
 */
async function tab(t) {
  const browser = await launch({}, WEBGPU);
  t.after(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 360, height: 640 } });
  page.setDefaultTimeout(PATIENCE_MS);
  return page;
}

test("a browser without WebGPU is told so, and another then runs the comparison", { skip: IS_FIREFOX }, async (t) => {
  const { address, ended } = bench(t, ["--on", "browser", ...saxpy("rearranged", "nan")]);
  const lacking = await tab(t);
  await lacking.addInitScript(() => Reflect.deleteProperty(Navigator.prototype, "gpu"));
  await lacking.goto(await address);
  await lacking.getByText("This browser has no WebGPU").waitFor();

  const page = await tab(t);
  await page.goto(await address);
  const { code, said, record } = await ended;
  assert.equal(code, 3, said);
  assert.deepEqual(statuses(record), ["ok", "wrong-output"]);
  assert.match(`${record.runtime.name} ${record.runtime.version}`, /^browser Chromium \d/);
  assert.match(await page.getByRole("status").innerText(), /1 wrong-output/);
  assert.match(await page.locator("#summary").innerText(), /Software renderer/);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
});

test("without timestamps the host's clock decides, and the record says so", { skip: IS_FIREFOX }, async (t) => {
  const { address, ended } = bench(t, ["--on", "browser", ...saxpy("rearranged")]);
  const page = await tab(t);
  await page.addInitScript(() => Object.defineProperty(GPUAdapter.prototype, "features", { value: new Set() }));
  await page.goto(await address);
  const { code, said, record } = await ended;
  assert.equal(code, 0, said);
  assert.deepEqual([record.timer, record.cases[0].metric], [null, "host_ns"]);
  assert.match(record.notes.join(), /host time decides every case/);
});

/**
 * Each runs in the page, between two requests.
 * @type {[string, RegExp, () => unknown][]}
 */
const ENDINGS = [
  ["a hidden tab", /tab was hidden or closed/, () => document.dispatchEvent(new Event("visibilitychange"))],
  ["a closed tab", /tab was hidden or closed/, () => location.replace("about:blank")],
  ["a lost device", /device was lost/, () => Reflect.get(globalThis, "devices")[0].destroy()],
];

for (const [name, cause, end] of ENDINGS) {
  test(`${name} keeps the finished cases`, { skip: IS_FIREFOX }, async (t) => {
    const { address, ended } = bench(t, ["--on", "browser"]);
    const page = await tab(t);
    await page.addInitScript(`
      globalThis.devices = [];
      const { requestDevice } = GPUAdapter.prototype;
      GPUAdapter.prototype.requestDevice = async function (...options) {
        return devices[devices.push(await requestDevice.apply(this, options)) - 1];
      };
      const watcher = new MutationObserver(() => {
        if (!/^[1-9]\\d* of \\d+ cases are done/.test(document.getElementById("status")?.textContent)) return;
        watcher.disconnect();
        (${end})();
      });
      watcher.observe(document, { childList: true, subtree: true });`);
    await page.goto(await address).catch(() => {});
    const { code, said, record } = await ended;
    assert.deepEqual([code, record.status, record.cases[0].status], [3, "interrupted", "ok"], said);
    assert.match(said, cause);
    assert.match(said, /--resume/);
    assert.ok(statuses(record).every((status) => status === "ok"));
  });
}

test("Dawn runs in Node, and a wrong kernel is caught there", { skip: IS_FIREFOX }, async (t) => {
  const variables = { NODE_PATH: join(REPOSITORY, "tests/browser/node_modules"), VK_DRIVER_FILES: SWIFTSHADER };
  const { code, said, record } = await bench(t, ["--on", "dawn", ...saxpy("rearranged", "nan")], variables).ended;
  assert.equal(code, 3, said);
  assert.deepEqual(statuses(record), ["ok", "wrong-output"]);
  assert.match(record.runtime.version, /^webgpu \d/);
  assert.ok(record.software_renderer);
});
