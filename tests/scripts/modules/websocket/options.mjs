// A WebSocket sends the headers of its options, and connects through its dispatcher.
import { hash } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import { listen } from "../fetch/servers.mjs";

const server = http.createServer().on("upgrade", ({ headers, url }, socket) => {
  const accept = hash("sha1", `${headers["sec-websocket-key"]}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`, "base64");
  const message = `${url} ${headers["x-a"]} ${headers["user-agent"]}`;
  socket.write(`HTTP/1.1 101 Switching\r\nConnection: upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Accept: ${accept}\r\n\r\n`);
  socket.write(Buffer.concat([Buffer.of(0x81, message.length), Buffer.from(message)]));
});
const origin = await listen(server);
const dispatcher = {
  dispatch({ path, headers, upgrade }, handler) {
    const request = http.get(`${origin}/dispatched${path}`, { headers: { ...headers, connection: "upgrade", upgrade } });
    const controller = { abort: () => request.destroy() };
    handler.onRequestStart(controller, {});
    request.on("upgrade", (response, socket, head) => {
      socket.unshift(head);
      controller.rawHeaders = response.rawHeaders.map((field) => Buffer.from(field));
      handler.onRequestUpgrade(controller, 101, response.headers, socket);
    });
  },
};
for (const options of [{ headers: [["x-a", "1"], ["X-A", "2"]] }, { dispatcher }])
  console.log((await once(new WebSocket(`${origin}/path`, options), "message"))[0].data);
process.exit();
