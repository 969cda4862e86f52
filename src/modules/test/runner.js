// The tree of tests and suites behind node:test: when each runs, and how it ends.
"use strict";

const { now } = native("engine");
const { process } = native("process");
const { setTimeout, clearTimeout, setImmediate } = native("timers").functions;
const { AsyncLocalStorage } = require("async_hooks");
const { AbortController } = require("modules/abort/abort");
const errors = require("host/errors");
const { noop, onAbort, queueMicrotask } = require("host/tools");
const reporter = require("modules/test/reporter");

/** Holds the test or suite whose code is running. */
const running = new AsyncLocalStorage();
const CANCELLED = "test did not finish before its parent and was cancelled";

/** Calls a test's or a hook's function, which may return a promise or take a callback. */
function invoke(body, context) {
  if (body.length < 2) return Promise.try(() => body.call(context, context));
  return new Promise((resolve, reject) => {
    const result = body.call(context, context, (error) => (error ? reject(error) : queueMicrotask(resolve)));
    if (typeof result?.then === "function") reject("passed a callback but also returned a Promise");
  });
}

class Test {
  children = [];
  hooks = { before: [], after: [], beforeEach: [], afterEach: [] };
  diagnostics = [];
  controller = new AbortController();
  /** "waiting", "running", and then "done" or, if `only` has left it out, "omitted". */
  state = "waiting";
  /** `{ error, isCancellation }`, once something has gone wrong. */
  failure;
  /** Whether only those children run that are marked `only`, or that hold one that is. */
  isSelective = false;
  #finished = Promise.withResolvers();
  #stopped = Promise.withResolvers();
  #started = 0;
  #active = 0;
  #isOpen = false;
  #setup;

  constructor(parent, { name, body = noop, options = {}, isSuite = false, place, createContext }) {
    const { concurrency = parent?.concurrency ?? 1, timeout = parent?.timeout ?? Infinity, skip, todo, only } = options;
    if (typeof concurrency !== "boolean")
      errors.validateUint32(Math.min(concurrency, 2 ** 31), "options.concurrency", 1);
    if (timeout !== Infinity) errors.validateNumber(timeout, "options.timeout", 0, 2 ** 31 - 1);
    errors.validateSignal(options.signal);
    Object.assign(this, { parent, name, body, options, isSuite, place, timeout, skip, only, plan: options.plan });
    this.expectFailure = options.expectFailure ?? (parent?.isSuite ? parent.expectFailure : undefined);
    if (options.tags !== undefined) errors.validateArray(options.tags, "options.tags");
    for (const tag of options.tags ?? []) errors.validateString(tag, "options.tags[]");
    this.tags = Object.freeze([
      ...new Set([...(parent?.tags ?? []), ...(options.tags ?? []).map((tag) => tag.toLowerCase())]),
    ]);
    this.todo = todo || (parent?.isSuite && parent.todo);
    this.concurrency = concurrency === true ? Infinity : concurrency || 1;
    this.context = createContext(this);
    for (let above = parent; only && above?.isSuite; above = above.parent) above.isSelective = true;
  }

  get isOver() {
    return this.state === "done" || this.state === "omitted";
  }

  get hasFailed() {
    return Boolean(this.failure) && !this.todo && !this.skip;
  }

  /** Gives a promise that is fulfilled when the child has ended, however it has. */
  add(details) {
    const child = new Test(this, details);
    this.children.push(child);
    if (child.isSuite && !child.skip) {
      child.#setup = running.run(child, () => Promise.try(() => child.body.call(child.context, child.context)));
      child.#setup.catch(noop);
    }
    // The top level waits a moment, so that it knows of any `only` and of hooks that are declared further down.
    if (this.parent) this.#advance();
    else queueMicrotask(() => this.#advance());
    return child.#finished.promise;
  }

  fail(error, isCancellation = false) {
    this.failure ??= { error, isCancellation };
  }

  /** Fails the test, and stops waiting for its function. */
  stop(error, isCancellation) {
    this.fail(error, isCancellation);
    this.#stopped.resolve();
  }

  /** Lets the children start. */
  open() {
    this.#isOpen = true;
    this.#advance();
  }

  #advance() {
    while (this.#isOpen && this.#active < this.concurrency && this.#started < this.children.length) {
      const child = this.children[this.#started++];
      if (this.isSelective && !child.only && !child.isSelective) {
        child.#end("omitted");
        continue;
      }
      this.#active++;
      running
        .run(child, () => child.#run())
        .then(() => {
          this.#active--;
          this.#advance();
          if (!this.parent && this.#active === 0) setImmediate(() => this.#active || this.runHooks("after"));
        });
    }
  }

  async #callHook({ body, options }, context) {
    const { promise, reject } = Promise.withResolvers();
    const limit = options?.timeout ?? Infinity;
    const timer = limit < Infinity ? setTimeout(reject, limit, `hook timed out after ${limit}ms`) : undefined;
    const signal = options?.signal;
    const stopListening = signal && onAbort(signal, () => reject(signal.reason));
    await Promise.race(signal?.aborted ? [promise] : [invoke(body, context), promise]).finally(() => {
      clearTimeout(timer);
      stopListening?.();
    });
  }

  #pendingHooks;

  /** Runs the `before` or `after` hooks that have not run. Once a `before` hook has failed, this always rejects. */
  runHooks(kind) {
    const hooks = this.hooks[kind].splice(0);
    const runAll = async () => {
      for (const hook of hooks) {
        const result = this.#callHook(hook, this.context);
        await (kind === "after" ? result.catch((error) => this.fail(error)) : result);
      }
    };
    if (kind === "after") return runAll();
    return hooks.length ? (this.#pendingHooks = Promise.resolve(this.#pendingHooks).then(runAll)) : this.#pendingHooks;
  }

  /** The `beforeEach` hooks of all its ancestors, outermost first; or `afterEach`, innermost first. */
  #inheritedHooks(kind) {
    const lists = [];
    for (let above = this.parent; above && !this.isSuite; above = above.parent) lists.push(above.hooks[kind]);
    return (kind === "beforeEach" ? lists.reverse() : lists).flat();
  }

  async #perform() {
    const preparation = this.parent.runHooks("before");
    if (preparation) await preparation;
    for (const hook of this.#inheritedHooks("beforeEach")) await this.#callHook(hook, this.context);
    if (this.isSuite) {
      await this.#setup;
      await this.runHooks("before");
      this.open();
      for (const child of this.children) await child.#finished.promise;
      return;
    }
    this.open();
    await invoke(this.body, this.context);
    if (this.planWait && (this.assertions ?? 0) < this.plan) await this.#awaitPlan();
    const count = this.assertions ?? 0;
    if (this.plan !== undefined && count !== this.plan)
      throw `plan expected ${this.plan} assertions but received ${count}`;
  }

  /** Waits for the planned assertions: `planWait` is a timeout in milliseconds, or true for none. */
  #awaitPlan() {
    const { promise, resolve, reject } = Promise.withResolvers();
    const { planWait } = this;
    const timer = planWait === true ? undefined : setTimeout(reject, planWait, `plan timed out after ${planWait}ms`);
    this.onAssertion = () => this.assertions >= this.plan && resolve();
    return promise.finally(() => clearTimeout(timer));
  }

  /** Inverts the outcome, if the error is one that `expectFailure` describes. */
  #applyExpectedFailure() {
    const { expectFailure: expected, failure } = this;
    if (!failure) return this.fail("test was expected to fail but passed");
    const isLabelled =
      Object.getPrototypeOf(expected) === Object.prototype && ("match" in expected || "label" in expected);
    const matcher = isLabelled ? expected.match : Object(expected) === expected ? expected : undefined;
    this.failure = undefined;
    try {
      require("assert").throws(() => {
        throw failure.error;
      }, matcher);
    } catch (error) {
      this.fail(error);
    }
    return undefined;
  }

  async #run() {
    this.state = "running";
    const start = now();
    if (!this.skip) {
      const { timeout, options } = this;
      const isLimited = timeout < Infinity && (!this.isSuite || options.timeout !== undefined);
      const timer = isLimited
        ? setTimeout(() => this.stop(`test timed out after ${timeout}ms`, true), timeout)
        : undefined;
      const stopListening = options.signal && onAbort(options.signal, () => this.stop(options.signal.reason, true));
      await Promise.race([this.#perform(), this.#stopped.promise]).catch((error) => this.fail(error));
      clearTimeout(timer);
      stopListening?.();
      if (this.expectFailure && !this.isSuite) this.#applyExpectedFailure();
      await this.cancelChildren();
      for (const hook of this.#inheritedHooks("afterEach"))
        await this.#callHook(hook, this.context).catch((error) => this.fail(error));
      await this.runHooks("after");
      this.mocks?.reset();
    }
    this.duration = now() - start;
    this.#end("done");
  }

  async cancelChildren() {
    this.#isOpen = false;
    for (const child of this.children.filter(({ isOver }) => !isOver)) {
      child.stop(CANCELLED, true);
      if (child.state === "running") await child.#finished.promise;
      else await child.cancelChildren().then(() => child.#end("done"));
    }
  }

  #end(state) {
    this.state = state;
    this.controller.abort();
    this.#finished.resolve();
    reporter.flush(root);
  }
}

let root;

function onStrayError(error) {
  const test = running.getStore();
  if (test?.state === "running") return test.stop(error);
  const source = test ? `Test "${test.name}" had` : "The program had";
  root.diagnostics.push(`${source} an error that nothing caught, outside any running test: ${error?.stack ?? error}`);
  process.exitCode = 1;
  return undefined;
}

/** The loop has run dry, so any test that is still waiting never could end. */
async function conclude(start) {
  await root.cancelChildren();
  await root.runHooks("after");
  if (root.failure) onStrayError(root.failure.error);
  process.off("uncaughtException", onStrayError).off("unhandledRejection", onStrayError);
  if (!reporter.summarize(root, now() - start)) process.exitCode = 1;
}

/** The suite or test that a declaration belongs to. */
exports.current = function current(createContext) {
  const test = running.getStore();
  if (test && !test.isOver) return test;
  if (!root) {
    const start = now();
    root = new Test(undefined, { name: "<root>", isSuite: true, createContext });
    root.open();
    process.on("uncaughtException", onStrayError).on("unhandledRejection", onStrayError);
    process.once("beforeExit", () => conclude(start));
  }
  return root;
};
