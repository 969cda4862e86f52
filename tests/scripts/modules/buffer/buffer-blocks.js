// Long inputs are converted in blocks. Each length, and a flaw in any block, must give what short steps give.
const data = Buffer.from(Array.from({ length: 600 }, (_, i) => (i * 167) ^ (i >> 3)));
const inSteps = (bytes, encoding) =>
  Array.from({ length: Math.ceil(bytes.length / 3) }, (_, i) => bytes.toString(encoding, 3 * i, 3 * i + 3)).join("");

for (const encoding of ["hex", "base64", "base64url"]) {
  const isSound = (length) => {
    const part = data.subarray(0, length);
    const text = part.toString(encoding);
    return text === inSteps(part, encoding) && Buffer.from(text, encoding).equals(part);
  };
  const text = data.toString(encoding);
  const flawed = (at, flaw) => Buffer.from(text.slice(0, at) + flaw + text.slice(at), encoding).length;
  const short = Buffer.alloc(200);
  console.log(encoding, text.slice(0, 24), [0, 1, 2, 63, 64, 191, 192, 193, 385, 600].every(isSound));
  console.log(flawed(4, "\n"), flawed(300, "!"), flawed(300, "="), flawed(700, "\u0100"));
  console.log(short.write(text, 0, 199, encoding), short[198] === data[198], short[199]);
}

for (const text of ["é".repeat(70), "a\ud800".repeat(40), "😀\udc00x你".repeat(30), "\ud800\ud800\udc00"]) {
  const bytes = Buffer.from(text);
  console.log(Buffer.byteLength(text), bytes.length, bytes.toString() === text.toWellFormed());
}

const swapped = (method) => Buffer.from(data).subarray(1, 593)[method]().toString("hex", 584);
console.log(swapped("swap16"), swapped("swap32"), swapped("swap64"));
console.log(Buffer.concat([data.subarray(0, 2), data], 3), Buffer.concat([data.subarray(1, 2)], 2));
console.log(data.indexOf(167 + 256), data.lastIndexOf(0, -601), Buffer.from("aé\0b").indexOf("é\0"));

const encodeInto = (text, size) => Object.values(new TextEncoder().encodeInto(text, new Uint8Array(size))).join("/");
console.log([0, 3, 9, 10, 11, 14, 15, 16].map((size) => encodeInto("abcdefghié😀z", size)).join(" "));

// Bytes are valid UTF-8 exactly if they survive decoding, wherever in the input they stand.
const { isUtf8 } = require("node:buffer");
const edges = [0x41, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc1, 0xc2, 0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xf5];
const padding = [...Buffer.from("é".repeat(20))];
let wrong = 0;
for (const first of edges) {
  for (const second of edges) {
    const rest = [0x80, 0x80].slice(0, (first >= 0xe0) + (first >= 0xf0));
    for (const bytes of [[first], [first, second, ...rest], [...padding, first, second, ...rest, ...padding]]) {
      const buffer = Buffer.from(bytes);
      if (isUtf8(buffer) !== Buffer.from(buffer.toString()).equals(buffer)) wrong++;
    }
  }
}
console.log(wrong, data.lastIndexOf(data.subarray(0, 9)), atob("YQ=="), atob(" YR"));
