// Stand-ins for the built-in modules that bide lacks. They load, and each of their functions throws.
"use strict";

const { ERR_NOT_SUPPORTED } = require("host/errors");

const members = {
  cluster: "fork setupPrimary setupMaster disconnect on once",
  domain: "create createDomain Domain",
  http2: "connect createServer createSecureServer getDefaultSettings Http2ServerRequest Http2ServerResponse",
  inspector: "open close waitForDebugger Session",
  "inspector/promises": "open close waitForDebugger Session",
  repl: "start REPLServer Recoverable",
  sea: "getAsset getRawAsset",
  sqlite: "DatabaseSync StatementSync",
  "test/reporters": "spec tap dot junit lcov",
  trace_events: "createTracing getEnabledCategories",
};

// What is true of a process that cannot use the module.
const facts = {
  cluster: { isPrimary: true, isMaster: true, isWorker: false },
  domain: { active: null },
  http2: { constants: {} },
  inspector: { url: () => undefined },
  sea: { isSea: () => false },
};

const refuse = (what) =>
  function () {
    throw ERR_NOT_SUPPORTED(what);
  };

const loaded = new Map();

exports.refuse = refuse;
exports.load = function load(name) {
  if (!loaded.has(name)) {
    const standIn = { ...facts[name] };
    for (const member of members[name].split(" ")) standIn[member] = refuse(`node:${name}'s ${member}`);
    loaded.set(name, standIn);
  }
  return loaded.get(name);
};
