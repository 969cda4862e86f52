// Writable streams. One record is both the stream and its controller.
"use strict";

const errors = require("host/errors");
const { kWebStatus } = require("modules/stream/status");
const {
  stateError,
  Signal,
  Queue,
  readStrategy,
  readMethods,
  attempt,
  expose,
  resolved,
} = require("modules/web_streams/common");

const CLOSE = Symbol("close");

class Writable {
  state = "open"; // or "erroring", "errored", "closed"
  storedError;
  writer;
  queue = new Queue();
  writes = [];
  closeRequest;
  abortRequest;
  inFlight; // the request that the sink is working on
  isStarted = false;
  hasBackpressure = false;
  finished = new Signal();
  #aborter;

  start(methods, { highWaterMark, size }) {
    Object.assign(this, { methods, highWaterMark, size, controller: controllers.link({ stream: this }) });
    this.updateBackpressure();
    const result = methods.start?.(this.controller);
    const begin = (then) => (reason) => {
      this.isStarted = true;
      then.call(this, reason);
    };
    new Promise((resolve) => resolve(result)).then(begin(this.advance), begin(this.dealWithRejection));
    return this;
  }

  get aborter() {
    return (this.#aborter ??= new (require("modules/abort/abort").AbortController)());
  }

  get isClosing() {
    return this.closeRequest !== undefined;
  }

  get hasEnded() {
    return this.state === "closed" || this.state === "errored";
  }

  get desiredSize() {
    return this.state === "open" ? this.highWaterMark - this.queue.size : this.state === "closed" ? 0 : null;
  }

  updateBackpressure() {
    if (this.isClosing || this.state !== "open" || this.hasBackpressure === this.desiredSize <= 0) return;
    this.hasBackpressure = !this.hasBackpressure;
    if (this.writer && this.hasBackpressure) this.writer.ready = new Signal();
    else this.writer?.ready.resolve();
  }

  abort(reason) {
    if (!this.hasEnded) this.aborter.abort(reason);
    if (this.hasEnded) return resolved;
    if (this.abortRequest) return this.abortRequest.promise;
    const wasErroring = this.state === "erroring";
    const request = (this.abortRequest = { ...Promise.withResolvers(), reason, wasErroring });
    if (!wasErroring) this.startErroring(reason);
    return request.promise;
  }

  close() {
    if (this.hasEnded || this.isClosing) return Promise.reject(stateError("WritableStream is closed"));
    const { promise } = (this.closeRequest = Promise.withResolvers());
    if (this.hasBackpressure && this.state === "open") this.writer?.ready.resolve();
    this.queue.push(CLOSE, 0);
    this.advance();
    return promise;
  }

  error(reason) {
    if (this.state !== "open") return;
    this.methods = {};
    this.startErroring(reason);
  }

  dealWithRejection(reason) {
    if (this.state === "open") this.startErroring(reason);
    else this.finishErroring();
  }

  startErroring(reason) {
    this.state = "erroring";
    this.storedError = reason;
    if (this.writer) this.writer.ready = this.writer.ready.failed(reason);
    if (!this.inFlight && this.isStarted) this.finishErroring();
  }

  finishErroring() {
    const { abortRequest, storedError, methods } = this;
    this.state = "errored";
    this.abortRequest = undefined;
    this.methods = {};
    this.queue.clear();
    for (const write of this.writes.splice(0)) write.reject(storedError);
    const rejectRest = () => {
      this.closeRequest?.reject(storedError);
      this.closeRequest = undefined;
      this.finished.reject(storedError);
      this.writer?.closed.reject(storedError);
    };
    if (!abortRequest || abortRequest.wasErroring) {
      abortRequest?.reject(storedError);
      rejectRest();
      return;
    }
    const settle = (how) => (reason) => {
      abortRequest[how](how === "reject" ? reason : undefined);
      rejectRest();
    };
    (methods.abort?.(abortRequest.reason) ?? resolved).then(settle("resolve"), settle("reject"));
  }

  advance() {
    if (!this.isStarted || this.inFlight) return;
    if (this.state === "erroring") this.finishErroring();
    else if (this.queue.items[0]?.value === CLOSE) this.closeSink();
    else if (!this.queue.isEmpty) this.writeToSink(this.queue.items[0].value);
  }

  failInFlight(reason) {
    const wasClosing = this.inFlight === this.closeRequest;
    this.inFlight.reject(reason);
    this.inFlight = undefined;
    if (this.state === "open") this.methods = {};
    if (wasClosing) {
      this.abortRequest?.reject(reason);
      this.abortRequest = this.closeRequest = undefined;
    }
    this.dealWithRejection(reason);
  }

  writeToSink(chunk) {
    this.inFlight = this.writes.shift();
    const afterWrite = () => {
      this.inFlight.resolve();
      this.inFlight = undefined;
      this.queue.shift();
      this.updateBackpressure();
      this.advance();
    };
    (this.methods.write?.(chunk, this.controller) ?? resolved).then(afterWrite, (reason) => this.failInFlight(reason));
  }

  closeSink() {
    const { close } = this.methods;
    this.inFlight = this.closeRequest;
    this.queue.shift();
    this.methods = {};
    const afterClose = () => {
      this.inFlight.resolve();
      this.abortRequest?.resolve();
      this.inFlight = this.closeRequest = this.abortRequest = this.storedError = undefined;
      this.state = "closed";
      this.finished.resolve();
      this.writer?.closed.resolve();
    };
    (close?.() ?? resolved).then(afterClose, (reason) => this.failInFlight(reason));
  }
}

class Writer {
  ready = new Signal();
  closed = new Signal();

  constructor(stream) {
    if (stream.writer) throw stateError("WritableStream is locked");
    this.stream = stream;
    stream.writer = this;
    if (stream.state.startsWith("error")) this.ready.reject(stream.storedError);
    else if (stream.state === "closed" || stream.isClosing || !stream.hasBackpressure) this.ready.resolve();
    if (stream.state === "closed") this.closed.resolve();
    if (stream.state === "errored") this.closed.reject(stream.storedError);
  }

  write(chunk) {
    const { stream } = this;
    const measure = stream.state === "open" && !stream.isClosing && stream.size;
    let size = 1;
    try {
      if (measure) size = measure(chunk);
    } catch (error) {
      stream.error(error);
    }
    if (stream !== this.stream) return Promise.reject(stateError("Mismatched WritableStreams"));
    if (stream.state !== "errored" && (stream.isClosing || stream.state === "closed"))
      return Promise.reject(stateError("WritableStream is closed"));
    if (stream.state !== "open") return Promise.reject(stream.storedError);
    const request = Promise.withResolvers();
    stream.writes.push(request);
    try {
      stream.queue.push(chunk, size);
    } catch (error) {
      stream.error(error);
      return request.promise;
    }
    stream.updateBackpressure();
    stream.advance();
    return request.promise;
  }

  release() {
    const error = stateError("Writer has been released");
    this.ready = this.ready.failed(error);
    this.closed = this.closed.failed(error);
    this.stream.writer = undefined;
    this.stream = undefined;
  }
}

function unlocked(face) {
  if (writables.of(face).writer) throw stateError("WritableStream is locked");
  return writables.of(face);
}

class WritableStream {
  constructor(sink = {}, strategy = {}) {
    const limits = readStrategy(strategy, 1);
    const methods = readMethods(sink, "sink", ["abort", "close", "start", "write"]);
    if (sink.type !== undefined) throw errors.coded(RangeError, "ERR_INVALID_ARG_VALUE", "A sink must have no type");
    const stream = new Writable();
    writables.link(stream, this);
    stream.start(methods, limits);
  }

  get locked() {
    return writables.of(this).writer !== undefined;
  }

  abort(reason = undefined) {
    return attempt(() => unlocked(this).abort(reason));
  }

  close() {
    return attempt(() => unlocked(this).close());
  }

  getWriter() {
    writables.of(this);
    return new WritableStreamDefaultWriter(this);
  }

  [kWebStatus]() {
    const stream = writables.of(this);
    return {
      state: stream.state.replace("ing", "ed"),
      closed: stream.finished.promise,
      fail: (reason) => stream.error(reason),
    };
  }
}
const writables = expose(WritableStream, ({ writer, state }) => ({
  locked: Boolean(writer),
  state: state.replace("open", "writable"),
}));

function bound(face) {
  if (!writers.of(face).stream) throw stateError("Writer is not bound to a WritableStream");
  return writers.of(face);
}

class WritableStreamDefaultWriter {
  constructor(stream) {
    writers.link(new Writer(writables.of(stream, "stream")), this);
  }

  get closed() {
    return attempt(() => writers.of(this).closed.promise);
  }

  get ready() {
    return attempt(() => writers.of(this).ready.promise);
  }

  get desiredSize() {
    return bound(this).stream.desiredSize;
  }

  abort(reason = undefined) {
    return attempt(() => bound(this).stream.abort(reason));
  }

  close() {
    return attempt(() => bound(this).stream.close());
  }

  write(chunk = undefined) {
    return attempt(() => bound(this).write(chunk));
  }

  releaseLock() {
    if (writers.of(this).stream) writers.of(this).release();
  }
}
const writers = expose(WritableStreamDefaultWriter);

class WritableStreamDefaultController {
  constructor() {
    throw errors.ERR_ILLEGAL_CONSTRUCTOR();
  }

  get signal() {
    return controllers.of(this).stream.aborter.signal;
  }

  error(reason = undefined) {
    controllers.of(this).stream.error(reason);
  }
}
const controllers = expose(WritableStreamDefaultController);

Object.assign(exports, { Writable, Writer, writables });
exports.api = { WritableStream, WritableStreamDefaultWriter, WritableStreamDefaultController };
