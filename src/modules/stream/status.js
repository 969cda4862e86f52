// Questions about any kind of stream: ours, older ones from packages, and web streams. A question that does not apply
// to a stream is answered with null.
"use strict";

const has = (value, method) => typeof value?.[method] === "function";
/** A web stream's method that gives its `state` ("open", "closed" or "errored"), `disturbed`, a `closed` promise and `fail`. */
const kWebStatus = Symbol("webStatus");

const isNodeStream = (value) =>
  Boolean(
    value &&
    (value._readableState || value._writableState || ((has(value, "write") || has(value, "pipe")) && has(value, "on"))),
  );
const hasReadableSide = (stream) =>
  has(stream, "pipe") &&
  has(stream, "on") &&
  stream._readableState?.readable !== false &&
  Boolean(!stream._writableState || stream._readableState);
const hasWritableSide = (stream) =>
  has(stream, "write") && has(stream, "on") && (!stream._readableState || stream._writableState?.writable !== false);
const isWebReadable = (value) => !isNodeStream(value) && has(value, "getReader") && has(value, "cancel");
const isWebWritable = (value) => !isNodeStream(value) && has(value, "getWriter") && has(value, "abort");
const isWebTransform = (value) =>
  !isNodeStream(value) && typeof value?.readable === "object" && typeof value.writable === "object";
const isServerResponse = (stream) => typeof stream._closed === "boolean" && has(stream, "writeHead");
const isServerRequest = (stream) =>
  typeof stream._consuming === "boolean" && stream.req?.upgradeOrConnect === undefined;

function isDestroyed(stream) {
  return isNodeStream(stream)
    ? Boolean(stream.destroyed || (stream._writableState ?? stream._readableState)?.destroyed)
    : null;
}

/** With `mustHaveEmitted` false, it is enough that the event is certain to come. */
function isWritableFinished(stream, mustHaveEmitted) {
  if (!hasWritableSide(stream)) return null;
  if (stream.writableFinished === true) return true;
  const state = stream._writableState;
  if (state?.errored) return false;
  if (typeof state?.finished !== "boolean") return null;
  return state.finished || (mustHaveEmitted === false && state.ended === true && state.length === 0);
}

function isReadableFinished(stream, mustHaveEmitted) {
  if (!hasReadableSide(stream)) return null;
  const state = stream._readableState;
  if (state?.errored) return false;
  if (typeof state?.endEmitted !== "boolean") return null;
  return state.endEmitted || (mustHaveEmitted === false && state.ended === true && state.length === 0);
}

function isReadable(stream) {
  if (stream?.[kWebStatus]) return isWebReadable(stream) && stream[kWebStatus]().state === "open";
  if (typeof stream?.readable !== "boolean") return null;
  return !isDestroyed(stream) && hasReadableSide(stream) && stream.readable && !isReadableFinished(stream);
}

function isWritable(stream) {
  if (stream?.[kWebStatus]) return isWebWritable(stream) && stream[kWebStatus]().state === "open";
  if (typeof stream?.writable !== "boolean") return null;
  return (
    !isDestroyed(stream) &&
    hasWritableSide(stream) &&
    stream.writable &&
    !(stream.writableEnded || stream._writableState?.ended)
  );
}

const readableError = (stream) => stream.readableErrored || stream._readableState?.errored || null;
const writableError = (stream) => stream.writableErrored || stream._writableState?.errored || null;

function isClosed(stream) {
  if (typeof stream.closed === "boolean") return stream.closed;
  return Boolean(
    stream._writableState?.closed || stream._readableState?.closed || (isServerResponse(stream) && stream._closed),
  );
}

function willEmitClose(stream) {
  const state = stream._writableState ?? stream._readableState;
  return state ? Boolean(state.autoDestroy && state.emitClose && state.closed === false) : isServerResponse(stream);
}

Object.assign(exports, {
  kWebStatus,
  isNodeStream,
  hasReadableSide,
  hasWritableSide,
  isWebReadable,
  isWebWritable,
  isWebTransform,
  isWebStream: (value) => isWebReadable(value) || isWebWritable(value) || isWebTransform(value),
  isIterable: (value) => has(value, Symbol.asyncIterator) || has(value, Symbol.iterator),
  isAsyncIterable: (value) => has(value, Symbol.asyncIterator),
  isRequest: (stream) => Boolean(stream?.setHeader) && has(stream, "abort"),
  isServerRequest,
  isDestroyed,
  isWritableFinished,
  isReadableFinished,
  isReadable,
  isWritable,
  readableError,
  writableError,
  isClosed,
  willEmitClose,
  isErrored: (stream) =>
    Boolean(
      stream?.[kWebStatus]
        ? stream[kWebStatus]().state === "errored"
        : stream && (readableError(stream) ?? writableError(stream)),
    ),
  isDisturbed: (stream) =>
    Boolean(stream?.[kWebStatus] ? stream[kWebStatus]().disturbed : stream?.readableDidRead || stream?.readableAborted),
});
