// Stats and Dirent
"use strict";

const { constants } = native("fs");

const times = ["atime", "mtime", "ctime", "birthtime"];
const counts = ["dev", "mode", "nlink", "uid", "gid", "rdev", "blksize", "ino", "size", "blocks"];
const kType = Symbol("type");

/** `fields` has the counts, then seconds and nanoseconds for each time. */
function Stats(fields) {
  this.dev = fields[0];
  this.mode = fields[1];
  this.nlink = fields[2];
  this.uid = fields[3];
  this.gid = fields[4];
  this.rdev = fields[5];
  this.blksize = fields[6];
  this.ino = fields[7];
  this.size = fields[8];
  this.blocks = fields[9];
  this.atimeMs = fields[10] * 1000 + fields[11] / 1e6;
  this.mtimeMs = fields[12] * 1000 + fields[13] / 1e6;
  this.ctimeMs = fields[14] * 1000 + fields[15] / 1e6;
  this.birthtimeMs = fields[16] * 1000 + fields[17] / 1e6;
}

function BigIntStats(fields) {
  counts.forEach((name, i) => (this[name] = BigInt(fields[i])));
  const nanoseconds = times.map((_, i) => BigInt(fields[10 + 2 * i]) * 1000000000n + BigInt(fields[11 + 2 * i]));
  times.forEach((name, i) => (this[`${name}Ms`] = nanoseconds[i] / 1000000n));
  times.forEach((name, i) => (this[`${name}Ns`] = nanoseconds[i]));
}
Object.setPrototypeOf(BigIntStats.prototype, Stats.prototype);

for (const name of times) {
  function set(value) {
    Object.defineProperty(this, name, { value, writable: true, enumerable: true, configurable: true });
  }
  function get() {
    set.call(this, new Date(Math.round(Number(this[`${name}Ms`]))));
    return this[name];
  }
  Object.defineProperty(Stats.prototype, name, { get, set, enumerable: true, configurable: true });
}

class Dirent {
  constructor(name, type, parentPath) {
    this.name = name;
    this.parentPath = parentPath;
    this[kType] = type;
  }
}

for (const [method, format, type] of [
  ["isFile", "REG", "FILE"],
  ["isDirectory", "DIR", "DIR"],
  ["isSymbolicLink", "LNK", "LINK"],
  ["isFIFO", "IFO", "FIFO"],
  ["isSocket", "SOCK", "SOCKET"],
  ["isCharacterDevice", "CHR", "CHAR"],
  ["isBlockDevice", "BLK", "BLOCK"],
]) {
  const { S_IFMT, [`S_IF${format}`]: bits, [`UV_DIRENT_${type}`]: number } = constants;
  Stats.prototype[method] = function () {
    return (Number(this.mode) & S_IFMT) === bits;
  };
  Dirent.prototype[method] = function () {
    return this[kType] === number;
  };
}

/** The type for a Dirent, where the file system's listing did not say. */
const typeOfStats = (stats) =>
  ["isFile", "isDirectory", "isSymbolicLink", "isFIFO", "isSocket", "isCharacterDevice", "isBlockDevice"].findIndex(
    (test) => stats[test](),
  ) + 1;

Object.assign(exports, { Stats, BigIntStats, Dirent, typeOfStats });
