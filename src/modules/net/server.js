// net.Server
"use strict";

const binding = native("sockets");
const EventEmitter = require("events");
const errors = require("host/errors");
const { Socket, TCP, PIPE, handleOfDescriptor, normalizeArguments, referenceMethods } = require("modules/net/socket");
const { extend, nextTick, onAbort } = require("host/tools");

const kState = Symbol("server");
const blockLists = () => require("modules/net/block_list");

function Server(options, listener) {
  if (!(this instanceof Server)) return new Server(options, listener);
  if (typeof options === "function") [options, listener] = [undefined, options];
  options ??= {};
  if (typeof options !== "object") throw errors.ERR_INVALID_ARG_TYPE("options", "object", options);
  EventEmitter.call(this);
  if (typeof listener === "function") this.on("connection", listener);
  this._handle = null;
  this._connections = 0;
  this.allowHalfOpen = Boolean(options.allowHalfOpen);
  this.pauseOnConnect = Boolean(options.pauseOnConnect);
  this.noDelay = Boolean(options.noDelay);
  this.keepAlive = Boolean(options.keepAlive);
  this.keepAliveInitialDelay = options.keepAliveInitialDelay ?? 0;
  this.highWaterMark = options.highWaterMark;
  if (options.blockList) blockLists().validateBlockList(options.blockList, "options.blockList");
  this.blockList = options.blockList;
  this[kState] = { isReferenced: true, path: undefined, attempt: 0 };
}

/** `peer` is an error number for a pipe, and for a TCP peer that has reset the connection and so cannot be checked. */
function isPeerBlocked(blockList, peer) {
  return peer.address ? blockLists().isBlocked(blockList, peer.address) : errors.errorName(peer) !== "ENOTSOCK";
}

function onConnection(event, handle) {
  if (typeof handle === "number") return this.emit("error", errors.errnoError(handle, "accept"));
  const isFull = this._connections >= (this.maxConnections ?? Infinity);
  const peer = isFull || this.blockList ? binding.addressOf(handle, true) : undefined;
  if (isFull || (this.blockList && isPeerBlocked(this.blockList, peer))) {
    const local = binding.addressOf(handle, false);
    binding.close(handle);
    const describe = (side, { address, port, family }) => ({
      [`${side}Address`]: address,
      [`${side}Port`]: port,
      [`${side}Family`]: family,
    });
    return isFull && this.emit("drop", peer.address && { ...describe("local", local), ...describe("remote", peer) });
  }
  const { allowHalfOpen, pauseOnConnect, noDelay, keepAlive, keepAliveInitialDelay, highWaterMark } = this;
  const socket = new Socket({
    handle,
    allowHalfOpen,
    pauseOnCreate: pauseOnConnect,
    noDelay,
    keepAlive,
    keepAliveInitialDelay,
    highWaterMark,
  });
  socket.server = socket._server = this;
  this._connections++;
  return this.emit("connection", socket);
}

/** A listening handle, or an error number. */
function open(address, port, options) {
  const handle =
    options.fd === undefined ? binding.create(port === undefined ? PIPE : TCP, -1) : handleOfDescriptor(options.fd);
  if (typeof handle === "number") return handle;
  const errno =
    (address === undefined ? 0 : binding.bind(handle, address, port, options.ipv6Only, options.reusePort)) ||
    binding.listen(handle, options.backlog || 511);
  if (errno) binding.close(handle);
  return errno || handle;
}

function start(server, address, port, options) {
  const isAnywhere = address === undefined && port !== undefined;
  let handle = open(isAnywhere ? (address = "::") : address, port, options);
  if (isAnywhere && typeof handle === "number" && errors.errorName(handle) !== "EADDRINUSE")
    handle = open((address = "0.0.0.0"), port, options);
  if (typeof handle === "number")
    return nextTick(() => server.emit("error", errors.errnoError(handle, "listen", address, port)));
  server._handle = Object.assign(handle, { fd: binding.descriptorOf(handle) });
  server[kState].path = port === undefined ? address : undefined;
  binding.adopt(handle, server, onConnection);
  binding.setReferenced(handle, server[kState].isReferenced);
  return nextTick(() => server._handle && server.emit("listening"));
}

function closeIfDrained(server) {
  if (!server._handle && server._connections === 0) nextTick(() => server.emit("close"));
}

extend(Server, EventEmitter, {
  listen(...args) {
    const [given, callback] = normalizeArguments(args);
    if (this._handle)
      throw errors.coded(
        Error,
        "ERR_SERVER_ALREADY_LISTEN",
        "Listen method has been called more than once without closing.",
      );
    const options = { backlog: args.slice(1).find((each) => typeof each === "number"), ...given };
    errors.validateSignal(options.signal);
    if (callback) this.once("listening", callback);
    if (options.signal)
      this.once(
        "close",
        onAbort(options.signal, () => this.close()),
      );
    const attempt = ++this[kState].attempt;
    const hasPort =
      given !== args[0]
        ? options.path === undefined
        : "port" in options && !(options.path && (options.port ?? undefined) === undefined);
    if (options.fd >= 0) {
      start(this, undefined, undefined, options);
    } else if (hasPort && ["number", "string"].includes(typeof (options.port ?? 0))) {
      const port = errors.validatePort(options.port ?? 0, "options.port");
      const onResolved = (error, address) =>
        attempt === this[kState].attempt && (error ? this.emit("error", error) : start(this, address, port, options));
      if (options.host) require("dns").lookup(options.host, onResolved);
      else start(this, undefined, port, options);
    } else if (typeof options.path === "string") {
      if (options.path.startsWith("\0") && (options.readableAll || options.writableAll))
        throw errors.ERR_INVALID_ARG_VALUE(
          "options",
          given,
          "cannot set readableAll or writableAll on an abstract socket",
        );
      start(this, options.path, undefined, options);
      if (this._handle && (options.readableAll || options.writableAll)) {
        const { statSync, chmodSync } = require("fs");
        chmodSync(
          options.path,
          statSync(options.path).mode | (options.readableAll ? 0o444 : 0) | (options.writableAll ? 0o222 : 0),
        );
      }
    } else {
      throw errors.ERR_INVALID_ARG_VALUE(
        "options",
        given,
        "port" in given || "path" in given ? undefined : 'must have the property "port" or "path"',
      );
    }
    return this;
  },

  close(callback) {
    const wasListening = this.listening;
    const notRunning = () => errors.coded(Error, "ERR_SERVER_NOT_RUNNING", "Server is not running.");
    if (typeof callback === "function") this.once("close", wasListening ? callback : () => callback(notRunning()));
    this[kState].attempt++;
    binding.close(this._handle);
    this._handle = null;
    closeIfDrained(this);
    return this;
  },

  _forget() {
    this._connections--;
    closeIfDrained(this);
  },

  address() {
    return this[kState].path ?? (this._handle ? binding.addressOf(this._handle, false) : null);
  },

  getConnections(callback) {
    nextTick(callback, null, this._connections);
    return this;
  },

  ...referenceMethods(kState),

  [Symbol.for("nodejs.rejection")](error, event, socket) {
    if (event === "connection") socket.destroy(error);
    else this.emit("error", error);
  },

  get listening() {
    return Boolean(this._handle);
  },

  async [Symbol.asyncDispose]() {
    if (this._handle) await new Promise((resolve) => this.close(resolve));
  },
});

exports.Server = Server;
