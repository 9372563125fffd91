// Knows whether the page is waiting for a file, a picture, a device or a pipeline.

import { around, aroundAccessor, scope } from "./hooks.js";

/** A request that stays open this long is taken for a stream or a long poll, which never ends. */
const LONGEST_REQUEST_MS = 10000;

let requests = 0;
let compilations = 0;

export const isCompiling = () => compilations > 0;
export const isLoading = () => requests > 0 || isCompiling() || (scope.document?.readyState ?? "complete") !== "complete";

/** Gives the function that ends the request. */
function beginRequest() {
  let isOpen = true;
  const end = () => {
    if (isOpen) requests--;
    isOpen = false;
  };
  requests++;
  setTimeout(end, LONGEST_REQUEST_MS);
  return end;
}

export function watchLoading() {
  const bodies = ["arrayBuffer", "blob", "bytes", "json", "text"].map((name) => [scope.Response?.prototype, name]);
  const promising = [
    [scope, "fetch"],
    [scope, "createImageBitmap"],
    [scope.HTMLImageElement?.prototype, "decode"],
    [scope.ReadableStreamDefaultReader?.prototype, "read"],
    [scope.GPU?.prototype, "requestAdapter"],
    [GPUAdapter.prototype, "requestDevice"],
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
