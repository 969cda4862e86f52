// The channel between a forked child and its parent: by default lines of JSON over a pipe, as Node has it.
"use strict";

const errors = require("host/errors");
const { nextTick, noop } = require("host/tools");

const jsonLines = {
  encode: (message) => `${JSON.stringify(message)}\n`,
  listen(socket, onMessage) {
    let partial = "";
    socket.setEncoding("utf8").on("data", (text) => {
      const lines = text.split("\n");
      lines[0] = partial + lines[0];
      partial = lines.pop();
      for (const line of lines) onMessage(JSON.parse(line));
    });
  },
};

/** Gives `owner`, a ChildProcess or `process`, its `send`, `disconnect` and their events. */
function attachChannel(owner, socket, serialization) {
  const { encode, listen } = serialization === "advanced" ? require("modules/child_process/serialize") : jsonLines;
  const early = []; // messages that came before any listener

  function deliver(message) {
    if (owner.listenerCount("message")) owner.emit("message", message, undefined);
    else early.push(message);
  }

  function send(message, ...rest) {
    const callback = rest.find((each) => typeof each === "function");
    if (message === undefined) throw errors.ERR_MISSING_ARGS("message");
    if (["symbol", "function", serialization !== "advanced" && "bigint"].includes(typeof message))
      throw errors.ERR_INVALID_ARG_TYPE("message", ["string", "object", "number", "boolean"], message);
    if (rest[1] !== undefined && rest[1] !== callback) errors.validateObject(rest[1], "options");
    if (rest[0] && rest[0] !== callback) throw errors.ERR_NOT_SUPPORTED("Sending a handle to another process");
    const done = callback ?? ((error) => error && owner.emit("error", error));
    if (owner.connected && socket.writable) return socket.write(encode(message), done);
    nextTick(done, errors.coded(Error, "ERR_IPC_CHANNEL_CLOSED", "Channel closed"));
    return false;
  }

  function disconnect() {
    if (!owner.connected)
      owner.emit("error", errors.coded(Error, "ERR_IPC_DISCONNECTED", "IPC channel is already disconnected"));
    owner.connected = false;
    socket.destroySoon();
  }

  Object.assign(owner, {
    send,
    disconnect,
    connected: true,
    channel: { ref: () => void socket.ref(), unref: () => void socket.unref() },
  });
  owner.on(
    "newListener",
    (name) => name === "message" && early.length && nextTick(() => early.splice(0).forEach(deliver)),
  );
  listen(socket, (message) => nextTick(deliver, message));
  socket.on("error", noop).on("end", () => socket.destroy());
  socket.on("close", () => Object.assign(owner, { connected: false, channel: null }).emit("disconnect"));
}

function connectToParent() {
  const { process } = native("process");
  const fd = Number(process.env.NODE_CHANNEL_FD);
  const serialization = process.env.NODE_CHANNEL_SERIALIZATION_MODE;
  delete process.env.NODE_CHANNEL_FD;
  delete process.env.NODE_CHANNEL_SERIALIZATION_MODE;
  const socket = new (require("modules/net/socket").Socket)({ fd }).unref();
  attachChannel(process, socket, serialization);
  process.channel.fd = fd;
  // Only a child that is listening waits for its parent.
  const isChannelEvent = (name) => name === "message" || name === "disconnect";
  process.on("newListener", (name) => isChannelEvent(name) && socket.ref());
  process.on("removeListener", () => process.eventNames().some(isChannelEvent) || socket.unref());
}

Object.assign(exports, { attachChannel, connectToParent });
