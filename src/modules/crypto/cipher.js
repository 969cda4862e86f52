// Symmetric ciphers.
"use strict";

const { Buffer } = require("buffer");
const { StringDecoder } = require("string_decoder");
const errors = require("host/errors");
const { encodingId } = require("host/encodings");
const common = require("modules/crypto/common");
const { secretBytes } = require("modules/crypto/keys");
const ciphers = native("ciphers");

const { cryptoError, toBytes } = common;
const kState = Symbol("state");
const badState = (operation) => cryptoError(Error, "INVALID_STATE", `Invalid state for operation ${operation}`);
const badTag = (size) => cryptoError(TypeError, "INVALID_AUTH_TAG", `Invalid authentication tag length: ${size}`);
const isGcmTagSize = (size) => size === 4 || size === 8 || (size >= 12 && size <= 16);

function lengthOption(options, name) {
  const value = options?.[name] ?? undefined;
  if (value !== undefined && value >>> 0 !== value) throw errors.ERR_INVALID_ARG_VALUE(`options.${name}`, value);
  return value;
}

function start(encrypts, name, key, iv, options) {
  errors.validateString(name, "cipher");
  const keyBytes = secretBytes(key, "key", options?.encoding);
  const ivBytes = iv === null ? Buffer.alloc(0) : toBytes(iv, "iv");
  let tagSize = lengthOption(options, "authTagLength");
  const [mode, knownName] = ciphers.describe(name) ?? [];
  if (!mode) throw cryptoError(Error, "UNKNOWN_CIPHER", "Unknown cipher");
  const isChaCha = knownName === "ChaCha20-Poly1305";
  const hasNonce = isChaCha || mode === "gcm" || mode === "ccm" || mode === "ocb";
  const authenticates = hasNonce || mode === "siv";
  if (isChaCha || mode === "siv") tagSize ??= 16;
  if (mode === "siv" && tagSize !== 16) throw badTag(tagSize);
  if (isChaCha && ivBytes.length > 12) throw cryptoError(TypeError, "INVALID_IV", "Invalid initialization vector");
  if (mode === "gcm" && tagSize !== undefined && !isGcmTagSize(tagSize)) throw badTag(tagSize);
  const fixesTag = hasNonce && mode !== "gcm";
  const handle = ciphers.start(name, encrypts, keyBytes, ivBytes, hasNonce, fixesTag ? tagSize : undefined);
  if (fixesTag && tagSize === undefined)
    throw cryptoError(TypeError, "INVALID_AUTH_TAG", `authTagLength required for ${name}`);
  const maxSize = mode === "ccm" ? 2 ** (8 * (15 - ivBytes.length)) - 1 : Infinity;
  return {
    handle,
    encrypts,
    mode,
    authenticates,
    tagSize,
    maxSize,
    tag: undefined,
    isForged: false,
    hasInput: false,
    decoder: undefined,
  };
}

function checkSize(state, size) {
  if (size > state.maxSize) throw cryptoError(RangeError, "INVALID_MESSAGELEN", "Invalid message length");
}

function decode(state, bytes, encoding, method) {
  if (!encoding || encoding === "buffer") return bytes;
  state.decoder ??= new StringDecoder(encoding);
  if (encodingId(state.decoder.encoding) !== encodingId(encoding))
    throw errors.ERR_INVALID_ARG_VALUE(
      "outputEncoding",
      encoding,
      `cannot be changed from '${state.decoder.encoding}'`,
    );
  return state.decoder[method](bytes);
}

function relay(stream, produce, callback) {
  try {
    stream.push(produce());
  } catch (error) {
    return callback(error);
  }
  return callback();
}

function processInput(state, input) {
  state.hasInput = true;
  try {
    return ciphers.update(state.handle, input);
  } catch (error) {
    // CCM and SIV check the tag here, but callers expect the failure from final().
    if ((state.mode !== "ccm" && state.mode !== "siv") || state.encrypts) throw error;
    state.isForged = true;
    return Buffer.alloc(0);
  }
}

const shared = {
  update(data, inputEncoding, outputEncoding) {
    const state = this[kState];
    const input = common.toInput(data, inputEncoding);
    if (!state.handle) throw new Error("Trying to add data in unsupported state");
    if (state.mode === "ccm") checkSize(state, Buffer.byteLength(input));
    const output = processInput(state, input);
    return decode(state, output, outputEncoding, "write");
  },
  final(outputEncoding) {
    const state = this[kState];
    const { handle } = state;
    if (!handle) throw cryptoError(Error, "INVALID_STATE", "Invalid state");
    // CCM computes and checks the tag only in an update, which an empty message needs too.
    if (state.mode === "ccm" && !state.hasInput) processInput(state, Buffer.alloc(0));
    state.handle = undefined;
    const checksTag = state.authenticates && !state.encrypts;
    if (checksTag && (state.isForged || !state.tag))
      throw new Error("Unsupported state or unable to authenticate data");
    const output = ciphers.update(handle, undefined);
    if (state.authenticates && state.encrypts) {
      const tag = Buffer.alloc(state.tagSize ?? 16);
      if (!ciphers.getTag(handle, tag)) throw errors.coded(Error, "ERR_OSSL_TAG_NOT_SET", "Unsupported state");
      state.tag = tag;
    }
    return decode(state, output, outputEncoding, "end");
  },
  setAutoPadding(pads) {
    if (!this[kState].handle || !ciphers.setPadding(this[kState].handle, pads)) throw badState("setAutoPadding");
    return this;
  },
  setAAD(data, options) {
    const state = this[kState];
    const size = lengthOption(options, "plaintextLength");
    const bytes = toBytes(data, "aadbuf", options?.encoding);
    if (!state.handle || !state.authenticates) throw badState("setAAD");
    if (state.mode === "ccm" && size === undefined)
      throw errors.coded(TypeError, "ERR_MISSING_ARGS", "options.plaintextLength required for CCM mode with AAD");
    checkSize(state, size);
    if (!ciphers.addAssociated(state.handle, bytes, state.mode === "ccm" ? size : undefined)) throw badState("setAAD");
    return this;
  },
  _transform(chunk, encoding, callback) {
    relay(this, () => this.update(chunk, encoding), callback);
  },
  _flush(callback) {
    relay(this, () => this.final(), callback);
  },
};

const initializer = (encrypts) =>
  function (name, key, iv, options) {
    this[kState] = start(encrypts, name, key, iv, options);
    return options;
  };

const Cipheriv = common.lazyTransform("Cipheriv", initializer(true), {
  ...shared,
  getAuthTag() {
    if (!this[kState].tag) throw badState("getAuthTag");
    return Buffer.from(this[kState].tag);
  },
});

const Decipheriv = common.lazyTransform("Decipheriv", initializer(false), {
  ...shared,
  setAuthTag(value, encoding) {
    const state = this[kState];
    const tag = toBytes(value, "buffer", encoding);
    if (!state.handle || !state.authenticates || state.tag) throw badState("setAuthTag");
    // A short tag is easier to forge, so it has to be asked for by `authTagLength`.
    if (tag.length !== (state.tagSize ?? 16)) throw badTag(tag.length);
    if (!ciphers.setTag(state.handle, tag)) throw badState("setAuthTag");
    state.tag = tag;
    return this;
  },
});

function getCipherInfo(nameOrNumber, options = {}) {
  if (typeof nameOrNumber !== "string" && typeof nameOrNumber !== "number")
    throw errors.ERR_INVALID_ARG_TYPE("nameOrNid", ["string", "number"], nameOrNumber);
  errors.validateObject(options, "options");
  for (const key of ["keyLength", "ivLength"]) {
    if (options[key] !== undefined) errors.validateInt32(options[key], `options.${key}`);
  }
  const facts = ciphers.describe(nameOrNumber);
  if (!facts) return undefined;
  const [mode, name, nid, blockSize, usualIvLength, usualKeyLength] = facts;
  const { ivLength = usualIvLength, keyLength = usualKeyLength } = options;
  const [least, most] = { ccm: [7, 13], ocb: [1, 15], gcm: [1, 128] }[mode] ?? [usualIvLength, usualIvLength];
  if (keyLength !== usualKeyLength || ivLength < least || ivLength > most) return undefined;
  return {
    mode,
    name: name.toLowerCase(),
    nid,
    ...(mode !== "stream" && { blockSize }),
    ...(ivLength && { ivLength }),
    keyLength,
  };
}

exports.api = {
  Cipheriv,
  Decipheriv,
  getCipherInfo,
  createCipheriv: (...args) => new Cipheriv(...args),
  createDecipheriv: (...args) => new Decipheriv(...args),
  getCiphers: () => common.nameList([...ciphers.names(), "aes-128-siv", "aes-192-siv", "aes-256-siv"]),
};
