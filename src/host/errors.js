// Errors that carry Node's `code`, and the checks of arguments that throw them.
"use strict";

const inspect = (value, options) => require("modules/util/inspect").inspect(value, options);

function toStringWithCode() {
  return `${this.name} [${this.code}]: ${this.message}`;
}

/** An error of class `Base` whose stack starts at the caller of `boundary`. */
function coded(Base, code, message, boundary = coded) {
  const error = new Base(message);
  Object.defineProperty(error, "name", { value: `${Base.name} [${code}]`, configurable: true });
  Error.captureStackTrace(error, boundary);
  void error.stack; // reading it fixes its first line
  delete error.name;
  Object.defineProperty(error, "toString", { value: toStringWithCode, writable: true, configurable: true });
  error.code = code;
  return error;
}

function describeReceived(value) {
  if (value === null || value === undefined) return String(value);
  if (typeof value === "function") return `function ${value.name}`;
  if (typeof value === "object") {
    return value.constructor?.name ? `an instance of ${value.constructor.name}` : inspect(value, { depth: -1 });
  }
  if (typeof value !== "string") return `type ${typeof value} (${inspect(value)})`;
  const text = value.length > 28 ? `${value.slice(0, 25)}...` : value;
  return `type string (${text.includes("'") ? JSON.stringify(text) : `'${text}'`})`;
}

function listWithOr(words) {
  return words.length < 3 ? words.join(" or ") : `${words.slice(0, -1).join(", ")}, or ${words.at(-1)}`;
}

function describeExpected(expected) {
  const all = [expected].flat();
  const isClass = (word) => /^[A-Z]\w*$/.test(word) && word !== "Object" && word !== "Function";
  const isType = (word) => /^(string|function|number|object|boolean|bigint|symbol)$/i.test(word);
  const classes = all.filter(isClass);
  let types = all.filter(isType).map((word) => word.toLowerCase());
  const others = all.filter((word) => !isClass(word) && !isType(word));
  if (classes.length && types.includes("object")) {
    types = types.filter((word) => word !== "object");
    classes.push("Object");
  }
  const parts = [];
  if (types.length) parts.push(`${types.length > 1 ? "one of" : "of"} type ${listWithOr(types)}`);
  if (classes.length) parts.push(`an instance of ${listWithOr(classes)}`);
  if (others.length > 1) parts.push(`one of ${listWithOr(others)}`);
  if (others.length === 1) parts.push(others[0] === others[0].toLowerCase() ? others[0] : `an ${others[0]}`);
  return parts.join(" or ");
}

const roleOf = (name) => (name.includes(".") ? "property" : "argument");

function describeNumber(value) {
  const isLarge = (Number.isInteger(value) || typeof value === "bigint") && (value > 2 ** 32 || value < -(2 ** 32));
  return isLarge ? inspect(value, { numericSeparator: true }) : inspect(value);
}

const messages = {
  TypeError: {
    ERR_INVALID_ARG_TYPE: (name, expected, value) =>
      `The ${name.endsWith(" argument") ? name : `"${name}" ${roleOf(name)}`} must be ${describeExpected(expected)}. ` +
      `Received ${describeReceived(value)}`,
    ERR_INVALID_ARG_VALUE: (name, value, reason = "is invalid") =>
      `The ${roleOf(name)} '${name}' ${reason}. Received ${inspect(value).replace(/^([^]{128})[^]+/, "$1...")}`,
    ERR_INVALID_RETURN_VALUE: (expected, name, value) =>
      `Expected ${expected} to be returned from the "${name}" function but got ${describeReceived(value)}.`,
    ERR_MISSING_ARGS: (...names) =>
      `The ${names
        .map((name) =>
          [name]
            .flat()
            .map((word) => `"${word}"`)
            .join(" or "),
        )
        .join(" and ")} ` + `argument${names.length > 1 ? "s" : ""} must be specified`,
    ERR_INVALID_THIS: (type) => `Value of "this" must be of type ${type}`,
    ERR_INCOMPATIBLE_OPTION_PAIR: (a, b) => `Option "${a}" cannot be used in combination with option "${b}"`,
    ERR_ILLEGAL_CONSTRUCTOR: () => "Illegal constructor",
    ERR_UNKNOWN_ENCODING: (name) => `Unknown encoding: ${typeof name === "string" ? name : inspect(name)}`,
    ERR_UNKNOWN_SIGNAL: (name) => `Unknown signal: ${name}`,
    ERR_WEBASSEMBLY_RESPONSE: (problem) => `WebAssembly response ${problem}`,
    ERR_STREAM_NULL_VALUES: () => "May not write null values to stream",
    ERR_INVALID_HTTP_TOKEN: (what, token) => `${what} must be a valid HTTP token ["${token}"]`,
    ERR_HTTP_INVALID_HEADER_VALUE: (value, name) => `Invalid value "${value}" for header "${name}"`,
    ERR_INVALID_CHAR: (where, name) => `Invalid character in ${where}${name ? ` ["${name}"]` : ""}`,
  },
  RangeError: {
    ERR_OUT_OF_RANGE: (name, range, value) =>
      `The value of "${name}" is out of range. It must be ${range}. Received ${describeNumber(value)}`,
    ERR_BUFFER_OUT_OF_BOUNDS: (name) =>
      name ? `"${name}" is outside of buffer bounds` : "Attempt to access memory outside buffer bounds",
    ERR_SOCKET_BAD_PORT: (name, port) => `${name} should be >= 0 and < 65536. Received ${describeReceived(port)}.`,
  },
  Error: {
    ERR_NOT_SUPPORTED: (what) => `${what} is not supported`,
    ERR_WEBASSEMBLY_NOT_SUPPORTED: (what) =>
      `WebAssembly is not supported in this environment, but is required for ${what}`,
    ERR_INVALID_STATE: (what) => `Invalid state: ${what}`,
    ERR_METHOD_NOT_IMPLEMENTED: (name) => `The ${name} method is not implemented`,
    ERR_MULTIPLE_CALLBACK: () => "Callback called multiple times",
    ERR_UNHANDLED_ERROR: (what) => `Unhandled error. (${what})`,
    ERR_STREAM_ALREADY_FINISHED: (name) => `Cannot call ${name} after a stream was finished`,
    ERR_STREAM_CANNOT_PIPE: () => "Cannot pipe, not readable",
    ERR_STREAM_DESTROYED: (name) => `Cannot call ${name} after a stream was destroyed`,
    ERR_STREAM_PREMATURE_CLOSE: () => "Premature close",
    ERR_STREAM_PUSH_AFTER_EOF: () => "stream.push() after EOF",
    ERR_STREAM_UNABLE_TO_PIPE: () => "Cannot pipe to a closed or destroyed stream",
    ERR_STREAM_UNSHIFT_AFTER_END_EVENT: () => "stream.unshift() after end event",
    ERR_STREAM_WRITE_AFTER_END: () => "write after end",
    ERR_HTTP_HEADERS_SENT: (verb) => `Cannot ${verb} headers after they are sent to the client`,
  },
};

// Each code is a function that makes its error.
for (const [Base, table] of [
  [TypeError, messages.TypeError],
  [RangeError, messages.RangeError],
  [Error, messages.Error],
]) {
  for (const code of Object.keys(table)) {
    const make = (...details) => coded(Base, code, table[code](...details), make);
    exports[code] = make;
  }
}
const { ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE, ERR_OUT_OF_RANGE } = exports;

class AbortError extends Error {
  constructor(message = "The operation was aborted", options = undefined) {
    super(message, options);
    this.code = "ABORT_ERR";
    this.name = "AbortError";
  }
}

let errorMap;
/** Maps each system error number to its name and description. */
function systemErrorMap() {
  return (errorMap ??= new Map(
    native("engine")
      .systemErrors()
      .map(([number, ...texts]) => [number, texts]),
  ));
}

const errorName = (errno) => systemErrorMap().get(errno)?.[0] ?? `Unknown system error ${errno}`;

/** "connect ECONNREFUSED 127.0.0.1:80", as the network modules word it. */
function errnoError(errno, syscall, address, port) {
  const code = errorName(errno);
  const place = address ? ` ${address}${port > 0 ? `:${port}` : ""}` : "";
  const reason = syscall === "listen" ? `: ${systemErrorMap().get(errno)?.[1]}` : "";
  const error = Object.assign(new Error(`${syscall} ${code}${reason}${place}`), { errno, code, syscall });
  if (address) error.address = address;
  if (port > 0) error.port = port;
  return error;
}

/** Gives a late error the frames that were captured on `origin` when its operation began. */
function withFrames(error, origin) {
  if (typeof origin?.stack === "string") error.stack = `${error}${origin.stack.replace(/^.*/, "")}`;
  return error;
}

const typeCheck = (type) => (value, name) => {
  if (typeof value !== type) throw ERR_INVALID_ARG_TYPE(name, type, value);
};

function validateNumber(value, name, min, max) {
  if (typeof value !== "number") throw ERR_INVALID_ARG_TYPE(name, "number", value);
  if ((min === undefined || value >= min) && (max === undefined || value <= max)) return;
  const limits = [min !== undefined && `>= ${min}`, max !== undefined && `<= ${max}`];
  throw ERR_OUT_OF_RANGE(name, limits.filter(Boolean).join(" && "), value);
}

function validateInteger(value, name, min = Number.MIN_SAFE_INTEGER, max = Number.MAX_SAFE_INTEGER) {
  if (typeof value !== "number") throw ERR_INVALID_ARG_TYPE(name, "number", value);
  if (!Number.isInteger(value)) throw ERR_OUT_OF_RANGE(name, "an integer", value);
  if (value < min || value > max) throw ERR_OUT_OF_RANGE(name, `>= ${min} && <= ${max}`, value);
}

Object.assign(exports, {
  coded,
  AbortError,
  abortError: (signal) => new AbortError(undefined, { cause: signal?.reason }),
  systemErrorMap,
  errorName,
  errnoError,
  withFrames,
  validateFunction: typeCheck("function"),
  validateString: typeCheck("string"),
  validateBoolean: typeCheck("boolean"),
  validateNumber,
  validateInteger,
  validateInt32: (value, name, min = -(2 ** 31), max = 2 ** 31 - 1) => validateInteger(value, name, min, max),
  validateUint32: (value, name, min = 0) => validateInteger(value, name, min, 2 ** 32 - 1),
  validateObject(value, name) {
    if (value === null || typeof value !== "object" || Array.isArray(value)) {
      throw ERR_INVALID_ARG_TYPE(name, "object", value);
    }
  },
  validateArray(value, name) {
    if (!Array.isArray(value)) throw ERR_INVALID_ARG_TYPE(name, "Array", value);
  },
  validateView(value, name = "buffer") {
    if (!ArrayBuffer.isView(value)) throw ERR_INVALID_ARG_TYPE(name, ["Buffer", "TypedArray", "DataView"], value);
  },
  validateOneOf(value, name, choices) {
    if (choices.includes(value)) return;
    throw ERR_INVALID_ARG_VALUE(name, value, `must be one of: ${choices.map((choice) => inspect(choice)).join(", ")}`);
  },
  validateSignal(signal, name = "options.signal") {
    if (signal !== undefined && (signal === null || typeof signal !== "object" || !("aborted" in signal))) {
      throw ERR_INVALID_ARG_TYPE(name, "AbortSignal", signal);
    }
  },
  validatePort(port, name = "Port") {
    const isNumeric = typeof port === "number" || (typeof port === "string" && port.trim() !== "");
    if (!isNumeric || +port !== +port >>> 0 || port > 0xffff) throw exports.ERR_SOCKET_BAD_PORT(name, port);
    return port | 0;
  },
});
