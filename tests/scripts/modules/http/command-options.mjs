// options: --max-http-header-size=1000 --insecure-http-parser --no-warnings
// modes: default
// The command's HTTP options set defaults, which a server's own options override.
import { spawn } from "node:child_process";
import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import { text } from "node:stream/consumers";

const host = "127.0.0.1";

async function startServer(options) {
  const server = http.createServer(options, (request, response) => response.end(request.url));
  await once(server.listen(0, host), "listening");
  return server;
}

async function getStatusLine(options, field) {
  const server = await startServer(options);
  const socket = net.connect(server.address().port, host);
  socket.write(`GET / HTTP/1.1\r\nHost: a\r\nConnection: close\r\n${field}\r\n\r\n`);
  const response = await text(socket);
  server.close();
  return response.split("\r\n")[0];
}

console.log(http.maxHeaderSize);
console.log(await getStatusLine({}, `Long: ${"x".repeat(1500)}`));
console.log(await getStatusLine({ maxHeaderSize: 2000 }, `Long: ${"x".repeat(1500)}`));
console.log(await getStatusLine({}, "Control: a\x01b"));
console.log(await getStatusLine({ insecureHTTPParser: false }, "Control: a\x01b"));

// A proxy receives an absolute URL. Both servers are this test's own.
const [origin, proxy] = [await startServer({}), await startServer({})];
const source = `require("http").get("http://${host}:${origin.address().port}/", (response) => response.pipe(process.stdout))`;
for (const options of [[], ["--use-env-proxy"]]) {
  const env = { http_proxy: `http://${host}:${proxy.address().port}` };
  const child = spawn(process.execPath, [...options, "-e", source], { env });
  console.log(options, "proxied:", (await text(child.stdout)).startsWith("http:"));
}
origin.close();
proxy.close();
