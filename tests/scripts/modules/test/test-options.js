// expectFailure, a plan that waits, and a hook's signal decide the exit code of a test file.
// modes: default
const { spawnSync } = require("node:child_process");
for (const source of [
  'test("", { expectFailure: true }, () => { throw new Error("a"); })',
  'test("", { expectFailure: true }, () => {})',
  'test("", { expectFailure: /a/ }, () => { throw new Error("a"); })',
  'test("", { expectFailure: { match: /b/ } }, () => { throw new Error("a"); })',
  'test("", (t) => { t.plan(1, { wait: true }); setTimeout(() => t.assert.ok(true), 1); })',
  'test("", (t) => { t.plan(1, { wait: 1 }); })',
  'test.beforeEach(() => {}, { signal: AbortSignal.abort() }); test("", () => {})',
])
  console.log(spawnSync(process.execPath, ["-e", `const test = require("node:test"); ${source}`]).status, source);
