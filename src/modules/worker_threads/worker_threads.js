"use strict";

const binding = native("workers");
const ports = native("ports");
const { process } = native("process");
const EventEmitter = require("events");
const errors = require("host/errors");
const {
  BroadcastChannel,
  MessageChannel,
  MessagePort,
  wrapPort,
  receiveNow,
  isClosed,
} = require("modules/messaging/messaging");
const { untransferable, markUncloneable } = require("modules/messaging/clone");
const threads = require("modules/worker_threads/threads");
const { readOptions, readResourceLimits, getMemoryLimit, getStackSize } = require("modules/worker_threads/options");

const SHARE_ENV = Symbol.for("nodejs.worker_threads.SHARE_ENV");
/** What the parent sent, inside a worker. */
const own = native("engine").isLoaded("modules/worker_threads/main")
  ? require("modules/worker_threads/main").setup
  : undefined;
const environmentData = own?.environmentData ?? new Map();

function describeProgram(filename, isCode) {
  if (isCode && typeof filename !== "string")
    throw errors.ERR_INVALID_ARG_VALUE("options.eval", isCode, "must be false when 'filename' is not a string");
  if (isCode) return { code: filename };
  if (filename?.protocol === "data:") return { code: `import ${JSON.stringify(filename.href)};`, isModule: true };
  if (filename?.protocol) return { path: require("url").fileURLToPath(filename) };
  if (typeof filename !== "string") throw errors.ERR_INVALID_ARG_TYPE("filename", ["string", "URL"], filename);
  if (/^\.{0,2}\//.test(filename)) return { path: require("path").resolve(filename) };
  const [scheme] = /^(?:file:\/\/|data:)/.exec(filename) ?? [];
  if (scheme)
    throw errors.coded(TypeError, "ERR_WORKER_PATH", `Wrap ${scheme} URLs with \`new URL\`. Received "${filename}"`);
  throw errors.coded(
    TypeError,
    "ERR_WORKER_PATH",
    "The worker script or module filename must be an absolute path or a relative path starting with './' or '../'. " +
      `Received "${filename}"`,
  );
}

const notRunning = () => errors.coded(Error, "ERR_WORKER_NOT_RUNNING", "Worker instance not running");

/** The microseconds that a thread of this process has spent as [user, system]. */
function readThreadTimes(systemId) {
  if (!systemId) return [0, 0];
  const fields = require("fs")
    .readFileSync(`/proc/self/task/${systemId}/stat`, "latin1")
    .replace(/^.*\) /s, "")
    .split(" ");
  return fields.slice(11, 13).map((hundredths) => hundredths * 1e4);
}

class Worker extends EventEmitter {
  #thread;
  #control;
  #port;
  #status;
  #outputs = {};
  /** For each of the two outputs, whether the worker must send it here. */
  #wantedOutputs = new Int32Array(new SharedArrayBuffer(8));
  /** Files that the worker has open, which close when it ends. */
  #descriptors = new Set();

  constructor(filename, options = {}) {
    super();
    errors.validateObject(options, "options");
    const {
      workerData,
      transferList = [],
      env = process.env,
      argv = [],
      execArgv,
      trackUnmanagedFds = true,
      name = "",
    } = options;
    const program = describeProgram(filename, options.eval);
    if (env !== SHARE_ENV && env !== null) errors.validateObject(env, "options.env");
    errors.validateArray(argv, "options.argv");
    errors.validateString(name, "options.name");
    const commandOptions = readOptions(execArgv, env?.NODE_OPTIONS);
    const resourceLimits = readResourceLimits(options.resourceLimits);

    Object.assign(this, { threadId: binding.nextThreadId(), threadName: name, resourceLimits, stdin: null });
    const [control, farControl] = ports.createChannel();
    const [status, farStatus] = ports.createChannel();
    const { port1, port2: parentPort } = new MessageChannel();
    if (!own) threads.openMainInbox();
    const inbox = threads.openInbox(this.threadId);
    const sharing = env === SHARE_ENV ? threads.shareEnvironment() : undefined;
    const variables = Object.entries(sharing || env === null ? process.env : env);
    const setup = {
      ...program,
      workerData,
      parentPort,
      inbox,
      sharing,
      threadId: this.threadId,
      name,
      argv: argv.map(String),
      execArgv: execArgv?.map(String) ?? process.execArgv,
      ...commandOptions,
      variables: variables.map(([key, value]) => [key, `${value}`]),
      environmentData,
      captured: threads.OUTPUTS.filter((stream) => options[stream]),
      wantedOutputs: this.#wantedOutputs,
      resourceLimits,
      trackUnmanagedFds,
      hasInput: Boolean(options.stdin),
      isTest262Agent: options[Symbol.for("bide.test262Agent")],
    };
    this.#control = wrapPort(control);
    this.#control.postMessage(setup, [parentPort, inbox, ...(sharing ? [sharing.port] : []), ...transferList]);
    this.#control.on("message", (message) => this.#onControl(message)).unref();
    this.#port = port1;
    // Messages wait while nobody listens.
    const forward = (message) => this.emit("message", message);
    this.on(
      "newListener",
      (event) => event === "message" && this.listenerCount(event) === 0 && port1.on(event, forward).unref(),
    );
    this.on(
      "removeListener",
      (event) => event === "message" && this.listenerCount(event) === 0 && port1.off(event, forward),
    );
    if (options.stdin)
      this.stdin = new (require("stream").Writable)({
        write: (chunk, _, done) => this.#feed(chunk, done),
        final: (done) => this.#feed(null, done),
      });
    this.#status = status;
    this.#thread = binding.start(
      farControl,
      farStatus,
      getMemoryLimit(options.resourceLimits),
      getStackSize(resourceLimits),
    );
    this.ref();
    native("timers").nextTick(() => process.emit("worker", this));
    require("host/tools").publish("worker_threads", { worker: this });
  }

  #onControl({ kind, value }) {
    if (kind === "error") this.emit("error", require("modules/worker_threads/thrown_value").decodeThrown(value));
    else if (kind === "online") this.emit("online");
    else if (kind === "opened") this.#descriptors.add(value);
    else if (kind === "closed") this.#descriptors.delete(value);
    else this[kind].push(value);
  }

  #onStatus = (list) => {
    ports.close(this.#status);
    binding.join(this.#thread);
    this.#thread = undefined;
    for (let next; (next = receiveNow(this.#port));) this.emit("message", next.message);
    for (let next; (next = receiveNow(this.#control));) this.#onControl(next.message);
    for (const fd of this.#descriptors) threads.closeQuietly(fd);
    for (const output of Object.values(this.#outputs)) output.push(null);
    Object.assign(this, { threadId: -1, threadName: null, resourceLimits: {} });
    const ranOut = list === null || list[0] === binding.OUT_OF_MEMORY;
    if (ranOut)
      this.emit(
        "error",
        errors.coded(
          Error,
          "ERR_WORKER_OUT_OF_MEMORY",
          "Worker terminated due to reaching memory limit: JS heap out of memory",
        ),
      );
    this.emit("exit", ranOut ? 1 : list[0]);
  };

  #feed(chunk, done) {
    this.#control.postMessage(chunk);
    done();
  }

  #output(name) {
    Atomics.store(this.#wantedOutputs, threads.OUTPUTS.indexOf(name), 1);
    return (this.#outputs[name] ??= new (require("stream").Readable)({ read() {} }));
  }

  get stdout() {
    return this.#output("stdout");
  }

  get stderr() {
    return this.#output("stderr");
  }

  postMessage(...args) {
    this.#port.postMessage(...args);
  }

  terminate() {
    if (!this.#thread) return Promise.resolve();
    this.ref();
    binding.stop(this.#thread);
    return new Promise((resolve) => this.once("exit", resolve));
  }

  cpuUsage(previous) {
    const since = require("modules/process/members").cpuUsageSince(previous);
    return Promise.try(() => {
      if (!this.#thread) throw notRunning();
      return since(readThreadTimes(binding.systemId(this.#thread)));
    });
  }

  getHeapSnapshot(options = {}) {
    errors.validateObject(options, "options");
    return Promise.reject(this.#thread ? errors.ERR_NOT_SUPPORTED("A heap snapshot") : notRunning());
  }

  ref() {
    ports.listen(this.#status, this.#onStatus, true);
  }

  unref() {
    ports.listen(this.#status, this.#onStatus, false);
  }

  async [Symbol.asyncDispose]() {
    await this.terminate();
  }
}

Object.assign(exports, {
  Worker,
  MessageChannel,
  MessagePort,
  SHARE_ENV,
  isMainThread: !own,
  isInternalThread: false,
  threadId: own?.threadId ?? 0,
  threadName: own?.name ?? "",
  parentPort: own?.parentPort ?? null,
  workerData: own ? own.workerData : null,
  resourceLimits: own?.resourceLimits ?? {},
  receiveMessageOnPort(port) {
    if (!(port instanceof MessagePort || port instanceof BroadcastChannel))
      throw errors.coded(TypeError, "ERR_INVALID_ARG_TYPE", 'The "port" argument must be a MessagePort instance');
    return receiveNow(port);
  },
  getEnvironmentData: (key) => environmentData.get(key),
  setEnvironmentData: (key, value) =>
    void (value === undefined ? environmentData.delete(key) : environmentData.set(key, value)),
  markAsUntransferable: (value) => void (Object(value) === value && untransferable.add(value)),
  isMarkedAsUntransferable: (value) => untransferable.has(value),
  BroadcastChannel,
  postMessageToThread: (...args) => threads.postToThread(exports.threadId, ...args),
  markAsUncloneable: (value) => void (Object(value) === value && markUncloneable(value)),
  moveMessagePortToContext(port) {
    if (port instanceof MessagePort && isClosed(port))
      throw errors.coded(Error, "ERR_CLOSED_MESSAGE_PORT", "Cannot send data on closed MessagePort");
    throw errors.ERR_NOT_SUPPORTED("moveMessagePortToContext");
  },
});
