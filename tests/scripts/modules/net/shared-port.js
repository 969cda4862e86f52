// Two processes share a port, and one drains on SIGTERM: it finishes the request it has, and then exits.
const { fork } = require("node:child_process");
const { once } = require("node:events");
const http = require("node:http");
const { text } = require("node:stream/consumers");

const listen = (server, port) => once(server.listen({ port, host: "127.0.0.1", reusePort: true }), "listening");

async function child() {
  const server = http.createServer(async (request, response) => {
    const signalled = once(process, "SIGTERM");
    process.send("busy");
    await signalled;
    server.close(() => process.disconnect());
    response.end("finished after the signal");
  });
  await listen(server, Number(process.argv[2]));
  process.send("listening");
}

async function parent() {
  const server = http.createServer();
  await listen(server, 0);
  const { port } = server.address();
  const other = fork(__filename, [port]);
  const exited = once(other, "exit");
  console.log(await once(other, "message").then(([message]) => message));
  server.close();
  const request = http.get({ host: "127.0.0.1", port, agent: false });
  await once(other, "message");
  other.kill("SIGTERM");
  console.log(await text((await once(request, "response"))[0]), await exited);
}

(process.send ? child : parent)();
