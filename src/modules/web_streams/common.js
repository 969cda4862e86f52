// What the web streams share. Each public object is a thin face on a record that scripts cannot reach.
"use strict";

const errors = require("host/errors");
const { noop, setTag, kInspect } = require("host/tools");

const stateError = (what, Base = TypeError) =>
  errors.coded(Base, "ERR_INVALID_STATE", `Invalid state: ${what}`, stateError);

/** A promise that is settled from outside, and whose rejection is never reported as unhandled. */
class Signal {
  isPending = true;

  constructor() {
    this.promise = new Promise((resolve, reject) => {
      this.resolve = (value) => void ((this.isPending = false), resolve(value));
      this.reject = (error) => void ((this.isPending = false), reject(error), this.promise.catch(noop));
    });
  }

  /** Rejects this one if it is pending, or else a new one. */
  failed(error) {
    const signal = this.isPending ? this : new Signal();
    signal.reject(error);
    return signal;
  }
}

/** Chunks and their total size. */
class Queue {
  items = [];
  size = 0;

  get isEmpty() {
    return this.items.length === 0;
  }

  push(value, givenSize) {
    const size = +givenSize;
    if (!(size >= 0 && size < Infinity))
      throw errors.coded(RangeError, "ERR_INVALID_ARG_VALUE", `The argument 'size' is invalid. Received ${size}`);
    this.items.push({ value, size });
    this.size += size;
  }

  shift() {
    const { value, size } = this.items.shift();
    this.size = Math.max(this.size - size, 0);
    return value;
  }

  clear() {
    this.items = [];
    this.size = 0;
  }
}

function readStrategy(strategy, usualMark) {
  if (strategy !== undefined && strategy !== null) errors.validateObject(strategy, "strategy");
  const { highWaterMark = usualMark, size } = strategy ?? {};
  if (size !== undefined) errors.validateFunction(size, "strategy.size");
  if (!(+highWaterMark >= 0))
    throw errors.coded(
      RangeError,
      "ERR_INVALID_ARG_VALUE",
      `The property 'strategy.highWaterMark' is invalid. Received ${highWaterMark}`,
    );
  return { highWaterMark: +highWaterMark, size };
}

/** Reads a source's or sink's methods once. Each gives a promise, but for `start`. */
function readMethods(owner, label, names) {
  if (Object(owner) !== owner) throw errors.ERR_INVALID_ARG_TYPE(label, "object", owner);
  const methods = {};
  for (const name of names) {
    const method = owner[name];
    if (method === undefined) continue;
    errors.validateFunction(method, `${label}.${name}`);
    methods[name] =
      name === "start"
        ? (controller) => Reflect.apply(method, owner, [controller])
        : (...args) => attempt(() => Reflect.apply(method, owner, args));
  }
  return methods;
}

function attempt(work) {
  try {
    return Promise.resolve(work());
  } catch (error) {
    return Promise.reject(error);
  }
}

function Existing(object) {
  return object;
}

/** Its constructor gives private fields to an object that already exists. */
class Link extends Existing {
  #Class;
  #record;

  constructor(face, Class, record) {
    super(face);
    this.#Class = Class;
    this.#record = record;
  }

  static recordOf(face, Class) {
    return typeof face === "object" && face !== null && #Class in face && face.#Class === Class
      ? face.#record
      : undefined;
  }
}

/** Links a public class to its records, and makes its members enumerable, as Web IDL has them. */
function expose(Class, shown) {
  setTag(Class);
  for (const key of Object.getOwnPropertyNames(Class.prototype)) {
    if (key !== "constructor") Object.defineProperty(Class.prototype, key, { enumerable: true });
  }
  Class.prototype[kInspect] = function (depth, options, inspect) {
    return depth < 0 ? this : `${Class.name} ${inspect(shown?.(Link.recordOf(this, Class)) ?? {}, options)}`;
  };
  return {
    has: (face) => Link.recordOf(face, Class) !== undefined,
    link(record, face = Object.create(Class.prototype)) {
      return (record.face = new Link(face, Class, record));
    },
    of(face, argumentName) {
      const record = Link.recordOf(face, Class);
      if (record) return record;
      throw argumentName
        ? errors.ERR_INVALID_ARG_TYPE(argumentName, Class.name, face)
        : errors.ERR_INVALID_THIS(Class.name);
    },
  };
}

Object.assign(exports, {
  stateError,
  Signal,
  Queue,
  readStrategy,
  readMethods,
  attempt,
  expose,
  resolved: Promise.resolve(),
});
