// The controller of a readable byte stream. Its queue holds Uint8Arrays, and `pending` the buffers that reads wait to fill.
"use strict";

const errors = require("host/errors");
const { stateError, expose } = require("modules/web_streams/common");
const { Controller, requireOpen } = require("modules/web_streams/source");

const viewClass = (view) => globalThis[view[Symbol.toStringTag]];

class ByteController extends Controller {
  pending = [];
  request;
  autoSize;

  discard() {
    this.dropRequest();
    this.pending = [];
    return super.discard();
  }

  release() {
    this.pending = this.pending.slice(0, 1);
    if (this.pending.length) this.pending[0].isOrphan = true;
  }

  dropRequest() {
    if (this.request) Object.assign(this.request, { controller: undefined, view: null });
    this.request = undefined;
  }

  get byobRequest() {
    const [read] = this.pending;
    if (read && !this.request)
      requests.link(
        (this.request = {
          controller: this,
          view: new Uint8Array(read.buffer, read.offset + read.filled, read.size - read.filled),
        }),
      );
    return this.request?.face ?? null;
  }

  push(bytes) {
    this.queue.push(bytes, bytes.length);
  }

  /** Hands the whole elements of a read's buffer to the read that waits for it. */
  commit(read) {
    const view = new read.View(read.buffer.transferToFixedLength(), read.offset, read.filled / read.unit);
    this.stream.reader.requests.shift()[this.stream.state === "closed" ? "close" : "chunk"](view);
  }

  /** Copies from the queue, and tells whether the read now has enough. */
  fill(read) {
    const reach = Math.min(read.size, read.filled + this.queue.size);
    const isEnough = reach - (reach % read.unit) >= read.min;
    const end = isEnough ? reach - (reach % read.unit) : reach;
    while (read.filled < end) {
      const head = this.queue.items[0];
      const count = Math.min(head.size, end - read.filled);
      new Uint8Array(read.buffer, read.offset + read.filled).set(head.value.subarray(0, count));
      read.filled += count;
      this.queue.size -= count;
      head.value = head.value.subarray(count);
      if (!(head.size -= count)) this.queue.items.shift();
    }
    return isEnough;
  }

  /** Gives the reads that the queue could complete. */
  fillPending() {
    const complete = [];
    while (this.pending.length && this.queue.size && this.fill(this.pending[0])) complete.push(this.pending.shift());
    return complete;
  }

  /** What a released reader's buffer had received goes back on the queue. */
  reclaimOrphan() {
    const { buffer, offset, filled } = this.pending.shift();
    if (filled) this.push(new Uint8Array(buffer.slice(offset, offset + filled)));
  }

  close() {
    if (this.isOpen && this.queue.isEmpty && this.pending[0]?.filled % this.pending[0]?.unit) {
      const error = stateError("Partial read");
      this.error(error);
      throw error;
    }
    super.close();
  }

  enqueue(chunk) {
    if (!this.isOpen) return;
    const { byteOffset, byteLength } = chunk;
    const bytes = new Uint8Array(chunk.buffer.transferToFixedLength(), byteOffset, byteLength);
    const [first] = this.pending;
    if (first) {
      if (first.buffer.detached) throw stateError("Destination ArrayBuffer is detached");
      this.dropRequest();
      first.buffer = first.buffer.transferToFixedLength();
      if (first.isOrphan) this.reclaimOrphan();
    }
    const { stream } = this;
    while (stream.waiting() && !this.queue.isEmpty) super.pull(stream.reader.requests.shift());
    if (stream.waiting()) {
      this.pending.shift();
      stream.reader.requests.shift().chunk(bytes);
    } else {
      this.push(bytes);
      if (stream.waiting(true)) this.fillPending().forEach((read) => this.commit(read));
    }
    this.pullIfNeeded();
  }

  pull(request) {
    if (this.queue.isEmpty && this.autoSize) {
      this.pending.push({
        buffer: new ArrayBuffer(this.autoSize),
        bufferSize: this.autoSize,
        offset: 0,
        size: this.autoSize,
        filled: 0,
        min: 1,
        unit: 1,
        View: Uint8Array,
      });
    }
    super.pull(request);
  }

  pullInto(view, min, request) {
    const unit = view.BYTES_PER_ELEMENT ?? 1;
    const read = {
      bufferSize: view.buffer.byteLength,
      offset: view.byteOffset,
      size: view.byteLength,
      filled: 0,
      min: min * unit,
      unit,
      View: viewClass(view),
    };
    try {
      read.buffer = view.buffer.transferToFixedLength();
    } catch (error) {
      return request.error(error);
    }
    if (!this.pending.length) {
      if (this.stream.state === "closed") return request.close(new read.View(read.buffer, read.offset, 0));
      if (this.queue.size && this.fill(read)) {
        this.drained();
        return request.chunk(new read.View(read.buffer, read.offset, read.filled / unit));
      }
      if (this.isClosing) {
        this.error(stateError("Partial read"));
        return request.error(this.stream.storedError);
      }
    }
    this.pending.push(read);
    this.stream.reader.requests.push(request);
    return this.pending.length === 1 ? this.pullIfNeeded() : undefined;
  }

  /** `count` bytes were written to `buffer`, which stands for the first read's. */
  respond(count, buffer) {
    const [read] = this.pending;
    const isClosed = this.stream.state === "closed";
    if (isClosed !== (count === 0)) throw errors.ERR_INVALID_ARG_VALUE("bytesWritten", count);
    if (read.filled + count > read.size)
      throw errors.coded(
        RangeError,
        "ERR_INVALID_ARG_VALUE",
        `The argument 'bytesWritten' is invalid. Received ${count}`,
      );
    read.buffer = buffer.transferToFixedLength();
    read.filled += count;
    this.dropRequest();
    let complete = [];
    if (isClosed) {
      if (read.isOrphan) this.pending.shift();
      complete = this.pending.splice(0, this.stream.waiting(true));
    } else if (read.isOrphan) {
      this.reclaimOrphan();
      complete = this.fillPending();
    } else if (read.filled >= read.min) {
      const spare = read.filled % read.unit;
      read.filled -= spare;
      if (spare)
        this.push(new Uint8Array(read.buffer.slice(read.offset + read.filled, read.offset + read.filled + spare)));
      complete = [this.pending.shift(), ...this.fillPending()];
    }
    complete.forEach((done) => this.commit(done));
    this.pullIfNeeded();
  }
}

function liveRequest(face) {
  const request = requests.of(face);
  if (!request.controller) throw stateError("This BYOB request has been invalidated");
  return request;
}

class ReadableStreamBYOBRequest {
  constructor() {
    throw errors.ERR_ILLEGAL_CONSTRUCTOR();
  }

  get view() {
    return requests.of(this).view;
  }

  respond(count) {
    const { controller, view } = liveRequest(this);
    if (view.buffer.detached) throw stateError("Viewed ArrayBuffer is detached");
    errors.validateInteger(+count, "bytesWritten", 0);
    controller.respond(+count, view.buffer);
  }

  respondWithNewView(view) {
    const { controller } = liveRequest(this);
    errors.validateView(view, "view");
    if (view.buffer.detached) throw stateError("Viewed ArrayBuffer is detached");
    const [read] = controller.pending;
    if ((controller.stream.state === "closed") !== (view.byteLength === 0))
      throw stateError("The view must be empty if and only if the stream is closed");
    if (view.byteOffset !== read.offset + read.filled || view.buffer.byteLength !== read.bufferSize) {
      throw errors.coded(RangeError, "ERR_INVALID_ARG_VALUE", "The view does not cover the region that was asked for");
    }
    controller.respond(view.byteLength, view.buffer);
  }
}
const requests = expose(ReadableStreamBYOBRequest, ({ view }) => ({ view }));

class ReadableByteStreamController {
  constructor() {
    throw errors.ERR_ILLEGAL_CONSTRUCTOR();
  }

  get byobRequest() {
    return controllers.of(this).byobRequest;
  }

  get desiredSize() {
    return controllers.of(this).desiredSize;
  }

  close() {
    requireOpen(controllers.of(this)).close();
  }

  enqueue(chunk) {
    const controller = controllers.of(this);
    errors.validateView(chunk, "chunk");
    if (!chunk.byteLength) throw stateError("chunk ArrayBuffer is zero-length or detached");
    requireOpen(controller).enqueue(chunk);
  }

  error(reason = undefined) {
    controllers.of(this).error(reason);
  }
}
const controllers = expose(ReadableByteStreamController);

function startBytes(stream, methods, highWaterMark = 0, autoSize = undefined) {
  controllers.link(Object.assign(new ByteController(stream, methods, { highWaterMark }), { autoSize }));
  stream.controller.start();
  return stream;
}

Object.assign(exports, { ByteController, ReadableByteStreamController, ReadableStreamBYOBRequest, startBytes });
