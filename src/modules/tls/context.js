// Secure contexts: a key, its certificates, whom to trust, and which protocols and ciphers to allow.
"use strict";

const { Buffer } = require("buffer");
const errors = require("host/errors");
const { callable, defineLazy, emitWarning } = require("host/tools");
const { asBuffer, cryptoError } = require("modules/crypto/common");
const { handleOf } = require("modules/crypto/keys");
const binding = native("tls_contexts");

const versions = { TLSv1: 0x301, "TLSv1.1": 0x302, "TLSv1.2": 0x303, "TLSv1.3": 0x304 };
const SERVER_PREFERENCE = 0x400000;
const TICKET_KEYS_SIZE = 48;
const kState = Symbol("state");

const isGiven = (value) => value !== undefined && value !== null;
const listOf = (value) => (value ? [value].flat() : []);
const readCertificate = (pem) => new (require("modules/crypto/certificate").api.X509Certificate)(pem);

function requirePem(value, name) {
  if (typeof value === "string" || ArrayBuffer.isView(value)) return value;
  throw errors.ERR_INVALID_ARG_TYPE(`options.${name}`, ["string", "Buffer", "TypedArray", "DataView"], value);
}

/** The versions that one of OpenSSL's old method names stands for. Where it sets no limit, the default holds. */
function methodRange(method) {
  const [, family] = /^(\w+?)_(?:client_|server_)?method$/.exec(method) ?? [];
  if (family === "TLS") return ["TLSv1", "TLSv1.3"];
  if (family === "SSLv23") return [undefined, "TLSv1.2"];
  if (/^TLSv1(_[12])?$/.test(family)) return Array(2).fill(family.replace("_", "."));
  const reason = /^SSLv[23]$/.test(family) ? `${family} methods disabled` : `Unknown method: ${method}`;
  throw errors.coded(TypeError, "ERR_TLS_INVALID_PROTOCOL_METHOD", reason);
}

function versionNumber(name, bound) {
  if (Object.hasOwn(versions, name)) return versions[name];
  throw errors.coded(
    TypeError,
    "ERR_TLS_INVALID_PROTOCOL_VERSION",
    `${name} is not a valid ${bound} TLS protocol version`,
  );
}

function versionRange({ minVersion, maxVersion, secureProtocol }) {
  const tls = require("tls");
  const conflict = minVersion ?? maxVersion;
  if (secureProtocol && conflict) {
    throw errors.coded(
      TypeError,
      "ERR_TLS_PROTOCOL_VERSION_CONFLICT",
      `TLS protocol version '${conflict}' conflicts with secureProtocol '${secureProtocol}'`,
    );
  }
  const [min, max] = secureProtocol ? methodRange(secureProtocol) : [minVersion, maxVersion];
  return [
    versionNumber(min ?? tls.DEFAULT_MIN_VERSION, "minimum"),
    versionNumber(max ?? tls.DEFAULT_MAX_VERSION, "maximum"),
  ];
}

function refuseEngines(options) {
  const given = ["clientCertEngine", "privateKeyEngine", "privateKeyIdentifier"].filter((name) =>
    isGiven(options[name]),
  );
  for (const name of given) errors.validateString(options[name], `options.${name}`);
  if (given.length)
    throw cryptoError(Error, "CUSTOM_ENGINE_NOT_SUPPORTED", "Custom engines not supported by this OpenSSL");
}

/** As in Node, text that has no parameters is discarded. OpenSSL then selects a group that suits the key. */
function useDhParameters(handle, pem) {
  const bitCount = binding.useDhParameters(handle, pem);
  if (bitCount < 2048) emitWarning("DH parameter is less than 2048 bits", "SecurityWarning");
}

/** A handle with the versions, ciphers, groups and signatures that the options allow. */
function createHandle(options) {
  const tls = require("tls");
  const { sigalgs, ecdhCurve = tls.DEFAULT_ECDH_CURVE } = options;
  if (isGiven(options.ciphers)) errors.validateString(options.ciphers, "options.ciphers");
  const names = (options.ciphers || tls.DEFAULT_CIPHERS).split(":").filter(Boolean);
  if (!names.length) throw errors.ERR_INVALID_ARG_VALUE("options.ciphers", options.ciphers);
  const { suites, ciphers } = Object.groupBy(names, (name) => (/^!?TLS_/.test(name) ? "suites" : "ciphers"));
  const [min, max] = versionRange(options);
  const sessionTimeout = options.sessionTimeout ?? 300;
  errors.validateInt32(sessionTimeout, "options.sessionTimeout", 0);
  const handle = binding.create(ciphers ? min : Math.max(min, versions["TLSv1.3"]), max, sessionTimeout);
  if (options.secureOptions) binding.addOptions(handle, Number(options.secureOptions));
  if (options.honorCipherOrder) binding.addOptions(handle, SERVER_PREFERENCE);
  if (options.allowPartialTrustChain) binding.allowPartialChain(handle);
  if (options.dhparam && options.dhparam !== "auto") useDhParameters(handle, requirePem(options.dhparam, "dhparam"));
  if (isGiven(options.certificateCompression)) {
    errors.validateArray(options.certificateCompression, "options.certificateCompression");
    if (options.certificateCompression.length) throw errors.ERR_NOT_SUPPORTED("options.certificateCompression");
  }
  if (suites) binding.setSuites(handle, suites.join(":"));
  if (ciphers) binding.setCiphers(handle, ciphers.join(":"));
  errors.validateString(ecdhCurve, "options.ecdhCurve");
  if (ecdhCurve !== "auto") binding.setGroups(handle, ecdhCurve);
  if (!isGiven(sigalgs)) return handle;
  errors.validateString(sigalgs, "options.sigalgs");
  if (!sigalgs) throw errors.ERR_INVALID_ARG_VALUE("options.sigalgs", sigalgs);
  binding.setSignatures(handle, sigalgs);
  return handle;
}

function useBundle(handle, bytes, passphrase) {
  try {
    binding.useBundle(handle, bytes, passphrase);
  } catch (error) {
    if (error.reason === "unsupported")
      throw cryptoError(Error, "UNSUPPORTED_OPERATION", "Unsupported PKCS12 PFX data");
    throw error.reason ? new Error(error.reason) : error;
  }
}

function addIdentities(handle, { cert, key: keys, pfx, passphrase }) {
  for (const pem of listOf(cert)) binding.useChain(handle, requirePem(pem, "cert"));
  for (const entry of listOf(keys)) {
    const key = requirePem(Array.isArray(keys) ? (entry?.pem ?? entry) : entry, "key");
    const password = entry.passphrase ?? passphrase ?? "";
    errors.validateString(password, "options.passphrase");
    binding.useKey(handle, handleOf({ key, passphrase: password }, true));
  }
  for (const entry of listOf(pfx))
    useBundle(handle, requirePem(entry.buf ?? entry, "pfx"), entry.passphrase ?? passphrase ?? "");
}

function stateOf(inner) {
  if (!inner?.[kState]) throw new TypeError("Illegal invocation");
  return inner[kState];
}

/** The prototype of a secure context's `context`, which packages reach for. */
const innerMembers = {
  addCACert(pem) {
    binding.trust(stateOf(this).handle, pem);
    this[kState].authorities.push(pem);
  },

  setOptions(bits) {
    binding.addOptions(stateOf(this).handle, bits);
  },
};

class SecureContext {
  constructor(given) {
    const options = given ?? {};
    refuseEngines(options);
    const handle = createHandle(options);
    this[kState] = {
      handle,
      authorities: [],
      needsRoots: !options.ca,
      chosenRoots: roots.chosen,
      scope: options.sessionIdContext || "bide",
      ticketKeys: undefined,
    };
    this.context = { __proto__: innerMembers, [kState]: this[kState] };
    for (const pem of listOf(options.ca)) this.context.addCACert(requirePem(pem, "ca"));
    addIdentities(handle, options);
    for (const pem of listOf(options.crl)) binding.revoke(handle, requirePem(pem, "crl"));
    if (isGiven(options.ticketKeys)) setTicketKeys(this, options.ticketKeys, "options.ticketKeys");
    // A file that cannot be read is worth a warning now, not only when the first peer is verified.
    if (!options.ca) void roots.extra;
  }
}

const process = () => native("process").process;
const textOf = (pem) => (typeof pem === "string" ? pem : asBuffer(pem).toString("latin1"));
const splitPem = (pem) =>
  Object.freeze([...new Set(textOf(pem).match(/-----BEGIN CERTIFICATE-----[^]*?-----END CERTIFICATE-----\n?/g))]);

function readExtraRoots() {
  const path = process().env.NODE_EXTRA_CA_CERTS;
  try {
    return path ? require("fs").readFileSync(path, "latin1") : "";
  } catch (error) {
    // The result is cached, so a transient failure must not count as an empty file.
    if (["EMFILE", "ENFILE", "ENOMEM"].includes(error.code)) throw error;
    const reason =
      errors
        .systemErrorMap()
        .get(error.errno)?.[1]
        .replace(/^./, (first) => first.toUpperCase()) ?? error.message;
    emitWarning(`Ignoring extra certs from \`${path}\`, load failed: ${reason}`);
    return "";
  }
}

/** Lists of PEM text. `chosen` replaces the system's and the extra ones, once a program has set it. */
const roots = defineLazy(
  { chosen: undefined },
  {
    system: () =>
      splitPem(require("fs").readFileSync(process().env.SSL_CERT_FILE ?? "/etc/ssl/certs/ca-certificates.crt")),
    trimmed: () => Object.freeze(roots.system.map((pem) => pem.trimEnd())),
    extra: () => splitPem(readExtraRoots()),
    default: () => Object.freeze([...roots.trimmed, ...roots.extra]),
  },
);

function chooseRoots(list) {
  errors.validateArray(list, "certs");
  const blocks = list.flatMap((item, index) => {
    if (typeof item === "string" || ArrayBuffer.isView(item)) return splitPem(item);
    throw errors.ERR_INVALID_ARG_TYPE(`certs[${index}]`, ["string", "ArrayBufferView"], item);
  });
  const found = blocks.map((pem) => {
    try {
      return `${readCertificate(pem)}`;
    } catch (cause) {
      throw Object.assign(errors.coded(Error, "ERR_OSSL_PEM_ASN1_LIB", "A certificate in the array is malformed"), {
        cause,
      });
    }
  });
  if (list.length && !found.length)
    throw cryptoError(Error, "OPERATION_FAILED", "No valid certificates found in the provided array");
  roots.default = roots.chosen = Object.freeze([...new Set(found)]);
  usual = undefined;
}

/** The binding's context. The default roots are slow to read, so they wait until a peer is to be verified. */
function handleFor(context, verifies) {
  if (!(context instanceof SecureContext))
    throw errors.coded(TypeError, "ERR_TLS_INVALID_CONTEXT", "context must be a SecureContext");
  const state = context[kState];
  if (verifies && state.needsRoots) {
    if (!state.chosenRoots) binding.trustSystem(state.handle);
    binding.trustRoots(state.handle, (state.chosenRoots ?? roots.extra).join("\n"));
    state.needsRoots = false;
  }
  return state.handle;
}

const authoritiesOf = (context) => context[kState].authorities.flatMap(splitPem).map(readCertificate);
const scopeOf = (context) => context[kState].scope;
const ticketKeysOf = (context) => (context[kState].ticketKeys ??= require("crypto").randomBytes(TICKET_KEYS_SIZE));

function setTicketKeys(context, keys, name) {
  errors.validateView(keys, name);
  if (keys.byteLength !== TICKET_KEYS_SIZE)
    throw errors.ERR_INVALID_ARG_VALUE(name, keys.byteLength, `must be exactly ${TICKET_KEYS_SIZE} bytes`);
  context[kState].ticketKeys = Buffer.from(asBuffer(keys));
}

function cipherNames() {
  const ciphers = [...require("modules/tls/defaults").allSuites, "ALL"].join(":");
  return binding.cipherNames(createHandle({ ciphers }));
}

const optionNames = (
  "ca cert key pfx crl ciphers ecdhCurve sigalgs minVersion maxVersion secureProtocol secureOptions honorCipherOrder " +
  "sessionIdContext sessionTimeout ticketKeys clientCertEngine privateKeyEngine privateKeyIdentifier " +
  "dhparam allowPartialTrustChain certificateCompression"
).split(" ");
let usual;

/** Connections that ask for nothing special share one context. */
function contextFor(options) {
  if (options.secureContext) return options.secureContext;
  const tls = require("tls");
  if (optionNames.some((name) => options[name] !== undefined))
    return tls.createSecureContext({ ciphers: tls.DEFAULT_CIPHERS, ...options });
  const defaults = [
    tls.DEFAULT_MIN_VERSION,
    tls.DEFAULT_MAX_VERSION,
    tls.DEFAULT_CIPHERS,
    tls.DEFAULT_ECDH_CURVE,
  ].join();
  if (usual?.defaults !== defaults)
    usual = { defaults, context: tls.createSecureContext({ ciphers: tls.DEFAULT_CIPHERS }) };
  return usual.context;
}

Object.assign(exports, {
  SecureContext: callable(SecureContext),
  handleFor,
  contextFor,
  authoritiesOf,
  cipherNames,
  scopeOf,
  ticketKeysOf,
  roots,
  chooseRoots,
  setTicketKeys,
});
