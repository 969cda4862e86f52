// Hashes, HMAC and key derivation.
"use strict";

const { Buffer } = require("buffer");
const errors = require("host/errors");
const { findEncoding } = require("host/encodings");
const common = require("modules/crypto/common");
const hashes = native("hashes");
const jobs = native("crypto_jobs");

const { cryptoError, toBytes, toInput, requireDigest, perform } = common;
const kState = Symbol("state");
const secretBytes = (key, name, encoding) =>
  typeof key === "string" || common.isBytes(key)
    ? toBytes(key, name, encoding)
    : require("modules/crypto/keys").secretBytes(key, name);
const outputEncoding = (encoding) => (encoding ? findEncoding(`${encoding}`) : undefined);
const finalized = () => cryptoError(Error, "HASH_FINALIZED", "Digest already called");

function supportedDigest(name) {
  errors.validateString(name, "algorithm");
  const digest = common.findDigest(name);
  if (!digest) throw new Error("Digest method not supported");
  return digest;
}

function outputSize(digest, size = digest.size) {
  errors.validateUint32(size, "options.outputLength");
  if (size === digest.size || digest.isExtendable) return size;
  throw errors.coded(
    Error,
    "ERR_OSSL_EVP_NOT_XOF_OR_INVALID_LENGTH",
    `Output length ${size} is invalid for ${common.shortName(digest.name)}, which does not support XOF`,
  );
}

const shared = {
  update(data, encoding) {
    if (this[kState].isDone) throw finalized();
    hashes.update(this[kState].handle, toInput(data, encoding));
    return this;
  },
  _transform(chunk, encoding, callback) {
    this.update(chunk, encoding);
    callback();
  },
  _flush(callback) {
    const state = this[kState];
    if (!state.isDone) this.push((state.result = hashes.finish(state.handle, state.size)));
    callback();
  },
};

function finish(state, encoding) {
  state.isDone = true;
  return state.result
    ? common.encode(state.result, encoding)
    : hashes.finish(state.handle, state.size, outputEncoding(encoding));
}

const Hash = common.lazyTransform(
  "Hash",
  function (algorithm, options) {
    const original = algorithm?.[kState];
    const digest = original?.digest ?? supportedDigest(algorithm);
    const size = outputSize(digest, options?.outputLength);
    this[kState] = {
      handle: hashes.startHash(original?.handle ?? digest.handle),
      digest,
      size,
      isDone: false,
      result: undefined,
    };
    return options;
  },
  {
    ...shared,
    copy(options) {
      if (this[kState].isDone) throw finalized();
      return new Hash(this, options);
    },
    digest(encoding) {
      if (this[kState].isDone) throw finalized();
      return finish(this[kState], encoding);
    },
  },
);

const Hmac = common.lazyTransform(
  "Hmac",
  function (algorithm, key, options) {
    errors.validateString(algorithm, "hmac");
    const bytes = secretBytes(key, "key", options?.encoding);
    const digest = requireDigest(algorithm);
    this[kState] = {
      handle: hashes.restartMac((digest.hmac ??= hashes.startMac("HMAC", "", digest.name)), bytes),
      digest,
      size: digest.size,
      isDone: false,
      result: undefined,
    };
    return options;
  },
  {
    ...shared,
    digest(encoding) {
      return this[kState].isDone ? common.encode(Buffer.alloc(0), encoding) : finish(this[kState], encoding);
    },
  },
);

function hash(algorithm, data, options = "hex") {
  errors.validateString(algorithm, "algorithm");
  toInput(data, undefined, "input");
  if (typeof options !== "string") errors.validateObject(options, "options");
  const encoding = typeof options === "string" ? options : (options.outputEncoding ?? "hex");
  errors.validateString(encoding, "outputEncoding");
  if (encoding.toLowerCase() !== "buffer" && findEncoding(encoding) === undefined)
    throw errors.ERR_INVALID_ARG_VALUE("outputEncoding", encoding);
  const digest = supportedDigest(algorithm);
  return common.digestOf(digest, data, outputSize(digest, options.outputLength), findEncoding(encoding));
}

// Each of these checks its arguments and gives a function that takes the mode of `perform`.

function pbkdf2(password, salt, iterations, size, digest) {
  errors.validateString(digest, "digest");
  const params = { pass: toBytes(password, "password"), salt: toBytes(salt, "salt"), iter: iterations, pkcs5: 1 };
  errors.validateInt32(iterations, "iterations", 1);
  errors.validateInt32(size, "keylen", 0);
  params.digest = requireDigest(digest).name;
  return (mode) => jobs.deriveBytes(mode, undefined, params, "PBKDF2", size);
}

function scrypt(password, salt, size, options = {}) {
  const params = { pass: toBytes(password, "password"), salt: toBytes(salt, "salt") };
  errors.validateInt32(size, "keylen", 0);
  for (const [short, long, fallback] of [
    ["N", "cost", 16384],
    ["r", "blockSize", 8],
    ["p", "parallelization", 1],
  ]) {
    if (options[short] !== undefined && options[long] !== undefined)
      throw errors.ERR_INCOMPATIBLE_OPTION_PAIR(short, long);
    const name = options[short] === undefined ? long : short;
    const { [name]: value = 0 } = options;
    errors.validateUint32(value, name);
    params[short.toLowerCase()] = value || fallback;
  }
  if (options.maxmem !== undefined) errors.validateInteger(options.maxmem, "maxmem", 0);
  const { n, r, p } = params;
  params.maxmem_bytes = options.maxmem || 32 << 20;
  if (n < 2 || n & (n - 1) || n >= 2 ** (16 * r) || r * p >= 2 ** 30 || 128 * r * (n + 2 + p) > params.maxmem_bytes) {
    throw cryptoError(
      RangeError,
      "INVALID_SCRYPT_PARAMS",
      "Invalid scrypt params: N is not a power of two, or memory limit exceeded",
    );
  }
  return (mode) => jobs.deriveBytes(mode, undefined, params, "SCRYPT", size);
}

function hkdf(digest, key, salt, info, size) {
  errors.validateString(digest, "digest");
  const params = { key: secretBytes(key, "ikm"), salt: toBytes(salt, "salt"), info: toBytes(info, "info") };
  errors.validateInteger(size, "length", 0, 2 ** 31 - 1);
  if (params.info.length > 1024)
    throw errors.ERR_OUT_OF_RANGE("info", "must not contain more than 1024 bytes", params.info.length);
  params.digest = requireDigest(digest).name;
  if (size > 255 * requireDigest(digest).size) throw cryptoError(RangeError, "INVALID_KEYLEN", "Invalid key length");
  return (mode) =>
    perform(
      mode,
      (inner) => jobs.deriveBytes(inner, undefined, params, "HKDF", size),
      (bytes) => bytes.buffer,
    );
}

function later(start, callback) {
  errors.validateFunction(callback, "callback");
  start(callback);
}

exports.derivations = { pbkdf2, hkdf };
exports.api = {
  Hash,
  Hmac,
  hash,
  createHash: (algorithm, options) => new Hash(algorithm, options),
  createHmac: (algorithm, key, options) => new Hmac(algorithm, key, options),
  getHashes: () => common.nameList(hashes.digestNames()),
  pbkdf2: (password, salt, iterations, size, digest, callback) =>
    later(pbkdf2(password, salt, iterations, size, typeof digest === "function" ? undefined : digest), callback),
  pbkdf2Sync: (...args) => pbkdf2(...args)(),
  scrypt: (password, salt, size, options, callback) =>
    later(scrypt(password, salt, size, callback === undefined ? undefined : options), callback ?? options),
  scryptSync: (...args) => scrypt(...args)(),
  hkdf: (digest, key, salt, info, size, callback) => later(hkdf(digest, key, salt, info, size), callback),
  hkdfSync: (...args) => hkdf(...args)(),
};
