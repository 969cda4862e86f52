// Chunks of text split into lines, parsed and merged by async generators.
async function* chunks(source, count) {
  for (let i = 0; i < count; i++) yield `${source} GET /a ${i % 500}\n${source} PUT /b ${i % 300}\n${source} GET /`;
}
async function* lines(input) {
  let rest = "";
  for await (const chunk of input) {
    const parts = (rest + chunk).split("\n");
    rest = `${parts.pop()}c 7\n`;
    yield* parts;
  }
}
async function* entries(input) {
  for await (const line of input) {
    const [source, method, , time] = line.split(" ");
    yield { source, method, time: Number(time) };
  }
}
async function* interleave(...inputs) {
  while (inputs.length > 0) {
    const input = inputs.shift();
    const { done, value } = await input.next();
    if (done) continue;
    yield value;
    inputs.push(input);
  }
}
async function main() {
  const totals = {};
  for await (const { method, time } of interleave(...["eu", "us", "ap"].map((name) => entries(lines(chunks(name, 60000)))))) {
    totals[method] = (totals[method] ?? 0) + time;
  }
  console.log(JSON.stringify(totals));
}
main();
