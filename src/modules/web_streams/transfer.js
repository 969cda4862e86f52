// @ts-check
// Transferring web streams. The original is piped to or from a stream whose chunks cross a MessagePort.
"use strict";

/** @type {any} */
const { MessageChannel, wrapPort } = require("modules/messaging/messaging");
/** @type {any} */
const { kTransfer } = require("modules/messaging/clone");
/** @type {any} */
const { stateError } = require("modules/web_streams/common");
/** @type {any} */
const { ReadableStream } = require("modules/web_streams/readable").api;
/** @type {any} */
const { WritableStream } = require("modules/web_streams/writable").api;
/** @type {any} */
const { noop } = require("host/tools");

/** @typedef {import("node:worker_threads").MessagePort} Port */
/** @typedef {import("node:stream/web").ReadableStream} Readable */
/** @typedef {import("node:stream/web").WritableStream} Writable */
/** @typedef {{ readable: Readable, writable: Writable }} Pair */

/**
 * @param {Port} port
 * @param {unknown} reason
 */
function closeWithError(port, reason) {
  try {
    port.postMessage({ type: "error", value: reason });
  } catch (error) {
    port.postMessage({ type: "error", value: error });
  }
  port.close();
}

/**
 * @param {Port} port
 * @param {(type: string, value: unknown) => void} listener Also receives an error if the other thread ends.
 */
function listenToPort(port, listener) {
  port.on("message", ({ type, value }) => listener(type, value));
  port.on("close", () => listener("error", stateError("The other end of the transferred stream is closed")));
  port.unref();
}

/**
 * Spec: SetUpCrossRealmTransformReadable
 * @param {Port} port
 * @param {boolean} keepsAlive Whether a pending read keeps this thread running.
 * @returns {Readable}
 */
function createReadable(port, keepsAlive) {
  let isOpen = true;
  /** @type {import("node:stream/web").UnderlyingDefaultSource} */
  const source = {
    start(controller) {
      listenToPort(port, (type, value) => {
        if (!isOpen) return;
        port.unref();
        if (type === "chunk") return controller.enqueue(value);
        isOpen = false;
        if (type === "close") controller.close();
        else controller.error(value);
        port.close();
      });
    },
    pull() {
      if (keepsAlive) port.ref();
      port.postMessage({ type: "pull" });
    },
    cancel(reason) {
      isOpen = false;
      closeWithError(port, reason);
    },
  };
  return new ReadableStream(source, { highWaterMark: 0 });
}

/**
 * Spec: SetUpCrossRealmTransformWritable
 * @param {Port} port
 * @param {boolean} keepsAlive Whether a pending write keeps this thread running.
 * @returns {Writable}
 */
function createWritable(port, keepsAlive) {
  let demand = Promise.withResolvers();
  /** @type {import("node:stream/web").UnderlyingSink} */
  const sink = {
    start(controller) {
      listenToPort(port, (type, value) => {
        if (type === "error") controller.error(value);
        port.unref();
        demand.resolve(undefined);
      });
    },
    async write(chunk) {
      if (keepsAlive) port.ref();
      await demand.promise;
      port.unref();
      demand = Promise.withResolvers();
      try {
        port.postMessage({ type: "chunk", value: chunk });
      } catch (error) {
        closeWithError(port, error);
        throw error;
      }
    },
    close() {
      port.postMessage({ type: "close" });
      port.close();
    },
    abort: (reason) => closeWithError(port, reason),
  };
  return new WritableStream(sink);
}

// A worker must outlive the streams that it serves. The main thread does in any case.
const isWorker = native("engine").isLoaded("modules/worker_threads/main");

/** @param {(port: Port) => Promise<void>} startPipe */
function detachStream(startPipe) {
  const { port1, port2 } = new MessageChannel();
  startPipe(port1).catch(noop);
  return [port2[kTransfer]()];
}

const readable = {
  isTransferable: (/** @type {Readable} */ stream) => !stream.locked,
  detach: (/** @type {Readable} */ stream) => detachStream((port) => stream.pipeTo(createWritable(port, isWorker))),
  attach: (/** @type {unknown} */ handle) => createReadable(wrapPort(handle), true),
};

const writable = {
  isTransferable: (/** @type {Writable} */ stream) => !stream.locked,
  detach: (/** @type {Writable} */ stream) => detachStream((port) => createReadable(port, isWorker).pipeTo(stream)),
  attach: (/** @type {unknown} */ handle) => createWritable(wrapPort(handle), true),
};

const transform = {
  isTransferable: (/** @type {Pair} */ pair, /** @type {Set<unknown>} */ transfers) =>
    [pair.readable, pair.writable].every((side) => !side.locked && !transfers.has(side)),
  detach: (/** @type {Pair} */ pair) => [...readable.detach(pair.readable), ...writable.detach(pair.writable)],
  attach: (/** @type {unknown[]} */ ...handles) =>
    require("modules/web_streams/transform").linkPair(readable.attach(handles[0]), writable.attach(handles[1])),
};

module.exports = { readable, writable, transform };
