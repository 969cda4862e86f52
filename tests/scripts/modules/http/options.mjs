// The options of servers, requests and agents take effect, and invalid header text is never sent.
import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import { text } from "node:stream/consumers";
import { listen, listenRaw } from "../fetch/servers.mjs";

const GET = "GET / HTTP/1.1\r\nHost: a\r\n\r\n";
const getErrorCode = (action) => {
  try {
    return action(), "no error";
  } catch (error) {
    return error.code;
  }
};

async function printExchange(options, listener, input = GET, properties = {}) {
  const server = http.createServer(options, (request, response) => listener(request, Object.assign(response, { sendDate: false })));
  await listen(Object.assign(server, properties));
  const output = await text(net.connect(server.address().port, "127.0.0.1").end(input));
  console.log(JSON.stringify(output.replace(/Date: .*\r\n/g, "")));
}

await printExchange({ rejectNonStandardBodyWrites: true }, (request, response) => {
  response.writeHead(204);
  console.log(getErrorCode(() => response.write("a")));
  response.end();
});
await printExchange({ uniqueHeaders: ["X-A"] }, (request, response) => response.setHeader("x-a", [1, 2]).setHeader("x-b", [1, 2]).end());
await printExchange({ optimizeEmptyRequests: true }, (request, response) => response.end(`${request.readableEnded}`));
await printExchange({ highWaterMark: 1234 }, (request, response) => response.end(`${request.readableHighWaterMark} ${response.writableHighWaterMark}`));
await printExchange({ httpValidation: "relaxed" }, (request, response) => {
  console.log(getErrorCode(() => response.setHeader("x-a", "a\nb")));
  response.setHeader("x-a", "a\x01").end();
});
await printExchange({}, (request, response) => response.end(), GET.repeat(3), { maxRequestsPerSocket: 2, httpAllowHalfOpen: true });
await printExchange({}, (request, response) => {
  response.writeInformation(110, { "X-Progress": "50%" });
  response.writeEarlyHints({ link: ["</a>; rel=preload", "</b>"], x: "y" });
  console.log(
    getErrorCode(() => response.writeInformation(101)),
    getErrorCode(() => response.writeEarlyHints({ link: "</a>\r\nX: y" })),
    getErrorCode(() => request.socket.setEncoding("utf8")),
  );
  for (let index = 0; index < 100; index++) response.setHeader(`h${index}`, index);
  for (let index = 1; index < 99; index++) response.removeHeader(`H${index}`);
  response.setHeader("h5", "again").appendHeader("h99", "more");
  console.log({ ...response.getHeaders() });
  response.end();
  console.log(getErrorCode(() => response.writeContinue()));
});

const server = http.createServer();
const abandoned = http.get(await listen(server)).on("error", () => {});
const [{ signal }] = await once(server, "request");
console.log("aborted:", signal.aborted, (abandoned.destroy(), await once(signal, "abort"), signal.aborted));

const origin = await listenRaw((socket, request) => {
  console.log(JSON.stringify(request.replace(/Host: .*\r\n/, "")));
  socket.end("HTTP/1.1 200 OK\r\nA: a\x01b\r\nB: 2\r\nContent-Length: 0\r\n\r\n");
});
for (const [options, maxHeadersCount] of [[{}], [{ insecureHTTPParser: true }, 1], [{ httpValidation: "relaxed", uniqueHeaders: ["x"], headers: { x: [1, 2] } }]]) {
  const request = Object.assign(http.get(origin, { agent: false, ...options }), { maxHeadersCount });
  console.log(await once(request, "response").then(([response]) => ({ ...response.headers }), (error) => error.code));
}
console.log(
  getErrorCode(() => http.createServer({ insecureHTTPParser: "yes" })),
  getErrorCode(() => http.createServer({ httpValidation: "other" })),
  getErrorCode(() => http.createServer({ httpValidation: "relaxed", insecureHTTPParser: true })),
  getErrorCode(() => new http.Agent({ proxyEnv: { HTTP_PROXY: "http://a\r\nb" } })),
  getErrorCode(() => (abandoned.path = "/a b")),
  new http.Agent({ agentKeepAliveTimeoutBuffer: 5 }).agentKeepAliveTimeoutBuffer,
);
console.log(http.isValidHeaderName("a b"), http.isValidHeaderValue("\x01"), http.isValidHeaderValue("\x01", { httpValidation: "relaxed" }));
const frame = Buffer.from("abcdef");
http.websocketMask(frame, Buffer.of(1, 2, 3, 4), frame, 1, 5);
http.websocketUnmask(frame.subarray(1), Buffer.of(1, 2, 3, 4));
console.log(`${frame}`, http.METHODS.includes("QUERY"));
process.exit();
