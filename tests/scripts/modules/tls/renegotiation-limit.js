// A server lets a TLS 1.2 client renegotiate three times, or never once it has disabled that.
"use strict";

const tls = require("tls");
const { once } = require("events");
const issue = require("./certificates.js");

const authority = issue("authority");
const { key, cert } = issue("127.0.0.1", authority);

/** Renegotiates up to ten times, and prints how many worked and why the server stopped them. */
async function insist(label, prepare) {
  let reason = "no error";
  const server = tls.createServer({ key, cert, maxVersion: "TLSv1.2" }, (socket) => {
    prepare(socket);
    socket.on("error", (error) => {
      reason = error.code;
      socket.destroy();
    });
    socket.pipe(socket);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const client = tls.connect({ host: "127.0.0.1", port: server.address().port, ca: authority.cert });
  await once(client, "secureConnect");
  const closed = new Promise((resolve) => client.on("error", () => {}).on("close", () => resolve(false)));
  const echo = (resolve) => client.once("data", () => resolve(true)).write("x");
  const renew = () => new Promise((resolve) => client.renegotiate({}, () => echo(resolve)));
  await new Promise(echo);
  let count = 0;
  while (count < 10 && (await Promise.race([closed, renew()]))) count++;
  console.log(label, count, reason);
  client.destroy();
  server.close();
}

async function main() {
  console.log(tls.CLIENT_RENEG_LIMIT, tls.CLIENT_RENEG_WINDOW);
  await insist("default:", () => {});
  await insist("disabled:", (socket) => socket.disableRenegotiation());
  tls.CLIENT_RENEG_WINDOW = 0;
  await insist("each in a new window:", () => {});
}

main();
