// modes: default
// `bide app.wasm` passes the arguments, the environment and the current directory, and returns the exit code.
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const { ModuleBuilder, op, encodeConstant, i32 } = require("../../../wasm/generator/encoder.js");

const builder = new ModuleBuilder();
const callImport = (name, results, ...args) => {
  const { index } = builder.importFunction(
    "wasi_snapshot_preview1",
    name,
    args.map(() => i32),
    results,
  );
  return [args.map((value) => encodeConstant(i32, value)), op("call", index), results.map(() => op("drop"))];
};
const body = [
  callImport("args_get", [i32], 100, 1024),
  callImport("environ_get", [i32], 100, 2048),
  callImport("fd_prestat_dir_name", [i32], 3, 16384, 10),
  callImport("path_create_directory", [i32], 3, 16, 3),
  callImport("fd_write", [i32], 1, 0, 1, 8),
  callImport("proc_exit", [], 42),
];
const memory = builder.addMemory({ minimum: 1 });
builder.addData([0, 4, 0, 0, 0, 64, 0, 0], memory); // a vector of 16 KB at address 1024
builder.addData(Buffer.from("new"), memory, 16);
builder.addExport("memory", memory);
builder.addExport("_start", builder.addFunction([], [], body));

const directory = fs.realpathSync(fs.mkdtempSync(`${os.tmpdir()}/bide-wasi-`));
fs.writeFileSync(`${directory}/app.wasm`, builder.encode());
const options = { cwd: directory, env: { NAME: "value" }, encoding: "utf8" };
const { status, stdout, stderr } = spawnSync(process.execPath, ["app.wasm", "--flag", "two words"], options);
console.log(
  status,
  stdout.replace(directory, "").split(/\0+/).filter(Boolean),
  JSON.stringify(stderr),
  fs.readdirSync(directory),
);
fs.rmSync(directory, { recursive: true });
