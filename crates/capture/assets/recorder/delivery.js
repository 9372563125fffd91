// Hands news and the recording to `bench`, or else to the user.

import { MIB } from "./frame.js";
import { scope } from "./hooks.js";

/** There when `bench` drives the browser. @type {((message: string) => void) | undefined} */
const send = scope.shaderBenchSend;
delete scope.shaderBenchSend;

export const isDriven = Boolean(send);

/** @param {number} frames */
export function reportFrames(frames) {
  send?.(JSON.stringify({ frames }));
}

/** Tells `bench` that a software adapter could not take a picture or a video from the browser. */
export function reportRefusedImage() {
  send?.('"refusedImage"');
}

/** @param {any} error */
export function reportError(error) {
  if (send) send(JSON.stringify({ error: String(error?.message ?? error) }));
  else console.error("shader-bench:", error);
}

/** @param {Blob} file */
export async function deliver(file) {
  if (!send) {
    const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: "frame.capture" });
    return link.click();
  }
  for (let start = 0; start < file.size; start += 3 * MIB) {
    const reader = new FileReader();
    reader.readAsDataURL(file.slice(start, start + 3 * MIB));
    await new Promise((resolve) => (reader.onloadend = resolve));
    send(JSON.stringify({ part: String(reader.result).split(",")[1] }));
  }
  send('"done"');
}
