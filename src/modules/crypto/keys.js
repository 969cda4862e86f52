// Key objects, and the many forms in which a key may be given or asked for.
"use strict";

const { Buffer } = require("buffer");
const errors = require("host/errors");
const { setTag } = require("host/tools");
const { cryptoError, isBytes, toBytes, shortName } = require("modules/crypto/common");
const { toJwk, fromJwk } = require("modules/crypto/jwk");
const keys = native("keys");

/** A key object's type and material: bytes, or a handle that a public key may share with its private one. */
const materials = new WeakMap();
/** The key object behind each CryptoKey. */
const webKeys = new WeakMap();

function materialOf(key) {
  if (!materials.has(key)) throw errors.ERR_INVALID_THIS("KeyObject");
  return materials.get(key).material;
}

class KeyObject {
  constructor(type, material) {
    if (!["secret", "public", "private"].includes(type)) throw errors.ERR_INVALID_ARG_VALUE("type", type);
    if (typeof material !== "object") throw errors.ERR_INVALID_ARG_TYPE("handle", "object", material);
    materials.set(this, { type, material });
  }

  static from(key) {
    if (!webKeys.has(key)) throw errors.ERR_INVALID_ARG_TYPE("key", "CryptoKey", key);
    return webKeys.get(key);
  }

  get type() {
    return materials.get(this)?.type;
  }

  equals(other) {
    if (!materials.has(other)) throw errors.ERR_INVALID_ARG_TYPE("otherKeyObject", "KeyObject", other);
    const equal = this.type === "secret" ? native("hashes").equalSecretly : keys.equal;
    return this.type === other.type && equal(materialOf(this), materialOf(other));
  }

  toCryptoKey(algorithm, extractable, usages) {
    return require("modules/crypto/web_keys").adopt(this, algorithm, extractable, usages);
  }
}
setTag(KeyObject);

class SecretKeyObject extends KeyObject {
  constructor(bytes) {
    super("secret", Buffer.from(new Uint8Array(bytes).buffer));
  }

  get symmetricKeySize() {
    return materialOf(this).length;
  }

  export(options = {}) {
    errors.validateObject(options, "options");
    errors.validateOneOf(options.format, "options.format", [undefined, "buffer", "jwk"]);
    return options.format === "jwk"
      ? { kty: "oct", k: materialOf(this).toString("base64url") }
      : Buffer.from(materialOf(this));
  }
}

const typeOf = (handle) => keys.describe(handle)[0].toLowerCase();

function detailsOf(handle) {
  const [type, modulusLength] = keys.describe(handle);
  const parts = keys.decompose(handle);
  if (type === "EC") return parts.group ? { namedCurve: parts.group } : {};
  if (type === "DSA") return { modulusLength, divisorLength: parts.q.toString(2).length };
  if (!type.startsWith("RSA")) return {};
  const limits = "saltlen" in parts && {
    hashAlgorithm: shortName(parts.digest ?? "sha1"),
    mgf1HashAlgorithm: shortName(parts["mgf1-digest"] ?? "sha1"),
    saltLength: parts.saltlen,
  };
  return { modulusLength, publicExponent: parts.e, ...limits };
}

class AsymmetricKeyObject extends KeyObject {
  get asymmetricKeyType() {
    return typeOf(materialOf(this));
  }

  get asymmetricKeyDetails() {
    return detailsOf(materialOf(this));
  }

  export(options) {
    errors.validateObject(options, "options");
    return exporter(options, this.asymmetricKeyType, this.type === "private", "options")(materialOf(this));
  }
}

class PublicKeyObject extends AsymmetricKeyObject {
  constructor(handle) {
    super("public", handle);
  }
}

class PrivateKeyObject extends AsymmetricKeyObject {
  constructor(handle) {
    super("private", handle);
  }
}

const incompatible = (what, why) =>
  cryptoError(Error, "INCOMPATIBLE_KEY_OPTIONS", `The selected key encoding ${what} ${why}.`);

/** Checks the options of an encoding, and gives the function that applies it to a handle. */
function exporter({ format, type, cipher, passphrase }, keyType, isPrivate, name) {
  if (format === "jwk") {
    if (isPrivate && passphrase !== undefined) throw incompatible("jwk", "does not support encryption");
    return (handle) => toJwk(handle, isPrivate);
  }
  if (format !== "pem" && format !== "der") throw errors.ERR_INVALID_ARG_VALUE(`${name}.format`, format);
  if (!(isPrivate ? ["pkcs1", "pkcs8", "sec1"] : ["pkcs1", "spki"]).includes(type))
    throw errors.ERR_INVALID_ARG_VALUE(`${name}.type`, type);
  const onlyFor = { pkcs1: "rsa", sec1: "ec" }[type];
  if (onlyFor && onlyFor !== keyType) throw incompatible(type, `can only be used for ${onlyFor.toUpperCase()} keys`);
  const encrypts = isPrivate && ((cipher ?? undefined) !== undefined || passphrase !== undefined);
  if (encrypts) {
    if (typeof cipher !== "string") throw errors.ERR_INVALID_ARG_VALUE(`${name}.cipher`, cipher);
    if (onlyFor && format === "der") throw incompatible(type, "does not support encryption");
    if (typeof passphrase !== "string" && !isBytes(passphrase))
      throw errors.ERR_INVALID_ARG_VALUE(`${name}.passphrase`, passphrase);
    if (!native("ciphers").describe(cipher)) throw cryptoError(Error, "UNKNOWN_CIPHER", "Unknown cipher");
  }
  const structure = onlyFor ? "type-specific" : isPrivate ? "PrivateKeyInfo" : "SubjectPublicKeyInfo";
  return (handle) => {
    const bytes = keys.encode(
      handle,
      format.toUpperCase(),
      isPrivate,
      structure,
      encrypts ? cipher : undefined,
      passphrase,
    );
    return format === "pem" ? bytes.toString() : bytes;
  };
}

const wrongType = (type, expected) =>
  cryptoError(TypeError, "INVALID_KEY_OBJECT_TYPE", `Invalid key object type ${type}, expected ${expected}.`);
const keyObjectOf = (key) => (materials.has(key) ? key : webKeys.get(key));

function decodeKey(bytes, format, isPrivate, passphrase) {
  const isPem = format === "PEM";
  if (!isPrivate && isPem && bytes.includes("CERTIFICATE-----") && !bytes.includes("PUBLIC KEY-----"))
    return native("certificates").facts(bytes).key;
  if (!isPrivate && !(isPem && !bytes.includes("PUBLIC KEY-----"))) {
    try {
      return keys.decode(bytes, format, false);
    } catch (cause) {
      // It may be a private key, which has its public one inside.
      if (isPem && !bytes.includes("PRIVATE KEY-----"))
        throw Object.assign(
          errors.coded(
            Error,
            "ERR_OSSL_EVP_DECODE_ERROR",
            "The public key is malformed, or of a type that OpenSSL does not know",
          ),
          { cause },
        );
    }
  }
  try {
    return keys.decode(bytes, format, true, passphrase);
  } catch (error) {
    if (isPem || passphrase !== undefined || !/interrupted|passphrase/.test(error.reason)) throw error;
    throw errors.coded(TypeError, "ERR_MISSING_PASSPHRASE", "Passphrase required for encrypted key");
  }
}

/** The handle for a key object, a CryptoKey, PEM text, or an object with one of those as its `key`. */
function handleOf(input, isPrivate) {
  const isBare = typeof input !== "object" || input === null || isBytes(input) || keyObjectOf(input);
  const { key, format = "pem", type, encoding, passphrase } = isBare ? { key: input } : input;
  const object = keyObjectOf(key);
  if (object) {
    if (object.type === "secret" || (isPrivate && object.type === "public"))
      throw wrongType(object.type, isPrivate ? "private" : "private or public");
    return materialOf(object);
  }
  if (format === "jwk") return fromJwk(key, isPrivate);
  const bytes = toBytes(key, isBare ? "key" : "key.key", encoding, ["KeyObject", "CryptoKey"]);
  if (format !== "pem" && format !== "der") throw errors.ERR_INVALID_ARG_VALUE("options.format", format);
  if (format === "der" && !["pkcs1", "pkcs8", "sec1", !isPrivate && "spki"].includes(type))
    throw errors.ERR_INVALID_ARG_VALUE("options.type", type);
  return decodeKey(
    bytes,
    format.toUpperCase(),
    isPrivate,
    passphrase === undefined ? undefined : toBytes(passphrase, "key.passphrase", encoding),
  );
}

function secretBytes(key, name, encoding) {
  const object = keyObjectOf(key);
  if (!object) return toBytes(key, name, encoding, ["KeyObject", "CryptoKey"]);
  if (object.type !== "secret") throw wrongType(object.type, "secret");
  return materialOf(object);
}

function createPublicKey(key) {
  if (keyObjectOf(key) && keyObjectOf(key).type !== "private") throw wrongType(keyObjectOf(key).type, "private");
  return new PublicKeyObject(handleOf(key, false));
}

function createPrivateKey(key) {
  if (keyObjectOf(key)) toBytes(key, "key");
  return new PrivateKeyObject(handleOf(key, true));
}

Object.assign(exports, {
  PublicKeyObject,
  PrivateKeyObject,
  SecretKeyObject,
  webKeys,
  materialOf,
  typeOf,
  exporter,
  handleOf,
  secretBytes,
  wrongType,
});
/** A key object or a CryptoKey as text, for structured cloning; undefined for anything else. */
exports.pack = (key) => {
  const object = keyObjectOf(key);
  if (!object) return undefined;
  const { type } = object;
  const bytes = object.export(type === "secret" ? {} : { format: "der", type: type === "public" ? "spki" : "pkcs8" });
  const { algorithm, extractable, usages } = object === key ? {} : require("modules/crypto/web_keys").factsOf(key);
  return JSON.stringify([type, bytes.toString("base64"), algorithm, extractable, usages]);
};

exports.unpack = (text) => {
  const [type, base64, algorithm, extractable, usages] = JSON.parse(text);
  const bytes = Buffer.from(base64, "base64");
  const Class = { secret: SecretKeyObject, public: PublicKeyObject, private: PrivateKeyObject }[type];
  const object = new Class(type === "secret" ? bytes : keys.decode(bytes, "DER", type === "private"));
  return algorithm ? object.toCryptoKey(algorithm, extractable, usages) : object;
};

exports.isKeyObject = (value) => materials.has(value);
exports.api = {
  KeyObject,
  createPublicKey,
  createPrivateKey,
  createSecretKey: (key, encoding) => new SecretKeyObject(toBytes(key, "key", encoding)),
  getCurves: () => keys.curveNames().sort(),
};
