// @ts-check
// The `onread` option of a socket: input goes to a callback in the caller's buffer, and not to the readable stream.
"use strict";

const errors = /** @type {any} */ (require("host/errors"));
const { mixin, nextTick } = /** @type {any} */ (require("host/tools"));
const { isUint8Array } = require("util/types");

/**
 * @typedef {object} OnreadOptions
 * @property {Uint8Array | (() => Uint8Array)} buffer
 * @property {(byteCount: number, buffer: Uint8Array) => boolean | void} callback returns false to pause the socket
 */

/** @type {(buffer: any) => Uint8Array} */
function validateBuffer(buffer) {
  if (!isUint8Array(buffer))
    throw errors.ERR_INVALID_ARG_TYPE("options.onread.buffer", ["Buffer", "Uint8Array", "Function"], buffer);
  if (buffer.length === 0) throw errors.ERR_INVALID_ARG_VALUE("options.onread.buffer", buffer, "must not be empty");
  return buffer;
}

/**
 * Overrides the methods of `socket` that receive input and that control its flow.
 * @type {(socket: any, options: OnreadOptions) => void}
 */
function installOnread(socket, { buffer, callback }) {
  errors.validateFunction(callback, "options.onread.callback");
  const getBuffer = () => validateBuffer(typeof buffer === "function" ? buffer() : buffer);
  const { push, pause, resume, read } = socket;
  /** @type {(Uint8Array | null)[]} Input that the callback has not received. Null marks the end. */
  const pendingChunks = [];
  let nextBuffer = getBuffer();
  let isPaused = false;

  function deliverPending() {
    while (pendingChunks.length > 0 && !isPaused && !socket.destroyed) {
      const chunk = pendingChunks[0];
      if (chunk === null) {
        pendingChunks.length = 0;
        push.call(socket, null);
        read.call(socket, 0);
        return;
      }
      const byteCount = Math.min(chunk.length, validateBuffer(nextBuffer).length);
      nextBuffer.set(chunk.subarray(0, byteCount));
      if (byteCount < chunk.length) pendingChunks[0] = chunk.subarray(byteCount);
      else pendingChunks.shift();
      if (callback.call(socket, byteCount, nextBuffer) === false) isPaused = true;
      nextBuffer = getBuffer();
    }
  }

  function restartInput() {
    if (!isPaused) return;
    isPaused = false;
    nextTick(() => {
      deliverPending();
      if (!isPaused && !socket.destroyed) socket._read();
    });
  }

  const overrides = {
    /** @param {Uint8Array | null} chunk */
    push(chunk) {
      pendingChunks.push(chunk);
      deliverPending();
      return !isPaused;
    },
    pause() {
      isPaused = true;
      return pause.call(socket);
    },
    resume() {
      restartInput();
      return resume.call(socket);
    },
    /** @param {number} [size] */
    read(size) {
      // The stream itself calls read(0), and read() while it flows.
      if (size !== 0 && !socket.readableFlowing) restartInput();
      return read.call(socket, size);
    },
  };
  mixin(socket, overrides, false);
}

exports.installOnread = installOnread;
