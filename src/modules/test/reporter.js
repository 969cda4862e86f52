// The "spec" report of node:test: a line for each test in the order of declaration, then totals, then the failures.
"use strict";

const { process } = native("process");
const { inspect, styleText } = require("util");

const print = (text) => process.stdout.write(`${text}\n`);
const milliseconds = (time) => Number(time.toFixed(6));
const totals = { tests: 0, suites: 0, pass: 0, fail: 0, cancelled: 0, skipped: 0, todo: 0 };
const failures = [];
/** How many of a test's children have been shown. It has an entry once its heading has been. */
const progress = new Map();

const isBad = (test) => test.hasFailed || (!test.todo && test.children.some(isBad));

function outcomeOf(test) {
  if (test.skip) return "skipped";
  if (test.todo) return "todo";
  if (test.failure?.isCancellation) return "cancelled";
  return isBad(test) ? "fail" : "pass";
}

function lineFor(test) {
  const looks = {
    skipped: ["gray", "﹣"],
    pass: ["green", "✔"],
    todo: test.failure ? ["yellow", "⚠"] : ["green", "✔"],
  };
  const [color, mark] = looks[outcomeOf(test)] ?? ["red", "✖"];
  const time = test.duration === undefined ? "" : styleText("gray", ` (${milliseconds(test.duration)}ms)`);
  const reason = test.skip || test.todo;
  const note = typeof reason === "string" ? reason : test.skip ? "SKIP" : "TODO";
  return `${styleText(color, `${mark} ${test.name}`)}${time}${reason ? ` # ${note}` : ""}`;
}

const printNotes = (notes, indent) => notes.forEach((note) => print(indent + styleText("blue", `ℹ ${note}`)));

/** Shows what has become known of a test's children. Returns whether that is all of them. */
function flush(parent, indent = "") {
  for (let i = progress.get(parent) ?? 0; i < parent.children.length; progress.set(parent, ++i)) {
    const test = parent.children[i];
    if (test.state === "omitted") continue;
    if (test.state === "waiting") return false;
    if (test.children.length && !progress.has(test)) {
      progress.set(test, 0);
      print(`${indent}▶ ${test.name}`);
    }
    if (!flush(test, `${indent}  `) || !test.isOver) return false;
    print(indent + lineFor(test));
    printNotes(test.diagnostics, indent);
    totals[test.isSuite ? "suites" : "tests"]++;
    if (!test.isSuite) totals[outcomeOf(test)]++;
    if (test.failure && !test.skip) failures.push(test);
  }
  return true;
}

/** Returns whether the run has passed. */
function summarize(root, duration) {
  flush(root);
  const figures = Object.entries({ ...totals, duration_ms: milliseconds(duration) });
  printNotes([...root.diagnostics, ...figures.map((figure) => figure.join(" "))], "");
  if (failures.length) print(`\n${styleText("red", "✖ failing tests:")}`);
  for (const test of failures) {
    const { scriptName, lineNumber, column } = test.place;
    const file = scriptName?.startsWith("file:") ? require("url").fileURLToPath(scriptName) : (scriptName ?? "");
    print(`\ntest at ${require("path").relative("", file)}:${lineNumber}:${column}\n${lineFor(test)}`);
    print(inspect(test.failure.error, { breakLength: Infinity }).replace(/^/gm, "  "));
  }
  return !root.children.some(isBad);
}

Object.assign(exports, { flush, summarize });
