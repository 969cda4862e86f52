// ClientRequest
"use strict";

const binding = native("http");
const { getContext, setContext } = native("engine");
const errors = require("host/errors");
const sockets = require("modules/net/socket");
const {
  DEFAULT_MAX_HEADER_COUNT,
  flags,
  bodyKinds,
  kProxySettings,
  dispatch,
  createParser,
  getField,
  connectionReset,
} = require("modules/http/common");
const { IncomingMessage, setHead, finishMessage } = require("modules/http/incoming");
const {
  OutgoingMessage,
  kFields,
  kOnSent,
  kOptions,
  readMessageOptions,
  storeHead,
  toFields,
  flush,
  emitClose,
} = require("modules/http/outgoing");
const { extend, nextTick, noop, once, onAbort } = require("host/tools");

const kExchange = Symbol("exchange");
const kContext = Symbol("context");
const kHasTimedOut = Symbol("hasTimedOut");
const kPath = Symbol("path");

/** Drops the headers past `maxCount`, unless that is 0. */
function limitLines(lines, maxCount) {
  if (!(maxCount > 0) || lines.length <= 3 * maxCount) return lines;
  const fields = lines.split("\n");
  return fields.length > 2 * maxCount + 1 ? `${fields.slice(0, 2 * maxCount).join("\n")}\n` : lines;
}

/** One request and its response on a socket. */
class Exchange {
  constructor(request, socket) {
    this.request = request;
    this.socket = socket;
    this.hasFailed = false;
    this.isOver = false;
    this.parser = createParser(false, request.maxHeaderSize, request[kOptions].validation);
    if (request.method === "HEAD") binding.setBodyKind(this.parser, bodyKinds.NONE);
    if (request.method === "CONNECT") binding.setBodyKind(this.parser, bodyKinds.TUNNEL);
    this.listeners = {
      data: (chunk) => this.onData(chunk),
      end: () => this.onInputEnd(),
      error: (error) => this.fail(error),
      close: () => this.onClose(),
      drain: () => flush(request),
      timeout: () => this.onTimeout(),
    };
    for (const name of Object.keys(this.listeners)) socket.on(name, this.listeners[name]);
    sockets.rebind(socket);
  }

  release() {
    for (const name of Object.keys(this.listeners)) this.socket.off(name, this.listeners[name]);
    this.socket._httpMessage = null;
  }

  fail(error) {
    if (this.hasFailed) return;
    this.hasFailed = true;
    this.request.emit("error", error);
  }

  /** A request reports one timeout for each call of `setTimeout`. */
  onTimeout() {
    const { request } = this;
    const isFirst = !request[kHasTimedOut];
    request[kHasTimedOut] = true;
    if (isFirst) request.emit("timeout");
    request.res?.emit("timeout");
  }

  onData(chunk) {
    if (this.isOver) return void this.socket.destroy();
    dispatch(binding.execute(this.parser, chunk), this);
    // The server has begun a response that no request asked for.
    if (this.isOver && binding.isInMessage(this.parser)) this.request.shouldKeepAlive = false;
  }

  onHead(status, reason, lines, bits) {
    const { request, socket } = this;
    if (request.res) return !socket.destroy();
    const response = new IncomingMessage(socket);
    setHead(response, limitLines(lines, request.maxHeadersCount ?? DEFAULT_MAX_HEADER_COUNT), bits);
    Object.assign(response, {
      statusCode: status,
      statusMessage: reason,
      req: request,
      joinDuplicateHeaders: request.joinDuplicateHeaders,
    });
    response.upgrade = request.method === "CONNECT" || (status === 101 && (bits & flags.UPGRADE) !== 0);
    if (status >= 100 && status < 200 && status !== 101) {
      const { httpVersion, httpVersionMajor, httpVersionMinor, headers, rawHeaders } = response;
      if (status === 100) request.emit("continue");
      return (
        request.emit("information", {
          statusCode: status,
          statusMessage: reason,
          httpVersion,
          httpVersionMajor,
          httpVersionMinor,
          headers,
          rawHeaders,
        }) || true
      );
    }
    request.res = response;
    if (response.upgrade) return true;
    if (!(bits & flags.KEEP_ALIVE)) request.shouldKeepAlive = false;
    socket._keepAliveHint = /^timeout=(\d+)/.exec(getField(lines, "keep-alive") ?? "")?.[1];
    response.on("end", () => this.finishIfDone());
    if (request.aborted || !request.emit("response", response)) response._dump();
    return true;
  }

  onBody(chunk) {
    const { res } = this.request;
    if (!res._dumped && !res.push(chunk)) this.socket.pause();
  }

  onEnd(trailerLines) {
    const { res } = this.request;
    if (!res || res.upgrade) return;
    this.isOver = true;
    finishMessage(res, trailerLines);
    this.socket.resume();
  }

  onUpgrade(rest) {
    const { request, socket } = this;
    if (!request.res?.upgrade) return !socket.destroy();
    this.release();
    request.res.complete = true;
    socket.emit("agentRemove");
    socket.readableFlowing = null;
    if (!request.emit(request.method === "CONNECT" ? "connect" : "upgrade", request.res, socket, rest))
      socket.destroy();
    emitClose(request);
    return false;
  }

  onError(error) {
    this.socket.destroy();
    this.fail(error);
  }

  onInputEnd() {
    if (!this.request.res) this.fail(connectionReset("socket hang up"));
    // A body of unknown length ends here. One that is cut short is reported when the socket closes.
    else if (!this.isOver)
      dispatch(binding.execute(this.parser), { onEnd: (lines) => this.onEnd(lines), onError: noop });
    if (this.isOver && this.socket.writable) this.socket.end();
    else this.socket.destroy();
  }

  onClose() {
    const { request } = this;
    if (!request.res) this.fail(request.errored ?? connectionReset("socket hang up"));
    else if (!request.res.complete) request.res.destroy(connectionReset("aborted"));
    this.release();
    this.socket.on("error", noop);
    emitClose(request);
  }

  /** Once the response has been read and the request sent, frees the socket or ends it. */
  finishIfDone() {
    const { request, socket } = this;
    if (!request.res?.readableEnded || socket._httpMessage !== request || socket.destroyed) return;
    if (!request.shouldKeepAlive) {
      if (socket.writable) (socket.destroySoon ?? socket.end).call(socket);
    } else if (request.writableFinished) {
      this.release();
      request.destroyed = true;
      request.res.socket = null;
      socket.once("error", noop);
      nextTick(() => {
        emitClose(request);
        if (!socket.off("error", noop).emit("free")) socket.destroy();
      });
    }
  }
}

function readOptions(input, options) {
  if (typeof input === "string") input = new (require("modules/url/whatwg").URL)(input);
  const isUrl = input?.href && input.searchParams;
  return { ...(isUrl ? require("url").urlToHttpOptions(input) : input), ...options };
}

function chooseAgent(options) {
  const fallback = options._defaultAgent ?? require("http").globalAgent;
  const { agent } = options;
  if (agent === false) return new fallback.constructor();
  if (agent === undefined || agent === null)
    return typeof options.createConnection === "function" ? undefined : fallback;
  if (typeof agent.addRequest !== "function")
    throw errors.ERR_INVALID_ARG_TYPE("options.agent", ["Agent-like Object", "undefined", "false"], agent);
  return agent;
}

function setTarget(request, options) {
  const expected = request.agent?.protocol ?? options._defaultAgent?.protocol ?? "http:";
  request.protocol = options.protocol || options._defaultAgent?.protocol || "http:";
  request.path = String(options.path || "/");
  if (request.protocol !== expected)
    throw errors.coded(
      TypeError,
      "ERR_INVALID_PROTOCOL",
      `Protocol "${request.protocol}" not supported. Expected "${expected}"`,
    );
  for (const name of ["hostname", "host"]) {
    if (typeof (options[name] ?? "") !== "string")
      throw errors.ERR_INVALID_ARG_TYPE(`options.${name}`, ["string", "undefined", "null"], options[name]);
  }
  errors.validateString(options.method ?? "", "options.method");
  if (options.method && !binding.isValid(options.method, true))
    throw errors.ERR_INVALID_HTTP_TOKEN("Method", options.method);
  request.method = (options.method || "GET").toUpperCase();
  options.defaultPort ||= request.agent?.defaultPort;
  options.port ||= options.defaultPort || 80;
  request.host = options.host = options.hostname || options.host || "localhost";
}

function requestLine({ method, path }) {
  // A program may have assigned to `method`.
  if (!binding.isValid(method, true)) throw errors.ERR_INVALID_HTTP_TOKEN("Method", method);
  return `${method} ${path} HTTP/1.1\r\n`;
}

function formatAuthority({ host, port, defaultPort }) {
  const name = /:.*:/.test(host) && host[0] !== "[" ? `[${host}]` : host;
  return +port === defaultPort ? name : `${name}:${port}`;
}

/** If the agent forwards the request to a proxy, makes its target absolute. Returns the headers for that proxy. */
function prepareForProxy(request, options) {
  const settings = request.protocol === "http:" && !options.socketPath ? request.agent?.[kProxySettings] : undefined;
  const proxy = settings?.select("http:", options.host, +options.port);
  if (!proxy) return [];
  if (request.path[0] === "/") request.path = `http://${formatAuthority(options)}${request.path}`;
  const connection = ["proxy-connection", request.shouldKeepAlive ? "keep-alive" : "close"];
  return proxy.authorization ? [connection, ["proxy-authorization", proxy.authorization]] : [connection];
}

function setHeaders(request, options) {
  const { headers, auth } = options;
  if (options.setDefaultHeaders === false) request._removed = "connection content-length transfer-encoding";
  const proxyHeaders = prepareForProxy(request, options);
  if (Array.isArray(headers))
    return storeHead(request, requestLine(request), [
      ...toFields(request, headers),
      ...toFields(request, proxyHeaders),
    ]);
  for (const name of Object.keys(headers ?? {})) request.setHeader(name, headers[name]);
  for (const [name, value] of proxyHeaders) request.setHeader(name, value);
  if (
    (options.setHost === undefined ? (options.setDefaultHeaders ?? true) : options.setHost) &&
    !request.hasHeader("host")
  ) {
    request.setHeader("Host", formatAuthority(options));
  }
  if (auth && !request.hasHeader("authorization"))
    request.setHeader("Authorization", `Basic ${require("buffer").Buffer.from(auth).toString("base64")}`);
  return request.hasHeader("expect") && request.flushHeaders();
}

function connectWithoutAgent(request, options) {
  const onCreated = once((error, socket) => request.onSocket(socket, error));
  try {
    const socket = options.createConnection(
      { ...options, path: options.socketPath },
      (error, created) => (error || created) && onCreated(error, created),
    );
    if (socket) onCreated(null, socket);
  } catch (error) {
    onCreated(error);
  }
}

function ClientRequest(...args) {
  OutgoingMessage.call(this);
  const callback = args.find((each) => typeof each === "function");
  const { signal, ...options } = readOptions(...args.filter((each) => each !== callback));
  this.agent = chooseAgent(options);
  setTarget(this, options);
  if (options.timeout !== undefined) errors.validateNumber(options.timeout, "timeout", 0);
  if (options.maxHeaderSize !== undefined) errors.validateInteger(options.maxHeaderSize, "maxHeaderSize", 0);
  if (options.joinDuplicateHeaders !== undefined)
    errors.validateBoolean(options.joinDuplicateHeaders, "options.joinDuplicateHeaders");
  this[kOptions] = readMessageOptions(options);
  this.maxHeadersCount = null;
  this.timeout = options.timeout;
  this.maxHeaderSize = options.maxHeaderSize;
  this.joinDuplicateHeaders = Boolean(options.joinDuplicateHeaders);
  this.useChunkedEncodingByDefault = !["GET", "HEAD", "DELETE", "OPTIONS", "TRACE", "CONNECT"].includes(this.method);
  this.shouldKeepAlive = Boolean(this.agent?.keepAlive || Number.isFinite(this.agent?.maxSockets));
  this.res = null;
  this.aborted = false;
  this.reusedSocket = false;
  this[kContext] = getContext();
  this[kExchange] = null;
  if (callback) this.once("response", callback);
  setHeaders(this, options);
  errors.validateSignal(signal);
  if (signal?.aborted) this.destroy(errors.abortError(signal));
  else if (signal)
    this.once(
      "close",
      onAbort(signal, () => this.destroy(errors.abortError(signal))),
    );
  if (this.agent) this.agent.addRequest(this, options);
  else connectWithoutAgent(this, options);
}

function begin(request, socket, error) {
  setContext(request[kContext]);
  if (error || request.destroyed) {
    request.destroyed = true;
    if (socket?.destroyed && socket.errored && !error) {
      // The socket is about to emit this error, which belongs to the request.
      error = socket.errored;
      socket.once("error", noop);
    } else if (socket && !socket.emit("free")) {
      socket.destroy();
    }
    error ??= request.errored ?? (request.aborted ? undefined : connectionReset("socket hang up"));
    if (error) request.emit("error", error);
    emitClose(request);
    return;
  }
  request.socket = socket;
  socket._httpMessage = request;
  request[kExchange] = new Exchange(request, socket);
  const timeout = request.timeout ?? request.agent?.options?.timeout;
  if (timeout !== undefined && socket.timeout !== timeout) socket.setTimeout?.(timeout);
  request.emit("socket", socket);
  flush(request);
}

function whenConnected(request, action) {
  const run = (socket) => (socket.connecting ? socket.once("connect", () => action(socket)) : action(socket));
  if (request.socket) run(request.socket);
  else request.once("socket", run);
}

extend(ClientRequest, OutgoingMessage, {
  get path() {
    return this[kPath];
  },

  set path(value) {
    const path = String(value);
    if (/[^!-\xff]/.test(path))
      throw errors.coded(TypeError, "ERR_UNESCAPED_CHARACTERS", "Request path contains unescaped characters");
    this[kPath] = path;
  },

  _implicitHeader() {
    if (this._header) throw errors.ERR_HTTP_HEADERS_SENT("render");
    storeHead(this, requestLine(this), this[kFields]);
  },

  onSocket(socket, error) {
    // An error may come before the tick in which the request starts to listen.
    const keepError = (early) => (error ??= early);
    socket?.on("error", keepError);
    nextTick(() => begin(this, socket?.off("error", keepError), error));
  },

  [kOnSent]() {
    this[kExchange]?.finishIfDone();
  },

  destroy(error) {
    if (this.destroyed) return this;
    this.destroyed = true;
    this.errored = error ?? null;
    this.res?._dump();
    this.socket?.destroy(error);
    return this;
  },

  abort() {
    if (!this.aborted) nextTick(() => this.emit("abort"));
    this.aborted = true;
    this.destroy();
  },

  setTimeout(milliseconds, callback) {
    if (this.res?.readableEnded) return this;
    errors.validateNumber(milliseconds, "msecs", 0);
    if (callback) this.once("timeout", callback);
    this[kHasTimedOut] = false;
    whenConnected(this, (socket) => socket.setTimeout(milliseconds));
    return this;
  },

  clearTimeout(callback) {
    this.setTimeout(0, callback);
  },

  setNoDelay(noDelay) {
    whenConnected(this, (socket) => socket.setNoDelay(noDelay));
  },

  setSocketKeepAlive(keepsAlive, delay) {
    whenConnected(this, (socket) => socket.setKeepAlive(keepsAlive, delay));
  },
});

exports.ClientRequest = ClientRequest;
