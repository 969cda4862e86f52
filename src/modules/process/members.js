// `process` as an event emitter, what it does with errors that nothing caught, and its less common members.
"use strict";

const binding = native("process");
const engine = native("engine");
const EventEmitter = require("events");
const { nextTick } = require("host/tools");

const { process } = binding;
const errors = () => require("host/errors");

const prototype = Object.getPrototypeOf(process);
for (const name of Object.getOwnPropertyNames(prototype)) delete prototype[name];
Object.defineProperty(prototype, "constructor", { value: function process() {}, writable: true, configurable: true });
prototype.constructor.prototype = prototype;
Object.setPrototypeOf(prototype, EventEmitter.prototype);
EventEmitter.call(process);

const isSignal = (name) => typeof name === "string" && name.startsWith("SIG");
process.on("removeListener", (name) => {
  if (isSignal(name) && process.listenerCount(name) === 0) require("modules/process/signals").unwatch(name);
});

process.on("warning", (warning) => {
  const { getOptionValues, hasOption } = require("host/command_options");
  if (!(warning instanceof Error) || process.env.NODE_NO_WARNINGS === "1" || hasOption("--no-warnings")) return;
  if (getOptionValues("--disable-warning").some((name) => name === warning.name || name === warning.code)) return;
  const showsStack =
    process.traceProcessWarnings ||
    hasOption("--trace-warnings") ||
    (warning.name === "DeprecationWarning" && (process.traceDeprecation || hasOption("--trace-deprecation")));
  const code = warning.code ? `[${warning.code}] ` : "";
  const detail = typeof warning.detail === "string" ? `\n${warning.detail}` : "";
  const text = `(bide:${process.pid}) ${code}${(showsStack && warning.stack) || `${warning.name}: ${warning.message}`}${detail}`;
  const file = getOptionValues("--redirect-warnings").at(-1);
  if (file) require("fs").appendFileSync(file, `${text}\n`);
  else native("console").console.error(text);
});

// Added last, so that a replacement for `emit` is not called before this script has finished.
process.on("newListener", (name) => isSignal(name) && require("modules/process/signals").watch(name));

function emitWarning(warning, type, code, boundary) {
  let detail;
  if (typeof type === "object" && type !== null && !Array.isArray(type))
    ({ type, code, detail, ctor: boundary } = type);
  if (typeof type === "function") [type, code, boundary] = [undefined, undefined, type];
  if (typeof code === "function") [code, boundary] = [undefined, code];
  if (type !== undefined) errors().validateString(type, "type");
  if (code !== undefined) errors().validateString(code, "code");
  if (typeof warning === "string") {
    warning = new Error(warning);
    warning.name = type || "Warning";
    if (code !== undefined) warning.code = code;
    if (typeof detail === "string") warning.detail = detail;
    Error.captureStackTrace(warning, boundary ?? emitWarning);
  } else if (!(warning instanceof Error)) {
    throw errors().ERR_INVALID_ARG_TYPE("warning", ["Error", "string"], warning);
  }
  const { hasOption } = require("host/command_options");
  const isDeprecation = warning.name === "DeprecationWarning";
  if (isDeprecation && (process.noDeprecation || hasOption("--no-deprecation"))) return;
  nextTick(() => {
    if (isDeprecation && (process.throwDeprecation || hasOption("--throw-deprecation"))) throw warning;
    process.emit("warning", warning);
  });
}

const delayWarnings = new Set();
function warnOfDelay(delay) {
  const [type, problem] =
    delay > 0
      ? ["TimeoutOverflowWarning", "does not fit into a 32-bit signed integer"]
      : delay < 0
        ? ["TimeoutNegativeWarning", "is a negative number"]
        : ["TimeoutNaNWarning", "is not a number"];
  if (delay > 0 || !delayWarnings.has(type)) emitWarning(`${delay} ${problem}.\nTimeout duration was set to 1.`, type);
  delayWarnings.add(type);
}

const EXIT_NO_HANDLER = 6;
let captureCallback = null;

/** Returns whether a listener took the error. Programs may replace it, as `process._fatalException`. */
function offerToListeners(error, isFromPromise) {
  const origin = isFromPromise ? "unhandledRejection" : "uncaughtException";
  process.emit("uncaughtExceptionMonitor", error, origin);
  if (!captureCallback) return process.emit("uncaughtException", error, origin);
  captureCallback(error);
  return true;
}

function uncaught(error, isFromPromise) {
  if (exports.abortsOnUncaught && !captureCallback) {
    engine.write(2, `${engine.describeError(error)}\n`);
    exports.abort();
  }
  if (typeof process._fatalException !== "function") process.reallyExit(EXIT_NO_HANDLER);
  return Boolean(process._fatalException(error, isFromPromise));
}

/** Returns a list of the error to raise, if there is one. */
function unhandledRejection(reason, promise) {
  const { getOptionValues } = require("host/command_options");
  const mode = getOptionValues("--unhandled-rejections").at(-1) ?? "throw";
  const isHeard = mode !== "strict" && process.emit("unhandledRejection", reason, promise);
  if (mode === "none" || (isHeard && mode !== "warn")) return undefined;
  if (mode === "warn-with-error-code") process.exitCode = 1;
  const isError = typeof reason === "object" && reason !== null && Object.hasOwn(reason, "stack");
  const text = isError
    ? reason.stack
    : typeof reason === "string"
      ? reason
      : require("modules/util/inspect").inspect(reason);
  if (engine.loopPolicy === "node10" || mode.startsWith("warn"))
    return emitWarning(String(text), "UnhandledPromiseRejectionWarning");
  if (isError) return [reason];
  const error = new Error(`A promise that has no handler was rejected with the reason "${text}".`);
  return [Object.assign(error, { name: "UnhandledPromiseRejection", code: "ERR_UNHANDLED_REJECTION" })];
}

function rejectionHandled(reason, promise) {
  if (process.emit("rejectionHandled", promise)) return;
  emitWarning("Promise rejection was handled asynchronously", "PromiseRejectionHandledWarning");
}

function toExitCode(code) {
  const number = typeof code === "string" && code !== "" && Number.isInteger(+code) ? +code : code;
  errors().validateInteger(number, "code");
  return number;
}

function kill(pid, signal = "SIGTERM") {
  if (Number(pid) !== (pid | 0) || pid === null) throw errors().ERR_INVALID_ARG_TYPE("pid", "number", pid);
  const errno = binding.kill(Number(pid), require("modules/process/signals").toNumber(signal));
  if (errno) throw errors().errnoError(errno, "kill");
  return true;
}

function umask(mask) {
  if (mask !== undefined) return binding.umask(require("modules/fs/options").toMode(mask, "mask"));
  const current = binding.umask(0o22);
  binding.umask(current);
  return current;
}

/** Gives a function from the present [user, system] times to the usage since `previous`, if there is one. */
function cpuUsageSince(previous) {
  if (previous) {
    errors().validateObject(previous, "prevValue");
    for (const name of ["user", "system"])
      errors().validateNumber(previous[name], `prevValue.${name}`, 0, Number.MAX_SAFE_INTEGER);
  }
  return ([user, system]) => ({ user: user - (previous?.user ?? 0), system: system - (previous?.system ?? 0) });
}

function resourceUsage() {
  const names = [
    "userCPUTime",
    "systemCPUTime",
    "maxRSS",
    "sharedMemorySize",
    "unsharedDataSize",
    "unsharedStackSize",
    "minorPageFault",
    "majorPageFault",
    "swappedOut",
    "fsRead",
    "fsWrite",
    "ipcSent",
    "ipcReceived",
    "signalsCount",
    "voluntaryContextSwitches",
    "involuntaryContextSwitches",
  ];
  return Object.fromEntries(binding.resourceUsage().map((count, i) => [names[i], count]));
}

Object.assign(exports, {
  emitterPrototype: EventEmitter.prototype,
  uncaught,
  abortsOnUncaught: false,
  _fatalException: offerToListeners,
  unhandledRejection,
  rejectionHandled,
  warnOfDelay,
  toExitCode,
  emitWarning,
  kill,
  umask,
  resourceUsage,
  release: { name: "node" },
  features: {
    inspector: false,
    debug: false,
    uv: true,
    ipv6: true,
    tls: true,
    tls_sni: true,
    tls_alpn: true,
    tls_ocsp: true,
    require_module: true,
    typescript: false,
  },
  config: { target_defaults: {}, variables: {} },
  allowedNodeEnvironmentFlags: new Set(),
  abort: () => kill(process.pid, "SIGABRT"),
  availableMemory: () => require("os").freemem(),
  getActiveResourcesInfo: () => native("timers").listActive(),
  cpuUsage: (previous) => cpuUsageSince(previous)(binding.resourceUsage()),
  cpuUsageSince,
  loadEnvFile(path = ".env") {
    const variables = require("modules/process/env_file").parseEnv(require("fs").readFileSync(path, "utf8"));
    for (const [name, value] of Object.entries(variables)) process.env[name] ??= value;
  },
  binding(name) {
    throw errors().ERR_NOT_SUPPORTED(`process.binding("${name}")`);
  },
  hasUncaughtExceptionCaptureCallback: () => captureCallback !== null,
  setUncaughtExceptionCaptureCallback(callback) {
    if (callback !== null && typeof callback !== "function")
      throw errors().ERR_INVALID_ARG_TYPE("fn", ["Function", "null"], callback);
    if (callback && captureCallback) {
      throw errors().coded(Error, "ERR_UNCAUGHT_EXCEPTION_CAPTURE_ALREADY_SET", "A capture callback is already active");
    }
    captureCallback = callback;
  },
});
