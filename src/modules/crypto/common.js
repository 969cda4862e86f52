// What the parts of node:crypto share. Loading this loads OpenSSL.
"use strict";

const { Buffer } = require("buffer");
const errors = require("host/errors");
const { converting, extend } = require("host/tools");
const { findEncoding } = require("host/encodings");
const hashes = native("hashes");

hashes.load();

/** An error whose code is ERR_CRYPTO_ and `name`. */
const cryptoError = (Base, name, message) => errors.coded(Base, `ERR_CRYPTO_${name}`, message, cryptoError);

const { isAnyArrayBuffer: isBuffer } = require("util/types");
const isBytes = (value) => ArrayBuffer.isView(value) || isBuffer(value);

/** A Buffer over the same memory. */
const asBuffer = (bytes) =>
  ArrayBuffer.isView(bytes) ? Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength) : Buffer.from(bytes);

function toBytes(value, name, encoding, alsoTypes = []) {
  if (typeof value === "string") return Buffer.from(value, encoding === "buffer" ? "utf8" : encoding);
  if (isBytes(value)) return asBuffer(value);
  throw errors.ERR_INVALID_ARG_TYPE(
    name,
    ["string", "ArrayBuffer", "Buffer", "TypedArray", "DataView", ...alsoTypes],
    value,
  );
}

/** What `update` is given, in a form that the bindings take. */
function toInput(data, encoding, name = "data") {
  if (ArrayBuffer.isView(data)) return data;
  if (typeof data !== "string")
    throw errors.ERR_INVALID_ARG_TYPE(name, ["string", "Buffer", "TypedArray", "DataView"], data);
  const id = findEncoding(encoding);
  if (encoding === "hex" && data.length % 2)
    throw errors.ERR_INVALID_ARG_VALUE("encoding", encoding, `is invalid for data of length ${data.length}`);
  return id ? Buffer.from(data, encoding) : data;
}

const encode = (buffer, encoding) => (encoding && encoding !== "buffer" ? buffer.toString(encoding) : buffer);

const digests = new Map();

/** Undefined for an unknown name. */
function findDigest(name) {
  if (!digests.has(name)) {
    const facts = hashes.findDigest(name);
    if (!facts) return undefined;
    digests.set(name, { handle: facts[0], name: facts[1], size: facts[2], isExtendable: facts[3], hmac: undefined });
  }
  return digests.get(name);
}

function requireDigest(name) {
  const digest = findDigest(name);
  if (!digest) throw cryptoError(TypeError, "INVALID_DIGEST", `Invalid digest: ${name}`);
  return digest;
}

/** As Node spells a digest that OpenSSL calls `name`. */
const shortName = (name) => name.toLowerCase().replace("sha2-", "sha");

function digestOf(digest, data, size = digest.size, encoding = undefined) {
  const hash = hashes.startHash(digest.handle);
  hashes.update(hash, data);
  return hashes.finish(hash, size, encoding);
}

/** Runs a job whose result goes through `convert`. `mode` is a callback, true for a promise, or undefined to wait. */
function perform(mode, start, convert) {
  if (mode === undefined) return convert(start(undefined));
  if (mode === true) return start(true).then(convert);
  start(converting(convert, mode));
  return undefined;
}

/** A constructor of transform streams that sets up the stream only if it is used as one. */
function lazyTransform(name, initialize, methods) {
  const { Transform } = require("stream");
  const kOptions = Symbol("options");
  function Class(...args) {
    if (!(this instanceof Class)) return new Class(...args);
    this[kOptions] = initialize.apply(this, args);
  }
  Object.defineProperty(Class, "name", { value: name });
  extend(Class, Transform, methods);
  for (const key of ["_readableState", "_writableState"]) {
    Object.defineProperty(Class.prototype, key, {
      get() {
        Transform.call(this, this[kOptions]);
        this._writableState.decodeStrings = false;
        return this[key];
      },
      set(value) {
        Object.defineProperty(this, key, { value, enumerable: true, writable: true, configurable: true });
      },
      enumerable: true,
      configurable: true,
    });
  }
  return Class;
}

/** Lower-cased duplicates are dropped. */
function nameList(names) {
  return [...new Map(names.map((name) => [name.toLowerCase(), name])).values()].sort();
}

Object.assign(exports, {
  cryptoError,
  isBuffer,
  isBytes,
  asBuffer,
  toBytes,
  toInput,
  encode,
  findDigest,
  requireDigest,
  shortName,
  digestOf,
  perform,
  lazyTransform,
  nameList,
  toBigInt: (bytes) => BigInt(`0x0${asBuffer(bytes).toString("hex")}`),
  fromBigInt(number, size = 0) {
    const digits = number.toString(16);
    return Buffer.from(digits.padStart(Math.max(2 * size, digits.length + (digits.length % 2)), "0"), "hex");
  },
});
