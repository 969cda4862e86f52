// Version 15 of V8's wire format for structured clones, so that bide and Node can read each other's data.
"use strict";

const toCodes = (table) => Object.fromEntries(Object.entries(table).map(([name, tag]) => [name, tag.charCodeAt(0)]));

const tags = toCodes({
  VERSION: "\xff",
  PADDING: "\0",
  UNDEFINED: "_",
  NULL: "0",
  TRUE: "T",
  FALSE: "F",
  INT32: "I",
  UINT32: "U",
  DOUBLE: "N",
  BIGINT: "Z",
  UTF8: "S",
  LATIN1: '"',
  UTF16: "c",
  REFERENCE: "^",
  OBJECT: "o",
  OBJECT_END: "{",
  DENSE: "A",
  DENSE_END: "$",
  HOLE: "-",
  SPARSE: "a",
  SPARSE_END: "@",
  DATE: "D",
  BOXED_TRUE: "y",
  BOXED_FALSE: "x",
  BOXED_NUMBER: "n",
  BOXED_BIGINT: "z",
  BOXED_STRING: "s",
  REGEXP: "R",
  MAP: ";",
  MAP_END: ":",
  SET: "'",
  SET_END: ",",
  BUFFER: "B",
  RESIZABLE_BUFFER: "~",
  TRANSFERRED_BUFFER: "t",
  VIEW: "V",
  HOST_OBJECT: "\\",
  ERROR: "r",
  ERROR_END: ".",
});

const viewTags = toCodes({
  Int8Array: "b",
  Uint8Array: "B",
  Uint8ClampedArray: "C",
  Int16Array: "w",
  Uint16Array: "W",
  Int32Array: "d",
  Uint32Array: "D",
  Float32Array: "f",
  Float64Array: "F",
  DataView: "?",
  BigInt64Array: "q",
  BigUint64Array: "Q",
  Float16Array: "h",
});

Object.assign(exports, {
  VERSION: 15,
  tags,
  viewTags,
  /** Node's default classes write a view as a host object, which starts with its place in this list. */
  hostViews: Object.keys(viewTags).toSpliced(10, 0, "Buffer"),
  errorTags: toCodes({
    EvalError: "E",
    RangeError: "R",
    ReferenceError: "F",
    SyntaxError: "S",
    TypeError: "T",
    URIError: "U",
  }),
  errorFields: toCodes({ message: "m", stack: "s", cause: "c" }),
  /** By bit, from the lowest. */
  regExpFlags: [..."gimyusldv"],
});
