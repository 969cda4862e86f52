"use strict";

Object.assign(exports, require("modules/web_streams/web_streams"));
