"use strict";

const bytes = native("bytes");
const { classOf } = native("engine");
const { UTF8, UTF16, HEX, names, findEncoding, encodingId } = require("host/encodings");
const { defineLazy, kInspect } = require("host/tools");

const errors = () => require("host/errors");
const kMaxLength = Number.MAX_SAFE_INTEGER;
const kStringMaxLength = 2 ** 29 - 24;
const isBytes = (value) => value instanceof Uint8Array || classOf(value) === "Uint8Array";
const isAnyBuffer = (value) => classOf(value).endsWith("ArrayBuffer");

let inspectMaxBytes = 50;

class Bytes extends Uint8Array {}

function Buffer(value, encodingOrOffset, length) {
  if (typeof value !== "number") return Buffer.from(value, encodingOrOffset, length);
  if (typeof encodingOrOffset === "string") throw errors().ERR_INVALID_ARG_TYPE("string", "string", value);
  return Buffer.alloc(value);
}
Buffer.prototype = Bytes.prototype;
Buffer.prototype.constructor = Buffer;
Object.setPrototypeOf(Buffer, Uint8Array);
Object.defineProperty(Buffer, Symbol.species, { value: Bytes, configurable: true });
bytes.setPrototype(Buffer.prototype);

function checkBytes(value, name) {
  if (!isBytes(value)) throw errors().ERR_INVALID_ARG_TYPE(name, ["Buffer", "Uint8Array"], value);
}

function checkIndex(value, name, max = kMaxLength) {
  if (!(Number.isInteger(value) && value >= 0 && value <= max)) errors().validateInteger(value, name, 0, max);
  return value;
}

function allocate(size) {
  if (!(typeof size === "number" && size >= 0 && size <= kMaxLength))
    errors().validateNumber(size, "size", 0, kMaxLength);
  return bytes.allocate(size);
}

function fromArrayBuffer(buffer, offset, length) {
  offset = +offset || 0;
  if (offset > buffer.byteLength) throw errors().ERR_BUFFER_OUT_OF_BOUNDS("offset");
  if (length !== undefined) length = Math.max(+length || 0, 0);
  if (length > buffer.byteLength - offset) throw errors().ERR_BUFFER_OUT_OF_BOUNDS("length");
  return new Bytes(buffer, offset, length);
}

function fromArrayLike(source) {
  const buffer = bytes.allocate(typeof source.length === "number" && source.length > 0 ? source.length : 0);
  if (buffer.length) buffer.set(source);
  return buffer;
}

function from(value, encodingOrOffset, length) {
  if (typeof value === "string")
    return bytes.fromText(typeof encodingOrOffset === "string" ? encodingId(encodingOrOffset) : 0, value);
  if (typeof value === "object" && value !== null) {
    if (!ArrayBuffer.isView(value) && isAnyBuffer(value)) return fromArrayBuffer(value, encodingOrOffset, length);
    const inner = value.valueOf?.();
    if (inner && inner !== value && (typeof inner === "string" || typeof inner === "object"))
      return from(inner, encodingOrOffset, length);
    if (value.length !== undefined || isAnyBuffer(value.buffer)) return fromArrayLike(value);
    if (value.type === "Buffer" && Array.isArray(value.data)) return fromArrayLike(value.data);
    const text = value[Symbol.toPrimitive]?.("string");
    if (typeof text === "string") return from(text, encodingOrOffset);
  }
  throw errors().ERR_INVALID_ARG_TYPE(
    "first argument",
    ["string", "Buffer", "ArrayBuffer", "Array", "Array-like Object"],
    value,
  );
}

function concat(list, length) {
  if (!Array.isArray(list)) errors().validateArray(list, "list");
  if (list.length === 0) return bytes.allocate(0);
  let total = 0;
  for (let i = 0; i < list.length; i++) {
    if (!isBytes(list[i])) checkBytes(list[i], `list[${i}]`);
    total += list[i].byteLength;
  }
  return bytes.concat(list, length === undefined ? total : checkIndex(length, "length"));
}

Object.assign(Buffer, {
  poolSize: 8192,
  from,
  concat,
  of: (...items) => fromArrayLike(items),
  alloc: (size, fill, encoding) =>
    fill === undefined || fill === 0 || size === 0 ? allocate(size) : allocate(size).fill(fill, 0, undefined, encoding),
  allocUnsafe: (size) => allocate(size),
  allocUnsafeSlow: (size) => allocate(size),
  isBuffer: (value) => value instanceof Buffer,
  isEncoding: (name) => typeof name === "string" && name !== "" && findEncoding(name) !== undefined,
  byteLength(value, encoding) {
    if (typeof value === "string") return bytes.encodedSize(findEncoding(encoding) ?? 0, value);
    if (ArrayBuffer.isView(value) || isAnyBuffer(value)) return value.byteLength;
    throw errors().ERR_INVALID_ARG_TYPE("string", ["string", "Buffer", "ArrayBuffer"], value);
  },
  compare(first, second) {
    checkBytes(first, "buf1");
    checkBytes(second, "buf2");
    return bytes.compare(first, 0, undefined, second, 0, undefined);
  },
  copyBytesFrom(view, offset = 0, length = kMaxLength) {
    if (!ArrayBuffer.isView(view) || view instanceof DataView)
      throw errors().ERR_INVALID_ARG_TYPE("view", "TypedArray", view);
    const size = view.BYTES_PER_ELEMENT;
    return fromArrayLike(
      bytes.view(view, checkIndex(offset, "offset") * size, (offset + checkIndex(length, "length")) * size),
    );
  },
});

function search(buffer, needle, start, encoding, isForward) {
  if (!ArrayBuffer.isView(buffer)) errors().validateView(buffer);
  if (typeof start === "string") [start, encoding] = [undefined, start];
  const length = buffer.byteLength;
  start = Math.trunc(+start);
  if (Number.isNaN(start)) start = isForward ? 0 : length;
  if (start < 0) start += length;
  if (typeof needle === "number")
    return start < 0 && !isForward ? -1 : bytes.find(buffer, needle & 255, start, isForward);
  if (typeof needle === "string") {
    if (encodingId(encoding) !== UTF8) needle = bytes.fromText(encodingId(encoding), needle);
  } else if (!isBytes(needle))
    throw errors().ERR_INVALID_ARG_TYPE("value", ["number", "string", "Buffer", "Uint8Array"], needle);
  if (needle.length === 0) return Math.min(Math.max(start, 0), length);
  if (start < 0 && !isForward) return -1;
  if (findEncoding(encoding) !== UTF16) return bytes.find(buffer, needle, start, isForward);
  const [text, part] = [buffer, needle].map((each) => bytes.decode(UTF16, each));
  const index = part === "" ? -1 : isForward ? text.indexOf(part, start / 2) : text.lastIndexOf(part, start / 2);
  return index < 0 ? -1 : index * 2;
}

function swap(buffer, size) {
  if (buffer.length % size)
    throw errors().coded(RangeError, "ERR_INVALID_BUFFER_SIZE", `Buffer size must be a multiple of ${size * 8}-bits`);
  return bytes.swap(buffer, size);
}

function relativeIndex(index, length) {
  index = Math.trunc(index) || 0;
  return index < 0 ? index + length : index;
}

function copyIndex(value, name, max = Infinity) {
  const index = Math.floor(+value) || 0;
  if (index < 0 || index > max)
    throw errors().ERR_OUT_OF_RANGE(name, max === Infinity ? ">= 0" : `>= 0 && <= ${max}`, index);
  return index;
}

Object.assign(Buffer.prototype, require("modules/buffer/numbers"), {
  toString(encoding, start, end) {
    if (encoding === null || encoding === "") throw errors().ERR_UNKNOWN_ENCODING(encoding);
    return bytes.decode(
      encodingId(encoding),
      this,
      start === undefined ? 0 : +start,
      end === undefined ? undefined : +end,
    );
  },

  write(text, offset, length, encoding) {
    if (typeof offset === "string" && length === undefined) [offset, encoding] = [undefined, offset];
    if (typeof length === "string") [length, encoding] = [undefined, length];
    offset = offset === undefined ? 0 : checkIndex(offset, "offset", this.length);
    if (length !== undefined) checkIndex(length, "length", this.length);
    if (typeof text !== "string") throw errors().coded(TypeError, "ERR_INVALID_ARG_TYPE", "argument must be a string");
    return bytes.encode(encodingId(encoding), text, this, offset, length === undefined ? undefined : offset + length);
  },

  fill(value, start, end, encoding) {
    if (typeof value === "string" && typeof start === "string") [start, end, encoding] = [0, undefined, start];
    if (typeof value === "string" && typeof end === "string") [end, encoding] = [undefined, end];
    if (typeof value === "string" && encoding !== undefined && encoding !== null)
      errors().validateString(encoding, "encoding");
    const pattern = typeof value === "string" ? bytes.fromText(encodingId(encoding), value) : value;
    end = start === undefined || end === undefined ? this.length : checkIndex(end, "end", this.length);
    start = start === undefined ? 0 : checkIndex(start, "offset");
    if (value === "" || !ArrayBuffer.isView(pattern))
      return Uint8Array.prototype.fill.call(this, value & 255, start, end);
    if (start >= end) return this;
    if (pattern.byteLength === 0) throw errors().ERR_INVALID_ARG_VALUE("value", value);
    let filled = start + bytes.copy(pattern, 0, undefined, this, start, end);
    while (filled < end) filled += bytes.copy(this, start, filled, this, filled, end);
    return this;
  },

  copy(target, targetStart, sourceStart, sourceEnd) {
    if (!ArrayBuffer.isView(this)) checkBytes(this, "source");
    if (!ArrayBuffer.isView(target)) checkBytes(target, "target");
    targetStart = copyIndex(targetStart, "targetStart");
    sourceStart = copyIndex(sourceStart, "sourceStart", this.byteLength);
    return bytes.copy(
      this,
      sourceStart,
      sourceEnd === undefined ? undefined : copyIndex(sourceEnd, "sourceEnd"),
      target,
      targetStart,
      undefined,
    );
  },

  subarray(start, end) {
    return bytes.view(
      this,
      relativeIndex(start, this.length),
      end === undefined ? undefined : relativeIndex(end, this.length),
    );
  },

  slice(start, end) {
    return Buffer.prototype.subarray.call(this, start, end);
  },

  equals(other) {
    checkBytes(other, "otherBuffer");
    return this.length === other.length && bytes.compare(this, 0, undefined, other, 0, undefined) === 0;
  },

  compare(target, targetStart = 0, targetEnd = target?.length, sourceStart = 0, sourceEnd = this.length) {
    checkBytes(target, "target");
    checkIndex(targetStart, "targetStart");
    checkIndex(targetEnd, "targetEnd", target.length);
    checkIndex(sourceStart, "sourceStart");
    checkIndex(sourceEnd, "sourceEnd", this.length);
    return bytes.compare(this, sourceStart, sourceEnd, target, targetStart, targetEnd);
  },

  indexOf(needle, start, encoding) {
    return search(this, needle, start, encoding, true);
  },

  lastIndexOf(needle, start, encoding) {
    return search(this, needle, start, encoding, false);
  },

  includes(needle, start, encoding) {
    return search(this, needle, start, encoding, true) !== -1;
  },

  swap16() {
    return swap(this, 2);
  },

  swap32() {
    return swap(this, 4);
  },

  swap64() {
    return swap(this, 8);
  },

  toJSON() {
    const data = new Array(this.length);
    for (let i = 0; i < data.length; i++) data[i] = this[i];
    return { type: "Buffer", data };
  },

  [kInspect](depth, options) {
    const limit = inspectMaxBytes;
    const parts = bytes.decode(HEX, this, 0, limit).match(/../g) ?? [];
    if (this.length > limit) parts.push(`... ${this.length - limit} more byte${this.length - limit > 1 ? "s" : ""}`);
    const named = native("engine")
      .namedKeys(this)
      .map((key) => [key, this[key]]);
    const extra =
      named.length &&
      require("modules/util/inspect").inspect(Object.fromEntries(named), {
        ...options,
        breakLength: Infinity,
        compact: true,
      });
    return `<${this.constructor.name} ${[parts.join(" "), extra && extra.slice(2, -2)].filter(Boolean).join(", ")}>`;
  },
});
for (const [name, source] of [
  ["parent", "buffer"],
  ["offset", "byteOffset"],
]) {
  Object.defineProperty(Buffer.prototype, name, {
    get() {
      return this instanceof Buffer && this !== Buffer.prototype ? this[source] : undefined;
    },
    enumerable: true,
  });
}
Buffer.prototype.toLocaleString = Buffer.prototype.toString;
Buffer.prototype.inspect = Buffer.prototype[kInspect];

names.forEach((name, id) => {
  const prefix = id === UTF16 ? "ucs2" : name;
  Buffer.prototype[`${prefix}Slice`] = function (start, end) {
    return bytes.decode(id, this, start, end);
  };
  Buffer.prototype[`${prefix}Write`] = function (text, offset = 0, length = this.length - offset) {
    if (offset < 0 || offset > this.length) throw errors().ERR_BUFFER_OUT_OF_BOUNDS("offset");
    // As in Node, the other encodings shorten a length that is too large.
    if (length < 0 || (length > this.length - offset && /^(ascii|latin1|utf8)$/.test(prefix)))
      throw errors().ERR_BUFFER_OUT_OF_BOUNDS("length");
    return bytes.encode(id, text, this, offset, offset + length);
  };
});

const byteTest = (test) => (input) => {
  if (!ArrayBuffer.isView(input) && !isAnyBuffer(input))
    throw errors().ERR_INVALID_ARG_TYPE("input", ["ArrayBuffer", "Buffer", "TypedArray"], input);
  return test(input);
};

function transcode(source, fromEncoding, toEncoding) {
  checkBytes(source, "source");
  const text = bytes.decode(encodingId(fromEncoding), source);
  const unmappable = { ascii: /[^\0-\x7f]/gu, latin1: /[^\0-\xff]/gu }[names[encodingId(toEncoding)]];
  return from(unmappable ? text.replace(unmappable, "?") : text, toEncoding);
}

Object.assign(exports, {
  Buffer,
  transcode,
  resolveObjectURL: (url) => require("modules/blob/blob").objectUrls.get(`${url}`),
  isUtf8: byteTest(bytes.isUtf8),
  isAscii: byteTest(bytes.isAscii),
  kMaxLength,
  kStringMaxLength,
  constants: { MAX_LENGTH: kMaxLength, MAX_STRING_LENGTH: kStringMaxLength },
});
Object.defineProperty(exports, "INSPECT_MAX_BYTES", {
  get: () => inspectMaxBytes,
  set(count) {
    errors().validateNumber(count, "INSPECT_MAX_BYTES", 0);
    inspectMaxBytes = count;
  },
  enumerable: true,
  configurable: true,
});
defineLazy(exports, {
  atob: () => require("modules/encoding/encoding").atob,
  btoa: () => require("modules/encoding/encoding").btoa,
  Blob: () => require("modules/blob/blob").Blob,
  File: () => require("modules/blob/blob").File,
});
