"use strict";

const { nextTick, defineLazy, onAbort, emitWarning, mixin } = require("host/tools");

const errors = () => require("host/errors");
const errorMonitor = Symbol("events.errorMonitor");
const captureRejectionSymbol = Symbol.for("nodejs.rejection");
const kCapture = Symbol("kCapture");
let defaultMaxListeners = 10;

function Events() {}
Events.prototype = { __proto__: null };

// An emit in progress needs no copy of its listeners, because a list that it may be reading is only appended to.
// A short list is replaced for any other change. A long one is replaced if it has been emitted to, and is otherwise
// changed in place, so that a series of changes copies it once.
const MAX_SHORT_LIST_LENGTH = 16;
const emittedLists = new WeakSet();

const canChangeInPlace = (list) => list.length > MAX_SHORT_LIST_LENGTH && !emittedLists.has(list);

/** Returns the index of the last match, or -1. A `once` wrapper is unique and usually near the front, so it is tried there. */
function findListener(list, listener) {
  const isWrapper = listener.listener !== undefined;
  for (let index = list.length - 1, frontIndex = 0; index >= 0; index--, frontIndex++) {
    if (list[index] === listener || list[index].listener === listener) return index;
    if (isWrapper && list[frontIndex] === listener) return frontIndex;
  }
  return -1;
}

function removeAt(list, index) {
  if (list.length === 2) return list[1 - index];
  if (canChangeInPlace(list)) {
    if (index === 0) list.shift();
    else list.splice(index, 1);
    return list;
  }
  const copy = list.toSpliced(index, 1);
  if (list.warned) copy.warned = true;
  return copy;
}

// `_events` maps each name to its one listener or to an array of several, and packages rely on that.
function EventEmitter(options) {
  EventEmitter.init.call(this, options);
}

EventEmitter.init = function init(options) {
  if (this._events === undefined || this._events === Object.getPrototypeOf(this)._events) {
    this._events = new Events();
    this._eventsCount = 0;
  }
  this._maxListeners ||= undefined;
  if (options?.captureRejections) {
    errors().validateBoolean(options.captureRejections, "options.captureRejections");
    this[kCapture] = true;
  }
};

function checkListener(listener) {
  if (typeof listener !== "function") errors().validateFunction(listener, "listener");
}

function warnOfLeak(emitter, name, count, limit) {
  const owner = require("modules/util/inspect").inspect(emitter, { depth: -1 });
  const warning = new Error(
    `Possible EventEmitter memory leak detected. ${count} ${String(name)} listeners added to ${owner}. ` +
      `MaxListeners is ${limit}. Use emitter.setMaxListeners() to increase limit`,
  );
  emitWarning(Object.assign(warning, { name: "MaxListenersExceededWarning", emitter, type: name, count }));
}

function addListener(emitter, name, listener, atFront) {
  checkListener(listener);
  if (emitter._events === undefined) {
    emitter._events = new Events();
    emitter._eventsCount = 0;
  } else if (emitter._events.newListener !== undefined) {
    emitter.emit("newListener", name, listener.listener ?? listener);
  }
  const events = emitter._events;
  const existing = events[name];
  if (existing === undefined) {
    events[name] = listener;
    emitter._eventsCount++;
    return emitter;
  }
  let list = typeof existing === "function" ? [existing] : existing;
  // A list that becomes long is copied, since an emit does not record a short one.
  if (atFront ? !canChangeInPlace(list) : list.length === MAX_SHORT_LIST_LENGTH) list = list.slice();
  if (atFront) list.unshift(listener);
  else list.push(listener);
  events[name] = list;
  const limit = emitter._maxListeners ?? defaultMaxListeners;
  if (limit > 0 && list.length > limit) {
    if (!existing.warned) warnOfLeak(emitter, name, list.length, limit);
    list.warned = true;
  }
  return emitter;
}

function wrapOnce(emitter, name, listener) {
  checkListener(listener);
  let hasFired = false;
  function onceWrapper(...args) {
    if (hasFired) return undefined;
    hasFired = true;
    emitter.removeListener(name, onceWrapper);
    return listener.apply(emitter, args);
  }
  onceWrapper.listener = listener;
  return onceWrapper;
}

function forget(emitter, name) {
  emitter._eventsCount--;
  // A stream's listeners come and go all the time, and deleting a key would slow each later emit.
  if (emitter._readableState !== undefined || emitter._writableState !== undefined) emitter._events[name] = undefined;
  else if (emitter._eventsCount === 0) emitter._events = new Events();
  else delete emitter._events[name];
}

function reportRejection(emitter, error, name, args) {
  if (typeof emitter[captureRejectionSymbol] === "function") {
    emitter[captureRejectionSymbol](error, name, ...args);
    return;
  }
  // A rejection from an error listener must not come back here.
  const captures = emitter[kCapture];
  try {
    emitter[kCapture] = false;
    emitter.emit("error", error);
  } finally {
    emitter[kCapture] = captures;
  }
}

function captureRejection(emitter, result, name, args) {
  if (!emitter[kCapture]) return;
  try {
    const { then } = result;
    if (typeof then === "function")
      then.call(result, undefined, (error) => nextTick(reportRejection, emitter, error, name, args));
  } catch (error) {
    emitter.emit("error", error);
  }
}

function unhandledError(value) {
  if (value instanceof Error) return value;
  let text;
  try {
    text = require("modules/util/inspect").inspect(value);
  } catch {
    text = value;
  }
  return Object.assign(errors().ERR_UNHANDLED_ERROR(text), { context: value });
}

function rawListeners(emitter, name) {
  const found = emitter._events?.[name];
  return found === undefined ? [] : typeof found === "function" ? [found] : found.slice();
}

mixin(EventEmitter.prototype, {
  _events: undefined,
  _eventsCount: 0,
  _maxListeners: undefined,

  setMaxListeners(count) {
    errors().validateNumber(count, "setMaxListeners", 0);
    this._maxListeners = count;
    return this;
  },

  getMaxListeners() {
    return this._maxListeners ?? defaultMaxListeners;
  },

  emit(name, ...args) {
    if (name === "error") {
      if (this._events?.[errorMonitor] !== undefined) this.emit(errorMonitor, ...args);
      if (this._events?.error === undefined) throw unhandledError(args[0]);
    }
    const found = this._events?.[name];
    if (found === undefined) return false;
    if (typeof found === "function") {
      const result = found.apply(this, args);
      if (result !== undefined && result !== null) captureRejection(this, result, name, args);
      return true;
    }
    if (found.length > MAX_SHORT_LIST_LENGTH) emittedLists.add(found);
    for (let i = 0, count = found.length; i < count; i++) {
      const result = found[i].apply(this, args);
      if (result !== undefined && result !== null) captureRejection(this, result, name, args);
    }
    return true;
  },

  addListener(name, listener) {
    return addListener(this, name, listener, false);
  },

  prependListener(name, listener) {
    return addListener(this, name, listener, true);
  },

  once(name, listener) {
    this.on(name, wrapOnce(this, name, listener));
    return this;
  },

  prependOnceListener(name, listener) {
    this.prependListener(name, wrapOnce(this, name, listener));
    return this;
  },

  removeListener(name, listener) {
    checkListener(listener);
    const events = this._events;
    const found = events?.[name];
    if (found === undefined) return this;
    if (typeof found === "function") {
      if (found !== listener && found.listener !== listener) return this;
      forget(this, name);
    } else {
      const index = findListener(found, listener);
      if (index < 0) return this;
      events[name] = removeAt(found, index);
    }
    if (events.removeListener !== undefined) this.emit("removeListener", name, listener.listener ?? listener);
    return this;
  },

  removeAllListeners(...names) {
    const events = this._events;
    if (events === undefined) return this;
    if (names.length === 0) {
      if (events.removeListener !== undefined) {
        for (const name of Reflect.ownKeys(events)) if (name !== "removeListener") this.removeAllListeners(name);
        this.removeAllListeners("removeListener");
      }
      this._events = new Events();
      this._eventsCount = 0;
    } else if (events.removeListener !== undefined) {
      for (const listener of rawListeners(this, names[0]).reverse()) this.removeListener(names[0], listener);
    } else if (events[names[0]] !== undefined) {
      forget(this, names[0]);
    }
    return this;
  },

  listeners(name) {
    return rawListeners(this, name).map((listener) => listener.listener ?? listener);
  },

  rawListeners(name) {
    return rawListeners(this, name);
  },

  listenerCount(name, listener) {
    const found = this._events?.[name];
    if (found === undefined) return 0;
    if (listener === undefined || listener === null) return typeof found === "function" ? 1 : found.length;
    return rawListeners(this, name).filter((each) => each === listener || each.listener === listener).length;
  },

  eventNames() {
    return Reflect.ownKeys(this._events ?? {}).filter((name) => this._events[name] !== undefined);
  },
});
EventEmitter.prototype.on = EventEmitter.prototype.addListener;
EventEmitter.prototype.off = EventEmitter.prototype.removeListener;
Object.defineProperty(EventEmitter.prototype, kCapture, { value: false, writable: true });

/** Listens on an emitter or an EventTarget, and returns a function that stops. */
function listen(source, name, listener, once = false) {
  if (typeof source?.on === "function") {
    source[once ? "once" : "on"](name, listener);
    return () => source.removeListener?.(name, listener);
  }
  if (typeof source?.addEventListener !== "function")
    throw errors().ERR_INVALID_ARG_TYPE("emitter", "EventEmitter", source);
  source.addEventListener(name, listener, { once });
  return () => source.removeEventListener(name, listener);
}

function checkOptions(options) {
  errors().validateObject(options, "options");
  errors().validateSignal(options.signal);
  if (options.signal?.aborted) throw errors().abortError(options.signal);
}

async function once(source, name, options = {}) {
  checkOptions(options);
  return new Promise((resolve, reject) => {
    const stops = [];
    const settle = (how, value) => {
      for (const stop of stops) stop();
      how(value);
    };
    stops.push(listen(source, name, (...args) => settle(resolve, args), true));
    if (name !== "error" && typeof source.on === "function")
      stops.push(listen(source, "error", (error) => settle(reject, error), true));
    if (options.signal) stops.push(onAbort(options.signal, () => settle(reject, errors().abortError(options.signal))));
  });
}

function on(source, name, options = {}) {
  checkOptions(options);
  const {
    signal,
    close = [],
    highWaterMark = options.highWatermark ?? Number.MAX_SAFE_INTEGER,
    lowWaterMark = options.lowWatermark ?? 1,
  } = options;
  errors().validateInteger(highWaterMark, "options.highWaterMark", 1);
  errors().validateInteger(lowWaterMark, "options.lowWaterMark", 1);
  const events = [];
  const readers = [];
  const ended = () => ({ value: undefined, done: true });
  let failure;
  let isFinished = false;
  let isPaused = false;

  function finish() {
    isFinished = true;
    for (const stop of stops.splice(0)) stop();
    for (const reader of readers.splice(0)) reader.resolve(ended());
    return Promise.resolve(ended());
  }

  function fail(error) {
    if (readers.length) readers.shift().reject(error);
    else failure = { error };
    finish();
  }

  function receive(...args) {
    if (readers.length) {
      readers.shift().resolve({ value: args, done: false });
    } else if (events.push(args) > highWaterMark && !isPaused) {
      isPaused = true;
      source.pause();
    }
  }

  const stops = [listen(source, name, receive), ...close.map((event) => listen(source, event, finish))];
  if (name !== "error" && typeof source.on === "function") stops.push(listen(source, "error", fail));
  if (signal) stops.push(onAbort(signal, () => fail(errors().abortError(signal))));

  return {
    __proto__: Object.getPrototypeOf(Object.getPrototypeOf(async function* () {}).prototype),
    next() {
      if (events.length) {
        const value = events.shift();
        if (isPaused && events.length < lowWaterMark) {
          isPaused = false;
          source.resume();
        }
        return Promise.resolve({ value, done: false });
      }
      if (failure) {
        const { error } = failure;
        failure = undefined;
        return Promise.reject(error);
      }
      return isFinished ? finish() : new Promise((resolve, reject) => readers.push({ resolve, reject }));
    },
    return: finish,
    throw(error) {
      if (!(error instanceof Error)) throw errors().ERR_INVALID_ARG_TYPE("EventEmitter.AsyncIterator", "Error", error);
      fail(error);
    },
  };
}

/** The state of an EventTarget. */
function targetState(value, name) {
  const state = require("modules/event_target/event_target").stateOf(value);
  if (!state) throw errors().ERR_INVALID_ARG_TYPE(name, ["EventEmitter", "EventTarget"], value);
  return state;
}

function getEventListeners(source, name) {
  if (typeof source?.listeners === "function") return source.listeners(name);
  return targetState(source, "emitter").callbacks(name);
}

module.exports = Object.assign(EventEmitter, {
  EventEmitter,
  errorMonitor,
  captureRejectionSymbol,
  usingDomains: false,
  once,
  on,
  getEventListeners,
  listenerCount: (source, name) =>
    typeof source?.listenerCount === "function" ? source.listenerCount(name) : getEventListeners(source, name).length,
  getMaxListeners: (source) =>
    source?.getMaxListeners?.() ??
    targetState(source, "emitter").maxListeners ??
    (source[Symbol.toStringTag] === "AbortSignal" ? 0 : defaultMaxListeners),
  setMaxListeners(count = defaultMaxListeners, ...sources) {
    errors().validateNumber(count, "setMaxListeners", 0);
    if (sources.length === 0) defaultMaxListeners = count;
    for (const source of sources) {
      if (typeof source?.setMaxListeners === "function") source.setMaxListeners(count);
      else targetState(source, "eventTargets").maxListeners = count;
    }
  },
  addAbortListener(signal, listener) {
    errors().validateSignal(signal ?? null, "signal");
    checkListener(listener);
    return { __proto__: null, [Symbol.dispose]: onAbort(signal, listener) };
  },
});

Object.defineProperties(EventEmitter, {
  defaultMaxListeners: {
    enumerable: true,
    get: () => defaultMaxListeners,
    set(count) {
      errors().validateNumber(count, "defaultMaxListeners", 0);
      defaultMaxListeners = count;
    },
  },
  captureRejections: {
    enumerable: true,
    get: () => EventEmitter.prototype[kCapture],
    set(captures) {
      errors().validateBoolean(captures, "EventEmitter.captureRejections");
      EventEmitter.prototype[kCapture] = captures;
    },
  },
});

defineLazy(EventEmitter, {
  EventEmitterAsyncResource: () =>
    class EventEmitterAsyncResource extends EventEmitter {
      #resource;

      constructor(options) {
        if (typeof options === "string") options = { name: options };
        super(options);
        const { AsyncResource } = require("async_hooks");
        this.#resource = Object.assign(new AsyncResource(options?.name ?? new.target.name, options), {
          eventEmitter: this,
        });
      }

      emit(...args) {
        return this.#resource.runInAsyncScope(super.emit, this, ...args);
      }

      emitDestroy() {
        this.#resource.emitDestroy();
      }

      get asyncId() {
        return this.#resource.asyncId();
      }

      get triggerAsyncId() {
        return this.#resource.triggerAsyncId();
      }

      get asyncResource() {
        return this.#resource;
      }
    },
});

// `process` is an emitter, and its script is what makes it inherit from this class.
if (native("engine").hostKind === "node") require("modules/process/members");
