// Large bodies through fetch, from a server in the same process: streamed, buffered and uploaded.
const http = require("node:http");

const CHUNK_COUNT = 512;
const chunk = Buffer.alloc(1 << 16, "body");
const server = http.createServer((request, response) => {
  if (request.method === "POST") {
    let byteCount = 0;
    request.on("data", (data) => (byteCount += data.length)).on("end", () => response.end(`${byteCount}`));
    return;
  }
  let remainingCount = CHUNK_COUNT;
  function writeChunks() {
    while (remainingCount-- > 0) if (!response.write(chunk)) return;
    response.end();
  }
  response.on("drain", writeChunks);
  writeChunks();
});
server.listen(0, "127.0.0.1", async () => {
  const url = `http://127.0.0.1:${server.address().port}/`;
  let byteCount = 0;
  for (let round = 0; round < 4; round++) {
    for await (const data of (await fetch(url)).body) byteCount += data.length;
    const body = await (await fetch(url)).arrayBuffer();
    byteCount += Number(await (await fetch(url, { method: "POST", body })).text());
  }
  console.log(byteCount);
  server.close();
  server.closeAllConnections();
});
