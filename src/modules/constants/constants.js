"use strict";

const { signals, errno, priority } = require("os").constants;

Object.assign(exports, errno, signals, priority, native("fs").constants);
