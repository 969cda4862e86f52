// Finding and testing primes.
"use strict";

const errors = require("host/errors");
const { isBytes, perform, toBigInt, fromBigInt } = require("modules/crypto/common");
const primes = native("primes");

function numberBytes(value, name) {
  if (isBytes(value)) return value;
  if (typeof value !== "bigint")
    throw errors.ERR_INVALID_ARG_TYPE(name, ["ArrayBuffer", "TypedArray", "Buffer", "DataView", "bigint"], value);
  if (value < 0n) throw errors.ERR_OUT_OF_RANGE(name, ">= 0", value);
  return fromBigInt(value);
}

// Each of these checks its arguments and gives a function that takes the mode of `perform`.

function generate(size, options = {}) {
  errors.validateInt32(size, "size", 1);
  errors.validateObject(options, "options");
  const { safe = false, bigint = false } = options;
  errors.validateBoolean(safe, "options.safe");
  errors.validateBoolean(bigint, "options.bigint");
  const [add, rem] = ["add", "rem"].map((name) =>
    options[name] === undefined ? undefined : numberBytes(options[name], `options.${name}`),
  );
  // OpenSSL would search for ever.
  const refuse = (name) => errors.coded(RangeError, "ERR_OUT_OF_RANGE", `invalid options.${name}`);
  if (add && toBigInt(add) >> BigInt(size)) throw refuse("add");
  if (add && rem && toBigInt(rem) >= toBigInt(add)) throw refuse("rem");
  const convert = (bytes) => (bigint ? toBigInt(bytes) : bytes.buffer);
  return (mode) => perform(mode, (inner) => primes.find(inner, size, safe, add, rem), convert);
}

/** OpenSSL chooses the number of rounds itself, for an error below 2^-128. */
function check(candidate, options = {}) {
  const bytes = numberBytes(candidate, "candidate");
  errors.validateObject(options, "options");
  if (options.checks !== undefined) errors.validateInt32(options.checks, "options.checks", 0);
  return (mode) => primes.test(mode, bytes);
}

const withCallback = (prepare) => (subject, options, callback) => {
  if (typeof options === "function") [options, callback] = [undefined, options];
  const start = prepare(subject, options);
  errors.validateFunction(callback, "callback");
  start((error, result) => callback(error ?? undefined, result));
};

exports.api = {
  generatePrime: withCallback(generate),
  generatePrimeSync: (size, options) => generate(size, options)(),
  checkPrime: withCallback(check),
  checkPrimeSync: (candidate, options) => check(candidate, options)(),
};
