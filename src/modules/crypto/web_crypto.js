// The global `crypto`. Its parts load when they are first used.
"use strict";

const { defineLazy, setTag } = require("host/tools");

function requireCrypto(value) {
  if (value !== exports.crypto) throw require("host/errors").ERR_INVALID_THIS("Crypto");
}

class Crypto {
  constructor() {
    throw require("host/errors").ERR_ILLEGAL_CONSTRUCTOR();
  }

  get subtle() {
    requireCrypto(this);
    return require("modules/crypto/subtle").subtle;
  }

  getRandomValues(array) {
    requireCrypto(this);
    return require("modules/crypto/random").api.getRandomValues(array);
  }

  randomUUID() {
    requireCrypto(this);
    return require("modules/crypto/random").api.randomUUID();
  }
}
setTag(Crypto);

Object.assign(exports, { Crypto, crypto: Object.create(Crypto.prototype) });
defineLazy(exports, {
  CryptoKey: () => require("modules/crypto/web_keys").CryptoKey,
  SubtleCrypto: () => require("modules/crypto/subtle").SubtleCrypto,
});
