// A server ends a connection whose second ClientHello has another server name than its first.
import { once } from "node:events";
import { Duplex } from "node:stream";
import tls from "node:tls";
import issue from "./certificates.js";

const { key, cert } = issue("localhost");
// The client's first key share is for another group, so the server requests a second ClientHello.
const server = tls.createServer({ key, cert, ecdhCurve: "P-384" });
let helloCount = 0;
const createEndpoint = (getPeer, transform) =>
  new Duplex({ read() {}, write: (chunk, encoding, callback) => callback(void setImmediate(() => getPeer().push(transform(chunk)))) });
function renameSecondHello(chunk) {
  const index = chunk.indexOf("a.test");
  if (index >= 0 && ++helloCount === 2) chunk.write("b", index);
  return chunk;
}
const clientSide = createEndpoint(() => serverSide, renameSecondHello);
const serverSide = createEndpoint(() => clientSide, (chunk) => chunk);
server.emit("connection", serverSide);
const client = tls.connect({ socket: clientSide, servername: "a.test", ecdhCurve: "X25519:P-384" }).on("error", () => {});
console.log((await once(server, "tlsClientError"))[0].code, helloCount);
client.destroy();
