// Prints each case's source and what it gives or throws.
"use strict";

module.exports = function show(...cases) {
  for (const run of cases) {
    let result;
    try {
      result = require("util").inspect(run(), { breakLength: Infinity, depth: 4 });
    } catch (error) {
      result = `${error.name}${error.code ? ` [${error.code}]` : ""}: ${error.message}`;
    }
    console.log(`${`${run}`.replace("() =>", "").trim().replace(/\s+/g, " ").slice(0, 70)} => ${result}`);
  }
};
