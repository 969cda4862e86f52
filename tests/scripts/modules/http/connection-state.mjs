// Nothing of one message reaches the next one, and a tunnel starts at the first byte after its message.
import { once } from "node:events";
import http from "node:http";
import { duplexPair } from "node:stream";
import { text } from "node:stream/consumers";
import { setImmediate } from "node:timers/promises";
import { listenRaw } from "../fetch/servers.mjs";

const agent = new http.Agent({ keepAlive: true, maxSockets: 1 });
const origin = await listenRaw((socket, request) =>
  socket.write(`HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok${request.includes("/surplus") ? "HTTP/1.1 302 Found\r\nX-Prefix: " : ""}`),
);
for (const [path, maxHeaderSize] of [["/surplus"], ["/next"], ["/limited", 8], ["/next"]]) {
  const describe = async ([response]) => `${response.statusCode} ${response.rawHeaders} ${await text(response)}`;
  console.log(path, await once(http.get(origin + path, { agent, maxHeaderSize }), "response").then(describe, (error) => error.code));
  await setImmediate();
}
agent.destroy();

const head = "HTTP/1.1 200 Connection Established\r\nContent-Length: 4\r\n\r\n";
for (const tailLength of [1, 2, 3, 10]) {
  const [client, server] = duplexPair();
  const request = http.request({ method: "CONNECT", path: "service.test:443", createConnection: () => client }).end();
  await once(server, "data");
  server.write(head.slice(0, -tailLength));
  await setImmediate();
  const connected = once(request, "connect");
  server.write(`${head.slice(-tailLength)}tunnel\r\n\r\ndata`);
  console.log(tailLength, JSON.stringify(`${(await connected)[2]}`));
}
