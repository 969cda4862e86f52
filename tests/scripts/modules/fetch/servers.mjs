// Loopback servers for the tests of fetch and node:http.
import { once } from "node:events";
import net from "node:net";

/** Starts `server`, which then does not keep the process alive. Returns its origin. */
export async function listen(server, scheme = "http") {
  await once(server.listen(0, "127.0.0.1"), "listening");
  server.unref();
  return `${scheme}://127.0.0.1:${server.address().port}`;
}

/** Starts a TCP server that calls `respond(socket, text)` for each read. Returns its origin. */
export const listenRaw = (respond) =>
  listen(net.createServer((socket) => socket.unref().on("error", () => {}).on("data", (chunk) => respond(socket, chunk.toString("latin1")))));

/** Resolves with the text of a fetch's response, or with the code of its failure. */
export const getOutcome = (promise) => promise.then((response) => response.text()).catch((error) => error.cause?.code ?? error.name);
