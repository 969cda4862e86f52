// Between Node's streams and web streams.
"use strict";

const errors = require("host/errors");
const status = require("modules/stream/status");
const { destroyAny } = require("modules/stream/lifecycle");
const { finished } = require("modules/stream/finished");
const { Readable } = require("modules/stream/readable");
const { Writable } = require("modules/stream/writable");
const { Duplex } = require("modules/stream/duplex");
const web = require("modules/web_streams/web_streams");
const { isAnyArrayBuffer } = require("util/types");
const { nextTick, noop } = require("host/tools");

const webReason = (error) =>
  error?.code === "ERR_STREAM_PREMATURE_CLOSE" ? new errors.AbortError(undefined, { cause: error }) : error;

function settle(promise, callback) {
  promise.then(
    () => nextTick(callback),
    (error) => nextTick(callback, error ?? new errors.AbortError()),
  );
}

/** A Node stream of `Class` over a web reader, a web writer or both. */
function fromWeb(Class, readable, writable, options = {}) {
  if (Class !== Writable && !(readable instanceof web.ReadableStream)) {
    throw errors.ERR_INVALID_ARG_TYPE(
      Class === Duplex ? "pair.readable" : "readableStream",
      "ReadableStream",
      readable,
    );
  }
  if (Class !== Readable && !(writable instanceof web.WritableStream)) {
    throw errors.ERR_INVALID_ARG_TYPE(
      Class === Duplex ? "pair.writable" : "writableStream",
      "WritableStream",
      writable,
    );
  }
  errors.validateObject(options, "options");
  const reader = readable?.getReader();
  const writer = writable?.getWriter();
  const open = new Set([reader, writer].filter(Boolean));
  const stream = new Class({
    allowHalfOpen: false,
    ...options,
    read() {
      reader.read().then(({ value, done }) => stream.push(done ? null : value), noop);
    },
    write: (chunk, encoding, callback) =>
      settle(
        writer.ready.then(() => writer.write(chunk)),
        callback,
      ),
    final: (callback) => settle(writer.close(), callback),
    destroy(error, callback) {
      const closing = [...open].map((side) =>
        side === reader ? reader.cancel(error) : error ? writer.abort(error) : writer.close(),
      );
      Promise.allSettled(closing).then(() => nextTick(callback, error));
    },
  });
  for (const side of open) {
    side.closed.then(
      () =>
        open.delete(side) &&
        side === writer &&
        !stream.writableEnded &&
        stream.destroy(errors.ERR_STREAM_PREMATURE_CLOSE()),
      (error) => open.delete(side) && stream.destroy(error),
    );
  }
  return stream;
}

function readableToWeb(stream, options = {}) {
  if (typeof stream?._readableState !== "object")
    throw errors.ERR_INVALID_ARG_TYPE("streamReadable", "stream.Readable", stream);
  errors.validateObject(options, "options");
  if (!status.isReadable(stream))
    return new web.ReadableStream({ type: options.type, start: (controller) => controller.close() });
  const { readableObjectMode, readableHighWaterMark: highWaterMark } = stream;
  let isCancelled = false;
  const source = {
    type: options.type,
    start(controller) {
      stream.pause();
      stream.on("error", noop);
      finished(stream, { writable: false }, (error) => {
        if (error) controller.error(webReason(error));
        else if (!isCancelled) controller.close();
        if (!error && !isCancelled) controller.byobRequest?.respond(0);
      });
      stream.on("data", (chunk) => {
        if (isCancelled) return;
        controller.enqueue(!readableObjectMode && chunk instanceof Uint8Array ? new Uint8Array(chunk) : chunk);
        if (controller.desiredSize <= 0) stream.pause();
      });
    },
    pull: () => void stream.resume(),
    cancel(reason) {
      isCancelled = true;
      destroyAny(stream, reason);
    },
  };
  const size = readableObjectMode || options.type ? undefined : (chunk) => chunk.length;
  return new web.ReadableStream(source, options.strategy ?? { highWaterMark, size });
}

function writableToWeb(stream) {
  if (!status.hasWritableSide(stream)) throw errors.ERR_INVALID_ARG_TYPE("streamWritable", "stream.Writable", stream);
  let drained;
  const outcome = Promise.withResolvers();
  const sink = {
    start(controller) {
      stream.on("error", noop).on("drain", () => drained?.());
      outcome.promise.then(
        () => controller.error(new errors.AbortError()),
        (error) => controller.error(error),
      );
      finished(stream, { readable: false }, (error) => (error ? outcome.reject(webReason(error)) : outcome.resolve()));
    },
    write: (chunk) =>
      stream.write(!stream.writableObjectMode && isAnyArrayBuffer(chunk) ? new Uint8Array(chunk) : chunk)
        ? undefined
        : Promise.race([new Promise((resolve) => (drained = resolve)), outcome.promise]),
    abort: (reason) => destroyAny(stream, reason),
    close() {
      stream.end();
      return outcome.promise;
    },
  };
  const size = stream.writableObjectMode ? undefined : (chunk) => chunk?.byteLength ?? chunk?.length ?? 1;
  return new web.WritableStream(sink, { highWaterMark: stream.writableHighWaterMark, size });
}

Object.assign(exports, {
  readableToWeb,
  writableToWeb,
  readableFromWeb: (stream, options) => fromWeb(Readable, stream, undefined, options),
  writableFromWeb: (stream, options) => fromWeb(Writable, undefined, stream, options),
  duplexFromWeb: (pair, options) => fromWeb(Duplex, pair?.readable, pair?.writable, options),
  duplexToWeb: (stream, options) => ({
    writable: writableToWeb(stream),
    readable: readableToWeb(stream, { type: options?.readableType ?? options?.type }),
  }),
});
