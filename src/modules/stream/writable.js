// Writable streams. The names in the state are Node's, because packages read and set them.
"use strict";

const { Buffer } = require("buffer");
const errors = require("host/errors");
const lifecycle = require("modules/stream/lifecycle");
const { Stream } = require("modules/stream/legacy");
const { nextTick, extend, mixin, noop } = require("host/tools");

const { fail } = lifecycle;

function WritableState(options, stream, isDuplex) {
  this.objectMode = Boolean(options?.objectMode || (isDuplex && options?.writableObjectMode));
  this.highWaterMark = lifecycle.highWaterMarkOf(
    options,
    isDuplex ? "writableHighWaterMark" : undefined,
    this.objectMode,
  );
  this.decodeStrings = options?.decodeStrings !== false;
  this.defaultEncoding = lifecycle.encodingOf(options);
  this.buffered = [];
  this.length = 0;
  this.corked = 0;
  this.writing = false;
  this.sync = true; // inside _write: its callback must not run the caller's at once
  this.bufferProcessing = false;
  this.needDrain = false;
  this.onwrite = (error) => onWritten(stream, this, error);
  this.writecb = null;
  this.writelen = 0;
  this.pendingcb = 0; // callbacks that must run before "finish"
  this.batch = null; // writes that completed at once and share a callback, waiting for one tick together
  this.ending = false;
  this.ended = false;
  this.finalCalled = false;
  this.prefinished = false;
  this.finished = false;
  this.endCallbacks = null;
  this.constructed = true;
  this.destroyed = false;
  this.closed = false;
  this.closeEmitted = false;
  this.errored = null;
  this.errorEmitted = false;
  this.emitClose = options?.emitClose !== false;
  this.autoDestroy = options?.autoDestroy !== false;
}

mixin(WritableState.prototype, {
  getBuffer() {
    return this.buffered.slice();
  },

  get bufferedRequestCount() {
    return this.buffered.length;
  },
});

function setUpWritable(stream, options, isDuplex) {
  stream._writableState = new WritableState(options, stream, isDuplex);
  if (typeof options?.write === "function") stream._write = options.write;
  if (typeof options?.writev === "function") stream._writev = options.writev;
  if (typeof options?.final === "function") stream._final = options.final;
}

function startWriting(stream) {
  const state = stream._writableState;
  if (!state.writing) writeBuffered(stream, state);
  tryFinish(stream, state, false);
}

function Writable(options) {
  if (!(this instanceof Writable)) return new Writable(options);
  Stream.call(this, options);
  setUpWritable(this, options, false);
  lifecycle.begin(this, options, startWriting);
}

// A duplex inherits from Readable, and still counts as an instance of this class.
Object.defineProperty(Writable, Symbol.hasInstance, {
  value(value) {
    return (
      Function.prototype[Symbol.hasInstance].call(this, value) ||
      (this === Writable && value?._writableState instanceof WritableState)
    );
  },
});

const sizeOf = (state, chunk) => (state.objectMode ? 1 : chunk.length);

/** `encoding` is null when `chunk` is a list for _writev. */
function callWrite(stream, state, chunk, encoding, size, callback) {
  state.writelen = size;
  state.writecb = callback;
  state.writing = state.sync = true;
  if (state.destroyed) state.onwrite(errors.ERR_STREAM_DESTROYED("write"));
  else if (encoding === null) stream._writev(chunk, state.onwrite);
  else stream._write(chunk, encoding, state.onwrite);
  state.sync = false;
}

/** Returns whether to go on writing, or the error for a stream that is over. */
function write(stream, state, chunk, encoding, callback) {
  if (chunk === null) throw errors.ERR_STREAM_NULL_VALUES();
  if (state.objectMode) {
    encoding ??= undefined;
  } else {
    if (!encoding) encoding = state.defaultEncoding;
    else if (encoding !== "buffer" && !Buffer.isEncoding(encoding)) throw errors.ERR_UNKNOWN_ENCODING(encoding);
    if (typeof chunk === "string") {
      if (state.decodeStrings) chunk = Buffer.from(chunk, encoding);
    } else if (!(chunk instanceof Buffer)) {
      if (!ArrayBuffer.isView(chunk))
        throw errors.ERR_INVALID_ARG_TYPE("chunk", ["string", "Buffer", "TypedArray", "DataView"], chunk);
      chunk = native("bytes").view(chunk);
    }
    if (typeof chunk !== "string") encoding = "buffer";
  }
  if (state.ending || state.destroyed) {
    const error = state.ending ? errors.ERR_STREAM_WRITE_AFTER_END() : errors.ERR_STREAM_DESTROYED("write");
    nextTick(callback, error);
    fail(stream, error, true);
    return error;
  }
  const size = sizeOf(state, chunk);
  state.pendingcb++;
  state.length += size;
  if (state.writing || state.corked || state.errored || !state.constructed)
    state.buffered.push({ chunk, encoding, callback });
  else callWrite(stream, state, chunk, encoding, size, callback);
  const hasRoom = state.length < state.highWaterMark || state.length === 0;
  if (!hasRoom) state.needDrain = true;
  return hasRoom && !state.errored && !state.destroyed;
}

function onWritten(stream, state, error) {
  const callback = state.writecb;
  if (callback === null) {
    fail(stream, errors.ERR_MULTIPLE_CALLBACK());
    return;
  }
  const isSync = state.sync;
  state.writing = false;
  state.writecb = null;
  state.length -= state.writelen;
  state.writelen = 0;
  if (error) {
    state.errored ||= error;
    if (stream._readableState) stream._readableState.errored ||= error;
    if (isSync) nextTick(onWriteFailed, stream, state, error, callback);
    else onWriteFailed(stream, state, error, callback);
    return;
  }
  if (state.buffered.length) writeBuffered(stream, state);
  if (!isSync) {
    completeWrites(stream, state, callback, 1);
  } else if (state.batch?.callback === callback) {
    state.batch.count++;
  } else if (callback !== noop || state.destroyed || (state.needDrain && state.length === 0)) {
    nextTick(completeBatch, stream, state, (state.batch = { callback, count: 1 }));
  } else {
    state.pendingcb--;
    if (state.ending) tryFinish(stream, state, true);
  }
}

function onWriteFailed(stream, state, error, callback) {
  state.pendingcb--;
  callback(error);
  failWaiting(state);
  fail(stream, error);
}

function completeBatch(stream, state, batch) {
  state.batch = null;
  completeWrites(stream, state, batch.callback, batch.count);
}

function completeWrites(stream, state, callback, count) {
  if (state.needDrain && state.length === 0 && !state.ending && !state.destroyed) {
    state.needDrain = false;
    stream.emit("drain");
  }
  for (; count > 0; count--) {
    state.pendingcb--;
    callback(null);
  }
  if (state.destroyed) failWaiting(state);
  if (state.ending) tryFinish(stream, state, true);
}

function runEndCallbacks(state, outcome) {
  const callbacks = state.endCallbacks ?? [];
  state.endCallbacks = null;
  for (const callback of callbacks) callback(outcome());
}

function failWaiting(state) {
  if (state.writing) return;
  for (const { chunk, callback } of state.buffered.splice(0)) {
    state.length -= sizeOf(state, chunk);
    callback(state.errored ?? errors.ERR_STREAM_DESTROYED("write"));
  }
  runEndCallbacks(state, () => state.errored ?? errors.ERR_STREAM_DESTROYED("end"));
}

function writeBuffered(stream, state) {
  if (state.corked || state.bufferProcessing || state.destroyed || !state.constructed || state.buffered.length === 0)
    return;
  state.bufferProcessing = true;
  if (state.buffered.length > 1 && stream._writev) {
    const entries = state.buffered;
    const callbacks = entries.map((entry) => entry.callback).filter((callback) => callback !== noop);
    state.buffered = [];
    state.pendingcb -= entries.length - 1;
    entries.allBuffers = entries.every((entry) => entry.encoding === "buffer");
    callWrite(
      stream,
      state,
      entries,
      null,
      state.length,
      callbacks.length ? (error) => callbacks.forEach((callback) => callback(error)) : noop,
    );
  } else {
    do {
      const { chunk, encoding, callback } = state.buffered.shift();
      callWrite(stream, state, chunk, encoding, sizeOf(state, chunk), callback);
    } while (state.buffered.length && !state.writing);
  }
  state.bufferProcessing = false;
}

function canFinish(state) {
  if (!state.ending || state.finished || state.writing || state.length || state.buffered.length) return false;
  return state.constructed && !state.destroyed && !state.errored && !state.errorEmitted && !state.closeEmitted;
}

function callFinal(stream, state) {
  let isDone = false;
  function done(error) {
    if (isDone) {
      fail(stream, error ?? errors.ERR_MULTIPLE_CALLBACK());
      return;
    }
    isDone = true;
    state.pendingcb--;
    if (error) {
      runEndCallbacks(state, () => error);
      fail(stream, error, state.sync);
    } else if (canFinish(state)) {
      state.prefinished = true;
      stream.emit("prefinish");
      state.pendingcb++;
      nextTick(finish, stream, state);
    }
  }
  state.finalCalled = state.sync = true;
  state.pendingcb++;
  try {
    stream._final(done);
  } catch (error) {
    done(error);
  }
  state.sync = false;
}

function tryFinish(stream, state, mustWait) {
  if (!canFinish(state)) return;
  if (!state.prefinished && !state.finalCalled) {
    if (typeof stream._final === "function") {
      callFinal(stream, state);
    } else {
      state.prefinished = true;
      stream.emit("prefinish");
    }
  }
  if (state.pendingcb !== 0 || !(mustWait || canFinish(state))) return;
  state.pendingcb++;
  if (mustWait) nextTick(() => (canFinish(state) ? finish(stream, state) : state.pendingcb--));
  else finish(stream, state);
}

function finish(stream, state) {
  state.pendingcb--;
  state.finished = true;
  runEndCallbacks(state, () => null);
  stream.emit("finish");
  const readable = stream._readableState;
  if (
    state.autoDestroy &&
    (!readable || (readable.autoDestroy && (readable.endEmitted || readable.readable === false)))
  )
    stream.destroy();
}

const writableMembers = {
  _writev: null,

  _write(chunk, encoding, callback) {
    if (!this._writev) throw errors.ERR_METHOD_NOT_IMPLEMENTED("_write()");
    this._writev([{ chunk, encoding }], callback);
  },

  write(chunk, encoding, callback) {
    if (typeof encoding === "function") return write(this, this._writableState, chunk, undefined, encoding) === true;
    return write(this, this._writableState, chunk, encoding, typeof callback === "function" ? callback : noop) === true;
  },

  end(chunk, encoding, callback) {
    const state = this._writableState;
    if (typeof chunk === "function") [chunk, encoding, callback] = [null, null, chunk];
    else if (typeof encoding === "function") [encoding, callback] = [null, encoding];
    const written = chunk === null || chunk === undefined || write(this, state, chunk, encoding, noop);
    let error = typeof written === "boolean" ? null : written;
    if (state.corked) {
      state.corked = 1;
      this.uncork();
    }
    if (!error && !state.errored && !state.ending) {
      state.ending = true;
      tryFinish(this, state, true);
      state.ended = true;
    } else if (!error && typeof callback === "function") {
      if (state.finished) error = errors.ERR_STREAM_ALREADY_FINISHED("end");
      else if (state.destroyed) error = errors.ERR_STREAM_DESTROYED("end");
    }
    if (typeof callback !== "function") return this;
    if (error || state.errored || state.finished) nextTick(callback, error ?? state.errored);
    else (state.endCallbacks ??= []).push(callback);
    if (state.destroyed && state.endCallbacks) nextTick(failWaiting, state);
    return this;
  },

  cork() {
    this._writableState.corked++;
  },

  uncork() {
    const state = this._writableState;
    if (!state.corked) return;
    state.corked--;
    if (!state.writing) writeBuffered(this, state);
  },

  setDefaultEncoding(encoding) {
    if (!Buffer.isEncoding(encoding)) throw errors.ERR_UNKNOWN_ENCODING(encoding);
    this._writableState.defaultEncoding = encoding.toLowerCase();
    return this;
  },

  destroy(error, callback) {
    const state = this._writableState;
    if (!state.destroyed && (state.buffered.length || state.endCallbacks)) nextTick(failWaiting, state);
    return lifecycle.destroy.call(this, error, callback);
  },

  get writable() {
    const state = this._writableState;
    return (
      Boolean(state) && state.writable !== false && !state.destroyed && !state.errored && !state.ending && !state.ended
    );
  },

  set writable(isWritable) {
    if (this._writableState) this._writableState.writable = Boolean(isWritable);
  },

  get writableFinished() {
    return this._writableState?.finished ?? false;
  },

  get writableObjectMode() {
    return this._writableState?.objectMode ?? false;
  },

  get writableBuffer() {
    return this._writableState?.getBuffer();
  },

  get writableEnded() {
    return this._writableState?.ending ?? false;
  },

  get writableNeedDrain() {
    const state = this._writableState;
    return Boolean(state) && state.needDrain && !state.destroyed && !state.ending;
  },

  get writableHighWaterMark() {
    return this._writableState?.highWaterMark;
  },

  get writableCorked() {
    return this._writableState?.corked ?? 0;
  },

  get writableLength() {
    return this._writableState?.length;
  },

  get writableAborted() {
    const state = this._writableState;
    return state.writable !== false && Boolean(state.destroyed || state.errored) && !state.finished;
  },
};

extend(Writable, Stream, lifecycle.sharedMembers);
mixin(Writable.prototype, writableMembers);
Writable.prototype.pipe = function pipe() {
  fail(this, errors.ERR_STREAM_CANNOT_PIPE());
};

Object.assign(Writable, {
  WritableState,
  fromWeb: (stream, options) => require("modules/stream/web_adapters").writableFromWeb(stream, options),
  toWeb: (stream) => require("modules/stream/web_adapters").writableToWeb(stream),
});

Object.assign(exports, { Writable, setUpWritable, startWriting, writableMembers });
