// The global object as a browser's window: frames, idle periods, messages, and the events of errors.
"use strict";

const engine = native("engine");
const { functions: timers, setIdle, checkpoint, resetNesting } = native("timers");
const { EventTarget, ErrorEvent, defineEvent, defineHandler, fire } = require("modules/event_target/event_target");
const { defineLazy } = require("host/tools");

const FRAME_MS = 1000 / 60;
const IDLE_PERIOD_MS = 50;
const window = globalThis;
const queueTask = timers.setImmediate;
const PromiseRejectionEvent = defineEvent("PromiseRejectionEvent", { promise: undefined, reason: undefined });

class Window extends EventTarget {}
Object.setPrototypeOf(window, Window.prototype);

function checkCallback(callback) {
  if (typeof callback !== "function") throw new TypeError("The callback is not a function");
}

const frameCallbacks = new Map();
let lastFrameId = 0;
let isFrameDue = false;

/** The rendering step. No task runs inside it. */
function render() {
  const time = engine.now();
  isFrameDue = false;
  resetNesting();
  for (const id of [...frameCallbacks.keys()]) {
    const callback = frameCallbacks.get(id);
    if (!frameCallbacks.delete(id)) continue;
    try {
      callback(time);
    } catch (error) {
      engine.reportError(error);
    }
    checkpoint();
  }
}

function requestAnimationFrame(callback) {
  checkCallback(callback);
  if (!isFrameDue) timers.setTimeout(render, Math.ceil(FRAME_MS - (engine.now() % FRAME_MS)));
  isFrameDue = true;
  frameCallbacks.set(++lastFrameId, callback);
  return lastFrameId;
}

const idleRequests = new Map();
let lastIdleId = 0;

function cancelIdleCallback(id) {
  timers.clearImmediate(idleRequests.get(id)?.turn);
  timers.clearTimeout(idleRequests.get(id)?.timer);
  idleRequests.delete(id);
}

function requestIdleCallback(callback, options) {
  checkCallback(callback);
  const id = ++lastIdleId;
  function run(didTimeout) {
    const end = engine.now() + (didTimeout ? 0 : isFrameDue ? FRAME_MS - (engine.now() % FRAME_MS) : IDLE_PERIOD_MS);
    cancelIdleCallback(id);
    callback({ didTimeout, timeRemaining: () => Math.max(end - engine.now(), 0) });
  }
  idleRequests.set(id, {
    turn: setIdle(run, false),
    timer: options?.timeout > 0 && timers.setTimeout(run, options.timeout, true),
  });
  return id;
}

function postMessage(message, options, transfer) {
  const { structuredClone, toTransfers } = require("modules/messaging/clone");
  const { MessageEvent, MessagePort } = require("modules/messaging/messaging");
  const transfers = toTransfers(typeof options === "object" ? options : transfer);
  const [data, ports] = structuredClone([message, transfers.filter((item) => item instanceof MessagePort)], transfers);
  queueTask(() => fire(window, new MessageEvent("message", { data, ports, origin: "null", source: window }), true));
}

let isReporting = false;

function uncaught(error) {
  const wasReporting = isReporting;
  isReporting = true;
  const message = `Uncaught ${error instanceof Error ? error : require("modules/util/inspect").format(error)}`;
  const isShown = wasReporting || fire(window, new ErrorEvent("error", { message, error, cancelable: true }));
  isReporting = wasReporting;
  if (isShown) engine.write(2, `${engine.describeError(error)}\n`);
  return true;
}

const outstanding = new WeakSet();
const isHandled = (promise) => engine.promiseDetails(promise)[2];

function unhandledRejection(reason, promise) {
  queueTask(() => {
    if (isHandled(promise)) return;
    const isShown = fire(
      window,
      new PromiseRejectionEvent("unhandledrejection", { promise, reason, cancelable: true }),
      true,
    );
    if (isShown) native("console").console.error("Uncaught (in promise)", reason);
    if (!isHandled(promise)) outstanding.add(promise);
  });
}

function rejectionHandled(reason, promise) {
  if (outstanding.delete(promise))
    queueTask(() => fire(window, new PromiseRejectionEvent("rejectionhandled", { promise, reason }), true));
}

for (const type of ["message", "unhandledrejection", "rejectionhandled"]) defineHandler(Window.prototype, type);
defineHandler(Window.prototype, "error", (handler, target, event) => {
  if (handler.call(target, event.message, event.filename, event.lineno, event.colno, event.error) === true)
    event.preventDefault();
});

Object.assign(window, {
  window,
  self: window,
  Window,
  PromiseRejectionEvent,
  requestAnimationFrame,
  cancelAnimationFrame: (id) => void frameCallbacks.delete(id),
  requestIdleCallback,
  cancelIdleCallback,
  postMessage,
  reportError: engine.reportError,
});
for (const name of [
  "document",
  "Node",
  "CharacterData",
  "Text",
  "Comment",
  "Element",
  "HTMLElement",
  "Document",
  "DocumentFragment",
  "MutationObserver",
  "MutationRecord",
]) {
  defineLazy(window, { [name]: () => require("modules/window/dom")[name] }, name === "document");
}

Object.assign(exports, { uncaught, unhandledRejection, rejectionHandled });
