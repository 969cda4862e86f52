// @ts-check
// `bide app.wasm [arguments]`
"use strict";

const { ERR_NOT_SUPPORTED } = /** @type {any} */ (require("host/errors"));
const { readFileSync } = /** @type {any} */ (require("modules/fs/fs"));
const { WASI } = require("modules/wasi/system");
const { process } = native("process");

/**
 * Runs the WASI command in the file `path` with the process's arguments, environment and standard streams, and with
 * the current directory preopened as `.`. Sets the process's exit code.
 * @param {string} path
 */
exports.runCommand = function runCommand(path) {
  const { WebAssembly } = /** @type {any} */ (globalThis);
  if (!WebAssembly) throw ERR_NOT_SUPPORTED("Running a WebAssembly module without the compiler");
  const wasi = new WASI({ version: "preview1", args: process.argv.slice(1), env: process.env, preopens: { ".": "." } });
  const instance = new WebAssembly.Instance(new WebAssembly.Module(readFileSync(path)), wasi.getImportObject());
  process.exitCode = wasi.start(instance);
};
