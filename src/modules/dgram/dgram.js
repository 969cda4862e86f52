// node:dgram: UDP sockets.
"use strict";

const { Buffer } = require("buffer");
const EventEmitter = require("events");
const errors = require("host/errors");
const { extend, nextTick, onAbort } = require("host/tools");
const { getContext, setContext } = native("engine");
const { ipVersion } = native("sockets");
const binding = native("udp");
const watchers = native("watchers");

// modules/dgram/udp.c has the same numbers.
const [RECEIVED, RECEIVE_FAILED] = [0, 1];
// How far a socket has come with binding, and with connecting.
const [IDLE, STARTED, DONE] = [0, 1, 2];
const kState = Symbol("state");

const socketError = (name, message, Base = Error) => errors.coded(Base, `ERR_SOCKET_${name}`, message);
const alreadyConnected = () => socketError("DGRAM_IS_CONNECTED", "Already connected");
const familyOf = (address) => (address.includes(":") ? "IPv6" : "IPv4");
const blockLists = () => require("modules/net/block_list");
const isBlocked = (list, address) => list && blockLists().isBlocked(list, address);
const blockedError = (address) => blockLists().createBlockedError(address);

function check(result, syscall) {
  if (result < 0) throw errors.errnoError(result, syscall);
  return result;
}

function handleOf(socket) {
  if (!socket[kState].handle) throw socketError("DGRAM_NOT_RUNNING", "Not running");
  return socket[kState].handle;
}

function onEvent(socket, event, number, address, bytes) {
  const { options, sends } = socket[kState];
  if (event === RECEIVE_FAILED) socket.emit("error", errors.errnoError(number, "recvmsg"));
  else if (event !== RECEIVED) sends.shift().finish(number);
  else if (!isBlocked(options.receiveBlockList, address))
    socket.emit("message", bytes, { address, family: familyOf(address), port: number, size: bytes.length });
}

function Socket(type, listener) {
  if (!(this instanceof Socket)) return new Socket(type, listener);
  EventEmitter.call(this);
  const options = typeof type === "object" ? { ...type } : { type };
  if (options.type !== "udp4" && options.type !== "udp6")
    throw socketError("BAD_TYPE", "Bad socket type specified. Valid types are: udp4, udp6", TypeError);
  if (options.lookup !== undefined) errors.validateFunction(options.lookup, "lookup");
  for (const name of ["recvBufferSize", "sendBufferSize"]) {
    if (options[name]) errors.validateUint32(options[name], `options.${name}`);
  }
  for (const name of ["receiveBlockList", "sendBlockList"]) {
    if (options[name]) blockLists().validateBlockList(options[name], `options.${name}`);
  }
  errors.validateSignal(options.signal);
  this.type = options.type;
  const handle = binding.create(this.type === "udp6", (...details) => onEvent(this, ...details));
  if (typeof handle === "number") check(handle, "socket");
  this[kState] = { options, handle, binding: IDLE, connection: IDLE, waiting: [], sends: [] };
  if (typeof listener === "function") this.on("message", listener);
  if (options.signal)
    this.once(
      "close",
      onAbort(options.signal, () => this[kState].handle && this.close()),
    );
}

/** Calls back later with an error or an address, unless the socket has closed by then. */
function lookUp(socket, host, callback) {
  const state = socket[kState];
  const family = socket.type === "udp6" ? 6 : 4;
  const name = host || (family === 6 ? "::1" : "127.0.0.1");
  const finish = (error, address) => state.handle && callback(error, address);
  if (ipVersion(name) && !state.options.lookup) nextTick(finish, null, name);
  else (state.options.lookup ?? require("dns").lookup)(name, family, finish);
}

function onBindingOver(socket, error) {
  const state = socket[kState];
  const waiting = state.waiting.splice(0);
  state.binding = error ? IDLE : DONE;
  if (!error) {
    if (state.options.recvBufferSize) socket.setRecvBufferSize(state.options.recvBufferSize);
    if (state.options.sendBufferSize) socket.setSendBufferSize(state.options.sendBufferSize);
    socket.emit("listening");
  }
  for (const action of waiting) if (state.handle) action(error);
  if (error) socket.emit("error", error);
}

/** Binds to any port if the socket has none. `action` takes the error, if that fails. */
function whenBound(socket, action) {
  const state = socket[kState];
  if (state.binding === DONE) return action();
  state.waiting.push(action);
  return state.binding === IDLE && socket.bind(0);
}

function readPort(port) {
  if (errors.validatePort(port)) return port | 0;
  throw socketError("BAD_PORT", "Port should be > 0 and < 65536. Received 0.", RangeError);
}

function toBytes(data, name = "buffer") {
  if (typeof data === "string") return Buffer.from(data);
  if (ArrayBuffer.isView(data)) return Buffer.from(data.buffer, data.byteOffset, data.byteLength);
  throw errors.ERR_INVALID_ARG_TYPE(name, ["Buffer", "TypedArray", "DataView", "string"], data);
}

function slice(data, offset, length) {
  const bytes = toBytes(data);
  const [start, size] = [offset >>> 0, length >>> 0];
  if (start + size > bytes.length) throw errors.ERR_BUFFER_OUT_OF_BOUNDS(start > bytes.length ? "offset" : "length");
  return bytes.subarray(start, start + size);
}

/** `address` is undefined on a connected socket. As in Node, only a callback hears that a datagram did not go. */
function transmit(socket, bytes, address, port, callback) {
  const { handle, sends, options } = socket[kState];
  if (address && isBlocked(options.sendBlockList, address))
    return callback && nextTick(callback, blockedError(address));
  const context = getContext();
  function finish(errno) {
    setContext(context);
    if (errno) callback?.(errors.errnoError(errno, "send", address, port));
    else callback?.(null, bytes.length);
  }
  const result = binding.send(handle, address, port, bytes);
  return result > 0 ? sends.push({ size: bytes.length, finish }) : callback && nextTick(finish, result);
}

function addressOf(socket, isPeer) {
  const [address, port] = check(binding.addressOf(handleOf(socket), isPeer), isPeer ? "getpeername" : "getsockname");
  return { address, family: familyOf(address), port };
}

function requireConnection(socket) {
  handleOf(socket);
  if (socket[kState].connection !== DONE) throw socketError("DGRAM_NOT_CONNECTED", "Not connected");
}

const switchOption = (name) =>
  function (isOn) {
    check(binding[name](handleOf(this), isOn ? 1 : 0), name);
    return isOn;
  };

const hopsOption = (name) =>
  function (ttl) {
    errors.validateNumber(ttl, "ttl");
    check(binding[name](handleOf(this), ttl), name);
    return ttl;
  };

const membership = (change, name) =>
  function (group, device) {
    if (!group) throw errors.ERR_MISSING_ARGS("multicastAddress");
    check(change(handleOf(this), group, device), name);
  };

const sourceMembership = (change, name) =>
  function (source, group, device) {
    errors.validateString(source, "sourceAddress");
    errors.validateString(group, "groupAddress");
    check(change(handleOf(this), group, device, source), name);
  };

function bufferSize(socket, isForReceiving, size) {
  if (size >>> 0 !== size) throw socketError("BAD_BUFFER_SIZE", "Buffer size must be a positive integer", TypeError);
  const result = binding.bufferSize(handleOf(socket), isForReceiving, size);
  if (result < 0) throw socketError("BUFFER_SIZE", `Could not get or set buffer size: ${errors.errorName(result)}`);
  return result;
}

extend(Socket, EventEmitter, {
  bind(...args) {
    const state = this[kState];
    const handle = handleOf(this);
    if (state.binding !== IDLE) throw socketError("ALREADY_BOUND", "Socket is already bound");
    const callback = typeof args.at(-1) === "function" ? args.pop() : undefined;
    const place = typeof args[0] === "object" && args[0] ? args[0] : { port: args[0], address: args[1] };
    if (place.fd !== undefined) throw errors.ERR_NOT_SUPPORTED("Binding to a file descriptor");
    const port = errors.validatePort(place.port ?? 0);
    state.binding = STARTED;
    if (callback) this.once("listening", callback);
    lookUp(this, place.address || (this.type === "udp6" ? "::" : "0.0.0.0"), (error, address) => {
      const { ipv6Only, reuseAddr, reusePort } = state.options;
      const errno = !error && binding.bind(handle, address, port, ipv6Only, reuseAddr, reusePort);
      if (callback && (error || errno)) this.off("listening", callback);
      onBindingOver(this, errno ? errors.errnoError(errno, "bind", address, port) : error);
    });
    return this;
  },

  connect(givenPort, host, callback) {
    if (typeof host === "function") [host, callback] = [undefined, host];
    const state = this[kState];
    const [handle, port] = [handleOf(this), readPort(givenPort)];
    if (host !== undefined) errors.validateString(host, "address");
    if (state.connection !== IDLE) throw alreadyConnected();
    state.connection = STARTED;
    const finish = (error, address) => {
      if (!error && isBlocked(state.options.sendBlockList, address)) error = blockedError(address);
      const errno = !error && binding.connect(handle, address, port);
      if (errno) error = errors.errnoError(errno, "connect", address, port);
      state.connection = error ? IDLE : DONE;
      if (error) return callback ? callback(error) : this.emit("error", error);
      callback?.call(this);
      return this.emit("connect");
    };
    whenBound(this, (error) => (error ? (state.connection = IDLE) : lookUp(this, host, finish)));
  },

  disconnect() {
    requireConnection(this);
    check(binding.connect(handleOf(this)), "connect");
    this[kState].connection = IDLE;
  },

  /** (data[, offset, length][, port][, host][, callback]) */
  send(data, ...rest) {
    handleOf(this);
    while (rest.length && rest.at(-1) === undefined) rest.pop();
    const callback = typeof rest.at(-1) === "function" ? rest.pop() : undefined;
    const isConnected = this[kState].connection === DONE;
    const isPart = isConnected ? typeof rest[1] === "number" : rest.length > 2;
    const [port, host] = isPart ? rest.slice(2) : rest;
    const whole = Array.isArray(data)
      ? Buffer.concat(data.map((part) => toBytes(part, "buffer list arguments")))
      : data;
    const bytes = isPart ? slice(whole, rest[0], rest[1]) : toBytes(whole);
    if (isConnected) {
      if (port || host) throw alreadyConnected();
      return void transmit(this, bytes, undefined, undefined, callback);
    }
    const target = readPort(port);
    if (host !== undefined && host !== null) errors.validateString(host, "address");
    const onFound = (error, address) => {
      if (!error) transmit(this, bytes, address, target, callback);
      else if (callback) callback(error);
      else this.emit("error", error);
    };
    return void whenBound(this, (error) => (error ? callback?.(error) : lookUp(this, host, onFound)));
  },

  close(callback) {
    const state = this[kState];
    const handle = handleOf(this);
    if (typeof callback === "function") this.once("close", callback);
    // What waits for the socket to be bound goes first. Its lookups of addresses end on the next tick.
    if (state.waiting.length) {
      state.waiting.push(() => nextTick(() => state.handle && this.close()));
      return this;
    }
    watchers.close(handle);
    state.handle = undefined;
    for (const { finish } of state.sends.splice(0)) nextTick(finish, -native("os").errno.ECANCELED);
    nextTick(() => this.emit("close"));
    return this;
  },

  async [Symbol.asyncDispose]() {
    if (this[kState].handle) await new Promise((resolve) => this.close(resolve));
  },

  address() {
    handleOf(this);
    if (this[kState].binding !== DONE) check(-native("os").errno.EBADF, "getsockname");
    return addressOf(this, false);
  },

  remoteAddress() {
    requireConnection(this);
    return addressOf(this, true);
  },

  setBroadcast: switchOption("setBroadcast"),
  setMulticastLoopback: switchOption("setMulticastLoopback"),
  setTTL: hopsOption("setTTL"),
  setMulticastTTL: hopsOption("setMulticastTTL"),
  addMembership: membership(binding.join, "addMembership"),
  dropMembership: membership(binding.leave, "dropMembership"),
  addSourceSpecificMembership: sourceMembership(binding.join, "addSourceSpecificMembership"),
  dropSourceSpecificMembership: sourceMembership(binding.leave, "dropSourceSpecificMembership"),

  setMulticastInterface(address) {
    check(binding.setMulticastInterface(handleOf(this), address), "setMulticastInterface");
  },

  setRecvBufferSize(size) {
    bufferSize(this, true, size);
  },

  setSendBufferSize(size) {
    bufferSize(this, false, size);
  },

  getRecvBufferSize() {
    return bufferSize(this, true, 0);
  },

  getSendBufferSize() {
    return bufferSize(this, false, 0);
  },

  getSendQueueSize() {
    return this[kState].sends.reduce((sum, { size }) => sum + size, 0);
  },

  getSendQueueCount() {
    return this[kState].sends.length;
  },

  ref() {
    watchers.setReferenced(this[kState].handle, true);
    return this;
  },

  unref() {
    watchers.setReferenced(this[kState].handle, false);
    return this;
  },
});

Object.assign(exports, { Socket, createSocket: (type, listener) => new Socket(type, listener) });
