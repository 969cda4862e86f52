// Certificate names are read from their ASN.1 structure, so no text inside an attribute can pass for another name.
import { X509Certificate } from "node:crypto";
import tls from "node:tls";
import issue from "./certificates.js";

const { der, oid } = issue;
const [COMMON_NAME, ORGANIZATION] = ["550403", "55040a"];
const authority = issue("authority");
const createCertificate = (overrides) => new X509Certificate(issue("unused", authority, 1, overrides).cert);

for (const separator of ["\u2028", "\u2029", "\n", "\r", " + ", ", ", "\\"]) {
  const legacy = createCertificate({ subject: [[ORGANIZATION, `a${separator}CN=localhost`]], altNames: null }).toLegacyObject();
  console.log(encodeURI(JSON.stringify(legacy.subject)), tls.checkServerIdentity("localhost", legacy)?.code);
}
const repeated = createCertificate({ subject: [[COMMON_NAME, "a"], [COMMON_NAME, "b\0c"], [COMMON_NAME, "localhost"]], altNames: null });
console.log(repeated.toLegacyObject().subject, tls.checkServerIdentity("localhost", repeated.toLegacyObject()));
console.log(repeated.signatureAlgorithm, repeated.signatureAlgorithmOid);

const altNames = Buffer.concat([
  der(0x82, "a, DNS:localhost"),
  der(0x82, "b\n\xe9"),
  der(0xa0, oid("2b060104018237140203"), der(0xa0, der(12, "user@example.test"))),
  der(0xa0, oid("2a03"), der(0xa0, der(12, "unknown"))),
  der(0xa4, der(0x30, der(0x31, der(0x30, oid(COMMON_NAME), der(12, "c, DNS:localhost"))))),
  der(0x88, [0x2a, 3]),
  der(0x87, [1, 2, 3, 4, 5]),
]);
const mixed = createCertificate({ altNames });
console.log(mixed.subjectAltName, tls.checkServerIdentity("localhost", mixed.toLegacyObject())?.code);
for (const host of ["a.example.test", "a\u3002b.example.test", "b\xfccher.test"])
  console.log(tls.checkServerIdentity(host, { subjectaltname: "DNS:*.example.test, DNS:xn--bcher-kva.test" })?.code);
