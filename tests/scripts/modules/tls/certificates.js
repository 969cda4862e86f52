// Makes short-lived certificates, so that no key is kept in the repository.
"use strict";

const crypto = require("crypto");

function der(tag, ...parts) {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const { length } = body;
  return Buffer.concat([Buffer.from(length < 128 ? [tag, length] : length < 256 ? [tag, 0x81, length] : [tag, 0x82, length >> 8, length & 255]), body]);
}

const sequence = (...parts) => der(0x30, ...parts);
const oid = (hex) => der(6, Buffer.from(hex, "hex"));
const nameOf = (common) => sequence(der(0x31, sequence(oid("550403"), der(12, common))));
const daysAway = (days) => der(0x17, `${new Date(Date.now() + days * 864e5).toISOString().replace(/\D/g, "").slice(2, 14)}Z`);
const ecdsaWithSha256 = sequence(oid("2a8648ce3d040302"));

/** `host` is a name or an IPv4 address; without an issuer the certificate is an authority's own.
 * `overrides.subject` lists [hexadecimal OID, text] pairs, and `overrides.altNames` is DER, or null for an authority's extension. */
module.exports = function issue(host, issuer, lastDay = 1, overrides = {}) {
  const { publicKey, privateKey } = crypto.generateKeyPairSync("ec", { namedCurve: "P-256" });
  const alternative = /^\d/.test(host) ? der(0x87, host.split(".").map(Number)) : der(0x82, host);
  const extension = issuer && overrides.altNames !== null ? sequence(oid("551d11"), der(4, sequence(overrides.altNames ?? alternative))) : sequence(oid("551d13"), der(4, sequence(der(1, [255]))));
  const content = sequence(
    der(0xa0, der(2, [2])),
    der(2, [1]),
    ecdsaWithSha256,
    nameOf(issuer?.host ?? host),
    sequence(daysAway(-2), daysAway(lastDay)),
    overrides.subject ? sequence(...overrides.subject.map(([type, text]) => der(0x31, sequence(oid(type), der(12, text))))) : nameOf(host),
    publicKey.export({ type: "spki", format: "der" }),
    der(0xa3, sequence(extension)),
  );
  const whole = sequence(content, ecdsaWithSha256, der(3, [0], crypto.sign("sha256", content, issuer?.key ?? privateKey)));
  return { host, cert: `${new crypto.X509Certificate(whole)}`, key: privateKey.export({ type: "pkcs8", format: "pem" }) };
};
Object.assign(module.exports, { der, oid });
