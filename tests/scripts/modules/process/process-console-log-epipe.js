// A process that calls console.log() from an interval exits after the reader closes its stdout pipe.
// modes: default
const { spawn } = require("node:child_process");

if (process.argv[2] === "child") {
  setInterval(() => console.log("line"), 1);
} else {
  const child = spawn(process.execPath, [__filename, "child"], { stdio: ["ignore", "pipe", "ignore"] });
  const timer = setTimeout(() => child.kill("SIGKILL"), 120_000);
  child.stdout.once("data", () => child.stdout.destroy());
  child.on("exit", (status, signal) => {
    clearTimeout(timer);
    console.log(`exit status: ${status}, signal: ${signal}`);
  });
}
