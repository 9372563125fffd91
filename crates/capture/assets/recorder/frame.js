// Records the work of one frame, and makes a file of it.

import { canvasTextures } from "./canvas.js";
import { destinationOf, originOf } from "./origins.js";
import { Pass } from "./pass.js";
import { bytesOf, takeSnapshot } from "./readback.js";
import { Table } from "./table.js";

/**
 * @typedef {import("./encoders.js").Call} Call
 * @typedef {import("./origins.js").Resource} Resource
 */

export const MIB = 1 << 20;
export const MAX_PASSES = 1000;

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
  bytes = 0;
  passes = 0;

  /** @param {number} number @param {number} limit In MiB. @param {string} adapter */
  constructor(number, limit, adapter) {
    this.number = number;
    this.limit = limit;
    this.adapter = adapter;
  }

  /** @param {Resource} resource */
  resource(resource) {
    return this.resources.add(resource, () => {
      if (resource instanceof GPUBuffer) return { label: resource.label, bytes: resource.size };
      const { label, width, height, depthOrArrayLayers, dimension, format, mipLevelCount: levels, sampleCount: samples } = resource;
      const texture = { size: [width, height, depthOrArrayLayers], dimension, format, levels, samples };
      return { label: canvasTextures.has(resource) ? "canvas" : label, texture };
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
      const taken = this.current.has(resource) ? undefined : takeSnapshot(device, encoder, resource, isAllowed);
      if (taken) this.current.set(resource, this.snapshots.push(taken) - 1);
    }
    const known = [...resources].filter((resource) => this.current.has(resource));
    return known.map((resource) => [this.resource(resource), this.current.get(resource)]);
  }

  /**
   * Does what the page's command buffers would, with snapshots around each wanted pass.
   * @param {GPUDevice} device
   * @param {Call[]} calls
   * @param {(call: Call) => boolean} isWanted
   */
  submit(device, calls, isWanted) {
    /** @type {any[]} */
    const passes = [];
    device.pushErrorScope("validation");
    const encoder = device.createCommandEncoder();
    for (const call of calls) {
      const { name, args } = call;
      const pass = call.calls && new Pass(this, call);
      const isKept = pass && isWanted(call) && this.passes++ < MAX_PASSES;
      const before = isKept && this.read(device, encoder, pass.needed);
      const passEncoder = /** @type {any} */ (encoder)[name](...args);
      for (const inner of call.calls ?? []) passEncoder[inner.name](...inner.args);
      for (const changed of pass ? [...pass.written, ...pass.discarded] : [destinationOf(args)]) this.current.delete(changed);
      if (isKept) {
        const { label, colours, depth, steps, unknown } = pass;
        passes.push({ label, colours, depth, steps, unknown: [...unknown], before, after: this.read(device, encoder, pass.written) });
        this.events.push({ pass: passes.at(-1) });
      } else if (!pass) this.noteTransfer(call);
    }
    device.queue.submit([encoder.finish()]);
    this.validations.push(device.popErrorScope().then((error) => passes.forEach((pass) => (pass.refusal = error?.message))));
  }

  /** @param {Call} call */
  noteTransfer({ name, args }) {
    const to = destinationOf(args);
    if (!to) return;
    const [from, start, , at, size] = args[1] === to ? [args[0], 0, to, 0, args[2]] : args;
    const isWhole = name === "copyBufferToBuffer" && !start && !at && to instanceof GPUBuffer && (size ?? from.size) === to.size;
    this.events.push({ transfer: { call: name, to: this.resource(to), from: isWhole ? this.resource(from) : null } });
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
    const about = { adapter: this.adapter, frame: this.number, isCut: this.passes >= MAX_PASSES, lengths: blobs.rows.map((blob) => blob.length) };
    /** @param {string} _ @param {any} value */
    const wellFormed = (_, value) => (typeof value === "string" ? value.replace(/\p{Surrogate}/gu, "?") : value);
    const json = JSON.stringify({ ...about, resources, modules, pipelines, events: this.events, snapshots }, wellFormed);
    return new Blob([`shader-bench recording 1\n${json}\n`, ...blobs.rows]);
  }
}
