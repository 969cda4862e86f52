// The mock functions, methods and properties of node:test.
"use strict";

const errors = require("host/errors");

/** Values that each stand in for one numbered call or access. */
class Overrides extends Map {
  add(value, next, index = next, name = "onCall") {
    errors.validateInteger(index, name, next);
    this.set(index, value);
  }

  take(index, fallback) {
    const value = this.has(index) ? this.get(index) : fallback;
    this.delete(index);
    return value;
  }
}

/** Gives a function that records its calls, and has the controls for that as its `mock`. */
function createMock(original, implementation, times, putBack) {
  const overrides = new Overrides();
  let calls = [];
  const mock = {
    get calls() {
      return [...calls];
    },
    callCount: () => calls.length,
    resetCalls: () => void (calls = []),
    mockImplementation(replacement) {
      errors.validateFunction(replacement, "implementation");
      implementation = replacement;
    },
    mockImplementationOnce(replacement, onCall) {
      errors.validateFunction(replacement, "implementation");
      overrides.add(replacement, calls.length, onCall);
    },
    restore() {
      if (putBack) putBack();
      else implementation = original;
    },
  };

  function record(receiver, args, target, perform) {
    const chosen = overrides.take(calls.length, implementation);
    if (calls.length + 1 === times) mock.restore();
    const call = { arguments: args, error: undefined, result: undefined, stack: new Error(), target, this: receiver };
    try {
      call.result = perform(chosen);
      if (target) call.this = call.result;
      return call.result;
    } catch (error) {
      call.error = error;
      throw error;
    } finally {
      calls.push(call);
    }
  }

  return new Proxy(original, {
    apply: (_, receiver, args) => record(receiver, args, undefined, (chosen) => Reflect.apply(chosen, receiver, args)),
    construct: (_, args, newTarget) =>
      record(undefined, args, original, (chosen) => Reflect.construct(chosen, args, newTarget)),
    get: (_, key, receiver) => (key === "mock" ? mock : Reflect.get(original, key, receiver)),
  });
}

/** Sorts optional functions, followed by optional options, into [functions, options]. */
function readArguments(args, names) {
  const at = args.findIndex((each) => typeof each === "object" && each !== null);
  const [functions, options = {}] = at < 0 ? [args, args[names.length]] : [args.slice(0, at), args[at]];
  names.forEach((name, i) => functions[i] === undefined || errors.validateFunction(functions[i], name));
  errors.validateObject(options, "options");
  if (options.times !== undefined && options.times !== Infinity)
    errors.validateInteger(options.times, "options.times", 1);
  return [functions, options];
}

/** The descriptor of an own or inherited property, and a function that undoes any change to it. */
function findProperty(object, key, isMethod) {
  if (Object(object) !== object) errors.validateObject(object, "object");
  if (typeof key !== "string" && typeof key !== "symbol")
    throw errors.ERR_INVALID_ARG_TYPE("methodName", ["string", "symbol"], key);
  // The runtime's own lazy methods are accessors until they are first read.
  if (isMethod) void object[key];
  let owner = object;
  while (owner !== null && !Object.hasOwn(owner, key)) owner = Object.getPrototypeOf(owner);
  const descriptor = owner ? Object.getOwnPropertyDescriptor(owner, key) : undefined;
  return [descriptor, () => (owner === object ? Object.defineProperty(object, key, descriptor) : delete object[key])];
}

class MockTracker {
  #controls = [];
  #timers;

  #track(mocked) {
    this.#controls.push(mocked.mock);
    return mocked;
  }

  get timers() {
    return (this.#timers ??= new (require("modules/test/mock_timers").MockTimers)());
  }

  fn(...args) {
    const [[original = function () {}, implementation = original], { times }] = readArguments(args, [
      "original",
      "implementation",
    ]);
    return this.#track(createMock(original, implementation, times));
  }

  method(object, key, ...args) {
    const [[implementation], { getter = false, setter = false, times }] = readArguments(args, ["implementation"]);
    errors.validateBoolean(getter, "options.getter");
    errors.validateBoolean(setter, "options.setter");
    if (getter && setter)
      throw errors.ERR_INVALID_ARG_VALUE("options.setter", setter, "cannot be used with 'options.getter'");
    const [descriptor, putBack] = findProperty(object, key, !getter && !setter);
    const part = getter ? "get" : setter ? "set" : "value";
    const original = descriptor?.[part];
    if (typeof original !== "function") throw errors.ERR_INVALID_ARG_VALUE("methodName", original, "must be a method");
    const mocked = createMock(original, implementation ?? original, times, putBack);
    Object.defineProperty(object, key, {
      ...descriptor,
      configurable: descriptor.configurable || !Object.hasOwn(object, key),
      [part]: mocked,
    });
    return this.#track(mocked);
  }

  #accessor(kind, object, key, args) {
    const [[implementation], options] = readArguments(args, ["implementation"]);
    if (options[kind] === false) throw errors.ERR_INVALID_ARG_VALUE(`options.${kind}`, false, "cannot be false");
    return this.method(object, key, implementation, { ...options, [kind]: true });
  }

  getter(object, key, ...args) {
    return this.#accessor("getter", object, key, args);
  }

  setter(object, key, ...args) {
    return this.#accessor("setter", object, key, args);
  }

  property(object, key, ...given) {
    const [descriptor, restore] = findProperty(object, key);
    if (!descriptor) throw errors.ERR_INVALID_ARG_VALUE("propertyName", key, "is not a property of the object");
    const overrides = new Overrides();
    let value = given.length ? given[0] : object[key];
    let accesses = [];
    function access(type, usual) {
      const used = overrides.take(accesses.length, usual);
      accesses.push({ type, value: used, stack: new Error() });
      return used;
    }
    function set(replacement) {
      if (descriptor.writable === false) throw errors.ERR_INVALID_ARG_VALUE("propertyName", key, "cannot be set");
      value = access("set", replacement);
    }
    Object.defineProperty(object, key, {
      configurable: true,
      enumerable: descriptor.enumerable,
      get: () => access("get", value),
      set,
    });
    const mock = {
      get accesses() {
        return [...accesses];
      },
      accessCount: () => accesses.length,
      resetAccesses: () => void (accesses = []),
      mockImplementation: set,
      mockImplementationOnce: (once, onAccess) => overrides.add(once, accesses.length, onAccess, "onAccess"),
      restore,
    };
    return this.#track(new Proxy(object, { get: (_, name) => (name === "mock" ? mock : object[name]) }));
  }

  module() {
    throw errors.ERR_NOT_SUPPORTED("Mocking a module");
  }

  /** The latest first, so that a property that was mocked twice ends as it began. */
  restoreAll() {
    for (const controls of this.#controls.toReversed()) controls.restore();
  }

  reset() {
    this.restoreAll();
    this.#timers?.reset();
    this.#controls = [];
  }
}

exports.MockTracker = MockTracker;
