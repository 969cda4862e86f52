"use strict";

const { getContext, setContext } = native("engine");
const { validateFunction, validateString, validateObject, ERR_NOT_SUPPORTED } = require("host/errors");

// The async context is a list with an entry for each storage in use. It is shared, so setting a store copies the
// entries before the one that it replaces.
function without(entry, storage) {
  if (entry === undefined) return undefined;
  if (entry.storage === storage) return entry.next;
  const next = without(entry.next, storage);
  return next === entry.next ? entry : { storage: entry.storage, store: entry.store, next };
}

function find(entry, storage) {
  while (entry !== undefined && entry.storage !== storage) entry = entry.next;
  return entry;
}

function runIn(context, callback, receiver, args) {
  const outer = getContext();
  setContext(context);
  try {
    return Reflect.apply(callback, receiver, args);
  } finally {
    setContext(outer);
  }
}

class AsyncLocalStorage {
  #defaultValue;
  #name;

  constructor(options = {}) {
    validateObject(options, "options");
    this.#defaultValue = options.defaultValue;
    this.#name = options.name === undefined ? "" : `${options.name}`;
  }

  static bind(callback) {
    return AsyncResource.bind(callback);
  }

  static snapshot() {
    const context = getContext();
    return (callback, ...args) => runIn(context, callback, undefined, args);
  }

  get name() {
    return this.#name;
  }

  getStore() {
    return this.#storeIn(getContext());
  }

  #storeIn(context) {
    const entry = find(context, this);
    return entry === undefined ? this.#defaultValue : entry.store;
  }

  enterWith(store) {
    setContext({ storage: this, store, next: without(getContext(), this) });
  }

  run(store, callback, ...args) {
    const outer = getContext();
    if (Object.is(this.#storeIn(outer), store)) return callback(...args);
    const inner = { storage: this, store, next: without(outer, this) };
    setContext(inner);
    try {
      return callback(...args);
    } finally {
      // What the callback entered in other storages stays.
      if (getContext() === inner) setContext(outer);
      else this.enterWith(this.#storeIn(outer));
    }
  }

  exit(callback, ...args) {
    return this.run(undefined, callback, ...args);
  }

  withScope(store) {
    const previous = this.getStore();
    let isOpen = true;
    const dispose = () => {
      if (isOpen) this.enterWith(previous);
      isOpen = false;
    };
    this.enterWith(store);
    return { dispose, [Symbol.dispose]: dispose };
  }

  disable() {
    const entry = find(getContext(), this);
    if (entry !== undefined) entry.storage = null;
  }
}

let lastId = 1;
const root = { asyncId: () => 0, triggerAsyncId: () => 0 };
let running = root;

class AsyncResource {
  #context = getContext();
  #id = ++lastId;
  #triggerId;

  constructor(type, options = {}) {
    validateString(type, "type");
    this.#triggerId = (typeof options === "number" ? options : options.triggerAsyncId) ?? running.asyncId();
  }

  static bind(callback, type, receiver) {
    return new AsyncResource(type || callback?.name || "bound-anonymous-fn").bind(callback, receiver);
  }

  runInAsyncScope(callback, receiver, ...args) {
    const outer = running;
    running = this;
    try {
      return runIn(this.#context, callback, receiver, args);
    } finally {
      running = outer;
    }
  }

  bind(callback, receiver) {
    validateFunction(callback, "fn");
    const resource = this;
    function bound(...args) {
      return resource.runInAsyncScope(callback, receiver === undefined ? this : receiver, ...args);
    }
    return Object.defineProperty(bound, "length", { value: callback.length });
  }

  emitDestroy() {
    return this;
  }

  asyncId() {
    return this.#id;
  }

  triggerAsyncId() {
    return this.#triggerId;
  }
}

Object.assign(exports, {
  AsyncLocalStorage,
  AsyncResource,
  executionAsyncId: () => running.asyncId(),
  triggerAsyncId: () => running.triggerAsyncId(),
  executionAsyncResource: () => running,
  createHook: () => ({
    enable() {
      throw ERR_NOT_SUPPORTED("Enabling an async hook");
    },
    disable() {
      return this;
    },
  }),
});
