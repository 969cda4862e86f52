// SubtleCrypto.
"use strict";

const { Buffer } = require("buffer");
const errors = require("host/errors");
const { setTag } = require("host/tools");
const { digestOf, requireDigest, toBigInt, fromBigInt } = require("modules/crypto/common");
const { materialOf } = require("modules/crypto/keys");
const { derivations } = require("modules/crypto/hash");
const { algorithms, failure, normalize, entryFor, copyBytes, count } = require("modules/crypto/web_algorithms");
const webKeys = require("modules/crypto/web_keys");
const hashes = native("hashes");
const jobs = native("crypto_jobs");

const { toArrayBuffer, leadingBits, operate, factsOf } = webKeys;
const PSS_PADDING = 6;

/** Checks that the key is for this algorithm and use, and gives its facts. */
function permit({ name }, key, usage) {
  const facts = factsOf(key);
  const isAllowed = facts.usages.includes(usage);
  if (!isAllowed && usage.startsWith("derive")) throw failure("InvalidAccess", `baseKey does not have ${usage} usage`);
  if (facts.algorithm.name !== name) throw failure("InvalidAccess", "Key algorithm mismatch");
  if (!isAllowed) throw failure("InvalidAccess", `Unable to use this key to ${usage}`);
  return facts;
}

// ---- Digests

/** left_encode of NIST SP 800-185. */
function withLength(number) {
  const bytes = fromBigInt(number);
  return Buffer.concat([Buffer.of(bytes.length), bytes]);
}

function customShake({ name, outputLength, functionName = Buffer.alloc(0), customization = Buffer.alloc(0) }, data) {
  const { bits } = algorithms[name];
  const size = Math.ceil(outputLength / 8);
  if (!functionName.length && !customization.length) return digestOf(requireDigest(`shake${bits}`), data, size);
  const rate = 200 - bits / 4;
  const head = Buffer.concat([
    withLength(rate),
    ...[functionName, customization].flatMap((text) => [withLength(8 * text.length), text]),
  ]);
  const padding = Buffer.alloc(rate * Math.ceil(head.length / rate) - head.length);
  // This is OpenSSL's name for Keccak with the padding of cSHAKE.
  return digestOf(requireDigest(`keccak-kmac-${bits}`), Buffer.concat([head, padding, data]), size);
}

function digest(given, input) {
  const data = copyBytes(input, "data");
  const algorithm = normalize(given, "digest");
  const { name, outputLength } = algorithm;
  return toArrayBuffer(
    outputLength === undefined
      ? digestOf(requireDigest(name), data)
      : leadingBits(customShake(algorithm, data), outputLength),
  );
}

// ---- Encryption

function startCipher(encrypts, name, key, iv, options) {
  const { Cipheriv, Decipheriv } = require("modules/crypto/cipher").api;
  return new (encrypts ? Cipheriv : Decipheriv)(name, key, iv, options);
}

const runThrough = (cipher, data) => Buffer.concat([cipher.update(data), cipher.final()]);

function runCounterMode({ counter, length }, name, key, data) {
  // Only the low bits count, so they wrap without carrying.
  const period = 1n << BigInt(length);
  const low = toBigInt(counter) % period;
  if (BigInt(data.length) > 16n * period) throw failure("Operation", "The counter would repeat");
  const split = Math.min(data.length, Number(16n * (period - low)));
  const restart = fromBigInt(toBigInt(counter) - low, 16);
  return Buffer.concat([
    runThrough(startCipher(true, name, key, counter), data.subarray(0, split)),
    runThrough(startCipher(true, name, key, restart), data.subarray(split)),
  ]);
}

/** The tag follows the encrypted text. */
function runAuthenticated(encrypts, { iv, additionalData, tagLength = 128 }, name, key, data) {
  const authTagLength = tagLength / 8;
  const end = encrypts ? data.length : data.length - authTagLength;
  if (end < 0) throw failure("Operation", "The provided data is too small.");
  const cipher = startCipher(encrypts, name, key, iv, { authTagLength });
  if (!encrypts) cipher.setAuthTag(data.subarray(end));
  if (additionalData) cipher.setAAD(additionalData);
  const output = runThrough(cipher, data.subarray(0, end));
  return encrypts ? Buffer.concat([output, cipher.getAuthTag()]) : output;
}

function runCipher(encrypts, algorithm, { object, algorithm: { length, hash } }, data) {
  const name = algorithm.name.replace("AES", `AES-${length}`);
  switch (algorithm.name) {
    case "RSA-OAEP": {
      const label = algorithm.label?.length ? algorithm.label : undefined;
      const params = { "pad-mode": "oaep", digest: hash.name, "oaep-label": label };
      return (encrypts ? jobs.encrypt : jobs.decrypt)(true, materialOf(object), params, data);
    }
    case "AES-KW":
      return runThrough(startCipher(encrypts, `id-aes${length}-wrap`, object, Buffer.alloc(8, 0xa6)), data);
    case "AES-CTR":
      return runCounterMode(algorithm, name, object, data);
    case "AES-CBC":
      return runThrough(startCipher(encrypts, name, object, algorithm.iv), data);
    default:
      return runAuthenticated(encrypts, algorithm, name, object, data);
  }
}

async function crypt(usage, given, key, input) {
  const data = copyBytes(input, "data");
  const algorithm = normalize(given, usage);
  const facts = permit(algorithm, key, usage);
  return toArrayBuffer(await operate(() => runCipher(usage === "encrypt", algorithm, facts, data)));
}

async function wrapKey(format, key, wrappingKey, given) {
  const algorithm = normalize(given, "wrapKey");
  const facts = permit(algorithm, wrappingKey, "wrapKey");
  let exported = webKeys.exportKey(format, key);
  if (format === "jwk") {
    exported = JSON.stringify(exported);
    if (algorithm.name === "AES-KW") exported = exported.padEnd(8 * Math.ceil(exported.length / 8));
  }
  return toArrayBuffer(await operate(() => runCipher(true, algorithm, facts, Buffer.from(exported))));
}

function parseJwk(bytes) {
  try {
    return Object(JSON.parse(bytes));
  } catch (cause) {
    throw failure("Data", "Invalid wrapped JWK key", cause);
  }
}

async function unwrapKey(givenFormat, input, unwrappingKey, given, keyAlgorithm, extractable, usageList) {
  const [format, wrapped, usages] = [
    webKeys.readFormat(givenFormat),
    copyBytes(input, "wrappedKey"),
    webKeys.readUsages(usageList),
  ];
  const [algorithm, target] = [normalize(given, "unwrapKey"), normalize(keyAlgorithm, "importKey")];
  const facts = permit(algorithm, unwrappingKey, "unwrapKey");
  const data = await operate(() => runCipher(false, algorithm, facts, wrapped));
  return webKeys.readKey(format, format === "jwk" ? parseJwk(data) : data, target, extractable, usages);
}

// ---- Signatures

function authenticationCode({ name, outputLength, customization }, { object, algorithm: { hash } }, data) {
  const size = hash ? requireDigest(hash.name).size : outputLength / 8;
  const mac = hashes.startMac(name, materialOf(object), hash?.name ?? { size, custom: customization });
  hashes.update(mac, data);
  return hashes.finish(mac, size);
}

/** Signs, or with a `signature` verifies. */
function authenticate(given, key, input, signature) {
  const data = copyBytes(input, "data");
  const usage = signature ? "verify" : "sign";
  const algorithm = normalize(given, usage);
  const facts = permit(algorithm, key, usage);
  return operate(() => {
    if (facts.object.type === "secret") {
      const code = authenticationCode(algorithm, facts, data);
      return signature ? code.length > 0 && hashes.equalSecretly(code, signature) : code;
    }
    const { saltLength, context, hash = facts.algorithm.hash } = algorithm;
    const padding = algorithm.name === "RSA-PSS" ? PSS_PADDING : undefined;
    const options = { key: facts.object, dsaEncoding: "ieee-p1363", padding, saltLength, context };
    return require("modules/crypto/sign").onMessage(true, hash?.name, data, options, signature);
  });
}

// ---- Derivation

function checkLength(algorithm, length) {
  if (algorithm.public || (length !== null && length % 8 === 0)) return;
  throw failure("Operation", length === null ? "length cannot be null" : "length must be a multiple of 8");
}

async function agree({ object, algorithm }, peer, length) {
  if (peer.algorithm.name !== algorithm.name) throw failure("InvalidAccess", "key algorithm mismatch");
  if (peer.algorithm.namedCurve !== algorithm.namedCurve) throw failure("InvalidAccess", "Named curve mismatch");
  const secret = await operate(() => jobs.agree(true, materialOf(object), undefined, "", materialOf(peer.object)));
  if (length > 8 * secret.length) throw failure("Operation", "derived bit length is too small");
  return leadingBits(secret, length ?? 8 * secret.length);
}

async function derive(usage, algorithm, key, length) {
  const facts = permit(algorithm, key, usage);
  checkLength(algorithm, length);
  if (algorithm.public) return toArrayBuffer(await agree(facts, factsOf(algorithm.public), length));
  const { name, hash, salt, info, iterations } = algorithm;
  const secret = materialOf(facts.object);
  const prepare = () =>
    name === "HKDF"
      ? derivations.hkdf(hash.name, secret, salt, info, length / 8)
      : derivations.pbkdf2(secret, salt, iterations, length / 8, hash.name);
  return toArrayBuffer(await operate(() => prepare()(true)));
}

const readLength = (length = null) => (length === null ? null : count(length, "length"));
const derivedLength = (algorithm) => webKeys.secretLength(normalize(algorithm, "getKeyLength"));

async function deriveKey(given, key, keyAlgorithm, extractable, usageList) {
  const usages = webKeys.readUsages(usageList);
  const [algorithm, target] = [normalize(given, "deriveKey"), normalize(keyAlgorithm, "importKey")];
  const bits = await derive("deriveKey", algorithm, key, derivedLength(keyAlgorithm));
  return webKeys.readKey("raw-secret", bits, target, extractable, usages);
}

// ---- The class

// Each method is the least number of arguments that it takes, and a function of them.
const methods = {
  encrypt: [3, (algorithm, key, data) => crypt("encrypt", algorithm, key, data)],
  decrypt: [3, (algorithm, key, data) => crypt("decrypt", algorithm, key, data)],
  sign: [3, (algorithm, key, data) => authenticate(algorithm, key, data).then(toArrayBuffer)],
  verify: [
    4,
    (algorithm, key, signature, data) => authenticate(algorithm, key, data, copyBytes(signature, "signature")),
  ],
  digest: [2, digest],
  generateKey: [3, webKeys.generateKey],
  deriveKey: [5, deriveKey],
  deriveBits: [
    2,
    (algorithm, key, length) => derive("deriveBits", normalize(algorithm, "deriveBits"), key, readLength(length)),
  ],
  importKey: [5, webKeys.importKey],
  exportKey: [2, webKeys.exportKey],
  wrapKey: [4, wrapKey],
  unwrapKey: [7, unwrapKey],
  getPublicKey: [2, webKeys.getPublicKey],
};

/** Throws or gives false if the operation would fail whatever its key and data. */
function canPerform(operation, given, extra) {
  if (!Object.hasOwn(methods, operation)) return false;
  if (operation === "exportKey") return Boolean(entryFor(given).generateKey);
  if (operation === "getPublicKey") return Boolean(entryFor(given).usages?.private);
  const algorithm = normalize(given, operation);
  if (operation === "deriveBits") checkLength(algorithm, readLength(extra));
  if (operation === "deriveKey") checkLength(algorithm, derivedLength(extra));
  if (operation === "wrapKey") return canPerform("exportKey", extra);
  return operation !== "unwrapKey" || canPerform("importKey", extra);
}

function requireArguments(name, least, { length }) {
  if (length < least)
    throw errors.coded(TypeError, "ERR_MISSING_ARGS", `${name} needs ${least} arguments, but got ${length}`);
}

class SubtleCrypto {
  constructor() {
    throw errors.ERR_ILLEGAL_CONSTRUCTOR();
  }

  static supports(...args) {
    if (this !== SubtleCrypto) throw errors.ERR_INVALID_THIS("SubtleCrypto constructor");
    requireArguments("supports", 2, args);
    try {
      return canPerform(...args);
    } catch {
      return false;
    }
  }
}
setTag(SubtleCrypto);

const subtle = Object.create(SubtleCrypto.prototype);
for (const [name, [least, run]] of Object.entries(methods)) {
  const { [name]: method } = {
    async [name](...args) {
      if (this !== subtle) throw errors.ERR_INVALID_THIS("SubtleCrypto");
      requireArguments(name, least, args);
      return run(...args);
    },
  };
  SubtleCrypto.prototype[name] = Object.defineProperty(method, "length", { value: least });
}

Object.assign(exports, { SubtleCrypto, subtle });
