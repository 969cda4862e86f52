// The body of a request or a response. One that is known whole becomes a stream only if a script asks for that.
"use strict";

const { Buffer } = require("buffer");
const { kWebStatus } = require("modules/stream/status");

const streams = () => require("modules/web_streams/web_streams");

/** Cancels the download of each Body that is collected before it has been read to the end. */
const abandonedBodies = new FinalizationRegistry((download) => download.cancel());

class Body {
  isUsed = false;
  bytes;
  #stream;
  #download;
  #signal;

  /**
   * `source` is a Buffer that nothing else changes, a ReadableStream or a Download. Once `signal` aborts, the body
   * cannot be read.
   */
  constructor(source, signal) {
    this.#signal = signal;
    if (source instanceof Buffer) this.bytes = source;
    else if (source[kWebStatus]) this.#stream = source;
    else abandonedBodies.register(this, (this.#download = source));
  }

  get stream() {
    if (this.#stream) return this.#stream;
    const download = this.isUsed ? undefined : this.#download;
    // This closure makes the stream retain the Body, so the download lasts as long as either is reachable.
    const pull = async (controller) => {
      if (this.#signal?.aborted) throw this.#signal.reason;
      const chunks = download ? await download.read() : this.bytes?.length ? [new Uint8Array(this.bytes)] : [];
      for (const chunk of chunks) controller.enqueue(chunk);
      if (download && chunks.length) return;
      controller.close();
      controller.byobRequest?.respond(0);
    };
    const start = (controller) => void (download && (download.controller = new WeakRef(controller)));
    const cancel = (reason) => download?.cancel(reason);
    this.#stream = new (streams().ReadableStream)({ type: "bytes", start, pull, cancel });
    if (this.isUsed) this.#stream.getReader().cancel();
    return this.#stream;
  }

  get isDisturbed() {
    return this.#stream ? this.#stream[kWebStatus]().disturbed : this.isUsed;
  }

  get isUnusable() {
    return this.isDisturbed || Boolean(this.#stream?.locked);
  }

  clone() {
    if (!this.#stream && this.bytes) return new Body(this.bytes, this.#signal);
    const [own, other] = this.stream.tee();
    this.#stream = own;
    return Object.assign(new Body(other), { bytes: this.bytes });
  }

  /** Uses this one up, and gives another with the same content. */
  take() {
    this.isUsed = true;
    if (!this.bytes) return new Body(this.#stream.pipeThrough(new (streams().TransformStream)()));
    this.#stream?.getReader().cancel();
    return new Body(this.bytes);
  }

  /** Returns the content at once if it is in memory, and otherwise undefined. */
  readSync() {
    this.isUsed = true;
    if (!this.#stream && this.#signal?.aborted) throw this.#signal.reason;
    return this.#stream ? undefined : this.bytes;
  }

  async read() {
    const bytes = this.readSync();
    if (bytes) return bytes;
    if (!this.#stream) {
      const content = await this.#download.readAll();
      // Using `this` after the await retains the Body during it.
      this.#download = undefined;
      return content;
    }
    const reader = this.#stream.getReader();
    const chunks = [];
    for (let step; !(step = await reader.read()).done; chunks.push(step.value)) {
      if (!(step.value instanceof Uint8Array)) throw new TypeError("Received non-Uint8Array chunk");
    }
    return Buffer.concat(chunks);
  }
}

async function* asBytes(iterable) {
  for await (const chunk of iterable) {
    const bytes = ArrayBuffer.isView(chunk) ? native("bytes").view(chunk) : Buffer.from(chunk);
    if (bytes.length) yield new Uint8Array(bytes);
  }
}

/** Spec: extract a body. Gives the body and its media type, if it has one. */
function extractBody(value) {
  const whole = (bytes, type) => [new Body(bytes), type];
  if (typeof value === "string") return whole(Buffer.from(value), "text/plain;charset=UTF-8");
  if (ArrayBuffer.isView(value))
    return whole(Buffer.from(new Uint8Array(value.buffer, value.byteOffset, value.byteLength)));
  if (require("util/types").isArrayBuffer(value)) return whole(Buffer.from(value.slice()));
  if (value[kWebStatus] && value instanceof streams().ReadableStream) {
    const body = new Body(value);
    if (body.isUnusable) throw new TypeError("Response body object should not be disturbed or locked");
    return [body];
  }
  const tag = value[Symbol.toStringTag];
  if (tag === "URLSearchParams")
    return whole(Buffer.from(`${value}`), "application/x-www-form-urlencoded;charset=UTF-8");
  if (tag === "FormData") return whole(...require("modules/fetch/form_data").encodeMultipart(value));
  if (tag && value instanceof require("modules/blob/blob").Blob)
    return whole(Buffer.from(require("modules/blob/blob").bytesOf(value)), value.type);
  if (typeof value[Symbol.asyncIterator] === "function")
    return [new Body(streams().ReadableStream.from(asBytes(value)))];
  return whole(Buffer.from(`${value}`), "text/plain;charset=UTF-8");
}

/** Returns a MIMEType, or undefined if `text` is not one. */
function parseMimeType(text) {
  try {
    return new (require("util").MIMEType)(text);
  } catch {
    return undefined;
  }
}

/** Spec: extract a MIME type. The last valid value counts. */
function extractMimeType(headers) {
  let result;
  for (const value of headers.get("content-type")?.match(/(?:"(?:[^"\\]|\\.)*"?|[^",])+/g) ?? []) {
    const type = parseMimeType(value);
    if (!type || type.essence === "*/*") continue;
    const charset = result?.essence === type.essence ? result.params.get("charset") : null;
    if (charset !== null && !type.params.has("charset")) type.params.set("charset", charset);
    result = type;
  }
  return result;
}

/** Adds the members of the Body mixin. `stateOf` returns an instance's state, which has its `body`. */
function addBodyMembers(Class, stateOf) {
  const decode = (bytes) => bytes.toString("utf8", bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf ? 3 : 0);
  // What was joined from chunks has no other owner, and needs no second copy.
  const toOwnBuffer = (bytes, { body }) =>
    body && bytes !== body.bytes && bytes.length === bytes.buffer.byteLength
      ? bytes.buffer
      : new Uint8Array(bytes).buffer;
  const readers = {
    text: decode,
    json: (bytes) => JSON.parse(decode(bytes)),
    bytes: (bytes, state) => new Uint8Array(toOwnBuffer(bytes, state)),
    arrayBuffer: toOwnBuffer,
    blob: (bytes, state) =>
      new (require("modules/blob/blob").Blob)([bytes], { type: `${extractMimeType(state.getHeaders()) ?? ""}` }),
    formData: (bytes, state) =>
      require("modules/fetch/form_data").decodeForm(bytes, extractMimeType(state.getHeaders())),
  };
  const requireUsable = (body) => {
    if (body?.isUnusable) throw new TypeError("Body is unusable: Body has already been read");
    return body;
  };
  for (const [name, convert] of Object.entries(readers)) {
    const method = {
      async [name]() {
        const state = stateOf(this);
        const body = requireUsable(state.body);
        return convert(body ? (body.readSync() ?? (await body.read())) : Buffer.alloc(0), state);
      },
    };
    Object.assign(Class.prototype, method);
  }
  Class.prototype.textStream = function textStream() {
    const { ReadableStream, TextDecoderStream } = streams();
    return requireUsable(stateOf(this).body)?.stream.pipeThrough(new TextDecoderStream()) ?? ReadableStream.from([]);
  };
  const getters = {
    get body() {
      return stateOf(this).body?.stream ?? null;
    },
    get bodyUsed() {
      return Boolean(stateOf(this).body?.isDisturbed);
    },
  };
  Object.defineProperties(Class.prototype, Object.getOwnPropertyDescriptors(getters));
}

Object.assign(exports, { Body, extractBody, addBodyMembers, parseMimeType });
