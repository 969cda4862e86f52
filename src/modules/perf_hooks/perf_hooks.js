"use strict";

const { now, idleTime, milestones, timeOrigin } = native("engine");
const { setImmediate } = native("timers").functions;
const { Event, EventTarget, defineHandler } = require("modules/event_target/event_target");
const { setTag } = require("host/tools");

const errors = () => require("host/errors");
const observers = new Set();
let timeline = [];

class PerformanceEntry {
  constructor(name, entryType, startTime, duration, detail = null) {
    Object.assign(this, {
      name: `${name}`,
      entryType,
      startTime,
      duration,
      detail: detail === null ? null : require("modules/messaging/clone").structuredClone(detail),
    });
  }

  toJSON() {
    return { ...this };
  }
}

class PerformanceMark extends PerformanceEntry {
  constructor(name, options) {
    if (arguments.length === 0) throw errors().ERR_MISSING_ARGS("name");
    errors().validateNumber(options?.startTime ?? 0, "startTime", 0);
    super(name, "mark", options?.startTime ?? now(), 0, options?.detail);
  }
}

class PerformanceMeasure extends PerformanceEntry {}

class PerformanceResourceTiming extends PerformanceEntry {
  /** `info` is the Fetch Standard's "fetch timing info". */
  constructor(info, url, initiatorType, cacheMode, responseStatus, deliveryType) {
    super(url, "resource", info.startTime, info.endTime - info.startTime);
    const connection = info.finalConnectionTimingInfo;
    const HEADER_SIZE = 300; // the standard's stand-in, so that the size tells nothing about cookies
    delete this.detail;
    Object.assign(this, {
      initiatorType,
      nextHopProtocol: connection?.ALPNNegotiatedProtocol,
      workerStart: info.finalServiceWorkerStartTime,
      redirectStart: info.redirectStartTime,
      redirectEnd: info.redirectEndTime,
      fetchStart: info.postRedirectStartTime,
      domainLookupStart: connection?.domainLookupStartTime,
      domainLookupEnd: connection?.domainLookupEndTime,
      connectStart: connection?.connectionStartTime,
      connectEnd: connection?.connectionEndTime,
      secureConnectionStart: connection?.secureConnectionStartTime,
      requestStart: info.finalNetworkRequestStartTime,
      responseStart: info.finalNetworkResponseStartTime,
      responseEnd: info.endTime,
      transferSize: cacheMode === "local" ? 0 : HEADER_SIZE + (cacheMode === "validated" ? 0 : info.encodedBodySize),
      encodedBodySize: info.encodedBodySize,
      decodedBodySize: info.decodedBodySize,
      deliveryType,
      responseStatus,
    });
  }
}

const milestoneNames = ["nodeStart", "v8Start", "environment", "bootstrapComplete", "loopStart", "loopExit"];
const nodeTiming = { __proto__: PerformanceEntry.prototype, name: "node", entryType: "node", startTime: 0 };
for (const [name, get] of [
  ["duration", now],
  ...milestoneNames.map((name, i) => [name, () => milestones()[i]]),
  ["idleTime", idleTime],
]) {
  Object.defineProperty(nodeTiming, name, { get, enumerable: true, configurable: true });
}

class PerformanceObserverEntryList {
  #entries;

  constructor(entries) {
    this.#entries = entries.toSorted((a, b) => a.startTime - b.startTime);
  }

  getEntries() {
    return [...this.#entries];
  }

  getEntriesByType(type) {
    return this.#entries.filter((entry) => entry.entryType === type);
  }

  getEntriesByName(name, type) {
    return (type ? this.getEntriesByType(type) : this.#entries).filter((entry) => entry.name === name);
  }
}

let offer;

class PerformanceObserver {
  static supportedEntryTypes = ["function", "mark", "measure", "resource"];
  #callback;
  #types = [];
  #records = [];

  static {
    offer = (observer, entry) => {
      if (!observer.#types.includes(entry.entryType) || observer.#records.push(entry) > 1) return;
      setImmediate(
        () =>
          observer.#records.length &&
          observer.#callback(new PerformanceObserverEntryList(observer.takeRecords()), observer),
      );
    };
  }

  constructor(callback) {
    errors().validateFunction(callback, "callback");
    this.#callback = callback;
  }

  observe(options = {}) {
    errors().validateObject(options, "options");
    if (!options.entryTypes && !options.type) throw errors().ERR_MISSING_ARGS("options.entryTypes", "options.type");
    this.#types = options.entryTypes ?? [...this.#types, options.type];
    observers.add(this);
    for (const entry of options.buffered ? timeline : []) offer(this, entry);
  }

  takeRecords() {
    return this.#records.splice(0);
  }

  disconnect() {
    observers.delete(this);
    this.#types = [];
    this.#records = [];
  }
}

function announce(entry) {
  for (const observer of observers) offer(observer, entry);
  return entry;
}

function record(entry) {
  timeline.push(entry);
  return announce(entry);
}

/** The timeline holds only so many resource entries. The rest wait until a listener has had a chance to make room. */
const resources = {
  count: 0,
  limit: 250,
  waiting: [],

  add(entry) {
    if (this.waiting.push(entry) > 1) return;
    if (this.count < this.limit) this.admit();
    else setImmediate(() => this.overflow());
  },

  admit() {
    const entries = this.waiting.splice(0, Math.max(this.limit - this.count, 0));
    this.count += entries.length;
    for (const entry of entries) timeline.push(entry);
    return entries.length > 0;
  },

  overflow() {
    do {
      if (this.count >= this.limit) exports.performance.dispatchEvent(new Event("resourcetimingbufferfull"));
    } while (this.admit() && this.waiting.length);
    this.waiting = [];
  },
};

function timeOf(mark) {
  if (mark === undefined || typeof mark === "number") return mark;
  if (milestoneNames.includes(mark)) return nodeTiming[mark];
  const entry = timeline.findLast(({ name, entryType }) => entryType === "mark" && name === `${mark}`);
  if (!entry)
    throw new (require("modules/dom_exception/dom_exception").DOMException)(
      `The "${mark}" performance mark has not been set`,
      "SyntaxError",
    );
  return entry.startTime;
}

function clear(type, name) {
  if (name !== undefined) name = `${name}`;
  timeline = timeline.filter((entry) => entry.entryType !== type || (name !== undefined && entry.name !== name));
}

class Performance extends EventTarget {
  get timeOrigin() {
    return timeOrigin;
  }

  mark(...args) {
    return record(new PerformanceMark(...args));
  }

  measure(name, startOrOptions, endMark) {
    errors().validateString(name, "name");
    const options =
      typeof startOrOptions === "object" && startOrOptions !== null
        ? startOrOptions
        : { start: startOrOptions ?? undefined };
    const { duration, detail } = options;
    const start = timeOf(options.start);
    const end =
      timeOf(endMark ?? options.end) ?? (start !== undefined && duration !== undefined ? start + duration : now());
    const from = start ?? (duration === undefined ? 0 : end - duration);
    return record(new PerformanceMeasure(name, "measure", from, end - from, detail));
  }

  clearMarks(name) {
    clear("mark", name);
  }

  clearMeasures(name) {
    clear("measure", name);
  }

  markResourceTiming(info, url, initiatorType, global, cacheMode, bodyInfo, responseStatus, deliveryType = "") {
    const entry = new PerformanceResourceTiming(info, url, initiatorType, cacheMode, responseStatus, deliveryType);
    resources.add(entry);
    return announce(entry);
  }

  setResourceTimingBufferSize(size) {
    resources.limit = Math.max(Math.trunc(Number.isFinite(size) ? size : 0), 0);
  }

  clearResourceTimings(name) {
    clear("resource", name);
    resources.count = timeline.filter((entry) => entry.entryType === "resource").length;
  }

  get nodeTiming() {
    return nodeTiming;
  }

  eventLoopUtilization(later, earlier) {
    const { loopStart } = nodeTiming;
    if (loopStart < 0) return { idle: 0, active: 0, utilization: 0 };
    if (!earlier) [later, earlier] = [{ idle: idleTime(), active: now() - loopStart - idleTime() }, later];
    const idle = later.idle - (earlier?.idle ?? 0);
    const active = later.active - (earlier?.active ?? 0);
    return { idle, active, utilization: active / (idle + active) };
  }

  timerify(original, { histogram } = {}) {
    errors().validateFunction(original, "fn");
    if (histogram !== undefined && typeof histogram?.record !== "function")
      throw errors().ERR_INVALID_ARG_TYPE("options.histogram", "RecordableHistogram", histogram);
    function timerified(...args) {
      const start = now();
      function finish() {
        histogram?.record(Math.ceil((now() - start) * 1e6));
        announce(
          Object.assign(new PerformanceEntry(original.name, "function", start, now() - start), args, { detail: args }),
        );
      }
      const result = new.target ? Reflect.construct(original, args) : original.apply(this, args);
      if (!new.target && typeof result?.finally === "function") return result.finally(finish);
      finish();
      return result;
    }
    return Object.defineProperties(timerified, {
      name: { value: `timerified ${original.name}` },
      length: { value: original.length },
    });
  }

  toJSON() {
    return { nodeTiming, timeOrigin, eventLoopUtilization: this.eventLoopUtilization() };
  }
}
defineHandler(Performance.prototype, "resourcetimingbufferfull");
Performance.prototype.now = now;
for (const name of ["getEntries", "getEntriesByType", "getEntriesByName"]) {
  Performance.prototype[name] = (...args) => {
    if (name !== "getEntries" && args.length === 0) throw errors().ERR_MISSING_ARGS(name.slice(12).toLowerCase());
    return new PerformanceObserverEntryList(timeline)[name](...args.map(String));
  };
}
for (const Class of [
  Performance,
  PerformanceMark,
  PerformanceMeasure,
  PerformanceObserver,
  PerformanceObserverEntryList,
  PerformanceResourceTiming,
])
  setTag(Class);

Object.assign(exports, {
  performance: new Performance(),
  Performance,
  PerformanceEntry,
  PerformanceMark,
  PerformanceMeasure,
  PerformanceObserver,
  PerformanceObserverEntryList,
  PerformanceResourceTiming,
  timerify: Performance.prototype.timerify,
  constants: {},
  eventLoopUtilization: Performance.prototype.eventLoopUtilization,
  createHistogram: (options) => require("modules/perf_hooks/histogram").createHistogram(options),
  monitorEventLoopDelay: (options) => require("modules/perf_hooks/histogram").monitorEventLoopDelay(options),
});
