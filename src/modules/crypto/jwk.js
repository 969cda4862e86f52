// Asymmetric keys as JSON Web Keys.
"use strict";

const { Buffer } = require("buffer");
const errors = require("host/errors");
const { cryptoError, toBigInt, fromBigInt } = require("modules/crypto/common");
const keys = native("keys");

const curves = new Map([
  ["P-256", "prime256v1"],
  ["secp256k1", "secp256k1"],
  ["P-384", "secp384r1"],
  ["P-521", "secp521r1"],
]);
const octetCurves = ["Ed25519", "Ed448", "X25519", "X448"];
const rsaPublic = { n: "n", e: "e" };
const rsaPrivate = {
  ...rsaPublic,
  d: "d",
  p: "rsa-factor1",
  q: "rsa-factor2",
  dp: "rsa-exponent1",
  dq: "rsa-exponent2",
  qi: "rsa-coefficient1",
};

const text = (bytes) => bytes.toString("base64url");

/** An elliptic curve key's public point. */
const pointOf = (handle, format = "uncompressed") =>
  keys.decompose(keys.adjust(handle, { "point-format": format })).pub;

function toJwk(handle, isPrivate) {
  const [type] = keys.describe(handle);
  const parts = keys.decompose(handle);
  if (type === "RSA") {
    const members = Object.entries(isPrivate ? rsaPrivate : rsaPublic).map(([name, part]) => [
      name,
      text(fromBigInt(parts[part])),
    ]);
    return { kty: "RSA", ...Object.fromEntries(members) };
  }
  if (type === "EC") {
    const crv = [...curves].find(([, name]) => name === parts.group)?.[0];
    if (!crv) throw cryptoError(Error, "JWK_UNSUPPORTED_CURVE", `Unsupported JWK EC curve: ${parts.group}.`);
    const point = pointOf(handle);
    const size = point.length >> 1;
    return {
      kty: "EC",
      x: text(point.subarray(1, size + 1)),
      y: text(point.subarray(size + 1)),
      crv,
      ...(isPrivate && { d: text(fromBigInt(parts.priv, size)) }),
    };
  }
  const crv = octetCurves.find((name) => name.toUpperCase() === type);
  if (!crv) throw cryptoError(Error, "JWK_UNSUPPORTED_KEY_TYPE", "Unsupported JWK Key Type.");
  return { crv, ...(isPrivate && { d: text(parts.priv) }), x: text(parts.pub), kty: "OKP" };
}

function fromJwk(jwk, isPrivate) {
  errors.validateObject(jwk, "key.key");
  errors.validateOneOf(jwk.kty, "key.kty", ["RSA", "EC", "OKP"]);
  function member(name) {
    errors.validateString(jwk[name], `key.${name}`);
    return Buffer.from(jwk[name], "base64url");
  }
  let type = jwk.kty;
  let parts;
  if (type === "RSA") {
    parts = Object.fromEntries(
      Object.entries(isPrivate ? rsaPrivate : rsaPublic).map(([name, part]) => [part, toBigInt(member(name))]),
    );
  } else if (type === "EC") {
    errors.validateOneOf(jwk.crv, "key.crv", [...curves.keys()]);
    const size = Math.ceil(/\d{3}/.exec(jwk.crv)[0] / 8);
    const point = Buffer.concat([Buffer.of(4), ...["x", "y"].map((name) => fromBigInt(toBigInt(member(name)), size))]);
    parts = { group: curves.get(jwk.crv), pub: point, priv: isPrivate ? toBigInt(member("d")) : undefined };
  } else {
    errors.validateOneOf(jwk.crv, "key.crv", octetCurves);
    type = jwk.crv;
    parts = isPrivate ? { priv: member("d") } : { pub: member("x") };
  }
  try {
    return keys.compose(type, isPrivate, parts);
  } catch {
    throw cryptoError(TypeError, "INVALID_JWK", `Invalid JWK ${jwk.kty} key`);
  }
}

Object.assign(exports, { curves, pointOf, toJwk, fromJwk });
