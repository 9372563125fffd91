// Runs the executor in a page, and shows how far the run has come.

import { executor } from "./executor.js";

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

let hasEnded = false;

/**
 * @param {string} status
 * @param {string} summary
 */
function show(status, summary) {
  element("status").textContent = status;
  element("summary").textContent = summary;
  element("summary").hidden = !summary;
  hasEnded = Boolean(summary);
  element("advice").hidden = hasEnded;
}

/** @param {string} cause */
function stop(cause) {
  if (hasEnded) return;
  show(cause, "");
  element("advice").hidden = true;
  hasEnded = true;
}

/** The browser's name and version. Chromium's user agent has only the first number. */
async function version() {
  const hints = await Reflect.get(navigator, "userAgentData")?.getHighEntropyValues(["fullVersionList"]);
  /** @type {{ brand: string, version: string }[]} */
  const brands = hints?.fullVersionList ?? [];
  const chromium = brands.find(({ brand }) => brand === "Chromium");
  if (chromium) return `Chromium ${chromium.version}`;
  const [, name, number] = /(Firefox|Chrome|Version)\/([\d.]+)/.exec(navigator.userAgent) ?? [];
  return name ? `${name.replace("Version", "Safari")} ${number}` : "an unknown browser";
}

/**
 * Both have the same length, of whole words.
 * @param {Uint8Array} first
 * @param {Uint8Array} second
 */
function areEqual(first, second) {
  const ours = new Int32Array(first.buffer, first.byteOffset, first.length / 4);
  const theirs = new Int32Array(second.buffer, second.byteOffset, ours.length);
  for (let index = 0; index < ours.length; index++) {
    if (ours[index] !== theirs[index]) return false;
  }
  return true;
}

async function run() {
  // Nobody sees the page in a browser that bench started, so there the terminal must say it.
  const isWatched = location.hash !== "#unwatched";
  if (isWatched && !(await navigator.gpu?.requestAdapter())) {
    const lack = navigator.gpu ? "has WebGPU, but no adapter for it" : "has no WebGPU";
    return stop(`This browser ${lack}. Open the address in another; bench goes on waiting.`);
  }
  const execute = executor(navigator.gpu, { version: await version(), show, areEqual });
  while (document.hidden) {
    await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
  }
  // A phone would otherwise turn its screen off, which hides the tab.
  navigator.wakeLock?.request().catch(() => {});

  const socket = new WebSocket(`ws://${location.host}${location.pathname}`);
  socket.binaryType = "arraybuffer";
  socket.onmessage = async ({ data }) => {
    const { head, bytes } = await execute(new Uint8Array(data));
    const frame = new Uint8Array(head.length + bytes.length);
    frame.set(head);
    frame.set(bytes, head.length);
    socket.send(frame);
  };
  socket.onclose = () => stop("bench has stopped, or uses another tab. Its terminal says more.");
  document.addEventListener("visibilitychange", () => {
    stop("Stopped, because the tab was hidden and so was slowed. bench keeps the finished cases.");
    socket.close();
  });
}

await run();
