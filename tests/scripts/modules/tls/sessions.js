// Server names, ALPN, client certificates, and a large exchange in both directions.
"use strict";

const tls = require("tls");
const { once } = require("events");
const { buffer } = require("stream/consumers");
const issue = require("./certificates.js");

const authority = issue("authority");
const identity = (host) => (({ key, cert }) => ({ key, cert, ca: authority.cert }))(issue(host, authority));

async function main() {
  const server = tls.createServer({ ...identity("usual.invalid"), requestCert: true, ALPNProtocols: ["b", "a"] }, (socket) => {
    console.log("server:", socket.authorized, socket.servername, socket.getPeerCertificate().subject.CN);
    socket.pipe(socket);
  });
  server.addContext("*.named.invalid", identity("*.named.invalid"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const place = { host: "127.0.0.1", port: server.address().port, servername: "a.named.invalid", ca: authority.cert };

  const socket = tls.connect({ ...place, ...identity("client"), ALPNProtocols: ["a", "b"] });
  await once(socket, "secureConnect");
  const facts = [socket.authorized, socket.alpnProtocol, socket.getProtocol(), socket.getPeerCertificate().subjectaltname];
  socket.end(Buffer.alloc(1 << 20, 7));
  console.log("client:", (await buffer(socket)).length, ...facts);

  console.log(typeof new tls.TLSSocket(new (require("stream").PassThrough)())._handle._parentWrap.constructor);
  tls.connect(place).on("error", () => {}).resume();
  console.log("without a certificate:", (await once(server, "tlsClientError"))[0].code);
  server.close();
}

main();
