"use strict";

const binding = native("children");
const watchers = native("watchers");
const { process } = native("process");
const EventEmitter = require("events");
const { Buffer } = require("buffer");
const errors = require("host/errors");
const signals = require("modules/process/signals");
const { toPath } = require("modules/fs/options");
const { nextTick, onAbort, callable, publish, kPromisify } = require("host/tools");

const MAX_BUFFER = 1024 * 1024;
const handedOver = new WeakSet();
const isNothing = (value) => value === undefined || value === null;

function checkText(text, name) {
  errors.validateString(text, name);
  if (text.includes("\0")) throw errors.ERR_INVALID_ARG_VALUE(name, text, "must be a string without null bytes");
  return text;
}

function checkLimits({ timeout, killSignal, signal }) {
  if (!isNothing(timeout)) errors.validateInteger(timeout, "timeout", 0);

  if (!isNothing(killSignal) && typeof killSignal !== "string" && typeof killSignal !== "number") {
    throw errors.ERR_INVALID_ARG_TYPE("options.killSignal", ["string", "number"], killSignal);
  }
  if (!isNothing(killSignal) && !signals.toName(signals.toNumber(killSignal)))
    throw errors.ERR_UNKNOWN_SIGNAL(killSignal);
  errors.validateSignal(signal);
}

/** The options, with `file`, `args` and `env` as the binding takes them. */
function toPlan(file, args, options) {
  if (checkText(file, "file") === "") throw errors.ERR_INVALID_ARG_VALUE("file", file, "cannot be empty");
  if (!isNothing(args) && typeof args !== "object") throw errors.ERR_INVALID_ARG_TYPE("args", "object", args);
  if (!isNothing(args) && !Array.isArray(args)) [args, options] = [[], args];
  if (options !== undefined) errors.validateObject(options, "options");
  const plan = { __proto__: null, ...options };
  checkLimits(plan);
  for (const name of ["uid", "gid"]) if (!isNothing(plan[name])) errors.validateInt32(plan[name], `options.${name}`);
  for (const name of ["detached", "windowsHide", "windowsVerbatimArguments"])
    if (!isNothing(plan[name])) errors.validateBoolean(plan[name], `options.${name}`);
  if (!isNothing(plan.argv0)) checkText(plan.argv0, "options.argv0");
  if (!isNothing(plan.cwd)) plan.cwd = String(toPath(plan.cwd, "options.cwd"));
  args = (args ?? []).map((argument, i) => checkText(String(argument), `args[${i}]`));
  if (!isNothing(plan.shell) && typeof plan.shell !== "boolean") checkText(plan.shell, "options.shell");
  if (plan.shell) [file, args] = [plan.shell === true ? "/bin/sh" : plan.shell, ["-c", [file, ...args].join(" ")]];
  const variables = plan.env ?? process.env;
  const env = [];
  for (const name in variables)
    if (variables[name] !== undefined) env.push(checkText(`${name}=${variables[name]}`, `options.env['${name}']`));
  return Object.assign(plan, { file, args: [plan.argv0 ?? file, ...args], env });
}

/** "pipe", "ipc", a descriptor or null for each stream. */
function toStreams(stdio = "pipe") {
  if (!Array.isArray(stdio) && !["pipe", "overlapped", "ignore", "inherit"].includes(stdio))
    throw errors.ERR_INVALID_ARG_VALUE("stdio", stdio);
  return Array.from({ length: Math.max(Array.isArray(stdio) ? stdio.length : 0, 3) }, (_, i) => {
    const item = (Array.isArray(stdio) ? stdio[i] : stdio) ?? (i < 3 ? "pipe" : "ignore");
    if (item === "ignore") return null;
    if (item === "inherit") return i;
    if (item === "pipe" || item === "overlapped" || item === "ipc") return item === "ipc" ? item : "pipe";
    const fd =
      typeof item === "number"
        ? item
        : (item.fd ?? (item._handle ? native("sockets").descriptorOf(item._handle) : undefined));
    if (!(fd >= 0)) throw errors.ERR_INVALID_ARG_VALUE("stdio", item);
    // The child is to read what comes, not this process.
    if (item._handle && item.pause) {
      require("modules/net/socket").stopReading(item.pause());
      handedOver.add(item);
    }
    return fd;
  });
}

const spawnError = (errno, syscall, { file, args }) =>
  Object.assign(errors.errnoError(errno, `${syscall} ${file}`), { path: file, spawnargs: args.slice(1) });

const ChildProcess = callable(
  class ChildProcess extends EventEmitter {
    #watcher;
    #awaitedCloses = 1;
    connected = false;
    signalCode = null;
    exitCode = null;
    killed = false;

    spawn(plan) {
      errors.validateObject(plan, "options");
      const streams = toStreams(plan.stdio);
      errors.validateOneOf(plan.serialization, "options.serialization", [undefined, "json", "advanced"]);
      const ipc = streams.indexOf("ipc");
      if (ipc !== streams.lastIndexOf("ipc"))
        throw errors.coded(Error, "ERR_IPC_ONE_PIPE", "Child process can have only one IPC pipe");
      const env = [
        ...(plan.envPairs ?? plan.env ?? []),
        ...(ipc < 0
          ? []
          : [`NODE_CHANNEL_FD=${ipc}`, `NODE_CHANNEL_SERIALIZATION_MODE=${plan.serialization ?? "json"}`]),
      ];
      const stdio = streams.map((item) => (item === "ipc" ? "pipe" : item));
      const result = binding.spawn({ __proto__: null, ...plan, env, stdio }, (status, signal) =>
        this.#onExit(status, signal),
      );
      const [watcher, pid, ...handles] = typeof result === "number" ? [] : result;
      Object.assign(this, { spawnfile: plan.file, spawnargs: plan.args, pid });
      this.#watcher = watcher;
      this.stdio = stdio.map((item, i) => (item === "pipe" ? this.#openPipe(handles[i], i > 0 || i === ipc) : null));
      if (ipc >= 0)
        require("modules/child_process/ipc").attachChannel(
          this,
          this.stdio.splice(ipc, 1, null)[0],
          plan.serialization,
        );
      [this.stdin, this.stdout, this.stderr] = this.stdio;
      const error = watcher ? undefined : spawnError(result, "spawn", plan);
      nextTick(() => (error ? this.#onExit(result, 0, error) : this.emit("spawn")));
    }

    #openPipe(handle, readable) {
      const socket = new (require("modules/net/socket").Socket)({ handle, readable });
      if (!readable) return socket;
      if (!handle) socket.push(null);
      this.#awaitedCloses++;
      return socket.on("close", () => this.#countClose());
    }

    #countClose() {
      if (--this.#awaitedCloses === 0) this.emit("close", this.exitCode, this.signalCode);
    }

    #onExit(status, signal, error) {
      watchers.close(this.#watcher);
      this.#watcher = undefined;
      if (signal) this.signalCode = signals.toName(signal);
      else this.exitCode = status;
      this.stdin?.destroy();
      if (error) this.emit("error", error);
      else this.emit("exit", this.exitCode, this.signalCode);
      // Output that nobody reads must still end.
      nextTick(() =>
        this.stdio.forEach((stream) =>
          handedOver.has(stream) ? stream.destroy() : stream?.readable && stream.resume(),
        ),
      );
      this.#countClose();
    }

    kill(signal = "SIGTERM") {
      const number = signals.toNumber(signal);
      if (!this.#watcher || native("process").kill(this.pid, number) !== 0) return false;
      return (this.killed = true);
    }

    ref() {
      watchers.setReferenced(this.#watcher, true);
    }

    unref() {
      watchers.setReferenced(this.#watcher, false);
    }

    [Symbol.dispose]() {
      if (!this.killed) this.kill();
    }
  },
);

function spawn(...args) {
  const plan = toPlan(...args);
  const child = new ChildProcess();
  publish("child_process", { process: child });
  child.spawn(plan);
  const kill = () => child.kill(plan.killSignal ?? undefined);
  if (plan.timeout > 0) {
    const timer = native("timers").functions.setTimeout(kill, plan.timeout);
    for (const event of ["exit", "close"]) child.once(event, () => timer.close());
  }
  if (plan.signal)
    child.once(
      "exit",
      onAbort(plan.signal, () => kill() && child.emit("error", errors.abortError(plan.signal))),
    );
  return child;
}

/** Sorts out arguments of which any may be missing. */
function sortArguments(rest) {
  const args = Array.isArray(rest[0]) || isNothing(rest[0]) ? (rest.shift() ?? []) : [];
  const options = typeof rest[0] === "function" ? {} : (rest.shift() ?? {});
  errors.validateObject(options, "options");
  if (!isNothing(rest[0])) errors.validateFunction(rest[0], "callback");
  return [args, { __proto__: null, ...options }, rest[0]];
}

// Options with a value that is code to run, or a file that a child must not write over.
const NOT_INHERITED = /^(-e|-p|-pe|--eval|--print|--trace|--cpu-prof-name|--html|--compare)$/;

function fork(modulePath, ...rest) {
  const path = String(toPath(modulePath, "modulePath"));
  const [args, options] = sortArguments(rest);

  const inherited = process.execArgv.filter(
    (option, i, all) => !NOT_INHERITED.test(option.split("=")[0]) && !NOT_INHERITED.test(all[i - 1]),
  );
  const stdio = Array.isArray(options.stdio)
    ? options.stdio
    : [...toStreams(options.stdio ?? (options.silent ? "pipe" : "inherit")).map((item) => item ?? "ignore"), "ipc"];
  if (!stdio.includes("ipc"))
    throw errors.coded(
      Error,
      "ERR_CHILD_PROCESS_IPC_REQUIRED",
      "Forked processes must have an IPC channel, missing value 'ipc' in options.stdio",
    );
  return spawn(options.execPath || process.execPath, [...(options.execArgv ?? inherited), path, ...args], {
    ...options,
    stdio,
    shell: false,
  });
}

const decode = (bytes, encoding) => (bytes && Buffer.isEncoding(encoding) ? bytes.toString(encoding) : bytes);

function execFile(file, ...rest) {
  const [args, options, callback] = sortArguments(rest);
  const { encoding = "utf8", maxBuffer = MAX_BUFFER, killSignal, timeout } = options;
  checkLimits(options);
  errors.validateNumber(maxBuffer ?? 0, "options.maxBuffer", 0);
  const child = spawn(file, args, { ...options, stdio: "pipe", timeout: undefined });
  // A killed shell may leave a child of its own holding the pipes.
  const closeOutputs = () => [child.stdout, child.stderr].forEach((stream) => stream.destroy());
  function stop() {
    closeOutputs();
    child.kill(killSignal ?? undefined);
  }
  const timer = timeout > 0 ? native("timers").functions.setTimeout(stop, timeout) : undefined;
  const cmd = [file, ...args].join(" ");
  let failure;
  let isOver = false;
  const outputs = ["stdout", "stderr"].map((name) => {
    const chunks = [];
    let size = 0;
    if (Buffer.isEncoding(encoding)) child[name].setEncoding(encoding);
    child[name].on("data", (chunk) => {
      const room = maxBuffer - size;
      size += Buffer.byteLength(chunk, encoding);
      chunks.push(size > maxBuffer ? chunk.slice(0, room) : chunk);
      if (size <= maxBuffer) return;
      failure ??= errors.coded(RangeError, "ERR_CHILD_PROCESS_STDIO_MAXBUFFER", `${name} maxBuffer length exceeded`);
      stop();
    });
    return () => (child[name].readableEncoding ? chunks.join("") : Buffer.concat(chunks));
  });
  function finish(code, signal) {
    if (isOver) return;
    isOver = true;
    timer?.close();
    closeOutputs();
    const [stdout, stderr] = outputs.map((collect) => collect());
    if (code !== 0)
      failure ??= Object.assign(new Error(`Command failed: ${cmd}\n${stderr}`), { code, killed: child.killed, signal });
    callback?.(failure ? Object.assign(failure, { cmd }) : null, stdout, stderr);
  }
  return child.on("close", finish).on("error", (error) => finish((failure = error)));
}

function shellOptions(command, options) {
  checkText(command, "command");
  return { ...options, shell: typeof options?.shell === "string" ? options.shell : true };
}

function exec(command, options, callback) {
  if (typeof options === "function") [options, callback] = [undefined, options];
  return exports.execFile(command, shellOptions(command, options), callback);
}

for (const run of [exec, execFile]) {
  const promising = (...args) => {
    const { promise, resolve, reject } = Promise.withResolvers();
    promise.child = run(...args, (error, stdout, stderr) =>
      error ? reject(Object.assign(error, { stdout, stderr })) : resolve({ stdout, stderr }),
    );
    return promise;
  };
  Object.defineProperty(run, kPromisify, { value: Object.defineProperty(promising, "name", { value: run.name }) });
}

function spawnSync(...args) {
  const plan = toPlan(...args);
  const { encoding, timeout, maxBuffer } = plan;
  errors.validateNumber(maxBuffer ?? 0, "options.maxBuffer", 0);
  const stdio = toStreams(plan.stdio);
  if (stdio.includes("ipc"))
    throw errors.coded(Error, "ERR_IPC_SYNC_FORK", "IPC cannot be used with synchronous forks");
  const input =
    typeof plan.input === "string"
      ? Buffer.from(plan.input, Buffer.isEncoding(encoding) ? encoding : "utf8")
      : plan.input;
  if (!isNothing(input) && !ArrayBuffer.isView(input))
    throw errors.ERR_INVALID_ARG_TYPE("options.stdio[0]", ["Buffer", "TypedArray", "DataView", "string"], input);
  if (input) stdio[0] = "pipe";
  const [errno, pid, status, signal, ...outputs] = binding.spawnSync(
    { __proto__: null, ...plan, stdio },
    input ?? "",
    timeout,
    maxBuffer ?? MAX_BUFFER,
    signals.toNumber(plan.killSignal ?? "SIGTERM"),
  );
  const output = pid ? outputs.map((bytes) => decode(bytes, encoding)) : null;
  const failure = errno ? { error: spawnError(errno, "spawnSync", plan) } : {};
  return {
    ...failure,
    status: pid && !signal ? status : null,
    signal: signals.toName(signal),
    output,
    pid,
    stdout: output?.[1],
    stderr: output?.[2],
  };
}

function execFileSync(file, ...rest) {
  const [args, options] = sortArguments(rest);
  const result = spawnSync(file, args, options);
  if (!options.stdio && result.stderr?.length) process.stderr.write(result.stderr);
  if (!result.error && result.status === 0) return result.stdout;
  const error =
    result.error ??
    new Error(
      `Command failed: ${[options.argv0 ?? file, ...args].join(" ")}${result.stderr?.length ? `\n${result.stderr}` : ""}`,
    );
  throw Object.assign(error, result);
}

const execSync = (command, options) => execFileSync(command, shellOptions(command, options));

Object.assign(exports, { ChildProcess, spawn, spawnSync, fork, exec, execSync, execFile, execFileSync });
