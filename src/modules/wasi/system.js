// @ts-check
// The WASI class: it validates options, binds an instance's memory to the system calls and runs the instance.
"use strict";

const errors = /** @type {any} */ (require("host/errors"));
const { coded, ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE } = errors;
const { validateArray, validateBoolean, validateFunction, validateInt32, validateObject, validateString } = errors;
const { isAnyArrayBuffer } = /** @type {any} */ (require("modules/util/types"));
const binding = native("wasi");

/**
 * @typedef {object} Options
 * @property {string} [version]
 * @property {unknown[]} [args]
 * @property {Record<string, unknown>} [env]
 * @property {Record<string, unknown>} [preopens]
 * @property {boolean} [returnOnExit]
 * @property {number} [stdin]
 * @property {number} [stdout]
 * @property {number} [stderr]
 */
/** @typedef {{ exports: Record<string, any> }} Instance */

/** @type {Map<string | undefined, string>} */
const importModuleNames = new Map([
  ["preview1", "wasi_snapshot_preview1"],
  ["unstable", "wasi_unstable"],
]);

/** Thrown by `proc_exit` to unwind the guest's stack. */
const kExitCode = Symbol("kExitCode");

/**
 * Converts `value` to a string that C does not truncate.
 * @param {unknown} value
 * @param {string} name
 */
function toCString(value, name) {
  const text = String(value);
  if (text.includes("\0")) throw ERR_INVALID_ARG_VALUE(name, text, "must be a string without null bytes");
  return text;
}

/**
 * @param {unknown[]} items
 * @param {string} name
 */
function joinCStrings(items, name) {
  return Array.from(items, (item) => `${toCString(item, name)}\0`).join("");
}

/**
 * @param {Instance} instance
 * @param {string} name
 */
function rejectExport(instance, name) {
  const value = instance.exports[name];
  if (value !== undefined) throw ERR_INVALID_ARG_TYPE(`instance.exports.${name}`, "undefined", value);
}

class WASI {
  #state;
  #importModuleName;
  #isBound = false;
  #exitCode = 0;

  /** @param {Options} [options] */
  constructor(options = {}) {
    validateObject(options, "options");
    const {
      version,
      args = [],
      env = {},
      preopens = {},
      returnOnExit = true,
      stdin = 0,
      stdout = 1,
      stderr = 2,
    } = options;
    validateString(version, "options.version");
    const importModuleName = importModuleNames.get(version);
    if (!importModuleName) throw ERR_INVALID_ARG_VALUE("options.version", version, "unsupported WASI version");
    validateArray(args, "options.args");
    validateObject(env, "options.env");
    validateObject(preopens, "options.preopens");
    validateBoolean(returnOnExit, "options.returnOnExit");
    for (const [name, fd] of Object.entries({ stdin, stdout, stderr })) validateInt32(fd, `options.${name}`, 0);

    const variables = Object.entries(env).flatMap(([name, value]) => (value === undefined ? [] : [`${name}=${value}`]));
    this.#importModuleName = importModuleName;
    this.#state = binding.createState(
      joinCStrings(args, "options.args"),
      joinCStrings(variables, "options.env"),
      stdin,
      stdout,
      stderr,
    );
    for (const [guestPath, hostPath] of Object.entries(preopens)) {
      binding.addPreopen(
        this.#state,
        toCString(guestPath, "options.preopens"),
        toCString(hostPath, "options.preopens"),
      );
    }
    /** @type {Record<string, Function>} */
    this.wasiImport = binding.createImports(this.#state);
    this.wasiImport.proc_exit = (/** @type {number} */ exitCode) => {
      if (!returnOnExit) native("process").process.reallyExit(exitCode);
      this.#exitCode = exitCode;
      throw kExitCode;
    };
  }

  /**
   * @param {Instance} instance
   * @param {{ memory?: { buffer: ArrayBufferLike } }} [options]
   */
  finalizeBindings(instance, { memory = instance?.exports?.memory } = {}) {
    if (this.#isBound) throw coded(Error, "ERR_WASI_ALREADY_STARTED", "WASI instance has already started");
    validateObject(instance, "instance");
    validateObject(instance.exports, "instance.exports");
    if (ArrayBuffer.isView(memory) || !isAnyArrayBuffer(memory?.buffer)) {
      throw coded(
        TypeError,
        "ERR_INVALID_ARG_TYPE",
        '"instance.exports.memory" property must be a WebAssembly.Memory object',
      );
    }
    binding.setMemory(this.#state, memory);
    this.#isBound = true;
  }

  /**
   * Runs a command, and returns its exit code.
   * @param {Instance} instance
   */
  start(instance) {
    this.finalizeBindings(instance);
    const { _start } = instance.exports;
    validateFunction(_start, "instance.exports._start");
    rejectExport(instance, "_initialize");
    try {
      _start();
    } catch (error) {
      if (error !== kExitCode) throw error;
    }
    return this.#exitCode;
  }

  /**
   * Initializes a reactor.
   * @param {Instance} instance
   */
  initialize(instance) {
    this.finalizeBindings(instance);
    rejectExport(instance, "_start");
    const { _initialize } = instance.exports;
    if (_initialize === undefined) return;
    validateFunction(_initialize, "instance.exports._initialize");
    _initialize();
  }

  getImportObject() {
    return { [this.#importModuleName]: this.wasiImport };
  }
}

exports.WASI = WASI;
