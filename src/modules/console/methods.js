// The Console class, and the methods behind the global console.
"use strict";

const engine = native("engine");
const { inspect, formatWithOptions } = require("modules/util/inspect");
const { displayWidth } = require("modules/util/inspect_text");

const kState = Symbol("state");
const ignore = () => {};

function print(console, isError, text) {
  const state = console[kState];
  if (state.indent) text = state.indent + text.replaceAll("\n", `\n${state.indent}`);
  state.write(isError, `${text}\n`);
}

function optionsFor(console, isError) {
  return { colors: console[kState].hasColors(isError), ...console[kState].getInspectOptions?.(isError) };
}

function formatDuration(milliseconds) {
  if (milliseconds < 1000) return `${Number(milliseconds.toFixed(3))}ms`;
  if (milliseconds < 60000) return `${(milliseconds / 1000).toFixed(3)}s`;
  const clock = new Date(milliseconds).toISOString().slice(11, -1);
  return milliseconds < 3600000
    ? `${clock.slice(3).replace(/^0/, "")} (m:ss.mmm)`
    : `${clock.replace(/^0/, "")} (h:mm:ss.mmm)`;
}

function warn(console, message) {
  if (engine.hostKind === "node") require("host/tools").emitWarning(message);
  else console.warn(message);
}

function drawTable(head, rows) {
  const widths = head.map(
    (_, i) => [head, ...rows].reduce((most, row) => Math.max(most, displayWidth(row[i] ?? "")), 0) + 2,
  );
  const rule = (left, middle, right) => left + widths.map((width) => "─".repeat(width)).join(middle) + right;
  const line = (row) =>
    `│${widths.map((width, i) => ` ${row[i] ?? ""}${" ".repeat(width - 1 - displayWidth(row[i] ?? ""))}`).join("│")}│`;
  return [rule("┌", "┬", "┐"), line(head), rule("├", "┼", "┤"), ...rows.map(line), rule("└", "┴", "┘")].join("\n");
}

function tabulate(data, properties, options) {
  const show = (value) => {
    const isLarge =
      typeof value === "object" && value !== null && !Array.isArray(value) && Object.keys(value).length > 2;
    return inspect(value, { depth: isLarge ? -1 : 0, maxArrayLength: 3, breakLength: Infinity, ...options });
  };
  if (data instanceof Map)
    return drawTable(
      ["(iteration index)", "Key", "Values"],
      [...data].map((pair, i) => [i, ...pair].map(show)),
    );
  if (data instanceof Set)
    return drawTable(
      ["(iteration index)", "Values"],
      [...data].map((item, i) => [i, item].map(show)),
    );
  const isRecord = (value) => Object(value) === value;
  const entries = Object.entries(data);
  const names = properties ?? entries.flatMap(([, value]) => (isRecord(value) ? Object.keys(value) : []));
  const columns = Object.keys(Object.fromEntries(names.map((name) => [name, true])));
  const hasValues = !properties && entries.some(([, value]) => !isRecord(value));
  const rows = entries.map(([index, value]) => [
    index,
    ...columns.map((name) => (isRecord(value) && Object.hasOwn(value, name) ? show(value[name]) : "")),
    isRecord(value) ? "" : show(value),
  ]);
  return drawTable(["(index)", ...columns, ...(hasValues ? ["Values"] : [])], rows);
}

const methods = {
  log(...args) {
    print(this, false, formatWithOptions(optionsFor(this, false), ...args));
  },
  error(...args) {
    print(this, true, formatWithOptions(optionsFor(this, true), ...args));
  },
  dir(value, options) {
    print(this, false, inspect(value, { customInspect: false, ...optionsFor(this, false), ...options }));
  },
  time(label = "default") {
    if (this[kState].times.has(`${label}`)) warn(this, `Label '${label}' already exists for console.time()`);
    else this[kState].times.set(`${label}`, engine.now());
  },
  timeLog(label = "default", ...args) {
    const start = this[kState].times.get(`${label}`);
    if (start === undefined) warn(this, `No such label '${label}' for console.timeLog()`);
    else this.log("%s: %s", `${label}`, formatDuration(engine.now() - start), ...args);
  },
  timeEnd(label = "default") {
    if (this[kState].times.has(`${label}`)) this.timeLog(label);
    if (!this[kState].times.delete(`${label}`)) warn(this, `No such label '${label}' for console.timeEnd()`);
  },
  trace(...args) {
    const trace = { name: "Trace", message: formatWithOptions(optionsFor(this, true), ...args) };
    Error.captureStackTrace(trace, methods.trace);
    this.error(trace.stack);
  },
  assert(condition, ...args) {
    if (condition) return;
    this.warn(...(typeof args[0] === "string" ? [`Assertion failed: ${args.shift()}`] : ["Assertion failed"]), ...args);
  },
  clear() {
    if (this[kState].isTerminal()) this[kState].write(false, "\x1b[1;1H\x1b[0J");
  },
  count(label = "default") {
    const { counts } = this[kState];
    counts.set(`${label}`, (counts.get(`${label}`) ?? 0) + 1);
    this.log(`${label}: ${counts.get(`${label}`)}`);
  },
  countReset(label = "default") {
    if (!this[kState].counts.delete(`${label}`)) warn(this, `Count for '${label}' does not exist`);
  },
  group(...args) {
    if (args.length) this.log(...args);
    this[kState].indent += " ".repeat(this[kState].groupIndentation);
    if (this === globalMethods) engine.routeConsole();
  },
  groupEnd() {
    this[kState].indent = this[kState].indent.slice(this[kState].groupIndentation);
  },
  table(data, properties) {
    if (properties !== undefined) require("host/errors").validateArray(properties, "properties");
    this.log(typeof data === "object" && data !== null ? tabulate(data, properties, optionsFor(this, false)) : data);
  },
  // These mark events for an inspector, and do nothing without one.
  profile: ignore,
  profileEnd: ignore,
  timeStamp: ignore,
};
Object.assign(methods, {
  info: methods.log,
  debug: methods.log,
  dirxml: methods.log,
  warn: methods.error,
  groupCollapsed: methods.group,
});

const newState = (settings) => ({ indent: "", groupIndentation: 2, times: new Map(), counts: new Map(), ...settings });

/** As in Node, only the first error of a stream is ignored, so a program whose reader has gone does not run forever. */
function ignoreFirstError(stream) {
  if (!stream._writableState?.errorEmitted && stream.listenerCount("error") === 0) stream.once("error", ignore);
}

function writeQuietly(stream, text) {
  try {
    stream.write(text, (error) => error && ignoreFirstError(stream));
  } catch (error) {
    if (error instanceof RangeError) throw error;
  }
}

function Console(options, ...rest) {
  if (!(this instanceof Console)) return new Console(options, ...rest);
  if (typeof options?.write === "function") options = { stdout: options, stderr: rest[0], ignoreErrors: rest[1] };
  const {
    stdout,
    stderr = stdout,
    ignoreErrors = true,
    colorMode = "auto",
    inspectOptions,
    groupIndentation = 2,
  } = options ?? {};
  if (typeof stdout?.write !== "function" || typeof stderr?.write !== "function") {
    const name = typeof stdout?.write === "function" ? "stderr" : "stdout";
    throw require("host/errors").coded(
      TypeError,
      "ERR_CONSOLE_WRITABLE_STREAM",
      `Console expects a writable stream instance for ${name}`,
    );
  }
  const errors = require("host/errors");
  errors.validateOneOf(colorMode, "colorMode", ["auto", true, false]);
  errors.validateInteger(groupIndentation, "groupIndentation", 0, 1000);
  if (inspectOptions !== undefined) errors.validateObject(inspectOptions, "options.inspectOptions");
  const optionsByStream = inspectOptions instanceof Map ? inspectOptions : undefined;
  const getInspectOptions = (isError) =>
    optionsByStream ? optionsByStream.get(isError ? stderr : stdout) : inspectOptions;
  if (
    options.colorMode !== undefined &&
    [false, true].some((isError) => getInspectOptions(isError)?.colors !== undefined)
  )
    throw errors.ERR_INCOMPATIBLE_OPTION_PAIR("options.inspectOptions.color", "colorMode");
  const streamFor = (isError) => (isError ? this._stderr : this._stdout);
  const state = newState({
    getInspectOptions,
    groupIndentation,
    isTerminal: () => this._stdout.isTTY,
    hasColors: (isError) =>
      colorMode === "auto"
        ? Boolean(streamFor(isError).isTTY) && (streamFor(isError).getColorDepth?.() ?? 4) > 2
        : colorMode,
    write: (isError, text) => (ignoreErrors ? writeQuietly(streamFor(isError), text) : streamFor(isError).write(text)),
  });
  const hidden = (value) => ({ value, writable: true, configurable: true });
  Object.defineProperties(this, { _stdout: hidden(stdout), _stderr: hidden(stderr), [kState]: hidden(state) });
  for (const name of Object.keys(methods))
    this[name] = Object.defineProperty(this[name].bind(this), "name", { value: name });
}
Object.assign(Console.prototype, methods);
Object.defineProperty(Console, Symbol.hasInstance, {
  value: (value) =>
    value === native("console").console || Object.prototype.isPrototypeOf.call(Console.prototype, value),
});

const globalStream = (isError) => (isError ? native("console").console._stderr : native("console").console._stdout);

const streamsWithPendingError = new Set();

/** Passes the error of a write that bypassed the stream to that stream, once for all the writes of one callback. */
function reportWriteError(isError, errno) {
  if (!errno || engine.hostKind !== "node" || streamsWithPendingError.has(isError)) return;
  streamsWithPendingError.add(isError);
  native("timers").nextTick(() => {
    streamsWithPendingError.delete(isError);
    ignoreFirstError(globalStream(isError));
    globalStream(isError).destroy(require("host/errors").errnoError(errno, "write"));
  });
}

// Until a program touches process.stdout, nothing can have replaced its `write`, so no stream is needed.
const globalMethods = Object.create(methods);
globalMethods[kState] = newState({
  isTerminal: (isError) =>
    engine.isLoaded("modules/process/stdio") ? globalStream(isError).isTTY : engine.isTerminal(isError ? 2 : 1),
  hasColors(isError) {
    return (
      engine.hostKind === "node" && Boolean(this.isTerminal(isError)) && require("modules/tty/colors").colorDepth() > 2
    );
  },
  write(isError, text) {
    if (engine.isLoaded("modules/process/stdio")) writeQuietly(globalStream(isError), text);
    else reportWriteError(isError, engine.write(isError ? 2 : 1, text));
  },
});

Object.assign(exports, { Console, globalMethods, reportWriteError });
