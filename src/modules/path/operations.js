// Path operations, written once over what differs between POSIX and Windows.
"use strict";

const { collapse } = native("paths");

function check(value, name) {
  if (typeof value !== "string") require("host/errors").validateString(value, name);
}

let process;
const currentFolder = () => (process ??= native("process").process).cwd();

/**
 * `splitRoot(path)` gives the `device` that a path starts with (a drive or a share, else ""), the `length` of its whole
 * root, and whether it `isAbsolute`.
 */
exports.createPath = function createPath({ sep, delimiter, separators, isSeparator, splitRoot, foldCase }) {
  /** What follows a path's root, with `.` and `..` worked out. */
  const normalTail =
    sep === "/" ? collapse : (tail, isAbsolute) => collapse(tail.replaceAll(sep, "/"), isAbsolute).replaceAll("/", sep);

  /** Where the last part of a path starts and ends, not counting separators after it. */
  function lastPart(path, floor) {
    let end = path.length;
    while (end > floor && isSeparator(path[end - 1])) end--;
    let start = end;
    while (start > floor && !isSeparator(path[start - 1])) start--;
    return [start, end];
  }

  const driveLength = (path) => (sep === "\\" && /^[a-z]:/i.test(path) ? 2 : 0);

  function extensionOf(base) {
    const dot = base.lastIndexOf(".");
    return dot <= 0 || base === ".." ? "" : base.slice(dot);
  }

  function normalize(path) {
    check(path, "path");
    const { device, length, isAbsolute } = splitRoot(path);
    let tail = normalTail(sep === "/" ? path : path.slice(length), isAbsolute) || (isAbsolute ? "" : ".");
    if (tail && path.length > length && isSeparator(path.at(-1))) tail += sep;
    // On Windows a relative path must not come to look like one on a drive.
    const guard =
      sep === "\\" && !device && !isAbsolute && (driveLength(tail) || /:(?:[\\/]|$)/.test(path)) ? ".\\" : "";
    return guard + device + (isAbsolute ? sep : "") + tail;
  }

  function resolve(...paths) {
    let device = "";
    let tail = "";
    let isAbsolute = false;
    for (let i = paths.length - 1; i >= -1 && !(isAbsolute && (device || sep === "/")); i--) {
      const path = i >= 0 ? paths[i] : currentFolder();
      if (typeof path !== "string") check(path, `paths[${i}]`);
      const root = splitRoot(path);
      if (path === "" || (device && root.device && foldCase(device) !== foldCase(root.device))) continue;
      device ||= root.device;
      if (!isAbsolute) tail = `${path.slice(root.length)}${sep}${tail}`;
      isAbsolute ||= root.isAbsolute;
    }
    return device + (isAbsolute ? sep : "") + normalTail(tail, isAbsolute) || ".";
  }

  function join(...paths) {
    let joined = "";
    for (let i = 0; i < paths.length; i++) {
      check(paths[i], "path");
      if (paths[i] !== "") joined = joined === "" ? paths[i] : `${joined}${sep}${paths[i]}`;
    }
    if (sep === "/") return normalize(joined);
    // A device name is left alone, with all that follows it.
    if (/(?:^|[\\/])(?:CON|PRN|AUX|NUL|(?:COM|LPT)[1-9\xb9\xb2\xb3]):/i.test(joined))
      return joined.replaceAll("/", sep);
    // Only a first part that starts like a share may make the result one.
    return normalize(/^[\\/]{2}[^\\/]/.test(paths.find(Boolean)) ? joined : joined.replace(/^[\\/]{2,}/, sep));
  }

  function partStart(path, at) {
    while (at < path.length && path[at] === sep) at++;
    return at;
  }

  function partEnd(path, at) {
    while (at < path.length && path[at] !== sep) at++;
    return at;
  }

  function relative(from, to) {
    check(from, "from");
    check(to, "to");
    const target = resolve(to);
    const source = resolve(from);
    // Each turn passes over one part that both have.
    let [inSource, inTarget] = [partStart(source, 0), partStart(target, 0)];
    let isRelated = false;
    while (inSource < source.length && inTarget < target.length) {
      const [sourceEnd, targetEnd] = [partEnd(source, inSource), partEnd(target, inTarget)];
      if (foldCase(source.slice(inSource, sourceEnd)) !== foldCase(target.slice(inTarget, targetEnd))) break;
      inSource = partStart(source, sourceEnd);
      inTarget = partStart(target, targetEnd);
      isRelated = true;
    }
    if (!isRelated && splitRoot(target).device) return target;
    let route = "";
    for (; inSource < source.length; inSource = partStart(source, partEnd(source, inSource))) route += `..${sep}`;
    route += target.slice(inTarget);
    return route.endsWith(sep) ? route.slice(0, -1) : route;
  }

  function dirname(path) {
    check(path, "path");
    const { length } = splitRoot(path);
    const [start, end] = lastPart(path, length);
    if (start === end || start <= length) return path.slice(0, length) || ".";
    return sep === "/" && start === 2 && length ? "//" : path.slice(0, Math.max(start - 1, length));
  }

  function basename(path, suffix) {
    if (suffix !== undefined) check(suffix, "suffix");
    check(path, "path");
    if (suffix === path) return "";
    const [start, end] = lastPart(path, driveLength(path));
    const base = path.slice(start, end);
    return suffix && base !== suffix && base.endsWith(suffix) ? base.slice(0, -suffix.length) : base;
  }

  function parse(path) {
    check(path, "path");
    const { length } = splitRoot(path);
    const [start, end] = lastPart(path, length);
    const base = path.slice(start, end);
    const ext = extensionOf(base);
    const dir = path.slice(0, start > length ? start - 1 : length);
    return { root: path.slice(0, length), dir, base, ext, name: base.slice(0, base.length - ext.length) };
  }

  function format(parts) {
    require("host/errors").validateObject(parts, "pathObject");
    const dir = parts.dir || parts.root;
    const base = parts.base || `${parts.name || ""}${parts.ext && parts.ext[0] !== "." ? "." : ""}${parts.ext || ""}`;
    return !dir ? base : dir === parts.root ? dir + base : dir + sep + base;
  }

  function toNamespacedPath(path) {
    if (sep === "/" || typeof path !== "string" || path === "") return path;
    const full = resolve(path);
    if (full.length <= 2) return path;
    return /^\\\\[^?.]/.test(full) ? `\\\\?\\UNC\\${full.slice(2)}` : /^[a-z]:\\/i.test(full) ? `\\\\?\\${full}` : full;
  }

  return {
    resolve,
    normalize,
    join,
    relative,
    dirname,
    basename,
    parse,
    format,
    toNamespacedPath,
    _makeLong: toNamespacedPath,
    extname: (path) => extensionOf(basename(path)),
    isAbsolute(path) {
      check(path, "path");
      return splitRoot(path).isAbsolute;
    },
    matchesGlob(path, pattern) {
      check(path, "path");
      check(pattern, "pattern");
      return require("modules/path/glob").matchesGlob(path.split(separators).join("/"), pattern);
    },
    sep,
    delimiter,
  };
};
