// v8.Serializer and DefaultSerializer
"use strict";

const { classOf, unbox } = native("engine");
const { Buffer } = require("buffer");
const errors = require("host/errors");
const { VERSION, tags, viewTags, hostViews, errorTags, errorFields, regExpFlags } = require("modules/v8/format");

const isIndex = (key) => /^(0|[1-9]\d{0,9})$/.test(key) && key < 2 ** 32 - 1;

class Serializer {
  #buffer = Buffer.allocUnsafe(64);
  #size = 0;
  #ids = new Map();
  #transferred = new Map();
  #viewsAreHostObjects = false;

  /** Makes room for more bytes, and gives where they start. It may replace the buffer. */
  #claim(count) {
    const start = this.#size;
    this.#size += count;
    if (this.#size > this.#buffer.length) this.#buffer = Buffer.concat([this.#buffer], this.#size * 2);
    return start;
  }

  #byte(byte) {
    const at = this.#claim(1);
    this.#buffer[at] = byte;
  }

  #varint(number) {
    for (; number > 127; number = Math.floor(number / 128)) this.#byte((number % 128) | 128);
    this.#byte(number);
  }

  #tagged(tag, ...numbers) {
    this.#byte(tag);
    for (const number of numbers) this.#varint(number);
  }

  #string(text) {
    const isWide = /[^\0-\xff]/.test(text);
    const size = text.length * (isWide ? 2 : 1);
    // Two-byte units start at an even offset.
    if (isWide && (this.#size + 1 + Math.ceil((32 - Math.clz32(size)) / 7)) % 2) this.#byte(tags.PADDING);
    this.#tagged(isWide ? tags.UTF16 : tags.LATIN1, size);
    const at = this.#claim(size);
    this.#buffer.write(text, at, isWide ? "utf16le" : "latin1");
  }

  #double(tag, number) {
    this.#byte(tag);
    this.writeDouble(number);
  }

  #bigint(tag, value) {
    const hex = value === 0n ? "" : (value < 0n ? -value : value).toString(16);
    const bytes = Buffer.from(hex.padStart(Math.ceil(hex.length / 16) * 16, "0"), "hex").reverse();
    this.#tagged(tag, bytes.length * 2 + (value < 0n));
    this.writeRawBytes(bytes);
  }

  /** Gives how many it wrote. */
  #properties(object, keys) {
    let count = 0;
    for (const key of keys) {
      if (!Object.hasOwn(object, key)) continue;
      this.#value(isIndex(key) ? Number(key) : key);
      this.#value(object[key]);
      count++;
    }
    return count;
  }

  #array(array) {
    const [keys, { length }] = [Object.keys(array), array];
    const isDense = length === 0 || keys[length - 1] === `${length - 1}`;
    this.#tagged(isDense ? tags.DENSE : tags.SPARSE, length);
    for (let i = 0; isDense && i < length; i++) this.#value(array[i]);
    const count = this.#properties(array, isDense ? keys.slice(length) : keys);
    this.#tagged(isDense ? tags.DENSE_END : tags.SPARSE_END, count, length);
  }

  #collection(tag, endTag, items) {
    this.#byte(tag);
    for (const item of items) this.#value(item);
    this.#tagged(endTag, items.length);
  }

  #boxed(value) {
    if (typeof value === "symbol") throw this.#cannotClone("Symbol");
    if (typeof value === "number") return this.#double(tags.BOXED_NUMBER, value);
    if (typeof value === "bigint") return this.#bigint(tags.BOXED_BIGINT, value);
    if (typeof value === "boolean") return this.#byte(value ? tags.BOXED_TRUE : tags.BOXED_FALSE);
    this.#byte(tags.BOXED_STRING);
    return this.#string(value);
  }

  #error(error) {
    this.#byte(tags.ERROR);
    if (Object.hasOwn(errorTags, error.name)) this.#byte(errorTags[error.name]);
    for (const [field, tag] of Object.entries(errorFields)) {
      if (field === "stack" ? typeof error.stack !== "string" : !Object.hasOwn(error, field)) continue;
      this.#byte(tag);
      this.#value(field === "cause" ? error.cause : `${error[field]}`);
    }
    this.#byte(tags.ERROR_END);
  }

  #arrayBuffer(buffer) {
    if (this.#transferred.has(buffer)) return this.#tagged(tags.TRANSFERRED_BUFFER, this.#transferred.get(buffer));
    if (buffer.detached) throw this.#cannotClone("A detached ArrayBuffer");
    if (buffer.resizable) this.#tagged(tags.RESIZABLE_BUFFER, buffer.byteLength, buffer.maxByteLength);
    else this.#tagged(tags.BUFFER, buffer.byteLength);
    return this.writeRawBytes(new Uint8Array(buffer));
  }

  #cannotClone(what) {
    const [make, message] = [this._getDataCloneError, `${what} could not be cloned.`];
    return make.prototype ? new make(message) : make.call(this, message);
  }

  #object(value) {
    if (this.#ids.has(value)) return this.#tagged(tags.REFERENCE, this.#ids.get(value));
    const kind = classOf(value);
    const isView = ArrayBuffer.isView(value);
    if (isView && !this.#viewsAreHostObjects) this.#object(value.buffer);
    this.#ids.set(value, this.#ids.size);
    if (isView && !this.#viewsAreHostObjects)
      return this.#tagged(tags.VIEW, viewTags[kind], value.byteOffset, value.byteLength, 0);
    switch (isView ? "View" : kind) {
      case "View":
        this.#byte(tags.HOST_OBJECT);
        return this._writeHostObject(value);
      case "Object":
        this.#byte(tags.OBJECT);
        return this.#tagged(tags.OBJECT_END, this.#properties(value, Object.keys(value)));
      case "Array":
        return this.#array(value);
      case "Map":
        return this.#collection(tags.MAP, tags.MAP_END, [...Map.prototype.entries.call(value)].flat());
      case "Set":
        return this.#collection(tags.SET, tags.SET_END, [...Set.prototype.values.call(value)]);
      case "Date":
        return this.#double(tags.DATE, Date.prototype.getTime.call(value));
      case "RegExp":
        this.#byte(tags.REGEXP);
        this.#string(value.source);
        return this.#varint([...value.flags].reduce((bits, flag) => bits | (1 << regExpFlags.indexOf(flag)), 0));
      case "Boxed":
        return this.#boxed(unbox(value));
      case "Error":
        return this.#error(value);
      case "ArrayBuffer":
        return this.#arrayBuffer(value);
      default:
        throw this.#cannotClone(`#<${kind}>`);
    }
  }

  #value(value) {
    switch (typeof value) {
      case "undefined":
        return this.#byte(tags.UNDEFINED);
      case "boolean":
        return this.#byte(value ? tags.TRUE : tags.FALSE);
      case "number":
        if (!Object.is(value, value | 0)) return this.#double(tags.DOUBLE, value);
        return this.#tagged(tags.INT32, ((value << 1) ^ (value >> 31)) >>> 0);
      case "bigint":
        return this.#bigint(tags.BIGINT, value);
      case "string":
        return this.#string(value);
      case "object":
        return value === null ? this.#byte(tags.NULL) : this.#object(value);
      default:
        throw this.#cannotClone(String(value));
    }
  }

  writeHeader() {
    this.#tagged(tags.VERSION, VERSION);
  }

  writeValue(value) {
    this.#value(value);
    return true;
  }

  releaseBuffer() {
    const written = Buffer.from(this.#buffer.subarray(0, this.#size));
    this.#size = 0;
    return written;
  }

  transferArrayBuffer(id, buffer) {
    this.#transferred.set(buffer, id >>> 0);
  }

  writeUint32(value) {
    this.#varint(value >>> 0);
  }

  writeUint64(high, low) {
    let value = (BigInt(high >>> 0) << 32n) | BigInt(low >>> 0);
    for (; value > 127n; value >>= 7n) this.#byte(Number(value & 127n) | 128);
    this.#byte(Number(value));
  }

  writeDouble(value) {
    const at = this.#claim(8);
    this.#buffer.writeDoubleLE(value, at);
  }

  writeRawBytes(view) {
    errors.validateView(view, "source");
    const at = this.#claim(view.byteLength);
    this.#buffer.set(native("bytes").view(view), at);
  }

  _setTreatArrayBufferViewsAsHostObjects(flag) {
    this.#viewsAreHostObjects = Boolean(flag);
  }

  _writeHostObject(object) {
    throw this.#cannotClone(`#<${classOf(object)}>`);
  }
}
Serializer.prototype._getDataCloneError = Error;

class DefaultSerializer extends Serializer {
  constructor() {
    super();
    this._setTreatArrayBufferViewsAsHostObjects(true);
  }

  _writeHostObject(view) {
    this.writeUint32(hostViews.indexOf(view.constructor === Buffer ? "Buffer" : classOf(view)));
    this.writeUint32(view.byteLength);
    this.writeRawBytes(view);
  }
}

Object.assign(exports, { Serializer, DefaultSerializer });
