"use strict";

const { ipVersion } = native("sockets");
const errors = require("host/errors");
const { Socket, normalizeArguments, defaults } = require("modules/net/socket");
const { Server } = require("modules/net/server");

function connect(...args) {
  const normalized = normalizeArguments(args);
  const socket = new Socket(normalized[0]);
  if (normalized[0].timeout) socket.setTimeout(normalized[0].timeout);
  return socket.connect(normalized);
}

Object.assign(exports, {
  Socket,
  Stream: Socket,
  Server,
  connect,
  createConnection: connect,
  createServer: (options, listener) => new Server(options, listener),
  isIP: (text) => ipVersion(text),
  isIPv4: (text) => ipVersion(text) === 4,
  isIPv6: (text) => ipVersion(text) === 6,
  _normalizeArgs: normalizeArguments,
  getDefaultAutoSelectFamily: () => defaults.autoSelectFamily,
  setDefaultAutoSelectFamily(selects) {
    errors.validateBoolean(selects, "value");
    defaults.autoSelectFamily = selects;
  },
  getDefaultAutoSelectFamilyAttemptTimeout: () => defaults.attemptTimeout,
  setDefaultAutoSelectFamilyAttemptTimeout(milliseconds) {
    errors.validateInt32(milliseconds, "value", 1);
    defaults.attemptTimeout = Math.max(milliseconds, 10);
  },
});
require("host/tools").defineLazy(exports, {
  BlockList: () => require("modules/net/block_list").BlockList,
  SocketAddress: () => require("modules/net/socket_address").SocketAddress,
});
