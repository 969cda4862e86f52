"use strict";
// Instantiates a generated module, calls its exports and computes a checksum of everything observable.

const { Random } = require("../../differential/random.js");
const { i64 } = require("./encoder.js");
const { pickNumber } = require("./values.js");

const FUEL_PER_CALL = 60;
const CALLS_PER_EXPORT = 3;
const MAX_REENTRY_DEPTH = 2;
const HOST_OBJECT = {};
const EXTERNAL_VALUES = [null, undefined, "text", 7, -1, 1.5, 0x40000000, true, HOST_OBJECT];

class HostError extends Error {}

function describeValue(value) {
  if (Array.isArray(value)) return `[${value.map(describeValue).join(", ")}]`;
  if (value === HOST_OBJECT) return "host object";
  if (typeof value === "function") return `function ${value.name}`;
  if (typeof value === "object" && value !== null) return "object";
  if (typeof value === "bigint") return `${value}n`;
  return Object.is(value, -0) ? "-0" : String(value);
}

const mixWord = (hash, word) => Math.imul(((hash << 5) | (hash >>> 27)) ^ word, 0x9e3779b1);

function hashText(hash, text) {
  for (let i = 0; i < text.length; i++) hash = mixWord(hash, text.charCodeAt(i));
  return hash;
}

function hashBuffer(buffer) {
  const words = new Int32Array(buffer);
  let hash = words.length;
  for (let i = 0; i < words.length; i++) hash = mixWord(hash, words[i]);
  return hash;
}

class Execution {
  hash = 0;
  #reentryDepth = 0;

  /** `log`, if given, receives a line for each event that enters the checksum. */
  constructor(seed, module, log) {
    this.random = new Random(~seed);
    this.module = module;
    this.log = log;
    this.exports = new WebAssembly.Instance(new WebAssembly.Module(module.bytes), {
      host: this.#createImports(),
    }).exports;
  }

  #record(text) {
    this.hash = hashText(this.hash, text);
    this.log?.(`${"  ".repeat(this.#reentryDepth + 1)}${text}`);
  }

  #pickValue(type) {
    return type.heap ? this.random.pick(EXTERNAL_VALUES) : pickNumber(this.random, type);
  }

  #createImports() {
    const { callbacks, memories, globals } = this.module;
    const imports = { hashExternal: (value) => BigInt(hashText(0, describeValue(value))) };
    for (const { importName, signature } of callbacks) {
      imports[importName[1]] = (...args) => this.#runCallback(importName[1], args, signature.results);
    }
    for (const { importName, type, isMutable } of globals) {
      if (importName)
        imports[importName[1]] = new WebAssembly.Global(
          { value: type.name, mutable: isMutable },
          this.#pickValue(type),
        );
    }
    if (memories[0]?.importName) {
      const { minimum, maximum, isShared, addressType } = memories[0];
      const convert = addressType === i64 ? BigInt : Number;
      imports.memory = new WebAssembly.Memory({
        initial: convert(minimum),
        maximum: convert(maximum),
        shared: isShared,
        address: addressType.name,
      });
    }
    return imports;
  }

  #runCallback(name, args, resultTypes) {
    const { random } = this;
    this.#record(`${name} receives ${describeValue(args)}`);
    const { tag } = this.exports;
    if (random.chance(tag ? 8 : 1))
      throw tag && random.chance(50) ? new WebAssembly.Exception(tag, [random.below(100)]) : new HostError();
    if (this.#reentryDepth < MAX_REENTRY_DEPTH && random.chance(10)) {
      this.#reentryDepth++;
      const error = this.#callExport(random.pick(this.module.entryPoints));
      this.#reentryDepth--;
      // Engines differ on whether `catch_all` catches a trap that JavaScript has rethrown.
      if (error && !(error instanceof WebAssembly.RuntimeError) && random.chance(50)) throw error;
    }
    const results = resultTypes.map((type) => this.#pickValue(type));
    return results.length === 1 ? results[0] : results;
  }

  #describeError(error) {
    const { tag } = this.exports;
    if (error instanceof WebAssembly.Exception)
      return error.is(tag) ? `Exception(${error.getArg(tag, 0)})` : "Exception";
    if (error instanceof WebAssembly.RuntimeError) return "RuntimeError";
    if (error instanceof HostError) return "HostError";
    throw error;
  }

  // Returns the error that the call threw, if any.
  #callExport({ name, params }) {
    const args = params.map((type) => this.#pickValue(type));
    let outcome, thrown;
    this.#record(`${name} receives ${describeValue(args)}`);
    try {
      outcome = `returns ${describeValue(this.exports[name](...args))}`;
    } catch (error) {
      outcome = `throws ${this.#describeError((thrown = error))}`;
    }
    this.#record(`${name} ${outcome}, fuel ${this.exports.fuel.value}, checksum ${this.exports.checksum.value}`);
    return thrown;
  }

  run() {
    const { exports, module } = this;
    for (let i = 0; i < CALLS_PER_EXPORT; i++) {
      for (const entryPoint of module.entryPoints) {
        exports.fuel.value = FUEL_PER_CALL;
        this.#callExport(entryPoint);
      }
      this.#callExport({ name: "recordState", params: [] });
    }
    for (const { index } of module.memories)
      this.#record(`memory${index} has hash ${hashBuffer(exports[`memory${index}`].buffer)}`);
    return (this.hash >>> 0).toString(16).padStart(8, "0");
  }
}

/** Returns the checksum, as hexadecimal digits, of running `module`, a result of generateModule(seed). */
function executeModule(seed, module, log) {
  return new Execution(seed, module, log).run();
}

module.exports = { executeModule };
