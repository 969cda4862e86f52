// Transform streams: a writable and a readable side, with backpressure carried from one to the other.
"use strict";

const errors = require("host/errors");
const { stateError, readStrategy, readMethods, attempt, expose, resolved } = require("modules/web_streams/common");
const { Readable, startChunks } = require("modules/web_streams/source");
const { readables } = require("modules/web_streams/readable");
const { Writable, writables } = require("modules/web_streams/writable");

class Transform {
  readable = new Readable();
  writable = new Writable();
  demand = Promise.withResolvers(); // while there is backpressure
  ending; // a promise, once either side has begun to end

  constructor(methods, writableLimits, readableLimits) {
    const started = Promise.withResolvers();
    const start = () => started.promise;
    this.methods = methods;
    this.controller = controllers.link({ stream: this });
    this.writable.start(
      { start, write: (chunk) => this.write(chunk), close: () => this.close(), abort: (reason) => this.abort(reason) },
      writableLimits,
    );
    startChunks(
      this.readable,
      { start, pull: () => this.pull(), cancel: (reason) => this.cancel(reason) },
      readableLimits,
    );
    readables.link(this.readable);
    writables.link(this.writable);
    started.resolve(methods.start?.(this.controller));
  }

  unblock() {
    this.demand?.resolve();
    this.demand = undefined;
  }

  pull() {
    this.unblock();
    return (this.pulled = Promise.withResolvers()).promise;
  }

  failWritable(reason) {
    this.methods = {};
    this.writable.error(reason);
    this.unblock();
  }

  error(reason) {
    this.readable.controller.error(reason);
    this.failWritable(reason);
  }

  enqueue(chunk) {
    const { controller } = this.readable;
    if (!controller.isOpen) throw stateError("Unable to enqueue");
    try {
      controller.enqueue(chunk);
    } catch (error) {
      this.failWritable(error);
      throw this.readable.storedError;
    }
    if (this.demand || controller.hasDemand) return;
    this.demand = Promise.withResolvers();
    this.pulled?.resolve();
  }

  write(chunk) {
    const transform = () => {
      if (this.writable.state === "erroring") throw this.writable.storedError;
      return (this.methods.transform?.(chunk, this.controller) ?? attempt(() => this.enqueue(chunk))).catch((error) => {
        this.error(error);
        throw error;
      });
    };
    return this.demand ? this.demand.promise.then(transform) : transform();
  }

  /** Runs the transformer's last method, once. `other` is the side that has yet to hear of the end. */
  end(name, argument, other, onDone, onError) {
    if (this.ending) return this.ending;
    const outcome = Promise.withResolvers();
    const method = this.methods[name];
    this.ending = outcome.promise;
    this.methods = {};
    const succeed = () => (other.state === "errored" ? outcome.reject(other.storedError) : outcome.resolve(onDone()));
    const fail = (error) => outcome.reject((onError(error), error));
    (method?.(argument) ?? resolved).then(succeed, fail);
    return this.ending;
  }

  close() {
    const { controller } = this.readable;
    return this.end(
      "flush",
      this.controller,
      this.readable,
      () => controller.close(),
      (error) => controller.error(error),
    );
  }

  abort(reason) {
    const fail = (error) => this.readable.controller.error(error);
    return this.end("cancel", reason, this.readable, () => fail(reason), fail);
  }

  cancel(reason) {
    const fail = (error) => this.failWritable(error);
    return this.end("cancel", reason, this.writable, () => fail(reason), fail);
  }
}

class TransformStream {
  constructor(transformer = {}, writableStrategy = {}, readableStrategy = {}) {
    const methods = readMethods(transformer, "transformer", ["cancel", "flush", "start", "transform"]);
    if (transformer.readableType !== undefined || transformer.writableType !== undefined) {
      throw errors.coded(
        RangeError,
        "ERR_INVALID_ARG_VALUE",
        "A transformer must have no readableType or writableType",
      );
    }
    transforms.link(new Transform(methods, readStrategy(writableStrategy, 1), readStrategy(readableStrategy, 0)), this);
  }

  get readable() {
    return transforms.of(this).readable.face;
  }

  get writable() {
    return transforms.of(this).writable.face;
  }
}
const transforms = expose(TransformStream, ({ readable, writable, demand }) => ({
  readable: readable.face,
  writable: writable.face,
  backpressure: Boolean(demand),
}));

class TransformStreamDefaultController {
  constructor() {
    throw errors.ERR_ILLEGAL_CONSTRUCTOR();
  }

  get desiredSize() {
    return controllers.of(this).stream.readable.controller.desiredSize;
  }

  enqueue(chunk = undefined) {
    controllers.of(this).stream.enqueue(chunk);
  }

  error(reason = undefined) {
    controllers.of(this).stream.error(reason);
  }

  terminate() {
    const { stream } = controllers.of(this);
    stream.readable.controller.close();
    stream.failWritable(stateError("TransformStream has been terminated"));
  }
}
const controllers = expose(TransformStreamDefaultController);

exports.api = { TransformStream, TransformStreamDefaultController };
/** Returns a TransformStream whose two sides are streams that were transferred. */
exports.linkPair = (readable, writable) =>
  transforms.link({ readable: { face: readable }, writable: { face: writable } });
