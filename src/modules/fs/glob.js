// @ts-check
// The plan for fs.glob. A literal segment follows a symbolic link; a wildcard does so only with `followSymlinks`.
"use strict";

const path = require("path");
/** @type {any} */
const errors = require("host/errors");
/** @type {any} */
const { operations } = require("modules/fs/operations");
/** @type {any} */
const { Dirent, typeOfStats } = require("modules/fs/stats");
/** @type {any} */
const { toPath } = require("modules/fs/options");
/** @type {any} */
const { entriesOf, tryPlan } = require("modules/fs/trees");
const { GLOBSTAR, compileGlob, matchesName, matchesGlob } = require("modules/path/glob");

/** @typedef {import("modules/path/glob").Segment} Segment */
/** @typedef {import("node:fs").Dirent} Entry */
/** @typedef {Generator<unknown, any, any>} Plan */
/** @typedef {{ segments: Segment[], index: number }} Cursor The part of a pattern that remains to be matched. */
/** @typedef {{ realPath: string, parent?: Ancestor }} Ancestor */
/** @typedef {import("node:fs").GlobOptions} Options */

class Search {
  /** @type {Map<string, Entry>} */
  matches = new Map();
  #root;
  #options;

  /**
   * @param {string} root
   * @param {Options} options
   */
  constructor(root, options) {
    this.#root = root;
    this.#options = options;
  }

  /** @param {string} name */
  #locate(name) {
    return path.isAbsolute(name) ? name : path.join(this.#root, name);
  }

  /**
   * @param {string} name
   * @param {Entry} entry
   * @param {boolean} isUnderGlobstar
   */
  #isExcluded(name, entry, isUnderGlobstar) {
    const { exclude, withFileTypes } = this.#options;
    if (typeof exclude === "function") {
      if (withFileTypes) return exclude(entry);
      // As in Node, the function also receives the base name of each entry that `**` reaches.
      return exclude(name) || (isUnderGlobstar && name !== entry.name && exclude(entry.name));
    }
    const absolute = path.resolve(this.#root, name);
    return exclude?.some((pattern) =>
      path.isAbsolute(pattern) ? matchesGlob(absolute, pattern) : matchesGlob(name, pattern.replace(/^\.\//, "")),
    );
  }

  /**
   * @param {string} name
   * @returns {Plan} For its Dirent, or undefined if it does not exist.
   */
  *#findEntry(name) {
    const location = this.#locate(name);
    const stats = yield tryPlan(operations.lstat(location));
    return stats && new Dirent(path.basename(location), typeOfStats(stats), path.dirname(location));
  }

  /**
   * @param {string} name A relative or an absolute path.
   * @param {Cursor[]} cursors
   * @returns {Plan}
   */
  *start(name, cursors) {
    const entry = cursors.length && (yield this.#findEntry(name));
    if (entry) yield this.#visit(name, entry, cursors, undefined);
  }

  /**
   * Records `name` if a cursor ends there, and continues with its children.
   * @param {string} name
   * @param {Entry} entry
   * @param {Cursor[]} cursors
   * @param {Ancestor | undefined} parent
   * @returns {Plan}
   */
  *#visit(name, entry, cursors, parent) {
    const location = this.#locate(name);
    const isDirectory =
      entry.isDirectory() || (entry.isSymbolicLink() && (yield tryPlan(operations.stat(location)))?.isDirectory());
    /** @type {Map<Segment[], Set<number>>} */
    const active = new Map();
    for (const cursor of cursors) {
      const { segments } = cursor;
      const indexes = active.get(segments) ?? new Set();
      active.set(segments, indexes);
      for (let { index } = cursor; ; index++) {
        const isAtFinalSlash = segments[index] === "";
        if (index === segments.length || (isAtFinalSlash && isDirectory)) this.matches.set(name, entry);
        else if (!isAtFinalSlash) indexes.add(index);
        if (segments[index] !== GLOBSTAR) break;
      }
    }
    if (!isDirectory) return;
    if (this.#options.followSymlinks) {
      const realPath = yield tryPlan(operations.realpath(location));
      for (let ancestor = parent; ancestor && entry.isSymbolicLink(); ancestor = ancestor.parent)
        if (ancestor.realPath === realPath) return;
      parent = { realPath, parent };
    }
    const remaining = [...active].flatMap(([segments, indexes]) => [...indexes].map((index) => ({ segments, index })));
    const hasGlobstar = remaining.some(({ segments, index }) => segments[index] === GLOBSTAR);
    for (const child of yield this.#listCandidates(name, remaining)) {
      const next = this.#advanceCursors(remaining, child);
      const childName = path.join(name, child.name);
      if (next.length === 0 || this.#isExcluded(childName, child, hasGlobstar)) continue;
      const isMatchedFile = child.isFile() && next.some(({ segments, index }) => index === segments.length);
      if (isMatchedFile) this.matches.set(childName, child);
      else yield this.#visit(childName, child, next, parent);
    }
    const climbing = remaining.filter(({ segments, index }) => segments[index] === "..");
    yield this.start(
      path.join(name, ".."),
      climbing.map(({ segments, index }) => ({ segments, index: index + 1 })),
    );
  }

  /**
   * Reads the directory only if a cursor is at a wildcard.
   * @param {string} name
   * @param {Cursor[]} cursors
   * @returns {Plan}
   */
  *#listCandidates(name, cursors) {
    const heads = new Set(cursors.map(({ segments, index }) => segments[index]));
    if (heads.values().some((head) => typeof head !== "string"))
      return (yield tryPlan(entriesOf(this.#locate(name)))) ?? [];
    const entries = [];
    for (const head of heads) if (head !== "..") entries.push(yield this.#findEntry(path.join(name, String(head))));
    return entries.filter(Boolean);
  }

  /**
   * @param {Cursor[]} cursors
   * @param {Entry} entry
   */
  #advanceCursors(cursors, entry) {
    const canDescend = entry.isDirectory() || (entry.isSymbolicLink() && this.#options.followSymlinks);
    const next = [];
    for (const { segments, index } of cursors) {
      const segment = segments[index];
      if (!matchesName(segment, entry.name)) continue;
      const isLiteral = typeof segment === "string" && segments[index - 1] !== GLOBSTAR;
      if (canDescend && segment === GLOBSTAR) next.push({ segments, index });
      else if (canDescend || isLiteral || index + 1 === segments.length) next.push({ segments, index: index + 1 });
    }
    return next;
  }
}

/**
 * @param {Search} search
 * @param {Segment[][]} alternatives
 * @param {boolean | undefined} withFileTypes
 * @returns {Plan}
 */
function* runSearch(search, alternatives, withFileTypes) {
  /** @type {Cursor[][]} */
  const [relative, absolute] = [[], []];
  for (const segments of alternatives) {
    const index = segments[0] === "" || segments[0] === "." ? 1 : 0;
    if (segments.slice(index).every((segment) => segment === "") && !(segments[0] === "" && segments[1] === ""))
      continue;
    (segments[0] === "" ? absolute : relative).push({ segments, index });
  }
  yield search.start(".", relative);
  yield search.start("/", absolute);
  return [...(withFileTypes ? search.matches.values() : search.matches.keys())];
}

/**
 * @param {string | string[]} pattern
 * @param {Options} [options]
 */
exports.planGlob = function planGlob(pattern, options = {}) {
  errors.validateObject(options, "options");
  const { cwd = ".", exclude, followSymlinks, withFileTypes } = options;
  const patterns = Array.isArray(pattern) ? pattern : [pattern];
  for (const each of patterns) errors.validateString(each, "patterns");
  errors.validateBoolean(followSymlinks ?? false, "options.followSymlinks");
  if (exclude !== undefined && exclude !== null && typeof exclude !== "function" && !Array.isArray(exclude))
    throw errors.ERR_INVALID_ARG_TYPE("options.exclude", ["string[]", "function"], exclude);
  return runSearch(
    new Search(String(toPath(cwd, "options.cwd")), options),
    patterns.flatMap(compileGlob),
    withFileTypes,
  );
};
