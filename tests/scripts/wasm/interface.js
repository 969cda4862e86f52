// modes: default jit-eager gc-stress
// The objects of the JavaScript interface: conversions, reflection, linking and inspection.
const { ModuleBuilder, op, i32, i64, f32, f64, heaps, getLocal, callFunction, captureError } = require("./support.js");

const builder = new ModuleBuilder();
const scale = builder.importFunction("host", "scale", [i64, f32], [f64, i32]);
const counter = builder.addGlobal({ type: i32, isMutable: true, importName: ["host", "counter"] });
builder.exportFunction("run", [i64, f32], [f64, i32], [getLocal(0), getLocal(1), callFunction(scale)]);
builder.exportFunction("store", [i32], [], [getLocal(0), op("global.set", counter.index)]);
builder.addExport("memory", builder.addMemory({ minimum: 1 }));
builder.addExport("table", builder.addTable({ type: heaps.func.nullableRef, minimum: 2 }));
builder.addExport("tag", builder.addTag([i32]));
const compiled = new WebAssembly.Module(builder.encode());
const host = {
  scale: (count, factor) => new Set([Number(count) * factor, "7"]),
  counter: new WebAssembly.Global({ value: "i32", mutable: true }, 1),
};
const instance = new WebAssembly.Instance(compiled, { host });
const { run, store, table, tag } = instance.exports;
console.log(WebAssembly.Module.imports(compiled), run(2n ** 64n + 3n, "1.5"), run.name, run.length);
store(2 ** 32 + 5);
table.set(1, run);
console.log(host.counter.value, table.get(1) === run, table.grow(1), table.get(2));
console.log(compiled, instance, instance.exports, host.counter, new WebAssembly.Exception(tag, [1]));
console.log(Object.keys(WebAssembly), new WebAssembly.Suspending(Object));
for (const action of [
  () => run(1, 1),
  () => table.set(0, () => {}),
  () => table.get(3),
  () => new WebAssembly.Instance(compiled),
  () => new WebAssembly.Instance(compiled, { host: { ...host, counter: 1 } }),
  () => new WebAssembly.Instance(compiled, { host: { ...host, scale: store } }),
])
  console.log(captureError(action).name);

// A table of non-nullable references has no default value: (table (export "t") 1 (ref i31) (ref.i31 (i32.const 0)))
const sections = [4, 12, 1, 0x40, 0, 0x64, 0x6c, 0, 1, 0x41, 0, 0xfb, 0x1c, 0x0b, 7, 5, 1, 1, 0x74, 1, 0];
for (const heapType of [0x6c, 0x6e]) {
  const bytes = Uint8Array.from([0, 0x61, 0x73, 0x6d, 1, 0, 0, 0, ...sections.with(6, heapType)]);
  const { t } = new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports;
  console.log(captureError(() => t.grow(1)).name, captureError(() => t.set(0)).name, t.grow(1, 5), t.get(1));
}
