// Serves a few linked pages on loopback and crawls them, three requests at a time.
const http = require("node:http");
const { once } = require("node:events");
const { setTimeout: sleep } = require("node:timers/promises");

const site = { "/": ["/docs", "/blog"], "/docs": ["/docs/loops", "/"], "/blog": ["/docs"], "/docs/loops": [] };

async function* crawl(origin) {
  const seen = new Set(["/"]);
  for (const waiting = ["/"]; waiting.length > 0;) {
    const visit = async (page) => ({ page, links: await (await fetch(origin + page)).json() });
    for (const result of await Promise.all(waiting.splice(0, 3).map(visit))) {
      yield result;
      for (const link of result.links) if (!seen.has(link) && seen.add(link)) waiting.push(link);
    }
  }
}

async function main() {
  const server = http.createServer(async (request, response) => {
    await sleep(10);
    response.end(JSON.stringify(site[request.url]));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  for await (const { page, links } of crawl(`http://127.0.0.1:${server.address().port}`)) console.log(page, links);
  server.close();
}

main();
