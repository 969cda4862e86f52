// fetch rejects a response whose framing is ambiguous or malformed, and surplus bytes never become the next response.
import { getOutcome, listenRaw } from "./servers.mjs";

const OK = "HTTP/1.1 200 OK\r\n";
const CHUNKED = `${OK}Transfer-Encoding: chunked\r\n\r\n`;
const responses = {
  "valid": `${OK}Content-Length: 3\r\n\r\nabc`,
  "until the end of input": `${OK}\r\nabc`,
  "after 103": `HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n${OK}Content-Length: 3\r\n\r\nabc`,
  "extensions and trailers": `${CHUNKED}3;a="b";c=d\r\nabc\r\n0\r\nT: 1\r\n\r\n`,
  "two lengths": `${OK}Content-Length: 5\r\nContent-Length: 3\r\n\r\nabcde`,
  "length with chunked": `${OK}Content-Length: 3\r\nTransfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n0\r\n\r\n`,
  "length with a suffix": `${OK}Content-Length: 3x\r\n\r\nabc`,
  "length with a sign": `${OK}Content-Length: +3\r\n\r\nabc`,
  "chunk longer than its size": `${CHUNKED}3\r\nabcde\r\n0\r\n\r\n`,
  "no last chunk": `${CHUNKED}3\r\nabc\r\n`,
  "short body": `${OK}Content-Length: 5\r\n\r\nabc`,
  "bare line feed": `${OK}Content-Length: 3\n\r\nabc`,
  "two-digit status": "HTTP/1.1 20 OK\r\n\r\n",
  "unrequested upgrade": "HTTP/1.1 101 Switching\r\nConnection: upgrade\r\nUpgrade: x\r\n\r\n",
  "large head": `${OK}X: ${"x".repeat(17000)}\r\n\r\n`,
  "no response": "",
};
for (const [label, text] of Object.entries(responses)) {
  const origin = await listenRaw((socket) => socket.end(text));
  console.log(`${label}:`, await fetch(origin).then((response) => response.text()).catch((error) => error.name));
}

for (const surplus of ["HTTP/1.1 302 Found\r\nX-Prefix: ", `${OK}Content-Length: 5\r\n\r\nstale`]) {
  const origin = await listenRaw((socket, text) => socket.write(`${OK}Content-Length: 2\r\n\r\nok${text.includes("/first") ? surplus : ""}`));
  await getOutcome(fetch(`${origin}/first`));
  console.log("after surplus bytes:", await getOutcome(fetch(`${origin}/second`)));
}
