// pipeline(): joins streams, iterables and functions, and tears all of them down when one fails.
"use strict";

const errors = require("host/errors");
const status = require("modules/stream/status");
const { destroyAny } = require("modules/stream/lifecycle");
const { finished } = require("modules/stream/finished");
const { Readable } = require("modules/stream/readable");
const { nextTick, onAbort, noop } = require("host/tools");

const isPrematureClose = (error) => error?.code === "ERR_STREAM_PREMATURE_CLOSE";
const notASource = (value) =>
  errors.ERR_INVALID_ARG_TYPE(
    "val",
    ["Readable", "Iterable", "AsyncIterable", "ReadableStream", "TransformStream"],
    value,
  );

function toIterable(source) {
  if (status.isWebTransform(source)) return source.readable;
  if (status.isIterable(source)) return source;
  if (!status.hasReadableSide(source)) throw notASource(source);
  return Readable.prototype.iterator.call(source);
}

async function pumpToNode(iterable, target, ends) {
  let failure;
  let waiter;
  const wake = (error) => {
    failure ||= error;
    waiter?.();
    waiter = undefined;
  };
  async function wait() {
    if (!failure) await new Promise((resolve) => (waiter = resolve));
    if (failure) throw failure;
  }
  target.on("drain", wake);
  const stopWatching = finished(target, { readable: false }, wake);
  try {
    if (target.writableNeedDrain) await wait();
    for await (const chunk of iterable) if (!target.write(chunk)) await wait();
    if (!ends) return;
    target.end();
    await wait();
  } finally {
    stopWatching();
    target.off("drain", wake);
  }
}

async function pumpToWeb(iterable, target, ends) {
  const writer = (status.isWebTransform(target) ? target.writable : target).getWriter();
  try {
    for await (const chunk of iterable) {
      await writer.ready;
      writer.write(chunk).catch(noop);
    }
    await writer.ready;
    if (ends) await writer.close();
  } catch (error) {
    await writer.abort(error);
    throw error;
  }
}

class Pipeline {
  #callback;
  #controller;
  #stopListening;
  #destroyers = [];
  #cleanups = []; // listeners to take off the last stream, which the caller may go on using
  #openLinks = 0;
  #error;
  #value;

  constructor(callback, signal) {
    this.#callback = callback;
    if (signal) this.#stopListening = onAbort(signal, () => this.#settle(errors.abortError(signal), false));
  }

  get #signal() {
    return (this.#controller ??= new (require("modules/abort/abort").AbortController)()).signal;
  }

  #settle(error, isLast) {
    // A premature close or an abort is usually only the echo of the real error.
    if (error && (!this.#error || isPrematureClose(this.#error) || this.#error.name === "AbortError"))
      this.#error = error;
    if (!this.#error && !isLast) return;
    for (const destroy of this.#destroyers.splice(0)) destroy(this.#error);
    this.#stopListening?.();
    this.#controller?.abort();
    if (!isLast) return;
    if (!this.#error) for (const cleanUp of this.#cleanups) cleanUp();
    nextTick(this.#callback, this.#error, this.#value);
  }

  /** Counts one more thing to wait for, and returns the function that reports it. */
  #expect() {
    this.#openLinks++;
    return (error) => this.#settle(error, --this.#openLinks === 0);
  }

  #await(promise) {
    const done = this.#expect();
    promise.then(() => done(), done);
  }

  #adopt(stream, { isRead, isWritten, ends, isLast }) {
    const keeps = isLast && status.isReadable(stream);
    if (ends) {
      let isDone = false;
      stream.on("close", () => (isDone = true));
      const stopWatching = finished(stream, { readable: isRead, writable: isWritten }, (error) => (isDone = !error));
      this.#destroyers.push((error) => isDone || destroyAny(stream, error || errors.ERR_STREAM_DESTROYED("pipe")));
      if (keeps) this.#cleanups.push(stopWatching);
    }
    const onError = (error) =>
      error && error.name !== "AbortError" && !isPrematureClose(error) && this.#settle(error, false);
    stream.on("error", onError);
    if (keeps) this.#cleanups.push(() => stream.removeListener("error", onError));
  }

  #pipe(source, target, { ends, isLast }) {
    const [sourceDone, targetDone] = [this.#expect(), this.#expect()];
    let hasEnded = false;
    const end = () => {
      hasEnded = true;
      target.end();
    };
    target.on("close", () => hasEnded || this.#settle(errors.ERR_STREAM_PREMATURE_CLOSE(), false));
    source.pipe(target, { end: false });
    if (!ends || target._isStdio) targetDone();
    else if (status.isReadableFinished(source)) nextTick(end);
    else source.once("end", end);
    finished(source, { readable: true, writable: false }, (error) => {
      const state = source._readableState;
      // Some streams close as soon as they have pushed their end, and the rest can still be read.
      if (isPrematureClose(error) && state?.ended && !state.errored && !state.errorEmitted)
        source.once("end", sourceDone).once("error", sourceDone);
      else sourceDone(error);
    });
    const stopWatching = finished(
      target,
      { readable: false, writable: true },
      ends && !target._isStdio ? targetDone : noop,
    );
    if (isLast && status.isReadable(target)) this.#cleanups.push(stopWatching);
  }

  /** Gives what a final function returns the form of a stream. */
  #conclude(result, ends) {
    const output = new (require("modules/stream/duplex").PassThrough)({ objectMode: true });
    if (typeof result?.then === "function") {
      const done = this.#expect();
      result.then(
        (value) => {
          this.#value = value;
          if (value !== undefined && value !== null) output.write(value);
          if (ends) output.end();
          done();
        },
        (error) => {
          output.destroy(error);
          done(error);
        },
      );
    } else if (status.isAsyncIterable(result) || status.isWebTransform(result)) {
      this.#await(pumpToNode(toIterable(result), output, ends));
    } else {
      throw errors.ERR_INVALID_RETURN_VALUE("AsyncIterable or Promise", "destination", result);
    }
    this.#destroyers.push((error) => error && destroyAny(output, error));
    this.#cleanups.push(() => output.off("error", noop));
    return output.on("error", noop);
  }

  #first(stage) {
    if (typeof stage !== "function") {
      const isSource = status.isIterable(stage) || status.hasReadableSide(stage) || status.isWebTransform(stage);
      return isSource ? stage : require("modules/stream/compose").toDuplex(stage, "body");
    }
    const source = stage({ signal: this.#signal });
    if (!status.isIterable(source))
      throw errors.ERR_INVALID_RETURN_VALUE("Iterable, AsyncIterable or Stream", "source", source);
    return source;
  }

  #next(source, stage, index, role) {
    if (typeof stage === "function") {
      const result = stage(toIterable(source), { signal: this.#signal });
      if (role.isLast) return this.#conclude(result, role.ends);
      if (!status.isAsyncIterable(result))
        throw errors.ERR_INVALID_RETURN_VALUE("AsyncIterable", `transform[${index - 1}]`, result);
      return result;
    }
    if (status.isWebStream(stage)) this.#await(pumpToWeb(toIterable(source), stage, role.ends));
    else if (!status.isNodeStream(stage))
      return this.#next(source, require("modules/stream/compose").toDuplex(stage, "body"), index, role);
    else if (status.hasReadableSide(source)) this.#pipe(source, stage, role);
    else this.#await(pumpToNode(toIterable(source), stage, role.ends));
    return stage;
  }

  run(stages, endsLast) {
    let source;
    stages.forEach((stage, index) => {
      const isLast = index === stages.length - 1;
      const role = { isRead: !isLast, isWritten: index > 0, ends: !isLast || endsLast, isLast };
      if (status.isNodeStream(stage)) {
        const next = stages[index + 1];
        if (status.isNodeStream(next) && (next.closed || next.destroyed)) throw errors.ERR_STREAM_UNABLE_TO_PIPE();
        this.#adopt(stage, role);
      }
      source = index === 0 ? this.#first(stage) : this.#next(source, stage, index, role);
    });
    return source;
  }
}

function runPipeline(stages, callback, options) {
  if (stages.length === 1 && Array.isArray(stages[0])) [stages] = stages;
  if (stages.length < 2) throw errors.ERR_MISSING_ARGS("streams");
  errors.validateSignal(options?.signal);
  return new Pipeline(callback, options?.signal).run(stages, options?.end !== false);
}

function pipeline(...stages) {
  errors.validateFunction(stages.at(-1), "streams[stream.length - 1]");
  return runPipeline(stages.slice(0, -1), stages.at(-1));
}

Object.assign(exports, { pipeline, runPipeline });
