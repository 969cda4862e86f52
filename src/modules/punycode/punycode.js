// Punycode, as in RFC 3492.
"use strict";

const [BASE, T_MIN, T_MAX, SKEW, DAMP, FIRST_BIAS, FIRST_CODE, LIMIT] = [36, 1, 26, 38, 700, 72, 128, 2 ** 31 - 1];
const DIGITS = "abcdefghijklmnopqrstuvwxyz0123456789";

const toCodePoints = (text) => Array.from(text, (character) => character.codePointAt(0));
const fromCodePoints = (codes) => codes.map((code) => String.fromCodePoint(code)).join("");
const threshold = (k, bias) => Math.min(Math.max(k - bias, T_MIN), T_MAX);

function checked(number) {
  if (number > LIMIT) throw new RangeError("Overflow: input needs wider integers to process");
  return number;
}

function adapt(delta, count, isFirst) {
  delta = Math.floor(delta / (isFirst ? DAMP : 2));
  delta += Math.floor(delta / count);
  let k = 0;
  for (; delta > ((BASE - T_MIN) * T_MAX) / 2; k += BASE) delta = Math.floor(delta / (BASE - T_MIN));
  return k + Math.floor(((BASE - T_MIN + 1) * delta) / (delta + SKEW));
}

function decode(text) {
  const end = Math.max(text.lastIndexOf("-"), 0);
  const codes = toCodePoints(text.slice(0, end));
  if (codes.some((code) => code >= FIRST_CODE)) throw new RangeError("Illegal input >= 0x80 (not a basic code point)");
  for (let at = end && end + 1, code = FIRST_CODE, bias = FIRST_BIAS, index = 0; at < text.length; index++) {
    const start = index;
    for (let k = BASE, weight = 1; ; k += BASE) {
      const digit = DIGITS.indexOf(text[at++]?.toLowerCase() ?? "-");
      if (digit < 0) throw new RangeError("Invalid input");
      index = checked(index + digit * weight);
      if (digit < threshold(k, bias)) break;
      weight = checked(weight * (BASE - threshold(k, bias)));
    }
    bias = adapt(index - start, codes.length + 1, start === 0);
    code = checked(code + Math.floor(index / (codes.length + 1)));
    index %= codes.length + 1;
    codes.splice(index, 0, code);
  }
  return fromCodePoints(codes);
}

function encodeNumber(number, bias) {
  let digits = "";
  for (let k = BASE, least; number >= (least = threshold(k, bias)); k += BASE) {
    digits += DIGITS[least + ((number - least) % (BASE - least))];
    number = Math.floor((number - least) / (BASE - least));
  }
  return digits + DIGITS[number];
}

function encode(text) {
  const codes = toCodePoints(text);
  const basic = fromCodePoints(codes.filter((code) => code < FIRST_CODE));
  let [output, handled, next, delta, bias] = [basic && `${basic}-`, basic.length, FIRST_CODE, 0, FIRST_BIAS];
  for (const current of new Set(codes.filter((code) => code >= FIRST_CODE).sort((a, b) => a - b))) {
    delta = checked(delta + (current - next) * (handled + 1));
    for (const code of codes) {
      if (code < current) delta = checked(delta + 1);
      if (code !== current) continue;
      output += encodeNumber(delta, bias);
      bias = adapt(delta, handled + 1, handled++ === basic.length);
      delta = 0;
    }
    delta++;
    next = current + 1;
  }
  return output;
}

/** Changes each label of a domain, or of the domain in an email address. */
function mapLabels(text, change) {
  const at = text.indexOf("@") + 1;
  return (
    text.slice(0, at) +
    text
      .slice(at)
      .split(/[.\u3002\uff0e\uff61]/)
      .map(change)
      .join(".")
  );
}

Object.assign(exports, {
  version: "2.1.0",
  ucs2: { decode: toCodePoints, encode: fromCodePoints },
  decode,
  encode,
  toASCII: (text) => mapLabels(text, (label) => (/[^\0-\x7f]/.test(label) ? `xn--${encode(label)}` : label)),
  toUnicode: (text) =>
    mapLabels(text, (label) => (label.startsWith("xn--") ? decode(label.slice(4).toLowerCase()) : label)),
});
