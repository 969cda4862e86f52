// Generating keys.
"use strict";

const errors = require("host/errors");
const { kPromisify } = require("host/tools");
const { cryptoError, findDigest, perform, isBytes, toBigInt } = require("modules/crypto/common");
const { curves } = require("modules/crypto/jwk");
const keyObjects = require("modules/crypto/keys");
const { randomBytes } = require("modules/crypto/random").api;
const keys = native("keys");
const jobs = native("crypto_jobs");

function curveName(name) {
  if (!/^[PKB]-\d+$/.test(name) && !keys.curveNames().includes(name))
    throw cryptoError(TypeError, "INVALID_CURVE", "Invalid EC curve name");
  return curves.get(name) ?? name;
}

function digestOption(name, option, label) {
  if (name === undefined) return undefined;
  errors.validateString(name, `options.${option}`);
  if (!findDigest(name)) throw cryptoError(TypeError, "INVALID_DIGEST", `Invalid ${label}: ${name}`);
  return findDigest(name);
}

function rsaParams({ modulusLength, publicExponent }) {
  errors.validateUint32(modulusLength, "options.modulusLength");
  errors.validateUint32(publicExponent ?? 0, "options.publicExponent");
  return { bits: modulusLength, e: BigInt(publicExponent ?? 65537) };
}

function groupPrime(name, label) {
  errors.validateString(name, label);
  const prime = native("primes").ofGroup(Number(/^modp([1-9]\d?)$/i.exec(name)?.[1]));
  if (!prime) throw cryptoError(Error, "UNKNOWN_DH_GROUP", "Unknown DH group");
  return toBigInt(prime);
}

const safePrimeParams = (bits, generator) => ({ pbits: bits, type: "generator", "safeprime-generator": generator });

/** With `p`, these are the group itself rather than how to make one. */
function dhParams(options) {
  const [first, ...others] = ["group", "prime", "primeLength", "generator"].filter(
    (name) => (options[name] ?? null) !== null,
  );
  if (!first || first === "generator")
    throw errors.coded(
      TypeError,
      "ERR_MISSING_OPTION",
      "At least one of the group, prime, or primeLength options is required",
    );
  if (others.length && (first === "group" || others[0] !== "generator"))
    throw errors.ERR_INCOMPATIBLE_OPTION_PAIR(first, others[0]);
  if (first === "group") return { p: groupPrime(options.group, "options.group"), g: 2n };
  if (first === "primeLength") errors.validateInt32(options.primeLength, "options.primeLength", 0);
  else if (!isBytes(options.prime)) errors.validateView(options.prime, "options.prime");
  const generator = options.generator ?? 2;
  errors.validateInt32(generator, "options.generator", 0);
  return first === "prime"
    ? { p: toBigInt(options.prime), g: BigInt(generator) }
    : safePrimeParams(options.primeLength, generator);
}

// OpenSSL's parameters for each type, from Node's options.
const paramsByType = {
  __proto__: null,
  rsa: rsaParams,
  "rsa-pss"(options) {
    const params = rsaParams(options);
    if (options.saltLength !== undefined) errors.validateInt32(options.saltLength, "options.saltLength", 0);
    const digest = digestOption(options.hashAlgorithm, "hashAlgorithm", "digest");
    const mask = digestOption(options.mgf1HashAlgorithm, "mgf1HashAlgorithm", "MGF1 digest") ?? digest;
    return { ...params, digest: digest?.name, "mgf1-digest": mask?.name, saltlen: options.saltLength ?? digest?.size };
  },
  dsa({ modulusLength, divisorLength }) {
    errors.validateUint32(modulusLength, "options.modulusLength");
    errors.validateInt32(divisorLength ?? 0, "options.divisorLength", 0);
    return { pbits: modulusLength, qbits: divisorLength ?? undefined };
  },
  ec({ namedCurve, paramEncoding }) {
    errors.validateString(namedCurve, "options.namedCurve");
    if (!["named", "explicit"].includes(paramEncoding ?? "named"))
      throw errors.ERR_INVALID_ARG_VALUE("options.paramEncoding", paramEncoding);
    return { group: curveName(namedCurve), encoding: paramEncoding === "explicit" ? "explicit" : "named_curve" };
  },
  dh: dhParams,
  ed25519: null,
  ed448: null,
  x25519: null,
  x448: null,
};

function generatePair(mode, type, options) {
  errors.validateString(type, "type");
  const [makePublic, makePrivate] = ["publicKeyEncoding", "privateKeyEncoding"].map((name, isPrivate) => {
    const encoding = options?.[name] ?? undefined;
    if (encoding === undefined)
      return (handle) => new (isPrivate ? keyObjects.PrivateKeyObject : keyObjects.PublicKeyObject)(handle);
    if (typeof encoding !== "object") throw errors.ERR_INVALID_ARG_VALUE(`options.${name}`, encoding);
    return keyObjects.exporter(encoding, type, Boolean(isPrivate), `options.${name}`);
  });
  if (options !== undefined || paramsByType[type]) errors.validateObject(options, "options");
  if (!(type in paramsByType)) throw errors.ERR_INVALID_ARG_VALUE("type", type, "must be a supported key type");
  const params = paramsByType[type]?.(options);
  const group = params?.p === undefined ? undefined : keys.compose("DH", true, params);
  return perform(
    mode,
    (inner) => jobs.generate(inner, group, group ? undefined : params, type),
    (handle) => ({ publicKey: makePublic(handle), privateKey: makePrivate(handle) }),
  );
}

function generateKeyPair(type, options, callback) {
  if (typeof options === "function") [options, callback] = [undefined, options];
  errors.validateFunction(callback, "callback");
  generatePair(
    (error, pair) => (error ? callback(error) : callback(null, pair.publicKey, pair.privateKey)),
    type,
    options,
  );
}
generateKeyPair[kPromisify] = async (type, options) => generatePair(true, type, options);

function generateKeySync(type, options) {
  errors.validateString(type, "type");
  errors.validateObject(options, "options");
  if (type === "hmac") errors.validateInteger(options.length, "options.length", 8, 2 ** 31 - 1);
  else if (type === "aes") errors.validateOneOf(options.length, "options.length", [128, 192, 256]);
  else throw errors.ERR_INVALID_ARG_VALUE("type", type, "must be a supported key type");
  return new keyObjects.SecretKeyObject(randomBytes(options.length >>> 3));
}

function generateKey(type, options, callback) {
  if (typeof options === "function") [options, callback] = [undefined, options];
  errors.validateFunction(callback, "callback");
  require("timers").setImmediate(callback, null, generateKeySync(type, options));
}

Object.assign(exports, { generatePair, curveName, groupPrime, safePrimeParams });
exports.api = {
  generateKey,
  generateKeySync,
  generateKeyPair,
  generateKeyPairSync: (type, options) => generatePair(undefined, type, options),
};
