// UDP sockets: sending before they are bound, connecting, and the errors of each state.
"use strict";

const dgram = require("dgram");
const { once } = require("events");

function codeOf(action) {
  try {
    return action();
  } catch (error) {
    return error.code;
  }
}

async function main() {
  const server = dgram.createSocket("udp4", (bytes, peer) => server.send([">", bytes], peer.port, peer.address));
  await once(server.bind(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  const client = dgram.createSocket("udp4");
  const reply = async () => (await once(client, "message")).map((part) => (part.size ? [part.family, part.size] : `${part}`));

  client.send("whole", port, "127.0.0.1");
  console.log(await reply());
  client.send(Buffer.from("a part"), 2, 4, port, "127.0.0.1", (error, size) => console.log(error, size));
  console.log(await reply());
  console.log((await new Promise((resolve) => client.send(Buffer.alloc(70000), port, "127.0.0.1", resolve))).code);

  console.log(codeOf(() => client.remoteAddress()));
  client.connect(port, "127.0.0.1");
  await once(client, "connect");
  client.send("");
  console.log(await reply(), client.remoteAddress().port === port);
  console.log(codeOf(() => client.send("x", 0, 1, port)), codeOf(() => client.bind()), client.setTTL(9), codeOf(() => client.setTTL(0)));

  const rival = dgram.createSocket("udp4").bind(port, "127.0.0.1");
  console.log((await once(rival, "error"))[0].code);
  for (const socket of [rival, client, server]) await once(socket.close(), "close");
  console.log(codeOf(() => client.close()), codeOf(() => dgram.createSocket("tcp")));
}

main();
