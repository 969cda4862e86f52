// A readable stream over an iterable.
"use strict";

const errors = require("host/errors");
const { nextTick } = require("host/tools");

exports.readableFrom = function readableFrom(Class, iterable, options) {
  if (typeof iterable === "string" || iterable instanceof require("buffer").Buffer) {
    return new Class({
      objectMode: true,
      ...options,
      read() {
        this.push(iterable);
        this.push(null);
      },
    });
  }
  const isAsync = Boolean(iterable?.[Symbol.asyncIterator]);
  if (!isAsync && !iterable?.[Symbol.iterator]) throw errors.ERR_INVALID_ARG_TYPE("iterable", "Iterable", iterable);
  const iterator = isAsync ? iterable[Symbol.asyncIterator]() : iterable[Symbol.iterator]();
  const stream = new Class({ objectMode: true, highWaterMark: 1, ...options });
  let isPumping = false;

  /** Returns whether the stream wants more. */
  function deliver(value) {
    if (value === null) throw errors.ERR_STREAM_NULL_VALUES();
    return stream.push(value);
  }

  // This runs without pausing for as long as the values are plain.
  async function pumpAsync(first) {
    try {
      for (let step = first; ; step = undefined) {
        step ??= isAsync ? await iterator.next() : iterator.next();
        if (step.done) return void stream.push(null);
        if (!deliver(typeof step.value?.then === "function" ? await step.value : step.value)) break;
      }
      isPumping = false;
    } catch (error) {
      stream.destroy(error);
    }
    return undefined;
  }

  function pumpSync() {
    try {
      for (;;) {
        const step = iterator.next();
        if (step.done || typeof step.value?.then === "function") return pumpAsync(step);
        if (!deliver(step.value)) break;
      }
      isPumping = false;
    } catch (error) {
      stream.destroy(error);
    }
    return undefined;
  }

  async function close(error) {
    if (error !== undefined && error !== null && typeof iterator.throw === "function") {
      const { value, done } = await iterator.throw(error);
      await value;
      if (done) return;
    }
    if (typeof iterator.return === "function") await (await iterator.return()).value;
  }

  stream._read = () => {
    if (isPumping) return;
    isPumping = true;
    if (isAsync) pumpAsync();
    else pumpSync();
  };
  stream._destroy = (error, callback) => {
    close(error).then(
      () => nextTick(callback, error),
      (failure) => nextTick(callback, failure || error),
    );
  };
  return stream;
};
