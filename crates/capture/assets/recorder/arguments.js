// Notes what the browser reads of a call's arguments.
//
// WebIDL takes any iterable for a sequence, and any object for a dictionary, with getters and
// inherited members. So the browser gets a proxy of each, and the copy is made of what it asks for.
// The page then sees each member read as often as without us, and each iterator run once.

/** By member, what the browser gets in place of the page's value. It may use the members read so far.
 * @typedef {Record<string, (value: any, read: any) => any>} Changes */

/** An object of the browser's own, such as a buffer or a video, which it would refuse as a proxy. @param {any} value */
const isPlatformObject = (value) => typeof value[Symbol.toStringTag] === "string" && !(Symbol.iterator in value);

/**
 * What to give the browser for `value`. `keep` gets the copy, which fills up as the browser reads.
 * @param {any} value
 * @param {(copy: any) => void} keep
 * @param {Changes} [changes]
 * @returns {any}
 */
function spied(value, keep, changes) {
  if (typeof value !== "object" || value === null || (!changes && isPlatformObject(value))) {
    keep(value);
    return value;
  }
  /** @type {any} */
  const members = {};
  keep(members);

  function* items() {
    /** @type {any[]} */
    const list = [];
    keep(list);
    for (const item of value) {
      const index = list.length;
      yield spied(item, (copy) => (list[index] = copy));
    }
  }

  /** An object may stand for a number or a string. @param {string} hint */
  function primitive(hint) {
    const converted = hint === "string" ? `${value}` : +value;
    keep(converted);
    return converted;
  }

  /** @type {ProxyHandler<object>} */
  const handler = {
    get(_, key) {
      if (key === Symbol.iterator) return value[key] && items;
      if (key === Symbol.toPrimitive) return primitive;
      if (typeof key === "symbol") return value[key];
      const member = value[key];
      const change = changes?.[key];
      if (change) {
        members[key] = member;
        return change(member, members);
      }
      return member === undefined ? member : spied(member, (copy) => (members[key] = copy));
    },
    // A record, such as a stage's constants, is read by its keys.
    ownKeys: () => Reflect.ownKeys(value),
    getOwnPropertyDescriptor(_, key) {
      const descriptor = Reflect.getOwnPropertyDescriptor(value, key);
      return descriptor && { ...descriptor, configurable: true };
    },
  };
  return new Proxy({}, handler);
}

/**
 * Makes a call, and gives its result and a copy of its arguments. Typed arrays among the arguments
 * themselves are not copied.
 * @param {(...args: any[]) => any} proceed
 * @param {any[]} args
 * @param {Changes} [changes] For the first argument.
 * @returns {{ result: any, copies: any[] }}
 */
export function callAndCopy(proceed, args, changes) {
  const copies = [...args];
  const given = args.map((argument, index) =>
    ArrayBuffer.isView(argument) ? argument : spied(argument, (copy) => (copies[index] = copy), index === 0 ? changes : undefined),
  );
  return { result: proceed(...given), copies };
}

/** As WebIDL converts it to an integer. @param {any} value */
export const integerOf = (value) => Math.trunc(Number(value));

/** @param {any} value */
export const optionalIntegerOf = (value) => (value === undefined ? undefined : integerOf(value));

/** @param {any} colour A list, or a dictionary. @returns {number[]} */
export const channelsOf = (colour) => Array.from(Symbol.iterator in colour ? colour : [colour.r, colour.g, colour.b, colour.a], Number);
