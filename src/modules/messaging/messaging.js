// MessageChannel and MessagePort
"use strict";

const binding = native("ports");
const { hostKind } = native("engine");
const { setClosing } = native("timers");
const {
  Event,
  EventTarget,
  defineHandler,
  fire,
  stateOf,
  kListenersChanged,
} = require("modules/event_target/event_target");
const { flatten, unflatten, takesShortcuts, toTransfers, cloneError, kTransfer } = require("modules/messaging/clone");
const { callable, mixin, setTag, kInspect } = require("host/tools");

const errors = () => require("host/errors");
const permit = Symbol("permit");
const isNode = hostKind === "node";

function toMessageInit(init) {
  const { origin = "", lastEventId = "", source = null, ports = [] } = init;
  const show = (value) => require("modules/util/inspect").inspect(value);
  function checkPort(value, name) {
    if (value instanceof MessagePort) return value;
    const expectation = `Expected eventInitDict.${name} ("${show(value)}") to be an instance of MessagePort.`;
    throw new TypeError(`MessageEvent constructor: ${expectation}`);
  }
  if (Object(ports) !== ports || !ports[Symbol.iterator])
    throw new TypeError(`MessageEvent constructor: eventInitDict.ports (${show(ports)}) is not iterable.`);
  return {
    data: init.data ?? null,
    origin: `${origin}`,
    lastEventId: `${lastEventId}`,
    source: source === null || source === globalThis ? source : checkPort(source, "source"),
    ports: Object.freeze(Array.from(ports, (port, i) => checkPort(port, `ports[${i}]`))),
  };
}

const noPorts = Object.freeze([]);

/** `fields` has all five members, already checked. */
class PlainMessageEvent extends Event {
  #fields;

  constructor(type, options, fields) {
    super(type, options);
    this.#fields = fields;
  }

  get data() {
    return this.#fields.data;
  }

  get origin() {
    return this.#fields.origin;
  }

  get lastEventId() {
    return this.#fields.lastEventId;
  }

  get source() {
    return this.#fields.source;
  }

  get ports() {
    return this.#fields.ports;
  }
}
for (const name of ["data", "origin", "lastEventId", "source", "ports"])
  Object.defineProperty(PlainMessageEvent.prototype, name, { enumerable: true });
setTag(Object.defineProperty(PlainMessageEvent, "name", { value: "MessageEvent" }));

/** Checks a program's options. Our own events need no checks, so they are made without it. */
function MessageEvent(type, init = undefined) {
  if (arguments.length === 0) throw errors().ERR_MISSING_ARGS("type");
  return Reflect.construct(PlainMessageEvent, [type, init, toMessageInit(Object(init))], new.target);
}
MessageEvent.prototype = Object.assign(PlainMessageEvent.prototype, { constructor: MessageEvent });
Object.setPrototypeOf(MessageEvent, Event);

const messageEvent = (data, ports = noPorts) =>
  new PlainMessageEvent("message", undefined, { data, origin: "", lastEventId: "", source: null, ports });

/** Node's ports also have an emitter's methods, whose listeners get the data rather than the event. */
class NodeEventTarget extends EventTarget {}

/** Methods that give an open port's or channel's handle, and take its next message. */
const kHandle = Symbol("handle");
const kReceive = Symbol("receive");

function receiveFrom(handle) {
  const list = binding.receive(handle);
  return list ? { message: unflatten(list)[0] } : undefined;
}

class MessagePort extends (isNode ? NodeEventTarget : EventTarget) {
  #handle;
  #isHeard = false;
  #isStarted = false;
  #isReferenced = false;
  /** While a message is being delivered: those that had arrived when a listener closed the port. */
  #unread;

  constructor(key, handle) {
    if (key !== permit) throw errors().coded(TypeError, "ERR_CONSTRUCT_CALL_INVALID", "Constructor cannot be called");
    super();
    this.#handle = handle;
  }

  #deliver = (list) => {
    if (list === null) return this.close();
    const lists = (this.#unread = [list]);
    for (let i = 0; i < lists.length; i++) {
      const [data, ports] = unflatten(lists[i]);
      fire(this, messageEvent(data, ports), true);
    }
    return (this.#unread = undefined);
  };

  [kHandle]() {
    return this.#handle;
  }

  [kReceive]() {
    return receiveFrom(this.#handle);
  }

  #update() {
    binding.listen(this.#handle, this.#deliver, this.#isReferenced, !this.#isStarted);
  }

  postMessage(value, options) {
    if (arguments.length === 0) throw errors().ERR_MISSING_ARGS("value");
    if (options === undefined && takesShortcuts() && binding.postPlain(this.#handle, value)) return;
    const transfers = toTransfers(options);
    if (transfers.includes(this)) throw cloneError("Transfer list contains source port");
    const ports = transfers.filter((item) => item instanceof MessagePort);
    if (ports.some((port) => !port.#handle)) throw cloneError("MessagePort in transfer list is already detached");
    binding.post(this.#handle, flatten([value, ports], transfers));
  }

  start() {
    this.#isStarted = true;
    this.#update();
  }

  close(callback) {
    if (typeof callback === "function") this.addEventListener("close", () => callback(), { once: true });
    for (let list; isNode && this.#unread && (list = binding.receive(this.#handle));) this.#unread.push(list);
    binding.close(this[kTransfer]());
  }

  [kTransfer]() {
    const handle = this.#handle;
    this.#handle = undefined;
    if (handle && isNode) setClosing(() => fire(this, new Event("close")));
    return handle && binding.move(handle);
  }

  // In Node, the first listener starts a port and keeps the process alive, until `unref` or the last one goes.
  [kListenersChanged](type, count) {
    if (type === "message" && isNode && this.#isHeard !== count > 0)
      this.#isHeard = this.#isStarted = this.#isReferenced = count > 0;
    if (type === "message" || type === "close") this.#update();
  }

  ref() {
    this.#isReferenced = true;
    this.#update();
  }

  unref() {
    this.#isReferenced = false;
    this.#update();
  }

  [kInspect](depth, options, inspect) {
    return `MessagePort ${inspect({ active: this.#handle !== undefined, refed: this.hasRef() }, options)}`;
  }

  hasRef() {
    return this.#isReferenced && this.#handle !== undefined;
  }
}
defineHandler(MessagePort.prototype, "message");
defineHandler(MessagePort.prototype, "messageerror");
setTag(MessagePort);

function listen(port, type, listener, once) {
  const callback = (event) => listener.call(port, type === "message" ? event.data : event.detail);
  port.addEventListener(type, Object.assign(callback, { listener }), { once });
  return port;
}

function removeWhere(port, type, matches) {
  for (const callback of stateOf(port).callbacks(type)) if (matches(callback)) port.removeEventListener(type, callback);
  return port;
}

const emitterMethods = {
  on(type, listener) {
    return listen(this, type, listener, false);
  },
  once(type, listener) {
    return listen(this, type, listener, true);
  },
  off(type, listener) {
    return removeWhere(this, type, (callback) => callback === listener || callback.listener === listener);
  },
  removeAllListeners(type) {
    for (const each of type === undefined ? this.eventNames() : [type]) removeWhere(this, each, () => true);
    return this;
  },
  emit(type, value) {
    const isHeard = this.listenerCount(type) > 0;
    this.dispatchEvent(
      type === "message"
        ? new MessageEvent(type, { data: value })
        : new (require("modules/event_target/event_target").CustomEvent)(type, { detail: value }),
    );
    return isHeard;
  },
  listenerCount(type) {
    return stateOf(this).count(type);
  },
  eventNames() {
    return stateOf(this).types();
  },
  setMaxListeners(count) {
    stateOf(this).maxListeners = count;
    return this;
  },
};
mixin(NodeEventTarget.prototype, {
  ...emitterMethods,
  addListener: emitterMethods.on,
  removeListener: emitterMethods.off,
});

const wrapPort = (handle) => new MessagePort(permit, handle);

function MessageChannel() {
  if (!new.target)
    throw errors().coded(TypeError, "ERR_CONSTRUCT_CALL_REQUIRED", "Cannot call constructor without `new`");
  [this.port1, this.port2] = binding.createChannel().map(wrapPort);
}
setTag(MessageChannel);

/** Sends to the other ports that subscribe to `topic`, in any thread. Returns whether there was one. */
function publish(topic, value, transfers = [], sender = undefined) {
  return binding.broadcast(
    sender,
    flatten([value, transfers.filter((item) => item instanceof MessagePort)], transfers),
    topic,
  );
}

const subscribe = (topic) => wrapPort(binding.subscribe(topic));

class BroadcastChannel extends EventTarget {
  #name;
  #handle;

  constructor(name) {
    if (arguments.length === 0) throw errors().ERR_MISSING_ARGS("name");
    super();
    this.#name = `${name}`;
    this.#handle = binding.subscribe(this.#topic);
    this.#listen(isNode);
  }

  static #check(receiver) {
    if (Object(receiver) !== receiver || !(#name in receiver)) throw errors().ERR_INVALID_THIS("BroadcastChannel");
    return receiver;
  }

  /** Quoted, so that it is none of the runtime's own topics and has no null character. */
  get #topic() {
    return JSON.stringify(this.#name);
  }

  #listen(isReferenced) {
    binding.listen(this.#handle, (list) => list && fire(this, messageEvent(unflatten(list)[0]), true), isReferenced);
    return this;
  }

  [kReceive]() {
    return receiveFrom(this.#handle);
  }

  get name() {
    return BroadcastChannel.#check(this).#name;
  }

  postMessage(value) {
    BroadcastChannel.#check(this);
    if (arguments.length === 0) throw errors().ERR_MISSING_ARGS("message");
    if (!this.#handle)
      throw new (require("modules/dom_exception/dom_exception").DOMException)(
        "BroadcastChannel is closed.",
        "InvalidStateError",
      );
    publish(this.#topic, value, [], this.#handle);
  }

  close() {
    binding.close(BroadcastChannel.#check(this).#handle);
    this.#handle = undefined;
  }

  ref() {
    return BroadcastChannel.#check(this).#listen(true);
  }

  unref() {
    return BroadcastChannel.#check(this).#listen(false);
  }

  [kInspect](depth, options, inspect) {
    return `BroadcastChannel ${inspect({ name: this.#name, active: this.#handle !== undefined }, options)}`;
  }
}
defineHandler(BroadcastChannel.prototype, "message");
defineHandler(BroadcastChannel.prototype, "messageerror");

Object.assign(exports, {
  BroadcastChannel,
  MessageChannel,
  MessagePort: callable(MessagePort),
  MessageEvent,
  wrapPort,
  publish,
  subscribe,
  isClosed: (port) => !port[kHandle](),
  /** The next `{ message }` of a port or a BroadcastChannel, if one is waiting. */
  receiveNow: (port) => port[kReceive](),
});
