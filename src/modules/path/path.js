"use strict";

const { createPath } = require("modules/path/operations");

const absoluteRoot = { device: "", length: 1, isAbsolute: true };
const noRoot = { device: "", length: 0, isAbsolute: false };

const posix = createPath({
  sep: "/",
  delimiter: ":",
  separators: "/",
  isSeparator: (character) => character === "/",
  splitRoot: (path) => (path[0] === "/" ? absoluteRoot : noRoot),
  foldCase: (text) => text,
});

const win32 = createPath({
  sep: "\\",
  delimiter: ";",
  separators: /[\\/]/,
  isSeparator: (character) => character === "/" || character === "\\",
  splitRoot(path) {
    const share = /^[\\/]{2}([^\\/]+)[\\/]+([^\\/]+)[\\/]?/.exec(path);
    if (share && /^[.?]$/.test(share[1]) && !/:$|^UNC$/.test(share[2]))
      return { device: `\\\\${share[1]}`, length: 4, isAbsolute: true };
    if (share) return { device: `\\\\${share[1]}\\${share[2]}`, length: share[0].length, isAbsolute: true };
    const [root, device = "", separator] = /^([a-z]:)?([\\/])?/i.exec(path);
    return { device, length: root.length, isAbsolute: Boolean(separator) };
  },
  foldCase: (text) => text.toLowerCase(),
});

Object.assign(win32, { win32, posix });
module.exports = Object.assign(posix, { win32, posix });
