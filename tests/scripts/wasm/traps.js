// modes: default jit-eager gc-stress
// A trap is a RuntimeError whose stack trace has names from the name section. No WebAssembly handler catches it.
const {
  ModuleBuilder,
  op,
  i32,
  f64,
  heaps,
  encodeConstant,
  describeError,
  getLocal,
  pushInt,
  callFunction,
  accessWord,
  captureError,
  getWasmFrames,
} = require("./support.js");

const cases = {
  unreachable: () => [op("unreachable")],
  load: () => [pushInt(65533), accessWord("i32.load")],
  store: () => [pushInt(-1), pushInt(0), accessWord("i32.store"), pushInt(0)],
  unaligned: () => [pushInt(1), accessWord("i32.atomic.load")],
  divide: () => [pushInt(1), getLocal(0), op("i32.div_s")],
  overflow: () => [pushInt(-(2 ** 31)), pushInt(-1), op("i32.div_s")],
  truncate: () => [encodeConstant(f64, NaN), op("i32.trunc_f64_s")],
  tableBounds: (type) => [pushInt(1), op("call_indirect", type.index, 0)],
  nullReference: () => [op("ref.null", heaps.i31.bytes), op("i31.get_s")],
};
for (const [name, createBody] of Object.entries(cases)) {
  const builder = new ModuleBuilder();
  builder.addMemory({ minimum: 1 });
  builder.addTable({ type: heaps.func.nullableRef, minimum: 1 });
  const inner = builder.exportFunction(name, [i32], [i32], createBody(builder.getSignature([], [i32])));
  const guarded = [op("try", i32.bytes), pushInt(0), callFunction(inner), op("catch_all"), pushInt(0), op("end")];
  builder.exportFunction("outer", [], [i32], guarded);
  const error = captureError(builder.instantiate().outer);
  console.log(describeError(error), getWasmFrames(error));
}
