// Runs the executor in Node, on Dawn. bench gives this to `node` after the text of its import.

import { Buffer } from "node:buffer";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { connect } from "node:net";
import { dirname, join } from "node:path";
import process from "node:process";
import { pathToFileURL } from "node:url";
import { HEADER_BYTES, executor, framed } from "./executor.js";

const MISSING = "npm's package `webgpu` was not found from this folder\n  run `npm install webgpu`";

async function dawn() {
  let main;
  try {
    main = createRequire(join(process.cwd(), "bench.js")).resolve("webgpu");
  } catch {
    throw new Error(MISSING);
  }
  const { create } = await import(pathToFileURL(main).href);
  const { version } = JSON.parse(readFileSync(join(dirname(main), "package.json"), "utf8"));
  const gpu = create(["disable-dawn-features=timestamp_quantization"]);
  return executor(gpu, {
    version: `webgpu ${version}`,
    show() {},
    areEqual: (first, second) => Buffer.compare(first, second) === 0,
  });
}

const execute = await dawn().catch(({ message }) => async () =>
  framed({ milliseconds: 0, fault: { kind: "fatal", message } }),
);

let frame = new Uint8Array(HEADER_BYTES);
let filled = 0;

async function reply() {
  const { head, bytes } = await execute(frame);
  socket.write(head);
  if (bytes.length > 0) socket.write(bytes);
}

/** @param {Uint8Array} chunk */
function take(chunk) {
  while (chunk.length > 0) {
    const part = chunk.subarray(0, frame.length - filled);
    frame.set(part, filled);
    filled += part.length;
    chunk = chunk.subarray(part.length);
    if (filled < frame.length) return;
    if (frame.length > HEADER_BYTES) {
      void reply();
      frame = new Uint8Array(HEADER_BYTES);
      filled = 0;
    } else {
      const header = new DataView(frame.buffer);
      const whole = new Uint8Array(HEADER_BYTES + header.getUint32(0, true) + header.getUint32(4, true));
      whole.set(frame);
      frame = whole;
    }
  }
}

const socket = connect({
  host: "127.0.0.1",
  port: Number(process.env.BENCH_PORT),
  noDelay: true,
  onread: {
    buffer: new Uint8Array(4 << 20),
    callback(length, buffer) {
      take(buffer.subarray(0, length));
      return true;
    },
  },
});
socket.write(process.env.BENCH_TOKEN ?? "");
socket.on("close", () => process.exit());
