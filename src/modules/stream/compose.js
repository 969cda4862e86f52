// Duplex.from and compose(): one duplex that stands for other things.
"use strict";

const errors = require("host/errors");
const status = require("modules/stream/status");
const { destroyAny } = require("modules/stream/lifecycle");
const { finished } = require("modules/stream/finished");
const { readableFrom } = require("modules/stream/from");
const { Duplex } = require("modules/stream/duplex");
const { Readable } = require("modules/stream/readable");
const { Writable } = require("modules/stream/writable");
const { nextTick } = require("host/tools");

/** Forwards writes to `input` and reads from `output`; either may be missing. */
function bridge(input, output) {
  let onDrain;
  let isWanted = false;
  const duplex = new Duplex({
    writable: Boolean(input),
    readable: Boolean(output),
    writableObjectMode: Boolean(input?.writableObjectMode),
    readableObjectMode: Boolean(output?.readableObjectMode),
    write(chunk, encoding, callback) {
      if (input.write(chunk, encoding)) callback();
      else onDrain = callback;
    },
    read() {
      isWanted = false;
      for (let chunk; (chunk = output.read()) !== null;) if (!duplex.push(chunk)) return;
      isWanted = true;
    },
  });
  input?.on("drain", () => {
    const callback = onDrain;
    onDrain = undefined;
    callback?.();
  });
  output?.on("readable", () => isWanted && duplex._read());
  output?.on("end", () => duplex.push(null));
  return duplex;
}

function fromPair(readable, writable) {
  const output = status.isWebReadable(readable)
    ? Readable.fromWeb(readable)
    : readable && typeof readable.read !== "function"
      ? Readable.wrap(readable)
      : readable;
  const input = status.isWebWritable(writable) ? Writable.fromWeb(writable) : writable;
  const sides = new Set([status.isWritable(input) && input, status.isReadable(output) && output].filter(Boolean));
  const duplex = bridge(status.isWritable(input) ? input : undefined, status.isReadable(output) ? output : undefined);
  let onClosed;
  for (const side of sides) {
    finished(side, (error) => {
      sides.delete(side);
      if (error) for (const other of sides) destroyAny(other, error);
      if (error && !onClosed) duplex.destroy(error);
      else if (sides.size === 0) onClosed?.(error);
    });
  }
  duplex._final = (callback) => {
    input.once("finish", callback);
    input.end();
  };
  duplex._destroy = (error, callback) => {
    if (sides.size === 0) return callback(error);
    const isEarly = !(duplex.readableEnded && duplex.writableFinished);
    if (isEarly) error ??= new errors.AbortError();
    onClosed = () => callback(error);
    return sides.forEach((side) => (isEarly ? destroyAny(side, error) : side.destroy()));
  };
  return duplex;
}

/** A function that takes an async iterable of what is written. */
function fromFunction(body, name) {
  const controller = new (require("modules/abort/abort").AbortController)();
  let arrival = Promise.withResolvers();
  async function* written() {
    for (;;) {
      const { chunk, isEnd, callback } = await arrival.promise;
      arrival = Promise.withResolvers();
      nextTick(callback);
      if (isEnd) return;
      if (controller.signal.aborted) throw errors.abortError(controller.signal);
      yield chunk;
    }
  }
  const result = body(written(), { signal: controller.signal });
  if (status.isNodeStream(result) && status.hasWritableSide(result)) return result;
  const final = (callback) => arrival.resolve({ isEnd: true, callback });
  const options = {
    objectMode: true,
    write: (chunk, encoding, callback) => arrival.resolve({ chunk, callback }),
    final,
  };
  let duplex;
  if (status.isIterable(result)) {
    duplex = readableFrom(Duplex, result, options);
  } else if (typeof result?.then === "function") {
    const outcome = result
      .then((value) => {
        if (value !== undefined && value !== null) throw errors.ERR_INVALID_RETURN_VALUE("nully", "body", value);
      })
      .then(undefined, (error) => {
        destroyAny(duplex, error);
      });
    duplex = new Duplex({
      ...options,
      readable: false,
      final: (callback) => final(() => outcome.then(() => nextTick(callback))),
    });
  } else {
    throw errors.ERR_INVALID_RETURN_VALUE("Iterable, AsyncIterable or AsyncFunction", name, result);
  }
  const close = duplex._destroy;
  duplex._destroy = (error, callback) => {
    controller.abort();
    arrival.resolve({ isEnd: !error, callback() {} });
    close.call(duplex, error, callback);
  };
  return duplex;
}

function toDuplex(source, name) {
  if (status.hasReadableSide(source) && status.hasWritableSide(source)) return source;
  if (status.hasReadableSide(source) || status.isWebReadable(source)) return fromPair(source, undefined);
  if (status.hasWritableSide(source) || status.isWebWritable(source)) return fromPair(undefined, source);
  if (status.isNodeStream(source)) return new Duplex({ readable: false, writable: false });
  if (typeof source === "function") return fromFunction(source, name);
  if (source?.[Symbol.toStringTag] === "Blob") return toDuplex([source.arrayBuffer()], name);
  if (status.isIterable(source)) return readableFrom(Duplex, source, { writable: false });
  if (typeof source?.writable === "object" || typeof source?.readable === "object") {
    const side = (value, isSuitable) =>
      value && (isSuitable(value) || status.isWebStream(value) ? value : toDuplex(value, name));
    return fromPair(side(source.readable, status.hasReadableSide), side(source.writable, status.hasWritableSide));
  }
  if (typeof source?.then !== "function") {
    const kinds = [
      "Blob",
      "ReadableStream",
      "WritableStream",
      "Stream",
      "Iterable",
      "AsyncIterable",
      "Function",
      "{ readable, writable } pair",
      "Promise",
    ];
    throw errors.ERR_INVALID_ARG_TYPE(name, kinds, source);
  }
  const duplex = new Duplex({ objectMode: true, writable: false, read() {} });
  source.then(
    (value) => {
      if (value !== undefined && value !== null) duplex.push(value);
      duplex.push(null);
    },
    (error) => destroyAny(duplex, error),
  );
  return duplex;
}

function compose(...given) {
  if (given.length === 0) throw errors.ERR_MISSING_ARGS("streams");
  if (given.length === 1) return toDuplex(given[0], "body");
  const last = given.length - 1;
  const stages = given.map((stage, i) => {
    const isEdge = i === 0 || i === last;
    return status.isWebStream(stage) || (isEdge && typeof stage === "function") ? toDuplex(stage, "body") : stage;
  });
  stages.forEach((stage, i) => {
    if (!status.isNodeStream(stage)) return;
    if (i < last && !status.isReadable(stage))
      throw errors.ERR_INVALID_ARG_VALUE(`streams[${i}]`, given[i], "must be readable");
    if (i > 0 && !status.isWritable(stage))
      throw errors.ERR_INVALID_ARG_VALUE(`streams[${i}]`, given[i], "must be writable");
  });
  let isOver = false;
  let onClosed;
  const head = stages[0];
  const tail = require("modules/stream/pipeline").runPipeline(stages, (error) => {
    isOver = true;
    if (onClosed) onClosed(error);
    else if (error || (!duplex.readable && !duplex.writable && duplex.writableFinished)) duplex.destroy(error);
  });
  const duplex = bridge(status.isWritable(head) ? head : undefined, status.isReadable(tail) ? tail : undefined);
  duplex._final = (callback) => {
    finished(tail, { readable: false }, () => callback());
    head.end();
  };
  duplex._destroy = (error, callback) => {
    if (isOver) return callback(error);
    const isEarly = !(duplex.readableEnded && duplex.writableFinished);
    if (isEarly) error ??= new errors.AbortError();
    onClosed = (failure) => callback(error ?? failure);
    return isEarly || error ? destroyAny(tail, error) : undefined;
  };
  return duplex;
}

Object.assign(exports, { toDuplex, compose });
