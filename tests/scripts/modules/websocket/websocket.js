// The WebSocket client, against a server on loopback that follows a script.
const http = require("node:http");
const { createHash } = require("node:crypto");

const frame = (head, payload) => Buffer.from([head, payload.length, ...Buffer.from(payload)]);
const scripts = {
  "/talk": [frame(0x01, "hel"), frame(0x89, "ping"), frame(0x80, "lo"), frame(0x82, [1, 2])],
  "/bad-text": [frame(0x81, [0xff])],
  "/bad-opcode": [frame(0x83, "")],
};
const heard = [];
const server = http.createServer((request, response) => response.writeHead(404).end());
server.on("upgrade", (request, socket) => {
  socket.on("error", () => {}).on("end", () => socket.end());
  if (!scripts[request.url]) return socket.end("HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n");
  const key = `${request.headers["sec-websocket-key"]}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`;
  const accept = createHash("sha1").update(key).digest("base64");
  socket.write("HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Protocol: chat\r\n");
  socket.write(Buffer.concat([Buffer.from(`Sec-WebSocket-Accept: ${accept}\r\n\r\n`), ...scripts[request.url]]));
  socket.on("data", (bytes) => {
    for (let size; bytes.length; bytes = bytes.subarray(6 + size)) {
      size = bytes[1] & 127;
      const payload = bytes.subarray(6, 6 + size).map((byte, i) => byte ^ bytes[2 + (i & 3)]);
      if (request.url === "/talk") heard.push([bytes[0] & 15, payload.toString("hex")]);
      if (bytes[0] === 0x88) socket.end(frame(0x88, payload));
    }
  });
});

server.listen(0, "127.0.0.1", async () => {
  for (const path of [...Object.keys(scripts), "/missing"]) {
    const socket = new WebSocket(`ws://127.0.0.1:${server.address().port}${path}`, ["chat", "other"]);
    socket.binaryType = "arraybuffer";
    socket.onopen = () => console.log("open", socket.protocol, socket.readyState);
    socket.onerror = () => console.log("error");
    socket.onmessage = ({ data }) => {
      console.log(typeof data === "string" ? data : new Uint8Array(data));
      socket.send(data);
      if (typeof data !== "string") socket.close(4000, "bye");
    };
    const { code, reason, wasClean } = await new Promise((resolve) => (socket.onclose = resolve));
    console.log(path, code, reason, wasClean, socket.readyState);
  }
  console.log(heard);
  server.close();
});
