// TextEncoder, TextDecoder, atob and btoa
"use strict";

const bytes = native("bytes");
const { classOf } = native("engine");
const { UTF8, LATIN1, BASE64 } = require("host/encodings");
const { setTag } = require("host/tools");

const errors = () => require("host/errors");

class TextEncoder {
  get encoding() {
    return "utf-8";
  }

  encode(text = "") {
    return bytes.arrayFromText(UTF8, `${text}`);
  }

  encodeInto(text, target) {
    errors().validateString(text, "src");
    if (classOf(target) !== "Uint8Array") throw errors().ERR_INVALID_ARG_TYPE("dest", "Uint8Array", target);
    const [written, read] = bytes.encodeInto(UTF8, text, target);
    return { read, written };
  }
}

const isMultiByte = (encoding) => /^(utf|gb|big5|euc|iso-2022|shift)/.test(encoding);
// The Encoding Standard decodes these two as supersets of the ICU converters that have their names.
const converterNames = { gbk: "gb18030", "euc-kr": "windows-949" };

// ICU 72 has GB18030-2005, which maps these to private use characters. The standard follows GB18030-2022.
const gb18030Before =
  "\ue5e5\ue78d\ue78e\ue78f\ue790\ue791\ue792\ue793\ue794\ue795\ue796\ue81e\ue826\ue82b\ue82c\ue832\ue843\ue854\ue864";
const gb18030After =
  "\u3000\ufe10\ufe12\ufe11\ufe13\ufe14\ufe15\ufe16\ufe17\ufe18\ufe19\u9fb4\u9fb5\u9fb6\u9fb7\u9fb8\u9fb9\u9fba\u9fbb";
const updateGb18030Character = (character) => gb18030After[gb18030Before.indexOf(character)] ?? character;

class TextDecoder {
  #encoding;
  #fatal;
  #ignoreBOM;
  #converter;
  #isAtStart = true;

  constructor(label = "utf-8", options = undefined) {
    if (options !== undefined && options !== null && Object(options) !== options)
      errors().validateObject(options, "options");
    const name = `${label}`;
    this.#encoding = /^utf-?8$/i.test(name) ? "utf-8" : require("modules/encoding/labels").findEncodingName(name);
    if (!this.#encoding)
      throw errors().coded(RangeError, "ERR_ENCODING_NOT_SUPPORTED", `The "${label}" encoding is not supported`);
    this.#fatal = Boolean(options?.fatal);
    this.#ignoreBOM = Boolean(options?.ignoreBOM);
  }

  get encoding() {
    return this.#encoding;
  }

  get fatal() {
    return this.#fatal;
  }

  get ignoreBOM() {
    return this.#ignoreBOM;
  }

  /** Undefined for malformed input where that is an error. */
  #convert(input, isLast) {
    if (this.#encoding !== "utf-8" && !isMultiByte(this.#encoding))
      return require("modules/encoding/single_byte").decodeSingleByte(this.#encoding, input, this.#fatal);
    if (this.#encoding !== "utf-8" || (this.#fatal && (!isLast || this.#converter))) {
      this.#converter ??= native("text").openConverter(converterNames[this.#encoding] ?? this.#encoding, this.#fatal);
      const text = native("text").convert(this.#converter, input, isLast);
      return this.#encoding.startsWith("gb") ? text?.replace(/[\ue5e5-\ue864]/g, updateGb18030Character) : text;
    }
    if (isLast && !this.#converter) return this.#fatal && !bytes.isUtf8(input) ? undefined : bytes.decode(UTF8, input);
    this.#converter ??= new (require("string_decoder").StringDecoder)();
    return this.#converter[isLast ? "end" : "write"](ArrayBuffer.isView(input) ? input : new Uint8Array(input));
  }

  decode(input = new Uint8Array(0), options = undefined) {
    if (!ArrayBuffer.isView(input) && !classOf(input).endsWith("ArrayBuffer")) {
      throw errors().ERR_INVALID_ARG_TYPE("input", ["SharedArrayBuffer", "ArrayBuffer", "ArrayBufferView"], input);
    }
    const isLast = !options?.stream;
    const text = this.#convert(input, isLast);
    const skipsMark =
      this.#isAtStart && !this.#ignoreBOM && text?.charCodeAt(0) === 0xfeff && this.#encoding.startsWith("utf");
    this.#isAtStart = isLast || (this.#isAtStart && !text);
    if (text === undefined)
      throw errors().coded(
        TypeError,
        "ERR_ENCODING_INVALID_ENCODED_DATA",
        `The encoded data was not valid for encoding ${this.#encoding}`,
      );
    return skipsMark ? text.slice(1) : text;
  }
}
setTag(TextEncoder);
setTag(TextDecoder);

const invalidCharacter = (message) =>
  new (require("modules/dom_exception/dom_exception").DOMException)(message, "InvalidCharacterError");

function btoa(data) {
  if (arguments.length === 0) throw errors().ERR_MISSING_ARGS("input");
  if (/[^\0-\xff]/.test(`${data}`)) throw invalidCharacter("Invalid character");
  return bytes.decode(BASE64, bytes.fromText(LATIN1, `${data}`));
}

function atob(data) {
  if (arguments.length === 0) throw errors().ERR_MISSING_ARGS("input");
  const given = `${data}`;
  // Text that is exactly the encoding of its bytes needs no closer look.
  const decoded = bytes.fromText(BASE64, given);
  if (bytes.decode(BASE64, decoded) === given) return bytes.decode(LATIN1, decoded);
  let text = given.replace(/[\t\n\f\r ]/g, "");
  if (text.length % 4 === 0 && text.endsWith("=")) text = text.slice(0, text.endsWith("==") ? -2 : -1);
  if (/[^A-Za-z0-9+/]/.test(text)) throw invalidCharacter("Invalid character");
  if (text.length % 4 === 1) throw invalidCharacter("The string to be decoded is not correctly encoded.");
  return bytes.decode(LATIN1, bytes.fromText(BASE64, text));
}

Object.assign(exports, { TextEncoder, TextDecoder, atob, btoa });
