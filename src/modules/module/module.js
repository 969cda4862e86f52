"use strict";

const { Module, builtinNames, followSourceMaps, syncBuiltinESMExports } = native("modules");
const errors = require("host/errors");
const { refuse } = require("host/unsupported");

const wrapper = ["(function (exports, require, module, __filename, __dirname) { ", "\n});"];
const wrap = (source) => Module.wrapper[0] + source + Module.wrapper[1];
const compileCacheStatus = { FAILED: 0, ENABLED: 1, ALREADY_ENABLED: 2, DISABLED: 3 };

let sourceMapsSupport = Object.freeze({ enabled: true, nodeModules: true, generatedCode: true });

function setSourceMapsSupport(enabled, options = {}) {
  errors.validateBoolean(enabled, "enabled");
  errors.validateObject(options, "options");
  const { nodeModules = false, generatedCode = false } = options;
  errors.validateBoolean(nodeModules, "options.nodeModules");
  errors.validateBoolean(generatedCode, "options.generatedCode");
  followSourceMaps(enabled);
  sourceMapsSupport = Object.freeze({ enabled, nodeModules, generatedCode });
  require("host/loader/source_map").support = sourceMapsSupport;
}

module.exports = Object.assign(Module, {
  Module,
  builtinModules: builtinNames().sort(),
  _initPaths() {
    Module.globalPaths = (native("process").process.env.NODE_PATH ?? "").split(":").filter(Boolean);
  },
  /** The body of a module, if a program has changed the wrapper; otherwise undefined. */
  _compileWrapped(source, filename) {
    if (Module.wrap === wrap && wrapper.every((part, i) => Module.wrapper[i] === part)) return undefined;
    return native("vm").compile(undefined, Module.wrap(source.replace(/^#!/, "//")), filename)();
  },
  wrapper: [...wrapper],
  wrap,
  runMain: (path = native("process").process.argv[1]) => Module._load(path, null, true),
  _resolveLookupPaths: (request, parent) =>
    Module.isBuiltin(request)
      ? null
      : /^\.\.?(\/|$)/.test(request)
        ? [require("path").dirname(parent?.filename ?? ".")]
        : (parent?.paths ?? []),
  _stat: (path) => Number(require("fs").statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? -2),
  _findPath(request, paths) {
    for (const folder of paths?.length ? paths : ["/"]) {
      try {
        return Module._resolveFilename(require("path").resolve(folder, request));
      } catch (error) {
        if (error.code !== "MODULE_NOT_FOUND") throw error;
      }
    }
    return false;
  },
  constants: { compileCacheStatus },
  enableCompileCache: () => ({ status: compileCacheStatus.DISABLED, message: "bide has no compile cache" }),
  getCompileCacheDir: () => undefined,
  flushCompileCache() {},
  findSourceMap: () => undefined,
  register: refuse("module.register"),
  registerHooks: (hooks) => require("host/loader/hooks").register(hooks),
  syncBuiltinESMExports,
  setSourceMapsSupport,
  getSourceMapsSupport: () => sourceMapsSupport,
});
