// Stream, the base class, with the `pipe` that works on any emitter of "data".
"use strict";

const EventEmitter = require("events");

/** The usual events, so that the tables of all streams share a shape. */
function StreamEvents() {
  this.close = undefined;
  this.error = undefined;
  this.prefinish = undefined;
  this.finish = undefined;
  this.drain = undefined;
  this.data = undefined;
  this.end = undefined;
  this.readable = undefined;
}
StreamEvents.prototype = { __proto__: null };

function Stream(options) {
  if (this._events === undefined) {
    this._events = new StreamEvents();
    this._eventsCount = 0;
  }
  EventEmitter.call(this, options);
}

require("host/tools").extend(Stream, EventEmitter, {
  pipe(target, options) {
    let hasEnded = false;
    const finishWith = (method) => () => {
      if (!hasEnded) target[method]?.();
      hasEnded = true;
    };
    const cleanUp = () => {
      for (const [emitter, name, listener] of links) emitter.removeListener(name, listener);
    };
    function onError(error) {
      cleanUp();
      if (EventEmitter.listenerCount(this, "error") === 0) this.emit("error", error);
    }
    const ends = !target._isStdio && options?.end !== false;
    const links = [
      [this, "data", (chunk) => target.writable && target.write(chunk) === false && this.pause?.()],
      [target, "drain", () => this.readable && this.resume?.()],
      ...(ends
        ? [
            [this, "end", finishWith("end")],
            [this, "close", finishWith("destroy")],
          ]
        : []),
      [this, "error", onError],
      [target, "error", onError],
      [this, "end", cleanUp],
      [this, "close", cleanUp],
      [target, "close", cleanUp],
    ];
    for (const [emitter, name, listener] of links) {
      if (name === "error") prependListener(emitter, name, listener);
      else emitter.on(name, listener);
    }
    target.emit("pipe", this);
    return target;
  },
});

/** Also works on an emitter from before there was such a method. */
function prependListener(emitter, name, listener) {
  if (typeof emitter.prependListener === "function") emitter.prependListener(name, listener);
  else
    EventEmitter.prototype.addListener
      .call(emitter, name, listener)
      ._events[name].unshift?.(emitter._events[name].pop());
}

Object.assign(exports, { Stream, prependListener });
