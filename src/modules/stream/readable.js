// Readable streams. The names in the state are Node's, because packages read and set them.
"use strict";

const EventEmitter = require("events");
const { Buffer } = require("buffer");
const errors = require("host/errors");
const lifecycle = require("modules/stream/lifecycle");
const { Stream } = require("modules/stream/legacy");
const { nextTick, extend, mixin } = require("host/tools");

const { fail } = lifecycle;
const { addListener, removeListener, removeAllListeners } = EventEmitter.prototype;
const newDecoder = (encoding) => new (require("string_decoder").StringDecoder)(encoding);
const piping = () => require("modules/stream/pipe");
const MAX_MARK = 2 ** 30;

function ReadableState(options, stream, isDuplex) {
  this.objectMode = Boolean(options?.objectMode || (isDuplex && options?.readableObjectMode));
  this.highWaterMark = lifecycle.highWaterMarkOf(
    options,
    isDuplex ? "readableHighWaterMark" : undefined,
    this.objectMode,
  );
  this.buffer = [];
  this.length = 0;
  this.pipes = [];
  this.flowing = null;
  this.paused = null;
  this.ended = false;
  this.endEmitted = false;
  this.reading = false;
  this.sync = true; // inside _read, or before the first: a push must not emit at once
  this.needReadable = false;
  this.emittedReadable = false;
  this.readableListening = false;
  this.resumeScheduled = false;
  this.readingMore = false;
  this.dataEmitted = false;
  this.awaitDrainWriters = null; // the one target, or with `multiAwaitDrain` a Set of them
  this.multiAwaitDrain = false;
  this.constructed = true;
  this.destroyed = false;
  this.closed = false;
  this.closeEmitted = false;
  this.errored = null;
  this.errorEmitted = false;
  this.emitClose = options?.emitClose !== false;
  this.autoDestroy = options?.autoDestroy !== false;
  this.defaultEncoding = lifecycle.encodingOf(options);
  this.decoder = options?.encoding ? newDecoder(options.encoding) : null;
  this.encoding = options?.encoding || null;
}

function setUpReadable(stream, options, isDuplex) {
  stream._readableState = new ReadableState(options, stream, isDuplex);
  if (typeof options?.read === "function") stream._read = options.read;
}

function startReading(stream) {
  if (stream._readableState.needReadable) readAhead(stream, stream._readableState);
}

function Readable(options) {
  if (!(this instanceof Readable)) return new Readable(options);
  Stream.call(this, options);
  setUpReadable(this, options, false);
  lifecycle.begin(this, options, startReading);
}

function emitData(stream, state, chunk) {
  if (state.multiAwaitDrain) state.awaitDrainWriters.clear();
  else state.awaitDrainWriters = null;
  if (state.errorEmitted || state.closeEmitted) return;
  state.dataEmitted = true;
  stream.emit("data", chunk);
}

function accept(stream, state, chunk, atFront) {
  if (state.flowing && state.length === 0 && !state.sync && stream._events.data !== undefined) {
    emitData(stream, state, chunk);
  } else {
    state.length += state.objectMode ? 1 : chunk.length;
    if (atFront) state.buffer.unshift(chunk);
    else state.buffer.push(chunk);
    if (state.needReadable) scheduleReadable(stream, state);
  }
  readAhead(stream, state);
}

function acceptEnd(stream, state) {
  state.reading = false;
  if (state.ended) return;
  const rest = state.decoder?.end();
  if (rest) {
    state.buffer.push(rest);
    state.length += state.objectMode ? 1 : rest.length;
  }
  state.ended = true;
  if (state.sync) {
    scheduleReadable(stream, state);
  } else {
    state.emittedReadable = true;
    emitReadable(stream, state);
  }
}

/** Gives a Buffer, a string in the stream's own encoding, or undefined. For any other value, fails and gives null. */
function toBytes(stream, state, chunk, encoding, atFront) {
  if (typeof chunk === "string") {
    encoding ||= state.defaultEncoding;
    if (state.encoding === encoding) return chunk;
    return atFront && state.encoding
      ? Buffer.from(chunk, encoding).toString(state.encoding)
      : Buffer.from(chunk, encoding);
  }
  if (chunk instanceof Buffer || chunk === undefined) return chunk;
  if (ArrayBuffer.isView(chunk)) return native("bytes").view(chunk);
  fail(stream, errors.ERR_INVALID_ARG_TYPE("chunk", ["string", "Buffer", "TypedArray", "DataView"], chunk));
  return null;
}

const wantsMore = (state) => !state.ended && (state.length < state.highWaterMark || state.length === 0);

function scheduleReadable(stream, state) {
  state.needReadable = false;
  if (state.emittedReadable) return;
  state.emittedReadable = true;
  nextTick(emitReadable, stream, state);
}

function emitReadable(stream, state) {
  if (!state.destroyed && !state.errored && (state.length || state.ended)) {
    stream.emit("readable");
    state.emittedReadable = false;
  }
  state.needReadable = !state.flowing && !state.ended && state.length <= state.highWaterMark;
  flow(stream, state);
}

function flow(stream, state) {
  while (state.flowing && stream.read() !== null);
}

/** Fills the buffer on a later tick, whether or not anyone is reading. */
function readAhead(stream, state) {
  if (state.readingMore || state.reading || !state.constructed) return;
  state.readingMore = true;
  nextTick(fillBuffer, stream, state);
}

function fillBuffer(stream, state) {
  while (
    !state.ended &&
    !state.reading &&
    (state.length < state.highWaterMark || (state.flowing && state.length === 0))
  ) {
    const before = state.length;
    stream.read(0);
    if (state.length === before) break;
  }
  state.readingMore = false;
}

/** How much `read(size)` can give now. An undefined size means what is convenient. */
function readableSize(state, size) {
  if ((size !== undefined && size <= 0) || (state.length === 0 && state.ended)) return 0;
  if (state.objectMode) return 1;
  if (size === undefined)
    return state.length && (state.flowing || !state.decoder) ? state.buffer[0].length : state.length;
  return size <= state.length ? size : state.ended ? state.length : 0;
}

function take(state, size) {
  const { buffer } = state;
  if (state.length === 0) return null;
  if (state.objectMode || buffer[0].length === size) {
    state.length -= size;
    return buffer.shift();
  }
  state.length -= size;
  const parts = [];
  for (let missing = size; missing > 0; missing -= parts.at(-1).length) {
    if (buffer[0].length <= missing) {
      parts.push(buffer.shift());
    } else {
      parts.push(buffer[0].slice(0, missing));
      buffer[0] = buffer[0].slice(missing);
    }
  }
  return parts.length === 1 ? parts[0] : state.decoder ? parts.join("") : Buffer.concat(parts);
}

function scheduleEnd(stream, state) {
  if (!state.endEmitted) nextTick(emitEnd, stream, state);
}

function endWritableSide(stream) {
  if (stream.writable && !stream.writableEnded && !stream.destroyed) stream.end();
}

function emitEnd(stream, state) {
  if (state.errored || state.closeEmitted || state.endEmitted || state.length) return;
  state.endEmitted = true;
  stream.emit("end");
  const writable = stream._writableState;
  if (stream.writable && stream.allowHalfOpen === false) nextTick(endWritableSide, stream);
  else if (
    state.autoDestroy &&
    (!writable || (writable.autoDestroy && (writable.finished || writable.writable === false)))
  )
    stream.destroy();
}

function callRead(stream, state) {
  state.reading = state.sync = true;
  if (state.length === 0) state.needReadable = true;
  try {
    stream._read(state.highWaterMark);
  } catch (error) {
    fail(stream, error);
  }
  state.sync = false;
}

function toSize(state, size) {
  size = Number.isInteger(size) ? size : parseInt(size, 10);
  if (size > MAX_MARK) throw errors.ERR_OUT_OF_RANGE("size", "<= 1GiB", size);
  if (size > state.highWaterMark) state.highWaterMark = 2 ** (32 - Math.clz32(size - 1));
  return Number.isNaN(size) ? undefined : size;
}

function startFlowing(stream, state) {
  if (!state.reading) stream.read(0);
  state.resumeScheduled = false;
  stream.emit("resume");
  flow(stream, state);
  if (state.flowing && !state.reading) stream.read(0);
}

function reviewListeners(stream, state) {
  state.readableListening = stream.listenerCount("readable") > 0;
  if (state.resumeScheduled && state.paused === false) state.flowing = true;
  else if (stream.listenerCount("data") > 0) stream.resume();
  else if (!state.readableListening) state.flowing = null;
}

function startListening(stream, state) {
  state.readableListening = state.needReadable = true;
  state.flowing = state.emittedReadable = false;
  if (state.length) scheduleReadable(stream, state);
  else if (!state.reading) nextTick(() => stream.read(0));
}

async function* iterate(stream, destroysOnReturn) {
  let wake = null;
  let outcome; // null at the end, or the error
  const onReadable = () => {
    const waiter = wake;
    wake = null;
    if (waiter) waiter();
  };
  const wait = (resolve) => (wake = resolve);
  stream.on("readable", onReadable);
  const stopWatching = require("modules/stream/finished").finished(stream, { writable: false }, (error) => {
    outcome = error ? lifecycle.combineErrors(error, outcome) : null;
    onReadable();
  });
  try {
    for (;;) {
      const chunk = stream.destroyed ? null : stream.read();
      if (chunk !== null) yield chunk;
      else if (outcome) throw outcome;
      else if (outcome === null) return;
      else await new Promise(wait);
    }
  } catch (error) {
    outcome = lifecycle.combineErrors(error, outcome);
    throw outcome;
  } finally {
    if ((outcome || destroysOnReturn) && (outcome === undefined || stream._readableState.autoDestroy)) {
      lifecycle.destroyAny(stream, null);
    } else {
      stream.off("readable", onReadable);
      stopWatching();
    }
  }
}

extend(Readable, Stream, lifecycle.sharedMembers);
mixin(Readable.prototype, {
  destroy: lifecycle.destroy,

  _read() {
    throw errors.ERR_METHOD_NOT_IMPLEMENTED("_read()");
  },

  push(chunk, encoding) {
    const state = this._readableState;
    if (chunk === null) {
      acceptEnd(this, state);
      return false;
    }
    if (!state.objectMode && (chunk = toBytes(this, state, chunk, encoding, false)) === null) return false;
    let isEmpty = !state.objectMode && !chunk?.length;
    if (!isEmpty) {
      if (state.ended) fail(this, errors.ERR_STREAM_PUSH_AFTER_EOF());
      if (state.ended || state.destroyed || state.errored) return false;
      if (state.decoder && typeof chunk !== "string") {
        chunk = state.decoder.write(chunk);
        isEmpty = !state.objectMode && chunk === "";
      }
    }
    state.reading = false;
    if (isEmpty) readAhead(this, state);
    else accept(this, state, chunk, false);
    return wantsMore(state);
  },

  unshift(chunk, encoding) {
    const state = this._readableState;
    if (chunk === null) return Readable.prototype.push.call(this, null);
    if (!state.objectMode && (chunk = toBytes(this, state, chunk, encoding, true)) === null) return false;
    if (!state.objectMode && !chunk?.length) return wantsMore(state);
    if (state.endEmitted) fail(this, errors.ERR_STREAM_UNSHIFT_AFTER_END_EVENT());
    else if (state.destroyed || state.errored) return false;
    else accept(this, state, chunk, true);
    return wantsMore(state);
  },

  read(wanted) {
    const state = this._readableState;
    if (wanted !== undefined && wanted !== 0) wanted = toSize(state, wanted);
    if (wanted !== 0) {
      state.emittedReadable = false;
    } else if (state.needReadable && !wantsMore(state)) {
      if (state.length === 0) scheduleEnd(this, state);
      else scheduleReadable(this, state);
      return null;
    }
    let size = readableSize(state, wanted);
    if (size === 0 && state.ended) {
      if (state.length === 0) scheduleEnd(this, state);
      return null;
    }
    const isLow = state.needReadable || state.length === 0 || state.length - size < state.highWaterMark;
    if (isLow && !state.ended && !state.reading && !state.destroyed && !state.errored && state.constructed) {
      callRead(this, state);
      if (!state.reading) size = readableSize(state, wanted);
    }
    const chunk = size > 0 ? take(state, size) : null;
    if (chunk === null) state.needReadable ||= state.length <= state.highWaterMark;
    if (state.length === 0 && !state.ended) state.needReadable = true;
    if (state.length === 0 && state.ended && wanted !== (chunk === null ? 0 : size)) scheduleEnd(this, state);
    if (chunk !== null) emitData(this, state, chunk);
    return chunk;
  },

  setEncoding(encoding) {
    const state = this._readableState;
    state.decoder = newDecoder(encoding);
    state.encoding = state.decoder.encoding;
    let text = "";
    while (state.buffer.length) text += state.decoder.write(state.buffer.shift());
    if (state.ended) text += state.decoder.end();
    if (text) state.buffer.push(text);
    state.length = text.length;
    return this;
  },

  isPaused() {
    return this._readableState.paused === true || this._readableState.flowing === false;
  },

  resume() {
    const state = this._readableState;
    if (!state.flowing) {
      state.flowing = !state.readableListening;
      if (!state.resumeScheduled) nextTick(startFlowing, this, state);
      state.resumeScheduled = true;
    }
    state.paused = false;
    return this;
  },

  pause() {
    const state = this._readableState;
    if (state.flowing !== false) {
      state.flowing = false;
      this.emit("pause");
    }
    state.paused = true;
    return this;
  },

  on(name, listener) {
    addListener.call(this, name, listener);
    if (name === "data") {
      const state = this._readableState;
      state.readableListening = this._events.readable !== undefined;
      if (state.flowing !== false) this.resume();
    } else if (name === "readable") {
      const state = this._readableState;
      if (!state.endEmitted && !state.readableListening) startListening(this, state);
    }
    return this;
  },

  removeListener(name, listener) {
    removeListener.call(this, name, listener);
    if (name === "readable") nextTick(reviewListeners, this, this._readableState);
    return this;
  },

  removeAllListeners(...names) {
    removeAllListeners.apply(this, names);
    if (names[0] === "readable" || names[0] === undefined) nextTick(reviewListeners, this, this._readableState);
    return this;
  },

  pipe(target, options) {
    return piping().pipe(this, target, options);
  },

  unpipe(target) {
    return piping().unpipe(this, target);
  },

  wrap(source) {
    return piping().wrap(this, source);
  },

  compose(stream, options) {
    if (options !== undefined && options !== null) errors.validateObject(options, "options");
    errors.validateSignal(options?.signal);
    const composed = require("modules/stream/compose").compose(this, stream);
    return options?.signal ? require("modules/stream/finished").addAbortSignal(options.signal, composed) : composed;
  },

  [Symbol.asyncIterator]() {
    return Readable.prototype.iterator.call(this);
  },

  iterator(options) {
    if (options !== undefined) errors.validateObject(options, "options");
    const stream = typeof this.read === "function" ? this : Readable.wrap(this, { objectMode: true });
    const iterator = iterate(stream, options?.destroyOnReturn !== false);
    iterator.stream = stream;
    return iterator;
  },

  get readable() {
    const state = this._readableState;
    return Boolean(state) && state.readable !== false && !state.destroyed && !state.errorEmitted && !state.endEmitted;
  },

  set readable(isReadable) {
    if (this._readableState) this._readableState.readable = Boolean(isReadable);
  },

  get readableAborted() {
    const state = this._readableState;
    return state.readable !== false && Boolean(state.destroyed || state.errored) && !state.endEmitted;
  },

  get readableFlowing() {
    return this._readableState.flowing;
  },

  set readableFlowing(flowing) {
    if (this._readableState) this._readableState.flowing = flowing;
  },

  get readableDidRead() {
    return this._readableState.dataEmitted;
  },

  get readableHighWaterMark() {
    return this._readableState.highWaterMark;
  },

  get readableBuffer() {
    return this._readableState?.buffer;
  },

  get readableLength() {
    return this._readableState.length;
  },

  get readableObjectMode() {
    return this._readableState?.objectMode ?? false;
  },

  get readableEncoding() {
    return this._readableState?.encoding ?? null;
  },

  get readableEnded() {
    return this._readableState?.endEmitted ?? false;
  },
});
Readable.prototype.addListener = Readable.prototype.on;
Readable.prototype.off = Readable.prototype.removeListener;

for (const name of [
  "map",
  "filter",
  "flatMap",
  "drop",
  "take",
  "forEach",
  "toArray",
  "some",
  "every",
  "find",
  "reduce",
]) {
  function operator(...args) {
    if (new.target) throw errors.ERR_ILLEGAL_CONSTRUCTOR();
    return require("modules/stream/operators")[name](this, ...args);
  }
  Object.defineProperties(operator, { name: { value: name }, length: { value: name === "toArray" ? 0 : 1 } });
  Object.defineProperty(Readable.prototype, name, { value: operator, writable: true, configurable: true });
}

Object.assign(Readable, {
  ReadableState,
  from: (iterable, options) => require("modules/stream/from").readableFrom(Readable, iterable, options),
  fromWeb: (stream, options) => require("modules/stream/web_adapters").readableFromWeb(stream, options),
  toWeb: (stream, options) => require("modules/stream/web_adapters").readableToWeb(stream, options),
  wrap: (source, options) =>
    new Readable({
      objectMode: source.readableObjectMode ?? source.objectMode ?? true,
      ...options,
      destroy(error, callback) {
        lifecycle.destroyAny(source, error);
        callback(error);
      },
    }).wrap(source),
});

Object.assign(exports, { Readable, setUpReadable, startReading });
