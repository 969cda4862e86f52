// Streams with both sides: Duplex, Transform and PassThrough.
"use strict";

const errors = require("host/errors");
const lifecycle = require("modules/stream/lifecycle");
const { Stream } = require("modules/stream/legacy");
const { Readable, setUpReadable, startReading } = require("modules/stream/readable");
const { setUpWritable, startWriting, writableMembers } = require("modules/stream/writable");
const { extend, nextTick } = require("host/tools");

const kHeldCallback = Symbol("heldCallback");

function startBoth(stream) {
  startReading(stream);
  startWriting(stream);
}

function Duplex(options) {
  if (!(this instanceof Duplex)) return new Duplex(options);
  Stream.call(this, options);
  setUpReadable(this, options, true);
  setUpWritable(this, options, true);
  this.allowHalfOpen = options?.allowHalfOpen !== false;
  if (options?.readable === false)
    Object.assign(this._readableState, { readable: false, ended: true, endEmitted: true });
  if (options?.writable === false)
    Object.assign(this._writableState, { writable: false, ending: true, ended: true, finished: true });
  lifecycle.begin(this, options, startBoth);
}
extend(Duplex, Readable, writableMembers);

Object.assign(Duplex, {
  from: (source) => require("modules/stream/compose").toDuplex(source, "body"),
  fromWeb: (pair, options) => require("modules/stream/web_adapters").duplexFromWeb(pair, options),
  toWeb: (stream, options) => require("modules/stream/web_adapters").duplexToWeb(stream, options),
});

function flush(callback) {
  const done = (error, chunk) => {
    if (error) return callback ? callback(error) : this.destroy(error);
    if (chunk !== undefined && chunk !== null) this.push(chunk);
    this.push(null);
    return callback?.();
  };
  if (typeof this._flush === "function" && !this.destroyed) this._flush(done);
  else done();
}

/** A subclass that has its own _final is still flushed after it. */
function flushAfterFinal() {
  if (this._final !== flush) flush.call(this);
}

function Transform(options) {
  if (!(this instanceof Transform)) return new Transform(options);
  // With no room on the readable side, the writable side must not hold a chunk in its place.
  if (options?.readableHighWaterMark === 0 || options?.highWaterMark === 0) {
    options = {
      ...options,
      highWaterMark: null,
      readableHighWaterMark: 0,
      writableHighWaterMark: options.writableHighWaterMark || 0,
    };
  }
  Duplex.call(this, options);
  this._readableState.sync = false;
  this[kHeldCallback] = null;
  if (typeof options?.transform === "function") this._transform = options.transform;
  if (typeof options?.flush === "function") this._flush = options.flush;
  this.on("prefinish", flushAfterFinal);
}

extend(Transform, Duplex, {
  _final: flush,

  _transform() {
    throw errors.ERR_METHOD_NOT_IMPLEMENTED("_transform()");
  },

  _write(chunk, encoding, callback) {
    const readable = this._readableState;
    const before = readable.length;
    this._transform(chunk, encoding, (error, result) => {
      if (error) return callback(error);
      if (result !== undefined && result !== null) this.push(result);
      if (readable.ended) nextTick(callback);
      else if (this._writableState.ended || readable.length === before || readable.length < readable.highWaterMark)
        callback();
      else this[kHeldCallback] = callback;
      return undefined;
    });
  },

  _read() {
    const callback = this[kHeldCallback];
    this[kHeldCallback] = null;
    callback?.();
  },
});

function PassThrough(options) {
  if (!(this instanceof PassThrough)) return new PassThrough(options);
  Transform.call(this, options);
}

extend(PassThrough, Transform, {
  _transform(chunk, encoding, callback) {
    callback(null, chunk);
  },
});

/** Two duplexes, each of which reads what the other is given. */
function duplexPair(options) {
  const held = [null, null];
  const sides = [0, 1].map(
    (own) =>
      new Duplex({
        ...options,
        read() {
          const callback = held[own];
          held[own] = null;
          callback?.();
        },
        write(chunk, encoding, callback) {
          if (chunk.length === 0) return nextTick(callback);
          held[1 - own] = callback;
          return sides[1 - own].push(chunk);
        },
        final(callback) {
          sides[1 - own].once("end", callback).push(null);
        },
      }),
  );
  return sides;
}

Object.assign(exports, { Duplex, Transform, PassThrough, duplexPair });
