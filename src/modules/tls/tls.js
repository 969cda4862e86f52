// node:tls
"use strict";

const { Buffer } = require("buffer");
const net = require("net");
const errors = require("host/errors");
const { extend, defineLazy, emitWarning, once } = require("host/tools");
const defaults = require("modules/tls/defaults");
const { checkServerIdentity } = require("modules/tls/identity");

const contexts = () => require("modules/tls/context");
const sockets = () => require("modules/tls/socket");
const kNamed = Symbol("named");
const kOptions = Symbol("options");

const warnOfNoVerification = once(() =>
  emitWarning(
    "Setting the NODE_TLS_REJECT_UNAUTHORIZED environment variable to '0' makes TLS connections and " +
      "HTTPS requests insecure by disabling certificate verification.",
  ),
);

/** Runs before the socket reads or writes any data. */
function verifyServer(socket, options, host) {
  const { type, size } = socket.getEphemeralKeyInfo();
  if (type === "DH" && size < options.minDHSize) {
    socket.destroy(
      errors.coded(Error, "ERR_TLS_DH_PARAM_SIZE", `DH parameter size ${size} is less than ${options.minDHSize}`),
    );
    return;
  }
  // The name is checked on a resumed session too, since whoever offered it may have got it from another host.
  const error =
    sockets().chainError(socket) ??
    options.checkServerIdentity(options.servername || host, socket.getPeerCertificate(true));
  socket.authorized = !error;
  if (error) socket.authorizationError = error.code ?? error.message;
  if (error && options.rejectUnauthorized !== false) socket.destroy(error);
  else socket.emit("secureConnect");
}

function connect(...args) {
  const [place, callback] = net._normalizeArgs(args);
  const more = args.slice(1, 3).find((value) => typeof value === "object");
  const skipsVerification = native("process").process.env.NODE_TLS_REJECT_UNAUTHORIZED === "0";
  if (skipsVerification) warnOfNoVerification();
  const options = { rejectUnauthorized: !skipsVerification, minDHSize: 1024, ...place, ...more, isServer: false };
  options.checkServerIdentity ??= exports.checkServerIdentity;
  errors.validateFunction(options.checkServerIdentity, "options.checkServerIdentity");
  errors.validateNumber(options.minDHSize, "options.minDHSize", 1);
  if (net.isIP(options.servername))
    throw errors.ERR_INVALID_ARG_VALUE("options.servername", options.servername, "must not be an IP address");
  const socket = new exports.TLSSocket(options.socket, options);
  socket.on("secure", () => verifyServer(socket, options, options.host || options.socket?._host || "localhost"));
  if (callback) socket.once("secureConnect", callback);
  if (options.socket) {
    socket._start();
    return socket;
  }
  if (options.timeout) socket.setTimeout(options.timeout);
  return socket.connect(options);
}

function namedContext(name, callback) {
  const matches = ([pattern]) => pattern.test(name);
  callback(null, this.server[kNamed].findLast(matches)?.[1]);
}

/** Runs after each handshake, before the socket reads or writes any data. */
function verifyClient(socket) {
  const { requestCert, rejectUnauthorized } = sockets().optionsOf(socket);
  const error = requestCert && sockets().chainError(socket);
  socket.authorized = requestCert && !error;
  socket.authorizationError = error ? error.code : null;
  if (error && rejectUnauthorized)
    socket.destroy(Object.assign(sockets().hangUp({ isServer: true }), { cause: error }));
}

function onConnection(transport) {
  const { requestCert, rejectUnauthorized, ALPNProtocols, ALPNCallback } = this;
  const { handshakeTimeout, highWaterMark, pskCallback, pskIdentityHint } = this[kOptions];
  const socket = new exports.TLSSocket(transport, {
    secureContext: this._sharedCreds,
    isServer: true,
    server: this,
    requestCert,
    rejectUnauthorized,
    ALPNProtocols,
    ALPNCallback,
    SNICallback: this[kOptions].SNICallback ?? (this[kNamed].length ? namedContext : undefined),
    pskCallback,
    pskIdentityHint,
    highWaterMark,
  });
  const timeOut = () => socket.destroy(errors.coded(Error, "ERR_TLS_HANDSHAKE_TIMEOUT", "TLS handshake timeout"));
  const timer = require("timers")
    .setTimeout(timeOut, handshakeTimeout || 120000)
    .unref();
  const onError = (error) => this.emit("tlsClientError", error, socket);
  socket.on("error", onError).once("close", () => timer.close());
  socket.on("secure", () => verifyClient(socket));
  socket.once("secure", () => {
    timer.close();
    if (socket.destroyed) return;
    socket.off("error", onError);
    if (this.pauseOnConnect) socket.pause();
    this.emit("secureConnection", socket);
  });
}

function Server(options, listener) {
  if (!(this instanceof Server)) return new Server(options, listener);
  if (typeof options === "function") [options, listener] = [{}, options];
  errors.validateObject((options ??= {}), "options");
  if (options.handshakeTimeout) errors.validateNumber(options.handshakeTimeout, "options.handshakeTimeout");
  sockets().validateCallbacks(options);
  net.Server.call(this, options, onConnection);
  this[kNamed] = [];
  this[kOptions] = { ...options };
  this.ALPNCallback = options.ALPNCallback;
  this.requestCert = options.requestCert === true;
  this.rejectUnauthorized = options.rejectUnauthorized !== false;
  this.ALPNProtocols = sockets().encodeProtocols(options.ALPNProtocols);
  this.setSecureContext(options);
  if (listener) this.on("secureConnection", listener);
}

extend(Server, net.Server, {
  setSecureContext(options) {
    errors.validateObject(options, "options");
    this._sharedCreds = exports.createSecureContext({
      ...options,
      honorCipherOrder: options.honorCipherOrder ?? true,
    });
  },

  getTicketKeys() {
    return Buffer.from(contexts().ticketKeysOf(this._sharedCreds));
  },

  setTicketKeys(keys) {
    errors.validateView(keys);
    if (keys.byteLength !== 48)
      throw errors.coded(TypeError, "ERR_INVALID_ARG_VALUE", "Session ticket keys must be a 48-byte buffer");
    contexts().setTicketKeys(this._sharedCreds, keys, "keys");
  },

  [Symbol.for("nodejs.rejection")](error, event, socket) {
    if (event === "secureConnection") socket.destroy(error);
    else net.Server.prototype[Symbol.for("nodejs.rejection")].call(this, error, event, socket);
  },

  addContext(name, context) {
    if (!name)
      throw errors.coded(
        Error,
        "ERR_TLS_REQUIRED_SERVER_NAME",
        '"servername" is required parameter for Server.addContext',
      );
    const pattern = new RegExp(`^${name.split("*").map(RegExp.escape).join("[^.]*")}$`, "i");
    this[kNamed].push([
      pattern,
      context instanceof exports.SecureContext ? context : exports.createSecureContext(context),
    ]);
  },
});

Object.assign(exports, {
  CLIENT_RENEG_LIMIT: 3,
  CLIENT_RENEG_WINDOW: 600,
  DEFAULT_CIPHERS: defaults.ciphers,
  DEFAULT_ECDH_CURVE: "auto",
  DEFAULT_MIN_VERSION: defaults.minVersion,
  DEFAULT_MAX_VERSION: defaults.maxVersion,
  Server,
  connect,
  checkServerIdentity,
  createServer: (options, listener) => new Server(options, listener),
  createSecureContext: (options) => new exports.SecureContext(options),
  convertALPNProtocols: (protocols, out) => void (out.ALPNProtocols = sockets().encodeProtocols(protocols)),
  getCiphers: () =>
    contexts()
      .cipherNames()
      .map((name) => name.toLowerCase())
      .sort(),
  // Certificate compression needs OpenSSL 3.2.
  getCertificateCompressionAlgorithms: () => [],
  getCACertificates(type = "default") {
    errors.validateString(type, "type");
    errors.validateOneOf(type, "type", ["default", "bundled", "system", "extra"]);
    return contexts().roots[type === "bundled" ? "trimmed" : type];
  },
  setDefaultCACertificates: (certificates) => contexts().chooseRoots(certificates),
});
defineLazy(exports, {
  TLSSocket: () => sockets().TLSSocket,
  SecureContext: () => contexts().SecureContext,
});
Object.defineProperty(exports, "rootCertificates", { get: () => contexts().roots.trimmed, enumerable: true });
