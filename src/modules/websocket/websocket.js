// WebSocket and CloseEvent. No extension is offered, so messages are not compressed.
"use strict";

const { setTimeout, clearTimeout } = native("timers").functions;
const { Buffer, isUtf8 } = require("buffer");
const {
  Event,
  ErrorEvent,
  EventTarget,
  defineEvent,
  defineHandler,
  fire,
} = require("modules/event_target/event_target");
const { Blob, bytesOf } = require("modules/blob/blob");
const { DOMException } = require("modules/dom_exception/dom_exception");
const { MessageEvent } = require("modules/messaging/messaging");
const { URL } = require("modules/url/whatwg");
const { opcodes, statuses, violation, encodeFrame, FrameReader } = require("modules/websocket/frames");
const { startHandshake } = require("modules/websocket/handshake");
const { ERR_MISSING_ARGS } = require("host/errors");
const { setTag } = require("host/tools");

const states = { CONNECTING: 0, OPEN: 1, CLOSING: 2, CLOSED: 3 };
/** How long a server has to finish closing, in milliseconds. */
const CLOSE_TIMEOUT = 30000;
const CloseEvent = defineEvent("CloseEvent", { wasClean: false, code: 0, reason: "" });

const syntaxError = (message) => new DOMException(message, "SyntaxError");
const maySend = (code) =>
  (code >= 1000 && code <= 1014 && (code < 1004 || code > 1006)) || (code >= 3000 && code <= 4999);

function toUrl(input) {
  const url = URL.parse(`${input}`.replace(/^http(?=s?:)/i, "ws"));
  if (!url || !/^wss?:$/.test(url.protocol)) throw syntaxError(`"${input}" is not a ws: or wss: URL`);
  if (url.href.includes("#")) throw syntaxError("A WebSocket URL cannot have a fragment");
  return url;
}

function toProtocols(given = []) {
  const names = Object(given) === given ? Array.from(given, String) : [`${given}`];
  const areDistinct = new Set(names.map((name) => name.toLowerCase())).size === names.length;
  if (!areDistinct || !names.every((name) => /^[\w!#$%&'*+.^`|~-]+$/.test(name)))
    throw syntaxError("Invalid subprotocols");
  return names;
}

function toText(bytes) {
  if (!isUtf8(bytes)) throw violation(statuses.BAD_TEXT, "The server sent text that is not UTF-8");
  return bytes.toString();
}

function closePayload(code, reason = Buffer.alloc(0)) {
  return code === undefined ? reason : Buffer.concat([Uint8Array.of(code >> 8, code & 255), reason]);
}

class WebSocket extends EventTarget {
  #url;
  #state = states.CONNECTING;
  #protocol = "";
  #binaryType = "blob";
  #bufferedAmount = 0;
  #cancelHandshake;
  #socket;
  #closeTimer;
  #latestPing;
  /** The `code` and `reason` of the server's close frame. */
  #farewell;
  #error;

  /** As in Node, the second argument may instead be options, with `protocols`, `headers` and `dispatcher`. */
  constructor(url, protocols = undefined) {
    if (arguments.length === 0) throw ERR_MISSING_ARGS("url");
    super();
    const options = Object(protocols) === protocols && !protocols[Symbol.iterator] ? protocols : { protocols };
    this.#url = toUrl(url);
    const names = toProtocols(options.protocols);
    this.#cancelHandshake = startHandshake(this.#url, names, options, (error, socket, protocol, head) => {
      if (error) return this.#finish(error);
      this.#socket = socket.on("error", (cause) => (this.#error ??= cause)).on("close", () => this.#finish());
      this.#open(protocol, head);
    });
  }

  #open(protocol, head) {
    const reader = new FrameReader();
    const onData = (chunk) => {
      try {
        if (this.#farewell || this.#error) return;
        for (const [opcode, payload] of reader.read(chunk)) if (!this.#farewell) this.#receive(opcode, payload);
      } catch (error) {
        this.#error = error;
        this.#beginClosing(closePayload(error.status));
        this.#socket.destroySoon();
      }
    };
    this.#protocol = protocol;
    this.#state = states.OPEN;
    if (head.length) this.#socket.unshift(head);
    fire(this, new Event("open"));
    this.#socket.on("data", onData).on("end", () => this.#socket.end());
    this.#socket.resume();
  }

  #receive(opcode, payload) {
    if (opcode === opcodes.CLOSE) {
      const code = payload.length > 1 ? payload.readUInt16BE() : undefined;
      if (payload.length && !maySend(code))
        throw violation(statuses.PROTOCOL_ERROR, "The server sent an invalid close code");
      this.#farewell = { code: code ?? statuses.NONE, reason: toText(payload.subarray(2)) };
      this.#beginClosing(closePayload(code));
      this.#socket.end();
    } else if (opcode === opcodes.PING && this.#state === states.OPEN) {
      this.#sendPong(payload);
    } else if (opcode <= opcodes.BINARY && this.#state === states.OPEN) {
      const toBinary = () => (this.#binaryType === "blob" ? new Blob([payload]) : new Uint8Array(payload).buffer);
      const data = opcode === opcodes.TEXT ? toText(payload) : toBinary();
      fire(this, new MessageEvent("message", { data, origin: this.#url.origin }));
    }
  }

  /** While the server does not read, only its latest ping is remembered, as RFC 6455 allows. */
  #sendPong(payload) {
    const socket = this.#socket;
    if (!socket.writableNeedDrain) return void socket.write(encodeFrame(opcodes.PONG, payload));
    if (!this.#latestPing) {
      socket.once("drain", () => {
        if (this.#state === states.OPEN) socket.write(encodeFrame(opcodes.PONG, this.#latestPing));
        this.#latestPing = undefined;
      });
    }
    this.#latestPing = payload;
  }

  #beginClosing(payload) {
    if (this.#state !== states.OPEN) return;
    this.#state = states.CLOSING;
    this.#socket.write(encodeFrame(opcodes.CLOSE, payload));
    this.#closeTimer = setTimeout(() => this.#socket.destroy(), CLOSE_TIMEOUT);
  }

  #finish(error = this.#error) {
    if (this.#state === states.CLOSED) return;
    this.#state = states.CLOSED;
    clearTimeout(this.#closeTimer);
    this.#socket?.destroy();
    if (!this.#farewell) {
      error ??= new Error("The connection ended without a close frame");
      fire(this, new ErrorEvent("error", { error, message: error.message }));
    }
    fire(
      this,
      new CloseEvent("close", { wasClean: Boolean(this.#farewell), code: statuses.ABNORMAL, ...this.#farewell }),
    );
  }

  send(data) {
    if (arguments.length === 0) throw ERR_MISSING_ARGS("data");
    if (this.#state === states.CONNECTING) throw new DOMException("Sent before connected.", "InvalidStateError");
    if (data instanceof Blob) data = bytesOf(data);
    if (data instanceof ArrayBuffer) data = new Uint8Array(data);
    const isBinary = ArrayBuffer.isView(data);
    const payload = isBinary ? native("bytes").view(data) : Buffer.from(`${data}`);
    const size = payload.length;
    this.#bufferedAmount += size;
    if (this.#state !== states.OPEN) return;
    this.#socket.write(
      encodeFrame(isBinary ? opcodes.BINARY : opcodes.TEXT, payload),
      () => (this.#bufferedAmount -= size),
    );
  }

  close(code = undefined, reason = "") {
    if (code !== undefined && (code = Math.round(code)) !== 1000 && !(code >= 3000 && code <= 4999))
      throw new DOMException("The code must be 1000, or from 3000 to 4999", "InvalidAccessError");
    const text = Buffer.from(`${reason}`);
    if (text.length > 123) throw syntaxError("The reason must fit in 123 bytes");
    if (this.#state !== states.CONNECTING)
      return this.#beginClosing(closePayload(code ?? (text.length ? 1000 : undefined), text));
    this.#state = states.CLOSING;
    return void this.#cancelHandshake(new Error("The connection was closed before it was established"));
  }

  get url() {
    return this.#url.href;
  }

  get readyState() {
    return this.#state;
  }

  get protocol() {
    return this.#protocol;
  }

  get extensions() {
    return "";
  }

  get bufferedAmount() {
    return this.#bufferedAmount;
  }

  get binaryType() {
    return this.#binaryType;
  }

  set binaryType(type) {
    if (type === "blob" || type === "arraybuffer") this.#binaryType = type;
  }
}
for (const [name, value] of Object.entries(states)) {
  for (const owner of [WebSocket, WebSocket.prototype]) Object.defineProperty(owner, name, { value, enumerable: true });
}
for (const type of ["open", "message", "error", "close"]) defineHandler(WebSocket.prototype, type);
setTag(WebSocket);

Object.assign(exports, { WebSocket, CloseEvent });
