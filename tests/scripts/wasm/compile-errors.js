// modes: default jit-eager gc-stress
// An invalid module is a CompileError with the function index and the byte offset.
const { ModuleBuilder, op, i32, pushInt, captureError } = require("./support.js");

for (const body of [[op("i32.add")], [op("br_if", 0)], [op("else")], [0xff]]) {
  const builder = new ModuleBuilder();
  builder.addFunction([], []);
  builder.addFunction([], [], [op("nop"), body]);
  const bytes = builder.encode();
  const { name, message } = captureError(() => new WebAssembly.Module(bytes));
  console.log(name, message.match(/function #\d+|@\+\d+/g), WebAssembly.validate(bytes));
}

const builder = new ModuleBuilder();
builder.exportFunction("one", [], [i32], [pushInt(1)]);
const bytes = builder.encode();
console.log([...bytes.keys()].filter((length) => WebAssembly.validate(bytes.subarray(0, length))));
WebAssembly.compile(bytes.subarray(0, 9)).catch((error) => console.log(error instanceof WebAssembly.CompileError));
