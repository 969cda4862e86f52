import http from "node:http";
import zlib from "node:zlib";
import { once } from "node:events";
import { buffer } from "node:stream/consumers";

async function answer(request, response) {
  const body = await buffer(request);
  const [, route, detail] = request.url.split("/");
  if (route === "redirect") return response.writeHead(+detail, { location: "/echo" }).end("moved");
  if (route === "loop") return response.writeHead(302, { location: "/loop" }).end();
  if (route === "gzip") return response.writeHead(200, { "content-encoding": "gzip", "set-cookie": ["a=1", "b=2"] }).end(zlib.gzipSync("packed"));
  if (route === "large") return response.end(Buffer.alloc(3 << 20, 1));
  if (route === "endless") return response.write("start");
  if (route === "cut") return response.writeHead(200, { "content-length": 99 }).write("part", () => setTimeout(() => response.destroy(), 20));
  if (route === "mirror") return response.writeHead(200, { "content-type": request.headers["content-type"] }).end(body);
  return response.end(JSON.stringify([request.method, request.headers["content-type"], request.headers["x-own"], `${body}`]));
}

const server = http.createServer(answer).listen(0, "127.0.0.1");
await once(server, "listening");
const at = (path, init) => fetch(`http://127.0.0.1:${server.address().port}${path}`, init);
const failure = (promise) => promise.then(() => "no failure", (error) => `${error.name}: ${error.message}`);

console.log(await (await at("/echo", { method: "put", body: "é", headers: { "X-Own": "" } })).json());
console.log(await (await at("/echo", { method: "POST", body: ReadableStream.from([Buffer.from("a"), Buffer.from("b")]), duplex: "half" })).json());
for (const status of [302, 307]) {
  const response = await at(`/redirect/${status}`, { method: "POST", body: new URLSearchParams({ a: "b c" }) });
  console.log(response.redirected, new URL(response.url).pathname, await response.json());
}
console.log((await at("/redirect/301", { redirect: "manual" })).status, await failure(at("/loop")));

const packed = await at("/gzip");
console.log(packed.statusText, packed.headers.getSetCookie(), await packed.clone().text(), await packed.text(), await failure(packed.text()));
console.log((await (await at("/large")).arrayBuffer()).byteLength, (await at("/large", { method: "HEAD" })).body);

const form = new FormData();
form.append('a"b', "line\nbreak");
form.append("file", new Blob(["content"], { type: "text/x" }), "name.txt");
const mirrored = await (await at("/mirror", { method: "POST", body: form })).formData();
console.log([...mirrored.keys()], JSON.stringify(mirrored.get('a"b')), mirrored.get("file").name, await mirrored.get("file").text());

const aborter = new AbortController();
const reader = (await at("/endless", { signal: aborter.signal })).body.getReader();
console.log(`${Buffer.from((await reader.read()).value)}`);
aborter.abort();
console.log(await failure(reader.read()), await failure((await at("/cut")).text()));
console.log(await at("/echo", { headers: { "x-own": "a\r\nInjected: yes" } }).catch((error) => error.name));
console.log(await (await fetch("data:text/plain;base64,aGk=")).text(), await failure(fetch("file:///")));

const closed = `http://127.0.0.1:${server.address().port}/`;
server.closeAllConnections();
await new Promise((resolve) => server.close(resolve));
console.log(await fetch(closed).catch((error) => error.cause.code));
