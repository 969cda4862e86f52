// @ts-check
// Proxies from HTTP_PROXY, HTTPS_PROXY and NO_PROXY, for fetch, WebSocket, http.Agent and https.Agent.
"use strict";

const { ipVersion } = native("sockets");
/** @type {any} */
const errors = require("host/errors");
/** @type {any} */
const { hasOption } = require("host/command_options");

/**
 * @typedef {{ host: string, port: number, isSecure: boolean, authorization: string | undefined }} Proxy
 * @typedef {import("net").Socket} Socket
 */

/**
 * @param {string | undefined} text
 * @returns {Proxy | undefined}
 */
function parseProxy(text) {
  if (!text) return undefined;
  const { URL } = /** @type {any} */ (require("modules/url/whatwg"));
  const url = /[\r\n]/.test(text) ? null : URL.parse(text.includes("://") ? text : `http://${text}`);
  if (!/^https?:$/.test(url?.protocol)) {
    const redacted = text.replace(/(^|\/\/)[^/]*@/, "$1");
    throw errors.coded(Error, "ERR_PROXY_INVALID_CONFIG", `Invalid proxy URL: ${redacted}`);
  }
  const isSecure = url.protocol === "https:";
  const credentials = require("querystring").unescape(`${url.username}:${url.password}`);
  return {
    host: url.hostname.replace(/^\[|\]$/g, ""),
    port: url.port ? +url.port : isSecure ? 443 : 80,
    isSecure,
    authorization:
      credentials === ":" ? undefined : `Basic ${require("buffer").Buffer.from(credentials).toString("base64")}`,
  };
}

/** @param {string} address */
const toIpv4Number = (address) => address.split(".").reduce((sum, octet) => sum * 256 + +octet, 0);

/**
 * Whether one entry of NO_PROXY covers a destination.
 * @param {string} entry
 * @param {string} host In lower case, without brackets.
 * @param {number} port
 */
function isExcludedBy(entry, host, port) {
  if (entry === "*" || entry === host) return true;
  const [, first, last] = /^([\d.]+)-([\d.]+)$/.exec(entry) ?? [];
  if (first) {
    const address = ipVersion(host) === 4 ? toIpv4Number(host) : NaN;
    return address >= toIpv4Number(first) && address <= toIpv4Number(last);
  }
  const [, network, prefixLength] = /^([\d.]+)\/(\d+)$/.exec(entry) ?? [];
  if (network) {
    const size = 2 ** (32 - +prefixLength);
    return ipVersion(host) === 4 && Math.floor(toIpv4Number(host) / size) === Math.floor(toIpv4Number(network) / size);
  }
  const [, name = entry, entryPort] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  if (entryPort && +entryPort !== port) return false;
  const domain = name.replace(/^\*?\.|^\[|\]$/g, "");
  return (host === domain && !name.startsWith("*.")) || (!ipVersion(host) && host.endsWith(`.${domain}`));
}

class ProxySettings {
  #http;
  #https;
  #exclusions;

  /** @param {Record<string, string | undefined>} environment Lower-case names take precedence. */
  constructor(environment) {
    this.#http = parseProxy(environment.http_proxy || environment.HTTP_PROXY);
    this.#https = parseProxy(environment.https_proxy || environment.HTTPS_PROXY);
    this.#exclusions = (environment.no_proxy || environment.NO_PROXY || "").toLowerCase().match(/[^\s,]+/g) ?? [];
  }

  /**
   * Returns the proxy for a destination, or undefined to connect directly.
   * @param {string} protocol
   * @param {string} host
   * @param {number} port
   */
  select(protocol, host, port) {
    const name = host.toLowerCase().replace(/^\[|\]$/g, "");
    if (this.#exclusions.some((entry) => isExcludedBy(entry, name, port))) return undefined;
    return protocol === "https:" ? this.#https : this.#http;
  }
}

/** @type {ProxySettings | undefined | null} Null until the process environment has been read. */
let globalSettings = null;

function getGlobalSettings() {
  if (globalSettings !== null) return globalSettings;
  const { env } = native("process").process;
  const isEnabled = env.NODE_USE_ENV_PROXY === "1" || hasOption("--use-env-proxy");
  return (globalSettings = isEnabled ? new ProxySettings(env) : undefined);
}

/** @param {ProxySettings | undefined} settings */
function setGlobalSettings(settings) {
  globalSettings = settings;
}

/**
 * @param {Proxy} proxy
 * @param {{ lookup?: any, localAddress?: string, family?: number }} [options] Those of `net.connect`.
 * @returns {Socket}
 */
function connectToProxy({ host, port, isSecure }, { lookup, localAddress, family } = {}) {
  const options = { host, port, lookup, localAddress, family, noDelay: true };
  if (!isSecure) return require("net").connect(options);
  return require("tls").connect({ ...options, servername: ipVersion(host) ? undefined : host });
}

/**
 * Sends CONNECT, and calls back once. Returns the socket, which the caller destroys to cancel.
 * @param {Proxy} proxy
 * @param {{ host: string, port: number, timeout?: number, lookup?: any, localAddress?: string }} options
 * @param {(error: Error | undefined, socket?: Socket) => void} callback
 */
function openTunnel(proxy, options, callback) {
  const { host, port, timeout } = options;
  const authority = `${ipVersion(host) === 6 ? `[${host}]` : host}:${port}`;
  const headers = { host: authority, ...(proxy.authorization && { "proxy-authorization": proxy.authorization }) };
  /** @type {Socket} */
  let socket = /** @type {any} */ (undefined);
  const createConnection = () => (socket = connectToProxy(proxy, options));
  const request = require("http").request({ method: "CONNECT", path: authority, headers, timeout, createConnection });
  const createTunnelError = (/** @type {string} */ reason, /** @type {object} */ details) =>
    Object.assign(
      errors.coded(
        Error,
        "ERR_PROXY_TUNNEL",
        `Failed to establish tunnel to ${authority} via ${proxy.host}: ${reason}`,
      ),
      details,
    );
  request.on("timeout", () => request.destroy(createTunnelError("timed out", { proxyTunnelTimeout: timeout })));
  request.on("error", (error) => callback(error));
  request.on("connect", ({ statusCode = 0, statusMessage }, _, head) => {
    // A TLS server never sends first, so bytes after the head are the proxy's and must not enter the tunnel.
    if (statusCode >= 200 && statusCode < 300 && head.length === 0) return callback(undefined, socket.setTimeout(0));
    socket.destroy();
    callback(createTunnelError(`HTTP/1.1 ${statusCode} ${statusMessage}`, { statusCode }));
  });
  request.end();
  return socket;
}

exports.ProxySettings = ProxySettings;
exports.getGlobalSettings = getGlobalSettings;
exports.setGlobalSettings = setGlobalSettings;
exports.connectToProxy = connectToProxy;
exports.openTunnel = openTunnel;
