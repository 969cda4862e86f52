// A session is bound to its server name and its ticket keys, and the options of a connection take effect.
import { getDiffieHellman } from "node:crypto";
import { once } from "node:events";
import tls from "node:tls";
import issue from "./certificates.js";

const [firstAuthority, secondAuthority] = [issue("first-authority"), issue("second-authority")];
const { key, cert } = issue("localhost", firstAuthority);

async function connectClient(server, options) {
  const socket = tls.connect({ host: "127.0.0.1", port: server.address().port, rejectUnauthorized: false, key, cert, ...options });
  const result = { text: "" };
  socket.on("session", (session) => (result.session = session));
  socket.on("secureConnect", () => Object.assign(result, { isReused: socket.isSessionReused(), isAuthorized: socket.authorized }));
  socket.on("data", (chunk) => (result.text += chunk));
  await once(socket, "close").catch((error) => (result.text = error.code));
  return result;
}

for (const maxVersion of ["TLSv1.2", "TLSv1.3"]) {
  const options = { key, cert, requestCert: true, rejectUnauthorized: false, maxVersion };
  const server = tls.createServer(options, (socket) => socket.end(`authorized=${socket.authorized}`));
  server.addContext("first.test", { key, cert, ca: firstAuthority.cert });
  server.addContext("*.second.test", { key, cert, ca: secondAuthority.cert });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { session, text } = await connectClient(server, { servername: "FIRST.test" });
  console.log(maxVersion, text);
  for (const servername of ["FIRST.test", "api.second.test", undefined])
    console.log(servername, (await connectClient(server, { servername, session })).text);
  console.log("resumed:", (await connectClient(server, { servername: "FIRST.test", session })).isReused);
  server.setSecureContext(options);
  console.log("resumed with new keys:", (await connectClient(server, { servername: "FIRST.test", session })).isReused);
  server.close();
}

const intermediate = issue("intermediate", firstAuthority, 1, { altNames: null });
const server = tls.createServer(issue("localhost", intermediate), (socket) => socket.end("payload"));
await once(server.listen(0, "127.0.0.1"), "listening");
for (const allowPartialTrustChain of [false, true]) {
  const result = await connectClient(server, { servername: "localhost", ca: intermediate.cert, allowPartialTrustChain });
  console.log("partial chain:", result.isAuthorized);
}
const chunks = [];
const onread = { buffer: Buffer.alloc(4), callback: (size, buffer) => void chunks.push(buffer.toString("utf8", 0, size)) };
console.log("onread:", (await connectClient(server, { onread })).text, chunks);
server.close();

const { der } = issue;
const parameters = der(0x30, der(2, [0], getDiffieHellman("modp1").getPrime()), der(2, [2])).toString("base64");
try {
  tls.createSecureContext({ dhparam: `-----BEGIN DH PARAMETERS-----\n${parameters}\n-----END DH PARAMETERS-----\n` });
} catch (error) {
  console.log(error.message);
}
