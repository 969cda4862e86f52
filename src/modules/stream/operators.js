// The array-like methods of Readable. Each takes the stream first.
"use strict";

const errors = require("host/errors");
const { Readable } = require("modules/stream/readable");
const { AbortController, AbortSignal } = require("modules/abort/abort");
const { noop } = require("host/tools");

const skip = Symbol("skip");

function checkOptions(options) {
  if (options !== undefined && options !== null) errors.validateObject(options, "options");
  errors.validateSignal(options?.signal ?? undefined);
}

function checkAborted(signal) {
  if (signal?.aborted) throw errors.abortError(signal);
}

/** An async iterable of `transform`'s results in order, with several calls in flight. */
function mapped(stream, transform, options) {
  errors.validateFunction(transform, "fn");
  checkOptions(options);
  const concurrency = Math.floor(options?.concurrency ?? 1);
  errors.validateInteger(concurrency, "options.concurrency", 1);
  const extra = Math.floor(options?.highWaterMark ?? concurrency - 1);
  errors.validateInteger(extra, "options.highWaterMark", 0);

  return (async function* results() {
    const signal = AbortSignal.any(options?.signal ? [options.signal] : []);
    const queue = [];
    let running = 0;
    let isStopped = false;
    let isExhausted = false;
    let wakeProducer = noop;
    let wakeConsumer = noop;
    const isFull = () => running >= concurrency || queue.length >= concurrency + extra;

    function enqueue(promise) {
      running++;
      const release = () => {
        running--;
        if (!isFull() || isStopped) wakeProducer();
      };
      promise.then(release, () => {
        isStopped = true;
        release();
      });
      queue.push(promise);
      wakeConsumer();
    }

    async function produce() {
      for await (const item of stream) {
        if (isStopped) return;
        checkAborted(signal);
        let result;
        try {
          result = transform(item, { signal });
        } catch (error) {
          result = Promise.reject(error);
        }
        if (result !== skip) enqueue(Promise.resolve(result));
        if (!isStopped && isFull()) await new Promise((resolve) => (wakeProducer = resolve));
      }
    }

    produce()
      .catch((error) => enqueue(Promise.reject(error)))
      .then(() => {
        isExhausted = true;
        wakeConsumer();
      });
    try {
      while (queue.length || !isExhausted) {
        if (queue.length === 0) {
          await new Promise((resolve) => (wakeConsumer = resolve));
          continue;
        }
        const value = await queue[0];
        checkAborted(signal);
        if (value !== skip) yield value;
        queue.shift();
        if (!isFull()) wakeProducer();
      }
    } finally {
      isStopped = true;
      wakeProducer();
    }
  })();
}

function filtered(stream, test, options) {
  errors.validateFunction(test, "fn");
  return mapped(stream, async (item, context) => ((await test(item, context)) ? item : skip), options);
}

async function* flattened(source) {
  for await (const item of source) yield* item;
}

function sliced(stream, count, options, isTaking) {
  checkOptions(options);
  count = Number(count) || 0;
  if (count < 0) throw errors.ERR_OUT_OF_RANGE("number", ">= 0", count);
  return (async function* slice() {
    checkAborted(options?.signal);
    for await (const item of stream) {
      checkAborted(options?.signal);
      if (count-- > 0 === isTaking) yield item;
      if (isTaking && count <= 0) return;
    }
  })();
}

async function firstMatch(stream, test, options) {
  for await (const value of filtered(stream, test, options)) return { value };
  return undefined;
}

Object.assign(exports, {
  map: (stream, transform, options) => Readable.from(mapped(stream, transform, options)),
  filter: (stream, test, options) => Readable.from(filtered(stream, test, options)),
  flatMap: (stream, transform, options) => Readable.from(flattened(mapped(stream, transform, options))),
  drop: (stream, count, options) => Readable.from(sliced(stream, count, options, false)),
  take: (stream, count, options) => Readable.from(sliced(stream, count, options, true)),
  find: async (stream, test, options) => (await firstMatch(stream, test, options))?.value,
  some: async (stream, test, options) => Boolean(await firstMatch(stream, test, options)),

  async every(stream, test, options) {
    errors.validateFunction(test, "fn");
    return !(await firstMatch(stream, async (...args) => !(await test(...args)), options));
  },

  async forEach(stream, visit, options) {
    errors.validateFunction(visit, "fn");
    await firstMatch(stream, async (...args) => void (await visit(...args)), options);
  },

  async toArray(stream, options) {
    checkOptions(options);
    const items = [];
    for await (const item of stream) {
      checkAborted(options?.signal);
      items.push(item);
    }
    return items;
  },

  async reduce(stream, reducer, ...rest) {
    errors.validateFunction(reducer, "reducer");
    const options = rest[1];
    checkOptions(options);
    const controller = new AbortController();
    const signal = options?.signal ? AbortSignal.any([options.signal, controller.signal]) : controller.signal;
    let total = rest.length ? rest[0] : skip;
    try {
      if (signal.aborted) stream.once("error", noop).destroy(errors.abortError(signal));
      checkAborted(signal);
      for await (const item of stream) {
        checkAborted(signal);
        total = total === skip ? item : await reducer(total, item, { signal });
      }
    } finally {
      controller.abort();
    }
    if (total === skip)
      throw errors.coded(TypeError, "ERR_MISSING_ARGS", "Reduce of an empty stream requires an initial value");
    return total;
  },
});
