"use strict";

const errors = require("host/errors");
const { defineLazy, emitWarning, nextTick, onAbort, kPromisify } = require("host/tools");

const { process } = native("process");

function inherits(Child, Parent) {
  if (Child === undefined || Child === null) throw errors.ERR_INVALID_ARG_TYPE("ctor", "Function", Child);
  if (Parent === undefined || Parent === null) throw errors.ERR_INVALID_ARG_TYPE("superCtor", "Function", Parent);
  if (Parent.prototype === undefined)
    throw errors.ERR_INVALID_ARG_TYPE("superCtor.prototype", "Object", Parent.prototype);
  Object.defineProperty(Child, "super_", { value: Parent, writable: true, configurable: true });
  Object.setPrototypeOf(Child.prototype, Parent.prototype);
}

function promisify(original) {
  errors.validateFunction(original, "original");
  const mark = (promising) => Object.defineProperty(promising, kPromisify, { value: promising, configurable: true });
  if (original[kPromisify]) {
    errors.validateFunction(original[kPromisify], "util.promisify.custom");
    return mark(original[kPromisify]);
  }
  function promising(...args) {
    return new Promise((resolve, reject) => {
      original.call(this, ...args, (error, value) => (error ? reject(error) : resolve(value)));
    });
  }
  Object.setPrototypeOf(promising, Object.getPrototypeOf(original));
  return mark(Object.defineProperties(promising, Object.getOwnPropertyDescriptors(original)));
}
promisify.custom = kPromisify;

for (const name of ["setTimeout", "setImmediate"]) {
  Object.defineProperty(native("timers").functions[name], kPromisify, {
    get: () => require("timers/promises")[name],
    enumerable: true,
  });
}

function callbackify(original) {
  errors.validateFunction(original, "original");
  function callbackified(...args) {
    errors.validateFunction(args.at(-1), "last argument");
    const callback = args.pop().bind(this);
    const wrapFalsy = (reason) =>
      Object.assign(errors.coded(Error, "ERR_FALSY_VALUE_REJECTION", "Promise was rejected with falsy value"), {
        reason,
      });
    original.apply(this, args).then(
      (value) => nextTick(callback, null, value),
      (reason) => nextTick(callback, reason || wrapFalsy(reason)),
    );
  }
  const descriptors = Object.getOwnPropertyDescriptors(original);
  if (typeof descriptors.length?.value === "number") descriptors.length.value++;
  if (typeof descriptors.name?.value === "string") descriptors.name.value += "Callbackified";
  return Object.defineProperties(callbackified, descriptors);
}

const warnedCodes = new Set();

function deprecate(original, message, code, { modifyPrototype = true } = {}) {
  if (code !== undefined) errors.validateString(code, "code");
  let hasWarned = false;
  function deprecated(...args) {
    if (!hasWarned && !warnedCodes.has(code)) emitWarning(message, "DeprecationWarning", code, deprecated);
    hasWarned = true;
    if (code !== undefined) warnedCodes.add(code);
    return new.target ? Reflect.construct(original, args, new.target) : original.apply(this, args);
  }
  if (!modifyPrototype) return deprecated;
  if (original.prototype) deprecated.prototype = original.prototype;
  Object.defineProperty(deprecated, "length", { value: original.length });
  return Object.setPrototypeOf(deprecated, original);
}

function debuglog(section, onFirstUse) {
  const patterns = (process.env.NODE_DEBUG ?? "").split(",").filter(Boolean);
  const enabled = patterns.some((pattern) =>
    new RegExp(`^${pattern.split("*").map(RegExp.escape).join(".*")}$`, "i").test(section),
  );
  function log(...args) {
    const notify = onFirstUse;
    onFirstUse = undefined;
    notify?.(log);
    if (enabled) process.stderr.write(`${section.toUpperCase()} ${process.pid}: ${exports.format(...args)}\n`);
  }
  return Object.assign(log, { enabled });
}

/** The codes that start and end a color written as `#rgb` or `#rrggbb`. */
function parseHexColor(name) {
  if (typeof name !== "string" || !/^#(?:[\da-f]{3}){1,2}$/i.test(name)) return undefined;
  const channels = name.slice(1).match(name.length === 4 ? /./g : /../g);
  return [`38;2;${channels.map((digits) => parseInt(digits.padEnd(2, digits), 16)).join(";")}`, 39];
}

function styleText(format, text, { validateStream = true, stream } = {}) {
  errors.validateString(text, "text");
  errors.validateBoolean(validateStream, "options.validateStream");
  const { colors } = require("modules/util/inspect_text");
  const names = [format].flat().filter((name) => name !== "none");
  const getCodes = (name) => colors[name] ?? parseHexColor(name);
  for (const name of names) if (!getCodes(name)) errors.validateOneOf(name, "format", Object.keys(colors));
  if (validateStream) {
    if (stream !== undefined && !require("modules/stream/status").isNodeStream(stream)) {
      throw errors.ERR_INVALID_ARG_TYPE("stream", ["ReadableStream", "WritableStream", "Stream"], stream);
    }
    const mayColor = process.env.FORCE_COLOR !== undefined || (stream ?? process.stdout).isTTY;
    if (!mayColor || (stream?.getColorDepth?.() ?? require("modules/tty/colors").colorDepth()) <= 2) return text;
  }
  return names.reduceRight((inner, name) => {
    const [open, close] = getCodes(name).map((code) => `\x1b[${code}m`);
    // Where a nested style ends, this one starts again.
    const reopened = inner.replaceAll(close, (_, at) =>
      at + close.length === inner.length ? close : getCodes(name)[1] === 22 ? close + open : open,
    );
    return open + reopened + close;
  }, text);
}

function getCallSites(frameCount = 10, options = undefined) {
  if (typeof frameCount === "object" && options === undefined) [frameCount, options] = [10, frameCount];
  if (options !== undefined) errors.validateObject(options, "options");
  const { sourceMap = false } = options ?? {};
  errors.validateBoolean(sourceMap, "options.sourceMap");
  errors.validateInteger(frameCount, "frameCount", 1, 200);
  const { prepareStackTrace, stackTraceLimit } = Error;
  const holder = {};
  let sites;
  try {
    Object.assign(Error, { prepareStackTrace: (_, frames) => frames, stackTraceLimit: frameCount });
    Error.captureStackTrace(holder, getCallSites);
    sites = holder.stack;
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
  return sites.map((site) => {
    const [scriptName, lineNumber, column] = sourceMap
      ? native("modules").locateOriginal(site)
      : [site.getScriptNameOrSourceURL() ?? "", site.getLineNumber(), site.getColumnNumber()];
    const functionName = site.getFunctionName() ?? "";
    return { __proto__: null, functionName, scriptName, lineNumber, columnNumber: column, column };
  });
}

/** Removes the abort listener of a resource that was collected. */
let abortResources;

function awaitAbort(signal, resource) {
  const { promise, resolve } = Promise.withResolvers();
  const registry = (abortResources ??= new FinalizationRegistry((stopListening) => stopListening()));
  const stopListening = onAbort(signal, () => {
    registry.unregister(stopListening);
    resolve();
  });
  registry.register(resource, stopListening, stopListening);
  return promise;
}

function systemErrorText(errno, index) {
  errors.validateNumber(errno, "err");
  if (errno >= 0 || !Number.isSafeInteger(errno)) throw errors.ERR_OUT_OF_RANGE("err", "a negative integer", errno);
  return errors.systemErrorMap().get(errno)?.[index] ?? `Unknown system error ${errno}`;
}

Object.assign(exports, {
  inherits,
  promisify,
  callbackify,
  deprecate,
  debuglog,
  debug: debuglog,
  styleText,
  getCallSites,
  isArray: Array.isArray,
  convertProcessSignalToExitCode(signal) {
    errors.validateOneOf(signal, "signal", Object.keys(native("os").signals));
    return 128 + native("os").signals[signal];
  },
  _extend: (target, source) => (typeof source === "object" ? Object.assign(target, source) : target),
  toUSVString: (text) => `${text}`.toWellFormed(),
  getSystemErrorName: (errno) => systemErrorText(errno, 0),
  getSystemErrorMessage: (errno) => systemErrorText(errno, 1),
  getSystemErrorMap: () => new Map(errors.systemErrorMap()),
  isDeepStrictEqual: (first, second, skipsPrototypes) =>
    require("modules/assert/deep_equal").isDeepEqual(first, second, { isStrict: true, skipsPrototypes }),
  stripVTControlCharacters(text) {
    errors.validateString(text, "str");
    return require("modules/util/inspect_text").stripEscapes(text);
  },
  async aborted(signal, resource) {
    errors.validateSignal(signal ?? null, "signal");
    if (Object(resource) !== resource) errors.validateObject(resource, "resource");
    return signal.aborted ? undefined : awaitAbort(signal, resource);
  },
});

defineLazy(exports, {
  inspect: () => require("modules/util/inspect").inspect,
  format: () => require("modules/util/inspect").format,
  formatWithOptions: () => require("modules/util/inspect").formatWithOptions,
  types: () => require("util/types"),
  parseArgs: () => require("modules/util/parse_args").parseArgs,
  diff: () => require("modules/assert/diff").diff,
  MIMEType: () => require("modules/util/mime").MIMEType,
  MIMEParams: () => require("modules/util/mime").MIMEParams,
  parseEnv: () => require("modules/process/env_file").parseEnv,
  TextEncoder: () => require("modules/encoding/encoding").TextEncoder,
  TextDecoder: () => require("modules/encoding/encoding").TextDecoder,
});
