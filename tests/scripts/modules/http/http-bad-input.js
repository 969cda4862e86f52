// A malformed, oversized or stalled request gets 400, 431 or 408, and the server goes on.
// modes: default jitless jit-eager
const http = require("node:http");
const net = require("node:net");

const options = { headersTimeout: 400, requestTimeout: 400, connectionsCheckingInterval: 20 };
const server = http.createServer(options, (request, response) => {
  try {
    response.setHeader("x-echo", decodeURIComponent(request.url));
  } catch (error) {
    console.log(error.code);
  }
  request.resume().on("end", () => response.end(request.url));
});

async function send(text) {
  const socket = net.connect(server.address().port, "127.0.0.1").setEncoding("latin1");
  socket.write(text);
  let reply = "";
  for await (const chunk of socket) reply += chunk;
  return reply.match(/HTTP\/1\.1 [^\r]*|^injected.*/gm).join(" | ");
}

const get = (path, more = "Connection: close\r\n") => `GET ${path} HTTP/1.1\r\nHost: a\r\n${more}\r\n`;
const requests = {
  garbage: "\x00\x01nonsense\r\n\r\n",
  "no host": "GET / HTTP/1.1\r\n\r\n",
  oversized: get("/", `X: ${"x".repeat(20000)}\r\n`),
  "two lengths": get("/", "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n"),
  folded: get("/", "Transfer-Encoding: chunked\r\n , identity\r\n"),
  "bare return": get("/", "X: a\r\n\rZ\r\n"),
  "stalled head": "GET / HTTP/1.1\r\nHo",
  "stalled body": get("/", "Content-Length: 5\r\n"),
  "line break": get("/%0d%0ainjected:%201"),
  pipelined: get("/1", "") + get("/2"),
};

server.listen(0, "127.0.0.1", async () => {
  for (const [name, text] of Object.entries(requests)) console.log(`${name}: ${await send(text)}`);
  server.close();
});
