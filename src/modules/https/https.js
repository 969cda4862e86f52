// node:https: HTTP's server and client over TLS sockets.
"use strict";

const { Buffer } = require("buffer");
const http = require("http");
const net = require("net");
const tls = require("tls");
const errors = require("host/errors");
const { extend, defineLazy } = require("host/tools");
const { setUpServer, serverMembers, onConnection } = require("modules/http/server");
const { selectProxy, createDefaultAgent } = require("modules/http/agent");

function Server(options, listener) {
  if (!(this instanceof Server)) return new Server(options, listener);
  if (typeof options === "function") [options, listener] = [{}, options];
  errors.validateObject((options ??= {}), "options");
  const ALPNProtocols = options.ALPNCallback ? undefined : ["http/1.1"];
  tls.Server.call(this, { noDelay: true, ALPNProtocols, ...options, allowHalfOpen: true }, onConnection);
  setUpServer(this, options, listener);
  this.on("tlsClientError", (error, socket) => this.emit("clientError", error, socket));
}
extend(Server, tls.Server, serverMembers);

const kSessions = Symbol("sessions");
const identities = new WeakMap();
let nextIdentity = 1;

/** Text that differs whenever the option does, so that a connection is never reused under other rules. */
function optionKey(value) {
  if (Array.isArray(value)) return value.map(optionKey).join();
  if (ArrayBuffer.isView(value))
    return Buffer.from(value.buffer, value.byteOffset, value.byteLength).toString("latin1");
  if (Object(value) !== value) return `${value ?? ""}`;
  return `#${identities.getOrInsertComputed(value, () => nextIdentity++)}`;
}

const keyedOptions = (
  "ca cert clientCertEngine ciphers key pfx rejectUnauthorized servername minVersion maxVersion secureProtocol crl " +
  "honorCipherOrder ecdhCurve dhparam secureOptions sessionIdContext sigalgs secureContext checkServerIdentity pskCallback " +
  "allowPartialTrustChain minDHSize"
).split(" ");

function Agent(options) {
  if (!(this instanceof Agent)) return new Agent(options);
  http.Agent.call(this, options);
  this.defaultPort = options?.defaultPort ?? 443;
  this.protocol = options?.protocol ?? "https:";
  this.maxCachedSessions = options?.maxCachedSessions ?? 100;
  this[kSessions] = new Map();
}

/** Keeps the socket's latest session for the next connection under the same rules, and drops the oldest to make room. */
function keepSessions(agent, name, socket) {
  const sessions = agent[kSessions];
  socket.on("session", (session) => {
    sessions.set(name, session);
    if (sessions.size > agent.maxCachedSessions) sessions.delete(sessions.keys().next().value);
  });
  socket.once("close", (hadError) => hadError && sessions.delete(name));
}

/** The name in the Host header, unless that is an address. */
function serverName(request, { host }) {
  const name = `${request.getHeader("host") ?? host}`.replace(/^\[(.*)\].*$|:\d*$/, "$1");
  return net.isIP(name) ? "" : name;
}

function connectSecurely(agent, options, callback) {
  const name = Agent.prototype.getName.call(agent, options);
  const socket = tls.connect({ session: agent[kSessions]?.get(name), ...options }, callback);
  // A resumed session has only the leaf of its chain, and a check of the program's own may need the rest.
  if (agent[kSessions] && !options.checkServerIdentity) keepSessions(agent, name, socket);
  if (agent.listenerCount?.("keylog")) socket.on("keylog", (line) => agent.emit("keylog", line, socket));
  return socket;
}

extend(Agent, http.Agent, {
  createConnection(...args) {
    // An agent's callback is for sockets that are made later, and this one is returned at once.
    const [place, callback] = net._normalizeArgs(typeof args[0] === "object" ? args.slice(0, 1) : args);
    const options = { ...args.slice(1, 3).find((value) => typeof value === "object"), ...place };
    const proxy = options.socket ? undefined : selectProxy(this, "https:", options);
    if (!proxy) return connectSecurely(this, options, callback);
    const onCreated = args.at(-1);
    errors.validateFunction(onCreated, "callback");
    require("modules/http_transport/proxy").openTunnel(proxy, options, (error, tunnel) => {
      let socket;
      try {
        if (!error) socket = connectSecurely(this, { ...options, socket: tunnel });
      } catch (thrown) {
        tunnel.destroy();
        error = thrown;
      }
      onCreated(error, socket);
    });
    return undefined;
  },

  addRequest(request, options, ...rest) {
    const servername = options.servername ?? serverName(request, options);
    http.Agent.prototype.addRequest.call(this, request, { ...options, servername }, ...rest);
  },

  getName(options = {}) {
    const parts = keyedOptions.map((name) =>
      name === "servername" && options[name] === options.host ? "" : optionKey(options[name]),
    );
    return [http.Agent.prototype.getName.call(this, options), ...parts].join(":");
  },
});

function request(...args) {
  const hasUrl = typeof args[0] === "string" || (args[0]?.href && args[0].searchParams);
  const url = hasUrl ? args.splice(0, 1) : [];
  const options = typeof args[0] === "function" ? {} : args.shift();
  return new http.ClientRequest(...url, { ...options, _defaultAgent: exports.globalAgent }, ...args);
}

Object.assign(exports, {
  Agent,
  Server,
  request,
  get: (...args) => request(...args).end(),
  createServer: (options, listener) => new Server(options, listener),
});
defineLazy(exports, { globalAgent: () => createDefaultAgent(Agent) });
