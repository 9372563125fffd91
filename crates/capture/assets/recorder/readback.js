// Reads the contents of buffers and textures back from the GPU.

import { blockOf } from "./formats.js";
import { isExternal, originOf } from "./origins.js";
import { isCopyable } from "./usage.js";

/**
 * @typedef {import("./origins.js").Resource} Resource
 * @typedef {{ offset: number, bytes: number, padded: number, count: number }} Rows
 * @typedef {{ size: number[], dimension: string, format: GPUTextureFormat, levels: number, samples: number }} Shape
 * @typedef {{ staging: GPUBuffer, rows: Rows[] }} Snapshot
 */

/**
 * What no copy reads is drawn to a texture of this format, by this expression of `a` and `stencil`.
 * @type {(format: GPUTextureFormat) => [GPUTextureFormat, string]}
 */
function proxyOf(format) {
  if (format === "stencil8") return ["r8uint", "stencil"];
  if (format === "depth16unorm") return ["r16uint", "vec4u(round(a * 65535))"];
  if (format.endsWith("stencil8")) return ["rg32uint", "vec4u(bitcast<u32>(a.x), stencil.x, 0, 0)"];
  return [format.startsWith("depth") ? "r32float" : format, "a"];
}

/** By fragment shader and format. @type {WeakMap<GPUDevice, Map<string, GPURenderPipeline>>} */
const copyingPipelines = new WeakMap();

/**
 * A new texture that can be copied, with what the entry point `texel` gives for each pixel.
 * @param {GPUDevice} device
 * @param {GPUCommandEncoder} encoder
 * @param {{ code: string, resources: GPUBindingResource[], format: GPUTextureFormat, size: number[] }} picture
 */
function drawn(device, encoder, { code, resources, format, size }) {
  const known = copyingPipelines.get(device) ?? new Map();
  copyingPipelines.set(device, known);
  if (!known.has(code + format)) {
    const corner = `@vertex fn corner(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
      return vec4f(f32(i & 1) * 4 - 1, f32(i & 2) * 2 - 1, 0, 1);
    }`;
    const module = device.createShaderModule({ code: code + corner });
    known.set(code + format, device.createRenderPipeline({ layout: "auto", vertex: { module }, fragment: { module, targets: [{ format }] } }));
  }
  const pipeline = known.get(code + format);
  const copy = device.createTexture({ size, format, usage: GPUTextureUsage.RENDER_ATTACHMENT | GPUTextureUsage.COPY_SRC });
  const pass = encoder.beginRenderPass({ colorAttachments: [{ view: copy.createView(), loadOp: "clear", storeOp: "store" }] });
  const entries = resources.map((resource, binding) => ({ binding, resource }));
  pass.setPipeline(pipeline);
  pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
  pass.draw(3);
  pass.end();
  return copy;
}

/**
 * How to draw one sample of one image.
 * @param {GPUTexture} texture
 * @param {GPUTextureFormat} stored The format that the recording gives it.
 * @param {{ level: number, layer: number, sample: number }} image
 */
function imageOf(texture, stored, { level, layer, sample }) {
  const [format, result] = proxyOf(stored);
  const scalar = format.endsWith("uint") ? "u32" : format.endsWith("sint") ? "i32" : "f32";
  /** @type {[string, string, GPUTextureAspect][]} */
  const aspects = [];
  if (stored.endsWith("stencil8")) aspects.push(["stencil", "u32", "stencil-only"]);
  if (stored.startsWith("depth")) aspects.push(["a", "f32", "depth-only"]);
  if (aspects.length === 0) aspects.push(["a", scalar, "all"]);
  const kind = texture.sampleCount > 1 ? "texture_multisampled_2d" : "texture_2d";
  const code = `
    ${aspects.map(([, type], at) => `@group(0) @binding(${at}) var t${at}: ${kind}<${type}>;`).join("")}
    @fragment fn texel(@builtin(position) at: vec4f) -> @location(0) vec4<${scalar}> {
      ${aspects.map(([name], at) => `let ${name} = textureLoad(t${at}, vec2u(at.xy), ${sample});`).join("")}
      return ${result};
    }`;
  const view = { baseMipLevel: level, mipLevelCount: 1, baseArrayLayer: layer };
  return { code, format, resources: aspects.map(([, , aspect]) => texture.createView({ ...view, dimension: "2d", aspect })) };
}

/** How to draw the frame of a video. @param {GPUDevice} device @param {GPUExternalTexture} video */
function frameOf(device, video) {
  const [width, height] = originOf(video).size;
  const code = `
    @group(0) @binding(0) var video: texture_external;
    @group(0) @binding(1) var linear: sampler;
    @fragment fn texel(@builtin(position) at: vec4f) -> @location(0) vec4f {
      return textureSampleBaseClampToEdge(video, linear, at.xy / vec2f(${width}, ${height}));
    }`;
  return { code, resources: [video, device.createSampler({ magFilter: "linear", minFilter: "linear" })] };
}

/** Where each level of a texture goes in a staging buffer, one after another. @param {Shape} shape */
function levelsOf({ size, dimension, format, levels, samples }) {
  const block = blockOf(proxyOf(format)[0]);
  let end = 0;
  return Array.from({ length: levels }, (_, level) => {
    const [width = 1, height = 1, depth = 1] = size.map((side) => Math.max(1, side >> level));
    const layers = dimension === "3d" ? depth : (size[2] ?? 1);
    const across = Math.ceil(width / block.width);
    const down = Math.ceil(height / block.height);
    const bytes = across * block.bytes;
    const rows = { offset: end, bytes, padded: Math.ceil(bytes / 256) * 256, count: down * layers * samples };
    end += rows.padded * rows.count;
    return { ...rows, end, level, layers, rowsPerImage: down, sides: [across * block.width, down * block.height] };
  });
}

/**
 * Undefined for what cannot be read.
 * @param {GPUCommandEncoder} encoder
 * @param {GPUBuffer} buffer
 * @param {(bytes: number) => GPUBuffer | undefined} stagingOf
 * @returns {Snapshot | undefined}
 */
function snapshotOfBuffer(encoder, buffer, stagingOf) {
  const bytes = buffer.size - (buffer.size % 4);
  const staging = buffer.usage & GPUBufferUsage.COPY_SRC ? stagingOf(bytes) : undefined;
  if (staging) encoder.copyBufferToBuffer(buffer, 0, staging, 0, bytes);
  return staging && { staging, rows: [{ offset: 0, bytes, padded: bytes, count: 1 }] };
}

/**
 * Levels, then layers, samples and rows. Undefined for what cannot be read.
 * @param {GPUDevice} device
 * @param {GPUCommandEncoder} encoder
 * @param {Resource} resource
 * @param {Shape} shape Of a texture, as the recording has it.
 * @param {(bytes: number) => boolean} isAllowed
 * @returns {Snapshot | undefined}
 */
export function takeSnapshot(device, encoder, resource, shape, isAllowed) {
  const usage = GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST;
  const stagingOf = (/** @type {number} */ size) => (isAllowed(size) ? device.createBuffer({ size, usage }) : undefined);
  if (resource instanceof GPUBuffer) return snapshotOfBuffer(encoder, resource, stagingOf);
  const { format, samples } = shape;
  const isPlain = !isExternal(resource) && format === resource.format && isCopyable(format, samples);
  if (!isExternal(resource) && !(resource.usage & GPUTextureUsage[isPlain ? "COPY_SRC" : "TEXTURE_BINDING"])) return undefined;
  const rows = levelsOf(shape);
  const staging = stagingOf(rows.at(-1)?.end ?? 0);
  if (!staging) return undefined;
  for (const { level, layers, sides, offset, padded, rowsPerImage } of rows) {
    const to = { buffer: staging, offset, bytesPerRow: padded, rowsPerImage };
    if (isPlain) encoder.copyTextureToBuffer({ texture: resource, mipLevel: level }, to, [...sides, layers]);
    for (let at = 0; !isPlain && at < layers * samples; at++) {
      const image = { level, layer: Math.floor(at / samples), sample: at % samples };
      const picture = isExternal(resource) ? { ...frameOf(device, resource), format } : imageOf(resource, format, image);
      const texture = drawn(device, encoder, { ...picture, size: sides });
      encoder.copyTextureToBuffer({ texture }, { ...to, offset: offset + at * padded * rowsPerImage }, sides);
    }
  }
  return { staging, rows };
}

/** @param {Snapshot} snapshot */
export async function bytesOf({ staging, rows }) {
  await staging.mapAsync(GPUMapMode.READ);
  const mapped = new Uint8Array(staging.getMappedRange());
  const all = new Uint8Array(rows.reduce((sum, { bytes, count }) => sum + bytes * count, 0));
  let end = 0;
  for (const { offset, bytes, padded, count } of rows) {
    for (let row = 0; row < count; row++, end += bytes) {
      all.set(mapped.subarray(offset + row * padded, offset + row * padded + bytes), end);
    }
  }
  staging.destroy();
  return all;
}
