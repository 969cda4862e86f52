"use strict";

const { reportError } = native("engine");
const errors = require("host/errors");
const { nextTick, once } = require("host/tools");

require("host/tools").hasChannels = true;

const channels = new Map();
const traceEvents = ["start", "end", "asyncStart", "asyncEnd", "error"];

class Channel {
  #subscribers = [];
  #stores = new Map();

  constructor(name) {
    this.name = name;
  }

  get hasSubscribers() {
    return this.#subscribers.length > 0 || this.#stores.size > 0;
  }

  subscribe(subscriber) {
    errors.validateFunction(subscriber, "subscription");
    this.#subscribers = [...this.#subscribers, subscriber];
  }

  unsubscribe(subscriber) {
    const index = this.#subscribers.indexOf(subscriber);
    if (index >= 0) this.#subscribers = this.#subscribers.toSpliced(index, 1);
    return index >= 0;
  }

  bindStore(storage, transform = (message) => message) {
    this.#stores.set(storage, transform);
  }

  unbindStore(storage) {
    return this.#stores.delete(storage);
  }

  publish(message) {
    for (const subscriber of this.#subscribers) {
      try {
        subscriber(message, this.name);
      } catch (error) {
        nextTick(reportError, error);
      }
    }
  }

  runStores(message, action, receiver, ...args) {
    let run = () => {
      this.publish(message);
      return action.apply(receiver, args);
    };
    for (const [storage, transform] of this.#stores) {
      const inner = run;
      try {
        const store = transform(message);
        run = () => storage.run(store, inner);
      } catch (error) {
        nextTick(reportError, error);
      }
    }
    return run();
  }
}

function channel(name) {
  if (typeof name !== "string" && typeof name !== "symbol")
    throw errors.ERR_INVALID_ARG_TYPE("channel", ["string", "symbol"], name);
  if (!channels.has(name)) channels.set(name, new Channel(name));
  if (name === "tracing:module.require:start") traceRequire();
  return channels.get(name);
}

/** Costs nothing until a program asks for the channel. */
const traceRequire = once(() => {
  const { prototype } = native("modules").Module;
  const tracing = new TracingChannel("module.require");
  const load = prototype.require;
  prototype.require = function require(id) {
    return tracing.traceSync(load, { parentFilename: this.filename, id }, this, id);
  };
});

class TracingChannel {
  constructor(source) {
    if (typeof source !== "string" && (typeof source !== "object" || source === null)) {
      throw errors.ERR_INVALID_ARG_TYPE("nameOrChannels", ["string", "object", "TracingChannel"], source);
    }
    for (const event of traceEvents) {
      const value = typeof source === "string" ? channel(`tracing:${source}:${event}`) : source[event];
      if (!(value instanceof Channel)) throw errors.ERR_INVALID_ARG_TYPE(`nameOrChannels.${event}`, "Channel", value);
      Object.defineProperty(this, event, { value });
    }
  }

  get hasSubscribers() {
    return traceEvents.some((event) => this[event].hasSubscribers);
  }

  subscribe(subscribers) {
    for (const event of traceEvents) if (subscribers[event]) this[event].subscribe(subscribers[event]);
  }

  unsubscribe(subscribers) {
    return traceEvents
      .map((event) => !subscribers[event] || this[event].unsubscribe(subscribers[event]))
      .every(Boolean);
  }

  #fail(context, error) {
    context.error = error;
    this.error.publish(context);
  }

  #trace(context, action) {
    return this.start.runStores(context, () => {
      try {
        return action();
      } catch (error) {
        this.#fail(context, error);
        throw error;
      } finally {
        this.end.publish(context);
      }
    });
  }

  traceSync(action, context = {}, receiver, ...args) {
    if (!this.hasSubscribers) return action.apply(receiver, args);
    return this.#trace(context, () => (context.result = action.apply(receiver, args)));
  }

  tracePromise(action, context = {}, receiver, ...args) {
    if (!this.hasSubscribers) return action.apply(receiver, args);
    const publishEnd = () => [this.asyncStart, this.asyncEnd].forEach((each) => each.publish(context));
    const onResult = (result) => {
      context.result = result;
      publishEnd();
      return result;
    };
    const onError = (error) => {
      this.#fail(context, error);
      publishEnd();
      throw error;
    };
    return this.#trace(context, () => Promise.resolve(action.apply(receiver, args)).then(onResult, onError));
  }

  traceCallback(action, position = -1, context = {}, receiver, ...args) {
    if (!this.hasSubscribers) return action.apply(receiver, args);
    const callback = args.at(position);
    errors.validateFunction(callback, "callback");
    const tracing = this;
    function traced(...results) {
      if (results[0]) tracing.#fail(context, results[0]);
      else context.result = results[1];
      return tracing.asyncStart.runStores(context, () => {
        try {
          return callback.apply(this, results);
        } finally {
          tracing.asyncEnd.publish(context);
        }
      });
    }
    return this.#trace(context, () => action.apply(receiver, args.with(position, traced)));
  }
}

Object.assign(exports, {
  Channel,
  channel,
  subscribe: (name, subscriber) => channel(name).subscribe(subscriber),
  unsubscribe: (name, subscriber) => channel(name).unsubscribe(subscriber),
  hasSubscribers: (name) => channels.get(name)?.hasSubscribers ?? false,
  tracingChannel: (source) => new TracingChannel(source),
});
