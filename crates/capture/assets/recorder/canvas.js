// Lets us read what the page draws to a canvas.

import { callAndCopy } from "./arguments.js";
import { afterTask, around, asOwnWork } from "./hooks.js";
import { askedUsage } from "./usage.js";

/** Each context's configuration, with the usage that the page asked for. @type {WeakMap<object, any>} */
const configurations = new WeakMap();

/** The textures that the page has had from a canvas, each with its `alphaMode`. @type {WeakMap<object, string>} */
export const canvasTextures = new WeakMap();

/** @param {number} [asked] */
const readableCanvasUsage = (asked = GPUTextureUsage.RENDER_ATTACHMENT) => asked | GPUTextureUsage.COPY_SRC;

/**
 * A browser without a window may lose its device when it shows a canvas, so the page gets a texture
 * that is never shown. Like the real one, it lasts until the task ends or the size changes.
 * @param {GPUCanvasContext} context
 * @param {number} tick The time of the animation frame.
 * @returns {GPUTexture}
 */
function unshownTexture(context, tick) {
  const configuration = configurations.get(context);
  const { width, height } = context.canvas;
  const { device, format, usage, viewFormats, texture } = configuration;
  if (configuration.tick !== tick || texture?.width !== width || texture.height !== height) {
    const descriptor = { size: [width, height], format, usage: readableCanvasUsage(usage), viewFormats };
    Object.assign(configuration, { tick, texture: asOwnWork(() => device.createTexture(descriptor)) });
    afterTask(() => (configuration.texture = undefined));
  }
  return configuration.texture;
}

/** @param {{ isHeadless: boolean, tick(): number, onConfigure(): void, onTexture(): void }} session */
export function watchCanvases(session) {
  const { prototype } = GPUCanvasContext;
  around(prototype, "configure", (context, args, proceed) => {
    const { copies } = callAndCopy(proceed, args, { usage: readableCanvasUsage });
    configurations.set(context, { ...copies[0], usage: copies[0].usage ?? GPUTextureUsage.RENDER_ATTACHMENT });
    session.onConfigure();
  });

  around(prototype, "unconfigure", (context, args, proceed) => {
    proceed(...args);
    configurations.delete(context);
  });

  around(prototype, "getConfiguration", (context, args, proceed) => {
    const configuration = proceed(...args);
    if (configuration && configurations.has(context)) configuration.usage = configurations.get(context).usage;
    return configuration;
  });

  around(prototype, "getCurrentTexture", (context, args, proceed) => {
    const isKnown = configurations.has(context);
    const texture = session.isHeadless && isKnown ? unshownTexture(context, session.tick()) : proceed(...args);
    if (isKnown) askedUsage.set(texture, configurations.get(context).usage);
    canvasTextures.set(texture, configurations.get(context)?.alphaMode ?? "opaque");
    session.onTexture();
    return texture;
  });
}
