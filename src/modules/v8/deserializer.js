// v8.Deserializer and DefaultDeserializer
"use strict";

const { Buffer } = require("buffer");
const errors = require("host/errors");
const { viewTypes, errorTypes } = require("modules/messaging/clone");
const { VERSION, tags, viewTags, hostViews, errorTags, errorFields, regExpFlags } = require("modules/v8/format");

const OLDEST_VERSION = 13;
const nameOf = (table, tag) => Object.keys(table).find((name) => table[name] === tag);

function check(condition) {
  if (!condition) throw new Error("Unable to deserialize cloned data.");
}

function createView(name, buffer, offset, size) {
  const View = viewTypes[name];
  check(View && size % (View.BYTES_PER_ELEMENT ?? 1) === 0);
  return new View(buffer, offset, size / (View.BYTES_PER_ELEMENT ?? 1));
}

class Deserializer {
  #bytes;
  #at = 0;
  #version = 0;
  #objects = [];
  #transferred = new Map();

  constructor(buffer) {
    errors.validateView(buffer);
    this.buffer = buffer;
    this.#bytes = Buffer.from(buffer.buffer, buffer.byteOffset, buffer.byteLength);
  }

  #byte() {
    check(this.#at < this.#bytes.length);
    return this.#bytes[this.#at++];
  }

  #varint() {
    for (let value = 0, weight = 1; ; weight *= 128) {
      const byte = this.#byte();
      value += (byte & 127) * weight;
      if (byte < 128) return value;
    }
  }

  /** Skips the next tag if it is this one. */
  #takes(tag) {
    while (this.#bytes[this.#at] === tags.PADDING) this.#at++;
    return this.#bytes[this.#at] === tag && ++this.#at > 0;
  }

  #bigint() {
    const field = this.#varint();
    const magnitude = BigInt(
      `0x0${Buffer.from(this.readRawBytes(Math.floor(field / 2)))
        .reverse()
        .toString("hex")}`,
    );
    return field % 2 ? -magnitude : magnitude;
  }

  #keep(object) {
    this.#objects.push(object);
    return object;
  }

  #properties(object, endTag) {
    let count = 0;
    for (; !this.#takes(endTag); count++) {
      const key = this.#value();
      check(typeof key === "string" || typeof key === "number");
      const value = this.#value();
      if (key in object)
        Object.defineProperty(object, key, { value, writable: true, enumerable: true, configurable: true });
      else object[key] = value;
    }
    check(this.#varint() === count);
    return object;
  }

  #array(isDense) {
    const [array, length] = [this.#keep([]), this.#varint()];
    check(length < 2 ** 32);
    for (let i = 0; isDense && i < length; i++) if (!this.#takes(tags.HOLE)) array[i] = this.#value();
    array.length = length;
    this.#properties(array, isDense ? tags.DENSE_END : tags.SPARSE_END);
    check(this.#varint() === length);
    return array;
  }

  #collection(collection, endTag, add) {
    this.#keep(collection);
    while (!this.#takes(endTag)) add(collection);
    this.#varint();
    return collection;
  }

  #error() {
    const name = nameOf(errorTags, this.#bytes[this.#at]);
    if (name) this.#at++;
    const error = this.#keep(Object.assign(new errorTypes[name ?? "Error"](), { stack: undefined }));
    while (!this.#takes(tags.ERROR_END)) {
      const field = nameOf(errorFields, this.#byte());
      check(field);
      Object.defineProperty(error, field, { value: this.#value(), writable: true, configurable: true });
    }
    return error;
  }

  #arrayBuffer(isResizable) {
    const size = this.#varint();
    const maxByteLength = isResizable ? this.#varint() : undefined;
    const bytes = this.readRawBytes(size);
    const buffer = new ArrayBuffer(size, { maxByteLength });
    new Uint8Array(buffer).set(bytes);
    return this.#keep(buffer);
  }

  #item(tag) {
    switch (tag) {
      case tags.UNDEFINED:
        return undefined;
      case tags.NULL:
        return null;
      case tags.TRUE:
      case tags.FALSE:
        return tag === tags.TRUE;
      case tags.INT32: {
        const folded = this.#varint();
        return (folded >>> 1) ^ -(folded & 1);
      }
      case tags.UINT32:
        return this.#varint();
      case tags.DOUBLE:
        return this.readDouble();
      case tags.BIGINT:
        return this.#bigint();
      case tags.LATIN1:
        return this.readRawBytes(this.#varint()).toString("latin1");
      case tags.UTF16:
        return this.readRawBytes(this.#varint()).toString("utf16le");
      case tags.UTF8:
        return this.readRawBytes(this.#varint()).toString();
      case tags.REFERENCE:
        return this.#objects[this.#varint()] ?? check(false);
      case tags.OBJECT:
        return this.#properties(this.#keep({}), tags.OBJECT_END);
      case tags.DENSE:
      case tags.SPARSE:
        return this.#array(tag === tags.DENSE);
      case tags.MAP:
        return this.#collection(new Map(), tags.MAP_END, (map) => map.set(this.#value(), this.#value()));
      case tags.SET:
        return this.#collection(new Set(), tags.SET_END, (set) => set.add(this.#value()));
      case tags.DATE:
        return this.#keep(new Date(this.readDouble()));
      case tags.REGEXP: {
        const [source, bits] = [this.#value(), this.#varint()];
        return this.#keep(new RegExp(source, regExpFlags.filter((_, i) => bits & (1 << i)).join("")));
      }
      case tags.BOXED_TRUE:
      case tags.BOXED_FALSE:
        return this.#keep(Object(tag === tags.BOXED_TRUE));
      case tags.BOXED_NUMBER:
        return this.#keep(Object(this.readDouble()));
      case tags.BOXED_BIGINT:
        return this.#keep(Object(this.#bigint()));
      case tags.BOXED_STRING:
        return this.#keep(Object(this.#value()));
      case tags.ERROR:
        return this.#error();
      case tags.BUFFER:
      case tags.RESIZABLE_BUFFER:
        return this.#arrayBuffer(tag === tags.RESIZABLE_BUFFER);
      case tags.TRANSFERRED_BUFFER:
        return this.#keep(this.#transferred.get(this.#varint()) ?? check(false));
      default: {
        check(tag === tags.HOST_OBJECT && this._readHostObject);
        const id = this.#objects.push(undefined) - 1;
        return (this.#objects[id] = this._readHostObject());
      }
    }
  }

  #value() {
    while (this.#bytes[this.#at] === tags.PADDING) this.#at++;
    const value = this.#item(this.#byte());
    // A view follows its buffer.
    if (!(value instanceof ArrayBuffer) || !this.#takes(tags.VIEW)) return value;
    const [name, offset, size] = [nameOf(viewTags, this.#varint()), this.#varint(), this.#varint()];
    if (this.#version > OLDEST_VERSION) this.#varint(); // flags
    return this.#keep(createView(name, value, offset, size));
  }

  readHeader() {
    this.#version = this.#takes(tags.VERSION) ? this.#varint() : 0;
    if (this.#version >= OLDEST_VERSION && this.#version <= VERSION) return true;
    throw new Error("Unable to deserialize cloned data due to invalid or unsupported version.");
  }

  getWireFormatVersion() {
    return this.#version;
  }

  readValue() {
    return this.#value();
  }

  transferArrayBuffer(id, buffer) {
    this.#transferred.set(id >>> 0, buffer);
  }

  readUint32() {
    return this.#varint() >>> 0;
  }

  readUint64() {
    for (let value = 0n, shift = 0n; ; shift += 7n) {
      const byte = this.#byte();
      value |= BigInt(byte & 127) << shift;
      if (byte < 128) return [value >> 32n, value].map((half) => Number(BigInt.asUintN(32, half)));
    }
  }

  readDouble() {
    return this.readRawBytes(8).readDoubleLE();
  }

  readRawBytes(size) {
    check(size >= 0 && size <= this.#bytes.length - this.#at);
    return this.#bytes.subarray(this.#at, (this.#at += size));
  }
}

class DefaultDeserializer extends Deserializer {
  _readHostObject() {
    const name = hostViews[this.readUint32()];
    const { buffer } = new Uint8Array(this.readRawBytes(this.readUint32()));
    return name === "Buffer" ? Buffer.from(buffer) : createView(name, buffer, 0, buffer.byteLength);
  }
}

Object.assign(exports, { Deserializer, DefaultDeserializer });
