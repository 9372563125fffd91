// Lets us read every buffer and texture, and shows the page the usage that it asked for.

import { callAndCopy } from "./arguments.js";
import { around, aroundAccessor, scope } from "./hooks.js";

/** What the page asked for. @type {WeakMap<object, number>} */
export const askedUsage = new WeakMap();

/** @param {string} format @param {number} samples */
export const isCopyable = (format, samples) => samples === 1 && !/depth|stencil/.test(format);

/** @param {number} asked */
const readableBufferUsage = (asked) => (asked && !(asked & GPUBufferUsage.MAP_READ) ? asked | GPUBufferUsage.COPY_SRC : asked);

/** @param {number} asked @param {GPUTextureDescriptor} descriptor */
function readableTextureUsage(asked, { format, sampleCount = 1 }) {
  if (!asked || asked & scope.GPUTextureUsage.TRANSIENT_ATTACHMENT) return asked;
  return asked | (isCopyable(format, Number(sampleCount)) ? GPUTextureUsage.COPY_SRC : GPUTextureUsage.TEXTURE_BINDING);
}

export function widenUsage() {
  for (const [name, usage] of Object.entries({ createBuffer: readableBufferUsage, createTexture: readableTextureUsage })) {
    around(GPUDevice.prototype, name, (_, args, proceed) => {
      const { result, copies } = callAndCopy(proceed, args, { usage });
      askedUsage.set(result, copies[0].usage >>> 0);
      return result;
    });
  }
  for (const { prototype } of [GPUBuffer, GPUTexture]) {
    aroundAccessor(prototype, "usage", "get", (resource, _, proceed) => askedUsage.get(resource) ?? proceed());
  }
}
