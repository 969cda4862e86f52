// exit: 1
// node:test: order, hooks, marks, failures, mocks and the report. Times and the details of errors are cut from it.
const { test, describe, it, before, after, beforeEach, afterEach } = require("node:test");
const assert = require("node:assert");

const write = process.stdout.write.bind(process.stdout);
let report = "";
process.stdout.write = (text, ...rest) => (report += text) && (rest.at(-1)?.call?.() ?? true);
const log = [];
process.on("exit", () => write(`${report.split("ℹ duration_ms")[0].replace(/ \([\d.]+ms\)/g, "")}${log.join("\n")}\n`));

test("passes", () => {});
test("skipped", { skip: "a reason" }, () => assert.fail());
test.todo("not written");
test("may fail", { todo: true }, () => assert.fail());
test("parent", async (t) => {
  t.diagnostic("a note");
  await t.test("child", (t) => log.push(t.fullName));
  await t.test("bad child", () => assert.equal(1, 2));
});
describe("suite", () => {
  before(() => log.push("before"));
  after(() => log.push("after"));
  beforeEach((t) => log.push(`before ${t.name}`));
  afterEach((t) => log.push(`after ${t.name}`));
  it("calls back", (t, done) => void setImmediate(done));
  describe("inner", () => {
    it("is slow", { timeout: 5 }, (t) => new Promise((resolve) => t.signal.addEventListener("abort", resolve)));
  });
});
describe("broken hook", () => {
  before(() => assert.fail());
  it("never runs", () => log.push("wrong"));
});
test("misses its plan", { plan: 2 }, (t) => t.assert.ok(true));
test("throws later", () => new Promise(() => setImmediate(() => assert.fail())));

const calculator = { add: (a, b) => a + b };
test("mocks", (t) => {
  const { mock } = t.mock.method(calculator, "add");
  mock.mockImplementationOnce(() => "once");
  log.push(`${calculator.add(1, 2)} ${calculator.add(3, 4)} ${mock.callCount()} ${mock.calls[1].arguments}`);
  t.mock.timers.enable({ apis: ["setTimeout", "setInterval", "Date"], now: 1000 });
  setTimeout(() => log.push("timeout"), 250);
  const interval = setInterval(() => log.push("interval"), 100);
  t.mock.timers.tick(300);
  clearInterval(interval);
  t.mock.timers.runAll();
  log.push(`${Date.now()} ${new Date().getTime()}`);
});
test("mocks are undone", () => assert(!calculator.add.mock && Date.now() > 1e12));
