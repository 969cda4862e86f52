// The records of readable streams: the stream, its reader, and the controller of any chunks.
// A read request has chunk(value), close(value) and error(reason).
"use strict";

const errors = require("host/errors");
const { noop } = require("host/tools");
const { stateError, Signal, Queue, expose, resolved } = require("modules/web_streams/common");

class Readable {
  state = "open";
  storedError;
  disturbed = false;
  reader;
  controller;
  finished = new Signal();

  /** How many reads wait, of the given kind of reader. */
  waiting(isByob = false) {
    return this.reader?.isByob === isByob ? this.reader.requests.length : 0;
  }

  close() {
    this.state = "closed";
    this.finished.resolve();
    this.reader?.closed.resolve();
    if (this.reader && !this.reader.isByob) this.reader.endRequests("close");
  }

  error(reason) {
    this.state = "errored";
    this.storedError = reason;
    this.finished.reject(reason);
    this.reader?.closed.reject(reason);
    this.reader?.endRequests("error", reason);
  }

  cancel(reason) {
    this.disturbed = true;
    if (this.state !== "open") return this.state === "closed" ? Promise.resolve() : Promise.reject(this.storedError);
    this.close();
    this.reader?.endRequests("close");
    return this.controller.cancel(reason).then(noop);
  }
}

class Reader {
  requests = [];
  closed = new Signal();

  constructor(stream, isByob = false) {
    if (stream.reader) throw stateError("ReadableStream is locked");
    this.stream = stream;
    this.isByob = isByob;
    stream.reader = this;
    if (stream.state === "closed") this.closed.resolve();
    if (stream.state === "errored") this.closed.reject(stream.storedError);
  }

  endRequests(how, reason) {
    for (const request of this.requests.splice(0)) request[how](reason);
  }

  read(request, view, min) {
    const { stream } = this;
    stream.disturbed = true;
    if (stream.state === "errored") request.error(stream.storedError);
    else if (view) stream.controller.pullInto(view, min, request);
    else if (stream.state === "closed") request.close();
    else stream.controller.pull(request);
  }

  /** A promise of an iterator result. */
  next(view, min) {
    return new Promise((resolve, error) => {
      this.read(
        { chunk: (value) => resolve({ value, done: false }), close: (value) => resolve({ value, done: true }), error },
        view,
        min,
      );
    });
  }

  release() {
    this.closed = this.closed.failed(stateError("Reader released"));
    this.stream.controller.release();
    this.stream.reader = undefined;
    this.stream = undefined;
    if (this.requests.length) this.endRequests("error", stateError("Releasing reader"));
  }
}

/** What both kinds of controller do: call `pull` when there is demand, and one call at a time. */
class Controller {
  queue = new Queue();
  isStarted = false;
  isPulling = false;
  pullsAgain = false;
  isClosing = false;

  constructor(stream, methods, { highWaterMark, size }) {
    Object.assign(this, { stream, methods, highWaterMark, size });
    stream.controller = this;
  }

  start() {
    const begin = () => {
      this.isStarted = true;
      this.pullIfNeeded();
    };
    const result = this.methods.start?.(this.face);
    new Promise((resolve) => resolve(result)).then(begin, (reason) => this.error(reason));
  }

  get isOpen() {
    return !this.isClosing && this.stream.state === "open";
  }

  get desiredSize() {
    return this.stream.state === "open"
      ? this.highWaterMark - this.queue.size
      : this.stream.state === "closed"
        ? 0
        : null;
  }

  get hasDemand() {
    return this.isOpen && this.isStarted && (this.stream.reader?.requests.length > 0 || this.desiredSize > 0);
  }

  pullIfNeeded() {
    if (!this.hasDemand) return;
    this.pullsAgain = this.isPulling;
    if (this.isPulling) return;
    this.isPulling = true;
    const afterPull = () => {
      this.isPulling = false;
      if (!this.pullsAgain) return;
      this.pullsAgain = false;
      this.pullIfNeeded();
    };
    (this.methods.pull?.(this.face) ?? resolved).then(afterPull, (reason) => this.error(reason));
  }

  /** After a chunk has left the queue. */
  drained() {
    if (this.isClosing && this.queue.isEmpty) this.finish();
    else this.pullIfNeeded();
  }

  finish() {
    this.methods = {};
    this.stream.close();
  }

  /** Forgets what is queued, and gives the methods, which are not called again. */
  discard() {
    const { methods } = this;
    this.queue.clear();
    this.methods = {};
    return methods;
  }

  error(reason) {
    if (this.stream.state !== "open") return;
    this.discard();
    this.stream.error(reason);
  }

  cancel(reason) {
    return this.discard().cancel?.(reason) ?? resolved;
  }

  release() {}

  close() {
    if (!this.isOpen) return;
    this.isClosing = true;
    if (this.queue.isEmpty) this.finish();
  }

  enqueue(chunk) {
    if (!this.isOpen) return;
    if (this.stream.waiting()) {
      this.stream.reader.requests.shift().chunk(chunk);
    } else {
      try {
        const { size } = this;
        this.queue.push(chunk, size ? size(chunk) : 1);
      } catch (error) {
        this.error(error);
        throw error;
      }
    }
    this.pullIfNeeded();
  }

  pull(request) {
    if (this.queue.isEmpty) {
      this.stream.reader.requests.push(request);
      this.pullIfNeeded();
      return;
    }
    const chunk = this.queue.shift();
    this.drained();
    request.chunk(chunk);
  }
}

function requireOpen(controller) {
  if (!controller.isOpen) throw stateError("Controller is already closed");
  return controller;
}

class ReadableStreamDefaultController {
  constructor() {
    throw errors.ERR_ILLEGAL_CONSTRUCTOR();
  }

  get desiredSize() {
    return controllers.of(this).desiredSize;
  }

  close() {
    requireOpen(controllers.of(this)).close();
  }

  enqueue(chunk = undefined) {
    requireOpen(controllers.of(this)).enqueue(chunk);
  }

  error(reason = undefined) {
    controllers.of(this).error(reason);
  }
}
const controllers = expose(ReadableStreamDefaultController);

function startChunks(stream, methods, strategy = { highWaterMark: 1 }) {
  controllers.link(new Controller(stream, methods, strategy));
  stream.controller.start();
  return stream;
}

Object.assign(exports, { Readable, Reader, Controller, ReadableStreamDefaultController, requireOpen, startChunks });
