// Describes a copy or a clear.

import { integerOf, optionalIntegerOf } from "./arguments.js";
import { blockOf } from "./formats.js";

/**
 * @typedef {import("./encoders.js").Call} Call
 * @typedef {import("./origins.js").Resource} Resource
 * @typedef {{ resource: Resource, offset?: number, bytesPerRow?: number, rowsPerImage?: number, level?: number, origin?: number[], aspect?: GPUTextureAspect }} Site
 * @typedef {{ from?: Site, to: Site, bytes?: number, size?: number[], isReadBack?: boolean }} Transfer
 */

/** @param {any} value A list, or a dictionary with these members. @param {string[]} members @param {number} fallback */
const tripleOf = (value, members, fallback) => members.map((member, axis) => integerOf(value?.[Symbol.iterator in Object(value) ? axis : member] ?? fallback));

/** @param {any} info @returns {Site} */
function siteOf({ buffer, offset, bytesPerRow, rowsPerImage, texture, mipLevel, origin, aspect }) {
  if (texture) return { resource: texture, level: integerOf(mipLevel ?? 0), origin: tripleOf(origin, ["x", "y", "z"], 0), aspect };
  return { resource: buffer, offset: integerOf(offset ?? 0), bytesPerRow: optionalIntegerOf(bytesPerRow), rowsPerImage: optionalIntegerOf(rowsPerImage) };
}

/** Undefined for any other call. @param {Call} call @returns {Transfer | undefined} */
export function transferOf({ name, args }) {
  if (name === "clearBuffer") {
    const to = siteOf({ buffer: args[0], offset: args[1] });
    return { to, bytes: optionalIntegerOf(args[2]) ?? args[0].size - (to.offset ?? 0) };
  }
  if (name === "copyBufferToBuffer") {
    const [source, start, destination, at, size] = args[1] instanceof GPUBuffer ? [args[0], 0, args[1], 0, args[2]] : args;
    const from = siteOf({ buffer: source, offset: start });
    return { from, to: siteOf({ buffer: destination, offset: at }), bytes: optionalIntegerOf(size) ?? source.size - (from.offset ?? 0) };
  }
  if (!/^copy\w+To(Buffer|Texture)$/.test(name)) return undefined;
  return { from: siteOf(args[0]), to: siteOf(args[1]), size: tripleOf(args[2], ["width", "height", "depthOrArrayLayers"], 1) };
}

/** The bytes that a copy spans in its destination, which is a buffer. @param {Transfer} transfer */
function spanOf({ from, to, bytes = 0, size: [width = 0, height = 0, layers = 0] = [] }) {
  if (!(from?.resource instanceof GPUTexture)) return bytes;
  const block = blockOf(from.resource.format);
  const rows = (to.rowsPerImage ?? 0) * (layers - 1) + Math.ceil(height / block.height);
  return (to.bytesPerRow ?? 0) * (rows - 1) + Math.ceil(width / block.width) * block.bytes;
}

/**
 * No copy can read a buffer that the page maps. This is the same copy, but to the start of a new
 * buffer that stands for it in the recording.
 * @param {GPUDevice} device
 * @param {Transfer} transfer
 * @returns {Transfer}
 */
export function toReadableBuffer(device, transfer) {
  const label = transfer.to.resource.label || "readback";
  const usage = GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;
  const resource = device.createBuffer({ label, size: Math.ceil(spanOf(transfer) / 4) * 4, usage });
  return { ...transfer, to: { ...transfer.to, resource, offset: 0 }, isReadBack: true };
}

/** @param {GPUCommandEncoder} encoder @param {Transfer} transfer One that `toReadableBuffer` gave. */
export function encodeReadBack(encoder, { from, to, bytes, size = [] }) {
  const buffer = /** @type {GPUBuffer} */ (to.resource);
  if (from?.resource instanceof GPUBuffer) encoder.copyBufferToBuffer(from.resource, from.offset ?? 0, buffer, 0, bytes);
  if (!(from?.resource instanceof GPUTexture)) return;
  const source = { texture: from.resource, mipLevel: from.level, origin: from.origin, aspect: from.aspect };
  encoder.copyTextureToBuffer(source, { buffer, bytesPerRow: to.bytesPerRow, rowsPerImage: to.rowsPerImage }, size);
}
