// Large, chunked and empty bodies cross one kept-alive connection, and an upgrade hands the socket over.
// modes: default jitless jit-eager
const http = require("node:http");
const { once } = require("node:events");
const { buffer } = require("node:stream/consumers");

const large = Buffer.alloc(5e6, "0123456789é");
const server = http.createServer((request, response) => {
  if (request.url === "/echo") request.pipe(response);
  else if (request.url === "/large") response.end(large);
  else response.writeHead(304, { "Content-Length": 11 }).end();
});
server.on("upgrade", (request, socket) => socket.end("HTTP/1.1 101 Go\r\nConnection: upgrade\r\nUpgrade: x\r\n\r\nraw"));

server.listen(0, "127.0.0.1", async () => {
  const send = (options, body) => http.request({ host: "127.0.0.1", port: server.address().port, ...options }).end(body);
  for (const [method, path, body] of [["PUT", "/echo", large], ["GET", "/large"], ["GET", "/cached"], ["HEAD", "/large"]]) {
    const request = send({ method, path }, body);
    const [response] = await once(request, "response");
    const bytes = await buffer(response);
    console.log(method, path, response.statusCode, bytes.length, bytes.equals(large), request.reusedSocket);
    if (!request.closed) await once(request, "close");
  }
  const [, socket, head] = await once(send({ headers: { Connection: "upgrade", Upgrade: "x" } }), "upgrade");
  console.log(head + (await buffer(socket)));
  server.close();
});
