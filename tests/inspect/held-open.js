// Reports on itself while a server and timers hold the loop open.
const server = require("node:net").createServer().listen(0, "127.0.0.1", report);
const interval = setInterval(function poll() {}, 60000);
setTimeout(() => {}, 60000).unref();

async function report() {
  process.kill(process.pid, "SIGUSR2");
  await new Promise((resolve) => setTimeout(resolve, 200));
  clearInterval(interval);
  server.close();
}
