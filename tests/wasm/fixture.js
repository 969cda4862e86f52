// Sets the global `wasm` to the exports that tests/programs/wasm.sh calls.
const {
  ModuleBuilder,
  op,
  i32,
  heaps,
  emptyBlock,
  getLocal,
  pushInt,
  callFunction,
} = require("../scripts/wasm/support.js");

const builder = new ModuleBuilder();
const externref = heaps.extern.nullableRef;
const wait = builder.importFunction("host", "wait", [externref], []);
builder.addMemory({ minimum: 1 });
builder.addTable({ type: externref, minimum: 0 });
const loop = (body) => [op("loop", emptyBlock), body, op("end")];
const guarded = (body) => [op("try", emptyBlock), body, op("catch_all"), op("end")];
builder.exportFunction("spin", [], [], loop([guarded(loop(op("br", 0))), op("br", 0)]));
const spinByTailCalls = builder.exportFunction("spinByTailCalls", [], []);
spinByTailCalls.body = op("return_call", spinByTailCalls.index);
builder.exportFunction(
  "countDown",
  [i32],
  [],
  loop([getLocal(0), pushInt(1), op("i32.sub"), op("local.tee", 0), op("br_if", 0)]),
);
builder.exportFunction("growMemory", [i32], [i32], [getLocal(0), op("memory.grow", 0)]);
builder.exportFunction(
  "growTable",
  [i32],
  [i32],
  [op("ref.null", heaps.extern.bytes), getLocal(0), op("table.grow", 0)],
);
builder.exportFunction("readInput", [externref], [], [getLocal(0), callFunction(wait)]);
globalThis.wasm = builder.instantiate({ host: { wait: new WebAssembly.Suspending((promise) => promise) } });
