// tls.TLSSocket: a session's plain text as a socket, over any duplex stream.
"use strict";

const { Buffer } = require("buffer");
const { Socket } = require("net");
const errors = require("host/errors");
const { extend, nextTick } = require("host/tools");
const { X509Certificate } = require("modules/crypto/certificate").api;
const { handleFor, contextFor, SecureContext } = require("modules/tls/context");
const { openSession, useContext, encodeProtocols, tlsError } = require("modules/tls/handshake");
const { verdictCode } = require("modules/tls/identity");
const binding = native("tls_sessions");

const kTls = Symbol("tls");
const forwardedEvents = [
  "lookup",
  "timeout",
  "ready",
  "connectionAttempt",
  "connectionAttemptFailed",
  "connectionAttemptTimeout",
];
const signatureNames = {
  rsaEncryption: "RSA",
  "RSASSA-PSS": "RSA-PSS",
  "id-ecPublicKey": "ECDSA",
  ED25519: "Ed25519",
  ED448: "Ed448",
};

function hangUp({ isServer, host, port, path, localAddress }) {
  if (isServer) return Object.assign(new Error("socket hang up"), { code: "ECONNRESET" });
  const error = new Error("Client network socket disconnected before secure TLS connection was established");
  return Object.assign(error, { code: "ECONNRESET", path, host, port, localAddress });
}

function flush(socket, callback) {
  const { session, transport } = socket[kTls];
  const bytes = session && binding.takeOutput(session);
  if (bytes && transport.writable) transport.write(bytes, callback);
  else callback?.(bytes && Object.assign(new Error("write EPIPE"), { code: "EPIPE", syscall: "write" }));
}

/** Runs a step of the session. If it fails, the peer is told why, and the socket ends. */
function step(socket, action) {
  const state = socket[kTls];
  let outcome;
  state.isInStep = true;
  try {
    outcome = action(state.session);
  } catch (error) {
    if (error.library) flush(socket);
    socket.destroy(error);
  }
  state.isInStep = false;
  if (socket.destroyed) closeSession(state);
  return outcome;
}

/** Runs what the hooks have put off, and tells whether the session can take another step. */
function catchUp(socket) {
  const state = socket[kTls];
  while (state.notices.length && !state.isPaused && !socket.destroyed) state.notices.shift()();
  return Boolean(state.session) && !state.isPaused;
}

/** OpenSSL still uses a session while a hook runs, so one that is destroyed from there is closed after the step. */
function closeSession(state) {
  if (state.isInStep || !state.session) return;
  binding.close(state.session);
  state.session = undefined;
}

function onSecure(socket) {
  const state = socket[kTls];
  // A client holds its last message back until it has judged the server.
  if (state.options.isServer) flush(socket);
  const { protocol, servername = false } = binding.facts(state.session);
  Object.assign(socket, { alpnProtocol: protocol, servername, secureConnecting: false, _secureEstablished: true });
  Object.assign(state, { isSecure: true, isRenegotiating: false });
  socket.off("error", onEarlyError);
  // Whoever verifies the peer listens to this, and so runs before any data moves.
  socket.emit("secure");
  const { whenSecure } = state;
  state.whenSecure = undefined;
  if (!socket.destroyed) whenSecure?.();
}

function onEarlyError(error) {
  this.emit("_tlsError", error);
}

function advance(socket) {
  const state = socket[kTls];
  const { records } = state;
  if (catchUp(socket) && !state.isSecure) step(socket, binding.handshake);
  let plain;
  while (catchUp(socket) && state.isSecure && (plain = step(socket, binding.read))) records.push(plain);
  // What was read waits for every notice, since one may be a handshake whose peer is yet to be verified.
  if (!catchUp(socket)) return;
  const { newSession } = state;
  if (newSession && state.isSecure) {
    state.newSession = undefined;
    socket.emit("session", newSession);
  }
  if (records.length) {
    const bytes = records.length > 1 ? Buffer.concat(records) : records[0];
    records.length = 0;
    state.bytesRead += bytes.length;
    if (!socket.push(bytes)) state.transport.pause();
  }
  if (!state.session) return;
  flush(socket);
  if (plain === null || state.hasInputEnded) endInput(socket);
}

function endInput(socket) {
  const { isSecure, isRenegotiating, options, transport } = socket[kTls];
  if (!isSecure) return socket.destroy(hangUp(options));
  // Nothing more can be written, not even a goodbye.
  if (isRenegotiating) socket.once("end", socket.destroy);
  transport.resume();
  socket.push(null);
  return socket.read(0);
}

function begin(socket) {
  const state = socket[kTls];
  const { options, transport } = state;
  if (state.session || socket.destroyed) return;
  step(socket, () => openSession(state));
  transport.on("data", (bytes) => {
    if (!state.session) return;
    binding.feed(state.session, bytes);
    advance(socket);
  });
  transport.on("end", () => {
    state.hasInputEnded = true;
    if (state.isSecure) advance(socket);
    else endInput(socket);
  });
  transport.resume();
  if (!options.isServer) advance(socket);
}

/** Checks the options that a server hands on to each of its sockets. */
function validateCallbacks(options) {
  if (options.enableTrace) {
    errors.validateBoolean(options.enableTrace, "options.enableTrace");
    throw errors.ERR_NOT_SUPPORTED("options.enableTrace");
  }
  for (const name of ["SNICallback", "ALPNCallback", "pskCallback"]) {
    if (options[name]) errors.validateFunction(options[name], `options.${name}`);
  }
  if (options.pskIdentityHint) errors.validateString(options.pskIdentityHint, "options.pskIdentityHint");
  if (!options.ALPNCallback || !options.ALPNProtocols) return;
  throw tlsError(
    "ALPN_CALLBACK_WITH_PROTOCOLS",
    "The ALPNCallback and ALPNProtocols TLS options are mutually exclusive",
    TypeError,
  );
}

/** Has `action` run once data may be sent, if that is not now. */
function mustWait(socket, action) {
  const state = socket[kTls];
  if (state.isSecure && !state.isRenegotiating) return false;
  socket._start();
  state.whenSecure = action;
  return true;
}

/** What is wrong with the peer's chain, if anything. A pre-shared key that the handshake used stands for one. */
function chainError(socket) {
  const { verdict, verdictText, hasCertificate, isResumed, cipher } = factsOf(socket);
  const usedSharedKey = socket[kTls].hasSharedKey && (isResumed || cipher.includes("PSK"));
  if (!verdict || (!hasCertificate && usedSharedKey)) return null;
  return Object.assign(new Error(verdictText), { code: verdictCode(verdict) });
}

function TLSSocket(given, options = {}) {
  if (!(this instanceof TLSSocket)) return new TLSSocket(given, options);
  if (given && typeof given.pipe !== "function") throw errors.ERR_INVALID_ARG_TYPE("socket", "Duplex", given);
  const { highWaterMark, signal, onread, noDelay, keepAlive, keepAliveInitialDelay, blockList, typeOfService } =
    options;
  const context = contextFor(options);
  handleFor(context, false);
  validateCallbacks(options);
  const transport = given ?? new Socket({ noDelay, keepAlive, keepAliveInitialDelay, blockList, typeOfService });
  this[kTls] = {
    socket: this,
    options,
    context,
    transport,
    protocols: encodeProtocols(options.ALPNProtocols),
    servername: options.servername,
    storedSession: options.isServer ? undefined : options.session,
    notices: [],
    records: [],
    advance: () => advance(this),
    onSecure: () => onSecure(this),
    bytesRead: 0,
    bytesWritten: 0,
  };
  Socket.call(this, {
    allowHalfOpen: given ? given.allowHalfOpen : options.allowHalfOpen,
    highWaterMark,
    signal,
    onread,
  });
  Object.assign(this, {
    encrypted: true,
    authorized: false,
    authorizationError: null,
    alpnProtocol: null,
    servername: null,
    secureConnecting: true,
  });
  this._secureEstablished = false;
  this._parent = transport;
  // Packages tell an open socket by its handle, and reach the stream beneath through it.
  const handle = {
    _parentWrap: transport,
    get fd() {
      return transport._handle?.fd ?? -1;
    },
    handshakes: 0,
    verifyError: () => chainError(this),
  };
  this._handle = this.ssl = this.destroyed ? null : handle;
  this.server = options.server;
  this.connecting = Boolean(transport.connecting);
  // The end of the wire's input must not cut off what is still being encrypted.
  transport.allowHalfOpen = true;
  transport.on("error", (error) => this.destroy(error));
  transport.on("close", () =>
    this[kTls].isSecure && transport.readableEnded && !this.readableEnded
      ? this.once("end", this.destroy)
      : this.destroy(),
  );
  for (const event of forwardedEvents) transport.on(event, (...args) => this.emit(event, ...args));
  transport.on("connect", () => {
    this.connecting = false;
    this.emit("connect");
    begin(this);
  });
  if (options.isServer) this.on("error", onEarlyError)._start();
}

const factsOf = (socket) => socket[kTls].session && binding.facts(socket[kTls].session);
const certificatesOf = (socket, isOwn) =>
  socket[kTls].session
    ? binding.certificates(socket[kTls].session, isOwn).map((der) => new X509Certificate(der))
    : null;

/** Calls the same method of the stream beneath, if that has it. */
const delegate = (name) =>
  function (...args) {
    this[kTls].transport[name]?.(...args);
    return this;
  };

extend(TLSSocket, Socket, {
  connect(...args) {
    const [options, callback] = Array.isArray(args[0]) ? args[0] : require("net")._normalizeArgs(args);
    if (this.destroyed) return this;
    if (callback) this.once("connect", callback);
    this[kTls].transport.connect(options);
    this.connecting = true;
    return this;
  },

  /** Begins the handshake, now or once there is a connection. */
  _start() {
    const { transport } = this[kTls];
    if (!(transport instanceof Socket && transport.pending)) nextTick(begin, this);
  },

  _read() {
    if (this[kTls].session) this[kTls].transport.resume();
  },

  _write(chunk, encoding, callback) {
    const state = this[kTls];
    state.pendingCallback = callback;
    if (mustWait(this, () => this._write(chunk, encoding, callback))) return;
    const bytes = typeof chunk === "string" ? Buffer.from(chunk, encoding) : chunk;
    state.pendingCallback = undefined;
    try {
      binding.write(state.session, bytes);
    } catch (error) {
      callback(error);
      return;
    }
    state.bytesWritten += bytes.length;
    flush(this, callback);
  },

  _final(callback) {
    const state = this[kTls];
    if (mustWait(this, () => this._final(callback))) return;
    binding.sayGoodbye(state.session);
    flush(this);
    // The peer may be gone by now, which is no fault in a stream that has said all it had to.
    state.transport
      .removeAllListeners("error")
      .on("error", (error) => this.destroy(error.code === "EPIPE" ? undefined : error));
    state.transport.end(() => callback());
  },

  _destroy(error, callback) {
    const state = this[kTls];
    const { transport, pendingCallback } = state;
    closeSession(state);
    this._handle = this.ssl = null;
    this.connecting = false;
    const finish = () => {
      pendingCallback?.(
        Object.assign(errors.errnoError(-native("os").errno.ECANCELED, "write"), error && { cause: error }),
      );
      this.emit("close", Boolean(error));
    };
    callback(error);
    if (transport.destroyed) require("timers").setImmediate(finish);
    else transport.once("close", () => nextTick(finish)).destroy();
  },

  setTimeout(milliseconds, callback) {
    this[kTls].transport.setTimeout?.((this.timeout = milliseconds));
    if (callback) this[milliseconds ? "once" : "removeListener"]("timeout", callback);
    return this;
  },

  setNoDelay: delegate("setNoDelay"),
  setKeepAlive: delegate("setKeepAlive"),
  setTypeOfService: delegate("setTypeOfService"),
  ref: delegate("ref"),
  unref: delegate("unref"),

  getTypeOfService() {
    return this[kTls].transport.getTypeOfService?.() ?? 0;
  },

  address() {
    return this[kTls].transport.address?.() ?? {};
  },

  get pending() {
    return this.connecting || Boolean(this[kTls].transport.pending);
  },

  get bufferSize() {
    return this.destroyed ? undefined : this.writableLength;
  },

  get bytesRead() {
    return this[kTls]?.bytesRead;
  },

  get bytesWritten() {
    return this[kTls]?.bytesWritten;
  },

  setServername(name) {
    errors.validateString(name, "name");
    if (this[kTls].options.isServer)
      throw errors.coded(Error, "ERR_TLS_SNI_FROM_SERVER", "Cannot issue SNI from a TLS server-side socket");
    this[kTls].servername = name;
  },

  setSession(session) {
    this[kTls].storedSession = typeof session === "string" ? Buffer.from(session, "latin1") : session;
  },

  getSession() {
    return this[kTls].session && binding.pack(this[kTls].session);
  },

  getTLSTicket() {
    return this[kTls].session && binding.ticket(this[kTls].session);
  },

  setKeyCert(context) {
    useContext(this[kTls], context instanceof SecureContext ? context : new SecureContext(context));
  },

  isSessionReused() {
    return factsOf(this)?.isResumed ?? null;
  },

  getProtocol() {
    return factsOf(this)?.version ?? null;
  },

  getCipher() {
    const facts = factsOf(this);
    return facts ? { name: facts.cipher, standardName: facts.standardName, version: facts.cipherVersion } : null;
  },

  getSharedSigalgs() {
    const pairs = this[kTls].session && binding.sharedSignatures(this[kTls].session);
    return pairs?.map(([kind, digest]) => `${signatureNames[kind] ?? kind}+${digest}`) ?? null;
  },

  getEphemeralKeyInfo() {
    const { session, options } = this[kTls];
    if (!session || options.isServer) return null;
    const key = binding.ephemeralKey(session);
    if (!key) return {};
    const [type, size] = native("keys").describe(key);
    return type === "DH"
      ? { type, size }
      : { type: "ECDH", name: type === "EC" ? native("keys").decompose(key).group : type, size };
  },

  getPeerCertificate(isDetailed) {
    const chain = certificatesOf(this, false)?.slice(0, isDetailed ? undefined : 1);
    const objects = chain?.map((certificate) => certificate.toLegacyObject());
    objects?.forEach((object, index) => {
      const issuer = objects[index + 1] ?? (chain[index].checkIssued(chain[index]) && object);
      if (isDetailed && issuer) object.issuerCertificate = issuer;
    });
    return objects ? (objects[0] ?? {}) : null;
  },

  getPeerX509Certificate() {
    const chain = certificatesOf(this, false);
    chain?.forEach((certificate, index) => (certificate.issuerCertificate = chain[index + 1]));
    return chain?.[0];
  },

  getCertificate() {
    return this.destroyed ? null : (this.getX509Certificate()?.toLegacyObject() ?? {});
  },

  getX509Certificate() {
    return certificatesOf(this, true)?.[0];
  },

  getFinished() {
    return this[kTls].session && binding.finishedMessage(this[kTls].session, false);
  },

  getPeerFinished() {
    return this[kTls].session && binding.finishedMessage(this[kTls].session, true);
  },

  setMaxSendFragment(size) {
    errors.validateInt32(size, "size");
    return binding.limitRecords(this[kTls].session, size);
  },

  exportKeyingMaterial(length, label, context) {
    errors.validateUint32(length, "length", 1);
    errors.validateString(label, "label");
    if (context !== undefined) errors.validateView(context, "context");
    return binding.keyingMaterial(this[kTls].isSecure && this[kTls].session, length, label, context);
  },

  disableRenegotiation() {
    this[kTls].refusesRenegotiation = true;
  },

  renegotiate(options, callback) {
    errors.validateObject(options, "options");
    if (callback !== undefined) errors.validateFunction(callback, "callback");
    if (this.destroyed) return undefined;
    const state = this[kTls];
    const { requestCert = state.options.requestCert, rejectUnauthorized = state.options.rejectUnauthorized } = options;
    state.options = { ...state.options, requestCert, rejectUnauthorized };
    try {
      if (state.options.isServer) {
        handleFor(state.chosenContext ?? state.context, requestCert);
        binding.demand(state.session, requestCert, rejectUnauthorized);
      }
      binding.renegotiate(state.session);
    } catch (error) {
      if (callback) nextTick(callback, error);
      return false;
    }
    state.isRenegotiating = true;
    if (callback) this.once("secure", () => this.destroyed || callback(null));
    flush(this);
    return true;
  },
});

for (const name of ["remoteAddress", "remotePort", "remoteFamily", "localAddress", "localPort", "localFamily"]) {
  Object.defineProperty(TLSSocket.prototype, name, {
    get() {
      return this[kTls]?.transport[name];
    },
    configurable: true,
  });
}

Object.assign(exports, {
  TLSSocket,
  chainError,
  hangUp,
  validateCallbacks,
  encodeProtocols,
  optionsOf: (socket) => socket[kTls].options,
});
