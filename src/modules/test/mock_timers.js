// The mock clock of node:test: timers and a Date that move only when told to.
"use strict";

const timers = require("timers");
const promises = require("timers/promises");
const errors = require("host/errors");
const { onAbort, kPromisify } = require("host/tools");

const APIS = ["setTimeout", "setInterval", "setImmediate", "Date", "scheduler.wait"];

class Timer {
  #cancel;

  constructor(id, cancel) {
    this.id = id;
    this.#cancel = cancel;
  }

  hasRef() {
    return true;
  }

  ref() {
    return this;
  }

  unref() {
    return this;
  }

  close() {
    this.#cancel();
    return this;
  }

  [Symbol.dispose]() {
    this.#cancel();
  }

  [Symbol.toPrimitive]() {
    return this.id;
  }
}

class MockTimers {
  /** Undefined while the real clock is in use. */
  #now;
  #lastId = 0;
  /** By id: `{ due, action, period }`. */
  #pending = new Map();
  #undo = [];

  #replace(object, key, value) {
    const original = object[key];
    object[key] = value;
    this.#undo.push(() => (object[key] = original));
  }

  /** An immediate has a negative delay, which puts it before every timer. */
  #schedule(callback, args, delay, repeats) {
    const id = ++this.#lastId;
    const arm = () =>
      this.#pending.set(id, {
        due: this.#now + delay,
        action: () => callback(...args),
        period: repeats ? Math.max(delay, 1) : undefined,
      });
    arm();
    const timer = new Timer(id, () => this.#pending.delete(id));
    return Object.assign(timer, { refresh: () => arm() && timer });
  }

  #wait(delay, value, { signal } = {}) {
    return new Promise((resolve, reject) => {
      errors.validateSignal(signal);
      if (signal?.aborted) throw errors.abortError(signal);
      const stopListening = signal && onAbort(signal, () => timer.close() && reject(errors.abortError(signal)));
      const timer = this.#schedule(() => resolve(value) ?? stopListening?.(), [], delay);
    });
  }

  async *#repeat(delay, value, { signal } = {}) {
    let owed = 0;
    let wake;
    const timer = this.#schedule(() => ++owed && wake?.(), [], delay, true);
    const stopListening = signal && onAbort(signal, () => wake?.());
    try {
      for (; ; owed--) {
        if (!owed && !signal?.aborted) await new Promise((resolve) => (wake = resolve));
        if (signal?.aborted) throw errors.abortError(signal);
        yield value;
      }
    } finally {
      timer.close();
      stopListening?.();
    }
  }

  #mockTimer(name) {
    const toDelay = (delay) => (delay > 2 ** 31 - 1 ? 1 : Math.max(Number(delay) || 0, 0));
    const [set, promised] = {
      setTimeout: [
        (callback, delay, ...args) => this.#schedule(callback, args, toDelay(delay)),
        (delay, ...rest) => this.#wait(toDelay(delay), ...rest),
      ],
      setInterval: [
        (callback, delay, ...args) => this.#schedule(callback, args, toDelay(delay), true),
        (delay, ...rest) => this.#repeat(toDelay(delay), ...rest),
      ],
      setImmediate: [(callback, ...args) => this.#schedule(callback, args, -1), (...args) => this.#wait(-1, ...args)],
    }[name];
    const clearName = name.replace("set", "clear");
    const clearReal = timers[clearName];
    const clear = (timer) =>
      timer instanceof Timer || typeof timer === "number" ? void this.#pending.delete(+timer) : clearReal(timer);
    set[kPromisify] = promised;
    for (const owner of [globalThis, timers]) {
      this.#replace(owner, name, set);
      this.#replace(owner, clearName, clear);
    }
    this.#replace(promises, name, promised);
  }

  #mockDate() {
    if (Date.isMock) throw errors.ERR_INVALID_STATE("Date is already being mocked");
    const RealDate = Date;
    const now = () => this.#now;
    const MockDate = new Proxy(RealDate, {
      apply: () => new RealDate(now()).toString(),
      construct: (_, args, newTarget) => Reflect.construct(RealDate, args.length ? args : [now()], newTarget),
      get: (_, key) => (key === "now" ? now : key === "isMock" || RealDate[key]),
    });
    this.#replace(globalThis, "Date", MockDate);
  }

  #checkEnabled() {
    if (this.#now === undefined) throw errors.ERR_INVALID_STATE("The mock timers are not enabled");
  }

  static #checkTime(time, name) {
    errors.validateNumber(time, name);
    if (!(time >= 0)) throw errors.ERR_INVALID_ARG_VALUE(name, time, "must not be negative");
  }

  enable({ apis = APIS, now = 0 } = {}) {
    if (this.#now !== undefined) throw errors.ERR_INVALID_STATE("The mock timers are already enabled");
    errors.validateArray(apis, "options.apis");
    for (const api of apis) errors.validateString(api, "options.apis");
    for (const api of apis) errors.validateOneOf(api, "options.apis", APIS);
    if (now instanceof Date) now = now.getTime();
    MockTimers.#checkTime(now, "options.now");
    this.#now = now;
    for (const api of apis) {
      if (api === "Date") this.#mockDate();
      else if (api === "scheduler.wait")
        this.#replace(promises.scheduler, "wait", (delay, options) => this.#wait(delay, undefined, options));
      else this.#mockTimer(api);
    }
  }

  tick(time = 1) {
    this.#checkEnabled();
    MockTimers.#checkTime(time, "time");
    const end = (this.#now += time);
    while (this.#pending.size) {
      const [id, next] = this.#pending
        .entries()
        .reduce((first, entry) => (entry[1].due < first[1].due ? entry : first));
      if (next.due > end) break;
      if (next.period) next.due += next.period;
      else this.#pending.delete(id);
      next.action();
    }
  }

  runAll() {
    this.#checkEnabled();
    this.tick(this.#pending.values().reduce((longest, { due }) => Math.max(longest, due - this.#now), 0));
  }

  setTime(time = 0) {
    MockTimers.#checkTime(time, "time");
    this.#checkEnabled();
    this.#now = time;
  }

  reset() {
    for (const undo of this.#undo.splice(0).reverse()) undo();
    this.#pending.clear();
    this.#now = undefined;
  }

  [Symbol.dispose]() {
    this.reset();
  }
}

exports.MockTimers = MockTimers;
