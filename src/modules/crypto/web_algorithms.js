// The algorithms of the Web Cryptography API: what each is for, and the parameters that each operation takes.
"use strict";

const { Buffer } = require("buffer");
const { isSharedArrayBuffer } = require("util/types");
const errors = require("host/errors");
const { DOMException } = require("modules/dom_exception/dom_exception");
const { isBytes, asBuffer } = require("modules/crypto/common");

const failure = (name, message, cause) => new DOMException(message, { name: `${name}Error`, ...(cause && { cause }) });

// ---- Each converter takes a member's value and its name. Members are read once, and bytes are copied at once.

function copyBytes(value, name) {
  if (!isBytes(value))
    throw errors.ERR_INVALID_ARG_TYPE(name, ["ArrayBuffer", "Buffer", "TypedArray", "DataView"], value);
  if (isSharedArrayBuffer(ArrayBuffer.isView(value) ? value.buffer : value))
    throw errors.coded(TypeError, "ERR_INVALID_ARG_TYPE", `${name} is in a SharedArrayBuffer, which is not allowed`);
  return value.byteLength ? Buffer.from(asBuffer(value)) : Buffer.alloc(0);
}

function count(value, name) {
  const number = Math.trunc(Number(value));
  if (!(number >= 0 && number < 2 ** 32)) throw errors.coded(TypeError, "ERR_OUT_OF_RANGE", `${name} is out of range`);
  return number;
}

function hash(value) {
  return { name: findName(value, (name) => hashNames.includes(name)) };
}

function namedCurve(value) {
  if (!/^P-(256|384|521)$/.test(value)) throw failure("NotSupported", "Unrecognized namedCurve");
  return `${value}`;
}

function publicKey(value) {
  if (require("modules/crypto/web_keys").factsOf(value).object.type === "public") return value;
  throw failure("InvalidAccess", "algorithm.public must be a public key");
}

const optional = (convert) => Object.assign((value, name) => convert(value, name), { isOptional: true });

/** A converter that also refuses each result for which `complain` gives a message. */
const checked =
  (convert, complain, kind = "Operation") =>
  (value, name) => {
    const result = convert(value, name);
    const message = complain(result, name);
    if (message) throw failure(kind, message);
    return result;
  };

const someBytes = optional(copyBytes);
const exactBytes = (size) =>
  checked(copyBytes, ({ length }, name) => length !== size && `${name} must contain exactly ${size} bytes`);
const aesLength = checked(
  count,
  (bits) => ![128, 192, 256].includes(bits) && "AES key length must be 128, 192, or 256 bits",
);
const macLength = (kind) => optional(checked(count, (bits, name) => !bits && `${name} cannot be 0`, kind));
const wholeBytes = checked(count, (bits, name) => bits % 8 && `${name} must be a multiple of 8`, "NotSupported");

const sealing = (cipher, iv, tagLengths) => ({
  iv,
  additionalData: someBytes,
  tagLength: optional(
    checked(count, (bits) => !tagLengths.includes(bits) && `${bits} is not a valid ${cipher} tag length`),
  ),
});

// ---- The table. `type` is the key object's, `usages` are by kind of key, and `alg` starts a JWK's member of that name.
// The rest are the operations that apply, each with the converters of its members.

const SIGNS = { private: ["sign"], public: ["verify"] };
const AGREES = { private: ["deriveKey", "deriveBits"], public: [] };
const ENCRYPTS = { secret: ["encrypt", "decrypt", "wrapKey", "unwrapKey"] };
const AUTHENTICATES = { secret: ["sign", "verify"] };

const rsa = (alg, usages, operation) => ({
  type: "rsa",
  alg,
  usages,
  generateKey: { hash, modulusLength: count, publicExponent: copyBytes },
  importKey: { hash },
  ...operation,
});
const curve = (type, members, usages, operation) => ({
  type,
  usages,
  generateKey: members,
  importKey: members,
  ...operation,
});
const aes = (operation) => ({
  type: "aes",
  usages: ENCRYPTS,
  generateKey: { length: aesLength },
  importKey: {},
  ...operation,
});
const password = (deriveBits) => ({ type: "password", usages: { secret: AGREES.private }, importKey: {}, deriveBits });
const kmac = (bits) => ({
  type: "kmac",
  bits,
  alg: `K${bits}`,
  usages: AUTHENTICATES,
  generateKey: { length: macLength("Operation") },
  importKey: { length: macLength("Data") },
  sign: { outputLength: wholeBytes, customization: someBytes },
  isModern: true,
});
const shake = (bits) => ({ bits, digest: { outputLength: count, functionName: someBytes, customization: someBytes } });
const agreeing = { deriveBits: { public: publicKey } };
const hashNames = ["SHA-1", "SHA-256", "SHA-384", "SHA-512", "SHA3-256", "SHA3-384", "SHA3-512"];

// The keys of a modern algorithm have the "raw-secret" format, but not "raw".
const algorithms = {
  "RSASSA-PKCS1-v1_5": rsa("RS", SIGNS, { sign: {} }),
  "RSA-PSS": rsa("PS", SIGNS, { sign: { saltLength: count } }),
  "RSA-OAEP": rsa(
    "RSA-OAEP-",
    { private: ["decrypt", "unwrapKey"], public: ["encrypt", "wrapKey"] },
    { encrypt: { label: someBytes } },
  ),
  ECDSA: curve("ec", { namedCurve }, SIGNS, { sign: { hash } }),
  ECDH: curve("ec", { namedCurve }, AGREES, agreeing),
  Ed25519: curve("ed25519", {}, SIGNS, { sign: {} }),
  Ed448: curve("ed448", {}, SIGNS, {
    sign: {
      context: optional(
        checked(copyBytes, ({ length }) => length > 255 && "ContextParams.context must be at most 255 bytes"),
      ),
    },
  }),
  X25519: curve("x25519", {}, AGREES, agreeing),
  X448: curve("x448", {}, AGREES, agreeing),
  "AES-CTR": aes({
    encrypt: {
      counter: exactBytes(16),
      length: checked(count, (bits, name) => (!bits || bits > 128) && `${name} must be between 1 and 128`),
    },
  }),
  "AES-CBC": aes({ encrypt: { iv: exactBytes(16) } }),
  "AES-GCM": aes({ encrypt: sealing("AES-GCM", copyBytes, [32, 64, 96, 104, 112, 120, 128]) }),
  "AES-OCB": aes({
    encrypt: sealing(
      "AES-OCB",
      checked(copyBytes, ({ length }, name) => length > 15 && `${name} must be no more than 15 bytes`),
      [64, 96, 128],
    ),
    isModern: true,
  }),
  "AES-KW": aes({ usages: { secret: ["wrapKey", "unwrapKey"] }, wrapKey: {} }),
  "ChaCha20-Poly1305": {
    type: "chacha",
    alg: "C20P",
    usages: ENCRYPTS,
    generateKey: {},
    importKey: {},
    encrypt: sealing("ChaCha20-Poly1305", exactBytes(12), [128]),
    isModern: true,
  },
  HMAC: {
    type: "hmac",
    alg: "HS",
    usages: AUTHENTICATES,
    generateKey: { hash, length: macLength("Operation") },
    importKey: { hash, length: macLength("Data") },
    sign: {},
  },
  KMAC128: kmac(128),
  KMAC256: kmac(256),
  HKDF: password({ hash, salt: copyBytes, info: copyBytes }),
  PBKDF2: password({
    hash,
    salt: copyBytes,
    iterations: checked(count, (rounds) => !rounds && "iterations cannot be zero"),
  }),
  ...Object.fromEntries(hashNames.map((name) => [name, { digest: {} }])),
  cSHAKE128: shake(128),
  cSHAKE256: shake(256),
};

const operationFor = { verify: "sign", decrypt: "encrypt", unwrapKey: "wrapKey", deriveKey: "deriveBits" };

function membersFor(entry, usage) {
  const operation = operationFor[usage] ?? usage;
  if (operation === "getKeyLength") return entry.usages?.secret && (entry.generateKey ?? {});
  return entry[operation] ?? (operation === "wrapKey" ? entry.encrypt : undefined);
}

const missing = (member) => errors.coded(TypeError, "ERR_MISSING_OPTION", `${member} is required in the algorithm`);

function nameOf(algorithm) {
  if (Object(algorithm) !== algorithm) return `${algorithm}`;
  const { name } = algorithm;
  if (name === undefined) throw missing("name");
  return `${name}`;
}

const spellings = new Map(Object.keys(algorithms).map((name) => [name.toUpperCase(), name]));

/** The table's spelling of an algorithm's name, if `accepts` that. */
function findName(algorithm, accepts) {
  const name = spellings.get(nameOf(algorithm).toUpperCase());
  if (!name || !accepts(name)) throw failure("NotSupported", "Unrecognized algorithm name");
  return name;
}

/** Spec: normalize an algorithm. */
function normalize(given, operation) {
  const algorithm = { name: findName(given, (name) => membersFor(algorithms[name], operation)) };
  for (const [member, convert] of Object.entries(membersFor(algorithms[algorithm.name], operation))) {
    const value = Object(given) === given ? given[member] : undefined;
    if (value !== undefined) algorithm[member] = convert(value, `algorithm.${member}`);
    else if (!convert.isOptional) throw missing(member);
  }
  return algorithm;
}

/** The algorithm's row, for the operations that take only its name. */
const entryFor = (given) => algorithms[findName(given, () => true)];

Object.assign(exports, { algorithms, failure, normalize, entryFor, copyBytes, count });
