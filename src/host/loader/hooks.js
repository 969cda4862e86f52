// module.registerHooks: chains of `resolve` and `load` functions that stand in front of both loaders. A loader calls
// the exports here, and does its own work whenever they give undefined.
"use strict";

const binding = native("modules");
const errors = require("host/errors");
const { fileURLToPath, pathToFileURL } = require("url");

const { Module } = binding;
const chains = { resolve: [], load: [] };
/** The format that a `resolve` hook suggested for a URL, which `load` hooks are told. */
const formats = new Map();
const conditionsFor = (kind) => ["node", kind, "module-sync"];

function toUrl(name) {
  if (Module.isBuiltin(name)) return name.replace(/^(node:)?/, "node:");
  return /^[a-z][a-z\d+.-]*:/i.test(name) ? name : pathToFileURL(name).href;
}

const toFilename = (url) => (url.startsWith("file:") ? fileURLToPath(url) : url);

function invalidResult(step, property, expected) {
  const message = `Expected ${expected} to be returned for the "${property}" from the "${step}" hook.`;
  return errors.coded(TypeError, "ERR_INVALID_RETURN_PROPERTY_VALUE", message);
}

/** Runs the hooks of one step, the latest first, down to `last`. */
function runChain(step, last, subject, context) {
  function link(next, { hook }) {
    return (subject, changes) => {
      let hasCalledNext = false;
      const result = hook(subject, Object.assign(context, changes), (...args) => {
        hasCalledNext = true;
        return next(...args);
      });
      if (!hasCalledNext && !result?.shortCircuit) throw invalidResult(step, "shortCircuit", "true");
      if (step === "resolve" && typeof result?.url !== "string") throw invalidResult(step, "url", "a URL string");
      return result;
    };
  }
  return chains[step].reduce(link, (subject, changes) => last(subject, Object.assign(context, changes)))(subject);
}

function resolve(specifier, context, findUrl) {
  const last = (specifier, { parentURL }) => ({ url: findUrl(specifier, parentURL) });
  const { url, format } = runChain("resolve", last, specifier, context);
  formats.set(url, format);
  return url;
}

/** Gives [filename, text, format], or undefined if the hooks changed nothing. */
function load(url, context) {
  if (chains.load.length === 0) return undefined;
  let original;
  function last(target, { format }) {
    if (target.startsWith("node:")) return { format: "builtin", source: null };
    const path = target.startsWith("data:") ? undefined : fileURLToPath(target);
    const isWasm = format === "wasm" || (path?.endsWith(".wasm") ?? target.startsWith("data:application/wasm"));
    let source;
    if (isWasm) source = require("host/loader/wasm_module").readBytes(target);
    else source = path ? binding.readText(path) : require("host/loader/data_url").moduleText(target);
    const ownFormat = isWasm ? "wasm" : path && binding.formatOf(path);
    if (target === url) original = { format: ownFormat, source };
    return { format: format ?? ownFormat, source };
  }
  const { format, source } = runChain("load", last, url, { ...context, format: formats.get(url) }) ?? {};
  if (format === "builtin" || (original && source === original.source && format === original.format)) return undefined;
  if (typeof source === "string") return [toFilename(url), source, format];
  if (!ArrayBuffer.isView(source) && !(source instanceof ArrayBuffer))
    throw invalidResult("load", "source", "a string, an ArrayBuffer, or a TypedArray");
  if (format === "wasm") return [toFilename(url), source, format];
  return [toFilename(url), new (require("modules/encoding/encoding").TextDecoder)().decode(source), format];
}

const isActive = () => chains.resolve.length + chains.load.length > 0;

Object.assign(exports, {
  register(hooks) {
    errors.validateObject(hooks, "hooks");
    const steps = Object.keys(chains).filter((step) => hooks[step] !== undefined);
    for (const step of steps) errors.validateFunction(hooks[step], `hooks.${step}`);
    const handle = Object.freeze({
      resolve: hooks.resolve,
      load: hooks.load,
      deregister() {
        for (const step of steps) chains[step] = chains[step].filter((entry) => entry.handle !== handle);
      },
    });
    for (const step of steps) chains[step].push({ handle, hook: hooks[step] });
    return handle;
  },

  resolveImport(specifier, parent, importAttributes) {
    if (!isActive()) return undefined;
    const context = { parentURL: parent && toUrl(parent), importAttributes, conditions: conditionsFor("import") };
    return resolve(specifier, context, binding.resolveImport);
  },

  loadImport: (url, importAttributes) => load(url, { importAttributes, conditions: conditionsFor("import") }),

  resolveRequire(request, parent) {
    if (!isActive()) return undefined;
    const context = {
      parentURL: parent?.filename ? toUrl(parent.filename) : undefined,
      conditions: conditionsFor("require"),
    };
    const findUrl = (specifier) => toUrl(Module._resolveFilename(toFilename(specifier), parent));
    return toFilename(resolve(request, context, findUrl));
  },

  /** Returns whether it has filled in `module`. */
  loadRequired(module, filename) {
    const [, text, format] = load(toUrl(filename), { conditions: conditionsFor("require") }) ?? [];
    if (text === undefined) return false;
    if (format === "json") module.exports = JSON.parse(text);
    else module._compile(text, filename, format);
    return true;
  },
});
