// util.inspect and util.format: values as text for people.
"use strict";

const { classOf, unbox, functionKind, promiseDetails, proxyDetails, iteratorDetails, namedKeys, formerPrototype } =
  native("engine");
const { colors, styles, colorize, quote } = require("modules/util/inspect_text");
const { layOut } = require("modules/util/inspect_layout");

const custom = Symbol.for("nodejs.util.inspect.custom");
const { getOwnPropertyDescriptor, getOwnPropertySymbols, getPrototypeOf, hasOwn, keys: keysOf } = Object;
const isEnumerable = (object, key) => getOwnPropertyDescriptor(object, key)?.enumerable;
const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

const MAX_SIZE = 2 ** 27;
const MAX_DEPTH = 1000;

const defaults = Object.seal({
  showHidden: false,
  depth: 2,
  colors: false,
  customInspect: true,
  showProxy: false,
  maxArrayLength: 100,
  maxStringLength: 10000,
  breakLength: 80,
  compact: 3,
  sorted: false,
  getters: false,
  numericSeparator: false,
});

const unstyled = (text) => text;

/** The options of one call, and its progress. */
function newState(given) {
  const state = {
    showHidden: defaults.showHidden,
    depth: defaults.depth,
    colors: defaults.colors,
    customInspect: defaults.customInspect,
    showProxy: defaults.showProxy,
    maxArrayLength: defaults.maxArrayLength,
    maxStringLength: defaults.maxStringLength,
    breakLength: defaults.breakLength,
    compact: defaults.compact,
    sorted: defaults.sorted,
    getters: defaults.getters,
    numericSeparator: defaults.numericSeparator,
    stylize: undefined,
    given,
    seen: [],
    circular: undefined,
    indentation: 0,
    deepest: 0,
    size: 0,
  };
  if (given !== undefined) for (const key of keysOf(given)) if (hasOwn(defaults, key)) state[key] = given[key];
  state.stylize = typeof given?.stylize === "function" ? given.stylize : state.colors ? colorize : unstyled;
  state.depth = state.depth === undefined ? defaults.depth : (state.depth ?? Infinity);
  state.maxArrayLength ??= Infinity;
  state.maxStringLength ??= Infinity;
  return state;
}

function inspect(value, options, depth, useColors) {
  if (options === undefined && depth === undefined && useColors === undefined) return formatValue(newState(), value, 0);
  const given = typeof options === "boolean" ? { showHidden: options } : { ...options };
  if (depth !== undefined) given.depth ??= depth;
  if (useColors !== undefined) given.colors ??= useColors;
  return formatValue(newState(given), value, 0);
}

function separateThousands(integer) {
  const sign = integer[0] === "-" ? 1 : 0;
  const headLength = sign + ((integer.length - sign) % 3 || 3);
  return integer.slice(0, headLength) + integer.slice(headLength).replace(/\d{3}/g, "_$&");
}

function formatNumber(number, separated) {
  const text = Object.is(number, -0) ? "-0" : String(number);
  if (!separated || /[eIN]/.test(text)) return text;
  const [whole, fraction] = text.split(".");
  return separateThousands(whole) + (fraction ? `.${fraction.replace(/\d{3}(?=\d)/g, "$&_")}` : "");
}

function formatString(state, text) {
  const extra = text.length - state.maxStringLength;
  const trailer = extra > 0 ? `... ${plural(extra, "more character")}` : "";
  if (extra > 0) text = text.slice(0, state.maxStringLength);
  const wraps = state.compact !== true && text.length > 16 && text.length > state.breakLength - state.indentation - 4;
  if (!wraps) return state.stylize(quote(text), "string") + trailer;
  const lines = text.split(/(?<=\n)/).map((line) => state.stylize(quote(line), "string"));
  return lines.join(` +\n${" ".repeat(state.indentation + 2)}`) + trailer;
}

function formatPrimitive(state, value) {
  const type = value === null ? "null" : typeof value;
  if (type === "string") return formatString(state, value);
  if (type !== "number" && type !== "bigint") return state.stylize(String(value), type);
  return state.stylize(formatNumber(value, state.numericSeparator) + (type === "bigint" ? "n" : ""), type);
}

const isObject = (value) => (typeof value === "object" && value !== null) || typeof value === "function";
const indentLines = (state, text) => text.replaceAll("\n", `\n${" ".repeat(state.indentation)}`);

function formatNested(state, value, level, step = 2) {
  state.indentation += step;
  try {
    return formatValue(state, value, level + 1);
  } finally {
    state.indentation -= step;
  }
}

function formatValue(state, value, level) {
  if (!isObject(value)) return formatPrimitive(state, value);
  const receiver = value;
  let proxyCount = 0;
  for (let proxy; (proxy = proxyDetails(value)); value = proxy[0], proxyCount++) {
    if (proxy[0] === null) return wrapInProxies(state, state.stylize("<Revoked Proxy>", "special"), proxyCount);
    if (!state.showProxy) continue;
    if (level > state.depth) return state.stylize("Proxy [Array]", "special");
    const parts = proxy.map((part) => formatNested(state, part, level));
    return layOut(state, parts, "", "Proxy [", "]", state.deepest - level);
  }
  const method = state.customInspect ? value[custom] : undefined;
  if (typeof method === "function" && method !== inspect && value.constructor?.prototype !== value) {
    const depth = state.depth === Infinity ? null : state.depth - level;
    const result = method.call(
      receiver,
      depth,
      { ...defaults, ...state.given, stylize: state.stylize, depth },
      inspect,
    );
    if (result !== receiver)
      return isObject(result) ? formatValue(state, result, level) : indentLines(state, `${result}`);
  }
  if (state.seen.includes(value)) {
    state.circular ??= new Map();
    if (!state.circular.has(value)) state.circular.set(value, state.circular.size + 1);
    return state.stylize(`[Circular *${state.circular.get(value)}]`, "special");
  }
  const text = formatObject(state, value, level);
  return proxyCount ? wrapInProxies(state, text, proxyCount) : text;
}

const wrapInProxies = (state, text, count) =>
  state.stylize("Proxy(", "special").repeat(count) + text + state.stylize(")", "special").repeat(count);

function isInstance(value, Class) {
  try {
    return value instanceof Class;
  } catch {
    return false;
  }
}

const isOrdinary = (value, Class) =>
  getPrototypeOf(value) === Class.prototype && Class.prototype.constructor === Class && !hasOwn(value, "constructor");

/** The name of the nearest constructor, or null for an object with no prototype. */
function constructorName(state, value, level) {
  if (isOrdinary(value, Object)) return "Object";
  if (isOrdinary(value, Array)) return "Array";
  for (let object = value; object !== null; object = getPrototypeOf(object)) {
    const Class = getOwnPropertyDescriptor(object, "constructor")?.value;
    if (typeof Class === "function" && Class.name !== "" && isInstance(value, Class)) return String(Class.name);
  }
  const parent = getPrototypeOf(value);
  if (parent === null) return null;
  if (level > state.depth) return "Object <Complex prototype>";
  return `Object <${constructorName(state, parent, level + 1) ?? inspect(parent, { depth: -1, customInspect: false })}>`;
}

/** What to call an object that has lost its prototype. */
function formerClassName(value) {
  const name = getOwnPropertyDescriptor(formerPrototype(value) ?? {}, "constructor")?.value?.name;
  return (typeof name === "string" && name) || "Object";
}

function prefixOf(name, tag, fallback, size = "") {
  if (name !== null && tag.lastIndexOf(".") > 0 && tag.slice(tag.lastIndexOf(".") + 1) === name)
    return `${tag}${size} `;
  const label = name === null ? `[${fallback}${size}: null prototype] ` : `${name}${size} `;
  return tag !== "" && tag !== (name ?? fallback) ? `${label}[${tag}] ` : label;
}

function ownKeys(state, value, skipsIndexes) {
  if (!skipsIndexes && !state.showHidden && classOf(value) === "Object") {
    const keys = keysOf(value);
    for (const key of getOwnPropertySymbols(value)) if (isEnumerable(value, key)) keys.push(key);
    return keys;
  }
  const keys = skipsIndexes ? namedKeys(value) : Reflect.ownKeys(value);
  return state.showHidden || classOf(value) === "Module" ? keys : keys.filter((key) => isEnumerable(value, key));
}

function formatArrayItems(state, array, level) {
  const entries = [];
  let index = 0;
  let present;
  let presentIndex = 0;
  while (index < array.length && entries.length < state.maxArrayLength) {
    if (hasOwn(array, index)) {
      entries.push(formatProperty(state, array, index++, level, false));
      continue;
    }
    present ??= Object.keys(array).map(Number).filter(Number.isInteger);
    while (present[presentIndex] <= index) presentIndex++;
    const next = present[presentIndex] ?? array.length;
    entries.push(state.stylize(`<${plural(next - index, "empty item")}>`, "undefined"));
    index = next;
  }
  if (index < array.length) entries.push(`... ${plural(array.length - index, "more item")}`);
  return entries;
}

function formatItems(state, items, size, format) {
  const entries = [];
  for (const item of items) {
    if (entries.length >= state.maxArrayLength) break;
    entries.push(format(item));
  }
  if (entries.length < size) entries.push(`... ${plural(size - entries.length, "more item")}`);
  return entries;
}

function formatBytes(state, buffer) {
  if (buffer.detached) return state.stylize("(detached)", "special");
  const bytes = new Uint8Array(buffer);
  const shown = Array.from(bytes.subarray(0, state.maxArrayLength), (byte) => byte.toString(16).padStart(2, "0"));
  if (shown.length < bytes.length) shown.push(`... ${plural(bytes.length - shown.length, "more byte")}`);
  return `${state.stylize("[Uint8Contents]", "special")}: <${shown.join(" ")}>`;
}

function functionBase(value, name, tag) {
  const kind = functionKind(value);
  const suffix = tag !== "" && tag !== name ? ` [${tag}]` : "";
  if (kind === "class") {
    const parent = name === null ? "[null prototype]" : getPrototypeOf(value).name;
    const ownName = (hasOwn(value, "name") && value.name) || "(anonymous)";
    const note = name && name !== "Function" ? ` [${name}]` : "";
    return `[class ${String(ownName)}${note}${suffix}${parent ? ` extends ${parent}` : ""}]`;
  }
  const type = `${kind.startsWith("async") ? "Async" : ""}${kind.endsWith("generator") ? "Generator" : ""}Function`;
  const title =
    value.name === "" ? " (anonymous)" : `: ${typeof value.name === "string" ? value.name : inspect(value.name)}`;
  if (name === null) return `[${type} (null prototype)${title}]${suffix}`;
  return `[${type}${title}]${name === type ? "" : ` ${name}`}${suffix}`;
}

/** The stack, which also decides which of the error's `keys` are worth showing. */
function errorBase(state, error, name, keys) {
  let stack = error.stack
    ? typeof error.stack === "string"
      ? error.stack
      : inspect(error.stack)
    : Error.prototype.toString.call(error);
  for (const key of state.showHidden ? [] : ["name", "message", "stack"]) {
    if (keys.includes(key) && typeof error[key] === "string" && stack.includes(error[key]))
      keys.splice(keys.indexOf(key), 1);
  }
  if ("cause" in error && !keys.includes("cause")) keys.push("cause");
  if (Array.isArray(error.errors) && !keys.includes("errors")) keys.push("errors");
  // A subclass that does not set `name` still shows under its own.
  const shownName = String(error.name ?? "Error");
  const isStandard =
    shownName.endsWith("Error") && stack.startsWith(shownName) && /^($|[:\n])/.test(stack.slice(shownName.length));
  if (isStandard && name !== null && name !== shownName) {
    stack = stack.replace(shownName, () => (name.includes(shownName) ? name : `${name} [${shownName}]`));
  }
  const afterMessage =
    (typeof error.message === "string" && error.message && stack.indexOf(error.message) + error.message.length) || 0;
  return indentLines(state, stack.includes("\n    at", afterMessage) ? stack : `[${stack}]`);
}

/** How an object opens and closes, what stands before that, and what its entries are besides its keys. */
function describe(state, value, name, tag, level) {
  const kind = classOf(value);
  if (kind === "Object" && name === "Object" && !tag && !(value instanceof Error))
    return { keys: ownKeys(state, value, false), open: "{", close: "}", items: undefined };
  const prefix = (fallback, size) => prefixOf(name, tag, fallback, size);
  const nested = (item) => formatNested(state, item, level);
  const hidden = (key) => `[${key}]: ${nested(value[key])}`;
  const isTyped = ArrayBuffer.isView(value) && kind !== "DataView";
  const isStringBox = kind === "Boxed" && typeof unbox(value) === "string";
  const keys = ownKeys(state, value, kind === "Array" || isTyped || isStringBox);
  const list = (open, items) => ({ keys, open, close: "]", items, isList: true });
  const braces = (open, items) => ({ keys, open, close: "}", items });
  const based = (base, style) => ({ keys, open: "{", close: "}", base, style });
  if (isTyped) {
    const { length } = Object.getPrototypeOf(value) ? value : [...Uint8Array.prototype.values.call(value)];
    const items = () =>
      formatItems(state, Uint8Array.prototype.values.call(value), length, (item) => formatPrimitive(state, item));
    return list(`${prefix(kind, `(${length})`)}[`, length ? items : undefined);
  }
  switch (kind) {
    case "Arguments":
      return braces("[Arguments] {");
    case "Array": {
      if (state.showHidden && !keys.includes("length")) keys.unshift("length");
      const label = name === "Array" && !tag ? "" : prefix("Array", `(${value.length})`);
      return list(`${label}[`, value.length ? () => formatArrayItems(state, value, level) : undefined);
    }
    case "Set":
    case "Map": {
      const { prototype } = kind === "Set" ? Set : Map;
      const size = Reflect.get(prototype, "size", value);
      const format = kind === "Set" ? nested : (pair) => `${nested(pair[0])} => ${nested(pair[1])}`;
      const items = () => formatItems(state, prototype[Symbol.iterator].call(value), size, format);
      return braces(`${prefix(kind, `(${size})`)}{`, size ? items : undefined);
    }
    case "Map Iterator":
    case "Set Iterator": {
      const [givesEntries, items] = iteratorDetails(value);
      return braces(`[${givesEntries ? kind.replace("Iterator", "Entries") : kind}] {`, () =>
        formatItems(state, items, items.length, nested),
      );
    }
    case "Function":
      return based(functionBase(value, name, tag), "special");
    case "RegExp":
      return based(
        (name === kind ? "" : prefix(kind)) + RegExp.prototype.toString.call(name ? value : new RegExp(value)),
        "regexp",
      );
    case "Date":
      return based(
        (name === kind ? "" : prefix(kind)) + (Date.prototype.toJSON.call(new Date(value)) ?? "Invalid Date"),
        "date",
      );
    case "Boxed": {
      const primitive = unbox(value);
      const type = Object(primitive).constructor.name;
      const note = name === type ? "" : ` (${name ?? "null prototype"})`;
      const text = formatPrimitive({ ...state, stylize: String }, primitive);
      return based(`[${type}${note}: ${text}]${tag && tag !== name ? ` [${tag}]` : ""}`, type.toLowerCase());
    }
    case "ArrayBuffer":
    case "SharedArrayBuffer":
      return braces(`${prefix(kind)}{`, () => [formatBytes(state, value), hidden("byteLength")]);
    case "DataView":
      return braces(`${prefix(kind)}{`, () => ["byteLength", "byteOffset", "buffer"].map(hidden));
    case "Promise":
      return braces(`${prefix(kind)}{`, () => {
        const [status, result] = promiseDetails(value);
        if (status === 0) return [state.stylize("<pending>", "special")];
        return [status === 1 ? nested(result) : `${state.stylize("<rejected>", "special")} ${nested(result)}`];
      });
    case "WeakMap":
    case "WeakSet":
      return braces(`${prefix(kind)}{`, () => [state.stylize("<items unknown>", "special")]);
    case "WeakRef":
      return braces(`${prefix(kind)}{`, () => [nested(WeakRef.prototype.deref.call(value))]);
    case "Module":
      return braces("[Module: null prototype] {");
    default:
      if (kind === "Error" || value instanceof Error) return based(errorBase(state, value, name, keys));
      return braces(name === "Object" && !tag ? "{" : `${prefix(formerClassName(value))}{`);
  }
}

function formatObject(state, value, level) {
  const name = constructorName(state, value, level);
  let tag = value[Symbol.toStringTag];
  if (typeof tag !== "string" || (state.showHidden ? hasOwn : isEnumerable)(value, Symbol.toStringTag)) tag = "";
  const { keys, open, close, items, isList, base = "", style } = describe(state, value, name, tag, level);
  if (!items && keys.length === 0) return base ? (style ? state.stylize(base, style) : base) : open + close;
  // Shared objects can make the text grow exponentially, so past a point the rest is cut short.
  if (level > state.depth || level > MAX_DEPTH || state.size > MAX_SIZE) {
    const label = prefixOf(name, tag, classOf(value)).slice(0, -1);
    return state.stylize(name === null ? label : `[${label}]`, "special");
  }
  state.seen.push(value);
  state.deepest = level;
  const entries = items ? items() : [];
  const properties = keys.map((key) => formatProperty(state, value, key, level, true, isList));
  if (state.showHidden && level <= state.depth) properties.push(...formatInherited(state, value, level));
  state.seen.pop();
  for (const entry of properties) state.size += entry.length;
  let all = entries.length ? entries.concat(properties) : properties;
  if (state.sorted) {
    const compare = state.sorted === true ? undefined : state.sorted;
    all = isList ? entries.concat(properties.sort(compare)) : all.sort(compare);
  }
  const reference = state.circular?.has(value) ? state.stylize(`<ref *${state.circular.get(value)}>`, "special") : "";
  const array = isList ? value : undefined;
  if (state.compact === true)
    return layOut(state, all, base, reference ? `${reference} ${open}` : open, close, 0, array);
  return layOut(
    state,
    all,
    reference && base ? `${reference} ${base}` : reference || base,
    open,
    close,
    state.deepest - level,
    array,
  );
}

/** What an instance inherits from a program's own classes, but for methods. */
function formatInherited(state, object, level) {
  const entries = [];
  for (
    let owner = getPrototypeOf(object);
    owner !== null && !isBuiltinPrototype(owner);
    owner = getPrototypeOf(owner)
  ) {
    for (const key of Reflect.ownKeys(owner)) {
      const descriptor = getOwnPropertyDescriptor(owner, key);
      if (hasOwn(object, key) || typeof descriptor.value === "function") continue;
      entries.push(formatProperty(state, object, key, level, true, false, descriptor));
    }
  }
  return entries;
}

function isBuiltinPrototype(object) {
  const Class = getOwnPropertyDescriptor(object, "constructor")?.value;
  return typeof Class === "function" && Function.prototype.toString.call(Class).includes("[native code]");
}

function formatAccessor(state, object, descriptor, level) {
  const label = descriptor.get ? (descriptor.set ? "Getter/Setter" : "Getter") : "Setter";
  const special = (text) => state.stylize(text, "special");
  const isShown = descriptor.get && (state.getters === true || state.getters === (descriptor.set ? "set" : "get"));
  if (!isShown) return special(`[${label}]`);
  try {
    const value = descriptor.get.call(object);
    if (isObject(value)) return `${special(`[${label}]`)} ${formatNested(state, value, level)}`;
    return `${special(`[${label}:`)} ${formatNested(state, value, level)}${special("]")}`;
  } catch (error) {
    return `${special(`[${label}:`)} <Inspection threw (${error.message})>${special("]")}`;
  }
}

function formatProperty(state, object, key, level, isNamed, isInList, descriptor) {
  try {
    descriptor ??= getOwnPropertyDescriptor(object, key) ?? { value: object[key], enumerable: true };
  } catch {
    return `${String(key)}: ${state.stylize("<uninitialized>", "special")}`;
  }
  const step = state.compact === true && isNamed && !isInList ? 3 : 2;
  const isAccessor = descriptor.get || descriptor.set;
  const text = isAccessor
    ? formatAccessor(state, object, descriptor, level)
    : formatNested(state, descriptor.value, level, step);
  if (!isNamed) return text;
  let name;
  if (typeof key === "symbol") name = state.stylize(key.toString(), "symbol");
  else if (key === "__proto__") name = "['__proto__']";
  else name = /^[a-zA-Z_][a-zA-Z_0-9]*$/.test(key) ? state.stylize(key, "name") : state.stylize(quote(key), "string");
  if (!descriptor.enumerable) name = `[${name}]`;
  const gap = step === 3 && state.breakLength < text.length ? `\n${" ".repeat(state.indentation + step)}` : " ";
  return `${name}:${gap}${text}`;
}

/** Whether `%s` should inspect an object, because no program has given it a way to become a string. */
function lacksOwnText(value) {
  for (let proxy; (proxy = proxyDetails(value));) [value] = proxy;
  if (value === null) return true;
  if (typeof value[Symbol.toPrimitive] === "function" && classOf(value) !== "Date") return false;
  let owner = value;
  while (owner !== null && !hasOwn(owner, "toString")) owner = getPrototypeOf(owner);
  if (owner === null || typeof owner.toString !== "function") return true;
  return owner !== value && isBuiltinPrototype(owner);
}

function formatNumeric(number, options) {
  const isPlain =
    typeof number === "number" && !(defaults.numericSeparator || options?.numericSeparator || options?.stylize);
  return isPlain ? formatNumber(number, false) : inspect(number, { ...options, colors: false });
}

/** Undefined for a letter that is no placeholder. */
function formatPlaceholder(letter, value, options) {
  switch (letter) {
    case "s":
      if (typeof value === "string") return value;
      if (typeof value === "number" || typeof value === "bigint") return formatNumeric(value, options);
      if (typeof value !== "object" || value === null || !lacksOwnText(value)) return String(value);
      return inspect(value, { ...options, depth: 0, colors: false, compact: 3 });
    case "d":
    case "i":
    case "f":
      if (typeof value === "symbol") return "NaN";
      if (letter === "f") return formatNumeric(parseFloat(value), options);
      if (typeof value === "bigint") return formatNumeric(value, options);
      return formatNumeric(letter === "d" ? Number(value) : parseInt(value), options);
    case "j":
      try {
        return String(JSON.stringify(value));
      } catch (error) {
        if (error instanceof TypeError && /circular/i.test(error.message)) return "[Circular]";
        throw error;
      }
    case "o":
      return inspect(value, { ...options, showHidden: true, showProxy: true, depth: 4 });
    case "O":
      return inspect(value, options);
    case "c":
      return "";
    default:
      return undefined;
  }
}

function formatAll(options, args) {
  const template = args[0];
  let text = "";
  let next = 0;
  if (typeof template === "string" && args.length > 1) {
    next = 1;
    let copied = 0;
    for (let at = 0; at < template.length - 1; at++) {
      if (template[at] !== "%") continue;
      const letter = template[++at];
      const filling =
        letter === "%" ? "%" : next < args.length ? formatPlaceholder(letter, args[next], options) : undefined;
      if (filling === undefined) continue;
      if (letter !== "%") next++;
      text += template.slice(copied, at - 1) + filling;
      copied = at + 1;
    }
    text += template.slice(copied);
  }
  for (; next < args.length; next++)
    text += (next > 0 ? " " : "") + (typeof args[next] === "string" ? args[next] : inspect(args[next], options));
  return text;
}

Object.assign(inspect, { custom, colors, styles });
Object.defineProperty(inspect, "defaultOptions", {
  get: () => defaults,
  set(options) {
    require("host/errors").validateObject(options, "options");
    Object.assign(defaults, options);
  },
});

function formatWithOptions(options, ...args) {
  if (typeof options !== "object" || options === null) require("host/errors").validateObject(options, "inspectOptions");
  return formatAll(options, args);
}

Object.assign(exports, { inspect, formatWithOptions, format: (...args) => formatAll(undefined, args) });
