// Signatures, and encryption with RSA keys.
"use strict";

const { Buffer } = require("buffer");
const { Writable } = require("stream");
const errors = require("host/errors");
const { callable } = require("host/tools");
const common = require("modules/crypto/common");
const { handleOf, typeOf } = require("modules/crypto/keys");
const hashes = native("hashes");
const keys = native("keys");
const jobs = native("crypto_jobs");

const { cryptoError, toBytes, requireDigest, perform, toBigInt, fromBigInt } = common;
const PKCS1_PADDING = 1;
const OAEP_PADDING = 4;
const PSS_PADDING = 6;
const SALT_AUTOMATIC = -2;
const MAX_CONTEXT_SIZE = 255;

// ---- DSA and ECDSA signatures: two integers, in DER or side by side

function derItem(tag, content) {
  return Buffer.concat([
    Buffer.from(content.length < 128 ? [tag, content.length] : [tag, 0x81, content.length]),
    content,
  ]);
}

function derFromPair(signature, size) {
  if (signature.length !== 2 * size) return Buffer.alloc(0);
  const integers = [signature.subarray(0, size), signature.subarray(size)].map((half) => {
    const bytes = fromBigInt(toBigInt(half));
    return derItem(2, bytes[0] < 128 ? bytes : Buffer.concat([Buffer.of(0), bytes]));
  });
  return derItem(0x30, Buffer.concat(integers));
}

function pairFromDer(der, size) {
  const first = der[1] < 128 ? 4 : 5;
  const second = first + der[first - 1] + 2;
  return Buffer.concat(
    [der.subarray(first, second - 2), der.subarray(second)].map((half) => fromBigInt(toBigInt(half), size)),
  );
}

// ---- Signing

function integerOption(options, name) {
  const value = options[name];
  if (value !== undefined && value !== (value | 0)) throw errors.ERR_INVALID_ARG_VALUE(`options.${name}`, value);
  return value;
}

function orderBits(handle, type) {
  if (type === "ec") return keys.describe(handle)[1];
  return type === "dsa" ? keys.decompose(handle).q.toString(2).length : 0;
}

/** Returns the EdDSA context, or undefined if it is absent or empty. */
function readContext({ context }, type) {
  if (context === undefined) return undefined;
  errors.validateView(context, "options.context");
  if (context.byteLength > MAX_CONTEXT_SIZE)
    throw errors.coded(RangeError, "ERR_OUT_OF_RANGE", `context string must be at most ${MAX_CONTEXT_SIZE} bytes`);
  if (context.byteLength === 0) return undefined;
  if (!type.startsWith("ed")) throw cryptoError(Error, "OPERATION_FAILED", "Context parameter is unsupported");
  return common.asBuffer(context);
}

/** What both signing and verifying need from the key argument. `halfSize` is set for side-by-side integers. */
function readKey(key, isPrivate) {
  const handle = handleOf(key, isPrivate);
  const type = typeOf(handle);
  const padding = integerOption(key, "padding") ?? (type === "rsa-pss" ? PSS_PADDING : PKCS1_PADDING);
  const saltLength = integerOption(key, "saltLength");
  const { dsaEncoding = "der" } = key;
  if (dsaEncoding !== "der" && dsaEncoding !== "ieee-p1363")
    throw errors.ERR_INVALID_ARG_VALUE("options.dsaEncoding", dsaEncoding);
  const limits = type === "rsa-pss" ? keys.decompose(handle) : {};
  const saltlen = padding === PSS_PADDING ? (saltLength ?? limits.saltlen ?? SALT_AUTOMATIC) : undefined;
  return {
    handle,
    type,
    context: readContext(key, type),
    params: type.startsWith("rsa") ? { "pad-mode": padding, saltlen } : {},
    usualDigest: limits.digest ?? "sha256",
    signsWhole: type.startsWith("ed"),
    halfSize: dsaEncoding === "der" ? 0 : Math.ceil(orderBits(handle, type) / 8),
  };
}

/** Delivers a result that is already computed. `mode` is that of `perform`. */
function deliverResult(mode, result) {
  if (mode === undefined) return result;
  return mode === true ? Promise.resolve(result) : void require("timers").setImmediate(mode, null, result);
}

/** Signs `message` with an EdDSA key, or verifies `signature`. */
function useEdwardsKey(mode, { handle, type, context }, message, signature) {
  const eddsa = require("modules/crypto/eddsa");
  if (signature && eddsa.hasSmallOrderPoint(type, handle, signature)) return deliverResult(mode, false);
  if (!context) return (signature ? jobs.verifyMessage : jobs.signMessage)(mode, handle, undefined, message, signature);
  const operation = signature ? eddsa.verifyWithContext : eddsa.signWithContext;
  return deliverResult(mode, operation(type, handle, context, message, signature));
}

/** Signs `hash`, or verifies `signature`. */
function useKey(mode, { handle, params, halfSize }, digest, hash, signature) {
  const all = { digest: digest.name, ...params };
  if (signature) return jobs.verify(mode, handle, all, hash, halfSize ? derFromPair(signature, halfSize) : signature);
  const start = (inner) => jobs.sign(inner, handle, all, hash);
  return perform(mode, start, (der) => (halfSize ? pairFromDer(der, halfSize) : der));
}

function onMessage(mode, algorithm, data, key, signature) {
  if (algorithm !== undefined && algorithm !== null) errors.validateString(algorithm, "algorithm");
  if (mode !== undefined && mode !== true) errors.validateFunction(mode, "callback");
  const message = toBytes(data, "data");
  if (!key && !signature) throw cryptoError(Error, "SIGN_KEY_REQUIRED", "No key provided to sign");
  const use = readKey(key, !signature);
  if (use.signsWhole && algorithm)
    throw errors.coded(Error, "ERR_OSSL_INVALID_DIGEST", "This type of key takes no digest");
  if (use.signsWhole) return useEdwardsKey(mode, use, message, signature);
  const digest = requireDigest(algorithm ?? use.usualDigest);
  return useKey(mode, use, digest, common.digestOf(digest, message), signature);
}

const kDigest = Symbol("digest");
const kHash = Symbol("hash");

function pendingHash(stream) {
  if (!stream[kHash]) throw cryptoError(Error, "INVALID_STATE", "Not initialised");
  return stream[kHash];
}

function finishStream(stream, key, signature) {
  const use = readKey(key, !signature);
  if (use.signsWhole) throw cryptoError(Error, "UNSUPPORTED_OPERATION", "Unsupported crypto operation");
  const hash = hashes.finish(pendingHash(stream), stream[kDigest].size);
  stream[kHash] = undefined;
  return useKey(undefined, use, stream[kDigest], hash, signature);
}

class Digesting extends Writable {
  constructor(algorithm, options) {
    super(options);
    errors.validateString(algorithm, "algorithm");
    this[kDigest] = requireDigest(/^dss1$/i.test(algorithm) ? "sha1" : algorithm);
    this[kHash] = hashes.startHash(this[kDigest].handle);
  }

  update(data, encoding) {
    hashes.update(pendingHash(this), common.toInput(data, encoding));
    return this;
  }

  _write(chunk, encoding, callback) {
    this.update(chunk, encoding);
    callback();
  }
}

class Sign extends Digesting {
  sign(key, encoding) {
    if (!key) throw cryptoError(Error, "SIGN_KEY_REQUIRED", "No key provided to sign");
    return common.encode(finishStream(this, key), encoding);
  }
}

class Verify extends Digesting {
  verify(key, signature, encoding) {
    return finishStream(this, key, toBytes(signature, "signature", encoding));
  }
}

// ---- Encryption

const rsaOperation = (job, needsPrivate, usualPadding) => (key, data) => {
  const { padding = usualPadding, oaepHash, mgf1Hash, oaepLabel, encoding } = key ?? {};
  for (const [name, digest] of Object.entries({ oaepHash, mgf1Hash })) {
    if (digest === undefined) continue;
    errors.validateString(digest, `key.${name}`);
    if (!common.findDigest(digest)) throw errors.coded(Error, "ERR_OSSL_EVP_INVALID_DIGEST", "Invalid digest used");
  }
  // Whether this padding was well formed leaks through timing, and gives the key away.
  if (job === jobs.decrypt && padding === PKCS1_PADDING)
    throw errors.ERR_INVALID_ARG_VALUE("padding", padding, "is no longer supported for private decryption");
  const params = { "pad-mode": padding };
  if (padding === OAEP_PADDING) params.digest = requireDigest(oaepHash ?? "sha1").name;
  if (padding === OAEP_PADDING && mgf1Hash) params["mgf1-digest"] = requireDigest(mgf1Hash).name;
  if (oaepLabel !== undefined) params["oaep-label"] = toBytes(oaepLabel, "key.oaepLabel", encoding);
  return job(undefined, handleOf(key, needsPrivate), params, toBytes(data, "buffer", encoding));
};

exports.onMessage = onMessage;
exports.api = {
  Sign: callable(Sign),
  Verify: callable(Verify),
  createSign: (algorithm, options) => new Sign(algorithm, options),
  createVerify: (algorithm, options) => new Verify(algorithm, options),
  sign: (algorithm, data, key, callback) => onMessage(callback, algorithm, data, key),
  verify(algorithm, data, key, signature, callback) {
    if (!common.isBytes(signature)) errors.validateView(signature, "signature");
    return onMessage(callback, algorithm, data, key, common.asBuffer(signature));
  },
  publicEncrypt: rsaOperation(jobs.encrypt, false, OAEP_PADDING),
  privateDecrypt: rsaOperation(jobs.decrypt, true, OAEP_PADDING),
  privateEncrypt: rsaOperation(jobs.sign, true, PKCS1_PADDING),
  publicDecrypt: rsaOperation(jobs.recover, false, PKCS1_PADDING),
};
