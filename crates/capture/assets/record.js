// Records one frame of a WebGPU page for `bench capture`. It must run before the page's own scripts.
// By itself it saves the recording as a file, and `shaderBench.capture({ frame, passes, limit })`
// saves another. Nothing is sent anywhere.

(() => {
  "use strict";
  /** @type {any} */
  const scope = globalThis;
  if (scope.shaderBench || !scope.GPUDevice) return;

  /** The first frames of most pages only get ready. */
  const USUAL_FRAME = 3;
  const MAX_PASSES = 1000;
  /** A page that has been idle this long is done. One that has yet to draw to its canvas gets longer. */
  const IDLE_MS = 2000;
  const LOADING_MS = 15000;
  const MIB = 1 << 20;
  const WITHOUT_EFFECT = /^(end|finish|(push|pop)DebugGroup|insertDebugMarker|(begin|end)OcclusionQuery|writeTimestamp)$/;

  /**
   * @typedef {GPUBuffer | GPUTexture} Resource
   * @typedef {{ name: string, args: any[], calls?: Call[] }} Call
   * @typedef {{ frame?: number, passes?: string[], limit?: number }} Options
   * @typedef {{ offset: number, bytes: number, padded: number, count: number }} Rows
   * @typedef {{ staging: GPUBuffer, rows: Rows[] }} Snapshot
   */

  /** There when `bench` drives the browser. @type {((message: string) => void) | undefined} */
  const send = scope.shaderBenchSend;
  /** What each object was made from. @type {WeakMap<object, any>} */
  const origins = new WeakMap();
  /** The calls of each encoder, command buffer and bundle. @type {WeakMap<object, Call[]>} */
  const logs = new WeakMap();
  let isOwnWork = false;

  /**
   * @param {any} owner
   * @param {string} name
   * @param {(self: any, args: any[], proceed: (...args: any[]) => any) => any} advice
   */
  function around(owner, name, advice) {
    const original = owner?.[name];
    if (!original) return;
    owner[name] = function (/** @type {any[]} */ ...args) {
      const proceed = original.bind(this);
      return isOwnWork ? proceed(...args) : advice(this, args, proceed);
    };
  }

  /** @param {any} prototype */
  function methodsOf(prototype) {
    const own = Object.entries(Object.getOwnPropertyDescriptors(prototype));
    return own.filter(([name, it]) => name !== "constructor" && typeof it.value === "function").map(([name]) => name);
  }

  /** Pages change their descriptors after use. @type {(value: any, depth?: number) => any} */
  function copyOf(value, depth = 7) {
    if (typeof value !== "object" || value === null || value[Symbol.toStringTag]?.startsWith("GPU")) return value;
    if (depth === 0) return undefined;
    if (ArrayBuffer.isView(value) || value instanceof ArrayBuffer) return /** @type {any} */ (value).slice?.() ?? value;
    if (Symbol.iterator in value) return Array.from(value, (it) => copyOf(it, depth - 1));
    /** @type {any} */
    const copy = {};
    for (const key in value) copy[key] = copyOf(value[key], depth - 1);
    return copy;
  }

  /** A descriptor with more uses. @type {(descriptor: any, usage: number) => any} */
  const allowing = (descriptor, usage) => Object.create(descriptor, { usage: { value: usage } });
  /** @type {(colour: any) => number[]} */
  const channelsOf = (colour) => (Symbol.iterator in colour ? [...colour] : [colour.r, colour.g, colour.b, colour.a]);
  /** @type {(it: any) => boolean} */
  const isResource = (it) => it instanceof GPUBuffer || it instanceof GPUTexture;
  /** What a copy, a clear or a write changes. @type {(args: any[]) => Resource | undefined} */
  const destinationOf = (args) => args.flatMap((it) => [it, it?.buffer, it?.texture]).findLast(isResource);
  /** @type {(format: string, samples: number) => boolean} */
  const isCopyable = (format, samples) => samples === 1 && !/depth|stencil/.test(format);

  // Reading resources back.

  /** Undefined for a compressed format. @param {string} format */
  function texelBytes(format) {
    if (/^(rgb10a2|rg11b10|rgb9e5)/.test(format)) return 4;
    const [, channels, bits] = /^(r|rg|rgba|bgra)(8|16|32)/.exec(format) ?? [];
    return channels && (channels.length * Number(bits)) / 8;
  }

  /**
   * What no copy reads is drawn to a texture of this format, by this expression of `a` and `stencil`.
   * @type {(format: GPUTextureFormat) => [GPUTextureFormat, string]}
   */
  function proxyOf(format) {
    if (format === "stencil8") return ["r8uint", "stencil"];
    if (format === "depth16unorm") return ["r16uint", "vec4u(round(a * 65535))"];
    if (format.endsWith("stencil8")) return ["rg32uint", "vec4u(bitcast<u32>(a.x), stencil.x, 0, 0)"];
    return [format.startsWith("depth") ? "r32float" : format, "a"];
  }

  /**
   * One sample of one image, as a texture that can be copied.
   * @param {GPUDevice} device
   * @param {GPUCommandEncoder} encoder
   * @param {GPUTexture} texture
   * @param {[number, number, number]} image Its level, layer and sample.
   */
  function drawnCopy(device, encoder, texture, [baseMipLevel, baseArrayLayer, sample]) {
    const [format, result] = proxyOf(texture.format);
    /** @type {(format: string) => string} */
    const scalar = (format) => (format.endsWith("uint") ? "u32" : format.endsWith("sint") ? "i32" : "f32");
    /** @type {[string, string, GPUTextureAspect][]} */
    const aspects = [];
    if (texture.format.endsWith("stencil8")) aspects.push(["stencil", "u32", "stencil-only"]);
    if (texture.format.startsWith("depth")) aspects.push(["a", "f32", "depth-only"]);
    if (aspects.length === 0) aspects.push(["a", scalar(format), "all"]);
    const kind = texture.sampleCount > 1 ? "texture_multisampled_2d" : "texture_2d";
    const code = `
      ${aspects.map(([, type], at) => `@group(0) @binding(${at}) var t${at}: ${kind}<${type}>;`).join("")}
      @vertex fn corner(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
        return vec4f(f32(i & 1) * 4 - 1, f32(i & 2) * 2 - 1, 0, 1);
      }
      @fragment fn texel(@builtin(position) at: vec4f) -> @location(0) vec4<${scalar(format)}> {
        ${aspects.map(([name], at) => `let ${name} = textureLoad(t${at}, vec2u(at.xy), ${sample});`).join("")}
        return ${result};
      }`;
    const module = device.createShaderModule({ code });
    const fragment = { module, targets: [{ format }] };
    const pipeline = device.createRenderPipeline({ layout: "auto", vertex: { module }, fragment });
    const entries = aspects.map(([, , aspect], binding) => ({
      binding,
      resource: texture.createView({ dimension: "2d", aspect, baseMipLevel, mipLevelCount: 1, baseArrayLayer }),
    }));
    const size = [texture.width, texture.height].map((side) => Math.max(1, side >> baseMipLevel));
    const usage = GPUTextureUsage.RENDER_ATTACHMENT | GPUTextureUsage.COPY_SRC;
    const copy = device.createTexture({ size, format, usage });
    const pass = encoder.beginRenderPass({
      colorAttachments: [{ view: copy.createView(), loadOp: "clear", storeOp: "store" }],
    });
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
    pass.draw(3);
    pass.end();
    return copy;
  }

  /**
   * Levels, then layers, samples and rows. Undefined for what cannot be read.
   * @param {GPUDevice} device
   * @param {GPUCommandEncoder} encoder
   * @param {Resource} resource
   * @param {(bytes: number) => boolean} isAllowed
   * @returns {Snapshot | undefined}
   */
  function snapshot(device, encoder, resource, isAllowed) {
    const usage = GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST;
    if (resource instanceof GPUBuffer) {
      const size = resource.size - (resource.size % 4);
      if (!(resource.usage & GPUBufferUsage.COPY_SRC) || !isAllowed(size)) return undefined;
      const staging = device.createBuffer({ size, usage });
      encoder.copyBufferToBuffer(resource, 0, staging, 0, size);
      return { staging, rows: [{ offset: 0, bytes: size, padded: size, count: 1 }] };
    }
    const { sampleCount, format } = resource;
    const [isPlain, texel] = [isCopyable(format, sampleCount), texelBytes(proxyOf(format)[0])];
    if (!texel || !(resource.usage & GPUTextureUsage[isPlain ? "COPY_SRC" : "TEXTURE_BINDING"])) return undefined;
    let size = 0;
    const levels = Array.from({ length: resource.mipLevelCount }, (_, level) => {
      const side = (/** @type {number} */ full) => Math.max(1, full >> level);
      const [width, height] = [side(resource.width), side(resource.height)];
      const layers = resource.dimension === "3d" ? side(resource.depthOrArrayLayers) : resource.depthOrArrayLayers;
      const [offset, padded, count] = [size, Math.ceil((width * texel) / 256) * 256, height * layers * sampleCount];
      size += padded * count;
      return { level, width, height, layers, offset, bytes: width * texel, padded, count };
    });
    if (!isAllowed(size)) return undefined;
    const staging = device.createBuffer({ size, usage });
    for (const { level, width, height, layers, offset, padded } of levels) {
      const to = { buffer: staging, offset, bytesPerRow: padded, rowsPerImage: height };
      if (isPlain) encoder.copyTextureToBuffer({ texture: resource, mipLevel: level }, to, [width, height, layers]);
      for (let at = 0; !isPlain && at < layers * sampleCount; at++) {
        const texture = drawnCopy(device, encoder, resource, [level, Math.floor(at / sampleCount), at % sampleCount]);
        encoder.copyTextureToBuffer({ texture }, { ...to, offset: offset + at * padded * height }, [width, height]);
      }
    }
    return { staging, rows: levels };
  }

  /** @param {Snapshot} snapshot */
  async function bytesOf({ staging, rows }) {
    await staging.mapAsync(GPUMapMode.READ);
    const mapped = new Uint8Array(staging.getMappedRange());
    const all = new Uint8Array(rows.reduce((sum, it) => sum + it.bytes * it.count, 0));
    let end = 0;
    for (const { offset, bytes, padded, count } of rows) {
      for (let row = 0; row < count; row++, end += bytes) {
        all.set(mapped.subarray(offset + row * padded, offset + row * padded + bytes), end);
      }
    }
    staging.destroy();
    return all;
  }

  // Describing a frame.

  /** Whether a shader may write what is bound at a place. In doubt, it may. @param {string} code */
  function writabilityOf(code) {
    const text = code.replace(/\/\/.*|\/\*[^]*?\*\//g, " ");
    const readOnly = /var\s*<\s*(uniform|storage\s*(,\s*read\s*)?)>|:\s*(texture_(?!storage)|sampler\s*$)/;
    const bound = text.split(/[;{}]/).filter((it) => /@\s*binding/.test(it) && !readOnly.test(it));
    const places = bound.map((it) => [/group\s*\(\s*(\d+)\s*\)/, /binding\s*\(\s*(\d+)\s*\)/].map((word) => word.exec(it)?.[1]));
    return (/** @type {number} */ group, /** @type {number} */ binding) =>
      places.some(([a, b]) => Number(a ?? group) === group && Number(b ?? binding) === binding);
  }

  /** A list that has each thing once. */
  class Table {
    /** @type {Map<any, number>} */
    indexes = new Map();
    /** @type {any[]} */
    rows = [];

    /** @type {(thing: any, describe: () => any) => number} */
    add(thing, describe) {
      if (!this.indexes.has(thing)) this.indexes.set(thing, this.rows.push(describe()) - 1);
      return Number(this.indexes.get(thing));
    }
  }

  /** One pass: its targets, its steps with all their state, and the resources that those touch. */
  class Pass {
    /** @type {any[]} */
    steps = [];
    /** Calls that cannot be replayed. @type {Set<string>} */
    unknown = new Set();
    /** @type {Set<Resource>} */
    needed = new Set();
    /** @type {Set<Resource>} */
    written = new Set();
    /** @type {Set<Resource>} */
    discarded = new Set();

    /** @param {Frame} frame @param {Call} call */
    constructor(frame, { args: [descriptor], calls = [] }) {
      this.frame = frame;
      this.label = String(descriptor?.label ?? "");
      this.colours = Array.from(descriptor?.colorAttachments ?? [], (/** @type {any} */ it) => {
        if (!it) return null;
        const clear = it.loadOp === "clear" ? channelsOf(it.clearValue ?? [0, 0, 0, 0]) : null;
        const resolve = it.resolveTarget && this.target(it.resolveTarget, true, "store");
        return { view: this.target(it.view, Boolean(clear), it.storeOp), slice: it.depthSlice, clear, resolve };
      });
      const depth = descriptor?.depthStencilAttachment;
      if (depth) {
        const { format } = this.originOf(depth.view).texture ?? {};
        const aspects = ["depth", "stencil"].filter((it) => format?.includes(it));
        const [depthClear, stencilClear] = ["depth", "stencil"].map((it) =>
          aspects.includes(it) && depth[`${it}LoadOp`] === "clear" ? (depth[`${it}ClearValue`] ?? 0) : null,
        );
        const stores = aspects.map((it) => (depth[`${it}ReadOnly`] ? "none" : depth[`${it}StoreOp`]));
        const store = ["discard", "store"].find((it) => stores.includes(it));
        const isCleared = aspects.every((it) => depth[`${it}LoadOp`] === "clear");
        this.depth = { view: this.target(depth.view, isCleared, store), depthClear, stencilClear, isReadOnly: !store };
      }
      this.walk(calls, {});
    }

    /** @param {any} object */
    originOf(object) {
      if (object instanceof GPUTexture) return { texture: object };
      return origins.get(object) ?? {};
    }

    /** @param {Resource} resource */
    use(resource) {
      this.needed.add(resource);
      return this.frame.resource(resource);
    }

    /** @param {any} view */
    view(view) {
      const { texture, format, baseMipLevel, mipLevelCount, baseArrayLayer, arrayLayerCount, swizzle } = this.originOf(view);
      if (swizzle && swizzle !== "rgba") this.unknown.add("createView with a swizzle");
      const part = { level: baseMipLevel, levels: mipLevelCount, layer: baseArrayLayer, layers: arrayLayerCount };
      return { texture: texture ? this.frame.resource(texture) : 0, format, ...part };
    }

    /** @param {any} view @param {boolean} isCleared @param {string | undefined} store */
    target(view, isCleared, store) {
      const { texture } = this.originOf(view);
      if (texture && (!isCleared || texture.mipLevelCount * texture.depthOrArrayLayers > 1)) this.use(texture);
      if (texture && store) (store === "store" ? this.written : this.discarded).add(texture);
      return this.view(view);
    }

    /** @param {number} group @param {any[]} args @param {any[]} modules */
    bindings(group, [bindGroup, offsets], modules) {
      const { layout, entries = [] } = this.originOf(bindGroup);
      const dynamic = (origins.get(layout)?.entries ?? []).filter((/** @type {any} */ it) => it.buffer?.hasDynamicOffset);
      const order = dynamic.map((/** @type {any} */ it) => it.binding).sort((/** @type {number} */ a, /** @type {number} */ b) => a - b);
      return entries.flatMap((/** @type {any} */ { binding, resource }) => {
        if (resource instanceof GPUSampler) return { group, binding, sampler: this.originOf(resource) };
        if (resource[Symbol.toStringTag] === "GPUExternalTexture") {
          this.unknown.add("importExternalTexture");
          return [];
        }
        const { buffer, offset = 0, size } = resource instanceof GPUBuffer ? { buffer: resource } : resource;
        const whole = buffer ?? this.originOf(resource).texture;
        if (!whole) return [];
        const id = this.use(whole);
        const isStorage = whole.usage & (buffer ? GPUBufferUsage.STORAGE : GPUTextureUsage.STORAGE_BINDING);
        if (isStorage && modules.some((it) => it.mayWrite?.(group, binding))) this.written.add(whole);
        if (!buffer) return { group, binding, view: this.view(resource) };
        const start = offset + (offsets[order.indexOf(binding)] ?? 0);
        return { group, binding, range: { buffer: id, offset: start, size: size ?? buffer.size - offset } };
      });
    }

    /** @param {Call[]} calls @param {any} dynamic What a bundle takes over from its pass. */
    walk(calls, dynamic) {
      /** @type {() => any} */
      const unset = () => ({ groups: [], vertices: [] });
      let state = unset();
      for (const { name, args } of calls) {
        if (name === "setPipeline") state.pipeline = args[0];
        else if (name === "setBindGroup") state.groups[args[0]] = args[1] && args.slice(1);
        else if (name === "setVertexBuffer") state.vertices[args[0]] = args[1] && args.slice(1);
        else if (name === "setIndexBuffer") state.indices = args;
        else if (name === "setViewport") dynamic.viewport = args;
        else if (name === "setScissorRect") dynamic.scissor = args.map(Math.trunc);
        else if (name === "setBlendConstant") dynamic.blendConstant = channelsOf(args[0]);
        else if (name === "setStencilReference") dynamic.stencilReference = args[0];
        else if (/^(dispatchWorkgroups|draw|drawIndexed)(Indirect)?$/.test(name)) this.step(name, args, state, dynamic);
        else if (name === "executeBundles") {
          for (const bundle of args[0]) this.walk(logs.get(bundle) ?? [], dynamic);
          state = unset();
        } else if (!WITHOUT_EFFECT.test(name)) this.unknown.add(name);
      }
    }

    /** @param {string} name @param {any[]} args @param {any} state @param {any} dynamic */
    step(name, args, { pipeline, groups, vertices, indices }, dynamic) {
      const descriptor = this.originOf(pipeline);
      const stages = [descriptor.compute, descriptor.vertex, descriptor.fragment].filter(Boolean);
      const modules = stages.map((it) => this.originOf(it.module));
      modules.forEach((it) => (it.mayWrite ??= writabilityOf(it.code ?? "")));
      /** @type {(buffer: GPUBuffer, offset?: number, size?: number) => any} */
      const range = (buffer, offset = 0, size = buffer.size - offset) => ({ buffer: this.use(buffer), offset, size });
      const isIndirect = name.endsWith("Indirect");
      this.steps.push({
        pipeline: this.frame.pipeline(pipeline, descriptor),
        bindings: groups.flatMap((/** @type {any} */ it, /** @type {number} */ at) => (it ? this.bindings(at, it, modules) : [])),
        vertices: Array.from(descriptor.vertex?.buffers ?? [], (it, at) => it && vertices[at] && range(vertices[at][0], vertices[at][1], vertices[at][2])),
        indices: name.includes("Indexed") && indices ? { range: range(indices[0], indices[2], indices[3]), format: indices[1] } : null,
        indirect: isIndirect ? range(args[0], args[1]) : null,
        counts: isIndirect ? [] : args.map((it) => (it === undefined ? null : Math.trunc(it))),
        ...dynamic,
      });
    }
  }

  class Frame {
    resources = new Table();
    modules = new Table();
    pipelines = new Table();
    /** @type {any[]} */
    events = [];
    /** @type {Snapshot[]} */
    snapshots = [];
    /** The snapshot that each resource still equals. @type {Map<Resource | undefined, number>} */
    current = new Map();
    /** @type {Promise<unknown>[]} */
    validations = [];
    bytes = 0;
    passes = 0;

    /** @param {number} number @param {number} limit */
    constructor(number, limit) {
      this.number = number;
      this.limit = limit;
    }

    /** @param {Resource} it */
    resource(it) {
      return this.resources.add(it, () => {
        if (it instanceof GPUBuffer) return { label: it.label, bytes: it.size };
        const { label, dimension, format, mipLevelCount: levels, sampleCount: samples } = it;
        const texture = { size: [it.width, it.height, it.depthOrArrayLayers], dimension, format, levels, samples };
        return { label: origins.has(it) ? "canvas" : label, texture };
      });
    }

    /** @param {any} pipeline @param {any} descriptor */
    pipeline(pipeline, descriptor) {
      /** @param {any} it */
      const stage = (it) =>
        it && {
          module: this.modules.add(it.module, () => ({ label: it.module.label, code: origins.get(it.module)?.code ?? "" })),
          entryPoint: it.entryPoint,
          constants: Object.fromEntries(Object.entries(it.constants ?? {}).map(([key, value]) => [key, Number(value)])),
          buffers: it.buffers,
          targets: it.targets,
        };
      return this.pipelines.add(pipeline, () => {
        const { compute, vertex, fragment, primitive, depthStencil, multisample } = descriptor;
        const stages = { compute: stage(compute), vertex: stage(vertex), fragment: stage(fragment) };
        return { label: pipeline?.label ?? "", ...stages, primitive, depthStencil, multisample };
      });
    }

    /** The index of each one's snapshot. @param {GPUDevice} device @param {GPUCommandEncoder} encoder @param {Set<Resource>} resources */
    read(device, encoder, resources) {
      const isAllowed = (/** @type {number} */ bytes) => (this.bytes += bytes) <= this.limit * MIB;
      for (const resource of resources) {
        const taken = this.current.has(resource) ? undefined : snapshot(device, encoder, resource, isAllowed);
        if (taken) this.current.set(resource, this.snapshots.push(taken) - 1);
      }
      const known = [...resources].filter((it) => this.current.has(it));
      return known.map((it) => [this.resource(it), this.current.get(it)]);
    }

    /**
     * Does what the page's command buffers would, with snapshots around each wanted pass.
     * @param {GPUDevice} device
     * @param {Call[]} calls
     * @param {(call: Call) => boolean} isWanted
     */
    submit(device, calls, isWanted) {
      /** @type {any[]} */
      const passes = [];
      device.pushErrorScope("validation");
      const encoder = device.createCommandEncoder();
      for (const call of calls) {
        const { name, args } = call;
        const pass = call.calls && new Pass(this, call);
        const isKept = pass && isWanted(call) && this.passes++ < MAX_PASSES;
        const before = isKept && this.read(device, encoder, pass.needed);
        const inner = /** @type {any} */ (encoder)[name](...args);
        call.calls?.forEach((it) => inner[it.name](...it.args));
        for (const it of pass ? [...pass.written, ...pass.discarded] : [destinationOf(args)]) this.current.delete(it);
        if (isKept) {
          const { label, colours, depth, steps, unknown } = pass;
          passes.push({ label, colours, depth, steps, unknown: [...unknown], before, after: this.read(device, encoder, pass.written) });
          this.events.push({ pass: passes.at(-1) });
        } else if (!pass) this.noteTransfer(call);
      }
      device.queue.submit([encoder.finish()]);
      this.validations.push(device.popErrorScope().then((error) => passes.forEach((it) => (it.refusal = error?.message))));
    }

    /** @param {Call} call */
    noteTransfer({ name, args }) {
      const to = destinationOf(args);
      if (!to) return;
      const [from, start, , at, size] = args[1] === to ? [args[0], 0, to, 0, args[2]] : args;
      const isWhole = name === "copyBufferToBuffer" && !start && !at && to instanceof GPUBuffer && (size ?? from.size) === to.size;
      this.events.push({ transfer: { call: name, to: this.resource(to), from: isWhole ? this.resource(from) : null } });
    }

    /** A line that names the format, a line of JSON, and then each distinct snapshot once. @param {string} adapter */
    async file(adapter) {
      if (this.bytes > this.limit * MIB) {
        const needed = Math.ceil(this.bytes / MIB);
        throw new Error(`frame ${this.number} has ${needed} MiB of buffers and textures to read, past the limit of ${this.limit} MiB\n  choose passes by label, make the window smaller, or raise the limit`);
      }
      await Promise.all(this.validations);
      const [blobs, snapshots] = [new Table(), /** @type {number[]} */ ([])];
      for (const snapshot of this.snapshots) {
        const bytes = await bytesOf(snapshot);
        const hash = new Uint32Array(await crypto.subtle.digest("SHA-256", bytes));
        snapshots.push(blobs.add(hash.join(), () => bytes));
      }
      const [resources, modules, pipelines] = [this.resources, this.modules, this.pipelines].map((it) => it.rows);
      const about = { adapter, frame: this.number, isCut: this.passes >= MAX_PASSES, lengths: blobs.rows.map((it) => it.length) };
      const wellFormed = (/** @type {string} */ _, /** @type {any} */ it) => (typeof it === "string" ? it.replace(/\p{Surrogate}/gu, "?") : it);
      const json = JSON.stringify({ ...about, resources, modules, pipelines, events: this.events, snapshots }, wellFormed);
      return new Blob([`shader-bench recording 1\n${json}\n`, ...blobs.rows]);
    }
  }

  // Choosing the frame.

  /** Undefined once the frame is chosen. @type {(Options & { count: number }) | undefined} */
  let wish;
  /** @type {Frame | undefined} */
  let frame;
  let [adapter, isFrameOver, isInCallback, tick, frameTick] = ["", true, false, -1, -1];
  let [awaitsCanvas, hasDrawn, compiling, activity] = [false, false, 0, 0];

  /** Runs after the current task and its promises. @param {() => void} callback */
  function afterTask(callback) {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => (port1.close(), callback());
    port2.postMessage(null);
  }

  /** @param {Blob} file */
  async function deliver(file) {
    if (!send) {
      const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: "frame.capture" });
      return link.click();
    }
    for (let start = 0; start < file.size; start += 3 * MIB) {
      const reader = new FileReader();
      reader.readAsDataURL(file.slice(start, start + 3 * MIB));
      await new Promise((resolve) => (reader.onloadend = resolve));
      send(JSON.stringify({ part: String(reader.result).split(",")[1] }));
    }
    send('"done"');
  }

  /** @param {any} error */
  function fail(error) {
    [wish, frame] = [undefined, undefined];
    if (send) send(JSON.stringify({ error: String(error?.message ?? error) }));
    else console.error("shader-bench:", error);
  }

  function finish() {
    frame?.file(adapter).then(deliver).catch(fail);
    [wish, frame] = [undefined, undefined];
  }

  /** @param {GPUQueue} queue */
  async function finishWhenIdle(queue) {
    const seen = ++activity;
    await queue.onSubmittedWorkDone();
    do await new Promise((resolve) => setTimeout(resolve, awaitsCanvas ? LOADING_MS : IDLE_MS));
    while (compiling > 0 && seen === activity);
    if (seen === activity && frame) finish();
  }

  /** @param {Options} asked @param {number} number */
  function beginFrame({ frame: chosen, limit = 1024 }, number) {
    frame?.snapshots.forEach((it) => it.staging.destroy());
    frame = (chosen ?? number) === number ? new Frame(number, limit) : undefined;
    [isFrameOver, frameTick] = [false, tick];
    send?.(JSON.stringify({ frames: number }));
  }

  around(GPUQueue.prototype, "submit", (queue, [buffers], proceed) => {
    const [list, device, labels] = [[...buffers], origins.get(queue), wish?.passes ?? []];
    const calls = list.flatMap((it) => logs.get(it) ?? []);
    /** @param {Call} call */
    const isWanted = ({ args, calls }) => {
      const own = [args[0], ...(calls ?? []).filter((it) => it.name === "setPipeline").map((it) => it.args[0])];
      return Boolean(calls) && (labels.length === 0 || labels.some((label) => own.some((it) => String(it?.label ?? "").includes(label))));
    };
    if (wish && !device) fail("the page made its device before the script ran");
    if (wish && calls.some(isWanted) && (isFrameOver || (isInCallback && tick !== frameTick))) {
      if (wish.count === (wish.frame ?? USUAL_FRAME)) finish();
      else beginFrame(wish, ++wish.count);
    }
    if (!frame) return proceed(list);
    isOwnWork = true;
    try {
      frame.submit(device, calls, isWanted);
      if (frame.passes >= MAX_PASSES) finish();
      else if (calls.some(isWanted)) void finishWhenIdle(queue).catch(fail);
    } catch (error) {
      fail(error);
      proceed(list);
    } finally {
      isOwnWork = false;
    }
  });

  around(scope, "requestAnimationFrame", (_, [callback], proceed) =>
    proceed((/** @type {number} */ time) => {
      // Later frames would only slow the readback.
      if (send && !wish) return;
      if (wish) afterTask(() => (isInCallback = false));
      [isInCallback, tick] = [true, time];
      callback(time);
    }),
  );

  /**
   * A browser without a window may lose its device when it shows a canvas, so the page gets a texture
   * that is never shown. Like the real one, it lasts until the task ends or the size changes.
   * @param {GPUCanvasContext} context
   * @returns {GPUTexture}
   */
  function unshownTexture(context) {
    const [origin, { width, height }] = [origins.get(context), context.canvas];
    const { device, format, usage, viewFormats, texture } = origin;
    if (origin.tick !== tick || texture?.width !== width || texture.height !== height) {
      Object.assign(origin, { tick, texture: device.createTexture({ size: [width, height], format, usage, viewFormats }) });
      afterTask(() => (origin.texture = undefined));
    }
    return origin.texture;
  }

  around(GPUCanvasContext.prototype, "getCurrentTexture", (context, args, proceed) => {
    const texture = scope.shaderBenchOptions?.isHeadless && origins.has(context) ? unshownTexture(context) : proceed(...args);
    if (wish) afterTask(() => (isFrameOver = true));
    [awaitsCanvas, hasDrawn] = [false, true];
    origins.set(texture, {});
    return texture;
  });

  // Watching the page.

  around(GPUCanvasContext.prototype, "configure", (context, [it], proceed) => {
    const readable = allowing(it, (it.usage ?? GPUTextureUsage.RENDER_ATTACHMENT) | GPUTextureUsage.COPY_SRC);
    proceed(readable);
    origins.set(context, { ...copyOf(it), usage: readable.usage });
    awaitsCanvas ||= !hasDrawn;
  });

  around(GPUAdapter.prototype, "requestDevice", async (self, [it], proceed) => {
    // Compatibility mode forbids the views that depths and stencil values are read through.
    const core = ["core-features-and-limits"].filter((name) => self.features.has(name));
    const device = await proceed(Object.create(it ?? null, { requiredFeatures: { value: [...(it?.requiredFeatures ?? []), ...core] } }));
    adapter = [self.info?.vendor, self.info?.architecture, self.info?.description].filter(Boolean).join(" ");
    origins.set(device.queue, device);
    return device;
  });

  around(GPUDevice.prototype, "createBuffer", (_, [it], proceed) =>
    proceed(it.usage & GPUBufferUsage.MAP_READ ? it : allowing(it, it.usage | GPUBufferUsage.COPY_SRC)),
  );

  around(GPUDevice.prototype, "createTexture", (_, [it], proceed) => {
    const reading = GPUTextureUsage[isCopyable(it.format, it.sampleCount ?? 1) ? "COPY_SRC" : "TEXTURE_BINDING"];
    return proceed(it.usage & scope.GPUTextureUsage.TRANSIENT_ATTACHMENT ? it : allowing(it, it.usage | reading));
  });

  // A page that computes once may well end with this.
  around(GPUDevice.prototype, "destroy", (_, args, proceed) => {
    if (!frame) return proceed(...args);
    finish();
  });

  around(GPUTexture.prototype, "createView", (texture, [descriptor], proceed) => {
    const view = proceed(descriptor);
    origins.set(view, { ...copyOf(descriptor), texture });
    return view;
  });

  for (const name of methodsOf(GPUDevice.prototype).filter((it) => /^create(Sampler|BindGroup|Shader|\w+Pipeline)/.test(it))) {
    around(GPUDevice.prototype, name, (_, args, proceed) => {
      const [made, origin] = [proceed(...args), copyOf(args[0]) ?? {}];
      if (!name.endsWith("Async")) return origins.set(made, origin), made;
      compiling++;
      return made.then((/** @type {object} */ it) => (origins.set(it, origin), it)).finally(() => compiling--);
    });
  }

  for (const name of ["createCommandEncoder", "createRenderBundleEncoder"]) {
    around(GPUDevice.prototype, name, (_, args, proceed) => {
      const encoder = proceed(...args);
      logs.set(encoder, []);
      return encoder;
    });
  }

  for (const { prototype } of [GPUCommandEncoder, GPUComputePassEncoder, GPURenderPassEncoder, GPURenderBundleEncoder]) {
    for (const name of methodsOf(prototype)) {
      around(prototype, name, (encoder, args, proceed) => {
        const [result, log] = [proceed(...args), logs.get(encoder)];
        if (log && name === "finish") return logs.set(result, log), result;
        if (name === "setBindGroup") {
          // The offsets may be a small part of all the memory of a WebAssembly program.
          const [group, bindGroup, offsets = [], start, length] = args;
          args = [group, bindGroup, [...(start === undefined ? offsets : offsets.subarray(start, start + length))]];
        }
        /** @type {Call} */
        const call = { name, args: args.map((it) => copyOf(it)) };
        if (/^begin\w+Pass$/.test(name)) logs.set(result, (call.calls = []));
        log?.push(call);
        return result;
      });
    }
  }

  for (const name of methodsOf(GPUQueue.prototype).filter((it) => /^(write|copy)/.test(it))) {
    around(GPUQueue.prototype, name, (_, args, proceed) => (frame?.current.delete(destinationOf(args)), proceed(...args)));
  }

  scope.shaderBench = {
    /** Frames count from now on. @param {Options} options */
    capture(options = {}) {
      [wish, frame, isFrameOver, isInCallback] = [{ ...options, count: 0 }, undefined, true, false];
    },
  };
  scope.shaderBench.capture(scope.shaderBenchOptions);
})();
