"use strict";

const binding = native("os");
const { process } = native("process");

function prefixLength(mask) {
  const groups = mask.includes(":")
    ? mask.split(":").map((group) => parseInt(group || "0", 16))
    : mask.split(".").map(Number);
  return groups.reduce((bits, group) => bits + group.toString(2).replaceAll("0", "").length, 0);
}

function networkInterfaces() {
  const all = {};
  for (const [name, address, netmask, mac, internal, scopeid] of binding.interfaces()) {
    const family = address.includes(":") ? "IPv6" : "IPv4";
    (all[name] ??= []).push({
      address,
      netmask,
      family,
      mac,
      internal,
      cidr: `${address}/${prefixLength(netmask)}`,
      ...(family === "IPv6" && { scopeid }),
    });
  }
  return all;
}

function accessPriority(syscall, ...args) {
  try {
    return binding.priority(...args);
  } catch ({ errno, code }) {
    const reason = require("util").getSystemErrorMessage(errno);
    const error = new Error(`A system error occurred: ${syscall} returned ${code} (${reason})`);
    throw Object.assign(error, {
      name: "SystemError",
      code: "ERR_SYSTEM_ERROR",
      info: { errno, code, syscall },
      errno,
      syscall,
    });
  }
}

function userInfo(options) {
  const [uid, gid, ...texts] = binding.user();
  const encoding = options?.encoding;
  const isEncoded = encoding === "buffer" || (encoding && require("buffer").Buffer.isEncoding(encoding));
  const [username, homedir, shell] = isEncoded
    ? texts.map((text) => require("modules/fs/options").encodeName(text, encoding))
    : texts;
  return { uid, gid, username, homedir, shell };
}

Object.assign(exports, {
  EOL: "\n",
  devNull: "/dev/null",
  arch: () => process.arch,
  platform: () => process.platform,
  endianness: () => "LE",
  type: () => binding.names()[0],
  release: () => binding.names()[1],
  version: () => binding.names()[2],
  machine: () => binding.names()[3],
  hostname: () => binding.names()[4],
  totalmem: () => binding.figures()[0],
  freemem: () => binding.figures()[1],
  uptime: () => binding.figures()[2],
  availableParallelism: () => binding.figures()[3],
  loadavg: () => binding.figures().slice(4),
  cpus: () =>
    binding
      .processors()
      .map(([model, speed, user, nice, sys, idle, irq]) => ({ model, speed, times: { user, nice, sys, idle, irq } })),
  homedir: () => process.env.HOME ?? userInfo().homedir,
  tmpdir: () => (process.env.TMPDIR || process.env.TMP || process.env.TEMP || "/tmp").replace(/(?<=.)\/$/, ""),
  networkInterfaces,
  userInfo,
  getPriority(pid = 0) {
    require("host/errors").validateInt32(pid, "pid");
    return accessPriority("uv_os_getpriority", pid);
  },
  setPriority(pid, priority) {
    if (priority === undefined) [pid, priority] = [0, pid];
    require("host/errors").validateInt32(pid, "pid");
    require("host/errors").validateInt32(priority, "priority", -20, 19);
    accessPriority("uv_os_setpriority", pid, priority);
  },
});

require("host/tools").defineLazy(exports, {
  constants: () => ({
    signals: Object.freeze(binding.signals),
    errno: binding.errno,
    priority: {
      PRIORITY_LOW: 19,
      PRIORITY_BELOW_NORMAL: 10,
      PRIORITY_NORMAL: 0,
      PRIORITY_ABOVE_NORMAL: -7,
      PRIORITY_HIGH: -14,
      PRIORITY_HIGHEST: -20,
    },
  }),
});

Object.defineProperty(exports, "EOL", { writable: false });
// Each of these also stands for its result where a string or a number is wanted.
for (const name of [
  "arch",
  "availableParallelism",
  "endianness",
  "freemem",
  "homedir",
  "hostname",
  "machine",
  "platform",
  "release",
  "tmpdir",
  "totalmem",
  "type",
  "uptime",
  "version",
]) {
  exports[name][Symbol.toPrimitive] = () => exports[name]();
}
