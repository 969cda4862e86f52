// Readable streams and their readers, with piping, teeing and iteration.
"use strict";

const errors = require("host/errors");
const { noop, onAbort, queueMicrotask } = require("host/tools");
const { kWebStatus } = require("modules/stream/status");
const { stateError, readStrategy, readMethods, attempt, expose, resolved } = require("modules/web_streams/common");
const { Readable, Reader, ReadableStreamDefaultController, startChunks } = require("modules/web_streams/source");
const {
  ByteController,
  ReadableByteStreamController,
  ReadableStreamBYOBRequest,
  startBytes,
} = require("modules/web_streams/bytes");
const { Writer, writables } = require("modules/web_streams/writable");

const isOfBytes = (stream) => stream.controller instanceof ByteController;

/** Spec: ReadableStreamPipeTo */
function pipe(source, target, { preventAbort, preventCancel, preventClose, signal }) {
  const reader = new Reader(source);
  const writer = new Writer(target);
  const outcome = Promise.withResolvers();
  let lastWrite = resolved;
  let isStopping = false;
  let stopListening = noop;
  source.disturbed = true;

  async function stop(action, hasFailed, reason) {
    if (isStopping) return;
    isStopping = true;
    for (let awaited; target.state === "open" && !target.isClosing && awaited !== lastWrite;)
      await (awaited = lastWrite);
    try {
      if (action) await action();
    } catch (error) {
      [hasFailed, reason] = [true, error];
    }
    writer.release();
    reader.release();
    stopListening();
    outcome[hasFailed ? "reject" : "resolve"](reason);
  }

  const closeTarget = () =>
    target.isClosing || target.state === "closed"
      ? resolved
      : target.state === "errored"
        ? Promise.reject(target.storedError)
        : target.close();
  const onSourceClosed = () => stop(!preventClose && closeTarget, false);
  const onSourceError = (error) => stop(!preventAbort && (() => target.abort(error)), true, error);
  const onTargetError = (error) => stop(!preventCancel && (() => source.cancel(error)), true, error);
  function onAborted() {
    const { reason } = signal;
    const abortTarget = () => !preventAbort && target.state === "open" && target.abort(reason);
    const cancelSource = () => !preventCancel && source.state === "open" && source.cancel(reason);
    stop(() => Promise.all([abortTarget(), cancelSource()]), true, reason);
  }

  function forward(chunk) {
    // A chunk is never written from inside the call that enqueued it.
    lastWrite = resolved.then(() => {
      const written = writer.stream && writer.write(chunk).catch(noop);
      pump();
      return written;
    });
  }
  function pump() {
    if (!isStopping)
      writer.ready.promise.then(() => isStopping || reader.read({ chunk: forward, close: noop, error: noop }), noop);
  }

  if (signal?.aborted) onAborted();
  else if (signal) stopListening = onAbort(signal, onAborted);
  if (source.state === "errored") onSourceError(source.storedError);
  if (target.state === "errored") onTargetError(target.storedError);
  if (source.state === "closed") onSourceClosed();
  if (target.isClosing || target.state === "closed") onTargetError(stateError("Destination WritableStream is closed"));
  if (isStopping) return outcome.promise;
  reader.closed.promise.then(onSourceClosed, onSourceError);
  writer.closed.promise.catch(onTargetError);
  pump();
  return outcome.promise;
}

function readPipeOptions(options) {
  if (options !== undefined && options !== null) errors.validateObject(options, "options");
  const { preventAbort, preventCancel, preventClose, signal } = options ?? {};
  errors.validateSignal(signal);
  return { preventAbort, preventCancel, preventClose, signal };
}

function startPipe(source, targetFace, name, options) {
  const target = writables.of(targetFace, name);
  const settings = readPipeOptions(options);
  if (source.reader) throw stateError("The ReadableStream is locked");
  if (target.writer) throw stateError("The WritableStream is locked");
  return pipe(source, target, settings);
}

/** A byte stream reads into the buffer of a branch's BYOB request, and the other branch receives a copy. */
function tee(source) {
  const reader = new Reader(source);
  const bytes = isOfBytes(source);
  const cancelled = Promise.withResolvers();
  const reasons = new Map();
  let isReading = false;
  let nextBranch; // one that pulled during the current read
  const live = () => branches.filter((branch, index) => !reasons.has(index));

  // `viewOwner` is the branch whose BYOB request supplied the buffer of `chunk`, if any did.
  function deliver(chunk, viewOwner) {
    nextBranch = undefined;
    const targets = live();
    const original = viewOwner ?? targets[0];
    const chunks = targets.map((branch) => (bytes && branch !== original ? chunk.slice() : chunk));
    targets.forEach((branch, index) => {
      if (branch !== viewOwner) branch.controller.enqueue(chunks[index]);
      else if (branch.controller.isOpen) branch.controller.respond(chunk.byteLength, chunk.buffer);
    });
    isReading = false;
    if (nextBranch) pull(nextBranch);
  }
  function close(emptyView, viewOwner) {
    for (const branch of live()) {
      const { controller } = branch;
      controller.close();
      if (controller.pending?.length)
        controller.respond(0, (branch === viewOwner ? emptyView : controller.pending[0]).buffer);
    }
    if (live().length) cancelled.resolve();
  }
  function pull(branch) {
    if (isReading) {
      nextBranch ??= branch;
      return resolved;
    }
    isReading = true;
    const view = bytes ? branch.controller.byobRequest?.view : undefined;
    const viewOwner = view && branch;
    // No read is pending, so the reader can change its kind.
    reader.isByob = view !== undefined;
    const request = {
      // The delay lets an error of the source reach the branches before a chunk that was read earlier.
      chunk: (chunk) => queueMicrotask(() => deliver(chunk, viewOwner)),
      close: (emptyView) => close(emptyView, viewOwner),
      error: noop,
    };
    reader.read(request, view, 1);
    return resolved;
  }

  const branches = [0, 1].map((index) => {
    const branch = new Readable();
    function cancel(reason) {
      if (reasons.set(index, reason).size === 2) cancelled.resolve(source.cancel([reasons.get(0), reasons.get(1)]));
      return cancelled.promise;
    }
    return (bytes ? startBytes : startChunks)(branch, { pull: () => pull(branch), cancel });
  });
  reader.closed.promise.catch((reason) => {
    for (const branch of branches) branch.controller.error(reason);
    if (live().length) cancelled.resolve();
  });
  return branches.map((branch) => readables.link(branch));
}

const AsyncIteratorPrototype = Object.getPrototypeOf(Object.getPrototypeOf(async function* () {}).prototype);

function iterate(reader, preventCancel) {
  let ongoing;
  /** Each call waits for the one before it. */
  const inTurn = (step) => (ongoing = ongoing ? ongoing.then(step, step) : step());
  function read(resolve, reject) {
    const release = (settle) => (reason) => {
      reader.release();
      settle(reason);
    };
    if (!reader.stream) resolve({ value: undefined, done: true });
    else
      reader.read({
        chunk: (value) => resolve({ value, done: false }),
        close: release(() => resolve({ value: undefined, done: true })),
        error: release(reject),
      });
  }
  async function leave(value) {
    const cancelling = reader.stream && !preventCancel && reader.stream.cancel(value);
    if (reader.stream) reader.release();
    await cancelling;
    return { value, done: true };
  }
  return {
    __proto__: AsyncIteratorPrototype,
    next: () => inTurn(() => new Promise(read)),
    return: (value) => inTurn(() => leave(value)),
  };
}

function fromIterable(iterable) {
  const isAsync = (iterable?.[Symbol.asyncIterator] ?? undefined) !== undefined;
  const method = iterable?.[isAsync ? Symbol.asyncIterator : Symbol.iterator];
  if (typeof method !== "function")
    throw errors.coded(TypeError, "ERR_ARG_NOT_ITERABLE", `${String(iterable)} must be iterable`);
  const requireObject = (value) => (Object(value) === value ? value : fail());
  function fail() {
    throw stateError("The iterator and its results must be objects");
  }
  const iterator = requireObject(method.call(iterable));
  const { next } = iterator;
  async function pull() {
    const { done, value } = requireObject(await next.call(iterator));
    if (done) stream.controller.close();
    else stream.controller.enqueue(isAsync ? value : await value);
  }
  const cancel = async (reason) =>
    void ((iterator.return ?? undefined) === undefined || requireObject(await iterator.return(reason)));
  const stream = startChunks(new Readable(), { pull, cancel }, { highWaterMark: 0 });
  return readables.link(stream);
}

class ReadableStream {
  constructor(source = {}, strategy = {}) {
    const methods = readMethods(source, "source", ["cancel", "pull", "start"]);
    const { type, autoAllocateChunkSize: autoSize } = source;
    if (type !== undefined && `${type}` !== "bytes") throw errors.ERR_INVALID_ARG_VALUE("source.type", type);
    const limits = readStrategy(strategy, type ? 0 : 1);
    const stream = new Readable();
    readables.link(stream, this);
    if (!type) {
      startChunks(stream, methods, limits);
      return;
    }
    if (limits.size)
      throw errors.coded(RangeError, "ERR_INVALID_ARG_VALUE", "A byte stream's strategy must have no size");
    if (autoSize !== undefined && !(autoSize >= 1))
      throw errors.ERR_INVALID_ARG_VALUE("source.autoAllocateChunkSize", autoSize);
    startBytes(stream, methods, limits.highWaterMark, autoSize && Math.trunc(autoSize));
  }

  static from(iterable) {
    return fromIterable(iterable);
  }

  get locked() {
    return readables.of(this).reader !== undefined;
  }

  cancel(reason = undefined) {
    return attempt(() =>
      this.locked ? Promise.reject(stateError("ReadableStream is locked")) : readables.of(this).cancel(reason),
    );
  }

  getReader(options = {}) {
    readables.of(this);
    if (options !== null) errors.validateObject(options, "options");
    const mode = options?.mode;
    if (mode !== undefined && `${mode}` !== "byob") throw errors.ERR_INVALID_ARG_VALUE("options.mode", mode);
    return new (mode ? ReadableStreamBYOBReader : ReadableStreamDefaultReader)(this);
  }

  pipeThrough(transform, options = {}) {
    const source = readables.of(this);
    const { readable, writable } = transform ?? {};
    readables.of(readable, "transform.readable");
    startPipe(source, writable, "transform.writable", options).catch(noop);
    return readable;
  }

  pipeTo(destination, options = {}) {
    return attempt(() => startPipe(readables.of(this), destination, "destination", options));
  }

  tee() {
    return tee(readables.of(this));
  }

  values(options = {}) {
    if (options !== null) errors.validateObject(options, "options");
    return iterate(new Reader(readables.of(this)), options?.preventCancel);
  }

  [kWebStatus]() {
    const { state, disturbed, finished, controller } = readables.of(this);
    return { state, disturbed, closed: finished.promise, fail: (reason) => controller.error(reason) };
  }
}
Object.defineProperty(ReadableStream.prototype, Symbol.asyncIterator, {
  value: ReadableStream.prototype.values,
  writable: true,
  configurable: true,
});
const readables = expose(ReadableStream, (stream) => ({
  locked: Boolean(stream.reader),
  state: stream.state.replace("open", "readable"),
  supportsBYOB: isOfBytes(stream),
}));

function attached(reader) {
  if (!reader.stream) throw stateError("The reader is not attached to a stream");
  return reader;
}

/** The members that both kinds of reader have. */
function exposeReader(Class) {
  const members = {
    get closed() {
      return attempt(() => records.of(this).closed.promise);
    },
    cancel(reason = undefined) {
      return attempt(() => attached(records.of(this)).stream.cancel(reason));
    },
    releaseLock() {
      if (records.of(this).stream) records.of(this).release();
    },
  };
  Object.defineProperties(Class.prototype, Object.getOwnPropertyDescriptors(members));
  const records = expose(Class, ({ stream, requests }) => ({ stream: stream?.face, readRequests: requests.length }));
  return records;
}

class ReadableStreamDefaultReader {
  constructor(stream) {
    defaultReaders.link(new Reader(readables.of(stream, "stream")), this);
  }

  read() {
    return attempt(() => attached(defaultReaders.of(this)).next());
  }
}
const defaultReaders = exposeReader(ReadableStreamDefaultReader);

class ReadableStreamBYOBReader {
  constructor(stream) {
    const record = readables.of(stream, "stream");
    if (!record.reader && !isOfBytes(record))
      throw errors.ERR_INVALID_ARG_VALUE("stream", stream, "must be a byte stream");
    byobReaders.link(new Reader(record, true), this);
  }

  read(view, options = {}) {
    return attempt(() => {
      const reader = byobReaders.of(this);
      errors.validateView(view, "view");
      if (!view.byteLength) throw stateError("View or Viewed ArrayBuffer is zero-length or detached");
      const min = options?.min ?? 1;
      if (!Number.isInteger(min) || min <= 0)
        throw errors.ERR_INVALID_ARG_VALUE("options.min", min, "must be a positive integer");
      if (min > (view.length ?? view.byteLength)) throw errors.ERR_OUT_OF_RANGE("options.min", "<= view.length", min);
      return attached(reader).next(view, min);
    });
  }
}
const byobReaders = exposeReader(ReadableStreamBYOBReader);

exports.readables = readables;
exports.api = {
  ReadableStream,
  ReadableStreamDefaultReader,
  ReadableStreamBYOBReader,
  ReadableStreamDefaultController,
  ReadableByteStreamController,
  ReadableStreamBYOBRequest,
};
