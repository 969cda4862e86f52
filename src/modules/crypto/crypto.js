// node:crypto. Many packages import it and never call it, so each part, and OpenSSL, loads when first used.
"use strict";

const { defineLazy } = require("host/tools");

const parts = {
  hash: "Hash Hmac hash createHash createHmac getHashes pbkdf2 pbkdf2Sync scrypt scryptSync hkdf hkdfSync",
  random: "randomBytes randomFill randomFillSync randomInt randomUUID getRandomValues timingSafeEqual",
  cipher: "Cipheriv Decipheriv createCipheriv createDecipheriv getCiphers getCipherInfo",
  keys: "KeyObject createPublicKey createPrivateKey createSecretKey getCurves",
  generate: "generateKey generateKeySync generateKeyPair generateKeyPairSync",
  exchange:
    "diffieHellman DiffieHellman DiffieHellmanGroup ECDH createDiffieHellman createDiffieHellmanGroup getDiffieHellman " +
    "createECDH encapsulate decapsulate",
  primes: "checkPrime checkPrimeSync generatePrime generatePrimeSync",
  sign: "Sign Verify createSign createVerify sign verify publicEncrypt privateDecrypt privateEncrypt publicDecrypt",
  certificate: "X509Certificate Certificate",
};
// What bide lacks, and how its error's code goes on after ERR_CRYPTO_.
const missing = { argon2: "ARGON2", argon2Sync: "ARGON2", setEngine: "CUSTOM_ENGINE" };

for (const [part, names] of Object.entries(parts)) {
  for (const name of names.split(" "))
    defineLazy(exports, { [name]: () => require(`modules/crypto/${part}`).api[name] });
}
for (const [name, feature] of Object.entries(missing)) {
  exports[name] = () => {
    throw require("host/errors").coded(
      Error,
      `ERR_CRYPTO_${feature}_NOT_SUPPORTED`,
      `node:crypto's ${name} is not supported`,
    );
  };
}
defineLazy(exports, {
  webcrypto: () => require("modules/crypto/web_crypto").crypto,
  subtle: () => exports.webcrypto.subtle,
});
defineLazy(exports, { pseudoRandomBytes: () => exports.randomBytes }, false);

exports.getFips = () => 0;
exports.setFips = (isOn) => {
  if (isOn) throw require("host/errors").ERR_NOT_SUPPORTED("FIPS mode");
};
exports.secureHeapUsed = () => ({ total: 0, used: 0, utilization: NaN, min: 0 });
exports.constants = Object.freeze({
  get defaultCoreCipherList() {
    return require("modules/tls/defaults").builtInCiphers;
  },
  get defaultCipherList() {
    return require("modules/tls/defaults").ciphers;
  },
  DH_CHECK_P_NOT_PRIME: 1,
  DH_CHECK_P_NOT_SAFE_PRIME: 2,
  DH_UNABLE_TO_CHECK_GENERATOR: 4,
  DH_NOT_SUITABLE_GENERATOR: 8,
  RSA_PKCS1_PADDING: 1,
  RSA_NO_PADDING: 3,
  RSA_PKCS1_OAEP_PADDING: 4,
  RSA_X931_PADDING: 5,
  RSA_PKCS1_PSS_PADDING: 6,
  RSA_PSS_SALTLEN_DIGEST: -1,
  RSA_PSS_SALTLEN_MAX_SIGN: -2,
  RSA_PSS_SALTLEN_AUTO: -2,
  POINT_CONVERSION_COMPRESSED: 2,
  POINT_CONVERSION_UNCOMPRESSED: 4,
  POINT_CONVERSION_HYBRID: 6,
  SSL_OP_LEGACY_SERVER_CONNECT: 0x4,
  SSL_OP_NO_TICKET: 0x4000,
  SSL_OP_NO_COMPRESSION: 0x20000,
  SSL_OP_ALLOW_UNSAFE_LEGACY_RENEGOTIATION: 0x40000,
  SSL_OP_CIPHER_SERVER_PREFERENCE: 0x400000,
  SSL_OP_NO_SSLv2: 0,
  SSL_OP_NO_SSLv3: 0x2000000,
  SSL_OP_NO_TLSv1: 0x4000000,
  SSL_OP_NO_TLSv1_2: 0x8000000,
  SSL_OP_NO_TLSv1_1: 0x10000000,
  SSL_OP_NO_TLSv1_3: 0x20000000,
  SSL_OP_NO_RENEGOTIATION: 0x40000000,
  TLS1_VERSION: 0x301,
  TLS1_1_VERSION: 0x302,
  TLS1_2_VERSION: 0x303,
  TLS1_3_VERSION: 0x304,
});
