// Plans for operations on whole folders.
"use strict";

const binding = native("fs");
const path = require("path");
const errors = require("host/errors");
const { operations, step, toAccessMode } = require("modules/fs/operations");
const { encodeName } = require("modules/fs/options");
const { Dirent, typeOfStats } = require("modules/fs/stats");

const orMissing = { throwIfNoEntry: false };

/** The result is a Buffer if either part is one, so that a name that is not UTF-8 retains its bytes. */
function joinPath(directory, name) {
  if (typeof directory === "string" && typeof name === "string") return path.join(directory, name);
  const { Buffer } = require("buffer");
  const [head, tail] = [directory, name].map((part) => Buffer.from(part).toString("latin1"));
  return Buffer.from(path.join(head, tail), "latin1");
}

/** The result of `plan`, or undefined if a system call fails because of the path that it was given. */
function* tryPlan(plan) {
  try {
    return yield plan;
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "ELOOP", "EACCES", "EPERM", "ENAMETOOLONG"].includes(error.code)) return undefined;
    throw error;
  }
}

/** `found` holds names and types in turn. The entries have those names, unencoded. */
function* toEntries(found, folder) {
  const entries = [];
  for (let i = 0; i < found.length; i += 2) {
    const type = found[i + 1] || typeOfStats(yield operations.lstat(joinPath(folder, found[i])));
    entries.push(new Dirent(found[i], type, folder));
  }
  return entries;
}

function* entriesOf(folder) {
  return yield toEntries(yield step(binding.readdir, [folder]), folder);
}

/** Whether `link` leads to a directory that is not `parent` or an ancestor of it, which would be listed without end. */
function* isFollowable(link, parent) {
  const target = yield tryPlan(operations.stat(link));
  if (!target?.isDirectory()) return false;
  for (let ancestor = parent; ancestor; ancestor = ancestor.parent) {
    ancestor.stats ??= yield operations.stat(ancestor.location);
    if (ancestor.stats.ino === target.ino && ancestor.stats.dev === target.dev) return false;
  }
  return true;
}

function* list(root, { encoding, recursive, withFileTypes }) {
  const results = [];
  const directories = [{ location: root, relative: "" }];
  for (const parent of directories) {
    for (const entry of yield entriesOf(parent.location)) {
      const { name } = entry;
      entry.name = encodeName(name, encoding);
      results.push(withFileTypes ? entry : encodeName(joinPath(parent.relative, name), encoding));
      if (!recursive || !(entry.isDirectory() || entry.isSymbolicLink())) continue;
      const location = joinPath(parent.location, name);
      if (entry.isDirectory() || (yield isFollowable(location, parent)))
        directories.push({ location, relative: joinPath(parent.relative, name), parent });
    }
  }
  return results;
}

function* removeWithRetries(target, maxRetries, retryDelay) {
  for (let attempt = 1; ; attempt++) {
    try {
      return yield step(binding.removeAll, [target]);
    } catch (error) {
      if (attempt > 1 && error.code === "ENOENT") return undefined;
      if (attempt > maxRetries || !["EBUSY", "EMFILE", "ENFILE", "ENOTEMPTY", "EPERM"].includes(error.code))
        throw error;
    }
    yield delayStep(attempt * retryDelay);
  }
}

const delayStep = (milliseconds) =>
  step((isAsync) => (isAsync ? require("timers/promises").setTimeout : native("engine").sleep)(milliseconds), []);

function remove(target, options = {}) {
  errors.validateObject(options, "options");
  const { force = false, recursive = false, maxRetries = 0, retryDelay = 100 } = options;
  errors.validateBoolean(force, "options.force");
  errors.validateBoolean(recursive, "options.recursive");
  errors.validateUint32(maxRetries, "options.maxRetries");
  errors.validateInt32(retryDelay, "options.retryDelay", 0);
  return (function* removing() {
    const stats = yield operations.lstat(target, force ? orMissing : undefined);
    if (stats?.isDirectory() && !recursive) {
      const error = errors.coded(
        Error,
        "ERR_FS_EISDIR",
        `Path is a directory: rm returned EISDIR (is a directory) ${target}`,
      );
      throw Object.assign(error, { syscall: "rm", path: target });
    }
    if (stats) yield removeWithRetries(target, recursive ? maxRetries : 0, retryDelay);
  })();
}

const isWithin = (inner, outer) => `${inner}/`.startsWith(`${outer}/`);

/** Where a path is, or would be, with the links above it followed. */
function* realLocation(file) {
  if (yield operations.stat(file, orMissing)) return yield operations.realpath(file);
  return path.join(yield realLocation(path.dirname(String(file))), path.basename(String(file)));
}

const refusal = (code, message) => errors.coded(Error, `ERR_FS_${code}`, message);

function* copyLink(from, to, existing, options) {
  const given = yield operations.readlink(from);
  const target = path.resolve(path.dirname(String(from)), given);
  if (existing?.isSymbolicLink()) {
    const replaced = path.resolve(path.dirname(String(to)), yield operations.readlink(to));
    const isFolder = (yield operations.stat(from, orMissing))?.isDirectory();
    if (isFolder && isWithin(replaced, target))
      throw refusal("CP_EINVAL", `Cannot copy ${target} to a subdirectory of self ${replaced}`);
    if (isFolder && isWithin(target, replaced))
      throw refusal("CP_SYMLINK_TO_SUBDIRECTORY", `Cannot overwrite ${replaced} with ${target}`);
    yield operations.unlink(to);
  }
  yield operations.symlink(options.verbatimSymlinks ? given : target, to);
}

function* copyEntry(from, to, options) {
  if (options.filter && !(yield options.filter(String(from), String(to)))) return;
  const look = options.dereference ? operations.stat : operations.lstat;
  const source = yield look(from);
  const existing = yield look(to, orMissing);
  if (existing?.ino === source.ino && existing.dev === source.dev)
    throw refusal("CP_EINVAL", `src and dest cannot be the same: ${to}`);
  if (existing && existing.isDirectory() !== source.isDirectory()) {
    throw refusal(
      source.isDirectory() ? "CP_DIR_TO_NON_DIR" : "CP_NON_DIR_TO_DIR",
      `Cannot overwrite ${to} with ${from}`,
    );
  }
  if (source.isDirectory()) {
    if (isWithin(yield realLocation(to), yield realLocation(from)))
      throw refusal("CP_EINVAL", `Cannot copy ${from} to a subdirectory of self ${to}`);
    if (!options.recursive) throw refusal("EISDIR", `Recursive option not enabled, cannot copy a directory: ${from}`);
    if (existing && options.force === false && options.errorOnExist) throw refusal("CP_EEXIST", `${to} already exists`);
    yield operations.mkdir(to, { recursive: true });
    for (const { name } of yield entriesOf(from)) yield copyEntry(joinPath(from, name), joinPath(to, name), options);
    if (!existing) yield operations.chmod(to, source.mode);
    return;
  }
  if (!source.isFile() && !source.isSymbolicLink())
    throw refusal(source.isSocket() ? "CP_SOCKET" : "CP_FIFO_PIPE", `Cannot copy ${from}`);
  if (existing && options.force === false) {
    if (options.errorOnExist) throw refusal("CP_EEXIST", `${to} already exists`);
    return;
  }
  if (!existing)
    yield operations.mkdir(typeof to === "string" ? path.dirname(to) : joinPath(to, ".."), { recursive: true });
  if (source.isSymbolicLink()) {
    yield copyLink(from, to, existing, options);
    return;
  }
  if (existing) yield operations.unlink(to);
  yield operations.copyFile(from, to, options.mode);
  if (options.preserveTimestamps) yield operations.utimes(to, source.atime, source.mtime);
}

function copy(from, to, options = {}) {
  errors.validateObject(options, "options");
  toAccessMode(options.mode);
  for (const name of ["dereference", "errorOnExist", "force", "preserveTimestamps", "recursive", "verbatimSymlinks"]) {
    if (options[name] !== undefined) errors.validateBoolean(options[name], `options.${name}`);
  }
  if (options.filter !== undefined) errors.validateFunction(options.filter, "options.filter");
  if (options.dereference && options.verbatimSymlinks) {
    throw errors.coded(
      TypeError,
      "ERR_INCOMPATIBLE_OPTION_PAIR",
      'Option "dereference" cannot be used in combination with option "verbatimSymlinks"',
    );
  }
  return copyEntry(from, to, options);
}

Object.assign(exports, { list, remove, copy, toEntries, entriesOf, joinPath, tryPlan });
