// The standard streams.
"use strict";

const engine = native("engine");
const { defineLazy } = require("host/tools");

/** A Writable's _write that completes at once: what the descriptor does not accept is queued in C. */
function writeNow(chunk, encoding, callback) {
  const data =
    typeof chunk === "string" && encoding !== "utf8" ? require("buffer").Buffer.from(chunk, encoding) : chunk;
  const errno = engine.write(this.fd, data);
  callback(errno ? require("host/errors").errnoError(errno, "write") : null);
}

function createOutput(fd) {
  engine.routeConsole();
  const stream = new (engine.isTerminal(fd) ? require("tty").WriteStream : require("modules/process/output").Output)(
    fd,
  );
  // The descriptor stays open, so the stream stays usable, whatever happens to it.
  function destroy(error, callback) {
    callback(error);
    this._undestroy();
  }
  return Object.assign(stream, { fd, _isStdio: true, _destroy: destroy, destroySoon: stream.destroy });
}

function createInput() {
  const isChannel = native("process").process.channel?.fd === 0;
  const type = isChannel ? undefined : native("sockets").guessType(0);
  if (type === "file") return require("fs").createReadStream(null, { fd: 0, autoClose: false });
  if (!["tty", "pipe", "tcp"].includes(type))
    return Object.assign(require("stream").Readable.from([], { objectMode: false }), { fd: 0 });
  const { Socket, stopReading } = require("modules/net/socket");
  const stream =
    type === "tty" ? new (require("tty").ReadStream)(0) : new Socket({ fd: 0, writable: false, manualStart: true });
  // Paused input must not keep the process alive.
  stream.on("pause", () => native("timers").nextTick(() => stream.readableFlowing || stopReading(stream)));
  return Object.assign(stream, { fd: 0 });
}

exports.writeNow = writeNow;
defineLazy(exports, {
  stdin: createInput,
  stdout: () => createOutput(1),
  stderr: () => createOutput(2),
  _stdout: () => native("process").process.stdout,
  _stderr: () => native("process").process.stderr,
});
