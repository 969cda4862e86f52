// Small helpers that many of the built-in modules share.
"use strict";

const { nextTick, queueMicrotask } = native("timers");

/** Defines properties whose values are made when first read. */
function defineLazy(target, makers, enumerable = true) {
  for (const key of Reflect.ownKeys(makers)) {
    const set = (value) =>
      Object.defineProperty(target, key, { value, enumerable, writable: true, configurable: true });
    Object.defineProperty(target, key, { get: () => set(makers[key]())[key], set, enumerable, configurable: true });
  }
  return target;
}

/** Copies methods and accessors to `target`, without running the getters. */
function mixin(target, members, enumerable = true) {
  for (const key of Reflect.ownKeys(members)) {
    const descriptor = Object.getOwnPropertyDescriptor(members, key);
    descriptor.enumerable = enumerable && "value" in descriptor;
    Object.defineProperty(target, key, descriptor);
  }
  return target;
}

/** Makes a constructor function a subclass. Node's classes can be called without `new`, which rules out `class`. */
function extend(Child, Parent, members = {}) {
  Object.setPrototypeOf(Child.prototype, Parent.prototype);
  Object.setPrototypeOf(Child, Parent);
  mixin(Child.prototype, members);
}

/** Lets a class be called without `new`. */
function callable(Class) {
  function Callable(...args) {
    return Reflect.construct(Class, args, new.target ?? Class);
  }
  Object.defineProperty(Callable, "name", { value: Class.name });
  Callable.prototype = Class.prototype;
  Class.prototype.constructor = Callable;
  return Object.setPrototypeOf(Callable, Class);
}

function once(callback) {
  let called = false;
  return function (...args) {
    if (called) return undefined;
    called = true;
    return callback.apply(this, args);
  };
}

/** A Node-style callback that passes its result through `convert` on the way to `callback`, or what that throws. */
function converting(convert, callback) {
  return (error, result) => {
    try {
      if (!error) result = convert(result);
    } catch (thrown) {
      error = thrown;
    }
    if (error) callback(error);
    else callback(null, result);
  };
}

/** Calls `listener` when `signal` aborts, or soon if it has. Returns a function that stops listening. */
function onAbort(signal, listener) {
  if (signal.aborted) {
    queueMicrotask(() => listener());
    return () => {};
  }
  signal.addEventListener("abort", listener, { once: true, [exports.kUnstoppable]: true });
  return () => signal.removeEventListener("abort", listener);
}

function setTag(Class, tag = Class.name) {
  Object.defineProperty(Class.prototype, Symbol.toStringTag, { value: tag, configurable: true });
}

Object.assign(exports, {
  nextTick,
  queueMicrotask,
  defineLazy,
  mixin,
  extend,
  callable,
  once,
  converting,
  onAbort,
  setTag,
  noop() {},
  /** Tells a diagnostics channel, if any program could be listening. */
  publish(name, message) {
    if (exports.hasChannels) require("diagnostics_channel").channel(name).publish(message);
  },
  hasChannels: false,
  /** Whether v8.setFlagsFromString has given new vm contexts a `gc` function. */
  exposesGc: false,
  emitWarning: (...args) => native("process").process.emitWarning(...args),
  kInspect: Symbol.for("nodejs.util.inspect.custom"),
  kPromisify: Symbol.for("nodejs.util.promisify.custom"),
  kUnstoppable: Symbol("kUnstoppable"),
});
