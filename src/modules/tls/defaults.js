// The versions and ciphers that TLS allows unless a program says otherwise, and the command's options for them.
"use strict";

const { getOptionValues } = require("host/command_options");

const { execArgv } = native("process").process;

function flaggedVersion(bound) {
  const prefix = `--tls-${bound}-`;
  return execArgv
    .findLast((argument) => argument.startsWith(prefix))
    ?.replace(prefix, "TLS")
    .replace(".0", "");
}

const forwardSecret = ["ECDHE-RSA", "ECDHE-ECDSA"].flatMap((exchange) =>
  ["AES128-GCM-SHA256", "AES256-GCM-SHA384", "CHACHA20-POLY1305"].map((cipher) => `${exchange}-${cipher}`),
);
const suites = ["TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256", "TLS_AES_128_GCM_SHA256"];
const builtInCiphers = [
  ...suites,
  ...forwardSecret,
  "HIGH:!aNULL:!eNULL:!EXPORT:!DES:!RC4:!MD5:!PSK:!SRP:!CAMELLIA",
].join(":");

Object.assign(exports, {
  allSuites: [...suites, "TLS_AES_128_CCM_SHA256", "TLS_AES_128_CCM_8_SHA256"],
  builtInCiphers,
  ciphers: getOptionValues("--tls-cipher-list").at(-1) ?? builtInCiphers,
  minVersion: flaggedVersion("min") ?? "TLSv1.2",
  maxVersion: flaggedVersion("max") ?? "TLSv1.3",
});
