// @ts-check
// An uncaught value on its way from a worker to its parent. Unlike in a structured clone, an error retains all of its
// own properties, and one that cannot be cloned is omitted.
"use strict";

const { classOf } = native("engine");
/** @type {any} */
const { errorTypes, structuredClone } = require("modules/messaging/clone");

/** @typedef {{ type: string, properties: [key: string, isEnumerable: boolean, value: Encoded][] }} EncodedError */
/** @typedef {EncodedError | { symbol: string } | { items: Encoded[] } | { value: unknown }} Encoded */

/** @type {Record<string, Function>} */
const errorClasses = { ...errorTypes, AggregateError, SuppressedError };

/**
 * Throws if `value` is not an error and cannot be cloned.
 * @param {any} value
 * @param {Map<unknown, Encoded>} encodedErrors
 * @returns {Encoded}
 */
function encode(value, encodedErrors) {
  if (typeof value === "symbol") return { symbol: value.description ?? "" };
  if (classOf(value) !== "Error") return { value: structuredClone(value) };
  const known = encodedErrors.get(value);
  if (known) return known;
  /** @type {EncodedError} */
  const encoded = {
    type: Object.keys(errorClasses).findLast((name) => value instanceof errorClasses[name]) ?? "Error",
    properties: [],
  };
  encodedErrors.set(value, encoded);
  for (const key of new Set([...Object.getOwnPropertyNames(value), "name", "message", "code"])) {
    try {
      const isOwn = Object.hasOwn(value, key);
      if (!isOwn && value[key] === errorClasses[encoded.type].prototype[key]) continue;
      const isEnumerable = isOwn && Object.prototype.propertyIsEnumerable.call(value, key);
      const item = value[key];
      const isErrorList = key === "errors" && Array.isArray(item);
      encoded.properties.push([
        key,
        isEnumerable,
        isErrorList ? { items: item.map((each) => encode(each, encodedErrors)) } : encode(item, encodedErrors),
      ]);
    } catch {
      // The getter threw, or the value cannot be cloned.
    }
  }
  return encoded;
}

/**
 * @param {unknown} value
 * @returns {Encoded}
 */
exports.encodeThrown = function encodeThrown(value) {
  try {
    return encode(value, new Map());
  } catch {
    return { value: /** @type {any} */ (require("modules/util/inspect")).inspect(value) };
  }
};

/**
 * @param {Encoded} encoded
 * @param {Map<Encoded, Error>} [decodedErrors]
 * @returns {unknown}
 */
exports.decodeThrown = function decodeThrown(encoded, decodedErrors = new Map()) {
  if ("value" in encoded) return encoded.value;
  if ("items" in encoded) return encoded.items.map((item) => decodeThrown(item, decodedErrors));
  if ("symbol" in encoded) return Symbol.for(encoded.symbol);
  if (decodedErrors.has(encoded)) return decodedErrors.get(encoded);
  const error = Reflect.construct(Error, [], errorClasses[encoded.type]);
  delete error.stack;
  decodedErrors.set(encoded, error);
  for (const [key, enumerable, item] of encoded.properties) {
    const value = decodeThrown(item, decodedErrors);
    Object.defineProperty(error, key, { value, enumerable, writable: true, configurable: true });
  }
  return error;
};
