// Puts our own code around the browser's methods and getters.

/** @type {any} */
export const scope = globalThis;

let isOwnWork = false;

/**
 * Runs `work` on the browser's own methods, so that none of it is recorded.
 * @template T
 * @param {() => T} work
 */
export function asOwnWork(work) {
  const was = isOwnWork;
  isOwnWork = true;
  try {
    return work();
  } finally {
    isOwnWork = was;
  }
}

/** @typedef {(self: any, args: any[], proceed: (...args: any[]) => any) => any} Advice */

/** A proxy keeps the function's name and length, and prints as native code. @param {Function} original @param {Advice} advice */
function advised(original, advice) {
  return new Proxy(original, {
    apply(target, self, args) {
      const proceed = (/** @type {any[]} */ ...given) => Reflect.apply(target, self, given);
      return isOwnWork ? proceed(...args) : advice(self, args, proceed);
    },
  });
}

/** Does nothing where the browser lacks the method. @param {any} owner @param {string} name @param {Advice} advice */
export function around(owner, name, advice) {
  if (owner?.[name]) owner[name] = advised(owner[name], advice);
}

/** @param {any} prototype @param {string} name @param {"get" | "set"} accessor @param {Advice} advice */
export function aroundAccessor(prototype, name, accessor, advice) {
  const original = prototype && Object.getOwnPropertyDescriptor(prototype, name)?.[accessor];
  if (original) Object.defineProperty(prototype, name, { [accessor]: advised(original, advice) });
}

/** @param {object} prototype */
export function methodsOf(prototype) {
  const properties = Object.entries(Object.getOwnPropertyDescriptors(prototype));
  return properties.filter(([name, { value }]) => name !== "constructor" && typeof value === "function").map(([name]) => name);
}

/** A timer that the page's clock has no say in. @type {(callback: (value?: any) => void, ms: number) => void} */
export const later = setTimeout.bind(scope);

/** Runs after the current task and its promises. @param {() => void} callback */
export function afterTask(callback) {
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = () => {
    port1.close();
    callback();
  };
  port2.postMessage(null);
}
