// The options in a worker's execArgv take effect.
// modes: default
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import { Worker } from "node:worker_threads";
const directory = fs.mkdtempSync(`${os.tmpdir()}/worker-`);
fs.writeFileSync(`${directory}/package.json`, JSON.stringify({ imports: { "#value": { custom: "./custom.json", default: "./package.json" } } }));
fs.writeFileSync(`${directory}/custom.json`, '"custom condition"');
fs.writeFileSync(`${directory}/main.js`, 'require("node:worker_threads").parentPort.postMessage(require("#value"));');
console.log(await once(new Worker(`${directory}/main.js`, { execArgv: ["--conditions=custom"] }), "message"));
fs.rmSync(directory, { recursive: true });
const source = 'process.emitWarning("first", { code: "HIDDEN" }); process.emitWarning("second");';
const worker = new Worker(source, { eval: true, stderr: true, execArgv: ["--disable-warning=HIDDEN", "--trace-warnings"] });
const text = (await worker.stderr.toArray()).join("");
console.log(text.includes("first"), /second\n +at /.test(text));
const [error] = await once(new Worker('process.emitWarning("old", "DeprecationWarning")', { eval: true, execArgv: ["--throw-deprecation"] }), "error");
console.log(error.name, error.message);
