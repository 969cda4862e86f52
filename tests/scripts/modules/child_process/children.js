// Child processes: input, output, limits and failures. Arguments reach the program as they are.
const { spawnSync, execFileSync, exec } = require("node:child_process");

console.log(execFileSync("printf", ["%s|", "a b", "$HOME;"], { encoding: "utf8" }));
console.log(spawnSync("cat", { input: "x".repeat(500000) }).stdout.length);
console.log(spawnSync("sleep", ["10"], { timeout: 20 }).error.code, spawnSync("yes", { maxBuffer: 100 }).error.code);
console.log(spawnSync("no-such-program").error.code);
exec("echo out; echo err >&2; exit 3", (error, ...outputs) => console.log(error.code, outputs));
