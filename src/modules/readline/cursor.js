// The escape sequences that move a terminal's cursor and clear its screen.
"use strict";

const errors = require("host/errors");

const step = (count, backward, forward) => (count ? `\x1b[${Math.abs(count)}${count < 0 ? backward : forward}` : "");

Object.assign(exports, {
  cursorTo(x, y) {
    if (Number.isNaN(x) || Number.isNaN(y)) throw errors.ERR_INVALID_ARG_VALUE(Number.isNaN(x) ? "x" : "y", NaN);
    if (typeof y !== "number") return typeof x === "number" ? `\x1b[${x + 1}G` : "";
    if (typeof x !== "number")
      throw errors.coded(TypeError, "ERR_INVALID_CURSOR_POS", "Cannot set cursor row without setting its column");
    return `\x1b[${y + 1};${x + 1}H`;
  },
  moveCursor: (dx, dy) => step(dx, "D", "C") + step(dy, "A", "B"),
  clearLine: (direction) => `\x1b[${direction < 0 ? 1 : direction > 0 ? 0 : 2}K`,
  clearScreenDown: () => "\x1b[0J",
});
