// What readable and writable streams share: options, `_construct`, failing and being destroyed. A duplex has a state for
// each side, and these steps keep the two in agreement.
"use strict";

const errors = require("host/errors");
const status = require("modules/stream/status");
const { nextTick } = require("host/tools");

const kWhenConstructed = Symbol("whenConstructed");
const defaultMarks = { bytes: 64 * 1024, objects: 16 };

const getDefaultHighWaterMark = (objectMode) => (objectMode ? defaultMarks.objects : defaultMarks.bytes);

function setDefaultHighWaterMark(objectMode, mark) {
  errors.validateInteger(mark, "value", 0);
  defaultMarks[objectMode ? "objects" : "bytes"] = mark;
}

/** `sideKey` names the option of one side of a duplex, and is undefined for any other stream. */
function highWaterMarkOf(options, sideKey, objectMode) {
  const shared = options?.highWaterMark;
  const mark = shared ?? (sideKey && options?.[sideKey]);
  if (mark === undefined || mark === null) return getDefaultHighWaterMark(objectMode);
  if (Number.isInteger(mark) && mark >= 0) return mark;
  throw errors.ERR_INVALID_ARG_VALUE(
    `options.${mark === shared || Number.isNaN(shared) ? "highWaterMark" : sideKey}`,
    mark,
  );
}

function encodingOf(options) {
  const name = options?.defaultEncoding;
  if (name === undefined || name === null) return "utf8";
  require("host/encodings").encodingId(name);
  return name;
}

const stateOf = (stream) => stream._writableState ?? stream._readableState;

function setOnBoth(stream, key, value) {
  if (stream._readableState) stream._readableState[key] = value;
  if (stream._writableState) stream._writableState[key] = value;
}

function recordError(stream, error) {
  if (!error) return;
  if (stream._readableState) stream._readableState.errored ||= error;
  if (stream._writableState) stream._writableState.errored ||= error;
}

function emitError(stream, error) {
  if (stream._readableState?.errorEmitted || stream._writableState?.errorEmitted) return;
  setOnBoth(stream, "errorEmitted", true);
  stream.emit("error", error);
}

function emitClose(stream, error) {
  if (error) emitError(stream, error);
  const readable = stream._readableState;
  const writable = stream._writableState;
  if (readable) readable.closeEmitted = true;
  if (writable) writable.closeEmitted = true;
  if (readable?.emitClose || writable?.emitClose) stream.emit("close");
}

function runDestroy(stream, error, callback) {
  let isDone = false;
  function done(failure) {
    if (isDone) return;
    isDone = true;
    recordError(stream, failure);
    if (stream._readableState) stream._readableState.closed = true;
    if (stream._writableState) stream._writableState.closed = true;
    if (typeof callback === "function") callback(failure);
    nextTick(emitClose, stream, failure);
  }
  try {
    stream._destroy(error || null, done);
  } catch (failure) {
    done(failure);
  }
}

function combineErrors(first, second) {
  if (!first || !second || first === second) return first || second;
  return Object.assign(new AggregateError([first, second], first.message), { code: first.code });
}

function destroy(error, callback) {
  const readable = this._readableState;
  const writable = this._writableState;
  if (readable?.destroyed || writable?.destroyed) {
    if (typeof callback === "function") callback();
    return this;
  }
  recordError(this, error);
  if (readable) readable.destroyed = true;
  if (writable) writable.destroyed = true;
  if (stateOf(this).constructed) runDestroy(this, error, callback);
  else this[kWhenConstructed] = (failure) => runDestroy(this, combineErrors(error, failure), callback);
  return this;
}

/** Ends a stream with an error. With `isDuringCall`, a stream that does not destroy itself emits it on a later tick. */
function fail(stream, error, isDuringCall) {
  const readable = stream._readableState;
  const writable = stream._writableState;
  if (readable?.destroyed || writable?.destroyed) return;
  if (readable?.autoDestroy || writable?.autoDestroy) {
    stream.destroy(error);
  } else if (error) {
    recordError(stream, error);
    if (isDuringCall) nextTick(emitError, stream, error);
    else emitError(stream, error);
  }
}

function runConstruct(stream, onReady) {
  let isDone = false;
  function done(error) {
    if (isDone) {
      fail(stream, error ?? errors.ERR_MULTIPLE_CALLBACK());
      return;
    }
    isDone = true;
    setOnBoth(stream, "constructed", true);
    if (stateOf(stream).destroyed) stream[kWhenConstructed]?.(error);
    else if (error) fail(stream, error, true);
    else onReady(stream);
  }
  try {
    stream._construct((error) => nextTick(done, error));
  } catch (error) {
    nextTick(done, error);
  }
}

/** The last step of every stream's constructor. */
function begin(stream, options, onReady) {
  if (typeof options?.destroy === "function") stream._destroy = options.destroy;
  if (typeof options?.construct === "function") stream._construct = options.construct;
  if (typeof stream._construct === "function") {
    setOnBoth(stream, "constructed", false);
    nextTick(runConstruct, stream, onReady);
  }
  if (options?.signal) require("modules/stream/finished").addAbortSignal(options.signal, stream);
}

/** Makes a destroyed stream usable again, as a socket that reconnects must be. */
function undestroy() {
  const fresh = {
    constructed: true,
    closed: false,
    closeEmitted: false,
    destroyed: false,
    errored: null,
    errorEmitted: false,
  };
  const { _readableState: readable, _writableState: writable } = this;
  if (readable)
    Object.assign(readable, fresh, {
      reading: false,
      ended: readable.readable === false,
      endEmitted: readable.readable === false,
    });
  if (!writable) return;
  const isOff = writable.writable === false;
  Object.assign(writable, fresh, {
    finalCalled: false,
    prefinished: false,
    ended: isOff,
    ending: isOff,
    finished: isOff,
  });
}

/** Destroys any kind of stream. Without an error, one that has not finished gets an AbortError. */
function destroyAny(stream, error) {
  if (!stream || status.isDestroyed(stream)) return;
  if (!error && (status.isReadable(stream) || status.isWritable(stream))) error = new errors.AbortError();
  if (status.isServerRequest(stream)) {
    stream.socket = null;
    stream.destroy(error);
  } else if (status.isRequest(stream) || status.isRequest(stream.req)) {
    (status.isRequest(stream) ? stream : stream.req).abort();
  } else if (typeof stream.destroy === "function") {
    stream.destroy(error);
  } else if (typeof stream.close === "function") {
    stream.close();
  } else {
    if (error) nextTick(() => stream.emit("error", error));
    nextTick(() => stream.emit("close"));
  }
}

/** The members that both kinds of stream have. */
const sharedMembers = {
  _undestroy: undestroy,

  _destroy(error, callback) {
    callback(error);
  },

  [Symbol.for("nodejs.rejection")](error) {
    this.destroy(error);
  },

  async [Symbol.asyncDispose]() {
    const isFinished = this._readableState ? this.readableEnded : this.writableFinished;
    const reason = this.destroyed || isFinished ? null : new errors.AbortError();
    this.destroy(reason);
    const { promise, resolve, reject } = Promise.withResolvers();
    require("modules/stream/finished").finished(this, (error) =>
      error && error !== reason ? reject(error) : resolve(),
    );
    await promise;
  },

  get closed() {
    return stateOf(this)?.closed ?? false;
  },

  get errored() {
    return stateOf(this)?.errored ?? null;
  },

  get destroyed() {
    const readable = this._readableState;
    const writable = this._writableState;
    return readable && writable
      ? readable.destroyed && writable.destroyed
      : ((readable ?? writable)?.destroyed ?? false);
  },

  set destroyed(isDestroyed) {
    setOnBoth(this, "destroyed", isDestroyed);
  },
};

Object.assign(exports, {
  getDefaultHighWaterMark,
  setDefaultHighWaterMark,
  highWaterMarkOf,
  encodingOf,
  destroy,
  destroyAny,
  fail,
  begin,
  combineErrors,
  sharedMembers,
});
