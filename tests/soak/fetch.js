// Usage: bide --expose-gc tests/soak/fetch.js [SECONDS]
// Runs fetch and node:https over TCP and TLS against servers in the same process, with reused and new connections,
// compression, uploads, aborts, unread bodies and failed handshakes. Every response must be correct, and the process
// must end with the descriptors that it started with and no more memory than it had halfway.
"use strict";

const assert = require("node:assert");
const { once } = require("node:events");
const fs = require("node:fs");
const http = require("node:http");
const https = require("node:https");
const { text } = require("node:stream/consumers");
const { setTimeout: sleep } = require("node:timers/promises");
const tls = require("node:tls");
const zlib = require("node:zlib");
const issueCertificate = require("../scripts/modules/tls/certificates.js");

const HOST = "127.0.0.1";
const MAX_HEAP_GROWTH = 1e6;
/** The resident size is a high-water mark, which varies with how many requests happen to overlap. */
const MAX_RESIDENT_GROWTH = 24e6;
/** Longer than the pool's idle timeout and the interval at which that is checked. */
const DRAIN_TIMEOUT = 8000;
const content = require("node:crypto").randomBytes(50_000).toString("hex");
const compressed = zlib.gzipSync(content);

function respond(request, response) {
  const routes = {
    "/small": () => response.end("small"),
    "/close": () => response.setHeader("Connection", "close").end("small"),
    "/gzip": () => response.setHeader("Content-Encoding", "gzip").end(compressed),
    "/echo": () => request.on("error", () => {}).pipe(response),
    "/redirect": () => response.writeHead(302, { Location: "/small" }).end(),
    "/unfinished": () => response.write(content),
    "/reset": () => response.write("part", () => response.destroy()),
  };
  routes[request.url]();
}

const fetchText = async (url, init) => (await fetch(url, init)).text();
const sharedSignal = new AbortController().signal;
const scenarios = [
  async (origin) => assert.strictEqual(await fetchText(`${origin}/small`, { signal: sharedSignal }), "small"),
  async (origin) => assert.strictEqual(await fetchText(`${origin}/close`), "small"),
  async (origin) => assert.strictEqual(await fetchText(`${origin}/redirect`), "small"),
  async (origin) => assert.strictEqual(await fetchText(`${origin}/gzip`), content),
  async (origin) => {
    const init = { method: "POST", body: new Blob([content]).stream(), duplex: "half" };
    assert.strictEqual(await fetchText(`${origin}/echo`, init), content);
  },
  (origin) => assert.rejects(fetchText(`${origin}/unfinished`, { signal: AbortSignal.timeout(5) })),
  (origin) => assert.rejects(fetchText(`${origin}/reset`)),
  async (origin) => (await fetch(`${origin}/unfinished`)).body.cancel(),
  async (origin) => assert.strictEqual((await fetch(`${origin}/unfinished`)).status, 200),
];

async function listen(server, scheme) {
  await once(server.listen(0, HOST), "listening");
  return `${scheme}://${HOST}:${server.address().port}`;
}

const countDescriptors = () => fs.readdirSync("/proc/self/fd").length;

async function main(seconds) {
  const authority = issueCertificate("authority");
  tls.setDefaultCACertificates([authority.cert]);
  const plainOrigin = await listen(http.createServer(respond), "http");
  const secureOrigin = await listen(https.createServer(issueCertificate(HOST, authority), respond), "https");
  const misnamedOrigin = await listen(https.createServer(issueCertificate("other.test", authority), respond), "https");
  const actions = [
    ...[plainOrigin, secureOrigin].flatMap((origin) => scenarios.map((scenario) => () => scenario(origin))),
    () => assert.rejects(fetch(misnamedOrigin), (error) => error.cause.code === "ERR_TLS_CERT_ALTNAME_INVALID"),
    async () => {
      const [response] = await once(https.get(`${secureOrigin}/small`, { agent: false }), "response");
      assert.strictEqual(await text(response), "small");
    },
  ];

  let requestCount = 0;
  async function runPhase() {
    const deadline = Date.now() + seconds * 500;
    await Promise.all(
      actions.map(async (action) => {
        for (; Date.now() < deadline; requestCount++) (await action(), await sleep(10));
      }),
    );
    const peakDescriptorCount = countDescriptors();
    for (
      const end = Date.now() + DRAIN_TIMEOUT;
      Date.now() < end && countDescriptors() > firstDescriptorCount + 1;
      await sleep(200)
    )
      gc();
    const { rss, heapUsed } = process.memoryUsage();
    return { rss, heapUsed, peakDescriptorCount, descriptorCount: countDescriptors() };
  }

  const firstDescriptorCount = countDescriptors();
  const middle = await runPhase();
  const last = await runPhase();
  console.log({ requestCount, firstDescriptorCount, middle, last });
  assert(last.descriptorCount <= firstDescriptorCount + 1, "descriptors leaked");
  assert(last.heapUsed < middle.heapUsed + MAX_HEAP_GROWTH, "the heap grew");
  assert(last.rss < middle.rss + MAX_RESIDENT_GROWTH, "resident memory grew");
  process.exit();
}

main(Number(process.argv[2] ?? 600));
