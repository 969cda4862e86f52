// http.Server and ServerResponse. A connection may be any duplex stream.
"use strict";

const binding = native("http");
const { now } = native("engine");
const { setInterval, clearInterval } = native("timers").functions;
const errors = require("host/errors");
const sockets = require("modules/net/socket");
const { Server: NetServer } = require("modules/net/server");
const { STATUS_CODES, MAX_HEADER_SIZE, flags, dispatch, connectionReset } = require("modules/http/common");
const { IncomingMessage, setHead, finishMessage } = require("modules/http/incoming");
const {
  OutgoingMessage,
  kFields,
  kOnSent,
  storeHead,
  toPairs,
  toFields,
  transmit,
  flush,
  emitClose,
} = require("modules/http/outgoing");
const tools = require("host/tools");

const { extend, nextTick, noop } = tools;

const kConnection = Symbol("connection");
const kState = Symbol("state");
const { methods } = binding;
/** A client that sends this many requests without reading the answers is not read from until it does. */
const MAX_PIPELINED = 128;

function ServerResponse(request) {
  OutgoingMessage.call(this);
  this.req = request;
  this.sendDate = true;
  this._hasBody = request.method !== "HEAD";
  this._expectsContinue = false;
  this[kConnection] = null;
  if (request.httpVersionMajor < 1 || request.httpVersionMinor < 1) {
    this.useChunkedEncodingByDefault = /\bchunked\b/i.test(request.headers.te);
    this.shouldKeepAlive = false;
  }
}

function closeResponse() {
  if (this._httpMessage) emitClose(this._httpMessage);
}

extend(ServerResponse, OutgoingMessage, {
  statusCode: 200,
  statusMessage: undefined,

  writeHead(status, reason, headers) {
    if (this._header) throw errors.ERR_HTTP_HEADERS_SENT("write");
    const code = status | 0;
    if (code < 100 || code > 999)
      throw errors.coded(
        RangeError,
        "ERR_HTTP_INVALID_STATUS_CODE",
        `Invalid status code: ${require("util").format("%s", status)}`,
      );
    if (typeof reason !== "string") {
      headers ??= reason;
      reason = this.statusMessage || STATUS_CODES[code] || "unknown";
    }
    if (reason !== STATUS_CODES[code] && !binding.isValid(`${reason}`, false))
      throw errors.ERR_INVALID_CHAR("statusMessage");
    this.statusMessage = reason;
    this.statusCode = code;
    let fields = this[kFields];
    if (headers && fields.length === 0) {
      fields = toFields(headers);
    } else if (headers) {
      const pairs = toPairs(headers).filter(([name]) => name);
      for (const [name] of pairs) if (this.hasHeader(name)) this.setHeader(name, []);
      for (const [name, value] of pairs) this[Array.isArray(headers) ? "appendHeader" : "setHeader"](name, value);
    }
    if (code === 204 || code === 304 || code < 200) this._hasBody = false;
    // The client may or may not send the body that it announced, so the connection cannot be trusted afterwards.
    if (this._expectsContinue) this.shouldKeepAlive = false;
    storeHead(this, code === 200 && reason === "OK" ? "HTTP/1.1 200 OK\r\n" : `HTTP/1.1 ${code} ${reason}\r\n`, fields);
    return this;
  },

  _implicitHeader() {
    this.writeHead(this.statusCode);
  },

  writeContinue(callback) {
    this._expectsContinue = false;
    transmit(this, "HTTP/1.1 100 Continue\r\n\r\n", "", "", callback);
  },

  writeProcessing(callback) {
    transmit(this, "HTTP/1.1 102 Processing\r\n\r\n", "", "", callback);
  },

  writeEarlyHints(hints, callback) {
    errors.validateObject(hints, "hints");
    const { link, ...others } = hints;
    if (!link?.length) return;
    const fields = toFields({ Link: [link].flat().join(", "), ...others });
    const lines = fields.map((value, i) => (i % 3 === 2 ? `${fields[i - 1]}: ${value}\r\n` : "")).join("");
    transmit(this, `HTTP/1.1 103 Early Hints\r\n${lines}\r\n`, "", "", callback);
  },

  assignSocket(socket) {
    if (socket._httpMessage)
      throw errors.coded(Error, "ERR_HTTP_SOCKET_ASSIGNED", "ServerResponse has an already assigned socket");
    socket._httpMessage = this;
    this.socket = socket;
    if (!this[kConnection]) socket.on("close", closeResponse);
    this.emit("socket", socket);
    flush(this);
  },

  detachSocket(socket) {
    socket.removeListener("close", closeResponse);
    socket._httpMessage = this.socket = null;
  },

  [kOnSent]() {
    this[kConnection]?.onResponseSent(this);
  },
});

/** Ends a request whose body nobody asked for. With no listener on it, there are no events to emit. */
function discard(request) {
  const state = request._readableState;
  if (request._consuming || state.resumeScheduled) return;
  if (request.complete && request._eventsCount === 0 && state.length === 0)
    state.endEmitted = state.destroyed = state.closed = state.closeEmitted = true;
  else request._dump();
}

class Connection {
  constructor(server, socket) {
    this.server = server;
    this.socket = socket;
    this.parser = binding.create(true, server.maxHeaderSize || MAX_HEADER_SIZE);
    this.request = null; // the one being read
    this.responses = []; // those not yet sent, oldest first
    this.requestCount = 0;
    this.since = now(); // when the request being read began, or the connection fell idle
    this.isIdle = false;
    this.listeners = {
      data: (chunk) => receive(binding.execute(this.parser, chunk)),
      error: (error) => this.onError(error),
      end: () => this.onInputEnd(),
      close: () => this.onClose(),
      timeout: () => this.onTimeout(),
      drain: () => this.responses.length && flush(this.responses[0]),
    };
    const receive = (events) => {
      if (this.isIdle) this.since = now();
      this.isIdle = false;
      dispatch(events, this);
    };
    if (sockets.isPlain(socket) && socket.readableLength === 0 && socket.listenerCount("data") === 0) {
      sockets.divert(socket, this.parser, receive);
      // A program that wants to see the bytes too gets them, the slower way.
      this.listeners.newListener = (name) => name === "data" && sockets.divert(socket);
      this.listeners.pause = () => socket._handle && sockets.stopReading(socket);
      this.listeners.resume = () => socket.readableFlowing && sockets.startReading(socket);
    }
    for (const name of Object.keys(this.listeners)) socket.on(name, this.listeners[name]);
    socket.resume();
    server[kState].connections.add(this);
  }

  onHead(method, url, lines, bits) {
    const { server, socket } = this;
    const request = (this.request = new server[kState].Request(socket));
    setHead(request, lines, bits);
    request.method = methods[method];
    request.url = url;
    request.joinDuplicateHeaders = server.joinDuplicateHeaders;
    request.upgrade =
      (bits & flags.UPGRADE) !== 0 && (request.method === "CONNECT" || server.shouldUpgradeCallback(request));
    if (request.upgrade) return true;
    const response = new server[kState].Response(request);
    response[kConnection] = this;
    response._keepAliveTimeout = server.keepAliveTimeout;
    response.shouldKeepAlive = (bits & flags.KEEP_ALIVE) !== 0 && ++this.requestCount !== server.maxRequestsPerSocket;
    if (this.responses.push(response) === 1) (response.socket = socket)._httpMessage = response;
    else if (this.responses.length === MAX_PIPELINED) socket.pause();
    if (tools.hasChannels) tools.publish("http.server.request.start", { request, response, socket, server });
    if (request.httpVersion !== "1.1" || (bits & (flags.HOST | flags.EXPECT)) === flags.HOST)
      server.emit("request", request, response);
    else this.onUnusualRequest(request, response, bits);
    return !socket.destroyed;
  }

  onUnusualRequest(request, response, bits) {
    const { server } = this;
    if (!(bits & flags.HOST) && server.requireHostHeader) return response.writeHead(400, { Connection: "close" }).end();
    if (!(bits & flags.EXPECT)) return server.emit("request", request, response);
    if (!/\b100-continue\b/i.test(request.headers.expect))
      return server.emit("checkExpectation", request, response) || response.writeHead(417).end();
    response._expectsContinue = true;
    if (server.emit("checkContinue", request, response)) return true;
    response.writeContinue();
    return server.emit("request", request, response);
  }

  onBody(chunk) {
    if (!this.request._dumped && !this.request.push(chunk)) this.socket.pause();
  }

  onEnd(trailerLines) {
    const { request } = this;
    if (!request.upgrade) this.request = null;
    // With nobody listening yet, a later read finds the end by itself.
    if (request._eventsCount === 0 && !trailerLines && !request._dumped && !request._consuming)
      request.complete = request._readableState.ended = true;
    else finishMessage(request, trailerLines);
    this.rest();
  }

  onUpgrade(rest) {
    const { server, socket, request } = this;
    if (!request?.upgrade) return rest.length > 0 && dispatch(binding.execute(this.parser, rest), this);
    this.release();
    socket.readableFlowing = null;
    if (!server.emit(request.method === "CONNECT" ? "connect" : "upgrade", request, socket, rest)) socket.destroy();
    return false;
  }

  /** Goes on reading, and notes the time if there is nothing more to do. */
  rest() {
    if (this.socket.readableFlowing === false && this.responses.length < MAX_PIPELINED) this.socket.resume();
    if (this.request || this.responses.length) return;
    this.isIdle = !binding.isInMessage(this.parser);
    this.since = now();
  }

  onResponseSent(response) {
    const { socket, responses } = this;
    responses.shift();
    if (tools.hasChannels)
      tools.publish("http.server.response.finish", { request: response.req, response, socket, server: this.server });
    discard(response.req);
    socket._httpMessage = response.socket = null;
    nextTick(emitClose, response);
    if (response._last || (this.server[kState].isClosing && responses.length === 0)) {
      if (socket.destroySoon) socket.destroySoon();
      else socket.end();
    } else if (responses.length) {
      responses[0].assignSocket(socket);
    }
    this.rest();
  }

  onError(error) {
    const { socket } = this;
    socket.off("error", this.listeners.error).on("error", noop);
    if (this.server.emit("clientError", error, socket)) return;
    const status = { HPE_HEADER_OVERFLOW: 431, ERR_HTTP_REQUEST_TIMEOUT: 408 }[error.code] ?? 400;
    if (socket.writable && !socket._httpMessage?._headerSent)
      socket.write(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\n\r\n`);
    socket.destroy(error);
  }

  onInputEnd() {
    dispatch(binding.execute(this.parser), this);
    if (this.server.httpAllowHalfOpen && this.responses.length) this.responses.at(-1)._last = true;
    else if (this.socket.writable) this.socket.end();
  }

  onTimeout() {
    const { socket } = this;
    const heard = [this.request, this.responses[0], this.server].map((emitter) => emitter?.emit("timeout", socket));
    if (!heard.includes(true)) socket.destroy();
  }

  onClose() {
    this.server[kState].connections.delete(this);
    for (const response of this.responses.splice(0)) {
      response.req.destroy(connectionReset("aborted"));
      emitClose(response);
    }
    this.request?.destroy(connectionReset("aborted"));
  }

  /** Gives the socket up. */
  release() {
    this.server[kState].connections.delete(this);
    if (this.listeners.pause) sockets.divert(this.socket);
    for (const name of Object.keys(this.listeners)) this.socket.off(name, this.listeners[name]);
  }

  checkDeadline(time) {
    const { keepAliveTimeout, keepAliveTimeoutBuffer, headersTimeout, requestTimeout } = this.server;
    const exceeds = (limit) => limit > 0 && time - this.since > limit;
    if (this.isIdle) {
      if (keepAliveTimeout && exceeds(keepAliveTimeout + keepAliveTimeoutBuffer)) this.onTimeout();
    } else if (
      this.request
        ? exceeds(requestTimeout)
        : this.responses.length === 0 && (exceeds(headersTimeout) || exceeds(requestTimeout))
    ) {
      this.since = time;
      this.onError(errors.coded(Error, "ERR_HTTP_REQUEST_TIMEOUT", "Request timeout"));
    }
  }
}

/** The listener for a server's new connections. */
function onConnection(socket) {
  socket.server = this;
  if (this.timeout) socket.setTimeout?.(this.timeout);
  socket[kConnection] = new Connection(this, socket);
}

/** One timer watches every connection, so a request arms none. */
function startWatching() {
  const state = this[kState];
  const period = Math.min(this.connectionsCheckingInterval, this.keepAliveTimeout || Infinity, 1000);
  clearInterval(state.watcher);
  state.isClosing = false;
  state.watcher = setInterval(
    () => state.connections.forEach((connection) => connection.checkDeadline(now())),
    period,
  ).unref();
}

/** Gives a new net.Server, or a subclass, what serving HTTP needs, all but the listener for connections. */
function setUpServer(server, options, listener) {
  const requestTimeout = options.requestTimeout ?? 300000;
  const limits = {
    requestTimeout,
    headersTimeout: Math.min(60000, requestTimeout),
    keepAliveTimeout: 5000,
    keepAliveTimeoutBuffer: 1000,
    connectionsCheckingInterval: 30000,
    maxHeaderSize: undefined,
  };
  for (const [name, fallback] of Object.entries(limits)) {
    if (options[name] !== undefined) errors.validateInteger(options[name], name, 0);
    server[name] = options[name] ?? fallback;
  }
  if (requestTimeout > 0 && server.headersTimeout > requestTimeout)
    throw errors.ERR_OUT_OF_RANGE("headersTimeout", "<= requestTimeout", server.headersTimeout);
  Object.assign(server, { timeout: 0, maxHeadersCount: null, maxRequestsPerSocket: 0, httpAllowHalfOpen: false });
  server.requireHostHeader = options.requireHostHeader ?? true;
  server.joinDuplicateHeaders = Boolean(options.joinDuplicateHeaders);
  server.shouldUpgradeCallback = options.shouldUpgradeCallback ?? (() => server.listenerCount("upgrade") > 0);
  server[kState] = {
    connections: new Set(),
    watcher: null,
    isClosing: false,
    Request: options.IncomingMessage ?? IncomingMessage,
    Response: options.ServerResponse ?? ServerResponse,
  };
  server.on("listening", startWatching).on("close", () => clearInterval(server[kState].watcher));
  if (listener) server.on("request", listener);
}

const serverMembers = {
  close(callback) {
    this[kState].isClosing = true;
    this.closeIdleConnections();
    return NetServer.prototype.close.call(this, callback);
  },

  closeAllConnections() {
    for (const { socket } of this[kState].connections) socket.destroy();
  },

  closeIdleConnections() {
    for (const { socket, parser, responses } of this[kState].connections) {
      if (!binding.isInMessage(parser) && responses.length === 0 && !socket.writableEnded) socket.destroy();
    }
  },

  setTimeout(milliseconds, callback) {
    this.timeout = milliseconds;
    if (callback) this.on("timeout", callback);
    return this;
  },

  [Symbol.for("nodejs.rejection")](error, event, request, response) {
    if (event !== "request") return this.emit("error", error);
    if (response.headersSent) return response.destroy();
    for (const name of response.getHeaderNames()) response.removeHeader(name);
    response.statusCode = 500;
    return response.end(STATUS_CODES[500]);
  },
};

function Server(options, listener) {
  if (!(this instanceof Server)) return new Server(options, listener);
  if (typeof options === "function") [options, listener] = [undefined, options];
  errors.validateObject((options ??= {}), "options");
  NetServer.call(this, { noDelay: true, ...options, allowHalfOpen: true, blockList: undefined });
  setUpServer(this, options, listener);
  this.on("connection", onConnection);
}
extend(Server, NetServer, serverMembers);

Object.assign(exports, { Server, ServerResponse, setUpServer, serverMembers, onConnection });
