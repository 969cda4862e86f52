// Hearing when a stream is done, and ending one with an AbortSignal.
"use strict";

const errors = require("host/errors");
const status = require("modules/stream/status");
const { nextTick, onAbort } = require("host/tools");
const { getContext, setContext } = native("engine");

const notAStream = (stream) =>
  errors.ERR_INVALID_ARG_TYPE("stream", ["ReadableStream", "WritableStream", "Stream"], stream);

/** Calls `report` when the wanted sides of `stream` are done, perhaps more than once. Returns a function that stops. */
function watchNodeStream(stream, options, report) {
  const hasReadable = status.hasReadableSide(stream);
  const hasWritable = status.hasWritableSide(stream);
  const readable = options.readable ?? hasReadable;
  const writable = options.writable ?? hasWritable;
  const { _readableState: readState, _writableState: writeState } = stream;
  let waitsForClose = status.willEmitClose(stream) && hasReadable === readable && hasWritable === writable;
  let hasEnded = status.isReadableFinished(stream, false);
  let hasFinished = status.isWritableFinished(stream, false);
  const links = [];

  function listen(emitter, name, listener) {
    links.push([emitter, name, listener]);
    emitter.on(name, listener);
  }

  function onSideDone(isOtherSideOpen, isOtherSideDone) {
    // A stream that says it is destroyed this early is doing its own teardown, and "close" may never come.
    if (stream.destroyed) waitsForClose = false;
    if (isOtherSideDone && (!waitsForClose || isOtherSideOpen)) report();
  }

  function onFinish() {
    hasFinished = true;
    onSideDone(stream.readable && !readable, !readable || hasEnded);
  }

  function onEnd() {
    hasEnded = true;
    onSideDone(stream.writable && !writable, !writable || hasFinished);
  }

  const storedError = () =>
    [status.writableError(stream), status.readableError(stream)].find((error) => error && error !== true);

  function onClose() {
    const canPause = typeof stream.pause === "function" && typeof stream.resume === "function";
    const isCutShort =
      (readable && !hasEnded && hasReadable && canPause && !status.isReadableFinished(stream, true)) ||
      (writable && !hasFinished && !status.isWritableFinished(stream, true));
    report(storedError() ?? (isCutShort ? errors.ERR_STREAM_PREMATURE_CLOSE() : undefined));
  }

  if (status.isRequest(stream)) {
    const onRequest = () => listen(stream.req, "finish", onFinish);
    listen(stream, "complete", onFinish);
    if (!waitsForClose) listen(stream, "abort", onClose);
    if (stream.req) onRequest();
    else listen(stream, "request", onRequest);
  } else if (writable && !writeState) {
    for (const name of ["end", "close"]) listen(stream, name, () => stream.writable || onFinish());
  }
  if (!waitsForClose && typeof stream.aborted === "boolean") listen(stream, "aborted", onClose);
  listen(stream, "end", onEnd);
  listen(stream, "finish", onFinish);
  if (options.error !== false) listen(stream, "error", report);
  listen(stream, "close", onClose);

  const isWriteOver = (hasFinished || status.isWritable(stream) === false) && !writeState?.pendingcb;
  const isReadOver = hasEnded || status.isReadable(stream) === false;
  if (status.isClosed(stream)) {
    nextTick(onClose);
  } else if (writeState?.errorEmitted || readState?.errorEmitted) {
    if (!waitsForClose) nextTick(() => report(storedError()));
  } else if (
    (!readable && isWriteOver && (!waitsForClose || status.isReadable(stream))) ||
    (!writable && isReadOver && (!waitsForClose || status.isWritable(stream))) ||
    (readState && stream.req && stream.aborted)
  ) {
    nextTick(() => report(storedError()));
  }
  return () => {
    for (const [emitter, name, listener] of links.splice(0)) emitter.removeListener(name, listener);
  };
}

function watchWebStream(stream, options, report) {
  const later = (error) => nextTick(report, error);
  stream[status.kWebStatus]().closed.then(() => later(), later);
  return () => {};
}

function finished(stream, options, callback) {
  if (arguments.length === 2) [options, callback] = [undefined, options];
  options ??= {};
  errors.validateObject(options, "options");
  errors.validateFunction(callback, "callback");
  errors.validateSignal(options.signal);
  const watch = stream?.[status.kWebStatus]
    ? watchWebStream
    : status.isNodeStream(stream)
      ? watchNodeStream
      : undefined;
  if (!watch) throw notAStream(stream);
  const context = getContext();
  let isOver = false;
  let stopListening;

  function report(error) {
    if (isOver) return;
    isOver = true;
    stopListening?.();
    const outer = getContext();
    setContext(context);
    try {
      if (error === undefined) callback.call(stream);
      else callback.call(stream, error);
    } finally {
      setContext(outer);
    }
  }

  const stopWatching = watch(stream, options, report);
  const { signal } = options;
  if (signal && !status.isClosed(stream)) {
    const abort = () => {
      stopWatching();
      report(errors.abortError(signal));
    };
    if (signal.aborted) nextTick(abort);
    else stopListening = onAbort(signal, abort);
  }
  return () => {
    isOver = true;
    stopListening?.();
    stopWatching();
  };
}

function addAbortSignal(signal, stream) {
  errors.validateSignal(signal ?? null, "signal");
  if (!status.isNodeStream(stream) && !status.isWebStream(stream)) throw notAStream(stream);
  const abort = () =>
    stream[status.kWebStatus]
      ? stream[status.kWebStatus]().fail(errors.abortError(signal))
      : stream.destroy(errors.abortError(signal));
  if (signal.aborted) abort();
  else finished(stream, onAbort(signal, abort));
  return stream;
}

Object.assign(exports, { finished, addAbortSignal });
