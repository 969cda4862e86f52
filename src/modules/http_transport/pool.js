// @ts-check
// The connection pool: assigns each exchange to a connection to its origin, and opens and expires connections.
"use strict";

const { now } = native("engine");
const { ipVersion } = native("sockets");
const { setIntervalObject } = native("timers");
const { setTimeout, clearTimeout, clearInterval } = native("timers").functions;
/** @type {any} */
const { URL } = require("modules/url/whatwg");
const { createError } = require("modules/http_transport/exchange");
const { Http1Connection } = require("modules/http_transport/http1");
const proxies = require("modules/http_transport/proxy");

/**
 * @typedef {import("./exchange").Exchange} Exchange
 * @typedef {import("./http2").Http2Connection} Http2Connection
 * @typedef {InstanceType<typeof Http1Connection> | Http2Connection} Connection
 */

const CONNECT_TIMEOUT = 10_000;
const SWEEP_INTERVAL = 1000;
const MAX_TLS_SESSION_COUNT = 100;

/** A connection attempt, and the exchanges that wait for it. */
class Attempt {
  /** @type {Set<Exchange>} */
  #exchanges = new Set();
  #origin;
  #timer;
  /** @type {import("net").Socket | undefined} Undefined once the attempt is over. */
  #socket;

  /** @param {Origin} origin */
  constructor(origin) {
    const { hostname, port, proxy, isSecure } = origin;
    this.#origin = origin;
    if (proxy && isSecure) {
      this.#socket = proxies.openTunnel(proxy, { host: hostname, port }, (error, socket) => {
        if (error) this.#fail(error);
        else if (this.#socket) this.#connect(socket);
      });
    } else {
      this.#connect(undefined);
    }
    const message = `Connect Timeout Error (attempted address: ${hostname}:${port}, timeout: ${CONNECT_TIMEOUT}ms)`;
    this.#timer = setTimeout(() => this.#fail(createError("UND_ERR_CONNECT_TIMEOUT", message)), CONNECT_TIMEOUT);
    origin.attempts.add(this);
  }

  /** @param {import("net").Socket | undefined} tunnel */
  #connect(tunnel) {
    const { hostname: host, port, proxy, isSecure, key, pool } = this.#origin;
    const options = { host, port, noDelay: true, keepAlive: true, keepAliveInitialDelay: 60_000 };
    /** @type {import("net").Socket} */
    let socket;
    if (isSecure) {
      const servername = ipVersion(host) ? undefined : host;
      const session = pool.tlsSessions.get(key);
      socket = require("tls").connect({
        ...options,
        socket: tunnel,
        servername,
        session,
        ALPNProtocols: ["http/1.1", "h2"],
      });
      socket.on("session", (next) => pool.storeTlsSession(key, next));
    } else {
      socket = proxy ? proxies.connectToProxy(proxy) : require("net").connect(options);
    }
    this.#socket = socket;
    const onError = (/** @type {Error} */ error) => this.#fail(error);
    socket.on("error", onError).once("encrypted" in socket ? "secureConnect" : "connect", () => {
      try {
        this.#onConnected(socket);
        socket.off("error", onError);
      } catch (error) {
        this.#fail(error);
      }
    });
  }

  /** @param {any} socket */
  #onConnected(socket) {
    const origin = this.#origin;
    const connection =
      socket.alpnProtocol === "h2"
        ? new (require("modules/http_transport/http2").Http2Connection)(origin, socket)
        : new Http1Connection(origin, socket);
    origin.addConnection(connection);
    const [first, ...others] = this.#finish();
    connection.start(first);
    for (const exchange of others) origin.dispatch(exchange);
  }

  /** Returns the exchanges that were waiting. */
  #finish() {
    const exchanges = [...this.#exchanges];
    this.#exchanges.clear();
    this.#socket = undefined;
    clearTimeout(this.#timer);
    this.#origin.attempts.delete(this);
    return exchanges;
  }

  /** @param {unknown} error */
  #fail(error) {
    if (!this.#socket) return;
    this.#socket.destroy();
    this.#origin.pool.tlsSessions.delete(this.#origin.key);
    for (const exchange of this.#finish()) exchange.fail(error);
  }

  /** @param {Exchange} exchange */
  add(exchange) {
    this.#exchanges.add(exchange);
    exchange.carrier = this;
  }

  /** @param {Exchange} exchange */
  cancel(exchange) {
    if (this.#exchanges.delete(exchange) && this.#exchanges.size === 0) this.#fail(undefined);
  }
}

/** The connections to one scheme, host and port. */
class Origin {
  /** @type {Set<Connection>} */
  connections = new Set();
  /** @type {InstanceType<typeof Http1Connection>[]} Most recently used last. Closed ones stay until the next sweep. */
  idleConnections = [];
  /** @type {Set<Http2Connection>} */
  multiplexedConnections = new Set();
  /** @type {Set<Attempt>} */
  attempts = new Set();

  /**
   * @param {Pool} pool
   * @param {string} key The serialized origin.
   */
  constructor(pool, key) {
    const { protocol, host, hostname, port } = new URL(key);
    this.pool = pool;
    this.key = key;
    this.isSecure = protocol === "https:";
    /** @type {string} */
    this.host = host;
    /** @type {string} */
    this.hostname = hostname.replace(/^\[|\]$/g, "");
    this.port = port ? +port : this.isSecure ? 443 : 80;
    this.proxy = pool.proxySettings?.select(protocol, this.hostname, this.port);
    const forwardProxy = this.isSecure ? undefined : this.proxy;
    const authorization = forwardProxy?.authorization;
    /** What precedes the path in an HTTP/1 request line. */
    this.targetPrefix = forwardProxy ? key : "";
    this.hostLines = `host: ${host}\r\n${authorization ? `proxy-authorization: ${authorization}\r\n` : ""}`;
    /** While this is true, exchanges share one connection attempt. */
    this.mayMultiplex = this.isSecure;
  }

  /** @param {Exchange} exchange */
  dispatch(exchange) {
    try {
      for (let connection; (connection = this.idleConnections.pop());)
        if (connection.checkReusable()) return connection.start(exchange);
      for (const connection of this.multiplexedConnections)
        if (connection.hasCapacity()) return connection.start(exchange);
      ((this.mayMultiplex && this.attempts.values().next().value) || new Attempt(this)).add(exchange);
    } catch (error) {
      exchange.fail(error);
    }
  }

  /** @param {Connection} connection */
  addConnection(connection) {
    this.connections.add(connection);
    this.mayMultiplex = "hasCapacity" in connection;
    if ("hasCapacity" in connection) this.multiplexedConnections.add(connection);
  }

  /** @param {Connection} connection */
  removeConnection(connection) {
    this.connections.delete(connection);
    this.multiplexedConnections.delete(/** @type {Http2Connection} */ (connection));
  }
}

class Pool {
  /** @type {Map<string, Buffer>} By origin, least recently stored first. */
  tlsSessions = new Map();
  /** @type {Map<string, Origin>} */
  #origins = new Map();
  /** One timer checks every connection, so a request arms none. */
  #sweepTimer = undefined;

  /** @param {import("./proxy").ProxySettings | undefined} proxySettings */
  constructor(proxySettings) {
    this.proxySettings = proxySettings;
  }

  /** @param {Exchange} exchange */
  dispatch(exchange) {
    const key = exchange.request.origin;
    let origin = this.#origins.get(key);
    if (!origin) {
      this.#origins.set(key, (origin = new Origin(this, key)));
      this.#sweepTimer ??= setIntervalObject(() => this.#sweep(), SWEEP_INTERVAL).unref();
    }
    origin.dispatch(exchange);
  }

  /**
   * @param {string} key
   * @param {Buffer} session
   */
  storeTlsSession(key, session) {
    this.tlsSessions.delete(key);
    this.tlsSessions.set(key, session);
    if (this.tlsSessions.size > MAX_TLS_SESSION_COUNT)
      this.tlsSessions.delete(this.tlsSessions.keys().next().value ?? "");
  }

  #sweep() {
    const time = now();
    for (const [key, origin] of this.#origins) {
      for (const connection of origin.connections) connection.checkTimeouts(time);
      origin.idleConnections = origin.idleConnections.filter((connection) => !connection.isClosed);
      if (origin.connections.size + origin.attempts.size === 0) this.#origins.delete(key);
    }
    if (this.#origins.size) return;
    clearInterval(this.#sweepTimer);
    this.#sweepTimer = undefined;
  }
}

/** @type {Pool | undefined} */
let defaultPool;

/** Returns the pool for the current global proxy settings. The connections of a replaced pool expire by themselves. */
function getDefaultPool() {
  const settings = proxies.getGlobalSettings();
  if (!defaultPool || defaultPool.proxySettings !== settings) defaultPool = new Pool(settings);
  return defaultPool;
}

exports.Origin = Origin;
exports.getDefaultPool = getDefaultPool;
