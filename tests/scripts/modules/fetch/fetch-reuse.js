// Small replies arrive whole, over connections that the server may close while they are idle.
const http = require("node:http");
const { setTimeout: sleep } = require("node:timers/promises");

let connections = 0;
const server = http.createServer((request, response) => {
  response.setHeader("X-List", ["a", "b"]);
  response.end(`\uFEFF${request.headers["x-mark"] ?? "unmarked"}`);
});
server.on("connection", () => connections++);
server.listen(0, "127.0.0.1", async () => {
  const url = `http://127.0.0.1:${server.address().port}/`;
  const first = await fetch(`${url}#part`, { headers: { "x-mark": "first" } });
  console.log(first.url === url, first.headers.get("x-list"), await first.clone().text(), (await first.bytes()).length);
  await sleep(5);
  console.log(await (await fetch(url)).text(), connections);
  await sleep(5);
  server.closeIdleConnections();
  await sleep(20);
  const controller = new AbortController();
  const late = await fetch(url, { signal: controller.signal });
  controller.abort();
  console.log(await late.text().catch((error) => error.name), connections);
  server.close();
});
