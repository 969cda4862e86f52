// Whether a certificate is for a host, by RFC 6125, and the names of OpenSSL's verdicts on a chain.
"use strict";

const { isIP } = require("net");
const { domainToAscii } = require("modules/url/parser");
const errors = require("host/errors");

const labelsOf = (name) =>
  name
    .replace(/\.$/, "")
    .replace(/[A-Z]/g, (letter) => letter.toLowerCase())
    .split(".");

/** A wildcard may stand only in the first label, once, and never for a whole registered name. */
function matches(host, pattern) {
  if (typeof pattern !== "string" || /[^!-~]/.test(pattern)) return false;
  const [first, ...rest] = labelsOf(pattern);
  // The resolver looks up the ASCII form of a name, in which U+3002 and similar characters separate labels too.
  const [label, ...parents] = labelsOf(domainToAscii(host));
  if (!first || !label || rest.includes("") || rest.join(".") !== parents.join(".")) return false;
  const parts = first.split("*");
  if (parts.length === 1 || first.startsWith("xn--")) return first === label;
  return (
    parts.length === 2 &&
    rest.length >= 2 &&
    label.length >= first.length - 1 &&
    label.startsWith(parts[0]) &&
    label.endsWith(parts[1])
  );
}

function namesOfKind(altNames = "", kind) {
  return [...altNames.matchAll(/(?:^|, )([^:,]+):("(?:[^"\\]|\\.)*"|[^,]*)/g)]
    .filter((match) => match[1] === kind)
    .map(([, , name]) => (name.startsWith('"') ? JSON.parse(name) : name));
}

function canonicalAddress(address) {
  if (isIP(address) !== 6) return address;
  return new (require("modules/url/whatwg").URL)(`http://[${address.split("%")[0]}]`).hostname.slice(1, -1);
}

function mismatch(host, { subject, subjectaltname }) {
  if (isIP(host)) {
    const addresses = namesOfKind(subjectaltname, "IP Address").map(canonicalAddress);
    return (
      !addresses.includes(canonicalAddress(host)) && `IP: ${host} is not in the cert's list: ${addresses.join(", ")}`
    );
  }
  const names = namesOfKind(subjectaltname, "DNS");
  if (names.length)
    return (
      !names.some((name) => matches(host, name)) && `Host: ${host}. is not in the cert's altnames: ${subjectaltname}`
    );
  if (!subject?.CN) return "Cert does not contain a DNS name";
  return ![subject.CN].flat().some((name) => matches(host, name)) && `Host: ${host}. is not cert's CN: ${subject.CN}`;
}

exports.checkServerIdentity = function checkServerIdentity(hostname, cert) {
  const host = `${hostname}`.replace(/\.$/, "");
  const reason = mismatch(host, cert);
  if (!reason) return undefined;
  return Object.assign(
    errors.coded(Error, "ERR_TLS_CERT_ALTNAME_INVALID", `Hostname/IP does not match certificate's altnames: ${reason}`),
    { reason, host, cert },
  );
};

// X509_V_ERR_ numbers, from 2.
const verdicts = (
  "UNABLE_TO_GET_ISSUER_CERT UNABLE_TO_GET_CRL UNABLE_TO_DECRYPT_CERT_SIGNATURE UNABLE_TO_DECRYPT_CRL_SIGNATURE " +
  "UNABLE_TO_DECODE_ISSUER_PUBLIC_KEY CERT_SIGNATURE_FAILURE CRL_SIGNATURE_FAILURE CERT_NOT_YET_VALID CERT_HAS_EXPIRED " +
  "CRL_NOT_YET_VALID CRL_HAS_EXPIRED ERROR_IN_CERT_NOT_BEFORE_FIELD ERROR_IN_CERT_NOT_AFTER_FIELD " +
  "ERROR_IN_CRL_LAST_UPDATE_FIELD ERROR_IN_CRL_NEXT_UPDATE_FIELD OUT_OF_MEM DEPTH_ZERO_SELF_SIGNED_CERT " +
  "SELF_SIGNED_CERT_IN_CHAIN UNABLE_TO_GET_ISSUER_CERT_LOCALLY UNABLE_TO_VERIFY_LEAF_SIGNATURE CERT_CHAIN_TOO_LONG " +
  "CERT_REVOKED INVALID_CA PATH_LENGTH_EXCEEDED INVALID_PURPOSE CERT_UNTRUSTED CERT_REJECTED"
).split(" ");

exports.verdictCode = (number) => verdicts[number - 2] ?? "UNSPECIFIED";
