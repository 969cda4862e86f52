// @ts-check
// node:wasi. The class is in a script of its own so that `bide app.wasm` does not print this warning.
"use strict";

const { emitWarning } = /** @type {any} */ (require("host/tools"));

emitWarning("WASI is an experimental feature and might change at any time", "ExperimentalWarning");

exports.WASI = require("modules/wasi/system").WASI;
