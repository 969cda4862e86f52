// What a worker's thread runs first, and last if its program fails.
"use strict";

const binding = native("workers");
const { process } = native("process");
const { wrapPort, receiveNow } = require("modules/messaging/messaging");
const { defineLazy, once } = require("host/tools");
const threads = require("modules/worker_threads/threads");

let control;

/** What the parent writes, and never the process's own input. It keeps the thread alive only once it is read. */
function createInput(isFed) {
  const receive = (chunk) => input.push(chunk) || (chunk === null && control.unref());
  const input = new (require("stream").Readable)({ read: once(() => control.on("message", receive)) });
  if (!isFed) input.push(null);
  return input;
}

/** Writes to the process's own stream unless the parent has captured it, and to the parent if that is reading. */
function createOutput(kind, { captured, wantedOutputs }) {
  const index = threads.OUTPUTS.indexOf(kind);
  const isCaptured = captured.includes(kind);
  function write(value, encoding, callback) {
    if (isCaptured || Atomics.load(wantedOutputs, index)) control.postMessage({ kind, value });
    if (isCaptured) callback();
    else require("modules/process/stdio").writeNow.call(this, value, encoding, callback);
  }
  return Object.assign(new (require("modules/stream/writable").Writable)({ write }), { fd: index + 1 });
}

/** Takes away what would change the whole process. */
function restrictProcess() {
  function refuse(what) {
    const message = `${what} is not supported in workers`;
    throw require("host/errors").coded(TypeError, "ERR_WORKER_UNSUPPORTED_OPERATION", message);
  }
  const methods = ["abort", "chdir", "setuid", "seteuid", "setgid", "setegid", "setgroups", "initgroups"];
  if (process.env.NODE_CHANNEL_FD) {
    methods.push("send", "disconnect");
    for (const name of ["channel", "connected"])
      Object.defineProperty(process, name, { get: () => refuse(`process.${name}`) });
  }
  for (const name of methods) process[name] = Object.assign(() => refuse(`process.${name}()`), { disabled: true });
  process.umask = (mask) =>
    mask === undefined ? require("modules/process/members").umask() : refuse("Setting process.umask()");
}

const descriptors = new Set();

exports.trackDescriptor = function trackDescriptor(fd) {
  if (!exports.setup.trackUnmanagedFds) return fd;
  if (descriptors.has(fd)) process.emitWarning(`File descriptor ${fd} opened in unmanaged mode twice`);
  descriptors.add(fd);
  control.postMessage({ kind: "opened", value: fd });
  return fd;
};

exports.untrackDescriptor = function untrackDescriptor(fd) {
  if (!exports.setup.trackUnmanagedFds) return;
  if (descriptors.delete(fd)) control.postMessage({ kind: "closed", value: fd });
  else process.emitWarning(`File descriptor ${fd} closed but not opened in unmanaged mode`);
};

/** Keeps the parent told of which files are open, so that it can close them however this thread ends. */
exports.trackDescriptors = function trackDescriptors(operations) {
  if (!exports.setup?.trackUnmanagedFds) return;
  const { open, close } = operations;
  operations.open = (...args) => ({ ...open(...args), convert: exports.trackDescriptor });
  operations.close = (fd) => {
    const plan = close(fd);
    exports.untrackDescriptor(fd);
    return plan;
  };
};

exports.start = function start(handle) {
  control = wrapPort(handle);
  const setup = (exports.setup = receiveNow(control).message);
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, Object.fromEntries(setup.variables));
  if (setup.sharing) threads.joinEnvironment(setup.sharing);
  process.argv.push(setup.path ?? "[worker eval]", ...setup.argv);
  process.execArgv = setup.execArgv;
  restrictProcess();
  threads.serveInbox(setup.inbox);
  native("engine").routeConsole();
  defineLazy(require("modules/process/stdio"), {
    stdin: () => createInput(setup.hasInput),
    stdout: () => createOutput("stdout", setup),
    stderr: () => createOutput("stderr", setup),
  });
  if (setup.execArgv.includes("--expose-gc")) globalThis.gc = native("engine").collectGarbage;
  if (setup.isTest262Agent) globalThis.$262 = { agent: require("modules/test262/agent") };
  control.postMessage({ kind: "online" });
  native("modules").configureResolver(setup.conditions, setup.preservesSymlinks);
  for (const { specifier, isImport } of setup.preloads) binding.preload(specifier, isImport);
  if (setup.path) binding.runFile(setup.path);
  else binding.runText(setup.code, setup.isModule ?? setup.inputType === "module");
};

exports.reportFailure = function reportFailure(value) {
  control.postMessage({ kind: "error", value: require("modules/worker_threads/thrown_value").encodeThrown(value) });
};
