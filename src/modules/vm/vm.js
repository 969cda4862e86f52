"use strict";

const binding = native("vm");
const errors = require("host/errors");

const DONT_CONTEXTIFY = Symbol("vm_context_no_contextify");
const USE_MAIN_CONTEXT_DEFAULT_LOADER = Symbol("vm_dynamic_import_main_context_default");
/** Maps a sandbox to its `realm`, and whether it `hasOwnJobs`. */
const contexts = new WeakMap();

function validateOptional(options, prefix, checks) {
  for (const [name, check] of Object.entries(checks)) {
    if (options[name] !== undefined) check(options[name], `${prefix}.${name}`);
  }
}

function validateCodeGeneration(value, name) {
  errors.validateObject(value, name);
  validateOptional(value, name, { strings: errors.validateBoolean, wasm: errors.validateBoolean });
}

function isContext(sandbox) {
  if (typeof sandbox !== "object" || sandbox === null) throw errors.ERR_INVALID_ARG_TYPE("object", "object", sandbox);
  return contexts.has(sandbox);
}

/** As in Node, a context has a console that prints nothing, until its sandbox gives it another. */
function addSilentConsole(builtins) {
  const names = "assert count debug dir error group groupEnd info log table time timeEnd trace warn".split(" ");
  const value = Object.assign(new builtins.Object(), Object.fromEntries(names.map((name) => [name, () => {}])));
  Object.defineProperty(builtins, "console", { value, writable: true, configurable: true });
}

function createContext(sandbox = {}, options = {}) {
  const isPlain = sandbox === DONT_CONTEXTIFY;
  if (!isPlain && isContext(sandbox)) return sandbox;
  errors.validateObject(options, "options");
  validateOptional(options, "options", {
    name: errors.validateString,
    origin: errors.validateString,
    codeGeneration: validateCodeGeneration,
    microtaskMode: (value, name) => errors.validateOneOf(value, name, ["afterEvaluate", undefined]),
  });
  const { strings = true, wasm = true } = options.codeGeneration ?? {};
  const [realm, builtins] = binding.createRealm(isPlain ? undefined : sandbox, strings, wasm);
  addSilentConsole(builtins);
  if (require("host/tools").exposesGc || native("process").process.execArgv.includes("--expose-gc"))
    Object.defineProperty(builtins, "gc", {
      value: native("engine").collectGarbage,
      writable: true,
      configurable: true,
    });
  if (isPlain) sandbox = builtins;
  contexts.set(sandbox, { realm, hasOwnJobs: options.microtaskMode !== undefined });
  return sandbox;
}

function contextOf(sandbox) {
  if (!isContext(sandbox)) throw errors.ERR_INVALID_ARG_TYPE("contextifiedObject", "vm.Context", sandbox);
  return contexts.get(sandbox);
}

const toOptions = (options) => (typeof options === "string" ? { filename: options } : options);

function importerFor(option) {
  if (option === USE_MAIN_CONTEXT_DEFAULT_LOADER) return true;
  if (option === undefined) return "ERR_VM_DYNAMIC_IMPORT_CALLBACK_MISSING";
  errors.validateFunction(option, "options.importModuleDynamically");
  return "ERR_VM_DYNAMIC_IMPORT_CALLBACK_MISSING_FLAG";
}

/** Gives a function that compiles `code` in a realm, by default this one. */
function compiler(code, options, defaultName, parameters) {
  errors.validateObject(options, "options");
  validateOptional(options, "options", {
    filename: errors.validateString,
    lineOffset: errors.validateInt32,
    columnOffset: errors.validateInt32,
    cachedData: errors.validateView,
    produceCachedData: errors.validateBoolean,
  });
  const sourceUrl = /^\/\/# sourceURL=([^\s"']+)\s*$/m.exec(code.slice(-4096))?.[1];
  const { filename = sourceUrl ?? defaultName, lineOffset = 0, columnOffset = 0 } = options;
  const importer = importerFor(options.importModuleDynamically);
  return (realm) => binding.compile(realm, code, filename, lineOffset, columnOffset, importer, parameters);
}

const located = new WeakSet();

/** Calls `action`, and puts the line that any error came from above that error's stack. */
function showingSource(action) {
  try {
    return action();
  } catch (error) {
    const place = native("engine").classOf(error) === "Error" && !located.has(error) && binding.locateError(error);
    if (place && typeof error.stack === "string") {
      const [name, line, text, column] = place;
      const indent = text.slice(0, column).replace(/[^\t]/g, " ");
      Reflect.set(error, "stack", `${name}:${line}\n${text}\n${indent}^\n\n${error.stack}`);
      located.add(error);
    }
    throw error;
  }
}

/** Bytecode is never saved. Cached data is a checksum, which vouches that a source has passed the syntax check. */
function cachedDataFor(code) {
  let hash = 0x811c9dc5;
  for (let i = 0; i < code.length; i++) hash = Math.imul(hash ^ code.charCodeAt(i), 0x01000193);
  return require("buffer").Buffer.from(Uint32Array.of(code.length, hash).buffer);
}

function describeCache(target, code, { cachedData, produceCachedData }) {
  if (cachedData) target.cachedDataRejected = !cachedDataFor(code).equals(native("bytes").view(cachedData));
  if (produceCachedData) Object.assign(target, { cachedDataProduced: true, cachedData: cachedDataFor(code) });
  return target;
}

function run(script, hasOwnJobs, options = {}) {
  errors.validateObject(options, "options");
  validateOptional(options, "options", {
    timeout: (value, name) => errors.validateUint32(value, name, 1),
    displayErrors: errors.validateBoolean,
    breakOnSigint: errors.validateBoolean,
  });
  const { timeout, displayErrors = true, breakOnSigint } = options;
  const layers = [
    displayErrors && showingSource,
    hasOwnJobs && binding.runWithOwnJobs,
    timeout && ((inner) => binding.runLimited(inner, timeout)),
    breakOnSigint && binding.runUntilSigint,
  ];
  return layers.reduce((inner, layer) => (layer ? () => layer(inner) : inner), script)();
}

class Script {
  #code;
  #compile;
  /** The compiled script, for each context that has run it. */
  #compiled = new WeakMap();

  constructor(code, options = {}) {
    options = toOptions(options);
    this.#code = `${code}`;
    this.#compile = compiler(this.#code, options, "evalmachine.<anonymous>");
    describeCache(this, this.#code, options);
    if (this.cachedDataRejected !== false) showingSource(() => this.#compiledIn(globalThis));
    this.sourceMapURL = /\/\/[#@] sourceMappingURL=(\S+)\s*$/.exec(this.#code.slice(-4096))?.[1];
  }

  #compiledIn(context, realm) {
    if (!this.#compiled.has(context)) this.#compiled.set(context, this.#compile(realm));
    return this.#compiled.get(context);
  }

  createCachedData() {
    return cachedDataFor(this.#code);
  }

  runInThisContext(options) {
    return run(this.#compiledIn(globalThis), false, options);
  }

  runInContext(sandbox, options) {
    const context = contextOf(sandbox);
    return run(this.#compiledIn(context, context.realm), context.hasOwnJobs, options);
  }

  runInNewContext(sandbox, options) {
    const { contextName: name, contextOrigin: origin, contextCodeGeneration: codeGeneration } = options ?? {};
    validateOptional(options ?? {}, "options", {
      contextName: errors.validateString,
      contextOrigin: errors.validateString,
      contextCodeGeneration: validateCodeGeneration,
    });
    const context = createContext(sandbox, { name, origin, codeGeneration, microtaskMode: options?.microtaskMode });
    return this.runInContext(context, options);
  }
}

function compileFunction(code, parameters = [], options = {}) {
  errors.validateString(code, "code");
  errors.validateArray(parameters, "params");
  const compile = compiler(code, options, "<anonymous>", parameters);
  const { parsingContext, contextExtensions = [], lineOffset = 0 } = options;
  if (parsingContext !== undefined && !contexts.has(parsingContext))
    throw errors.ERR_INVALID_ARG_TYPE("options.parsingContext", "Context", parsingContext);
  errors.validateArray(contextExtensions, "options.contextExtensions");
  contextExtensions.forEach((scope, i) => errors.validateObject(scope, `options.contextExtensions[${i}]`));
  const realm = contexts.get(parsingContext)?.realm;
  let compiled = showingSource(() => compile(realm));
  if (contextExtensions.length) {
    // The body has compiled alone, so it cannot close the text that surrounds it here.
    const scopes = contextExtensions.map((_, i) => `with (this[${i}]) `).join("");
    const text = `${scopes}return function (${parameters.join(", ")}) {\n${code}\n}`;
    const shifted = { ...options, lineOffset: lineOffset - 1, columnOffset: 0 };
    compiled = compiler(text, shifted, "<anonymous>", [])(realm).call(contextExtensions);
  }
  return describeCache(compiled, code, options);
}

Object.assign(exports, {
  Script,
  createScript: (code, options) => new Script(code, options),
  createContext,
  isContext,
  compileFunction,
  runInThisContext: (code, options) => new Script(code, options).runInThisContext(toOptions(options)),
  runInContext: (code, sandbox, options) => new Script(code, options).runInContext(sandbox, toOptions(options)),
  runInNewContext: (code, sandbox, options) => new Script(code, options).runInNewContext(sandbox, toOptions(options)),
  constants: Object.freeze({ DONT_CONTEXTIFY, USE_MAIN_CONTEXT_DEFAULT_LOADER }),
});
