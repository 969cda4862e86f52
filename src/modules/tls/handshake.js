// What OpenSSL asks and tells a TLS socket in the middle of a step. The session can take no other step then, so events
// wait in `state.notices` until this one is over. Only the callbacks whose answers OpenSSL needs at once run inside it.
"use strict";

const { Buffer } = require("buffer");
const { getOptionValues } = require("host/command_options");
const errors = require("host/errors");
const { nextTick, once, emitWarning } = require("host/tools");
const { X509Certificate } = require("modules/crypto/certificate").api;
const { digestOf, requireDigest } = require("modules/crypto/common");
const { handleFor, scopeOf, ticketKeysOf, authoritiesOf, SecureContext } = require("modules/tls/context");
const binding = native("tls_sessions");

const [LONGEST_IDENTITY, LONGEST_KEY] = [255, 512];
const tlsError = (name, message, Base = Error) => errors.coded(Base, `ERR_TLS_${name}`, message);

/** ALPN's wire form. */
function encodeProtocols(protocols) {
  if (ArrayBuffer.isView(protocols))
    return Buffer.from(new Uint8Array(protocols.buffer, protocols.byteOffset, protocols.byteLength));
  if (!Array.isArray(protocols)) return undefined;
  const parts = protocols.flatMap((name, index) => {
    const bytes = Buffer.from(name);
    if (bytes.length <= 255) return [Buffer.of(bytes.length), bytes];
    throw errors.coded(
      RangeError,
      "ERR_OUT_OF_RANGE",
      `The byte length of the protocol at index ${index} exceeds the maximum length. It must be <= 255. Received ${bytes.length}`,
    );
  });
  return Buffer.concat(parts);
}

/** Maps each name in ALPN's wire form to where it starts. */
function decodeProtocols(bytes) {
  const offsets = new Map();
  for (let at = 0; at < bytes.length; at += bytes[at] + 1)
    offsets.set(bytes.toString("latin1", at + 1, at + 1 + bytes[at]), at);
  return offsets;
}

/** Holds the session until `start` has called back, and gives what it passes to `use`. Gives false, for the hook. */
function pause(state, start, use) {
  const { socket } = state;
  let isAnswered = false;
  function resume(error, answer) {
    if (isAnswered) return void socket.destroy(errors.ERR_MULTIPLE_CALLBACK());
    isAnswered = true;
    if (error || socket.destroyed) return void socket.destroy(error);
    state.isPaused = false;
    try {
      use?.(answer);
    } catch (thrown) {
      socket.destroy(thrown);
    }
    return nextTick(state.advance);
  }
  state.notices.push(() => {
    state.isPaused = true;
    start(resume);
  });
  return false;
}

const isHeard = ({ socket }, event) => socket.server?.listenerCount(event) > 0;

/** A server spends much more on a handshake than its client does, so a client gets only a few. */
function countRenegotiation(state) {
  const { CLIENT_RENEG_LIMIT, CLIENT_RENEG_WINDOW } = require("tls");
  const { _handle: handle } = state.socket;
  const now = Date.now();
  if (now - state.lastRenegotiation >= 1000 * CLIENT_RENEG_WINDOW) handle.handshakes = 0;
  state.lastRenegotiation = now;
  if (++handle.handshakes > CLIENT_RENEG_LIMIT)
    throw tlsError("SESSION_ATTACK", "TLS session renegotiation attack detected");
  if (state.refusesRenegotiation)
    throw tlsError("RENEGOTIATION_DISABLED", "TLS session renegotiation disabled for this socket");
}

function onHandshake(state, isOver) {
  if (isOver) state.notices.push(state.onSecure);
  else if (state.isSecure) {
    state.isRenegotiating = true;
    if (state.options.isServer) countRenegotiation(state);
  }
}

/**
 * A resumed session retains the verdict on the client's certificate, and each server name can have its own authorities.
 * So the session ID context covers the name, and OpenSSL runs a full handshake for a session from another name.
 */
function bindSessionToName(state, serverNameExtension) {
  const name = serverNameExtension?.toString("hex") ?? "";
  // The context is selected once, so a retry or a renegotiation must not move the connection to another name.
  if (name && name !== (state.boundName ?? name))
    throw tlsError("SERVER_NAME_CHANGED", "The client changed the server name during the connection");
  state.boundName ??= name;
  const scope = JSON.stringify([scopeOf(state.context), state.boundName]);
  binding.setScope(state.session, digestOf(requireDigest("sha256"), scope));
}

function onHello(state, id, serverNameExtension) {
  bindSessionToName(state, serverNameExtension);
  if (state.hasLookedUp || !id?.length || !isHeard(state, "resumeSession")) return true;
  state.hasLookedUp = true;
  return pause(
    state,
    (resume) => state.socket.server.emit("resumeSession", id, resume),
    (session) => (state.storedSession = session),
  );
}

// A peer that goes on to a stored session or a ticket has not shown that it holds a pre-shared key that it named before.
function findSession(state) {
  state.hasSharedKey = false;
  return state.storedSession;
}

function giveTicketKeys(state, seals) {
  if (!seals) state.hasSharedKey = false;
  return ticketKeysOf(state.context);
}

function onNewSession(state, id, session) {
  if (!state.options.isServer) state.newSession = session;
  else if (isHeard(state, "newSession"))
    pause(state, (resume) => state.socket.server.emit("newSession", id, session, () => resume()));
}

function useContext(state, context) {
  binding.useContext(state.session, handleFor(context, state.options.requestCert));
  state.chosenContext = context;
}

function askForStatus(state, resume) {
  const [own, ...chain] = binding.certificates(state.session, true).map((der) => new X509Certificate(der));
  if (!own) return resume();
  const known = [...chain, ...authoritiesOf(state.chosenContext ?? state.context)];
  return state.socket.server.emit("OCSPRequest", own.raw, known.find((other) => own.checkIssued(other))?.raw, resume);
}

/** Runs again after each pause: first for the context that the name calls for, then for its OCSP response. */
function chooseCertificate(state, wantsStatus) {
  const { socket, options } = state;
  socket.servername = binding.facts(state.session).servername ?? false;
  if (!state.hasAskedForContext && socket.servername && options.SNICallback) {
    state.hasAskedForContext = true;
    return pause(
      state,
      (resume) => options.SNICallback.call(socket, socket.servername, resume),
      (context) => {
        if (context && !(context instanceof SecureContext)) throw new Error("Invalid SNI context");
        if (context) useContext(state, context);
      },
    );
  }
  if (state.hasAskedForStatus || !wantsStatus || !isHeard(state, "OCSPRequest")) return true;
  state.hasAskedForStatus = true;
  return pause(
    state,
    (resume) => askForStatus(state, resume),
    (response) => (state.status = response),
  );
}

function exchangeStatus(state, response) {
  if (state.options.isServer) return state.status;
  return state.notices.push(() => state.socket.emit("OCSPResponse", response));
}

function chooseProtocol(state, bytes) {
  const offered = decodeProtocols(bytes);
  const { ALPNCallback } = state.options;
  if (!ALPNCallback) {
    if (!state.protocols?.length) return undefined;
    return offered.get([...decodeProtocols(state.protocols).keys()].find((name) => offered.has(name))) ?? false;
  }
  const protocols = [...offered.keys()];
  const chosen = ALPNCallback.call(state.socket, { servername: binding.facts(state.session).servername, protocols });
  if (chosen === undefined || offered.has(chosen)) return offered.get(chosen) ?? false;
  throw tlsError(
    "ALPN_CALLBACK_INVALID_RESULT",
    `ALPN callback returned a value (${chosen}) that did not match any of the client's offered protocols (${protocols.join(", ")})`,
    TypeError,
  );
}

function checkKey(key) {
  errors.validateView(key, "psk");
  if (key.byteLength > LONGEST_KEY)
    throw errors.ERR_INVALID_ARG_VALUE("psk", key, `Pre-shared key exceeds ${LONGEST_KEY} bytes`);
  return new Uint8Array(key.buffer, key.byteOffset, key.byteLength);
}

function giveSharedKey(state, name) {
  const { isServer, pskCallback } = state.options;
  state.hasSharedKey = false;
  // In TLS 1.3 a ticket arrives as an identity too, and is not text.
  if (isServer && !require("buffer").isUtf8(name)) return undefined;
  const answer = isServer ? pskCallback(state.socket, `${name}`) : pskCallback(name && `${name}`);
  if (answer === undefined || answer === null) return undefined;
  state.hasSharedKey = true;
  if (isServer) return checkKey(answer.psk ?? answer);
  errors.validateObject(answer, "ret");
  errors.validateString(answer.identity, "identity");
  if (Buffer.byteLength(answer.identity) > LONGEST_IDENTITY || answer.identity.includes("\0"))
    throw errors.ERR_INVALID_ARG_VALUE(
      "identity",
      answer.identity,
      `must be text of at most ${LONGEST_IDENTITY} bytes`,
    );
  return Buffer.concat([Buffer.from(`${answer.identity}\0`), checkKey(answer.psk)]);
}

const keyLogPath = getOptionValues("--tls-keylog").at(-1);
const warnOfKeyLog = once(() =>
  emitWarning(`Using --tls-keylog makes TLS connections insecure by writing secret key material to file ${keyLogPath}`),
);

function logKey({ socket, notices }, text) {
  if (!keyLogPath && !socket.listenerCount("keylog") && !isHeard({ socket }, "keylog")) return;
  const line = Buffer.from(`${text}\n`);
  notices.push(() => {
    if (keyLogPath) {
      warnOfKeyLog();
      require("fs").appendFileSync(keyLogPath, line, { mode: 0o600 });
    }
    socket.emit("keylog", line);
    socket.server?.emit("keylog", line, socket);
  });
}

// modules/tls/hooks.c numbers these, and says what each takes and gives.
const hooks = [
  onHandshake,
  onHello,
  findSession,
  onNewSession,
  giveTicketKeys,
  chooseCertificate,
  exchangeStatus,
  chooseProtocol,
  giveSharedKey,
  logKey,
];

/** Makes `state.session`. */
function openSession(state) {
  const { isServer, requestCert, rejectUnauthorized, pskCallback, pskIdentityHint, requestOCSP } = state.options;
  const hook = (event, first, second) => hooks[event](state, first, second);
  state.session = binding.create(handleFor(state.context, !isServer || requestCert), hook, isServer, pskCallback);
  if (isServer) {
    binding.demand(state.session, requestCert, rejectUnauthorized, pskIdentityHint);
  } else {
    binding.offer(state.session, state.protocols, state.servername || undefined, state.storedSession, requestOCSP);
  }
}

Object.assign(exports, { openSession, useContext, encodeProtocols, tlsError });
