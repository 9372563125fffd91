// Remembers what each of the page's devices, views, samplers, bind groups and pipelines was made from.

import { callAndCopy } from "./arguments.js";
import { around, methodsOf } from "./hooks.js";

/**
 * @typedef {GPUBuffer | GPUTexture | GPUExternalTexture} Resource
 * @typedef {{ device: GPUDevice, adapter: string, isSoftware: boolean }} Owner
 */

/** Each object's descriptor. A view's also has its `texture`. @type {WeakMap<object, any>} */
export const origins = new WeakMap();

/** @type {WeakMap<GPUQueue, Owner>} */
export const queues = new WeakMap();

/** @param {any} value @returns {value is Resource} */
const isResource = (value) => value instanceof GPUBuffer || value instanceof GPUTexture;

/** @param {any} value @returns {value is GPUExternalTexture} */
export const isExternal = (value) => value[Symbol.toStringTag] === "GPUExternalTexture";

/** What a copy, a clear or a write changes. @param {any[]} args @returns {Resource | undefined} */
export const destinationOf = (args) => args.flatMap((argument) => [argument, argument?.buffer, argument?.texture]).findLast(isResource);

/** A texture may stand for its default view. @param {any} object */
export const originOf = (object) => (object instanceof GPUTexture ? { texture: object } : (origins.get(object) ?? {}));

export function watchOrigins() {
  around(GPUAdapter.prototype, "requestDevice", (adapter, [descriptor], proceed) => {
    // Compatibility mode forbids the views that depths and stencil values are read through.
    const core = ["core-features-and-limits"].filter((name) => adapter.features.has(name));
    const { result } = callAndCopy(proceed, [descriptor ?? {}], { requiredFeatures: (asked = []) => [...asked, ...core] });
    return result.then((/** @type {GPUDevice} */ device) => {
      const { vendor, architecture, description, isFallbackAdapter } = adapter.info ?? {};
      const isSoftware = isFallbackAdapter || architecture === "swiftshader";
      queues.set(device.queue, { device, adapter: [vendor, architecture, description].filter(Boolean).join(" "), isSoftware });
      return device;
    });
  });

  around(GPUTexture.prototype, "createView", (texture, args, proceed) => {
    const { result, copies } = callAndCopy(proceed, args);
    origins.set(result, { ...copies[0], texture });
    return result;
  });

  around(GPUDevice.prototype, "importExternalTexture", (_, args, proceed) => {
    const { result, copies } = callAndCopy(proceed, args);
    const { source } = copies[0];
    origins.set(result, { size: [source.videoWidth ?? source.displayWidth, source.videoHeight ?? source.displayHeight, 1] });
    return result;
  });

  for (const name of methodsOf(GPUDevice.prototype).filter((method) => /^create(Sampler|BindGroup|Shader|\w*Pipeline)/.test(method))) {
    around(GPUDevice.prototype, name, (_, args, proceed) => {
      const { result, copies } = callAndCopy(proceed, args);
      /** @param {object} made */
      const remember = (made) => {
        origins.set(made, copies[0] ?? {});
        return made;
      };
      return name.endsWith("Async") ? result.then(remember) : remember(result);
    });
  }

  for (const { prototype } of [GPUComputePipeline, GPURenderPipeline]) {
    around(prototype, "getBindGroupLayout", (pipeline, args, proceed) => {
      const { result, copies } = callAndCopy(proceed, args);
      origins.set(result, originOf(originOf(originOf(pipeline).layout).bindGroupLayouts?.[copies[0]]));
      return result;
    });
  }
}
