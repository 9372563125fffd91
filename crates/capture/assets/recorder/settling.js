// Tells whether a page's frames have stopped changing.

import { logs } from "./encoders.js";
import { originOf } from "./origins.js";

/** @typedef {import("./encoders.js").Call} Call */

/** The first frames of most pages only get ready. */
const EARLIEST_FRAME = 3;
/** From this frame on, calls that vary are taken for the page's way, as with culling, and not for loading. */
const PATIENT_FRAMES = 30;

/** The shaders of a pipeline, or the shapes of a bind group's textures. @param {Call} call @returns {string[]} */
function ingredientsOf({ name, args }) {
  if (name === "executeBundles") return args[0].flatMap((/** @type {object} */ bundle) => (logs.get(bundle) ?? []).flatMap(ingredientsOf));
  if (name === "setPipeline") {
    const { compute, vertex, fragment } = originOf(args[0]);
    return [compute, vertex, fragment].filter(Boolean).flatMap((stage) => [originOf(stage.module).code, stage.entryPoint]);
  }
  if (name !== "setBindGroup") return [];
  const textures = (originOf(args[1]).entries ?? []).flatMap((/** @type {any} */ entry) => originOf(entry.resource).texture ?? []);
  return textures.map((/** @type {GPUTexture} */ texture) => `${texture.format} ${texture.width} ${texture.height}`);
}

export class Settling {
  /** For each frame so far, the names of its calls. @type {string[]} */
  outlines = [];
  /** @type {Set<string>} */
  ingredients = new Set();
  /** Whether this frame has a shader or a kind of texture that no earlier one had. */
  hasNews = false;

  get frames() {
    return this.outlines.length;
  }

  beginFrame() {
    this.outlines.push("");
    this.hasNews = false;
  }

  /** @param {Call[]} passes */
  add(passes) {
    const calls = passes.flatMap((pass) => pass.calls ?? []);
    const known = this.ingredients.size;
    for (const ingredient of calls.flatMap(ingredientsOf)) this.ingredients.add(ingredient);
    this.hasNews ||= this.ingredients.size > known;
    this.outlines[this.frames - 1] += calls.map((call) => `${call.name},`).join("");
  }

  /** Whether this frame does what no earlier one did. @param {"so far" | "in all"} extent */
  hasChanged(extent) {
    const outline = this.outlines.at(-1) ?? "";
    const isAlike = (/** @type {string} */ earlier) => (extent === "so far" ? earlier.startsWith(outline) : earlier === outline);
    return this.hasNews || (this.frames < PATIENT_FRAMES && !this.outlines.slice(0, -1).some(isAlike));
  }

  /** Whether the frame that has just ended brought nothing new, and made the calls of one of the two before it. */
  hasSettled() {
    const repeats = this.outlines.slice(-3, -1).includes(this.outlines.at(-1) ?? "");
    return this.frames >= EARLIEST_FRAME && !this.hasNews && (repeats || this.frames >= PATIENT_FRAMES);
  }
}
