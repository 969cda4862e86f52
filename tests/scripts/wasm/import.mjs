// modes: default jit-eager gc-stress
// A .wasm file is an ES module that imports JavaScript and other WebAssembly modules.
import fs from "node:fs";
import { registerHooks } from "node:module";
import { tmpdir } from "node:os";
import support from "./support.js";

const { ModuleBuilder, op, i32, pushInt, callFunction } = support;

const directory = fs.mkdtempSync(`${tmpdir()}/bide-`);
process.on("exit", () => fs.rmSync(directory, { recursive: true }));
process.removeAllListeners("warning");
function writeModule(name, define) {
  const builder = new ModuleBuilder();
  define(builder);
  fs.writeFileSync(`${directory}/${name}`, builder.encode());
  return `${directory}/${name}`;
}

fs.writeFileSync(`${directory}/double.mjs`, "export const double = (value) => 2 * value;");
const counterPath = writeModule("counter.wasm", (builder) =>
  builder.addExport("count", builder.addGlobal({ type: i32, isMutable: true, initializer: pushInt(21) })),
);
const mainPath = writeModule("main.wasm", (builder) => {
  const double = builder.importFunction("./double.mjs", "double", [i32], [i32]);
  builder.addGlobal({ type: i32, isMutable: true, importName: ["./counter.wasm", "count"] });
  builder.addExport(
    'odd "name"\n',
    builder.exportFunction("default", [], [i32], [op("global.get", 0), callFunction(double)]),
  );
});
const main = await import(mainPath);
console.log(Object.keys(main), main.default(), (await import(counterPath)).count);

const bytes = fs.readFileSync(counterPath);
console.log((await import(`data:application/wasm;base64,${bytes.toString("base64")}`)).count);
fs.writeFileSync(`${directory}/invalid.wasm`, "invalid");
for (const path of [
  `${directory}/invalid.wasm`,
  writeModule("reserved.wasm", (builder) => builder.exportFunction("wasm:name", [], [], [])),
  writeModule("unlinked.wasm", (builder) => builder.importFunction("./double.mjs", "missing", [], [])),
])
  console.log(await import(path).catch((error) => error.name));

registerHooks({
  load: (url, context, next) =>
    url.endsWith("?hooked") ? { format: "wasm", source: bytes, shortCircuit: true } : next(url, context),
});
console.log((await import(`${mainPath}?hooked`)).count, (await import(`${mainPath}?unchanged`)).default());
