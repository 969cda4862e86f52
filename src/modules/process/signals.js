// Signals as events of `process`.
"use strict";

const binding = native("watchers");
const { signals } = native("os");
const errors = require("host/errors");

const watchers = new Map();

exports.watch = function watch(name) {
  if (signals[name] === undefined || watchers.has(name)) return;
  const watcher = binding.watchSignal(signals[name], (number) => native("process").process.emit(name, name, number));
  if (typeof watcher === "number") throw errors.errnoError(watcher, "uv_signal_start");
  binding.setReferenced(watcher, false);
  watchers.set(name, watcher);
};

exports.unwatch = function unwatch(name) {
  binding.close(watchers.get(name));
  watchers.delete(name);
};

exports.toNumber = function toNumber(signal) {
  const number = Number.isInteger(signal)
    ? signal
    : typeof signal === "string"
      ? signals[signal.toUpperCase()]
      : undefined;
  if (number === undefined) throw errors.ERR_UNKNOWN_SIGNAL(signal);
  return number;
};

exports.toName = (number) => Object.keys(signals).find((name) => signals[name] === number) ?? null;
