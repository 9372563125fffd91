// Tells where frames begin and end, and chooses the one to take.

import { deliver, reportError, reportFrames } from "./delivery.js";
import { logs } from "./encoders.js";
import { Frame, MAX_PASSES } from "./frame.js";
import { afterTask, asOwnWork, later } from "./hooks.js";
import { isLoading } from "./loading.js";
import { queues } from "./origins.js";
import { Settling } from "./settling.js";
import { watchNextSeconds, watchNextTimers } from "./timers.js";

/**
 * @typedef {import("./encoders.js").Call} Call
 * @typedef {import("./origins.js").Owner} Owner
 * @typedef {{ frame?: number | null, passes?: string[], limit?: number }} Choice
 */

/** A loading screen settles too. So a frame is taken only once this many more have brought no change. */
const CONFIRMING_FRAMES = 30;
/** A slow page gets fewer of those. */
const CONFIRMING_MS = 20000;
/** A page whose frames never settle is taken here. */
const LATEST_FRAME = 300;
/** A page that has been idle this long is done. One that has yet to draw to its canvas gets longer. */
const IDLE_MS = 2000;
const LOADING_MS = 15000;

export class Session {
  /** Undefined once the frame is taken. @type {Choice | undefined} */
  choice;
  /** The frame that is being recorded, if any. @type {Frame | undefined} */
  frame;
  /** A frame that has settled, and is taken unless the next ones change. @type {{ frame: Frame, isConfirmed(): boolean } | undefined} */
  candidate;
  settling = new Settling();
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
    this.stop();
    this.choice = choice;
    this.settling = new Settling();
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

  /** @param {Frame} frame */
  nominate(frame) {
    const haveTimersFired = watchNextSeconds();
    let isLate = false;
    later(() => (isLate = true), CONFIRMING_MS);
    let lastNeeded = frame.number + CONFIRMING_FRAMES;
    const isConfirmed = () => {
      // A timer may fire after the next frame has begun, and so show only in the one after.
      if (!haveTimersFired()) lastNeeded = Math.max(lastNeeded, this.settling.frames + 2);
      return isLate || this.settling.frames >= lastNeeded;
    };
    this.candidate = { frame, isConfirmed };
    this.frame = undefined;
  }

  /** @param {"so far" | "in all"} extent */
  dropCandidateOnChange(extent) {
    if (!this.candidate || !this.settling.hasChanged(extent)) return;
    this.candidate.frame.discard();
    this.candidate = undefined;
  }

  /** Whether the capture is over, now that a frame has ended. @param {Choice} choice */
  endFrame(choice) {
    if (choice.frame) return this.settling.frames === choice.frame;
    this.dropCandidateOnChange("in all");
    if (this.frame && this.settling.hasSettled()) this.nominate(this.frame);
    const isLast = this.settling.frames >= LATEST_FRAME;
    return this.candidate ? isLast || this.candidate.isConfirmed() : isLast && this.frame !== undefined;
  }

  /** Notes the passes of a submission, which may begin a frame. @param {Choice} choice @param {Owner} owner @param {Call[]} passes */
  follow(choice, owner, passes) {
    const isFirst = this.isFrameOver || (this.isInCallback && this.tick !== this.frameTick);
    if (isFirst && this.endFrame(choice)) return void this.finish();
    if (isFirst) this.settling.beginFrame();
    this.settling.add(passes);
    this.dropCandidateOnChange("so far");
    if (!isFirst) return;
    const number = this.settling.frames;
    const isRecorded = choice.frame ? choice.frame === number : !this.candidate;
    this.frame?.discard();
    this.frame = isRecorded ? new Frame(number, choice, owner) : undefined;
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
    if (wanted.length > 0) this.follow(this.choice, owner, wanted);
    const { frame } = this;
    try {
      asOwnWork(() => frame?.submit(owner.device, calls, this.isWanted));
    } catch (error) {
      this.fail(error);
      return false;
    }
    if (frame && frame.passes >= MAX_PASSES) void this.finish();
    else if (wanted.length > 0) this.finishWhenIdle(queue).catch((error) => this.fail(error));
    return frame !== undefined;
  }

  /** @param {GPUQueue} queue */
  async finishWhenIdle(queue) {
    const seen = ++this.submissions;
    await asOwnWork(() => queue.onSubmittedWorkDone());
    const haveTimersFired = watchNextTimers();
    do await new Promise((resolve) => later(resolve, this.canvas === "configured" ? LOADING_MS : IDLE_MS));
    while ((isLoading() || this.isPageHeld || !haveTimersFired()) && seen === this.submissions);
    if (seen === this.submissions) await this.finish();
  }

  /** Takes the frame, unless one was asked for that has yet to come. */
  async finish() {
    const frame = this.frame ?? this.candidate?.frame;
    const { frames } = this.settling;
    if (frame) {
      this.stop();
      await frame.file().then(deliver).catch(reportError);
    } else if (this.choice && !this.choice.frame && frames > 0) {
      this.fail(`it changed in the middle of frame ${frames}, and then stopped\n  take that one with --frame ${frames}`);
    }
  }

  /** @param {any} error */
  fail(error) {
    this.stop();
    reportError(error);
  }

  stop() {
    this.choice = undefined;
    this.frame = undefined;
    this.candidate = undefined;
  }
}
