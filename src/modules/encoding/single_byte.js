// @ts-check
// The indexes of the Encoding Standard's single-byte encodings: ICU's tables, corrected where the standard differs.
"use strict";

const text = native("text");

const REPLACEMENT = 0xfffd;

/** @type {Record<string, string>} The ICU table to start from, where it does not have the encoding's name. */
const baseTables = { "iso-8859-8-i": "iso-8859-8", "iso-8859-16": "iso-8859-1", "x-user-defined": "iso-8859-1" };

/** @type {Record<string, Record<number, string>>} Runs of characters, by the byte at which each starts. */
const corrections = {
  "koi8-u": { 0xae: "ў", 0xbe: "Ў" },
  "windows-874": { 0xdb: "\ufffd".repeat(4), 0xfc: "\ufffd".repeat(4) },
  "windows-1253": { 0xaa: "\ufffd" },
  "windows-1255": { 0xca: "\u05ba" },
  "iso-8859-16": {
    0xa1: "ĄąŁ€„Š§š©Ș«Ź\xadźŻ°±ČłŽ”¶·žčș»ŒœŸżÀÁÂĂÄĆ",
    0xd0: "ĐŃÒÓÔŐÖŚŰÙÚÛÜĘȚßàáâăäć",
    0xf0: "đńòóôőöśűùúûüęț",
  },
};

/** @type {Map<string, Uint16Array>} */
const tables = new Map();

/** @type {(encoding: string) => Uint16Array} */
function createTable(encoding) {
  const table = Uint16Array.from({ length: 256 }, (_, byte) => byte);
  const upperBytes = Uint8Array.from(table.subarray(0x80));
  const upperHalf = text.convert(text.openConverter(baseTables[encoding] ?? encoding, false), upperBytes, true);
  for (const [start, run] of Object.entries({ 0x80: upperHalf, ...corrections[encoding] })) {
    for (let index = 0; index < run.length; index++) table[Number(start) + index] = run.charCodeAt(index);
  }
  if (encoding === "x-user-defined") for (const byte of upperBytes) table[byte] = 0xf700 + byte;
  return table;
}

/**
 * Returns undefined if `isFatal` and `input` has a byte that the encoding does not assign.
 * @type {(encoding: string, input: ArrayBufferView | ArrayBufferLike, isFatal: boolean) => string | undefined}
 */
exports.decodeSingleByte = (encoding, input, isFatal) => {
  if (!tables.has(encoding)) tables.set(encoding, createTable(encoding));
  const result = text.mapBytes(tables.get(encoding), input);
  return isFatal && result.includes(String.fromCharCode(REPLACEMENT)) ? undefined : result;
};
