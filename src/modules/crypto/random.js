// Random bytes, integers and UUIDs.
"use strict";

const { Buffer } = require("buffer");
const errors = require("host/errors");
const { nextTick } = require("host/tools");
const { isBytes, asBuffer, cryptoError } = require("modules/crypto/common");
const { fillRandom, formatUuid, equalSecretly } = native("hashes");
const { copy } = native("bytes");
const { classOf } = native("engine");

const MAX_SIZE = 2 ** 31 - 1;
const MAX_POOLED = 128;

/** Gives `result`, or passes it to the callback on a later turn of the loop. */
function deliver(result, callback) {
  if (callback === undefined) return result;
  errors.validateFunction(callback, "callback");
  require("timers").setImmediate(callback, null, result);
  return undefined;
}

function checkCount(value, name, unit, limit) {
  errors.validateNumber(value, name);
  if (!(value >= 0 && value * unit <= limit)) throw errors.ERR_OUT_OF_RANGE(name, `>= 0 && <= ${limit}`, value * unit);
  return Math.trunc(value * unit);
}

function randomBytes(size, callback) {
  return deliver(fill(Buffer.alloc(checkCount(size, "size", 1, MAX_SIZE))), callback);
}

function randomFillSync(target, offset = 0, size = undefined) {
  if (!isBytes(target)) throw errors.ERR_INVALID_ARG_TYPE("buf", ["ArrayBuffer", "ArrayBufferView"], target);
  const unit = target.BYTES_PER_ELEMENT ?? 1;
  const start = checkCount(offset, "offset", unit, Math.min(target.byteLength, MAX_SIZE));
  const end = size === undefined ? target.byteLength : start + checkCount(size, "size", unit, MAX_SIZE);
  if (end > target.byteLength) throw errors.ERR_OUT_OF_RANGE("size + offset", `<= ${target.byteLength}`, end);
  fill(asBuffer(target).subarray(start, end));
  return target;
}

function randomFill(target, ...rest) {
  const count = [0, 1].find((index) => typeof rest[index] === "function") ?? 2;
  if (isBytes(target)) errors.validateFunction(rest[count], "callback");
  deliver(randomFillSync(target, ...rest.slice(0, count)), rest[count]);
}

// Small requests share one call into OpenSSL. Each byte is handed out once.
const pool = Buffer.alloc(4096);
let used = pool.length;

function take(count) {
  if (used + count > pool.length) {
    fillRandom(pool);
    used = 0;
  }
  return (used += count) - count;
}

function fill(view) {
  const size = view.byteLength;
  if (size > MAX_POOLED) return fillRandom(view);
  const at = take(size);
  copy(pool, at, at + size, view, 0, undefined);
  for (let i = at; i < at + size; i++) pool[i] = 0; // they may be a key
  return view;
}

function randomInt(min, max, callback) {
  const hasMin = max !== undefined && typeof max !== "function";
  if (!hasMin) [min, max, callback] = [0, min, max];
  if (callback !== undefined) errors.validateFunction(callback, "callback");
  if (!Number.isSafeInteger(min)) throw errors.ERR_INVALID_ARG_TYPE("min", "a safe integer", min);
  if (!Number.isSafeInteger(max)) throw errors.ERR_INVALID_ARG_TYPE("max", "a safe integer", max);
  if (max <= min) throw errors.ERR_OUT_OF_RANGE("max", `greater than the value of "min" (${min})`, max);
  const range = max - min;
  if (range >= 2 ** 48) throw errors.ERR_OUT_OF_RANGE(hasMin ? "max - min" : "max", `<= ${2 ** 48 - 1}`, range);
  let drawn;
  // The last, partial multiple of the range would favour small results.
  do drawn = pool.readUIntBE(take(6), 6);
  while (drawn >= 2 ** 48 - (2 ** 48 % range));
  return callback ? nextTick(callback, undefined, min + (drawn % range)) : min + (drawn % range);
}

function randomUUID(options = undefined) {
  if (options !== undefined) errors.validateObject(options, "options");
  if (options?.disableEntropyCache !== undefined)
    errors.validateBoolean(options.disableEntropyCache, "options.disableEntropyCache");
  return options?.disableEntropyCache ? formatUuid(fillRandom(Buffer.alloc(16)), 0) : formatUuid(pool, take(16));
}

function getRandomValues(array) {
  if (!ArrayBuffer.isView(array) || /^(Float|DataView)/.test(classOf(array))) {
    throw new (require("modules/dom_exception/dom_exception").DOMException)(
      "The data argument must be an integer-type TypedArray",
      "TypeMismatchError",
    );
  }
  if (array.byteLength > 65536)
    throw new (require("modules/dom_exception/dom_exception").DOMException)(
      "The requested length exceeds 65,536 bytes",
      "QuotaExceededError",
    );
  return fill(array);
}

function timingSafeEqual(a, b) {
  const kinds = ["ArrayBuffer", "Buffer", "TypedArray", "DataView"];
  if (!isBytes(a)) throw errors.ERR_INVALID_ARG_TYPE("buf1", kinds, a);
  if (!isBytes(b)) throw errors.ERR_INVALID_ARG_TYPE("buf2", kinds, b);
  if (a.byteLength !== b.byteLength)
    throw cryptoError(RangeError, "TIMING_SAFE_EQUAL_LENGTH", "Input buffers must have the same byte length");
  return equalSecretly(a, b);
}

exports.api = { randomBytes, randomFill, randomFillSync, randomInt, randomUUID, getRandomValues, timingSafeEqual };
