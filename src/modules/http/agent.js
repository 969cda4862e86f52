// Agent: the pool of a client's connections, by host.
"use strict";

const EventEmitter = require("events");
const errors = require("host/errors");
const { extend, once } = require("host/tools");
const { kProxySettings } = require("modules/http/common");

const kOptions = Symbol("options");
/** A free socket's `bytesRead` when it became free. */
const kBytesRead = Symbol("bytesRead");
const DEFAULT_TIMEOUT_BUFFER = 1000;

const proxies = () => require("modules/http_transport/proxy");

function Agent(options) {
  if (!(this instanceof Agent)) return new Agent(options);
  EventEmitter.call(this);
  this.options = { __proto__: null, noDelay: true, ...options, path: null };
  this.defaultPort = options?.defaultPort ?? 80;
  this.protocol = options?.protocol ?? "http:";
  this.requests = { __proto__: null };
  this.sockets = { __proto__: null };
  this.freeSockets = { __proto__: null };
  this.keepAlive = options?.keepAlive || false;
  this.keepAliveMsecs = options?.keepAliveMsecs || 1000;
  this.maxSockets = options?.maxSockets || Agent.defaultMaxSockets;
  this.maxFreeSockets = options?.maxFreeSockets || 256;
  this.maxTotalSockets = options?.maxTotalSockets ?? Infinity;
  this.scheduling = options?.scheduling || "lifo";
  this.totalSocketCount = 0;
  const buffer = options?.agentKeepAliveTimeoutBuffer;
  this.agentKeepAliveTimeoutBuffer = Number.isFinite(buffer) && buffer >= 0 ? buffer : DEFAULT_TIMEOUT_BUFFER;
  if (options?.proxyEnv) this[kProxySettings] = new (proxies().ProxySettings)(options.proxyEnv);
  errors.validateOneOf(this.scheduling, "scheduling", ["fifo", "lifo"]);
  errors.validateNumber(this.maxTotalSockets, "maxTotalSockets", 1);
  this.on("free", onFree);
}
Agent.defaultMaxSockets = Infinity;

function takeOut(pool, name, item) {
  const index = pool[name]?.indexOf(item) ?? -1;
  if (index === 0) pool[name].shift();
  else if (index > 0) pool[name].splice(index, 1);
  if (pool[name]?.length === 0) delete pool[name];
  return item;
}

function destroyOnError() {
  this.destroy();
}

function onFree(socket, options) {
  const name = this.getName(options);
  if (!socket.writable) return socket.destroy();
  if (this.requests[name]) return takeOut(this.requests, name, this.requests[name][0]).onSocket(socket);
  const isWanted =
    this.keepAlive &&
    Object.keys(this.requests).length === 0 &&
    (this.freeSockets[name]?.length ?? 0) < this.maxFreeSockets;
  if (!isWanted || !this.keepSocketAlive(socket)) return socket.destroy();
  socket[kBytesRead] = socket.bytesRead;
  (this.freeSockets[name] ??= []).push(takeOut(this.sockets, name, socket));
  return socket.once("error", destroyOnError);
}

/** Bytes that arrived while a socket was free would be read as the response to the next request. */
function checkReusable(socket) {
  if (socket.bytesRead > socket[kBytesRead] || socket.readableLength > 0) socket.destroy();
  return socket.writable;
}

/** Returns the proxy through which `agent` connects, if there is one. */
const selectProxy = (agent, protocol, options) =>
  options?.socketPath
    ? undefined
    : agent?.[kProxySettings]?.select(protocol, options.host || "localhost", +options.port);

/** Creates an agent that uses the process's proxy settings. */
function createDefaultAgent(Class, options = { keepAlive: true, scheduling: "lifo", timeout: 5000 }) {
  return Object.assign(new Class(options), { [kProxySettings]: proxies().getGlobalSettings() });
}

const hasRoom = (agent, name) =>
  (agent.sockets[name]?.length ?? 0) < agent.maxSockets && agent.totalSocketCount < agent.maxTotalSockets;

function connectFor(agent, request, options) {
  agent.createSocket(request, options, (error, socket) => request.onSocket(socket, error));
}

function adopt(agent, socket, options) {
  const name = agent.getName(options);
  const listeners = {
    free: () => agent.emit("free", socket, options),
    timeout: () => agent.freeSockets[name]?.includes(socket) && socket.destroy(),
    close: leave,
    agentRemove: leave,
  };
  function leave() {
    for (const event of Object.keys(listeners)) socket.off(event, listeners[event]);
    agent.totalSocketCount--;
    agent.removeSocket(socket, options);
  }
  (agent.sockets[name] ??= []).push(socket);
  agent.totalSocketCount++;
  for (const event of Object.keys(listeners)) socket.on(event, listeners[event]);
}

extend(Agent, EventEmitter, {
  createConnection(...args) {
    const proxy = selectProxy(this, "http:", args[0]);
    if (!proxy) return require("net").createConnection(...args);
    return proxies().connectToProxy(proxy, args[0]);
  },

  getName({ host, port, localAddress, family, socketPath } = {}) {
    return (
      `${host || "localhost"}:${port || ""}:${localAddress || ""}` +
      `${family === 4 || family === 6 ? `:${family}` : ""}${socketPath ? `:${socketPath}` : ""}`
    );
  },

  addRequest(request, given, port, localAddress) {
    const options = { ...(typeof given === "string" ? { host: given, port, localAddress } : given), ...this.options };
    if (options.socketPath) options.path = options.socketPath;
    const name = this.getName(options);
    const idle = this.freeSockets[name]?.[this.scheduling === "fifo" ? "find" : "findLast"](checkReusable);
    if (idle) {
      (this.sockets[name] ??= []).push(takeOut(this.freeSockets, name, idle));
      this.reuseSocket(idle, request);
      request.onSocket(idle);
    } else if (hasRoom(this, name)) {
      connectFor(this, request, options);
    } else {
      request[kOptions] = options;
      (this.requests[name] ??= []).push(request);
      if (this.totalSocketCount >= this.maxTotalSockets) Object.values(this.freeSockets)[0]?.[0].destroy();
    }
  },

  createSocket(request, given, callback) {
    const options = { ...given, ...this.options, encoding: null };
    if (options.socketPath) options.path = options.socketPath;
    const hostname = String(request.getHeader("host") ?? options.host)
      .replace(/:\d+$/, "")
      .replace(/^\[(.*)\]$/, "$1");
    options.servername ??= native("sockets").ipVersion(hostname) ? "" : hostname;
    const onCreated = once((error, socket) => {
      if (!error) adopt(this, socket, given);
      callback(error, socket);
    });
    const socket = this.createConnection(options, (error, created) => (error || created) && onCreated(error, created));
    if (socket) onCreated(null, socket);
  },

  removeSocket(socket, options) {
    takeOut(this.sockets, this.getName(options), socket);
    takeOut(this.freeSockets, this.getName(options), socket);
    const name = Object.keys(this.requests).find((each) => hasRoom(this, each));
    if (name === undefined) return;
    const request = takeOut(this.requests, name, this.requests[name][0]);
    connectFor(this, request, request[kOptions]);
  },

  keepSocketAlive(socket) {
    // Letting go before the server does avoids sending a request to a connection that is closing.
    const serverLimit = socket._keepAliveHint * 1000 - (this.agentKeepAliveTimeoutBuffer ?? DEFAULT_TIMEOUT_BUFFER);
    if (serverLimit <= 0) return false;
    const timeout = Math.min(this.options.timeout || Infinity, this.options.timeout ? serverLimit || Infinity : 0);
    socket.setKeepAlive?.(true, this.keepAliveMsecs);
    socket.unref?.();
    if ((socket.timeout ?? 0) !== timeout) socket.setTimeout?.(timeout);
    return true;
  },

  reuseSocket(socket, request) {
    socket.off("error", destroyOnError).ref?.();
    request.reusedSocket = true;
  },

  destroy() {
    for (const socket of [this.freeSockets, this.sockets].flatMap(Object.values).flat()) socket.destroy();
  },
});

Object.assign(exports, { Agent, selectProxy, createDefaultAgent });
