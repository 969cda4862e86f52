// net.Socket: a duplex stream over a TCP connection, a pipe or a terminal.
"use strict";

const binding = native("sockets");
const { setPending, setClosing, functions: timers } = native("timers");
const { getContext, setContext } = native("engine");
const { Buffer } = require("buffer");
const errors = require("host/errors");
const { Duplex } = require("modules/stream/duplex");
const { extend, nextTick } = require("host/tools");

// modules/net/sockets.c and loop/socket.h have the same numbers.
const [DATA, END, FLUSHED, CONNECTION, PARSED] = [0, 1, 2, 3, 4];
const [TCP, PIPE, TTY] = [0, 1, 2];

const kState = Symbol("socket");
const blockLists = () => require("modules/net/block_list");
const socketClosed = () => errors.coded(Error, "ERR_SOCKET_CLOSED", "Socket is closed");

function createHandle(kind, fd = -1) {
  const handle = binding.create(kind, fd);
  if (typeof handle === "number") throw errors.errnoError(handle, "open");
  return handle;
}

function handleOfDescriptor(fd) {
  errors.validateInt32(fd, "fd", 0);
  const type = binding.guessType(fd);
  if (type !== "pipe" && type !== "tcp")
    throw errors.coded(TypeError, "ERR_INVALID_FD_TYPE", `Unsupported fd type: ${type.toUpperCase()}`);
  return createHandle(type === "tcp" ? TCP : PIPE, fd);
}

function stopReading(socket) {
  socket[kState].isReading = socket._readableState.reading = false;
  binding.setReading(socket._handle, false);
}

function startReading(socket) {
  if (socket[kState].isReading || !socket._handle) return;
  socket[kState].isReading = true;
  const errno = binding.setReading(socket._handle, true);
  if (errno) socket.destroy(errors.errnoError(errno, "read"));
}

function onEvent(event, value) {
  const state = this[kState];
  state.timer?.refresh();
  if (event === PARSED) {
    state.onParsed(value);
  } else if (event === DATA) {
    if (!this.push(value) && this._handle) stopReading(this);
  } else if (event === FLUSHED) {
    const { onFlushed } = state;
    state.onFlushed = null;
    state.writeQueueSize = 0;
    onFlushed?.(value);
  } else if (value) {
    this.destroy(errors.errnoError(value, "read"));
  } else {
    this.push(null);
    this.read(0);
  }
}

function attach(socket, handle) {
  const state = socket[kState];
  socket._handle = handle;
  state.isReading = false;
  binding.adopt(handle, socket, onEvent);
  if (!state.isReferenced) binding.setReferenced(handle, false);
}

function applyOptions(socket) {
  const { noDelay, keepAlive, typeOfService } = socket[kState];
  if (noDelay) binding.setNoDelay(socket._handle, true);
  if (keepAlive) binding.setKeepAlive(socket._handle, true, ...keepAlive);
  if (typeOfService) binding.setTypeOfService(socket._handle, typeOfService);
}

/** Converts milliseconds to the binding's arguments. With an initial delay, the probes have libuv's defaults. */
function toKeepAliveSettings(initialDelay, interval, count) {
  const idleSeconds = ~~(initialDelay / 1000);
  const [defaultInterval, defaultCount] = idleSeconds > 0 ? [1000, 10] : [0, 0];
  return [idleSeconds, ~~((interval ?? defaultInterval) / 1000), count ?? defaultCount];
}

/** A write that the peer is still receiving counts as activity. */
function onIdleTimeout(socket) {
  const state = socket[kState];
  const previousSize = state.writeQueueSize;
  if (previousSize > 0) state.writeQueueSize = binding.getWriteQueueSize(socket._handle);
  if (state.writeQueueSize === previousSize) socket.emit("timeout");
  else state.timer.refresh();
}

/** `ref` and `unref`, for a class whose state under `key` remembers the choice for a handle that comes later. */
function referenceMethods(key) {
  function choose(owner, isReferenced) {
    binding.setReferenced(owner._handle, (owner[key].isReferenced = isReferenced));
    return owner;
  }
  return {
    ref() {
      return choose(this, true);
    },
    unref() {
      return choose(this, false);
    },
  };
}

function Socket(options) {
  if (!(this instanceof Socket)) return new Socket(options);
  if (typeof options === "number") options = { fd: options };
  for (const name of ["objectMode", "readableObjectMode", "writableObjectMode"]) {
    if (options?.[name]) throw errors.ERR_INVALID_ARG_VALUE(`options.${name}`, options[name], "is not supported");
  }
  if (options?.blockList) blockLists().validateBlockList(options.blockList, "options.blockList");
  if (options?.typeOfService !== undefined)
    errors.validateInt32(options.typeOfService, "options.typeOfService", 0, 255);
  if (options?.keepAliveInitialDelay !== undefined)
    errors.validateNumber(options.keepAliveInitialDelay, "options.keepAliveInitialDelay");
  this.connecting = false;
  this._handle = null;
  this.server = this._server = null;
  this[kState] = {
    isReading: false,
    isReferenced: true,
    resets: false,
    noDelay: Boolean(options?.noDelay),
    keepAlive: options?.keepAlive ? toKeepAliveSettings(options.keepAliveInitialDelay) : null,
    typeOfService: options?.typeOfService ?? 0,
    blockList: options?.blockList,
    writeQueueSize: 0,
    attemptTimer: null,
    timer: null,
    onFlushed: null,
    onParsed: null,
    bytesRead: 0,
    bytesSent: 0,
    deferredByteCount: 0,
    peer: undefined,
    origin: undefined,
  };
  Duplex.call(this, {
    ...options,
    allowHalfOpen: Boolean(options?.allowHalfOpen),
    emitClose: false,
    autoDestroy: true,
    decodeStrings: false,
  });
  if (options?.onread) require("modules/net/onread").installOnread(this, options.onread);
  const handle = options?.handle ?? (options?.fd === undefined ? undefined : handleOfDescriptor(options.fd));
  if (!handle) return;
  attach(this, handle);
  applyOptions(this);
  if (options.pauseOnCreate) this.readableFlowing = false;
  else if (!options.manualStart && options.readable !== false) this.read(0);
}

/** The arguments of `connect` or `listen` as options and a callback. */
function normalizeArguments(args) {
  const [first, second] = args;
  const callback = typeof args.at(-1) === "function" ? args.at(-1) : null;
  if (typeof first === "object" && first !== null) return [first, callback];
  if (typeof first === "string" && !(Number(first) >= 0)) return [{ path: first }, callback];
  return [
    args.length === 0 || first === callback ? {} : { port: first, ...(typeof second === "string" && { host: second }) },
    callback,
  ];
}

/** Removes duplicates and alternates between the address families, starting with the resolver's first (RFC 8305). */
function interleaveFamilies(addresses) {
  const [preferred, others = []] = Map.groupBy(new Set(addresses), (address) => binding.ipVersion(address)).values();
  const pairCount = Math.max(preferred.length, others.length);
  return Array.from({ length: pairCount }, (_, index) => [preferred[index], others[index]])
    .flat()
    .filter(Boolean);
}

/** Tries each of `targets` in turn. Every attempt but the last has a timeout. */
function connectTo(socket, targets, options, failures = []) {
  if (!socket.connecting) return;
  const [{ address, port }, ...rest] = targets;
  const state = socket[kState];
  const family = port === undefined ? 0 : binding.ipVersion(address);
  function tryNextTarget(error) {
    failures.push(errors.withFrames(error, state.origin));
    if (rest.length) return connectTo(socket, rest, options, failures);
    return socket.destroy(
      failures.length > 1 ? Object.assign(new AggregateError(failures), { code: failures[0].code }) : failures[0],
    );
  }
  function onAttemptTimeout() {
    state.onFlushed = null;
    socket.emit("connectionAttemptTimeout", address, port, family);
    tryNextTarget(errors.errnoError(-native("os").errno.ETIMEDOUT, "connect", address, port));
  }
  function onOutcome(errno, syscall = "connect") {
    timers.clearTimeout(state.attemptTimer);
    if (errno) {
      const error = errors.errnoError(errno, syscall, address, port);
      if (family) socket.emit("connectionAttemptFailed", address, port, family, error);
      return tryNextTarget(error);
    }
    socket.connecting = false;
    applyOptions(socket);
    socket.emit("connect");
    socket.emit("ready");
    return socket.isPaused() || socket.read(0);
  }
  if (family && state.blockList && blockLists().isBlocked(state.blockList, address))
    return void nextTick(tryNextTarget, blockLists().createBlockedError(address));
  if (family) socket.emit("connectionAttempt", address, port, family);
  if (!socket.connecting) return;
  if (family) socket.autoSelectFamilyAttemptedAddresses?.push(`${address}:${port}`);
  binding.close(socket._handle);
  const handle = binding.create(port === undefined ? PIPE : TCP, -1);
  if (typeof handle === "number") return void nextTick(onOutcome, handle);
  attach(socket, handle);
  const { localAddress = address.includes(":") ? "::" : "0.0.0.0", localPort } = options;
  const bindErrno = options.localAddress || localPort ? binding.bind(handle, localAddress, localPort ?? 0) : 0;
  const errno = bindErrno || binding.connect(handle, address, port);
  if (errno) return void nextTick(onOutcome, errno, bindErrno ? "bind" : "connect");
  state.onFlushed = onOutcome;
  if (!rest.length) return;
  const attemptTimeout = Math.max(options.autoSelectFamilyAttemptTimeout ?? exports.defaults.attemptTimeout, 10);
  // The immediate lets the loop poll first, so an attempt that completed while the loop was blocked is not abandoned.
  state.attemptTimer = timers.setTimeout(
    () => timers.setImmediate(() => state.onFlushed === onOutcome && onAttemptTimeout()),
    attemptTimeout,
  );
}

function resolveAndConnect(socket, options) {
  const host = options.host || "localhost";
  const { lookup, localAddress, localPort, family } = options;
  errors.validateString(host, "options.host");
  if (localAddress && !binding.ipVersion(localAddress))
    throw errors.coded(TypeError, "ERR_INVALID_IP_ADDRESS", `Invalid IP address: ${localAddress}`);
  if (localPort) errors.validateNumber(localPort, "options.localPort");
  if (options.port !== undefined && typeof options.port !== "number" && typeof options.port !== "string") {
    throw errors.ERR_INVALID_ARG_TYPE("options.port", ["number", "string"], options.port);
  }
  const port = errors.validatePort(options.port ?? 0);
  if (lookup !== undefined && lookup !== null) errors.validateFunction(lookup, "options.lookup");
  errors.validateBoolean(options.autoSelectFamily ?? true, "options.autoSelectFamily");
  errors.validateInt32(options.autoSelectFamilyAttemptTimeout ?? 1, "options.autoSelectFamilyAttemptTimeout", 1);
  // The socket may be destroyed and connected elsewhere before the address is used.
  const { origin } = socket[kState];
  const isCurrent = () => socket[kState].origin === origin;
  if (binding.ipVersion(host))
    return nextTick(() => isCurrent() && connectTo(socket, [{ address: host, port }], options));
  socket._host = host;
  const all = !family && (options.autoSelectFamily ?? exports.defaults.autoSelectFamily);
  return (lookup ?? require("dns").lookup)(
    host,
    { family, hints: options.hints ?? 0, all },
    (error, result, resultFamily) => {
      if (!isCurrent()) return;
      const found = Array.isArray(result) ? result : [{ address: result, family: resultFamily }];
      for (const entry of found) socket.emit("lookup", error, entry.address, entry.family, host);
      const addresses = found
        .map(({ address }) => address)
        .filter((address) => typeof address === "string" && binding.ipVersion(address));
      if (!error && addresses.length === 0)
        error = errors.coded(TypeError, "ERR_INVALID_IP_ADDRESS", `Invalid IP address: ${found[0]?.address}`);
      if (addresses.length > 1) socket.autoSelectFamilyAttemptedAddresses = [];
      if (!error)
        connectTo(
          socket,
          interleaveFamilies(addresses).map((address) => ({ address, port })),
          options,
        );
      else if (socket.connecting) nextTick(() => socket.destroy(error));
    },
  );
}

/** Sends Latin-1 text, then UTF-8 text or bytes, then Latin-1 text. Gives 0 if done, 1 if not yet, or an error number. */
function send(socket, head, body, tail) {
  const state = socket[kState];
  state.timer?.refresh();
  const result = binding.write(socket._handle, head, body, tail);
  if (result < 0) return result;
  state.bytesSent += (result - (result % 2)) / 2;
  if (result % 2) state.writeQueueSize = binding.getWriteQueueSize(socket._handle);
  return result % 2;
}

function whenConnected(socket, callback, action) {
  const onClose = () =>
    callback(
      errors.coded(Error, "ERR_SOCKET_CLOSED_BEFORE_CONNECTION", "Socket closed before the connection was established"),
    );
  socket.once("close", onClose).once("connect", () => {
    socket.off("close", onClose);
    action();
  });
}

const toData = (chunk, encoding) =>
  typeof chunk === "string" && encoding !== "utf8" ? Buffer.from(chunk, encoding) : chunk;

function addressOf(socket, isPeer) {
  const address = socket.connecting && isPeer ? undefined : binding.addressOf(socket._handle, isPeer);
  return typeof address === "object" ? address : undefined;
}
const peerOf = (socket) => (socket[kState].peer ??= addressOf(socket, true));

extend(Socket, Duplex, {
  connect(...args) {
    const [options, callback] = Array.isArray(args[0]) ? args[0] : normalizeArguments(args);
    if (options.port === undefined && (options.path ?? undefined) === undefined)
      throw errors.ERR_MISSING_ARGS(["options", "port", "path"]);
    if (callback) this.once("connect", callback);
    if (this.destroyed)
      Object.assign(this[kState], { peer: undefined, bytesSent: 0, deferredByteCount: 0, resets: false });
    this._undestroy();
    if (options.path) errors.validateString(options.path, "options.path");
    this.connecting = true;
    if (this.autoSelectFamilyAttemptedAddresses) this.autoSelectFamilyAttemptedAddresses = undefined;
    Error.captureStackTrace((this[kState].origin = {}));
    this[kState].timer?.refresh();
    if (options.path) connectTo(this, [{ address: options.path }], options);
    else resolveAndConnect(this, options);
    return this;
  },

  _read() {
    if (this.connecting || !this._handle) this.once("connect", () => startReading(this));
    else startReading(this);
  },

  write(chunk, encoding, callback) {
    if (!this._writableState.ending || !this._readableState.endEmitted || this.allowHalfOpen)
      return Duplex.prototype.write.call(this, chunk, encoding, callback);
    const error = Object.assign(new Error("This socket has been ended by the other party"), { code: "EPIPE" });
    callback = typeof encoding === "function" ? encoding : callback;
    if (typeof callback === "function") nextTick(callback, error);
    this.destroy(error);
    return false;
  },

  _write(chunk, encoding, callback) {
    if (this.connecting) {
      this[kState].deferredByteCount = Buffer.byteLength(chunk, encoding);
      return whenConnected(this, callback, () => this._write(chunk, encoding, callback));
    }
    if (!this._handle) return callback(socketClosed());
    const result = send(this, "", toData(chunk, encoding), "");
    if (result <= 0) return callback(result ? errors.errnoError(result, "write") : null);
    const context = getContext();
    this[kState].onFlushed = (errno) => {
      setContext(context);
      callback(errno ? errors.errnoError(errno, "write") : null);
    };
    return undefined;
  },

  _writev(entries, callback) {
    const parts = entries.map(({ chunk, encoding }) =>
      typeof chunk === "string" ? Buffer.from(chunk, encoding) : chunk,
    );
    this._write(Buffer.concat(parts), "buffer", callback);
  },

  _final(callback) {
    if (this.connecting) return this.once("connect", () => this._final(callback));
    if (!this._handle) return callback();
    const errno = binding.shutdown(this._handle);
    return setPending(callback, errno ? errors.errnoError(errno, "shutdown") : null);
  },

  _destroy(error, callback) {
    const state = this[kState];
    const { onFlushed } = state;
    const wasConnecting = this.connecting;
    this.connecting = false;
    timers.clearTimeout(state.timer);
    if (wasConnecting) timers.clearTimeout(state.attemptTimer);
    state.timer = state.onFlushed = null;
    state.bytesRead = this.bytesRead;
    const later = this._handle ? setClosing : nextTick;
    binding.close(this._handle, state.resets);
    this._handle = null;
    callback(error);
    later(() => {
      if (!wasConnecting) onFlushed?.(-native("os").errno.ECANCELED);
      this.emit("close", Boolean(error));
    });
    this._server?._forget(this);
  },

  destroySoon() {
    if (this.writable) this.end();
    if (this.writableFinished) this.destroy();
    else this.once("finish", this.destroy);
  },

  resetAndDestroy() {
    this[kState].resets = true;
    if (this.connecting) return this.once("connect", () => this.destroy());
    return this.destroy(this._handle ? undefined : socketClosed());
  },

  setTimeout(milliseconds, callback) {
    if (this.destroyed) return this;
    errors.validateNumber(milliseconds, "msecs");
    if (!(milliseconds >= 0 && milliseconds < Infinity))
      throw errors.ERR_OUT_OF_RANGE("msecs", "a non-negative finite number", milliseconds);
    if (callback !== undefined) errors.validateFunction(callback, "callback");
    const state = this[kState];
    this.timeout = milliseconds;
    timers.clearTimeout(state.timer);
    state.timer = milliseconds
      ? timers.setTimeout(() => onIdleTimeout(this), Math.min(milliseconds, 2 ** 31 - 1)).unref()
      : null;
    if (callback) this[milliseconds ? "once" : "removeListener"]("timeout", callback);
    return this;
  },

  setNoDelay(noDelay = true) {
    this[kState].noDelay = Boolean(noDelay);
    binding.setNoDelay(this._handle, noDelay);
    return this;
  },

  setKeepAlive(enable = false, initialDelay = 0, interval = undefined, count = undefined) {
    if (typeof enable === "object" && enable !== null) ({ enable, initialDelay, interval, count } = enable);
    const state = this[kState];
    const previous = state.keepAlive;
    const settings = (state.keepAlive = enable ? toKeepAliveSettings(initialDelay, interval, count) : null);
    const isUnchanged = settings ? settings.every((value, index) => value === previous?.[index]) : !previous;
    if (!isUnchanged) binding.setKeepAlive(this._handle, enable, ...(settings ?? []));
    return this;
  },

  setTypeOfService(typeOfService) {
    if (Number.isNaN(typeOfService)) throw errors.ERR_INVALID_ARG_TYPE("tos", "number", typeOfService);
    errors.validateInt32(typeOfService, "tos", 0, 255);
    const errno = this._handle && binding.setTypeOfService(this._handle, typeOfService);
    if (errno) throw errors.errnoError(errno, "setTypeOfService");
    this[kState].typeOfService = typeOfService;
    return this;
  },

  getTypeOfService() {
    return this[kState].typeOfService;
  },

  ...referenceMethods(kState),

  address() {
    return addressOf(this, false) ?? {};
  },

  get pending() {
    return !this._handle || this.connecting;
  },

  get readyState() {
    if (this.connecting) return "opening";
    return this.readable ? (this.writable ? "open" : "readOnly") : this.writable ? "writeOnly" : "closed";
  },

  get bufferSize() {
    return this._handle || this.connecting ? this.writableLength : undefined;
  },

  get bytesRead() {
    return this._handle ? binding.bytesRead(this._handle) : this[kState]?.bytesRead;
  },

  get bytesWritten() {
    const waiting = this.writableBuffer?.reduce(
      (sum, { chunk, encoding }) => sum + Buffer.byteLength(chunk, encoding),
      0,
    );
    return this[kState] && this[kState].bytesSent + waiting + (this.connecting ? this[kState].deferredByteCount : 0);
  },
});

for (const field of ["Address", "Port", "Family"]) {
  for (const [side, find] of [
    ["remote", peerOf],
    ["local", (socket) => addressOf(socket, false)],
  ]) {
    Object.defineProperty(Socket.prototype, side + field, {
      get() {
        return this[kState] && find(this)?.[field.toLowerCase()];
      },
      enumerable: true,
      configurable: true,
    });
  }
}

/** Whether a stream is a plain socket, whose bytes are the ones that go over the wire. */
const isPlain = (stream) =>
  stream._write === Socket.prototype._write && stream.write === Socket.prototype.write && stream._handle !== null;

/** Has an HTTP parser take a plain socket's input, with no Buffer in between; without a parser, undoes that. */
function divert(socket, parser, onParsed) {
  socket[kState].onParsed = onParsed;
  binding.setParser(socket._handle, parser);
}

Object.assign(exports, {
  referenceMethods,
  Socket,
  TCP,
  PIPE,
  TTY,
  END,
  CONNECTION,
  createHandle,
  handleOfDescriptor,
  normalizeArguments,
  startReading,
  stopReading,
  isPlain,
  divert,
  send,
  /** Has a socket's later events run in the present async context. */
  rebind: (socket) =>
    socket._handle && socket[kState] && !socket.encrypted && binding.adopt(socket._handle, socket, onEvent),
  defaults: { autoSelectFamily: true, attemptTimeout: 500 },
});
