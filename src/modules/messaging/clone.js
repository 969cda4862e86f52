// The structured clone algorithm, in two halves: a value becomes a flat list, which can cross to another thread, and
// the list becomes a new value. Each entry of the list is a tag, followed by what that tag needs.
"use strict";

const { classOf, unbox, isLoaded, copyPlain } = native("engine");

// modules/messaging/ports.c knows that the first tag is zero.
const [
  PRIMITIVE,
  BIGINT,
  SEEN,
  OBJECT,
  ARRAY,
  MAP,
  SET,
  DATE,
  REGEXP,
  BOXED,
  BUFFER,
  VIEW,
  ERROR,
  EXCEPTION,
  BLOB,
  KEY,
  HISTOGRAM,
  PORT,
  TRANSFERRED,
] = Array(19).keys();
/** A method that gives up a port's handle. */
const kTransfer = Symbol("transfer");
const errorTypes = { __proto__: null, Error, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError };
const viewTypes = {
  __proto__: null,
  DataView,
  Int8Array,
  Uint8Array,
  Uint8ClampedArray,
  Int16Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
  Float16Array,
  Float32Array,
  Float64Array,
  BigInt64Array,
  BigUint64Array,
};
const untransferable = new WeakSet();
const uncloneable = new WeakSet();
let hasUncloneable = false;

function markUncloneable(object) {
  uncloneable.add(object);
  hasUncloneable = true;
}

/** Whether plain data may be left to host/plain_data.c, which knows nothing of those marks. */
const takesShortcuts = () => !hasUncloneable;

/** Classes whose state is private, so that a copy of their properties would be empty. */
const hostClasses = [["modules/url/whatwg", "URL"]];

/**
 * Classes that can only be transferred: the script that defines each, its name, and a function that returns
 * `isTransferable(object, transfers)`, `detach(object)`, which returns at most two list items, and `attach(...items)`.
 */
const transferableClasses = [
  ["modules/fs/handle", "FileHandle", () => require("modules/fs/handle").transfer],
  ["modules/web_streams/readable", "ReadableStream", () => require("modules/web_streams/transfer").readable],
  ["modules/web_streams/writable", "WritableStream", () => require("modules/web_streams/transfer").writable],
  ["modules/web_streams/transform", "TransformStream", () => require("modules/web_streams/transfer").transform],
];
const findTransferableClass = (value) =>
  transferableClasses.findIndex(
    ([script, name]) => isLoaded(script) && value instanceof (require(script).api ?? require(script))[name],
  );
const getTransferSteps = (classIndex) => transferableClasses[classIndex]?.[2]();

const cloneError = (message) =>
  new (require("modules/dom_exception/dom_exception").DOMException)(message, "DataCloneError");
const isInstance = (value, script, name) => isLoaded(script) && value instanceof require(script)[name];

class Flattener {
  list = [];
  #seen = new Map();
  #places = new Map(); // where each thing to transfer goes in the list
  #transfers;
  #copiesBuffers;

  constructor(transfers, copiesBuffers) {
    this.#transfers = new Set(transfers);
    this.#copiesBuffers = copiesBuffers;
    if (this.#transfers.size < transfers.length) {
      const repeated = transfers.find((item, i) => transfers.indexOf(item) < i);
      throw cloneError(`Transfer list contains duplicate ${repeated?.constructor?.name}`);
    }
    for (const item of transfers) {
      const isBuffer = classOf(item) === "ArrayBuffer" && !item.detached;
      const isValid =
        isBuffer ||
        item?.[kTransfer] ||
        getTransferSteps(findTransferableClass(item))?.isTransferable(item, this.#transfers);
      if (untransferable.has(item) || !isValid) throw cloneError("Found invalid object in transferList.");
    }
  }

  #addPairs(pairs) {
    this.list.push(pairs.length);
    for (const [key, value] of pairs) {
      this.add(key);
      this.add(value);
    }
  }

  /** The first `indexes` keys are known to be 0, 1, 2 and so on, which travel faster as numbers. */
  #addProperties(object, keys = Object.keys(object), indexes = 0) {
    this.list.push(keys.length);
    for (let i = 0; i < keys.length; i++) {
      const key = i < indexes ? i : keys[i];
      this.list.push(key);
      this.add(object[key]);
    }
  }

  #addTransferred(tag, value) {
    this.#places.set(value, this.list.push(tag, undefined) - 1);
  }

  add(value) {
    const { list } = this;
    if (typeof value === "bigint") return list.push(BIGINT, `${value}`);
    if (typeof value === "symbol" || typeof value === "function")
      throw cloneError(`${String(value)} could not be cloned.`);
    if (typeof value !== "object" || value === null) return list.push(PRIMITIVE, value);
    if (this.#seen.has(value)) return list.push(SEEN, this.#seen.get(value));
    this.#seen.set(value, this.#seen.size);
    if (uncloneable.has(value) && classOf(value) !== "ArrayBuffer")
      throw cloneError("Cannot clone object of unsupported type.");
    const kind = classOf(value);
    if (kind in viewTypes) {
      list.push(VIEW, kind, value.byteOffset, kind === "DataView" ? value.byteLength : value.length);
      return this.add(value.buffer);
    }
    switch (kind) {
      case "Array": {
        const [keys, length] = [Object.keys(value), value.length];
        list.push(ARRAY, length);
        return this.#addProperties(value, keys, keys[length - 1] === `${length - 1}` ? length : 0);
      }
      case "Map":
        list.push(MAP);
        return this.#addPairs([...Map.prototype.entries.call(value)]);
      case "Set":
        list.push(SET);
        return this.#addPairs([...Set.prototype.values.call(value)].map((item) => [item]));
      case "Date":
        return list.push(DATE, Date.prototype.getTime.call(value));
      case "RegExp":
        return list.push(REGEXP, value.source, value.flags);
      case "Boxed":
        list.push(BOXED);
        return this.add(unbox(value));
      case "SharedArrayBuffer":
        return list.push(BUFFER, value);
      case "ArrayBuffer":
        if (value.detached) throw cloneError("An ArrayBuffer is detached and could not be cloned.");
        if (this.#transfers.has(value)) return this.#addTransferred(BUFFER, value);
        return list.push(BUFFER, this.#copiesBuffers ? value.slice() : value);
      case "WebAssembly.Module":
      case "WebAssembly.Memory": {
        const copy = native("ports").cloneWasmObject(value);
        if (!copy) throw cloneError("#<Memory> could not be cloned.");
        return list.push(BUFFER, copy);
      }
      case "Error":
        if (isInstance(value, "modules/dom_exception/dom_exception", "DOMException"))
          return list.push(EXCEPTION, value.message, value.name, String(value.stack));
        list.push(ERROR, String(value.name));
        return this.#addProperties(
          Object.fromEntries(
            ["stack", "message", "cause"].filter((key) => key in value).map((key) => [key, value[key]]),
          ),
        );
      case "Object":
      case "Arguments":
        return this.#addObject(value);
      default:
        throw cloneError(`#<${kind.replace("WebAssembly.", "")}> could not be cloned.`);
    }
  }

  #addObject(value) {
    if (Object.getPrototypeOf(value) !== Object.prototype) {
      const classIndex = findTransferableClass(value);
      if (this.#transfers.has(value)) {
        if (classIndex < 0) return this.#addTransferred(PORT, value);
        this.#addTransferred(TRANSFERRED, value);
        return this.list.push(undefined, classIndex);
      }
      if (value[kTransfer] || classIndex >= 0)
        throw cloneError("Object that needs transfer was found in message but not listed in transferList");
      if (hostClasses.some(([script, name]) => isInstance(value, script, name)))
        throw cloneError("Cannot clone object of unsupported type.");
      const packedKey = isLoaded("modules/crypto/keys") && require("modules/crypto/keys").pack(value);
      if (packedKey) return this.list.push(KEY, packedKey);
      if (isInstance(value, "modules/perf_hooks/histogram", "Histogram"))
        return this.list.push(HISTOGRAM, ...require("modules/perf_hooks/histogram").pack(value));
      if (isInstance(value, "modules/blob/blob", "Blob")) {
        return this.list.push(
          BLOB,
          new Uint8Array(require("modules/blob/blob").bytesOf(value)).buffer,
          value.type,
          value.name,
          value.lastModified,
        );
      }
    }
    this.list.push(OBJECT);
    return this.#addProperties(value);
  }

  /** Nothing is given up until the whole value is known to be cloneable. */
  finish() {
    for (const item of this.#transfers) {
      const steps = getTransferSteps(findTransferableClass(item));
      const moved = steps?.detach(item) ?? [item[kTransfer] ? item[kTransfer]() : item.transfer()];
      if (this.#places.has(item)) moved.forEach((part, i) => (this.list[this.#places.get(item) + i] = part));
    }
    return this.list;
  }
}

function flatten(value, transfers = [], copiesBuffers = false) {
  const flattener = new Flattener(transfers, copiesBuffers);
  flattener.add(value);
  return flattener.finish();
}

const unflatten = (list) => (list[0] === PRIMITIVE ? list[1] : rebuild(list));

function rebuild(list) {
  const seen = [];
  let at = 0;
  const next = () => list[at++];

  function withProperties(object, index, enumerable = true) {
    seen[index] = object;
    for (let count = next(); count > 0; count--) {
      const key = next();
      if (enumerable && !(key in object)) object[key] = read();
      else Object.defineProperty(object, key, { value: read(), enumerable, writable: true, configurable: true });
    }
    return object;
  }

  function withPairs(collection, index, add) {
    seen[index] = collection;
    for (let count = next(); count > 0; count--) add.call(collection, read(), read());
    return collection;
  }

  function readObject(tag, index) {
    switch (tag) {
      case OBJECT:
        return withProperties({}, index);
      case ARRAY: {
        const length = next();
        const array = withProperties([], index);
        array.length = length;
        return array;
      }
      case MAP:
        return withPairs(new Map(), index, Map.prototype.set);
      case SET:
        return withPairs(new Set(), index, Set.prototype.add);
      case DATE:
        return new Date(next());
      case REGEXP:
        return new RegExp(next(), next());
      case BOXED:
        return Object(read());
      case BUFFER:
        return next();
      case VIEW: {
        const [kind, offset, length] = [next(), next(), next()];
        return new viewTypes[kind](read(), offset, length);
      }
      case ERROR:
        return withProperties(new (errorTypes[next()] ?? Error)(), index, false);
      case EXCEPTION:
        return Object.assign(new (require("modules/dom_exception/dom_exception").DOMException)(next(), next()), {
          stack: next(),
        });
      case KEY:
        return require("modules/crypto/keys").unpack(next());
      case HISTOGRAM:
        return require("modules/perf_hooks/histogram").unpack(next(), next());
      case BLOB: {
        const { Blob, File } = require("modules/blob/blob");
        const [bytes, type, name, lastModified] = [next(), next(), next(), next()];
        return name === undefined ? new Blob([bytes], { type }) : new File([bytes], name, { type, lastModified });
      }
      case TRANSFERRED: {
        const items = [next(), next()];
        return getTransferSteps(next()).attach(...items);
      }
      default:
        return require("modules/messaging/messaging").wrapPort(next());
    }
  }

  function read() {
    const tag = next();
    if (tag === PRIMITIVE) return next();
    if (tag === BIGINT) return BigInt(next());
    if (tag === SEEN) return seen[next()];
    const index = seen.push(undefined) - 1;
    return (seen[index] = readObject(tag, index));
  }

  return read();
}

/** A list of things to transfer, given by itself or as the `transfer` of options. */
function toTransfers(options) {
  if (options === undefined || options === null) return [];
  const list =
    Object(options) === options && !options[Symbol.iterator]
      ? options.transfer === undefined
        ? []
        : options.transfer
      : options;
  try {
    if (Object(list) === list) return [...list];
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
  }
  const name = list === options ? "transferList" : "options.transfer";
  throw require("host/errors").coded(
    TypeError,
    "ERR_INVALID_ARG_TYPE",
    `Optional ${name} argument must be an iterable`,
  );
}

function structuredClone(value, options = undefined) {
  if (arguments.length === 0) throw require("host/errors").ERR_MISSING_ARGS("value");
  const transfers = toTransfers(options);
  const copy = transfers.length === 0 && takesShortcuts() ? copyPlain(value) : undefined;
  return copy ?? unflatten(flatten(value, transfers, true));
}

Object.assign(exports, {
  structuredClone,
  flatten,
  unflatten,
  toTransfers,
  cloneError,
  errorTypes,
  viewTypes,
  untransferable,
  markUncloneable,
  takesShortcuts,
  kTransfer,
});
