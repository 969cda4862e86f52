"use strict";

const EventEmitter = require("events");
const { StringDecoder } = require("string_decoder");
const errors = require("host/errors");
const cursor = require("modules/readline/cursor");
const { emitKeypressEvents } = require("modules/readline/keys");
const { extend, defineLazy, nextTick, onAbort, kPromisify } = require("host/tools");

const kState = Symbol("state");

function checkOpen(face) {
  if (face.closed) throw errors.coded(Error, "ERR_USE_AFTER_CLOSE", "readline was closed");
}

function acceptLine(face, line) {
  const state = face[kState];
  const { onAnswer } = state;
  if (!onAnswer) return face.emit("line", line);
  Object.assign(state, { onAnswer: null, prompt: state.promptBeforeQuestion });
  return onAnswer(line);
}

/** Whether a line feed now would only finish the carriage return before it. */
function followsReturn(face) {
  const { returnTime } = face[kState];
  face[kState].returnTime = undefined;
  return Date.now() - returnTime <= face.crlfDelay;
}

function acceptText(face, chunk) {
  const state = face[kState];
  let text = state.decoder.write(chunk);
  if (followsReturn(face) && text[0] === "\n") text = text.slice(1);
  if (text.endsWith("\r")) state.returnTime = Date.now();
  const lines = text.split(/\r\n|[\r\n\u2028\u2029]/);
  lines[0] = state.partial + lines[0];
  state.partial = lines.pop();
  for (const line of lines) acceptLine(face, line);
}

function submit(face) {
  const { history, historySize, removeHistoryDuplicates } = face;
  const line = face[kState].editor.leave();
  if (historySize > 0 && line.trim()) {
    const earlier = removeHistoryDuplicates ? history.indexOf(line) : history[0] === line ? 0 : -1;
    if (earlier >= 0) history.splice(earlier, 1);
    if (history.unshift(line) > historySize) history.pop();
    face.emit("history", history);
  }
  acceptLine(face, line);
}

function acceptKey(face, text, key = {}) {
  const state = face[kState];
  const isSecondHalf = followsReturn(face) && key.name === "enter";
  if (key.ctrl && key.name === "c") return face.emit("SIGINT") || face.close();
  if (key.ctrl && key.name === "d" && face.line === "") return face.close();
  if (key.name === "return") state.returnTime = Date.now();
  if (key.name === "return" || key.name === "enter") return isSecondHalf || submit(face);
  if (state.editor.handle(key) || key.ctrl || key.meta || !text) return undefined;
  return String(text)
    .split(/\r\n|[\r\n]/)
    .forEach((part, i) => {
      if (i > 0) submit(face);
      if (part) state.editor.insert(part);
    });
}

function Interface(input, output, completer, terminal) {
  if (!(this instanceof Interface)) return new Interface(input, output, completer, terminal);
  EventEmitter.call(this);
  const options = input?.input ? input : { input, output, completer, terminal };
  const { history = [], historySize = 30, prompt = "> ", signal, tabSize = 8 } = options;
  ({ input, output, completer } = options);
  if (completer !== undefined && typeof completer !== "function")
    throw errors.ERR_INVALID_ARG_VALUE("completer", completer);
  errors.validateArray(history, "history");
  errors.validateNumber(historySize, "historySize", 0);
  errors.validateSignal(signal);
  errors.validateUint32(tabSize, "tabSize", 1);
  this.tabSize = tabSize;
  const callCompleter = (line, callback) =>
    Promise.try(completer, line).then((result) => callback(null, result), callback);
  Object.assign(this, { input, output, history, historySize, line: "", cursor: 0, closed: false, paused: false });
  this.escapeCodeTimeout = options.escapeCodeTimeout === undefined ? 500 : options.escapeCodeTimeout;
  if (!Number.isFinite(this.escapeCodeTimeout))
    throw errors.ERR_INVALID_ARG_VALUE("input.escapeCodeTimeout", this.escapeCodeTimeout);
  this.terminal = Boolean(options.terminal ?? output?.isTTY);
  this.crlfDelay = Math.max(options.crlfDelay || 0, 100);
  this.removeHistoryDuplicates = Boolean(options.removeHistoryDuplicates);
  this.completer = completer && (completer.length === 2 ? completer : callCompleter);
  const state = (this[kState] = { prompt, decoder: new StringDecoder(), partial: "", onAnswer: null });
  const onEnd = () => {
    if (state.partial || this.line) this.emit("line", state.partial || this.line);
    this.close();
  };
  const links = [
    [input, "error", (error) => this.emit("error", error)],
    [input, "end", onEnd],
  ];
  if (this.terminal) {
    state.editor = new (require("modules/readline/editor").Editor)(this);
    emitKeypressEvents(input, options);
    input.setRawMode?.(true);
    links.push(
      [input, "keypress", (text, key) => acceptKey(this, text, key)],
      [output, "resize", () => state.editor.redraw()],
    );
  } else {
    links.push([input, "data", (chunk) => acceptText(this, chunk)]);
  }
  for (const [emitter, name, listener] of links) emitter?.on(name, listener);
  this.once("close", () => links.forEach(([emitter, name, listener]) => emitter?.removeListener(name, listener)));
  if (signal)
    this.once(
      "close",
      onAbort(signal, () => this.close()),
    );
  input.resume();
}

function ask(face, query, { signal }, onAnswer, onCancel) {
  const state = face[kState];
  errors.validateSignal(signal);
  if (signal?.aborted) return onCancel?.();
  checkOpen(face);
  if (!state.onAnswer) {
    const stopListening =
      signal &&
      onAbort(signal, () => {
        Object.assign(state, { onAnswer: null, prompt: state.promptBeforeQuestion });
        if (state.editor) state.editor.leave();
        onCancel?.();
      });
    Object.assign(state, { promptBeforeQuestion: state.prompt, prompt: query });
    state.onAnswer = (answer) => {
      stopListening?.();
      onAnswer(answer);
    };
  }
  return face.prompt();
}

extend(Interface, EventEmitter, {
  get columns() {
    return this.output?.columns || Infinity;
  },

  getPrompt() {
    return this[kState].prompt;
  },

  setPrompt(prompt) {
    this[kState].prompt = prompt;
  },

  prompt(keepsCursor) {
    if (this.paused) this.resume();
    if (!this.terminal || native("process").process.env.TERM === "dumb") return this._writeToOutput(this.getPrompt());
    if (!keepsCursor) this.cursor = 0;
    return this[kState].editor.redraw();
  },

  question(query, options, callback = options) {
    if (typeof callback === "function") ask(this, query, options === callback ? {} : (options ?? {}), callback);
  },

  write(data, key) {
    checkOpen(this);
    if (this.paused) this.resume();
    if (this.terminal) acceptKey(this, data, key ?? undefined);
    else if (data !== undefined) acceptText(this, data);
  },

  _writeToOutput(text) {
    errors.validateString(text, "stringToWrite");
    this.output?.write(text);
  },

  getCursorPos() {
    return (this[kState].editor ?? new (require("modules/readline/editor").Editor)(this)).position;
  },

  clearLine() {
    this[kState].editor?.leave();
  },

  pause() {
    checkOpen(this);
    if (this.paused) return this;
    this.input.pause();
    this.paused = true;
    this.emit("pause");
    return this;
  },

  resume() {
    checkOpen(this);
    if (!this.paused) return this;
    this.input.resume();
    this.paused = false;
    this.emit("resume");
    return this;
  },

  close() {
    if (this.closed) return;
    this.pause();
    if (this.terminal) this.input.setRawMode?.(false);
    this.closed = true;
    this.emit("close");
  },

  [Symbol.dispose]() {
    this.close();
  },

  [Symbol.asyncIterator]() {
    const source = {
      on: this.on.bind(this),
      removeListener: this.off.bind(this),
      pause: () => this.closed || this.pause(),
      resume: () => this.closed || this.resume(),
    };
    async function* firstArguments(events) {
      for await (const [line] of events) yield line;
    }
    return (this[kState].lines ??= firstArguments(
      this.closed ? [] : EventEmitter.on(source, "line", { close: ["close"], highWaterMark: 1024 }),
    ));
  },
});

Interface.prototype.question[kPromisify] = function question(query, options = {}) {
  return new Promise((resolve, reject) =>
    ask(this, query, options, resolve, () => reject(errors.abortError(options.signal))),
  );
};

for (const [name, sequenceFor] of Object.entries(cursor)) {
  exports[name] = (stream, ...args) => {
    const index = args.findIndex((each, i) => typeof each === "function" || i >= sequenceFor.length);
    const callback = index < 0 ? undefined : args.splice(index)[0];
    if (callback !== undefined) errors.validateFunction(callback, "callback");
    const sequence = stream ? sequenceFor(...args) : "";
    if (sequence) return stream.write(sequence, callback);
    if (callback) nextTick(callback, null);
    return true;
  };
}

Object.assign(exports, { Interface, createInterface: (...args) => new Interface(...args), emitKeypressEvents });
defineLazy(exports, { promises: () => require("readline/promises") });
