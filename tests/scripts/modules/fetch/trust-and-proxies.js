// fetch has the TLS defaults of node:tls, and shares its proxy settings with node:http and node:https.
// modes: default
"use strict";

const http = require("node:http");
const https = require("node:https");
const net = require("node:net");
const tls = require("node:tls");
const { once } = require("node:events");
const { text } = require("node:stream/consumers");
const issueCertificate = require("../tls/certificates.js");

const host = "127.0.0.1";
const listen = async (server) => (await once(server.listen(0, host), "listening"), server.address().port);
const respondWith = (name) => (request, response) => response.setHeader("Connection", "close").end(name);
const getByFetch = (url) => fetch(url).then((response) => response.text(), () => "rejected");
const getByClient = (url, options) =>
  once((url.startsWith("https") ? https : http).get(url, options), "response").then(([response]) => text(response), (error) => error.code);

async function main() {
  const authority = issueCertificate("authority");
  const identity = issueCertificate(host, authority);
  const startSecureServer = async () => `https://${host}:${await listen(https.createServer({ ...identity, maxVersion: "TLSv1.2" }, respondWith("secure")))}/`;
  const secureUrl = await startSecureServer();
  console.log("untrusted:", await getByFetch(secureUrl));
  tls.setDefaultCACertificates([authority.cert]);
  console.log("trusted:", await getByFetch(secureUrl));
  tls.DEFAULT_MIN_VERSION = "TLSv1.3";
  console.log("below the minimum version:", await getByFetch(await startSecureServer()));
  tls.DEFAULT_MIN_VERSION = "TLSv1.2";

  const plainPort = await listen(http.createServer(respondWith("origin")));
  const plainUrl = `http://${host}:${plainPort}/path`;
  const proxy = http.createServer((request, response) =>
    respondWith(`proxy ${request.url === plainUrl} ${request.headers["proxy-authorization"]}`)(request, response),
  );
  let tunnelCount = 0;
  proxy.on("connect", (request, socket) => {
    if (!request.headers["proxy-authorization"]) return socket.end("HTTP/1.1 407 Denied\r\n\r\n");
    tunnelCount++;
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.on("error", () => {}).pipe(net.connect(+request.url.split(":")[1], host)).on("error", () => {}).pipe(socket);
  });
  const proxyPort = await listen(proxy);
  const proxyUrl = `http://user:p%40ss@${host}:${proxyPort}`;

  for (const NO_PROXY of ["", "*", host, `${host}:1`, `a.test, ${host}:${plainPort}`, "127.0.0.0-127.0.0.9"])
    console.log(await getByClient(plainUrl, { agent: new http.Agent({ proxyEnv: { HTTP_PROXY: proxyUrl, NO_PROXY } }) }));
  console.log(await getByClient(secureUrl, { agent: new https.Agent({ proxyEnv: { HTTPS_PROXY: `http://${host}:${proxyPort}` } }) }));

  const restoreSettings = http.setGlobalProxyFromEnv({ http_proxy: proxyUrl, https_proxy: proxyUrl });
  console.log(await getByFetch(secureUrl), await getByClient(secureUrl), tunnelCount);
  console.log(await getByFetch(plainUrl), "|", await getByClient(plainUrl));
  restoreSettings();
  console.log(await getByFetch(plainUrl), await getByClient(plainUrl));
  process.exit();
}
main();
