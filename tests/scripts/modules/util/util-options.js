// Options of util, console, readline and v8 that change a result.
const util = require("node:util");
const { PassThrough } = require("node:stream");
function original() {}
console.log(util.deprecate(original, "", "CODE", { modifyPrototype: false }).prototype === original.prototype);
console.log(util.getCallSites({ sourceMap: true })[0].lineNumber);
const [stdout, stderr] = [new PassThrough(), new PassThrough()];
const logger = new console.Console({ stdout, stderr, inspectOptions: new Map([[stdout, { depth: 0 }]]) });
logger.log({ a: {b: 1} }), logger.error({ a: {b: 1} });
console.log(`${stdout.read()}${stderr.read()}`);
const lines = require("node:readline").createInterface({ input: new PassThrough(), output: stdout, terminal: true, tabSize: 4 });
lines.write("a\tb");
console.log(lines.getCursorPos());
require("node:v8").setFlagsFromString("--expose_gc");
console.log(typeof require("node:vm").runInNewContext("gc"));
console.log(JSON.stringify(util.styleText("#f80", "a", { validateStream: false })));
console.log(util.inspect([-123456n, -12345, 123, 1234.5678], { numericSeparator: true }));
const originalStream = process.stdout;
console._stdout = stdout;
console.log("redirected");
originalStream.write(`${stdout.read()}`.slice(-11));
