"use strict";

const bytes = native("bytes");
const { Buffer } = require("buffer");
const { UTF8, UTF16, BASE64, names, encodingId } = require("host/encodings");

const kId = Symbol("encoding");
const kHeld = Symbol("held");

const sequenceLength = (lead) => (lead >= 0xf8 ? 1 : lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc0 ? 2 : 1);

/** How many bytes at the end of `data` begin a character that it does not finish. */
function unfinishedSize(id, data, hasWaited) {
  const { length } = data;
  if (id >= BASE64) return length % 3;
  if (id === UTF16) {
    const odd = length % 2;
    // As in Node, a lead surrogate that arrives with half of the next unit is not held back.
    const holdsLead = (data[length - odd - 1] & 0xfc) === 0xd8 && (!odd || (hasWaited && length === 3));
    return odd + (holdsLead ? 2 : 0);
  }
  for (let size = 1; id === UTF8 && size <= 3 && size <= length; size++) {
    const byte = data[length - size];
    if ((byte & 0xc0) !== 0x80) return sequenceLength(byte) > size ? size : 0;
  }
  return 0;
}

function StringDecoder(encoding) {
  this[kId] = encodingId(encoding);
  this.encoding = names[this[kId]];
  this[kHeld] = null;
}

require("host/tools").mixin(StringDecoder.prototype, {
  write(data) {
    if (typeof data === "string") return data;
    if (!ArrayBuffer.isView(data)) require("host/errors").validateView(data, "buf");
    if (this[kId] === undefined) throw require("host/errors").ERR_INVALID_THIS("StringDecoder");
    if (!(data instanceof Uint8Array)) data = bytes.view(data);
    if (this[kHeld]) data = Buffer.concat([this[kHeld], data]);
    const end = data.length - unfinishedSize(this[kId], data, this[kHeld] !== null);
    this[kHeld] = end < data.length ? Buffer.from(bytes.view(data, end)) : null;
    return bytes.decode(this[kId], data, 0, end);
  },

  end(data) {
    const text = data === undefined ? "" : this.write(data);
    const held = this[kHeld];
    this[kHeld] = null;
    return held ? text + bytes.decode(this[kId], held) : text;
  },

  text(data, offset) {
    this[kHeld] = null;
    return this.write(data.slice(offset));
  },

  get lastChar() {
    return Buffer.concat([this[kHeld] ?? Buffer.alloc(0)], 4);
  },

  get lastTotal() {
    const held = this[kHeld];
    if (!held) return 0;
    if (this[kId] === UTF16) return held.length > 1 ? 4 : 2;
    return this[kId] === UTF8 ? sequenceLength(held[0]) : 3;
  },

  get lastNeed() {
    return this.lastTotal - (this[kHeld]?.length ?? 0);
  },
});

exports.StringDecoder = StringDecoder;
