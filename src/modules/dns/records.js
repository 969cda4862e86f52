// Reading the records of a DNS answer, by RFC 1035. A malformed one throws a RangeError.
"use strict";

const { convertAddress } = native("dns");

const HEADER_SIZE = 12;
const LONGEST_NAME = 255;
const POINTER = 0xc0;

/** A place in a message, which may read as far as `end`. */
class Reader {
  constructor(message, at, end = message.length) {
    Object.assign(this, { message, at, end });
  }

  bytes(size = this.end - this.at) {
    if (this.at + size > this.end) throw new RangeError("The record is cut short");
    return this.message.subarray(this.at, (this.at += size));
  }

  number(size) {
    return this.bytes(size).readUIntBE(0, size);
  }

  text() {
    return this.bytes(this.number(1)).toString("latin1");
  }

  texts() {
    const list = [];
    while (this.at < this.end) list.push(this.text());
    return list;
  }

  address(size) {
    return convertAddress(this.bytes(size));
  }

  /** A name may end in a pointer to an earlier one. Bytes that could pass for something else are escaped. */
  name() {
    const labels = [];
    let reader = this;
    for (let steps = 0, length = 0, size; (size = reader.number(1)); steps++) {
      const isPointer = size >= POINTER;
      length += isPointer ? 0 : size + 1;
      if (steps > LONGEST_NAME || length > LONGEST_NAME || (size > 63 && !isPointer))
        throw new RangeError("The name is malformed");
      if (isPointer) reader = new Reader(this.message, (size - POINTER) * 256 + reader.number(1));
      else
        labels.push(
          reader
            .bytes(size)
            .toString("latin1")
            .replace(/[^!-~]|["$().;@\\]/g, escapeByte),
        );
    }
    return labels.join(".");
  }
}

const escapeByte = (byte) => `\\${/[!-~]/.test(byte) ? byte : `${byte.charCodeAt(0)}`.padStart(3, "0")}`;

function readService(data) {
  const [priority, weight, port] = [data.number(2), data.number(2), data.number(2)];
  return { name: data.name(), port, priority, weight };
}

function readMailExchange(data) {
  const priority = data.number(2);
  return { exchange: data.name(), priority };
}

function readRewriteRule(data) {
  const [order, preference] = [data.number(2), data.number(2)];
  return { flags: data.text(), service: data.text(), regexp: data.text(), replacement: data.name(), order, preference };
}

const readAuthority = (data) => ({
  nsname: data.name(),
  hostmaster: data.name(),
  serial: data.number(4),
  refresh: data.number(4) | 0,
  retry: data.number(4) | 0,
  expire: data.number(4) | 0,
  minttl: data.number(4),
});

const readAssociation = (data) => ({
  certUsage: data.number(1),
  selector: data.number(1),
  match: data.number(1),
  data: new Uint8Array(data.bytes()).buffer,
});

const readName = (data) => ({ value: data.name() });

// Each type's number and reader, in the order in which `resolveAny` lists them.
const types = {
  __proto__: null,
  A: [1, (data, ttl) => ({ address: data.address(4), ttl })],
  CNAME: [5, readName],
  AAAA: [28, (data, ttl) => ({ address: data.address(16), ttl })],
  MX: [15, readMailExchange],
  NS: [2, readName],
  TXT: [16, (data) => ({ entries: data.texts() })],
  SRV: [33, readService],
  NAPTR: [35, readRewriteRule],
  PTR: [12, readName],
  SOA: [6, readAuthority],
  TLSA: [52, readAssociation],
  CAA: [257, (data) => ({ critical: data.number(1), [data.text()]: data.bytes().toString("latin1") })],
  ANY: [255],
};

function* answersIn(message) {
  const reader = new Reader(message, HEADER_SIZE);
  for (let left = message.readUInt16BE(4); left > 0; left--) {
    reader.name();
    reader.bytes(4);
  }
  for (let left = message.readUInt16BE(6); left > 0; left--) {
    reader.name();
    const [number, , ttl, size] = [2, 2, 4, 2].map((width) => reader.number(width));
    const data = new Reader(message, reader.at, reader.at + size);
    reader.bytes(size);
    yield { number, ttl, data };
  }
}

/** The answers of one type, or of all for "ANY". Each has its `type`. */
function readRecords(message, wanted) {
  const byNumber = Map.groupBy(answersIn(message), ({ number }) => number);
  return Object.entries(types).flatMap(([type, [number, read]]) =>
    read && (wanted === "ANY" || wanted === type)
      ? (byNumber.get(number) ?? []).map(({ data, ttl }) => ({ ...read(data, ttl), type }))
      : [],
  );
}

Object.assign(exports, { readRecords, typeNumber: (type) => types[type]?.[0] });
