// Usage: bide bench/run.js [GROUP | FOLDER | FILE]...
// Measures bide beside the peers on PATH. Runs are interleaved, every output is checked, and the best run counts.
//   ROUNDS=N      how many runs each gets (default 3)
//   PACKAGES=DIR  also the programs in DIR/pure and DIR/node, whose packages are installed
//   OCTANE=DIR    also a checkout of Octane 2
//   CHART=FILE    draw the ratios as an SVG chart
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { spawnSync } = require("node:child_process");
const measures = require("./measures.js");

const rounds = Number(process.env.ROUNDS ?? 3);
const bide = { name: "bide", command: [process.execPath] };
const versionOf = ({ command }) =>
  spawnSync(command[0], [command[0] === "qjs" ? "-h" : "--version"], { encoding: "utf8" }).stdout?.split("\n")[0];
const peers = [
  { name: "node", command: ["node"], version: /^v26\./ },
  { name: "bun", command: ["bun"], version: /^1\.5\./ },
  { name: "deno", command: ["deno", "run", "-A", "--unstable-detect-cjs"], version: / 2\.9\./ },
  { name: "qjs", command: ["qjs"], version: /2025-09-13/ },
].filter(versionOf);
const among = (...names) => [bide, ...peers.filter(({ name }) => names.includes(name))];
const runtimes = among("node", "bun", "deno");

const printRow = (label, cells) => console.log(label.padEnd(28) + cells.map((cell) => cell.padStart(14)).join(""));
const geometricMean = (values) => Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
const showRatio = (ratio) => (ratio > 0 && ratio < Infinity ? `${ratio.toFixed(2)}x` : "");
const charted = [];

/** Prints a row for each of `subjects`: what `measure` gives for each engine, or NaN, and bide's lead over the best peer. */
async function compare(title, engines, subjects, { measure, unit, isScore = false, times = rounds }) {
  printRow(title, [...engines.map(({ name }) => name), "over the best"]);
  const better = isScore ? Math.max : Math.min;
  const leads = [];
  for (const subject of subjects) {
    const results = engines.map(() => []);
    for (let round = 0; round < times; round++) {
      for (const [i, engine] of engines.entries()) results[i].push(await measure(engine, subject));
    }
    const [own, ...others] = results.map((values) => better(...values));
    if (Number.isNaN(own)) process.exitCode = 1;
    leads.push(others.map((other) => (isScore ? own / other : other / own)));
    const show = (value) => (Number.isNaN(value) ? "failed" : `${value.toFixed(value < 10 ? 2 : 0)}${unit}`);
    printRow(`  ${path.basename(subject)}`, [
      ...[own, ...others].map(show),
      showRatio(Math.min(...leads.at(-1).filter(Boolean))),
    ]);
  }
  const overBest = leads.map((row) => Math.min(...row.filter(Boolean)));
  const overEach = engines.slice(1).map((_, i) => geometricMean(leads.map((row) => row[i]).filter(Boolean)));
  printRow("  bide's lead, on average", ["", ...[...overEach, geometricMean(overBest)].map(showRatio)]);
  console.log();
  charted.push({
    title: `${title}, over ${engines
      .slice(1)
      .map(({ name }) => name)
      .join(", ")}`,
    mean: geometricMean(overBest),
    ratios: overBest,
  });
}

function programsIn(place) {
  if (!fs.statSync(place).isDirectory()) return [place];
  const files = fs.readdirSync(place).map((name) => path.join(place, name));
  return files.filter((file) => /\.m?js$/.test(file) && fs.existsSync(measures.outputOf(file)));
}

const own = (name) => path.join(__dirname, name);
const timed = (title, engines, places) =>
  compare(title, engines, places.flatMap(programsIn), { measure: measures.time, unit: " ms" });
const scored = (title, engines) =>
  compare(title, engines, Object.keys(measures.octaneSuites), {
    measure: measures.octane,
    unit: "",
    isScore: true,
    times: 1,
  });
const { PACKAGES, OCTANE, CHART } = process.env;

const groups = {
  ...Object.fromEntries(
    ["async", "async-patterns", "async-applications", "io"].map((name) => [name, () => timed(name, runtimes, [own(name)])]),
  ),
  loop: () => timed("loop", among("node", "bun"), [own("loop")]),
  memory: () =>
    compare("peak memory", runtimes, programsIn(own("memory")), { measure: measures.memory, unit: " MB", times: 1 }),
  serve: () =>
    compare("requests a second", among("node", "bun"), [own("io/serve.js")], {
      measure: measures.requests,
      times: 7, // a run varies by a third with where the two processes are placed
      unit: "",
      isScore: true,
    }),
  start: () => compare("start-up", among("qjs"), ["console.log(1)"], { measure: measures.startUp, unit: " ms" }),
  packages: () => PACKAGES && timed("packages", among("node"), [`${PACKAGES}/pure`, `${PACKAGES}/node`]),
  octane: () => OCTANE && scored("Octane", among("node")),
  jitless: () =>
    OCTANE &&
    scored("Octane, --jitless", among("qjs").with(0, { name: "bide", command: [process.execPath, "--jitless"] })),
  size: () => console.log(`the stripped command: ${measures.strippedSize(process.execPath).toFixed(2)} MB`),
};

async function main(named) {
  for (const peer of peers)
    console.log(
      `${peer.name}: ${versionOf(peer)}${peer.version.test(versionOf(peer)) ? "" : " (not the version that the docs compare with)"}`,
    );
  console.log();
  for (const name of named.length ? named : Object.keys(groups))
    await (groups[name] ?? (() => timed(name, runtimes, [name])))();
  if (CHART) fs.writeFileSync(CHART, require("./chart.js")(charted));
}

main(process.argv.slice(2));
