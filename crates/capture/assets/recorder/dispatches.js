// Splits a compute pass, so that there are snapshots around each of its dispatches.

/** @typedef {import("./encoders.js").Call} Call */

/** @param {Call} call */
export const isDispatch = (call) => call.name.startsWith("dispatch");

/** A pass for each dispatch, with the state that it ran in. Together they do what `pass` does. @param {Call} pass @returns {Call[]} */
export function dispatchesOf({ name, args: [descriptor], calls = [] }) {
  /** The last call for the pipeline and for each bind group, and every other call that sets state. @type {Map<string | Call, Call>} */
  const state = new Map();
  /** @type {Call[][]} */
  const lists = [];
  for (const call of calls) {
    if (isDispatch(call)) lists.push([...state.values(), call, { name: "end", args: [] }]);
    else if (call.name === "setPipeline") state.set(call.name, call);
    else if (call.name === "setBindGroup") state.set(`group ${call.args[0]}`, call);
    else if (call.name.startsWith("set")) state.set(call, call);
  }
  const { querySet, beginningOfPassWriteIndex, endOfPassWriteIndex } = descriptor?.timestampWrites ?? {};
  return lists.map((list, index) => {
    const stamps = {
      beginningOfPassWriteIndex: index === 0 ? beginningOfPassWriteIndex : undefined,
      endOfPassWriteIndex: index === lists.length - 1 ? endOfPassWriteIndex : undefined,
    };
    const timestampWrites = Object.values(stamps).some((stamp) => stamp !== undefined) ? { querySet, ...stamps } : undefined;
    return { name, args: [{ label: descriptor?.label, timestampWrites }], calls: list };
  });
}
