// Tells where frames begin and end, and chooses the one to take.

import { deliver, reportError, reportFrames } from "./delivery.js";
import { logs } from "./encoders.js";
import { Frame, MAX_PASSES } from "./frame.js";
import { afterTask, asOwnWork } from "./hooks.js";
import { isCompiling } from "./loading.js";
import { queues } from "./origins.js";

/**
 * @typedef {import("./encoders.js").Call} Call
 * @typedef {{ frame?: number | null, passes?: string[], limit?: number }} Choice
 */

/** The first frames of most pages only get ready. */
const EARLIEST_FRAME = 3;
/** A page whose frames never come to repeat is taken here. */
const LATEST_FRAME = 30;
/** A page that has been idle this long is done. One that has yet to draw to its canvas gets longer. */
const IDLE_MS = 2000;
const LOADING_MS = 15000;

export class Session {
  /** Undefined once the frame is taken. @type {Choice | undefined} */
  choice;
  /** @type {Frame | undefined} */
  frame;
  /** For each frame so far, the names of its calls. @type {string[]} */
  outlines = [];
  isFrameOver = true;
  isInCallback = false;
  /** The times of the latest animation frame, and of the one in which this frame began. */
  tick = -1;
  frameTick = -1;
  /** @type {"none" | "configured" | "drawn"} */
  canvas = "none";
  submissions = 0;
  /** Whether an animation callback is waiting for the page to load something. */
  isPageHeld = false;

  /** Frames count from now on. @param {Choice} choice */
  start(choice) {
    this.choice = choice;
    this.frame = undefined;
    this.outlines = [];
    this.isFrameOver = true;
    this.isInCallback = false;
  }

  /** @param {number} time */
  onAnimationCallback(time) {
    if (this.choice) afterTask(() => (this.isInCallback = false));
    this.isInCallback = true;
    this.tick = time;
  }

  onCanvasConfigured() {
    if (this.canvas === "none") this.canvas = "configured";
  }

  onCanvasTexture() {
    if (this.choice) afterTask(() => (this.isFrameOver = true));
    this.canvas = "drawn";
  }

  /** @param {Call} call */
  isWanted = ({ args, calls }) => {
    const labels = this.choice?.passes ?? [];
    if (!calls || labels.length === 0) return Boolean(calls);
    const pipelines = calls.filter((call) => call.name === "setPipeline").map((call) => call.args[0]);
    return [args[0], ...pipelines].some((labelled) => labels.some((label) => String(labelled?.label ?? "").includes(label)));
  };

  /** Whether the frame that has just ended is the one to take. By default it must have settled:
   * it makes the calls of one of the two frames before it. */
  isChosen() {
    const count = this.outlines.length;
    if (this.choice?.frame) return count === this.choice.frame;
    const hasSettled = this.outlines.slice(-3, -1).includes(this.outlines.at(-1) ?? "");
    return count >= LATEST_FRAME || (count >= EARLIEST_FRAME && hasSettled);
  }

  /** @param {Choice} choice @param {string} adapter */
  beginFrame({ frame: chosen, limit = 1024 }, adapter) {
    const number = this.outlines.push("");
    this.frame?.discard();
    this.frame = (chosen ?? number) === number ? new Frame(number, limit, adapter) : undefined;
    this.isFrameOver = false;
    this.frameTick = this.tick;
    reportFrames(number);
  }

  /** Whether it did the work of the command buffers. @param {GPUQueue} queue @param {GPUCommandBuffer[]} buffers */
  submit(queue, buffers) {
    const owner = queues.get(queue);
    if (this.choice && !owner) this.fail("the page made its device before the script ran");
    if (!this.choice || !owner) return false;
    const calls = buffers.flatMap((buffer) => logs.get(buffer) ?? []);
    const wanted = calls.filter(this.isWanted);
    if (wanted.length > 0 && (this.isFrameOver || (this.isInCallback && this.tick !== this.frameTick))) {
      if (this.isChosen()) void this.finish();
      else this.beginFrame(this.choice, owner.adapter);
    }
    const { frame } = this;
    if (!frame) return false;
    this.outlines[frame.number - 1] += wanted.flatMap((pass) => pass.calls?.map((call) => call.name)).join();
    try {
      asOwnWork(() => frame.submit(owner.device, calls, this.isWanted));
    } catch (error) {
      this.fail(error);
      return false;
    }
    if (frame.passes >= MAX_PASSES) void this.finish();
    else if (wanted.length > 0) this.finishWhenIdle(queue).catch((error) => this.fail(error));
    return true;
  }

  /** @param {GPUQueue} queue */
  async finishWhenIdle(queue) {
    const seen = ++this.submissions;
    await queue.onSubmittedWorkDone();
    do await new Promise((resolve) => setTimeout(resolve, this.canvas === "configured" ? LOADING_MS : IDLE_MS));
    while ((isCompiling() || this.isPageHeld) && seen === this.submissions);
    if (seen === this.submissions && this.frame) await this.finish();
  }

  async finish() {
    const { frame } = this;
    this.stop();
    await frame?.file().then(deliver).catch(reportError);
  }

  /** @param {any} error */
  fail(error) {
    this.stop();
    reportError(error);
  }

  stop() {
    this.choice = undefined;
    this.frame = undefined;
  }
}
