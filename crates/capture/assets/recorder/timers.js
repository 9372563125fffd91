// Keeps the page's timers in step with its fixed clock, so that each fires before the same frame
// in every capture. While the page asks for no animation frame, they fire by the real time.

import { FRAME_MS, elapsedMs } from "./clock.js";
import { around, later, scope } from "./hooks.js";

/** @typedef {{ due: number, repeats: boolean }} Timer */

/** How often a timer that is early by the fixed clock looks again. */
const POLL_MS = 4;
/** A timer that is further off than this is not taken for a part of the page's loading. */
const SOON_MS = 4000;

/** By id, those that have yet to fire. @type {Map<number, Timer>} */
const timers = new Map();
/** The time of the last timer that fired. A chain of timers counts on from it, and so ends each frame. */
let lastDue = 0;

/** @param {number} delay */
const dueAfter = (delay) => Math.max(elapsedMs(), lastDue) + Math.max(1, delay || 0);

/** @param {Timer} timer */
const isBeforeNextFrame = (timer) => timer.due <= elapsedMs() + FRAME_MS;

/** Whether the next frame must wait for a timer. */
export const isTimerDue = () => [...timers.values()].some(isBeforeNextFrame);

/** Gives a test of whether the timers that are set for the next few seconds have all fired. */
export function watchNextTimers() {
  const soon = [...timers].filter(([, timer]) => timer.due <= elapsedMs() + SOON_MS);
  return () => soon.every(([id, timer]) => timers.get(id) !== timer);
}

/** The same, but for an animated page: it also waits for the timeouts that those timers set. */
export function watchNextSeconds() {
  const end = elapsedMs() + SOON_MS;
  const haveFired = watchNextTimers();
  return () => haveFired() && [...timers.values()].every((timer) => timer.repeats || timer.due > end);
}

/** @param {() => boolean} isAnimating */
export function fixTimers(isAnimating) {
  /** @param {Timer} timer */
  const isEarly = (timer) => isAnimating() && (!isBeforeNextFrame(timer) || [...timers.values()].some((other) => other.due < timer.due));

  for (const name of ["setTimeout", "setInterval"]) {
    around(scope, name, (_, args, proceed) => {
      const [callback, asked, ...rest] = args;
      if (typeof callback !== "function") return proceed(...args);
      const delay = Number(asked) | 0;
      let isPolling = false;
      function fire() {
        const timer = timers.get(id);
        isPolling = timer !== undefined && isEarly(timer);
        if (isPolling) later(fire, POLL_MS);
        if (isPolling || !timer) return;
        lastDue = Math.min(timer.due, elapsedMs() + FRAME_MS);
        if (timer.repeats) timers.set(id, { ...timer, due: dueAfter(delay) });
        else timers.delete(id);
        callback.apply(scope, rest);
      }
      const id = proceed(() => isPolling || fire(), delay);
      timers.set(id, { due: dueAfter(delay), repeats: name === "setInterval" });
      return id;
    });
  }

  for (const name of ["clearTimeout", "clearInterval"]) {
    around(scope, name, (_, [id], proceed) => {
      const number = Number(id);
      timers.delete(number);
      proceed(number);
    });
  }
}
