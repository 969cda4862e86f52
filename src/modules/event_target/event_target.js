// Event and EventTarget, as the DOM Standard has them.
"use strict";

const engine = native("engine");
const { checkpoint } = native("timers");
const { nextTick, onAbort, emitWarning, setTag, kInspect, kUnstoppable } = require("host/tools");
const { ListenerTable } = require("modules/event_target/listeners");

const errors = () => require("host/errors");
const phases = { NONE: 0, CAPTURING_PHASE: 1, AT_TARGET: 2, BUBBLING_PHASE: 3 };
/** A target's method that gives the next target on an event's path. */
const kParent = Symbol("parent");
/** A target's method that hears when a listener is added or removed. */
const kListenersChanged = Symbol("listenersChanged");
const isBrowser = engine.hostKind === "browser";
const isNode = engine.hostKind === "node";
const isObject = (value) => (typeof value === "object" && value !== null) || typeof value === "function";

let eventState;

function thisState(receiver) {
  const state = eventState(receiver);
  if (!state) throw errors().ERR_INVALID_THIS("Event");
  return state;
}

class Event {
  #state;

  static {
    eventState = (value) => (isObject(value) && #state in value ? value.#state : undefined);
  }

  constructor(type, options = undefined) {
    if (arguments.length === 0) throw errors().ERR_MISSING_ARGS("type");
    if (options !== undefined && options !== null && !isObject(options)) errors().validateObject(options, "options");
    this.#state = {
      type: `${type}`,
      bubbles: Boolean(options?.bubbles),
      cancelable: Boolean(options?.cancelable),
      composed: Boolean(options?.composed),
      timeStamp: engine.now(),
      target: null,
      currentTarget: null,
      eventPhase: phases.NONE,
      defaultPrevented: false,
      isTrusted: false,
      path: undefined, // only while it passes through several targets
      isStopped: false,
      isStoppedAtOnce: false,
      isPassive: false,
    };
  }

  get srcElement() {
    return this.#state.target;
  }

  get returnValue() {
    return !this.#state.defaultPrevented;
  }

  get cancelBubble() {
    return this.#state.isStopped;
  }

  set cancelBubble(stops) {
    if (stops) this.stopPropagation();
  }

  composedPath() {
    const { path, eventPhase, target } = this.#state;
    return path ? [...path] : eventPhase ? [target] : [];
  }

  preventDefault() {
    if (this.#state.cancelable && !this.#state.isPassive) this.#state.defaultPrevented = true;
  }

  stopPropagation() {
    this.#state.isStopped = true;
  }

  stopImmediatePropagation() {
    this.#state.isStopped = this.#state.isStoppedAtOnce = true;
  }

  initEvent(type, bubbles = false, cancelable = false) {
    if (!this.eventPhase) Object.assign(this.#state, { type: `${type}`, bubbles: !!bubbles, cancelable: !!cancelable });
  }

  get type() {
    return thisState(this).type;
  }

  get bubbles() {
    return thisState(this).bubbles;
  }

  get cancelable() {
    return thisState(this).cancelable;
  }

  get composed() {
    return thisState(this).composed;
  }

  get timeStamp() {
    return thisState(this).timeStamp;
  }

  get target() {
    return thisState(this).target;
  }

  get currentTarget() {
    return thisState(this).currentTarget;
  }

  get eventPhase() {
    return thisState(this).eventPhase;
  }

  get defaultPrevented() {
    return thisState(this).defaultPrevented;
  }

  get isTrusted() {
    return thisState(this).isTrusted;
  }

  [kInspect](depth, options, inspect) {
    const { type, defaultPrevented, cancelable, timeStamp } = this.#state;
    return depth < 0
      ? this.constructor.name
      : `${this.constructor.name} ${inspect({ type, defaultPrevented, cancelable, timeStamp }, options)}`;
  }
}

for (const name of [
  "type",
  "bubbles",
  "cancelable",
  "composed",
  "timeStamp",
  "target",
  "currentTarget",
  "eventPhase",
  "defaultPrevented",
  "isTrusted",
]) {
  Object.defineProperty(Event.prototype, name, { enumerable: true });
}
Object.assign(Event, phases);
Object.assign(Event.prototype, phases);

class CustomEvent extends Event {
  #detail;

  constructor(...args) {
    super(...args);
    this.#detail = args[1]?.detail ?? null;
  }

  get detail() {
    return this.#detail;
  }
}
Object.defineProperty(CustomEvent.prototype, "detail", { enumerable: true });
setTag(CustomEvent);

/** A subclass of Event whose options become read-only members; `fields` holds their defaults. */
function defineEvent(name, fields) {
  const Class = class extends Event {
    #fields = {};

    static {
      for (const field of Object.keys(fields)) {
        Object.defineProperty(this.prototype, field, {
          get() {
            return this.#fields[field];
          },
          enumerable: true,
          configurable: true,
        });
      }
    }

    constructor(...args) {
      super(...args);
      for (const field of Object.keys(fields))
        this.#fields[field] = args[1]?.[field] === undefined ? fields[field] : args[1][field];
    }
  };
  setTag(Object.defineProperty(Class, "name", { value: name }));
  return Class;
}

let ownTable;
/** The tables of objects that inherit from EventTarget without its constructor having run, as the window does. */
const adopted = new WeakMap();

/** A target's listeners, or undefined for any other value. A proxy has those of its target. */
function stateOf(target) {
  const table = ownTable(target);
  if (table !== undefined || !(target instanceof EventTarget)) return table;
  const behind = stateOf(engine.proxyDetails(target)?.[0]);
  if (behind) return behind;
  if (!adopted.has(target)) adopted.set(target, new ListenerTable());
  return adopted.get(target);
}

function thisTable(target) {
  const table = stateOf(target);
  if (!table) throw errors().ERR_INVALID_THIS("EventTarget");
  return table;
}

function reportListenerError(error) {
  if (isBrowser) engine.reportError(error);
  else nextTick(engine.reportError, error);
}

// Unsubscribes from the signal of a listener whose target was collected.
let abortLinks;
const callFunction = (action) => action();

function remove(target, table, entry) {
  table.remove(entry);
  if (entry.abortLink !== null) {
    abortLinks.unregister(entry.abortLink);
    entry.abortLink.unsubscribe();
    entry.abortLink = null;
  }
  target[kListenersChanged]?.(entry.type, table.count(entry.type));
}

function invoke(target, table, event, state, isCapturing, isFromLoop) {
  if (state.isStopped) return;
  state.currentTarget = target;
  const limit = table.additions;
  for (let entry = table.first(state.type); entry !== null && entry.serial < limit; entry = entry.next) {
    if (entry.isRemoved || entry.capture !== isCapturing || (state.isStoppedAtOnce && !entry.isUnstoppable)) continue;
    if (entry.once) remove(target, table, entry);
    state.isPassive = entry.passive;
    try {
      const { callback } = entry;
      const result = typeof callback === "function" ? callback.call(target, event) : callback.handleEvent?.(event);
      if (isNode && typeof result?.then === "function") result.then(undefined, reportListenerError);
    } catch (error) {
      reportListenerError(error);
    }
    state.isPassive = false;
    if (isFromLoop) checkpoint();
  }
}

function dispatchAlongPath(target, event, state, isFromLoop) {
  const path = (state.path = []);
  for (let node = target; node; node = node[kParent]?.()) path.push(node);
  for (const node of path.toReversed()) {
    state.eventPhase = node === target ? phases.AT_TARGET : phases.CAPTURING_PHASE;
    invoke(node, stateOf(node), event, state, true, isFromLoop);
  }
  for (const node of state.bubbles ? path : [target]) {
    state.eventPhase = node === target ? phases.AT_TARGET : phases.BUBBLING_PHASE;
    invoke(node, stateOf(node), event, state, false, isFromLoop);
  }
  state.path = undefined;
}

function dispatch(target, table, event, state, isFromLoop) {
  state.target = target;
  if (target[kParent] === undefined) {
    state.eventPhase = phases.AT_TARGET;
    if (table.hasCaptured) invoke(target, table, event, state, true, isFromLoop);
    invoke(target, table, event, state, false, isFromLoop);
  } else {
    dispatchAlongPath(target, event, state, isFromLoop);
  }
  state.eventPhase = phases.NONE;
  state.currentTarget = null;
  state.isStopped = state.isStoppedAtOnce = false;
  return !state.defaultPrevented;
}

/** The signal references `link` weakly, so that a long-lived signal retains no target. Returns the unsubscriber. */
function subscribeWeakly(signal, link) {
  const reference = new WeakRef(link);
  return onAbort(signal, () => {
    const current = reference.deref();
    if (current) remove(current.target, current.table, current.entry);
  });
}

function removeOnAbort(signal, target, table, entry) {
  const link = (entry.abortLink = { target, table, entry, unsubscribe: undefined });
  link.unsubscribe = subscribeWeakly(signal, link);
  (abortLinks ??= new FinalizationRegistry(callFunction)).register(link, link.unsubscribe, link);
}

function checkListenerLimit(target, table, type, count) {
  const limit = require("events").getMaxListeners(target);
  if (limit === 0 || count <= limit || !table.markWarned(type)) return;
  const warning = new Error(
    `Possible EventTarget memory leak detected. ${count} ${type} listeners added to ${target.constructor.name}. ` +
      `MaxListeners is ${limit}. Use events.setMaxListeners() to increase limit`,
  );
  emitWarning(Object.assign(warning, { name: "MaxListenersExceededWarning", target, type, count }));
}

const noOptions = { once: false, passive: false, signal: undefined };
const capturesOf = (options) => Boolean(isObject(options) ? options.capture : options);

// In a browser, a call with no receiver is on the window.
class EventTarget {
  #table = new ListenerTable();

  static {
    ownTable = (value) => (isObject(value) && #table in value ? value.#table : undefined);
  }

  addEventListener(type, callback, options = undefined) {
    const target = this ?? globalThis;
    const table = thisTable(target);
    if (arguments.length < 2) throw errors().ERR_MISSING_ARGS("type", "listener");
    const { once, passive, signal, [kUnstoppable]: isUnstoppable } = isObject(options) ? options : noOptions;
    const capture = capturesOf(options);
    if (signal !== undefined) errors().validateSignal(signal);
    if (callback === null || callback === undefined || signal?.aborted) return;
    if (!isObject(callback)) throw errors().ERR_INVALID_ARG_TYPE("listener", "EventListener", callback);
    type = `${type}`;
    if (table.find(type, callback, capture)) return;
    const entry = table.add(type, callback, capture, Boolean(once), Boolean(passive), Boolean(isUnstoppable));
    if (signal) removeOnAbort(signal, target, table, entry);
    const count = table.count(type);
    if (count > (table.maxListeners ?? 1) && isNode) checkListenerLimit(target, table, type, count);
    target[kListenersChanged]?.(type, count);
  }

  removeEventListener(type, callback, options = undefined) {
    const target = this ?? globalThis;
    const table = thisTable(target);
    if (arguments.length < 2) throw errors().ERR_MISSING_ARGS("type", "listener");
    const entry = table.find(`${type}`, callback, capturesOf(options));
    if (entry) remove(target, table, entry);
  }

  dispatchEvent(event) {
    const target = this ?? globalThis;
    const table = thisTable(target);
    const state = eventState(event);
    if (!state) throw errors().ERR_INVALID_ARG_TYPE("event", "Event", event);
    if (state.eventPhase)
      throw errors().coded(Error, "ERR_EVENT_RECURSION", `The event "${event.type}" is already being dispatched`);
    state.isTrusted = false;
    return dispatch(target, table, event, state, false);
  }
}
setTag(Event);
setTag(EventTarget);

/** Dispatches an event of the host's own. With no script on the stack, a browser has a checkpoint after each listener. */
function fire(target, event, isFromLoop = false) {
  const state = eventState(event);
  state.isTrusted = true;
  return dispatch(target, stateOf(target), event, state, isFromLoop && isBrowser);
}

/** Defines `ontype` on a prototype. `call` may adapt how the handler is called. */
function defineHandler(prototype, type, call = (handler, target, event) => handler.call(target, event)) {
  Object.defineProperty(prototype, `on${type}`, {
    get() {
      return stateOf(this).handlers?.get(type)?.handler ?? null;
    },
    set(handler) {
      const handlers = (stateOf(this).handlers ??= new Map());
      const slot = handlers.get(type) ?? { listener: (event) => call(slot.handler, this, event) };
      handlers.set(type, slot);
      slot.handler = typeof handler === "function" ? handler : null;
      EventTarget.prototype[slot.handler ? "addEventListener" : "removeEventListener"].call(this, type, slot.listener);
      if (slot.handler && type === "message") this.start?.();
    },
    enumerable: true,
    configurable: true,
  });
}

Object.assign(exports, {
  Event,
  EventTarget,
  CustomEvent,
  ErrorEvent: defineEvent("ErrorEvent", { message: "", filename: "", lineno: 0, colno: 0, error: undefined }),
  defineEvent,
  defineHandler,
  fire,
  stateOf,
  kParent,
  kListenersChanged,
});
