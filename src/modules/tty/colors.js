// What the environment says about a terminal's colours.
"use strict";

/** In bits: 1, 4, 8 or 24. */
exports.colorDepth = function colorDepth(env = native("process").process.env) {
  if (env.FORCE_COLOR !== undefined) return { "": 4, 1: 4, true: 4, 2: 8, 3: 24 }[env.FORCE_COLOR] ?? 1;
  if (env.NO_COLOR || env.NODE_DISABLE_COLORS || env.TERM === "dumb") return 1;
  if (env.COLORTERM === "truecolor" || env.COLORTERM === "24bit" || env.TMUX) return 24;
  if (/256/.test(env.TERM)) return 8;
  return env.COLORTERM || /^(screen|xterm|vt100|vt220|rxvt|linux|cygwin|ansi)|color/.test(env.TERM) ? 4 : 1;
};
