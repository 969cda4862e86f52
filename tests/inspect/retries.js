// An hour of retries. Every clock agrees, a busy wait still ends, and no timer overtakes a read.
const fs = require("node:fs");

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const clocks = () => [Date.now(), performance.now(), Number(process.hrtime.bigint()) / 1e6, process.uptime() * 1000];

async function main() {
  const before = clocks();
  for (let attempt = 0; attempt < 60; attempt++) await sleep(60000);
  console.log(clocks().map((now, i) => Math.round((now - before[i]) / 60000)).join(" "));
  for (const end = Date.now() + 5; Date.now() < end; );
  const timeout = setTimeout(() => console.log("timed out"), 30000);
  await fs.promises.readFile(__filename);
  clearTimeout(timeout);
  console.log("done");
}
main();
