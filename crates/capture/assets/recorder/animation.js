// Stands between the browser's animation frames and the page's callbacks.

import { advanceClock, readClock } from "./clock.js";
import { isDriven } from "./delivery.js";
import { around, asOwnWork, scope } from "./hooks.js";
import { isLoading } from "./loading.js";
import { fixTimers, isTimerDue } from "./timers.js";

/** A page that never stops loading still gets a frame this often. */
const LONGEST_HOLD_MS = 10000;

/**
 * With a fixed clock, callbacks wait while the page loads anything. Each frame then sees the same
 * files, however fast the network and the compiler are.
 * @param {import("./session.js").Session} session
 * @param {"fixed" | "real"} clock
 */
export function watchAnimation(session, clock) {
  /** By the id of each callback that has yet to run, the id of the request that stands for it. @type {Map<number, number>} */
  const waiting = new Map();
  let browserTime = -1;
  let lastRunTime = 0;
  let pageTime = 0;

  /** Decides once for all callbacks of a frame. @param {number} time */
  function beginTick(time) {
    browserTime = time;
    session.isPageHeld = clock === "fixed" && (isLoading() || isTimerDue()) && time - lastRunTime < LONGEST_HOLD_MS;
    if (session.isPageHeld) return;
    lastRunTime = time;
    advanceClock();
    pageTime = clock === "fixed" ? readClock() : time;
  }

  around(scope, "requestAnimationFrame", (_, args, proceed) => {
    const [callback] = args;
    if (typeof callback !== "function") return proceed(...args);
    /** @param {number} time */
    function run(time) {
      waiting.delete(id);
      // Later frames would only slow the readback.
      if (isDriven && !session.choice) return;
      if (time !== browserTime) beginTick(time);
      if (session.isPageHeld) return void waiting.set(id, asOwnWork(() => scope.requestAnimationFrame(run)));
      session.onAnimationCallback(time);
      callback(pageTime);
    }
    const id = proceed(run);
    waiting.set(id, id);
    return id;
  });

  around(scope, "cancelAnimationFrame", (_, args, proceed) => {
    const request = waiting.get(args[0]);
    waiting.delete(args[0]);
    if (request === undefined) return proceed(...args);
    session.isPageHeld &&= waiting.size > 0;
    return proceed(request);
  });

  if (clock === "fixed") fixTimers(() => waiting.size > 0);
}
