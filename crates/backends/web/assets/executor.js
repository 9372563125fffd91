// Makes the WebGPU calls that bench sends, and says how long they took. It decides nothing.
//
// A frame, in either direction, is two 32-bit lengths, then JSON, then bytes. A request's JSON is a
// list of calls. Objects have numbers, and `{"$": NUMBER}` in an argument stands for one.

/**
 * The number for the result, or 0; that of the receiver, or 0 for one of the commands below; the
 * method; and its arguments.
 * @typedef {[number, number, string, ...unknown[]]} Call
 */
/** @typedef {{ kind: "validation" | "fatal", message: string }} Fault */
/** @typedef {{ buffer: GPUBuffer, length: number, contents: Promise<Uint8Array>, isRead: boolean }} Mapping */
/**
 * @typedef {object} Host
 * @property {string} version
 * @property {(status: string, summary: string) => void} show
 * @property {(first: Uint8Array, second: Uint8Array) => boolean} areEqual
 */

export const HEADER_BYTES = 8;

/** @param {unknown} error */
const messageOf = (error) => String(/** @type {Error} */ (error)?.message ?? error);

/**
 * The plain members of one of WebGPU's own objects, which JSON would not see.
 * @param {object} object
 */
function members(object) {
  const pairs = [];
  for (const name in object) pairs.push([name, Reflect.get(object, name)]);
  return Object.fromEntries(pairs.filter(([, value]) => typeof value !== "object"));
}

/**
 * A frame in two parts, so that long bytes need not be copied.
 * @param {unknown} reply
 * @param {Uint8Array} bytes
 */
export function framed(reply, bytes = new Uint8Array()) {
  const text = new TextEncoder().encode(JSON.stringify(reply));
  const head = new Uint8Array(HEADER_BYTES + text.length);
  const header = new DataView(head.buffer);
  header.setUint32(0, text.length, true);
  header.setUint32(4, bytes.length, true);
  head.set(text, HEADER_BYTES);
  return { head, bytes };
}

/**
 * Returns a function from a request to its reply. One must end before the next begins.
 * @param {GPU} gpu
 * @param {Host} host
 */
export function executor(gpu, host) {
  /** @type {Map<number, any>} */
  const objects = new Map();
  /** @type {Set<GPUDevice>} */
  const devices = new Set();
  /** @type {WeakMap<GPUQueue, GPUDevice>} */
  const owners = new WeakMap();
  /**
   * The buffers that hold each of the contents that `load` was given.
   * @type {WeakMap<Uint8Array, Map<GPUDevice, GPUBuffer>>}
   */
  const uploads = new WeakMap();
  /** @type {Fault[]} */
  const faults = [];
  /** Where a timed readback ends. */
  let hostMemory = new Uint8Array();
  /** @type {Uint8Array} */
  let received = new Uint8Array();
  /** @type {{ value?: unknown, bytes?: Uint8Array }} */
  let answer = {};
  let started = 0;

  /** @param {unknown} error */
  const refuse = (error) => void faults.push({ kind: "validation", message: messageOf(error) });
  /** @param {string} message */
  const giveUp = (message) => void faults.push({ kind: "fatal", message });

  /** These are awaited before the next call. */
  const questions = {
    /** @param {GPURequestAdapterOptions} options */
    async describe(options) {
      const adapter = await gpu.requestAdapter(options);
      answer.value = adapter && {
        version: host.version,
        info: members(adapter.info),
        features: [...adapter.features],
        limits: members(adapter.limits),
      };
    },
    /**
     * @param {GPURequestAdapterOptions} options
     * @param {GPUDeviceDescriptor} descriptor
     */
    async open(options, descriptor) {
      const device = await (await gpu.requestAdapter(options))?.requestDevice(descriptor);
      if (!device) throw new Error("the adapter is gone");
      device.onuncapturederror = ({ error }) => giveUp(error.message);
      void device.lost.then(({ message }) => {
        if (devices.delete(device)) giveUp(`the device was lost: ${message}`);
      });
      device.pushErrorScope("validation");
      devices.add(device);
      return device;
    },
    /** @param {GPUShaderModule} module */
    async errors(module) {
      const { messages } = await module.getCompilationInfo();
      const errors = messages.filter(({ type }) => type === "error");
      answer.value = errors.map(({ lineNum, message }) => [lineNum, message]);
    },
    /**
     * Gives a mapping's contents. If those are one of `known`, only its position is sent.
     * @param {Mapping} mapping
     * @param {Uint8Array[]} known
     */
    async read(mapping, known) {
      const contents = await mapping.contents;
      mapping.isRead = true;
      const position = known.findIndex((bytes) => host.areEqual(bytes, contents));
      answer = position < 0 ? { bytes: contents.slice() } : { value: position };
      return answer.bytes;
    },
    /**
     * Contents that nobody has read are still copied, as a program would.
     * @param {Mapping} mapping
     */
    async unmap({ buffer, length, contents, isRead }) {
      if (!isRead && hostMemory.length < length) hostMemory = new Uint8Array(length);
      if (!isRead) hostMemory.set(await contents);
      buffer.unmap();
    },
    /** @param {GPUQueue} queue */
    wait: (queue) => queue.onSubmittedWorkDone(),
  };

  const commands = {
    /** @param {GPUDevice} device */
    queue(device) {
      const { queue } = device;
      owners.set(queue, device);
      return queue;
    },
    /**
     * As `writeBuffer`, but a device gets each of the contents once, and copies them from then on.
     * @param {GPUQueue} queue
     * @param {GPUBuffer} buffer
     * @param {number} offset
     * @param {Uint8Array<ArrayBuffer>} bytes
     */
    load(queue, buffer, offset, bytes) {
      const COPIES = 0x4 | 0x8;
      const device = /** @type {GPUDevice} */ (owners.get(queue));
      const copies = uploads.get(bytes) ?? new Map();
      if (!copies.has(device)) {
        uploads.set(bytes, copies.set(device, device.createBuffer({ size: bytes.length, usage: COPIES })));
        queue.writeBuffer(copies.get(device), 0, bytes);
      }
      const encoder = device.createCommandEncoder();
      encoder.copyBufferToBuffer(copies.get(device), 0, buffer, offset, bytes.length);
      queue.submit([encoder.finish()]);
    },
    /**
     * @param {number} start
     * @param {number} length
     */
    bytes: (start, length) => received.subarray(start, start + length),
    /**
     * @param {number} word
     * @param {number} count
     */
    repeated: (word, count) => new Uint8Array(new Uint32Array(count).fill(word).buffer),
    /**
     * @param {GPUBuffer} buffer
     * @param {number} start
     * @param {number} length
     * @returns {Mapping}
     */
    map(buffer, start, length) {
      const READ = 1;
      const mapped = () => new Uint8Array(buffer.getMappedRange(start, length));
      const zeros = (/** @type {unknown} */ error) => refuse(error) ?? new Uint8Array(length);
      const contents = buffer.mapAsync(READ, start, length).then(mapped).catch(zeros);
      return { buffer, length, contents, isRead: false };
    },
    startClock: () => (started = performance.now()),
    /** @param {number} number */
    forget(number) {
      uploads.get(objects.get(number))?.forEach((copy) => copy.destroy());
      objects.delete(number);
    },
    /** @param {number} number */
    destroy(number) {
      devices.delete(objects.get(number));
      objects.get(number)?.destroy();
      objects.delete(number);
    },
    show: host.show,
  };

  /**
   * Puts objects in the place of their numbers. WebGPU wants a member left out, and not null.
   * @param {any} value
   * @returns {any}
   */
  function resolved(value) {
    if (value === null || typeof value !== "object") return value;
    if (Array.isArray(value)) return value.map(resolved);
    if ("$" in value) return objects.get(value.$);
    for (const name in value) {
      if (value[name] === null) delete value[name];
      else value[name] = resolved(value[name]);
    }
    return value;
  }

  /** @param {GPUDevice} device */
  function collectErrors(device) {
    const first = device.popErrorScope();
    device.pushErrorScope("validation");
    // The runtime's own words go before an exception, which mostly follows from them.
    const note = (/** @type {GPUError | null} */ error) =>
      error && faults.unshift({ kind: "validation", message: error.message });
    return first.then(note, refuse);
  }

  return async (/** @type {Uint8Array} */ frame) => {
    const end = HEADER_BYTES + new DataView(frame.buffer, frame.byteOffset).getUint32(0, true);
    /** @type {Call[]} */
    const calls = JSON.parse(new TextDecoder().decode(frame.subarray(HEADER_BYTES, end)));
    received = frame.subarray(end);
    answer = {};
    started = performance.now();
    for (const [result, receiver, method, ...parameters] of calls) {
      try {
        const isQuestion = receiver === 0 && method in questions;
        const object = receiver ? objects.get(receiver) : isQuestion ? questions : commands;
        const value = object[method](...parameters.map(resolved));
        const settled = isQuestion ? await value : value;
        if (result) objects.set(result, settled);
      } catch (error) {
        refuse(error);
      }
    }
    const milliseconds = performance.now() - started;
    const hasCalledWebGpu = calls.some(([, receiver]) => receiver !== 0);
    if (hasCalledWebGpu) await Promise.all([...devices].map(collectErrors));
    const fatal = faults.find(({ kind }) => kind === "fatal");
    const [fault] = faults.splice(0);
    return framed({ milliseconds, fault: fatal ?? fault, value: answer.value }, answer.bytes);
  };
}
