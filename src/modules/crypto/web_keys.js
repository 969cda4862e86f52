// CryptoKey, and making and exporting keys for the Web Cryptography API.
"use strict";

const { Buffer } = require("buffer");
const errors = require("host/errors");
const { setTag, kInspect } = require("host/tools");
const { toBigInt, fromBigInt } = require("modules/crypto/common");
const { curves, pointOf } = require("modules/crypto/jwk");
const { webKeys, materialOf, SecretKeyObject, PublicKeyObject, api } = require("modules/crypto/keys");
const { algorithms, failure, normalize, copyBytes } = require("modules/crypto/web_algorithms");

const formats = ["raw", "raw-secret", "raw-public", "raw-private", "raw-seed", "spki", "pkcs8", "jwk"];
const allUsages = "encrypt decrypt sign verify deriveKey deriveBits wrapKey unwrapKey".split(" ");
const kemUsages = "encapsulateBits decapsulateBits encapsulateKey decapsulateKey".split(" ");
const hmacBlockBits = {
  "SHA-1": 512,
  "SHA-256": 512,
  "SHA-384": 1024,
  "SHA-512": 1024,
  "SHA3-256": 1088,
  "SHA3-384": 832,
  "SHA3-512": 576,
};

const toArrayBuffer = (bytes) => new Uint8Array(bytes).buffer;

/** Each CryptoKey's own facts, which a script cannot change. */
const facts = new WeakMap();

function factsOf(key) {
  if (!facts.has(key)) throw errors.ERR_INVALID_ARG_TYPE("key", "CryptoKey", key);
  return facts.get(key);
}

class CryptoKey {
  constructor() {
    throw errors.ERR_ILLEGAL_CONSTRUCTOR();
  }

  get type() {
    return factsOf(this).object.type;
  }

  get extractable() {
    return factsOf(this).extractable;
  }

  get algorithm() {
    const own = factsOf(this);
    const { hash, publicExponent } = own.algorithm;
    return (own.shownAlgorithm ??= {
      ...own.algorithm,
      ...(hash && { hash: { ...hash } }),
      ...(publicExponent && { publicExponent: publicExponent.slice() }),
    });
  }

  get usages() {
    return (factsOf(this).shownUsages ??= [...factsOf(this).usages]);
  }

  [kInspect](depth, options, inspect) {
    const { object, extractable, algorithm, usages } = factsOf(this);
    return `CryptoKey ${inspect({ type: object.type, extractable, algorithm, usages }, options)}`;
  }
}
setTag(CryptoKey);

function enumValue(value, type, choices) {
  if (choices.includes(`${value}`)) return `${value}`;
  throw errors.coded(TypeError, "ERR_INVALID_ARG_VALUE", `'${value}' is not a valid enum value of type ${type}.`);
}

const readFormat = (format) => enumValue(format, "KeyFormat", formats);

function readUsages(list) {
  if (typeof list !== "object" || !list?.[Symbol.iterator])
    throw errors.ERR_INVALID_ARG_TYPE("keyUsages", "Iterable", list);
  const known = [...allUsages, ...kemUsages];
  const given = Array.from(list, (usage) => enumValue(usage, "KeyUsage", known));
  return known.filter((usage) => given.includes(usage));
}

/** `kind` is a key's type, or undefined for a pair. */
function checkUsages(name, usages, kind) {
  const allowed = kind ? (algorithms[name].usages[kind] ?? []) : Object.values(algorithms[name].usages).flat();
  if (usages.every((usage) => allowed.includes(usage))) return;
  throw failure("Syntax", `Unsupported key usage for ${algorithms[name].type === "password" ? "a " : ""}${name} key`);
}

function describeSecret(size, { name, hash, length = 8 * size }) {
  const { type } = algorithms[name];
  if (type === "password") return {};
  if (type === "hmac" && !size) throw failure("Data", "Zero-length key is not supported");
  const sizes = { aes: [16, 24, 32], chacha: [32] }[type] ?? [Math.ceil(length / 8)];
  if (!sizes.includes(size)) throw failure("Data", "Invalid key length");
  return type === "chacha" ? {} : { ...(hash && { hash }), length };
}

/** The members of a key's `algorithm` besides its name. */
function describe(object, algorithm) {
  const { type, usages } = algorithms[algorithm.name];
  if (object.type === "secret" ? !usages.secret : type !== object.asymmetricKeyType)
    throw failure("Data", "Invalid key type");
  if (usages.secret) return describeSecret(object.symmetricKeySize, algorithm);
  const { namedCurve, modulusLength, publicExponent } = object.asymmetricKeyDetails;
  if (type === "rsa")
    return { modulusLength, publicExponent: new Uint8Array(fromBigInt(publicExponent)), hash: algorithm.hash };
  if (type !== "ec") return {};
  if (curves.get(algorithm.namedCurve) !== namedCurve) throw failure("Data", "Named curve mismatch");
  return { namedCurve: algorithm.namedCurve };
}

/** A CryptoKey over a key object. The algorithm is normalized, and the usages are read. */
function wrap(object, algorithm, extractable, usages) {
  const { name } = algorithm;
  checkUsages(name, usages, object.type);
  if (extractable && algorithms[name].type === "password") throw failure("Syntax", `${name} keys are not extractable`);
  const details = describe(object, algorithm);
  if (!usages.length && object.type !== "public")
    throw failure("Syntax", `Usages cannot be empty when importing a ${object.type} key.`);
  const key = Object.create(CryptoKey.prototype);
  facts.set(key, { object, algorithm: { name, ...details }, extractable: Boolean(extractable), usages });
  webKeys.set(key, object);
  return key;
}

/** How many bits a new or derived secret key has; null if any number will do. */
function secretLength({ name, length, hash }) {
  const { type, bits } = algorithms[name];
  if (type === "password") return null;
  return length ?? bits ?? (hash ? hmacBlockBits[hash.name] : 256);
}

/** The first `bits` of `bytes`, with the rest of the last byte cleared. */
function leadingBits(bytes, bits) {
  if (bits % 8) bytes[bits >>> 3] &= 0xff00 >> (bits % 8);
  return bytes.subarray(0, Math.ceil(bits / 8));
}

async function generateKey(given, extractable, usageList) {
  const usages = readUsages(usageList);
  const algorithm = normalize(given, "generateKey");
  const { name, namedCurve, modulusLength, publicExponent } = algorithm;
  const { type, usages: allowed } = algorithms[name];
  checkUsages(name, usages);
  if (!usages.some((usage) => (allowed.secret ?? allowed.private).includes(usage)))
    throw failure("Syntax", "Usages cannot be empty when creating a key.");
  if (allowed.secret) {
    const bits = secretLength(algorithm);
    const bytes = require("modules/crypto/random").api.randomBytes(Math.ceil(bits / 8));
    return wrap(new SecretKeyObject(leadingBits(bytes, bits)), algorithm, extractable, usages);
  }
  const options = { namedCurve, modulusLength, publicExponent: publicExponent && Number(toBigInt(publicExponent)) };
  const pair = await operate(() => require("modules/crypto/generate").generatePair(true, type, options));
  const usagesOf = (kind) => usages.filter((usage) => allowed[kind].includes(usage));
  return {
    publicKey: wrap(pair.publicKey, algorithm, true, usagesOf("public")),
    privateKey: wrap(pair.privateKey, algorithm, extractable, usagesOf("private")),
  };
}

/** Whatever goes wrong inside OpenSSL is an OperationError, which says no more than that. */
async function operate(work) {
  try {
    return await work();
  } catch (cause) {
    if (cause.name === "OperationError") throw cause;
    throw failure("Operation", "The operation failed for an operation-specific reason", cause);
  }
}

function getPublicKey(key, usageList) {
  const { object, algorithm } = factsOf(key);
  const usages = readUsages(usageList);
  if (object.type !== "private")
    throw failure(object.type === "secret" ? "NotSupported" : "InvalidAccess", "key must be a private key");
  return wrap(api.createPublicKey(object), algorithm, true, usages);
}

// ---- Formats

/** The type of key that a format holds for this algorithm, "any" for JWK, or undefined if it does not apply. */
function kindIn(format, name) {
  const { type, usages, isModern } = algorithms[name];
  if (format === "jwk") return type === "password" ? undefined : "any";
  if (usages.secret) return format === "raw-secret" || (format === "raw" && !isModern) ? "secret" : undefined;
  if (format === "raw" || format === "raw-public") return type === "rsa" ? undefined : "public";
  return { spki: "public", pkcs8: "private" }[format];
}

function jwkAlgorithm({ name, length, hash }) {
  const { type, alg } = algorithms[name];
  if (type === "aes") return `A${length}${name.slice(4)}`;
  if (type.startsWith("ed")) return name;
  if (!alg || !hash) return alg;
  return hash.name.startsWith("SHA-") ? `${alg}${hash.name.slice(4)}`.replace("OAEP-1", "OAEP") : undefined;
}

/** Checks what a JWK says of itself against what is asked of it. */
function checkJwk(jwk, { name, namedCurve }, extractable, usages) {
  const { type, usages: allowed } = algorithms[name];
  const kty = allowed.secret ? "oct" : ({ rsa: "RSA", ec: "EC" }[type] ?? "OKP");
  if (!jwk.kty) throw failure("Data", "Invalid keyData");
  if (jwk.kty !== kty) throw failure("Data", 'Invalid JWK "kty" Parameter');
  if (kty === "EC" && jwk.crv !== namedCurve) throw failure("Data", 'JWK "crv" does not match the requested algorithm');
  if (kty === "OKP" && jwk.crv !== name) throw failure("Data", 'JWK "crv" Parameter and algorithm name mismatch');
  if (usages.length && jwk.use !== undefined && jwk.use !== (algorithms[name].sign ? "sig" : "enc"))
    throw failure("Data", 'Invalid JWK "use" Parameter');
  const operations = jwk.key_ops === undefined ? usages : [...jwk.key_ops];
  if (new Set(operations).size < operations.length) throw failure("Data", "Duplicate key operation");
  if (usages.some((usage) => !operations.includes(usage))) throw failure("Data", "Key operations and usage mismatch");
  if (jwk.ext === false && extractable) throw failure("Data", 'JWK "ext" Parameter and extractable mismatch');
}

function checkJwkAlgorithm({ alg, kty }, algorithm) {
  const wanted =
    algorithm.name === "ECDSA" ? `ES${algorithm.namedCurve.slice(2)}`.replace("521", "512") : jwkAlgorithm(algorithm);
  if (wanted && alg !== undefined && alg !== wanted && !(alg === "EdDSA" && kty === "OKP"))
    throw failure("Data", 'JWK "alg" does not match the requested algorithm');
}

function readKeyData(format, data, kind, { name, namedCurve }) {
  if (kind === "secret") {
    if (format === "jwk") errors.validateString(data.k, "keyData.k");
    return new SecretKeyObject(format === "jwk" ? Buffer.from(data.k, "base64url") : data);
  }
  const keys = native("keys");
  if (format.startsWith("raw"))
    return new PublicKeyObject(
      keys.compose(algorithms[name].type, false, { group: curves.get(namedCurve), pub: data }),
    );
  if (format === "spki") return new PublicKeyObject(keys.decode(data, "DER", false));
  const create = kind === "private" ? api.createPrivateKey : api.createPublicKey;
  const object = create({ key: data, format: format === "jwk" ? format : "der", type: format });
  if (kind === "private" && namedCurve && !keys.isPair(materialOf(object)))
    throw new Error("The halves of the key do not match");
  return object;
}

/** `data` is a JWK, or bytes that nothing else can change. */
function readKey(format, data, algorithm, extractable, usages) {
  const { name } = algorithm;
  let kind = kindIn(format, name);
  if (!kind) throw failure("NotSupported", `Unable to import ${name} using ${format} format`);
  if (format === "jwk") {
    kind = algorithms[name].usages.secret ? "secret" : data.d === undefined ? "public" : "private";
    if (kind === "secret") checkUsages(name, usages, kind);
    checkJwk(data, algorithm, extractable, usages);
  } else {
    checkUsages(name, usages, kind);
  }
  let object;
  try {
    object = readKeyData(format, data, kind, algorithm);
  } catch (cause) {
    throw failure("Data", "Invalid keyData", cause);
  }
  const key = wrap(object, algorithm, extractable, usages);
  if (format === "jwk") checkJwkAlgorithm(data, factsOf(key).algorithm);
  return key;
}

function importKey(givenFormat, keyData, given, extractable, usageList) {
  const format = readFormat(givenFormat);
  if (format === "jwk" && typeof (keyData ??= {}) !== "object")
    throw errors.ERR_INVALID_ARG_TYPE("keyData", "object", keyData);
  const data = format === "jwk" ? keyData : copyBytes(keyData, "keyData");
  const usages = readUsages(usageList);
  return readKey(format, data, normalize(given, "importKey"), extractable, usages);
}

function publicBytes(format, handle, isOnCurve) {
  const keys = native("keys");
  if (format !== "spki") return isOnCurve ? pointOf(handle) : keys.decompose(handle).pub;
  return keys.encode(
    isOnCurve ? keys.adjust(handle, { "point-format": "uncompressed" }) : handle,
    "DER",
    false,
    "SubjectPublicKeyInfo",
  );
}

function exportKey(givenFormat, key) {
  const format = readFormat(givenFormat);
  const { object, algorithm, extractable, usages } = factsOf(key);
  const { name, namedCurve } = algorithm;
  if (algorithms[name].type === "password") throw failure("NotSupported", `${name} key export is not supported`);
  if (!extractable) throw failure("InvalidAccess", "key is not extractable");
  if (format === "jwk") {
    const alg = jwkAlgorithm(algorithm);
    return { key_ops: [...usages], ext: true, ...(alg && { alg }), ...object.export({ format }) };
  }
  const kind = kindIn(format, name);
  if (kind && kind !== object.type && !format.startsWith("raw"))
    throw failure("InvalidAccess", `Key must be a ${kind} key`);
  if (kind !== object.type)
    throw failure("NotSupported", `Unable to export ${name} ${object.type} key using ${format} format`);
  if (kind === "public") return toArrayBuffer(publicBytes(format, materialOf(object), namedCurve));
  return toArrayBuffer(kind === "secret" ? materialOf(object) : object.export({ format: "der", type: format }));
}

Object.assign(exports, {
  CryptoKey,
  toArrayBuffer,
  leadingBits,
  operate,
  factsOf,
  readFormat,
  readUsages,
  readKey,
  secretLength,
  generateKey,
  getPublicKey,
  importKey,
  exportKey,
  adopt: (object, algorithm, extractable, usages) =>
    wrap(object, normalize(algorithm, "importKey"), extractable, readUsages(usages)),
});
