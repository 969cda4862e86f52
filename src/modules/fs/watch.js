// fs.watch, which the system notifies, and fs.watchFile, which polls.
"use strict";

const binding = native("watchers");
const fs = require("fs");
const path = require("path");
const EventEmitter = require("events");
const errors = require("host/errors");
const { toPath, toOptions, encodeName } = require("modules/fs/options");
const { emitWarning, nextTick, noop, onAbort } = require("host/tools");

const { setInterval, clearInterval } = native("timers").functions;

function toMatcher(pattern) {
  if (typeof pattern === "function") return pattern;
  if (pattern instanceof RegExp) return (name) => pattern.test(name);
  if (typeof pattern !== "string")
    throw errors.ERR_INVALID_ARG_TYPE("options.ignore", ["string", "RegExp", "Function"], pattern);
  if (pattern === "") throw errors.ERR_INVALID_ARG_VALUE("options.ignore", pattern, "must be a non-empty string");
  return (name) => path.matchesGlob(pattern.includes("/") ? name : path.basename(name), pattern);
}

class FSWatcher extends EventEmitter {
  #watchers = new Map();
  #root;
  #options;
  #isReferenced;
  #ignored;

  constructor(root, options) {
    super();
    this.#root = root;
    this.#options = options;
    this.#isReferenced = options.persistent ?? true;
    errors.validateBoolean(this.#isReferenced, "options.persistent");
    errors.validateBoolean(options.recursive ?? false, "options.recursive");
    this.#ignored = [options.ignore ?? []].flat().map(toMatcher);
    errors.validateBoolean(options.throwIfNoEntry ?? true, "options.throwIfNoEntry");
    try {
      this.#add("");
    } catch (error) {
      this.close();
      if (error.code !== "ENOENT" || options.throwIfNoEntry !== false) throw error;
    }
  }

  #add(folder) {
    const target = path.join(this.#root, folder);
    const watcher = binding.watchFiles(target, (errno, isRename, name) =>
      this.#notify(errno, isRename, path.join(folder, name)),
    );
    if (typeof watcher === "number")
      throw Object.assign(errors.errnoError(watcher, "watch"), { path: target, filename: target });
    this.#watchers.set(folder, watcher);
    binding.setReferenced(watcher, this.#isReferenced);
    if (!this.#options.recursive || !fs.statSync(target).isDirectory()) return;
    for (const entry of fs.readdirSync(target, { withFileTypes: true }))
      if (entry.isDirectory()) this.#add(path.join(folder, entry.name));
  }

  #notify(errno, isRename, name) {
    if (errno) return this.emit("error", errors.errnoError(errno, "watch"));
    if (this.#ignored.some((matches) => matches(name))) return false;
    if (this.#options.recursive && isRename) {
      binding.close(this.#watchers.get(name));
      this.#watchers.delete(name);
      try {
        if (fs.lstatSync(path.join(this.#root, name)).isDirectory()) {
          this.#add(name);
          // What was made in it before it was watched would otherwise be missed.
          for (const inner of fs.readdirSync(path.join(this.#root, name)))
            nextTick(() => this.#watchers.size && this.#notify(0, true, path.join(name, inner)));
        }
      } catch {
        // It is already gone again.
      }
    }
    return this.emit("change", isRename ? "rename" : "change", encodeName(name, this.#options.encoding));
  }

  #setReferenced(isReferenced) {
    this.#isReferenced = isReferenced;
    for (const watcher of this.#watchers.values()) binding.setReferenced(watcher, isReferenced);
    return this;
  }

  ref() {
    return this.#setReferenced(true);
  }

  unref() {
    return this.#setReferenced(false);
  }

  close() {
    if (this.#watchers.size) nextTick(() => this.emit("close"));
    for (const watcher of this.#watchers.values()) binding.close(watcher);
    this.#watchers.clear();
  }
}

function watch(filename, options, listener) {
  if (typeof options === "function") listener = options;
  options = toOptions(options);
  const watcher = new FSWatcher(String(toPath(filename, "filename")), options);
  if (listener) watcher.on("change", listener);
  if (options.signal)
    watcher.once(
      "close",
      onAbort(options.signal, () => watcher.close()),
    );
  return watcher;
}

/** fs.promises.watch */
async function* iterateChanges(filename, options = {}) {
  if (typeof options !== "string") errors.validateObject(options, "options");
  const { maxQueue = 2048, overflow = "ignore", signal } = toOptions(options);
  errors.validateInteger(maxQueue, "options.maxQueue");
  errors.validateOneOf(overflow, "options.overflow", ["ignore", "error", "throw"]);
  if (signal?.aborted) throw errors.abortError(signal);
  const queue = [];
  let failure;
  let wake = noop;
  const watcher = watch(filename, options, (eventType, name) => {
    if (queue.length < maxQueue) queue.push({ __proto__: null, eventType, filename: name });
    else if (overflow === "ignore") emitWarning("fs.watch maxQueue exceeded");
    else {
      queue.length = 0;
      failure ??= errors.coded(Error, "ERR_FS_WATCH_QUEUE_OVERFLOW", `fs.watch() queued more than ${maxQueue} events`);
    }
    wake();
  });
  watcher.on("error", (error) => wake((failure ??= error))).on("close", () => wake());
  try {
    while (!signal?.aborted) {
      if (failure) throw failure;
      if (queue.length) yield queue.shift();
      else await new Promise((resolve) => (wake = resolve));
    }
    throw errors.abortError(signal);
  } finally {
    watcher.close();
  }
}

class StatWatcher extends EventEmitter {
  #timer;

  constructor(file, { interval = 5007, persistent = true, bigint }) {
    super();
    const { Stats, BigIntStats } = require("modules/fs/stats");
    const { operations, runSync } = require("modules/fs/operations");
    const { tryPlan } = require("modules/fs/trees");
    const missing = new (bigint ? BigIntStats : Stats)(Array(18).fill(0));
    const look = () => runSync(tryPlan(operations.stat(file, { bigint }))) ?? missing;
    let previous = look();
    if (previous === missing) nextTick(() => this.emit("change", missing, missing));
    this.#timer = setInterval(() => {
      const [before, now] = [previous, (previous = look())];
      if (["mtimeMs", "ctimeMs", "size", "ino"].some((field) => before[field] !== now[field]))
        this.emit("change", now, before);
    }, interval);
    if (!persistent) this.unref();
  }

  ref() {
    this.#timer.ref();
    return this;
  }

  unref() {
    this.#timer.unref();
    return this;
  }

  stop() {
    clearInterval(this.#timer);
    nextTick(() => this.emit("stop"));
  }
}

const polled = new Map();
const keyOf = (filename) => path.resolve(String(toPath(filename)));

function watchFile(filename, options, listener) {
  if (typeof options !== "object" || options === null) [options, listener] = [{}, options ?? listener];
  const file = keyOf(filename);
  errors.validateFunction(listener, "listener");
  if (!polled.has(file)) polled.set(file, new StatWatcher(file, options));
  return polled.get(file).on("change", listener);
}

function unwatchFile(filename, listener) {
  const watcher = polled.get(keyOf(filename));
  if (typeof listener === "function") watcher?.off("change", listener);
  else watcher?.removeAllListeners("change");
  if (watcher?.listenerCount("change") !== 0) return;
  watcher.stop();
  polled.delete(keyOf(filename));
}

Object.assign(exports, { watch, iterateChanges, watchFile, unwatchFile });
