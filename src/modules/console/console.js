"use strict";

module.exports = native("console").console;
