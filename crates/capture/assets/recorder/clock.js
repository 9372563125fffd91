// Gives the page a clock that counts animation frames, and seeded random numbers, so that two
// captures of one page are equal. `crypto` stays random, since a page may make secrets with it.

import { around, aroundAccessor, scope } from "./hooks.js";

export const FRAME_MS = 1000 / 60;
const START_DATE = Date.UTC(2025, 0, 1, 12);

/** The clock also moves after this many reads within one frame, so that a loop which waits for it ends. */
const READS_PER_FRAME = 10000;

let elapsedFrames = 0;
let reads = 0;

export function advanceClock() {
  elapsedFrames++;
  reads = 0;
}

/** Since the page started. */
export const elapsedMs = () => elapsedFrames * FRAME_MS;

/** The same, as the page reads it. */
export function readClock() {
  if (++reads > READS_PER_FRAME) advanceClock();
  return elapsedMs();
}

export function fixClock() {
  const date = () => START_DATE + Math.floor(readClock());
  around(Performance.prototype, "now", readClock);
  aroundAccessor(scope.AnimationTimeline?.prototype, "currentTime", "get", readClock);
  around(Date, "now", date);
  scope.Date = new Proxy(Date, {
    construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [date()], newTarget),
    apply: (target) => new target(date()).toString(),
  });
  Date.prototype.constructor = Date;

  // A Weyl sequence, mixed by MurmurHash3's finaliser.
  let state = 0;
  around(Math, "random", () => {
    state = (state + 0x9e3779b9) | 0;
    let bits = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  });
}
