"use strict";

const status = require("modules/stream/status");
const lifecycle = require("modules/stream/lifecycle");
const { Stream } = require("modules/stream/legacy");
const { defineLazy, kPromisify } = require("host/tools");

function withPromiseForm(callbackForm) {
  return Object.defineProperty(callbackForm, kPromisify, {
    get: () => Stream.promises[callbackForm.name],
    configurable: true,
  });
}

module.exports = Object.assign(Stream, require("modules/stream/duplex"), {
  Stream,
  Readable: require("modules/stream/readable").Readable,
  Writable: require("modules/stream/writable").Writable,
  destroy: lifecycle.destroyAny,
  getDefaultHighWaterMark: lifecycle.getDefaultHighWaterMark,
  setDefaultHighWaterMark: lifecycle.setDefaultHighWaterMark,
  isDestroyed: status.isDestroyed,
  isDisturbed: status.isDisturbed,
  isErrored: status.isErrored,
  isReadable: status.isReadable,
  isWritable: status.isWritable,
  _isUint8Array: (value) => value instanceof Uint8Array,
  _isArrayBufferView: ArrayBuffer.isView,
  _uint8ArrayToBuffer: (view) => native("bytes").view(view),
});

defineLazy(Stream, {
  finished: () => withPromiseForm(require("modules/stream/finished").finished),
  addAbortSignal: () => require("modules/stream/finished").addAbortSignal,
  pipeline: () => withPromiseForm(require("modules/stream/pipeline").pipeline),
  compose: () => require("modules/stream/compose").compose,
  promises: () => require("stream/promises"),
});
