// Buffer's methods that read and write numbers.
"use strict";

const errors = () => require("host/errors");

function throwBadOffset(offset, last) {
  errors().validateNumber(offset, "offset");
  if (!Number.isInteger(offset) && Math.floor(offset) !== offset)
    throw errors().ERR_OUT_OF_RANGE("offset", "an integer", offset);
  throw last < 0
    ? errors().ERR_BUFFER_OUT_OF_BOUNDS()
    : errors().ERR_OUT_OF_RANGE("offset", `>= 0 and <= ${last}`, offset);
}

function checkOffset(buffer, offset, size) {
  if (typeof offset !== "number" || buffer[offset] === undefined || offset + size > buffer.length) {
    throwBadOffset(offset, buffer.length - size);
  }
}

function checkSize(size) {
  if (size >= 1 && size <= 6 && Number.isInteger(size)) return;
  errors().validateNumber(size, "byteLength");
  throw errors().ERR_OUT_OF_RANGE("byteLength", Math.floor(size) === size ? ">= 1 and <= 6" : "an integer", size);
}

function throwBadValue(value, size, isSigned) {
  const n = typeof value === "bigint" ? "n" : "";
  const bits = size * 8 - (isSigned ? 1 : 0);
  const power = `2${n} ** ${bits}${n}`;
  const range =
    size > 4
      ? `>= ${isSigned ? `-(${power})` : `0${n}`} and < ${power}`
      : `>= ${isSigned ? -(2 ** bits) : 0} and <= ${2 ** bits - 1}`;
  throw errors().ERR_OUT_OF_RANGE("value", range, value);
}

const limits = [1, 2 ** 8, 2 ** 16, 2 ** 24, 2 ** 32, 2 ** 40, 2 ** 48];

function readInteger(buffer, offset, size, isSigned, isLittle) {
  checkOffset(buffer, offset, size);
  let value = 0;
  for (let i = 0; i < size; i++) value = value * 256 + buffer[offset + (isLittle ? size - 1 - i : i)];
  return isSigned && value * 2 >= limits[size] ? value - limits[size] : value;
}

function writeInteger(buffer, value, offset, size, isSigned, isLittle) {
  value = +value;
  const lowest = isSigned ? -limits[size] / 2 : 0;
  if (value < lowest || value > lowest + limits[size] - 1) throwBadValue(value, size, isSigned);
  checkOffset(buffer, offset, size);
  const high = size > 4 ? Math.floor(value / 2 ** 32) : 0;
  for (let i = 0; i < size; i++)
    buffer[offset + (isLittle ? i : size - 1 - i)] = i < 4 ? value >> (8 * i) : high >> (8 * i - 32);
  return offset + size;
}

const scratch = new DataView(new ArrayBuffer(8));
const scratchBytes = new Uint8Array(scratch.buffer);

function define(name, read, write) {
  for (const alias of [name, name.replace("UInt", "Uint")]) {
    exports[`read${alias}`] = read;
    exports[`write${alias}`] = write;
  }
}

function defineFixed(name, size, isSigned, isLittle) {
  define(
    name,
    function (offset = 0) {
      return readInteger(this, offset, size, isSigned, isLittle);
    },
    function (value, offset = 0) {
      return writeInteger(this, value, offset, size, isSigned, isLittle);
    },
  );
}

/** `type` is DataView's name for it. */
function defineThroughView(name, type, size, isLittle) {
  const { [`get${type}`]: get, [`set${type}`]: set } = DataView.prototype;
  const wrap = { BigInt64: BigInt.asIntN, BigUint64: BigInt.asUintN }[type];
  define(
    name,
    function (offset = 0) {
      checkOffset(this, offset, size);
      for (let i = 0; i < size; i++) scratchBytes[i] = this[offset + i];
      return get.call(scratch, 0, isLittle);
    },
    function (value, offset = 0) {
      if (wrap && typeof value !== "bigint") throw errors().ERR_INVALID_ARG_TYPE("value", "bigint", value);
      if (wrap && wrap(64, value) !== value) throwBadValue(value, size, type === "BigInt64");
      set.call(scratch, 0, value, isLittle);
      checkOffset(this, offset, size);
      for (let i = 0; i < size; i++) this[offset + i] = scratchBytes[i];
      return offset + size;
    },
  );
}

for (const isSigned of [false, true]) {
  const type = isSigned ? "Int" : "UInt";
  defineFixed(`${type}8`, 1, isSigned, true);
  for (const order of ["LE", "BE"]) {
    const isLittle = order === "LE";
    defineFixed(`${type}16${order}`, 2, isSigned, isLittle);
    defineFixed(`${type}32${order}`, 4, isSigned, isLittle);
    defineThroughView(`Big${type}64${order}`, isSigned ? "BigInt64" : "BigUint64", 8, isLittle);
    define(
      type + order,
      function (offset, size) {
        checkSize(size);
        return readInteger(this, offset, size, isSigned, isLittle);
      },
      function (value, offset, size) {
        checkSize(size);
        return writeInteger(this, value, offset, size, isSigned, isLittle);
      },
    );
  }
}
for (const order of ["LE", "BE"]) {
  defineThroughView(`Float${order}`, "Float32", 4, order === "LE");
  defineThroughView(`Double${order}`, "Float64", 8, order === "LE");
}
