// Installs the recorder.

import { watchAnimation } from "./animation.js";
import { callAndCopy } from "./arguments.js";
import { watchCanvases } from "./canvas.js";
import { fixClock } from "./clock.js";
import { reportRefusedImage } from "./delivery.js";
import { watchEncoders } from "./encoders.js";
import { around, methodsOf, scope } from "./hooks.js";
import { watchLoading } from "./loading.js";
import { destinationOf, queues, watchOrigins } from "./origins.js";
import { Session } from "./session.js";
import { widenUsage } from "./usage.js";

/** @typedef {import("./session.js").Choice} Choice */

function watchImages() {
  for (const [prototype, name] of /** @type {const} */ ([[GPUDevice.prototype, "importExternalTexture"], [GPUQueue.prototype, "copyExternalImageToTexture"]])) {
    around(prototype, name, (owner, args, proceed) => {
      try {
        return proceed(...args);
      } catch (error) {
        if (queues.get(owner.queue ?? owner)?.isSoftware) reportRefusedImage();
        throw error;
      }
    });
  }
}

/** @param {Session} session */
function watchQueues(session) {
  around(GPUQueue.prototype, "submit", (queue, args, proceed) => {
    if (!args[0]?.[Symbol.iterator]) return proceed(...args);
    const buffers = [...args[0]];
    if (!session.submit(queue, buffers)) proceed(buffers);
  });

  for (const name of methodsOf(GPUQueue.prototype).filter((method) => /^(write|copy)/.test(method))) {
    around(GPUQueue.prototype, name, (_, args, proceed) => {
      if (!session.frame) return proceed(...args);
      const { result, copies } = callAndCopy(proceed, args);
      session.frame?.current.delete(destinationOf(copies));
      return result;
    });
  }

  around(GPUBuffer.prototype, "unmap", (buffer, args, proceed) => {
    proceed(...args);
    session.frame?.current.delete(buffer);
  });

  // A page that computes once may well end with this.
  around(GPUDevice.prototype, "destroy", (_, args, proceed) => {
    if (session.frame || session.candidate) void session.finish().then(() => proceed(...args));
    else proceed(...args);
  });
}

/** @param {Choice & { isHeadless?: boolean, clock?: "fixed" | "real" }} options Those of `bench`. */
function install({ isHeadless = false, clock = "real", ...choice } = {}) {
  const session = new Session();
  watchOrigins();
  widenUsage();
  watchEncoders();
  watchLoading();
  watchImages();
  watchQueues(session);
  watchAnimation(session, clock);
  watchCanvases({
    isHeadless,
    tick: () => session.tick,
    onConfigure: () => session.onCanvasConfigured(),
    onTexture: () => session.onCanvasTexture(),
  });
  if (clock === "fixed") fixClock();
  const capture = (/** @type {Choice} */ asked = {}) => session.start(asked);
  Object.defineProperty(scope, "shaderBench", { value: { capture } });
  session.start(choice);
}

if (scope.GPUDevice && !scope.shaderBench) install(scope.shaderBenchOptions);
delete scope.shaderBenchOptions;
