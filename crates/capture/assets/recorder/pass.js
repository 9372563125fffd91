// Describes one pass: its targets, its steps with all their state, and the resources that those touch.

import { channelsOf, integerOf, optionalIntegerOf } from "./arguments.js";
import { logs } from "./encoders.js";
import { isExternal, originOf } from "./origins.js";
import { writabilityOf } from "./writability.js";

/**
 * @typedef {import("./encoders.js").Call} Call
 * @typedef {import("./origins.js").Resource} Resource
 * @typedef {{ resource(resource: Resource): number, pipeline(pipeline: any, descriptor: any): number }} Tables
 * @typedef {{ pipeline?: any, groups: any[], vertices: any[], indices?: any[] }} BoundState
 * @typedef {{ viewport?: number[], scissor?: number[], blendConstant?: number[], stencilReference?: number }} DynamicState
 */

const WITHOUT_EFFECT = /^(end|finish|(push|pop)DebugGroup|insertDebugMarker|(begin|end)OcclusionQuery|writeTimestamp)$/;

export class Pass {
  /** @type {object[]} */
  steps = [];
  /** Calls that cannot be replayed. @type {Set<string>} */
  unknown = new Set();
  /** @type {Set<Resource>} */
  needed = new Set();
  /** @type {Set<Resource>} */
  written = new Set();
  /** @type {Set<Resource>} */
  discarded = new Set();

  /** @param {Tables} tables @param {Call} call */
  constructor(tables, { args: [descriptor], calls = [] }) {
    this.tables = tables;
    this.label = String(descriptor?.label ?? "");
    this.colours = Array.from(descriptor?.colorAttachments ?? [], (attachment) => (attachment ? this.colourTarget(attachment) : null));
    this.depth = descriptor?.depthStencilAttachment && this.depthTarget(descriptor.depthStencilAttachment);
    this.walk(calls, {});
  }

  /** @param {GPURenderPassColorAttachment} attachment */
  colourTarget({ view, loadOp, storeOp, clearValue = [0, 0, 0, 0], resolveTarget, depthSlice }) {
    const clear = loadOp === "clear" ? channelsOf(clearValue) : null;
    const resolve = resolveTarget && this.target(resolveTarget, "clear", "store");
    return { view: this.target(view, loadOp, storeOp), slice: optionalIntegerOf(depthSlice), clear, resolve };
  }

  /** @param {any} attachment */
  depthTarget(attachment) {
    const { format } = originOf(attachment.view).texture ?? {};
    const aspects = ["depth", "stencil"].filter((aspect) => format?.includes(aspect));
    const isCleared = (/** @type {string} */ aspect) => aspects.includes(aspect) && attachment[`${aspect}LoadOp`] === "clear";
    const depthClear = isCleared("depth") ? Number(attachment.depthClearValue ?? 0) : null;
    const stencilClear = isCleared("stencil") ? integerOf(attachment.stencilClearValue ?? 0) : null;
    const stores = aspects.map((aspect) => (attachment[`${aspect}ReadOnly`] ? "none" : attachment[`${aspect}StoreOp`]));
    const store = ["discard", "store"].find((operation) => stores.includes(operation));
    const view = this.target(attachment.view, aspects.every(isCleared) ? "clear" : "load", store);
    return { view, depthClear, stencilClear, isReadOnly: !store };
  }

  /** @param {Resource} resource */
  use(resource) {
    this.needed.add(resource);
    return this.tables.resource(resource);
  }

  /** @param {any} view */
  view(view) {
    const { texture, format, baseMipLevel, mipLevelCount, baseArrayLayer, arrayLayerCount, swizzle } = originOf(view);
    if (swizzle && swizzle !== "rgba") this.unknown.add("createView with a swizzle");
    const [level, levels, layer, layers] = [baseMipLevel, mipLevelCount, baseArrayLayer, arrayLayerCount].map(optionalIntegerOf);
    return { texture: texture ? this.tables.resource(texture) : 0, format, level, levels, layer, layers };
  }

  /** @param {any} view @param {GPULoadOp} load @param {string | undefined} store */
  target(view, load, store) {
    const { texture } = originOf(view);
    if (texture && (load !== "clear" || texture.mipLevelCount * texture.depthOrArrayLayers > 1)) this.use(texture);
    if (texture && store) (store === "store" ? this.written : this.discarded).add(texture);
    return this.view(view);
  }

  /** @param {GPUBuffer} buffer @param {any} offset @param {any} [size] */
  range(buffer, offset = 0, size) {
    const start = integerOf(offset);
    return { buffer: this.use(buffer), offset: start, size: optionalIntegerOf(size) ?? buffer.size - start };
  }

  /** @param {number} group @param {any[]} args Those of `setBindGroup`, after the group. @param {any[]} modules */
  bindings(group, [bindGroup, offsets], modules) {
    const { layout, entries = [] } = originOf(bindGroup);
    /** @type {GPUBindGroupLayoutEntry[]} */
    const declared = originOf(layout).entries ?? [];
    const dynamic = declared.filter((entry) => entry.buffer?.hasDynamicOffset).map((entry) => integerOf(entry.binding));
    dynamic.sort((first, second) => first - second);
    return entries.flatMap((/** @type {any} */ { binding: number, resource }) => {
      const binding = integerOf(number);
      if (resource instanceof GPUSampler) return { group, binding, sampler: originOf(resource) };
      if (isExternal(resource)) return { group, binding, view: { texture: this.use(resource) } };
      const { buffer, offset, size } = resource instanceof GPUBuffer ? /** @type {GPUBufferBinding} */ ({ buffer: resource }) : resource;
      const whole = buffer ?? originOf(resource).texture;
      if (!whole) return [];
      this.use(whole);
      const isStorage = whole.usage & (buffer ? GPUBufferUsage.STORAGE : GPUTextureUsage.STORAGE_BINDING);
      if (isStorage && modules.some((module) => module.mayWrite(group, binding))) this.written.add(whole);
      if (!buffer) return { group, binding, view: this.view(resource) };
      const range = this.range(buffer, offset, size);
      range.offset += offsets[dynamic.indexOf(binding)] ?? 0;
      return { group, binding, range };
    });
  }

  /** @param {Call[]} calls @param {DynamicState} dynamic What a bundle takes over from its pass. */
  walk(calls, dynamic) {
    /** @type {() => BoundState} */
    const unset = () => ({ groups: [], vertices: [] });
    let state = unset();
    for (const { name, args } of calls) {
      if (name === "setPipeline") state.pipeline = args[0];
      else if (name === "setBindGroup") state.groups[args[0]] = args[1] && args.slice(1);
      else if (name === "setVertexBuffer") state.vertices[integerOf(args[0])] = args[1] && args.slice(1);
      else if (name === "setIndexBuffer") state.indices = args;
      else if (name === "setViewport") dynamic.viewport = args.slice(0, 6).map(Number);
      else if (name === "setScissorRect") dynamic.scissor = args.slice(0, 4).map(integerOf);
      else if (name === "setBlendConstant") dynamic.blendConstant = channelsOf(args[0]);
      else if (name === "setStencilReference") dynamic.stencilReference = integerOf(args[0]);
      else if (/^(dispatchWorkgroups|draw|drawIndexed)(Indirect)?$/.test(name)) this.step(name, args, state, dynamic);
      else if (name === "executeBundles") {
        for (const bundle of args[0]) this.walk(logs.get(bundle) ?? [], dynamic);
        state = unset();
      } else if (!WITHOUT_EFFECT.test(name)) this.unknown.add(name);
    }
  }

  /** @param {string} name @param {any[]} args @param {BoundState} state @param {DynamicState} dynamic */
  step(name, args, { pipeline, groups, vertices, indices }, dynamic) {
    const descriptor = originOf(pipeline);
    const stages = [descriptor.compute, descriptor.vertex, descriptor.fragment].filter(Boolean);
    const modules = stages.map((stage) => originOf(stage.module));
    for (const module of modules) module.mayWrite ??= writabilityOf(module.code ?? "");
    /** @param {any} layout @param {number} slot */
    const vertexRange = (layout, slot) => layout && vertices[slot] && this.range(vertices[slot][0], vertices[slot][1], vertices[slot][2]);
    const isIndirect = name.endsWith("Indirect");
    this.steps.push({
      pipeline: this.tables.pipeline(pipeline, descriptor),
      bindings: groups.flatMap((bound, group) => (bound ? this.bindings(group, bound, modules) : [])),
      vertices: Array.from(descriptor.vertex?.buffers ?? [], vertexRange),
      indices: name.includes("Indexed") && indices ? { range: this.range(indices[0], indices[2], indices[3]), format: indices[1] } : null,
      indirect: isIndirect ? this.range(args[0], args[1]) : null,
      counts: isIndirect ? [] : args.map(optionalIntegerOf),
      ...dynamic,
    });
  }
}
