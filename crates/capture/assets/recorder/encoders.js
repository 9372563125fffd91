// Logs the calls that the page makes on its encoders.

import { callAndCopy, integerOf } from "./arguments.js";
import { around, methodsOf } from "./hooks.js";

/** One that begins a pass has that pass's `calls`. @typedef {{ name: string, args: any[], calls?: Call[] }} Call */

/** The calls of each encoder, command buffer and bundle. @type {WeakMap<object, Call[]>} */
export const logs = new WeakMap();

/** Pages change their typed arrays after use. @param {string} name @param {any[]} args */
function lasting(name, args) {
  if (name !== "setBindGroup") {
    return args.map((argument) => (ArrayBuffer.isView(argument) ? (/** @type {any} */ (argument).slice?.() ?? argument) : argument));
  }
  // The offsets may be a small part of all the memory of a WebAssembly program.
  const [group, bindGroup, offsets = [], start, length] = args;
  const own = start === undefined ? offsets : offsets.subarray(start, integerOf(start) + integerOf(length));
  return [integerOf(group), bindGroup, Array.from(own, integerOf)];
}

export function watchEncoders() {
  for (const name of ["createCommandEncoder", "createRenderBundleEncoder"]) {
    around(GPUDevice.prototype, name, (_, args, proceed) => {
      const encoder = proceed(...args);
      logs.set(encoder, []);
      return encoder;
    });
  }

  for (const { prototype } of [GPUCommandEncoder, GPUComputePassEncoder, GPURenderPassEncoder, GPURenderBundleEncoder]) {
    for (const name of methodsOf(prototype)) {
      around(prototype, name, (encoder, args, proceed) => {
        const { result, copies } = callAndCopy(proceed, args);
        const log = logs.get(encoder);
        if (log && name === "finish") {
          logs.set(result, log);
          return result;
        }
        /** @type {Call} */
        const call = { name, args: lasting(name, copies) };
        if (/^begin\w+Pass$/.test(name)) {
          call.calls = [];
          logs.set(result, call.calls);
        }
        log?.push(call);
        return result;
      });
    }
  }
}
