// tls, https, fetch and WebSocket accept a trusted certificate, and refuse an untrusted, expired or wrong-host one.
// modes: default gc-stress
"use strict";

const fs = require("fs");
const https = require("https");
const tls = require("tls");
const { once } = require("events");
const { text } = require("stream/consumers");

const host = "127.0.0.1";
const outcome = (promise) => promise.catch((error) => (error.cause ?? error).code);

async function byTls(port) {
  const socket = tls.connect({ host, port });
  socket.write("GET / HTTP/1.0\r\n\r\n");
  return (await text(socket)).split("\r\n").at(-1);
}
const byHttps = async (port) => text((await once(https.get({ host, port, agent: false }), "response"))[0]);
const byFetch = async (port) => (await fetch(`https://${host}:${port}/`)).text();

function byWebSocket(port) {
  const socket = new WebSocket(`wss://${host}:${port}/`);
  return new Promise((resolve) => {
    socket.onmessage = ({ data }) => resolve(data);
    socket.onerror = () => resolve("refused");
  });
}

function greetAndClose(request, socket) {
  const key = `${request.headers["sec-websocket-key"]}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`;
  const accept = require("crypto").hash("sha1", key, "base64");
  const head = `HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: ${accept}\r\n\r\n`;
  socket.on("error", () => {}).resume();
  socket.end(`${head}\x81\x02hi\x88\x00`, "latin1");
}

async function client(ports) {
  for (const [name, port] of Object.entries(ports)) {
    console.log(name, await outcome(byTls(port)), await outcome(byHttps(port)), await outcome(byFetch(port)));
    console.log("  wss:", await byWebSocket(port));
  }
}

async function main() {
  const issue = require("./certificates.js");
  const authority = issue("authority");
  const identities = {
    trusted: issue(host, authority),
    untrusted: issue(host, issue("stranger")),
    expired: issue(host, authority, -1),
    elsewhere: issue("other.invalid", authority),
  };
  const ports = {};
  const requests = {};
  for (const [name, { key, cert }] of Object.entries(identities)) {
    requests[name] = 0;
    const server = https.createServer({ key, cert }, (request, response) => response.end(`hello${"!".repeat(++requests[name])}`));
    server.on("upgrade", greetAndClose);
    await once(server.listen(0, host).unref(), "listening");
    ports[name] = server.address().port;
  }
  const folder = fs.mkdtempSync(`${require("os").tmpdir()}/bide-tls-`);
  fs.writeFileSync(`${folder}/authority.pem`, authority.cert);
  const env = { ...process.env, NODE_EXTRA_CA_CERTS: `${folder}/authority.pem` };
  const args = [...process.execArgv, __filename, JSON.stringify(ports)];
  await once(require("child_process").spawn(process.execPath, args, { env, stdio: "inherit" }), "exit");
  fs.rmSync(folder, { recursive: true });
  console.log("requests that got through:", requests);
  await client({ "without the extra root": ports.trusted });
}

if (process.argv[2]) client(JSON.parse(process.argv[2]));
else main();
