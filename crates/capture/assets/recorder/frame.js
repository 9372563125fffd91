// Records the work of one frame, and makes a file of it.

import { canvasTextures } from "./canvas.js";
import { dispatchesOf, isDispatch } from "./dispatches.js";
import { decodedFormat } from "./formats.js";
import { destinationOf, isExternal, originOf } from "./origins.js";
import { Pass } from "./pass.js";
import { bytesOf, takeSnapshot } from "./readback.js";
import { Table } from "./table.js";
import { encodeReadBack, toReadableBuffer, transferOf } from "./transfer.js";

/**
 * @typedef {import("./encoders.js").Call} Call
 * @typedef {import("./origins.js").Resource} Resource
 * @typedef {import("./transfer.js").Transfer} Transfer
 */

export const MIB = 1 << 20;
export const MAX_PASSES = 1000;
/** A compute pass with more dispatches than this stays whole. */
const MOST_SPLIT = 32;

/** The buffers that hold results of queries, which differ in every run. @type {WeakSet<object>} */
const queryResults = new WeakSet();

/** @param {GPUCommandEncoder} encoder @param {Call} call */
function encode(encoder, { name, args, calls = [] }) {
  const passEncoder = /** @type {any} */ (encoder)[name](...args);
  for (const inner of calls) passEncoder[inner.name](...inner.args);
}

/** @param {Resource} resource */
const isMapped = (resource) => resource instanceof GPUBuffer && Boolean(resource.usage & GPUBufferUsage.MAP_READ);

/** No less than its snapshot takes, but for small textures. @param {Resource} resource */
function roughBytes(resource) {
  if (resource instanceof GPUTexture) return 16 * resource.width * resource.height * resource.depthOrArrayLayers;
  return resource instanceof GPUBuffer ? resource.size : 0;
}

export class Frame {
  resources = new Table();
  modules = new Table();
  pipelines = new Table();
  /** @type {object[]} */
  events = [];
  /** @type {import("./readback.js").Snapshot[]} */
  snapshots = [];
  /** The snapshot that each resource still equals. @type {Map<Resource | undefined, number>} */
  current = new Map();
  /** @type {Promise<unknown>[]} */
  validations = [];
  /** What the recorded passes and copies have written. @type {Set<Resource | undefined>} */
  results = new Set();
  bytes = 0;
  passes = 0;

  /** @param {number} number @param {import("./session.js").Choice} choice @param {import("./origins.js").Owner} owner */
  constructor(number, { limit = 1024, passes = [] }, owner) {
    this.number = number;
    this.limit = limit;
    this.takesAll = passes.length === 0;
    this.owner = owner;
  }

  /** @param {Resource} resource */
  resource(resource) {
    return this.resources.add(resource, () => {
      const { label } = resource;
      if (resource instanceof GPUBuffer) return { label, bytes: resource.size };
      if (isExternal(resource)) return { label, texture: { size: originOf(resource).size, dimension: "2d", format: "rgba8unorm", levels: 1, samples: 1 } };
      const { width, height, depthOrArrayLayers, dimension, mipLevelCount: levels, sampleCount: samples } = resource;
      const format = this.owner.isSoftware && dimension === "2d" ? decodedFormat(resource.format) : resource.format;
      const texture = { size: [width, height, depthOrArrayLayers], dimension, format, levels, samples };
      const decodedFrom = format === resource.format ? undefined : resource.format;
      const canvas = canvasTextures.get(resource);
      return { label: canvas ? "canvas" : label, texture, decodedFrom, canvas };
    });
  }

  /** @param {any} pipeline @param {any} descriptor */
  pipeline(pipeline, descriptor) {
    /** @param {any} stage */
    const described = (stage) =>
      stage && {
        module: this.modules.add(stage.module, () => ({ label: stage.module.label, code: originOf(stage.module).code ?? "" })),
        entryPoint: stage.entryPoint,
        constants: Object.fromEntries(Object.entries(stage.constants ?? {}).map(([key, value]) => [key, Number(value)])),
        buffers: stage.buffers,
        targets: stage.targets,
      };
    return this.pipelines.add(pipeline, () => {
      const { compute, vertex, fragment, primitive, depthStencil, multisample } = descriptor;
      const stages = { compute: described(compute), vertex: described(vertex), fragment: described(fragment) };
      return { label: pipeline?.label ?? "", ...stages, primitive, depthStencil, multisample };
    });
  }

  /** Each resource's index, with that of its snapshot. @param {GPUDevice} device @param {GPUCommandEncoder} encoder @param {Set<Resource>} resources */
  read(device, encoder, resources) {
    const isAllowed = (/** @type {number} */ bytes) => (this.bytes += bytes) <= this.limit * MIB;
    for (const resource of resources) {
      if (this.current.has(resource)) continue;
      const index = this.resource(resource);
      const taken = takeSnapshot(device, encoder, resource, this.resources.rows[index].texture, isAllowed);
      if (taken) this.current.set(resource, this.snapshots.push(taken) - 1);
    }
    const known = [...resources].filter((resource) => this.current.has(resource));
    return known.map((resource) => [this.resource(resource), this.current.get(resource)]);
  }

  /**
   * Does what the page's command buffers would, with snapshots around each wanted pass and each run
   * of copies and clears.
   * @param {GPUDevice} device
   * @param {Call[]} calls
   * @param {(call: Call) => boolean} isWanted
   */
  submit(device, calls, isWanted) {
    const first = this.events.length;
    device.pushErrorScope("validation");
    const encoder = device.createCommandEncoder();
    /** @type {Call[]} */
    const between = [];
    for (const call of calls) {
      if (!call.calls) {
        between.push(call);
        continue;
      }
      this.addCopies(device, encoder, between.splice(0));
      const pass = new Pass(this, call);
      if (!isWanted(call) || this.passes++ >= MAX_PASSES) this.run(encoder, call, pass);
      else if (!this.isWorthSplitting(call, pass)) this.addPass(device, encoder, call, pass, "whole");
      else for (const part of dispatchesOf(call)) this.addPass(device, encoder, part, new Pass(this, part), "part");
    }
    this.addCopies(device, encoder, between);
    device.queue.submit([encoder.finish()]);
    const added = this.events.slice(first).flatMap(Object.values);
    this.validations.push(device.popErrorScope().then((error) => added.forEach((event) => (event.refusal = error?.message))));
  }

  /** Small differences between devices grow from one dispatch to the next, so each gets results of
   * its own, unless those would take much of the limit. @param {Call} call @param {Pass} pass */
  isWorthSplitting({ calls = [] }, pass) {
    const count = calls.filter(isDispatch).length;
    const bytes = count * [...pass.written].reduce((sum, resource) => sum + roughBytes(resource), 0);
    return count > 1 && count <= MOST_SPLIT && this.events.length + count <= MAX_PASSES && this.bytes + bytes <= (this.limit * MIB) / 2;
  }

  /** @param {GPUCommandEncoder} encoder @param {Call} call @param {Pass} pass */
  run(encoder, call, pass) {
    encode(encoder, call);
    for (const changed of [...pass.written, ...pass.discarded]) this.current.delete(changed);
  }

  /** @param {GPUDevice} device @param {GPUCommandEncoder} encoder @param {Call} call @param {Pass} pass @param {"whole" | "part"} extent */
  addPass(device, encoder, call, pass, extent) {
    const { label, colours, depth, steps, unknown, needed, written } = pass;
    const before = this.read(device, encoder, needed);
    this.run(encoder, call, pass);
    for (const resource of written) this.results.add(resource);
    const after = this.read(device, encoder, written);
    this.events.push({ pass: { label, isPart: extent === "part", colours, depth, steps, unknown: [...unknown], before, after } });
  }

  /** Whether a copy or a clear belongs to the recording. Where passes were chosen, only a copy of
   * their results does. @param {Transfer} transfer */
  isKept({ from, to, bytes, size = [] }) {
    if (from && queryResults.has(from.resource)) return false;
    const isEmpty = bytes === 0 || size.includes(0);
    const isIdle = !from && isMapped(to.resource);
    return !isEmpty && !isIdle && this.passes < MAX_PASSES && (this.takesAll || this.results.has(from?.resource));
  }

  /** @param {GPUDevice} device @param {GPUCommandEncoder} encoder @param {Call[]} calls All that lies between two passes. */
  addCopies(device, encoder, calls) {
    /** @type {Map<Call, Transfer>} */
    const kept = new Map();
    for (const call of calls) {
      if (call.name === "resolveQuerySet") queryResults.add(call.args[3]);
      const transfer = transferOf(call);
      if (transfer && this.isKept(transfer)) kept.set(call, isMapped(transfer.to.resource) ? toReadableBuffer(device, transfer) : transfer);
    }
    const transfers = [...kept.values()];
    const before = this.read(device, encoder, new Set(transfers.flatMap(({ from, to }) => (from ? [from.resource, to.resource] : to.resource))));
    for (const call of calls) {
      const transfer = kept.get(call);
      encode(encoder, call);
      if (transfer?.isReadBack) encodeReadBack(encoder, transfer);
      for (const changed of [destinationOf(call.args), transfer?.to.resource]) this.current.delete(changed);
    }
    if (transfers.length === 0) return;
    const written = new Set(transfers.map(({ to }) => to.resource));
    for (const resource of written) this.results.add(resource);
    const indexed = (/** @type {Transfer["from"]} */ site) => site && { ...site, resource: this.resource(site.resource) };
    const list = transfers.map((transfer) => ({ ...transfer, from: indexed(transfer.from), to: indexed(transfer.to) }));
    this.events.push({ copies: { transfers: list, before, after: this.read(device, encoder, written) } });
  }

  /** Frees the snapshots of a frame that is not taken. */
  discard() {
    for (const { staging } of this.snapshots) staging.destroy();
  }

  /** A line that names the format, a line of JSON, and then each distinct snapshot once. */
  async file() {
    if (this.bytes > this.limit * MIB) {
      const needed = Math.ceil(this.bytes / MIB);
      throw new Error(`frame ${this.number} has ${needed} MiB of buffers and textures to read, past the limit of ${this.limit} MiB\n  choose passes by label, make the window smaller, or raise the limit`);
    }
    await Promise.all(this.validations);
    const blobs = new Table();
    const snapshots = [];
    for (const snapshot of this.snapshots) {
      const bytes = await bytesOf(snapshot);
      const hash = new Uint32Array(await crypto.subtle.digest("SHA-256", bytes));
      snapshots.push(blobs.add(hash.join(), () => bytes));
    }
    const [resources, modules, pipelines] = [this.resources, this.modules, this.pipelines].map((table) => table.rows);
    const about = { adapter: this.owner.adapter, frame: this.number, isCut: this.passes >= MAX_PASSES, lengths: blobs.rows.map((blob) => blob.length) };
    /** @param {string} _ @param {any} value */
    const wellFormed = (_, value) => (typeof value === "string" ? value.replace(/\p{Surrogate}/gu, "?") : value);
    const json = JSON.stringify({ ...about, resources, modules, pipelines, events: this.events, snapshots }, wellFormed);
    return new Blob([`shader-bench recording 1\n${json}\n`, ...blobs.rows]);
  }
}
