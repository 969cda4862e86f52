// modes: default
// The options of the WASI class, and starting commands and reactors.
const { WASI } = require("node:wasi");
const { ModuleBuilder, op, encodeConstant, i32 } = require("../../../wasm/generator/encoder.js");

function printResult(action) {
  try {
    console.log(action());
  } catch (error) {
    console.log(error.name, error.code);
  }
}

// The entry point grows the memory, prints a line from the new page and exits with `exitCode`, if there is one.
function instantiate(wasi, entryName, exitCode) {
  const builder = new ModuleBuilder();
  const [moduleName] = Object.keys(wasi.getImportObject());
  const write = builder.importFunction(moduleName, "fd_write", [i32, i32, i32, i32], [i32]);
  const exit = builder.importFunction(moduleName, "proc_exit", [i32], []);
  const memory = builder.addMemory({ minimum: 1 });
  const text = Buffer.from(`${entryName} runs\n`);
  const segment = builder.addData(text);
  builder.addData([0, 0, 1, 0, text.length, 0, 0, 0], memory);
  const pushAll = (...values) => values.map((value) => encodeConstant(i32, value));
  builder.addExport("memory", memory);
  builder.addExport(
    entryName,
    builder.addFunction(
      [],
      [],
      [
        [pushAll(1, 0, 0, 8), op("call", write.index), op("drop")],
        [pushAll(1), op("memory.grow", 0), op("drop"), pushAll(0x10000, 0, text.length), op("memory.init", segment, 0)],
        [pushAll(1, 0, 1, 8), op("call", write.index), op("drop")],
        exitCode === undefined ? [] : [pushAll(exitCode), op("call", exit.index), op("unreachable")],
      ],
    ),
  );
  return new WebAssembly.Instance(new WebAssembly.Module(builder.encode()), wasi.getImportObject());
}

const createWasi = (options) => new WASI({ version: "preview1", ...options });
for (const options of [
  { version: undefined },
  { version: "2" },
  { args: "a" },
  { env: 1 },
  { preopens: null },
  { returnOnExit: 1 },
  { stdin: -1 },
  { stdout: 9999 },
  { preopens: { a: "missing" } },
]) {
  printResult(() => createWasi(options));
}
console.log(Object.keys(createWasi().wasiImport).sort().join());

for (const [method, entryName, exitCode, options] of [
  ["start", "_start"],
  ["start", "_start", 7],
  ["start", "_start", 0, { version: "unstable" }],
  ["start", "_initialize"],
  ["initialize", "_initialize"],
  ["initialize", "_start"],
  ["finalizeBindings", "_start"],
]) {
  const wasi = createWasi(options);
  const instance = instantiate(wasi, entryName, exitCode);
  printResult(() => wasi[method](instance));
  printResult(() => wasi[method](instance));
}
printResult(() => instantiate(createWasi(), "_start").exports._start());
printResult(() => createWasi().start({ exports: { _start() {} } }));

const exiting = createWasi({ returnOnExit: false });
exiting.start(instantiate(exiting, "_start", 0));
console.log("not reached");
