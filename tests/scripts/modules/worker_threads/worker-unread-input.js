// A worker's standard input keeps it alive only if it is read.
const { Worker } = require("worker_threads");

new Worker("process.stdin", { eval: true, stdin: true }).on("exit", (code) => {
  console.log("unread:", code);
  const reader = new Worker("process.stdin.pipe(process.stdout)", { eval: true, stdin: true, stdout: true });
  reader.stdout.on("data", (chunk) => console.log("read:", `${chunk}`));
  setTimeout(() => reader.stdin.end("late"), 50);
});
