// Timers run while a write to a full stdout pipe is pending, and write() returns false.
// modes: default
const { spawn } = require("node:child_process");

if (process.argv[2] === "child") {
  const result = process.stdout.write(Buffer.alloc(8 * 1024 * 1024));
  setTimeout(() => process.stderr.write(`write() returned ${result}`), 10);
} else {
  const child = spawn(process.execPath, [__filename, "child"], { stdio: ["ignore", "pipe", "pipe"] });
  let isReading = false;
  const startReading = () => {
    isReading = true;
    clearTimeout(timer);
    child.stdout.resume();
  };
  const timer = setTimeout(startReading, 120_000);
  child.stderr.once("data", (message) => {
    console.log("timer ran before stdout was read:", !isReading);
    console.log(String(message));
    startReading();
  });
}
