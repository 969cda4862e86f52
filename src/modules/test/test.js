"use strict";

const errors = require("host/errors");
const runner = require("modules/test/runner");
const { now } = native("engine");
const { setTimeout } = native("timers").functions;
const { defineLazy } = require("host/tools");
const { refuse } = require("host/unsupported");

const HOOKS = ["before", "after", "beforeEach", "afterEach"];
const kTest = Symbol("test");
const customAssertions = new Map();
const createMocks = () => new (require("modules/test/mock").MockTracker)();

class SuiteContext {
  constructor(test) {
    Object.defineProperty(this, kTest, { value: test });
  }

  get name() {
    return this[kTest].name;
  }

  get fullName() {
    const { parent, name } = this[kTest];
    return parent?.parent ? `${parent.context.fullName} > ${name}` : name;
  }

  get filePath() {
    return native("process").process.argv[1];
  }

  get signal() {
    return this[kTest].controller.signal;
  }

  diagnostic(message) {
    this[kTest].diagnostics.push(message);
  }
}

function count(test) {
  test.assertions = (test.assertions ?? 0) + 1;
  test.onAssertion?.();
}

class TestContext extends SuiteContext {
  #assert;

  get error() {
    return this[kTest].failure?.error ?? null;
  }

  get passed() {
    return !this[kTest].failure;
  }

  get mock() {
    return (this[kTest].mocks ??= createMocks());
  }

  /** The functions of node:assert, which here count toward the plan. */
  get assert() {
    if (this.#assert) return this.#assert;
    const standard = Object.entries(require("assert")).filter(([name]) => /^[a-z]/.test(name) && name !== "strict");
    this.#assert = { __proto__: null, snapshot: refuse("A snapshot assertion") };
    for (const [name, check] of [...standard, ...customAssertions]) {
      this.#assert[name] = (...args) => {
        count(this[kTest]);
        return check.apply(this, args);
      };
    }
    return this.#assert;
  }

  get tags() {
    return this[kTest].tags;
  }

  plan(expected, options = {}) {
    errors.validateUint32(expected, "count");
    errors.validateObject(options, "options");
    const { wait = false } = options;
    if (typeof wait !== "boolean") errors.validateNumber(wait, "options.wait", 0, 2 ** 31 - 1);
    Object.assign(this[kTest], { plan: expected, planWait: wait });
  }

  skip(reason) {
    this[kTest].skip = reason || true;
  }

  todo(reason) {
    this[kTest].todo = reason || true;
  }

  runOnly(isSelective) {
    this[kTest].isSelective = Boolean(isSelective);
  }

  test(...args) {
    count(this[kTest]);
    return declare(this[kTest].isOver ? current() : this[kTest], args, false);
  }

  async waitFor(condition, { interval = 50, timeout = 1000 } = {}) {
    errors.validateFunction(condition, "condition");
    for (const deadline = now() + timeout; ; await new Promise((resolve) => setTimeout(resolve, interval))) {
      try {
        return await condition();
      } catch (cause) {
        if (now() >= deadline) throw new Error("waitFor() timed out", { cause });
      }
    }
  }
}

const createContext = (test) => new (test.isSuite && test.parent ? SuiteContext : TestContext)(test);
const current = () => runner.current(createContext);

/** `args` are a name, options and a function, each of which may be left out. */
function declare(parent, args, isSuite, marks) {
  const body = args.find((each) => typeof each === "function");
  const options = { ...args.find((each) => typeof each === "object"), ...marks };
  const name = (typeof args[0] === "string" && args[0]) || body?.name || "<anonymous>";
  const place =
    require("util")
      .getCallSites(4)
      .find((site) => !site.scriptName?.startsWith("node:")) ?? {};
  return parent.add({ name, body, options, isSuite, place, createContext });
}

function declarer(isSuite) {
  const marked =
    (marks) =>
    (...args) =>
      declare(current(), args, isSuite, marks);
  return Object.assign(marked(), {
    skip: marked({ skip: true }),
    todo: marked({ todo: true }),
    only: marked({ only: true }),
    expectFailure: marked({ expectFailure: true }),
  });
}

function addHook(test, kind, body, options) {
  errors.validateFunction(body, "fn");
  test.hooks[kind].push({ body, options });
  // A test that is under way has no later moment at which to run it.
  if (kind === "before" && test.parent && !test.isSuite) test.runHooks(kind).catch((error) => test.stop(error));
}

const test = declarer(false);
const suite = declarer(true);
for (const kind of HOOKS) {
  test[kind] = (body, options) => addHook(current(), kind, body, options);
  TestContext.prototype[kind] = function (body, options) {
    addHook(this[kTest], kind, body, options);
  };
}

module.exports = Object.assign(defineLazy(test, { mock: createMocks }), {
  test,
  it: test,
  suite,
  describe: suite,
  run: refuse("node:test's run"),
  assert: {
    register(name, check) {
      errors.validateString(name, "name");
      errors.validateFunction(check, "fn");
      customAssertions.set(name, check);
    },
  },
});
