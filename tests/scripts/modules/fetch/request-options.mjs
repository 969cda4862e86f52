// Each option of fetch changes the request, or is rejected.
import http from "node:http";
import { getOutcome, listen } from "./servers.mjs";

const server = http.createServer((request, response) => {
  const [, status, location] = request.url.split("/");
  if (+status) return response.writeHead(+status, location ? { location: decodeURIComponent(location) } : {}).end("status");
  const { host, connection, accept, "accept-language": language, "user-agent": agent, ...rest } = request.headers;
  response.end(`${request.method} ${request.url} ${JSON.stringify(Object.entries(rest).sort())}`);
});
const origin = await listen(server);
const otherOrigin = await listen(http.createServer((request, response) => server.emit("request", request, response)));
const referrer = "http://user@a.test/b?c#d";
for (const init of [
  {},
  { method: "PATCH" },
  { cache: "no-store" },
  { cache: "no-cache" },
  { cache: "only-if-cached" },
  { headers: { range: "bytes=1-", "if-match": "a" } },
  { referrer },
  { referrer, referrerPolicy: "unsafe-url", mode: "no-cors" },
  { referrer, referrerPolicy: "same-origin" },
  { mode: "no-cors", method: "PUT" },
  { headers: { "transfer-encoding": "chunked" } },
  { headers: { expect: "100-continue" } },
  { headers: { "content-length": "x" } },
  { headers: { a: "\x01" } },
  { priority: "urgent" },
  { window: {} },
  { integrity: "sha256-AAAA" },
  { dispatcher: {} },
])
  console.log(JSON.stringify(init), await getOutcome(fetch(`${origin}/path?`, init)));

const headers = { authorization: "a", cookie: "b", "content-length": "1" };
for (const path of ["/301/next", "/307/%2Fnext", `/303/${encodeURIComponent(otherOrigin)}`, "/302", "/302/ftp%3A%2F%2Fa", "/407", "/421"])
  console.log(path.slice(0, 9), await getOutcome(fetch(origin + path.replace("/next", "/%2Fnext"), { method: "POST", body: "x", headers })));
console.log(await getOutcome(fetch(`${origin}/302`, { redirect: "error" })), await fetch("http://127.0.0.1:1/").catch((error) => error.cause.message));

const blobUrl = URL.createObjectURL(new Blob(["content"], { type: "text/x" }));
for (const [url, init] of [[blobUrl], [blobUrl, { headers: { range: "bytes=1-3" } }], ["data:;charset=x,a%20b#c"], ["data:TEXT/html ; base64,aGk"], ["data:;base64,a*"], ["data:,"]]) {
  const describe = async (response) => [response.status, response.headers.get("content-type"), await response.text()];
  console.log(await fetch(url, init).then(describe, (error) => error.name));
}

const dispatcher = {
  async dispatch({ method, path, headers: sent, body }, handler) {
    const controller = { abort() {}, pause() {}, resume() {}, rawHeaders: ["x-a", "1", "x-a", "2"].map((text) => Buffer.from(text)) };
    handler.onRequestStart(controller, {});
    const content = Buffer.concat(await Array.fromAsync(body));
    handler.onResponseStart(controller, 201, { "x-a": ["1", "2"] }, "Created");
    handler.onResponseData(controller, Buffer.from(`${method} ${path} ${sent["content-length"]} ${content}`));
    handler.onResponseEnd(controller, {});
  },
};
const dispatched = await fetch(new Request(`${origin}/a?b`, { method: "PUT", body: "abc", dispatcher }));
console.log(dispatched.status, dispatched.headers.get("x-a"), await dispatched.text());
server.closeAllConnections();
process.exit();
