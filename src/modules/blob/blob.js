// Blob and File
"use strict";

const { Buffer, kMaxLength } = require("buffer");
const { classOf } = native("engine");
const errors = require("host/errors");
const { setTag, kInspect } = require("host/tools");
const { concatenateRopes, listSegments } = require("modules/blob/rope");

let bytesOf;
let ropeOf;

function toBytes(part, convertsLineEndings) {
  if (ArrayBuffer.isView(part)) return native("bytes").view(part);
  if (classOf(part).endsWith("ArrayBuffer")) return Buffer.from(part);
  return Buffer.from(convertsLineEndings ? `${part}`.replace(/\r\n?/g, "\n") : `${part}`);
}

/** Shares the contents of each Blob in `parts`, and copies each run of other parts into one buffer. */
function createRope(parts, convertsLineEndings) {
  const ropes = [];
  const run = [];
  for (const part of parts) {
    if (part instanceof Blob) ropes.push(Buffer.concat(run.splice(0)), ropeOf(part));
    else run.push(toBytes(part, convertsLineEndings));
  }
  ropes.push(Buffer.concat(run));
  const rope = concatenateRopes(ropes);
  if (rope.length > kMaxLength)
    throw errors.coded(RangeError, "ERR_BUFFER_TOO_LARGE", `Cannot create a Buffer larger than ${kMaxLength} bytes`);
  return rope;
}

function toAbsoluteIndex(index, size) {
  const integer = Math.trunc(index) || 0;
  return integer < 0 ? Math.max(size + integer, 0) : Math.min(integer, size);
}

class Blob {
  #rope;
  #type;

  static {
    bytesOf = (blob) =>
      "children" in blob.#rope ? (blob.#rope = Buffer.concat(listSegments(blob.#rope))) : blob.#rope;
    ropeOf = (blob) => blob.#rope;
  }

  constructor(parts = [], options = undefined) {
    if (typeof parts !== "object" || typeof parts?.[Symbol.iterator] !== "function")
      throw errors.ERR_INVALID_ARG_TYPE("sources", "a sequence", parts);
    const { endings = "transparent" } = options ?? {};
    if (`${endings}` !== "transparent" && `${endings}` !== "native")
      throw errors.ERR_INVALID_ARG_VALUE("options.endings", endings);
    this.#rope = createRope(parts, `${endings}` === "native");
    const type = `${options?.type ?? ""}`;
    this.#type = /^[ -~]*$/.test(type) ? type.toLowerCase() : "";
  }

  get size() {
    return this.#rope.length;
  }

  get type() {
    return this.#type;
  }

  slice(start = 0, end = Infinity, type = "") {
    const { length } = this.#rope;
    const slice = new Blob([], { type });
    slice.#rope = concatenateRopes(
      listSegments(this.#rope, toAbsoluteIndex(start, length), toAbsoluteIndex(end, length)),
    );
    return slice;
  }

  async bytes() {
    return new Uint8Array(bytesOf(this));
  }

  async arrayBuffer() {
    return new Uint8Array(bytesOf(this)).buffer;
  }

  async text() {
    return bytesOf(this)
      .toString()
      .replace(/^\ufeff/, "");
  }

  stream() {
    const start = (controller) => {
      if (this.size) controller.enqueue(new Uint8Array(bytesOf(this)));
      controller.close();
    };
    return new (require("modules/web_streams/web_streams").ReadableStream)({ type: "bytes", start });
  }

  [kInspect](depth, options, inspect) {
    const { size, type, name, lastModified } = this;
    const shown = this instanceof File ? { size, type, name, lastModified } : { size, type };
    return `${this.constructor.name} ${inspect(shown, options)}`;
  }
}

class File extends Blob {
  #name;
  #lastModified;

  constructor(parts, name, options = undefined) {
    if (arguments.length < 2) throw errors.ERR_MISSING_ARGS("fileBits", "fileName");
    super(parts, options);
    this.#name = `${name}`.toWellFormed();
    this.#lastModified = options?.lastModified === undefined ? Date.now() : +options.lastModified || 0;
  }

  get name() {
    return this.#name;
  }

  get lastModified() {
    return this.#lastModified;
  }
}
setTag(Blob);
setTag(File);

Object.assign(exports, { Blob, File, bytesOf, objectUrls: new Map() });
