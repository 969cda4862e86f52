"use strict";
// Checks what --trace and --cpu-prof wrote for workload.js. Usage: check-formats.js trace|profile FILE
const assert = require("node:assert");
const fs = require("node:fs");

function checkTrace({ traceEvents }) {
  const open = [];
  const causes = new Set();
  let latest = 0;
  for (const { ph, pid, tid, ts, name, cat, id, bp } of traceEvents) {
    assert.ok([pid, tid].every(Number.isInteger) && ts >= latest, "ids, and times in order");
    assert.ok("MBEsf".includes(ph) && (ph === "E" || typeof name === "string"));
    latest = ts;
    if (ph === "B") open.push(cat);
    if (ph === "E") assert.ok(open.pop(), "an end without a beginning");
    if (ph === "s" || ph === "f") assert.ok(open.length, "an arrow outside any slice");
    if (ph === "s") causes.add(id);
    if (ph === "f") assert.ok(causes.delete(id) && bp === "e", "an arrow without its start");
  }
  assert.deepStrictEqual([open, [...causes]], [[], []]);
  const slices = new Set(traceEvents.map(({ cat, name }) => `${cat}: ${name}`));
  const wanted = ["phase: check", "microtask: resume main", "gc: garbage collection", "jit: compile heavy"];
  for (const slice of wanted) assert.ok(slices.has(slice), slice);
}

function checkProfile({ nodes, startTime, endTime, samples, timeDeltas }) {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const children = nodes.flatMap((node) => node.children);
  assert.strictEqual(nodes[0].callFrame.functionName, "(root)");
  assert.deepStrictEqual(children.sort(), [...byId.keys()].slice(1).sort(), "one tree");
  assert.strictEqual(samples.length, timeDeltas.length);
  assert.ok(timeDeltas.reduce((sum, delta) => sum + delta) <= endTime - startTime);
  for (const { id, hitCount, callFrame } of nodes) {
    assert.deepStrictEqual(Object.keys(callFrame), ["functionName", "scriptId", "url", "lineNumber", "columnNumber"]);
    assert.strictEqual(samples.filter((sample) => sample === id).length, hitCount);
  }
  const hottest = nodes.reduce((best, node) => (node.hitCount > best.hitCount ? node : best));
  const { functionName, url, lineNumber } = hottest.callFrame;
  assert.deepStrictEqual([functionName, url.endsWith("/workload.js"), lineNumber], ["heavy", true, 1]);
  assert.strictEqual(nodes.find((node) => node.children.includes(hottest.id)).callFrame.functionName, "main");
}

const [kind, file] = process.argv.slice(2);
(kind === "trace" ? checkTrace : checkProfile)(JSON.parse(fs.readFileSync(file, "utf8")));
