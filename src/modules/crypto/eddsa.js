// @ts-check
// What OpenSSL 3.0 lacks of EdDSA (RFC 8032): signatures with a context, and rejection of points of small order.
// Secret numbers stay in buffers and go through edwards.c. BigInt arithmetic is used on public values only.
"use strict";

const { Buffer } = require("buffer");
const { digestOf, requireDigest, toBigInt, fromBigInt } = /** @type {any} */ (require("modules/crypto/common"));
const edwards = native("edwards");
const keys = native("keys");

// edwards.c has the same constant.
const NUMBER_SIZE = 128;

/**
 * @typedef {object} Curve
 * @property {number} size the byte length of an encoded point or scalar
 * @property {bigint} prime
 * @property {bigint} order
 * @property {bigint} a
 * @property {bigint} d
 * @property {bigint} baseY the base point is the one with this y and an even x
 * @property {bigint[]} torsionYs y of the points of small order, up to sign
 * @property {string} digest
 * @property {string} domain
 * @property {(scalar: Uint8Array) => void} clampScalar
 */

/** @type {Record<string, Curve>} */
const curves = {
  ed25519: {
    size: 32,
    prime: 2n ** 255n - 19n,
    order: 2n ** 252n + 27742317777372353535851937790883648493n,
    a: -1n,
    d: 37095705934669439343138083508754565189542113879843219016388785533085940283555n,
    baseY: 46316835694926478169428394003475163141307993866256225615783033603165251855960n,
    torsionYs: [0n, 1n, 0x7a03ac9277fdc74ec6cc392cfa53202a0f67100d760b3cba4fd84d3d706a17c7n],
    digest: "sha512",
    domain: "SigEd25519 no Ed25519 collisions",
    clampScalar(scalar) {
      scalar[0] &= 0xf8;
      scalar[31] = (scalar[31] & 0x7f) | 0x40;
    },
  },
  ed448: {
    size: 57,
    prime: 2n ** 448n - 2n ** 224n - 1n,
    order: 2n ** 446n - 13818066809895115352007386748515426880336692474882178609894547503885n,
    a: 1n,
    d: -39081n,
    baseY:
      0x693f46716eb6bc248876203756c9c7624bea73736ca3984087789c1e05a0c2d73ad3ff1ce67c39c4fdbd132c4ed7c8ad9808795bf230fa14n,
    torsionYs: [0n, 1n],
    digest: "shake256",
    domain: "SigEd448",
    clampScalar(scalar) {
      scalar[0] &= 0xfc;
      scalar[55] |= 0x80;
      scalar[56] = 0;
    },
  },
};

/** @type {(bytes: Uint8Array) => bigint} */
const readLittleEndian = (bytes) => toBigInt(Buffer.from(bytes).reverse());
/** @type {(value: bigint | Uint8Array) => Uint8Array} */
const toOperand = (value) =>
  typeof value === "bigint" ? fromBigInt(value, NUMBER_SIZE).reverse() : Buffer.concat([value], NUMBER_SIZE);
/** @type {(value: bigint, curve: Curve) => bigint} */
const reduceElement = (value, { prime }) => ((value % prime) + prime) % prime;
/** @type {(curve: Curve, encoded: Uint8Array) => bigint} */
const readY = (curve, encoded) => BigInt.asUintN(8 * curve.size - 1, readLittleEndian(encoded));

/** @type {(base: bigint, exponent: bigint, curve: Curve) => bigint} */
function raiseElement(base, exponent, curve) {
  let result = 1n;
  for (const bit of exponent.toString(2)) result = reduceElement(result * result * (bit === "1" ? base : 1n), curve);
  return result;
}

/**
 * Returns x of the point with `y` and the given parity of x, or undefined if the curve has no such point.
 * @type {(curve: Curve, y: bigint, isOdd: boolean) => bigint | undefined}
 */
function recoverX(curve, y, isOdd) {
  const { prime, a, d } = curve;
  const square = reduceElement((y * y - 1n) * raiseElement(d * y * y - a, prime - 2n, curve), curve);
  let x = raiseElement(square, prime % 4n === 3n ? (prime + 1n) / 4n : (prime + 3n) / 8n, curve);
  if ((x * x) % prime !== square) x = (x * raiseElement(2n, (prime - 1n) / 4n, curve)) % prime;
  if (y >= prime || (x * x) % prime !== square) return undefined;
  return (x % 2n === 1n) === isOdd ? x : reduceElement(-x, curve);
}

/**
 * Returns the encoding of `scalar` times the base point, plus the multiple that `term` gives as a scalar, x and y.
 * @type {(curve: Curve, scalar: Uint8Array, ...term: (bigint | Uint8Array)[]) => Uint8Array}
 */
function multiplyBase(curve, scalar, ...term) {
  const coefficients = [-curve.a, curve.d, -curve.d].map((value) => reduceElement(value, curve));
  const baseX = /** @type {bigint} */ (recoverX(curve, curve.baseY, false));
  const sum = edwards.sumMultiples(
    ...[curve.prime, ...coefficients, scalar, baseX, curve.baseY, ...term].map(toOperand),
  );
  const encoded = sum.subarray(NUMBER_SIZE, NUMBER_SIZE + curve.size);
  encoded[curve.size - 1] |= sum[0] << 7;
  return encoded;
}

/** @type {(curve: Curve, ...operands: (bigint | Uint8Array)[]) => Uint8Array} */
const multiplyAdd = (curve, ...operands) =>
  edwards.multiplyAdd(...[curve.order, ...operands].map(toOperand)).subarray(0, curve.size);

/** @type {(curve: Curve, parts: Uint8Array[]) => Uint8Array} */
const hashParts = (curve, parts) => digestOf(requireDigest(curve.digest), Buffer.concat(parts), 2 * curve.size);

/** @type {(curve: Curve, context: Uint8Array, ...parts: Uint8Array[]) => Uint8Array} */
function hashToScalar(curve, context, ...parts) {
  const hash = hashParts(curve, [Buffer.from(curve.domain), Buffer.of(0, context.length), context, ...parts]);
  return multiplyAdd(curve, hash, 1n, 0n);
}

/** @type {(type: string, handle: object, context: Uint8Array, message: Uint8Array) => Uint8Array} */
function signWithContext(type, handle, context, message) {
  const curve = curves[type];
  const expandedKey = hashParts(curve, [keys.decompose(handle).priv]);
  const secretScalar = expandedKey.subarray(0, curve.size);
  curve.clampScalar(secretScalar);
  // The public key is derived, since signing one message under two public keys would reveal the secret scalar.
  const publicKey = multiplyBase(curve, secretScalar);
  const nonce = hashToScalar(curve, context, expandedKey.subarray(curve.size), message);
  const commitment = multiplyBase(curve, nonce);
  const challenge = hashToScalar(curve, context, commitment, publicKey, message);
  return Buffer.concat([commitment, multiplyAdd(curve, challenge, secretScalar, nonce)]);
}

/** @type {(type: string, handle: object, context: Uint8Array, message: Uint8Array, signature: Uint8Array) => boolean} */
function verifyWithContext(type, handle, context, message, signature) {
  const curve = curves[type];
  const publicKey = keys.decompose(handle).pub;
  const [commitment, response] = [signature.subarray(0, curve.size), signature.subarray(curve.size)];
  if (response.length !== curve.size || readLittleEndian(response) >= curve.order) return false;
  const y = readY(curve, publicKey);
  const negatedX = recoverX(curve, y, publicKey[curve.size - 1] < 0x80);
  if (negatedX === undefined) return false;
  const challenge = hashToScalar(curve, context, commitment, publicKey, message);
  return Buffer.compare(multiplyBase(curve, response, challenge, negatedX, y), commitment) === 0;
}

/**
 * Whether the public key or the signature's commitment has small order. Such a key accepts forged signatures.
 * @type {(type: string, handle: object, signature: Uint8Array) => boolean}
 */
function hasSmallOrderPoint(type, handle, signature) {
  const curve = curves[type];
  return [keys.decompose(handle).pub, signature.subarray(0, curve.size)].some((encoded) => {
    const y = readY(curve, encoded) % curve.prime;
    return curve.torsionYs.includes(y) || curve.torsionYs.includes(curve.prime - y);
  });
}

Object.assign(exports, { signWithContext, verifyWithContext, hasSmallOrderPoint });
