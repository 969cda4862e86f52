"use strict";

const timers = native("timers").functions;
const { onAbort } = require("host/tools");
const errors = require("host/errors");

function check(delay, options) {
  if (delay !== undefined) errors.validateNumber(delay, "delay");
  errors.validateObject(options, "options");
  errors.validateSignal(options.signal);
  if (options.ref !== undefined) errors.validateBoolean(options.ref, "options.ref");
  if (options.signal?.aborted) throw errors.abortError(options.signal);
}

/** `start` arms a timer that calls its argument. */
function wait(start, delay, options) {
  if (options === undefined && (delay === undefined || typeof delay === "number")) return new Promise(start);
  return new Promise((resolve, reject) => {
    check(delay, options === undefined ? {} : options);
    const { signal, ref } = options;
    const timer = start((value) => {
      stopListening?.();
      resolve(value);
    });
    if (ref === false) timer.unref();
    const stopListening =
      signal &&
      onAbort(signal, () => {
        timer[Symbol.dispose]();
        reject(errors.abortError(signal));
      });
  });
}

const setTimeout = (delay, value, options) => wait((done) => timers.setTimeout(done, delay, value), delay, options);
const setImmediate = (value, options) => wait((done) => timers.setImmediate(done, value), undefined, options);

async function* setInterval(delay, value, options = {}) {
  check(delay, options);
  const { signal } = options;
  let owed = 0;
  let wake;
  const interval = timers.setInterval(() => {
    owed++;
    wake?.();
  }, delay);
  if (options.ref === false) interval.unref();
  const stopListening =
    signal &&
    onAbort(signal, () => {
      timers.clearInterval(interval);
      wake?.();
    });
  try {
    while (!signal?.aborted) {
      if (owed === 0) await new Promise((resolve) => (wake = resolve));
      for (; owed > 0; owed--) yield value;
    }
    throw errors.abortError(signal);
  } finally {
    timers.clearInterval(interval);
    stopListening?.();
  }
}

class Scheduler {
  constructor() {
    throw errors.ERR_ILLEGAL_CONSTRUCTOR();
  }

  wait(delay, options) {
    if (this !== scheduler) throw errors.ERR_INVALID_THIS("Scheduler");
    return setTimeout(delay, undefined, options);
  }

  yield() {
    if (this !== scheduler) throw errors.ERR_INVALID_THIS("Scheduler");
    return setImmediate();
  }
}
const scheduler = Object.create(Scheduler.prototype);

Object.assign(exports, { setTimeout, setImmediate, setInterval, scheduler });
