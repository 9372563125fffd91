// Knows whether the page is waiting for a file, a picture, a worker, a pipeline or the GPU.

import { around, aroundAccessor, later, scope } from "./hooks.js";

/** A request that stays open this long is taken for a stream or a long poll, which never ends. */
const LONGEST_REQUEST_MS = 10000;

let requests = 0;
let compilations = 0;

export const isLoading = () => requests > 0 || compilations > 0 || (scope.document?.readyState ?? "complete") !== "complete";

/** Gives the function that ends the request, and says whether that was in time. */
function beginRequest() {
  let isOpen = true;
  const end = () => {
    const wasOpen = isOpen;
    if (wasOpen) requests--;
    isOpen = false;
    return wasOpen;
  };
  requests++;
  later(end, LONGEST_REQUEST_MS);
  return end;
}

/** A worker is taken to be busy from a message to it until its next one back. One that has ever
 * taken too long over that gives no answers, and is not waited for again. */
function watchWorkers() {
  /** @type {WeakSet<Worker>} */
  const unanswered = new WeakSet();
  around(scope.Worker?.prototype, "postMessage", (worker, args, proceed) => {
    proceed(...args);
    if (unanswered.has(worker)) return;
    unanswered.add(worker);
    const end = beginRequest();
    const onAnswer = () => {
      if (end()) unanswered.delete(worker);
    };
    worker.addEventListener("message", onAnswer, { once: true });
  });
}

export function watchLoading() {
  watchWorkers();
  const bodies = ["arrayBuffer", "blob", "bytes", "json", "text"].map((name) => [scope.Response?.prototype, name]);
  const promising = [
    [scope, "fetch"],
    [scope, "createImageBitmap"],
    [scope.HTMLImageElement?.prototype, "decode"],
    [scope.ReadableStreamDefaultReader?.prototype, "read"],
    [scope.GPU?.prototype, "requestAdapter"],
    [GPUAdapter.prototype, "requestDevice"],
    [GPUBuffer.prototype, "mapAsync"],
    [GPUQueue.prototype, "onSubmittedWorkDone"],
    [scope.FontFace?.prototype, "load"],
    [scope.FontFaceSet?.prototype, "load"],
    ...["arrayBuffer", "bytes", "text"].map((name) => [scope.Blob?.prototype, name]),
    ...["compile", "compileStreaming", "instantiate", "instantiateStreaming"].map((name) => [scope.WebAssembly, name]),
    ...bodies,
  ];
  for (const [owner, name] of promising) {
    around(owner, name, (_, args, proceed) => proceed(...args).finally(beginRequest()));
  }

  around(scope.XMLHttpRequest?.prototype, "send", (request, args, proceed) => {
    request.addEventListener("loadend", beginRequest(), { once: true });
    return proceed(...args);
  });

  aroundAccessor(scope.HTMLImageElement?.prototype, "src", "set", (image, args, proceed) => {
    const end = beginRequest();
    for (const event of ["load", "error"]) image.addEventListener(event, end, { once: true });
    proceed(...args);
  });

  for (const name of ["createComputePipelineAsync", "createRenderPipelineAsync"]) {
    around(GPUDevice.prototype, name, (_, args, proceed) => {
      const pipeline = proceed(...args);
      compilations++;
      return pipeline.finally(() => compilations--);
    });
  }
}
