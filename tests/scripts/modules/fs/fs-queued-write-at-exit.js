// An fs.write() that is queued behind other thread pool work completes when process.exit() follows immediately.
// modes: default
const { spawnSync } = require("node:child_process");
const crypto = require("node:crypto");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");

if (process.argv[2] === "child") {
  const descriptor = fs.openSync(process.argv[3], "a");
  crypto.pbkdf2("password", "salt", 300_000, 32, "sha256", () => {});
  fs.write(descriptor, "last line\n", () => {});
  fs.write(descriptor, Buffer.alloc(4 * 1024 * 1024), () => {});
  process.exit(0);
}

const directory = fs.mkdtempSync(path.join(os.tmpdir(), "queued-write-"));
const filePath = path.join(directory, "output");
spawnSync(process.execPath, [__filename, "child", filePath], { env: { ...process.env, UV_THREADPOOL_SIZE: "1" } });
console.log("file size:", fs.statSync(filePath).size);
fs.rmSync(directory, { recursive: true });
