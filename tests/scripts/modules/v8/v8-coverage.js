// With no coverage being collected, these do nothing.
const v8 = require("v8");
console.log(v8.takeCoverage(), v8.stopCoverage());
