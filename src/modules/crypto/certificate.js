// X.509 certificates, and SPKAC.
"use strict";

const errors = require("host/errors");
const { callable, mixin } = require("host/tools");
const { toBytes, digestOf, requireDigest } = require("modules/crypto/common");
const { curves, pointOf } = require("modules/crypto/jwk");
const keyObjects = require("modules/crypto/keys");
const binding = native("certificates");
const keys = native("keys");

// The alternatives of GeneralName, in the order of their tags.
const nameKinds = [
  "othername",
  "email",
  "DNS",
  "X400Name",
  "DirName",
  "EdiPartyName",
  "URI",
  "IP Address",
  "Registered ID",
];
const otherNameTypes = {
  "1.3.6.1.4.1.311.20.2.3": "UPN",
  "1.3.6.1.5.5.7.8.5": "XmppAddr",
  "1.3.6.1.5.5.7.8.7": "SRVName",
  "1.3.6.1.5.5.7.8.8": "NAIRealm",
  "1.3.6.1.5.5.7.8.9": "SmtpUTF8Mailbox",
};

function addressText(bytes) {
  if (bytes.length === 4) return bytes.join(".");
  if (bytes.length !== 16) return `<invalid length=${bytes.length}>`;
  return Array.from({ length: bytes.length >> 1 }, (_, i) =>
    bytes
      .readUInt16BE(2 * i)
      .toString(16)
      .toUpperCase(),
  ).join(":");
}

function nameValue(kind, content) {
  switch (nameKinds[kind]) {
    case "IP Address":
      return addressText(content);
    case "DirName":
    case "Registered ID":
      return `${content}`;
    case "othername": {
      const [type, text] = content;
      return otherNameTypes[type] && text !== undefined ? `${otherNameTypes[type]}:${text}` : "<unsupported>";
    }
    default:
      return content?.toString("latin1") ?? "<unsupported>";
  }
}

const escapeUnit = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** A name that could be read as several is written as a JSON string. Only Unicode name types may have non-ASCII text. */
function nameText([kind, content]) {
  const text = nameValue(kind, content);
  const isUnicode = nameKinds[kind] === "DirName" || nameKinds[kind] === "othername";
  const unsafeUnits = isUnicode ? /[\0-\x1f\x7f,]/g : /[^ -~]|,/g;
  const escaped = text.replace(/["\\]/g, "\\$&").replace(unsafeUnits, escapeUnit);
  return `${nameKinds[kind]}:${escaped !== text || text.includes("'") ? `"${escaped}"` : text}`;
}

function nameObject(attributes) {
  const fields = { __proto__: null };
  for (const [type, value] of attributes) {
    if (Array.isArray(fields[type])) fields[type].push(value);
    else fields[type] = type in fields ? [fields[type], value] : value;
  }
  return fields;
}

function accessObject(entries) {
  const fields = { __proto__: null };
  for (const [kind, bytes, method] of entries)
    (fields[`${method} - ${nameKinds[kind]}`] ??= []).push(nameValue(kind, bytes));
  return fields;
}

function publicKeyFields(key) {
  const { n, e, group } = keys.decompose(key);
  const [type, bits] = keys.describe(key);
  if (n) {
    const [modulus, exponent] = [n, e].map((number) => number.toString(16).toUpperCase());
    return { modulus, bits, exponent: `0x${exponent}`, pubkey: keys.encode(key, "DER", false, "SubjectPublicKeyInfo") };
  }
  if (type !== "EC") return {};
  return {
    bits,
    pubkey: pointOf(key),
    asn1Curve: group,
    nistCurve: [...curves].find(([, name]) => name === group)?.[0],
  };
}

// Each option's default, and the X509_CHECK_FLAG bit that is set when it has the other value.
const matchOptions = {
  wildcards: [true, 2],
  partialWildcards: [true, 4],
  multiLabelWildcards: [false, 8],
  singleLabelSubdomains: [false, 16],
};
const subjectFlags = { default: 0, always: 1, never: 32 };

function matchName(match, raw, name, options = {}) {
  errors.validateString(name, "name");
  if (name.includes("\0")) throw errors.ERR_INVALID_ARG_VALUE("name", name);
  errors.validateObject(options, "options");
  const { subject = "default" } = options;
  errors.validateString(subject, "options.subject");
  errors.validateOneOf(subject, "options.subject", Object.keys(subjectFlags));
  let flags = subjectFlags[subject];
  for (const [option, [usual, bit]] of Object.entries(matchOptions)) {
    const { [option]: value = usual } = options;
    errors.validateBoolean(value, `options.${option}`);
    if (value !== usual) flags |= bit;
  }
  return match(raw, name, flags);
}

class X509Certificate {
  #facts;

  constructor(buffer) {
    this.#facts = binding.facts(toBytes(buffer, "buffer"));
  }

  #fingerprint(digest) {
    return digestOf(requireDigest(digest), this.raw)
      .toString("hex")
      .toUpperCase()
      .replace(/..(?!$)/g, "$&:");
  }

  get raw() {
    return this.#facts.raw;
  }

  get ca() {
    return this.#facts.ca;
  }

  get subject() {
    return `${this.#facts.subject}`;
  }

  get issuer() {
    return `${this.#facts.issuer}`;
  }

  get validFrom() {
    return `${this.#facts.validFrom}`;
  }

  get validTo() {
    return `${this.#facts.validTo}`;
  }

  get validFromDate() {
    return new Date(this.validFrom);
  }

  get validToDate() {
    return new Date(this.validTo);
  }

  get serialNumber() {
    return `${this.#facts.serialNumber}`;
  }

  get signatureAlgorithm() {
    const { signatureAlgorithm, signatureAlgorithmOid } = this.#facts;
    return signatureAlgorithm === signatureAlgorithmOid ? undefined : signatureAlgorithm;
  }

  get signatureAlgorithmOid() {
    return this.#facts.signatureAlgorithmOid;
  }

  get subjectAltName() {
    return this.#facts.names.map(nameText).join(", ") || undefined;
  }

  get infoAccess() {
    return this.#facts.access.map((entry) => `${entry[2]} - ${nameText(entry)}`).join("\n") || undefined;
  }

  get keyUsage() {
    return this.#facts.usages;
  }

  get fingerprint() {
    return this.#fingerprint("sha1");
  }

  get fingerprint256() {
    return this.#fingerprint("sha256");
  }

  get fingerprint512() {
    return this.#fingerprint("sha512");
  }

  get publicKey() {
    return new keyObjects.PublicKeyObject(this.#facts.key);
  }

  verify(publicKey) {
    if (publicKey?.type !== "public") throw errors.ERR_INVALID_ARG_TYPE("pkey", "KeyObject", publicKey);
    return binding.check(this.raw, keyObjects.handleOf(publicKey, false));
  }

  checkIssued(issuer) {
    if (!(issuer instanceof X509Certificate)) throw errors.ERR_INVALID_ARG_TYPE("otherCert", "X509Certificate", issuer);
    return binding.check(this.raw, issuer.raw);
  }

  checkPrivateKey(privateKey) {
    return keys.equal(this.#facts.key, keyObjects.handleOf(privateKey, true));
  }

  checkHost(name, options) {
    return matchName(binding.matchHost, this.raw, name, options);
  }

  checkEmail(email, options) {
    return matchName(binding.matchEmail, this.raw, email, options);
  }

  checkIP(address, options) {
    errors.validateString(address, "ip");
    if (!native("sockets").ipVersion(address)) throw errors.ERR_INVALID_ARG_VALUE("ip", address);
    return matchName(binding.matchAddress, this.raw, address, options);
  }

  toString() {
    return `-----BEGIN CERTIFICATE-----\n${this.raw.toString("base64").replace(/.{1,64}/g, "$&\n")}-----END CERTIFICATE-----\n`;
  }

  toJSON() {
    return this.toString();
  }

  toLegacyObject() {
    const { subjectAltName, fingerprint, fingerprint256, fingerprint512, serialNumber, raw, ca } = this;
    const { key, access, usages } = this.#facts;
    return {
      subject: nameObject(this.#facts.subjectAttributes),
      issuer: nameObject(this.#facts.issuerAttributes),
      ...(subjectAltName && { subjectaltname: subjectAltName }),
      ...(access.length && { infoAccess: accessObject(access) }),
      ca,
      ...(key && publicKeyFields(key)),
      valid_from: this.validFrom,
      valid_to: this.validTo,
      fingerprint,
      fingerprint256,
      fingerprint512,
      ...(usages && { ext_key_usage: usages }),
      serialNumber,
      raw,
    };
  }
}

/** [key, challenge, whether the key signed them], or an empty list for malformed text. */
function readSignedKey(spkac, encoding) {
  const bytes = toBytes(spkac, "spkac", encoding);
  errors.validateInt32(bytes.length, "spkac.byteLength");
  return binding.readSignedKey(bytes) ?? [];
}

const signedKeyMethods = {
  exportChallenge: (spkac, encoding) => readSignedKey(spkac, encoding)[1] ?? "",
  verifySpkac: (spkac, encoding) => readSignedKey(spkac, encoding)[2] ?? false,
  exportPublicKey(spkac, encoding) {
    const [key] = readSignedKey(spkac, encoding);
    return key ? keys.encode(key, "PEM", false, "SubjectPublicKeyInfo") : "";
  },
};

const Certificate = callable(class Certificate {});
mixin(Certificate, signedKeyMethods);
mixin(Certificate.prototype, signedKeyMethods);

exports.api = { X509Certificate, Certificate };
