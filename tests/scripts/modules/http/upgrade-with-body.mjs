// "upgrade" is emitted before the request's body has arrived, and its stream starts after that body.
import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import { listen } from "../fetch/servers.mjs";

const server = http.createServer();
await listen(server);
for (const bodySize of [3, 300_000]) {
  const socket = net.connect(server.address().port, "127.0.0.1");
  socket.write(`POST / HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: example\r\nContent-Length: ${bodySize}\r\n\r\n`);
  const { promise, resolve } = Promise.withResolvers();
  server.removeAllListeners("upgrade").on("upgrade", (request, stream, head) => {
    let byteCount = 0;
    request.on("data", (chunk) => (byteCount += chunk.length)).on("end", () => stream.write("reply"));
    stream.on("data", (chunk) => resolve(`${head.length} ${byteCount} ${chunk}`));
    socket.write("b".repeat(bodySize));
  });
  socket.write(`after the ${(await once(socket, "data"))[0]}`);
  console.log(await promise);
}
process.exit();
