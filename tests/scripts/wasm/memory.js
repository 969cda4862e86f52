// modes: default jit-eager gc-stress
// Growing a memory detaches a buffer of fixed length, and extends a resizable one.
const { ModuleBuilder, op, i32, getLocal, accessWord, captureError } = require("./support.js");

const builder = new ModuleBuilder();
builder.addExport("memory", builder.addMemory({ minimum: 1, maximum: 5 }));
builder.exportFunction("grow", [i32], [i32], [getLocal(0), op("memory.grow", 0)]);
builder.exportFunction("load", [i32], [i32], [getLocal(0), accessWord("i32.load")]);
const { memory, grow, load } = builder.instantiate();

const fixed = new Int32Array(memory.buffer);
fixed[1] = 7;
console.log(captureError(() => load(65536)).name, grow(1), fixed.length, fixed.buffer.detached, load(4), load(65536));
console.log(
  captureError(() => memory.buffer.transfer()).name,
  captureError(() => structuredClone(0, { transfer: [memory.buffer] })) instanceof Error,
  load(4),
);
const resizable = new Int32Array(memory.toResizableBuffer());
console.log(grow(1), resizable.length, resizable.buffer === memory.buffer, resizable.buffer.maxByteLength);
resizable.buffer.resize(4 * 65536);
resizable[resizable.length - 1] = 9;
console.log(load(4 * 65536 - 4), grow(2), captureError(() => memory.grow(2)).name);
console.log([0, 4 * 65536 + 1].map((size) => captureError(() => memory.buffer.resize(size)).name));
console.log(memory.toFixedLengthBuffer().resizable, resizable.buffer.detached);
console.log(new WebAssembly.Memory({ address: "i64", initial: 1n }).grow(1n));
