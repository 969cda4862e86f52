// The encoder, with abbreviations for the instructions that most tests need.
const encoder = require("../../wasm/generator/encoder.js");

const { op, encodeConstant, encodeMemoryArgument, i32 } = encoder;
const describeError = (error) => `${error.name}${error.code ? ` ${error.code}` : ""}: ${error.message}`;

module.exports = {
  ...encoder,
  describeError,
  emptyBlock: [0x40],
  getLocal: (index) => op("local.get", index),
  pushInt: (value) => encodeConstant(i32, value),
  callFunction: (entity) => op("call", entity.index),
  accessWord: (name) => op(name, encodeMemoryArgument(4, 0)),

  /** Returns what `action` throws. */
  captureError(action) {
    try {
      action();
    } catch (error) {
      return error;
    }
    throw new Error(`${action} did not throw`);
  },

  /** Returns the WebAssembly frames of a stack trace, without the hash that names the module. */
  getWasmFrames: (error) =>
    error.stack
      .split("\n")
      .filter((line) => line.includes("wasm-function"))
      .map((line) => line.trim().replace(/wasm:\/\/wasm\/\w+/, "MODULE")),
};
