// Reads the contents of buffers and textures back from the GPU.

import { isCopyable } from "./usage.js";

/**
 * @typedef {import("./origins.js").Resource} Resource
 * @typedef {{ offset: number, bytes: number, padded: number, count: number }} Rows
 * @typedef {{ staging: GPUBuffer, rows: Rows[] }} Snapshot
 */

/** Undefined for a compressed format. @param {string} format */
function texelBytes(format) {
  if (/^(rgb10a2|rg11b10|rgb9e5)/.test(format)) return 4;
  const [, channels, bits] = /^(r|rg|rgba|bgra)(8|16|32)/.exec(format) ?? [];
  return channels && (channels.length * Number(bits)) / 8;
}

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

/**
 * One sample of one image, as a texture that can be copied.
 * @param {GPUDevice} device
 * @param {GPUCommandEncoder} encoder
 * @param {GPUTexture} texture
 * @param {[number, number, number]} image Its level, layer and sample.
 */
function drawnCopy(device, encoder, texture, [baseMipLevel, baseArrayLayer, sample]) {
  const [format, result] = proxyOf(texture.format);
  /** @type {(format: string) => string} */
  const scalar = (format) => (format.endsWith("uint") ? "u32" : format.endsWith("sint") ? "i32" : "f32");
  /** @type {[string, string, GPUTextureAspect][]} */
  const aspects = [];
  if (texture.format.endsWith("stencil8")) aspects.push(["stencil", "u32", "stencil-only"]);
  if (texture.format.startsWith("depth")) aspects.push(["a", "f32", "depth-only"]);
  if (aspects.length === 0) aspects.push(["a", scalar(format), "all"]);
  const kind = texture.sampleCount > 1 ? "texture_multisampled_2d" : "texture_2d";
  const code = `
    ${aspects.map(([, type], at) => `@group(0) @binding(${at}) var t${at}: ${kind}<${type}>;`).join("")}
    @vertex fn corner(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
      return vec4f(f32(i & 1) * 4 - 1, f32(i & 2) * 2 - 1, 0, 1);
    }
    @fragment fn texel(@builtin(position) at: vec4f) -> @location(0) vec4<${scalar(format)}> {
      ${aspects.map(([name], at) => `let ${name} = textureLoad(t${at}, vec2u(at.xy), ${sample});`).join("")}
      return ${result};
    }`;
  const module = device.createShaderModule({ code });
  const fragment = { module, targets: [{ format }] };
  const pipeline = device.createRenderPipeline({ layout: "auto", vertex: { module }, fragment });
  const entries = aspects.map(([, , aspect], binding) => ({
    binding,
    resource: texture.createView({ dimension: "2d", aspect, baseMipLevel, mipLevelCount: 1, baseArrayLayer }),
  }));
  const size = [texture.width, texture.height].map((side) => Math.max(1, side >> baseMipLevel));
  const usage = GPUTextureUsage.RENDER_ATTACHMENT | GPUTextureUsage.COPY_SRC;
  const copy = device.createTexture({ size, format, usage });
  const pass = encoder.beginRenderPass({
    colorAttachments: [{ view: copy.createView(), loadOp: "clear", storeOp: "store" }],
  });
  pass.setPipeline(pipeline);
  pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
  pass.draw(3);
  pass.end();
  return copy;
}

/**
 * Levels, then layers, samples and rows. Undefined for what cannot be read.
 * @param {GPUDevice} device
 * @param {GPUCommandEncoder} encoder
 * @param {Resource} resource
 * @param {(bytes: number) => boolean} isAllowed
 * @returns {Snapshot | undefined}
 */
export function takeSnapshot(device, encoder, resource, isAllowed) {
  const usage = GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST;
  if (resource instanceof GPUBuffer) {
    const size = resource.size - (resource.size % 4);
    if (!(resource.usage & GPUBufferUsage.COPY_SRC) || !isAllowed(size)) return undefined;
    const staging = device.createBuffer({ size, usage });
    encoder.copyBufferToBuffer(resource, 0, staging, 0, size);
    return { staging, rows: [{ offset: 0, bytes: size, padded: size, count: 1 }] };
  }
  const { sampleCount, format } = resource;
  const isPlain = isCopyable(format, sampleCount);
  const texel = texelBytes(proxyOf(format)[0]);
  if (!texel || !(resource.usage & GPUTextureUsage[isPlain ? "COPY_SRC" : "TEXTURE_BINDING"])) return undefined;
  let size = 0;
  const levels = Array.from({ length: resource.mipLevelCount }, (_, level) => {
    const side = (/** @type {number} */ full) => Math.max(1, full >> level);
    const [width, height] = [side(resource.width), side(resource.height)];
    const layers = resource.dimension === "3d" ? side(resource.depthOrArrayLayers) : resource.depthOrArrayLayers;
    const offset = size;
    const padded = Math.ceil((width * texel) / 256) * 256;
    const count = height * layers * sampleCount;
    size += padded * count;
    return { level, width, height, layers, offset, bytes: width * texel, padded, count };
  });
  if (!isAllowed(size)) return undefined;
  const staging = device.createBuffer({ size, usage });
  for (const { level, width, height, layers, offset, padded } of levels) {
    const to = { buffer: staging, offset, bytesPerRow: padded, rowsPerImage: height };
    if (isPlain) encoder.copyTextureToBuffer({ texture: resource, mipLevel: level }, to, [width, height, layers]);
    for (let at = 0; !isPlain && at < layers * sampleCount; at++) {
      const texture = drawnCopy(device, encoder, resource, [level, Math.floor(at / sampleCount), at % sampleCount]);
      encoder.copyTextureToBuffer({ texture }, { ...to, offset: offset + at * padded * height }, [width, height]);
    }
  }
  return { staging, rows: levels };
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
