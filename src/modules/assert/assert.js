"use strict";

const errors = require("host/errors");
const { defineLazy } = require("host/tools");

const inspect = (value, options) => require("modules/util/inspect").inspect(value, options);
const isDeepEqual = (a, b, mode) => require("modules/assert/deep_equal").isDeepEqual(a, b, mode);
const isRegExp = (value) => native("engine").classOf(value) === "RegExp";

/** `fallback` stands in for a missing message, where the operator alone does not say enough. */
function raise(details, fallback) {
  if (details.message instanceof Error) throw details.message;
  const error = new assert.AssertionError({ ...details, message: details.message ?? fallback });
  error.generatedMessage = details.message === undefined || details.message === null;
  throw error;
}

/** The text of the call that failed, if its file can still be read. */
function failedCall() {
  const site = require("util")
    .getCallSites(6)
    .find((each) => each.scriptName && !each.scriptName.startsWith("node:"));
  try {
    const path = site.scriptName.startsWith("file:") ? require("url").fileURLToPath(site.scriptName) : site.scriptName;
    const line = native("modules").readText(path).split(/\r?\n/)[site.lineNumber - 1];
    const start = line.slice(0, site.columnNumber).search(/[\w$.]*.$/);
    let depth = 0;
    const end = [...line.slice(start)].findIndex((character) =>
      character === "(" ? void depth++ : character === ")" && --depth === 0,
    );
    return end < 0
      ? undefined
      : `The expression evaluated to a falsy value:\n\n  ${line.slice(start, start + end + 1)}\n`;
  } catch {
    return undefined;
  }
}

function checkTruthy(args, stackStartFn) {
  if (args[0]) return;
  const fallback =
    args.length === 0 ? "No value argument passed to `assert.ok()`" : args[1] === undefined ? failedCall() : undefined;
  raise({ actual: args[0], expected: true, message: args[1], operator: "==", stackStartFn }, fallback);
}

function assert(...args) {
  checkTruthy(args, assert);
}

function comparison(name, operator, holds) {
  function compare(actual, expected, message) {
    if (arguments.length < 2) throw errors.ERR_MISSING_ARGS("actual", "expected");
    if (!holds(actual, expected)) raise({ actual, expected, message, operator, stackStartFn: compare });
  }
  assert[name] = Object.defineProperty(compare, "name", { value: name });
}

for (const [name, holds] of Object.entries({
  equal: (a, b) => a == b || Object.is(a, b),
  strictEqual: Object.is,
  deepEqual: (a, b) => isDeepEqual(a, b, { isStrict: false }),
  deepStrictEqual: (a, b) => isDeepEqual(a, b, { isStrict: true }),
})) {
  const opposite = `not${name[0].toUpperCase()}${name.slice(1)}`;
  comparison(name, name === "equal" ? "==" : name, holds);
  comparison(opposite, name === "equal" ? "!=" : opposite, (a, b) => !holds(a, b));
}
comparison("partialDeepStrictEqual", "partialDeepStrictEqual", (a, b) =>
  isDeepEqual(a, b, { isStrict: true, isPartial: true }),
);

/** Says how `error` falls short of `expected`, or gives undefined if it does not. */
function mismatchOf(error, expected) {
  if (isRegExp(expected)) {
    return expected.exec(String(error))
      ? undefined
      : `The input did not match the regular expression ${inspect(expected)}. Input:\n\n${inspect(String(error))}\n`;
  }
  if (typeof expected === "function") {
    if (expected.prototype !== undefined && error instanceof expected) return undefined;
    if (expected === Error || Object.prototype.isPrototypeOf.call(Error, expected)) {
      const received =
        error instanceof Error
          ? `"${error.constructor.name}"\n\nError message:\n\n${error.message}`
          : `"${inspect(error, { depth: -1 })}"`;
      return `The error is expected to be an instance of "${expected.name}". Received ${received}`;
    }
    const verdict = expected.call({}, error);
    const caught = error instanceof Error ? `\n\nCaught error:\n\n${error}` : "";
    return verdict === true
      ? undefined
      : `The ${expected.name && `"${expected.name}" `}validation function is expected to return "true". ` +
          `Received ${inspect(verdict)}${caught}`;
  }
  const { describeDifference } = require("modules/assert/assertion_error");
  if (typeof error !== "object" || error === null) return describeDifference(error, expected, "deepStrictEqual");
  const keys = [...Object.keys(expected), ...(expected instanceof Error ? ["name", "message"] : [])];
  if (keys.length === 0) throw errors.ERR_INVALID_ARG_VALUE("error", expected, "may not be an empty object");
  const matchesPattern = (key) =>
    typeof error[key] === "string" && isRegExp(expected[key]) && expected[key].exec(error[key]);
  if (
    keys.every(
      (key) => matchesPattern(key) || (key in error && isDeepEqual(error[key], expected[key], { isStrict: true })),
    )
  )
    return undefined;
  class Comparison {}
  const pick = (source) =>
    Object.assign(
      new Comparison(),
      Object.fromEntries(
        keys.filter((key) => key in source).map((key) => [key, matchesPattern(key) ? error[key] : source[key]]),
      ),
    );
  return describeDifference(pick(error), pick(expected), "deepStrictEqual");
}

/** `outcome` holds what was thrown, and is undefined if nothing was. */
function expectFailure(stackStartFn, outcome, expected, message) {
  if (typeof expected === "string" && message === undefined) {
    if (outcome && (outcome.error?.message ?? outcome.error) === expected) {
      throw errors.coded(
        TypeError,
        "ERR_AMBIGUOUS_ARGUMENT",
        `The "error/message" argument is ambiguous. The error "${expected}" is identical to the message.`,
      );
    }
    [expected, message] = [undefined, expected];
  }
  if (expected !== undefined && expected !== null && Object(expected) !== expected) {
    throw errors.ERR_INVALID_ARG_TYPE("error", ["Object", "Error", "Function", "RegExp"], expected);
  }
  const details = { actual: outcome?.error, expected, operator: stackStartFn.name, stackStartFn };
  if (!outcome) {
    const what = stackStartFn === assert.rejects ? "rejection" : "exception";
    raise({
      ...details,
      message: `Missing expected ${what}${expected?.name ? ` (${expected.name})` : ""}${message ? `: ${message}` : "."}`,
    });
  }
  const mismatch = expected ? mismatchOf(outcome.error, expected) : undefined;
  if (mismatch) raise({ ...details, message }, mismatch);
}

function expectSuccess(stackStartFn, outcome, expected, message) {
  if (!outcome) return;
  if (typeof expected === "string") [expected, message] = [undefined, expected];
  if (expected && typeof expected !== "function" && !isRegExp(expected))
    throw errors.ERR_INVALID_ARG_TYPE("expected", ["Function", "RegExp"], expected);
  if (expected && mismatchOf(outcome.error, expected)) throw outcome.error;
  const what = stackStartFn === assert.doesNotReject ? "rejection" : "exception";
  const text = `Got unwanted ${what}${message ? `: ${message}` : "."}\nActual message: "${outcome.error?.message}"`;
  raise({ actual: outcome.error, expected, operator: stackStartFn.name, message: text, stackStartFn });
}

function attempt(action) {
  errors.validateFunction(action, "fn");
  try {
    action();
    return undefined;
  } catch (error) {
    return { error };
  }
}

async function attemptAsync(source) {
  const isPromise = (value) =>
    typeof value === "object" && typeof value?.then === "function" && typeof value.catch === "function";
  const promise = typeof source === "function" ? source() : source;
  if (!isPromise(promise)) {
    if (typeof source === "function")
      throw errors.ERR_INVALID_RETURN_VALUE("instance of Promise", "promiseFn", promise);
    throw errors.ERR_INVALID_ARG_TYPE("promiseFn", ["Function", "Promise"], source);
  }
  try {
    await promise;
    return undefined;
  } catch (error) {
    return { error };
  }
}

function checkMatch(stackStartFn, text, pattern, message) {
  if (!isRegExp(pattern)) throw errors.ERR_INVALID_ARG_TYPE("regexp", "RegExp", pattern);
  const shouldMatch = stackStartFn === assert.match;
  if (typeof text === "string" && Boolean(pattern.exec(text)) === shouldMatch) return;
  const fallback =
    typeof text === "string"
      ? `The input ${shouldMatch ? "did not match" : "was expected to not match"} ` +
        `the regular expression ${inspect(pattern)}. Input:\n\n${inspect(text)}\n`
      : `The "string" argument must be of type string. Received type ${typeof text} (${inspect(text)})`;
  raise({ actual: text, expected: pattern, message, operator: stackStartFn.name, stackStartFn }, fallback);
}

Object.assign(assert, {
  ok: (...args) => checkTruthy(args, assert.ok),
  fail: (message) => raise({ message, operator: "fail", stackStartFn: assert.fail }, "Failed"),
  throws: (action, expected, message) => expectFailure(assert.throws, attempt(action), expected, message),
  doesNotThrow: (action, expected, message) => expectSuccess(assert.doesNotThrow, attempt(action), expected, message),
  rejects: async (source, expected, message) =>
    expectFailure(assert.rejects, await attemptAsync(source), expected, message),
  doesNotReject: async (source, expected, message) =>
    expectSuccess(assert.doesNotReject, await attemptAsync(source), expected, message),
  match: (text, pattern, message) => checkMatch(assert.match, text, pattern, message),
  doesNotMatch: (text, pattern, message) => checkMatch(assert.doesNotMatch, text, pattern, message),
  ifError(value) {
    if (value === undefined || value === null) return;
    const text = typeof value.message === "string" ? value.message || value.constructor?.name : inspect(value);
    raise({
      actual: value,
      expected: null,
      operator: "ifError",
      message: `ifError got unwanted exception: ${text}`,
      stackStartFn: assert.ifError,
    });
  },
});

function strict(...args) {
  checkTruthy(args, strict);
}
assert.strict = strict;
Object.assign(strict, assert, {
  equal: assert.strictEqual,
  notEqual: assert.notStrictEqual,
  deepEqual: assert.deepStrictEqual,
  notDeepEqual: assert.notDeepStrictEqual,
});
for (const each of [assert, strict])
  defineLazy(each, { AssertionError: () => require("modules/assert/assertion_error").AssertionError });

module.exports = assert;
