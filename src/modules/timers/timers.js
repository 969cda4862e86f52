"use strict";

module.exports = require("host/tools").defineLazy(
  { ...native("timers").functions },
  { promises: () => require("timers/promises") },
);
