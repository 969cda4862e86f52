"use strict";

const { process } = native("process");
const errors = require("host/errors");
const { defineLazy } = require("host/tools");
const { refuse } = require("host/unsupported");

const writing = () => require("modules/v8/serializer");
const reading = () => require("modules/v8/deserializer");

/** Figures that describe only V8's own structures are zero. */
function getHeapStatistics() {
  const { heapTotal, heapUsed, external } = process.memoryUsage();
  const limit = native("engine").memoryLimit();
  return {
    total_heap_size: heapTotal,
    total_heap_size_executable: 0,
    total_physical_size: heapTotal,
    total_available_size: Math.max(limit - heapUsed, 0),
    used_heap_size: heapUsed,
    heap_size_limit: limit,
    malloced_memory: 0,
    peak_malloced_memory: 0,
    does_zap_garbage: 0,
    number_of_native_contexts: 1,
    number_of_detached_contexts: 0,
    total_global_handles_size: 0,
    used_global_handles_size: 0,
    external_memory: external,
  };
}

/** Nothing moves between generations, so there is one space. */
function getHeapSpaceStatistics() {
  const { heapTotal, heapUsed } = process.memoryUsage();
  return [
    {
      space_name: "old_space",
      space_size: heapTotal,
      space_used_size: heapUsed,
      space_available_size: Math.max(heapTotal - heapUsed, 0),
      physical_space_size: heapTotal,
    },
  ];
}

/** These tune V8's compilers and collector, and have no result that a program could depend on. */
const isTuningFlag =
  /^--(no-?)?(lazy|opt|turbo|maglev|sparkplug|flush|compact|concurrent|(min|max)-semi-space|optimize-for)[\w-]*$/;

function setFlagsFromString(flags) {
  errors.validateString(flags, "flags");
  for (const [, word, value] of flags.matchAll(/([^\s=]+)(?:=(\S*))?/g)) {
    const name = word.replaceAll("_", "-");
    if (/^--(no-?)?expose-gc$/.test(name)) require("host/tools").exposesGc = name === "--expose-gc";
    else if (name === "--abort-on-uncaught-exception") require("modules/process/members").abortsOnUncaught = true;
    else if (name === "--stack-trace-limit") Error.stackTraceLimit = Number(value);
    else if (!isTuningFlag.test(name)) throw errors.ERR_NOT_SUPPORTED(`The V8 flag ${word}`);
  }
}

Object.assign(exports, {
  serialize(value) {
    const serializer = new exports.DefaultSerializer();
    serializer.writeHeader();
    serializer.writeValue(value);
    return serializer.releaseBuffer();
  },
  deserialize(buffer) {
    const deserializer = new exports.DefaultDeserializer(buffer);
    deserializer.readHeader();
    return deserializer.readValue();
  },
  getHeapStatistics,
  getHeapSpaceStatistics,
  setFlagsFromString,
  // Coverage is never being collected, and then these have nothing to do.
  takeCoverage() {},
  stopCoverage() {},
  startupSnapshot: { isBuildingSnapshot: () => false },
});
const lacking = [
  "getHeapSnapshot",
  "writeHeapSnapshot",
  "setHeapSnapshotNearHeapLimit",
  "getHeapCodeStatistics",
  "getCppHeapStatistics",
  "queryObjects",
  "startCpuProfile",
  "startHeapProfile",
  "GCProfiler",
];
for (const name of lacking) exports[name] = refuse(`node:v8's ${name}`);

defineLazy(exports, {
  Serializer: () => writing().Serializer,
  DefaultSerializer: () => writing().DefaultSerializer,
  Deserializer: () => reading().Deserializer,
  DefaultDeserializer: () => reading().DefaultDeserializer,
});
