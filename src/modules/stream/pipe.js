// Connecting a readable stream to writable ones, and to a source that only emits events.
"use strict";

const { fail } = require("modules/stream/lifecycle");
const { prependListener } = require("modules/stream/legacy");
const { nextTick } = require("host/tools");

exports.pipe = function pipe(source, target, options) {
  const state = source._readableState;
  if (state.pipes.length === 1 && !state.multiAwaitDrain) {
    state.multiAwaitDrain = true;
    state.awaitDrainWriters = new Set(state.awaitDrainWriters ? [state.awaitDrainWriters] : []);
  }
  state.pipes.push(target);
  let hasWaited = false;
  let isDetached = false;

  const unpipe = () => source.unpipe(target);
  const onEnd = options?.end !== false && !target._isStdio ? () => target.end() : unpipe;

  function onDrain() {
    if (state.multiAwaitDrain) state.awaitDrainWriters.delete(target);
    else if (state.awaitDrainWriters === target) state.awaitDrainWriters = null;
    const isWaiting = state.multiAwaitDrain ? state.awaitDrainWriters.size > 0 : state.awaitDrainWriters !== null;
    if (!isWaiting && source.listenerCount("data") > 0) source.resume();
  }

  function waitForDrain() {
    if (!isDetached) {
      if (state.multiAwaitDrain && state.pipes.includes(target)) state.awaitDrainWriters.add(target);
      else if (state.pipes[0] === target) state.awaitDrainWriters = target;
      source.pause();
    }
    if (!hasWaited) target.on("drain", onDrain);
    hasWaited = true;
  }

  function onData(chunk) {
    try {
      if (target.write(chunk) === false) waitForDrain();
    } catch (error) {
      if (typeof target.destroy !== "function") throw error;
      target.destroy(error);
    }
  }

  function onError(error) {
    unpipe();
    target.removeListener("error", onError);
    if (target.listenerCount("error") > 0) return;
    const targetState = target._writableState ?? target._readableState;
    if (targetState && !targetState.errorEmitted) fail(target, error);
    else target.emit("error", error);
  }

  function onUnpipe(stream, notice) {
    // One notice detaches one pipe, even where the same two streams were piped twice.
    if (stream !== source || notice?.hasUnpiped !== false) return;
    notice.hasUnpiped = isDetached = true;
    for (const name of ["close", "finish"]) target.removeListener(name, unpipe);
    target.removeListener("drain", onDrain);
    target.removeListener("error", onError);
    target.removeListener("unpipe", onUnpipe);
    source.removeListener("end", onEnd);
    source.removeListener("data", onData);
    if (hasWaited && state.awaitDrainWriters && (target._writableState?.needDrain ?? true)) onDrain();
  }

  if (state.endEmitted) nextTick(onEnd);
  else source.once("end", onEnd);
  target.on("unpipe", onUnpipe);
  source.on("data", onData);
  prependListener(target, "error", onError);
  for (const name of ["close", "finish"]) target.once(name, unpipe);
  target.emit("pipe", source);
  if (target.writableNeedDrain === true) waitForDrain();
  else if (!state.flowing) source.resume();
  return target;
};

exports.unpipe = function unpipe(source, target) {
  const { pipes } = source._readableState;
  const index = pipes.indexOf(target);
  const removed = !target ? pipes.splice(0) : index >= 0 ? pipes.splice(index, 1) : [];
  if (removed.length && pipes.length === 0) source.pause();
  for (const each of removed) each.emit("unpipe", source, { hasUnpiped: false });
  return source;
};

exports.wrap = function wrap(stream, source) {
  let isPaused = false;
  source.on("data", (chunk) => {
    if (stream.push(chunk) || !source.pause) return;
    isPaused = true;
    source.pause();
  });
  source.on("end", () => stream.push(null));
  source.on("error", (error) => fail(stream, error));
  for (const name of ["close", "destroy"]) source.on(name, () => stream.destroy());
  stream._read = () => {
    const resumes = isPaused;
    isPaused = false;
    if (resumes) source.resume?.();
  };
  for (const key of Object.keys(source)) {
    if (stream[key] === undefined && typeof source[key] === "function") stream[key] = source[key].bind(source);
  }
  return stream;
};
