// The callbacks and events of a handshake: ALPN, pre-shared keys, OCSP, key logs, stored sessions and renegotiation.
"use strict";

const https = require("https");
const tls = require("tls");
const { constants } = require("crypto");
const { once } = require("events");
const issue = require("./certificates.js");

const authority = issue("authority");
const { key, cert } = issue("127.0.0.1", authority);
const trust = { host: "127.0.0.1", ca: authority.cert };
const ignore = () => {};

async function serve(options, use) {
  const server = tls.createServer(options, (socket) => socket.on("error", ignore).pipe(socket));
  await once(server.listen(0, "127.0.0.1"), "listening");
  await use(server, (more) => tls.connect({ ...trust, port: server.address().port, ...more }));
  server.close();
}

/** What `look` sees once the socket is secure and has had an echo, or its error's code. */
async function visit(socket, look) {
  try {
    await once(socket, "secureConnect");
    socket.write("x");
    await once(socket, "data");
    return await look(socket);
  } catch (error) {
    return error.code.replace(/SSL\/TLS|SSLV3/, "TLS");
  } finally {
    socket.destroy();
  }
}

async function main() {
  const ALPNCallback = ({ protocols }) => protocols.find((name) => name.startsWith("b"));
  await serve({ key, cert, ALPNCallback }, async (server, connect) => {
    for (const ALPNProtocols of [["a", "b2"], ["a"]]) console.log("ALPN:", await visit(connect({ ALPNProtocols }), (socket) => socket.alpnProtocol));
  });

  function hangUp() {
    this.destroy();
  }
  await serve({ key, cert, ALPNCallback: hangUp }, async (server, connect) => {
    console.log("destroyed in a callback:", await visit(connect({ ALPNProtocols: ["a"] }), ignore) !== undefined);
  });

  const psk = Buffer.alloc(32, 1);
  const ciphers = "PSK+HIGH:TLS_AES_128_GCM_SHA256";
  await serve({ ciphers, pskCallback: (socket, name) => (name === "known" ? psk : null) }, async (server, connect) => {
    for (const maxVersion of ["TLSv1.2", "TLSv1.3"]) {
      for (const identity of ["known", "stranger"]) {
        const socket = connect({ ciphers, maxVersion, checkServerIdentity: ignore, pskCallback: () => ({ identity, psk }) });
        console.log("shared key:", maxVersion, identity, await visit(socket, () => socket.authorized));
      }
    }
  });

  // Offering a key is no reason to trust a server that does not use it.
  await serve(issue("127.0.0.1", issue("stranger")), async (server, connect) => {
    console.log("unused key:", await visit(connect({ pskCallback: () => ({ identity: "known", psk }) }), () => "trusted"));
  });

  await serve({ key, cert, ca: authority.cert }, async (server, connect) => {
    server.on("OCSPRequest", (own, issuer, done) => setImmediate(done, null, Buffer.from([0x30, 3, 0x0a, 1, issuer ? 3 : 2])));
    const labels = [];
    const socket = connect({ requestOCSP: true }).on("keylog", (line) => labels.push(`${line}`.split(" ")[0]));
    socket.on("OCSPResponse", (response) => console.log("OCSP:", response));
    console.log(await visit(socket, () => labels.sort()));
  });

  await serve({ key, cert, maxVersion: "TLSv1.2", ecdhCurve: "X25519:prime256v1", secureOptions: constants.SSL_OP_NO_TICKET }, async (server, connect) => {
    const store = new Map();
    server.on("newSession", (id, session, done) => setImmediate(() => done(void store.set(id.toString("hex"), session))));
    server.on("resumeSession", (id, done) => setImmediate(done, null, store.get(id.toString("hex"))));
    const session = await visit(connect(), (socket) => socket.getSession());
    console.log("stored:", store.size, await visit(connect({ session }), (socket) => [socket.isSessionReused(), socket.authorized]));

    const renew = async (socket) => {
      await new Promise((resolve) => socket.renegotiate({}, resolve));
      socket.write("again");
      return `${await once(socket, "data")}`;
    };
    console.log("renegotiated:", await visit(connect(), renew), await visit(connect(), (socket) => socket.getEphemeralKeyInfo()));
  });

  const server = https.createServer({ key, cert }, (request, response) => response.end());
  await once(server.listen(0, "127.0.0.1"), "listening");
  for (const agent of [new https.Agent(), new https.Agent({ maxCachedSessions: 0 })]) {
    for (let i = 0; i < 2; i++) {
      const [response] = await once(https.get({ ...trust, port: server.address().port, agent }), "response");
      console.log("agent resumed:", response.socket.isSessionReused());
      await once(response.resume(), "end");
    }
  }
  server.close();
}

main();
