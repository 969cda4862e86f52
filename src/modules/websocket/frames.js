// The frames of RFC 6455, as a client writes and reads them.
"use strict";

const { Buffer } = require("buffer");

const opcodes = { CONTINUATION: 0, TEXT: 1, BINARY: 2, CLOSE: 8, PING: 9, PONG: 10 };
const statuses = { PROTOCOL_ERROR: 1002, NONE: 1005, ABNORMAL: 1006, BAD_TEXT: 1007, TOO_BIG: 1009 };
const [FINAL, MASKED, SHORT_SIZE, LONG_SIZE] = [0x80, 0x80, 126, 127];
const MAX_MESSAGE_SIZE = 128 << 20;
const MAX_FRAGMENT_COUNT = 1 << 17;

/** An error that fails the connection with a status. */
const violation = (status, message) => Object.assign(new Error(message), { status });

/** Fills `output` with the bytes of `source`, each XORed with a byte of the four-byte `mask`. */
function applyMask(source, mask, output) {
  for (let i = 0; i < output.length; i++) output[i] = source[i] ^ mask[i & 3];
}

function encodeFrame(opcode, payload) {
  const size = payload.length;
  const start = size < SHORT_SIZE ? 6 : size < 0x10000 ? 8 : 14;
  const frame = Buffer.allocUnsafe(start + size);
  frame[0] = FINAL | opcode;
  frame[1] = MASKED | (start === 6 ? size : start === 8 ? SHORT_SIZE : LONG_SIZE);
  if (start === 8) frame.writeUInt16BE(size, 2);
  if (start === 14) frame.writeBigUInt64BE(BigInt(size), 2);
  const mask = require("crypto").randomFillSync(frame.subarray(start - 4, start));
  applyMask(payload, mask, frame.subarray(start));
  return frame;
}

/** Turns the bytes from a server into whole messages and control frames. */
class FrameReader {
  #chunks = [];
  #available = 0;
  /** How many bytes the next frame is known to need. */
  #needed = 2;
  /** The `opcode`, `parts` and `size` of a message that is not complete. */
  #message;

  /** Yields [opcode, payload]. Throws a violation. */
  *read(chunk) {
    this.#chunks.push(chunk);
    if ((this.#available += chunk.length) < this.#needed) return;
    let bytes = this.#chunks.length === 1 ? chunk : Buffer.concat(this.#chunks);
    for (
      let start;
      (start = this.#measure(bytes)) && bytes.length >= this.#needed;
      bytes = bytes.subarray(this.#needed)
    ) {
      const whole = this.#add(bytes[0], bytes.subarray(start, this.#needed));
      if (whole) yield whole;
    }
    this.#chunks = bytes.length ? [bytes] : [];
    this.#available = bytes.length;
  }

  /** Sets `needed`, and gives where the payload starts, or 0 if the header is incomplete. */
  #measure(bytes) {
    const code = bytes[1] & ~MASKED;
    const start = (this.#needed = code === LONG_SIZE ? 10 : code === SHORT_SIZE ? 4 : 2);
    if (bytes.length < start) return 0;
    if (bytes[1] & MASKED) throw violation(statuses.PROTOCOL_ERROR, "The server masked a frame");
    const size = start === 2 ? code : start === 4 ? bytes.readUInt16BE(2) : Number(bytes.readBigUInt64BE(2));
    if (size + (this.#message?.size ?? 0) > MAX_MESSAGE_SIZE)
      throw violation(statuses.TOO_BIG, "A message is over 128 MB");
    this.#needed += size;
    return start;
  }

  #add(head, payload) {
    // Reserved bits stay in the opcode, which makes it an unknown one.
    const [isFinal, opcode] = [head & FINAL, head & ~FINAL];
    if (opcode >= opcodes.CLOSE && opcode <= opcodes.PONG && isFinal && payload.length < SHORT_SIZE)
      return [opcode, payload];
    const isExpected = this.#message
      ? opcode === opcodes.CONTINUATION
      : opcode === opcodes.TEXT || opcode === opcodes.BINARY;
    if (!isExpected) throw violation(statuses.PROTOCOL_ERROR, "The server sent an invalid frame");
    const message = (this.#message ??= { opcode, parts: [], size: 0 });
    if (payload.length) message.parts.push(payload);
    if (message.parts.length > MAX_FRAGMENT_COUNT)
      throw violation(statuses.TOO_BIG, `A message has over ${MAX_FRAGMENT_COUNT} fragments`);
    message.size += payload.length;
    if (!isFinal) return undefined;
    this.#message = undefined;
    return [message.opcode, message.parts.length === 1 ? message.parts[0] : Buffer.concat(message.parts)];
  }
}

Object.assign(exports, { opcodes, statuses, violation, applyMask, encodeFrame, FrameReader });
