// @ts-check
// http.websocketMask and http.websocketUnmask.
"use strict";

const { view: toBytes } = native("bytes");
/** @type {any} */
const errors = require("host/errors");
/** @type {any} */
const { applyMask } = require("modules/websocket/frames");

/**
 * Returns a copy, since the mask may overlap the output.
 * @param {ArrayBufferView} key
 */
function toMask(key) {
  errors.validateView(key, "mask");
  if (key.byteLength !== 4) throw errors.ERR_INVALID_ARG_VALUE("mask", key, "must be 4 bytes long");
  return new Uint8Array(toBytes(key));
}

/**
 * @param {ArrayBufferView} source
 * @param {ArrayBufferView} key
 * @param {ArrayBufferView} output
 * @param {number} offset In `output`.
 * @param {number} length
 */
function websocketMask(source, key, output, offset, length) {
  errors.validateView(source, "source");
  const mask = toMask(key);
  errors.validateView(output, "output");
  errors.validateInteger(offset, "offset", 0, output.byteLength);
  errors.validateInteger(length, "length", 0, Math.min(source.byteLength, output.byteLength - offset));
  const target = toBytes(output).subarray(offset, offset + length);
  // Copying first makes overlapping ranges safe.
  target.set(toBytes(source).subarray(0, length));
  applyMask(target, mask, target);
}

/**
 * @param {ArrayBufferView} data Unmasked in place.
 * @param {ArrayBufferView} key
 */
function websocketUnmask(data, key) {
  errors.validateView(data, "data");
  const bytes = toBytes(data);
  applyMask(bytes, toMask(key), bytes);
}

module.exports = { websocketMask, websocketUnmask };
