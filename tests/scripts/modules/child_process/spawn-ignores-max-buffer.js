// Libraries pass their own `maxBuffer` through to spawn, which has no such option.
const { spawn, spawnSync } = require("node:child_process");

try {
  spawnSync("true", { maxBuffer: -1 });
} catch (error) {
  console.log(error.code);
}
spawn("true", { maxBuffer: [1, 2] }).on("close", (code) => console.log(code));
