// Each way of measuring one engine on one subject. A run that fails, or prints the wrong thing, gives NaN.
"use strict";

const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { spawn, spawnSync } = require("node:child_process");
const { once } = require("node:events");

const run = ([command, ...options]) => spawnSync(command, options, { encoding: "utf8", timeout: 300000 });
const outputOf = (file) => file.replace(/\.m?js$/, ".out");
const isRight = ({ status, stdout }, file) => status === 0 && stdout === fs.readFileSync(outputOf(file), "utf8");

function withTemporaryFile(name, action) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "bide-bench-"));
  try {
    return action(path.join(folder, name));
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}

/** Milliseconds for the whole process. */
function time({ command }, file) {
  const start = performance.now();
  const outcome = run([...command, file]);
  const elapsed = performance.now() - start;
  return isRight(outcome, file) ? elapsed : NaN;
}

/** Peak resident megabytes, by GNU time. */
function memory({ command }, file) {
  const outcome = run(["time", "-f", "%M", ...command, file]);
  return isRight(outcome, file) ? Number(outcome.stderr.trim().split("\n").at(-1)) / 1024 : NaN;
}

/** Requests a second under wrk, from a server that prints its port. */
async function requests({ command }, file) {
  const server = spawn(command[0], [...command.slice(1), file]);
  const url = `http://127.0.0.1:${Number((await once(server.stdout, "data"))[0])}/user/7`;
  const { id } = await (await fetch(url)).json();
  const report = run(["wrk", "-t1", "-c50", "-d3s", url]).stdout ?? "";
  server.kill();
  await once(server, "close");
  return id === 7 && !/Non-2xx|Socket errors/.test(report) ? Number(/Requests\/sec: *(\S+)/.exec(report)?.[1]) : NaN;
}

/** The median milliseconds of many short runs, which include starting the process. */
function startUp({ command }, code) {
  const times = Array.from({ length: 201 }, () => {
    const start = performance.now();
    return run([...command, "-e", code]).stdout === "1\n" ? performance.now() - start : NaN;
  });
  return times.some(Number.isNaN) ? NaN : times.sort((a, b) => a - b)[100];
}

const singleFiles = [
  "richards",
  "deltablue",
  "crypto",
  "raytrace",
  "earley-boyer",
  "regexp",
  "splay",
  "navier-stokes",
  "pdfjs",
  "code-load",
  "box2d",
];
const octaneSuites = {
  ...Object.fromEntries(singleFiles.map((name) => [name, [name]])),
  gbemu: ["gbemu-part1", "gbemu-part2"],
  typescript: ["typescript", "typescript-input", "typescript-compiler"],
};

/** A suite's score, without its latency score. It runs as a global script, and checks its own results. */
function octane({ command }, suite) {
  const sources = ["base", ...octaneSuites[suite]].map((name) =>
    fs.readFileSync(path.join(process.env.OCTANE, `${name}.js`), "utf8"),
  );
  const start =
    "BenchmarkSuite.RunSuites({ NotifyResult: (name, score) => /Latency/.test(name) || console.log(score) });";
  return withTemporaryFile("suite.js", (file) => {
    fs.writeFileSync(file, `(0, eval)(${JSON.stringify([...sources, start].join("\n"))});`);
    return parseFloat(run([...command, file]).stdout);
  });
}

const strippedSize = (command) =>
  withTemporaryFile("stripped", (file) => (run(["strip", "-o", file, command]), fs.statSync(file).size / 2 ** 20));

module.exports = { outputOf, time, memory, requests, startUp, octane, octaneSuites, strippedSize };
