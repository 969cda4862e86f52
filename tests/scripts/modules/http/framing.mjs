// The server rejects the framing that Node rejects and accepts what it accepts, however the input is split.
import http from "node:http";
import { Duplex } from "node:stream";
import { setImmediate } from "node:timers/promises";

const POST = "POST / HTTP/1.1\r\nHost: a\r\n";
const CHUNKED = `${POST}Transfer-Encoding: chunked\r\n\r\n`;
const CHUNKS = "3\r\nabc\r\n0\r\n\r\n";
const requests = [
  "QUERY /a HTTP/1.1\r\nHost: a\r\n\r\n",
  "QUERX /a HTTP/1.1\r\nHost: a\r\n\r\n",
  "GET / HTTP/1.1\nHost: a\r\n\r\n",
  "GET / HTTP/1.1\r\nHost: a\n\r\n",
  "GET / HTTP/1.1\r\nHost: a\rX: b\r\n\r\n",
  "GET / HTTP/1.1\r\nHost: a\r\nX:\n\r\n",
  "GET / HTTP/1.1\r\nHost: a\r\n\n",
  "GET / HTTP/1.1\r\n Host: a\r\n\r\n",
  `${POST}:Content-Length: 3\r\n\r\nabc`,
  `${POST}X: a\r\n b\r\n\r\n`,
  `${POST}X: a\tb\t\r\nContent-Length: 3\t\r\n\r\nabc`,
  `${POST}X: a\x01b\r\n\r\n`,
  `${POST}X: a\0b\r\n\r\n`,
  `${POST}Transfer-Encoding:\tchunked\t\r\n\r\n${CHUNKS}`,
  `${POST}Transfer-Encoding: gzip,\r\n chunked\r\n\r\n${CHUNKS}`,
  `${POST}Transfer-Encoding:\r\nContent-Length: 3\r\n\r\nabc`,
  `${POST}Content-Length: 3\r\nTransfer-Encoding: chunked\r\n\r\n${CHUNKS}`,
  `${POST}Transfer-Encoding: chunked\r\nContent-Length: 3\r\n\r\n${CHUNKS}`,
  `${CHUNKED}3;a=b;c="d;\\""\r\nabc\r\n0\r\nT: 1\r\n\r\n`,
  `${CHUNKED}3;\r\nabc\r\n0\r\n\r\n`,
  `${CHUNKED}3;a\nabc\r\n0\r\n\r\n`,
  `${CHUNKED}3;a="\r\nabc\r\n0\r\n\r\n`,
  `${CHUNKED}3 \r\nabc\r\n0\r\n\r\n`,
  `${CHUNKED}3\r\nabc\n0\r\n\r\n`,
  `${CHUNKED}3\r\nabc\r\n0\r\nContent-Length: 3\r\n\r\n`,
  `${POST}Connection: upgrade\r\nUpgrade: x\r\n\r\nGET /smuggled HTTP/1.1\r\nHost: a\r\n\r\n`,
];

async function getOutcome(options, chunks) {
  const events = [];
  const server = http.createServer(options, (request) => {
    let body = "";
    request.on("data", (chunk) => (body += chunk)).on("error", () => {});
    request.on("end", () => events.push(JSON.stringify([request.method, request.url, request.headers.x, body])));
  });
  const socket = new Duplex({ read() {}, write: (chunk, encoding, callback) => callback() });
  server.on("clientError", () => socket.destroyed || (events.push("rejected"), socket.destroy()));
  server.emit("connection", socket);
  for (const chunk of chunks) socket.push(Buffer.from(chunk, "latin1"));
  await setImmediate();
  return events.join(" ");
}

for (const text of requests) {
  const outcome = await getOutcome({}, [text]);
  console.log(JSON.stringify(text.replace(POST, "")), outcome);
  if (!text.includes("Upgrade") && outcome !== (await getOutcome({}, text))) console.log("  differs byte by byte");
}
for (const httpValidation of ["relaxed", "insecure"]) {
  for (const line of ["X: a\x01b\r\n", "X: a\n", "X: a\r\n b\r\n"])
    console.log(httpValidation, JSON.stringify(line), await getOutcome({ httpValidation }, [`${POST}${line}\r\n`]));
}
console.log(await getOutcome({}, [`${CHUNKED}3;${"a".repeat(17000)}\r\nabc\r\n0\r\n\r\n`]));
for (const headerCount of [999, 1000]) console.log(headerCount, await getOutcome({}, [`${POST}${"a: b\r\n".repeat(headerCount)}\r\n`]));
for (const size of [91, 92, 93]) console.log(size, await getOutcome({ maxHeaderSize: 100 }, [`${POST}A: ${"b".repeat(size)}\r\n\r\n`]));
