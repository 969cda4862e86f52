// Agreeing on a secret: Diffie-Hellman over primes and over curves, and key encapsulation.
"use strict";

const { Buffer } = require("buffer");
const errors = require("host/errors");
const { callable, nextTick } = require("host/tools");
const { cryptoError, isBytes, toBytes, encode, perform, toBigInt, fromBigInt } = require("modules/crypto/common");
const { pointOf } = require("modules/crypto/jwk");
const { curveName, groupPrime, safePrimeParams } = require("modules/crypto/generate");
const keyObjects = require("modules/crypto/keys");
const keys = native("keys");
const jobs = native("crypto_jobs");
const primes = native("primes");

function diffieHellman(options, callback) {
  errors.validateObject(options, "options");
  if (callback !== undefined) errors.validateFunction(callback, "callback");
  const [own, peer] = ["privateKey", "publicKey"].map((name) => {
    if (!options[name]) throw errors.ERR_INVALID_ARG_VALUE(`options.${name}`, options[name]);
    return keyObjects.handleOf(options[name], name === "privateKey");
  });
  const types = [own, peer].map(keyObjects.typeOf);
  if (types[0] !== types[1] || !["dh", "ec", "x448", "x25519"].includes(types[0])) {
    throw cryptoError(Error, "INCOMPATIBLE_KEY", `Incompatible key types for Diffie-Hellman: ${types.join(" and ")}`);
  }
  return jobs.agree(callback, own, types[0] === "dh" ? { pad: 1 } : undefined, "", peer);
}

// ---- Encapsulation. OpenSSL 3.0 has it for RSA alone.

function runKem(job, handle, input, callback, convert) {
  if (callback !== undefined) errors.validateFunction(callback, "callback");
  const verb = job === jobs.encapsulate ? "encapsulation" : "decapsulation";
  if (keyObjects.typeOf(handle) !== "rsa") {
    const error = cryptoError(Error, "OPERATION_FAILED", `Failed to initialize ${verb}: the key is not RSA`);
    if (!callback) throw error;
    return nextTick(callback, error);
  }
  return perform(callback, (mode) => job(mode, handle, { operation: "RSASVE" }, input), convert);
}

const encapsulate = (key, callback) =>
  runKem(jobs.encapsulate, keyObjects.handleOf(key, false), "", callback, (both) => ({
    sharedKey: Buffer.from(both.subarray(0, both.length / 2)),
    ciphertext: Buffer.from(both.subarray(both.length / 2)),
  }));

const decapsulate = (key, ciphertext, callback) =>
  runKem(
    jobs.decapsulate,
    keyObjects.handleOf(key, true),
    toBytes(ciphertext, "ciphertext"),
    callback,
    (secret) => secret,
  );

// ---- Over primes

const LEAST_BITS = 512;
const [NOT_PRIME, NOT_SAFE_PRIME, UNSUITABLE_GENERATOR, MODULUS_TOO_SMALL] = [1, 2, 8, 0x80];
const kState = Symbol("state");

const readNumber = (value, name, encoding) => toBigInt(toBytes(value, name, encoding));
const dhError = (reason) => errors.coded(Error, `ERR_OSSL_DH_${reason.toUpperCase().replaceAll(" ", "_")}`, reason);

function readGenerator(generator, encoding) {
  if (typeof generator === "number") errors.validateInt32(generator, "generator");
  else if (generator && typeof generator !== "string" && !isBytes(generator))
    throw errors.ERR_INVALID_ARG_TYPE(
      "generator",
      ["number", "string", "ArrayBuffer", "Buffer", "TypedArray", "DataView"],
      generator,
    );
  const g =
    !generator || typeof generator === "number" ? BigInt(generator || 2) : readNumber(generator, "generator", encoding);
  if (g < 2n) throw dhError("bad generator");
  return g;
}

function findPrime(bits, g) {
  if (bits < LEAST_BITS) throw dhError("modulus too small");
  return keys.decompose(jobs.generate(undefined, undefined, safePrimeParams(bits, Number(g)), "DH")).p;
}

/** The bits that say what is wrong with a group. */
function faultsOf({ p, g }) {
  const isPrime = (number) => primes.test(undefined, fromBigInt(number));
  const primality = isPrime(p) ? !isPrime(p >> 1n) && NOT_SAFE_PRIME : NOT_PRIME;
  return primality | (g >= p - 1n && UNSUITABLE_GENERATOR) | (p < 1n << BigInt(LEAST_BITS - 1) && MODULUS_TOO_SMALL);
}

/** `base` to the power of the private key, as wide as the prime. OpenSSL takes the same time whatever the key. */
function raise({ p, g, priv }, base) {
  const [own, peer] = [keys.compose("DH", true, { p, g, priv }), keys.compose("DH", false, { p, g, pub: base })];
  return jobs.agree(undefined, own, { pad: 1 }, "", peer);
}

function giveKey(number, kind, encoding) {
  if (number === undefined)
    throw cryptoError(Error, "INVALID_STATE", `No ${kind} key - did you forget to generate one?`);
  return encode(fromBigInt(number), encoding);
}

class Exchange {
  constructor(p, g, faults) {
    this[kState] = { p, g, faults, priv: undefined, pub: undefined };
  }

  get verifyError() {
    return (this[kState].faults ??= faultsOf(this[kState]));
  }

  generateKeys(encoding) {
    const state = this[kState];
    const { p, g } = state;
    state.priv ??= keys.decompose(jobs.generate(undefined, keys.compose("DH", true, { p, g }), undefined, "")).priv;
    const bytes = raise(state, g);
    state.pub = toBigInt(bytes);
    return encode(bytes, encoding);
  }

  computeSecret(key, inputEncoding, outputEncoding) {
    const state = this[kState];
    const peer = readNumber(key, "key", inputEncoding);
    if (peer < 2n || peer >= state.p - 1n)
      throw cryptoError(RangeError, "INVALID_KEYLEN", `Supplied key is too ${peer < 2n ? "small" : "large"}`);
    if (state.priv === undefined)
      throw cryptoError(Error, "INVALID_STATE", "Cannot compute shared secret without a private key");
    return encode(raise(state, peer), outputEncoding);
  }

  getPrime(encoding) {
    return encode(fromBigInt(this[kState].p), encoding);
  }

  getGenerator(encoding) {
    return encode(fromBigInt(this[kState].g), encoding);
  }

  getPublicKey(encoding) {
    return giveKey(this[kState].pub, "public", encoding);
  }

  getPrivateKey(encoding) {
    return giveKey(this[kState].priv, "private", encoding);
  }
}

class DiffieHellman extends Exchange {
  constructor(sizeOrKey, keyEncoding, generator, generatorEncoding) {
    if (typeof sizeOrKey === "number") errors.validateInt32(sizeOrKey, "sizeOrKey");
    else toBytes(sizeOrKey, "sizeOrKey", undefined, ["number"]);
    if (keyEncoding && keyEncoding !== "buffer" && !Buffer.isEncoding(keyEncoding))
      [keyEncoding, generator, generatorEncoding] = [undefined, keyEncoding, generator];
    const g = readGenerator(generator, generatorEncoding);
    if (typeof sizeOrKey === "number") super(findPrime(sizeOrKey, g), g, 0);
    else super(readNumber(sizeOrKey, "sizeOrKey", keyEncoding || undefined), g);
  }

  setPublicKey(key, encoding) {
    this[kState].pub = readNumber(key, "key", encoding);
    return this;
  }

  setPrivateKey(key, encoding) {
    this[kState].priv = readNumber(key, "key", encoding);
    return this;
  }
}

class DiffieHellmanGroup extends Exchange {
  constructor(name) {
    super(groupPrime(name, "name"), 2n, 0);
  }
}

// ---- Over curves

function formatPoint(handle, encoding, format = "uncompressed") {
  if (!["compressed", "uncompressed", "hybrid"].includes(format))
    throw cryptoError(TypeError, "ECDH_INVALID_FORMAT", `Invalid ECDH format: ${format}`);
  return encode(pointOf(handle, format), encoding);
}

function readPoint(group, point, code = "OPERATION_FAILED", message = "Failed to convert Buffer to EC_POINT") {
  try {
    return keys.compose("EC", false, { group, pub: point });
  } catch {
    throw cryptoError(Error, code, message);
  }
}

/** Undefined if the number is no key on that curve. */
function completePair(group, priv) {
  try {
    const bare = keys.compose("EC", true, { group, priv, "include-public": 0 });
    // Reading a key that lacks its public point makes OpenSSL compute it.
    const pair = keys.decode(keys.encode(bare, "DER", true, "type-specific"), "DER", true);
    return keys.isPair(pair) ? pair : undefined;
  } catch {
    return undefined;
  }
}

function requireKey(handle, kind) {
  if (handle) return handle;
  throw Object.assign(new Error(`Failed to get ECDH ${kind} key`), { code: "ERR_CRYPTO_OPERATION_FAILED" });
}

class ECDH {
  #group;
  #private;
  #public;

  constructor(curve) {
    errors.validateString(curve, "curve");
    this.#group = curveName(curve);
  }

  static convertKey(key, curve, inputEncoding, outputEncoding, format) {
    errors.validateString(curve, "curve");
    const point = toBytes(key, "key", inputEncoding);
    return formatPoint(readPoint(curveName(curve), point), outputEncoding, format);
  }

  generateKeys(encoding, format) {
    this.#private = this.#public = jobs.generate(undefined, undefined, { group: this.#group }, "EC");
    return this.getPublicKey(encoding, format);
  }

  getPublicKey(encoding, format) {
    return formatPoint(requireKey(this.#public, "public"), encoding, format);
  }

  getPrivateKey(encoding) {
    return encode(fromBigInt(keys.decompose(requireKey(this.#private, "private")).priv), encoding);
  }

  setPrivateKey(key, encoding) {
    const pair = completePair(this.#group, readNumber(key, "key", encoding));
    if (!pair) throw cryptoError(RangeError, "INVALID_KEYTYPE", "Private key is not valid for specified curve.");
    this.#private = this.#public = pair;
    return this;
  }

  setPublicKey(key, encoding) {
    this.#public = readPoint(this.#group, toBytes(key, "key", encoding));
    return this;
  }

  computeSecret(key, inputEncoding, outputEncoding) {
    const point = toBytes(key, "key", inputEncoding);
    if (!this.#private || !keys.equal(this.#private, this.#public))
      throw cryptoError(RangeError, "INVALID_KEYPAIR", "Invalid key pair");
    const peer = readPoint(
      this.#group,
      point,
      "ECDH_INVALID_PUBLIC_KEY",
      "Public key is not valid for specified curve",
    );
    return encode(jobs.agree(undefined, this.#private, undefined, "", peer), outputEncoding);
  }
}

const createDiffieHellmanGroup = (name) => new DiffieHellmanGroup(name);

exports.api = {
  encapsulate,
  decapsulate,
  diffieHellman,
  DiffieHellman: callable(DiffieHellman),
  DiffieHellmanGroup: callable(DiffieHellmanGroup),
  ECDH: callable(ECDH),
  createDiffieHellman: (...args) => new DiffieHellman(...args),
  createDiffieHellmanGroup,
  getDiffieHellman: createDiffieHellmanGroup,
  createECDH: (curve) => new ECDH(curve),
};
