// AbortController and AbortSignal
"use strict";

const {
  Event,
  EventTarget,
  fire,
  defineHandler,
  stateOf,
  kListenersChanged,
} = require("modules/event_target/event_target");
const { setTag, kInspect } = require("host/tools");

const errors = () => require("host/errors");
const exception = (message, name) => new (require("modules/dom_exception/dom_exception").DOMException)(message, name);
const timers = () => native("timers").functions;
const permit = Symbol("permit");

let abort;

function expireSignal(link) {
  const signal = link.weak.deref();
  link.strong = undefined;
  if (signal) abort(signal, exception("The operation was aborted due to timeout", "TimeoutError"));
}

class AbortSignal extends EventTarget {
  #aborted = false;
  #reason = undefined;
  // A signal from `any` is held weakly by its sources until it has a listener, so that long-lived ones do not grow.
  #sources;
  #dependents;
  #listenedDependents;
  // For a signal from `timeout`: the object through which its timer references it, strongly only while it is observed.
  #timerLink;

  static {
    abort = (signal, reason) => {
      if (signal.#aborted) return;
      const all = [signal];
      if (signal.#dependents) {
        for (const reference of signal.#dependents) {
          const dependent = reference.deref();
          if (dependent && !dependent.#aborted) all.push(dependent);
        }
      }
      for (const each of all) {
        each.#aborted = true;
        each.#reason = reason;
        each.#setObserved(false);
        each.#sources = each.#dependents = each.#listenedDependents = undefined;
      }
      for (const each of all) if (stateOf(each).count("abort") > 0) fire(each, new Event("abort"));
    };
  }

  static #cleanup = new FinalizationRegistry(({ dependents, reference }) => dependents.delete(reference));

  static #timerCleanup = new FinalizationRegistry((timer) => timers().clearTimeout(timer));

  constructor(key) {
    if (key !== permit) throw errors().ERR_ILLEGAL_CONSTRUCTOR();
    super();
  }

  static abort(reason = exception("This operation was aborted", "AbortError")) {
    const signal = new AbortSignal(permit);
    abort(signal, reason);
    return signal;
  }

  static timeout(delay) {
    errors().validateUint32(delay, "delay");
    const signal = new AbortSignal(permit);
    const link = (signal.#timerLink = { weak: new WeakRef(signal), strong: undefined });
    const timer = timers().setTimeout(expireSignal, delay, link);
    timer.unref?.();
    AbortSignal.#timerCleanup.register(signal, timer);
    return signal;
  }

  static any(signals) {
    const list = Object(signals)[Symbol.iterator] ? [...signals] : errors().validateArray(signals, "signals");
    list.forEach((each, i) => {
      if (!(each instanceof AbortSignal)) throw errors().ERR_INVALID_ARG_TYPE(`signals[${i}]`, "AbortSignal", each);
    });
    const aborted = list.find((each) => each.#aborted);
    if (aborted) return AbortSignal.abort(aborted.#reason);
    const signal = new AbortSignal(permit);
    const reference = new WeakRef(signal);
    const sources = [];
    for (const each of list) {
      for (const source of each.#sources ?? [each]) sources.push(source);
    }
    signal.#sources = sources.length > 1 ? [...new Set(sources)] : sources;
    for (const source of signal.#sources) {
      const dependents = (source.#dependents ??= new Set()).add(reference);
      AbortSignal.#cleanup.register(signal, { dependents, reference });
    }
    return signal;
  }

  get aborted() {
    return this.#aborted;
  }

  get reason() {
    return this.#reason;
  }

  throwIfAborted() {
    if (this.#aborted) throw this.#reason;
  }

  #updateTimerLink() {
    if (this.#timerLink === undefined) return;
    const isObserved = stateOf(this).count("abort") > 0 || this.#listenedDependents?.size > 0;
    this.#timerLink.strong = isObserved ? this : undefined;
  }

  /** Makes whatever can abort this signal reference it strongly, or weakly again. */
  #setObserved(isObserved) {
    this.#updateTimerLink();
    if (this.#sources === undefined) return;
    for (const source of this.#sources) {
      if (isObserved) (source.#listenedDependents ??= new Set()).add(this);
      else source.#listenedDependents?.delete(this);
      source.#updateTimerLink();
    }
  }

  [kListenersChanged](type, count) {
    if (type === "abort") this.#setObserved(count > 0);
  }

  [kInspect](depth, options, inspect) {
    return `AbortSignal ${inspect({ aborted: this.#aborted }, options)}`;
  }
}
defineHandler(AbortSignal.prototype, "abort");

class AbortController {
  #signal = new AbortSignal(permit);

  get signal() {
    return this.#signal;
  }

  abort(reason = exception("This operation was aborted", "AbortError")) {
    abort(this.#signal, reason);
  }

  [kInspect](depth, options, inspect) {
    return `AbortController ${inspect({ signal: this.#signal }, options)}`;
  }
}
setTag(AbortSignal);
setTag(AbortController);

Object.assign(exports, { AbortController, AbortSignal });
