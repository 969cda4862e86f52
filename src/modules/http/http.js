"use strict";

const errors = require("host/errors");
const {
  STATUS_CODES,
  MAX_HEADER_SIZE,
  isValidValue,
  validateHeaderName,
  validateHeaderValue,
} = require("modules/http/common");
const { Server, ServerResponse, onConnection } = require("modules/http/server");

const request = (...args) => new exports.ClientRequest(...args);

function isValidHeaderValue(value, options = {}) {
  errors.validateObject(options, "options");
  const { httpValidation = "strict" } = options;
  errors.validateOneOf(httpValidation, "options.httpValidation", ["strict", "relaxed"]);
  return value !== undefined && typeof value !== "symbol" && isValidValue(`${value}`, httpValidation === "relaxed");
}

/** Returns a function that restores the previous settings and global agents. */
function setGlobalProxyFromEnv(proxyEnv = native("process").process.env) {
  errors.validateObject(proxyEnv, "proxyEnv");
  const { ProxySettings, getGlobalSettings, setGlobalSettings } = require("modules/http_transport/proxy");
  const modules = [exports, require("https")];
  const [settings, agents] = [getGlobalSettings(), modules.map((each) => each.globalAgent)];
  setGlobalSettings(new ProxySettings(proxyEnv));
  for (const each of modules) each.globalAgent = require("modules/http/agent").createDefaultAgent(each.Agent);
  return () => {
    setGlobalSettings(settings);
    modules.forEach((each, index) => (each.globalAgent = agents[index]));
  };
}

Object.assign(exports, {
  METHODS: native("http")
    .methods.filter((name) => name !== "PRI")
    .sort(),
  STATUS_CODES,
  maxHeaderSize: MAX_HEADER_SIZE,
  Server,
  ServerResponse,
  IncomingMessage: require("modules/http/incoming").IncomingMessage,
  OutgoingMessage: require("modules/http/outgoing").OutgoingMessage,
  createServer: (options, listener) => new Server(options, listener),
  request,
  get: (...args) => request(...args).end(),
  validateHeaderName,
  validateHeaderValue: (name, value) => validateHeaderValue(name, value),
  isValidHeaderName: (name) => native("http").isValid(name, true),
  isValidHeaderValue,
  setGlobalProxyFromEnv,
  // No idle parser is retained, which satisfies any limit.
  setMaxIdleHTTPParsers: (max) => errors.validateInteger(max, "max", 1),
  _connectionListener: onConnection,
});

require("host/tools").defineLazy(exports, {
  websocketMask: () => require("modules/websocket/masking").websocketMask,
  websocketUnmask: () => require("modules/websocket/masking").websocketUnmask,
  WebSocket: () => require("modules/websocket/websocket").WebSocket,
  CloseEvent: () => require("modules/websocket/websocket").CloseEvent,
  MessageEvent: () => require("modules/messaging/messaging").MessageEvent,
  Agent: () => require("modules/http/agent").Agent,
  ClientRequest: () => require("modules/http/client").ClientRequest,
  globalAgent: () => require("modules/http/agent").createDefaultAgent(exports.Agent),
});
