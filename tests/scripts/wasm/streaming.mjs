// modes: default jit-eager gc-stress
// Streaming compilation checks its Response, and a context of node:vm can forbid compilation.
import vm from "node:vm";
import support from "./support.js";

const { ModuleBuilder, i32, describeError, pushInt, captureError } = support;

const builder = new ModuleBuilder();
builder.exportFunction("answer", [], [i32], [pushInt(42)]);
const bytes = builder.encode();
const headers = { "content-type": "application/wasm" };
const { instance } = await WebAssembly.instantiateStreaming(Promise.resolve(new Response(bytes, { headers })));
console.log(instance.exports.answer());

const used = new Response(bytes, { headers });
console.log(await WebAssembly.compileStreaming(used));
for (const source of [used, 1, new Response(bytes), new Response(bytes, { headers, status: 404 })])
  console.log(await WebAssembly.compileStreaming(source).catch(describeError));
console.log(
  await WebAssembly.compileStreaming(new Response("invalid", { headers })).catch(
    (error) => describeError(error).split("(")[0],
  ),
);

const code = "new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports.answer()";
console.log(vm.runInNewContext(code, { bytes }));
console.log(
  describeError(captureError(() => vm.runInNewContext(code, { bytes }, { contextCodeGeneration: { wasm: false } }))),
);
